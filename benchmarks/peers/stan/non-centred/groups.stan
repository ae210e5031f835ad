functions {
  vector effects(vector raw, real mu, real tau) { return fma(tau, raw, mu); }
  real raw_lpdf(vector raw, real mu, real tau) { return std_normal_lupdf(raw); }
}
