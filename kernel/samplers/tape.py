"""Storage that only grows, so that a view of it stays true while a run goes on."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bayesdeck.kernel.arrays import Floats


class Tape:
    def __init__(self, *row_shape: int) -> None:
        self._memory = np.empty((0, *row_shape))
        self.length = 0

    @property
    def rows(self) -> Floats:
        return self._memory[: self.length]

    def reserve(self, length: int) -> None:
        if length > len(self._memory):
            memory = np.empty((length, *self._memory.shape[1:]))
            memory[: self.length] = self.rows
            self._memory = memory

    def append(self, rows: Floats) -> None:
        with self.appending(len(rows)) as new:
            new[:] = rows

    @contextmanager
    def appending(self, count: int) -> Iterator[Floats]:
        """Rows to fill, which count once the block ends."""
        self.reserve(self.length + count)
        yield self._memory[self.length : self.length + count]
        self.length += count
