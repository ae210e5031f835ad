"""A model's text cut into statements, far enough to replace one or to find its numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bayesdeck.scenarios.errors import Passage, suggestion

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<text>"[^"\n]*"|'[^'\n]*')
      | (?P<name>`[^`\n]*`|[^\W\d]\w*)
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<sign>[=!<>]=|\*\*|\S|\n)""",
    re.VERBOSE,
)

Token = re.Match[str]


@dataclass(frozen=True)
class Statement:
    # Counted from 0 in the passage.
    lines: range
    left: tuple[Token, ...]
    # "~" or "=", or empty when the line is malformed.
    sign: str
    right: tuple[Token, ...]

    @property
    def observes(self) -> bool:
        return bool(self.left) and self.left[0][0] == "observe"

    @property
    def subjects(self) -> tuple[str, ...]:
        """The names that it defines, or `observe` and its outcome."""
        if self.observes:
            return ("observe " + "".join(token[0] for token in self.left[1:]),)
        names, depth = [], 0
        for token in self.left:
            depth += nesting(token)
            if token["name"] and depth == 0:
                names.append(token[0].strip("`"))
        return tuple(names)


def nesting(token: Token) -> int:
    return (token[0] in ("(", "[")) - (token[0] in (")", "]"))


def statements(text: str) -> Iterator[Statement]:
    tokens: list[Token] = []
    line = first = depth = 0
    for token in _TOKEN.finditer(text + "\n"):
        if token[0] == "\n":
            line += 1
            if depth <= 0 or token.end() > len(text):
                if tokens:
                    yield _statement(range(first, line), tokens)
                tokens, first, depth = [], line, 0
        elif not token["comment"]:
            depth += nesting(token)
            tokens.append(token)


def _statement(lines: range, tokens: Sequence[Token]) -> Statement:
    for index, token in enumerate(tokens):
        if token[0] in ("~", "="):
            return Statement(lines, tuple(tokens[:index]), token[0], tuple(tokens[index + 1 :]))
    return Statement(lines, tuple(tokens), "", ())


def replaced(model: Passage, replacements: Passage) -> Passage:
    """Each replacement takes the place of the statement with its subject, or else is added."""
    kept = {line: [(model, line)] for line in range(model.text.count("\n") + 1)}
    added: list[tuple[Passage, int]] = []
    old = list(statements(model.text))
    for new in statements(replacements.text):
        lines = [(replacements, line) for line in new.lines]
        superseded = [s for s in old if set(s.subjects) & set(new.subjects)]
        for statement in superseded:
            old.remove(statement)
            kept.update({line: [] for line in statement.lines})
        if superseded:
            kept[superseded[0].lines[0]] = lines
        else:
            added += lines
    return _joined([*(line for lines in kept.values() for line in lines), *added])


def dropped(model: Passage, subject: Passage) -> Passage:
    """The model without the statement that defines a name or observes an outcome."""
    known = {name: s for s in statements(model.text) for name in s.subjects}
    for name, statement in known.items():
        if name.replace(" ", "") == subject.text.replace(" ", ""):
            lines = range(model.text.count("\n") + 1)
            return _joined([(model, n) for n in lines if n not in statement.lines], model)
    cause = f"The model has no statement for `{subject.text}`."
    raise subject.error(cause, suggestion(subject.text, known))


def _joined(lines: Sequence[tuple[Passage, int]], like: Passage | None = None) -> Passage:
    texts = {id(passage): passage for passage, _ in lines}
    split = {identity: passage.text.split("\n") for identity, passage in texts.items()}
    origins = tuple(passage.place(line + 1) for passage, line in lines)
    text = "\n".join(split[id(passage)][line] for passage, line in lines)
    return Passage(text, (like or lines[0][0]).start, origins)
