"""Rows of panels, fitted to the room. What does not fit goes on a later page."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesdeck.tui.plots.picture import Panel

Rows = list[list[Panel]]


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


@dataclass(frozen=True)
class Placed:
    panel: Panel
    box: Box
    page: int


@dataclass
class _Row:
    panels: Sequence[Panel]
    widths: Sequence[int]
    height: int
    most: int | None


def arrange(rows: Rows, room: Box) -> list[Placed]:
    """In the order given."""
    pages: list[list[_Row]] = [[]]
    for panels in (part for row in rows for part in _wrapped(row, room.width)):
        row = _measured(panels, room)
        if pages[-1] and sum(each.height for each in pages[-1]) + row.height > room.height:
            pages.append([])
        pages[-1].append(row)
    placed = []
    for number, page in enumerate(pages):
        _stretch(page, room.height)
        y = room.y
        for row in page:
            x = room.x
            for panel, width in zip(row.panels, row.widths, strict=True):
                placed.append(Placed(panel, Box(x, y, width, row.height), number))
                x += width
            y += row.height
    return placed


def _wrapped(panels: Sequence[Panel], width: int) -> list[list[Panel]]:
    parts: list[list[Panel]] = []
    for panel in panels:
        if not parts or sum(each.least_width for each in [*parts[-1], panel]) > width:
            parts.append([])
        parts[-1].append(panel)
    return parts


def _measured(panels: Sequence[Panel], room: Box) -> _Row:
    total = sum(panel.least_width for panel in panels)
    widths = [room.width * panel.least_width // total for panel in panels]
    widths[0] += room.width - sum(widths)
    least, most = zip(*(p.heights(w) for p, w in zip(panels, widths, strict=True)), strict=True)
    if None not in most:
        return _Row(panels, widths, min(max(least), room.height), max(most))
    # A taller screen is for larger pictures as well as for more of them.
    return _Row(panels, widths, min(max(*least, room.height // 4), room.height), None)


def _stretch(page: Sequence[_Row], height: int) -> None:
    """Each spare line goes to the lowest row that has a use for it, or else to the tallest."""
    for _ in range(height - sum(row.height for row in page) if page else 0):
        growing = [row for row in page if row.most is None or row.height < row.most]
        (min if growing else max)(growing or page, key=lambda row: row.height).height += 1
