"""What a plot hands to the layout: a title, the room it needs, and how to draw it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rich.cells import cell_len

from bayesdeck.tui.plots.sheet import Ink, Sheet, Span, span_width, wrapped


@dataclass
class Picture:
    """A chart, which takes whatever room it is given."""

    title: str
    draw: Callable[[Sheet], None]
    legend: Sequence[Span] = ()
    # Borders included.
    least_width: int = 26
    least_height: int = 7
    # Stands in for a legend that would be cut short.
    brief_legend: Sequence[Span] = ()

    def heights(self, width: int) -> tuple[int, int | None]:
        """The least that is worth showing, and the most that it can use."""
        return self.least_height, None

    def paint(self, sheet: Sheet, scroll: int = 0) -> None:
        self.draw(sheet.frame(self.title))
        fits = span_width(self.legend) < sheet.width - 1
        _caption(sheet, self.legend if fits else self.brief_legend or self.legend)


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    cell: Callable[[int], Span]
    left: bool = False
    # Where room is short, the highest goes first. 0 stays.
    spare: int = 0


@dataclass(frozen=True, eq=False)
class Graphic:
    """A column of small drawings, which takes the room that the others leave."""

    heading: Callable[[Sheet], object]
    cell: Callable[[Sheet, int], None]
    least: int = 9
    most: int = 200
    spare: int = 0


@dataclass
class Table:
    """Only the rows in view are ever formatted, so that any number of them is quick."""

    title: str
    count: int
    columns: Sequence[Column | Graphic]
    cursor: int | None = None
    legend: Sequence[Span] = ()
    least_width: int = 36
    least_rows: int = 3
    most_rows: int = 9999
    headed: bool = True
    # A line above the heading.
    summary: Sequence[Span] = ()
    # The command and its argument that move the cursor to a row.
    choose: Callable[[int], tuple[str, str]] | None = None
    # The keys that the footer offers while this has the focus, by command.
    hints: Sequence[str] = ()
    # The row to begin at, until the person scrolls.
    start: int = 0

    def heights(self, width: int) -> tuple[int, int | None]:
        trim = 2 + self.headed + bool(self.summary)
        return min(self.count, self.least_rows) + trim, min(self.count, self.most_rows) + trim

    def rows_in_view(self, width: int, height: int, scroll: int) -> range:
        room = max(height - 2 - self.headed - bool(self.summary), 1)
        if self.cursor is not None:
            # By pages, so that most moves of the cursor resend two rows.
            scroll = self.cursor // room * room
        first = max(min(scroll, self.count - room), 0)
        return range(first, min(first + room, self.count))

    def paint(self, sheet: Sheet, scroll: int = 0) -> None:
        inside = sheet.frame(self.title)
        if self.summary:
            inside.spans(1, 0, self.summary)
            inside = inside.part(0, 1)
        rows = self.rows_in_view(sheet.width, sheet.height, scroll)
        self._fill(inside.part(1, 0, inside.width - 2), rows)
        if self.cursor is not None and self.count > 1:
            inside.write(0, self.cursor - rows.start + self.headed, "▸", Ink.ACCENT)
            inside.select(self.cursor - rows.start + self.headed)
        _caption(sheet, self.legend, rows, self.count)

    def _fill(self, sheet: Sheet, rows: range) -> None:
        cells = {c: [c.cell(row) for row in rows] for c in self.columns if isinstance(c, Column)}
        x = 0
        for column, width in self._widths(cells, sheet.width).items():
            strip = sheet.part(x, 0, width)
            x += width + 2
            if isinstance(column, Graphic):
                if self.headed:
                    column.heading(strip.part(height=1))
                for y, row in enumerate(rows, self.headed):
                    column.cell(strip.part(0, y, None, 1), row)
                continue
            heading = [(column.heading, Ink.MUTED)] * self.headed
            for y, (text, ink) in enumerate([*heading, *cells[column]]):
                if column.left:
                    strip.write(0, y, text, ink)
                else:
                    strip.write_right(strip.width, y, text, ink)

    def _widths(self, cells: dict[Column, list[Span]], room: int) -> dict[Column | Graphic, int]:
        widths: dict[Column | Graphic, int] = {}
        for column in self.columns:
            if isinstance(column, Graphic):
                widths[column] = column.least
            elif longest := max((cell_len(text) for text, _ in cells[column]), default=0):
                widths[column] = max(longest, len(column.heading) * self.headed)

        def excess() -> int:
            return sum(widths.values()) + 2 * (len(widths) - 1) - room

        def cut_names(least: int) -> None:
            names = [c for c in widths if isinstance(c, Column) and c.left]
            for name in sorted(names, key=lambda c: -widths[c]):
                widths[name] -= max(min(excess(), widths[name] - least), 0)

        cut_names(max(room // 3, 22))
        for column in sorted(widths, key=lambda c: -c.spare):
            if column.spare and excess() > 0:
                del widths[column]
        cut_names(6)
        graphics = [column for column in widths if isinstance(column, Graphic)]
        each = max(-excess(), 0) // max(len(graphics), 1)
        for graphic in graphics:
            widths[graphic] = min(widths[graphic] + each, graphic.most)
        return widths


@dataclass(frozen=True)
class Paragraph:
    text: str
    ink: int = Ink.TEXT
    # Stands before the first line. The others are indented to match.
    lead: Sequence[Span] = ()
    # Follows the text, in another ink.
    tail: str = ""


@dataclass
class Prose:
    title: str
    paragraphs: Sequence[Paragraph]
    legend: Sequence[Span] = ()
    least_width: int = 34
    least_rows: int = 3
    # With no title: what it says where it is cut short.
    more: str = ""
    _lines: dict[int, list[list[Span]]] = field(default_factory=dict)

    def heights(self, width: int) -> tuple[int, int | None]:
        count, trim = len(self.lines(width)), 2 * bool(self.title)
        return min(count, self.least_rows) + trim, count + trim

    def paint(self, sheet: Sheet, scroll: int = 0) -> None:
        """With no title it has no border."""
        inside = sheet.frame(self.title) if self.title else sheet
        lines, rows = self.lines(sheet.width), self.rows_in_view(sheet.width, sheet.height, scroll)
        for y, row in enumerate(rows):
            inside.spans(1, y, lines[row])
        if self.title:
            _caption(sheet, self.legend, rows, len(lines))
        elif len(rows) < len(lines):
            sheet.write_right(sheet.width, sheet.height - 1, f" … {self.more} ", Ink.ACCENT)

    def rows_in_view(self, width: int, height: int, scroll: int) -> range:
        count, room = len(self.lines(width)), height - 2 * bool(self.title)
        first = max(min(scroll, count - room), 0)
        return range(first, min(first + room, count))

    def lines(self, width: int) -> list[list[Span]]:
        if width not in self._lines:
            room = width - 2 - 2 * bool(self.title)
            self._lines[width] = [line for p in self.paragraphs for line in _set(p, room)]
        return self._lines[width]


Panel = Picture | Table | Prose


def notice(title: str, text: str, ink: int = Ink.MUTED) -> Picture:
    """Stands where a picture will be, or cannot be."""
    return Picture(title, lambda sheet: sheet.centre(text, ink), least_height=5)


def legend(*entries: tuple[str, int, str]) -> list[Span]:
    """From each entry's sign, ink and meaning."""
    return [
        span
        for sign, ink, text in entries
        for span in [(f" {sign}", ink)] * bool(sign) + [(f" {text} ", Ink.MUTED)]
    ]


