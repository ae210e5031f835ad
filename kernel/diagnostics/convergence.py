"""R-hat, effective sample size and Monte Carlo error, as Vehtari et al. (2021) define them.

Draws come shaped (draws a chain, chains, columns), and are read a few columns at a time.
"""

from collections.abc import Callable
from dataclasses import fields

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.diagnostics.effective_size import effective_size
from bayesdeck.kernel.diagnostics.ranks import normal_scores, quantiles
from bayesdeck.kernel.diagnostics.summary import Summary

FEWEST_DRAWS = 8
_BLOCK_NUMBERS = 1 << 15
_FIGURES = len(fields(Summary)) - 1
_INTERVAL = (0.025, 0.5, 0.975)
_TAILS = (0.05, 0.95)


def summarise(values: Floats) -> Summary:
    """Diagnostics are NaN where `why_undefined` gives a reason."""
    return Summary(*_by_block(values, _chain_figures, _FIGURES))


def summarise_independent(values: Floats) -> Summary:
    """For methods with no chains, whose R-hat and ESS are undefined."""
    return Summary(*_by_block(values, _independent_figures, _FIGURES))


def mcse_mean(values: Floats) -> Floats:
    """The Monte Carlo standard error of each column's mean; 0 for a constant."""
    error: Floats = _by_block(values, _error_of_mean, 1)[0]
    return error


def e_bfmi(energy: Floats) -> Floats:
    """For each chain of (draws, chains): how much of the energy's spread one transition covers."""
    if len(energy) < 2:
        return np.full(energy.shape[1], np.nan)
    with np.errstate(all="ignore"):
        ratio: Floats = (np.diff(energy, axis=0) ** 2).mean(axis=0) / energy.var(axis=0, ddof=1)
    return ratio


def why_undefined(column: Floats) -> str:
    """Why one column of (draws, chains) has no R-hat or ESS; empty when it has them."""
    if len(column) < FEWEST_DRAWS:
        return "too few draws"
    if not np.isfinite(column).all():
        return "some draws are not finite"
    if (column == column[0, 0]).all():
        return "all draws are equal"
    return "" if _moves(_split(column.T[None]))[0] else "each chain stays at its own value"


def _by_block(values: Floats, figures: Callable[[Floats], list[Floats]], count: int) -> Floats:
    """`figures` takes (columns, chains, draws), and may leave off the last, undefined, ones."""
    draws, chains, columns = values.shape
    result = np.full((count, columns), np.nan)
    if values.size:
        step = max(1, _BLOCK_NUMBERS // (draws * chains))
        with np.errstate(all="ignore"):
            for start in range(0, columns, step):
                block = np.ascontiguousarray(values[..., start : start + step].T, dtype=np.float64)
                found = figures(block)
                result[: len(found), start : start + step] = found
    return result


def _chain_figures(block: Floats) -> list[Floats]:
    mean, sd, standard = _standardise(block)
    ordered = np.sort(block.reshape(len(block), -1))
    *interval, low_tail, high_tail = quantiles(ordered, _INTERVAL + _TAILS)
    if block.shape[2] < FEWEST_DRAWS:
        return [mean, sd, *interval]

    halves, standard = _split(block), _split(standard)
    pooled = halves.reshape(len(block), -1)
    if pooled.shape != ordered.shape:
        ordered = np.sort(pooled)
    middle = ordered.shape[1] // 2
    median = (ordered[:, middle - 1] + ordered[:, middle]) / 2
    bulk = normal_scores(pooled).reshape(halves.shape)
    folded = normal_scores(np.abs(pooled - median[:, None])).reshape(halves.shape)
    tails = [halves <= tail[:, None, None] for tail in (low_tail, high_tail)]
    of_mean, of_bulk, *of_tails = np.split(
        effective_size(np.concatenate([standard, bulk, *tails])), 4
    )
    diagnostics = [
        sd / np.sqrt(of_mean),
        # Folding a quantity with two values can leave it with one.
        np.fmax(_rhat(bulk), _rhat(folded)),
        _rhat(standard),
        of_bulk,
        np.minimum(*of_tails),
    ]
    error, *rest = np.where(np.isfinite(sd) & _moves(halves), diagnostics, np.nan)
    return [mean, sd, *interval, np.where(sd == 0, 0.0, error), *rest]


def _independent_figures(block: Floats) -> list[Floats]:
    mean, sd, _ = _standardise(block)
    ordered = np.sort(block.reshape(len(block), -1))
    return [mean, sd, *quantiles(ordered, _INTERVAL), sd / np.sqrt(ordered.shape[1])]


def _error_of_mean(block: Floats) -> list[Floats]:
    if block.shape[2] < FEWEST_DRAWS:
        return [np.full(len(block), np.nan)]
    _, sd, standard = _standardise(block)
    return [sd / np.sqrt(effective_size(_split(standard)))]


def _standardise(block: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean, sd, and the deviations brought to where squares neither overflow nor vanish."""
    rows = block.reshape(len(block), -1)
    # Measured from the first draw, so that a constant has exactly no spread.
    origin = np.where(np.isfinite(rows[:, :1]), rows[:, :1], 0)
    deviations = rows - origin
    shift = deviations.mean(axis=1, keepdims=True)
    deviations -= shift
    scale = np.abs(deviations).max(axis=1)
    deviations /= np.where(scale > 0, scale, 1)[:, None]
    sd = scale * np.sqrt(np.vecdot(deviations, deviations) / (rows.shape[1] - 1))
    return (origin + shift)[:, 0], sd, deviations.reshape(block.shape)


def _split(block: Floats) -> Floats:
    """Each chain as two, without the middle draw of an odd number."""
    columns, chains, draws = block.shape
    if draws % 2:
        block = np.delete(block, draws // 2, axis=2)
    return block.reshape(columns, 2 * chains, draws // 2)


def _moves(halves: Floats) -> Flags:
    return np.asarray((halves != halves[..., :1]).any(axis=(1, 2)))


def _rhat(halves: Floats) -> Floats:
    draws = halves.shape[2]
    means = halves.mean(axis=2)
    centred = halves - means[..., None]
    within = np.vecdot(centred, centred).mean(axis=1) / (draws - 1)
    rhat: Floats = np.sqrt(means.var(axis=1, ddof=1) / within + (draws - 1) / draws)
    return rhat
