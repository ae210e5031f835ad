"""A run at one moment. The app, the text report, JSON and exports all draw on this alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.assessment import HoldoutScore, Influence, Loo, Predictions
from bayesdeck.scenarios.results.calibration import Calibration
from bayesdeck.scenarios.results.checks import OutcomeChecks
from bayesdeck.scenarios.results.findings import Finding
from bayesdeck.scenarios.results.posterior import Answer, Posterior
from bayesdeck.scenarios.results.rows import RowAccount
from bayesdeck.scenarios.results.sampling import Sampling


class Stage(StrEnum):
    WAITING = "waiting"
    READING = "reading"
    COMPILING = "compiling"
    SEARCHING = "searching"
    WARMING = "warming up"
    SAMPLING = "sampling"
    ASSESSING = "assessing"
    DONE = "done"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Progress:
    """Within the stage. `total` is 0 where the end is unknown."""

    stage: Stage = Stage.WAITING
    done: int = 0
    total: int = 0
    note: str = ""


@dataclass(frozen=True)
class Seconds:
    compile: float = 0.0
    sample: float = 0.0
    total: float = 0.0


@dataclass(frozen=True, eq=False)
class PriorView:
    """Draws from the prior, to set beside a posterior."""

    # (draws, the posterior's columns). NaN in a column whose prior is improper.
    draws: Floats
    checks: tuple[OutcomeChecks, ...]


@dataclass(frozen=True, eq=False)
class Snapshot:
    variant: str = ""
    method: str = ""
    progress: Progress = Progress()
    # About the computation. False until the run is done and has passed.
    trusted: bool = False
    # The gravest first.
    findings: tuple[Finding, ...] = ()
    rows: RowAccount = field(default_factory=RowAccount)
    posterior: Posterior | None = None
    # None for methods with no chains.
    sampling: Sampling | None = None
    asks: Mapping[str, Answer] = field(default_factory=dict)
    checks: tuple[OutcomeChecks, ...] = ()
    predictions: tuple[Predictions, ...] = ()
    calibration: Calibration | None = None
    seconds: Seconds = Seconds()
    # The rest is None until asked for.
    prior: PriorView | None = None
    loo: Loo | None = None
    sensitivity: tuple[Influence, ...] | None = None
    holdout: tuple[HoldoutScore, ...] | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """A scenario's runs, one for each variant."""

    title: str
    runs: tuple[Snapshot, ...] = ()
    # Bad input that ended the work.
    error: InputError | None = None

    @property
    def finished(self) -> bool:
        ended = (run.progress.stage in (Stage.DONE, Stage.STOPPED) for run in self.runs)
        return self.error is not None or (bool(self.runs) and all(ended))

    @property
    def trusted(self) -> bool:
        return self.error is None and bool(self.runs) and all(run.trusted for run in self.runs)
