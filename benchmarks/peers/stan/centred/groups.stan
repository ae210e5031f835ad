functions {
  vector effects(vector raw, real mu, real tau) { return raw; }
  real raw_lpdf(vector raw, real mu, real tau) { return normal_lupdf(raw | mu, tau); }
}
