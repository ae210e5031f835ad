"""Finds rows that are no observations: totals, means and notes that a spreadsheet left in.

Neither a label nor arithmetic proves one: a group may be called Average, and a value may equal
the mean. So the two are weighed, and what stays in doubt is said and not refused.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np
import polars as pl

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.scenarios.data.summary_words import ANY_WORD, is_bare, kind_of

_FOOT_ROWS = 12
# So many rows show what a column is like.
_SAMPLE = 1000
# How seldom an observation would match the arithmetic, for a refusal and for a doubt.
_SURE, _DOUBTFUL = 1e-4, 1e-2
# How much likelier a summary is in a row whose label is out of place.
_ODD = 100
_STATISTICS: dict[str, Callable[[Floats], np.floating | int]] = {
    "median": np.median,
    "standard deviation": lambda values: values.std(ddof=1),
    "minimum": np.min,
    "maximum": np.max,
    "count": len,
}
# Their words are seldom an ordinary label, as Max, SD and N often are.
_TELLING = ("total", "mean", "median")


@dataclass(frozen=True)
class Suspect:
    rows: tuple[int, ...]
    # "total", "mean", "note" and so on.
    kind: str
    # The first row's, if it has one.
    label: str = ""
    is_sure: bool = False

    @property
    def reading(self) -> str:
        """Completes "seems to"."""
        if self.kind == "note":
            return "be a note"
        return "add up the others" if self.kind == "total" else f"be the {self.kind} of the others"


class _Numbers:
    def __init__(self, values: Floats) -> None:
        self.values = values
        self._missing = np.isnan(values)
        self._sum = float(values.sum(where=~self._missing))
        self._count = len(values) - np.count_nonzero(self._missing)

    def has(self, row: int) -> bool:
        return not self._missing[row]

    def chance(self, row: int, kind: str, span: slice) -> float | None:
        """If the row's value is this statistic of the others in a span, how often one would be."""
        value, others = self.values[row], self._others(row, span, _SAMPLE)
        if not self.has(row) or len(others) < 2:
            return None
        slack = _unit(value) / 2
        if kind in _STATISTICS:
            figure = float(_STATISTICS[kind](self._others(row, span, len(self.values))))
        else:
            total, count = self._total(row, span)
            figure = total / count if kind == "mean" else total
            # A spreadsheet adds up its cells before it rounds them.
            if abs(value - figure) > slack and (unit := min(map(_unit, others[:20]))) < 1:
                slack += unit / 2 * count ** (-0.5 if kind == "mean" else 0.5)
        slack += 1e-9 * abs(figure)
        if not abs(value - figure) <= slack:
            return None
        if not (spread := others.std(ddof=1)) > slack * 1e-6:
            return 1.0 if abs(value - others[0]) <= slack else 1 / len(others) ** 2
        return float(min(1, 2 * slack / spread / (1 + ((value - others.mean()) / spread) ** 2)))

    def _others(self, row: int, span: slice, most: int) -> Floats:
        rows = np.arange(span.start, min(span.stop, span.start + most))
        others: Floats = self.values[rows[(rows != row) & ~self._missing[rows]]]
        return others

    def _total(self, row: int, span: slice) -> tuple[float, int]:
        own = span.start <= row < span.stop
        if span.start or span.stop < _SAMPLE:
            others = self._others(row, span, len(self.values))
            return float(others.sum()), len(others)
        # Taking away the few rows below spares a pass over a long column.
        below = self.values[span.stop :][~self._missing[span.stop :]]
        total = self._sum - below.sum() - own * self.values[row]
        return float(total), int(self._count - len(below) - own)


def _unit(value: float) -> float:
    """The place of its last digit."""
    return 10.0 ** -len(np.format_float_positional(value, trim="-").partition(".")[2])


def _where(flags: pl.Series) -> Indices:
    return flags.arg_true().to_numpy().astype(np.int64)


class _Labels:
    def __init__(self, cells: pl.Series) -> None:
        self._cells = cells

    def at(self, row: int) -> str:
        return (self._cells[row] or "").strip()

    def like(self, row: int) -> Indices:
        return _where(self._cells.is_in(self._cells.slice(row, 1).implode()))

    def is_single(self, row: int) -> bool:
        return bool(self.at(row)) and len(self.like(row)) == 1

    @cached_property
    def worded(self) -> Indices:
        """The rows whose label holds a word of summary."""
        cells = self._cells
        distinct = cells if cells.dtype == pl.String else cells.unique().cast(pl.String)
        found = distinct.filter(distinct.str.contains(ANY_WORD)).unique()
        return _where(cells.is_in(found.cast(cells.dtype).implode()))

    @cached_property
    def empty(self) -> Indices:
        return _where(self._cells.is_null())

    def _usual(self, row: int) -> list[str]:
        """Some labels from above a row, or from below the first."""
        cells = self._cells.head(min(row, _SAMPLE)) if row else self._cells.slice(1, _SAMPLE)
        return [(cell or "").strip() for cell in cells]

    def is_odd(self, row: int) -> bool:
        """Empty where no label is, or alone where labels repeat or start with a digit."""
        usual, label = self._usual(row), self.at(row)
        if not label:
            return all(usual)
        numbered = all(each[:1].isdigit() for each in usual) and not label[0].isdigit()
        return (
            all(usual) and (numbered or 2 * len(set(usual)) <= len(usual)) and self.is_single(row)
        )

    def is_wordy(self, row: int) -> bool:
        longest = max((len(each.split()) for each in self._usual(row)), default=0)
        return len(self.at(row).split()) > longest + 1


