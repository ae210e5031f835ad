"""Drawings one line high, for the cells of tables."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bayesdeck.kernel.arrays import Floats
from bayesdeck.tui.plots.chart import Chart, draw_x_axis
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span
from bayesdeck.tui.report.verdict import Mark

MARK_INKS = {
    Mark.FAILED: Ink.BAD,
    Mark.WARNED: Ink.WARN,
    Mark.PENDING: Ink.MUTED,
    Mark.PASSED: Ink.GOOD,
    Mark.UNEXAMINED: Ink.MUTED,
}


def marked(mark: Mark) -> Span:
    return mark.value, MARK_INKS[mark]


def heading(text: str) -> Callable[[Sheet], object]:
    return lambda sheet: sheet.write(0, 0, text, Ink.MUTED)


def ruler(scale: Scale) -> Callable[[Sheet], object]:
    return lambda sheet: draw_x_axis(sheet, scale)


def meter(sheet: Sheet, share: float, ink: int) -> None:
    filled = round(min(max(share, 0), 1) * sheet.width) if np.isfinite(share) else 0
    sheet.spans(0, 0, [("━" * filled, ink), ("─" * (sheet.width - filled), Ink.FAINT)])


def sparkline(heights: ArrayLike) -> str:
    values = np.nan_to_num(np.asarray(heights, dtype=np.float64), posinf=0, neginf=0)
    top = values.max(initial=0) or 1
    return "".join("▁▂▃▄▅▆▇"[int(max(value, 0) / top * 6.5)] for value in values)


def histogram(sheet: Sheet, scale: Scale, values: ArrayLike, ink: int) -> None:
    if sheet.width:
        edges = bin_edges(scale, sheet.width)
        counts = np.histogram(np.asarray(values)[np.isfinite(values)], edges)[0]
        # Short of a full cell, so that rows do not run together.
        Chart(sheet, scale, Scale(0, max(counts.max(), 1) * 8 / 7)).bars(edges, counts, ink)


def bin_edges(scale: Scale, most: int) -> Floats:
    """Bins of whole numbers each hold as many of them, or their heights would alternate."""
    if scale.whole and max(-scale.low, scale.high) < 1e12:
        step = np.ceil((scale.high - scale.low) / most)
        return np.arange(np.ceil(scale.low) - 0.5, scale.high + step, step)
    return np.linspace(scale.low, scale.high, most + 1)


def interval(
    sheet: Sheet, scale: Scale, ends: ArrayLike, ink: int, dot: str = "●", line: str = "─"
) -> None:
    """`ends` holds the lower end, the centre and the upper end."""
    lower, centre, upper = np.asarray(ends).tolist()
    if np.isfinite(ends).all():
        first, last = scale.cell(lower, sheet.width), scale.cell(upper, sheet.width)
        sheet.write(first, 0, line * (last - first + 1), ink)
        sheet.write(scale.cell(centre, sheet.width), 0, dot, ink)


def pin(sheet: Sheet, scale: Scale, value: float, character: str, ink: int) -> None:
    if scale.low <= value <= scale.high:
        sheet.write(scale.cell(value, sheet.width), 0, character, ink)
