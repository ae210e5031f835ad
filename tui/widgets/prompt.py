"""The line that is typed at the foot of the screen, and the menu above it.

It is plain state and no Textual Input, which gets its keys by message: over a slow link several
lines arrive at once, and each must be carried out before the next is read.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from rich.cells import cell_len

from bayesdeck.tui.plots.sheet import SELECTED, Ink, Sheet
from bayesdeck.tui.report.plain import plain

_MENU_ROWS = 8


@dataclass(frozen=True)
class Offer:
    # What the line becomes, and how the menu lists it.
    line: str
    label: str
    help: str = ""
    keys: str = ""


class Prompt:
    def __init__(
        self,
        lead: str,
        submit: Callable[[str], None],
        text: str = "",
        *,
        offer: Callable[[str], Sequence[Offer]] = lambda text: (),
        on_edit: Callable[[str], None] = lambda text: None,
        history: Sequence[str] = (),
        picking: bool = False,
    ) -> None:
        """With `picking`, Enter takes the chosen offer and not the typed text."""
        self.lead, self.submit, self.on_edit, self.picking = lead, submit, on_edit, picking
        self.text, self.cursor = text, len(text)
        self._offer, self._history, self._recalled = offer, [*history, text], len(history)
        self._offers: Sequence[Offer] | None = None
        self._chosen = 0 if picking else None

    @property
    def offers(self) -> Sequence[Offer]:
        if self._offers is None:
            self._offers = self._offer(self.text)
        return self._offers

    @property
    def answer(self) -> str:
        if self.picking:
            return self.offers[self._chosen or 0].line if self.offers else ""
        return self.text

    def insert(self, text: str) -> None:
        self._splice(self.cursor, self.cursor, plain(text))

    def press(self, key: str) -> None:
        at, end = self.cursor, len(self.text)
        word = len(re.sub(r"\w*\W*$", "", self.text[:at], count=1))
        moves = {"left": at - 1, "right": at + 1, "home": 0, "ctrl+a": 0, "end": end, "ctrl+e": end}
        cuts = {"backspace": (at - 1, at), "delete": (at, at + 1), "ctrl+w": (word, at)}
        cuts |= {"ctrl+u": (0, at), "ctrl+k": (at, end)}
        if len(key) == 1 or key == "space":
            self.insert(" " if key == "space" else key)
        elif key in moves:
            self.cursor = min(max(moves[key], 0), end)
        elif key in cuts:
            self._splice(max(cuts[key][0], 0), cuts[key][1], "")
        elif key in ("tab", "ctrl+n", "shift+tab", "ctrl+p"):
            self._complete(1 if key in ("tab", "ctrl+n") else -1)
        elif key in ("up", "down"):
            step = 1 if key == "down" else -1
            self._recall(step) if self._chosen is None else self._complete(step)

    def _splice(self, start: int, stop: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[stop:]
        self.cursor, self._offers = start + len(text), None
        self._chosen = 0 if self.picking else None
        self.on_edit(self.text)

    def _recall(self, step: int) -> None:
        self._recalled = min(max(self._recalled + step, 0), len(self._history) - 1)
        self._splice(0, len(self.text), self._history[self._recalled])

    def _complete(self, step: int) -> None:
        """As a shell does: first what all the offers share, then each in turn."""
        shared = commonprefix([offer.line for offer in self.offers])  # noqa: RUF071
        if self._chosen is None and (len(shared) > len(self.text) or len(self.offers) == 1):
            self._splice(0, len(self.text), shared)
        elif self.offers:
            before = (-1 if step > 0 else 0) if self._chosen is None else self._chosen
            self._chosen = (before + step) % len(self.offers)
            if not self.picking:
                self.text = self.offers[self._chosen].line
                self.cursor = len(self.text)

    def paint(self, sheet: Sheet) -> int:
        """Draws on the last line and above it. Returns the first line that it covers."""
        y = sheet.height - 1
        line = sheet.cleared(0, y, sheet.width, 1)
        x = line.write(1, 0, self.lead, Ink.ACCENT)
        first = 0
        while (
            cell_len(self.text[first : self.cursor]) > sheet.width - x - 3 and first < self.cursor
        ):
            first += 8
        at = line.write(x, 0, self.text[first : self.cursor], Ink.STRONG)
        line.write(at, 0, self.text[self.cursor :] or "_", Ink.STRONG)
        line.inks[0, at : at + 1] = Ink.ACCENT | SELECTED
        if not self.offers:
            return y
        rows = min(len(self.offers), _MENU_ROWS)
        start = (self._chosen or 0) // rows * rows
        shown = self.offers[start : start + rows]
        frame = sheet.cleared(0, y - rows - 2, min(sheet.width, 96), rows + 2)
        menu = frame.frame("↑ ↓ choose" if self.picking else "tab completes", title_ink=Ink.MUTED)
        if rows < len(self.offers):
            more = f" {start + 1}–{start + len(shown)} of {len(self.offers):,} "
            frame.write_right(frame.width - 1, rows + 1, more, Ink.MUTED)
        column = min(max(cell_len(offer.label) for offer in shown), 30) + 4
        for row, offer in enumerate(shown):
            end = menu.write_right(menu.width - 1, row, offer.keys, Ink.ACCENT)
            menu.write(2, row, offer.label, Ink.STRONG, column - 3 if offer.help else end - 2)
            menu.write(column, row, offer.help, Ink.MUTED, end - column - 1)
            if start + row == self._chosen:
                menu.write(0, row, "▸", Ink.ACCENT)
                menu.select(row)
        return y - rows - 2
