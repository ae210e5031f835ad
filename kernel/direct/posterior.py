"""What every method with no chains can be asked."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.expression import Expr

# A generator for each number. Each unknown has its own, so that more draws only append.
Streams: TypeAlias = Callable[[int], np.random.Generator]

CURVE_POINTS = 160


class NotApplicableError(Exception):
    """The method cannot solve this model. `cause` is a clause, about the model's `line`."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause, self.line = cause, line


class Runaway(NamedTuple):
    """An unknown along which the density, or the marginal likelihood, does not fall away."""

    name: str
    line: int
    rising: bool
    either_way: bool


class HeatMap(NamedTuple):
    x_name: str
    y_name: str
    x: Floats
    y: Floats
    # (len(y), len(x)).
    density: Floats


class Marginal(Protocol):
    """The distribution of an expression at each of its places. NaN is a figure not known."""

    @property
    def mean(self) -> Floats: ...

    @property
    def sd(self) -> Floats: ...

    @property
    def mode(self) -> Floats: ...

    def quantile(self, level: float) -> Floats: ...

    def curves(self) -> tuple[Floats, Floats]:
        """Values and their densities, each (CURVE_POINTS, places)."""


class DirectPosterior(Protocol):
    # Unknowns whose draws near an end of their range keep only their order.
    crowded: set[Expr]

    def draw(self, streams: Streams, count: int) -> dict[Expr, Floats]:
        """Independent draws of the unknowns that it solves for."""

    def marginal(self, expression: Expr) -> Marginal | None: ...

    def mean(self, expression: Expr) -> Floats | None: ...

    def probability(self, condition: Expr) -> Floats | None: ...

    def prior_weight(self, unknown: Expr) -> Floats | None:
        """The prior's share of the posterior mean, where that is a weighted average."""


def plotted_range(quantile: Callable[[float], Floats]) -> tuple[Floats, Floats]:
    """Nearly all the mass, but no heavy tail so far that the bulk becomes a spike."""
    lowest, low, high, highest = map(quantile, (1e-4, 0.1, 0.9, 1 - 1e-4))
    reach = 2.5 * (high - low)
    return np.maximum(lowest, low - reach), np.minimum(highest, high + reach)
