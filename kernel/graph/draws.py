"""Draws of a model's variables, whatever method made them."""

from dataclasses import dataclass

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator, blocks
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.model import Model


@dataclass(frozen=True, eq=False)
class Draws:
    model: Model
    # (draws a chain, chains, model.width). Draws come first so that more of them only append, and
    # so that any first part of the pooled draws holds every chain.
    values: Floats

    @property
    def count(self) -> int:
        return int(self.values.shape[0] * self.values.shape[1])

    def bindings(self, chosen: slice | Indices = slice(None)) -> dict[Expr, Floats]:
        """The unknowns at some of the pooled draws: draw d of chain c is at d · chains + c."""
        pooled = self.values.reshape(self.count, self.model.width)[chosen]
        return {
            v.value: pooled[:, v.columns] for v in self.model.variables if v.value.op == "symbol"
        }

    def of(self, expression: Expr) -> Floats:
        """An expression at every draw: (draws a chain, chains, size)."""
        evaluator = Evaluator([expression])
        result = np.empty((self.count, expression.size))
        for block in blocks(self.count, evaluator.widest):
            result[block] = evaluator(self.bindings(block))[0]
        return result.reshape(*self.values.shape[:2], expression.size)


def tabulate(model: Model, unknowns: Bindings, count: int) -> Floats:
    """Rows of `model.width` columns, from `count` draws of every unknown."""
    evaluator = Evaluator([variable.value for variable in model.variables], by_draw=True)
    rows = np.empty((count, model.width))
    for block in blocks(count, evaluator.widest // 8):
        values = evaluator({symbol: draws[block] for symbol, draws in unknowns.items()})
        for variable, value in zip(model.variables, values, strict=True):
            rows[block, variable.columns] = value
    return rows
