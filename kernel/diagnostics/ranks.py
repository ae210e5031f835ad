"""Order statistics of many rows of draws at once."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices


def quantiles(rows: Floats, probabilities: Sequence[float], order: Indices | None = None) -> Floats:
    """(probabilities, rows), interpolated linearly. The rows are sorted, or `order` sorts them."""
    place = np.asarray(probabilities) * (rows.shape[1] - 1)
    places = np.concatenate([np.floor(place), np.ceil(place), [-1]]).astype(np.int64)
    each = np.arange(len(rows))
    values = rows[each, places[:, None] if order is None else order[:, places].T]
    below, above = values[: len(place)], values[len(place) : -1]
    with np.errstate(invalid="ignore"):
        result = np.where(below == above, below, below + (above - below) * (place % 1)[:, None])
    result[:, np.isnan(values[-1])] = np.nan
    return result


@lru_cache(maxsize=16)
def normal_scores(size: int) -> Floats:
    """Blom's scores at ranks 1, 1.5, … size. SciPy's would cost an ordinary run its import."""
    probabilities = (np.arange(2, size + 1) / 2 - 3 / 8) / (size + 1 / 4)
    lower = np.fromiter(map(NormalDist().inv_cdf, probabilities.tolist()), np.float64)
    return np.concatenate([lower, [0.0], -lower[::-1]])
