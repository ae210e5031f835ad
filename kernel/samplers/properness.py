"""Looking for directions in which a posterior never falls off, which only flat priors allow."""

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.model import Unknown
from bayesdeck.kernel.samplers.metric import coloured
from bayesdeck.kernel.samplers.modes import Mode

# In a real coordinate's own scale; and in a bounded one, which is a logarithm.
_FAR = 1e9
_FAR_IN_LOGS = 200.0
# Mass that has fallen by fewer nats than this so far out will never add up.
_FALLEN = 5.0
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
            is_real = all(end is None for end in block.unknown.prior.bounds())
            (real if is_real else bounded)[span] = True
    if not (real | bounded).any():
        return []
    moving = _open_ray(density, mode, reached, real, bounded)
    if not moving.any():
        moving = _level_ridge(density, mode, real | bounded, rng)
    return [block.unknown for block, span in density.spans.items() if moving[span].any()]


def _open_ray(density: Density, mode: Mode, reached: Floats, real: Flags, bounded: Flags) -> Flags:
    origin = mode.position
    sd = np.sqrt((mode.metric.columns**2).sum(axis=0) + mode.metric.diagonal**2)
    height = density.evaluate(origin)[0][0]
    for flat, far, widening in (
        (real, _FAR * (1 + np.abs(origin) + sd), np.log(_FAR)),
        (bounded, np.full(density.size, _FAR_IN_LOGS), 0.0),
    ):
        places = np.flatnonzero(flat)[:_MOST_AXES]
        if not len(places):
            continue
        axes = np.zeros((len(places), density.size))
        axes[np.arange(len(places)), places] = 1
        ways = np.vstack([axes, -axes, flat, origin, reached, reached - origin]) * flat
        with np.errstate(all="ignore"):
            rays = ways / np.abs(ways / far).max(axis=1, keepdims=True)
            heights = density.evaluate(origin + rays)[0]
        if (still := np.isfinite(heights) & (heights + widening > height - _FALLEN)).any():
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
        moving[places] = (np.abs(directions[sizes < _LEVEL * sizes[0]]) > 0.01).any(axis=0)
    return moving
