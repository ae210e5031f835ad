"""Split R-hat and effective sample size of ranked draws (Vehtari et al. 2021), compiled.

Plain loops over flat arrays: anything richer would lengthen the first run's compile.
"""

import math

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.jit import compiled, inner, summing

# The series made of one column: its draws in units of their sd, the normal scores of their ranks,
# whether each is under the low tail's quantile and the high one's, and the scores of their
# distances from the median.
PLAIN, BULK, LOW, HIGH, FOLDED = range(5)
SERIES = 5
# In place of an ESS whose sum needs more lags than dot products are the quickest way to get.
UNFINISHED = -1.0
_DIRECT_LAGS = 200


@compiled
def diagnose(
    draws: Floats,
    order: Indices,
    marks: Floats,
    scores: Floats,
    series: Floats,
    by_distance: Indices,
    covariance: Floats,
    rhat: Floats,
    ess: Floats,
    halves: int,
) -> None:
    """Fills (columns, SERIES) of `rhat` and `ess`. Each row of `draws` is `halves` half-chains.

    `order` sorts each row; with none, only the plain series is made. `marks` are each row's mean,
    1 / sd and two tail quantiles. `series` is left holding the last row's, centred in each
    half-chain, and `covariance` may give those series' autocovariances. `by_distance` is scratch.
    """
    size, ranked = draws.shape[1], order.shape[1] > 0
    for column in range(len(draws)):
        x = draws[column]
        mean, unit = marks[column, 0], marks[column, 1]
        low, high = marks[column, 2], marks[column, 3]
        if ranked:
            # The tails' series lend their room to the sorted values.
            ordered, distances = series[LOW], series[HIGH]
            for rank in range(size):
                ordered[rank] = x[order[column, rank]]
            _score(ordered, order[column], scores, series[BULK])
            _fold(ordered, order[column], distances, by_distance)
            _score(distances, by_distance, scores, series[FOLDED])
            for i in range(size):
                series[LOW, i] = 1.0 if x[i] <= low else 0.0
            for i in range(size):
                series[HIGH, i] = 1.0 if x[i] <= high else 0.0
        for i in range(size):
            series[PLAIN, i] = (x[i] - mean) * unit
        length = size // halves
        for kind in range(SERIES if ranked else 1):
            within, between = _centre(series[kind], length)
            rhat[column, kind] = math.sqrt((between / within + 1) * (length - 1) / length)
            if kind != FOLDED:
                time = _correlation_time(series[kind], length, within, between, covariance[kind])
                # Antithetic chains make the estimate unstable, so it is capped at S · log10 S.
                least = 1 / math.log10(size)
                found = size / (least if time < least else time)
                ess[column, kind] = UNFINISHED if time == math.inf else found


@inner
def _score(ordered: Floats, order: Indices, scores: Floats, scored: Floats) -> None:
    """Ties share their mean rank. `scores` has one for each half rank."""
    first = 0
    for last in range(len(ordered)):
        if last + 1 == len(ordered) or ordered[last + 1] != ordered[last]:
            scored[order[last]] = scores[first + last]
            while first < last:
                scored[order[first]] = scored[order[last]]
                first += 1
            first = last + 1


@inner
def _fold(ordered: Floats, order: Indices, distances: Floats, by_distance: Indices) -> None:
    """The distances from the median are two sorted runs, which merge with no second sort."""
    size = len(ordered)
    median = (ordered[size // 2 - 1] + ordered[size // 2]) / 2
    low, high = 0, size - 1
    for rank in range(size - 1, -1, -1):
        down, up = median - ordered[low], ordered[high] - median
        # Arithmetic, as no processor could predict this choice.
        lower = int(down > up)
        distances[rank] = max(down, up)
        by_distance[rank] = order[high + lower * (low - high)]
        low, high = low + lower, high + lower - 1


@summing
def _centre(x: Floats, length: int) -> tuple[float, float]:
    """Takes each half-chain's mean from it. Gives the variances within them and of the means."""
    halves, overall, within, between = len(x) // length, 0.0, 0.0, 0.0
    for half in range(halves):
        part = x[half * length : (half + 1) * length]
        total = 0.0
        for i in range(len(part)):
            total += part[i]
        mean = total / length
        for i in range(len(part)):
            part[i] -= mean
            within += part[i] * part[i]
        step = mean - overall
        overall += step / (half + 1)
        between += step * step * half / (half + 1)
    return within / len(x), between / (halves - 1)


@summing
def _autocovariance(x: Floats, length: int, lag: int) -> float:
    total = 0.0
    for half in range(len(x) // length):
        early, late = x[half * length :], x[half * length + lag : (half + 1) * length]
        for i in range(len(late)):
            total += early[i] * late[i]
    return total / len(x)


@inner
def _correlation_time(
    x: Floats, length: int, within: float, between: float, covariance: Floats
) -> float:
    """By Geyer's initial monotone sequence. A series that never varies counts every draw."""
    variance = within + between
    if variance == 0:
        return 1.0
    offset = 1 - within * length / (length - 1) / variance
    total, least, lag = 0.0, math.inf, 0
    while lag < _DIRECT_LAGS or len(covariance) > 0:
        even = odd = 1.0
        for at in range(lag if lag > 0 else 1, lag + 2):
            known = covariance[at] if len(covariance) > 0 else _autocovariance(x, length, at)
            even, odd = odd, offset + known / variance
        pair = even + odd
        if not pair > 0 or lag // 2 >= (length - 3) // 2:
            return 2 * total - 1 + (even if even > 0 or pair >= 0 else 0.0)
        least = pair if pair < least else least
        total += least
        lag += 2
    return math.inf
