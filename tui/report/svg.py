"""A chart as inline SVG. Its colours are the page's, by class."""

from collections.abc import Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from bayesdeck.kernel.arrays import Floats
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.report.figures import shortened
from bayesdeck.tui.report.plain import plain

COLOURS = 7
_WIDTH, _RIGHT, _TOP, _BOTTOM = 440, 16, 8, 22
_LONGEST_LABEL = 24


def text(users: str) -> str:
    return escape(plain(users))


def colour(number: int) -> str:
    return f"c{number % COLOURS}"


class Chart:
    def __init__(
        self,
        x: Scale,
        y: Scale,
        *,
        y_ticks: bool = True,
        rows: Sequence[str] = (),
        height: int = 150,
    ) -> None:
        """`rows` label y = 0, 1, … from the top, in place of ticks."""
        self._x, self._y = x, Scale(len(rows) - 0.5, -0.5) if rows else y
        self._height = 15 * len(rows) + _TOP + _BOTTOM if rows else height
        short = [shortened(row, _LONGEST_LABEL) for row in rows]
        labels = list(enumerate(short)) if rows else y.ticks(5) if y_ticks else []
        self._left = 16 + 7 * max((len(label) for _, label in labels), default=0)
        floor = self._height - _BOTTOM
        self._parts = [f'<path class="axis" d="M{self._left} {floor}H{_WIDTH - _RIGHT}"/>']
        for value, label in x.ticks(6):
            place = self._across(value)
            self._parts.append(
                f'<path class="axis" d="M{place:.1f} {floor}v4"/><text x="{place:.1f}"'
                f' y="{floor + 16}" text-anchor="middle">{text(label)}</text>'
            )
        for level, label in labels:
            place = self._down(level)
            self._parts.append(
                f'<path class="grid" d="M{self._left} {place:.1f}H{_WIDTH - _RIGHT}"/><text'
                f' x="{self._left - 6}" y="{place + 4:.1f}" text-anchor="end">{text(label)}</text>'
            )

    def line(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        self._parts.append(f'<polyline class="{style}" points="{self._points(x, y)}"/>')

    def band(self, x: Floats, lower: ArrayLike, upper: ArrayLike, style: str) -> None:
        outline = f"{self._points(x, lower)} {self._points(x[::-1], np.flip(upper))}"
        self._parts.append(f'<polygon class="{style}" points="{outline}"/>')

    def bars(self, edges: Floats, heights: ArrayLike, style: str) -> None:
        self.band(np.repeat(edges, 2)[1:-1], 0.0, np.repeat(heights, 2), style)

    def dots(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        moves = "".join(f"M{point}h0" for point in self._points(x, y).split())
        self._parts.append(f'<path class="dots {style}" d="{moves}"/>')

    def upright(self, x: float, style: str) -> None:
        self.line([x, x], [self._y.low, self._y.high], style)

    def figure(self, title: str, legend: Sequence[tuple[str, str]] = ()) -> str:
        keys = "".join(f' <span class="key {style}">{text(name)}</span>' for name, style in legend)
        return (
            f"<figure><figcaption><b>{text(title)}</b>{keys}</figcaption>"
            f'<svg viewBox="0 0 {_WIDTH} {self._height}" role="img" aria-label="{text(title)}">'
            f"{''.join(self._parts)}</svg></figure>"
        )

    def _across(self, x: ArrayLike) -> Floats:
        return np.asarray(np.interp(self._x.share(x), (0, 1), (self._left, _WIDTH - _RIGHT)))

    def _down(self, y: ArrayLike) -> Floats:
        return np.asarray(np.interp(self._y.share(y), (0, 1), (self._height - _BOTTOM, _TOP)))

    def _points(self, x: ArrayLike, y: ArrayLike) -> str:
        points = np.column_stack(np.broadcast_arrays(self._across(x), self._down(y)))
        return " ".join(f"{a:.1f},{b:.1f}" for a, b in points[np.isfinite(points).all(1)].tolist())
