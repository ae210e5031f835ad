#include groups.stan
data { int N; vector[N] y, se; }
parameters { real mu; real<lower=0> tau; vector[N] theta_raw; }
transformed parameters { vector[N] theta = effects(theta_raw, mu, tau); }
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  theta_raw ~ raw(mu, tau);
  y ~ normal(theta, se);
}
