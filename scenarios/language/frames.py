"""The rows of a table that an expression is asked about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.graph.expression import Axis, Expr, data
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.language.axes import Groups

if TYPE_CHECKING:
    from bayesdeck.scenarios.language.sheet import Sheet


@dataclass(frozen=True, eq=False)
class Frame:
    """One row of the sheet, counted from 0, for each place of the axis."""

    sheet: Sheet
    rows: Indices
    axis: Axis
    # Every row in order, so that a column serves as it is.
    whole: bool = field(default=False, kw_only=True)
    _data: dict[str, Expr] = field(default_factory=dict, init=False)

    @property
    def lines(self) -> Indices:
        return self.sheet.table.lines[self.rows]

    def numbers(self, column: str) -> Floats:
        cells = self.sheet.numbers(column)
        return cells if self.whole else cells[self.rows]

    def data(self, column: str) -> Expr:
        """One node however often the model names the column."""
        if column not in self._data:
            self._data[column] = data(self.numbers(column), self.axis)
        return self._data[column]

    def codes(self, column: str) -> Indices:
        codes = self.sheet.labels(column).codes
        return codes if self.whole else codes[self.rows]

    def mention(self, at: int) -> str:
        return self.sheet.mention(int(self.rows[at]))

    def place(self, at: int, column: str | None = None) -> Place:
        return self.sheet.place(int(self.rows[at]), column)


@dataclass(frozen=True, eq=False)
class LabelFrame(Frame):
    """Each place is a label. A column has a value there only if the label's rows agree."""

    # Every row that has one of the labels, and the place of its label.
    members: Indices
    member_places: Indices
    # For labels that the fit never saw: the axis of the labels that it did.
    extends: Axis | None = None

    def numbers(self, column: str) -> Floats:
        cells = self.sheet.numbers(column)
        return self._agreed(column, cells, ~np.isnan(cells[self.members]))

    def codes(self, column: str) -> Indices:
        cells = self.sheet.labels(column).codes
        return self._agreed(column, cells, cells[self.members] >= 0)

    def _agreed(self, column: str, cells: NDArray[Any], filled: NDArray[np.bool_]) -> NDArray[Any]:
        members, places = self.members[filled], self.member_places[filled]
        first = np.full(self.axis.size, -1)
        first[places[::-1]] = members[::-1]
        if (first < 0).any():
            empty = int(first.argmin())
            raise InputError(
                f"{column} is empty in every row of {self.axis.label(empty)}, which needs it.",
                "Fill it in, or leave those rows out.",
                self.place(empty, column),
            )
        agreed: NDArray[Any] = cells[first]
        differs = cells[members] != agreed[places]
        if differs.any():
            at = int(differs.argmax())
            raise InputError(
                f"{column} is not constant within {self.axis.name} "
                f"{self.axis.label(int(places[at]))}: this differs from "
                f"{self.sheet.mention(int(first[places[at]]))}.",
                "What is declared for each label may use only columns that have one value for "
                "each label. Use this column in the observe line, or index by both columns.",
                self.sheet.place(int(members[at]), column),
            )
        return agreed


def label_frame(
    sheet: Sheet, rows: Indices, columns: Sequence[str], extends: Axis | None = None
) -> LabelFrame:
    """The labels, or combinations of labels, that `rows` hold, in the columns' own order."""
    labels = [sheet.labels(column) for column in columns]
    for label in labels:
        rows = rows[label.codes[rows] >= 0]
    first, places = distinct([label.codes[rows] for label in labels])
    spelt = [[label.names[code] for code in label.codes[rows[first]].tolist()] for label in labels]
    keys = list(zip(*spelt, strict=True))
    axis = Groups("_".join(columns), len(keys), [",".join(key) for key in keys], keys, (*columns,))
    return LabelFrame(sheet, rows[first], axis, rows, places, extends)


def distinct(codes: Sequence[Indices]) -> tuple[Indices, Indices]:
    """Where each combination of codes first occurs, in sorted order, and which each place has."""
    size = len(codes[0])
    places, count = np.zeros(size, dtype=np.int64), 1
    for column in codes:
        radix = int(column.max(initial=0)) + 1
        combined = places * radix + column
        # Counting beats sorting unless most possible combinations are absent.
        if count * radix <= 4 * size:
            ranks = np.cumsum(np.bincount(combined, minlength=1) > 0)
            places, count = ranks[combined] - 1, int(ranks[-1])
        else:
            occurring, places = np.unique(combined, return_inverse=True)
            count = len(occurring)
    first = np.empty(count, dtype=np.int64)
    first[places[::-1]] = np.arange(size)[::-1]
    return first, places
