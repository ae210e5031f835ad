"""A density and its gradient as a list of steps that holds no data, sizes or names."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesdeck.kernel.compiler.arguments import Arguments
from bayesdeck.kernel.graph.expression import Axis, Expr, ancestors

SCALAR = -1

# Computed in one loop over their argument's axis, and whole only when that loop ends.
REDUCTIONS = frozenset({"sum", "max", "segment_sum", "transposed_product"})
# These read their argument from memory, at places other than the loop's own.
READERS = frozenset({"gather", "pick", "matrix_product"})


class Step(NamedTuple):
    op: str
    # Earlier steps.
    args: tuple[int, ...]
    # The slot that holds the axis's size, or SCALAR.
    axis: int
    # Slots of the argument table: where its number, array, index or places are.
    slots: tuple[int, ...] = ()
    # A literal's value, as text so that infinity can be written down.
    number: str = ""


class Program(NamedTuple):
    steps: tuple[Step, ...]
    log_density: int
    # For each coordinate's step, the step of its slope.
    slopes: tuple[tuple[int, int], ...]
    # For each step that is kept in scratch memory, the slot of its offset there.
    stored: tuple[tuple[int, int], ...]
    # Loops over these axes are the long ones, so they wait until they can do the most.
    row_axes: tuple[int, ...]
    # The slot that holds the length of a position.
    size: int


class Lowering:
    """Splits a graph into its structure, the program, and its arguments."""

    def __init__(self, offsets: Mapping[Expr, int], inputs: Mapping[Expr, Any]) -> None:
        self.arguments = Arguments()
        self._offsets, self._inputs = offsets, inputs
        self._steps: dict[Step, int] = {}
        self._numbered: dict[Expr, int] = {}
        self._axes: dict[Axis, int] = {}
        self._indexes: dict[Axis | None, list[tuple[Any, int]]] = {}
        self._matrices: dict[int, int] = {}
        self._stored: dict[int, int] = {}

    def program(self, log_density: Expr, slopes: Sequence[Expr], rows: Collection[Axis]) -> Program:
        for node in ancestors([*self._offsets, log_density, *slopes]):
            self._add(node)
        numbered = self._numbered
        return Program(
            tuple(self._steps),
            numbered[log_density],
            tuple((numbered[x], numbered[g]) for x, g in zip(self._offsets, slopes, strict=True)),
            tuple(self._stored.items()),
            tuple(slot for axis, slot in self._axes.items() if axis in rows),
            self.arguments.whole(sum(coordinate.size for coordinate in self._offsets)),
        )

    def _add(self, node: Expr) -> None:
        if node.axis is not None and node.axis not in self._axes:
            self._axes[node.axis] = self.arguments.whole(node.axis.size)
        step = Step(
            self._op(node),
            tuple(self._numbered[arg] for arg in node.args),
            SCALAR if node.axis is None else self._axes[node.axis],
            self._slots(node),
            repr(node.payload) if node.op == "literal" else "",
        )
        # Equal steps are one step.
        self._numbered[node] = self._steps.setdefault(step, len(self._steps))
        if node.op in READERS and node.args[0].op != "symbol":
            self._store(node.args[0])
        if node.op in ("segment_sum", "transposed_product", "assemble"):
            self._store(node)

    def _op(self, node: Expr) -> str:
        if node.op == "symbol":
            return "coordinate" if node in self._offsets else "array"
        if node.op == "data":
            return "number" if node.axis is None else "array"
        return node.op

    def _slots(self, node: Expr) -> tuple[int, ...]:
        arguments = self.arguments
        match node.op:
            case "symbol" if node in self._offsets:
                return (arguments.whole(self._offsets[node]),)
            case "symbol":
                return (arguments.address(self._inputs[node]),)
            case "data":
                return (arguments.array(node.value) if node.axis else arguments.number(node.value),)
            case "pick":
                return (arguments.whole(node.payload),)
            case "assemble":
                return tuple(arguments.whole(place) for place in node.payload)
            case "gather":
                return (self._index(node.payload, node.axis),)
            case "segment_sum":
                return (self._index(node.payload, node.args[0].axis),)
            case "matrix_product":
                return (self._matrix(node.payload),)
            case "transposed_product":
                return self._matrix(node.payload), arguments.scratch(node.size, by_lane=True)
        return ()

    def _index(self, index: Any, axis: Axis | None) -> int:
        known = self._indexes.setdefault(axis, [])
        for other, slot in known:
            if other is index or np.array_equal(other, index):
                return slot
        known.append((index, self.arguments.index(index)))
        return known[-1][1]

    def _matrix(self, matrix: Any) -> int:
        if id(matrix) not in self._matrices:
            self._matrices[id(matrix)] = self.arguments.matrix(matrix)
        return self._matrices[id(matrix)]

    def _store(self, node: Expr) -> None:
        if self._numbered[node] not in self._stored:
            self._stored[self._numbered[node]] = self.arguments.scratch(node.size)
