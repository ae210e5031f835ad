"""Coordinates in which the density jumps, such as a change point's.

NUTS cannot see a jump coming, so it moves the others while these are held, and slice sampling
(Neal 2003) moves these.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.expression import symbols_in
from bayesdeck.kernel.graph.roughness import compared
from bayesdeck.kernel.jit import inner
from bayesdeck.kernel.samplers.target import log_density, log_density_of
from bayesdeck.kernel.samplers.vectors import copy

_MOST_SLICES = 6
_MOST_SHRINKS = 60


def jumping(density: Density) -> Indices:
    """Their places in a position."""
    unknowns = compared(density.model)
    moving = symbols_in(*(b.value for b in density.spans if b.unknown.symbol in unknowns))
    spans = [span for block, span in density.spans.items() if block.coordinate in moving]
    return np.array([i for span in spans for i in range(span.start, span.stop)], dtype=np.int64)


class Jumps(NamedTuple):
    """For one thread's use. The first three hold one entry for each of these coordinates."""

    places: Indices
    # Of a slice's first interval.
    widths: Floats
    # Of the normals that stand in for them while they are held.
    sds: Floats
    # The position at which they are held, and working memory.
    held: Floats
    trial: Floats


class Holding(NamedTuple):
    """A target with its jumps held. Their places are normals that nothing else depends on."""

    target: Any
    jumps: Jumps


@log_density_of(Holding)
def _of_holding(target: Holding, position: Floats, gradient: Floats) -> float:
    places, _, sds, held, trial = target.jumps
    copy(position, trial)
    for k in range(len(places)):
        trial[places[k]] = held[places[k]]
    height = log_density(target.target, trial, gradient)
    for k in range(len(places)):
        height -= 0.5 * (position[places[k]] / sds[k]) ** 2
        gradient[places[k]] = -position[places[k]] / sds[k] ** 2
    return height


@inner
def hold(jumps: Jumps, position: Floats, rng: np.random.Generator) -> None:
    for k in range(len(jumps.places)):
        jumps.held[jumps.places[k]] = position[jumps.places[k]]
        position[jumps.places[k]] = jumps.sds[k] * rng.standard_normal()


@inner
def release(
    target: Any, jumps: Jumps, position: Floats, gradient: Floats, rng: np.random.Generator
) -> int:
    """Undo `hold`, and slice along some of the coordinates. Gives the count of gradients."""
    count, gradients = len(jumps.places), 0
    for k in range(count):
        position[jumps.places[k]] = jumps.held[jumps.places[k]]
    height = log_density(target, position, gradient) if count else 0.0
    first = int(rng.random() * count) if count > _MOST_SLICES else 0
    for turn in range(first, first + min(count, _MOST_SLICES)):
        place, width = jumps.places[turn % count], jumps.widths[turn % count]
        level, low = height + math.log(rng.random()), -width * rng.random()
        high = low + width
        copy(position, jumps.trial)
        for _ in range(_MOST_SHRINKS):
            shift = low + (high - low) * rng.random()
            jumps.trial[place] = position[place] + shift
            reached = log_density(target, jumps.trial, gradient)
            gradients += 1
            if level < reached < math.inf:
                position[place], height = jumps.trial[place], reached
                break
            low, high = (shift, high) if shift < 0 else (low, shift)
    return gradients
