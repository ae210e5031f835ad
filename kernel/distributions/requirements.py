"""What arguments must satisfy, with no test where an expression's form already proves it."""

from dataclasses import dataclass
from enum import StrEnum
from math import prod

from bayesdeck.kernel.graph.expression import Expr, literal
from bayesdeck.kernel.graph.functions import equal, floor


@dataclass(frozen=True, eq=False)
class Requirement:
    text: str
    # 1 where it is met.
    holds: Expr
    # The value to quote when it is not.
    subject: Expr


class Domain(StrEnum):
    REAL = "a number"
    POSITIVE = "positive"
    NON_NEGATIVE = "zero or more"
    PROBABILITY = "between 0 and 1"
    COUNT = "a whole number, zero or more"

    def require(self, what: str, value: Expr) -> list[Requirement]:
        if self is Domain.REAL or (self is Domain.PROBABILITY and _form(value) == "inv_logit"):
            return []
        if self is Domain.PROBABILITY:
            holds = (value >= 0) * (value <= 1)
        elif self is Domain.COUNT:
            holds = (value >= 0) * whole(value)
        elif (signed := _sign_bearer(value)) is None:
            return []
        else:
            value = signed
            holds = value > 0 if self is Domain.POSITIVE else value >= 0
        return [Requirement(f"{what} must be {self}", holds, value)]


def whole(x: Expr) -> Expr:
    return equal(x, floor(x))


def between(x: Expr, lower: Expr | None, upper: Expr | None, closed: bool = True) -> Expr:
    tests = [] if lower is None else [lower <= x if closed else lower < x]
    tests += [] if upper is None else [x <= upper if closed else x < upper]
    return prod(tests, start=literal(1))


def shares(what: str, values: tuple[Expr, ...]) -> list[Requirement]:
    """Probabilities of outcomes of which exactly one occurs."""
    each = [rule for value in values for rule in Domain.NON_NEGATIVE.require(what, value)]
    summed = sum(values[1:], start=values[0])
    return [
        *each,
        Requirement(f"the sum of {what} must be 1", abs(summed - 1) < 1e-6, summed),
    ]


def _form(x: Expr) -> str:
    while x.op in ("gather", "pick", "spread"):
        x = x.args[0]
    return x.op


def _sign_bearer(x: Expr) -> Expr | None:
    """The factor that has x's sign, such as the exposure in exposure · exp(η); None if positive."""
    while x.op in ("multiply", "divide"):
        first, second = x.args
        if _form(second) == "exp":
            x = first
        elif _form(first) == "exp":
            x = second
        else:
            break
    return None if _form(x) in ("exp", "inv_logit") else x
