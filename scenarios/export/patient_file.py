"""A file for HDF5, which crashes the process if a write fails under it."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class PatientFile(io.FileIO):
    """Holds back the first error, and drops every write from then on."""

    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest and self.error is None:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        self.seek(len(rest), os.SEEK_CUR)
        return size

    def truncate(self, size: int | None = None, /) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return size or 0


@contextmanager
def patiently(path: Path) -> Iterator[PatientFile]:
    """Raises the error once the block has closed whatever wrote through the file."""
    with PatientFile(path, "w+") as file:
        try:
            yield file
        finally:
            if file.error:
                raise file.error
