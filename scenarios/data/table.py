"""A data file's columns, each read as numbers or as labels when a model asks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.scenarios.data.dates import read_dates
from bayesdeck.scenarios.data.grid import (
    LINE,
    MOST_ROWS,
    Grid,
    loosely,
    matches,
    tidy,
    too_many_rows,
)
from bayesdeck.scenarios.data.labels import Labels, read_labels
from bayesdeck.scenarios.data.numbers import Reading, UnreadableError, read_numbers
from bayesdeck.scenarios.data.summaries import Suspect, suspects
from bayesdeck.scenarios.disk import stamp
from bayesdeck.scenarios.errors import InputError, Place, suggestion
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject

__all__ = ["Labels", "Table"]

# Summary rows are looked for in so many of the first columns, and of those that were asked for.
_SEARCHED_COLUMNS = 20


class Table:
    """The arrays that it returns are shared between runs: never write to them."""

    def __init__(self, path: Path, grid: Grid, wanted: Collection[str]) -> None:
        self.path, self.file, self._grid = path, grid.file, grid
        self._stamp = stamp(path)
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(map(tidy, grid.header)):
            if name:
                self._positions[name].append(position)
        self.names: tuple[str, ...] = tuple(self._positions)
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            self._alike[loosely(name)].append(name)
        self._cells: dict[int, pl.Series] = {}
        self._readings: dict[int, Reading | UnreadableError] = {}
        self._labels: dict[int, tuple[Labels, list[str]]] = {}
        everything = range(len(grid.header))
        asked = sorted(matches(grid.header, wanted))
        # The first column is where a row of totals has its label.
        loaded = everything if grid.is_small else sorted({0, *asked})
        self._searched = sorted({*loaded[:_SEARCHED_COLUMNS], *asked[:_SEARCHED_COLUMNS]})
        self.lines: Indices = self._load(loaded)
        self.size = len(self.lines)

    def read_all(self) -> None:
        """One pass for every column. Of a large file, each would otherwise take its own."""
        unread = set(range(len(self._grid.header))) - {*self._cells, *self._readings}
        if unread:
            self._require_unchanged()
            self._load(sorted(unread))

    def resolve(self, name: str) -> str | None:
        """The header that a name means: its own, or else one in another case or spacing."""
        if tidy(name) in self._positions:
            return tidy(name)
        alike = self._alike.get(loosely(name), [])
        if len(alike) > 1:
            cause = f"`{name}` could be the column `{alike[0]}` or `{alike[1]}`."
            raise InputError(cause, "Spell it as the header does.", Place(self.file))
        return alike[0] if alike else None

    def matching(self, pattern: str) -> tuple[str, ...]:
        """The headers that a pattern such as x* takes, in the file's order."""
        exact = tuple(name for name in self.names if fnmatchcase(name, pattern))
        return exact or tuple(self.names[n] for n in sorted(matches(self.names, [pattern])))

    def is_numeric(self, name: str) -> bool:
        """True also for numbers with a bad cell among them, which `numbers` will then name."""
        reading = self._reading(name)
        return isinstance(reading, Reading) or not reading.is_text

    def is_date(self, name: str) -> bool:
        reading = self._reading(name)
        return isinstance(reading, Reading) and reading.is_date

    def numbers(self, name: str) -> Floats:
        """NaN for an empty cell, 1 and 0 for TRUE and FALSE, and days since 1970 for a date."""
        reading = self._reading(name)
        if isinstance(reading, UnreadableError):
            raise InputError(reading.cause, reading.remedy, self.place(name, reading.row))
        return reading.values

    def labels(self, name: str) -> Labels:
        position = self._position(name)
        if position not in self._labels:
            self._labels[position] = read_labels(self._column(position), self._grid)
        return self._labels[position][0]

    def place(self, name: str, row: int) -> Place:
        return Place(self.file, int(self.lines[row]), name)

    def notes(self, name: str) -> tuple[Finding, ...]:
        """What had to be decided in reading this column as it has been asked for."""
        position = self._position(name)
        reading = self._readings.get(position)
        doubts = self._labels[position][1] if position in self._labels else []
        said = [(Severity.WARNING, f"In column `{name}`, {doubt}") for doubt in doubts]
        if isinstance(reading, Reading) and reading.note:
            said.append((Severity.NOTE, f"In column `{name}`, {reading.note}"))
        if self._grid.note:
            said.append((Severity.WARNING, self._grid.note))
        return tuple(Finding("reading", Subject.DATA, severity, text) for severity, text in said)

    @cached_property
    def suspects(self) -> tuple[Suspect, ...]:
        """Rows that seem to be totals, means or notes."""
        return suspects([self._numbers_or_text(position) for position in self._searched])

    def _numbers_or_text(self, position: int) -> Floats | pl.Series:
        reading = self._readings.get(position)
        if isinstance(reading, Reading) and not reading.is_date:
            return reading.values
        cells = self._column(position)
        # The first cells spare a column of words the slow refusal. Nothing is kept, since a
        # kept reading would bring its notes to a column that is used for its labels.
        with suppress(UnreadableError):
            if not self._read(cells.head(100)).is_date:
                return self._read(cells).values
        return cells.cast(pl.String) if cells.dtype.is_numeric() else cells

    def _position(self, name: str) -> int:
        header = self.resolve(name)
        if header is None:
            cause = f"There is no column `{name}`."
            raise InputError(cause, suggestion(name, self.names), Place(self.file))
        first, *others = self._positions[header]
        if others:
            cause = f"Columns {first + 1} and {others[0] + 1} are both named `{header}`."
            raise InputError(cause, "Rename one of them.", Place(self.file))
        return first

    def _reading(self, name: str) -> Reading | UnreadableError:
        position = self._position(name)
        if position not in self._readings:
            cells = self._column(position)
            try:
                self._readings[position] = self._read(cells)
            except UnreadableError as fault:
                self._readings[position] = fault.with_traceback(None)
        return self._readings[position]

    def _read(self, cells: pl.Series) -> Reading:
        if not isinstance(cells.dtype, pl.Categorical):
            return read_dates(cells) or read_numbers(cells, self._grid.mark)
        firsts = cells.arg_unique()
        try:
            reading = self._read(cells.gather(firsts).cast(pl.String))
        except UnreadableError as fault:
            fault.row = firsts[fault.row]
            raise
        codes = cells.to_physical()
        which = codes.replace_strict(codes.gather(firsts), pl.int_range(len(firsts), eager=True))
        return Reading(reading.values[which.to_numpy()], reading.is_date, reading.note)

    def _column(self, position: int) -> pl.Series:
        if position in self._cells:
            return self._cells[position]
        self._require_unchanged()
        return pl.concat(block[str(position)] for block in self._grid.blocks([position]))

    def _require_unchanged(self) -> None:
        if stamp(self.path) != self._stamp:
            cause = "The file has changed since the run read it."
            raise InputError(cause, "Run the scenario again.", Place(self.file))

    def _load(self, positions: Sequence[int]) -> Indices:
        """One pass over the file. Of a large one, measurements are kept without their text."""
        lines: list[pl.Series] = []
        cells: dict[int, list[pl.Series]] = {position: [] for position in positions}
        # A bytearray grows in place, where joining parts would hold every number twice.
        measured: dict[int, bytearray] = {}
        repeating: dict[int, pl.Categorical] = {}
        for block in self._grid.blocks(positions):
            if not lines and not self._grid.is_small:
                for position in positions:
                    sample = block[str(position)].head(50_000)
                    if sample.dtype == pl.String and sample.n_unique() < 0.8 * len(sample):
                        repeating[position] = pl.Categorical(pl.Categories.random())
                    elif self._measurements(sample) is not None:
                        measured[position] = bytearray()
                        del cells[position]
            lines.append(block[LINE])
            for position, parts in cells.items():
                column = block[str(position)]
                parts.append(column.cast(repeating.get(position, column.dtype)))
            for position in list(measured):
                if (values := self._measurements(block[str(position)])) is None:
                    del measured[position]
                else:
                    measured[position] += values.tobytes()
        count = sum(map(len, lines))
        if not count:
            remedy = "The first line names the columns, and the data follow it."
            raise InputError("The file has a header and no rows.", remedy, Place(self.file))
        if count > MOST_ROWS:
            raise too_many_rows(self.file)
        self._cells |= {position: pl.concat(parts) for position, parts in cells.items()}
        self._readings |= {n: Reading(np.frombuffer(numbers)) for n, numbers in measured.items()}
        return pl.concat(lines).to_numpy(writable=True)

    def _measurements(self, cells: pl.Series) -> Floats | None:
        """A block's numbers, unless the rest of its column has a say in how to read them."""
        with suppress(UnreadableError):
            reading = read_numbers(cells, self._grid.mark)
            return None if reading.note else reading.values
        return None
