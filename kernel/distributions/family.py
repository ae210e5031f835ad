"""A named family, as one entry from which everything else about it follows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import (
    Bounds,
    Distribution,
    DistributionError,
    LocationScale,
    Shape,
)
from bayesdeck.kernel.distributions.requirements import Domain, Requirement
from bayesdeck.kernel.graph.evaluate import Bindings
from bayesdeck.kernel.graph.expression import Expr, Operand, common_axis, literal
from bayesdeck.kernel.graph.functions import Function, exp, maximum, times


@dataclass(frozen=True, eq=False)
class Family:
    """Each function takes the family's arguments last, after what its comment names."""

    name: str
    domains: Mapping[str, Domain]
    # (x): the terms of the log density. One that holds lgamma stands apart from the rest.
    terms: Callable[..., Sequence[Operand]]
    # (rng, shape), with the arguments as arrays. An improper family has no draw and no tails.
    draw: Callable[..., Any] | None = None
    # (x), inside the support.
    log_cdf: Callable[..., Expr] | None = None
    log_sf: Callable[..., Expr] | None = None
    mean: Callable[..., Expr] | None = None
    # (member, lower, upper), where None is no bound.
    mean_between: Callable[..., Expr] | None = None
    bounds: Callable[..., tuple[Operand | None, Operand | None]] = lambda *_: (None, None)
    closed: bool = True
    discrete: bool = False
    # What the arguments must satisfy together.
    relations: Callable[..., list[Requirement]] = lambda *_: []
    location_scale: Callable[..., LocationScale] | None = None

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.domains)

    def of(self, *arguments: Operand) -> Distribution:
        if len(arguments) != len(self.domains):
            raise DistributionError(f"write {self.name}({', '.join(self.domains)})")
        return Member(self, tuple(map(literal, arguments)))


def by_size_bias(
    biased: Callable[..., Distribution], scale: Function = lambda x, *_: x
) -> Function:
    """`mean_between` for a family whose x · f(x) / mean is the density of `biased`, at scale(x)."""

    def mean_between(member: Member, lower: Expr | None, upper: Expr | None, *a: Expr) -> Expr:
        ends = [None if end is None else scale(maximum(end, 0), *a) for end in (lower, upper)]
        share = biased(*a).log_mass(ends[0], ends[1]) - member.log_mass(lower, upper)
        return times(member.mean(), exp(share))

    return mean_between


class Member(Distribution):
    """A family with its arguments."""

    def __init__(self, family: Family, arguments: tuple[Expr, ...]) -> None:
        common_axis(arguments)
        self.family, self.name, self.arguments = family, family.name, arguments
        self.discrete, self.closed = family.discrete, family.closed
        self.proper = family.draw is not None

    def with_arguments(self, arguments: Sequence[Expr]) -> Distribution:
        return self.family.of(*arguments)

    def bounds(self) -> Bounds:
        lower, upper = self.family.bounds(*self.arguments)
        return None if lower is None else literal(lower), None if upper is None else literal(upper)

    def requirements(self) -> list[Requirement]:
        rules = self.family.relations(*self.arguments)
        for (name, domain), value in zip(self.family.domains.items(), self.arguments, strict=True):
            rules += domain.require(f"the {name} of {self.name}", value)
        return rules

    def log_terms(self, x: Expr) -> list[Expr]:
        return [literal(term) for term in self.family.terms(x, *self.arguments)]

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        tail = self.family.log_sf if upper else self.family.log_cdf
        assert tail is not None
        return tail(x, *self.arguments)

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        if self.family.draw is None:
            raise DistributionError(f"{self.name} is improper, so nothing can be drawn from it")
        values = self.family.draw(rng, shape, *self.argument_values(bindings))
        return np.asarray(values, dtype=np.float64)

    def mean(self) -> Expr:
        return self.family.mean(*self.arguments) if self.family.mean else literal(nan)

    def mean_between(self, lower: Expr | None, upper: Expr | None) -> Expr:
        mean = self.family.mean_between
        return mean(self, lower, upper, *self.arguments) if mean else literal(nan)

    def location_scale(self) -> LocationScale | None:
        split = self.family.location_scale
        return split(*self.arguments) if split else None
