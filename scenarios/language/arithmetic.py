"""Operators on numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.graph.expression import Axis, Expr, apply, data, literal, matrix_product
from bayesdeck.kernel.graph.functions import equal, floor, inv_logit, maximum
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.language.axes import aligned, describe
from bayesdeck.scenarios.language.frames import Frame
from bayesdeck.scenarios.language.operands import Matrix
from bayesdeck.scenarios.language.syntax import Chain, Comparison, Node, Number, Span, Unary

if TYPE_CHECKING:
    from bayesdeck.scenarios.language.binder import Binder

# The places at which a value counts, and so must be finite.
EVERYWHERE, NOWHERE = literal(1), literal(0)
_OPERATIONS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}


def signed(binder: Binder, node: Unary, frame: Frame | None) -> Expr:
    if node.operator == "not":
        return equal(binder.number(node.operand, frame), 0)
    operand = binder.number(node.operand, frame)
    return -operand if node.operator == "-" else operand


def chained(binder: Binder, node: Chain, frame: Frame | None) -> Expr:
    if node.operators[0] == "@":
        return _matrix_product(binder, node, frame)
    if node.operators[0] in ("and", "or"):
        return _logical(binder, node, frame)
    first = node.operands[0]
    result = binder.number(first, frame)
    for operator, operand in zip(node.operators, node.operands[1:], strict=True):
        # A square is a product, which is far cheaper than a power.
        squares = operator == "**" and is_typed(operand, 2)
        right = literal(2) if squares else binder.number(operand, frame)
        pair = aligned(operand.at, [result, right])
        stable = _stable(node, pair) if operand is node.operands[1] else None
        if stable is None:
            at = first.at.through(operand.at)
            result = binder.finite(at, _operate(operator, *pair), pair, frame)
            if operator in "/%" and right.is_constant:
                binder.finite(at, 1 / right, [right], frame)
        else:
            result = stable
    return result


def truth(binder: Binder, node: Node, frame: Frame | None) -> Expr:
    """1 where an expression is not 0."""
    value = binder.number(node, frame)
    return value if isinstance(node, Comparison) else 1 - equal(value, 0)


def is_typed(node: Node, number: float) -> bool:
    return isinstance(node, Number) and node.value == number


def added_to_one(node: Node) -> Node | None:
    """The x of `1 + x` or `x + 1`."""
    if isinstance(node, Chain) and node.operators == ("+",):
        for one, other in (node.operands, node.operands[::-1]):
            if is_typed(one, 1):
                return other
    return None


def not_finite(
    at: Span, axis: Axis | None, place: int, operands: Sequence[Expr], frame: Frame | None
) -> InputError:
    given = " and ".join(f"{x.value.flat[place if x.axis else 0]:g}" for x in operands)
    cause = f"{' '.join(at.text.split())[:80]} is not a finite number: it is given {given}"
    if frame is None or axis is not frame.axis:
        return at.error(f"{cause}.", "Keep its arguments within their range.")
    return at.error(
        f"{cause} on {frame.mention(place)}.",
        "Mend the data, leave such rows out with the scenario's where key, or give them a value "
        "of their own, as in where(x > 0, log(x), 0).",
    )


def _operate(operator: str, left: Expr, right: Expr) -> Expr:
    if operator != "%":
        return apply(_OPERATIONS[operator], left, right)
    if left.is_constant and right.is_constant:
        with np.errstate(all="ignore"):
            return data(np.mod(left.value, right.value), left.axis or right.axis)
    return left - right * floor(left / right)


def _stable(node: Chain, pair: Sequence[Expr]) -> Expr | None:
    """Inverse logits written out, or taken from 1, round to 0 or 1 unless they are recognised."""
    first, second = node.operands[:2]
    right = pair[1]
    if node.operators[0] == "-" and is_typed(first, 1) and right.op == "inv_logit":
        return inv_logit(-right.args[0])
    if node.operators[0] == "/" and right.op == "add" and (term := added_to_one(second)):
        growth = next(part for part in right.args if not part.is_constant)
        if growth.op == "exp" and is_typed(first, 1):
            return inv_logit(-growth.args[0])
        if growth.op == "exp" and first.spelling == term.spelling:
            return inv_logit(growth.args[0])
    return None


def _logical(binder: Binder, node: Chain, frame: Frame | None) -> Expr:
    result = truth(binder, node.operands[0], frame)
    for operand in node.operands[1:]:
        with binder.only_where(result if node.operators[0] == "and" else 1 - result):
            left, right = aligned(operand.at, [result, truth(binder, operand, frame)])
        result = left * right if node.operators[0] == "and" else maximum(left, right)
    return result


def _matrix_product(binder: Binder, node: Chain, frame: Frame | None) -> Expr:
    left, right = node.operands[:2]
    matrix = binder.value(left, frame)
    if not isinstance(matrix, Matrix) or len(node.operands) > 2:
        raise node.at.error(
            "@ takes a matrix of columns on its left.",
            'Write X = columns("x*"), b[X] ~ normal(0, 1) and X @ b.',
        )
    vector = binder.number(right, frame)
    if vector.axis is not matrix.columns:
        raise right.at.error(
            f"{right.brief} is {describe(vector.axis)}, but @ needs one for each column of "
            f"{left.brief}.",
            f"Declare it as b[{left.brief}] ~ ….",
        )
    return matrix_product(matrix.values, vector, matrix.rows)
