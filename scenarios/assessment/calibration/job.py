"""A calibration study of every variant, on this machine's cores or on a cluster."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeVar

from bayesdeck.kernel.samplers.workers import available_cores
from bayesdeck.scenarios.assessment.calibration.integrated import integrated_coverage
from bayesdeck.scenarios.assessment.calibration.record import Record
from bayesdeck.scenarios.assessment.calibration.study import Study, Trial
from bayesdeck.scenarios.cluster.connection import Cluster, Parcel
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.findings import Severity
from bayesdeck.scenarios.results.snapshot import Progress, Result, Seconds, Snapshot, Stage
from bayesdeck.scenarios.scenario import CalibrationSettings, Scenario
from bayesdeck.scenarios.source import Source, StoppedError

Pending = TypeVar("Pending")
_SECONDS_BETWEEN_RESULTS = 0.1
# A task on a cluster costs some milliseconds, which a few trials share.
_TRIALS_A_TASK = 5
_TASKS_AHEAD = 1000


class Batch(NamedTuple):
    run: int
    numbers: range


Finished = Iterator[tuple[Batch, list[Trial]]]


class CalibrationJob(Source):
    def __init__(
        self,
        scenario: Scenario,
        reps: int | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        super().__init__(scenario.title)
        self.scenario, self._scheduler = scenario, scheduler
        self._workers = workers or available_cores()
        self._reps = [
            reps or (run.calibration or CalibrationSettings()).reps for run in scenario.runs
        ]
        self._records: list[Record] = []
        self._started, self._note = 0.0, "simulations"
        self.result = Result(scenario.title, tuple(Snapshot(run.variant) for run in scenario.runs))

    def run(self) -> Result:
        self._started, self._records = time.perf_counter(), []
        try:
            self._show(Stage.READING)
            for run, scenario in enumerate(self.scenario.runs):
                self.breathe()
                self._records.append(Record(Study(scenario), self._reps[run]))
                for trial in self.earlier_trials(run):
                    self.take(run, trial)
            self._show(Stage.SAMPLING)
            self._gather(self._on_cluster(self._scheduler) if self._scheduler else self._here())
            self._show(Stage.DONE)
        except StoppedError:
            self._show(Stage.STOPPED)
        except InputError as error:
            self.publish(replace(self.result, error=error))
        return self.result

    def earlier_trials(self, run: int) -> list[Trial]:
        """Those of a variant that need not be done again."""
        return []

    def take(self, run: int, trial: Trial) -> None:
        record = self._records[run]
        if trial.method == "exact" and not record.methods["exact"]:
            record.integrated = integrated_coverage(record.study)
        record.add(trial)

    def _gather(self, finished: Finished) -> None:
        shown = time.perf_counter()
        for batch, trials in finished:
            for trial in trials:
                self.take(batch.run, trial)
            if time.perf_counter() - shown > _SECONDS_BETWEEN_RESULTS:
                self._show(Stage.SAMPLING)
                shown = time.perf_counter()

    def _batches(self, size: int) -> Iterator[Batch]:
        """The variants take turns, so that they fill in side by side."""
        done = [record.done for record in self._records]
        for start in range(0, max(self._reps), size):
            for run, reps in enumerate(self._reps):
                if numbers := range(max(start, done[run]), min(start + size, reps)):
                    yield Batch(run, numbers)

    def _here(self) -> Finished:
        def work(batch: Batch) -> list[Trial]:
            self.breathe()
            study = self._records[batch.run].study
            return [study.trial(number, self.breathe) for number in batch.numbers]

        with ThreadPoolExecutor(self._workers, "calibration") as pool:
            started = _ahead(lambda b: pool.submit(work, b), self._batches(1), 4 * self._workers)
            for batch, future in started:
                yield batch, future.result()

    def _on_cluster(self, address: str) -> Finished:
        with closing(Cluster(address, self.scenario)) as cluster:

            def wait() -> None:
                self.breathe()
                if (note := f"simulations on {cluster.note()}") != self._note:
                    self._note = note
                    self._show(Stage.SAMPLING)

            batches = self._batches(_TRIALS_A_TASK)
            for batch, future in _ahead(
                lambda b: cluster.submit(_trials, b.run, b.numbers), batches, _TASKS_AHEAD
            ):
                yield batch, cluster.result(future, wait)

    def _show(self, stage: Stage) -> None:
        runs = [replace(run, progress=Progress(stage)) for run in self.result.runs]
        for run, record in enumerate(self._records):
            runs[run] = self._snapshot(runs[run].variant, record, stage)
        self.publish(Result(self.scenario.title, tuple(runs)))

    def _snapshot(self, variant: str, record: Record, stage: Stage) -> Snapshot:
        calibration, done = record.calibration(), stage is Stage.DONE
        gravity = list(reversed(Severity)).index
        findings = sorted(record.findings(calibration), key=lambda f: gravity(f.severity))
        seconds = time.perf_counter() - self._started
        return Snapshot(
            variant,
            method=max(record.methods, key=record.methods.__getitem__, default=""),
            progress=Progress(stage, record.done, record.reps, self._note),
            trusted=done and all(f.severity is not Severity.FAILURE for f in findings),
            findings=tuple(findings) if done else (),
            rows=record.study.analysis.rows,
            calibration=calibration,
            seconds=Seconds(sample=seconds, total=seconds),
        )


def _ahead(
    start: Callable[[Batch], Pending], batches: Iterable[Batch], count: int
) -> Iterator[tuple[Batch, Pending]]:
    """Each batch in order, with up to `count` later ones started."""
    started = ((batch, start(batch)) for batch in batches)
    waiting = deque(islice(started, count))
    while waiting:
        yield waiting.popleft()
        waiting.extend(islice(started, 1))


def _trials(parcel: Parcel, run: int, numbers: range) -> list[Trial]:
    return [_study(parcel, run).trial(number) for number in numbers]


@lru_cache(maxsize=32)
def _study(parcel: Parcel, run: int) -> Study:
    with parcel.opened(run) as scenario:
        return Study(scenario)