class _Search:
    def __init__(self, columns: Sequence[Floats | pl.Series]) -> None:
        self._size = len(columns[0])
        self._numbers = [_Numbers(each) for each in columns if isinstance(each, np.ndarray)]
        self._labels = [_Labels(each) for each in columns if isinstance(each, pl.Series)]
        self._leading = columns[0]
        self._foot = range(max(self._size - _FOOT_ROWS, 1), self._size)

    def suspects(self) -> Iterator[Suspect]:
        worded = (row for each in self._labels for row in each.worded[:_FOOT_ROWS].tolist())
        for row in sorted({0, *self._foot, *worded}):
            if suspect := self._by_word(row) or self._by_arithmetic(row):
                yield suspect
        if notes := tuple(filter(self._is_note, self._foot)):
            yield Suspect(notes, "note", self._label(notes[0]))
        for labels in self._labels:
            yield from self._subtotals(labels)

    def _chances(self, row: int, kind: str) -> list[float]:
        """Of the columns in which the row holds this of the rows above, or of all the others."""
        spans = [slice(0, row)] * (row in self._foot) + [slice(0, self._size)]
        return max((self._matches(row, kind, span) for span in spans), key=len)

    def _matches(self, row: int, kind: str, span: slice) -> list[float]:
        chances = (column.chance(row, kind, span) for column in self._numbers)
        return [chance for chance in chances if chance is not None]

    def _filled(self, row: int) -> int:
        return sum(column.has(row) for column in self._numbers)

    def _by_word(self, row: int) -> Suspect | None:
        for labels in self._labels:
            label = labels.at(row)
            if not (kind := kind_of(label)) or not self._filled(row) or not labels.is_single(row):
                continue
            is_plain = is_bare(label) and kind in _TELLING
            meant = [kind] if kind in _STATISTICS else ["total", "mean"]
            matches = max(len(self._chances(row, each)) for each in meant)
            agrees = 2 * matches >= self._filled(row)
            is_last = row == self._size - 1
            is_sure = (is_plain and (matches > 0 or (kind == "total" and is_last))) or (
                agrees and labels.is_odd(row)
            )
            if is_sure or (agrees and (is_bare(label) or kind in _TELLING)):
                return Suspect((row,), kind, label, is_sure and row in self._foot)
            # A weighted mean, or a total of more rows than the file has, matches nothing.
            at_edge = row in self._foot or not row
            if (is_plain and (at_edge or kind == "total")) or (
                is_last and (kind in _TELLING or labels.is_odd(row))
            ):
                return Suspect((row,), kind, label)
        return None

    def _by_arithmetic(self, row: int) -> Suspect | None:
        totals, means = self._chances(row, "total"), self._chances(row, "mean")
        if not totals and not means:
            return None
        kind, chances = ("total", totals) if prod(totals) < prod(means) else ("mean", means)
        unnumbered = isinstance(self._leading, np.ndarray) and np.isnan(self._leading[row])
        is_odd = any(labels.is_odd(row) for labels in self._labels) or (
            unnumbered and np.isnan(self._leading).sum() == 1
        )
        # A design's centre point holds the mean of each predictor, and so may a row to predict.
        is_whole = kind == "total" or len(means) == len(self._numbers)
        if not (is_whole or (is_odd and len(means) == self._filled(row))):
            return None
        # Each further column and row that is tried is one more way to match by chance.
        chance = prod(chances) * (1 + self._filled(row) - len(chances))
        chance *= 1 / _ODD if is_odd else 1 if row == self._size - 1 else _FOOT_ROWS**2
        if chance > _DOUBTFUL:
            return None
        is_sure = chance < _SURE and is_whole and row in self._foot
        return Suspect((row,), kind, self._label(row), is_sure)

    def _label(self, row: int) -> str:
        return next(filter(None, (labels.at(row) for labels in self._labels)), "")

    def _is_note(self, row: int) -> bool:
        """Words that no other row has, with nothing beside them. They may also be a new label."""
        filled = [labels for labels in self._labels if labels.at(row)]
        if self._filled(row) or not filled or not all(each.is_single(row) for each in filled):
            return False
        # A date alone is a day to predict.
        is_date = re.fullmatch(r"\d[\d\WTZ]*", filled[0].at(row))
        is_alone = len(filled) == 1 and len(self._numbers) + len(self._labels) > 1 and not is_date
        return is_alone or any(labels.is_wordy(row) for labels in filled)

    def _subtotals(self, labels: _Labels) -> Iterator[Suspect]:
        """Rows through the file that each sum up the rows since the one before."""
        for marked in (labels.worded, labels.empty):
            ends = [-1, *marked[:_FOOT_ROWS].tolist()]
            runs = [slice(last + 1, row) for last, row in pairwise(ends) if row - last > 2]
            for kind in ("total", "mean") if len(runs) > 1 else ():
                found = [self._matches(run.stop, kind, run) for run in runs]
                if all(found) and prod(map(prod, found)) < _DOUBTFUL:
                    yield Suspect(tuple(marked.tolist()), kind, labels.at(ends[1]))
        # Official tables put a total beside its parts, in any order.
        for row in labels.worded[:_FOOT_ROWS].tolist():
            if kind_of(label := labels.at(row)) == "total" and is_bare(label):
                yield Suspect(tuple(labels.like(row).tolist()), "total", label)
                break


def suspects(columns: Sequence[Floats | pl.Series]) -> tuple[Suspect, ...]:
    """Each column is given as numbers, or else as text. A row is named once."""
    found: list[Suspect] = []
    with np.errstate(all="ignore"):
        for suspect in _Search(columns).suspects() if columns and len(columns[0]) > 2 else ():
            rows = set(suspect.rows)
            if not any(rows <= set(other.rows) for other in found):
                found = [other for other in found if other.is_sure or set(other.rows) - rows]
                found.append(suspect)
    return tuple(found)
