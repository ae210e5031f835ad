"""Pareto-smoothed importance sampling (Vehtari et al. 2024), for many rows of draws at once."""

from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats

FEWEST_DRAWS = 25


class LeftOut(NamedTuple):
    """For each row of the data."""

    # Its log predictive density when it is left out, and when it is not.
    elpd: Floats
    lppd: Floats
    pareto_k: Floats
    # (rows, draws): the importance ratios, cut off at the largest smoothed one. Not normalised.
    weights: Floats


def k_threshold(draws: int) -> float:
    """The largest Pareto k at which this many draws give a reliable estimate."""
    return float(min(1 - 1 / np.log10(draws), 0.7))


def tail_length(draws: int, efficiency: float) -> int:
    """How many of the largest ratios to smooth. `efficiency` is ESS over the number of draws."""
    return int(3 * np.sqrt(draws / efficiency)) if draws * efficiency > 225 else draws // 5


def leave_out(log_likelihood: Floats, tail: int) -> LeftOut:
    """PSIS-LOO for each row of (rows, draws)."""
    draws = log_likelihood.shape[1]
    least = log_likelihood.min(axis=1, keepdims=True)
    most = log_likelihood.max(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        lppd = most[:, 0] + np.log(np.exp(log_likelihood - most).mean(axis=1))
        ratios = np.exp(least - log_likelihood)
        ordered = np.partition(log_likelihood, tail, axis=1)[:, : tail + 1]
        ordered.sort(axis=1)
        log_top = least - ordered[:, ::-1]
        top = np.exp(log_top)
        smooth, k = _smooth(top)
        # Outside the tail, a weight times its likelihood is the same for every draw.
        gains = np.log(smooth) - log_top[:, 1:]
        peak = np.maximum(gains.max(axis=1), 0)
        weighted = (draws - tail) * np.exp(-peak) + np.exp(gains - peak[:, None]).sum(axis=1)
        body = np.maximum(ratios.sum(axis=1) - top[:, 1:].sum(axis=1), top[:, 0])
        elpd = least[:, 0] + peak + np.log(weighted / (body + smooth.sum(axis=1)))
        np.minimum(ratios, smooth[:, -1:], out=ratios)
    impossible = ~np.isfinite(least[:, 0])
    elpd[impossible], k[impossible] = least[impossible, 0], np.inf
    return LeftOut(elpd, lppd, k, ratios)


def smoothed_weights(log_ratios: Floats, tail: int) -> Floats:
    """Weights that add up to 1, from one log ratio a draw."""
    weights = np.exp(log_ratios - log_ratios.max())
    top = weights.argsort()[-tail - 1 :]
    with np.errstate(all="ignore"):
        weights[top[1:]] = _smooth(weights[None, top])[0][0]
    normalised: Floats = weights / weights.sum()
    return normalised


def _smooth(top: Floats) -> tuple[Floats, Floats]:
    """Fitted quantiles in place of each tail, and its k. A row is the cut-off, then the tail.

    Rows ascend to 1.
    """
    cutoff, tail = top[:, :1], top[:, 1:]
    k, scale = _fit_generalised_pareto(tail - cutoff)
    log_survival = np.log1p(-(np.arange(tail.shape[1]) + 0.5) / tail.shape[1])
    smooth = cutoff + (scale / k)[:, None] * np.expm1(-k[:, None] * log_survival)
    fitted = np.isfinite(smooth).all(axis=1)
    # Ties leave no shape to fit. They are harmless just when no ratio stands out.
    k = np.where(fitted, k, np.where(cutoff[:, 0] > 0.5, 0, np.inf))
    return np.where(fitted[:, None], np.minimum(smooth, 1), tail), k


def _fit_generalised_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Shape and scale of each ascending row (Zhang and Stephens 2009); NaN where ties forbid."""
    size = excess.shape[1]
    points = 30 + int(np.sqrt(size))
    quartile = excess[:, int(size / 4 - 0.5), None]
    quartile = np.where(quartile > excess[:, :1], quartile, np.nan)
    grid = (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile) + 1 / excess[:, -1:]
    terms = -grid[:, :, None] * excess[:, None, :]
    shapes = np.log1p(terms, out=terms).mean(axis=2)
    profile = size * (np.log(-grid / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    theta = np.vecdot(grid, weights) / weights.sum(axis=1)
    k = np.log1p(-theta[:, None] * excess).mean(axis=1)
    # A weak prior, worth ten draws at k = 0.5, steadies short tails.
    return (size * k + 5) / (size + 10), -k / theta
