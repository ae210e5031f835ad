"""An array that grows along its first dimension, as a .npy file that only gains rows."""

import io
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

Array = NDArray[Any]

_NUMBERS_A_WRITE = 1 << 20


@dataclass(frozen=True)
class Extent:
    """The part of a file that a checkpoint vouches for. Rows past it may be half written."""

    file: str
    dtype: str
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    @property
    def header(self) -> bytes:
        """NumPy pads it so that its length does not depend on the first dimension."""
        buffer = io.BytesIO()
        description = {"descr": self.dtype, "fortran_order": False, "shape": self.shape}
        npy.write_array_header_1_0(buffer, description)
        return buffer.getvalue()


def read_series(folder: Path, extent: Extent) -> Array:
    """Mapped, not read, so that opening a run costs the same at any length."""
    if np.dtype(extent.dtype).kind not in "fiub":
        raise ValueError(f"{extent.file} does not hold numbers")
    if not extent.size:
        return np.empty(extent.shape, extent.dtype)
    offset = len(extent.header)
    return np.asarray(np.memmap(folder / extent.file, extent.dtype, "r", offset, extent.shape))


def continues(folder: Path, extent: Extent, array: Array) -> bool:
    """Whether the file is the array's beginning, judged by its first and last rows."""
    rows, *row_shape = extent.shape
    if array.dtype.str != extent.dtype or array.shape[1:] != tuple(row_shape) or len(array) < rows:
        return False
    ends = [0, rows - 1] if rows else []
    return read_series(folder, extent)[ends].tobytes() == array[ends].tobytes()


def append(folder: Path, file: str, array: Array, before: Extent | None) -> Extent:
    """Writes the rows that `before` lacks, and leaves the header to `declare`."""
    extent = Extent(file, array.dtype.str, array.shape)
    if extent == before:
        return extent
    start = before or Extent(file, extent.dtype, (0, *array.shape[1:]))
    if before is None:
        # A reader may still have an earlier file of this name mapped.
        (folder / file).unlink(missing_ok=True)
        (folder / file).touch(0o600)
    with (folder / file).open("r+b") as stream:
        stream.write(start.header)
        stream.seek(start.size, os.SEEK_CUR)
        step = max(1, _NUMBERS_A_WRITE // max(1, math.prod(array.shape[1:])))
        for row in range(start.shape[0], len(array), step):
            stream.write(np.ascontiguousarray(array[row : row + step]).data)
        stream.truncate()
        os.fsync(stream.fileno())
    return extent


def declare(folder: Path, extent: Extent) -> None:
    """Lets `numpy.load` see the rows, once a checkpoint vouches for them."""
    with (folder / extent.file).open("r+b") as stream:
        stream.write(extent.header)
