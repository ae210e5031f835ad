"""What a user wrote, as a tree. Nodes are equal only to themselves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bayesdeck.scenarios.errors import InputError, Passage, nearest


class Span(NamedTuple):
    """`start` and `end` are offsets in the passage's text, whose lines count from 1."""

    passage: Passage
    line: int
    start: int
    end: int

    @property
    def column(self) -> int:
        return self.start - self.passage.text.rfind("\n", 0, self.start)

    @property
    def file_line(self) -> int:
        return self.passage.place(self.line).line or self.line

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    def through(self, last: Span) -> Span:
        return Span(self.passage, self.line, self.start, last.end)

    def error(self, cause: str, remedy: str = "") -> InputError:
        return self.passage.error(cause, remedy, self.line, self.column)


@dataclass(frozen=True, eq=False)
class Node:
    at: Span

    @property
    def children(self) -> tuple[Node, ...]:
        return ()

    @property
    def brief(self) -> str:
        """Its text, short enough for a message."""
        text = " ".join(self.at.text.split())
        return text if len(text) <= 60 else f"{text[:59]}…"

    @property
    def spelling(self) -> str:
        """Equal for two nodes that differ only in spaces and quoting."""
        return "".join(self.at.text.split()).replace("`", "").replace("'", '"')


@dataclass(frozen=True, eq=False)
class Number(Node):
    value: float


@dataclass(frozen=True, eq=False)
class Text(Node):
    value: str


@dataclass(frozen=True, eq=False)
class Name(Node):
    name: str
    quoted: bool = False


@dataclass(frozen=True, eq=False)
class ListOf(Node):
    items: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.items


@dataclass(frozen=True, eq=False)
class Index(Node):
    base: Node
    keys: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.base, *self.keys)


@dataclass(frozen=True, eq=False)
class Call(Node):
    function: str
    arguments: tuple[Node, ...]
    keywords: dict[str, Node]

    @property
    def children(self) -> tuple[Node, ...]:
        return (*self.arguments, *self.keywords.values())

    def expect(self, usage: str, least: int, most: int, keywords: Iterable[str] = ()) -> None:
        """Refuse a call whose arguments do not fit `usage`."""
        for keyword, value in self.keywords.items():
            if keyword not in keywords:
                raise value.at.error(
                    f"{self.function} takes no {keyword}=.",
                    f"{did_you_mean(keyword, keywords)}Write {usage}.",
                )
        if not least <= len(self.arguments) <= most:
            amount = "few" if len(self.arguments) < least else "many"
            raise self.at.error(f"{self.function} has too {amount} arguments.", f"Write {usage}.")


@dataclass(frozen=True, eq=False)
class Unary(Node):
    operator: str
    operand: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(frozen=True, eq=False)
class Chain(Node):
    """Operators of one precedence, held flat so that a long sum is no deeper than a short one."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.operands

    @property
    def spelling(self) -> str:
        first, last = self.operands[0].at, self.operands[-1].at
        # Its span takes in any brackets around it.
        return Node(first.through(last)).spelling


@dataclass(frozen=True, eq=False)
class Comparison(Chain):
    """`a < b < c` holds when each neighbouring pair does."""


@dataclass(frozen=True, eq=False)
class Target:
    """What a statement declares: `mu`, `b[3]` or `c[school, class]`."""

    at: Span
    name: str
    keys: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Prior:
    targets: tuple[Target, ...]
    right: Node


@dataclass(frozen=True, eq=False)
class Definition:
    target: Target
    right: Node

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target,)


@dataclass(frozen=True, eq=False)
class Observe:
    outcome: Node
    right: Node


Declaration = Prior | Definition
Statement = Declaration | Observe


def walk(*roots: Node, into: Callable[[Node], Iterable[Node]] | None = None) -> Iterator[Node]:
    """Every node under `roots` as written. `into` chooses which children are visited."""
    pending = list(roots)[::-1]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(tuple(into(node)) if into else node.children))


def with_children(node: Node, children: Sequence[Node]) -> Node:
    match node:
        case ListOf():
            return replace(node, items=(*children,))
        case Index():
            return replace(node, base=children[0], keys=(*children[1:],))
        case Call():
            count = len(node.arguments)
            keywords = dict(zip(node.keywords, children[count:], strict=True))
            return replace(node, arguments=(*children[:count],), keywords=keywords)
        case Unary():
            return replace(node, operand=children[0])
        case Chain():
            return replace(node, operands=(*children,))
    return node


def is_call(node: Node, *functions: str) -> bool:
    return isinstance(node, Call) and node.function in functions


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that starts a remedy, or nothing."""
    meant = nearest(word, known)
    return f"Did you mean {written(meant)}? " if meant else ""


def written(name: str) -> str:
    """A name as it must be typed in a model."""
    return name if name.isidentifier() else f"`{name}`"


def first_few(words: Iterable[str], most: int = 8) -> str:
    shown: list[str] = []
    for word in words:
        if len(shown) == most:
            return ", ".join([*shown, "…"])
        shown.append(word)
    return ", ".join(shown)
