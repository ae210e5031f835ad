"""Replicates of one observation, a block of draws at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.distributions.wrappers import Censored
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator
from bayesdeck.kernel.graph.expression import Expr, literal, symbol
from bayesdeck.kernel.graph.functions import log, maximum, sqrt
from bayesdeck.kernel.graph.model import Observation
from bayesdeck.kernel.predictive.small_counts import draw_many


@dataclass(frozen=True, eq=False)
class Replicates:
    """Each array is (draws, rows)."""

    # As the data were recorded, and before any censoring.
    values: Floats
    uncensored: Floats
    # What `Replication.likelihood` depends on, at each draw.
    arguments: Bindings


class Replication:
    def __init__(self, observation: Observation) -> None:
        original = observation.likelihood
        self.rows = observation.outcome.size
        # The predictors are computed once for a block, and serve its draws and residuals alike.
        self._symbols = {
            argument: symbol("argument", argument.axis)
            for argument in original.arguments
            if not argument.is_constant
        }
        self._arguments = Evaluator(list(self._symbols))
        self.widest = max(self._arguments.widest, self.rows)
        self.likelihood = original.with_arguments(
            [self._symbols.get(argument, argument) for argument in original.arguments]
        )
        self._censor = (
            original.censoring(observation.outcome) if isinstance(original, Censored) else None
        )

    def draw(self, rng: np.random.Generator, unknowns: Bindings, count: int) -> Replicates:
        arguments = dict(zip(self._symbols.values(), self._arguments(unknowns), strict=True))
        values = draw_many(self.likelihood, rng, arguments, (count, self.rows))
        return Replicates(self._censor(rng, values) if self._censor else values, values, arguments)

    def residuals(self, arguments: Bindings, *outcomes: Floats) -> list[Floats]:
        """Each of `outcomes` less what each draw expects, in units of the spread it expects."""
        centre, spread = self._expectation(arguments)
        with np.errstate(all="ignore"):
            # A row that can take only one value, such as 0 of 0 trials, has no residual.
            weight = np.divide(1, spread, out=np.zeros(spread.shape), where=spread > 0)
            return [(outcome - centre) * weight for outcome in self._as_modelled(outcomes)]

    def bends(self, arguments: Bindings, *outcomes: Floats) -> list[Floats]:
        """Each row's part in the score for adding the square of the linear predictor (Pregibon).

        The square is made orthogonal to the predictor, so that a fitted slope cannot absorb it.
        """
        shape = outcomes[0].shape
        centre, predictor, weight, unit = self._link(arguments)
        weight = np.broadcast_to(weight, shape)

        def dot(first: Floats, second: Floats) -> Floats:
            sums: Floats = np.einsum("ij,ij->i", first, second)
            return sums[:, None]

        with np.errstate(all="ignore"):
            total = weight.sum(axis=1, keepdims=True)
            x = predictor - dot(weight, np.broadcast_to(predictor, shape)) / total
            weighted, square = weight * x, x * x
            second = dot(weighted, x)
            square -= x * (dot(weighted, square) / second) + second / total
            square *= unit
            return [(outcome - centre) * square for outcome in self._as_modelled(outcomes)]

    def _as_modelled(self, outcomes: Sequence[Floats]) -> Sequence[Floats]:
        split = self.likelihood.location_scale()
        return [np.log(each) for each in outcomes] if split and split.exponentiated else outcomes

    @cached_property
    def _link(self) -> Evaluator:
        """Under the usual link: the centre, its predictor, that one's weight, and a residual's."""
        centre, spread = centre_and_spread(self.likelihood)
        low, high = (None, None) if self.likelihood.location_scale() else self.likelihood.bounds()
        predictor, slope = centre, literal(1)
        if low is not None:
            # Clipped, as a chance that rounds to 0 or 1 has no log-odds.
            above = maximum(centre - low, 1e-300)
            predictor, slope = log(above), above
            if high is not None:
                below = maximum(high - centre, 1e-300)
                predictor, slope = log(above / below), above * below / maximum(high - low, 1e-300)
        canonical = self.likelihood.name in ("bernoulli", "binomial", "poisson")
        unit = literal(1) if canonical else slope / maximum(spread * spread, 1e-300)
        return Evaluator([centre, predictor, slope * unit, unit])

    @cached_property
    def _expectation(self) -> Evaluator:
        return Evaluator(centre_and_spread(self.likelihood))


def centre_and_spread(likelihood: Distribution) -> tuple[Expr, Expr]:
    """Where a row is expected, and its sd up to a factor that all rows roughly share.

    A check is valid with any such pair, and the more powerful the nearer they are to the truth.
    For a lognormal they are on the log scale.
    """
    if split := likelihood.location_scale():
        return split.location, split.scale
    mean = likelihood.mean()
    low, high = likelihood.bounds()
    if low is None or (likelihood.parts and not likelihood.discrete):
        return mean, literal(1)
    above = mean - low
    if high is not None:
        return mean, sqrt(above * (high - mean) / (high - low))
    if likelihood.name == "neg_binomial_2":
        return mean, sqrt(mean + mean * mean / likelihood.arguments[1])
    return mean, sqrt(above) if likelihood.discrete else above
