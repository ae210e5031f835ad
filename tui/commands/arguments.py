"""The kinds of argument that several commands take."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bayesdeck.scenarios.errors import InputError, nearest
from bayesdeck.tui.commands.command import Argument
from bayesdeck.tui.commands.deck import Deck


def chosen(word: str, known: Sequence[str], kind: str) -> int:
    if word in known:
        return known.index(word)
    guess = nearest(word, known[:2000])
    remedy = f"Did you mean {guess}?" if guess else f"Choose among: {', '.join(known[:12])}."
    raise InputError(f"There is no {kind} {word!r}.", remedy if known else "")


def one_of(name: str, words: Iterable[str], *, required: bool = True) -> Argument:
    known = list(words)
    return Argument(
        name, required, lambda word: chosen(word, known, name.lower()), lambda deck, typed: known
    )


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 12 and int(text) > 0):
        raise InputError(f"{text!r} is not a whole number above 0.")
    return int(text)


def files(deck: Deck, typed: str, suffixes: Sequence[str]) -> Iterator[str]:
    folder = typed[: typed.rfind("/") + 1]
    try:
        entries = sorted(deck.path(folder).iterdir())
    except (OSError, InputError):
        return
    for entry in entries:
        if entry.suffix.lower() in suffixes:
            yield folder + entry.name
        elif not entry.name.startswith(".") and entry.is_dir():
            yield f"{folder}{entry.name}/"


def file_ending(*suffixes: str, required: bool = True) -> Argument:
    def check(text: str) -> None:
        if Path(text).suffix.lower() not in suffixes or "\0" in text:
            raise InputError(f"{text} should end in {' or '.join(suffixes)}.")

    return Argument(
        "FILE", required, check, lambda deck, typed: files(deck, typed, suffixes), is_path=True
    )
