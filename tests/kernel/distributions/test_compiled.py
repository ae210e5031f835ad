"""Each family's compiled density and gradient: inside every wrapper, and as a prior."""

import numpy as np
import pytest
from family_table import ROWS
from pytest import approx

from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.distributions.real import FLAT
from bayesdeck.kernel.distributions.wrappers import (
    Censored,
    Hurdle,
    Mixture,
    Truncated,
    ZeroInflated,
)
from bayesdeck.kernel.graph.expression import Axis, data, symbol
from bayesdeck.kernel.graph.functions import inv_logit
from bayesdeck.kernel.graph.model import Model, Observation, Unknown

AXIS = Axis("rows", 11)
X = np.linspace(-1, 1, AXIS.size)
RIGHT, LEFT = np.arange(AXIS.size) % 4 == 1, np.arange(AXIS.size) % 4 == 2


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_density_and_gradient(row):
    # Every argument but a number of trials is unknown, and differs by row.
    fixed = row.arguments[: row.name in ("binomial", "beta_binomial")]
    free = row.arguments[len(fixed) :]
    symbols = [symbol(f"u{place}") for place in range(len(free) + 1)]
    *moved, odds = symbols
    family = row.build(
        *map(data, fixed), *(a + u * data(X, AXIS) for a, u in zip(free, moved, strict=True))
    )
    low = row.scipy.ppf(0.1)
    y = row.scipy.ppf(np.linspace(0.15, 0.85, AXIS.size))
    with_zeros, w = np.where(LEFT, 0, y), inv_logit(odds)
    truncated = Truncated(family, data(low))
    pairs = [
        (y, Censored(family, data(RIGHT, AXIS), data(LEFT, AXIS))),
        (y, Mixture([w, 1 - w], [family, truncated])),
        (with_zeros, ZeroInflated(w, family)),
        (with_zeros, Hurdle(w, family)),
    ]
    unknowns = tuple(Unknown(u.payload, u, FLAT.of(), 1) for u in symbols)
    seen = tuple(Observation("y", data(x, AXIS), d, 2, symbol("y", AXIS)) for x, d in pairs)
    density = Density(Model(unknowns, seen))

    def by_scipy(point):
        total, share, discrete = 0.0, 1 / (1 + np.exp(-point[-1])), family.discrete
        for x, value, right, left, z in zip(X, y, RIGHT, LEFT, with_zeros, strict=True):
            one = row.reference(*fixed, *(free + point[:-1] * x))
            bare, zero = (one.pmf(value), one.pmf(0)) if discrete else (one.pdf(value), 0)
            terms = [
                one.sf(value - discrete) if right else one.cdf(value) if left else bare,
                bare * (share + (1 - share) / one.sf(low - discrete)),
                (1 - share) * bare if z else share + (1 - share) * zero,
                (1 - share) * bare / (1 - zero) if z else share,
            ]
            total += np.log(terms).sum()
        return total

    points = np.random.default_rng(0).uniform(-0.04, 0.04, (2, len(symbols)))
    values, slopes = density.evaluate(points)
    assert values[0] - values[1] == approx(by_scipy(points[0]) - by_scipy(points[1]), abs=1e-9)
    assert slopes[0] == approx(differences(density, points[0]), rel=1e-6, abs=1e-6)


def differences(density, point):
    steps = 1e-6 * np.eye(len(point))
    return (density.evaluate(point + steps)[0] - density.evaluate(point - steps)[0]) / 2e-6


def test_every_continuous_family_as_a_prior():
    rows = [row for row in ROWS if not row.build(*map(data, row.arguments)).discrete]
    unknowns = [Unknown(r.name, symbol(r.name), r.build(*map(data, r.arguments)), 1) for r in rows]
    total = sum(unknown.symbol for unknown in unknowns)
    seen = Observation("y", data(0), ROWS[0].build(0 * total, 1), 2, symbol("y"))
    density = Density(Model(tuple(unknowns), (seen,)))

    def by_scipy(point):
        at, above, below = (density.unknowns_at(point[None] + h) for h in (0, 1e-5, -1e-5))
        return sum(
            row.scipy.logpdf(at[u.symbol]) + np.log(above[u.symbol] - below[u.symbol])
            for row, u in zip(rows, unknowns, strict=True)
        ).item()

    points = np.random.default_rng(0).normal(size=(2, density.size))
    values, slopes = density.evaluate(points)
    assert values[0] - values[1] == approx(by_scipy(points[0]) - by_scipy(points[1]), abs=1e-8)
    assert slopes[0] == approx(differences(density, points[0]), rel=1e-6, abs=1e-7)
