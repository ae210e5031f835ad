"""Families of counts."""

from math import inf

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import DistributionError, Shape
from bayesdeck.kernel.distributions.family import Family, by_size_bias
from bayesdeck.kernel.distributions.positive import from_zero
from bayesdeck.kernel.distributions.real import LIMITING_SHAPE
from bayesdeck.kernel.distributions.requirements import Domain
from bayesdeck.kernel.distributions.stable import (
    added,
    log_choose,
    log_rising_over,
    log_rising_ratio,
    sum_of_shapes,
)
from bayesdeck.kernel.graph.expression import (
    Axis,
    Expr,
    common_axis,
    data,
    gather,
    segment_sum,
    total,
)
from bayesdeck.kernel.graph.functions import (
    exp,
    floor,
    lgamma,
    log,
    log1m,
    log1p,
    log_beta_lower,
    log_gamma_lower,
    log_gamma_upper,
    maximum,
    minimum,
    softplus,
    times,
    where,
)

# NumPy's Poisson sampler loses accuracy above this rate, where the normal limit has none to lose.
_NORMAL_LIMIT = 1e10


def _bernoulli_terms(y: Expr, p: Expr) -> list[Expr]:
    if p.op == "inv_logit":
        return [-softplus((1 - 2 * y) * p.args[0])]
    return [times(y, log(p)), times(1 - y, log1m(p))]


def _binomial_terms(y: Expr, n: Expr, p: Expr) -> list[Expr]:
    if p.op != "inv_logit":
        return [log_choose(n, y), times(y, log(p)), times(n - y, log1m(p))]
    # Counting the rarer outcome needs one softplus, and cannot cancel when all trials agree.
    log_odds = where(2 * y > n, -1.0, 1.0) * p.args[0]
    return [log_choose(n, y), times(minimum(y, n - y), log_odds), -times(n, softplus(log_odds))]


def _beta_binomial_terms(y: Expr, n: Expr, a: Expr, b: Expr) -> list[Expr]:
    both = sum_of_shapes(a, b)
    of_both = log_rising_over(both, n, both) if both.axis else log_rising_ratio(both, n)
    return [
        log_choose(n, y),
        log_rising_over(a, y, both),
        log_rising_over(b, n - y, both),
        -of_both,
    ]


def _beta_binomial_log_cdf(y: Expr, n: Expr, a: Expr, b: Expr) -> Expr:
    """It has no closed form: this sums the masses of each place, laid out on one long axis."""
    last = minimum(y, n) if y.is_constant else n
    if not last.is_constant:
        raise DistributionError("a truncated or censored beta_binomial needs its trials as data")
    axis = common_axis([y, n, a, b])
    lengths = np.broadcast_to(np.fmax(last.value, 0).astype(np.int64) + 1, axis.size if axis else 1)
    owner = np.repeat(np.arange(lengths.size), lengths)
    outcomes = Axis("outcomes", owner.size)
    count = data(np.arange(owner.size) - (np.cumsum(lengths) - lengths)[owner], outcomes)

    def repeated(x: Expr) -> Expr:
        return x if x.axis is None else gather(x, owner, outcomes)

    # The mass nearest the mean is never far below the largest, so it keeps the sum in range.
    shift = floor(added(_beta_binomial_terms(minimum(y, floor(n * a / (a + b))), n, a, b)))
    log_mass = added(_beta_binomial_terms(count, repeated(n), repeated(a), repeated(b)))
    mass = exp(where(count <= repeated(y), log_mass - repeated(shift), -inf))
    return shift + log(segment_sum(mass, owner, axis) if axis else total(mass))


def _neg_binomial_terms(y: Expr, mean: Expr, phi: Expr) -> list[Expr]:
    log_mean = log(mean)
    # Under a log link, with or without an exposure, the mean itself is never needed.
    excess = log1p(mean / phi) if log_mean.op in ("log", "data") else softplus(log_mean - log(phi))
    return [-lgamma(y + 1), log_rising_ratio(phi, y), times(y, log_mean), -((y + phi) * excess)]


def _neg_binomial_log_cdf(y: Expr, mean: Expr, phi: Expr) -> Expr:
    phi = minimum(phi, LIMITING_SHAPE * maximum(mean, 1))
    return log_beta_lower(phi, y + 1, phi / (phi + mean))


