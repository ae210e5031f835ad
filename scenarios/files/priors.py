"""The numbers and names that a model's priors take as arguments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from bayesdeck.scenarios.errors import Passage
from bayesdeck.scenarios.language.parser import parse_model
from bayesdeck.scenarios.language.syntax import (
    Call,
    Chain,
    Index,
    Name,
    Node,
    Number,
    Prior,
    Span,
    Unary,
)

# The families themselves load numba, which the first screen cannot wait for.
ARGUMENTS = {
    "normal": ("mean", "sd"),
    "student_t": ("nu", "centre", "scale"),
    "cauchy": ("centre", "scale"),
    "double_exponential": ("centre", "scale"),
    "logistic": ("centre", "scale"),
    "lognormal": ("log mean", "log sd"),
    "exponential": ("rate",),
    "gamma": ("shape", "rate"),
    "inv_gamma": ("shape", "scale"),
    "weibull": ("shape", "scale"),
    "half_normal": ("sd",),
    "half_cauchy": ("scale",),
    "half_student_t": ("nu", "scale"),
    "beta": ("a", "b"),
    "uniform": ("low", "high"),
    "triangular": ("low", "peak", "high"),
    "lkj": ("eta",),
}
POSITIVE_ROLES = {"sd", "log sd", "scale", "nu", "rate", "shape", "a", "b", "eta"}


@dataclass(frozen=True)
class Argument:
    # The unknown whose prior this is.
    subject: str
    # Such as "sd" or "lower". Empty for a part of a longer expression.
    role: str
    # A number as it is written, whole or not, or a name.
    value: float | str
    at: Span


def prior_arguments(model: Passage) -> Iterator[Argument]:
    """In the order of the text."""
    for statement in parse_model(model):
        if isinstance(statement, Prior):
            yield from _arguments(statement.targets[0].name, statement.right, "")


def _arguments(subject: str, node: Node, role: str) -> Iterator[Argument]:
    match node:
        case Number():
            yield Argument(subject, role, _as_written(node), node.at)
        case Unary(operator="-", operand=Number() as number) if "(" not in node.at.text:
            yield Argument(subject, role, -_as_written(number), node.at)
        case Name():
            yield Argument(subject, role, node.name, node.at)
        case Call():
            roles = iter(ARGUMENTS.get(node.function, ()))
            for argument in node.arguments:
                yield from _arguments(subject, argument, next(roles, ""))
            for keyword, argument in node.keywords.items():
                yield from _arguments(subject, argument, keyword)
        case Chain() if set(node.operators) <= {"*", "/"} and role in POSITIVE_ROLES:
            for factor in node.operands:
                yield from _arguments(subject, factor, role)
        case Index():
            # The 2 of b[2] picks an element, and is no setting.
            return
        case _:
            for child in node.children:
                yield from _arguments(subject, child, "")


def _as_written(number: Number) -> float:
    return int(number.value) if number.at.text.isdigit() else number.value
