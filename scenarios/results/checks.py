"""Predictive checks: replicated data beside the observed."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.results.posterior import Curve


@dataclass(frozen=True, eq=False)
class Check:
    # Such as `max`, or `mean by county[AITKIN]`.
    name: str
    # NaN, as is `p`, in a prior check with no observed values.
    observed: float
    # The statistic of each replicate.
    replicates: Floats
    lower: float
    upper: float
    # Mid-p.
    p: float
    flagged: bool


@dataclass(frozen=True, eq=False)
class Overlay:
    """The outcome's distribution on one grid: a density, or expected counts for a discrete one."""

    x: Floats
    discrete: bool
    observed: Floats | None
    # Averaged over draws, with a 95% band of the replicates.
    predicted: Floats
    lower: Floats
    upper: Floats
    # What the posterior mean alone would predict.
    at_mean: Floats | None = None


@dataclass(frozen=True, eq=False)
class Reliability:
    """A binary outcome in bins of predicted probability, with a 95% band of the replicates."""

    predicted: Floats
    observed: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Survival:
    """Kaplan–Meier's curve for one group of a censored outcome, and the model's with a 95% band."""

    label: str
    kaplan_meier: Curve
    time: Floats
    predicted: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class OutcomeChecks:
    # The text after `observe`.
    name: str
    checks: tuple[Check, ...]
    overlay: Overlay | None = None
    reliability: Reliability | None = None
    survival: Sequence[Survival] = ()
