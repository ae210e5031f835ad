"""Moving between panels and within them."""

from __future__ import annotations

from collections.abc import Callable

from bayesdeck.tui.app.layout import Layout, lay_out
from bayesdeck.tui.app.painting import Target
from bayesdeck.tui.app.state import PAGE, Side, State
from bayesdeck.tui.commands import Pane
from bayesdeck.tui.commands.editing import chosen_knob, knobs_of
from bayesdeck.tui.plots.picture import Picture, Prose, Table
from bayesdeck.tui.widgets.grid import Placed

_FAR = 10**9


class Navigation:
    """Whatever it chooses, it chooses by a command, which a recording then holds."""

    def __init__(self, state: State, give: Callable[[str, str], None]) -> None:
        self.state, self.deck, self._give = state, state.deck, give

    def action_down(self) -> None:
        self.move(1)

    def action_up(self) -> None:
        self.move(-1)

    def action_page_down(self) -> None:
        self.move(1, pages=True)

    def action_page_up(self) -> None:
        self.move(-1, pages=True)

    def action_top(self) -> None:
        self.move(-_FAR)

    def action_bottom(self) -> None:
        self.move(_FAR)

    def action_right(self) -> None:
        self._give("increase" if self.state.side == "knobs" else "next-tab", "")

    def action_left(self) -> None:
        self._give("decrease" if self.state.side == "knobs" else "previous-tab", "")

    def action_next_panel(self) -> None:
        self._cycle(1)

    def action_previous_panel(self) -> None:
        self._cycle(-1)

    def action_scenarios(self) -> None:
        self.state.side = None if self.state.side == "scenarios" else "scenarios"

    def action_enlarge(self) -> None:
        self.state.follow_deck()
        self.state.side = None
        self._give("zoom", str(self.state.panel + 1) if self.deck.zoomed is None else "")

    def action_select(self) -> None:
        if self.state.page:
            self.state.page = None
        elif self.state.side == "scenarios":
            self.state.side = None
            if self.deck.pane.revision is None:
                self._give("run", "")
        else:
            self._give("type" if self.state.side else "enlarge", "")

    def click(self, target: Target) -> None:
        if isinstance(target.focus, int):
            self.state.side, self.state.panel = None, target.focus
        elif target.focus:
            self.state.side = target.focus
        if isinstance(target.choice, Pane):
            self.deck.choose(target.choice)
        elif target.choice:
            self._give(*target.choice)

    def move(self, steps: int, *, pages: bool = False) -> None:
        state, deck = self.state, self.deck
        rows = steps * (10 if pages else 1)
        if state.side == "scenarios" and not state.page:
            deck.choose(deck.panes[_within(deck.panes.index(deck.pane) + rows, len(deck.panes))])
        elif state.side == "knobs" and not state.page:
            knobs = knobs_of(deck.pane)
            place = _within(knobs.index(chosen_knob(deck.pane)) + rows, len(knobs))
            self._give("knob", knobs[place].key)
        elif (layout := lay_out(state)).page:
            self._scroll(PAGE, layout.page, steps, pages)
        elif layout.panels:
            place = min(state.panel, len(layout.panels) - 1)
            placed = layout.visible[place]
            if isinstance(placed.panel, Picture):
                self._turn_page(layout, placed, steps) if pages else self._next_parameter(
                    layout, steps
                )
            elif not self._scroll(place, placed, steps, pages) and pages:
                self._turn_page(layout, placed, steps)

    def _scroll(self, place: int, placed: Placed, steps: int, pages: bool) -> bool:
        """Whether there was anywhere to go."""
        panel, box = placed.panel, placed.box
        assert isinstance(panel, Table | Prose)
        scroll = self.state.scrolls.get(place, panel.start if isinstance(panel, Table) else 0)
        seen = panel.rows_in_view(box.width, box.height, scroll)
        steps *= len(seen) if pages else 1
        if isinstance(panel, Table) and panel.choose and panel.count:
            row = _within((-1 if panel.cursor is None else panel.cursor) + steps, panel.count)
            if row != panel.cursor:
                self._give(*panel.choose(row))
            return row != panel.cursor
        after = panel.rows_in_view(box.width, box.height, seen.start + steps)
        self.state.scrolls[place] = after.start
        return after != seen

    def _next_parameter(self, layout: Layout, steps: int) -> None:
        scene = layout.scene
        if scene and scene.posterior and len(scene.order):
            row = int((scene.order == scene.column).argmax()) + steps
            self._give("show", scene.posterior.names[scene.order[_within(row, len(scene.order))]])

    def _turn_page(self, layout: Layout, placed: Placed, steps: int) -> None:
        firsts = (n for n, each in enumerate(layout.panels) if each.page == placed.page + steps)
        self.state.panel = next(firsts, self.state.panel)

    def _cycle(self, step: int) -> None:
        state = self.state
        side, state.side = state.side, None
        layout = lay_out(state)
        if self.deck.zoomed is not None and not side:
            self._give("zoom", str((state.panel + step) % len(layout.panels) + 1))
            return
        stops: list[Side | int] = ["scenarios"]
        if layout.knobs:
            stops.append("knobs")
        stops += range(len(layout.panels))
        now = side or min(state.panel, len(layout.panels) - 1)
        stop = stops[((stops.index(now) if now in stops else 0) + step) % len(stops)]
        state.side, state.panel = (None, stop) if isinstance(stop, int) else (stop, 0)


def _within(place: int, count: int) -> int:
    return min(max(place, 0), count - 1)
