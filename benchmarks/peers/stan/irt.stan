#include groups.stan
data { int N; array[N] int item, person, y; }
transformed data { int I = max(item), J = max(person); }
parameters {
  real<lower=0> sigma_theta, sigma_a, sigma_b;
  real mu_b;
  vector[J] theta_raw;
  vector[I] a_raw, b_raw;
}
transformed parameters {
  vector[J] theta = effects(theta_raw, 0, sigma_theta);
  vector[I] a = exp(effects(a_raw, 0, sigma_a));
  vector[I] b = effects(b_raw, mu_b, sigma_b);
}
model {
  [sigma_theta, sigma_a, sigma_b] ~ cauchy(0, 2);
  mu_b ~ normal(0, 5);
  theta_raw ~ raw(0, sigma_theta);
  a_raw ~ raw(0, sigma_a);
  b_raw ~ raw(mu_b, sigma_b);
  y ~ bernoulli_logit(a[item] .* (theta[person] - b[item]));
}
