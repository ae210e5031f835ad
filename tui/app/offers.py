"""What the `:` line completes to, and what the palette finds."""

import re
from collections.abc import Iterator
from itertools import islice

from bayesdeck.scenarios.formula.families import FAMILIES
from bayesdeck.tui.app.columns import survey
from bayesdeck.tui.app.config import Config
from bayesdeck.tui.commands import COMMANDS, Command, Deck, Pane, Tab
from bayesdeck.tui.commands.moving import MOVE, PLAY, THEMES
from bayesdeck.tui.widgets.prompt import Offer

_MOST = 500


def completions(deck: Deck, config: Config, text: str) -> list[Offer]:
    name, space, typed = text.lstrip().partition(" ")
    if not space:
        begun = (command for command in COMMANDS.values() if command.name.startswith(name))
        return [_offer(command, config) for command in begun] if name else []
    command = COMMANDS.get(name)
    if command is None or command.argument is None:
        return []
    wanted = typed.casefold()
    known = list(command.argument.offers(deck, typed))
    fitting = [word for word in known if word.casefold().startswith(wanted)]
    fitting = fitting or [word for word in known if wanted in word.casefold()]
    return [Offer(f"{name} {word}", word) for word in fitting[:_MOST]]


def formula_words(pane: Pane, text: str) -> list[Offer]:
    """The families after `--`, and before it the columns that begin like the last word."""
    formula, flag, family = text.partition("--")
    if flag:
        named = (name for name in FAMILIES if f"family {name}".startswith(family))
        return [Offer(f"{formula}--family {name}", name) for name in named]
    start = re.sub(r"[\w.]*$", "", text, count=1)
    word, found = text[len(start) :].casefold(), survey(pane)
    columns = found.columns if found and word else ()
    return [
        Offer(start + (c.name if c.name.isidentifier() else f"`{c.name}`"), c.name, c.kind)
        for c in columns
        if c.name.casefold().startswith(word) and c.name != text[len(start) :]
    ]


def search(deck: Deck, config: Config, text: str) -> list[Offer]:
    """Every typed word must occur. A match in the name comes before one in the description."""
    words = text.casefold().split()
    found = (
        offer
        for offer in _everything(deck, config)
        if all(word in f"{offer.label} {offer.help}".casefold() for word in words)
    )

    def distance(offer: Offer) -> tuple[bool, bool]:
        label = offer.label.casefold()
        return not label.startswith(" ".join(words)), not all(word in label for word in words)

    return sorted(islice(found, _MOST), key=distance)


def _offer(command: Command, config: Config) -> Offer:
    line = command.name + " " * bool(command.argument and command.argument.required)
    return Offer(line, command.usage, command.help, " ".join(config.keys[command.name][:1]))


def _everything(deck: Deck, config: Config) -> Iterator[Offer]:
    """Only what applies now."""
    pane = deck.current
    met = {"": True, "a run": bool(pane and pane.revision), "a run under way": deck.busy}
    for command in COMMANDS.values():
        if command.section not in (MOVE, PLAY) and met[command.needs]:
            yield _offer(command, config)
    yield Offer("replay tour", "replay tour", "A guided tour of the lessons")
    yield from (Offer(f"tab {tab}", f"tab {tab}", keys=config.key_for(f"tab {tab}")) for tab in Tab)
    yield from (Offer(f"theme {theme}", f"theme {theme}") for theme in THEMES)
    for other in deck.panes:
        if other.path:
            yield Offer(f"open {other.path}", f"open {other.name}", other.section)
    for name in ("variant", "show"):
        argument = COMMANDS[name].argument
        words = filter(None, argument.offers(deck, "")) if argument else ()
        yield from (Offer(f"{name} {word}", f"{name} {word}") for word in words)
