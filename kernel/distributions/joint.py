"""Joint priors, lowered to independent unknowns of one-number families."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import Distribution, DistributionError, Shape
from bayesdeck.kernel.distributions.bounded import BETA
from bayesdeck.kernel.distributions.family import Family
from bayesdeck.kernel.distributions.real import NORMAL
from bayesdeck.kernel.distributions.requirements import Domain
from bayesdeck.kernel.distributions.stable import added
from bayesdeck.kernel.graph.expression import Axis, Expr, largest, literal, symbol, total
from bayesdeck.kernel.graph.functions import (
    exp,
    floor,
    lgamma,
    log,
    log1m,
    log_gamma_lower,
    log_gamma_upper,
)
from bayesdeck.kernel.graph.model import Unknown


def _draw_log_gamma(rng: np.random.Generator, shape: Shape, a: Floats) -> Floats:
    """Logs of gamma(a, 1) draws, which themselves underflow when a is small."""
    return np.log(rng.standard_gamma(a + 1, shape)) - rng.standard_exponential(shape) / a


# The log of a gamma(shape, 1) value, from which a Dirichlet is built.
_LOG_GAMMA = Family(
    "log_gamma",
    {"concentration": Domain.POSITIVE},
    terms=lambda x, a: [a * x, -exp(x), -lgamma(a)],
    draw=_draw_log_gamma,
    log_cdf=lambda x, a: log_gamma_lower(a, exp(x)),
    log_sf=lambda x, a: log_gamma_upper(a, exp(x)),
)


def dirichlet(name: str, concentration: Expr, axis: Axis, line: int) -> tuple[Unknown, Expr]:
    """A hidden unknown, and the shares on `axis` that it gives.

    Shares are gamma values over their sum. Their logs are held, as the values themselves underflow
    under a small concentration.
    """
    logs = symbol(f"{name} (log weight)", axis)
    # Any shift gives the same shares; a whole number has no gradient to compute.
    shifted = logs - floor(largest(logs))
    hidden = Unknown(logs.payload, logs, _LOG_GAMMA.of(concentration), line, reported=False)
    return hidden, exp(shifted - log(total(exp(shifted))))


@dataclass(frozen=True, eq=False)
class Correlation:
    """A correlation matrix, as the hidden unknowns that make its Cholesky factor."""

    unknowns: tuple[Unknown, ...]
    # Row i has i + 1 entries.
    factor: tuple[tuple[Expr, ...], ...]

    def between(self, first: int, second: int) -> Expr:
        """The correlation of two effects, counted from 0."""
        return added(a * b for a, b in zip(self.factor[first], self.factor[second], strict=False))


def lkj(name: str, eta: Expr, size: int, line: int) -> Correlation:
    """LKJ(eta), by a C-vine's independent partial correlations (Lewandowski et al. 2009)."""
    unknowns, factor = [], []
    for row in range(size):
        entries, remaining = [], literal(1)
        for column in range(row):
            share = symbol(f"{name} (partial {column + 1}, {row + 1})")
            shape = eta + (size - 2 - column) / 2
            prior = BETA.of(shape, shape)
            unknowns.append(Unknown(share.payload, share, prior, line, reported=False))
            entries.append(remaining * (2 * share - 1))
            # √(1 - r²), for the partial correlation r = 2 · share - 1.
            remaining = remaining * 2 * exp(0.5 * (log(share) + log1m(share)))
        factor.append((*entries, remaining))
    return Correlation(tuple(unknowns), tuple(factor))


def multi_normal(
    effects: Sequence[Expr], means: Sequence[Expr], sds: Sequence[Expr], correlation: Correlation
) -> list[Distribution]:
    """The prior of each effect's symbol given those before it, which is a normal."""
    if not len(effects) == len(means) == len(sds) == len(correlation.factor):
        raise DistributionError("multi_normal needs one mean and one sd for each effect")
    priors: list[Distribution] = []
    standardised: list[Expr] = []
    for effect, mean, sd, row in zip(effects, means, sds, correlation.factor, strict=True):
        shifts = (sd * entry * z for entry, z in zip(row[:-1], standardised, strict=True))
        location, scale = added([mean, *shifts]), sd * row[-1]
        priors.append(NORMAL.of(location, scale))
        standardised.append((effect - location) / scale)
    return priors
