"""The levels of a categorical or ordinal outcome, which its likelihood numbers from 1."""

from collections.abc import Sequence

import numpy as np

from bayesdeck.kernel.distributions.stable import added
from bayesdeck.kernel.graph.expression import Expr, data
from bayesdeck.kernel.graph.functions import equal
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.language.axes import Groups, ListElements
from bayesdeck.scenarios.language.binder import Binder
from bayesdeck.scenarios.language.comparisons import as_words
from bayesdeck.scenarios.language.frames import Frame
from bayesdeck.scenarios.language.operands import (
    Choice,
    Items,
    NamedList,
    Operand,
    Words,
    label_of,
)
from bayesdeck.scenarios.language.scope import Scope
from bayesdeck.scenarios.language.syntax import (
    Call,
    Node,
    Observe,
    first_few,
)
from bayesdeck.scenarios.language.traversal import same_row_parts, uncensored

CHOICES = ("categorical", "ordered_logistic")


def levels_of(
    binder: Binder, observe: Observe, frame: Frame | None
) -> Sequence[float | str] | None:
    """What a categorical or ordinal outcome's values stand for, where they are not 1, 2, …."""
    call = uncensored(observe)
    if not isinstance(call, Call) or call.function not in CHOICES:
        return None
    if "levels" in call.keywords:
        return _listed_levels(call.keywords["levels"], binder.value(call.keywords["levels"], frame))
    shares = binder.value(call.arguments[0], frame)
    axis = shares.axis if isinstance(shares, Expr) and call.function == "categorical" else None
    own = isinstance(axis, Groups) and axis.columns == (binder.scope.column(observe.outcome),)
    if isinstance(axis, ListElements) and axis.labels:
        levels = binder.scope.values[axis.name]
        assert isinstance(levels, tuple)
        return levels
    return axis.labels if axis and own else None


def as_recorded(number: Expr, levels: Sequence[float | str]) -> Operand:
    """A level's number, as the level that the data would show."""
    try:
        values = [data(float(level)) for level in levels]
    except ValueError:
        return Choice(number, [label_of(level) for level in levels])
    return added(equal(number, k) * value for k, value in enumerate(values, 1))


def _listed_levels(node: Node, operand: Operand) -> Sequence[float | str]:
    levels: list[float | str] = list(operand.elements) if isinstance(operand, NamedList) else []
    for item in operand.items if isinstance(operand, Items) else ():
        if isinstance(item, Words) and item.axis is None:
            levels.append(item.names[0])
        elif isinstance(item, Expr) and item.is_constant and item.axis is None:
            levels.append(float(item.value))
        else:
            levels = []
            break
    if not levels or len(set(map(label_of, levels))) < len(levels):
        raise node.at.error(
            "levels= takes a list of different labels or numbers.",
            'Write levels=["low", "middle", "high"].',
        )
    return levels


def numbered(
    binder: Binder,
    observe: Observe,
    operand: Operand,
    levels: Sequence[float | str],
    frame: Frame | None,
) -> Expr:
    call = uncensored(observe)
    assert isinstance(call, Call)
    given = len(binder.components(call.arguments[-1], frame))
    if len(levels) != given + (call.function == "ordered_logistic"):
        noun, needed = ("probabilities", 0) if call.function == "categorical" else ("cut points", 1)
        raise call.at.error(
            f"There are {len(levels)} levels and {given} {noun}.",
            f"Give {len(levels) - needed} {noun}, or list other levels.",
        )
    words = as_words(operand) if any(isinstance(level, str) for level in levels) else None
    if words is None:
        values = binder.as_number(operand, observe.outcome)
        distinct, codes = np.unique(np.atleast_1d(values.value), return_inverse=True)
        words = Words(codes, [label_of(value) for value in distinct.tolist()], values.axis)
    number_of = {label_of(level): number for number, level in enumerate(levels, 1)}
    numbers = np.array([number_of.get(name, 0) for name in words.names])[words.codes]
    if not numbers.all():
        place = int(numbers.argmin())
        cause = f'"{words.names[words.codes[place]]}" is not among the levels.'
        remedy = f"They are {first_few(number_of, 12)}. Correct it, or list it too."
        in_rows = frame if frame and words.axis is frame.axis else None
        raise bad_value(binder.scope, observe, cause, remedy, in_rows, place)
    return data(numbers if words.axis else numbers[0], words.axis)


def bad_value(
    scope: Scope, observe: Observe, cause: str, remedy: str, rows: Frame | None, place: int
) -> InputError:
    if rows is None:
        return observe.outcome.at.error(cause, remedy)
    columns = scope.columns_in(observe.outcome, into=same_row_parts)
    return InputError(cause, remedy, rows.place(place, columns[0] if columns else None))
