"""Expressions about a fit: asks, which reduce over draws, and checks, which reduce replicates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.graph.expression import Expr, gather, symbol, symbols_in
from bayesdeck.kernel.graph.model import Observation
from bayesdeck.scenarios.language.axes import Rows
from bayesdeck.scenarios.language.binder import Binder
from bayesdeck.scenarios.language.frames import Frame, LabelFrame
from bayesdeck.scenarios.language.levels import as_recorded
from bayesdeck.scenarios.language.limits import MOST_ANSWERS
from bayesdeck.scenarios.language.operands import Operand
from bayesdeck.scenarios.language.syntax import (
    Call,
    Chain,
    Comparison,
    Definition,
    Index,
    Name,
    Node,
    Observe,
    Unary,
    first_few,
    is_call,
    walk,
    with_children,
)
from bayesdeck.scenarios.language.traversal import CAPITALS, is_reduction, same_row_parts


class Seen(NamedTuple):
    """An observe line, what it became, and its rows if it has a value for each."""

    statement: Observe
    observation: Observation
    frame: Frame | None
    has_values: bool
    # Of a categorical or ordinal outcome that the likelihood numbers from 1.
    levels: Sequence[float | str] | None


@dataclass(frozen=True, eq=False)
class OverDraws:
    """One P, E, SD or Q. `result` stands for it in what surrounds it."""

    call: Call
    argument: Expr
    probability: float | None
    result: Expr


@dataclass(frozen=True, eq=False)
class Question:
    # One for each answer.
    keys: Sequence[str]
    value: Expr
    # Each after those inside it.
    reductions: Sequence[OverDraws]


def question(binder: Binder, seen: Sequence[Seen], node: Node) -> Question:
    reader = _Reader(seen)
    value, frame = reader.read(binder, node)
    if symbols_in(value) - {each.result for each in reader.reductions}:
        is_condition = _is_condition(binder, node) and not reader.reductions
        raise node.at.error(
            f"{node.brief} differs from draw to draw, so it has no one answer.",
            f"Ask for P({node.brief})."
            if is_condition
            else "Put each unknown inside P(condition), E(x), SD(x) or Q(x, q).",
        )
    text, axis = node.at.passage.text.strip(), value.axis
    if axis is None:
        return Question([text], value, reader.reductions)
    if axis.size > MOST_ANSWERS:
        raise node.at.error(
            f"This has {axis.size:,} answers, and the limit is {MOST_ANSWERS:,}.",
            "Reduce it with mean(), max() or the like, or pick one label.",
        )
    by_row = frame is not None and isinstance(axis, Rows)
    labels = frame.rows + 1 if frame and by_row else map(axis.label, range(axis.size))
    return Question([f"{text}[{label}]" for label in labels], value, reader.reductions)


def at_each_draw(binder: Binder, seen: Sequence[Seen], node: Node) -> Expr:
    _refuse_capitals(node)
    return _Reader(seen).read(binder, node)[0]


def statistic(binder: Binder, seen: Sequence[Seen], node: Node) -> tuple[Observation, Expr]:
    """A check, with its outcome standing as the observation's replicate."""
    _refuse_capitals(node)
    value = _Reader(seen).read(binder, _Replicated(binder, seen).rewritten(node))[0]
    used = symbols_in(value)
    checked = [each.observation for each in seen if each.observation.replicate in used]
    if len(checked) != 1:
        names = [each.observation.name for each in seen]
        raise node.at.error(
            f"A check is a statistic of one outcome, and this holds {len(checked) or 'none'}.",
            f"Write it in terms of {' or '.join(names)}, as in mean({names[0]} > 10)."
            if names
            else "The model needs an observe line.",
        )
    if isinstance(value.axis, Rows) or (value.axis and value.axis is checked[0].outcome.axis):
        raise node.at.error(
            f"{node.brief} has a value for each row.", f"Reduce it, as in mean({node.brief})."
        )
    return checked[0], value


def _refuse_capitals(node: Node) -> None:
    for part in walk(node):
        if isinstance(part, Call) and part.function in CAPITALS:
            raise part.at.error(
                f"{part.function}(…) reduces over draws, and here each draw needs its own value.",
                "Put it in the scenario's ask list.",
            )


def _by_spelling(seen: Sequence[Seen]) -> Mapping[str, Seen]:
    found = {}
    for each in reversed(seen):
        outcome = each.statement.outcome
        simulated = isinstance(outcome, Index) and not each.has_values
        found[(outcome.children[0] if simulated else outcome).spelling] = each
    return found


