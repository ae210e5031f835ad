"""A picture of the app, with or without a terminal."""

from dataclasses import replace

from bayesdeck.tui.app.layout import LEAST_HEIGHT, LEAST_WIDTH
from bayesdeck.tui.app.painting import paint
from bayesdeck.tui.app.state import State
from bayesdeck.tui.commands import Deck
from bayesdeck.tui.widgets.svg import svg


def photograph(deck: Deck) -> str:
    """As the app would show this deck, once what its tab asks for has been worked out."""
    state = State(deck)
    paint(state)
    for revision in (revision for pane in deck.panes for revision in pane.revisions):
        if revision.complete:
            revision.wait()
    return picture_of(state)


def picture_of(state: State) -> str:
    """A picture is for sharing, so it leaves out the machine's name and what is being typed."""
    size = max(state.size[0], LEAST_WIDTH), max(state.size[1], LEAST_HEIGHT)
    bare = replace(state, size=size, host="", prompt=None, message=[], editing=False)
    return svg(paint(bare).sheet, state.theme)
