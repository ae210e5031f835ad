"""A distribution held between bounds, which are themselves possible values."""

from collections.abc import Callable
from math import inf

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.distributions.base import Bounds, Distribution, DistributionError, Shape
from bayesdeck.kernel.distributions.requirements import Requirement
from bayesdeck.kernel.distributions.stable import LOG_2, log_subtract
from bayesdeck.kernel.distributions.wrappers.wrapper import (
    Wrapper,
    ceiling,
    log_at_least,
    log_below,
)
from bayesdeck.kernel.graph.evaluate import Bindings, evaluate
from bayesdeck.kernel.graph.expression import Axis, Expr, common_axis, data, literal
from bayesdeck.kernel.graph.functions import floor, log, maximum, minimum, where

# Drawing again is far cheaper than inverting the CDF, while it succeeds this often.
_WORTH_REDRAWING = 0.02


class Truncated(Wrapper):
    name = "truncated"
    takes_improper = True

    def __init__(
        self, part: Distribution, lower: Expr | None = None, upper: Expr | None = None
    ) -> None:
        super().__init__([end for end in (lower, upper) if end is not None], [part])
        self.part, self.lower, self.upper = part, lower, upper
        # Flat between two bounds is uniform.
        self.proper = part.proper or None not in self.bounds()

    def rebuilt(self, own: list[Expr], parts: list[Distribution]) -> Distribution:
        lower = None if self.lower is None else own[0]
        return Truncated(parts[0], lower, None if self.upper is None else own[-1])

    def bounds(self) -> Bounds:
        low, high = self.part.bounds()
        if self.lower is not None:
            lower = ceiling(self.lower) if self.discrete else self.lower
            low = lower if low is None else maximum(low, lower)
        if self.upper is not None:
            upper = floor(self.upper) if self.discrete else self.upper
            high = upper if high is None else minimum(high, upper)
        return low, high

    def within(self, x: Expr) -> Expr:
        inside = self.part.within(x)
        inside = inside if self.lower is None else inside * (self.lower <= x)
        return inside if self.upper is None else inside * (x <= self.upper)

    def requirements(self) -> list[Requirement]:
        low, high = self.bounds()
        if low is None or high is None:
            return super().requirements()
        text = "the upper bound must be above the lower, within the distribution's support"
        room = low <= high if self.discrete else low < high
        return [*super().requirements(), Requirement(text, room, high)]

    def log_terms(self, x: Expr) -> list[Expr]:
        terms = self.part.log_terms(x)
        return [*terms, -self._log_mass()] if self.proper else terms

    def log_atom(self, x: Expr) -> Expr:
        return where(self.within(x), self.part.log_atom(x) - self._log_mass(), -inf)

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        if not self.part.proper:
            low, high = self._ends()
            return log(high - x if upper else x - low) - self._log_mass()
        if not upper:
            return _log_mass(self.part, self.lower, x) - self._log_mass()
        if self.upper is None:
            return self.part.log_sf(x) - self._log_mass()
        beyond = _log_between(self.part, self.part.log_cdf(x), self.part.log_sf(x), self.upper)
        return beyond - self._log_mass()

    def mean(self) -> Expr | None:
        return None

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        if not self.proper:
            raise DistributionError("flat is improper, so nothing can be drawn from it")
        low, high = (evaluate(end, bindings) for end in self._ends())
        if not self.part.proper:
            return low + (high - low) * rng.random(shape)
        return draw_restricted(
            self.part, rng, bindings, shape, lambda x: (x < low) | (x > high),
            lambda chosen: _draw_by_inversion(self.at(bindings, chosen), rng, int(chosen.sum())),
        )  # fmt: skip

    def _ends(self) -> tuple[Expr, Expr]:
        low, high = self.bounds()
        return literal(-inf) if low is None else low, literal(inf) if high is None else high

    def _log_mass(self) -> Expr:
        if self.part.proper:
            return _log_mass(self.part, self.lower, self.upper)
        low, high = self._ends()
        return log(high - low)


def _log_mass(part: Distribution, lower: Expr | None, upper: Expr | None) -> Expr:
    if lower is None:
        return literal(0) if upper is None else part.log_cdf(upper)
    if upper is None:
        return log_at_least(part, lower)
    return _log_between(part, log_below(part, lower), log_at_least(part, lower), upper)


def _log_between(part: Distribution, before: Expr, after: Expr, upper: Expr) -> Expr:
    """The mass up to `upper` from a point with these log tails, by the tail that has digits."""
    from_left = before < -LOG_2
    return log_subtract(
        where(from_left, part.log_cdf(upper), after), where(from_left, before, part.log_sf(upper))
    )


def draw_restricted(
    part: Distribution,
    rng: np.random.Generator,
    bindings: Bindings,
    shape: Shape,
    refused: Callable[[Floats], Flags],
    invert: Callable[[Flags], Floats],
) -> Floats:
    """Draws of `part`, drawn again where refused. `invert` gives those that keep failing."""
    values = part.draw_valid(rng, bindings, shape)
    pending = refused(values)
    count, before = int(pending.sum()), values.size * 2
    while count and before - count > _WORTH_REDRAWING * before:
        # A few stragglers may all fail by chance, so each round gives them several tries.
        tries = max(1, 256 // count)
        remaining = part.at(bindings, pending)
        candidates = remaining.draw_valid(rng, {}, (tries, count))
        places = np.flatnonzero(pending)
        for candidate in candidates:
            still = pending.flat[places]
            values.flat[places[still]] = candidate[still]
            pending = refused(values)
            if not pending.any():
                break
        count, before = int(pending.sum()), count
    if count:
        values[pending] = invert(pending)
    return values


def _draw_by_inversion(truncated: Distribution, rng: np.random.Generator, count: int) -> Floats:
    assert isinstance(truncated, Truncated)
    return quantile(truncated, rng.random(count))


def quantile(fixed: Distribution, probability: Floats) -> Floats:
    """The least x whose CDF reaches `probability`, for a distribution whose arguments are data.

    It bisects the floats in their order, so 64 steps find x to its last bit at any scale.
    """
    axis = common_axis(fixed.arguments) or Axis("probabilities", probability.size)
    target = np.log(probability)
    largest = np.float64(np.finfo(np.float64).max).view(np.int64)
    low, high = np.full(probability.size, -largest), np.full(probability.size, largest)

    def number(rank: np.typing.NDArray[np.int64]) -> Floats:
        return np.copysign(np.abs(rank).view(np.float64), rank)

    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        reached = fixed.log_cdf(data(number(middle), axis)).value >= target
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return np.where(high == largest, np.nan, number(high))
