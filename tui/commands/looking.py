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
    studies = [run.calibration for run in shown.result.runs if run.calibration] if shown else []
    names = [name for posterior in posteriors for name in posterior.names]
    return list(dict.fromkeys(names + [p.name for study in studies for p in study.parameters]))


def show(deck: Deck, name: str) -> None:
    chosen(name, _parameters(deck), "parameter")
    deck.pane.parameter = name


def zoom(deck: Deck, place: str) -> None:
    deck.zoomed = int(place) - 1 if place else None


def pair(deck: Deck, name: str) -> None:
    if name:
        chosen(name, _parameters(deck), "parameter")
    deck.pane.partner = name or None


def _checks(deck: Deck) -> list[str]:
    shown = deck.current.shown if deck.current else None
    outcomes = [outcome for run in shown.result.runs for outcome in run.checks] if shown else []
    return list(dict.fromkeys(f"{c.name} of {o.name}" for o in outcomes for c in o.checks))


def check(deck: Deck, name: str) -> None:
    chosen(name, _checks(deck), "check")
    deck.pane.check = name


def sort(deck: Deck, order: str) -> None:
    deck.pane.order = order or ORDERS[(ORDERS.index(deck.pane.order) + 1) % len(ORDERS)]


def filter_(deck: Deck, text: str) -> None:
    deck.pane.filter = text


ORDERS = ("worst", "model", "name", "mean", "sd", "rhat", "ess")
LOOK = "Look"
COMMANDS = (
    Command("tab", LOOK, "Go to a stage of the workflow (keys 1 to 8)", tab, one_of("TAB", Tab)),
    Command(
        "next-tab",
        LOOK,
        "The next tab",
        lambda d, _: turn_tab(d, 1),
        keys=("]",),
    ),
    Command(
        "previous-tab",
        LOOK,
        "The tab before",
        lambda d, _: turn_tab(d, -1),
        keys=("[",),
    ),
    Command(
        "show",
        LOOK,
        "Plot a parameter",
        show,
        Argument("PARAMETER", offers=lambda deck, _: _parameters(deck)),
        needs="a run",
    ),
    Command(
        "variant",
        LOOK,
        "Choose the next variant, or the one named",
        variant,
        Argument("NAME", False, offers=lambda deck, _: _variants(deck)),
        keys=("v",),
        needs="a run",
    ),
    Command(
        "zoom",
        LOOK,
        "Fill the tab with one picture, or show them all",
        zoom,
        Argument("PICTURE", False, whole_number),
    ),
    Command(
        "pair",
        LOOK,
        "Plot the chosen parameter against this one",
        pair,
        Argument("PARAMETER", False, offers=lambda deck, _: _parameters(deck)),
        needs="a run",
    ),
    Command(
        "check",
        LOOK,
        "Plot a predictive check",
        check,
        Argument("CHECK", offers=lambda deck, _: _checks(deck)),
        needs="a run",
    ),
    Command(
        "sort",
        LOOK,
        "Sort the parameters the next way, or as named",
        sort,
        one_of("ORDER", ORDERS, required=False),
        keys=("s",),
    ),
    Command(
        "filter",
        LOOK,
        "List the parameters whose names hold this text, or all",
        filter_,
        Argument("TEXT", False),
    ),
)