class _Reader:
    """Gives a binder the meaning of `rep` and of the capitals."""

    def __init__(self, seen: Sequence[Seen]) -> None:
        self._seen = _by_spelling(seen)
        self.reductions: list[OverDraws] = []

    def read(self, binder: Binder, node: Node) -> tuple[Expr, Frame | None]:
        frame = _labels_asked_about(binder, node) or binder.rows_of(node)
        return binder.fork(self._meaning).number(node, frame), frame

    def _meaning(self, binder: Binder, node: Node, frame: Frame | None) -> Operand | None:
        if not isinstance(node, Call):
            return None
        if node.function == "rep":
            return self._replicate(node, frame)
        return self._over_draws(binder, node, frame) if node.function in CAPITALS else None

    def _replicate(self, call: Call, frame: Frame | None) -> Operand:
        call.expect("rep(y)", 1, 1)
        seen = self._seen.get(call.arguments[0].spelling)
        if seen is None:
            names = first_few(f"rep({each.observation.name})" for each in self._seen.values())
            raise call.at.error(
                f"{call.arguments[0].brief} is not observed, so it has no replicate.",
                f"Write {names}." if names else "The model needs an observe line.",
            )
        replicate = seen.observation.replicate
        if seen.frame and frame and frame is not seen.frame:
            places = np.searchsorted(seen.frame.rows, frame.rows)
            replicate = gather(replicate, np.minimum(places, replicate.size - 1), frame.axis)
        return replicate if seen.levels is None else as_recorded(replicate, seen.levels)

    def _over_draws(self, binder: Binder, call: Call, frame: Frame | None) -> Expr:
        kind, probability = call.function, None
        count = 2 if kind == "Q" else 1
        call.expect({"P": "P(x > 0)", "Q": "Q(x, 0.9)"}.get(kind, f"{kind}(x)"), count, count)
        argument = binder.number(call.arguments[0], frame)
        if kind == "P" and not _is_condition(binder, call.arguments[0]):
            raise call.arguments[0].at.error(
                f"P takes a condition, and {call.arguments[0].brief} is none.",
                "Compare it with something, as in P(x > 0). For a mean, write E(x).",
            )
        if kind == "Q":
            level = binder.number(call.arguments[1], frame)
            if not (level.is_constant and level.axis is None and 0 < level.value < 1):
                raise call.arguments[1].at.error(
                    "Q takes one probability, above 0 and below 1.", "For 90%, write Q(x, 0.9)."
                )
            probability = float(level.value)
        if argument.size > MOST_ANSWERS and any(is_call(part, "rep") for part in walk(call)):
            raise call.at.error(
                f"{kind} of a replicate is limited to {MOST_ANSWERS:,} rows at a time.",
                f"Reduce over the rows first, as in {kind}(mean(…){' > 0' * (kind == 'P')}).",
            )
        # Once for each label, and not for each of its rows.
        shared = argument.op == "gather" and argument.args[0].size <= argument.size
        source = argument.args[0] if shared else argument
        result = symbol(call.brief, source.axis)
        self.reductions.append(OverDraws(call, source, probability, result))
        return (
            gather(result, argument.payload, argument.axis) if shared and argument.axis else result
        )


def _labels_asked_about(binder: Binder, node: Node) -> LabelFrame | None:
    """`E(p[arm])` has one answer for each arm, though `p[arm]` has a value for each row."""
    scope, keys = binder.scope, set()
    pending = [node]
    while pending:
        part = pending.pop()
        columns = [scope.column(key) for key in part.keys] if isinstance(part, Index) else []
        if isinstance(part, Index) and all(columns) and not scope.per_row(part.base):
            keys.add(tuple(filter(None, columns)))
        elif is_call(part, "rep", "lag", "columns") or (
            isinstance(part, Name) and scope.per_row(part)
        ):
            return None
        else:
            pending.extend(scope.row_parts(part))
    return binder.groups(keys.pop()) if len(keys) == 1 else None


def _is_condition(binder: Binder, node: Node) -> bool:
    while isinstance(node, Name | Index):
        declaration = (
            binder.scope.outline.declared.get(node.name) if isinstance(node, Name) else None
        )
        if isinstance(node, Index):
            node = node.base
        elif declaration is None:
            return False
        else:
            node = declaration.right
    if isinstance(node, Chain):
        return isinstance(node, Comparison) or node.operators[0] in ("and", "or")
    return (isinstance(node, Unary) and node.operator == "not") or is_call(node, "bernoulli")


class _Replicated:
    """Turns each mention of an outcome into `rep` of it, in names such as `residual` too."""

    def __init__(self, binder: Binder, seen: Sequence[Seen]) -> None:
        self._scope, self._outcomes = binder.scope, _by_spelling(seen)
        self._budget = 10_000

    def rewritten(self, node: Node, in_model: bool = False) -> Node:
        self._budget -= 1
        if self._budget < 0:
            raise node.at.error("This check is too involved.", "Write it in terms of the outcome.")
        if node.spelling in self._outcomes:
            return Call(node.at, "rep", (node,), {})
        # In the model, lags and reductions of the outcome are predictors and scales: they are data.
        if is_call(node, "rep") or (in_model and (is_reduction(node) or is_call(node, "lag"))):
            return node
        declaration = (
            self._scope.outline.declared.get(node.name) if isinstance(node, Name) else None
        )
        if isinstance(declaration, Definition) and self._scope.varies_by_row(declaration):
            reached = self._scope.outline.reached(node, into=same_row_parts)
            if any(part.spelling in self._outcomes for part in reached):
                return self.rewritten(declaration.right, in_model=True)
        children = [self.rewritten(child, in_model) for child in node.children]
        return node if children == list(node.children) else with_children(node, children)
