"""The slow part of a command that makes no run."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesdeck.tui.commands.deck import Deck
    from bayesdeck.tui.commands.pane import Pane


class Errand:
    """`work` changes nothing, and has a thread of its own. `use` takes its text on the deck's.

    So a pane gives up its errand just by forgetting it.
    """

    def __init__(self, note: str, work: Callable[[], str], use: Callable[[str], None]) -> None:
        self.note, self._work, self._use = note, work, use
        # Told whether it went well, if its pane was still the chosen one.
        self.on_end: Callable[[bool], None] = lambda succeeded: None
        self._ended = threading.Event()

    def start(self, deck: Deck, pane: Pane) -> None:
        def work() -> None:
            outcome: str | Exception
            try:
                outcome = self._work()
            except Exception as error:
                outcome = error
            deck.call_soon(lambda: self._end(deck, pane, outcome))

        pane.errand = self
        threading.Thread(target=work, name="errand", daemon=True).start()

    def wait(self) -> None:
        self._ended.wait()

    def _end(self, deck: Deck, pane: Pane, outcome: str | Exception) -> None:
        if pane.errand is self:
            on_end = self.on_end if deck.current is pane else lambda succeeded: None
            try:
                if isinstance(outcome, Exception):
                    raise outcome
                self._use(outcome)
            except Exception as error:
                deck.failed(error)
                on_end(False)
            else:
                on_end(True)
            pane.errand = None
        self._ended.set()
        deck.changed()
