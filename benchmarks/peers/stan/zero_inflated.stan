data { int N, K; matrix[N, K] X; array[N] int y; }
transformed data {
  array[N] int order = sort_indices_asc(y);
  int Z = 0;
  for (count in y) Z += count == 0;
  matrix[Z, K] X_zero = X[order[:Z]];
  matrix[N - Z, K] X_rest = X[order[Z + 1:]];
  array[N - Z] int y_rest = y[order[Z + 1:]];
}
parameters { real alpha; vector[K] b; real<lower=0> phi; real<lower=0, upper=1> zero; }
model {
  alpha ~ normal(0, 3);
  b ~ std_normal();
  phi ~ gamma(2, 0.5);
  zero ~ beta(2, 2);
  y_rest ~ neg_binomial_2_log_glm(X_rest, alpha, b, phi);
  target += (N - Z) * log1m(zero);
  target += sum(log(zero + (1 - zero) * exp(-phi * log1p_exp(alpha - log(phi) + X_zero * b))));
}
