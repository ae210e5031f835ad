"""Tuning a step towards a target acceptance, by Robbins–Monro with Kesten's gain."""

import math

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.jit import inner

# The places in one tuner's state.
STEP, CROSSINGS, LAST_ERROR = range(3)


def new_tuners(shape: tuple[int, ...], step: float | Floats) -> Floats:
    tuners = np.zeros((*shape, 3))
    tuners[..., STEP] = step
    return tuners


@inner
def tune(tuner: Floats, acceptance: float, wanted: float) -> None:
    """The gain falls only as the error changes sign, so a step far off is mended at full speed."""
    error = acceptance - wanted
    if error * tuner[LAST_ERROR] < 0:
        tuner[CROSSINGS] += 1
    tuner[LAST_ERROR] = error
    # Acceptance answers less to the step the nearer it is to 1.
    gain = min(2.0, max(3.0, 1 / (1 - wanted)) / (tuner[CROSSINGS] + 2))
    tuner[STEP] = min(1e6, max(1e-12, tuner[STEP] * math.exp(gain * error)))
