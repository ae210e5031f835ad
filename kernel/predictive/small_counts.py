"""Many small counts at once, by inverting their CDF in whole-array steps.

NumPy draws each count in a loop of unpredictable length, which takes up to three times as long.
"""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import Distribution, Shape
from bayesdeck.kernel.graph.evaluate import Bindings

# Outside these, the steps cost more than they save.
_FEWEST_VALUES = 8192
_LARGEST_MEAN = 10
_LONGEST_REACH = 500
_STEPS_A_ROUND = 64
# Far past any reach. It ends a search that rounding has left a sliver of probability.
_MOST_STEPS = 5000


def draw_many(
    likelihood: Distribution, rng: np.random.Generator, bindings: Bindings, shape: Shape
) -> Floats:
    """As `likelihood.draw`."""
    if likelihood.name in ("poisson", "neg_binomial_2") and shape[0] * shape[1] >= _FEWEST_VALUES:
        mean, *rest = likelihood.argument_values(bindings)
        phi = rest[0] if rest else np.full(1, 1e100)
        valid = mean.min() > 0 and 1e-3 < phi.min() <= phi.max() <= 1e100
        reach = mean.max() * (1 + 10 / phi.min()) if valid else np.inf
        if reach <= _LONGEST_REACH and mean.mean() <= _LARGEST_MEAN:
            # A Poisson is the limit of a negative binomial as its shape phi grows.
            log_first = -phi * np.log1p(mean / phi) if rest else -mean
            first = np.exp(log_first, out=np.empty(shape))
            rate = mean / (1 + mean / phi) if rest else mean
            return _searched(rng.random(shape), first, rate, 1 / phi, 0)
    return likelihood.draw(rng, bindings, shape)


def _searched(left: Floats, mass: Floats, rate: Floats, excess: Floats, start: int) -> Floats:
    """How many counts from `start` it takes to use up the probability `left`.

    `mass` is that of `start`, and P(k + 1) = P(k) · rate · (1 + k · excess) / (k + 1).
    """
    steps = np.zeros(left.shape, dtype=np.uint8)
    for count in range(start, start + _STEPS_A_ROUND):
        left -= mass
        more = left > 0
        steps += more.view(np.uint8)
        mass *= rate
        mass *= (1 + count * excess) / (count + 1)
        if count % 4 == 3 and np.count_nonzero(more) < left.size / 8:
            break
    counts, pending = steps.astype(np.float64), np.flatnonzero(more)
    if pending.size and count < _MOST_STEPS:
        at = np.unravel_index(pending, left.shape)
        left, mass, rate = (np.broadcast_to(x, more.shape)[at] for x in (left, mass, rate))
        excess = np.broadcast_to(excess, more.shape)[at] if excess.size > 1 else excess.ravel()
        counts[at] += _searched(left, mass, rate, excess, count + 1)
    return counts
