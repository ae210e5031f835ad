data { int N; vector[N] age, y; }
parameters { real alpha, beta; real<lower=0.5, upper=1> rho; real<lower=0> tau; }
model {
  alpha ~ normal(0, 1000);
  beta ~ normal(0, 1000);
  tau ~ gamma(0.0001, 0.0001);
  y ~ normal(alpha - beta * exp(log(rho) * age), inv_sqrt(tau));
}
