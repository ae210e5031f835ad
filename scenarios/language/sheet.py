"""A table as one model sees it: where each expression has no value, and what `lag` reaches."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.kernel.graph.expression import Axis
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.language.axes import InlineRows, Rows
from bayesdeck.scenarios.language.frames import Frame, distinct
from bayesdeck.scenarios.language.limits import MOST_NESTED_LAGS
from bayesdeck.scenarios.language.outline import dependencies_first, parts
from bayesdeck.scenarios.language.scope import Scope
from bayesdeck.scenarios.language.syntax import (
    Call,
    Chain,
    Declaration,
    Index,
    ListOf,
    Name,
    Node,
    Number,
    did_you_mean,
    first_few,
    is_call,
)

if TYPE_CHECKING:
    from bayesdeck.scenarios.data.table import Labels, Table

# True for each row that has no value. None, the usual case, when every row has one.
Gaps = Flags | None
# The lags that lead to a frame: by which columns, and how far.
Steps = tuple[tuple[int, tuple[str, ...]], ...]
# Where a condition on plain data holds. It may say anything of rows in which it has no value.
Holds = Callable[[Scope, Frame], Callable[[Node], Flags]]


class Sheet:
    """`hidden` rows are out of `lag`'s reach: a fit must see nothing of those held out."""

    def __init__(self, scope: Scope, table: Table, holds: Holds, hidden: Gaps = None) -> None:
        self.scope, self.table = scope, table
        self._hidden = hidden
        test = cache(lambda: holds(scope, self.everything()))
        self._holds = cache(lambda condition: test()(condition))
        self._frames: dict[bytes, Frame] = {}
        self._declared_gaps: dict[Declaration, Gaps] = {}
        self._column_gaps = cache(self._find_column_gaps)
        self._earlier = cache(self._find_earlier)
        self._shifted: dict[tuple[Axis, Steps], Frame] = {}
        self._origins: dict[Frame, Steps] = {}
        # The rows of each observation, by its outcome's spelling.
        self.observed: dict[str, Frame] = {}

    def numbers(self, column: str) -> Floats:
        if self.scope.is_row_number(column):
            return self._row_numbers
        return self.table.numbers(self._header(column))

    def labels(self, column: str) -> Labels:
        if self.scope.is_row_number(column):
            return self._row_labels
        return self.table.labels(self._header(column))

    def place(self, row: int, column: str | None = None) -> Place:
        if self.is_inline:
            return Place(f"{self.table.file}, row {row + 1}", None, column)
        return Place(self.table.file, int(self.table.lines[row]), column)

    def mention(self, row: int) -> str:
        """Where a row stands, for the middle of a sentence."""
        if self.is_inline:
            return f"row {row + 1} of [values]"
        return f"line {self.table.lines[row]} of {self.table.path.name}"

    @property
    def is_inline(self) -> bool:
        return self.table is self.scope.table and self.scope.is_inline

    def frame(self, chosen: Flags) -> Frame:
        """The same rows always give the same frame, and so share an axis."""
        key = np.packbits(chosen).tobytes()
        if key not in self._frames:
            rows = np.flatnonzero(chosen)
            whole = len(rows) == self.table.size
            kind = InlineRows if whole and self.is_inline else Rows
            self._frames[key] = Frame(self, rows, kind("row", len(rows)), whole=whole)
        return self._frames[key]

    def everything(self) -> Frame:
        return self.frame(np.ones(self.table.size, dtype=bool))

    def filled(self, *nodes: Node) -> Flags:
        """The rows in which each of `nodes` has a value."""
        gaps = _either(map(self.gaps, nodes))
        return np.ones(self.table.size, dtype=bool) if gaps is None else ~gaps

    def empty(self, columns: Iterable[str]) -> Flags:
        gaps = _either(map(self._column_gaps, columns))
        return np.zeros(self.table.size, dtype=bool) if gaps is None else gaps

    def lagged(self, frame: Frame, lag: Call) -> Frame:
        """The same places, each standing on the row that `lag` reaches from it."""
        steps, by = self._lag_settings(lag)
        path = self._origins.get(frame, ())
        # Lags of lags add up, or else a chain of definitions could double frames at each line.
        joined = path and path[-1][1] == by
        path = (*path[:-1], (path[-1][0] + steps, by)) if joined else (*path, (steps, by))
        if (frame.axis, path) not in self._shifted:
            if len(path) > MOST_NESTED_LAGS:
                raise lag.at.error("Too many lags by different columns nest here.", "Use one by=.")
            shifted = Frame(self, self._earlier(steps, by)[frame.rows], frame.axis)
            self._shifted[frame.axis, path], self._origins[shifted] = shifted, path
        return self._shifted[frame.axis, path]

    def gaps(self, node: Node) -> Gaps:
        if isinstance(node, Name):
            if column := self.scope.column(node):
                return self._column_gaps(column)
            declaration = self.scope.outline.declared.get(node.name)
            varies = declaration and self.scope.varies_by_row(declaration)
            return self._gaps_of(declaration) if declaration and varies else None
        if isinstance(node, Call):
            return self._call_gaps(node)
        gaps = _either(map(self.gaps, self.scope.row_parts(node)))
        if isinstance(node, Index):
            return _either([gaps, self._group_level_gaps(node)])
        if gaps is not None and isinstance(node, Chain) and node.operators[0] in ("and", "or"):
            # One operand can settle the answer whatever the others would be.
            for operand in filter(self.scope.is_plain_data, node.operands):
                holds = self._holds(operand)
                gaps = gaps & ~(self.filled(operand) & (holds == (node.operators[0] == "or")))
        return gaps

    def _call_gaps(self, call: Call) -> Gaps:
        if call.function == "missing":
            return None
        if call.function == "columns":
            return _either(map(self._column_gaps, self.scope.matrix_columns(call)))
        if call.function == "lag":
            earlier = self._earlier(*self._lag_settings(call))
            there = _either([self.gaps(call.arguments[0]), self._hidden])
            return earlier < 0 if there is None else (earlier < 0) | there[earlier]
        if call.function == "rep" and call.arguments:
            observed = self.observed.get(call.arguments[0].spelling)
            if observed is not None:
                absent = np.ones(self.table.size, dtype=bool)
                absent[observed.rows] = False
                return absent
        inner = [self.gaps(part) for part in self.scope.row_parts(call)]
        if is_call(call, "where") and len(inner) == 3 and _either(inner[1:]) is not None:
            condition = call.arguments[0]
            if self.scope.is_plain_data(condition):
                taken = self._holds(condition)
                yes, no = inner[1:]
                inner[1] = None if yes is None else yes & taken
                inner[2] = None if no is None else no & ~taken
        return _either(inner)

    def _group_level_gaps(self, index: Index) -> Gaps:
        """A fitted row needs the columns in its label's prior. A predicted one seldom does."""
        declared = self.scope.outline.declared
        declaration = declared.get(index.base.name) if isinstance(index.base, Name) else None
        if declaration is None or self.table is not self.scope.table:
            return None
        own = [self.scope.column(key) for key in declaration.targets[0].keys]
        if not any(own) or own != [self.scope.column(key) for key in index.keys]:
            return None
        return self._gaps_of(declaration)

    def _gaps_of(self, declaration: Declaration) -> Gaps:
        def pending(user: Declaration) -> list[Declaration]:
            used = self.scope.outline.used_by(*parts(user), into=self.scope.row_parts)
            return [d for d in used if d not in self._declared_gaps and self._reads_rows(d)]

        if declaration not in self._declared_gaps:
            for each in dependencies_first([declaration], pending):
                self._declared_gaps[each] = self.gaps(each.right)
        return self._declared_gaps[declaration]

    def _reads_rows(self, declaration: Declaration) -> bool:
        keyed = any(map(self.scope.column, declaration.targets[0].keys))
        return self.scope.varies_by_row(declaration) or (keyed and self.table is self.scope.table)

    @cached_property
    def _row_numbers(self) -> Floats:
        """Those of a file to predict go on from the fitted file's."""
        assert self.scope.table is not None
        first = 1 if self.table is self.scope.table else self.scope.table.size + 1
        return np.arange(first, first + self.table.size, dtype=np.float64)

    @cached_property
    def _row_labels(self) -> Labels:
        from bayesdeck.scenarios.data.table import Labels

        return Labels(np.arange(self.table.size), [f"{n:.0f}" for n in self._row_numbers.tolist()])

    def _find_column_gaps(self, column: str) -> Gaps:
        if self.scope.is_row_number(column):
            return None
        empty = None
        if self.scope.is_numeric(column):
            # Numbers with a word among them are good labels. Used as numbers, they are refused.
            with suppress(InputError):
                empty = np.isnan(self.numbers(column))
        if empty is None:
            empty = self.labels(column).codes < 0
        return empty if empty.any() else None

    def _header(self, column: str) -> str:
        """A file of rows to predict may spell a header otherwise than the fitted file does."""
        header = column if self.table is self.scope.table else self.table.resolve(column)
        if header is None:
            raise InputError(
                f"The model needs a column {column}, and this file has none.",
                f"{did_you_mean(column, self.table.names)}"
                f"Its columns are {first_few(self.table.names)}.",
                Place(self.table.file),
            )
        return header

    def _lag_settings(self, lag: Call) -> tuple[int, tuple[str, ...]]:
        lag.expect("lag(y, 1) or lag(y, 1, by=group)", 1, 2, ["by"])
        steps: object = 1.0
        for given in lag.arguments[1:]:
            named = self.scope.values.get(given.name) if isinstance(given, Name) else None
            steps = given.value if isinstance(given, Number) else named
        if not isinstance(steps, int | float) or not (steps >= 1 and float(steps).is_integer()):
            raise lag.arguments[1].at.error(
                "lag goes back by a whole number of rows, at least 1.",
                "Type the number, or name it in [values].",
            )
        by = lag.keywords.get("by")
        columns = []
        for key in () if by is None else by.items if isinstance(by, ListOf) else (by,):
            if isinstance(key, Name) and self.scope.is_undefined(key):
                raise self.scope.undefined(key)
            if (column := self.scope.column(key)) is None:
                raise key.at.error("by= takes a column.", "Write lag(y, 1, by=group).")
            columns.append(column)
        return min(int(steps), self.table.size + 1), tuple(columns)

    def _find_earlier(self, steps: int, by: tuple[str, ...]) -> Indices:
        """For each row, the one `steps` before it in the file among those of its label, or -1."""
        rows = np.flatnonzero(~self.empty(by))
        labels = np.zeros(len(rows), dtype=np.int64)
        if by:
            labels = distinct([self.labels(column).codes[rows] for column in by])[1]
            order = np.argsort(labels, kind="stable")
            rows, labels = rows[order], labels[order]
        earlier = np.full(self.table.size, -1)
        earlier[rows[steps:]] = np.where(labels[steps:] == labels[:-steps], rows[:-steps], -1)
        return earlier


def _either(gaps: Iterable[Gaps]) -> Gaps:
    found = [each for each in gaps if each is not None]
    return reduce(np.logical_or, found) if found else None
