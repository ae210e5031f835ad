"""Order statistics of many rows of draws at once."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from bayesdeck.kernel.arrays import Floats


def quantiles(ordered: Floats, probabilities: Sequence[float]) -> Floats:
    """(probabilities, rows) of sorted rows, interpolated linearly."""
    place = np.asarray(probabilities) * (ordered.shape[1] - 1)
    below, above = (ordered[:, side(place).astype(np.int64)] for side in (np.floor, np.ceil))
    with np.errstate(invalid="ignore"):
        result = np.where(below == above, below, below + (above - below) * (place % 1))
    result[np.isnan(ordered[:, -1])] = np.nan
    return result.T


def normal_scores(rows: Floats) -> Floats:
    """Each value's rank in its row, as a standard normal quantile. Ties share their mean rank."""
    count, size = rows.shape
    order = (rows.argsort(axis=1) + size * np.arange(count)[:, None]).ravel()
    ordered = rows.take(order)
    table = _scores_by_half_rank(size)
    scores = np.tile(table[::2], count)

    equals_next = ordered[:-1] == ordered[1:]
    equals_next[size - 1 :: size] = False
    tied = np.flatnonzero(equals_next)
    if tied.size:
        starts = np.flatnonzero(np.diff(tied, prepend=-2) > 1)
        lengths = np.diff(starts, append=tied.size)
        shared = table[2 * (tied[starts] % size) + lengths].repeat(lengths)
        scores[tied] = scores[tied + 1] = shared

    result = np.empty(rows.size)
    result[order] = scores
    return result.reshape(rows.shape)


@lru_cache(maxsize=4)
def _scores_by_half_rank(size: int) -> Floats:
    """Blom's scores at ranks 1, 1.5, … size. SciPy's would cost an ordinary run its import."""
    probabilities = (np.arange(2, size + 1) / 2 - 3 / 8) / (size + 1 / 4)
    lower = np.fromiter(map(NormalDist().inv_cdf, probabilities.tolist()), np.float64)
    return np.concatenate([lower, [0.0], -lower[::-1]])
