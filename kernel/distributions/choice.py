"""One of K outcomes, numbered from 1."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import Bounds, Distribution, DistributionError, Shape
from bayesdeck.kernel.distributions.requirements import Requirement, shares
from bayesdeck.kernel.distributions.stable import added, log_complement
from bayesdeck.kernel.graph.evaluate import Bindings
from bayesdeck.kernel.graph.expression import Expr, common_axis, literal
from bayesdeck.kernel.graph.functions import equal, inv_logit, log, softplus, times, where


def draw_choice(rng: np.random.Generator, shape: Shape, weights: Sequence[Floats]) -> Floats:
    """Which of the weights, counted from 0."""
    remaining, chosen = rng.random(shape) * sum(weights), np.zeros(shape)
    for weight in weights[:-1]:
        remaining -= weight
        chosen += np.heaviside(remaining, 1.0)
    return chosen


class Categorical(Distribution):
    name = "categorical"
    discrete = True

    def __init__(self, probabilities: Sequence[Expr]) -> None:
        if len(probabilities) < 2:
            raise DistributionError("categorical needs at least two probabilities")
        common_axis(probabilities)
        self.arguments = tuple(probabilities)

    def with_arguments(self, arguments: Sequence[Expr]) -> Distribution:
        return Categorical(arguments)

    def bounds(self) -> Bounds:
        return literal(1), literal(len(self.arguments))

    def requirements(self) -> list[Requirement]:
        return shares("the probabilities of categorical", self.arguments)

    def log_terms(self, x: Expr) -> list[Expr]:
        return [times(equal(x, k), log(p)) for k, p in enumerate(self.arguments, 1)]

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        numbered = enumerate(self.arguments, 1)
        return log(added((x < k if upper else x >= k) * p for k, p in numbered))

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        return 1 + draw_choice(rng, shape, self.argument_values(bindings))

    def mean(self) -> Expr:
        return added(k * p for k, p in enumerate(self.arguments, 1))


class OrderedLogistic(Distribution):
    """P(X ≤ k) = inv_logit(cutpoints[k] - eta)."""

    name = "ordered_logistic"
    discrete = True

    def __init__(self, eta: Expr, cutpoints: Sequence[Expr]) -> None:
        if not cutpoints:
            raise DistributionError("ordered_logistic needs at least one cut point")
        self.eta, self.cutpoints, self.arguments = eta, tuple(cutpoints), (eta, *cutpoints)
        common_axis(self.arguments)

    def with_arguments(self, arguments: Sequence[Expr]) -> Distribution:
        return OrderedLogistic(arguments[0], arguments[1:])

    def bounds(self) -> Bounds:
        return literal(1), literal(len(self.cutpoints) + 1)

    def requirements(self) -> list[Requirement]:
        text = "each cut point of ordered_logistic must be above the one before"
        return [Requirement(text, low < high, high) for low, high in pairwise(self.cutpoints)]

    def log_terms(self, x: Expr) -> list[Expr]:
        # σ(b) - σ(a) = σ(b) · σ(-a) · (1 - exp(a - b)): a product, where a difference cancels.
        gaps = enumerate(pairwise(self.cutpoints), 2)
        return [
            times(x <= len(self.cutpoints), self.log_tail(x, upper=False)),
            times(x > 1, self.log_tail(x - 1, upper=True)),
            *(where(equal(x, k), log_complement(low - high), 0.0) for k, (low, high) in gaps),
        ]

    def log_tail(self, x: Expr, upper: bool) -> Expr:
        cut = added(equal(x, k) * point for k, point in enumerate(self.cutpoints, 1))
        return -softplus(cut - self.eta if upper else self.eta - cut)

    def draw_valid(self, rng: np.random.Generator, bindings: Bindings, shape: Shape) -> Floats:
        eta, *cutpoints = self.argument_values(bindings)
        latent = eta + rng.logistic(size=shape)
        return sum((np.heaviside(latent - point, 0.0) for point in cutpoints), start=np.ones(shape))

    def mean(self) -> Expr:
        return 1 + added(inv_logit(self.eta - point) for point in self.cutpoints)
