"""The posterior of one or two unknown numbers, on a grid that finds its own range and error."""

from collections.abc import Callable

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.direct.improper import runaways
from bayesdeck.kernel.direct.landscape import Landscape
from bayesdeck.kernel.direct.mesh import DEPTH, Frame, Mesh, enclosing_box
from bayesdeck.kernel.direct.peaks import survey
from bayesdeck.kernel.direct.posterior import (
    HeatMap,
    NotApplicableError,
    Streams,
    plotted_range,
)
from bayesdeck.kernel.direct.tabulated import (
    AGREEMENT,
    GridMarginal,
    Tabulated,
    share_below,
    shared_digits,
    widths_of,
)
from bayesdeck.kernel.graph.evaluate import Evaluator, blocks
from bayesdeck.kernel.graph.expression import Expr, symbols_in
from bayesdeck.kernel.graph.model import Model

# The share of the mass that a trusted grid may misplace.
TOLERANCE = 2e-3
# By the number of coordinates: the fewest cells in all, the usual, and the most.
_CELLS = {1: (1 << 9, 1 << 15, 1 << 19), 2: (1 << 12, 1 << 17, 1 << 21)}
# An expression that takes more numbers than this over the grid is left to the draws.
_MOST_NUMBERS, _MOST_VALUES = 30_000_000, 1 << 21
_HEAT_MAP_CELLS = 96


