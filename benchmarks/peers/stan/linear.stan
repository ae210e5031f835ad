data { int N, K; matrix[N, K] X; vector[N] y; vector[K] means, sds; real sigma_prior; }
parameters { vector[K] b; real<lower=0> sigma; }
model {
  if (sds[1] > 0) b ~ normal(means, sds);
  if (sigma_prior > 0) sigma ~ cauchy(0, sigma_prior);
  y ~ normal_id_glm(X, 0, b, sigma);
}
