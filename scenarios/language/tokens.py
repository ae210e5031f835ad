"""Cut a passage into words, numbers, text and signs."""

import re
from typing import NamedTuple

from bayesdeck.scenarios.errors import InputError, Passage
from bayesdeck.scenarios.language.limits import MOST_CHARACTERS, MOST_LINES
from bayesdeck.scenarios.language.syntax import Span


class Token(NamedTuple):
    # "number", "name", "quoted", "text", "end", or the sign or keyword itself.
    kind: str
    value: str
    at: Span


_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|\#[^\n]*)
      | (?P<end>\n)
      | (?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<name>[^\W\d][\w\u0300-\u036f]*)
      | (?P<quoted>`(?:\\.|[^`\\\n])+`)
      | (?P<text>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
      | (?P<foreign>\.[*/]|//)
      | (?P<sign>\*\*|[<>=!]=|[-+*/%@<>=~,()\[\]])
      | (?P<stray>.)""",
    re.VERBOSE,
)
_ESCAPED = re.compile(r"""\\(["'`\\])""")
_KEYWORDS = ("and", "or", "not", "in")
_CLOSING = {"(": ")", "[": "]"}
_REMEDIES = {
    "^": "Write ** for a power.",
    "&": "Write and.",
    "|": "Write or.",
    "!": "Write not, or != for unequal.",
    ";": "Remove it: a statement ends with its line.",
    ".*": "Write *, which works place by place.",
    "./": "Write /, which works place by place.",
    "//": "Start a comment with #. For whole division, write floor(a / b).",
    ".": "Put backticks around a column whose name has a dot: `ph.ecog`.",
    "−": "Write a plain hyphen for minus: -.",
    "×": "Write * for a product.",
    "≤": "Write <=.",
    "≥": "Write >=.",
    "∼": "Write a plain tilde: ~.",
    **dict.fromkeys("“”‘’", 'Write straight quotes: "text".'),
    **dict.fromkeys("{}", "There are no blocks or loops: a[group] is one unknown for each label."),
}


def tokenise(passage: Passage) -> list[Token]:
    """A line's end is a token unless a bracket is open, and so is the end of the passage."""
    _check_size(passage)
    tokens: list[Token] = []
    opened: list[Token] = []
    line = 1
    for match in _TOKEN.finditer(passage.text):
        kind, value = str(match.lastgroup), match.group()
        if kind == "space":
            continue
        at = Span(passage, line, *match.span())
        if kind in ("stray", "foreign"):
            raise _stray(value, at)
        if kind == "end":
            line += 1
            if opened:
                continue
        elif kind in ("quoted", "text"):
            value = _ESCAPED.sub(r"\1", value[1:-1])
        elif kind == "sign" or value in _KEYWORDS:
            kind = value
        tokens.append(Token(kind, value, at))
        _track_brackets(tokens[-1], opened)
    if opened:
        raise _never_closed(opened[-1])
    end = len(passage.text)
    return [*tokens, Token("end", "", Span(passage, line, end, end))]


def _check_size(passage: Passage) -> None:
    for size, most, unit in (
        (passage.text.rstrip().count("\n") + 1, MOST_LINES, "lines"),
        (len(passage.text), MOST_CHARACTERS, "characters"),
    ):
        if size > most:
            raise InputError(
                f"This has {size:,} {unit}, and the limit is {most:,}.",
                "Use a[group] or X @ b in place of many like terms.",
                passage.start,
            )


def _track_brackets(token: Token, opened: list[Token]) -> None:
    if token.kind in _CLOSING:
        opened.append(token)
    elif token.kind in _CLOSING.values():
        if not opened:
            raise token.at.error(f"This {token.kind} closes nothing.", "Remove it.")
        if _CLOSING[opened[-1].kind] != token.kind:
            raise _never_closed(opened[-1])
        opened.pop()


def _never_closed(bracket: Token) -> InputError:
    return bracket.at.error(
        f"This {bracket.kind} is never closed.", f"Add the missing {_CLOSING[bracket.kind]}."
    )


def _stray(character: str, at: Span) -> InputError:
    if character in "\"'`":
        return at.error(f"This {character} is never closed.", "Close it on the same line.")
    shown = character if character.isprintable() else f"The character U+{ord(character):04X}"
    return at.error(
        f"{shown} has no meaning here.",
        _REMEDIES.get(character, "Remove it, or put backticks around a name that holds it."),
    )
