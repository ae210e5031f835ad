"""Where each part of the screen stands, for one size and one state."""

from __future__ import annotations

from dataclasses import dataclass, field

from bayesdeck.scenarios.files.knobs import Knob
from bayesdeck.tui.app.banner import all_findings, banner
from bayesdeck.tui.app.help import help_page
from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.app.state import State
from bayesdeck.tui.app.tabs import rows_of
from bayesdeck.tui.commands import Tab
from bayesdeck.tui.commands.editing import knobs_of
from bayesdeck.tui.plots.picture import Prose, notice
from bayesdeck.tui.widgets.grid import Box, Placed, Rows, arrange

LEAST_WIDTH, LEAST_HEIGHT = 80, 24
# Narrower than this, the scenarios and knobs show only while they have the keys.
WIDE = 104
CAPTION_HEIGHT = 5
_EDITOR_BANNER = 5


@dataclass
class Layout:
    # Between the header and the footer, beside the sidebar.
    main: Box
    scene: Scene | None = None
    knobs: tuple[Knob, ...] = ()
    banner: Placed | None = None
    # Every panel of the tab, and those in view by their place among them.
    panels: list[Placed] = field(default_factory=list)
    visible: dict[int, Placed] = field(default_factory=dict)
    # Help or the findings, over everything else.
    page: Placed | None = None
    editor: Box | None = None

    @property
    def has_variants(self) -> bool:
        return self.scene is not None and len(self.scene.runs) > 1


def lay_out(state: State) -> Layout:
    width, height = state.size
    deck, pane = state.deck, state.deck.current
    state.follow_deck()
    shown = width >= WIDE or state.side is not None
    side = (24 if width < 150 else 30) * shown
    tall = height - 2 - CAPTION_HEIGHT * (state.player is not None)
    layout = Layout(Box(side, 1, width - side, tall), knobs=knobs_of(pane))
    top = 2
    if pane is not None:
        scene = layout.scene = Scene(pane, deck.panes, width - side, tall - 1)
        top += layout.has_variants
        tab = Tab.OVERVIEW if state.editing else deck.tab
        words = Prose("", banner(scene, tab, state.config.key_for("run")))
        words.more = "" if state.editing else f"{state.config.key_for('findings')} for more"
        lines = min(len(words.lines(scene.width)), max(height // 6 + 1, 7 if pane.problem else 5))
        lines = _EDITOR_BANNER if state.editing else lines
        layout.banner = Placed(words, Box(side, top, scene.width, lines), 0)
        top += lines
        scene.height = tall + 1 - top
    room = Box(side, top, width - side, tall + 1 - top)
    if state.editing:
        layout.editor = room
    else:
        _place_panels(layout, state, room)
    if state.page:
        findings = all_findings(layout.scene) if layout.scene else []
        text = help_page(state.config) if state.page == "Help" else findings
        layout.page = Placed(Prose(state.page, text), Box(0, 1, width, height - 2), 0)
    return layout


def _place_panels(layout: Layout, state: State, room: Box) -> None:
    deck = state.deck
    rows: Rows = [[notice("bayesdeck", "Open a scenario or a data file with :open.")]]
    try:
        rows = rows_of(deck.tab, layout.scene) if layout.scene else rows
    except Exception as fault:
        rows = [[state.faulty(deck.tab.title(), fault)]]
    layout.panels = arrange([row for row in rows if row], room)
    last = len(layout.panels) - 1
    if deck.zoomed is not None:
        state.panel = min(deck.zoomed, last)
        layout.visible = {state.panel: Placed(layout.panels[state.panel].panel, room, 0)}
    else:
        page = layout.panels[min(state.panel, last)].page
        layout.visible = {n: each for n, each in enumerate(layout.panels) if each.page == page}
