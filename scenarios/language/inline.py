"""A small table typed into [values]: with no data file, the lists that are observed are rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bayesdeck.scenarios.language.outline import Outline, parts
from bayesdeck.scenarios.language.syntax import Call, Index, Name, Node, walk
from bayesdeck.scenarios.language.traversal import is_reduction
from bayesdeck.scenarios.scenario import Value

if TYPE_CHECKING:
    from bayesdeck.scenarios.data.table import Table

# Arguments that hold one number for each component or category, and never for each row.
_VECTOR_ARGUMENTS = {
    "mixture": (0,),
    "categorical": (0,),
    "ordered_logistic": (1,),
    "dirichlet": (0,),
    "softmax": (0,),
    "multi_normal": (0, 1),
    "columns": (0,),
}


def inline_columns(
    outline: Outline, values: Mapping[str, Value], filters: Sequence[Node]
) -> list[str]:
    """The lists that are the table's columns. All others stay lists, each with its own axis."""
    lengths = {name: len(value) for name, value in values.items() if isinstance(value, tuple)}

    def lists_in(*roots: Node) -> dict[str, Name]:
        nodes = outline.reached(*roots, into=_row_by_row)
        return {n.name: n for n in nodes if isinstance(n, Name) and n.name in lengths}

    tables = [found for o in outline.observes if (found := lists_in(o.outcome, o.right))]
    for table in tables:
        _check_equal_lengths(list(table.values()), lengths)
    if not tables:
        return []
    widest = max(tables, key=len)
    size = lengths[next(iter(widest))]
    chosen = {name for table in (*tables, lists_in(*filters)) for name in table}
    for declaration in outline.order:
        keys = declaration.targets[0].keys
        if any(isinstance(key, Name) and key.name in chosen for key in keys):
            chosen |= lists_in(*parts(declaration)).keys()
    # A list that the model never names can only be meant for questions about its rows.
    chosen |= lengths.keys() - {n.name for n in walk(*outline.roots) if isinstance(n, Name)}
    return [name for name, length in lengths.items() if name in chosen and length == size]


def inline_table(path: Path, file: str, values: Mapping[str, Value], names: Sequence[str]) -> Table:
    import polars as pl

    from bayesdeck.scenarios.data.grid import LINE, Grid
    from bayesdeck.scenarios.data.table import Table

    cells = pl.DataFrame({str(n): values[name] for n, name in enumerate(names)}, strict=False)
    cells = cells.with_columns(pl.int_range(1, len(cells) + 1).alias(LINE))

    def blocks(_: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield cells

    return Table(path, Grid(f"{file}, [values]", tuple(names), blocks, is_small=True), names)


def _row_by_row(node: Node) -> Iterable[Node]:
    if is_reduction(node):
        return ()
    if isinstance(node, Call):
        skipped = _VECTOR_ARGUMENTS.get(node.function, ())
        return [
            *(argument for place, argument in enumerate(node.arguments) if place not in skipped),
            *(value for keyword, value in node.keywords.items() if keyword != "levels"),
        ]
    if isinstance(node, Index):
        return node.keys
    return node.children


def _check_equal_lengths(lists: Sequence[Name], lengths: Mapping[str, int]) -> None:
    first = lists[0].name
    for other in lists[1:]:
        if lengths[other.name] != lengths[first]:
            raise other.at.error(
                f"{other.name} has {lengths[other.name]} elements, but {first} has "
                f"{lengths[first]}.",
                "Lists that are observed together are the columns of a table: give each one "
                "element for each row.",
            )
