"""A kept run as a source: live while another process writes it, and at rest after."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.kept.checkpoint import Checkpoint
from bayesdeck.scenarios.kept.folder import KeptRun, ended
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.results.snapshot import Result, Snapshot, Stage
from bayesdeck.scenarios.run.fit import Fit
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.scenarios.source import Source, StoppedError

_SECONDS_BETWEEN_LOOKS = 0.2


class Follower(Source):
    """It only reads: pausing or stopping it leaves the run itself alone."""

    def __init__(self, folder: Path) -> None:
        self.kept = KeptRun(folder)
        super().__init__(self.kept.manifest.title)
        self.scenario: Scenario | None = None
        # Draws open even when their scenario no longer does.
        with suppress(InputError):
            self.scenario = self.kept.scenario()

    @cached_property
    def fits(self) -> tuple[Fit | None, ...]:
        """The kept draws with their model, for questions and exports. Ask once it is at rest."""
        try:
            self.kept.require_unedited()
            variants = self.scenario.runs if self.scenario else ()
            return tuple(map(_fit, variants, (c.read() for c in self.kept.checkpoints)))
        except InputError:
            return ()

    def run(self) -> Result:
        try:
            self._follow()
        except StoppedError:
            self.publish(replace(self.result, runs=tuple(map(ended, self.result.runs))))
        except InputError as error:
            self.publish(replace(self.result, error=error))
        return self.result

    def _follow(self) -> None:
        seen: dict[int, tuple[object, Snapshot]] = {}
        while True:
            # Asked first, so that a writer's last checkpoint is never missed.
            running = self.kept.running
            for number, checkpoints in enumerate(self.kept.checkpoints):
                stamp = checkpoints.stamp()
                if number not in seen or seen[number][0] != stamp:
                    seen[number] = stamp, self.kept.snapshot(number)
            runs = tuple(_going(s) if running else self._at_rest(s) for _, s in seen.values())
            if runs != self.result.runs:
                self.publish(replace(self.result, runs=runs))
            if not running:
                return
            self.breathe(_SECONDS_BETWEEN_LOOKS)

    def _at_rest(self, snapshot: Snapshot) -> Snapshot:
        if snapshot.progress.stage is Stage.DONE:
            return snapshot
        finding = Finding(
            "interrupted",
            Subject.COMPUTATION,
            Severity.WARNING,
            "This run was interrupted before its end.",
            f"Finish it: bayesdeck resume {self.kept.folder}",
        )
        return replace(ended(snapshot), trusted=False, findings=(finding, *snapshot.findings))


def _fit(scenario: Scenario, kept: Checkpoint | None) -> Fit | None:
    """None where this version lays the model's draws out in another way."""
    from bayesdeck.kernel.graph.draws import Draws
    from bayesdeck.scenarios.analysis import analyse
    from bayesdeck.scenarios.run.columns import Columns

    if kept is None or kept.snapshot.posterior is None:
        return None
    analysis, run, posterior = analyse(scenario), kept.snapshot, kept.snapshot.posterior
    # The sampler's own series also has the unknowns that are not reported.
    values = kept.series.get("values", posterior.draws)
    same = values.shape == (*posterior.draws.shape[:2], analysis.model.width)
    if not same or Columns(analysis.model).names != list(posterior.names):
        return None
    return Fit(analysis, Draws(analysis.model, values), run.method, run.findings)


def _going(snapshot: Snapshot) -> Snapshot:
    """A writer that has just taken over has yet to replace the last one's final word."""
    if snapshot.progress.stage is not Stage.STOPPED:
        return snapshot
    return replace(snapshot, progress=replace(snapshot.progress, stage=Stage.WAITING))
