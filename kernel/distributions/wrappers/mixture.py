"""One of several distributions, chosen by weight."""

from collections.abc import Sequence
from functools import reduce
from math import inf

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import Bounds, Distribution, DistributionError, Shape
from bayesdeck.kernel.distributions.choice import draw_choice
from bayesdeck.kernel.distributions.requirements import Requirement, shares
from bayesdeck.kernel.distributions.stable import added, log_sum
from bayesdeck.kernel.distributions.wrappers.wrapper import Wrapper, log_density_anywhere, moment
from bayesdeck.kernel.graph.evaluate import Bindings
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.functions import Function, log, maximum, minimum, times, where


class Mixture(Wrapper):
    name = "mixture"

    def __init__(self, weights: Sequence[Expr], parts: Sequence[Distribution]) -> None:
        if len(weights) != len(parts) or len(parts) < 2:
            raise DistributionError("mixture needs two or more distributions, and their weights")
        if len({part.discrete for part in parts}) > 1:
            raise DistributionError(
                "mixture cannot mix counts with continuous values; for exact zeros, use hurdle"
            )
        super().__init__(weights, parts)

    def rebuilt(self, own: list[Expr], parts: list[Distribution]) -> Distribution:
        return Mixture(own, parts)

    def bounds(self) -> Bounds:
        lowers, uppers = zip(*(part.bounds() for part in self.parts), strict=True)
        return _outermost(lowers, minimum), _outermost(uppers, maximum)

    def within(self, x: Expr) -> Expr:
        return reduce(maximum, [part.within(x) for part in self.parts])

    def requirements(self) -> list[Requirement]:
        return [*shares("the weights of mixture", self.own), *super().requirements()]

    def log_terms(self, x: Expr) -> list[Expr]:
        density = self._weighted([log_density_anywhere(part, x) for part in self.parts])
        if self.discrete or self.continuous:
            return [density]
        # A mass at x outweighs any density there.
        atom = self.log_atom(x)
        return [where(atom > -inf, atom, density)]

    def log_atom(self, x: Expr) -> Expr:
        return self._weighted([part.log_atom(x) for part in self.parts])

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        return self._weighted([p.log_sf(x) if upper else p.log_cdf(x) for p in self.parts])

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        chosen = draw_choice(rng, shape, self.argument_values(bindings)[: len(self.own)])
        values = np.full(shape, np.nan)
        for number, part in enumerate(self.parts):
            np.copyto(values, part.draw_valid(rng, bindings, shape), where=chosen == number)
        return values

    def mean(self) -> Expr:
        return added(map(times, self.own, (part.mean() for part in self.parts)))

    def mean_between(self, lower: Expr | None, upper: Expr | None) -> Expr:
        mass, weighted = self.log_mass(lower, upper), zip(self.own, self.parts, strict=True)
        return added(moment(log(weight) - mass, part, lower, upper) for weight, part in weighted)

    def _weighted(self, logs: Sequence[Expr]) -> Expr:
        return log_sum(log(weight) + term for weight, term in zip(self.own, logs, strict=True))


def _outermost(ends: Sequence[Expr | None], further: Function) -> Expr | None:
    known = [end for end in ends if end is not None]
    return reduce(further, known) if len(known) == len(ends) else None