def _set(paragraph: Paragraph, room: int) -> list[list[Span]]:
    indent = span_width(paragraph.lead)
    text = f"{paragraph.text} {paragraph.tail}".rstrip()
    # Counted without spaces, which wrapping drops.
    left = len("".join(paragraph.text.split()))
    lines: list[list[Span]] = []
    for line in wrapped(text, room - indent):
        cut = 0
        while cut < len(line) and left:
            left -= not line[cut].isspace()
            cut += 1
        lead = [(" " * indent, Ink.TEXT)] if lines else paragraph.lead
        lines.append([*lead, (line[:cut], paragraph.ink), (line[cut:], Ink.ACCENT)])
    return lines


def _caption(sheet: Sheet, spans: Sequence[Span], rows: range = range(0), count: int = 0) -> None:
    """On the lower border: the legend, in whole entries, and which rows are in view."""
    end, y = sheet.width - 1, sheet.height - 1
    if len(rows) < count:
        end = sheet.write_right(end, y, f" {rows.start + 1}–{rows.stop} of {count:,} ", Ink.MUTED)
    spans = list(spans)
    while span_width(spans) >= end:
        # An entry begins with a space, after one that ends with a space.
        pairs = enumerate(pairwise(text for text, _ in spans), 1)
        starts = [n for n, (a, b) in pairs if a.endswith(" ") and b.startswith(" ")]
        if not starts:
            break
        del spans[starts[-1] :]
    sheet.part(0, 0, end).spans(1, y, spans)
