#include groups.stan
data { int N, centred; vector[N] y, se; }
parameters { real mu; real<lower=0> tau; vector[N] theta_raw; }
transformed parameters { vector[N] theta = effects(theta_raw, mu, tau, centred); }
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  theta_raw ~ raw(mu, tau, centred);
  y ~ normal(theta, se);
}
