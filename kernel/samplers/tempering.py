"""Non-reversible parallel tempering that tunes its own ladder (Syed et al. 2022).

Each chain is a ladder of replicas, from a reference that can be drawn from exactly to the
posterior. The reference is built on what the search found, so it is proper whatever the prior.
"""

import math
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.jit import compiled, inner
from bayesdeck.kernel.samplers.chains import Chains, Mixing, Settings, State
from bayesdeck.kernel.samplers.jumps import Holding, Jumps, hold, jumping, release
from bayesdeck.kernel.samplers.metric import Metric, marginal_sds
from bayesdeck.kernel.samplers.nuts import Tree, begin, new_tree, transition
from bayesdeck.kernel.samplers.record import ACCEPTANCE, GRADIENTS, LOG_DENSITY
from bayesdeck.kernel.samplers.reference import (
    Reference,
    draw_reference,
    reference_density,
    reference_on,
)
from bayesdeck.kernel.samplers.step_size import STEP, new_tuners, tune
from bayesdeck.kernel.samplers.survey import Survey
from bayesdeck.kernel.samplers.target import Target, log_density, log_density_of
from bayesdeck.kernel.samplers.vectors import copy

# The lower rungs only ferry replicas, so their trajectories are kept short.
_FERRY_DEPTH = 4
_FERRY_ACCEPTANCE = 0.7
# Where a replica last was: at neither end yet, at the reference, or then at the posterior.
_UNMARKED, _RISING, _FALLING = range(3)
_SCANS, _WINDOW_SCANS, _ROUND_TRIPS = range(3)


class Rung(NamedTuple):
    """reference^(1 − β) · posterior^β."""

    model: Target
    reference: Reference
    beta: float


class Ladder(NamedTuple):
    """One chain's replicas, from the reference up to the posterior."""

    positions: Floats
    tuners: Floats
    marks: Indices
    # Summed over the window: the chance that a swap with the next rung is refused.
    refusals: Floats
    counts: Indices


@log_density_of(Rung)
def _of_rung(target: Rung, position: Floats, gradient: Floats) -> float:
    beta, reference = target.beta, target.reference
    posterior = log_density(target.model, position, gradient)
    if beta == 1:
        return posterior
    base = reference_density(reference, position)
    for i in range(len(gradient)):
        gradient[i] = beta * gradient[i] + (1 - beta) * reference.gradient[i]
    return beta * posterior + (1 - beta) * base


@compiled
def run_tempering(
    model: Target,
    reference: Reference,
    jumps: Jumps,
    metric: Metric,
    tree: Tree,
    betas: Floats,
    ladder: Ladder,
    excess: Floats,
    wanted_acceptance: float,
    rng: np.random.Generator,
    draws: Floats,
    records: Floats,
) -> None:
    """Fill `draws` from the top rung. `excess` is memory for log(posterior / reference) by rung."""
    top, max_depth = len(betas) - 1, len(tree.summed) - 2
    for draw in range(len(draws)):
        record, gradients = records[draw], 0.0
        draw_reference(reference, rng, ladder.positions[0])
        for rung in range(top + 1):
            position, tuner = ladder.positions[rung], ladder.tuners[rung]
            if rung > 0:
                target = Holding(Rung(model, reference, betas[rung]), jumps)
                hold(jumps, position, rng)
                current = begin(target, metric, tree, position)
                depth = max_depth if rung == top else min(max_depth, _FERRY_DEPTH)
                transition(target, metric, tree, position, current, tuner[STEP], depth, rng, record)
                gradients += record[GRADIENTS] + 1
                gradients += release(target.target, jumps, position, tree.gradient, rng)
                if wanted_acceptance > 0:
                    wanted = wanted_acceptance if rung == top else _FERRY_ACCEPTANCE
                    tune(tuner, record[ACCEPTANCE], wanted)
            record[LOG_DENSITY] = log_density(model, position, tree.gradient)
            excess[rung] = record[LOG_DENSITY] - reference_density(reference, position)
        record[GRADIENTS] = gradients + top + 1
        copy(ladder.positions[top], draws[draw])
        _swap(betas, ladder, excess, rng, tree.candidate)


