"""When a run is written to its folder, and what happens when it cannot be."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.kept import lock
from bayesdeck.scenarios.kept.checkpoint import Checkpoint
from bayesdeck.scenarios.kept.folder import STOP, KeptRun
from bayesdeck.scenarios.results.snapshot import Result, Snapshot, Stage
from bayesdeck.scenarios.run.keeper import Saved
from bayesdeck.scenarios.scenario import Scenario

# Seconds of work after which a run is kept unasked. A paced lesson is slow only for show.
WORTH_KEEPING, WORTH_KEEPING_PACED = 3.0, 120.0
# Seconds between checkpoints: the least that spends a twentieth of the time on them, within these.
SOONEST, LATEST = 0.5, 4.0
_MOST_BYTES_HELD = 32_000_000
_WORKING = (Stage.SEARCHING, Stage.WARMING, Stage.SAMPLING, Stage.ASSESSING)


class FolderKeeper:
    """A `Keeper` that holds a short run in memory, and gives it a folder once it proves long."""

    def __init__(self, scenario: Scenario, out: Path | None, patience: float) -> None:
        self.run: KeptRun | None = None
        # Why a run that nobody asked to keep is not being kept.
        self.trouble: InputError | None = None
        # Whether to hold the lock between one piece of work and the next.
        self.holding = False
        self.on_stop_request: Callable[[], None] = lambda: None
        self.scenario, self._out, self._patience = scenario, out, patience
        self._contents = _small_data(scenario)
        self._lock: IO[bytes] | None = None
        self._stamps: object = None
        self._latest: dict[int, Checkpoint] = {}
        self._unwritten: set[int] = set()
        self._worked, self._looked, self._working = 0.0, 0.0, False
        self._next = 0.0
        self._mutex = threading.RLock()

    @classmethod
    def continuing(cls, run: KeptRun, scenario: Scenario, held: IO[bytes]) -> FolderKeeper:
        keeper = cls(scenario, run.folder, 0.0)
        keeper.run, keeper._lock = run, held
        kept = enumerate(checkpoints.read() for checkpoints in run.checkpoints)
        keeper._latest = {number: checkpoint for number, checkpoint in kept if checkpoint}
        return keeper

    def restore(self, run: int) -> Saved | None:
        kept = self._latest.get(run)
        if kept is None or kept.epoch is None:
            return None
        state = {name: array.copy() for name, array in kept.state.items()}
        return Saved(state=state, series=dict(kept.series), epoch=kept.epoch)

    def assessments(self) -> set[str]:
        """Those that the kept snapshots hold."""
        return {
            part
            for run in (kept.snapshot for kept in self._latest.values())
            for part in ("sensitivity", "loo", "holdout", "refit")
            if (run.loo and run.loo.refitted if part == "refit" else getattr(run, part))
        }

    def due(self) -> bool:
        return self._wanted() and time.monotonic() >= self._next

    def save(self, run: int, saved: Saved, snapshot: Snapshot) -> None:
        with self._mutex:
            self.hold(run, saved, snapshot)
            if self._wanted():
                self._write()

    def hold(self, run: int, saved: Saved, snapshot: Snapshot) -> None:
        """For the next write."""
        state = {name: array.copy() for name, array in saved.state.items()}
        with self._mutex:
            self._latest[run] = Checkpoint(snapshot, saved.epoch, state, dict(saved.series))
            self._unwritten.add(run)

    def observe(self, result: Result) -> None:
        """Keeps what no sampler saves: progress before it starts, and answers after it ends."""
        with self._mutex:
            self._tick()
            self._working = any(run.progress.stage in _WORKING for run in result.runs)
            if result.error is None:
                for number, snapshot in enumerate(result.runs):
                    self._show(number, snapshot)
                if self._unwritten and self._wanted() and (result.finished or self.due()):
                    self._write()
            if self._lock and self.run and (self.run.folder / STOP).exists():
                (self.run.folder / STOP).unlink()
                self.on_stop_request()
            if result.finished and not self.holding:
                self.release()

    def hand_over(self) -> tuple[KeptRun, IO[bytes]]:
        """Keeps the run now, however short, and gives up its lock to the caller."""
        with self._mutex:
            self._patience = 0.0
            self._write(insist=True)
            assert self.run and self._lock
            held, self._lock, self._stamps = self._lock, None, None
            return self.run, held

    def release(self) -> None:
        if self._lock and self.run:
            self._stamps = [checkpoints.stamp() for checkpoints in self.run.checkpoints]
            self._lock.close()
            self._lock = None

    def _show(self, number: int, snapshot: Snapshot) -> None:
        kept = self._latest.get(number, Checkpoint(Snapshot()))
        done = snapshot.progress.stage is Stage.DONE
        # A run that is starting again shows less than what is kept of it.
        bare = kept.epoch is None and kept.snapshot.progress.stage is not Stage.DONE
        if snapshot is not kept.snapshot and (done or bare):
            self._latest[number] = replace(kept, snapshot=snapshot)
            self._unwritten.add(number)

    def _tick(self) -> None:
        now = time.monotonic()
        self._worked += (now - self._looked) * self._working
        self._looked = now

    def _wanted(self) -> bool:
        self._tick()
        if self.run:
            return True
        # Not before the data have been read: bad input should leave no folder behind.
        begun = self._worked > 0 or any(kept.snapshot.posterior for kept in self._latest.values())
        # Data too large to hold must be copied before they can change.
        large = any(run.data not in (None, *self._contents) for run in self.scenario.runs)
        return begun and (large or self._worked >= self._patience)

    def _write(self, insist: bool = False) -> None:
        started = time.monotonic()
        try:
            run = self._locked_run()
            for number in sorted(self._unwritten):
                run.checkpoints[number].write(self._latest[number])
                self._unwritten.remove(number)
            self.trouble = None
        except (OSError, InputError) as error:
            self.trouble = error if isinstance(error, InputError) else self._unwritable(error)
            # Work that was to be kept must not go on unkept.
            if insist or self._out:
                raise self.trouble from None
        now = time.monotonic()
        self._next = now + min(max(20 * (now - started), SOONEST), LATEST)

    def _locked_run(self) -> KeptRun:
        if self.run is None:
            from bayesdeck.scenarios.kept.creation import create

            self.run, self._lock = create(self.scenario, self._out, self._contents)
            self._contents = {}
        elif self._lock is None:
            held = lock.acquire(self.run.folder)
            if self._stamps != [checkpoints.stamp() for checkpoints in self.run.checkpoints]:
                held.close()
                cause = "Another process has since gone on with this run."
                raise InputError(cause, "Attach it again.", Place(str(self.run.folder)))
            self._lock = held
        return self.run

    def _unwritable(self, error: OSError) -> InputError:
        cause = f"The run cannot be written: {error.strerror or error}."
        if self.run is None:
            place = self._out or error.filename
            remedy = "Make room, or name another folder with --out."
            return InputError(cause, remedy, Place(str(place)) if place else None)
        remedy = f"What was kept is whole. Make room, then: bayesdeck resume {self.run.folder}"
        return InputError(cause, remedy, Place(str(self.run.folder)))


def _small_data(scenario: Scenario) -> dict[Path, bytes]:
    """As they are at the start, for the user may edit them before the run proves long."""
    contents = {}
    for path in {run.data for run in scenario.runs if run.data}:
        try:
            if path.is_file() and path.stat().st_size <= _MOST_BYTES_HELD:
                contents[path] = path.read_bytes()
        except OSError:
            # The reader of the data reports it.
            continue
    return contents
