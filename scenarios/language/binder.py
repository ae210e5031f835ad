"""From syntax to the model graph, for chosen rows of a table."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from bayesdeck.kernel.arrays import Indices
from bayesdeck.kernel.distributions.joint import Correlation
from bayesdeck.kernel.graph.expression import Axis, Expr, assemble, data, pick
from bayesdeck.kernel.graph.model import Unknown
from bayesdeck.scenarios.language import arithmetic, comparisons, declarations, functions, indexing
from bayesdeck.scenarios.language.arithmetic import EVERYWHERE, NOWHERE
from bayesdeck.scenarios.language.axes import ListElements, Numbered, aligned
from bayesdeck.scenarios.language.frames import Frame, LabelFrame, label_frame
from bayesdeck.scenarios.language.limits import MOST_COMPONENTS
from bayesdeck.scenarios.language.operands import (
    Column,
    Items,
    Matrix,
    NamedList,
    Operand,
    Words,
    label_of,
)
from bayesdeck.scenarios.language.outline import dependencies_first, parts
from bayesdeck.scenarios.language.scope import CONSTANTS, Scope
from bayesdeck.scenarios.language.syntax import (
    Call,
    Chain,
    Comparison,
    Declaration,
    Index,
    ListOf,
    Name,
    Node,
    Number,
    Span,
    Text,
    Unary,
)
from bayesdeck.scenarios.language.traversal import same_row_parts, unconditional_parts

# Gives the meaning of the nodes that only a question or a check may hold, and None for the rest.
Extension = Callable[["Binder", Node, Frame | None], Operand | None]


class Binder:
    """Labels and reductions come from the `fitted` rows, whichever rows are asked about.

    A frame of None stands for a scenario that has no table.
    """

    def __init__(self, scope: Scope, fitted: Frame | None) -> None:
        self.scope, self.fitted = scope, fitted
        self.extension: Extension | None = None
        # The rows being predicted, whose labels may be new.
        self.unseen: Frame | None = None
        self.unknowns: list[Unknown] = []
        self.unknown_count = 0
        self.correlations: dict[str, tuple[Correlation, list[str]]] = {}
        self.reductions: dict[Node, Expr] = {}
        self.axes: dict[object, Axis] = {}
        self.new_labels: dict[tuple[Axis, tuple[str, ...]], LabelFrame] = {}
        # For each frame's rows, their places on an axis by the labels of some columns.
        self.lookups: dict[tuple[Axis, tuple[tuple[Frame, str], ...]], Indices] = {}
        self._groups: dict[tuple[str, ...], LabelFrame] = {}
        self._bound: dict[tuple[Declaration, Frame | None, bool], Mapping[str, Operand]] = {}
        self._counted = EVERYWHERE

    def fork(self, extension: Extension | None = None, unseen: Frame | None = None) -> Binder:
        """One that knows all that this does, and whose own additions stay with it."""
        other = copy.copy(self)
        other.extension, other.unseen, other.unknowns, other.new_labels = extension, unseen, [], {}
        other._bound, other.reductions = dict(self._bound), dict(self.reductions)
        other.lookups = dict(self.lookups)
        return other

    def value(self, node: Node, frame: Frame | None) -> Operand:
        if self.extension and (special := self.extension(self, node, frame)) is not None:
            return special
        match node:
            case Number():
                return data(node.value)
            case Text():
                return Words.single(node.value)
            case Name():
                return self._named(node, frame)
            case ListOf():
                return Items([self.value(item, frame) for item in node.items])
            case Index():
                return indexing.indexed(self, node, frame)
            case Call():
                return functions.called(self, node, frame)
            case Comparison():
                return comparisons.compared(self, node, frame)
            case Chain():
                return arithmetic.chained(self, node, frame)
        assert isinstance(node, Unary)
        return arithmetic.signed(self, node, frame)

    def number(self, node: Node, frame: Frame | None) -> Expr:
        return self.as_number(self.value(node, frame), node)

    def as_number(self, operand: Operand, node: Node) -> Expr:
        match operand:
            case Expr():
                return operand
            case Column():
                return operand.frame.data(operand.name)
            case NamedList() if not operand.is_text:
                return data(operand.elements, operand.axis)
            case Items():
                return self._vector([self.as_number(item, node) for item in operand.items], node)
            case Matrix():
                raise node.at.error(
                    f"{node.brief} is a matrix.", "Multiply it by its coefficients, as in X @ b."
                )
        raise node.at.error(
            f"{node.brief} is text, where a number is needed.",
            'Compare text, as in sex == "F", or index by it, as in a["AITKIN"].',
        )

    def components(self, node: Node, frame: Frame | None) -> list[Expr]:
        """A list or a vector as one expression for each of its elements."""
        operand = self.value(node, frame)
        if isinstance(operand, Items):
            return list(aligned(node.at, [self.as_number(item, node) for item in operand.items]))
        vector = self.as_number(operand, node)
        if vector.axis is None or (frame is not None and vector.axis is frame.axis):
            raise node.at.error(
                f"{node.brief} is not a list or a vector.",
                "Write a list such as [w, 1 - w], or name a vector such as one declared c[3].",
            )
        if vector.size > MOST_COMPONENTS:
            raise node.at.error(
                f"{node.brief} has {vector.size:,} elements. The limit here is {MOST_COMPONENTS}.",
                "Merge some categories.",
            )
        return [pick(vector, place) for place in range(vector.size)]

    def numbered(self, size: int) -> Axis:
        return self.axes.setdefault(size, Numbered(f"element_of_{size}", size))

    def groups(self, columns: tuple[str, ...]) -> LabelFrame:
        assert self.fitted is not None
        if columns not in self._groups:
            self._groups[columns] = label_frame(self.fitted.sheet, self.fitted.rows, columns)
        return self._groups[columns]

    def rows_of(self, *nodes: Node) -> Frame | None:
        """The fitted rows in which `nodes` have values."""
        if self.fitted is None:
            return None
        sheet = self.fitted.sheet
        filled = sheet.filled(*nodes)
        if filled[self.fitted.rows].all():
            return self.fitted
        chosen = np.zeros_like(filled)
        chosen[self.fitted.rows] = filled[self.fitted.rows]
        if not chosen.any():
            raise nodes[0].at.error(
                f"{nodes[0].brief} has no value in any fitted row.", "Check its columns."
            )
        return sheet.frame(chosen)

    def declared(self, declaration: Declaration, frame: Frame | None) -> Mapping[str, Operand]:
        """The value of each name that a statement declares."""
        if self.scope.varies_by_row(declaration):
            return self._bound_in(declaration, frame)
        own = self._bound_in(declaration, None)
        if isinstance(frame, LabelFrame) and frame.extends is not None:
            first = next(iter(own.values()), None)
            if isinstance(first, Expr) and first.axis is frame.extends:
                return self._bound_in(declaration, frame)
        return own

    def declare(self, declarations: Iterable[Declaration]) -> None:
        """Bind these and all that they use, in an order that needs no deep recursion."""
        outline = self.scope.outline
        for each in dependencies_first(declarations, lambda user: outline.used_by(*parts(user))):
            if not self.scope.varies_by_row(each):
                self._bound_in(each, None)

    @contextmanager
    def counting(self, places: Expr) -> Iterator[None]:
        before, self._counted = self._counted, places
        try:
            yield
        finally:
            self._counted = before

    def only_where(self, taken: Expr) -> AbstractContextManager[None]:
        """For a branch that some rows do not take, and in which they may have no finite value."""
        axes = {taken.axis, self._counted.axis} - {None}
        known = taken.is_constant and len(axes) < 2
        return self.counting(self._counted * taken if known else NOWHERE)

    def finite(self, at: Span, result: Expr, operands: Sequence[Expr], frame: Frame | None) -> Expr:
        """Refuse data that an operation has just made infinite or undefined."""
        if not result.is_constant or np.isfinite(result.value).all():
            return result
        counted = np.nan_to_num(self._counted.value) != 0
        broken = ~np.isfinite(result.value)
        broken &= counted if self._counted.axis is result.axis else counted.any()
        for operand in operands:
            broken = broken & np.isfinite(operand.value)
        if broken.any():
            raise arithmetic.not_finite(at, result.axis, int(broken.argmax()), operands, frame)
        return result

    def _named(self, node: Name, frame: Frame | None) -> Operand:
        scope = self.scope
        if declaration := scope.outline.declared.get(node.name):
            return self.declared(declaration, frame)[node.name]
        if column := scope.column(node):
            assert frame is not None
            return Column(column, frame)
        if node.name in scope.values:
            return self._value_named(node.name)
        if node.name in CONSTANTS:
            return data(CONSTANTS[node.name])
        raise scope.undefined(node)

    def _value_named(self, name: str) -> Operand:
        value = self.scope.values[name]
        if not isinstance(value, tuple):
            return Words.single(value) if isinstance(value, str) else data(value)
        if name not in self.axes:
            labels = [label_of(element) for element in value]
            keys = [(label,) for label in labels] if len(set(labels)) == len(labels) else []
            self.axes[name] = ListElements(name, len(value), labels if keys else None, keys)
        axis = self.axes[name]
        assert isinstance(axis, ListElements)
        return NamedList(name, value, axis)

    def _vector(self, items: Sequence[Expr], node: Node) -> Expr:
        if any(item.axis is not None for item in items):
            raise node.at.error(
                f"The items of {node.brief} are not single numbers, so it is not a vector.",
                "A list of such items can be given to sum, max, softmax, categorical or mixture.",
            )
        axis = self.numbered(len(items))
        if all(item.is_constant for item in items):
            return data([item.value for item in items], axis)
        return assemble(items, range(len(items)), axis)

    def _bound_in(self, declaration: Declaration, frame: Frame | None) -> Mapping[str, Operand]:
        def pending(user: Declaration) -> list[Declaration]:
            into = unconditional_parts if strict else same_row_parts
            used = self.scope.outline.used_by(user.right, into=into)
            varying = filter(self.scope.varies_by_row, used)
            return [each for each in varying if (each, frame, strict) not in self._bound]

        varies = self.scope.varies_by_row(declaration)
        # A name that is used inside a branch may have no value in the rows that take the other.
        strict = not varies or self._counted is EVERYWHERE
        if (declaration, frame, strict) not in self._bound:
            order = dependencies_first([declaration], pending) if varies else [declaration]
            for each in order:
                with self.counting(EVERYWHERE if strict else NOWHERE):
                    self._bound[each, frame, strict] = declarations.bind(self, each, frame)
        return self._bound[declaration, frame, strict]
