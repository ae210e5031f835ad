"""Comparisons of numbers and of text, each worth 0 or 1."""

from __future__ import annotations

import re
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.graph.expression import Expr, data
from bayesdeck.kernel.graph.functions import equal, maximum
from bayesdeck.scenarios.errors import InputError, nearest
from bayesdeck.scenarios.language.axes import aligned
from bayesdeck.scenarios.language.frames import Frame
from bayesdeck.scenarios.language.operands import (
    Choice,
    Column,
    Items,
    NamedList,
    Operand,
    Words,
    label_of,
)
from bayesdeck.scenarios.language.syntax import Comparison, Node, first_few

if TYPE_CHECKING:
    from bayesdeck.scenarios.language.binder import Binder

Side = tuple[Node, Operand]


def compared(binder: Binder, node: Comparison, frame: Frame | None) -> Expr:
    _refuse_unquoted_labels(binder, node)
    sides = [(operand, binder.value(operand, frame)) for operand in node.operands]
    tests = [
        _pair(binder, operator, left, right)
        for operator, (left, right) in zip(node.operators, pairwise(sides), strict=True)
    ]
    first, *rest = aligned(node.at, tests)
    for test in rest:
        first = first * test
    return first


def as_words(operand: Operand) -> Words | None:
    """The labels of whatever can be read as labels."""
    if isinstance(operand, Column):
        names = operand.frame.sheet.labels(operand.name).names
        return Words(operand.frame.codes(operand.name), names, operand.frame.axis)
    if isinstance(operand, NamedList):
        names = [label_of(element) for element in operand.elements]
        return Words(np.arange(len(names)), names, operand.axis)
    return operand if isinstance(operand, Words) else None


def never_held(node: Node, text: str, owner: str, labels: list[str]) -> InputError:
    meant = nearest(text, labels[:10_000])
    hint = f'Did you mean "{meant}"? ' if meant else ""
    return node.at.error(f'{owner} has no label "{text}".', f"{hint}It has {first_few(labels)}.")


def _refuse_unquoted_labels(binder: Binder, node: Comparison) -> None:
    scope = binder.scope
    for name in filter(scope.is_undefined, node.operands):
        for column in filter(None, map(scope.column, node.operands)):
            assert scope.table is not None
            if not scope.is_row_number(column) and name.brief in scope.table.labels(column).names:
                raise name.at.error(
                    f"{name.brief} is a label of {column}, so it needs quotes.",
                    f'Write "{name.brief}".',
                )


def _pair(binder: Binder, operator: str, left: Side, right: Side) -> Expr:
    if operator == "in":
        return _among(binder, left, right)
    left, right = _dated(binder, left, right[1]), _dated(binder, right, left[1])
    if _is_text(binder, left[1], right[1]):
        if operator not in ("==", "!="):
            raise left[0].at.error(
                f"Text has no order, so {operator} cannot compare it.",
                'Use == or !=, or list the labels: x in ["a", "b"].',
            )
        same = _same_text(binder, left, right)
    else:
        a, b = aligned(right[0].at, [binder.as_number(x, node) for node, x in (left, right)])
        if operator not in ("==", "!="):
            return {"<": a.__lt__, "<=": a.__le__, ">": a.__gt__, ">=": a.__ge__}[operator](b)
        same = equal(a, b)
    return same if operator == "==" else 1 - same


def _among(binder: Binder, left: Side, right: Side) -> Expr:
    node, choices = right
    if isinstance(choices, NamedList):
        elements = choices.elements
        choices = Items([Words.single(x) if isinstance(x, str) else data(x) for x in elements])
    if not isinstance(choices, Items) or not choices.items:
        raise node.at.error("in takes a list.", 'Write x in ["a", "b"].')
    first, *rest = aligned(node.at, [_pair(binder, "==", left, (node, x)) for x in choices.items])
    for test in rest:
        first = maximum(first, test)
    return first


