"""What became of every row of the data."""

from dataclasses import dataclass, field

import numpy as np

from bayesdeck.kernel.arrays import Indices


def _no_lines() -> Indices:
    return np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class RowAccount:
    """The arrays hold line numbers in the data file. With `used`, they add up to `read`."""

    read: int = 0
    used: int = 0
    filtered: Indices = field(default_factory=_no_lines)
    held_out: Indices = field(default_factory=_no_lines)
    # The outcome is empty.
    predicted: Indices = field(default_factory=_no_lines)
    # A predictor is empty, or `lag` cannot fill it.
    left_out: Indices = field(default_factory=_no_lines)
