"""Expressions: a graph whose every node is a scalar or has one value for each place on one axis.

An operation on data alone is computed as it is built, so data never reach generated code as
anything but finished arguments. Python numbers become literals, which are part of a model's
structure; a user's numbers enter through `data`, so that changing them never compiles.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.graph.array_operations import ELEMENTWISE, compute


@dataclass(frozen=True, eq=False)
class Axis:
    """Rows, the labels of a column or the elements of a list. Equal only to itself."""

    name: str
    size: int
    labels: Sequence[str] | None = None

    def label(self, place: int) -> str:
        return str(place + 1) if self.labels is None else self.labels[place]


class AxisMismatchError(ValueError):
    def __init__(self, first: Axis, second: Axis) -> None:
        super().__init__(f"{first.name} and {second.name} are different axes")
        self.first, self.second = first, second


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Expr:
    """One node. `payload` is a constant's value, a symbol's name, an index or a matrix."""

    op: str
    args: tuple[Expr, ...]
    axis: Axis | None
    payload: Any = None

    # Makes `array * expr` defer to `__rmul__` rather than build an array of nodes.
    __array_ufunc__ = None

    @property
    def is_constant(self) -> bool:
        return self.op in ("data", "literal")

    @property
    def value(self) -> Floats:
        """A constant's numbers: shaped (size,) on an axis, else ()."""
        if not self.is_constant:
            raise TypeError("this expression depends on an unknown")
        return np.asarray(self.payload)

    @property
    def size(self) -> int:
        return 1 if self.axis is None else self.axis.size

    def is_literal(self, number: float) -> bool:
        return self.op == "literal" and bool(self.payload == number)

    def __repr__(self) -> str:
        return f"<{self.op} on {self.axis.name}>" if self.axis else f"<{self.op}>"

    def __bool__(self) -> bool:
        raise TypeError("an expression has no truth value; use where()")

    def __add__(self, other: Operand) -> Expr:
        return apply("add", self, other)

    def __radd__(self, other: float) -> Expr:
        return apply("add", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return apply("subtract", self, other)

    def __rsub__(self, other: float) -> Expr:
        return apply("subtract", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return apply("multiply", self, other)

    def __rmul__(self, other: float) -> Expr:
        return apply("multiply", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return apply("divide", self, other)

    def __rtruediv__(self, other: float) -> Expr:
        return apply("divide", other, self)

    def __pow__(self, other: Operand) -> Expr:
        return apply("power", self, other)

    def __neg__(self) -> Expr:
        return apply("negative", self)

    def __abs__(self) -> Expr:
        return apply("abs", self)

    def __lt__(self, other: Operand) -> Expr:
        return apply("less", self, other)

    def __le__(self, other: Operand) -> Expr:
        return apply("less_equal", self, other)

    def __gt__(self, other: Operand) -> Expr:
        return apply("less", other, self)

    def __ge__(self, other: Operand) -> Expr:
        return apply("less_equal", other, self)


Operand: TypeAlias = Expr | float


def literal(number: Operand) -> Expr:
    return number if isinstance(number, Expr) else Expr("literal", (), None, float(number))


def data(values: ArrayLike, axis: Axis | None = None) -> Expr:
    array = np.asarray(values, dtype=np.float64)
    return Expr("data", (), axis, np.broadcast_to(array, (axis.size,) if axis else ()))


def symbol(name: str, axis: Axis | None = None) -> Expr:
    """A value that is given later: an unknown, a replicate or a sampler's coordinate."""
    return Expr("symbol", (), axis, name)


def common_axis(operands: Iterable[Expr]) -> Axis | None:
    found = None
    for operand in operands:
        if found is None:
            found = operand.axis
        elif operand.axis not in (None, found):
            assert operand.axis is not None
            raise AxisMismatchError(found, operand.axis)
    return found


def apply(op: str, *operands: Operand) -> Expr:
    """An operation of `ELEMENTWISE`, in its stable form where it has one."""
    args = tuple(map(literal, operands))
    axis = common_axis(args)
    if not all(arg.is_constant for arg in args) and op in _REWRITES:
        rewritten = _REWRITES[op](*args)
        if rewritten is not None and rewritten.axis is axis:
            return rewritten
    return _node(op, args, axis)


def gather(source: Expr, index: Indices, axis: Axis) -> Expr:
    """`source[index[i]]` for each place i of `axis`."""
    if source.op == "gather":
        return gather(source.args[0], source.payload[index], axis)
    return _node("gather", (source,), axis, index)


def pick(source: Expr, place: int) -> Expr:
    """One element, counted from 0, as a scalar."""
    return source if source.axis is None else _node("pick", (source,), None, place)


def spread(scalar: Operand, axis: Axis | None) -> Expr:
    """The same value at every place of `axis`."""
    source = literal(scalar)
    return source if source.axis is axis else _node("spread", (source,), axis)


def assemble(scalars: Sequence[Expr], places: Sequence[int], axis: Axis) -> Expr:
    """Zeros on `axis`, with each scalar added at its place."""
    return _node("assemble", tuple(scalars), axis, tuple(places))


def segment_sum(source: Expr, index: Indices, axis: Axis) -> Expr:
    """For each place j of `axis`, the sum of `source[i]` where `index[i]` is j."""
    return _node("segment_sum", (source,), axis, index)


def total(source: Expr) -> Expr:
    if source.axis is None:
        return source
    if source.op == "negative":
        return -total(source.args[0])
    if source.op == "multiply":
        for factor, rest in (source.args, source.args[::-1]):
            if factor.axis is None:
                return factor * total(rest)
    return _node("sum", (source,), None)


def largest(source: Expr) -> Expr:
    return source if source.axis is None else _node("max", (source,), None)


def matrix_product(matrix: Floats, vector: Expr, axis: Axis) -> Expr:
    """`matrix @ vector`, for a data matrix with a row for each place of `axis`."""
    return _node("matrix_product", (vector,), axis, matrix)


def transposed_product(matrix: Floats, vector: Expr, axis: Axis) -> Expr:
    """`matrix.T @ vector`, for a data matrix with a column for each place of `axis`."""
    return _node("transposed_product", (vector,), axis, matrix)


def ancestors(roots: Iterable[Expr]) -> list[Expr]:
    """Every node under `roots`, each after its arguments. A loop, as models nest deeply."""
    ordered: dict[Expr, None] = {}
    pending = [(root, False) for root in roots][::-1]
    while pending:
        node, expanded = pending.pop()
        if expanded:
            ordered[node] = None
        elif node not in ordered:
            pending.append((node, True))
            pending.extend((arg, False) for arg in reversed(node.args))
    return list(ordered)


def symbols_in(*roots: Expr) -> set[Expr]:
    return {node for node in ancestors(roots) if node.op == "symbol"}


def rebuild(node: Expr, args: Sequence[Expr]) -> Expr:
    """The same operation on other arguments."""
    if all(new is old for new, old in zip(args, node.args, strict=True)):
        return node
    if node.op in ELEMENTWISE:
        return apply(node.op, *args)
    return _node(node.op, tuple(args), node.axis, node.payload)


def substitute(roots: Sequence[Expr], replacements: Mapping[Expr, Expr]) -> list[Expr]:
    rebuilt = dict(replacements)
    for node in ancestors(roots):
        if node not in rebuilt:
            rebuilt[node] = rebuild(node, [rebuilt[arg] for arg in node.args])
    return [rebuilt[root] for root in roots]


def restrict(roots: Sequence[Expr], old: Axis, index: Indices, new: Axis) -> list[Expr]:
    """The expressions at chosen places of `old`, computing nothing for the other places."""
    moved: dict[Expr, Expr] = {}
    for node in ancestors(roots):
        if node.axis is not old:
            moved[node] = node
        elif node.op in ELEMENTWISE:
            moved[node] = apply(node.op, *(moved[arg] for arg in node.args))
        elif node.op == "spread":
            moved[node] = spread(node.args[0], new)
        elif node.op == "matrix_product":
            moved[node] = matrix_product(node.payload[index], node.args[0], new)
        else:
            moved[node] = gather(node, index, new)
    return [moved[root] for root in roots]


def _node(op: str, args: tuple[Expr, ...], axis: Axis | None, payload: Any = None) -> Expr:
    if not all(arg.is_constant for arg in args):
        return Expr(op, args, axis, payload)
    with np.errstate(all="ignore"):
        result = compute(op, [arg.value for arg in args], payload, axis.size if axis else 1)
    if axis is not None:
        return data(result, axis)
    number = float(np.asarray(result).item())
    return literal(number) if all(arg.op == "literal" for arg in args) else data(number)


def _add(a: Expr, b: Expr) -> Expr | None:
    return b if a.is_literal(0) else a if b.is_literal(0) else None


def _subtract(a: Expr, b: Expr) -> Expr | None:
    return -b if a.is_literal(0) else a if b.is_literal(0) else None


def _multiply(a: Expr, b: Expr) -> Expr | None:
    for factor, rest in ((a, b), (b, a)):
        if factor.is_literal(1):
            return rest
        if factor.is_literal(-1):
            return -rest
    return None


def _divide(a: Expr, b: Expr) -> Expr | None:
    if b.is_literal(1):
        return a
    if any(arg is a for arg in b.args):
        # In v / v["A"] or v / max(v), one element must come out as exactly 1.
        return None
    # One division, rather than one for each row.
    return a * (1 / b) if a.axis is not None and b.axis is None else None


def _power(base: Expr, exponent: Expr) -> Expr | None:
    if exponent.is_literal(2):
        return base * base
    return base if exponent.is_literal(1) else None


def _negative(x: Expr) -> Expr | None:
    return x.args[0] if x.op == "negative" else None


def _where(condition: Expr, yes: Expr, no: Expr) -> Expr | None:
    if condition.op == "literal":
        return yes if condition.payload else no
    return None


def _under_index(x: Expr) -> Expr:
    return x.args[0] if x.op in ("gather", "pick") else x


def _log(x: Expr) -> Expr | None:
    source = _under_index(x)
    if source is not x and source.op in ("exp", "inv_logit"):
        return rebuild(x, [apply("log", source)])
    if x.op == "exp":
        return x.args[0]
    if x.op == "inv_logit":
        return -apply("softplus", -x.args[0])
    if x.op in ("multiply", "divide") and any(_under_index(a).op == "exp" for a in x.args):
        first, second = (apply("log", arg) for arg in x.args)
        return first + second if x.op == "multiply" else first - second
    return None


def _log1p(x: Expr) -> Expr | None:
    if x.op == "exp":
        return apply("softplus", x.args[0])
    if x.op == "negative" and (source := _under_index(x.args[0])).op == "inv_logit":
        stable = -apply("softplus", source.args[0])
        return stable if source is x.args[0] else rebuild(x.args[0], [stable])
    return None


_REWRITES: dict[str, Callable[..., Expr | None]] = {
    "add": _add,
    "subtract": _subtract,
    "multiply": _multiply,
    "times": _multiply,
    "divide": _divide,
    "power": _power,
    "negative": _negative,
    "where": _where,
    "log": _log,
    "log1p": _log1p,
}