def _dated(binder: Binder, side: Side, other: Operand) -> Side:
    """Text beside a column of dates is a date, in the same days since 1970."""
    node, operand = side
    if not (isinstance(operand, Words) and isinstance(other, Column) and operand.axis is None):
        return side
    if not binder.scope.is_date(other.name):
        return side
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", operand.names[0]):
            return node, data((date.fromisoformat(operand.names[0]) - date(1970, 1, 1)).days)
    except ValueError:
        pass
    raise node.at.error(f'"{operand.names[0]}" is not a date.', 'Write it as "2024-01-31".')


def _is_text(binder: Binder, *operands: Operand) -> bool:
    if any(
        isinstance(x, Words | Choice) or (isinstance(x, NamedList) and x.is_text) for x in operands
    ):
        return True
    return all(isinstance(x, Column) and not binder.scope.is_numeric(x.name) for x in operands)


def _same_text(binder: Binder, left: Side, right: Side) -> Expr:
    for (node, choice), other in ((left, right), (right, left)):
        if isinstance(choice, Choice):
            return _is_level(node, choice, other)
    first, second = as_words(left[1]), as_words(right[1])
    if first is None or second is None:
        node = left[0] if first is None else right[0]
        raise node.at.error(
            f"{node.brief} is a number, so it cannot be compared with text.", "Drop the quotes."
        )
    if first.axis and second.axis:
        aligned(right[0].at, [data(0, first.axis), data(0, second.axis)])
    for side, other in ((left, right), (right, left)):
        if isinstance(other[1], Words):
            _check_held(binder, side, other[0], other[1].names[0])
    if len(first.names) < len(second.names):
        first, second = second, first
    code_of = {name: code for code, name in enumerate(second.names)}
    translated = np.array([*(code_of.get(name, -2) for name in first.names), -2])
    same = translated[first.codes] == second.codes
    axis = first.axis or second.axis
    return data(same if axis else same[0], axis)


def _is_level(node: Node, choice: Choice, other: Side) -> Expr:
    words = as_words(other[1])
    if words is None:
        raise other[0].at.error(
            f"{node.brief} is text, and {other[0].brief} is not.", "Compare it with a level."
        )
    if words.axis is None and words.names[0] not in choice.levels:
        raise never_held(other[0], words.names[0], node.brief, list(choice.levels))
    number_of = {level: number for number, level in enumerate(choice.levels, 1)}
    numbers = np.array([*(number_of.get(name, 0) for name in words.names), 0])[words.codes]
    level = data(numbers if words.axis else numbers[0], words.axis)
    return equal(*aligned(other[0].at, [choice.number, level]))


def _check_held(binder: Binder, side: Side, node: Node, text: str) -> None:
    """A misspelt label would be false in every row, and so would one in a file to predict."""
    operand = side[1]
    if isinstance(operand, NamedList) and text not in map(label_of, operand.elements):
        raise never_held(node, text, operand.name, list(map(label_of, operand.elements)))
    if not isinstance(operand, Column):
        return
    assert binder.scope.table is not None
    if binder.scope.is_row_number(operand.name):
        raise node.at.error(
            "row is a number, so it cannot be compared with text.", "Drop the quotes."
        )
    known = binder.scope.table.labels(operand.name).names
    if text not in known:
        raise never_held(node, text, f"The column {operand.name}", list(known))
    sheet = operand.frame.sheet
    if sheet.table is not binder.scope.table:
        labels, familiar = sheet.labels(operand.name), set(known)
        strange = np.array([*(name not in familiar for name in labels.names), False])
        codes = operand.frame.codes(operand.name)
        if strange[codes].any():
            place = int(strange[codes].argmax())
            raise InputError(
                f'The fitted data never have "{labels.names[codes[place]]}" in this column, so the '
                "model has nothing to say of it.",
                f"Use one of {first_few(known)}.",
                operand.frame.place(place, operand.name),
            )
