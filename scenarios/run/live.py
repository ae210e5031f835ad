"""Chains as a snapshot shows them while they run."""

from dataclasses import replace

import numpy as np

from bayesdeck.kernel.samplers.metric import describe
from bayesdeck.kernel.samplers.step_size import STEP
from bayesdeck.scenarios.results.posterior import Posterior
from bayesdeck.scenarios.results.sampling import ChainFigures, Ladder, Milestone, Sampling
from bayesdeck.scenarios.results.snapshot import Progress, Snapshot, Stage
from bayesdeck.scenarios.run.course import Course
from bayesdeck.scenarios.run.figures import chain_figures, history_of, transitions_of

_ALWAYS_FRESH = 4000


class LiveView:
    """Of one attempt. `shown` is cheap; the summary is only as new as the last `digest`."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self.epoch = len(course.attempts)
        empty = course.columns.of(course.sampler.values.rows[:0])
        self._posterior = Posterior(course.columns.names, course.columns.groups, empty, empty)
        self._means = np.full(empty.shape[1:], np.nan)
        self._figures: tuple[ChainFigures, ...] = ()
        self._figured = 0
        self._history: tuple[Milestone, ...] = ()

    def digest(self) -> None:
        chains = self._course.assessed()
        self._posterior = replace(self._posterior, summary=chains.summary)
        with np.errstate(all="ignore"):
            self._means = chains.draws.mean(axis=0)
        self._history, self._figured = history_of(chains), 0

    def shown(self, snapshot: Snapshot) -> Snapshot:
        course, sampler = self._course, self._course.sampler
        if sampler.warming:
            progress = Progress(Stage.WARMING, sampler.warmup.done, sampler.warmup.length)
        else:
            progress = Progress(Stage.SAMPLING, course.kept, course.goal)
        if course.attempts:
            progress = replace(progress, note=f"attempt {len(course.attempts) + 1}")
        posterior = replace(
            self._posterior,
            draws=course.columns.of(sampler.values.rows),
            warmup=course.columns.of(sampler.warm_values.rows),
        )
        return replace(
            snapshot,
            method=course.method,
            progress=progress,
            posterior=posterior,
            sampling=self._sampling(),
        )

    def _sampling(self) -> Sampling:
        course, sampler, chains = self._course, self._course.sampler, self._course.sampler.chains
        kept = transitions_of(sampler.records.rows)
        latest = kept if course.kept else transitions_of(sampler.warm_records.rows)
        trips = ladder = None
        if mixing := chains.mixing:
            trips = mixing.round_trips.tolist()
            ladder = Ladder(mixing.betas, mixing.swap_rates, sum(trips))
        # These pass over every draw, so a long run renews them only as it digests or doubles.
        if course.kept < _ALWAYS_FRESH or course.kept >= 2 * self._figured:
            steps, self._figured = chains.tuners[:, STEP].tolist(), course.kept
            self._figures = chain_figures(latest, self._means, steps, trips)
        figures = self._figures
        return Sampling(
            chains=figures,
            transitions=kept,
            acceptance=sum(chain.acceptance for chain in figures) / len(figures),
            divergences=sum(chain.divergences for chain in figures),
            gradients=sampler.gradients,
            draws=course.kept,
            warmup=sampler.warmup.length,
            metric=describe(chains.metric),
            attempts=(*course.attempts, course.attempt()),
            history=self._history,
            ladder=ladder,
        )