@inner
def _swap(
    betas: Floats, ladder: Ladder, excess: Floats, rng: np.random.Generator, spare: Floats
) -> None:
    """Even and odd pairs take turns, so that a replica keeps its direction until refused."""
    positions, marks, counts = ladder.positions, ladder.marks, ladder.counts
    for low in range(len(betas) - 1):
        high = low + 1
        log_ratio = (betas[high] - betas[low]) * (excess[low] - excess[high])
        chance = math.exp(min(0.0, log_ratio)) if math.isfinite(log_ratio) else 0.0
        ladder.refusals[low] += 1 - chance
        if low % 2 == counts[_SCANS] % 2 and rng.random() < chance:
            copy(positions[low], spare)
            copy(positions[high], positions[low])
            copy(spare, positions[high])
            marks[low], marks[high] = marks[high], marks[low]
    if marks[0] == _FALLING:
        counts[_ROUND_TRIPS] += 1
    marks[0] = _RISING
    if marks[-1] == _RISING:
        marks[-1] = _FALLING
    counts[_SCANS] += 1
    counts[_WINDOW_SCANS] += 1


class TemperedChains(Chains):
    effort = 40

    def __init__(
        self, density: Density, settings: Settings, survey: Survey, starts: Floats
    ) -> None:
        super().__init__(density, settings, survey, starts)
        chains, rungs = settings.chains, 6 + round(2 * math.log2(density.size))
        self._jumping = jumping(density)
        self._widths = 4 * marginal_sds((survey.outline or survey.modes[0]).metric)[self._jumping]
        self.learns_from_draws = bool(len(self._jumping))
        # The way from an outline is longer than from modes.
        rungs *= 1 if survey.outline is None else 2
        self.betas = np.linspace(0, 1, rungs) ** 3
        self._references = [reference_on(survey) for _ in range(chains)]
        self._ladders = Ladder(
            np.repeat(starts[:, None], rungs, axis=1),
            new_tuners((chains, rungs), self.step),
            np.full((chains, rungs), _UNMARKED),
            np.zeros((chains, rungs - 1)),
            np.zeros((chains, 3), dtype=np.int64),
        )

    def first_step(self) -> float:
        return 0.7 * float(self.density.size**-0.25)

    def usual_acceptance(self) -> float:
        return 0.85

    @property
    def mixing(self) -> Mixing:
        return Mixing(self.betas, self.swap_rates, self._ladders.counts[:, _ROUND_TRIPS].copy())

    @property
    def swap_rates(self) -> Floats:
        scans = max(1, self._ladders.counts[:, _WINDOW_SCANS].sum())
        return np.asarray(1 - self._ladders.refusals.sum(axis=0) / scans)

    def run_chain(self, chain: int, wanted: float, draws: Floats, records: Floats) -> None:
        ladder = Ladder(*(part[chain].copy() for part in self._ladders))
        ladder.positions[-1], ladder.tuners[-1] = self.positions[chain], self.tuners[chain]
        sds = marginal_sds(self.metric)[self._jumping]
        run_tempering(
            self.targets[chain],
            self._references[chain],
            Jumps(self._jumping, self._widths, sds, *np.empty((2, self.density.size))),
            self.metric,
            new_tree(self.density.size, self.depth),
            self.betas,
            ladder,
            np.empty(len(self.betas)),
            wanted,
            self.rngs[chain],
            draws,
            records,
        )
        for whole, part in zip(self._ladders, ladder, strict=True):
            whole[chain] = part
        self.positions[chain], self.tuners[chain] = ladder.positions[-1], ladder.tuners[-1]

    def end_window(self) -> None:
        """Also moves the rungs so that every pair would refuse equally often."""
        super().end_window()
        ladders = self._ladders
        barrier = np.concatenate([[0], np.cumsum(1 - self.swap_rates + 1e-3)])
        self.betas = np.interp(np.linspace(0, barrier[-1], len(barrier)), barrier, self.betas)
        steps = np.exp(np.log(ladders.tuners[..., STEP]).mean(axis=0))
        ladders.tuners[:] = new_tuners(ladders.marks.shape, steps)
        ladders.refusals[:] = ladders.counts[:, _WINDOW_SCANS:] = 0

    def state(self) -> State:
        ladders = {f"ladder_{name}": part.copy() for name, part in self._ladders._asdict().items()}
        return super().state() | ladders | {"betas": self.betas}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.betas = np.array(state["betas"])
        self._ladders = Ladder(*(np.array(state[f"ladder_{name}"]) for name in Ladder._fields))
