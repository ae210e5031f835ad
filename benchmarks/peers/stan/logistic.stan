data { int N, K, vague; matrix[N, K] X; array[N] int y; }
parameters { real alpha; vector[K] b; }
model {
  if (!vague) {
    alpha ~ normal(0, 2);
    b ~ std_normal();
  }
  y ~ bernoulli_logit_glm(X, alpha, b);
}
