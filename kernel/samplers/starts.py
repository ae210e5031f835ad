"""Dispersed places to start from."""

from collections.abc import Mapping

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.model import Unknown
from bayesdeck.kernel.samplers.metric import Metric, coloured, marginal_sds
from bayesdeck.kernel.samplers.survey import Survey
from bayesdeck.kernel.simulate import draw_unknowns

_OVERDISPERSION = 2.0
_SUNK = 2e-3


class NoStartError(Exception):
    """No point was found with a finite density. `position` is one of those tried."""

    def __init__(self, position: Floats) -> None:
        self.position = position


def is_valid(density: Density, positions: Floats) -> Flags:
    heights, gradients = density.evaluate(positions)
    return np.asarray(np.isfinite(heights) & np.isfinite(gradients).all(axis=1))


def scattered(density: Density, rng: np.random.Generator, count: int) -> Floats:
    """Half near the origin and in opposite pairs; the rest from the prior, or far out if flat."""
    near = rng.uniform(-2, 2, (max(1, count // 4), density.size))
    far = rng.uniform(-2, 2, (count - 2 * len(near), density.size))
    unknowns = density.model.sampled
    if all(unknown.prior.proper for unknown in unknowns):
        far = density.positions_of(draw_unknowns(density.model, unknowns, {}, rng, len(far)))
    else:
        for block, span in density.spans.items():
            if is_real(block.unknown):
                far[:, span] *= np.geomspace(3, 100, len(far))[:, None]
    return np.vstack([near, -near, far])


def valid_scattered(density: Density, rng: np.random.Generator, count: int) -> Floats:
    """Up to `count` points with a finite density, sought further afield if none is at hand."""
    points = scattered(density, rng, count)
    for spread in (0.01, 0.1, 1.0, 3.0, 10.0, 30.0, 100.0, 1e3, 1e4):
        if (valid := is_valid(density, points)).any():
            return points[valid][:count]
        tries = int(np.clip(2e9 // density.operations, count, 200))
        points = rng.uniform(-spread, spread, (tries, density.size))
    raise NoStartError(rng.uniform(-1, 1, (1, density.size)))


def is_real(unknown: Unknown) -> bool:
    return all(end is None for end in unknown.prior.bounds())


def in_a_neck(density: Density, survey: Survey) -> bool:
    """Whether the only mode has a scale that the climb drove towards 0."""
    mode, spans = survey.modes[0], density.spans.items()
    if len(survey.modes) > 1:
        return False
    sds = marginal_sds(mode.metric)
    scales = [sds[span].max() for block, span in spans if block.funnelled and block.coordinate.axis]
    if not mode.summit:
        bounded = (span for block, span in spans if not (block.hierarchy or is_real(block.unknown)))
        scales += [np.exp(mode.position[span].min(initial=0)) for span in bounded]
    return bool(min(scales, default=1) < _SUNK)


def unit_vectors(places: Indices, size: int) -> Floats:
    return np.asarray(np.equal.outer(places, np.arange(size)), dtype=np.float64)


def around(density: Density, centre: Floats, metric: Metric, rng: np.random.Generator) -> Floats:
    """One point for each row of `centre`, spread more widely than the posterior is there."""
    offsets = _OVERDISPERSION * coloured(metric, rng.standard_normal(centre.shape))
    lowest = density.evaluate(centre)[0] - _OVERDISPERSION**2 * (density.size + 5)
    for _ in range(60):
        heights, gradients = density.evaluate(centre + offsets)
        too_far = ~((heights > lowest) & np.isfinite(gradients).all(axis=1))
        if not too_far.any():
            return centre + offsets
        offsets[too_far] /= 2
    return centre


def with_given(density: Density, positions: Floats, given: Mapping[Expr, Floats]) -> Floats:
    """The positions with some unknowns set. `given` holds NaN for elements that are left alone."""
    unknowns = density.unknowns_at(positions)
    for symbol, values in given.items():
        unknowns[symbol] = np.where(np.isnan(values), unknowns[symbol], values)
    return density.positions_of(unknowns)
