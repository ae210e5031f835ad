"""A grid of characters, each with an ink. All text reaches the screen through it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, get_character_cell_size

from bayesdeck.tui.report.plain import plain


class Ink(IntEnum):
    """What a character means. A theme gives each its colour."""

    TEXT = 0
    STRONG = 1
    MUTED = 2
    FAINT = 3
    ACCENT = 4
    GOOD = 5
    WARN = 6
    BAD = 7


SERIES_INKS = range(8, 16)
# From low density to high.
HEAT_INKS = range(16, 21)
# Added to an ink on the row of a cursor.
SELECTED = 32

Span = tuple[str, int]


def series_ink(index: int) -> int:
    return SERIES_INKS[index % len(SERIES_INKS)]


class Sheet:
    """The cell after a wide character is empty. What falls outside is cut off."""

    def __init__(self, characters: NDArray[np.str_], inks: NDArray[np.uint8]) -> None:
        self.characters, self.inks = characters, inks
        self.height: int = inks.shape[0]
        self.width: int = inks.shape[1]

    @classmethod
    def blank(cls, width: int, height: int) -> Sheet:
        shape = (max(height, 0), max(width, 0))
        return cls(np.full(shape, " ", dtype="<U3"), np.zeros(shape, dtype=np.uint8))

    def part(
        self, x: int = 0, y: int = 0, width: int | None = None, height: int | None = None
    ) -> Sheet:
        """A window: drawing on it draws here."""
        x, y = max(x, 0), max(y, 0)
        rows = slice(y, None if height is None else y + max(height, 0))
        columns = slice(x, None if width is None else x + max(width, 0))
        return Sheet(self.characters[rows, columns], self.inks[rows, columns])

    def write(self, x: int, y: int, text: str, ink: int = Ink.TEXT, width: int = 9999) -> int:
        """Returns the column after the text, which ends in an ellipsis if it was cut."""
        room = min(width, self.width - x)
        if not 0 <= y < self.height or x < 0 or room <= 0:
            return x
        cells = _cells(text[: 3 * room + 3])
        if len(cells) > room:
            halved = cells[room - 1] == ""
            cells = [*cells[: room - 1 - halved], "…"]
        self.characters[y, x : x + len(cells)] = cells
        self.inks[y, x : x + len(cells)] = ink
        return x + len(cells)

    def write_right(self, end: int, y: int, text: str, ink: int = Ink.TEXT) -> int:
        """Returns the column where the text starts."""
        start = max(end - cell_len(text), 0)
        self.write(start, y, text, ink, end - start)
        return start

    def spans(self, x: int, y: int, spans: Iterable[Span]) -> int:
        for text, ink in spans:
            x = self.write(x, y, text, ink)
        return x

    def centre(self, text: str, ink: int = Ink.MUTED) -> None:
        lines = wrapped(text, min(self.width - 2, 72))
        for y, line in enumerate(lines, max((self.height - len(lines)) // 2, 0)):
            self.write(max((self.width - cell_len(line)) // 2, 0), y, line, ink)

    def cleared(self, x: int, y: int, width: int, height: int) -> Sheet:
        """A blank window over what was drawn. A wide character that it cuts goes whole."""
        window = self.part(x, y, width, height)
        for edge in (x, x + width):
            if 0 < edge < self.width:
                pairs = self.part(edge - 1, y, 2, height).characters
                pairs[pairs[:, 1] == ""] = " "
        window.characters[:], window.inks[:] = " ", Ink.TEXT
        return window

    def highlight(self) -> None:
        """Shows that this frame has the keys, by its corners as well as its colour."""
        if self.width >= 2 and self.height >= 2:
            for edge in (0, -1):
                rule = (self.inks[edge] == Ink.FAINT) & (self.characters[edge] == "─")
                self.inks[edge, rule] = self.inks[:, edge] = Ink.ACCENT
            self.characters[[0, 0, -1, -1], [0, -1, 0, -1]] = list("┏┓┗┛")

    def select(self, y: int) -> None:
        self.inks[y : y + 1] |= SELECTED

    def frame(self, title: str, ink: int = Ink.FAINT, title_ink: int = Ink.STRONG) -> Sheet:
        """Draws a border, and returns what is inside it."""
        if self.width >= 2 and self.height >= 2:
            self.characters[[0, -1], :], self.characters[:, [0, -1]] = "─", "│"
            self.characters[[0, 0, -1, -1], [0, -1, 0, -1]] = list("╭╮╰╯")
            self.inks[[0, -1], :] = self.inks[:, [0, -1]] = ink
            self.write(1, 0, title and f" {title} ", title_ink, self.width - 2)
        return self.part(1, 1, self.width - 2, self.height - 2)

    def runs(self, y: int) -> list[tuple[int, str, int]]:
        """The column, text and ink of each stretch of a line that is in one ink."""
        characters, inks = self.characters[y].tolist(), self.inks[y]
        starts = np.flatnonzero(np.diff(inks.astype(np.int64), prepend=-1)).tolist()
        spans = zip(starts, [*starts[1:], self.width], strict=False)
        return [(start, "".join(characters[start:end]), int(inks[start])) for start, end in spans]

    def __str__(self) -> str:
        return "\n".join("".join(row).rstrip() for row in self.characters.tolist())


def span_width(spans: Iterable[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells, with the text's own line breaks kept."""
    lines: list[str] = []
    for line in text[:20_000].split("\n"):
        # textwrap counts characters, and some take two cells.
        room = max(width * len(line) // max(cell_len(line), len(line), 1), 4)
        lines += textwrap.wrap(line, room, break_on_hyphens=False) or [""]
    return lines


def _cells(text: str) -> list[str]:
    if text.isascii() and text.isprintable():
        return list(text)
    cells: list[str] = []
    for character in plain(text):
        if size := get_character_cell_size(character):
            cells += [character, ""][:size]
        elif cells and cells[-1] and character not in "\u200d\ufe0f":
            # Accents stay with their letter. Joiners go, as terminals disagree on their width.
            cells[-1] += character
    return cells
