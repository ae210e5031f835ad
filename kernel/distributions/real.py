"""Families on the whole real line."""

from collections.abc import Callable, Mapping, Sequence
from math import inf, nan, pi
from math import log as ln
from typing import Any

import numpy as np

from bayesdeck.kernel.distributions.base import LocationScale
from bayesdeck.kernel.distributions.family import Family, Member
from bayesdeck.kernel.distributions.requirements import Domain
from bayesdeck.kernel.distributions.stable import (
    LOG_2,
    LOG_ROOT_2_PI,
    added,
    log_complement,
    log_rising_ratio,
)
from bayesdeck.kernel.graph.expression import Expr, Operand, literal
from bayesdeck.kernel.graph.functions import (
    atan,
    equal,
    exp,
    log,
    log1p,
    log_beta_lower,
    log_ndtr,
    minimum,
    softplus,
    sqrt,
    where,
)

# Past this shape, 1 - x rounds too coarsely for the incomplete beta function, while the
# distribution has all but reached its limit.
LIMITING_SHAPE = 1e9


def _symmetric(
    name: str,
    domains: Mapping[str, Domain],
    terms: Callable[..., Sequence[Operand]],
    log_cdf: Callable[..., Expr],
    draw: Callable[..., Any],
    moment: Callable[..., Expr],
    mean: Callable[..., Expr] = lambda location, scale: location,
) -> Family:
    """From the standard form's functions. Any shape comes first, then location and scale.

    `moment(z)` is E[Z; Z > z] / f(z), up to a constant in the numerator.
    """

    def standardised(x: Expr, arguments: Sequence[Expr]) -> Expr:
        return (x - arguments[-2]) / arguments[-1]

    def mean_between(member: Member, lower: Expr | None, upper: Expr | None, *a: Expr) -> Expr:
        mass = member.log_mass(lower, upper)

        def beyond(end: Expr | None) -> Expr:
            if end is None:
                return where(equal(member.mean(), a[-2]), 0.0, inf)
            z = standardised(end, a)
            return moment(z, *a[:-2]) * exp(added(terms(z, *a[:-2])) - mass)

        return a[-2] + a[-1] * (beyond(lower) - beyond(upper))

    family: Family = Family(
        name,
        domains,
        terms=lambda x, *a: [*terms(standardised(x, a), *a[:-2]), -log(a[-1])],
        draw=lambda rng, shape, *a: a[-2] + a[-1] * draw(rng, shape, *a[:-2]),
        log_cdf=lambda x, *a: log_cdf(standardised(x, a), *a[:-2]),
        log_sf=lambda x, *a: log_cdf(-standardised(x, a), *a[:-2]),
        mean=mean,
        mean_between=mean_between,
        location_scale=lambda *a: LocationScale(a[-2], a[-1], family.of(*a[:-2], 0, 1)),
    )
    return family


def _student_log_cdf(z: Expr, nu: Expr) -> Expr:
    """(1 + T / √(ν + T²)) / 2 is beta(ν / 2, ν / 2)."""
    nu, distance = minimum(nu, LIMITING_SHAPE), abs(z)
    radius, half = sqrt(nu + z * z), 0.5 * nu
    beyond = log_beta_lower(half, half, half / (radius * (radius + distance)))
    return where(z < 0, beyond, log_complement(beyond))


def _cauchy_moment(z: Expr) -> Expr:
    return -0.5 * (1 + z * z) * log1p(z * z)


def _logistic_moment(z: Expr) -> Expr:
    odds = exp(-minimum(abs(z), 700))
    return (1 + odds) * (abs(z) + (1 + odds) * log1p(odds) / odds)


_LOCATION_SCALE = {"location": Domain.REAL, "scale": Domain.POSITIVE}

NORMAL = _symmetric(
    "normal",
    {"mean": Domain.REAL, "sd": Domain.POSITIVE},
    terms=lambda z: [-0.5 * (z * z), -LOG_ROOT_2_PI],
    log_cdf=log_ndtr,
    draw=lambda rng, shape: rng.standard_normal(shape),
    moment=lambda z: literal(1),
)

STUDENT_T = _symmetric(
    "student_t",
    {"nu": Domain.POSITIVE, **_LOCATION_SCALE},
    terms=lambda z, nu: [
        -0.5 * (nu + 1) * log1p(z * z / nu),
        log_rising_ratio(0.5 * nu, 0.5),
        -LOG_ROOT_2_PI,
    ],
    log_cdf=_student_log_cdf,
    draw=lambda rng, shape, nu: rng.standard_t(np.minimum(nu, 1e300), shape),
    moment=lambda z, nu: where(equal(nu, 1), _cauchy_moment(z), (nu + z * z) / (nu - 1)),
    mean=lambda nu, location, scale: where(nu > 1, location, nan),
)

CAUCHY = _symmetric(
    "cauchy",
    _LOCATION_SCALE,
    terms=lambda z: [-log1p(z * z), -ln(pi)],
    log_cdf=lambda z: where(
        z < -1,
        log(atan(-1 / z) / pi),
        where(z > 1, log1p(atan(-1 / z) / pi), log(0.5 + atan(z) / pi)),
    ),
    draw=lambda rng, shape: rng.standard_cauchy(shape),
    moment=_cauchy_moment,
    mean=lambda location, scale: location * nan,
)

DOUBLE_EXPONENTIAL = _symmetric(
    "double_exponential",
    _LOCATION_SCALE,
    terms=lambda z: [-abs(z), -LOG_2],
    log_cdf=lambda z: where(z < 0, z - LOG_2, log1p(-0.5 * exp(-z))),
    draw=lambda rng, shape: rng.laplace(size=shape),
    moment=lambda z: abs(z) + 1,
)

LOGISTIC = _symmetric(
    "logistic",
    _LOCATION_SCALE,
    terms=lambda z: [z - 2 * softplus(z)],
    log_cdf=lambda z: -softplus(-z),
    draw=lambda rng, shape: rng.logistic(size=shape),
    moment=_logistic_moment,
)

FLAT = Family("flat", {}, terms=lambda x: [])
