"""Bad input, told so that a person can mend it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Place:
    """Lines and columns count from 1. In a table, `column` is the column's name."""

    file: str
    line: int | None = None
    column: int | str | None = None

    def __str__(self) -> str:
        if isinstance(self.column, str):
            line = f", line {self.line}" if self.line else ""
            return f"{self.file}{line}, column {self.column}"
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


class InputError(Exception):
    """Shown as it is, never as a traceback. `excerpt` is the text of the line at `place`."""

    def __init__(
        self, cause: str, remedy: str = "", place: Place | None = None, excerpt: str = ""
    ) -> None:
        super().__init__(cause, remedy, place, excerpt)
        self.cause, self.remedy, self.place, self.excerpt = cause, remedy, place, excerpt

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.cause}" if self.place else self.cause]
        if self.excerpt:
            lines.append(f"    {self.excerpt}")
            if self.place and isinstance(self.place.column, int):
                lines.append(" " * (3 + self.place.column) + "^")
        return "\n".join([*lines, self.remedy] if self.remedy else lines)


@dataclass(frozen=True)
class Passage:
    """Text that a user wrote, and where in which file its first character stands."""

    text: str
    start: Place
    # Where each line starts, when the lines do not simply follow one another in the file.
    origins: tuple[Place, ...] = ()

    def place(self, line: int = 1, column: int = 1) -> Place:
        """Where in the file a line and column of this text stand."""
        if self.origins:
            origin = self.origins[min(line, len(self.origins)) - 1]
        elif line == 1:
            origin = self.start
        else:
            origin = Place(self.start.file, (self.start.line or 1) + line - 1)
        indent = origin.column - 1 if isinstance(origin.column, int) else 0
        return Place(origin.file, origin.line or 1, indent + column)

    def error(self, cause: str, remedy: str = "", line: int = 1, column: int = 1) -> InputError:
        """An error at a line and column of this text, placed in the file."""
        indent = int(self.place(line).column or 1) - 1
        excerpt = "".join(self.text.split("\n")[line - 1 : line]).rstrip()
        return InputError(cause, remedy, self.place(line, column), " " * indent + excerpt)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that was most likely meant."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def suggestion(word: str, known: Iterable[str], shown: int = 20) -> str:
    """A remedy for an unknown word: the nearest known one, or else the choices."""
    choices = list(known)
    if meant := nearest(word, choices):
        return f"Did you mean `{meant}`?"
    more = f" and {len(choices) - shown} more" if len(choices) > shown else ""
    return f"Choose from {', '.join(choices[:shown])}{more}." if choices else ""
