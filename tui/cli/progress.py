"""Work on a thread of its own, while the main one draws a bar and listens for signals."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from bayesdeck.tui.cli.console import Interrupted, legible, tell
from bayesdeck.tui.report.plain import plain

if TYPE_CHECKING:
    from bayesdeck.scenarios.results.snapshot import Result
    from bayesdeck.scenarios.source import Source

Outcome = TypeVar("Outcome")

_SECONDS_A_FRAME = 0.1
# How long an interrupted run may take to write its last checkpoint.
_SECONDS_TO_STOP = 10.0
_BAR = 20
# Seconds, where progress goes to a file.
_FIRST_LINE, _LONGEST_SILENCE = 5.0, 600.0


class Supervisor:
    def __init__(self, source: Callable[[], Source | None]) -> None:
        """`source` gives the one now at work, or None before the work has made any."""
        self._source = source
        self._started = time.monotonic()
        self._next_line = _FIRST_LINE
        self._visible = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def wait_for(
        self, work: Callable[[], Outcome], call_off: Callable[[], None] = lambda: None
    ) -> Outcome:
        """On a signal the source is stopped, and given time to save, before this raises."""
        outcome: list[Outcome] = []
        failure: list[BaseException] = []
        ended = threading.Event()

        def attempt() -> None:
            try:
                outcome.append(work())
            except BaseException as error:
                failure.append(error)
            ended.set()

        try:
            self._draw("starting")
            threading.Thread(target=attempt, daemon=True).start()
            while not ended.wait(_SECONDS_A_FRAME):
                if self._visible:
                    self._draw(self._state())
                else:
                    self._log()
        except Interrupted:
            call_off()
            if source := self._source():
                self._draw("stopping")
                source.stop()
                ended.wait(_SECONDS_TO_STOP)
            raise
        finally:
            self._draw("")
        if failure:
            raise failure[0]
        return outcome[0]

    def _state(self) -> str:
        source = self._source()
        return describe(source.result) if source else "starting"

    def _log(self) -> None:
        """A line each time that the wait has doubled."""
        elapsed = time.monotonic() - self._started
        if elapsed >= self._next_line:
            self._next_line = elapsed + min(elapsed, _LONGEST_SILENCE)
            tell(f"{elapsed:3.0f} s  {self._state()}")

    def _draw(self, text: str) -> None:
        if not self._visible:
            return
        with suppress(OSError):
            room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
            line = f"{time.monotonic() - self._started:3.0f} s  {text}" if text else ""
            sys.stderr.write(f"\r{legible(line, sys.stderr.encoding)[:room]}\x1b[K")
            sys.stderr.flush()


def describe(result: Result) -> str:
    from bayesdeck.scenarios.results.snapshot import Stage
    from bayesdeck.tui.report import figures

    ended = [run for run in result.runs if run.progress.stage in (Stage.DONE, Stage.STOPPED)]
    going = [run for run in result.runs if run not in ended]
    if not going:
        return "finishing" if ended else "starting"
    run = next((run for run in going if run.progress.stage is not Stage.WAITING), going[0])
    progress = run.progress
    parts = [f"{len(ended) + 1}/{len(result.runs)}"] if len(result.runs) > 1 else []
    parts.append(progress.stage)
    if progress.total:
        filled = min(_BAR, _BAR * progress.done // progress.total)
        parts.append(f"{'━' * filled}{'─' * (_BAR - filled)} {progress.done:,}/{progress.total:,}")
    if run.sampling:
        if run.sampling.history:
            parts.append(f"R-hat {figures.rhat(run.sampling.history[-1].rhat)}")
        if run.sampling.divergences:
            parts.append(f"{run.sampling.divergences:,} divergent")
    return "  ".join([*parts, plain(progress.note)]).rstrip()
