"""What each name stands for: a declaration, a value, a column, or the row's number."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.language.outline import Outline
from bayesdeck.scenarios.language.syntax import (
    Call,
    Declaration,
    Definition,
    Index,
    Name,
    Node,
    Prior,
    Text,
    did_you_mean,
    first_few,
    is_call,
    walk,
    written,
)
from bayesdeck.scenarios.language.traversal import CAPITALS, is_reduction, row_parts
from bayesdeck.scenarios.scenario import Value

if TYPE_CHECKING:
    from bayesdeck.scenarios.data.table import Table

ROW = "row"
CONSTANTS = {"pi": math.pi, "inf": math.inf}


class Scope:
    """`values` leaves out the lists that `table` was made from."""

    def __init__(
        self, outline: Outline, values: Mapping[str, Value], table: Table | None, is_inline: bool
    ) -> None:
        self.outline, self.values, self.table, self.is_inline = outline, values, table, is_inline
        self.headers = set(table.names) if table else set()
        self._resolve: Callable[[str], str | None] = (
            cache(table.resolve) if table else lambda _: None
        )
        self._per_row: set[Declaration] = set()
        self._random: set[Declaration] = set()
        self._plain: set[Declaration] = set()
        for declaration in outline.order:
            is_unindexed = isinstance(declaration, Definition) and not declaration.target.keys
            if is_unindexed and self.is_plain_data(declaration.right):
                self._plain.add(declaration)
            if isinstance(declaration, Prior) or self.is_random(declaration.right):
                self._random.add(declaration)
            if is_unindexed and self.per_row(declaration.right):
                self._per_row.add(declaration)

    def column(self, node: Node) -> str | None:
        """The header that a name stands for. Another letter case counts only as a last resort."""
        if not isinstance(node, Name) or node.name in self.outline.declared:
            return None
        if node.name in self.headers:
            if node.name in self.values:
                raise node.at.error(
                    f"{node.name} is both a column and in [values].", "Rename the value."
                )
            return node.name
        if node.name in self.values or (node.name in CONSTANTS and not node.quoted):
            return None
        if node.name == ROW and self.table is not None and not node.quoted:
            return ROW
        return self._resolve(node.name)

    def is_row_number(self, column: str) -> bool:
        """The rows' numbers pass for a column, unless the file has one of that name."""
        return column == ROW and ROW not in self.headers

    def is_numeric(self, column: str) -> bool:
        assert self.table is not None
        return self.is_row_number(column) or self.table.is_numeric(column)

    def is_date(self, column: str) -> bool:
        assert self.table is not None
        return not self.is_row_number(column) and self.table.is_date(column)

    def is_undefined(self, node: Node) -> bool:
        return (
            isinstance(node, Name)
            and not any(node.name in own for own in (self.outline.declared, self.values, CONSTANTS))
            and self.column(node) is None
        )

    def is_matrix(self, node: Node) -> bool:
        declaration = self.outline.declared.get(node.name) if isinstance(node, Name) else None
        return is_call(declaration.right if declaration else node, "columns")

    def varies_by_row(self, declaration: Declaration) -> bool:
        return declaration in self._per_row

    def per_row(self, node: Node) -> bool:
        """Whether an expression's value depends on which rows it is asked about."""
        return any(
            is_call(part, "columns", "rep")
            or self.column(part) is not None
            or (isinstance(part, Name) and self.outline.declared.get(part.name) in self._per_row)
            for part in walk(node, into=self.row_parts)
        )

    def row_parts(self, node: Node) -> Iterable[Node]:
        if isinstance(node, Index):
            # `b[X]` is the whole of b, and reads none of the matrix's rows.
            return [node.base, *(key for key in node.keys if not self.is_matrix(key))]
        return row_parts(node)

    def is_random(self, node: Node) -> bool:
        return any(used in self._random for used in self.outline.used_by(node))

    def is_plain_data(self, node: Node) -> bool:
        """Whether each row alone settles the value, before it is known which rows are fitted."""
        used = self.outline.used_by(node)
        return all(declaration in self._plain for declaration in used) and not any(
            is_reduction(part) or isinstance(part, Index) or is_call(part, "rep", *CAPITALS)
            for part in walk(node)
        )

    def columns_in(
        self, *roots: Node, into: Callable[[Node], Iterable[Node]] | None = None
    ) -> list[str]:
        found: list[str] = []
        for node in self.outline.reached(*roots, into=into):
            if isinstance(node, Call) and node.function == "columns":
                found += self.matrix_columns(node)
            elif column := self.column(node):
                found.append(column)
        return list(dict.fromkeys(found))

    def matrix_columns(self, call: Call) -> list[str]:
        usage = 'columns("x*", "age")'
        call.expect(usage, 1, len(call.arguments))
        if self.table is None:
            raise call.at.error("columns() needs a data file.", 'Add data = "file.csv".')
        found: list[str] = []
        for pattern in call.arguments:
            if not isinstance(pattern, Text):
                raise pattern.at.error("columns() takes names in quotes.", f"Write {usage}.")
            exact = self._resolve(pattern.value)
            matches = [exact] if exact else self.table.matching(pattern.value)
            if not matches:
                raise pattern.at.error(
                    f"No column matches {pattern.brief}.",
                    f"{did_you_mean(pattern.value, self.table.names)}"
                    f"The columns are {first_few(self.table.names)}.",
                )
            found += matches
        return list(dict.fromkeys(found))

    def undefined(self, node: Name) -> InputError:
        columns = list(self.table.names) if self.table else []
        known = [*self.outline.declared, *self.values, *columns]
        there = f" The columns are {first_few(columns)}." if columns else ""
        return node.at.error(
            f"{written(node.name)} is not a column, a value or a name that the model declares.",
            f"{did_you_mean(node.name, known)}An unknown needs a prior, as in "
            f"{written(node.name)} ~ normal(0, 1).{there}",
        )