class GridPosterior:
    def __init__(self, model: Model, breathe: Callable[[], None]) -> None:
        size = sum(unknown.symbol.size for unknown in model.sampled)
        if size not in _CELLS:
            raise NotApplicableError(
                f"a grid takes one or two unknown numbers, and it has {size:,}"
            )
        self._landscape = landscape = Landscape(model, breathe)
        self.coordinates = landscape.coordinates
        relief = survey(landscape, model)
        frame = Frame(relief)
        fewest, usual, most = _CELLS[size]
        cells = round(landscape.affordable(fewest, usual) ** (1 / size))
        box = enclosing_box(landscape, frame, max(cells // 4, 48))
        # Not half, so that no edge of a cell is shared by both.
        self._rough = Mesh(landscape, frame, box, int(0.59 * cells))
        while True:
            self._fine = Mesh(landscape, frame, box, cells)
            if not np.isfinite(self._fine.log_total):
                raise NotApplicableError("the posterior has no density in any cell of the grid")
            self.error = max(self._fine.roughness(), self._fine.distance(self._rough))
            self.runaways = runaways(landscape, self._fine, relief.peaks[0].position)
            room = min(most, 40 * landscape.affordable(fewest, most))
            if self.error < TOLERANCE / 4 or self.runaways or (1.7 * cells) ** size > room:
                break
            self._rough, cells = self._fine, int(1.7 * cells)
        self._marginals: dict[Expr, GridMarginal | None] = {}
        self.crowded: set[Expr] = set()

    @property
    def cells(self) -> int:
        return int(self._fine.mass.size)

    @property
    def is_settled(self) -> bool:
        return self.error < TOLERANCE

    def draw(self, streams: Streams, count: int) -> dict[Expr, Floats]:
        return self.coordinates.unknowns_at(self._fine.draw(streams(0), count))

    def marginal(self, expression: Expr) -> GridMarginal | None:
        if expression not in self._marginals:
            self._marginals[expression] = self._tabulated(expression)
        return self._marginals[expression]

    def mean(self, expression: Expr) -> Floats | None:
        marginal = self.marginal(expression)
        return None if marginal is None else marginal.mean

    def probability(self, condition: Expr) -> Floats | None:
        """A cell through which a comparison changes counts in part."""
        if not self._can_tabulate(condition):
            return None
        fine, rough = (
            np.tensordot(mass, self._truth(condition, mesh), mass.ndim)
            for mesh, mass in self._both()
        )
        agreed = (np.abs(fine - rough) < AGREEMENT / 2).all()
        return np.clip(shared_digits(fine, rough), 0, 1) if agreed else None

    def prior_weight(self, unknown: Expr) -> None:
        return None

    def heat_map(self) -> HeatMap | None:
        if self.coordinates.size != 2:
            return None
        values = self.coordinates.values_at(self._fine.points.reshape(-1, 2))
        ticks, halves = [], []
        for column in values.T:
            table = Tabulated(column.reshape(self._fine.mass.shape), self._fine.mass)
            low, high = plotted_range(np.vectorize(table.quantile))
            halves.append((high - low) / (2 * _HEAT_MAP_CELLS))
            ticks.append(np.linspace(low + halves[-1], high - halves[-1], _HEAT_MAP_CELLS))
        middles = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2)
        points_of = self.coordinates.points_of
        log_density = self._landscape(points_of(middles)) - self._fine.log_total
        # A later value may have bounds that depend on an earlier one, so the map is triangular.
        for axis, shift in enumerate(1e-3 * np.diag(halves)):
            stretch = (points_of(middles + shift) - points_of(middles - shift))[:, axis]
            log_density += np.log(stretch / (2 * shift[axis]))
        density = np.nan_to_num(np.exp(log_density), posinf=0).reshape(_HEAT_MAP_CELLS, -1)
        x_name, y_name = self.coordinates.names
        return HeatMap(x_name, y_name, ticks[0], ticks[1], density)

    def _both(self) -> list[tuple[Mesh, Floats]]:
        """The rough grid also has shorter tails, so a moment that rests on them disagrees."""
        shorter = np.where(self._rough.depths < DEPTH * 2 / 3, self._rough.mass, 0)
        return [(self._fine, self._fine.mass), (self._rough, shorter)]

    def _can_tabulate(self, expression: Expr) -> bool:
        held = symbols_in(expression)
        return (
            bool(held)
            and held <= {unknown.symbol for unknown in self.coordinates.unknowns}
            and Evaluator([expression]).widest * self.cells <= _MOST_NUMBERS
            and expression.size * self.cells <= _MOST_VALUES
        )

    def _tabulated(self, expression: Expr) -> GridMarginal | None:
        if not self._can_tabulate(expression):
            return None
        fine, rough = (
            [Tabulated(place, mass) for place in np.moveaxis(self._values(expression, mesh), -1, 0)]
            for mesh, mass in self._both()
        )
        continuous = all(place.is_continuous for place in fine)
        return GridMarginal(list(zip(fine, rough, strict=True))) if continuous else None

    def _values(self, expression: Expr, mesh: Mesh) -> Floats:
        """Shaped as the mesh, then the expression's places."""
        evaluator, points = Evaluator([expression]), mesh.points.reshape(mesh.mass.size, -1)
        values = np.empty((len(points), expression.size))
        for block in blocks(len(points), evaluator.widest):
            values[block] = evaluator(self.coordinates.unknowns_at(points[block]))[0]
        return values.reshape(*mesh.mass.shape, -1)

    def _truth(self, condition: Expr, mesh: Mesh) -> Floats:
        """The share of each cell in which the condition holds."""
        if condition.op in ("less", "less_equal"):
            gaps = self._values(condition.args[0] - condition.args[1], mesh)
            widths = np.stack([widths_of(gap) for gap in np.moveaxis(gaps, -1, 0)], axis=-1)
            sharp = gaps < 0 if condition.op == "less" else gaps <= 0
            return np.where(widths > 0, share_below(gaps, widths, 0), sharp)
        if condition.op in ("multiply", "maximum") and all(map(_is_truth, condition.args)):
            first, second = (self._truth(arg, mesh) for arg in condition.args)
            return first * second if condition.op == "multiply" else first + second - first * second
        return np.asarray(np.abs(self._values(condition, mesh)) > 0, dtype=np.float64)


def _is_truth(node: Expr) -> bool:
    return node.op in ("less", "less_equal", "equal")
