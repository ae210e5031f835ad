"""Whatever produces snapshots: a live job, a kept run, or another sampler's files."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

from bayesdeck.scenarios.results.snapshot import Result


class StoppedError(Exception):
    """Unwinds the working thread after `stop`."""


class Source(ABC):
    """One thread calls `run`; any other may read `result`, pause or stop, and never waits."""

    def __init__(self, title: str) -> None:
        self.result = Result(title)
        # Called on the working thread after `result` is replaced.
        self.on_change: Callable[[], None] = lambda: None
        self._going = threading.Event()
        self._going.set()
        self._stopping = threading.Event()

    @abstractmethod
    def run(self) -> Result:
        """Work to the end, or until stopped. Bad input comes back in `Result.error`."""

    @property
    def paused(self) -> bool:
        return not self._going.is_set()

    def pause(self) -> None:
        self._going.clear()

    def unpause(self) -> None:
        self._going.set()

    def stop(self) -> None:
        self._stopping.set()
        self._going.set()

    def breathe(self, seconds: float = 0.0) -> None:
        """Called between pieces of work: sleeps, waits out a pause, and raises after `stop`."""
        if seconds > 0:
            self._stopping.wait(seconds)
        self._going.wait()
        if self._stopping.is_set():
            raise StoppedError

    def publish(self, result: Result) -> None:
        self.result = result
        self.on_change()
