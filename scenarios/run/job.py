"""A scenario's variants run side by side, and what can be asked of them afterwards."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bayesdeck.kernel.samplers.workers import Workers
from bayesdeck.scenarios.asks import answer
from bayesdeck.scenarios.errors import InputError, Passage, Place, suggestion
from bayesdeck.scenarios.prediction import predict
from bayesdeck.scenarios.results.snapshot import Progress, Result, Stage
from bayesdeck.scenarios.run.conclusion import PARTS
from bayesdeck.scenarios.run.fit import Fit
from bayesdeck.scenarios.run.keeper import Keeper
from bayesdeck.scenarios.run.variant import VariantRun
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.scenarios.source import Source, StoppedError


class Job(Source):
    """`paced` is for a person who watches: summaries stream, and `sampler.pace` holds."""

    def __init__(
        self,
        scenario: Scenario,
        *,
        workers: int | None = None,
        paced: bool = False,
        keeper: Keeper | None = None,
    ) -> None:
        super().__init__(scenario.title)
        self.scenario, self._paced, self._keeper = scenario, paced, keeper
        pool = Workers(workers)
        self._runs = [VariantRun(v, pool, paced, self.breathe, self._show) for v in scenario.runs]

    @property
    def fits(self) -> tuple[Fit | None, ...]:
        """One for each variant; None until it has finished."""
        return tuple(run.fit for run in self._runs)

    def run(self) -> Result:
        def started() -> Iterator[Iterator[None]]:
            for run in self._runs:
                self.breathe()
                run.read()
            for number, run in enumerate(self._runs):
                yield run.steps(self._keeper.restore(number) if self._keeper else None)

        try:
            self._drive(started())
        except InputError as error:
            self._fail(error)
        return self.result

    def more_draws(self, draws: int | None = None) -> Result:
        """Up to `draws` a chain, or twice as many as now."""
        self._require_finished()
        if draws is not None and draws <= (fewest := min(run.draws for run in self._runs)):
            raise InputError(f"The run already has {fewest:,} draws a chain.", "Ask for more.")
        self._drive(run.more_steps(draws) for run in self._runs)
        return self.result

    def ask(self, text: str) -> Result:
        question = Passage(text, Place("ask", 1, 1))

        def reply(run: VariantRun, fit: Fit) -> None:
            seed = run.scenario.sampler.seed
            found = answer(fit.analysis, _drawn(fit).draws, (question,), fit.solution, seed)
            run.snapshot = replace(run.snapshot, asks={**run.snapshot.asks, **found})

        return self._follow_up("answering", reply)

    def assess(self, *parts: str) -> Result:
        for part in parts:
            if part not in PARTS:
                raise InputError(f"There is no assessment `{part}`.", suggestion(part, PARTS))

            def assess(run: VariantRun, _: Fit, part: str = part) -> None:
                run.assess(part)

            self._follow_up(part, assess)
        return self.result

    def predict(self, path: Path) -> Result:
        def foresee(run: VariantRun, fit: Fit) -> None:
            seed = run.scenario.sampler.seed
            new = predict(fit.analysis, _drawn(fit).draws, seed, path, breathe=self.breathe)
            files = {predictions.file for predictions in new}
            others = [known for known in run.snapshot.predictions if known.file not in files]
            run.snapshot = replace(run.snapshot, predictions=(*others, *new))

        return self._follow_up("predicting", foresee)

    def _drive(self, steps: Iterable[Iterator[None]]) -> None:
        try:
            going = dict(enumerate(steps))
            while going:
                soonest = min(self._runs[number].pacing.ready for number in going)
                self.breathe(soonest - time.perf_counter())
                for number in list(going):
                    self.breathe()
                    ready = self._runs[number].pacing.ready <= time.perf_counter()
                    if ready and next(going[number], self) is self:
                        del going[number]
                        self._save([number])
                due = self._keeper is not None and self._keeper.due()
                for number in going if self._paced or due else ():
                    self._runs[number].digest()
                if due:
                    self._save(going)
                self._show()
        except StoppedError:
            unfinished = [n for n, run in enumerate(self._runs) if not _is_done(run)]
            for run in (self._runs[number] for number in unfinished):
                progress = replace(run.snapshot.progress, stage=Stage.STOPPED, note="")
                run.snapshot = replace(run.snapshot, progress=progress)
            self._save(unfinished)
            self._show()

    def _follow_up(self, note: str, work: Callable[[VariantRun, Fit], None]) -> Result:
        """Refused only if every variant refuses, since variants differ in what they have."""
        self._require_finished()
        refusals = []
        for run in self._runs:
            assert run.fit is not None
            run.snapshot = replace(run.snapshot, progress=Progress(Stage.DONE, note=note))
            self.result = self._assembled()
            self.on_change()
            try:
                with suppress(StoppedError):
                    work(run, run.fit)
            except InputError as error:
                refusals.append(error)
            finally:
                run.snapshot = replace(run.snapshot, progress=Progress(Stage.DONE))
        self._show()
        if len(refusals) == len(self._runs):
            raise refusals[0]
        return self.result

    def _require_finished(self) -> None:
        if not all(map(_is_done, self._runs)):
            raise InputError("The run has not finished.", "Run it to its end first.")

    def _save(self, numbers: Iterable[int]) -> None:
        for number in numbers if self._keeper else ():
            run = self._runs[number]
            if self._keeper and run.course is not None:
                self._keeper.save(number, run.course.saved(), run.snapshot)

    def _assembled(self) -> Result:
        return Result(self.scenario.title, tuple(run.snapshot for run in self._runs))

    def _show(self) -> None:
        self.publish(self._assembled())

    def _fail(self, error: InputError) -> None:
        self.publish(replace(self._assembled(), error=error))


def _is_done(run: VariantRun) -> bool:
    return run.snapshot.progress.stage is Stage.DONE


def _drawn(fit: Fit) -> Fit:
    if not fit.draws.count:
        raise InputError("This run has no draws.", "Mend what its findings name.")
    return fit
