"""Unknowns drawn forward, each from its prior given those before it."""

from collections.abc import Iterable

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import DistributionError
from bayesdeck.kernel.graph.draws import Draws, tabulate
from bayesdeck.kernel.graph.evaluate import Bindings
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.model import Model, Unknown

# Candidates for an ordered vector of unlike elements: numbers a round, and rounds.
_CANDIDATE_NUMBERS = 1 << 18
_CANDIDATE_ROUNDS = 40


class UndrawableError(DistributionError):
    """An unknown that cannot be drawn forward."""

    def __init__(self, unknown: Unknown, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.unknown, self.cause, self.remedy = unknown, cause, remedy


def draw_unknowns(
    model: Model, unknowns: Iterable[Unknown], given: Bindings, rng: np.random.Generator, count: int
) -> dict[Expr, Floats]:
    """`count` draws of each of `unknowns`, beside the `given` draws that they depend on."""
    drawn, wanted = dict(given), set(unknowns)
    for unknown in model.unknowns:
        if unknown in wanted:
            drawn[unknown.symbol] = _draw(unknown, drawn, rng, count)
    return drawn


def prior_draws(model: Model, rng: np.random.Generator, count: int) -> Draws:
    """Independent draws from the prior, as one chain."""
    drawn = draw_unknowns(model, model.unknowns, {}, rng, count)
    return Draws(model, tabulate(model, drawn, count)[:, None, :])


def _draw(unknown: Unknown, given: Bindings, rng: np.random.Generator, count: int) -> Floats:
    prior, shape = unknown.prior, (count, unknown.symbol.size)
    if not prior.proper:
        raise UndrawableError(
            unknown,
            f"{unknown.name} has an improper prior, so it cannot be drawn from the prior",
            "Give it a proper prior, such as a wide normal.",
        )
    if not unknown.ordered:
        return prior.draw(rng, given, shape)
    if all(argument.axis is None for argument in prior.arguments):
        return np.sort(prior.draw(rng, given, shape), axis=1)
    return _draw_ordered_unlike(unknown, rng, count)


def _draw_ordered_unlike(unknown: Unknown, rng: np.random.Generator, count: int) -> Floats:
    """Sorting is right only for elements that are alike. Otherwise keep the draws in order."""
    arguments, size = unknown.prior.arguments, unknown.symbol.size
    if all(argument.is_constant for argument in arguments):
        if all(np.ptp(argument.value) == 0 for argument in arguments):
            return np.sort(unknown.prior.draw(rng, {}, (count, size)), axis=1)
        kept, batch = np.empty((0, size)), max(count, min(20 * count, _CANDIDATE_NUMBERS // size))
        for _ in range(_CANDIDATE_ROUNDS):
            candidates = unknown.prior.draw(rng, {}, (batch, size))
            kept = np.concatenate([kept, candidates[(np.diff(candidates) > 0).all(axis=1)]])
            if len(kept) >= count:
                return kept[:count]
            batch = max(batch, _CANDIDATE_NUMBERS // size)
    raise UndrawableError(
        unknown,
        f"{unknown.name} is ordered and its elements have different priors, so it cannot be drawn",
        "Give every element the same prior, or fixed priors that mostly fall in order.",
    )
