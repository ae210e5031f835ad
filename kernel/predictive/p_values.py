"""Predictive p-values, and which of a family of them to flag."""

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats

LEVEL = 0.05
# Two data sets with the same values in another order differ in a statistic by rounding alone.
_TIE = 1e-12


def mid_p(replicated: Floats, observed: Floats) -> Floats:
    """P(T(rep) > T(y)) + P(T(rep) = T(y)) / 2 for each row of (checks, replicates).

    Replicates whose statistic is undefined do not count.
    """
    with np.errstate(all="ignore"):
        excess = replicated - observed
        margin = _TIE * np.abs(observed)
        above, not_below = (excess > margin).sum(axis=1), (excess >= -margin).sum(axis=1)
        p: Floats = (above + not_below) / 2 / (~np.isnan(excess)).sum(axis=1)
    return p


def resolves(replicates: int, checks: int) -> bool:
    """Whether it is rare enough that chance alone puts some observed value beyond them all."""
    return 2 * checks <= LEVEL * replicates


def beyond_all(excess: Floats) -> float:
    """P(excess > 0) when none of the replicates' is, from an exponential tail fitted to them."""
    ordered = np.sort(excess[np.isfinite(excess)])
    if not ordered.size:
        return 0.0
    cutoff = ordered[-1 - min(len(ordered) // 2, int(np.sqrt(len(ordered))))]
    tail = ordered[ordered > cutoff]
    if not tail.size:
        return 0.0
    # The predictive form, which allows for the error in the tail's fitted scale.
    chance = (1 - cutoff / (tail - cutoff).sum()) ** -len(tail) * len(tail) / len(ordered)
    return float(min(chance, 0.5 / len(ordered)))


def holm(p: Floats, level: float = LEVEL) -> Flags:
    """Holm's step-down test. An undefined p is no test, and is not flagged."""
    tests = np.count_nonzero(~np.isnan(p))
    order = p.argsort()[:tests]
    flagged = np.zeros(len(p), dtype=np.bool_)
    flagged[order] = np.logical_and.accumulate(p[order] * np.arange(tests, 0, -1) <= level)
    return flagged
