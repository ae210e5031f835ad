"""One chain's output file, read as it grows."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.disk import unreadable
from bayesdeck.scenarios.errors import InputError, Place

_BYTES_A_READ = 1 << 24
_LONGEST_LINE = 1 << 26
_REMEMBERED_BYTES = 512
_SETTING = re.compile(r"#\s*(\w+)\s*=\s*(\S*)")
_AS_WRITTEN = "Give the file as CmdStan's `sample` method writes it."


class ChainFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        # How often the file has been written over.
        self.generation = 0
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.header: list[str] = []
        self.settings: dict[str, str] = {}
        self.seconds = 0.0
        self._timed = False
        self._rows = np.empty((0, 0))
        self._count = 0
        self._offset = 0
        self._line = 0
        # The last bytes read, and of those the line that is still being written.
        self._tail = b""
        self._partial = b""

    @property
    def warmup(self) -> Floats:
        return self._rows[: min(self._count, self.planned_warmup)]

    @property
    def draws(self) -> Floats:
        return self._rows[self.planned_warmup : self._count]

    @property
    def planned_warmup(self) -> int:
        saved = self.settings.get("save_warmup", "").lower() in ("1", "true")
        return self._thinned("num_warmup") if saved and self.algorithm != "fixed_param" else 0

    @property
    def planned_draws(self) -> int:
        return self._thinned("num_samples")

    @property
    def algorithm(self) -> str:
        return self.settings.get("algorithm", "")

    @property
    def finished(self) -> bool:
        return self._timed or (bool(self.header) and len(self.draws) >= self.planned_draws)

    def number(self, setting: str, default: int = 0) -> int:
        text = self.settings.get(setting, str(default))
        if not (text.isascii() and text.isdigit() and len(text) < 12):
            cause = f"The setting {setting} is `{text[:40]}`, not a whole number."
            raise InputError(cause, _AS_WRITTEN, Place(str(self.path)))
        return int(text)

    def read(self, breathe: Callable[[], None] = lambda: None) -> bool:
        """Takes in what was appended, and says whether anything changed."""
        if self.path.exists() and not self.path.is_file():
            raise InputError("This is not a file.", _AS_WRITTEN, Place(str(self.path)))
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset - len(self._tail))
                # Running the model again writes over the same file.
                changed = file.read(len(self._tail)) != self._tail
                if changed:
                    self.generation += 1
                    self._start_afresh()
                    file.seek(0)
                end = os.fstat(file.fileno()).st_size
                while self._offset < end and (chunk := file.read(_BYTES_A_READ)):
                    breathe()
                    self._take(chunk)
                    changed = True
        except FileNotFoundError:
            return False
        except OSError as error:
            raise unreadable(error, str(self.path)) from error
        return changed

    def _thinned(self, setting: str) -> int:
        return math.ceil(self.number(setting) / max(1, self.number("thin", 1)))

    def _error(self, cause: str, line: int, column: str | None = None) -> InputError:
        return InputError(cause, _AS_WRITTEN, Place(str(self.path), line, column))

    def _take(self, chunk: bytes) -> None:
        self._offset += len(chunk)
        self._tail = (self._tail + chunk[-_REMEMBERED_BYTES:])[-_REMEMBERED_BYTES:]
        whole, newline, self._partial = (self._partial + chunk).rpartition(b"\n")
        if len(self._partial) > _LONGEST_LINE or b"\r#" in self._partial:
            raise self._error("This line has no end.", self._line + 1)
        rows: dict[int, str] = {}
        for line in whole.decode("utf-8-sig", "replace").split("\n") if newline else ():
            self._line += 1
            if not (line := line.strip()):
                continue
            # `#N/A` is a spoilt row, not a comment.
            if line[0] == "#" and not (self.header and line[1:2].strip()):
                self._comment(line)
            elif not self.header:
                self._set_header(line)
            elif self._timed:
                raise self._error("Rows follow the end of the chain.", self._line)
            else:
                rows[self._line] = line
        if rows:
            self._append(self._numbers(rows))

    def _comment(self, line: str) -> None:
        if timing := re.search(r"([0-9]+\.?[0-9]*(?:e[-+]?[0-9]+)?) seconds \(Total\)", line):
            self.seconds, self._timed = float(timing[1]), bool(self.header)
        elif not self.header and (setting := _SETTING.match(line)):
            self.settings.setdefault(setting[1], setting[2])
            if setting[1] == "method" and setting[2] != "sample":
                cause = f"This is the output of `{setting[2][:40]}`, which has no chains."
                raise self._error(cause, self._line)

    def _set_header(self, line: str) -> None:
        names = [name.strip().strip('"') for name in line.split(",")]
        if names[0] != "lp__":
            raise self._error("Expected CmdStan's header, which starts with `lp__,`.", self._line)
        if not {"num_samples", "save_warmup"} <= self.settings.keys():
            cause = "The comments that tell warm-up from draws are missing above the header."
            raise self._error(cause, self._line)
        if len(set(names)) < len(names) or not all(names):
            raise self._error("A column's name is empty or repeated.", self._line)
        self.header, self._rows = names, np.empty((0, len(names)))

    def _numbers(self, rows: dict[int, str]) -> Floats:
        try:
            block = _parsed(list(rows.values()))
            if block.shape[1] == len(self.header):
                return block
        except ValueError:
            pass
        for line, row in rows.items():
            cells = row.split(",")
            if len(cells) != len(self.header):
                cause = f"This row has {len(cells):,} values for {len(self.header):,} columns."
                raise self._error(cause, line)
            if not _readable(row):
                for name, cell in zip(self.header, cells, strict=True):
                    if not _readable(cell):
                        raise self._error(f"`{cell[:40]}` is not a number.", line, name)
        raise self._error("These rows are not numbers.", min(rows))

    def _append(self, block: Floats) -> None:
        end = self._count + len(block)
        if end > len(self._rows):
            grown = np.empty((max(end, 2 * len(self._rows)), len(self.header)))
            grown[: self._count] = self._rows[: self._count]
            self._rows = grown
        self._rows[self._count : end] = block
        self._count = end


def _parsed(rows: list[str]) -> Floats:
    return np.loadtxt(rows, delimiter=",", comments=None, quotechar='"', ndmin=2)


def _readable(text: str) -> bool:
    try:
        return bool(text.strip()) and bool(_parsed([text]).size)
    except ValueError:
        return False
