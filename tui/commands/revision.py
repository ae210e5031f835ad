"""One state of a scenario, and the thread that works on it."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.snapshot import Result, Stage
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.scenarios.source import Source, StoppedError

if TYPE_CHECKING:
    from bayesdeck.scenarios.run.job import Job


class Listener(Protocol):
    """Called on the working thread."""

    def changed(self) -> None: ...

    def failed(self, error: Exception) -> None: ...


class Revision:
    """Its tasks run in turn on a daemon thread, so that no caller, and no exit, waits for them."""

    def __init__(
        self, number: int, label: str, scenario: Scenario | None, listener: Listener
    ) -> None:
        self.number, self.label, self.scenario = number, label, scenario
        self.source: Source | None = None
        self.result = Result(scenario.title if scenario else label)
        self.paused = False
        self.stopped = False
        # It ran to its end, whatever follow-up is under way.
        self.complete = False
        # When the work under way began, and how many tasks have raised.
        self.began = time.monotonic()
        self.failures = 0
        # Its first task passes a run to another process, which quitting must wait for.
        self.handing_over = False
        # The assessments asked for so far, and why any of them cannot be had.
        self.requested: set[str] = set()
        self.refused: dict[str, str] = {}
        self._listener = listener
        self._tasks: deque[Callable[[], object]] = deque()
        self._lock = threading.Lock()
        self._idle = threading.Event()
        self._idle.set()

    @property
    def busy(self) -> bool:
        return not self._idle.is_set() and not self.stopped

    def wait(self, seconds: float | None = None) -> None:
        self._idle.wait(seconds)

    def start(self, make: Callable[[], Source]) -> None:
        """`make` is called on the working thread, as it imports slow libraries."""
        self.then(lambda: self._run(make))

    def then(self, task: Callable[[], object]) -> None:
        with self._lock:
            self._tasks.append(task)
            if self._idle.is_set():
                self._idle.clear()
                self.began = time.monotonic()
                threading.Thread(target=self._work, name="revision", daemon=True).start()

    def follow_up(self, task: Callable[[Job], object]) -> None:
        if self.stopped:
            raise InputError("This run was stopped.", "Run it again first.")
        self.then(lambda: task(self._job()))

    def assess(self, part: str) -> None:
        """Asks once for what a tab shows. A refusal is for that tab to tell."""

        def attempt() -> None:
            try:
                self._job().assess(part)
            except InputError as error:
                self.refused[part] = str(error)

        if part not in self.requested and self.complete and not self.stopped:
            self.requested.add(part)
            self.then(attempt)

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self._steer()

    def stop(self) -> None:
        if self.busy:
            self.stopped, self.paused = True, False
            self.complete = self.complete and self.result.finished
            self._steer()

    def release(self) -> None:
        """Frees the draws, and keeps what a comparison needs."""
        if self.source is not None and self._idle.is_set():
            self.source = None
            runs = tuple(
                replace(run, posterior=None, sampling=None, prior=None, checks=())
                for run in self.result.runs
            )
            self.result = replace(self.result, runs=runs)

    def _job(self) -> Job:
        from bayesdeck.scenarios.run.job import Job

        if self.result.error is not None:
            raise InputError("The run failed.", "Mend the scenario and run it again.")
        if not isinstance(self.source, Job):
            raise InputError("This needs a model fitted here.", "Open its scenario and run it.")
        return self.source

    def _steer(self) -> None:
        if (source := self.source) is not None:
            if self.stopped:
                source.stop()
            elif self.paused:
                source.pause()
            else:
                source.unpause()

    def _run(self, make: Callable[[], Source]) -> None:
        try:
            source = self.source = make()
            source.on_change = lambda: self._show(source.result)
            self._steer()
            self._show(source.run())
        except InputError as error:
            self._show(replace(self.result, error=error))
        except StoppedError:
            raise
        except Exception as fault:
            # A fault of ours in one scenario must not take the others with it.
            cause = f"bayesdeck failed on this scenario: {type(fault).__name__}: {fault}"
            failure = InputError(cause, "`bayesdeck run` on it shows where.")
            self._show(replace(self.result, error=failure))
            raise
        if self.result.error is not None:
            raise self.result.error
        self.complete = all(run.progress.stage is Stage.DONE for run in self.result.runs)

    def _show(self, result: Result) -> None:
        self.result = result
        self._listener.changed()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._tasks:
                    self._idle.set()
                    break
                task = self._tasks.popleft()
            try:
                task()
            except StoppedError:
                pass
            except Exception as error:
                self.failures += 1
                if not self.stopped:
                    self._listener.failed(error)
        self._listener.changed()
