"""CSV, TSV and their kin."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import polars as pl

from bayesdeck.scenarios.data import grid
from bayesdeck.scenarios.data.grid import LINE, Grid
from bayesdeck.scenarios.data.numbers import decimal_mark
from bayesdeck.scenarios.errors import InputError, Place

# In order of trust: commas also turn up in numbers, and spaces anywhere.
_SEPARATORS = "\t;,| "
_BLOCK_CHARACTERS = 2_000_000
_SMALL_BYTES = 24_000_000
_HEAD_CHARACTERS = 200_000
_FOOTER_CHARACTERS = 10_000


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: tuple[str, ...]
    # The file's lines down to the end of the header.
    skipped: int
    sample: list[list[str]]
    found: int

    @property
    def merit(self) -> tuple[int, bool, bool]:
        width = len(self.header)
        fitting = sum(grid.reach(row) <= width <= len(row) for row in self.sample)
        return self.found, fitting >= 0.8 * len(self.sample), width > 1


def delimited_grid(path: Path, file: str, wanted: Collection[str]) -> Grid:
    size = path.stat().st_size
    with _opened(path, file) as stream:
        head = stream.readlines(_HEAD_CHARACTERS)[: grid.HEAD_LINES]
        head += islice(stream, max(0, 10 - len(head)))
    if not "".join(head).strip("\n\t;,| \"'"):
        raise InputError("The file is empty.", "Export the data again.", Place(file))
    if "\0" in head[0].rstrip("\0\n"):
        raise InputError("This file is not UTF-8 text.", _SAVE_AS_UTF8, Place(file, 1))
    if size > 2 * grid.MOST_ROWS and _line_count(path) > grid.MOST_ROWS + grid.HEAD_LINES:
        raise grid.too_many_rows(file)
    present = [separator for separator in _SEPARATORS if any(separator in line for line in head)]
    # A lone column may hold commas and spaces, so one candidate separates nothing.
    candidates = [*present, "\x1f"]
    if len(present) > 1 and not wanted:
        candidates = [separator for separator in candidates if separator not in " \x1f"]
    layouts = [_layout(head, separator, wanted, file) for separator in candidates]
    layout = max(filter(None, layouts), key=lambda layout: layout.merit)
    mark = decimal_mark(cell for row in layout.sample for cell in row)
    body = "".join(head[layout.skipped :])
    return Grid(
        file,
        layout.header,
        partial(_blocks, path, file, layout),
        is_small=size <= _SMALL_BYTES,
        layout=(layout.skipped, layout.separator),
        mark=mark or (";" if layout.separator == ";" else ""),
        quotes_text=head[layout.skipped - 1].startswith('"') and '"NA"' not in body,
        writes_na=grid.has_na_among_numbers(layout.sample),
    )


_SAVE_AS_UTF8 = 'Save it as UTF-8 ("CSV UTF-8" in Excel), or as xlsx.'


@contextmanager
def _opened(path: Path, file: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeDecodeError:
        raise InputError("This file is not UTF-8 text.", _SAVE_AS_UTF8, Place(file)) from None


def _line_count(path: Path) -> int:
    with path.open("rb") as stream:
        return sum(block.count(b"\n") for block in iter(partial(stream.read, 1 << 20), b""))


def _layout(head: list[str], separator: str, wanted: Collection[str], file: str) -> _Layout | None:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    try:
        records = [(row, reader.line_num) for row in reader if grid.reach(row)]
    except csv.Error:
        return _Layout(separator, (), 1, [[""]], -1)
    if not records:
        return None
    rows = [row for row, _ in records]
    index, found = grid.find_header(rows, wanted)
    header, sample = rows[index], rows[index + 1 :]
    if _has_row_names(header, sample):
        header = ["", *header]
    return _Layout(separator, tuple(header), records[index][1], sample, found)


def _has_row_names(header: list[str], sample: list[list[str]]) -> bool:
    """R's write.table gives the column of row names no place in the header."""
    if len(sample) < 2 or Counter(map(len, sample)).keys() != {len(header) + 1}:
        return False
    names = [row[0] for row in sample]
    is_counted = names == [str(number) for number in range(1, len(names) + 1)]
    is_worded = len(set(names)) == len(names) and all(re.search(r"[^\d\s.+-]", n) for n in names)
    return len(header) > 1 and (is_counted or is_worded) and any(row[-1] for row in sample)


