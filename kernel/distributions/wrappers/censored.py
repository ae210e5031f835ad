"""Outcomes of which some are known only to be at least, or at most, their recorded value."""

from collections.abc import Callable
from math import inf

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.distributions.base import (
    Bounds,
    Distribution,
    DistributionError,
    Replicator,
    Shape,
)
from bayesdeck.kernel.distributions.requirements import Requirement
from bayesdeck.kernel.distributions.wrappers.wrapper import Wrapper, only_where
from bayesdeck.kernel.graph.evaluate import Bindings
from bayesdeck.kernel.graph.expression import Expr, literal
from bayesdeck.kernel.graph.functions import equal, where


class Censored(Wrapper):
    """Its draws, tails and mean are those of the value before censoring."""

    name = "censored"

    def __init__(
        self, part: Distribution, right: Expr | None = None, left: Expr | None = None
    ) -> None:
        own = [condition for condition in (right, left) if condition is not None]
        if not own or not all(condition.is_constant for condition in own):
            raise DistributionError("censored needs right= or left=, as a condition on data alone")
        super().__init__(own, [part])
        self.part, self.right, self.left = part, right, left

    def rebuilt(self, own: list[Expr], parts: list[Distribution]) -> Distribution:
        right = None if self.right is None else own[0]
        return Censored(parts[0], right, None if self.left is None else own[-1])

    def bounds(self) -> Bounds:
        return self.part.bounds()

    def within(self, x: Expr) -> Expr:
        low, high = self.bounds()
        inside = self.part.within(x)
        if self.right is not None:
            inside = where(self.right, literal(1) if high is None else x <= high, inside)
        if self.left is not None:
            inside = where(self.left, literal(1) if low is None else x >= low, inside)
        return inside

    def supports(self, x: Expr) -> Expr:
        possible = super().supports(x)
        # Nothing but an atom can be at most the lowest value, or at least the highest.
        for condition, end in zip((self.left, self.right), self.bounds(), strict=True):
            if condition is not None and end is not None and self.continuous:
                possible = possible * where(condition, 1 - equal(x, end), 1.0)
        return possible

    def requirements(self) -> list[Requirement]:
        rules = super().requirements()
        for side, flag in (("right", self.right), ("left", self.left)):
            if flag is not None:
                text = f"the {side}= of censored must be a condition, worth 0 or 1"
                rules.append(Requirement(text, equal(flag, 0) + equal(flag, 1), flag))
        if self.right is not None and self.left is not None:
            sides = self.right + self.left
            rules.append(Requirement("a row may be censored on only 1 side", sides < 2, sides))
        return rules

    def log_terms(self, x: Expr) -> list[Expr]:
        terms = only_where(equal(sum(self.own, start=literal(0)), 0), self.part.log_terms(x))
        if self.right is not None:
            terms.append(where(self.right, self.part.log_at_least(x), 0.0))
        if self.left is not None:
            terms.append(where(self.left, self.part.log_cdf(x), 0.0))
        return terms

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        return self.part.log_tail(x, upper)

    def draw(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        # A row that is only to be predicted need not say whether it was censored.
        return self.part.draw(rng, bindings, shape)

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        return self.part.draw_valid(rng, bindings, shape)

    def mean(self) -> Expr:
        return self.part.mean()

    def mean_between(self, lower: Expr | None, upper: Expr | None) -> Expr:
        return self.part.mean_between(lower, upper)

    def replicator(self, outcome: Expr) -> Replicator:
        censor = self.censoring(outcome)
        return lambda rng, bindings, shape: censor(rng, self.draw(rng, bindings, shape))

    def censoring(self, outcome: Expr) -> Callable[[np.random.Generator, Floats], Floats]:
        """Records (draws, rows) of uncensored values as `outcome` was recorded."""
        recorded = np.atleast_1d(outcome.value)
        sides = [
            (sign, _Limits(sign * recorded, np.broadcast_to(flag.value == 1, recorded.shape)))
            for sign, flag in ((1, self.right), (-1, self.left))
            if flag is not None
        ]

        def censor(rng: np.random.Generator, values: Floats) -> Floats:
            for sign, limits in sides:
                values = sign * np.minimum(sign * values, limits.draw(rng, values.shape))
            return values

        return censor


class _Limits:
    """When each row would have been censored.

    A censored row shows its own limit. Any other shows only that its limit was no earlier than its
    event, so it takes one from the reverse Kaplan–Meier estimate, given that.
    """

    def __init__(self, times: Floats, censored: Flags) -> None:
        known = ~np.isnan(times)
        self._times, self._censored = times, censored & known
        limits, counts = np.unique(times[self._censored], return_counts=True)
        later = known.sum() - np.searchsorted(np.sort(times[known]), limits, side="right")
        with np.errstate(divide="ignore"):
            self._hazard = np.cumsum(-np.log(later / (later + counts)))
        self._first = np.where(known, np.searchsorted(limits, times), 0)
        self._survived = np.append(0.0, self._hazard)[self._first]
        self._limits = np.append(limits, inf)

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        reached = np.searchsorted(self._hazard, self._survived + rng.standard_exponential(shape))
        return np.where(self._censored, self._times, self._limits[reached])
