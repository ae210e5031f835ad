"""The multinomial No-U-Turn sampler (Hoffman and Gelman 2014; Betancourt 2017).

Momenta live in the metric's whitened space, where they equal velocities. The tree is built leaf by
leaf on a stack, with no recursion and no allocation.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.jit import compiled, inner, summing
from bayesdeck.kernel.samplers.metric import Metric, move, whiten_gradient
from bayesdeck.kernel.samplers.record import (
    ACCEPTANCE,
    DIVERGENT,
    ENERGY,
    GRADIENTS,
    LOG_DENSITY,
    TREE_DEPTH,
)
from bayesdeck.kernel.samplers.step_size import STEP, tune
from bayesdeck.kernel.samplers.target import Target, log_density
from bayesdeck.kernel.samplers.vectors import add_multiple, copy, dot

_DIVERGENCE = 1000.0
# Keeps a weight finite when the energy falls steeply, early in warm-up.
_LARGEST_LOG_WEIGHT = 600.0


class Tree(NamedTuple):
    """Working memory for one trajectory."""

    # Row 0 is its backward end and row 1 its forward end. A slope is a whitened gradient.
    position: Floats
    momentum: Floats
    slope: Floats
    # A stack of subtrees, the whole trajectory at the bottom: the sum of each one's momenta, and
    # the momenta of its first and last leaves in the order of building.
    summed: Floats
    first: Floats
    last: Floats
    # The draw from the subtree being built, and the slope at the chain's own position.
    candidate: Floats
    candidate_slope: Floats
    current_slope: Floats
    gradient: Floats


def new_tree(size: int, max_depth: int) -> Tree:
    ends, stack = np.empty((3, 2, size)), np.empty((3, max_depth + 2, size))
    return Tree(*ends, *stack, *np.empty((4, size)))


@compiled
def run_nuts(
    target: Target,
    metric: Metric,
    tree: Tree,
    position: Floats,
    tuner: Floats,
    wanted_acceptance: float,
    rng: np.random.Generator,
    draws: Floats,
    records: Floats,
) -> None:
    """Fill `draws`. The step is tuned unless `wanted_acceptance` is 0."""
    current = begin(target, metric, tree, position)
    max_depth = len(tree.summed) - 2
    for draw in range(len(draws)):
        record = records[draw]
        transition(target, metric, tree, position, current, tuner[STEP], max_depth, rng, record)
        current = record[LOG_DENSITY]
        copy(position, draws[draw])
        if wanted_acceptance > 0:
            tune(tuner, record[ACCEPTANCE], wanted_acceptance)


@inner
def begin(target: Any, metric: Metric, tree: Tree, position: Floats) -> float:
    current = log_density(target, position, tree.gradient)
    whiten_gradient(metric, tree.gradient, tree.current_slope)
    return current


@inner
def transition(
    target: Any,
    metric: Metric,
    tree: Tree,
    position: Floats,
    current: float,
    step: float,
    max_depth: int,
    rng: np.random.Generator,
    record: Floats,
) -> None:
    """Move `position`, whose log density is `current` and whose slope `begin` left in the tree."""
    fresh = tree.summed[0]
    for i in range(len(fresh)):
        fresh[i] = rng.standard_normal()
    for end in range(2):
        copy(position, tree.position[end])
        copy(fresh, tree.momentum[end])
        copy(tree.current_slope, tree.slope[end])
    start_energy = energy = 0.5 * dot(fresh, fresh) - current
    weight, accepted, leaves, depth = 1.0, 0.0, 0.0, 0
    diverged = turned = False

    while depth < max_depth and not turned:
        end = 1 if rng.random() < 0.5 else 0
        copy(tree.momentum[1 - end], tree.first[0])
        copy(tree.momentum[end], tree.last[0])
        new_weight, new_density, new_energy, top = 0.0, 0.0, 0.0, 0
        for leaf in range(1 << depth):
            density = _leapfrog(target, metric, tree, end, step if end else -step)
            top += 1
            leaf_energy = _push(tree, top, tree.momentum[end]) - density
            leaves += 1
            # Written so that a NaN diverges too.
            if not -math.inf < leaf_energy - start_energy < _DIVERGENCE:
                diverged = turned = True
                break
            leaf_weight = math.exp(min(start_energy - leaf_energy, _LARGEST_LOG_WEIGHT))
            accepted += min(1.0, leaf_weight)
            new_weight += leaf_weight
            if leaf == 0 or rng.random() * new_weight < leaf_weight:
                copy(tree.position[end], tree.candidate)
                copy(tree.slope[end], tree.candidate_slope)
                new_density, new_energy = density, leaf_energy
            # Each trailing 1 in the leaf's number completes a subtree.
            completed = leaf
            while completed & 1 and not turned:
                turned = _merge(tree, top)
                top, completed = top - 1, completed >> 1
            if turned:
                break
        if turned:
            break
        depth += 1
        # Favouring the new half carries the chain further.
        if rng.random() * weight < new_weight:
            copy(tree.candidate, position)
            copy(tree.candidate_slope, tree.current_slope)
            current, energy = new_density, new_energy
        weight += new_weight
        turned = _merge(tree, top)

    record[LOG_DENSITY] = current
    record[ACCEPTANCE] = accepted / leaves
    record[DIVERGENT] = 1.0 if diverged else 0.0
    record[ENERGY] = energy
    record[TREE_DEPTH] = depth
    record[GRADIENTS] = leaves


@inner
def _leapfrog(target: Any, metric: Metric, tree: Tree, end: int, step: float) -> float:
    position, momentum, slope = tree.position[end], tree.momentum[end], tree.slope[end]
    add_multiple(step / 2, slope, momentum)
    move(metric, step, momentum, position)
    density = log_density(target, position, tree.gradient)
    whiten_gradient(metric, tree.gradient, slope)
    add_multiple(step / 2, slope, momentum)
    return density


@inner
def _push(tree: Tree, top: int, momentum: Floats) -> float:
    """Put a leaf on the stack, and give its kinetic energy."""
    copy(momentum, tree.summed[top])
    copy(momentum, tree.first[top])
    copy(momentum, tree.last[top])
    return 0.5 * dot(momentum, momentum)


@summing
def _merge(tree: Tree, top: int) -> bool:
    """Join the top two subtrees, and tell whether they make a U-turn.

    The whole is tested, and so is each half with the other's nearest leaf: a near-normal posterior
    can turn at the junction with neither half nor the whole showing it.
    """
    old, old_first, old_last = tree.summed[top - 1], tree.first[top - 1], tree.last[top - 1]
    new, new_first, new_last = tree.summed[top], tree.first[top], tree.last[top]
    a = b = c = d = e = f = 0.0
    for i in range(len(old)):
        whole, old_side, new_side = old[i] + new[i], old[i] + new_first[i], new[i] + old_last[i]
        a += whole * old_first[i]
        b += whole * new_last[i]
        c += old_side * old_first[i]
        d += old_side * new_first[i]
        e += new_side * old_last[i]
        f += new_side * new_last[i]
    add_multiple(1.0, new, old)
    copy(new_last, old_last)
    return not (a > 0 and b > 0 and c > 0 and d > 0 and e > 0 and f > 0)
