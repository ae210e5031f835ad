"""The log-likelihood on as few rows as give the same sum."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.arguments import across_lanes
from bayesdeck.kernel.compiler.sufficient import sufficient_log_likelihood
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.graph.array_operations import ELEMENTWISE, TAIL_FUNCTIONS
from bayesdeck.kernel.graph.expression import (
    Axis,
    Expr,
    ancestors,
    data,
    literal,
    restrict,
    total,
)
from bayesdeck.kernel.graph.functions import where
from bayesdeck.kernel.graph.linear import additive_terms

# Terms with these often depend on a count alone, which takes few distinct values.
_COSTLY = frozenset({"lgamma", "log_ndtr", *TAIL_FUNCTIONS})


def log_likelihood(outcome: Expr, likelihood: Distribution) -> tuple[Expr, list[Axis]]:
    """Up to a constant, with the axes that stand in for the rows."""
    rows = outcome.axis
    if rows is None:
        return summed(likelihood.log_density(outcome), None), []
    if (reduced := sufficient_log_likelihood(outcome, likelihood)) is not None:
        return reduced
    (outcome, *arguments), weights = _merged([outcome, *likelihood.arguments], data(1.0, rows))
    result, axes = literal(0), [weights.axis]
    # Terms that get rows of their own, and the others by the data that switch them on.
    apart: list[tuple[float, Expr]] = []
    ordinary: dict[Expr | None, Expr] = {}
    for factor, term in additive_terms(likelihood.with_arguments(arguments).log_density(outcome)):
        if term.is_constant:
            continue
        if term.axis is None:
            result += factor * term * total(weights)
        elif any(node.op in _COSTLY and node.axis is term.axis for node in ancestors([term])):
            apart.append((factor, term))
        else:
            switch = _switch_of(term)
            term = term if switch is None else term.args[1]
            ordinary[switch] = ordinary.get(switch, literal(0)) + factor * term
    terms = [term if on is None else where(on, term, 0.0) for on, term in ordinary.items()]
    if None in ordinary:
        result += total(weights * sum(terms))
    else:
        # Each row is then computed for its own case alone: as an event, say, or as censored.
        apart += [(1.0, term) for term in terms]
    for factor, term in apart:
        (term,), own_weights = _merged(*_where_it_counts(term, weights))
        result += factor * total(own_weights * term)
        axes.append(own_weights.axis)
    return result, [axis for axis in axes if axis is not None]


def summed(log_density: Expr, axis: Axis | None) -> Expr:
    """The sum over an axis up to a constant, with terms that are the same all along taken once."""
    same, varying = literal(0), literal(0)
    for factor, term in additive_terms(log_density):
        if term.is_constant:
            continue
        if term.axis is None:
            same += factor * term
        else:
            varying += factor * term
    if axis is not None and not same.is_constant:
        same *= data(axis.size)
    return same + total(varying)


def _switch_of(term: Expr) -> Expr | None:
    switched = term.op == "where" and term.args[0].is_constant and term.args[2].is_literal(0)
    return term.args[0] if switched and term.args[0].axis is term.axis else None


def _where_it_counts(term: Expr, weights: Expr) -> tuple[list[Expr], Expr]:
    """A term that data switch off, such as a censored row's tail, on just its own rows."""
    rows = weights.axis
    if rows and (switch := _switch_of(term)) is not None:
        # Row 0 always stays, so that the axis is never empty.
        kept = np.union1d(np.flatnonzero(switch.value), [0])
        term, weights = restrict([term, weights], rows, kept, Axis("switched rows", len(kept)))
    return [term], weights


def _merged(roots: Sequence[Expr], weights: Expr) -> tuple[list[Expr], Expr]:
    """The expressions on one of each set of rows that they cannot tell apart, and new weights."""
    rows = weights.axis
    assert rows is not None
    columns = list(_row_inputs(roots, rows))
    kept, merged_weights = _distinct(columns, weights.value)
    indexes = [column for column in columns if column.dtype.kind == "i"]
    order = np.argsort(max(indexes, key=np.max)[kept] if indexes else kept, kind="stable")
    if indexes:
        order = across_lanes(order)
    axis = Axis("distinct rows", len(kept))
    return restrict(roots, rows, kept[order], axis), data(merged_weights[order], axis)


def _row_inputs(roots: Sequence[Expr], rows: Axis) -> Iterator[NDArray[Any]]:
    for node in ancestors(roots):
        if node.axis is not rows or node.op in ELEMENTWISE or node.op == "spread":
            continue
        if node.op == "matrix_product":
            yield from node.payload.T
        elif node.op in ("data", "gather"):
            yield node.payload
        else:
            yield np.arange(rows.size)


def _distinct(columns: list[NDArray[Any]], weights: Floats) -> tuple[Indices, Floats]:
    """Rows are grouped by a hash, and the groups are then checked against the values."""
    digest = np.zeros(len(weights), dtype=np.uint64)
    for column in columns:
        digest += column.astype(np.float64).view(np.uint64)
        digest ^= digest >> np.uint64(31)
        digest *= np.uint64(0x9E3779B97F4A7C15)
    ordered = np.sort(digest)
    if (ordered[1:] == ordered[:-1]).any():
        _, first, group = np.unique(digest, return_index=True, return_inverse=True)
        if all(np.array_equal(c[first][group], c, equal_nan=True) for c in columns):
            return first, np.bincount(group, weights).astype(np.float64)
    return np.arange(len(weights)), weights
