"""A model's text with single statements replaced or dropped. Each line keeps its place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayesdeck.scenarios.errors import Passage, Place, suggestion
from bayesdeck.scenarios.language.parser import parse_model
from bayesdeck.scenarios.language.syntax import Observe


class _Part(NamedTuple):
    # The names that a statement defines, or `observe` and its outcome.
    subjects: frozenset[str]
    lines: list[tuple[str, Place]]


def replaced(model: Passage, replacements: Passage) -> Passage:
    """Each replacement takes the place of the statement with its subject, or else is added."""
    new = list(_parts(replacements))
    parts = []
    unplaced = list(new)
    for old in _parts(model):
        successors = [part for part in new if part.subjects & old.subjects]
        parts += [part for part in successors if part in unplaced] if successors else [old]
        unplaced = [part for part in unplaced if part not in successors]
    return _joined([*parts, *unplaced], model)


def dropped(model: Passage, subject: Passage) -> Passage:
    """The model without the statement that defines a name or observes an outcome."""
    parts = list(_parts(model))
    known = {name.replace(" ", ""): name for part in parts for name in sorted(part.subjects)}
    name = known.get(subject.text.replace(" ", "").replace("`", ""))
    if name is None:
        cause = f"The model has no statement for `{subject.text}`."
        raise subject.error(cause, suggestion(subject.text, known.values()))
    return _joined([part for part in parts if name not in part.subjects], model)


def _parts(passage: Passage) -> Iterator[_Part]:
    lines = [(text, passage.place(n)) for n, text in enumerate(passage.text.split("\n"), 1)]
    heads = [
        (statement.outcome.at.line, {f"observe {statement.outcome.spelling}"})
        if isinstance(statement, Observe)
        else (statement.targets[0].at.line, {target.name for target in statement.targets})
        for statement in parse_model(passage)
    ]
    ends = [*(line for line, _ in heads[1:]), len(lines) + 1]
    for (line, subjects), end in zip(heads, ends, strict=False):
        yield _Part(frozenset(subjects), lines[line - 1 : end - 1])


def _joined(parts: Sequence[_Part], like: Passage) -> Passage:
    lines = [line for part in parts for line in part.lines if line[0].strip()]
    text = "".join(f"{text}\n" for text, _ in lines)
    return Passage(text, like.start, tuple(place for _, place in lines))
