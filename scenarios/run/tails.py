"""Means and sds that are taken from draws, where the tails say that they may not exist."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.summary import Summary
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.wording import listed

_MOST_COLUMNS = 200
_FEWEST_DRAWS = 400
# Of a Pareto tail. From 0.5 up there is no variance.
_NO_MEAN = 0.6


def tail_findings(
    names: Sequence[str], draws: Floats, summary: Summary, severity: Severity = Severity.WARNING
) -> Iterator[Finding]:
    # A normal's sd is a quarter of its 95% interval. A figure with an MCSE of 0 is exact.
    wide = (summary.sd > 0.3 * (summary.upper - summary.lower)) & (summary.mcse_mean != 0)
    suspects = np.flatnonzero(wide)[:_MOST_COLUMNS]
    if not len(suspects) or draws[..., 0].size < _FEWEST_DRAWS:
        return
    sizes = np.abs(draws[..., suspects] - summary.median[suspects])
    ordered = np.sort(sizes.reshape(-1, len(suspects)), axis=0)
    tail = ordered[-len(ordered) // 40 :]
    # Hill's estimate. Where most draws tie, it has nothing to measure from.
    shapes = np.log(tail / np.where(tail[0] > 0, tail[0], np.nan)).mean(axis=0)
    if heavy := [names[place] for place in suspects[shapes > _NO_MEAN].tolist()]:
        yield Finding(
            "heavy-tails",
            Subject.COMPUTATION,
            severity,
            f"The tails of {listed(heavy)} are too heavy for a mean, an sd or their MCSE to "
            f"be estimated (Pareto k {np.nanmax(shapes):.1f}).",
            "Report the median and the interval, or use a prior with lighter tails.",
        )
