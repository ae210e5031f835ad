"""The value of expressions for a block of draws, with NumPy and no compile."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.array_operations import compute
from bayesdeck.kernel.graph.expression import Expr, ancestors

# A value for each symbol, shaped (draws, size); a scalar has size 1.
Bindings = Mapping[Expr, Floats]

# Numbers in one intermediate array: small enough to stay in a core's cache.
BLOCK_NUMBERS = 1 << 15


class Evaluator:
    """Evaluates the same expressions for one block after another."""

    def __init__(self, roots: Sequence[Expr], by_draw: bool = False) -> None:
        """`by_draw` is slower for matrices, but rounds each draw alike in a block of any size."""
        self._by_draw = by_draw
        self._roots = roots
        self._nodes = ancestors(roots)
        self._last_use = {arg: node for node in self._nodes for arg in node.args}
        for root in roots:
            self._last_use.pop(root, None)
        self.widest = max((node.size for node in self._nodes), default=1)

    def __call__(self, bindings: Bindings) -> list[Floats]:
        """Each result broadcasts to (draws, size); one of data alone has no draws dimension."""
        values: dict[Expr, Floats] = {}
        with np.errstate(all="ignore"):
            for node in self._nodes:
                if node.is_constant:
                    values[node] = node.value
                elif node.op == "symbol":
                    values[node] = bindings[node]
                else:
                    args = [values[arg] for arg in node.args]
                    if self._by_draw and node.op == "matrix_product":
                        values[node] = np.matvec(node.payload, np.ascontiguousarray(args[0]))
                    else:
                        values[node] = compute(node.op, args, node.payload, node.size)
                    for arg in node.args:
                        if self._last_use.get(arg) is node:
                            values.pop(arg, None)
        return [values[root] for root in self._roots]


def evaluate(root: Expr, bindings: Bindings) -> Floats:
    return Evaluator([root])(bindings)[0]


def blocks(count: int, width: int) -> Iterator[slice]:
    """Cut `count` items of `width` numbers each into blocks of bounded size."""
    step = max(1, BLOCK_NUMBERS // max(1, width))
    for start in range(0, count, step):
        yield slice(start, min(start + step, count))
