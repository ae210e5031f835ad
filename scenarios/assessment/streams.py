"""Random numbers for assessing a fit, which never overlap with a chain's or with each other."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    CHECKS = 1 << 24
    SKETCH = CHECKS + 1
    AT_MEAN = CHECKS + 2
    PRIOR = CHECKS + 3
    PIT = CHECKS + 4
    CALIBRATION = CHECKS + 5
    ASKS = CHECKS + 20
    PREDICTION = CHECKS + 21
    EXPORT = CHECKS + 30


def generator(seed: int, stream: Stream, number: int = 0) -> np.random.Generator:
    return np.random.Generator(
        np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(stream, number)))
    )
