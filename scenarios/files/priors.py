"""The numbers and names that a model's priors take as arguments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from bayesdeck.kernel.distributions.catalogue import FAMILIES
from bayesdeck.kernel.distributions.requirements import Domain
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

# Where a knob's label is plainer than the argument's name.
_PLAINER = {"location": "centre", "mu": "log mean", "sigma": "log sd"}
_ROLES = {
    name: {_PLAINER.get(role, role): domain for role, domain in family.domains.items()}
    for name, family in FAMILIES.items()
} | {"lkj": {"eta": Domain.POSITIVE}}
POSITIVE_ROLES = {
    role for roles in _ROLES.values() for role, domain in roles.items() if domain is Domain.POSITIVE
}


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
            roles = iter(_ROLES.get(node.function, ()))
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
