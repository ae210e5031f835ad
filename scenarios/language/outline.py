"""What a model's text says before any data are read: its names, and their order of dependence."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

from bayesdeck.scenarios.language.syntax import (
    Call,
    Declaration,
    Name,
    Node,
    Observe,
    Prior,
    Statement,
    Text,
    walk,
    written,
)


class Outline:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.observes = [s for s in statements if isinstance(s, Observe)]
        declarations = [s for s in statements if not isinstance(s, Observe)]
        self.declared: dict[str, Declaration] = {}
        for declaration in declarations:
            for target in declaration.targets:
                if earlier := self.declared.get(target.name):
                    raise target.at.error(
                        f"{target.name} is already declared on line "
                        f"{earlier.targets[0].at.file_line}.",
                        "Give one of them another name. A name is declared once, as a whole.",
                    )
                self.declared[target.name] = declaration

    @cached_property
    def order(self) -> list[Declaration]:
        """Each declaration after those that it uses."""
        return dependencies_first(self.declared.values(), lambda d: self.used_by(*parts(d)))

    def refuse_clashes(self, names: Collection[str], kind: str) -> None:
        """A forgotten `observe` must not turn data into an unknown."""
        for declaration in self.declared.values():
            for target in declaration.targets:
                if target.name in names:
                    name = written(target.name)
                    is_prior = isinstance(declaration, Prior)
                    observe = f"To fit it, write observe {name} ~ …. " if is_prior else ""
                    raise target.at.error(
                        f"{name} is {kind}, so the model cannot declare it.",
                        f"{observe}For something new, choose another name.",
                    )

    def used_by(
        self, *roots: Node, into: Callable[[Node], Iterable[Node]] | None = None
    ) -> Iterator[Declaration]:
        """The declarations that `roots` name directly."""
        for node in walk(*roots, into=into):
            if isinstance(node, Name) and node.name in self.declared:
                yield self.declared[node.name]

    def reached(
        self, *roots: Node, into: Callable[[Node], Iterable[Node]] | None = None
    ) -> list[Node]:
        """The nodes under `roots`, and under every declaration that those lead to."""
        nodes = list(walk(*roots, into=into))
        seen = set()
        for node in nodes:
            declaration = self.declared.get(node.name) if isinstance(node, Name) else None
            if declaration and declaration not in seen:
                seen.add(declaration)
                nodes.extend(walk(*parts(declaration), into=into))
        return nodes

    @property
    def roots(self) -> list[Node]:
        """Every expression of the model."""
        observed = [part for o in self.observes for part in (o.outcome, o.right)]
        return observed + [
            part for declaration in self.declared.values() for part in parts(declaration)
        ]

    def free_names(self, *others: Node) -> set[str]:
        """The names and `columns()` patterns that the model and `others` leave to the data."""
        names = set()
        for node in walk(*self.roots, *others):
            if isinstance(node, Name) and node.name not in self.declared:
                names.add(node.name)
            elif isinstance(node, Call) and node.function == "columns":
                names |= {text.value for text in walk(node) if isinstance(text, Text)}
        return names


def parts(declaration: Declaration) -> list[Node]:
    return [*(key for target in declaration.targets for key in target.keys), declaration.right]


def dependencies_first(
    roots: Iterable[Declaration], uses: Callable[[Declaration], Iterable[Declaration]]
) -> list[Declaration]:
    """A loop and not a recursion, since a chain of definitions may be as long as the model."""
    done: dict[Declaration, None] = {}
    for root in roots:
        path = {} if root in done else {root: iter(uses(root))}
        while path:
            last = next(reversed(path))
            used = next(path[last], None)
            if used is None:
                done[path.popitem()[0]] = None
            elif used in path:
                circle = [*list(path)[list(path).index(used) :], used]
                names = [step.targets[0].name for step in circle]
                shown = names if len(names) < 9 else [*names[:4], "…", *names[-3:]]
                raise used.targets[0].at.error(
                    f"{names[0]} depends on itself: {' → '.join(shown)}.",
                    "Break the circle. To transform a column, give the result a new name.",
                )
            elif used not in done:
                path[used] = iter(uses(used))
    return list(done)
