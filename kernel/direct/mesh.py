"""Cells that are fine at each peak and widen with distance, so that one grid spans any tails."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.direct.landscape import Landscape
from bayesdeck.kernel.direct.peaks import Relief

# The grid ends where a cell's mass is this many nats below the largest.
DEPTH = 60.0
# Each centre takes cells from the others. Lesser peaks make do with the cells that are there.
_MOST_CENTRES = {1: 64, 2: 16}


@dataclass(frozen=True, eq=False)
class Ruler:
    """Cells are equally wide in the mark Σ weight · asinh((coordinate − centre) / scale)."""

    centres: Floats
    scales: Floats
    # The first is 1.
    weights: Floats

    def mark(self, coordinate: Floats) -> Floats:
        return np.asarray(
            np.arcsinh((coordinate[..., None] - self.centres) / self.scales) @ self.weights
        )

    def slope(self, coordinate: Floats) -> Floats:
        return np.asarray(
            (1 / np.hypot(coordinate[..., None] - self.centres, self.scales)) @ self.weights
        )

    def coordinate(self, mark: Floats) -> Floats:
        if len(self.centres) == 1:
            return self.centres + self.scales * np.sinh(mark)
        found: Floats = np.interp(mark, *self._table)
        for _ in range(3):
            found -= (self.mark(found) - mark) / self.slope(found)
        return found

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        near = np.sinh(np.linspace(-12, 12, 241))[:, None] * self.scales + self.centres
        far = np.sinh(np.linspace(-190, 190, 4000 + 40 * len(self.centres))) * self.scales.min()
        known = np.union1d(near, far + self.centres[0])
        return self.mark(known), known


class Frame:
    """A ruler along each of the grid's directions, from the heaviest peak."""

    def __init__(self, relief: Relief) -> None:
        self._origin, self._directions = relief.peaks[0].position, relief.directions
        positions = np.array([peak.position for peak in relief.peaks])
        self.centres = (positions - self._origin) @ np.linalg.inv(self._directions)
        widths = np.array([peak.widths for peak in relief.peaks])
        self.reaches = widths.max(axis=1)
        # A cliff at a peak needs fine cells, but not as fine as its width of nothing.
        scales = np.maximum(1.5 * widths.min(axis=1), 2e-3 * self.reaches)
        most = _MOST_CENTRES[len(self._origin)]
        # Light peaks need fewer cells for the same error in the whole.
        weights = np.exp([(p.log_mass - relief.peaks[0].log_mass) / 4 for p in relief.peaks[:most]])
        self.rulers = [
            Ruler(c, s, weights)
            for c, s in zip(self.centres[:most].T, scales[:most].T, strict=True)
        ]

    def marks(self, along: Floats) -> Floats:
        return np.array([r.mark(x) for r, x in zip(self.rulers, along.T, strict=True)]).T

    def points(self, along: Sequence[Floats]) -> Floats:
        return self._origin + np.stack(along, axis=-1) @ self._directions


class Mesh:
    """`box` holds the least marks, then the greatest. Each cell is judged by its middle."""

    def __init__(self, landscape: Landscape, frame: Frame, box: Floats, cells: int) -> None:
        self.frame, self.box, self.cells = frame, box, cells
        self.steps = (box[1] - box[0]) / cells
        self.marks = box[0, :, None] + self.steps[:, None] * (np.arange(cells) + 0.5)
        along = [r.coordinate(marks) for r, marks in zip(frame.rulers, self.marks, strict=True)]
        slopes = [ruler.slope(x) for ruler, x in zip(frame.rulers, along, strict=True)]
        self.points = frame.points(np.meshgrid(*along, indexing="ij"))
        log_mass = landscape(self.points) - sum(np.ix_(*map(np.log, slopes)))
        self.depths = log_mass.max() - log_mass
        mass = np.exp(-self.depths)
        self.mass = mass / mass.sum()
        self.log_total = float(log_mass.max() + np.log(mass.sum() * self.steps.prod()))

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """A cell by the inverse of the cumulative mass, then a point within it."""
        uniform = rng.random((count, 1 + len(self.steps)))
        cumulative = np.cumsum(self.mass)
        chosen = np.searchsorted(cumulative, uniform[:, 0] * cumulative[-1], side="right")
        cells = np.column_stack(np.unravel_index(chosen, self.mass.shape))
        marks = self.box[0] + self.steps * (cells + uniform[:, 1:])
        rulers = self.frame.rulers
        return self.frame.points([r.coordinate(m) for r, m in zip(rulers, marks.T, strict=True)])

    def roughness(self) -> float:
        """The mass that jumps and spikes may misplace along either direction.

        A smooth density has next to none, and one jump has half a cell's. The errors of many small
        steps, as along a slanting edge, fall either way, so they add in squares.
        """
        fourths = (np.diff(self._margin(axis), 4) for axis in range(self.mass.ndim))
        return float(sum(np.linalg.norm(fourth) for fourth in fourths) / 9)

    def distance(self, other: "Mesh") -> float:
        """The largest difference in total mass, or in cumulative mass along a direction."""
        gaps = [abs(np.expm1(self.log_total - other.log_total))]
        for axis in range(self.mass.ndim):
            (edges, cdf), (other_edges, other_cdf) = self._cdf(axis), other._cdf(axis)
            gaps.append(np.abs(np.interp(other_edges, edges, cdf) - other_cdf).max())
        return float(np.nan_to_num(np.max(gaps), nan=1))

    def _cdf(self, axis: int) -> tuple[Floats, Floats]:
        return self.marks[axis] + self.steps[axis] / 2, np.cumsum(self._margin(axis))

    def _margin(self, axis: int) -> Floats:
        return np.asarray(np.moveaxis(self.mass, axis, 0).reshape(self.cells, -1).sum(axis=1))


def enclosing_box(landscape: Landscape, frame: Frame, cells: int) -> Floats:
    """Grown until the mass at its sides is negligible or the numbers run out, then cut to fit."""
    limits = landscape.coordinates.limits
    furthest = frame.marks(np.array([-2 * limits, 2 * limits]))
    spread = 14 * frame.reaches
    inner = np.array([(frame.centres - spread).min(axis=0), (frame.centres + spread).max(axis=0)])
    box = np.clip(frame.marks(inner), *furthest)
    peaks = frame.marks(frame.centres)
    while True:
        mesh = Mesh(landscape, frame, box, cells)
        held = np.argwhere(mesh.depths < DEPTH)
        if not len(held):
            return box
        first, last = held.min(axis=0), held.max(axis=0)
        open_sides = np.array([first == 0, last == cells - 1]) & (box != furthest)
        if not open_sides.any():
            cut = box[0] + mesh.steps * np.array([first - 1, last + 2])
            cut = np.array([np.minimum(cut[0], peaks.min(0)), np.maximum(cut[1], peaks.max(0))])
            return np.asarray(np.clip(cut, *box))
        growth = np.array([[-0.5], [0.5]]) * (box[1] - box[0])
        box = np.clip(box + open_sides * growth, *furthest)
