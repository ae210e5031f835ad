"""What is computed on request from a finished fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayesdeck.kernel.arrays import Flags, Floats, Indices


@dataclass(frozen=True, eq=False)
class Loo:
    elpd: float
    se: float
    p_loo: float
    high_k: int
    k_threshold: float
    # One for each observed value, observation after observation.
    pointwise: Floats
    pareto_k: Floats
    pit: Floats
    lines: Indices
    # Equal for two fits just when they score the same values of the same rows.
    outcome_digest: str
    refitted: int = 0
    # False for a value that is no row of a table, whose entry in `lines` is only its place.
    are_rows: Flags | bool = True


@dataclass(frozen=True)
class Influence:
    """How far power-scaling moves one parameter or question."""

    target: str
    prior: float
    likelihood: float
    # By the unknown whose prior alone is scaled.
    by_prior: Mapping[str, float]
    # "", "conflict" or "strong prior".
    diagnosis: str


@dataclass(frozen=True)
class HoldoutScore:
    outcome: str
    rows: int
    log_score: float
    se: float
    # Of the 95% predictive intervals.
    coverage: float


@dataclass(frozen=True, eq=False)
class Predictions:
    """For each row: the predictive distribution, and that of its expected value. 95% intervals."""

    outcome: str
    file: str
    lines: Indices
    mean: Floats
    median: Floats
    lower: Floats
    upper: Floats
    expected_lower: Floats
    expected_upper: Floats
    # Labels that the fit never saw, such as `county KITTSON`, whose effects come from their priors.
    new_labels: Sequence[str] = ()


@dataclass(frozen=True)
class Standing:
    """One model in a comparison, against the best."""

    name: str
    elpd: float
    se: float
    p_loo: float
    high_k: int
    difference: float
    difference_se: float
    conclusive: bool


@dataclass(frozen=True, eq=False)
class Comparison:
    # The best first.
    standings: Sequence[Standing]
    verdict: str
