"""Axes on a sheet, and the marks that can be drawn between them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bayesdeck.tui.plots import strokes
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import SELECTED, Ink, Sheet

_PATTERNS = np.array([chr(strokes.BRAILLE + bits) for bits in range(256)])
_BLOCKS = np.array(list(" ▁▂▃▄▅▆▇█"))


class Chart:
    """Marks cover those drawn before them."""

    def __init__(self, canvas: Sheet, x: Scale, y: Scale) -> None:
        self.canvas, self.x, self.y = canvas, x, y
        self.width, self.height = canvas.width, canvas.height

    @classmethod
    def with_axes(cls, sheet: Sheet, x: Scale, y: Scale, *, y_ticks: bool = True) -> Chart:
        height = sheet.height - axis_height(sheet)
        left = label_width(y, height) if y_ticks else 0
        if y_ticks:
            draw_y_axis(sheet.part(0, 0, left, height), y)
        draw_x_axis(sheet.part(left, height), x)
        return cls(sheet.part(left, 0, None, height), x, y)

    def line(self, x: ArrayLike, y: ArrayLike, ink: int, *, dashed: bool = False) -> None:
        dots = self._stroke(x, y)
        if dashed:
            dots = dots * (np.add.outer(np.arange(self.height), np.arange(self.width)) % 2 == 0)
        self._put(dots, ink)

    def lines(self, x: ArrayLike, ys: Sequence[ArrayLike], inks: Sequence[int]) -> None:
        """None is on top: a cell shows them all, in the ink of the one that fills most of it."""
        if not len(ys):
            return
        layers = np.stack([self._stroke(x, y) for y in ys])
        # Ties go to each line in turn, a few columns at a time.
        turn = (np.arange(self.width) // 3 + np.arange(len(ys))[:, None, None]) % len(ys)
        winner = (np.bitwise_count(layers).astype(np.int64) * len(ys) + turn).argmax(axis=0)
        self._put(np.bitwise_or.reduce(layers), np.asarray(inks)[winner])

    def points(self, x: ArrayLike, y: ArrayLike, ink: int) -> None:
        self._put(strokes.scatter(self.x.share(x), self.y.share(y), self.width, self.height), ink)

    def band(self, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, ink: int = Ink.FAINT) -> None:
        across = self.x.share(x)
        if not across.size:
            return
        columns = (np.arange(2 * self.width) + 0.5) / (2 * self.width)
        low, high = (
            np.interp(columns, across, self.y.share(edge), np.nan, np.nan) * 4 * self.height
            for edge in (lower, upper)
        )
        rows = np.arange(4 * self.height)[::-1, None]
        self._put(strokes.packed((rows + 1 > low) & (rows < high)), ink)

    def bars(self, edges: ArrayLike, heights: ArrayLike, ink: int) -> None:
        """Blocks that rise from the floor, with a gap between them where there is room."""
        across, tops = self.x.share(edges) * self.width, np.nan_to_num(self.y.share(heights))
        centres = np.arange(self.width) + 0.5
        bar = np.searchsorted(across, centres) - 1
        eighths = np.append(np.clip(tops, 0, 1) * 8 * self.height, 0)[np.minimum(bar, len(tops))]
        # Of bars narrower than a column the tallest shows, so that none goes missing.
        own = np.floor((across[:-1] + across[1:]) / 2).astype(np.int64)
        inside = (own >= 0) & (own < self.width)
        np.maximum.at(eighths, own[inside], np.clip(tops[inside], 0, 1) * 8 * self.height)
        if len(tops) and across[1] - across[0] >= 3:
            eighths[np.diff(bar, append=len(tops)) != 0] = 0
        eighths = np.where(eighths > 0.2, np.maximum(eighths.round(), 1), 0).astype(np.int64)
        fill = np.clip(eighths - 8 * np.arange(self.height)[::-1, None], 0, 8)
        self.canvas.characters[fill > 0] = _BLOCKS[fill[fill > 0]]
        self.canvas.inks[fill > 0] = ink

    def marks(self, x: ArrayLike, y: ArrayLike, character: str, ink: int) -> None:
        across, up = np.broadcast_arrays(np.ravel(self.x.share(x)), np.ravel(self.y.share(y)))
        inside = (across >= 0) & (across <= 1) & (up >= 0) & (up <= 1)
        if self.width and self.height:
            columns = np.minimum(across[inside] * self.width, self.width - 1).astype(np.int64)
            rows = np.minimum(up[inside] * self.height, self.height - 1).astype(np.int64)
            # A mark on a bar gets a ground, or it would cut a hole.
            on_bar = self.canvas.characters[-1 - rows, columns] == "█"
            self.canvas.characters[-1 - rows, columns] = character
            self.canvas.inks[-1 - rows, columns] = ink | SELECTED * on_bar

    def label(self, x: float, y: float, text: str, ink: int) -> None:
        column = min(self.x.cell(x, self.width), self.width - len(text))
        self.canvas.write(column, self.height - 1 - self.y.cell(y, self.height), text, ink)

    def tag(self, x: float, y: float, text: str, ink: int) -> None:
        """A label beside a point, moved down or along until it covers no other."""
        column, row = self.x.cell(x, self.width), self.height - 1 - self.y.cell(y, self.height)
        column += 2 * (len(text) > 2)
        for down, along in ((d, a) for a in (0, 3, -3, 6, -6) for d in range(self.height - row)):
            start = max(min(column + along, self.width - len(text)), 0)
            under = self.canvas.characters[row + down, max(start - 1, 0) : start + len(text) + 1]
            if not np.char.isalnum(under).any():
                self.canvas.write(start, row + down, text, ink)
                return

    def upright(self, x: float, ink: int = Ink.FAINT) -> None:
        if self.x.low <= x <= self.x.high and self.width:
            column = self.x.cell(x, self.width)
            self.canvas.characters[:, column], self.canvas.inks[:, column] = "┊", ink

    def level(self, y: float, ink: int = Ink.FAINT) -> None:
        self.line([self.x.low, self.x.high], [y, y], ink, dashed=True)

    def _stroke(self, x: ArrayLike, y: ArrayLike) -> strokes.Dots:
        return strokes.line(self.x.share(x), self.y.share(y), self.width, self.height)

    def _put(self, dots: strokes.Dots, inks: ArrayLike) -> None:
        lit = dots > 0
        self.canvas.characters[lit] = _PATTERNS[dots[lit]]
        self.canvas.inks[lit] = np.broadcast_to(inks, lit.shape)[lit]


def axis_height(sheet: Sheet) -> int:
    """A low picture has labels with no line above them."""
    return 2 if sheet.height >= 10 else min(sheet.height, 1)


def draw_x_axis(sheet: Sheet, scale: Scale) -> None:
    longest = max((len(label) for _, label in scale.ticks(5)), default=1)
    if sheet.height > 1:
        sheet.write(0, 0, "─" * sheet.width, Ink.FAINT)
    free = 0
    for value, label in scale.ticks(min(max(sheet.width // (longest + 4), 2), 9)):
        column = scale.cell(value, sheet.width)
        start = min(max(column - len(label) // 2, 0), sheet.width - len(label))
        if start >= free:
            sheet.write(column, sheet.height - 2, "┬", Ink.FAINT)
            free = sheet.write(start, sheet.height - 1, label, Ink.MUTED) + 1


def label_width(scale: Scale, height: int) -> int:
    return max((len(label) for _, label in _y_ticks(scale, height)), default=0) + 1


def draw_y_axis(sheet: Sheet, scale: Scale) -> None:
    rows = {scale.cell(value, sheet.height): text for value, text in _y_ticks(scale, sheet.height)}
    for row, text in rows.items():
        sheet.write_right(sheet.width - 1, sheet.height - 1 - row, text, Ink.MUTED)


def _y_ticks(scale: Scale, height: int) -> list[tuple[float, str]]:
    return scale.ticks(min(max((height + 1) // 2, 2), 6)) if height > 1 else []
