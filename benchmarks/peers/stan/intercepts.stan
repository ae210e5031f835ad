#include groups.stan
data { int N, K; array[N] int county; matrix[N, K] X; vector[N] y; }
transformed data { int J = max(county); }
parameters { real mu; real<lower=0> tau, sigma; vector[K] beta; vector[J] alpha_raw; }
transformed parameters { vector[J] alpha = effects(alpha_raw, mu, tau); }
model {
  mu ~ normal(0, 10);
  beta ~ normal(0, 10);
  [tau, sigma] ~ std_normal();
  alpha_raw ~ raw(mu, tau);
  y ~ normal_id_glm(X, alpha[county], beta, sigma);
}
