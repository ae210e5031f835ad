"""The table of numbers, sizes and addresses that a compiled density is called with."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.lanes import WIDTH

_CACHE_LINE = 64


def _whole_vectors(size: int) -> int:
    return -(-size // WIDTH) * WIDTH


def padded_zeros(size: int, dtype: type = np.float64) -> NDArray[Any]:
    """Starts on a cache line and ends on a whole vector, so that loops need no remainder."""
    length = _whole_vectors(size) * np.dtype(dtype).itemsize
    memory = np.zeros(length + _CACHE_LINE, dtype=np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + length].view(dtype)


def across_lanes(order: Indices) -> Indices:
    """Gives each lane its own stretch of rows.

    Neighbours would otherwise add to the same group's slope, each waiting for the one before.
    """
    full = len(order) // WIDTH * WIDTH
    return np.concatenate([order[:full].reshape(WIDTH, -1).T.ravel(), order[full:]])


class Arguments:
    """Each method adds an entry and returns its slot. The table owns the arrays it points to."""

    def __init__(self) -> None:
        self._entries: list[int] = []
        self._arrays: list[NDArray[Any]] = []
        self.scratch_size = 0

    def table(self) -> Indices:
        return np.array(self._entries, dtype=np.int64)

    def whole(self, number: int) -> int:
        self._entries.append(int(number))
        return len(self._entries) - 1

    def number(self, number: Floats) -> int:
        return self.whole(int(number.view(np.int64)))

    def address(self, array: NDArray[Any]) -> int:
        self._arrays.append(array)
        return self.whole(array.ctypes.data)

    def array(self, values: Floats) -> int:
        return self._copy(values, np.float64)

    def index(self, index: Indices) -> int:
        return self._copy(index, np.int32)

    def matrix(self, matrix: Floats) -> int:
        """In tiles of one vector of rows by all columns, so that a pass reads memory in order."""
        rows, columns = matrix.shape
        memory = padded_zeros(_whole_vectors(rows) * columns)
        tiles, full = memory.reshape(-1, columns, WIDTH), rows // WIDTH
        tiles[:full] = matrix[: full * WIDTH].reshape(full, WIDTH, columns).transpose(0, 2, 1)
        tiles[full:, :, : rows % WIDTH] = matrix[full * WIDTH :].T
        return self.address(memory)

    def scratch(self, size: int, by_lane: bool = False) -> int:
        """An offset into the working memory that each caller brings."""
        slot = self.whole(self.scratch_size)
        self.scratch_size += size * WIDTH if by_lane else _whole_vectors(size)
        return slot

    def _copy(self, values: NDArray[Any], dtype: type) -> int:
        memory = padded_zeros(len(values), dtype)
        memory[: len(values)] = values
        # Spare lanes repeat a real row, on which no function is slow or undefined.
        memory[len(values) :] = values[-1:] if len(values) else 0
        return self.address(memory)
