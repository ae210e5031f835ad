"""An observation scored row by row: leave-one-out, and the model without one row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.diagnostics.pareto import leave_out, tail_length
from bayesdeck.kernel.distributions.wrappers import Censored
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.evaluate import blocks
from bayesdeck.kernel.graph.expression import Axis, restrict, symbol
from bayesdeck.kernel.graph.model import Model, Observation
from bayesdeck.kernel.predictive.by_rows import RowEvaluator
from bayesdeck.kernel.predictive.heap import reuse_freed_memory
from bayesdeck.kernel.predictive.small_counts import draw_many
from bayesdeck.kernel.samplers.workers import Workers

# Replicates of a row, for its PIT. Many rows need fewer each to show their distribution.
_PIT_DRAWS = (100, 1000)
_PIT_VALUES = 500_000
_BLOCKS_A_BREATH = 32
_OPERATIONS_A_BLOCK = 3_000_000


class Pointwise(NamedTuple):
    """For each row, given all the others; `lppd` alone is given the row too."""

    elpd: Floats
    lppd: Floats
    pareto_k: Floats
    # The probability of a value below the observed one, randomised within ties.
    pit: Floats


def leave_each_out(
    observation: Observation,
    draws: Draws,
    efficiency: float,
    rng: np.random.Generator,
    breathe: Callable[[], None],
    workers: int | None = None,
) -> Pointwise:
    """By importance sampling. `efficiency` is the draws' ESS over their number."""
    reuse_freed_memory()
    tail = min(tail_length(draws.count, efficiency), draws.count // 2)
    scorer, pool = _Scorer(observation, draws), Workers(workers)
    found = np.empty((len(Pointwise._fields), observation.outcome.size))
    spans = list(blocks(observation.outcome.size, draws.count // 4))

    def score(spans: list[slice], generators: list[np.random.Generator], piece: int) -> None:
        rows = spans[piece]
        log_likelihood, arguments = scorer.at(rows)
        elpd, lppd, k, weights = leave_out(log_likelihood, tail)
        found[:, rows] = elpd, lppd, k, scorer.pit(rows, arguments, weights, generators[piece])

    for start in range(0, len(spans), _BLOCKS_A_BREATH):
        breathe()
        some = spans[start : start + _BLOCKS_A_BREATH]
        work = partial(score, some, rng.spawn(len(some)))
        pool.each(work, len(some), len(some) * _OPERATIONS_A_BLOCK)
    return Pointwise(*found)


def score_unseen(
    observation: Observation, row: int, draws: Draws, rng: np.random.Generator
) -> tuple[float, float]:
    """The log predictive density and the PIT of a row that `draws` never saw."""
    scorer, only = _Scorer(at_rows(observation, np.array([row])), draws), slice(0, 1)
    log_likelihood, arguments = scorer.at(only)
    elpd = np.logaddexp.reduce(log_likelihood[0]) - np.log(draws.count)
    return float(elpd), float(scorer.pit(only, arguments, np.ones((1, draws.count)), rng)[0])


def without_row(model: Model, observation: Observation, row: int) -> Model:
    rest = np.delete(np.arange(observation.outcome.size), row)
    kept = [
        at_rows(seen, rest) if seen is observation else seen
        for seen in model.observations
        if seen is not observation or rest.size
    ]
    return replace(model, observations=tuple(kept))


def at_rows(observation: Observation, rows: Indices) -> Observation:
    old, likelihood = observation.outcome.axis, observation.likelihood
    if old is None:
        return observation
    new = Axis(old.name, len(rows))
    outcome, *arguments = restrict([observation.outcome, *likelihood.arguments], old, rows, new)
    return replace(
        observation,
        outcome=outcome,
        likelihood=likelihood.with_arguments(arguments),
        replicate=symbol(observation.replicate.payload, new),
    )


class _Scorer:
    def __init__(self, observation: Observation, draws: Draws) -> None:
        outcome, likelihood = observation.outcome, observation.likelihood
        self._count = draws.count
        self._outcome = outcome.value.reshape(-1, 1)
        # A censored row is tied with every value beyond its own.
        self._right, self._left = np.zeros((2, *self._outcome.shape), dtype=np.bool_)
        log_density = likelihood.log_density(outcome)
        if isinstance(likelihood, Censored):
            for side, flag in ((self._right, likelihood.right), (self._left, likelihood.left)):
                side[:, 0] = flag is not None and flag.value == 1
            likelihood = likelihood.part
        self._evaluator = RowEvaluator([log_density, *likelihood.arguments], outcome.axis, draws)
        self._symbols = [symbol("argument", given.axis) for given in likelihood.arguments]
        self._likelihood = likelihood.with_arguments(self._symbols)
        wanted = int(np.clip(_PIT_VALUES // outcome.size, *_PIT_DRAWS))
        # An odd step visits each of the usual four chains.
        self._thinning = slice(None, None, max(1, draws.count // wanted) | 1)

    def at(self, rows: slice) -> tuple[Floats, list[Floats]]:
        """The log likelihood as (rows, draws), and the likelihood's arguments."""
        log_likelihood, *arguments = self._evaluator(rows)
        return np.broadcast_to(log_likelihood, (rows.stop - rows.start, self._count)), arguments

    def pit(
        self, rows: slice, arguments: list[Floats], weights: Floats, rng: np.random.Generator
    ) -> Floats:
        weights = weights[:, self._thinning]
        thinned = [argument[:, self._thinning] for argument in arguments]
        bindings = dict(zip(self._symbols, thinned, strict=True))
        values = draw_many(self._likelihood, rng, bindings, (len(weights), weights.shape[1]))
        outcome = self._outcome[rows]
        with np.errstate(all="ignore"):
            below, not_above = (
                np.vecdot(weights, side) / weights.sum(axis=1)
                for side in (
                    (values < outcome) & ~self._left[rows],
                    (values <= outcome) | self._right[rows],
                )
            )
        # The row counts as one more replicate, so that the PIT is uniform however few there are.
        own = 1 / weights.shape[1]
        pit: Floats = (below + rng.random(len(weights)) * (not_above - below + own)) / (1 + own)
        return pit
