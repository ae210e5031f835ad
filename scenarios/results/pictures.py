"""The statistics behind plots. Each reads a bounded number of draws, however many there are."""

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.diagnostics.autocovariance import autocovariance
from bayesdeck.scenarios.results.posterior import Curve

_MOST_VALUES = 16_000


def thinned(draws: Floats, most: int = _MOST_VALUES) -> Floats:
    """Evenly spaced draws, along the first dimension, that hold at most about `most` values."""
    return draws[:: max(1, -(-draws.size // most))]


def density(draws: Floats, points: int = 128) -> Curve:
    """A kernel density estimate of the finite draws; empty when there are none.

    It ends at the outermost draws and is reflected there, so that it puts no mass past a bound.
    Far tails, which would squeeze the bulk into one point, are left out.
    """
    values = finite_sorted(draws)
    if not values.size:
        return Curve(values, values)
    low, high = plotted_range(values)
    x = np.linspace(low, high, points)
    return Curve(x, smoothed(binned(values[None], x), x, bandwidth(values))[0])


def plotted_range(ordered: Floats) -> tuple[float, float]:
    """The span of sorted values without their far tails. It is never empty."""
    low_tenth, high_tenth = ordered[len(ordered) // 10], ordered[-1 - len(ordered) // 10]
    reach = 2.5 * (high_tenth - low_tenth) or np.inf
    low, high = max(ordered[0], low_tenth - reach), min(ordered[-1], high_tenth + reach)
    margin = 0.0 if high > low else abs(low) / 20 or 0.5
    return float(low - margin), float(high + margin)


def bandwidth(ordered: Floats) -> float:
    """Silverman's rule, on the narrowest quarter of the values so that far modes stay apart."""
    quarter = max(1, len(ordered) // 4)
    if len(ordered) < 2:
        return 0.0
    # The middle quarter of a normal distribution is 0.637 sd wide.
    local_sd = (ordered[quarter:] - ordered[:-quarter]).min() / 0.637
    with np.errstate(all="ignore"):
        sd = ordered.std()
    return float(np.fmin(sd, 1.25 * local_sd or sd) * len(ordered) ** -0.2)


def binned(rows: Floats, x: Floats) -> Floats:
    """The share of each row's values nearest to each point of the even grid `x`."""
    with np.errstate(all="ignore"):
        place = (rows - x[0]) / (x[1] - x[0]) + 1.5
    # One more bin on each side takes what lies outside, and NaN.
    width = len(x) + 2
    bins = np.fmin(np.fmax(place, 0), width - 1).astype(np.int64)
    bins += width * np.arange(len(rows))[:, None]
    counts = np.bincount(bins.ravel(), minlength=width * len(rows)).reshape(-1, width)
    shares: Floats = counts[:, 1:-1] / rows.shape[1]
    return shares


def smoothed(shares: Floats, x: Floats, width: float) -> Floats:
    """Densities from rows of `binned` shares, by a normal kernel reflected at the grid's ends."""
    step = x[1] - x[0]
    last = len(x) - 1
    weights = np.exp(-0.5 * (np.arange(2 * last + 1) / max(width / step, 0.6)) ** 2)
    source, target = np.ogrid[: len(x), : len(x)]
    kernel = weights[abs(source - target)] + weights[source + target]
    kernel += weights[2 * last - source - target]
    densities: Floats = shares @ (kernel / np.trapezoid(kernel, dx=step)[:, None])
    return densities


def autocorrelation(draws: Floats, lags: int = 50) -> Floats:
    """(chains, lags from 0) of the latest of (draws, chains). NaN for a chain that is stuck."""
    chains = draws[-max(_MOST_VALUES // draws.shape[1], 2 * lags) :].T
    if chains.shape[1] < 2:
        return np.empty((len(chains), 0))
    with np.errstate(all="ignore"):
        moved = chains - chains[:, :1]
        covariance = autocovariance((moved - moved.mean(axis=1, keepdims=True))[:, None])
        return covariance[:, : lags + 1] / covariance[:, :1]


def rank_histogram(draws: Floats, bins: int = 20) -> Indices:
    """(chains, bins): where each chain's draws rank among all. Flat when the chains agree."""
    kept = thinned(draws)
    chains = kept.shape[1]
    # Tied draws are ranked in the order drawn, which favours no chain.
    chain = kept.argsort(axis=None, kind="stable") % chains
    place = chain * bins + np.arange(kept.size) * bins // max(1, kept.size)
    return np.bincount(place, minlength=chains * bins).reshape(chains, bins)


def interval(draws: Floats, probabilities: tuple[float, ...] = (0.025, 0.5, 0.975)) -> Floats:
    """Quantiles of the finite draws; NaN when there are none."""
    values = finite_sorted(draws)
    if not values.size:
        return np.full(len(probabilities), np.nan)
    return np.asarray(np.quantile(values, probabilities))


def finite_sorted(draws: Floats) -> Floats:
    values = thinned(draws).ravel()
    return np.sort(values[np.isfinite(values)])
