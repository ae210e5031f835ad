"""One variant's run, in steps short enough that others can take turns with it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.samplers.workers import Workers
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.asks import answer
from bayesdeck.scenarios.assessment.checks import Checker
from bayesdeck.scenarios.results.findings import Finding, gravest_first
from bayesdeck.scenarios.results.snapshot import Progress, Snapshot, Stage
from bayesdeck.scenarios.run.conclusion import assessed, concluded
from bayesdeck.scenarios.run.fit import Fit
from bayesdeck.scenarios.run.fitting import Fitter
from bayesdeck.scenarios.run.keeper import Saved
from bayesdeck.scenarios.run.pacing import Pacing, Stopwatch
from bayesdeck.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from bayesdeck.scenarios.run.course import Course
    from bayesdeck.scenarios.run.live import LiveView


class VariantRun:
    def __init__(
        self,
        scenario: Scenario,
        workers: Workers,
        paced: bool,
        breathe: Callable[..., None],
        changed: Callable[[], None],
    ) -> None:
        self.scenario, self._workers = scenario, workers
        self._breathe, self._changed = breathe, changed
        self.snapshot = Snapshot(scenario.variant)
        self.pacing = Pacing(scenario.sampler.pace if paced else None)
        self.course: Course | None = None
        self.fit: Fit | None = None
        self._view: LiveView | None = None
        self._watch = Stopwatch()
        # The fit's own findings, and those of each assessment.
        self._findings: dict[str, tuple[Finding, ...]] = {}

    def read(self) -> None:
        """Bad input in any variant is refused before the first one is fitted."""
        with self._watch:
            self._enter(Stage.READING)
            self.analysis = analyse(self.scenario)
            self._checker = self._new_checker()
            self.snapshot = Snapshot(self.scenario.variant, rows=self.analysis.rows)
            self._fitter = Fitter(
                self.analysis, self.analysis.model, None, self._workers, self._breathe
            )
            self._fitter.on_stage = self._enter

    def steps(self, saved: Saved | None) -> Iterator[None]:
        with self._watch:
            self._enter(Stage.SAMPLING)
            started = self._fitter.without_chains() or self._fitter.start_chains()
            if isinstance(started, Fit):
                return self._conclude(started)
            self.course = started
            started.imprecise = self._imprecise
            if saved is not None:
                started.restore(saved)
        yield from self._sample(started)

    def more_steps(self, draws: int | None) -> Iterator[None]:
        """Up to `draws` a chain, or twice as many as now."""
        assert self.fit is not None
        if draws is not None and draws <= self.draws:
            return
        if self.course is not None:
            self.course.extend(draws or 2 * self.course.kept)
            self.snapshot = replace(
                Snapshot(self.scenario.variant),
                rows=self.snapshot.rows,
                asks=self.snapshot.asks,
                checks=self.snapshot.checks,
                prior=self.snapshot.prior,
            )
            yield from self._sample(self.course)
        elif count := self.fit.draws.count:
            with self._watch:
                self._enter(Stage.SAMPLING)
                count = draws * self.scenario.sampler.chains if draws else 2 * count
                fit = self._fitter.without_chains(count)
                assert fit is not None
                self.snapshot = Snapshot(self.scenario.variant, rows=self.snapshot.rows)
                self._checker = self._new_checker()
                self._conclude(fit)

    def digest(self) -> None:
        """Bring the summary, the answers and the checks up to the draws so far."""
        if self.course is None or self._view is None or self.course.finished:
            return
        if self.course.kept and self.pacing.may_digest():
            draws = self.course.sampler.draws
            self._checker.update(draws, self._breathe)
            with self.pacing.digesting():
                self._view.digest()
                asks = answer(self.analysis, draws, self.scenario.ask, None, self._seed)
                shown = self._view.shown(self.snapshot)
                self.snapshot = replace(shown, asks=asks, checks=self._checker.results())

    def assess(self, part: str) -> None:
        assert self.fit is not None
        with self._watch:
            snapshot, findings = assessed(
                self.snapshot, self.fit, part, self._breathe, self._workers.count
            )
        self._findings["loo" if part == "refit" else part] = findings
        every = gravest_first(found for part in self._findings.values() for found in part)
        self.snapshot = replace(snapshot, findings=every, seconds=self._watch.seconds())

    @property
    def draws(self) -> int:
        """Kept for each chain. Independent draws count as shared among the chains."""
        return self.fit.draws.count // self.scenario.sampler.chains if self.fit else 0

    @property
    def _seed(self) -> int:
        return self.scenario.sampler.seed

    def _sample(self, course: Course) -> Iterator[None]:
        while True:
            with self._watch:
                self._watch.count_as("sample")
                started = time.perf_counter()
                if not course.finished:
                    self.pacing.took(course.advance(self.pacing.batch), started)
                self._watch.mark_draw()
                course.decide()
                view = self._current_view(course)
                if course.finished:
                    view.digest()
                    self.snapshot = view.shown(self.snapshot)
                    fit = Fit(self.analysis, course.sampler.draws, course.method, course.findings())
                    return self._conclude(fit)
                self.snapshot = view.shown(self.snapshot)
            yield

    def _current_view(self, course: Course) -> LiveView:
        from bayesdeck.scenarios.run.live import LiveView

        if self._view is not None and self._view.epoch != len(course.attempts):
            self._view, self._checker = None, self._new_checker()
            self.snapshot = replace(self.snapshot, asks={}, checks=())
        self._view = self._view or LiveView(course)
        return self._view

    def _conclude(self, fit: Fit) -> None:
        if self.course is None:
            self._watch.mark_draw()
        self._enter(Stage.ASSESSING)
        snapshot = concluded(self.snapshot, fit, self._checker, self._breathe)
        self.fit, self._findings = fit, {"fit": snapshot.findings}
        self.snapshot = replace(
            snapshot, progress=Progress(Stage.DONE), seconds=self._watch.seconds()
        )

    def _enter(self, stage: Stage, note: str = "") -> None:
        kinds = {Stage.COMPILING: "compile", Stage.SEARCHING: "sample", Stage.SAMPLING: "sample"}
        self._watch.count_as(kinds.get(stage, "other"))
        self.snapshot = replace(self.snapshot, progress=Progress(stage, note=note))
        self._changed()

    def _new_checker(self) -> Checker:
        return Checker(self.analysis, self._seed, self.scenario.prior, self._workers.count)

    def _imprecise(self, draws: Draws) -> list[str]:
        from bayesdeck.scenarios.run.course import MOST_PROBABILITY_MCSE

        chances = [ask for ask in self.scenario.ask if ask.text.replace(" ", "")[:2] == "P("]
        answers = answer(self.analysis, draws, chances, None, self._seed) if chances else {}
        return [text for text, found in answers.items() if found.mcse > MOST_PROBABILITY_MCSE]
