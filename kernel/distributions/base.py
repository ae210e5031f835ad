"""What the rest of the kernel may ask of a distribution."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import TypeAlias

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.distributions.requirements import Requirement, between, whole
from bayesdeck.kernel.distributions.stable import LOG_2, added, ceiling, log_add, log_subtract
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator
from bayesdeck.kernel.graph.expression import Axis, Expr, common_axis, data, literal, spread
from bayesdeck.kernel.graph.functions import floor, maximum, minimum, where

Shape: TypeAlias = tuple[int, int]
Bounds: TypeAlias = tuple[Expr | None, Expr | None]
Replicator: TypeAlias = Callable[[np.random.Generator, Bindings, Shape], Floats]


class DistributionError(ValueError):
    """A distribution that cannot be built or used so. The text says what to write instead."""


@dataclass(frozen=True)
class InvalidArgument:
    # Such as "the sd of normal must be positive".
    problem: str
    # The first offending value, and its place on `axis`.
    value: float
    axis: Axis | None
    place: int

    def __str__(self) -> str:
        return f"{self.problem}, but is {self.value:g}"


@dataclass(frozen=True, eq=False)
class LocationScale:
    """The value, or its log if `exponentiated`, is location + scale · standard."""

    location: Expr
    scale: Expr
    standard: Distribution
    exponentiated: bool = False


def narrowed(bounds: Bounds, lower: Expr | None, upper: Expr | None) -> Bounds:
    low, high = bounds
    if lower is not None:
        low = lower if low is None else maximum(low, lower)
    if upper is not None:
        high = upper if high is None else minimum(high, upper)
    return low, high


class Distribution(ABC):
    """A distribution of one number, whose arguments may vary along one axis."""

    # A family's name in the model language, or a wrapper's.
    name: str
    # Every expression that it depends on; a family's are in Stan's order.
    arguments: tuple[Expr, ...]
    discrete: bool
    proper: bool = True
    # What a wrapper wraps.
    parts: tuple[Distribution, ...] = ()
    # Whether the ends of the support are themselves possible outcomes.
    closed: bool = True

    @property
    def continuous(self) -> bool:
        """No single value has mass, so that a sampler can move through it."""
        return not self.discrete and all(part.continuous for part in self.parts)

    @abstractmethod
    def with_arguments(self, arguments: Sequence[Expr]) -> Distribution:
        """The same distribution with each of `arguments` replaced."""

    @abstractmethod
    def bounds(self) -> Bounds:
        """The ends of the support; None where it has none."""

    @abstractmethod
    def requirements(self) -> list[Requirement]:
        """What its arguments must satisfy, those of its parts included."""

    @abstractmethod
    def log_terms(self, x: Expr) -> list[Expr]:
        """The terms whose sum is the log density, given valid arguments and x in the support."""

    @abstractmethod
    def log_tail(self, x: Expr, upper: bool) -> Expr:
        """log P(X > x) if `upper`, else log P(X ≤ x), for x inside the support."""

    @abstractmethod
    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        """`draw`, for arguments that meet the requirements."""

    @abstractmethod
    def mean(self) -> Expr:
        """NaN or infinite where the mean does not exist."""

    @abstractmethod
    def mean_between(self, lower: Expr | None, upper: Expr | None) -> Expr:
        """The mean given that lower ≤ X ≤ upper."""

    def location_scale(self) -> LocationScale | None:
        return None

    def log_density(self, x: Expr) -> Expr:
        """Normalised. Never finite where an argument is invalid, such as a negative scale.

        The caller keeps an unknown x within `bounds`, and data within those that are constant, so
        that the compiled density pays for no test of it. Data are tested against unknown bounds.
        """
        conditions = [requirement.holds for requirement in self.requirements()]
        if x.is_constant and not all(end is None or end.is_constant for end in self.bounds()):
            conditions.append(self.within(x))
        guards = [where(condition, 0.0, -inf) for condition in conditions]
        return spread(added([*self.log_terms(x), *guards]), common_axis([x, *self.arguments]))

    def log_cdf(self, x: Expr) -> Expr:
        """log P(X ≤ x), for any x."""
        return self._log_tail_anywhere(x, upper=False)

    def log_sf(self, x: Expr) -> Expr:
        """log P(X > x), for any x."""
        return self._log_tail_anywhere(x, upper=True)

    def log_at_least(self, x: Expr) -> Expr:
        if self.discrete:
            return self.log_sf(ceiling(x) - 1)
        return self.log_sf(x) if self.continuous else log_add(self.log_sf(x), self.log_atom(x))

    def log_below(self, x: Expr) -> Expr:
        if self.discrete:
            return self.log_cdf(ceiling(x) - 1)
        cdf = self.log_cdf(x)
        return cdf if self.continuous else log_subtract(cdf, self.log_atom(x))

    def log_mass(self, lower: Expr | None, upper: Expr | None, above: bool = False) -> Expr:
        """log P(lower ≤ X ≤ upper), or with lower < X if `above`, from the tail that has digits."""
        if lower is None:
            return literal(0) if upper is None else self.log_cdf(upper)
        after = self.log_sf(lower) if above else self.log_at_least(lower)
        if upper is None:
            return after
        before = self.log_cdf(lower) if above else self.log_below(lower)
        from_left = before < -LOG_2
        return log_subtract(
            where(from_left, self.log_cdf(upper), after),
            where(from_left, before, self.log_sf(upper)),
        )

    def log_atom(self, x: Expr) -> Expr:
        """log P(X = x), for any x."""
        if not self.discrete:
            return literal(-inf)
        return where(self.supports(x), added(self.log_terms(x)), -inf)

    def within(self, x: Expr) -> Expr:
        """1 where x lies between the bounds."""
        return between(x, *self.bounds(), self.closed)

    def supports(self, x: Expr) -> Expr:
        """1 where x is a possible outcome."""
        return self.within(x) * (abs(x) < inf) * (whole(x) if self.discrete else 1)

    def invalid_arguments(self) -> list[InvalidArgument]:
        """The requirements that data alone break."""
        broken = []
        for rule in self.requirements():
            if rule.holds.is_constant and not rule.holds.value.all():
                place = int(rule.holds.value.argmin())
                value = np.broadcast_to(rule.subject.value, rule.holds.size)[place]
                broken.append(InvalidArgument(rule.text, float(value), rule.holds.axis, place))
        return broken

    def draw(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        """Random values, shaped (draws, size). NaN where an argument is invalid."""
        with np.errstate(all="ignore"):
            tests = self._validity(bindings)
            if all(test.all() for test in tests):
                return self.draw_valid(rng, bindings, shape)
            valid = np.all([np.broadcast_to(test, shape) for test in tests], axis=0)
            values = np.full(shape, np.nan)
            if count := int(valid.sum()):
                values[valid] = self.at(bindings, valid).draw_valid(rng, {}, (1, count))[0]
            return values

    def replicator(self, outcome: Expr) -> Replicator:
        """Draws replicates as `outcome` was recorded, which differs from `draw` if censored."""
        return self.draw

    def at(self, bindings: Bindings, chosen: Flags) -> Distribution:
        """The distribution at the chosen (draw, place) pairs, as data on an axis of their own."""
        axis = Axis("chosen", int(chosen.sum()))
        return self.with_arguments(
            [
                data(value.item())
                if value.size == 1
                else data(np.broadcast_to(value, chosen.shape)[chosen], axis)
                for value in self.argument_values(bindings)
            ]
        )

    @cached_property
    def argument_values(self) -> Evaluator:
        return Evaluator(self.arguments)

    @cached_property
    def _validity(self) -> Evaluator:
        return Evaluator([requirement.holds for requirement in self.requirements()])

    def _log_tail_anywhere(self, x: Expr, upper: bool) -> Expr:
        if not self.proper:
            raise DistributionError("an improper distribution has no tail probabilities")
        x = floor(x) if self.discrete else x
        tail = self.log_tail(x, upper)
        low, high = self.bounds()
        if low is not None:
            tail = where(x <= low if self.continuous else x < low, 0.0 if upper else -inf, tail)
        if high is not None:
            tail = where(x >= high, -inf if upper else 0.0, tail)
        return tail
