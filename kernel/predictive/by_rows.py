"""Expressions at every draw for a few rows at a time, so that no draws × rows array is held."""

from collections.abc import Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.array_operations import ELEMENTWISE
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.expression import Axis, Expr, ancestors

_ROW_BY_ROW = {*ELEMENTWISE, "gather", "spread", "matrix_product"}


class RowEvaluator:
    """Whatever does not vary by row is computed once, and kept with its draws side by side."""

    def __init__(self, roots: Sequence[Expr], rows: Axis | None, draws: Draws) -> None:
        self._roots, self._rows = roots, rows
        self._shared: dict[Expr, Floats] = {}
        self._nodes: list[Expr] = []
        needed = set(roots)
        for node in reversed(ancestors(roots)):
            if node not in needed:
                continue
            self._nodes.append(node)
            if node.is_constant:
                self._shared[node] = node.value.reshape(-1, 1)
            elif self._is_row_by_row(node):
                needed.update(node.args)
            else:
                self._shared[node] = draws.of(node).reshape(draws.count, -1).T.copy()
        self._nodes.reverse()
        self._last_use = {arg: node for node in self._nodes for arg in node.args}
        for root in roots:
            self._last_use.pop(root, None)

    def __call__(self, rows: slice) -> list[Floats]:
        """Each result broadcasts to (rows, pooled draws)."""
        values: dict[Expr, Floats] = {}
        with np.errstate(all="ignore"):
            for node in self._nodes:
                values[node] = self._value(node, values, rows)
                for arg in node.args:
                    if self._last_use.get(arg) is node:
                        values.pop(arg, None)
        return [values[root] for root in self._roots]

    def _is_row_by_row(self, node: Expr) -> bool:
        if node.axis is None or node.axis is not self._rows or node.op not in _ROW_BY_ROW:
            return False
        return node.op in ELEMENTWISE or node.args[0].axis is not self._rows

    def _value(self, node: Expr, values: dict[Expr, Floats], rows: slice) -> Floats:
        if node in self._shared:
            whole = self._shared[node]
            return whole[rows] if node.axis is self._rows else whole
        args = [values[arg] for arg in node.args]
        result: Floats
        if node.op == "gather":
            result = args[0][node.payload[rows]]
        elif node.op == "matrix_product":
            result = node.payload[rows] @ args[0]
        else:
            result = args[0] if node.op == "spread" else ELEMENTWISE[node.op](*args)
        return result
