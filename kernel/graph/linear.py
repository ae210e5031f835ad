"""Reading an expression as a sum: of terms, or of data times unknown parts."""

from dataclasses import dataclass

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.expression import Expr, rebuild

# A shared subexpression is walked once for each use, which nesting can make exponential.
_MOST_PARTS = 20_000


def additive_terms(expression: Expr) -> list[tuple[float, Expr]]:
    """(factor, term) pairs whose products add up to the expression."""
    terms: list[tuple[float, Expr]] = []
    pending = [(1.0, expression)]
    while pending:
        factor, node = pending.pop()
        if node.op in ("add", "subtract") and len(terms) < _MOST_PARTS:
            pending.append((factor if node.op == "add" else -factor, node.args[1]))
            pending.append((factor, node.args[0]))
        elif node.op == "negative":
            pending.append((-factor, node.args[0]))
        elif node.op == "multiply" and node.args[0].op == "literal":
            pending.append((factor * node.args[0].payload, node.args[1]))
        else:
            terms.append((factor, node))
    return terms


@dataclass(frozen=True, eq=False)
class LinearForm:
    """offset + Σ coefficient · part. A part is a scalar, a gather or a matrix product."""

    offset: Floats
    terms: list[tuple[Floats, Expr]]


def linear_form(expression: Expr) -> LinearForm | None:
    """None where the rows enter in any other way."""
    offset, terms = np.zeros(()), list[tuple[Floats, Expr]]()
    pending: list[tuple[Floats, Expr | None, Expr]] = [(np.ones(()), None, expression)]
    for _ in range(_MOST_PARTS):
        if not pending:
            return LinearForm(offset, terms)
        coefficient, scalar, node = pending.pop()
        if node.is_constant and scalar is None:
            offset = offset + coefficient * node.value
        elif node.is_constant and scalar is not None:
            terms.append((coefficient * node.value, scalar))
        elif node.axis is None:
            terms.append((coefficient, node if scalar is None else scalar * node))
        elif node.op in ("gather", "matrix_product"):
            scaled = node if scalar is None else rebuild(node, [scalar * node.args[0]])
            terms.append((coefficient, scaled))
        elif node.op in ("add", "subtract"):
            pending.append(
                (coefficient if node.op == "add" else -coefficient, scalar, node.args[1])
            )
            pending.append((coefficient, scalar, node.args[0]))
        elif node.op in ("negative", "spread"):
            sign = -1 if node.op == "negative" else 1
            pending.append((sign * coefficient, scalar, node.args[0]))
        elif node.op == "divide" and node.args[1].is_constant:
            pending.append((coefficient / node.args[1].value, scalar, node.args[0]))
        elif node.op == "multiply":
            factor, rest = sorted(node.args, key=lambda a: (not a.is_constant, a.axis is not None))
            if factor.is_constant:
                pending.append((coefficient * factor.value, scalar, rest))
            elif factor.axis is None:
                pending.append((coefficient, factor if scalar is None else scalar * factor, rest))
            else:
                return None
        else:
            return None
    return None
