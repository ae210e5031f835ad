"""A kept run's folder: what was run, on which data, by which versions, and what came of it."""

from __future__ import annotations

import hashlib
import json
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.export.atomic import staged
from bayesdeck.scenarios.kept import lock
from bayesdeck.scenarios.kept.checkpoint import Checkpoints
from bayesdeck.scenarios.results.snapshot import Result, Snapshot, Stage
from bayesdeck.scenarios.scenario import Scenario

FORMAT = 1
MANIFEST, SCENARIO, LOG = "run.json", "scenario.toml", "log.txt"
# While this file exists, the writer is asked to stop.
STOP = ".stop"


@dataclass(frozen=True)
class Manifest:
    format: int
    name: str
    title: str
    created: str
    # The scenario file that it came from.
    origin: str
    # One for each run: its variant's name, and the copy of its data.
    variants: list[str]
    data: list[str | None]
    # SHA-256, by file. The scenario has one for each time that it was extended.
    digests: dict[str, list[str]]
    kernel: str
    versions: dict[str, str]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class KeptRun:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        place = Place(str(folder / MANIFEST))
        try:
            stated = json.loads((folder / MANIFEST).read_bytes())
            if stated["format"] > FORMAT:
                cause = f"This run has format {stated['format']}, from a later bayesdeck."
                raise InputError(cause, "Upgrade bayesdeck to open it.", place)
            self.manifest = Manifest(**{part.name: stated[part.name] for part in fields(Manifest)})
            self.checkpoints = [
                Checkpoints(folder / f"run-{number + 1}")
                for number in range(len(self.manifest.variants))
            ]
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = f"This is not a kept run's record: {error}."
            raise InputError(cause, "`bayesdeck runs` lists the kept runs.", place) from error

    @property
    def running(self) -> bool:
        return lock.is_held(self.folder)

    @property
    def size(self) -> int:
        total = 0
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError):
                total += path.lstat().st_size
        return total

    def snapshot(self, run: int) -> Snapshot:
        checkpoint = self.checkpoints[run].read()
        return checkpoint.snapshot if checkpoint else Snapshot(self.manifest.variants[run])

    def result(self) -> Result:
        """As last kept. It needs neither the kernel that made it nor a compile."""
        running = self.running
        snapshots = map(self.snapshot, range(len(self.checkpoints)))
        return Result(self.manifest.title, tuple(s if running else ended(s) for s in snapshots))

    def scenario(self) -> Scenario:
        """Reading the copies of the data, wherever the originals now are."""
        from bayesdeck.scenarios.files.load import load_scenario

        return self.on_copies(load_scenario(self.folder / SCENARIO))

    def on_copies(self, scenario: Scenario) -> Scenario:
        if [run.variant for run in scenario.runs] != self.manifest.variants:
            raise self._edited(SCENARIO)
        runs = tuple(
            replace(run, name=self.manifest.name, data=self._file(copy) if copy else None)
            for run, copy in zip(scenario.runs, self.manifest.data, strict=True)
        )
        if not scenario.variants:
            return runs[0]
        return replace(scenario, name=self.manifest.name, data=runs[0].data, variants=runs)

    def require_unedited(self) -> None:
        """New draws must come from the same model and data as the old."""
        for name, digests in self.manifest.digests.items():
            if not self._file(name).is_file() or file_digest(self._file(name)) not in digests:
                raise self._edited(name)

    def restate(self, scenario: Scenario) -> None:
        """The manifest accepts the new text first, so that either text is whole at any moment."""
        text = scenario.text.encode()
        accepted = [*self.manifest.digests[SCENARIO], hashlib.sha256(text).hexdigest()]
        digests = {**self.manifest.digests, SCENARIO: accepted}
        self.manifest = replace(self.manifest, title=scenario.title, digests=digests)
        write_manifest(self.folder, self.manifest)
        with staged(self.folder / SCENARIO, 0o600) as draft:
            draft.write_bytes(text)

    def ask_to_stop(self) -> None:
        (self.folder / STOP).touch(0o600)

    def delete(self) -> None:
        """Files that the user has put in the folder stay."""
        with lock.acquire(self.folder):
            for checkpoints in self.checkpoints:
                if checkpoints.folder.exists():
                    shutil.rmtree(checkpoints.folder)
            for name in (*self.manifest.digests, LOG, STOP, MANIFEST, lock.LOCK):
                self._file(name).unlink(missing_ok=True)
        if not any(self.folder.iterdir()):
            self.folder.rmdir()

    def _file(self, name: str) -> Path:
        return self.folder.absolute() / Path(name).name

    def _edited(self, name: str) -> InputError:
        return InputError(
            "This file is not as the run left it, so the run cannot go on from it.",
            f"Put it back, or start afresh: bayesdeck run {self.folder / SCENARIO}",
            Place(str(self.folder / name)),
        )


def ended(snapshot: Snapshot) -> Snapshot:
    """As it stands once nothing is working on it."""
    if snapshot.progress.stage is Stage.DONE:
        return snapshot
    return replace(snapshot, progress=replace(snapshot.progress, stage=Stage.STOPPED))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with staged(folder / MANIFEST, 0o600) as draft:
        draft.write_text(json.dumps(asdict(manifest), indent=2) + "\n", encoding="utf-8")
