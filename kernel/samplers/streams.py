"""Independent random streams from one seed."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Purpose(IntEnum):
    SEARCH = 101
    CHAIN = 102
    TUNING = 103
    PREDICTION = 104
    PRIOR = 105
    CHECKS = 1 << 24
    SKETCH = CHECKS + 1
    AT_MEAN = CHECKS + 2
    PRIOR_VIEW = CHECKS + 3
    PIT = CHECKS + 4
    CALIBRATION = CHECKS + 5
    ASKS = CHECKS + 20
    NEW_ROWS = CHECKS + 21
    EXPORT = CHECKS + 30


def stream(seed: int, purpose: Purpose, number: int = 0) -> np.random.Generator:
    sequence = np.random.SeedSequence(seed, spawn_key=(purpose, number))
    return np.random.Generator(np.random.SFC64(sequence))


def stream_state(rng: np.random.Generator) -> NDArray[np.uint64]:
    state = rng.bit_generator.state
    words = [*state["state"]["state"], state["has_uint32"], state["uinteger"]]
    return np.array(words, dtype=np.uint64)


def set_stream_state(rng: np.random.Generator, words: NDArray[np.uint64]) -> None:
    rng.bit_generator.state = {
        "bit_generator": "SFC64",
        "state": {"state": np.array(words[:-2])},
        "has_uint32": int(words[-2]),
        "uinteger": int(words[-1]),
    }
