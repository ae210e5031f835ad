"""R-hat, effective sample size and Monte Carlo error, as Vehtari et al. (2021) define them.

Draws come shaped (draws a chain, chains, columns), and are read a few columns at a time.
"""

from collections.abc import Callable
from dataclasses import fields

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.kernel.diagnostics.autocovariance import autocovariance
from bayesdeck.kernel.diagnostics.ranks import normal_scores, quantiles
from bayesdeck.kernel.diagnostics.summary import Summary
from bayesdeck.kernel.samplers.workers import Workers

FEWEST_DRAWS = 8
_BLOCK_NUMBERS = 1 << 17
_OPERATIONS_A_NUMBER = 30
_FIGURES = len(fields(Summary)) - 1
_INTERVAL = (0.025, 0.5, 0.975)
_TAILS = (0.05, 0.95)


def summarise(values: Floats, workers: int | None = None) -> Summary:
    """Diagnostics are NaN where `why_undefined` gives a reason."""
    return Summary(*_by_block(values, _chain_figures, _FIGURES, workers))


def summarise_independent(values: Floats, workers: int | None = None) -> Summary:
    """For methods with no chains, whose R-hat and ESS are undefined."""
    return Summary(*_by_block(values, _independent_figures, _FIGURES, workers))


def mcse_mean(values: Floats) -> Floats:
    """The Monte Carlo standard error of each column's mean; 0 for a constant."""
    error: Floats = _by_block(values, _error_of_mean, 1, None)[0]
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


def _by_block(
    values: Floats, figures: Callable[[Floats], list[Floats]], count: int, workers: int | None
) -> Floats:
    """`figures` takes (columns, chains, draws), and may leave off the last, undefined, ones."""
    draws, chains, columns = values.shape
    result = np.full((count, columns), np.nan)
    if not values.size:
        return result
    step = max(1, _BLOCK_NUMBERS // (draws * chains))

    def fill(piece: int) -> None:
        span = slice(piece * step, (piece + 1) * step)
        # Two copies, as transposing straight from far-apart draws would miss the cache at each.
        block = np.array(values[..., span], dtype=np.float64).T.copy()
        with np.errstate(all="ignore"):
            found = figures(block)
        result[: len(found), span] = found

    if columns <= step:
        fill(0)
    else:
        Workers(workers).each(fill, -(-columns // step), values.size * _OPERATIONS_A_NUMBER)
    return result


def _chain_figures(block: Floats) -> list[Floats]:
    if block.shape[2] < FEWEST_DRAWS:
        return _independent_figures(block)[:-1]
    from bayesdeck.kernel.diagnostics.mixing import BULK, FOLDED, HIGH, LOW, PLAIN

    rows, halves = block.reshape(len(block), -1), _split(block)
    mean, sd = _moments(rows)
    order = halves.reshape(len(block), -1).argsort()
    if order.shape == rows.shape:
        *interval, low, high = quantiles(rows, _INTERVAL + _TAILS, order)
    else:
        *interval, low, high = quantiles(np.sort(rows), _INTERVAL + _TAILS)
    rhat, ess = _mixing(halves, order, [mean, 1 / sd, low, high])
    diagnostics = [
        sd / np.sqrt(ess[PLAIN]),
        # Folding a quantity with two values can leave it with one.
        np.fmax(rhat[BULK], rhat[FOLDED]),
        rhat[PLAIN],
        ess[BULK],
        np.minimum(ess[LOW], ess[HIGH]),
    ]
    error, *rest = np.where(np.isfinite(sd) & _moves(halves), diagnostics, np.nan)
    return [mean, sd, *interval, np.where(sd == 0, 0.0, error), *rest]


def _independent_figures(block: Floats) -> list[Floats]:
    rows = block.reshape(len(block), -1)
    mean, sd = _moments(rows)
    return [mean, sd, *quantiles(np.sort(rows), _INTERVAL), sd / np.sqrt(rows.shape[1])]


def _error_of_mean(block: Floats) -> list[Floats]:
    if block.shape[2] < FEWEST_DRAWS:
        return [np.full(len(block), np.nan)]
    mean, sd = _moments(block.reshape(len(block), -1))
    unranked = np.empty((len(block), 0), dtype=np.int64)
    _, (ess, *_) = _mixing(_split(block), unranked, [mean, 1 / sd, mean, mean])
    return [np.where(sd == 0, 0.0, sd / np.sqrt(ess))]


def _mixing(halves: Floats, order: Indices, marks: list[Floats]) -> tuple[Floats, Floats]:
    """R-hat and ESS, each as (series, columns)."""
    # Methods with no chains never get here, and so never wait for numba.
    from bayesdeck.kernel.diagnostics.mixing import SERIES, UNFINISHED, diagnose

    columns, count, length = halves.shape
    draws, by_column = halves.reshape(columns, -1), np.column_stack(marks)
    scores = normal_scores(order.shape[1])
    series, scratch = np.zeros((SERIES, count * length)), np.empty(order.shape[1], dtype=np.int64)
    rhat, ess = np.full((2, columns, SERIES), np.nan)

    def fill(span: slice, covariance: Floats) -> None:
        given = draws[span], order[span], by_column[span], scores
        diagnose(*given, series, scratch, covariance, rhat[span], ess[span], count)

    unknown = np.empty((SERIES, 0))
    fill(slice(None), unknown)
    for column in np.flatnonzero((ess == UNFINISHED).any(axis=1)).tolist():
        fill(slice(column, column + 1), unknown)
        fill(slice(column, column + 1), autocovariance(series.reshape(SERIES, count, length)))
    return rhat.T, ess.T


def _moments(rows: Floats) -> tuple[Floats, Floats]:
    # Measured from the first draw, so that a constant has exactly no spread.
    origin = np.where(np.isfinite(rows[:, :1]), rows[:, :1], 0)
    deviations = rows - origin
    shift = deviations.mean(axis=1, keepdims=True)
    deviations -= shift
    length = np.sqrt(np.einsum("ij,ij->i", deviations, deviations))
    # Where squares overflow or vanish.
    extreme = ~((length > 1e-140) & (length < 1e140))
    length[extreme] = np.hypot.reduce(deviations[extreme], axis=1)
    return (origin + shift)[:, 0], length / np.sqrt(rows.shape[1] - 1)


def _split(block: Floats) -> Floats:
    """Each chain as two, without the middle draw of an odd number."""
    columns, chains, draws = block.shape
    if draws % 2:
        block = np.delete(block, draws // 2, axis=2)
    return block.reshape(columns, 2 * chains, draws // 2)


def _moves(halves: Floats) -> Flags:
    return np.asarray((halves != halves[..., :1]).any(axis=(1, 2)))
