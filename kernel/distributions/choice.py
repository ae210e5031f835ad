"""One of K outcomes, numbered from 1."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import Bounds, Distribution, DistributionError, Shape
from bayesdeck.kernel.distributions.requirements import Requirement, between, shares
from bayesdeck.kernel.distributions.stable import added, log_complement
from bayesdeck.kernel.graph.evaluate import Bindings
from bayesdeck.kernel.graph.expression import Expr, common_axis, literal
from bayesdeck.kernel.graph.functions import equal, exp, log, softplus, times


def draw_choice(rng: np.random.Generator, shape: Shape, weights: Sequence[Floats]) -> Floats:
    """Which of the weights, counted from 0."""
    remaining, chosen = rng.random(shape) * sum(weights), np.zeros(shape)
    for weight in weights[:-1]:
        remaining -= weight
        chosen += np.heaviside(remaining, 1.0)
    return chosen


class _Choice(Distribution):
    discrete = True
    outcomes: int

    def bounds(self) -> Bounds:
        return literal(1), literal(self.outcomes)

    def mean(self) -> Expr:
        return self.mean_between(None, None)

    def mean_between(self, lower: Expr | None, upper: Expr | None) -> Expr:
        mass = self.log_mass(lower, upper)
        return added(
            times(between(k, lower, upper), k * exp(self.log_atom(k) - mass))
            for k in map(literal, range(1, self.outcomes + 1))
        )


class Categorical(_Choice):
    name = "categorical"

    def __init__(self, probabilities: Sequence[Expr]) -> None:
        if len(probabilities) < 2:
            raise DistributionError("categorical needs at least two probabilities")
        common_axis(probabilities)
        self.arguments, self.outcomes = tuple(probabilities), len(probabilities)

    def with_arguments(self, arguments: Sequence[Expr]) -> Distribution:
        return Categorical(arguments)

    def requirements(self) -> list[Requirement]:
        return shares("the probabilities of categorical", self.arguments)

    def log_terms(self, x: Expr) -> list[Expr]:
        return [times(equal(x, k), log(p)) for k, p in enumerate(self.arguments, 1)]

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        numbered = enumerate(self.arguments, 1)
        return log(added((x < k if upper else x >= k) * p for k, p in numbered))

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        return 1 + draw_choice(rng, shape, self.argument_values(bindings))


class OrderedLogistic(_Choice):
    """P(X ≤ k) = inv_logit(cutpoints[k] - eta)."""

    name = "ordered_logistic"

    def __init__(self, eta: Expr, cutpoints: Sequence[Expr]) -> None:
        if not cutpoints:
            raise DistributionError("ordered_logistic needs at least one cut point")
        self.eta, self.cutpoints, self.arguments = eta, tuple(cutpoints), (eta, *cutpoints)
        self.outcomes = len(cutpoints) + 1
        common_axis(self.arguments)

    def with_arguments(self, arguments: Sequence[Expr]) -> Distribution:
        return OrderedLogistic(arguments[0], arguments[1:])

    def requirements(self) -> list[Requirement]:
        text = "each cut point of ordered_logistic must be above the one before"
        return [Requirement(text, low < high, high) for low, high in pairwise(self.cutpoints)]

    def log_terms(self, x: Expr) -> list[Expr]:
        # σ(b) - σ(a) = σ(b) · σ(-a) · (1 - exp(a - b)): a product, where a difference cancels.
        gaps = enumerate(pairwise(self.cutpoints), 2)
        return [
            times(x < self.outcomes, self.log_tail(x, upper=False)),
            times(x > 1, self.log_tail(x - 1, upper=True)),
            *(equal(x, k) * log_complement(low - high) for k, (low, high) in gaps),
        ]

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        cut = added(equal(x, k) * point for k, point in enumerate(self.cutpoints, 1))
        return -softplus(cut - self.eta if upper else self.eta - cut)

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        eta, *cutpoints = self.argument_values(bindings)
        latent = eta + rng.logistic(size=shape)
        return sum((np.heaviside(latent - point, 0.0) for point in cutpoints), start=np.ones(shape))
