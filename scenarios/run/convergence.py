"""Whether chains can be trusted, from their draws and records alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.kernel.diagnostics.convergence import e_bfmi, why_undefined
from bayesdeck.kernel.diagnostics.summary import Summary
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject, failure
from bayesdeck.scenarios.results.sampling import Transitions
from bayesdeck.scenarios.results.thresholds import LEAST_E_BFMI, LEAST_ESS_A_CHAIN, MOST_RHAT
from bayesdeck.scenarios.wording import listed, number

# Of the draws.
_OFTEN_CUT_SHORT = 0.01
_FAR_APART = 1.1
_SEARCHED_COLUMNS = 300


@dataclass(frozen=True, eq=False)
class Chained:
    names: Sequence[str]
    # (draws a chain, chains, columns)
    draws: Floats
    summary: Summary
    transitions: Transitions
    max_depth: int
    # The columns that a sampler moves, and that so must not be constant. None for all.
    sampled: Flags | None = None

    @cached_property
    def judged(self) -> Flags:
        every = np.ones(len(self.names), dtype=bool)
        return every if self.sampled is None else self.sampled | (self.summary.sd != 0)

    @cached_property
    def ess(self) -> Floats:
        return np.asarray(np.minimum(self.summary.ess_bulk, self.summary.ess_tail))

    @property
    def wanted_ess(self) -> int:
        return LEAST_ESS_A_CHAIN * int(self.draws.shape[1])

    @property
    def least_ess(self) -> float:
        """NaN if any is undefined."""
        return float(self.ess[self.judged].min(initial=np.inf))

    @property
    def most_rhat(self) -> float:
        return float(self.summary.rhat[self.judged].max(initial=0))

    @property
    def mixed(self) -> bool:
        return self.most_rhat <= MOST_RHAT and self.least_ess >= self.wanted_ess


def caution(code: str, problem: str, next_step: str) -> Finding:
    return Finding(code, Subject.COMPUTATION, Severity.WARNING, problem, next_step)


def convergence_findings(chains: Chained) -> tuple[Finding, ...]:
    tests = (_undefined, _divergences, _disagreement, _few_effective, _energy, _tree_depth)
    return tuple(finding for test in tests for finding in test(chains))


def _worst_first(chains: Chained, failing: Flags, badness: Floats) -> tuple[Indices, str]:
    places = np.flatnonzero(chains.judged & failing)
    places = places[np.argsort(-badness[places], kind="stable")]
    return places, listed([chains.names[place] for place in places.tolist()], most=3)


def _undefined(chains: Chained) -> Iterator[Finding]:
    undefined = np.isnan(chains.summary.rhat + chains.ess)
    places, names = _worst_first(chains, undefined, np.zeros(len(undefined)))
    if len(places):
        column = chains.draws[..., places[0]]
        reason = why_undefined(column) or "the draws take too few values"
        if not np.isfinite(column).all():
            step = "Look in its line for an overflow, a division by 0 or the log of a negative."
        elif len(column) < LEAST_ESS_A_CHAIN:
            step = "Take more draws."
        else:
            step = "The chains are stuck: look for a scale that falls to 0, or a step too large."
        yield failure("undefined", f"R-hat and ESS are undefined for {names}: {reason}.", step)


def _disagreement(chains: Chained) -> Iterator[Finding]:
    rhat = chains.summary.rhat
    places, names = _worst_first(chains, rhat > MOST_RHAT, rhat)
    if len(places):
        worst = rhat[places[0]]
        who = "The chains" if chains.draws.shape[1] > 1 else "The chain's halves"
        problem = f"{who} disagree on {names}: R-hat is {worst:.3f}, above {MOST_RHAT}."
        step = (
            f"Look at the trace of {chains.names[places[0]]} for chains that drift or stay apart."
            if worst > _FAR_APART
            else "Take more draws."
        )
        yield failure("rhat", problem, step)


def _few_effective(chains: Chained) -> Iterator[Finding]:
    places, names = _worst_first(chains, chains.ess < chains.wanted_ess, -chains.ess)
    if len(places):
        least = chains.ess[places[0]]
        problem = (
            f"Too few effective draws of {names}: ESS is {int(least):,}, "
            f"below {chains.wanted_ess:,}."
        )
        needed = 1.5 * len(chains.draws) * chains.wanted_ess / least
        step = (
            f"Tighten the prior of {chains.names[places[0]]}, or simplify the model around it."
            if chains.most_rhat > _FAR_APART
            else f"Take about {float(f'{needed:.1g}'):,.0f} draws a chain."
        )
        yield failure("ess", problem, step)


def _divergences(chains: Chained) -> Iterator[Finding]:
    divergent = chains.transitions.divergent > 0
    if count := int(divergent.sum()):
        problem = f"{count:,} of {divergent.size:,} draws diverged"
        step = "Tighten the priors, or look for a cliff or a jump in the likelihood."
        if gathering := _gathering(chains, divergent):
            name, side, edge = gathering
            problem += f", most where {name} is {side} {number(edge)}"
            step = f"Rescale what depends on {name}, or give it a prior that keeps it from there."
        yield failure("divergences", f"{problem}, so part of the posterior may be missed.", step)


def _gathering(chains: Chained, divergent: Flags) -> tuple[str, str, float] | None:
    """The parameter in one of whose tails the divergent draws lie, by a rank-sum test."""
    moved = np.flatnonzero(chains.judged if chains.sampled is None else chains.sampled).tolist()
    scalars_first = sorted(moved, key=lambda place: "[" in chains.names[place])
    best, found = 2.5, None
    for place in scalars_first[:_SEARCHED_COLUMNS]:
        column = chains.draws[..., place]
        there = column[divergent]
        shift = np.sort(column, axis=None).searchsorted(there).mean() / column.size - 0.5
        if abs(shift) > 0.15 and (score := abs(shift) * np.sqrt(12 * len(there))) > best:
            edge = float(np.quantile(there, 0.75 if shift < 0 else 0.25))
            best, found = score, (chains.names[place], "below" if shift < 0 else "above", edge)
    return found


def _energy(chains: Chained) -> Iterator[Finding]:
    energy = chains.transitions.energy
    ratios = e_bfmi(energy)
    if (ratios < LEAST_E_BFMI).any():
        worst = int(np.nanargmin(ratios))
        values = chains.draws[:, worst]
        with np.errstate(all="ignore"):
            ties = np.abs(
                (energy[:, worst] - energy[:, worst].mean()) @ values / values.std(axis=0)
            )
        name = chains.names[int(np.nan_to_num(ties * chains.judged, posinf=0).argmax())]
        yield failure(
            "e-bfmi",
            f"Chain {worst + 1} moves slowly between energies, which follow {name}: "
            f"E-BFMI is {ratios[worst]:.2f}, below {LEAST_E_BFMI}.",
            f"Give {name} a prior with lighter tails, or rescale what depends on it.",
        )


def _tree_depth(chains: Chained) -> Iterator[Finding]:
    depths = chains.transitions.tree_depth
    share = float((depths >= chains.max_depth).mean()) if depths.size else 0.0
    if share >= _OFTEN_CUT_SHORT:
        slowest = chains.names[int(np.nan_to_num(chains.ess, nan=np.inf).argmin())]
        yield caution(
            "tree-depth",
            f"{share:.0%} of trajectories were cut short at tree depth {chains.max_depth}, and "
            f"{slowest} moves most slowly.",
            "Tighten its prior, or raise the greatest depth.",
        )
