"""A TOML text whose values know their place, and can be asked for as a type."""

from __future__ import annotations

import math
import re
import tomllib
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from bayesdeck.scenarios.errors import InputError, Passage, Place, suggestion
from bayesdeck.scenarios.files.positions import Key, Span, character_offsets, dotted, spans

Word = TypeVar("Word", bound=str)

_LONGEST_EXCERPT = 200


class Document:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        try:
            self.root = Node(self, (), tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise self._syntax_error(str(error)) from None
        except (RecursionError, ValueError):
            cause = "A list is nested too deeply, or a number has too many digits."
            raise InputError(cause, "Shorten it.", Place(file)) from None

    @cached_property
    def spans(self) -> dict[Key, Span]:
        return spans(self.text)

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.file, line, offset - self._line_starts[line - 1] + 1)

    def error(self, cause: str, remedy: str, offset: int) -> InputError:
        line = self._line_at(offset)
        excerpt = line.replace("\t", " ") if len(line) <= _LONGEST_EXCERPT else ""
        return InputError(cause, remedy, self.place(offset), excerpt)

    def _line_at(self, offset: int) -> str:
        return self.text[self.text.rfind("\n", 0, offset) + 1 :].partition("\n")[0]

    def _syntax_error(self, message: str) -> InputError:
        cause, _, position = message.rpartition(" (at ")
        if numbers := re.findall(r"\d+", position):
            offset = self._line_starts[int(numbers[0]) - 1] + int(numbers[1]) - 1
        elif self.text.count('"""') % 2:
            remedy = 'Close it with """ after its last line.'
            return self.error("This text never ends.", remedy, self.text.rindex('"""'))
        else:
            offset = len(self.text.rstrip())
        remedy = _syntax_remedy(cause, self._line_at(offset))
        return self.error(
            f"This is not valid TOML: {cause[:1].lower()}{cause[1:]}.", remedy, offset
        )


def _syntax_remedy(cause: str, line: str) -> str:
    if re.search("[“”‘’„]", line):
        return 'Use straight quotes ("), not curly ones.'
    if odd_space := re.search(r"[^\S \t]|[\u200b\ufeff]", line):
        return f"Replace the invisible character U+{ord(odd_space[0]):04X} with a space."
    if "\\" in line:
        return "Write / in paths, or put text that holds a backslash in single quotes."
    if "overwrite" in cause or "twice" in cause:
        return "Give each key and each [table] once."
    if "~" in line and '"' not in line:
        return 'The statements of a model go between model = """ and a closing """.'
    if re.search(r"=\s*-?\d+,\d+\s*$", line):
        return "Write decimals with a point, and no separator of thousands."
    if line.count('"') > 2:
        return """Put text that holds "quotes" in single quotes: 'sex == "F"'."""
    return 'Write key = value, with text in "quotes", lists in [brackets], and true or false.'


@dataclass(frozen=True)
class Node:
    document: Document
    key: Key
    value: object

    @property
    def name(self) -> str:
        return dotted(self.key)

    def error(self, cause: str, remedy: str = "", *, at_key: bool = False) -> InputError:
        span = self.document.spans.get(self.key, Span(0, 0))
        return self.document.error(cause, remedy, span.key if at_key else span.value)

    def must_be(self, kind: str, remedy: str = "") -> InputError:
        return self.error(f"`{self.name}` must be {kind}, not {_described(self.value)}.", remedy)

    def table(self, known: Collection[str] | None = None) -> dict[str, Node]:
        if not isinstance(self.value, dict):
            raise self.must_be("a table", f"Put its keys under a line that reads [{self.name}].")
        nodes = {key: Node(self.document, (*self.key, key), v) for key, v in self.value.items()}
        for key, node in nodes.items():
            if known is not None and key not in known:
                raise node.error(f"Unknown key `{node.name}`.", suggestion(key, known), at_key=True)
        return nodes

    def elements(self) -> list[Node]:
        """A list's elements. A lone value counts as a list of one."""
        if not isinstance(self.value, list):
            return [self]
        return [Node(self.document, (*self.key, i), v) for i, v in enumerate(self.value)]

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.must_be("text", 'Put it in "quotes".')
        return self.value

    def word(self, choices: Sequence[Word]) -> Word:
        spelled = self.text().lower().replace("_", "-").replace("centered", "centred")
        for choice in choices:
            if choice == spelled:
                return choice
        raise self.error(f"`{self.name}` cannot be `{self.value}`.", suggestion(spelled, choices))

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            raise self.must_be("true or false")
        return self.value

    def number(self) -> float:
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            raise self.must_be("a number", "Write it in digits, with no quotes.")
        if not abs(self.value) < 1e308:
            raise self.must_be("a finite number")
        return float(self.value)

    def positive(self) -> float:
        if self.number() <= 0:
            raise self.must_be("above 0")
        return self.number()

    def whole(self, least: int, most: int) -> int:
        number = self.number()
        if number != math.floor(number) or not least <= number <= most:
            raise self.must_be(f"a whole number from {least} to {most:,}")
        return self.value if isinstance(self.value, int) else int(number)

    def offsets(self) -> list[int]:
        """Where each character of this text stands in the document."""
        self.text()
        return character_offsets(self.document.text, self.document.spans[self.key].value)

    def passage(self) -> Passage:
        text, offsets = self.text(), self.offsets()
        starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        origins = tuple(self.document.place(offsets[start]) for start in starts)
        return Passage(text, origins[0], origins)


def _described(value: object) -> str:
    match value:
        case dict():
            return "a table"
        case list():
            return "a list"
        case bool():
            return str(value).lower()
        case str():
            return f'the text "{value[:40]}"'
        case int() if abs(value) > 1e40:
            return "so large a number"
    return str(value)
