"""Giving the terminal to the shell, and taking it back.

Textual's own handlers stop and start its threads inside the signal handler, where the interrupted
code may hold their locks or be another such handler. These only take note, and the loop acts.
"""

from __future__ import annotations

import os
import signal
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesdeck.tui.app.application import DeckApp

_SIGNALS = (signal.SIGTSTP, signal.SIGCONT)
_SECONDS_A_LOOK = 0.05


class Suspension:
    def __init__(self, app: DeckApp) -> None:
        self._app = app
        # As in the kernel, a SIGCONT cancels a stop that has not happened yet.
        self._stop_wanted = False
        self._away = False

    def listen(self) -> None:
        for number in _SIGNALS:
            signal.signal(number, self._take_note)

    def close(self) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    def action_suspend(self) -> None:
        self._stop_wanted = True
        self._app.hand_over(self._step_aside)

    def _take_note(self, number: int, _: object) -> None:
        self._stop_wanted = number == signal.SIGTSTP
        # After a SIGSTOP, which no handler sees, the shell has had the terminal too.
        if self._stop_wanted or not self._away:
            self._app.call_soon(self._app.hand_over, self._step_aside)

    def _step_aside(self) -> None:
        if self._app.is_headless or self._app.return_value is not None:
            return
        self._away = True
        with self._app.suspend():
            while self._stop_wanted or _in_background():
                if self._stop_wanted:
                    self._stop_wanted = False
                    signal.raise_signal(signal.SIGSTOP)
                time.sleep(_SECONDS_A_LOOK)
        self._away = False


def _in_background() -> bool:
    # A terminal that has hung up belongs to nobody.
    with suppress(OSError):
        return os.tcgetpgrp(sys.stdin.fileno()) != os.getpgrp()
    return False
