data { int N, K; matrix[N, K] X; vector[N] time, event; }
transformed data { vector[N] log_time = log(time); real events = sum(event); }
parameters { real alpha; vector[K] b; real<lower=0> shape; }
model {
  vector[N] z = shape * (log_time - alpha - X * b);
  alpha ~ normal(0, 3);
  b ~ std_normal();
  shape ~ lognormal(0, 1);
  target += events * log(shape) + dot_product(event, z) - sum(exp(z));
}