def _blocks(
    path: Path, file: str, layout: _Layout, columns: Sequence[int]
) -> Iterator[pl.DataFrame]:
    width = len(layout.header)
    with _opened(path, file) as stream:
        line = 1 + sum(1 for _ in islice(stream, layout.skipped))
        text = _next_lines(stream)
        while text:
            if _is_regular(text, layout.separator):
                block = _regular_block(text, layout.separator, width, line)
                line += block.height
            else:
                block, line = _irregular_block(text, stream, layout.separator, width, line, file)
            block = grid.without_empty_rows(block)
            before, text = text, _next_lines(stream)
            if not text and width > 1:
                last_lines = before[-_FOOTER_CHARACTERS:].split("\n")
                unseparated = {each.strip() for each in last_lines if layout.separator not in each}
                block = grid.without_footer(block, file, unseparated)
            _require_no_overflow(block, width, layout.separator, file)
            if block.height:
                yield block.select(LINE, *map(str, columns))


def _next_lines(stream: TextIO) -> str:
    return stream.read(_BLOCK_CHARACTERS) + stream.readline()


def _is_regular(text: str, separator: str) -> bool:
    """Each line is one row, and quotes enclose whole cells: what polars reads without guessing."""
    if separator == " " or '"' not in text:
        return separator != " "
    between = f"\\x{ord(separator):02x}\\n"
    cell = f'(?:"(?:[^"\\n]|"")*"|[^"{between}]*)'
    return bool(pl.Series([text]).str.contains(f"\\A(?:{cell}[{between}])*{cell}\\z")[0])


def _regular_block(text: str, separator: str, width: int, first_line: int) -> pl.DataFrame:
    # polars takes the width from a first row of names. The extra one catches overlong rows.
    names = separator.join(map(str, range(width + 1)))
    block = pl.read_csv(
        f"{names}\n{text}".encode(),
        separator=separator,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    return block.with_columns(pl.int_range(first_line, first_line + block.height).alias(LINE))


def _irregular_block(
    text: str, rest: Iterable[str], separator: str, width: int, first_line: int, file: str
) -> tuple[pl.DataFrame, int]:
    """Cells that span lines or hold a stray quote. Also gives the number of the next line."""
    lines = StringIO(text).readlines()
    # A quote that is never closed swallows this last line, and so shows itself.
    ending = "\x1e"
    reader = csv.reader(chain(lines, rest, [ending]), delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    starts: list[int] = []
    while reader.line_num < len(lines):
        starts.append(first_line + reader.line_num)
        try:
            row = next(reader)
        except csv.Error:
            row = [ending]
        if _has_runaway_quote(row, ending, separator, width):
            remedy = 'Close it, or write the cell in quotes with this one doubled: """5 inch".'
            cause = "A quote opens on this line and runs on over the rows below."
            raise InputError(cause, remedy, Place(file, starts[-1]))
        rows.append([*row[:width], *[""] * (width - len(row)), "".join(row[width:])])
    schema = {str(position): pl.String for position in range(width + 1)}
    block = pl.DataFrame(rows, schema=schema, orient="row").select(pl.all().replace("", None))
    return block.with_columns(pl.Series(LINE, starts)), first_line + reader.line_num


def _has_runaway_quote(row: list[str], ending: str, separator: str, width: int) -> bool:
    if row and row[-1].endswith(ending):
        return True
    return len(row) != width and any("\n" in cell and separator in cell for cell in row)


def _require_no_overflow(block: pl.DataFrame, width: int, separator: str, file: str) -> None:
    beyond = block[str(width)]
    if beyond.null_count() == block.height:
        return
    lines = block[LINE].filter(beyond.str.strip_chars() != "")
    if len(lines):
        cause = f"This line has more cells than the header, which has {width}."
        remedy = f"Put quotes around any cell that holds {separator!r}, or name the extra column."
        raise InputError(cause, remedy, Place(file, lines[0]))
