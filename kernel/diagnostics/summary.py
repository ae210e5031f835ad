"""The figures reported for each column of draws."""

from dataclasses import dataclass

from bayesdeck.kernel.arrays import Floats


@dataclass(frozen=True, eq=False)
class Summary:
    """Each field has one number a column. NaN is undefined, and never passes a threshold."""

    mean: Floats
    sd: Floats
    lower: Floats  # 2.5%
    median: Floats
    upper: Floats  # 97.5%
    mcse_mean: Floats
    rhat: Floats
    rhat_classic: Floats
    ess_bulk: Floats
    ess_tail: Floats
    # Only methods with no chains know it.
    mode: Floats | None = None
