"""What the readers of each format hand over: a header, and the cells below it in blocks."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import zip_longest

import polars as pl

from bayesdeck.scenarios.errors import InputError, Place

MOST_ROWS = 20_000_000
# The header is looked for among so many lines.
HEAD_LINES = 200

LINE = "line"

DELETE_OR_MOVE = "Delete it. If it is an observation, make it the first row."
_MOST_FOOTER_ROWS = 20
# How a line of notes starts, whatever separators its words go on to hold.
_NOTE = re.compile(r"(?i)(data )?(sources?|notes?|footnotes?|quelle)\s*:|©|copyright\s")
# What is a note only in a row that holds nothing else.
_LONE_NOTE = re.compile(
    r"(?i)(#|\*+|†)\s|\*+[a-z]+\s|\(?\d+ (rows?|records?)\b"
    r"|(generated|exported|downloaded|extracted|last updated|end of)\s"
)


@dataclass(frozen=True)
class Grid:
    file: str
    header: tuple[str, ...]
    # Given columns by position, yields frames that hold LINE and those columns, named "0", "1", ….
    blocks: Callable[[Sequence[int]], Iterator[pl.DataFrame]]
    # Small enough to keep every cell's text.
    is_small: bool
    # Tells this reading of the file from others: the header's line, the separator, the sheet.
    layout: tuple[int | str, ...] = ()
    # The decimal mark that the file shows. With none, ";" if a comma is likely, or empty.
    mark: str = "."
    # Every text is in quotes, as R writes them, so a bare NA is a missing value.
    quotes_text: bool = False
    # NA stands among numbers, so the file's writer uses it for a missing value.
    writes_na: bool = False
    note: str = ""


def too_many_rows(file: str) -> InputError:
    cause = f"The file has more than {MOST_ROWS:,} rows, which is the limit."
    return InputError(cause, "Fit a sample of it, or add up equal rows as counts.", Place(file))


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    return unicodedata.normalize("NFC", text.strip().strip("\0\ufeff\u200b").strip())


def loosely(name: str) -> str:
    """Equal for names that differ only in letter case or spacing."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", tidy(name)).casefold())


def matches(cells: Sequence[str], wanted: Collection[str]) -> set[int]:
    """The positions of the cells that a name or a pattern in `wanted` asks for."""
    names = {loosely(name) for name in wanted}
    patterns = [name for name in names if re.search(r"[*?\[]", name)]
    return {
        position
        for position, cell in enumerate(map(loosely, cells))
        if cell and (cell in names or any(fnmatchcase(cell, pattern) for pattern in patterns))
    }


def reach(cells: Sequence[str]) -> int:
    """How many cells a row has, up to its last that is not empty."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, int]:
    """The header's index among the first rows, and how many of the wanted names it holds.

    It holds the most of them. Of equals it is the first that spans the table, as titles do not.
    """
    reaches = [reach(row) for row in rows]
    usual = Counter(filter(None, reversed(reaches))).most_common(1)
    names = {loosely(name) for name in wanted}
    words = {cell for row in rows for cell in row if re.search(r"[^\d\s.,eE+-]|^\s*[eE]", cell)}
    asked = list(words)
    hits = {asked[position] for position in matches(asked, names)}

    def merit(index: int) -> tuple[int, int, int]:
        row = rows[index]
        # R and pandas leave the first name empty.
        filled = sum(bool(cell.strip()) for cell in row[1:]) + bool(reaches[index])
        found = len({loosely(cell) for cell in row if cell in hits})
        return found, min(filled, usual[0][0]), -index

    best = max(range(len(rows)), key=merit)
    return best, merit(best)[0]


def has_na_among_numbers(rows: Sequence[Sequence[str]]) -> bool:
    columns = ({cell.strip() for cell in column} for column in zip_longest(*rows, fillvalue=""))
    others = (" ".join(cells - {"NA"}) for cells in columns if "NA" in cells)
    return any(re.fullmatch(r"[ .,+-]*\d[\d .,eE+-]*", cells) for cells in others)


def without_empty_rows(block: pl.DataFrame) -> pl.DataFrame:
    blank = block
    for name in block.drop(LINE).columns:
        blank = blank.filter(blank[name].str.strip_chars().fill_null("") == "")
        if blank.is_empty():
            return block
    return block.filter(~block[LINE].is_in(blank[LINE].implode()))


def without_footer(
    block: pl.DataFrame, file: str, unseparated: Collection[str] = ()
) -> pl.DataFrame:
    """A file's last block, less the notes under the table.

    `unseparated` are lines with no separator at all: as words, they are no row of a wider table.
    """
    end = block.height
    tail = block.drop(LINE).tail(_MOST_FOOTER_ROWS).rows()
    for index, row in zip(range(block.height - 1, -1, -1), reversed(tail), strict=False):
        first, *others = ((cell or "").strip() for cell in row)
        if any(others):
            # Where the first row starts so too, these are labels.
            if _NOTE.match(first) and not _NOTE.match(block["0"][0] or ""):
                cause = f"The last row starts with `{first[:40]}`, so it seems to be a note."
                raise InputError(cause, DELETE_OR_MOVE, Place(file, block[LINE][index]))
            break
        is_prose = first in unseparated and sum(map(str.isalpha, first.split())) > 2
        if is_prose or _NOTE.match(first) or _LONE_NOTE.match(first):
            end = index
    return block.head(end)