def _draw_poisson(rng: np.random.Generator, shape: Shape, rate: Floats) -> Floats:
    ordinary = rate < _NORMAL_LIMIT
    if ordinary.all():
        return rng.poisson(rate, shape).astype(np.float64)
    huge = np.rint(rate * (1 + rng.standard_normal(shape) / np.sqrt(rate)))
    return np.where(ordinary, rng.poisson(np.where(ordinary, rate, 0), shape), huge)


def _draw_binomial(rng: np.random.Generator, shape: Shape, n: Floats, p: Floats) -> Floats:
    ordinary = (n < 2.0**62) & (p >= 0)
    if ordinary.all():
        return rng.binomial(n.astype(np.int64), p, shape).astype(np.float64)
    counts = rng.binomial(np.where(ordinary, n, 0).astype(np.int64), np.nan_to_num(p), shape)
    return np.where(ordinary, counts, np.nan)


def _draw_neg_binomial(rng: np.random.Generator, shape: Shape, mean: Floats, phi: Floats) -> Floats:
    phi = np.clip(phi, 1e-300, 1e300)
    factor = rng.standard_gamma(phi, shape) / phi
    return _draw_poisson(rng, shape, np.where(factor == 0, 0.0, mean * factor))


def _one_fewer(y: Expr, *_: Expr) -> Expr:
    return y - 1


BERNOULLI: Family = Family(
    "bernoulli",
    {"probability": Domain.PROBABILITY},
    terms=_bernoulli_terms,
    draw=lambda rng, shape, p: np.abs(np.ceil(p - rng.random(shape))),
    log_cdf=lambda y, p: log1m(p),
    log_sf=lambda y, p: log(p),
    mean=lambda p: p,
    mean_between=by_size_bias(lambda p: BERNOULLI.of(1)),
    bounds=lambda p: (0, 1),
    discrete=True,
)

BINOMIAL: Family = Family(
    "binomial",
    {"trials": Domain.COUNT, "probability": Domain.PROBABILITY},
    terms=_binomial_terms,
    draw=_draw_binomial,
    log_cdf=lambda y, n, p: log_beta_lower(n - y, y + 1, exp(log1m(p))),
    log_sf=lambda y, n, p: log_beta_lower(y + 1, n - y, p),
    mean=lambda n, p: n * p,
    mean_between=by_size_bias(lambda n, p: BINOMIAL.of(n - 1, p), _one_fewer),
    bounds=lambda n, p: (0, n),
    discrete=True,
)

BETA_BINOMIAL: Family = Family(
    "beta_binomial",
    {"trials": Domain.COUNT, "a": Domain.POSITIVE, "b": Domain.POSITIVE},
    terms=_beta_binomial_terms,
    draw=lambda rng, shape, n, a, b: _draw_binomial(rng, shape, n, rng.beta(a, b, shape)),
    log_cdf=_beta_binomial_log_cdf,
    log_sf=lambda y, n, a, b: _beta_binomial_log_cdf(n - y - 1, n, b, a),
    mean=lambda n, a, b: n * a / (a + b),
    mean_between=by_size_bias(lambda n, a, b: BETA_BINOMIAL.of(n - 1, a + 1, b), _one_fewer),
    bounds=lambda n, a, b: (0, n),
    discrete=True,
)

POISSON: Family = Family(
    "poisson",
    {"rate": Domain.NON_NEGATIVE},
    terms=lambda y, rate: [-lgamma(y + 1), times(y, log(rate)), -rate],
    draw=_draw_poisson,
    log_cdf=lambda y, rate: log_gamma_upper(y + 1, rate),
    log_sf=lambda y, rate: log_gamma_lower(y + 1, rate),
    mean=lambda rate: rate,
    mean_between=by_size_bias(lambda rate: POISSON.of(rate), _one_fewer),
    bounds=from_zero,
    discrete=True,
)

NEG_BINOMIAL_2: Family = Family(
    "neg_binomial_2",
    {"mean": Domain.NON_NEGATIVE, "shape": Domain.POSITIVE},
    terms=_neg_binomial_terms,
    draw=_draw_neg_binomial,
    log_cdf=_neg_binomial_log_cdf,
    log_sf=lambda y, mean, phi: log_beta_lower(y + 1, phi, mean / (phi + mean)),
    mean=lambda mean, phi: mean,
    mean_between=by_size_bias(
        lambda mean, phi: NEG_BINOMIAL_2.of(mean + mean / phi, phi + 1), _one_fewer
    ),
    bounds=from_zero,
    discrete=True,
)
