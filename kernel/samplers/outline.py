"""One wide normal over wherever a density with jumps could have mass."""

from dataclasses import replace

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.samplers.climber import Climber
from bayesdeck.kernel.samplers.jumps import jumping
from bayesdeck.kernel.samplers.metric import Metric, coloured, diagonal_metric, marginal_sds
from bayesdeck.kernel.samplers.starts import is_valid, scattered
from bayesdeck.kernel.samplers.survey import Mode

_PLACINGS = 64
_WIDENING = 1.5


def outlined(
    density: Density, climber: Climber, best: Mode, footholds: Floats, rng: np.random.Generator
) -> Mode | None:
    """The jumps are placed all over their prior, and the other coordinates fitted to each place."""
    places = jumping(density)
    if not len(places):
        return None
    starts = np.tile(best.position, (_PLACINGS, 1))
    starts[:, places] = scattered(density, rng, _PLACINGS)[:, places]
    free = marginal_sds(best.metric)
    free[places] = 0
    ends = climber.climb(starts[is_valid(density, starts)], diagonal_metric(free))[0]
    ends = np.vstack([ends, footholds])
    centre = ends.mean(axis=0)
    between = _WIDENING * (ends - centre) / np.sqrt(len(ends))
    if len(best.metric.columns) < density.size:
        metric = diagonal_metric(np.hypot(marginal_sds(best.metric), np.hypot.reduce(between)))
    else:
        within = coloured(best.metric, np.eye(density.size))
        root = np.linalg.qr(np.vstack([within, between])).R
        metric = Metric(np.ascontiguousarray(root), np.zeros(density.size))
    return replace(best, position=centre, metric=metric)
