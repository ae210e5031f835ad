"""An axis: its limits and its round ticks."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayesdeck.kernel.arrays import Floats

_FARTHEST = 1e300


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    # Ticks fall on whole numbers only.
    whole: bool = False

    @classmethod
    def over(cls, *values: ArrayLike, pad: float = 0.0, whole: bool = False) -> Scale:
        """The span of the finite values. It is never empty."""
        every = np.concatenate([np.empty(0), *(np.ravel(each) for each in values)])
        finite = np.clip(every[np.isfinite(every)], -_FARTHEST, _FARTHEST)
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        margin = (high - low) * pad
        if high - low <= max(abs(low) * 1e-13, 1 / _FARTHEST):
            margin = abs(low) / 20 if abs(low) > 1e-290 else 0.5
        return cls(low - margin, high + margin, whole)

    def rounded(self, parts: int = 8) -> Scale:
        """Widened to round limits, which stay put while draws arrive."""
        step = _round_step((self.high - self.low) / parts)
        return Scale(
            math.floor(self.low / step) * step, math.ceil(self.high / step) * step, self.whole
        )

    def share(self, values: ArrayLike) -> Floats:
        """0 at the low end and 1 at the high."""
        with np.errstate(all="ignore"):
            return (np.asarray(values, dtype=np.float64) - self.low) / (self.high - self.low)

    def cell(self, value: float, cells: int) -> int:
        """Which of this many cells holds a value; the nearest, for one outside."""
        share = (float(value) - self.low) / (self.high - self.low)
        return int(min(max(share * cells, 0), cells - 1)) if math.isfinite(share) else 0

    def ticks(self, most: int) -> list[tuple[float, str]]:
        step = _round_step((self.high - self.low) / (max(most, 1) + 0.999))
        if self.whole:
            step = max(step, 1.0)
        while len(values := self._multiples(step)) > most:
            step = _round_step(step * 1.5)
            if step > 4 * (self.high - self.low):
                break
        if len(values) < 2 <= most and not self.whole:
            # One tick gives no scale: take the outermost two of the next finer step.
            while len(values) < 2:
                step = _round_step(step / 2.6)
                values = self._multiples(step)
            values = [values[0], values[-1]]
        return [(value, _label(value, step, max(-self.low, self.high))) for value in values]

    def _multiples(self, step: float) -> list[float]:
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [n * step for n in range(first, last + 1)]


class RootScale(Scale):
    """Of square roots, labelled with the values themselves."""

    def ticks(self, most: int) -> list[tuple[float, str]]:
        return [(math.sqrt(v), text) for v, text in Scale(0, self.high**2).ticks(most)]


class LogScale(Scale):
    """Of logarithms to base 10, labelled with the values themselves."""

    def ticks(self, most: int) -> list[tuple[float, str]]:
        powers = Scale(self.low, self.high, whole=True).ticks(most)
        if len(powers) > 1:
            return [(power, _label(10**power, 10**power, 10**power)) for power, _ in powers]
        plain = Scale(10**self.low, 10**self.high).ticks(most)
        return [(math.log10(value), text) for value, text in plain if value > 0]


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(m * power for m in (1, 2, 5, 10) if m * power >= least * (1 - 1e-9))


def _label(value: float, step: float, largest: float) -> str:
    place = math.floor(math.log10(step) + 1e-9)
    if value == 0:
        return "0"
    if largest >= 1e9 or largest < 1e-3:
        digits = max(math.floor(math.log10(abs(value)) + 1e-9) - place, 0)
        mantissa, exponent = f"{value:.{digits}e}".split("e")
        return f"{mantissa}e{int(exponent)}"
    if place >= 3 and largest >= 1e4:
        return f"{value / 1e6:.10g}M" if largest >= 1e6 else f"{value / 1e3:.10g}k"
    return f"{value:.{max(-place, 0)}f}"
