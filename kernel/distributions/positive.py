"""Families of positive numbers."""

from math import inf, pi
from math import sqrt as root

import numpy as np

from bayesdeck.kernel.distributions.base import Distribution, LocationScale
from bayesdeck.kernel.distributions.family import Family, by_size_bias
from bayesdeck.kernel.distributions.real import CAUCHY, NORMAL, STUDENT_T
from bayesdeck.kernel.distributions.requirements import Domain
from bayesdeck.kernel.distributions.stable import LOG_2, log_complement, log_rising_ratio
from bayesdeck.kernel.graph.expression import Expr, literal
from bayesdeck.kernel.graph.functions import (
    Function,
    atan,
    exp,
    lgamma,
    log,
    log_beta_lower,
    log_gamma_lower,
    log_gamma_upper,
    maximum,
    times,
    where,
)

POSITIVE = Domain.POSITIVE


def from_zero(*_: Expr) -> tuple[float, None]:
    return 0, None


def _half(whole: Family, log_cdf: Function, mean: Function) -> Family:
    """The absolute value of a symmetric family centred on 0. `log_cdf` is for a scale of 1."""
    *shapes, _, scale = whole.parameters
    zero, draw, log_sf = literal(0), whole.draw, whole.log_sf
    assert draw and log_sf

    def mean_between(_: Distribution, lower: Expr | None, upper: Expr | None, *a: Expr) -> Expr:
        lower = zero if lower is None else maximum(lower, 0)
        return whole.of(*a[:-1], 0, a[-1]).mean_between(lower, upper)

    return Family(
        f"half_{whole.name}",
        dict.fromkeys([*shapes, scale], POSITIVE),
        terms=lambda x, *a: [*whole.terms(x, *a[:-1], zero, a[-1]), LOG_2],
        draw=lambda rng, shape, *a: np.abs(draw(rng, shape, *a[:-1], 0.0, a[-1])),
        log_cdf=lambda x, *a: log_cdf(x / a[-1], *a[:-1]),
        log_sf=lambda x, *a: LOG_2 + log_sf(x, *a[:-1], zero, a[-1]),
        mean=mean,
        mean_between=mean_between,
        bounds=from_zero,
    )


def _weibull_exponent(x: Expr, shape: Expr, scale: Expr) -> Expr:
    """The log of the cumulative hazard."""
    return shape * (log(x) - log(scale))


def _log_cdf_from_log_hazard(h: Expr) -> Expr:
    return where(h < -40, h, log_complement(-exp(h)))


HALF_NORMAL = _half(
    NORMAL, lambda z: log_gamma_lower(0.5, 0.5 * z * z), mean=lambda sd: sd * root(2 / pi)
)

HALF_CAUCHY = _half(CAUCHY, lambda z: log(2 / pi * atan(z)), mean=lambda scale: scale * inf)

HALF_STUDENT_T = _half(
    STUDENT_T,
    lambda z, nu: log_beta_lower(0.5, 0.5 * nu, z * z / (nu + z * z)),
    mean=lambda nu, scale: where(
        nu > 1, scale * root(2 / pi) * nu / (nu - 1) * exp(log_rising_ratio(0.5 * nu, 0.5)), inf
    ),
)

LOGNORMAL: Family = Family(
    "lognormal",
    {"mu": Domain.REAL, "sigma": POSITIVE},
    terms=lambda x, mu, sigma: [*NORMAL.terms(log(x), mu, sigma), -log(x)],
    draw=lambda rng, shape, mu, sigma: np.exp(mu + sigma * rng.standard_normal(shape)),
    log_cdf=lambda x, mu, sigma: NORMAL.of(mu, sigma).log_cdf(log(x)),
    log_sf=lambda x, mu, sigma: NORMAL.of(mu, sigma).log_sf(log(x)),
    mean=lambda mu, sigma: exp(mu + 0.5 * sigma * sigma),
    mean_between=by_size_bias(lambda mu, sigma: LOGNORMAL.of(mu + sigma * sigma, sigma)),
    bounds=from_zero,
    closed=False,
    location_scale=lambda mu, sigma: LocationScale(mu, sigma, NORMAL.of(0, 1), exponentiated=True),
)

EXPONENTIAL = Family(
    "exponential",
    {"rate": POSITIVE},
    terms=lambda x, rate: [log(rate), -(rate * x)],
    draw=lambda rng, shape, rate: rng.standard_exponential(shape) / rate,
    log_cdf=lambda x, rate: log_complement(-(rate * x)),
    log_sf=lambda x, rate: -(rate * x),
    mean=lambda rate: 1 / rate,
    mean_between=by_size_bias(lambda rate: GAMMA.of(2, rate)),
    bounds=from_zero,
)

GAMMA: Family = Family(
    "gamma",
    {"shape": POSITIVE, "rate": POSITIVE},
    terms=lambda x, a, rate: [a * log(rate), -lgamma(a), times(a - 1, log(x)), -(rate * x)],
    draw=lambda rng, shape, a, rate: rng.standard_gamma(a, shape) / rate,
    log_cdf=lambda x, a, rate: log_gamma_lower(a, rate * x),
    log_sf=lambda x, a, rate: log_gamma_upper(a, rate * x),
    mean=lambda a, rate: a / rate,
    mean_between=by_size_bias(lambda a, rate: GAMMA.of(a + 1, rate)),
    bounds=from_zero,
    closed=False,
)

INV_GAMMA: Family = Family(
    "inv_gamma",
    {"shape": POSITIVE, "scale": POSITIVE},
    terms=lambda x, a, scale: [a * log(scale), -lgamma(a), -((a + 1) * log(x)), -(scale / x)],
    draw=lambda rng, shape, a, scale: scale / rng.standard_gamma(a, shape),
    log_cdf=lambda x, a, scale: log_gamma_upper(a, scale / x),
    log_sf=lambda x, a, scale: log_gamma_lower(a, scale / x),
    mean=lambda a, scale: where(a > 1, scale / (a - 1), inf),
    mean_between=by_size_bias(lambda a, scale: INV_GAMMA.of(a - 1, scale)),
    bounds=from_zero,
    closed=False,
)

WEIBULL = Family(
    "weibull",
    {"shape": POSITIVE, "scale": POSITIVE},
    terms=lambda x, k, scale: [
        log(k),
        times(k - 1, log(x)),
        -(k * log(scale)),
        -exp(_weibull_exponent(x, k, scale)),
    ],
    draw=lambda rng, shape, k, scale: scale * rng.standard_exponential(shape) ** (1 / k),
    log_cdf=lambda x, k, scale: _log_cdf_from_log_hazard(_weibull_exponent(x, k, scale)),
    log_sf=lambda x, k, scale: -exp(_weibull_exponent(x, k, scale)),
    mean=lambda k, scale: scale * exp(lgamma(1 + 1 / k)),
    mean_between=by_size_bias(
        lambda k, scale: GAMMA.of(1 + 1 / k, 1), lambda x, k, scale: (x / scale) ** k
    ),
    bounds=from_zero,
    closed=False,
)
