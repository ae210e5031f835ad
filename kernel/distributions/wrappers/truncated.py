"""A distribution held between bounds, which are themselves possible values."""

from math import inf

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.distributions.base import Bounds, Distribution, Shape, narrowed
from bayesdeck.kernel.distributions.bounded import UNIFORM
from bayesdeck.kernel.distributions.requirements import Requirement, between
from bayesdeck.kernel.distributions.stable import ceiling
from bayesdeck.kernel.distributions.wrappers.wrapper import Wrapper
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator, evaluate
from bayesdeck.kernel.graph.expression import Axis, Expr, common_axis, symbol
from bayesdeck.kernel.graph.functions import floor, where

# Drawing again is cheaper than inverting the CDF, while a round settles this share of the rest.
_WORTH_REDRAWING = 0.02
# A few stragglers may all fail by chance, so a round makes at least this many tries in all.
_LEAST_TRIES = 2048


class Truncated(Wrapper):
    name = "truncated"
    takes_improper = True

    def __init__(
        self, part: Distribution, lower: Expr | None = None, upper: Expr | None = None
    ) -> None:
        super().__init__([end for end in (lower, upper) if end is not None], [part])
        self.part, self.lower, self.upper = part, lower, upper
        low, high = self.bounds()
        # Flat between two bounds is uniform.
        self._whole = part if part.proper or low is None or high is None else UNIFORM.of(low, high)
        self.proper = self._whole.proper

    def rebuilt(self, own: list[Expr], parts: list[Distribution]) -> Distribution:
        lower = None if self.lower is None else own[0]
        return Truncated(parts[0], lower, None if self.upper is None else own[-1])

    def bounds(self) -> Bounds:
        lower, upper = self.lower, self.upper
        if self.discrete:
            lower = None if lower is None else ceiling(lower)
            upper = None if upper is None else floor(upper)
        return narrowed(self.part.bounds(), lower, upper)

    def within(self, x: Expr) -> Expr:
        return self.part.within(x) * between(x, self.lower, self.upper)

    def requirements(self) -> list[Requirement]:
        low, high = self.bounds()
        if low is None or high is None:
            return super().requirements()
        text = "the upper bound must be above the lower, within the distribution's support"
        room = low <= high if self.discrete else low < high
        return [*super().requirements(), Requirement(text, room, high)]

    def log_terms(self, x: Expr) -> list[Expr]:
        terms = self._whole.log_terms(x)
        return [*terms, -self._log_kept()] if self.part.proper else terms

    def log_atom(self, x: Expr) -> Expr:
        return where(self.within(x), self._whole.log_atom(x) - self._log_kept(), -inf)

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        if upper:
            return self._whole.log_mass(x, self.upper, above=True) - self._log_kept()
        return self._whole.log_mass(self.lower, x) - self._log_kept()

    def mean(self) -> Expr:
        return self._whole.mean_between(self.lower, self.upper)

    def mean_between(self, lower: Expr | None, upper: Expr | None) -> Expr:
        return self._whole.mean_between(*narrowed((self.lower, self.upper), lower, upper))

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        low = -inf if self.lower is None else evaluate(self.lower, bindings)
        high = inf if self.upper is None else evaluate(self.upper, bindings)
        values = self._whole.draw_valid(rng, bindings, shape)
        pending = (values < low) | (values > high)
        count, before = int(pending.sum()), inf
        while 0 < count < (1 - _WORTH_REDRAWING) * before:
            tries = (max(1, _LEAST_TRIES // count), count)
            again = self._whole.at(bindings, pending).draw_valid(rng, {}, tries)
            least, most = (np.broadcast_to(end, shape)[pending] for end in (low, high))
            first = ((again >= least) & (again <= most)).argmax(axis=0)
            values[pending] = again[first, np.arange(count)]
            pending = (values < low) | (values > high)
            count, before = int(pending.sum()), count
        if count:
            values[pending] = quantile(self.at(bindings, pending), rng.random(count))
        return values

    def _log_kept(self) -> Expr:
        return self._whole.log_mass(self.lower, self.upper)


def quantile(fixed: Distribution, probability: Floats) -> Floats:
    """The least x whose CDF reaches `probability`, for a distribution whose arguments are data.

    It bisects the floats in their order, so 64 steps find x to its last bit at any scale.
    """
    x = symbol("x", common_axis(fixed.arguments) or Axis("probabilities", probability.size))
    log_cdf, target = Evaluator([fixed.log_cdf(x)]), np.log(probability)
    largest = np.array(np.finfo(np.float64).max).view(np.int64)
    low, high = np.full(probability.size, -largest), np.full(probability.size, largest)

    def number(rank: Indices) -> Floats:
        return np.copysign(np.abs(rank).view(np.float64), rank)

    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        reached = log_cdf({x: number(middle)})[0] >= target
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return np.where(high == largest, np.nan, number(high))
