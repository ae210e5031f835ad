"""Families on an interval."""

from bayesdeck.kernel.distributions.base import Distribution, narrowed
from bayesdeck.kernel.distributions.family import Family, by_size_bias
from bayesdeck.kernel.distributions.requirements import Domain, Requirement
from bayesdeck.kernel.distributions.stable import LOG_2, added, sum_of_shapes
from bayesdeck.kernel.graph.expression import Expr, literal
from bayesdeck.kernel.graph.functions import (
    lgamma,
    log,
    log1m,
    log_beta_lower,
    maximum,
    minimum,
    times,
    where,
)


def _triangle_height(x: Expr, low: Expr, peak: Expr, high: Expr) -> Expr:
    """As a share of the peak's. The peak may be at either end."""
    falling = where(x > peak, (high - x) / (high - peak), 1.0)
    return where(x < peak, (x - low) / (peak - low), falling)


def _triangular_log_cdf(x: Expr, low: Expr, peak: Expr, high: Expr) -> Expr:
    rising = (x - low) * (x - low) / (peak - low)
    falling = peak - low + (x - peak) * (2 * high - peak - x) / (high - peak)
    return log(where(x < peak, rising, falling) / (high - low))


def _clipped(member: Distribution, lower: Expr | None, upper: Expr | None) -> tuple[Expr, Expr]:
    low, high = narrowed(member.bounds(), lower, upper)
    assert low is not None and high is not None
    return low, high


def _triangular_mean_between(
    member: Distribution, lower: Expr | None, upper: Expr | None, low: Expr, peak: Expr, high: Expr
) -> Expr:
    """The centroid of two trapezia."""
    start, end = _clipped(member, lower, upper)
    corner = minimum(maximum(peak, start), end)
    area = moment = literal(0)
    for a, b in ((start, corner), (corner, end)):
        at_a, at_b = (_triangle_height(x, low, peak, high) for x in (a, b))
        area += (b - a) * (at_a + at_b)
        moment += (b - a) * (at_a * (2 * a + b) + at_b * (a + 2 * b)) / 3
    return moment / area


def _widening(name: str, low: Expr, high: Expr) -> Requirement:
    return Requirement(f"the high end of {name} must be above its low end", low < high, high)


BETA: Family = Family(
    "beta",
    {"a": Domain.POSITIVE, "b": Domain.POSITIVE},
    terms=lambda x, a, b: [
        times(a - 1, log(x)),
        times(b - 1, log1m(x)),
        lgamma(sum_of_shapes(a, b)) - lgamma(a) - lgamma(b),
    ],
    draw=lambda rng, shape, a, b: rng.beta(a, b, shape),
    log_cdf=lambda x, a, b: log_beta_lower(a, b, x),
    log_sf=lambda x, a, b: log_beta_lower(b, a, 1 - x),
    mean=lambda a, b: a / (a + b),
    mean_between=by_size_bias(lambda a, b: BETA.of(a + 1, b)),
    bounds=lambda a, b: (0, 1),
    closed=False,
)

UNIFORM = Family(
    "uniform",
    {"low": Domain.REAL, "high": Domain.REAL},
    terms=lambda x, low, high: [-log(high - low)],
    draw=lambda rng, shape, low, high: low + (high - low) * rng.random(shape),
    log_cdf=lambda x, low, high: log((x - low) / (high - low)),
    log_sf=lambda x, low, high: log((high - x) / (high - low)),
    mean=lambda low, high: 0.5 * (low + high),
    mean_between=lambda member, lower, upper, *_: 0.5 * added(_clipped(member, lower, upper)),
    bounds=lambda low, high: (low, high),
    relations=lambda low, high: [_widening("uniform", low, high)],
)

TRIANGULAR = Family(
    "triangular",
    {"low": Domain.REAL, "peak": Domain.REAL, "high": Domain.REAL},
    terms=lambda x, low, peak, high: [
        log(_triangle_height(x, low, peak, high)),
        LOG_2 - log(high - low),
    ],
    draw=lambda rng, shape, low, peak, high: rng.triangular(low, peak, high, shape),
    log_cdf=_triangular_log_cdf,
    log_sf=lambda x, low, peak, high: _triangular_log_cdf(-x, -high, -peak, -low),
    mean=lambda low, peak, high: (low + peak + high) / 3,
    mean_between=_triangular_mean_between,
    bounds=lambda low, peak, high: (low, high),
    relations=lambda low, peak, high: [
        _widening("triangular", low, high),
        Requirement(
            "the peak of triangular must lie between its ends", (low <= peak) * (peak <= high), peak
        ),
    ],
)
