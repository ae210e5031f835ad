"""A job whose variants' chains run on a cluster.

A worker sends back the state in which its chains ended, and the job goes on from there as it does
from a kept run. So whatever can be asked of a local job can be asked of this one.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import astuple, dataclass, replace
from operator import add

from bayesdeck.scenarios.cluster.connection import POLL_SECONDS, Cluster, Parcel
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.snapshot import Progress, Result, Seconds, Snapshot, Stage
from bayesdeck.scenarios.run.job import Job
from bayesdeck.scenarios.run.keeper import Keeper, Saved
from bayesdeck.scenarios.scenario import Scenario

_WITHOUT_CHAINS = ("exact", "grid", "empirical-bayes")


class ClusterJob(Job):
    def __init__(
        self,
        scenario: Scenario,
        scheduler: str,
        *,
        workers: int | None = None,
        keeper: Keeper | None = None,
    ) -> None:
        super().__init__(scenario, workers=workers, keeper=keeper)
        self._scheduler = scheduler
        self._seconds_away = [Seconds()] * len(scenario.runs)

    def run(self) -> Result:
        def started(stack: ExitStack) -> Iterator[Iterator[None]]:
            for run in self._runs:
                self.breathe()
                run.read()
            cluster = stack.enter_context(closing(Cluster(self._scheduler, self.scenario)))
            yield from (self._steps(cluster, number) for number in range(len(self._runs)))

        try:
            with ExitStack() as stack:
                self._drive(started(stack))
        except InputError as error:
            self._fail(error)
        return self.result

    def _steps(self, cluster: Cluster, number: int) -> Iterator[None]:
        run = self._runs[number]
        saved = self._keeper.restore(number) if self._keeper else None
        if not run.scenario.prior and run.scenario.sampler.method not in _WITHOUT_CHAINS:
            future = cluster.submit(_sampled, number, saved)
            while not future.done():
                progress = Progress(Stage.SAMPLING, note=cluster.note())
                run.snapshot = replace(run.snapshot, progress=progress)
                run.pacing.ready = time.perf_counter() + POLL_SECONDS
                yield
            saved, self._seconds_away[number] = cluster.result(future, self.breathe)
        yield from run.steps(saved)

    def _assembled(self) -> Result:
        result = super()._assembled()
        runs = (
            replace(run, seconds=Seconds(*map(add, astuple(run.seconds), astuple(away))))
            for run, away in zip(result.runs, self._seconds_away, strict=True)
        )
        return replace(result, runs=tuple(runs))


@dataclass
class _Courier:
    """A keeper that holds one variant's chains, on their way to a worker and back."""

    saved: Saved | None

    def restore(self, run: int) -> Saved | None:
        return self.saved

    def due(self) -> bool:
        return False

    def save(self, run: int, saved: Saved, snapshot: Snapshot) -> None:
        self.saved = saved


def _sampled(parcel: Parcel, number: int, saved: Saved | None) -> tuple[Saved | None, Seconds]:
    courier = _Courier(saved)
    with parcel.opened(number) as scenario:
        result = Job(replace(scenario, checks=()), keeper=courier).run()
    if result.error:
        raise result.error
    return courier.saved, result.runs[0].seconds
