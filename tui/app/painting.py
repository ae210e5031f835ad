"""The whole screen, drawn on one sheet."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayesdeck.tui.app.footer import hints
from bayesdeck.tui.app.layout import (
    CAPTION_HEIGHT,
    LEAST_HEIGHT,
    LEAST_WIDTH,
    WIDE,
    Layout,
    lay_out,
)
from bayesdeck.tui.app.state import PAGE, Side, State
from bayesdeck.tui.commands import Pane, Tab
from bayesdeck.tui.commands.editing import chosen_knob
from bayesdeck.tui.plots.picture import Paragraph, Prose, Table
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span
from bayesdeck.tui.widgets import bars, sidebar
from bayesdeck.tui.widgets.grid import Box, Placed
from bayesdeck.tui.widgets.theme import in_ascii

if TYPE_CHECKING:
    from bayesdeck.tui.script.player import Player


class Target(NamedTuple):
    """What a click does: moves the keys, then chooses a pane or gives a command."""

    box: Box
    focus: Side | int | None = None
    choice: Pane | tuple[str, str] | None = None


@dataclass
class Frame:
    sheet: Sheet
    # The uppermost last.
    targets: list[Target] = field(default_factory=list)
    editor: Box | None = None

    def window(self, box: Box) -> Sheet:
        return self.sheet.part(box.x, box.y, box.width, box.height)


def paint(state: State) -> Frame:
    width, height = state.size
    frame = Frame(Sheet.blank(width, height))
    if width < LEAST_WIDTH or height < LEAST_HEIGHT:
        sizes = f"This terminal is {width}×{height}; bayesdeck needs {LEAST_WIDTH}×{LEAST_HEIGHT}."
        frame.sheet.centre(f"Too small. {sizes} Runs go on meanwhile, and q quits.", Ink.TEXT)
    else:
        # Draws may hold any number, and a warning would be written across the screen.
        with np.errstate(all="ignore"):
            _everything(frame, state, lay_out(state))
    if state.ascii:
        in_ascii(frame.sheet)
    return frame


def _everything(frame: Frame, state: State, layout: Layout) -> None:
    sheet, deck = frame.sheet, state.deck
    knob: list[Span] = []
    if layout.knobs and not layout.main.x:
        chosen = chosen_knob(deck.pane)
        knob = [(f" {chosen.label[:18]} ", Ink.MUTED), (sidebar.dial(chosen), Ink.ACCENT)]
    bars.paint_header(sheet.part(height=1), deck, state.host, knob)
    bars.paint_footer(sheet.part(0, sheet.height - 1), *hints(state, layout))
    if layout.page:
        _panel(frame, state, PAGE, layout.page, focused=True)
    else:
        if layout.main.x:
            _sidebar(frame, state, layout)
        _main(frame, state, layout)
        if state.player:
            _caption(
                sheet.part(0, sheet.height - 1 - CAPTION_HEIGHT, None, CAPTION_HEIGHT), state.player
            )
    if state.prompt:
        state.prompt.paint(sheet)
    if state.message and not state.editing:
        words = Prose("", state.message)
        lines = min(len(words.lines(layout.main.width - 2)), 10)
        box = sheet.cleared(layout.main.x, sheet.height - 3 - lines, layout.main.width, lines + 2)
        words.paint(box.frame("", Ink.MUTED))


def _sidebar(frame: Frame, state: State, layout: Layout) -> None:
    # On a narrow screen the tabs need the whole of their line.
    top = 1 + (state.size[0] < WIDE)
    deck, width, height = state.deck, layout.main.x, layout.main.height + 1 - top
    spare = height - len(deck.panes) - 6
    low = min(len(layout.knobs), max(height // 4, spare - 2)) + 2 if layout.knobs else 0
    upper, lower = Box(0, top, width, height - low), Box(0, top + height - low, width, low)
    frame.targets += [Target(upper, "scenarios"), Target(lower, "knobs")]
    for y, pane in sidebar.paint_scenarios(frame.window(upper), deck.panes, deck.current):
        frame.targets.append(Target(Box(0, upper.y + y, width, 1), "scenarios", pane))
    if layout.knobs:
        rows = sidebar.paint_knobs(frame.window(lower), layout.knobs, chosen_knob(deck.pane))
        for y, knob in rows:
            frame.targets.append(Target(Box(0, lower.y + y, width, 1), "knobs", ("knob", knob.key)))
    if state.side:
        frame.window(upper if state.side == "scenarios" else lower).highlight()


def _main(frame: Frame, state: State, layout: Layout) -> None:
    sheet, left, scene = frame.sheet, layout.main.x, layout.scene
    first = left if state.size[0] >= WIDE else 0
    for start, end, place in bars.paint_tabs(sheet.part(first, 1, None, 1), state.deck.tab):
        box = Box(first + start, 1, end - start, 1)
        frame.targets.append(Target(box, None, ("tab", list(Tab)[place])))
    if scene and layout.has_variants:
        strip = sheet.part(left, 2, None, 1)
        for start, end, place in bars.paint_variants(strip, scene.runs, scene.place):
            box = Box(left + start, 2, end - start, 1)
            frame.targets.append(Target(box, None, ("variant", scene.runs[place].variant)))
    if layout.banner:
        layout.banner.panel.paint(frame.window(layout.banner.box))
    if box_ := layout.editor:
        window = frame.window(box_)
        window.frame(f"Editing {state.deck.pane.name}")
        window.highlight()
        frame.editor = Box(box_.x + 1, box_.y + 1, box_.width - 2, box_.height - 2)
    focused = min(state.panel, len(layout.panels) - 1) if state.side is None else None
    for place, placed in layout.visible.items():
        _panel(frame, state, place, placed, focused=place == focused)


def _panel(frame: Frame, state: State, place: int, placed: Placed, *, focused: bool) -> None:
    panel, box = placed.panel, placed.box
    scroll = state.scrolls.get(place, panel.start if isinstance(panel, Table) else 0)
    try:
        panel.paint(frame.window(box), scroll)
    except Exception as fault:
        state.faulty(panel.title, fault).paint(
            frame.sheet.cleared(box.x, box.y, box.width, box.height)
        )
    if focused:
        frame.window(box).highlight()
    if place != PAGE:
        frame.targets.append(Target(box, place))
    if isinstance(panel, Table) and panel.choose:
        top = box.y + 1 + panel.headed + bool(panel.summary)
        for y, row in enumerate(panel.rows_in_view(box.width, box.height, scroll), top):
            frame.targets.append(Target(Box(box.x, y, box.width, 1), place, panel.choose(row)))


def _caption(sheet: Sheet, player: Player) -> None:
    script = player.script
    pace = "ended" if player.finished else "paused" if player.paused else f"{player.speed:g}×"
    title = f"{script.path.name} · {player.position} of {len(script.steps)} · {pace}"
    failed = [Paragraph(str(remark), Ink.BAD) for remark in player.remarks if not remark.passed]
    if player.finished:
        told = [Paragraph(player.outcome, Ink.STRONG), *failed, Paragraph(player.caption)]
    else:
        latest = [Paragraph(str(remark), Ink.MUTED) for remark in player.remarks[-1:]]
        told = [Paragraph(player.caption)] if player.caption else latest
    line = f" {player.current.line}: {player.current} " if script.steps else ""
    spoken = line.partition(": ")[2].startswith(("say ", "wait "))
    Prose(title, told, [] if spoken or player.finished else [(line, Ink.ACCENT)]).paint(sheet)
