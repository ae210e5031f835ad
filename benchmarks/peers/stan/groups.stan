functions {
  vector effects(vector raw, real mu, real tau, int centred) {
    if (centred) return raw;
    return mu + tau * raw;
  }
  real raw_lpdf(vector raw, real mu, real tau, int centred) {
    if (centred) return normal_lupdf(raw | mu, tau);
    return std_normal_lupdf(raw);
  }
}
