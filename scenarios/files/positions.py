"""Where each key and value of a valid TOML text stands. tomllib does not say."""

from __future__ import annotations

import re
import tomllib
from typing import NamedTuple, TypeAlias

Key: TypeAlias = tuple[str | int, ...]

# Atomic groups, since Python before 3.11.5 matches a possessive group wrongly.
_ONE_LINE_STRING = r"""  "(?>(?:[^"\\\n]|\\.)*)"  |  '[^'\n]*+'  """
_STRING = re.compile(
    r'''  """(?>(?:[^"\\]|\\.|"(?!""))*)"{3,5}  |  '{3}.*?'{3,5}  |  ''' + _ONE_LINE_STRING,
    re.VERBOSE | re.DOTALL,
)
_KEY_PART = re.compile(rf"[ \t]*([\w-]+|{_ONE_LINE_STRING})[ \t]*(\.?)", re.VERBOSE)
_FILLER = re.compile(r"(?:[\s,=]|#[^\n]*)*")
_BARE_VALUE = re.compile(r"[^,\]}\n#]+")
_ESCAPE = re.compile(r"\\(?:(?P<fold>[ \t]*\n\s*)|u.{4}|U.{8}|.)")


class Span(NamedTuple):
    """Offsets in the text."""

    key: int
    value: int


def spans(text: str) -> dict[Key, Span]:
    scanner = _Scanner(text)
    table: Key = ()
    while character := scanner.next():
        if character == "[":
            scanner.at += 2 if text.startswith("[[", scanner.at) else 1
            table = scanner.key(())
            scanner.at += 2 if text.startswith("]]", scanner.at) else 1
        else:
            scanner.value(scanner.key(table))
    return scanner.found


def character_offsets(text: str, start: int) -> list[int]:
    """The offset of each character of the string at `start`, and then of its closing quote."""
    string = _STRING.match(text, start)
    assert string
    quotes = 3 if text.startswith(text[start] * 3, start) else 1
    at, end = start + quotes, string.end() - quotes
    if text[at] == "\n":
        at += 1
    offsets: list[int] = []
    for escape in _ESCAPE.finditer(text, at, end) if text[start] == '"' else ():
        offsets.extend(range(at, escape.start() + (0 if escape["fold"] else 1)))
        at = escape.end()
    return [*offsets, *range(at, end + 1)]


def dotted(key: Key) -> str:
    """The key as a file or a change spells it. Elements of a list count from 1."""
    return ".".join(_spelled(part) for part in key)


def _spelled(part: str | int) -> str:
    if isinstance(part, int):
        return str(part + 1)
    if re.fullmatch(r"[A-Za-z0-9_-]+", part):
        return part
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda odd: f"\\u{ord(odd[0]):04x}", part) + '"'


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.found: dict[Key, Span] = {}

    def take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = pattern.match(self.text, self.at)
        assert match, "tomllib has accepted this text"
        self.at = match.end()
        return match

    def next(self) -> str:
        self.take(_FILLER)
        return self.text[self.at : self.at + 1]

    def key(self, key: Key) -> Key:
        while True:
            part = self.take(_KEY_PART)
            key = (*key, tomllib.loads(f"k={part[1]}")["k"] if part[1][0] in "\"'" else part[1])
            self.found.setdefault(key, Span(part.start(1), part.start(1)))
            if not part[2]:
                return key

    def value(self, key: Key) -> None:
        opening = self.next()
        self.found[key] = Span(self.found[key].key if key in self.found else self.at, self.at)
        if opening in "[{":
            self.at += 1
            index = 0
            while self.next() not in "]}":
                self.value((*key, index) if opening == "[" else self.key(key))
                index += 1
            self.at += 1
        else:
            self.take(_STRING if opening in "\"'" else _BARE_VALUE)
