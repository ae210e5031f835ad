"""One variant's folder: series that only grow, and a small file that says how much counts.

A checkpoint appends to the series and then replaces that file, so whenever it is cut short the
previous one still holds.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.export.atomic import staged, sync
from bayesdeck.scenarios.kept import records, series
from bayesdeck.scenarios.kept.series import Array, Extent
from bayesdeck.scenarios.results.snapshot import Snapshot

FILE = "checkpoint.npz"
_DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, RecursionError)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    snapshot: Snapshot
    # The sampler's own, which only the kernel that wrote them can read. None before it has any.
    epoch: int | None = None
    state: Mapping[str, Array] = field(default_factory=dict)
    series: Mapping[str, Array] = field(default_factory=dict)


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._extents: dict[str, Extent] = {}
        self._epoch: int | None = None
        self._count = 0

    def stamp(self) -> tuple[int, int] | None:
        """Changes with each checkpoint."""
        try:
            status = (self.folder / FILE).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def read(self) -> Checkpoint | None:
        while stamp := self.stamp():
            try:
                return self._read()
            except _DAMAGE as error:
                # A writer may have started a series afresh between two of our reads.
                if self.stamp() == stamp:
                    cause = f"This checkpoint cannot be read: {error}."
                    remedy = "Restore the folder from a copy, or run its scenario.toml afresh."
                    raise InputError(cause, remedy, Place(str(self.folder / FILE))) from error
        return None

    def write(self, checkpoint: Checkpoint) -> None:
        self._write(checkpoint)
        # A series that started afresh takes its usual name once the old one has gone.
        if sum(map(self._take_usual_name, list(self._extents))):
            self._write(checkpoint)

    def _take_usual_name(self, name: str) -> bool:
        extent, usual = self._extents[name], f"{name}.npy"
        if extent.file != usual:
            with suppress(OSError):
                (self.folder / usual).hardlink_to(self.folder / extent.file)
                self._extents[name] = replace(extent, file=usual)
        return self._extents[name] is not extent

    def _write(self, checkpoint: Checkpoint) -> None:
        self.folder.mkdir(0o700, exist_ok=True)
        names: dict[object, str] = {}
        extents = {}
        own = {f"sampler-{name}": array for name, array in checkpoint.series.items()}
        for name, array in {**_growing(checkpoint.snapshot), **own}.items():
            if names.setdefault(_identity(array), name) == name:
                extents[name] = self._append(name, array, checkpoint.epoch)
        whole: dict[str, Any] = {}

        def store(array: Array) -> str:
            if (identity := _identity(array)) not in names:
                names[identity] = f"array-{len(whole)}"
                whole[names[identity]] = array
            return names[identity]

        index = {
            "count": self._count + 1,
            "extents": {name: asdict(extent) for name, extent in extents.items()},
            "snapshot": records.encode(checkpoint.snapshot, store),
            "epoch": checkpoint.epoch,
            "state": {name: store(array) for name, array in checkpoint.state.items()},
            "series": {name: store(array) for name, array in checkpoint.series.items()},
        }
        with staged(self.folder / FILE, 0o600) as draft, draft.open("wb") as stream:
            np.savez(stream, index=np.frombuffer(json.dumps(index).encode(), np.uint8), **whole)
        self._extents, self._epoch, self._count = extents, checkpoint.epoch, self._count + 1
        sync(self.folder)
        self._tidy()

    def _read(self) -> Checkpoint:
        with np.load(self.folder / FILE) as archive:
            arrays = dict(archive)
        index = json.loads(arrays["index"].tobytes())
        extents = {
            name: Extent(Path(extent["file"]).name, extent["dtype"], tuple(extent["shape"]))
            for name, extent in index["extents"].items()
        }
        arrays |= {name: series.read_series(self.folder, e) for name, e in extents.items()}
        self._extents, self._epoch, self._count = extents, index["epoch"], index["count"]
        return Checkpoint(
            records.decode(index["snapshot"], arrays.__getitem__),
            index["epoch"],
            {name: arrays[stored] for name, stored in index["state"].items()},
            {name: arrays[stored] for name, stored in index["series"].items()},
        )

    def _append(self, name: str, array: Array, epoch: int | None) -> Extent:
        before = self._extents.get(name)
        same_epoch = before and (epoch == self._epoch or not before.size)
        if before and same_epoch and series.continues(self.folder, before, array):
            return series.append(self.folder, before.file, array, before)
        # The file that the last checkpoint rests on must outlive this one's writing.
        taken = before is not None and before.file == f"{name}.npy"
        file = f"{name}-{self._count + 1}.npy" if taken else f"{name}.npy"
        return series.append(self.folder, file, array, None)

    def _tidy(self) -> None:
        for extent in self._extents.values():
            series.declare(self.folder, extent)
        current = {extent.file for extent in self._extents.values()}
        for path in self.folder.iterdir():
            if path.suffix in (".npy", ".partial") and path.name not in current:
                path.unlink()


def _growing(snapshot: Snapshot) -> dict[str, Array]:
    found = {}
    if snapshot.posterior:
        found = {"draws": snapshot.posterior.draws, "warmup": snapshot.posterior.warmup}
    if snapshot.sampling:
        record = snapshot.sampling.transitions
        found |= {part.name: getattr(record, part.name) for part in fields(record)}
    return {name: array for name, array in found.items() if array.size}


def _identity(array: Array) -> object:
    """Equal for two views of just the same memory, which are then stored once."""
    return array.__array_interface__["data"][0], array.shape, array.strides, array.dtype
