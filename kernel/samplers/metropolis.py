"""Random-walk Metropolis."""

import math

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.jit import compiled
from bayesdeck.kernel.samplers.metric import Metric, move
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
from bayesdeck.kernel.samplers.vectors import copy


@compiled
def run_metropolis(
    target: Target,
    metric: Metric,
    memory: Floats,
    position: Floats,
    tuner: Floats,
    wanted_acceptance: float,
    rng: np.random.Generator,
    draws: Floats,
    records: Floats,
) -> None:
    """Fill `draws`, with three vectors of `memory`. The step is tuned unless the wish is 0."""
    noise, proposal, gradient = memory[0], memory[1], memory[2]
    current = log_density(target, position, gradient)
    for draw in range(len(draws)):
        copy(position, proposal)
        for i in range(len(noise)):
            noise[i] = rng.standard_normal()
        move(metric, tuner[STEP], noise, proposal)
        proposed = log_density(target, proposal, gradient)
        accepted = 0.0
        if math.log(rng.random()) < proposed - current < math.inf:
            copy(proposal, position)
            current, accepted = proposed, 1.0
        copy(position, draws[draw])
        record = records[draw]
        record[LOG_DENSITY], record[ACCEPTANCE] = current, accepted
        record[DIVERGENT], record[GRADIENTS] = 0.0, 1.0
        record[ENERGY] = record[TREE_DEPTH] = math.nan
        if wanted_acceptance > 0:
            tune(tuner, accepted, wanted_acceptance)
