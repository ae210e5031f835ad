"""Climbing to a mode by L-BFGS (Nocedal 1980), in a metric's whitened space."""

import math
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.jit import compiled, inner
from bayesdeck.kernel.samplers.metric import Metric, move, whiten_gradient
from bayesdeck.kernel.samplers.target import Target, log_density
from bayesdeck.kernel.samplers.vectors import add_multiple, copy, dot

_HISTORY = 10
_LINE_SEARCH_TRIALS = 40
# The rise that is still expected, in log density, at which a climb has arrived.
_ARRIVED = 1e-7


class Memory(NamedTuple):
    # Rings of the latest steps and of the falls in slope over them.
    steps: Floats
    falls: Floats
    curvatures: Floats
    shares: Floats
    direction: Floats
    trial: Floats
    gradient: Floats
    slope: Floats
    trial_slope: Floats


def new_memory(size: int) -> Memory:
    return Memory(*np.empty((2, _HISTORY, size)), *np.empty((2, _HISTORY)), *np.empty((5, size)))


@compiled
def run_lbfgs(
    target: Target, metric: Metric, memory: Memory, positions: Floats, heights: Floats, most: int
) -> int:
    """Move each position uphill for at most `most` steps. Gives the count of gradients."""
    gradients = 0
    for start in range(len(positions)):
        position = positions[start]
        height = log_density(target, position, memory.gradient)
        whiten_gradient(metric, memory.gradient, memory.slope)
        gradients += 1
        for taken in range(most):
            _choose_direction(memory, taken)
            rise = dot(memory.direction, memory.slope)
            if not (_ARRIVED < rise < math.inf and math.isfinite(height)):
                break
            # Bisection to the weak Wolfe conditions.
            length, short, long, found = 1.0, 0.0, math.inf, False
            for _ in range(_LINE_SEARCH_TRIALS):
                copy(position, memory.trial)
                move(metric, length, memory.direction, memory.trial)
                reached = log_density(target, memory.trial, memory.gradient)
                whiten_gradient(metric, memory.gradient, memory.trial_slope)
                gradients += 1
                onward = dot(memory.direction, memory.trial_slope)
                if not (height + 1e-4 * length * rise <= reached < math.inf and onward == onward):
                    long = length
                elif onward > 0.9 * rise:
                    short = length
                else:
                    found = True
                    break
                length = 3 * length if long == math.inf else short + 0.3 * (long - short)
            if not found:
                break
            slot = taken % _HISTORY
            for i in range(len(position)):
                memory.steps[slot, i] = length * memory.direction[i]
                memory.falls[slot, i] = memory.slope[i] - memory.trial_slope[i]
            memory.curvatures[slot] = length * (rise - onward)
            copy(memory.trial, position)
            copy(memory.trial_slope, memory.slope)
            height = reached
        heights[start] = height
    return gradients


@inner
def _choose_direction(memory: Memory, taken: int) -> None:
    """The two-loop recursion."""
    direction, oldest = memory.direction, max(0, taken - _HISTORY)
    copy(memory.slope, direction)
    for past in range(taken - 1, oldest - 1, -1):
        slot = past % _HISTORY
        memory.shares[slot] = dot(memory.steps[slot], direction) / memory.curvatures[slot]
        add_multiple(-memory.shares[slot], memory.falls[slot], direction)
    slot = (taken - 1) % _HISTORY
    if taken:
        scale = memory.curvatures[slot] / dot(memory.falls[slot], memory.falls[slot])
    else:
        scale = 1 / max(1.0, math.sqrt(dot(direction, direction)))
    for i in range(len(direction)):
        direction[i] *= scale
    for past in range(oldest, taken):
        slot = past % _HISTORY
        back = dot(memory.falls[slot], direction) / memory.curvatures[slot]
        add_multiple(memory.shares[slot] - back, memory.steps[slot], direction)
