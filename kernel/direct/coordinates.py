"""A few unknowns as one point with no bounds, for climbing and for grids."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.coordinates import blocks_for
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.model import Unknown

# How far a coordinate may go, so that the square of its value is still a number.
_LOG_LIMIT, _PLAIN_LIMIT = 200.0, 1e60


class Coordinates:
    def __init__(self, unknowns: Sequence[Unknown]) -> None:
        self.blocks = blocks_for(tuple(unknowns), centred=True)
        self._ends = list(accumulate((u.symbol.size for u in unknowns), initial=0))
        self.size = self._ends[-1]
        places = [(u, place) for u in unknowns for place in range(u.symbol.size)]
        self.unknowns = [unknown for unknown, _ in places]
        self.names = [
            f"{u.name}[{u.symbol.axis.label(place)}]" if u.symbol.axis else u.name
            for u, place in places
        ]
        # Whether each is the log, or log-odds, of a bounded value.
        self.logarithmic = np.array(
            [u.prior.bounds() != (None, None) or (u.ordered and place > 0) for u, place in places]
        )
        self.limits = np.where(self.logarithmic, _LOG_LIMIT, _PLAIN_LIMIT)
        self._values = Evaluator([block.value for block in self.blocks])
        self._inverses = Evaluator([block.inverse for block in self.blocks])

    def bindings(self, points: Floats) -> dict[Expr, Floats]:
        """For expressions of the coordinates."""
        spans = zip(self.blocks, self._ends, self._ends[1:], strict=False)
        return {block.coordinate: points[:, start:end] for block, start, end in spans}

    def unknowns_at(self, points: Floats) -> dict[Expr, Floats]:
        values = self._values(self.bindings(points))
        return {block.unknown.symbol: x for block, x in zip(self.blocks, values, strict=True)}

    def values_at(self, points: Floats) -> Floats:
        return np.hstack(self._values(self.bindings(points)))

    def points_of(self, values: Floats) -> Floats:
        """The inverse of `values_at`. Not finite outside the support."""
        spans = zip(self.blocks, self._ends, self._ends[1:], strict=False)
        given: Bindings = {block.unknown.symbol: values[:, a:b] for block, a, b in spans}
        return np.hstack(self._inverses(given))
