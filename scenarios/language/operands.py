"""What an expression can stand for, besides a graph of numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.graph.expression import Axis, Expr
from bayesdeck.scenarios.language.axes import ListElements, MatrixColumns
from bayesdeck.scenarios.language.frames import Frame


@dataclass(frozen=True, eq=False)
class Column:
    """Read as numbers or as labels, whichever its use calls for."""

    name: str
    frame: Frame


@dataclass(frozen=True, eq=False)
class NamedList:
    """A list in [values]."""

    name: str
    elements: tuple[float, ...] | tuple[str, ...]
    axis: ListElements

    @property
    def is_text(self) -> bool:
        return any(isinstance(element, str) for element in self.elements)


@dataclass(frozen=True, eq=False)
class Words:
    """Text at each place of an axis, or one text with none. A code of -1 is an empty cell."""

    codes: Indices
    names: Sequence[str]
    axis: Axis | None

    @staticmethod
    def single(text: str) -> Words:
        return Words(np.zeros(1, dtype=np.int64), [text], None)


@dataclass(frozen=True, eq=False)
class Matrix:
    values: Floats
    rows: Axis
    columns: MatrixColumns


@dataclass(frozen=True, eq=False)
class Items:
    """A typed list. Its items may each vary by row, as a mixture's weights can."""

    items: Sequence[Operand]


@dataclass(frozen=True, eq=False)
class Choice:
    """A replicate of an outcome in text, as the number of its level, from 1."""

    number: Expr
    levels: Sequence[str]


Operand: TypeAlias = Expr | Column | NamedList | Words | Matrix | Items | Choice


def label_of(element: float | str) -> str:
    return element if isinstance(element, str) else f"{element:.15g}"
