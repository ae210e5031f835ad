"""Looking for directions in which a posterior never falls off, which only flat priors allow."""

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.model import Unknown
from bayesdeck.kernel.samplers.metric import coloured, marginal_sds
from bayesdeck.kernel.samplers.starts import is_real, unit_vectors
from bayesdeck.kernel.samplers.survey import Mode

# In a real coordinate's own scale; and in a bounded one, which is a logarithm.
_FAR = 1e9
# The nearer is for densities whose terms cancel to noise further out.
_FAR_IN_LOGS = (22.0, 200.0)
_LEVEL_NATS = 0.01
_BEYOND_ROUNDING = 1e12
_MOST_AXES = 200
# Of the largest singular value: the gradients have no part along such a direction.
_LEVEL = 1e-11


def unconfined(
    density: Density, mode: Mode, reached: Floats, rng: np.random.Generator
) -> list[Unknown]:
    """The unknowns that run off. `reached` holds other positions, such as the chains' latest."""
    real, bounded = np.zeros((2, density.size), dtype=bool)
    for block, span in density.spans.items():
        if not block.unknown.prior.proper:
            (real if is_real(block.unknown) else bounded)[span] = True
    if not (real | bounded).any():
        return []
    moving = _open_ray(density, mode, reached, real, bounded)
    if not moving.any():
        moving = _level_ridge(density, mode, real | bounded, rng)
    return [block.unknown for block, span in density.spans.items() if moving[span].any()]


def _open_ray(density: Density, mode: Mode, reached: Floats, real: Flags, bounded: Flags) -> Flags:
    origin = mode.position
    sd = marginal_sds(mode.metric)
    for flat, far, widening in (
        (real, _FAR * (1 + np.abs(origin) + sd), np.log(2)),
        *((bounded, np.full(density.size, far), 0.0) for far in _FAR_IN_LOGS),
    ):
        places = np.flatnonzero(flat)[:_MOST_AXES]
        if not len(places):
            continue
        axes = unit_vectors(places, density.size)
        ways = np.vstack([axes, -axes, flat, origin, reached, reached - origin]) * flat
        with np.errstate(all="ignore"):
            rays = ways / np.abs(ways / far).max(axis=1, keepdims=True)
            halfway, there = (density.evaluate(origin + rays / part)[0] for part in (2, 1))
            # However low it is, mass that no longer falls never adds up.
            still = np.isfinite(there + halfway) & (there - halfway + widening > -_LEVEL_NATS)
        if (still := still & (np.abs(there) < _BEYOND_ROUNDING)).any():
            return np.asarray(np.abs(rays[still.argmax()] / far) > 0.01)
    return np.zeros(density.size, dtype=bool)


def _level_ridge(density: Density, mode: Mode, flat: Flags, rng: np.random.Generator) -> Flags:
    places, moving = np.flatnonzero(flat)[:_MOST_AXES], np.zeros(density.size, dtype=bool)
    white = rng.standard_normal((len(places) + 8, density.size))
    # A ridge has a vast width in the metric, at which rounding would hide that it is level.
    offsets = coloured(mode.metric, white)
    offsets /= np.maximum(1, np.abs(offsets / (1 + np.abs(mode.position))).max(axis=1))[:, None]
    offsets += 1e-3 * (1 + np.abs(mode.position)) * white * flat
    slopes = density.evaluate(mode.position + offsets)[1][:, places]
    lengths = np.linalg.norm(slopes, axis=0)
    if np.isfinite(lengths).all() and lengths.all():
        _, sizes, directions = np.linalg.svd(slopes / lengths, full_matrices=False)
        for direction in directions[sizes < _LEVEL * sizes[0]]:
            # Predictors far from 0 come close to that too, so walk a long way and see.
            stride = np.zeros(density.size)
            stride[places] = direction / lengths
            stride *= (
                _FAR
                / np.abs(coloured(mode.whitener, unit_vectors(places, density.size) * stride)).max()
            )
            here, there = density.evaluate(mode.position + np.outer([0, 1], stride))[0]
            moving[places] |= (np.abs(direction) > 0.01) & (there > here - 5)
    return moving
