"""What the screen holds besides the deck: who has the keys, and what is open over the panels."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from bayesdeck.tui.app.config import Config
from bayesdeck.tui.commands import Deck
from bayesdeck.tui.plots.picture import Panel, Paragraph, notice
from bayesdeck.tui.plots.sheet import Ink
from bayesdeck.tui.widgets.bars import host_name
from bayesdeck.tui.widgets.prompt import Prompt
from bayesdeck.tui.widgets.theme import THEMES, Theme

if TYPE_CHECKING:
    from bayesdeck.tui.script.player import Player

Side = Literal["scenarios", "knobs"]
# The key of the help's or the findings' place among the scrolled panels.
PAGE = -1


@dataclass
class State:
    deck: Deck
    config: Config = field(default_factory=Config)
    size: tuple[int, int] = (120, 40)
    theme: Theme = THEMES["dark"]
    ascii: bool = False
    host: str = field(default_factory=host_name)
    # The list that has the keys. With none, the panel at this place in the tab has them.
    side: Side | None = None
    panel: int = 0
    scrolls: dict[int, int] = field(default_factory=dict)
    page: Literal["Help", "Findings"] | None = None
    prompt: Prompt | None = None
    editing: bool = False
    # Stays until the next key: a timer would write to an idle terminal.
    message: list[Paragraph] = field(default_factory=list)
    player: Player | None = None
    # Faults of ours in drawing, by what they say.
    faults: dict[str, Exception] = field(default_factory=dict)
    _looking_at: object = None

    def follow_deck(self) -> None:
        """Another tab or scenario starts at its first panel."""
        pane = self.deck.current
        looking_at = (pane, self.deck.tab, pane is not None and pane.revision is None)
        if looking_at != self._looking_at:
            self._looking_at, self.panel, self.scrolls = looking_at, 0, {}

    def faulty(self, title: str, fault: Exception) -> Panel:
        """A panel that fails says so in its own place, and the others go on."""
        text = f"This could not be drawn: {type(fault).__name__}: {fault}"
        self.faults[text] = fault
        return notice(title, text, Ink.BAD)
