"""The distribution of any value that is known in each cell of a grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.direct.posterior import CURVE_POINTS, plotted_range

# Two grids agree on a figure within this, as a probability or in standard deviations.
AGREEMENT = 1e-3
_SLIGHT_MASS = 1e-15
_MODE_BINS = 48


def widths_of(values: Floats) -> Floats:
    """How much a value varies within each cell: by its gentler side, if the other is a jump."""
    squares = np.zeros(values.shape)
    for axis in range(values.ndim):
        steps = np.abs(np.diff(values, axis=axis, prepend=np.nan, append=np.nan))
        before, after = np.delete(steps, -1, axis), np.delete(steps, 0, axis)
        gentler, mean = np.fmin(before, after), (before + after) / 2
        squares += np.square(np.where(mean < 2 * gentler, mean, gentler))
    return np.nan_to_num(np.sqrt(squares), posinf=0)


def share_below(values: Floats, widths: Floats, bound: float) -> Floats:
    """Of each cell, with its value spread evenly across its width."""
    share = np.clip((bound - values) / widths + 0.5, 0, 1)
    return np.where(widths > 0, share, values < bound)


def shared_digits(fine: Floats, rough: Floats) -> Floats:
    """Rounded where the two grids part, as a figure with no MCSE is shown with all its digits."""
    places = -np.floor(np.log10(np.abs(fine - rough) / 4))
    pairs = zip(fine.tolist(), places.tolist(), strict=True)
    return np.array([round(x, int(place)) if np.isfinite(place) else x for x, place in pairs])


class Tabulated:
    def __init__(self, values: Floats, mass: Floats) -> None:
        held, heavy = mass > 0, mass > _SLIGHT_MASS
        self.mean = float(mass[held] @ values[held])
        distances = np.abs(values[held] - self.mean)
        self.deviation = float(mass[held] @ distances)
        self.sd = float(np.sqrt(mass[held] @ np.square(distances)))
        self._values, self._widths, self._mass = (
            values[heavy],
            widths_of(values)[heavy],
            mass[heavy],
        )
        self._quantiles: dict[float, float] = {}

    @property
    def is_continuous(self) -> bool:
        flat = self._mass[self._widths == 0].sum()
        return bool(np.isfinite(self._values).all() and flat < AGREEMENT)

    def cdf(self, x: float) -> float:
        return float(self._mass @ share_below(self._values, self._widths, x))

    def quantile(self, level: float) -> float:
        if level not in self._quantiles:
            self._quantiles[level] = self._bisected(level)
        return self._quantiles[level]

    def densities(self, edges: Floats) -> Floats:
        """The mean density between each pair of evenly spaced edges."""
        step, bins = edges[1] - edges[0], len(edges) - 1
        if not 0 < step < np.inf:
            return np.full(bins, np.nan)
        middles, widths = (self._values - edges[0]) / step, np.maximum(self._widths / step, 1e-4)
        near = np.abs(middles - bins / 2) < (bins + widths) / 2
        middles, widths, mass = middles[near], widths[near], self._mass[near]
        # Each cell's density starts at one place and stops at another: add up the changes.
        changes = np.zeros(bins + 2)
        for sign in (1, -1):
            whole, part = np.divmod(np.clip(middles - sign * widths / 2, 0, bins), 1)
            at, height = whole.astype(np.int64), sign * mass / widths
            changes += np.bincount(at, height * (1 - part), bins + 2)
            changes += np.bincount(at + 1, height * part, bins + 2)
        return np.asarray(np.maximum(np.cumsum(changes)[:bins], 0) / step)

    def mode(self) -> float:
        """Closes in on the highest bin until it is level or cells show, then fits a parabola."""
        low, high = self.quantile(1e-4), self.quantile(1 - 1e-4)
        for _ in range(40):
            edges = np.linspace(low, high, _MODE_BINS + 1)
            density, step = self.densities(edges), edges[1] - edges[0]
            top = int(density.argmax())
            middle = edges[top] + step / 2
            inside = np.abs(self._values - middle) < (step + self._widths) / 2
            cell = self._mass[inside] @ self._widths[inside] / self._mass[inside].sum()
            before, at, after = np.log(np.pad(density, 1)[top : top + 3])
            bend = 2 * at - before - after
            if bend < 1e-3 or not step > max(
                2 * cell, 1e-7 * (self.quantile(0.9) - self.quantile(0.1))
            ):
                break
            reach = _MODE_BINS / 2 * max(step / 8, 1.5 * cell)
            low, high = middle - reach, middle + reach
        shift = (after - before) / (2 * bend)
        return float(middle + step * shift if abs(shift) <= 0.5 else middle)

    def _bisected(self, level: float) -> float:
        """Cells that fall wholly to one side are dropped, so that each step has fewer."""
        values, widths, mass = self._values, self._widths, self._mass
        low, high = float((values - widths).min()), float((values + widths).max())
        for _ in range(200):
            inside = values[(low < values) & (values < high)]
            pivot = np.median(inside[:: 1 + len(inside) // 64]) if len(inside) else (low + high) / 2
            if high - low <= 1e-9 * widths.max(initial=0) * (not len(inside)) or pivot in (
                low,
                high,
            ):
                break
            if mass @ share_below(values, widths, float(pivot)) < level:
                low, kept = float(pivot), values + widths / 2 > pivot
                level -= mass[~kept].sum()
            else:
                high, kept = float(pivot), values - widths / 2 < pivot
            values, widths, mass = values[kept], widths[kept], mass[kept]
        return (low + high) / 2


@dataclass(frozen=True, eq=False)
class GridMarginal:
    """Each place on the grid, and on a coarser one with shorter tails that must agree with it."""

    places: list[tuple[Tabulated, Tabulated]]

    @cached_property
    def mean(self) -> Floats:
        # Two tails can balance, and give a steady mean where none exists.
        return self._agreed("mean") + 0 * self._agreed("deviation", 10 * AGREEMENT)

    @cached_property
    def sd(self) -> Floats:
        return self._agreed("sd")

    @property
    def mode(self) -> Floats:
        return np.array([fine.mode() for fine, _ in self.places])

    def quantile(self, level: float) -> Floats:
        found = self._unchecked(level)
        levels = [rough.cdf(x) for (_, rough), x in zip(self.places, found, strict=True)]
        found = shared_digits(found, np.array([rough.quantile(level) for _, rough in self.places]))
        return np.where(np.abs(np.array(levels) - level) < AGREEMENT, found, np.nan)

    def curves(self) -> tuple[Floats, Floats]:
        edges = np.linspace(*plotted_range(self._unchecked), CURVE_POINTS + 1)
        densities = [fine.densities(x) for (fine, _), x in zip(self.places, edges.T, strict=True)]
        return (edges[1:] + edges[:-1]) / 2, np.array(densities).T

    def _unchecked(self, level: float) -> Floats:
        return np.array([fine.quantile(level) for fine, _ in self.places])

    def _agreed(self, moment: str, within: float = AGREEMENT) -> Floats:
        fine, rough = np.array([[getattr(each, moment) for each in pair] for pair in self.places]).T
        # The sd is no yardstick, as it may not exist.
        scale = (self._unchecked(0.975) - self._unchecked(0.025)) / 4
        return np.where(np.abs(fine - rough) < within * scale, fine, np.nan)
