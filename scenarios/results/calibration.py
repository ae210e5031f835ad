"""A calibration study: simulate, refit, and see how often the intervals hold the truth."""

from dataclasses import dataclass

from bayesdeck.kernel.arrays import Indices


@dataclass(frozen=True, eq=False)
class Coverage:
    name: str
    # Of the 95% interval.
    coverage: float
    se: float
    # A histogram of the truth's rank among the draws, and the test of its being flat.
    ranks: Indices
    uniform_p: float
    flagged: bool
    integrated: float | None = None


@dataclass(frozen=True, eq=False)
class Calibration:
    done: int
    reps: int
    # Fits that raised an error or could not be trusted. They count among `done`.
    failed: int
    parameters: tuple[Coverage, ...]
