"""The three kinds of axis that a model's text can make: rows, labels and elements."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdeck.kernel.graph.expression import Axis, Expr, gather
from bayesdeck.scenarios.language.syntax import Span

# One label from each of the columns that index an unknown.
Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Rows(Axis):
    pass


@dataclass(frozen=True, eq=False)
class InlineRows(Rows):
    """Every row of the lists in [values]. They are elements too, so `b[8]` may stand beside 8."""


@dataclass(frozen=True, eq=False)
class Named(Axis):
    """An axis whose places may be looked up by label."""

    keys: Sequence[Key] = ()

    @cached_property
    def places(self) -> dict[Key, int]:
        return {key: place for place, key in enumerate(self.keys)}


@dataclass(frozen=True, eq=False)
class Groups(Named):
    """The labels of a column, or the combinations of several, that occur in fitted rows."""

    columns: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class MatrixColumns(Named):
    pass


@dataclass(frozen=True, eq=False)
class ListElements(Named):
    """A list in [values]. Its elements label it, unless some are equal."""


@dataclass(frozen=True, eq=False)
class Numbered(Axis):
    """The elements of `b[3]` or of `[1, 2, 3]`. All of one length are the same axis."""


def describe(axis: Axis | None) -> str:
    if axis is None:
        return "a single number"
    if isinstance(axis, Rows):
        return "a value for each row"
    if isinstance(axis, Groups):
        return f"a value for each label of {' and '.join(axis.columns)}"
    if isinstance(axis, MatrixColumns):
        return "a value for each column of a matrix"
    if isinstance(axis, ListElements):
        return f"a value for each element of {axis.name} ({axis.size})"
    return f"a vector of {axis.size}"


def aligned(at: Span, operands: Sequence[Expr]) -> Sequence[Expr]:
    """Operands that can be combined place by place, or an error that says why they cannot."""
    axes = list(dict.fromkeys(x.axis for x in operands if x.axis is not None))
    if len(axes) < 2:
        return operands
    for other in axes[1:]:
        if len(axes) > 2 or not _interchangeable(axes[0], other):
            raise at.error(
                f"This mixes {describe(axes[0])} with {describe(other)}.", _remedy(axes[0], other)
            )
    # Data are moved for nothing, so the axis of an unknown wins.
    axis = next((x.axis for x in operands if x.axis and not x.is_constant), axes[0])
    axis = next((rows for rows in axes if isinstance(rows, Rows)), axis)
    return [_moved(x, axis) for x in operands]


def fitted_to(at: Span, value: Expr, axis: Axis | None, owner: str) -> Expr:
    """`value` as a part of `owner`, which lies on `axis`."""
    if value.axis is None or value.axis is axis:
        return value
    if axis is None or not _interchangeable(value.axis, axis):
        raise at.error(
            f"{owner} is {describe(axis)}, but this gives {describe(value.axis)}.",
            _remedy(value.axis, axis),
        )
    return _moved(value, axis)


def _moved(value: Expr, axis: Axis) -> Expr:
    return value if value.axis in (None, axis) else gather(value, np.arange(axis.size), axis)


def _interchangeable(first: Axis, second: Axis) -> bool:
    kinds = {type(first), type(second)}
    return first.size == second.size and kinds in ({Numbered, ListElements}, {Numbered, InlineRows})


def _remedy(first: Axis, second: Axis | None) -> str:
    kinds = {Rows if isinstance(a, Rows) else type(a): a for a in (first, second) if a}
    if second is None:
        return "Declare it with an index, as in a[group], or reduce this with mean() or sum()."
    if Rows in kinds and isinstance(groups := kinds.get(Groups), Groups):
        return f"Give each row its own with an index, as in a[{', '.join(groups.columns)}]."
    if Rows in kinds and MatrixColumns in kinds:
        return "Multiply by the matrix, as in X @ b."
    if Rows in kinds:
        return "Pick one element, as in b[1], or give each row its own, as in b[row]."
    if MatrixColumns in kinds:
        return "Declare one for each column, as in b[X]."
    return "They are different axes, even at equal lengths. Pick one place, or index by a column."
