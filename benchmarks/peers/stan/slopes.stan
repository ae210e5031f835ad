#include groups.stan
data { int N; array[N] int county; vector[N] x, y; }
transformed data { int J = max(county); }
parameters { real mu_a, mu_b; real<lower=0> tau_a, tau_b, sigma; vector[J] a_raw, b_raw; }
transformed parameters {
  vector[J] a = effects(a_raw, mu_a, tau_a);
  vector[J] b = effects(b_raw, mu_b, tau_b);
}
model {
  [mu_a, mu_b] ~ normal(0, 10);
  [tau_a, tau_b, sigma] ~ std_normal();
  a_raw ~ raw(mu_a, tau_a);
  b_raw ~ raw(mu_b, tau_b);
  y ~ normal(a[county] + b[county] .* x, sigma);
}
