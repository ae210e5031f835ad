"""Newton's method on differences, for a few coordinates and many starts, with no compile."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats

# Takes points of any shape (…, coordinates). Where there is no value it gives -∞, never NaN.
Heights = Callable[[Floats], Floats]

_LENGTHS = np.array([24, 4, 1, 0.25, 0.02, 1e-3])[:, None]
_MOST_STEPS = 80
# The squared slope, in units of the curvature, at which a climb has arrived.
_ARRIVED = 1e-10


@dataclass(frozen=True, eq=False)
class Climbs:
    positions: Floats
    heights: Floats
    # At a smooth summit, frame · frameᵀ is the inverse of the curvature.
    frames: Floats
    # False where it was still rising when its steps ran out.
    ended: Flags


def climb(heights_at: Heights, starts: Floats, scales: Floats | None = None) -> Climbs:
    """`scales` are first guesses of each start's widths. A coordinate with a scale of 0 is held."""
    size = starts.shape[1]
    positions, heights = starts.copy(), heights_at(starts)
    scales = np.ones_like(starts) if scales is None else scales
    frames = scales[:, :, None] * np.eye(size)
    failures = np.where(np.isfinite(heights), 0, _MOST_STEPS)
    for _ in range(_MOST_STEPS):
        if not len(live := np.flatnonzero(failures < 4)):
            break
        frames[live], slopes = _whitened(heights_at, positions[live], heights[live], frames[live])
        steps = np.einsum("sij,sj->si", frames[live], slopes)
        trials = positions[live, None] + _LENGTHS * steps[:, None]
        reached = heights_at(trials)
        best = np.arange(len(live)), reached.argmax(axis=1)
        rise = reached[best] - heights[live]
        better = rise > 0
        positions[live[better]], heights[live[better]] = trials[best][better], reached[best][better]
        frames[live[~better]] /= 16
        failures[live] = np.where(rise > 1e-9, 0, failures[live] + 1)
        failures[live[(np.square(slopes).sum(axis=1) < _ARRIVED) & slopes.any(axis=1)]] = (
            _MOST_STEPS
        )
    return Climbs(positions, heights, frames, failures > 0)


def _whitened(
    heights_at: Heights, positions: Floats, heights: Floats, frames: Floats
) -> tuple[Floats, Floats]:
    """Frames in which the curvature is nearer 1, and the slopes in them."""
    size = positions.shape[1]
    unit, pairs = np.eye(size), list(combinations(range(size), 2))
    moves = np.array([*unit, *(unit[i] + unit[j] for i, j in pairs)])
    # Far from a summit the heights are huge, and a small step would be lost in their rounding.
    step = np.maximum(1e-3, np.sqrt(1e-11 * np.abs(heights)))[:, None]
    shifts = step[:, None] * np.einsum("sij,mj->smi", frames, moves)
    up, down = heights_at(positions[:, None] + np.array([shifts, -shifts]))
    slopes = (up - down)[:, :size] / (2 * step)
    bends = (2 * heights[:, None] - up - down) / step**2
    curvature = bends[:, :size, None] * unit
    for move, (i, j) in enumerate(pairs, size):
        curvature[:, i, j] = curvature[:, j, i] = (bends[:, move] - bends[:, i] - bends[:, j]) / 2
    # Beside a cliff, look closer.
    cliff = ~np.isfinite(bends).all(axis=1)
    curvature[cliff], slopes[cliff] = unit, 0
    # A saddle's curvature counts by its size (Dauphin et al. 2014); a flat direction widens.
    values, vectors = np.linalg.eigh(curvature)
    turn = vectors / np.sqrt(np.maximum(np.abs(values), 0.01))[:, None]
    return frames @ turn, np.einsum("si,sij->sj", slopes, turn)
