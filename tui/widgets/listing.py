"""A scenario file with its line numbers, and a mark where it is at fault."""

import re
from collections.abc import Iterator
from functools import lru_cache

from bayesdeck.tui.plots.picture import Column, Graphic, Table
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span, series_ink

_TOKEN = re.compile(
    r"(?P<comment>#.*)|(?P<table>^\[.*\]$)|(?P<word>^observe\b|~)|(?P<text>\"[^\"]*\"+)"
    r"|(?P<call>\b[A-Za-z_]\w*(?=\())|(?P<number>(?<![\w.])\d[\d.]*(?:e-?\d+)?)"
)
_INKS = {
    "comment": Ink.MUTED,
    "table": Ink.STRONG,
    "word": series_ink(3),
    "text": series_ink(2),
    "call": Ink.ACCENT,
    "number": series_ink(1),
}
_MOST_CHARACTERS = 2000


def listing(title: str, text: str, width: int, first: int, fault: int | None = None) -> Table:
    """Opens at line `first`. Lines longer than a panel of this width go on in the next row."""
    rows = _rows(text, max(width - 11, 20))

    def number(row: int) -> Span:
        line, begins, _ = rows[row]
        mark = "✗ " if line == fault else ""
        return f"{mark}{line:>2}" if begins else " ", Ink.BAD if mark else Ink.FAINT

    def code(sheet: Sheet, row: int) -> None:
        sheet.spans(0, 0, rows[row][2])

    columns: list[Column | Graphic] = [Column("", number), Graphic(lambda _: None, code, 20, 999)]
    table = Table(title, len(rows), columns, least_width=width, least_rows=6, headed=False)
    table.hints = ("edit", "editor", "save", "undo")
    table.start = next((n for n, (line, _, _) in enumerate(rows) if line >= first), 0)
    return table


@lru_cache(maxsize=4)
def _rows(text: str, width: int) -> list[tuple[int, bool, list[Span]]]:
    rows = []
    prose = False
    for number, whole in enumerate(text.rstrip("\n").split("\n"), 1):
        line = whole[:_MOST_CHARACTERS]
        closing = prose and '"""' in line
        spans: list[Span] = [(line, Ink.MUTED)] if prose else _coloured(line)
        start = 0
        while not start or start < len(line):
            stop = start + width
            if stop < len(line):
                stop = line.rfind(" ", start + width // 2, stop) + 1 or stop
            rows.append((number, start == 0, list(_cut(spans, start, stop))))
            start = stop
        prose = not closing and (prose or (line.startswith("about") and line.count('"""') == 1))
    return rows


def _coloured(line: str) -> list[Span]:
    spans: list[Span] = []
    at = 0
    for token in _TOKEN.finditer(line):
        spans += [(line[at : token.start()], Ink.TEXT), (token[0], _INKS[str(token.lastgroup)])]
        at = token.end()
    return [*spans, (line[at:], Ink.TEXT)]


def _cut(spans: list[Span], start: int, stop: int) -> Iterator[Span]:
    at = 0
    for text, ink in spans:
        yield text[max(start - at, 0) : max(stop - at, 0)], ink
        at += len(text)
