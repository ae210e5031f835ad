"""Observed values beside (replicates, rows) of replicated ones, as figures ready to plot."""

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.diagnostics.ranks import quantiles
from bayesdeck.scenarios.results.checks import Overlay, Reliability, Survival
from bayesdeck.scenarios.results.pictures import (
    bandwidth,
    binned,
    finite_sorted,
    plotted_range,
    smoothed,
)
from bayesdeck.scenarios.results.posterior import Curve

_POINTS = 96
_MOST_BARS = 64
_MOST_BINS = 10
_MOST_CURVES = 100
_MOST_STEPS = 200


def overlay(
    observed: Floats | None, replicates: Floats, at_mean: Floats | None, discrete: bool, rows: int
) -> Overlay | None:
    """Densities, or counts among `rows` rows. Counts of a wide range share bars of equal width."""
    pooled = finite_sorted(replicates)
    if not pooled.size:
        return None
    low, high = plotted_range(pooled)
    width = bandwidth(pooled)
    if observed is not None:
        own = finite_sorted(observed)
        own_low, own_high = (own[0], own[-1]) if discrete else plotted_range(own)
        low, high = min(low, own_low), max(high, own_high)
        width = bandwidth(own) or width
    if not np.isfinite(high - low):
        return None
    if discrete:
        low = np.ceil(low)
        step = np.ceil((high - low + 1) / _MOST_BARS)
        x = low + (step - 1) / 2 + step * np.arange(max(2, (high - low) // step + 1))
    else:
        x = np.linspace(low, high, _POINTS)
    extra = [values.reshape(1, -1) for values in (observed, at_mean) if values is not None]
    shares = np.concatenate([binned(values, x) for values in (replicates, *extra)])
    heights = shares * rows if discrete else smoothed(shares, x, width)
    predicted, others = heights[: len(replicates)], iter(heights[len(replicates) :])
    return Overlay(
        x,
        discrete,
        None if observed is None else next(others),
        *_mean_and_band(predicted),
        next(others, None),
    )


def reliability(chances: Floats, observed: Floats, replicates: Floats) -> Reliability:
    """In bins of about equal size. Rows with the same chance share a bin."""
    count = min(max(len(chances) // 20, 2), _MOST_BINS)
    order = chances.argsort()
    ordered = chances[order]
    starts = np.unique(ordered.searchsorted(ordered[np.arange(count) * len(ordered) // count]))
    sizes = np.diff(starts, append=len(ordered))
    means = np.add.reduceat(np.vstack([chances, observed, replicates])[:, order], starts, 1) / sizes
    return Reliability(means[0], means[1], *_mean_and_band(means[2:])[1:])


def survival(
    label: str, times: Floats, censored: Flags, replicates: Floats, replicates_censored: Flags
) -> Survival:
    """Each replicate gives a Kaplan–Meier curve of its own, so the band holds that one's noise."""
    start = min(0.0, times.min())
    grid = np.linspace(start, times.max(), _POINTS)
    pairs = zip(replicates[:_MOST_CURVES], replicates_censored, strict=False)
    curves = np.array([kaplan_meier(*pair, grid) for pair in pairs])
    steps = np.unique(np.concatenate([[start], times[~censored], [times.max()]]))
    steps = grid if len(steps) > _MOST_STEPS else steps
    own = Curve(steps, kaplan_meier(times, censored, steps))
    return Survival(label, own, grid, *_mean_and_band(curves))


def kaplan_meier(times: Floats, censored: Flags, at: Floats) -> Floats:
    """The share that survives past each time. A row censored at an event's time was at risk."""
    order = np.lexsort((censored, times))
    surviving = np.cumprod(1 - ~censored[order] / np.arange(len(times), 0, -1))
    return np.append(1.0, surviving)[times[order].searchsorted(at, side="right")]


def _mean_and_band(curves: Floats) -> tuple[Floats, Floats, Floats]:
    lower, upper = quantiles(np.sort(curves.T), (0.025, 0.975))
    return curves.mean(axis=0), lower, upper
