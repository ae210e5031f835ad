"""The functions that an expression may call."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.distributions.stable import added
from bayesdeck.kernel.graph import functions as graph
from bayesdeck.kernel.graph.expression import Expr, data, largest, total
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.language.arithmetic import EVERYWHERE, NOWHERE, added_to_one
from bayesdeck.scenarios.language.axes import MatrixColumns, Rows, aligned
from bayesdeck.scenarios.language.distributions import DISTRIBUTIONS
from bayesdeck.scenarios.language.frames import Frame, LabelFrame
from bayesdeck.scenarios.language.operands import Items, Matrix, Operand
from bayesdeck.scenarios.language.syntax import Call, did_you_mean, is_call, walk
from bayesdeck.scenarios.language.traversal import CAPITALS, REDUCTIONS, is_reduction

if TYPE_CHECKING:
    from bayesdeck.scenarios.language.binder import Binder

_OF_ONE: dict[str, Callable[[Expr], Expr]] = {
    "exp": graph.exp,
    "expm1": graph.expm1,
    "log": graph.log,
    "log1p": graph.log1p,
    "log2": lambda x: graph.log(x) / math.log(2),
    "log10": lambda x: graph.log(x) / math.log(10),
    "sqrt": graph.sqrt,
    "abs": abs,
    "floor": graph.floor,
    "logit": graph.logit,
    "inv_logit": graph.inv_logit,
    "softplus": graph.softplus,
    "normal_cdf": lambda x: graph.exp(graph.log_ndtr(x)),
    "sin": graph.sin,
    "cos": graph.cos,
    "atan": graph.atan,
    "tanh": graph.tanh,
}
_KNOWN_ELSEWHERE = {
    "ln": "log",
    "sigmoid": "inv_logit",
    "expit": "inv_logit",
    "plogis": "inv_logit",
    "logistic": "inv_logit",
    "Phi": "normal_cdf",
    "pnorm": "normal_cdf",
    "ifelse": "where",
    "std": "sd",
    **dict.fromkeys(("p", "Pr", "prob"), "P(condition), in an ask"),
    **dict.fromkeys(("q", "quantile", "median"), "Q(x, 0.5), in an ask"),
    "e": "exp(x), or E(x) in an ask",
    "pow": "x ** y",
    "square": "x ** 2",
}


def called(binder: Binder, call: Call, frame: Frame | None) -> Operand:
    if is_reduction(call):
        return _reduction(binder, call, frame)
    if call.function in _OF_ONE:
        call.expect(f"{call.function}(x)", 1, 1)
        operand = binder.number(call.arguments[0], frame)
        if call.function == "log" and operand.op == "add" and added_to_one(call.arguments[0]):
            return graph.log1p(next(part for part in operand.args if not part.is_constant))
        return binder.finite(call.at, _OF_ONE[call.function](operand), [operand], frame)
    if call.function in _SPECIAL:
        return _SPECIAL[call.function](binder, call, frame)
    raise _unknown(call)


def _unknown(call: Call) -> InputError:
    name = call.function
    if name in REDUCTIONS:
        call.expect(f"{name}(x)", 1, 1)
    if name in (*CAPITALS, "rep"):
        return call.at.error(f"{name}(…) asks about the fit.", "Put it in the scenario's ask list.")
    if name in _KNOWN_ELSEWHERE:
        return call.at.error(f"There is no function {name}.", f"Write {_KNOWN_ELSEWHERE[name]}.")
    if name in DISTRIBUTIONS:
        return call.at.error(
            f"{name}(…) is a distribution, where a number is needed.",
            f"Declare an unknown on a line of its own, as in z ~ {call.brief}, and use z here.",
        )
    known = list(dict.fromkeys([*_OF_ONE, *REDUCTIONS, *_SPECIAL]))
    return call.at.error(
        f"There is no function {name}.",
        f"{did_you_mean(name, known)}The functions are {', '.join(known)}.",
    )


def _reduction(binder: Binder, call: Call, frame: Frame | None) -> Expr:
    call.expect(f"{call.function}(x)", 1, 1)
    if call in binder.reductions:
        return binder.reductions[call]
    argument = call.arguments[0]
    rows = binder.rows_of(argument)
    with binder.counting(EVERYWHERE):
        operand = binder.value(argument, rows)
    if isinstance(operand, Items) and binder.scope.per_row(argument):
        raise argument.at.error(
            f"{call.function} cannot tell whether to reduce this list or its rows.",
            "For each row write max(a, b), min(a, b) or a + b.",
        )
    values = binder.as_number(operand, argument)
    if values.axis is None and not any(is_call(node, "rep") for node in walk(argument)):
        over_draws = {"mean": "E", "sd": "SD"}.get(call.function)
        hint = f" Over draws, ask for {over_draws}({argument.brief})." if over_draws else ""
        raise call.at.error(
            f"{argument.brief} is a single number, so {call.function} has nothing to reduce.",
            f"Lower-case {call.function} works over rows or elements.{hint}",
        )
    if values.size < 2 and call.function in ("sd", "var"):
        raise call.at.error(f"{call.function} needs at least two values.", "Type the scale.")
    binder.reductions[call] = _reduced(call.function, values)
    return binder.reductions[call]


def _reduced(function: str, values: Expr) -> Expr:
    if function in ("max", "min"):
        return largest(values) if function == "max" else -largest(-values)
    if function == "sum":
        return total(values)
    # A count is data like any other, or a longer file would compile again.
    count = data(values.size)
    mean = total(values) / count
    if function == "mean":
        return mean
    variance = total((values - mean) ** 2) / (count - 1)
    return variance if function == "var" else graph.sqrt(variance)


def _extreme(binder: Binder, call: Call, frame: Frame | None) -> Expr:
    call.expect(f"{call.function}(x) or {call.function}(x, y)", 2, len(call.arguments))
    operands = aligned(call.at, [binder.number(argument, frame) for argument in call.arguments])
    return reduce(graph.maximum if call.function == "max" else graph.minimum, operands)


def _where(binder: Binder, call: Call, frame: Frame | None) -> Expr:
    call.expect("where(condition, yes, no)", 3, 3)
    condition = binder.number(call.arguments[0], frame)
    with binder.only_where(condition):
        yes = binder.number(call.arguments[1], frame)
    with binder.only_where(graph.equal(condition, 0)):
        no = binder.number(call.arguments[2], frame)
    return graph.where(*aligned(call.at, [condition, yes, no]))


def _on_rows(call: Call, frame: Frame | None) -> Frame:
    if frame is None or isinstance(frame, LabelFrame):
        raise call.at.error(
            f"{call.function} works on the rows of the data, and here there are none.",
            "Use it in an observe line, or in a name with no index.",
        )
    return frame


def _lag(binder: Binder, call: Call, frame: Frame | None) -> Operand:
    rows = _on_rows(call, frame)
    earlier = rows.sheet.lagged(rows, call)
    if not binder.scope.per_row(call.arguments[0]):
        raise call.at.error(
            f"{call.arguments[0].brief} has no value for each row.", "Give lag a column."
        )
    return binder.value(call.arguments[0], earlier)


def _missing(binder: Binder, call: Call, frame: Frame | None) -> Expr:
    call.expect("missing(x)", 1, 1)
    rows = _on_rows(call, frame)
    with binder.only_where(NOWHERE):
        binder.value(call.arguments[0], rows)
    return data(~rows.sheet.filled(call.arguments[0])[rows.rows], rows.axis)


def _columns(binder: Binder, call: Call, frame: Frame | None) -> Matrix:
    names = binder.scope.matrix_columns(call)
    assert frame is not None
    made = MatrixColumns(f"column_{names[0]}", len(names), names, [(name,) for name in names])
    axis = binder.axes.setdefault(tuple(names), made)
    assert isinstance(axis, MatrixColumns)
    # Filled by column and then turned: far quicker than writing each column with a stride.
    turned = np.empty((len(names), frame.axis.size))
    for place, name in enumerate(names):
        turned[place] = frame.numbers(name)
    return Matrix(turned.T, frame.axis, axis)


def _softmax(binder: Binder, call: Call, frame: Frame | None) -> Operand:
    call.expect("softmax([0, eta_b, eta_c])", 1, 1)
    operand = binder.value(call.arguments[0], frame)
    if isinstance(operand, Items):
        return Items(_shares(binder.components(call.arguments[0], frame)))
    vector = binder.as_number(operand, call.arguments[0])
    if vector.axis is None or isinstance(vector.axis, Rows):
        raise call.at.error("softmax takes a list or a vector.", "Write softmax([0, eta]).")
    if isinstance(frame, LabelFrame) and frame.extends is not None:
        raise call.at.error("softmax has no share for a new label.", "Predict fitted labels only.")
    shifted = vector - largest(vector)
    return graph.exp(shifted - graph.log(total(graph.exp(shifted))))


def _shares(logits: Sequence[Expr]) -> list[Expr]:
    top = reduce(graph.maximum, logits)
    shifted = [logit - top for logit in logits]
    log_total = graph.log(added(map(graph.exp, shifted)))
    return [graph.exp(logit - log_total) for logit in shifted]


_SPECIAL: dict[str, Callable[[Binder, Call, Frame | None], Operand]] = {
    "min": _extreme,
    "max": _extreme,
    "where": _where,
    "lag": _lag,
    "missing": _missing,
    "columns": _columns,
    "softmax": _softmax,
}
