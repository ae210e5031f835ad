"""Distributions with a mass of their own at zero."""

from abc import abstractmethod

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import Bounds, Distribution, DistributionError, Shape
from bayesdeck.kernel.distributions.requirements import Domain, Requirement
from bayesdeck.kernel.distributions.stable import added, log_add, log_complement, log_subtract
from bayesdeck.kernel.distributions.wrappers.truncated import Truncated
from bayesdeck.kernel.distributions.wrappers.wrapper import (
    Wrapper,
    moment,
    only_where,
)
from bayesdeck.kernel.graph.evaluate import Bindings, evaluate
from bayesdeck.kernel.graph.expression import Expr, literal
from bayesdeck.kernel.graph.functions import equal, exp, log, log1m, maximum, minimum, where

ZERO = literal(0)


class _WithZeros(Wrapper):
    def __init__(self, p_zero: Expr, part: Distribution) -> None:
        super().__init__([p_zero], [part])
        self.p_zero, self.part = p_zero, part

    @abstractmethod
    def _log_zero(self) -> Expr:
        """log P(X = 0)."""

    @abstractmethod
    def _log_weight(self) -> list[Expr]:
        """Terms of the log of the factor on the part's density away from zero."""

    @abstractmethod
    def _draw_part(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats: ...

    @property
    def continuous(self) -> bool:
        return False

    def rebuilt(self, own: list[Expr], parts: list[Distribution]) -> Distribution:
        return type(self)(own[0], parts[0])

    def bounds(self) -> Bounds:
        low, high = self.part.bounds()
        return None if low is None else minimum(low, 0), None if high is None else maximum(high, 0)

    def within(self, x: Expr) -> Expr:
        return maximum(equal(x, 0), self.part.within(x))

    def requirements(self) -> list[Requirement]:
        rules = Domain.PROBABILITY.require(f"the p_zero of {self.name}", self.p_zero)
        return [*rules, *super().requirements()]

    def log_terms(self, x: Expr) -> list[Expr]:
        is_zero = equal(x, 0)
        elsewhere = only_where(1 - is_zero, [*self._log_weight(), *self.part.log_terms(x)])
        return [where(is_zero, self._log_zero(), 0.0), *elsewhere]

    def log_atom(self, x: Expr) -> Expr:
        elsewhere = added([*self._log_weight(), self.part.log_atom(x)])
        return where(equal(x, 0), self._log_zero(), elsewhere)

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        tail = self.part.log_sf(x) if upper else self.part.log_cdf(x)
        weight = added(self._log_weight())
        others = tail if self.part.continuous else log_subtract(tail, self.part.log_atom(ZERO))
        with_zero = log_add(self._log_zero(), weight + others)
        return where(x < 0 if upper else x >= 0, with_zero, weight + tail)

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        is_zero = rng.random(shape) < evaluate(self.p_zero, bindings)
        return np.where(is_zero, 0.0, self._draw_part(rng, bindings, shape))

    def mean(self) -> Expr:
        return exp(added(self._log_weight())) * self.part.mean()

    def mean_between(self, lower: Expr | None, upper: Expr | None) -> Expr:
        log_weight = added(self._log_weight()) - self.log_mass(lower, upper)
        return moment(log_weight, self.part, lower, upper)


class ZeroInflated(_WithZeros):
    """Zero with probability `p_zero`, else a value of the part, which may be zero too."""

    name = "zero_inflated"

    def _log_zero(self) -> Expr:
        if self.part.continuous:
            return log(self.p_zero)
        return log_add(log(self.p_zero), log1m(self.p_zero) + self.part.log_atom(ZERO))

    def _log_weight(self) -> list[Expr]:
        return [log1m(self.p_zero)]

    def _draw_part(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        return self.part.draw_valid(rng, bindings, shape)


class Hurdle(_WithZeros):
    """Zero with probability `p_zero`, else a value of the part other than zero."""

    name = "hurdle"

    def __init__(self, p_zero: Expr, part: Distribution) -> None:
        if not (part.discrete or part.continuous):
            raise DistributionError("hurdle replaces the zeros of what it wraps; use just one")
        super().__init__(p_zero, part)

    def _log_zero(self) -> Expr:
        return log(self.p_zero)

    def _log_weight(self) -> list[Expr]:
        if self.part.continuous:
            return [log1m(self.p_zero)]
        return [log1m(self.p_zero), -log_complement(self.part.log_atom(ZERO))]

    def _draw_part(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        part = Truncated(self.part, literal(1)) if self.discrete else self.part
        return part.draw_valid(rng, bindings, shape)
