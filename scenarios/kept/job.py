"""Jobs that keep themselves."""

from pathlib import Path

from bayesdeck.scenarios.kept.keeper import WORTH_KEEPING, WORTH_KEEPING_PACED, FolderKeeper
from bayesdeck.scenarios.results.snapshot import Result
from bayesdeck.scenarios.run.job import Job
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.scenarios.source import Source


class Kept(Source):
    """Shows its keeper whatever it publishes."""

    keeping: FolderKeeper

    def publish(self, result: Result) -> None:
        super().publish(result)
        self.keeping.observe(result)


class KeptJob(Kept, Job):
    pass


def start_kept(
    scenario: Scenario,
    out: Path | None = None,
    *,
    workers: int | None = None,
    paced: bool = False,
    scheduler: str | None = None,
) -> Kept:
    """Kept in `out` from the start, or else in the state folder once it has worked for a while."""
    slowed = paced and any(run.sampler.pace for run in scenario.runs)
    patience = 0.0 if out else WORTH_KEEPING_PACED if slowed else WORTH_KEEPING
    keeper = FolderKeeper(scenario, out, patience)
    return kept_by(keeper, scenario, workers=workers, paced=paced, scheduler=scheduler)


def kept_by(
    keeper: FolderKeeper,
    scenario: Scenario,
    *,
    workers: int | None = None,
    paced: bool = False,
    scheduler: str | None = None,
) -> Kept:
    source: Kept
    if scenario.runs[0].calibration is None and scheduler:
        from bayesdeck.scenarios.cluster.job import ClusterJob

        class KeptClusterJob(KeptJob, ClusterJob):
            pass

        source = KeptClusterJob(scenario, scheduler, workers=workers, keeper=keeper)
    elif scenario.runs[0].calibration is None:
        source = KeptJob(scenario, workers=workers, paced=paced, keeper=keeper)
    else:
        from bayesdeck.scenarios.kept.study import KeptStudy

        source = KeptStudy(scenario, workers=workers, scheduler=scheduler)
    source.keeping, keeper.on_stop_request = keeper, source.stop
    return source
