"""Chains of one sampler: their explicit state, and how a batch of draws changes it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.roughness import bounding, compared
from bayesdeck.kernel.samplers.fisher import Shape
from bayesdeck.kernel.samplers.metric import Metric, diagonal_metric
from bayesdeck.kernel.samplers.metropolis import run_metropolis
from bayesdeck.kernel.samplers.nuts import new_tree, run_nuts
from bayesdeck.kernel.samplers.record import RECORD_SIZE
from bayesdeck.kernel.samplers.step_size import STEP, new_tuners
from bayesdeck.kernel.samplers.streams import Purpose, set_stream_state, stream, stream_state
from bayesdeck.kernel.samplers.survey import Survey
from bayesdeck.kernel.samplers.target import target_of
from bayesdeck.kernel.samplers.workers import Workers

State = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Settings:
    chains: int = 4
    seed: int = 1
    # Tuned if None.
    step: float | None = None
    metric: Shape = "auto"
    max_depth: int = 10


class Mixing(NamedTuple):
    """How tempering's replicas have moved since the last window of warm-up ended."""

    betas: Floats
    swap_rates: Floats
    # Of each chain.
    round_trips: Indices


class Chains(ABC):
    """All share one metric and, after warm-up, one step. Each owns its generator."""

    learns_metric = True
    # Alone, where the gradient cannot see what confines an unknown.
    learns_from_draws = False
    # Gradients in a draw, roughly.
    effort = 6

    def __init__(
        self, density: Density, settings: Settings, survey: Survey, starts: Floats
    ) -> None:
        self.density, self.settings, self.survey = density, settings, survey
        self.positions = starts.copy()
        self.metric, self.depth = survey.modes[0].metric, settings.max_depth
        self.rngs = [stream(settings.seed, Purpose.CHAIN, c) for c in range(settings.chains)]
        self.targets = [target_of(density) for _ in self.rngs]
        self.tuners = new_tuners((settings.chains,), settings.step or self.first_step())

    @abstractmethod
    def first_step(self) -> float:
        """What would suit a standard normal."""

    @abstractmethod
    def usual_acceptance(self) -> float: ...

    @abstractmethod
    def run_chain(self, chain: int, wanted: float, draws: Floats, records: Floats) -> None: ...

    @property
    def step(self) -> float:
        return float(np.exp(np.log(self.tuners[:, STEP]).mean()))

    @property
    def mixing(self) -> Mixing | None:
        return None

    def advance(self, count: int, wanted: float, workers: Workers) -> tuple[Floats, Floats]:
        """Positions and records, each (count, chains, …). Steps are tuned unless `wanted` is 0."""
        chains, size = self.positions.shape
        draws, records = np.empty((chains, count, size)), np.empty((chains, count, RECORD_SIZE))
        wanted = wanted if self.settings.step is None else 0.0
        operations = count * chains * self.effort * (self.density.operations + 30 * size + 2000)
        workers.each(lambda c: self.run_chain(c, wanted, draws[c], records[c]), chains, operations)
        return draws.swapaxes(0, 1), records.swapaxes(0, 1)

    def end_window(self) -> None:
        """Start all chains afresh from the mean of their steps."""
        self.tuners = new_tuners((len(self.tuners),), self.settings.step or self.step)

    def state(self) -> State:
        return {
            "positions": self.positions.copy(),
            "tuners": self.tuners.copy(),
            "metric_columns": self.metric.columns,
            "metric_diagonal": self.metric.diagonal,
            "generators": np.array([stream_state(rng) for rng in self.rngs]),
        }

    def restore(self, state: State) -> None:
        self.positions, self.tuners = np.array(state["positions"]), np.array(state["tuners"])
        self.metric = Metric(np.array(state["metric_columns"]), np.array(state["metric_diagonal"]))
        for rng, words in zip(self.rngs, state["generators"], strict=True):
            set_stream_state(rng, words)


class NutsChains(Chains):
    def first_step(self) -> float:
        return min(1.0, 1.2 * float(self.density.size**-0.25))

    def usual_acceptance(self) -> float:
        return 0.85

    def run_chain(self, chain: int, wanted: float, draws: Floats, records: Floats) -> None:
        tree = new_tree(self.density.size, self.depth)
        # Copies, since neighbouring rows share a cache line that two cores would fight over.
        position, tuner = self.positions[chain].copy(), self.tuners[chain].copy()
        target, rng = self.targets[chain], self.rngs[chain]
        run_nuts(target, self.metric, tree, position, tuner, wanted, rng, draws, records)
        self.positions[chain], self.tuners[chain] = position, tuner


class MetropolisChains(Chains):
    effort = 1

    def __init__(
        self, density: Density, settings: Settings, survey: Survey, starts: Floats
    ) -> None:
        super().__init__(density, settings, survey, starts)
        self.learns_from_draws = bool(compared(density.model) or bounding(density.model))
        if settings.step is not None:
            self.learns_metric = False
            self.metric = diagonal_metric(np.ones(density.size))

    def first_step(self) -> float:
        return 2.38 * float(self.density.size**-0.5)

    def usual_acceptance(self) -> float:
        """From 0.44 for one coordinate to 0.234 for many (Gelman, Roberts and Gilks 1996)."""
        return 0.234 + 0.206 / self.density.size

    def run_chain(self, chain: int, wanted: float, draws: Floats, records: Floats) -> None:
        memory = np.empty((3, self.density.size))
        position, tuner = self.positions[chain].copy(), self.tuners[chain].copy()
        target, rng = self.targets[chain], self.rngs[chain]
        run_metropolis(target, self.metric, memory, position, tuner, wanted, rng, draws, records)
        self.positions[chain], self.tuners[chain] = position, tuner
