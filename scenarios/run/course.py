"""The course of a run of chains: when to try again, when to go on, and when to stop.

Every decision is taken at a set count of draws, so none depends on batches, pauses or a clock.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.convergence import summarise
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.model import Unknown
from bayesdeck.kernel.samplers.properness import unconfined
from bayesdeck.kernel.samplers.record import ACCEPTANCE, DIVERGENT
from bayesdeck.kernel.samplers.sampler import LONG_WARMUP, Sampler
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.results.sampling import Attempt
from bayesdeck.scenarios.run import memory
from bayesdeck.scenarios.run.columns import Columns
from bayesdeck.scenarios.run.convergence import Chained, caution, convergence_findings
from bayesdeck.scenarios.run.figures import transitions_of
from bayesdeck.scenarios.run.identification import (
    heavy_tails,
    improper,
    jumps,
    perhaps_improper,
    untempered,
)
from bayesdeck.scenarios.run.keeper import Saved
from bayesdeck.scenarios.run.mode_findings import mode_findings, too_few_round_trips
from bayesdeck.scenarios.scenario import SamplerSettings

FIRST_DRAWS = 1000
MOST_DRAWS = {"nuts": 32_000, "tempering": 32_000, "metropolis": 256_000}
MOST_PROBABILITY_MCSE = 0.01
# The target acceptances that follow divergences.
_CAREFUL = (0.95, 0.99)
# Of the wanted ESS, in the first draws. Below it a short warm-up is likely to blame.
_POORLY_TUNED = 0.5


class Course:
    def __init__(
        self, sampler: Sampler, method: str, settings: SamplerSettings, loose: Sequence[Unknown]
    ) -> None:
        """`loose` holds the unknowns already known to make the posterior improper."""
        self.sampler, self.method, self._settings, self._loose = sampler, method, settings, loose
        self.columns = Columns(sampler.density.model)
        self.goal, self._extended = settings.draws or FIRST_DRAWS, 0
        # Those given up.
        self.attempts: list[Attempt] = []
        # The questions whose probability is not yet precise enough.
        self.imprecise: Callable[[Draws], Sequence[str]] = lambda draws: ()
        self.finished = False
        self._assessed: Chained | None = None
        warmup = sampler.usual_warmup() if settings.warmup is None else settings.warmup
        self._require_room(self.goal, warmup)
        sampler.begin(warmup, sampler.wanted_acceptance)

    @property
    def kept(self) -> int:
        return self.sampler.values.length

    @property
    def at_decision(self) -> bool:
        return self.kept in (FIRST_DRAWS, self.goal)

    def advance(self, most: int) -> int:
        """Up to `most` iterations. Call `decide` after each call."""
        stop = FIRST_DRAWS if self.kept < FIRST_DRAWS < self.goal else self.goal
        if self.kept >= stop:
            return 0
        return self.sampler.advance(min(most, stop - self.kept), self.goal)

    def decide(self) -> None:
        if not self.at_decision:
            return
        settings, sampler = self._settings, self.sampler
        adapts = self.method != "metropolis" and settings.step is None and settings.warmup != 0
        if adapts and not self._loose:
            careful = [target for target in _CAREFUL if target > sampler.wanted_acceptance]
            if careful and self._divergences():
                return self._try_again(careful[0])
            short = settings.warmup is None and sampler.warmup.length < LONG_WARMUP
            if short and self.kept == FIRST_DRAWS and not self._divergences():
                chains = self.assessed()
                if chains.least_ess < _POORLY_TUNED * chains.wanted_ess:
                    return self._try_again(sampler.wanted_acceptance)
        if self.kept == self.goal:
            if settings.draws is None and not self._extended and self._worth_doubling():
                self.goal *= 2
            else:
                self.finished = True

    def extend(self, goal: int) -> None:
        self._require_room(goal, self.sampler.warmup.length)
        self.goal = self._extended = goal
        self.finished = False

    def assessed(self) -> Chained:
        """The draws so far, with their summary."""
        if self._assessed is None or len(self._assessed.draws) != self.kept:
            values = self.columns.of(self.sampler.values.rows)
            self._assessed = Chained(
                self.columns.names,
                values,
                summarise(values, self.sampler.workers.count),
                transitions_of(self.sampler.records.rows),
                self.sampler.chains.settings.max_depth,
                self.columns.sampled,
            )
        return self._assessed

    def attempt(self) -> Attempt:
        sampler = self.sampler
        return Attempt(
            sampler.wanted_acceptance, sampler.chains.step, self.kept, self._divergences()
        )

    def findings(self) -> tuple[Finding, ...]:
        sampler, chains = self.sampler, self.assessed()
        loose = self._loose or run_off(sampler, sampler.chains.positions)
        by_modes = self._settings.method == "auto"
        found = [improper(loose)] if loose else []
        if not loose:
            found += mode_findings(sampler, self.method, by_modes)
        flat = [unknown for unknown in sampler.density.model.sampled if not unknown.prior.proper]
        adrift = chains.most_rhat > 1.1 or not np.isfinite(chains.summary.sd[chains.judged]).all()
        if flat and adrift and not loose and self.kept >= FIRST_DRAWS and not self._settings.step:
            found.append(perhaps_improper(flat))
        found += convergence_findings(chains)
        if sampler.survey.outline and self.method != "tempering":
            found.append(untempered(sampler.density.model))
        elif not chains.mixed or self._divergences():
            found += jumps(sampler.density.model)
        else:
            found += heavy_tails(chains)
        return (*found, *self._step_findings(), *self._course_findings())

    def saved(self) -> Saved:
        own: dict[str, Floats] = {
            "goals": np.array([self.goal, self._extended], dtype=np.float64),
            "attempts": np.array([astuple(attempt) for attempt in self.attempts]).reshape(-1, 4),
        }
        return Saved(self.sampler.state() | own, self.sampler.series(), len(self.attempts))

    def restore(self, saved: Saved) -> None:
        self.sampler.restore(dict(saved.state), saved.series)
        goal, self._extended = map(int, saved.state["goals"])
        self.goal = max(self._settings.draws or goal, self._extended, self.kept)
        self.attempts = [
            Attempt(target, step, int(draws), int(divergences))
            for target, step, draws, divergences in saved.state["attempts"].tolist()
        ]

    def _divergences(self) -> int:
        return int(self.sampler.records.rows[..., DIVERGENT].sum())

    def _try_again(self, target: float) -> None:
        self.attempts.append(self.attempt())
        self._assessed = None
        # A first few divergences are no sign that the metric is poor.
        keep = self._settings.warmup or target == _CAREFUL[0] > self.sampler.wanted_acceptance
        self.sampler.begin(self.sampler.warmup.length if keep else LONG_WARMUP, target)

    def _worth_doubling(self) -> bool:
        most, warmup = MOST_DRAWS[self.method], self.sampler.warmup.length
        room = memory.fits((2 * self.goal + warmup) * self._settings.chains, self.columns.width)
        if self._loose or self._divergences() or 2 * self.goal > most or not room:
            return False
        chains = self.assessed()
        if chains.mixed:
            return too_few_round_trips(self.sampler) or bool(self.imprecise(self.sampler.draws))
        # Hopeless, if even steady growth would not reach the wanted ESS by the cap.
        hope = 4 if self.goal == FIRST_DRAWS else 1
        return hope * chains.least_ess * most / self.goal >= chains.wanted_ess

    def _require_room(self, draws: int, warmup: int) -> None:
        memory.require_room((draws + warmup) * self._settings.chains, self.columns.width)

    def _step_findings(self) -> Iterator[Finding]:
        step = self._settings.step
        if step is None:
            return
        rate = float(self.sampler.records.rows[..., ACCEPTANCE].mean())
        low, high = (0.1, 0.8) if self.method == "metropolis" else (0.6, 0.995)
        if not low <= rate <= high:
            size, effect = ("large", "stand still") if rate < low else ("small", "crawl")
            yield caution(
                f"step-too-{size}",
                f"The step of {step:g} is too {size}: {rate:.1%} of moves are accepted, and the "
                f"chains {effect}.",
                f"Try {step / 4 if rate < low else step * 4:g}, or leave sampler.step out.",
            )

    def _course_findings(self) -> Iterator[Finding]:
        if self.attempts:
            tries = "; ".join(
                f"{attempt.divergences:,} divergences in {attempt.draws:,} draws a chain at "
                f"target acceptance {attempt.target_acceptance:g}"
                for attempt in (*self.attempts, self.attempt())
            )
            ways = ("smaller steps" if a.divergences else "more warm-up" for a in self.attempts)
            problem = f"The run started again with {', then '.join(dict.fromkeys(ways))}: {tries}."
            yield Finding("attempts", Subject.COMPUTATION, Severity.NOTE, problem)
        if self._settings.draws is None and (vague := self.imprecise(self.sampler.draws)):
            yield caution(
                "imprecise",
                f"{vague[0]} still has an MCSE above {MOST_PROBABILITY_MCSE}.",
                "Take more draws.",
            )


def run_off(sampler: Sampler, reached: Floats) -> list[Unknown]:
    rng = stream(sampler.chains.settings.seed, Purpose.SEARCH, 2)
    return unconfined(sampler.density, sampler.survey.modes[0], reached, rng)
