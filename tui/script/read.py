"""A script's file, as a list of commands."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from bayesdeck.scenarios.disk import read_text
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.tui.commands import Command, Invocation, parse_command
from bayesdeck.tui.commands.command import Argument
from bayesdeck.tui.script.digests import DIGITS

TOUR = Path(__file__).absolute().with_name("tour.deck")
_LONGEST_WAIT = 600
# Quoted text, or the start of a comment.
_QUOTE_OR_COMMENT = re.compile(r""""(?>(?:[^"\\]|\\.)*)"|(?<!\w)'[^']*+'|`[^`]*+`|(?<!\S)(#)""")
_STARTS_PROGRAMS = ("editor", "detach")
DRAWING = ("run", "more", "attach", "watch", "resume")


def _seconds(text: str) -> None:
    if not (re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,3})?", text) and float(text) <= _LONGEST_WAIT):
        raise InputError(f"wait takes seconds, from 0 to {_LONGEST_WAIT}.", "For instance: wait 3.")


def _digest(text: str) -> None:
    if not re.fullmatch(rf"(scenario|data|result)\s+[0-9a-f]{{{DIGITS}}}", text):
        remedy = "A recording writes these lines. Delete this one if it is of no use."
        raise InputError("recorded takes scenario, data or result, and a digest.", remedy)


# The player's own.
SAY = Command("say", "Scripts", "Show a caption", argument=Argument("TEXT"))
WAIT = Command("wait", "Scripts", "Give time to look", argument=Argument("SECONDS", check=_seconds))
RECORDED = Command(
    "recorded", "Scripts", "Tell of a difference", argument=Argument("WHAT DIGEST", check=_digest)
)
_OWN = {command.name: command for command in (SAY, WAIT, RECORDED)}


@dataclass(frozen=True)
class Step:
    place: Place
    invocation: Invocation

    def __str__(self) -> str:
        return str(self.invocation)

    @property
    def line(self) -> int:
        return self.place.line or 0

    def blamed(self, error: InputError) -> InputError:
        return _at_line(error, self.place, str(self))


@dataclass(frozen=True)
class Script:
    path: Path
    steps: tuple[Step, ...]

    @property
    def folder(self) -> Path:
        return self.path.absolute().parent


def find_script(text: str) -> Path:
    # Unlike Path's, this test does not raise on a name that is too long or holds a null.
    if os.path.isfile(text):  # noqa: PTH113
        return Path(text)
    if text == "tour":
        return TOUR
    raise InputError(f"There is no script `{text}`.", "Name a file of commands, or `tour`.")


def read_script(path: Path) -> Script:
    return parse_script(read_text(path, str(path), "A script"), path)


def check_script(script: Script) -> None:
    """Whole, so that a slip in its last line costs no run. It reads the scenarios' data."""
    from bayesdeck.tui.script.rehearsal import rehearse

    if script.path != TOUR:
        rehearse(script)


def parse_script(text: str, path: Path) -> Script:
    steps = []
    for number, line in enumerate(text.split("\n"), 1):
        if words := without_comment(line):
            place = Place(str(path), number)
            try:
                steps.append(Step(place, _invocation(words)))
            except InputError as error:
                raise _at_line(error, place, words) from None
    if not steps:
        remedy = "Write one a line, starting with: open FILE."
        raise InputError("This script holds no command.", remedy, Place(str(path)))
    return Script(path, tuple(steps))


def without_comment(line: str) -> str:
    start = next((found.start() for found in _QUOTE_OR_COMMENT.finditer(line) if found[1]), None)
    return line[:start].strip()


def _invocation(words: str) -> Invocation:
    if "\0" in words:
        raise InputError("This line holds a null character.", "Save the file as UTF-8 text.")
    # As typed on the app's line.
    words = words.removeprefix(":").strip() or words
    name, argument = [*words.split(maxsplit=1), ""][:2]
    if own := _OWN.get(name):
        assert own.argument
        own.argument.check(argument)
        return Invocation(own, argument)
    if name in _STARTS_PROGRAMS or name.startswith("!"):
        raise InputError("A script cannot start another program.", "Remove this line.")
    invocation = parse_command(words)
    if invocation.command.act is None and name != "quit":
        remedy = "A script changes a scenario with `set` or `replace`."
        raise InputError(f"`{name}` needs a person at the keys.", remedy)
    return invocation


def _at_line(error: InputError, place: Place, words: str) -> InputError:
    """An error in another file is told whole, under the line that led to it."""
    excerpt = words if len(words) <= 200 else f"{words[:199]}…"
    if error.place and error.place.line and os.path.isfile(error.place.file):  # noqa: PTH113
        return InputError("This cannot be done.", str(error), place, excerpt)
    cause = f"{error.place}: {error.cause}" if error.place and not error.place.line else error.cause
    return InputError(cause, error.remedy, place, excerpt)
