#include groups.stan
data { int N, counts; array[N] int first, second, y; vector[N] x; }
transformed data { int I = max(first), J = max(second); matrix[N, 1] X = to_matrix(x); }
parameters { real alpha; vector[1] beta; real<lower=0> sd_a, sd_b; vector[I] a_raw; vector[J] b_raw; }
transformed parameters {
  vector[I] a = effects(a_raw, 0, sd_a);
  vector[J] b = effects(b_raw, 0, sd_b);
}
model {
  vector[J] shifted = alpha + b;
  alpha ~ normal(0, 2);
  beta ~ std_normal();
  [sd_a, sd_b] ~ std_normal();
  a_raw ~ raw(0, sd_a);
  b_raw ~ raw(0, sd_b);
  if (counts) y ~ poisson_log_glm(X, a[first] + shifted[second], beta);
  else y ~ bernoulli_logit_glm(X, a[first] + shifted[second], beta);
}
