"""A sampler's records as the figures that a snapshot shows."""

from collections.abc import Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.convergence import FEWEST_DRAWS, e_bfmi, summarise
from bayesdeck.kernel.samplers import record
from bayesdeck.scenarios.results.sampling import ChainFigures, Milestone, Transitions
from bayesdeck.scenarios.run.convergence import Chained

_EIGHTHS = range(1, 9)


def transitions_of(records: Floats) -> Transitions:
    return Transitions(
        log_density=records[..., record.LOG_DENSITY],
        acceptance=records[..., record.ACCEPTANCE],
        divergent=records[..., record.DIVERGENT],
        energy=records[..., record.ENERGY],
        tree_depth=records[..., record.TREE_DEPTH],
        gradients=records[..., record.GRADIENTS],
    )


def history_of(chains: Chained) -> tuple[Milestone, ...]:
    """How the parameters that are now worst fared as the draws grew."""
    summary, judged = chains.summary, np.flatnonzero(chains.judged)
    if not len(judged):
        return ()
    ranked = (-summary.rhat, summary.ess_bulk, summary.ess_tail)
    worst = chains.draws[..., np.unique([judged[figures[judged].argmin()] for figures in ranked])]
    counts = np.unique(len(worst) * np.array(_EIGHTHS) // 8)
    return tuple(
        Milestone(int(count), *map(float, (s.rhat.max(), s.ess_bulk.min(), s.ess_tail.min())))
        for count in counts[counts >= FEWEST_DRAWS]
        for s in [summarise(worst[:count])]
    )


def chain_figures(
    transitions: Transitions,
    means: Floats,
    steps: Sequence[float],
    round_trips: Sequence[int] | None = None,
) -> tuple[ChainFigures, ...]:
    """`means` is (chains, columns)."""
    with np.errstate(invalid="ignore"):
        rates = transitions.acceptance.sum(axis=0) / len(transitions.acceptance)
    divergences, ratios = transitions.divergent.sum(axis=0), e_bfmi(transitions.energy)
    return tuple(
        ChainFigures(
            float(rates[chain]),
            int(divergences[chain]),
            step,
            float(ratios[chain]),
            means[chain],
            None if round_trips is None else round_trips[chain],
        )
        for chain, step in enumerate(steps)
    )
