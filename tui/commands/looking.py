"""Commands that choose what is on the screen. None of them changes a result."""

from bayesdeck.tui.commands.arguments import chosen, one_of, whole_number
from bayesdeck.tui.commands.command import Argument, Command
from bayesdeck.tui.commands.deck import Deck, Tab


def tab(deck: Deck, name: str) -> None:
    deck.tab, deck.zoomed = Tab(name), None


def turn_tab(deck: Deck, steps: int) -> None:
    tabs = list(Tab)
    tab(deck, tabs[(tabs.index(deck.tab) + steps) % len(tabs)])


def _variants(deck: Deck) -> list[str]:
    shown = deck.current.shown if deck.current else None
    return [run.variant for run in shown.result.runs] if shown else []


def variant(deck: Deck, name: str) -> None:
    names = _variants(deck)
    deck.pane.variant = chosen(name, names, "variant") if name else deck.pane.variant + 1
    deck.pane.variant %= len(names) or 1


def _parameters(deck: Deck) -> list[str]:
    shown = deck.current.shown if deck.current else None
    posteriors = [run.posterior for run in shown.result.runs if run.posterior] if shown else []
    return list(dict.fromkeys(name for posterior in posteriors for name in posterior.names))


def show(deck: Deck, name: str) -> None:
    chosen(name, _parameters(deck), "parameter")
    deck.pane.parameter = name


def zoom(deck: Deck, place: str) -> None:
    deck.zoomed = int(place) - 1 if place else None


LOOK, APP = "Look", "The app"
COMMANDS = (
    Command("tab", LOOK, "Go to a stage of the workflow (keys 1 to 8)", tab, one_of("TAB", Tab)),
    Command(
        "next-tab",
        LOOK,
        "The next tab",
        lambda d, _: turn_tab(d, 1),
        keys=("right_square_bracket",),
    ),
    Command(
        "previous-tab",
        LOOK,
        "The tab before",
        lambda d, _: turn_tab(d, -1),
        keys=("left_square_bracket",),
    ),
    Command(
        "show",
        LOOK,
        "Plot a parameter",
        show,
        Argument("PARAMETER", offers=lambda deck, _: _parameters(deck)),
    ),
    Command(
        "variant",
        LOOK,
        "Choose the next variant, or the one named",
        variant,
        Argument("NAME", False, offers=lambda deck, _: _variants(deck)),
        keys=("v",),
    ),
    Command(
        "zoom",
        LOOK,
        "Fill the tab with one picture, or show them all",
        zoom,
        Argument("PICTURE", False, whole_number),
    ),
    Command("help", APP, "Keys, commands and diagnostics", keys=("question_mark",), recorded=False),
    Command("quit", APP, "Quit", keys=("q", "ctrl+c", "ctrl+q"), recorded=False),
)
