"""An expression as an offset plus weighted elements of chosen unknowns, where it is one."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesdeck.kernel.arrays import Indices
from bayesdeck.kernel.graph.expression import (
    Expr,
    ancestors,
    data,
    gather,
    literal,
    pick,
    spread,
    total,
)

_MOST_TERMS = 4000


@dataclass(frozen=True, eq=False)
class Term:
    """weight · symbol[elements]. Either may be one number that stands for every place."""

    symbol: Expr
    elements: Indices
    weight: Expr


@dataclass(frozen=True, eq=False)
class Affine:
    """The offset and weights hold none of the chosen unknowns, but may hold others."""

    offset: Expr
    terms: tuple[Term, ...] = ()

    def __add__(self, other: "Affine") -> "Affine":
        return Affine(self.offset + other.offset, self.terms + other.terms)

    def __neg__(self) -> "Affine":
        return self.mapped(lambda x: -x)

    def mapped(self, linear: Callable[[Expr], Expr], index: Indices | None = None) -> "Affine":
        """After a linear operation, which takes its places from `index` if that is given."""

        def moved(elements: Indices) -> Indices:
            return np.asarray(elements if index is None or not elements.ndim else elements[index])

        terms = tuple(Term(t.symbol, moved(t.elements), linear(t.weight)) for t in self.terms)
        return Affine(self.offset if self.offset.is_literal(0) else linear(self.offset), terms)

    def at(self, place: int) -> "Affine":
        return self.mapped(partial(pick, place=place), np.array(place))

    @property
    def is_known(self) -> bool:
        return self.offset.is_constant and all(term.weight.is_constant for term in self.terms)


def affine(expression: Expr, chosen: Collection[Expr]) -> Affine | None:
    forms: dict[Expr, Affine] = {}
    for node in ancestors([expression]):
        if node in chosen:
            elements = np.arange(node.size) if node.axis else np.array(0)
            forms[node] = Affine(literal(0), (Term(node, elements, literal(1)),))
        elif any(arg in forms for arg in node.args):
            form = _step(node, [forms.get(arg) or Affine(arg) for arg in node.args])
            if form is None or len(form.terms) > _MOST_TERMS:
                return None
            forms[node] = form
    return forms.get(expression) or Affine(expression)


def _step(node: Expr, args: list[Affine]) -> Affine | None:
    first, last, axis = args[0], args[-1], node.axis
    match node.op:
        case "add":
            return first + last
        case "subtract":
            return first + -last
        case "negative":
            return -first
        case "spread":
            return first
        case "multiply" if not first.terms:
            return last.mapped(lambda x: first.offset * x)
        case "multiply" if not last.terms:
            return first.mapped(lambda x: x * last.offset)
        case "divide" if not last.terms:
            return first.mapped(lambda x: x / last.offset)
        case "pick":
            return first.at(node.payload)
        case "gather" if axis:
            index = node.payload
            return first.mapped(lambda x: gather(x, index, axis) if x.axis else x, index)
        case "assemble" if axis:
            places = np.arange(axis.size)
            return _weighted(args, [data(places == place, axis) for place in node.payload])
    source = node.args[0]
    if node.op not in ("sum", "matrix_product") or source.size * len(first.terms) > _MOST_TERMS:
        return None
    elements = [first.at(place) for place in range(source.size)]
    if node.op == "sum":
        terms = tuple(term for element in elements for term in element.terms)
        return Affine(total(spread(first.offset, source.axis)), terms)
    return _weighted(elements, [data(column, axis) for column in node.payload.T])


def _weighted(forms: list[Affine], weights: list[Expr]) -> Affine:
    parts = (form.mapped(weight.__mul__) for form, weight in zip(forms, weights, strict=True))
    return sum(parts, start=Affine(literal(0)))
