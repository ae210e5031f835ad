"""A normal likelihood that is linear in its unknown parts, on rows rotated down to a few.

A sum of squared residuals is the same after any rotation of the rows. QR finds the rotation that
leaves one row a column, and unlike X'X it loses no precision to predictors far from zero.
"""

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.arguments import across_lanes
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.graph import functions as f
from bayesdeck.kernel.graph.expression import Axis, Expr, data, gather, matrix_product, total
from bayesdeck.kernel.graph.linear import linear_form

_ROWS_AT_ONCE = 1 << 14
# A column is spent within a cell when this little of its squared length is left.
_SPENT = 1e-26


def sufficient_log_likelihood(
    outcome: Expr, likelihood: Distribution
) -> tuple[Expr, list[Axis]] | None:
    """None unless the noise is normal, with a scale that is one unknown, data, or their product."""
    family = likelihood.location_scale()
    if family is None or family.standard.name != "normal":
        return None
    mean, scale = linear_form(family.location), _scale_parts(family.scale)
    if mean is None or scale is None or not mean.terms:
        return None
    known_scale, unknown_scale = scale
    target = (np.log(outcome.value) if family.exponentiated else outcome.value) - mean.offset
    grouped = [(c, part) for c, part in mean.terms if part.op == "gather"]
    shared = [(c, part) for c, part in mean.terms if part.op != "gather"]
    columns = _columns(grouped + shared, target)
    columns /= known_scale

    first_of_cell, by_cell = _reduce_cells(columns, [part.payload for _, part in grouped])
    pooled = _triangle(columns[len(grouped) :])
    axes = [Axis("pooled rows", pooled.shape[1])]
    squares = _sum_of_squares(pooled, [part for _, part in shared], axes[0])
    if grouped:
        axes.append(Axis("cells", len(first_of_cell)))
        moved = [gather(part.args[0], part.payload[first_of_cell], axes[1]) for _, part in grouped]
        squares += _sum_of_squares(by_cell, moved + [part for _, part in shared], axes[1])
    precision = (1 / unknown_scale) ** 2
    return -0.5 * precision * squares - data(outcome.size) * f.log(unknown_scale), axes


def _scale_parts(scale: Expr) -> tuple[Floats, Expr] | None:
    if scale.is_constant:
        return scale.value, data(1.0)
    if scale.axis is None:
        return np.ones(()), scale
    if scale.op == "multiply":
        known, unknown = sorted(scale.args, key=lambda factor: not factor.is_constant)
        if known.is_constant and unknown.axis is None and (known.value > 0).all():
            return known.value, unknown
    return None


def _columns(terms: list[tuple[Floats, Expr]], target: Floats) -> Floats:
    """(columns, rows): what multiplies each unknown number, then the target."""
    columns = np.empty((sum(_width(part) for _, part in terms) + 1, len(target)))
    start = 0
    for coefficient, part in terms:
        block = columns[start : start + _width(part)]
        block[:] = coefficient
        if part.op == "matrix_product":
            block *= part.payload.T
        start += len(block)
    columns[-1] = target
    return columns


def _width(part: Expr) -> int:
    return part.args[0].size if part.op == "matrix_product" else 1


def _reduce_cells(columns: Floats, indexes: list[Indices]) -> tuple[Indices, Floats]:
    """Gram–Schmidt on the group columns within each cell of rows that share all their groups.

    Gives the rows that still involve a group, and for each a row of the data from its cell. What
    is left in `columns` involves none.
    """
    if not indexes:
        return np.empty(0, dtype=np.int64), columns[:, :0]
    cell = np.zeros(columns.shape[1], dtype=np.int64)
    for index in indexes:
        key = cell * (index.max() + 1) + index
        _, first, cell = np.unique(key, return_index=True, return_inverse=True)
    lengths = [np.bincount(cell, column**2) for column in columns[: len(indexes)]]
    sources, reduced = [], []
    for pivot, whole_length in enumerate(lengths):
        length = np.bincount(cell, columns[pivot] ** 2)
        alive = length > _SPENT * whole_length
        unit = columns[pivot] * (alive / np.sqrt(np.where(alive, length, 1.0)))[cell]
        row = np.zeros((len(columns), len(first)))
        for other in range(pivot, len(columns)):
            row[other] = np.bincount(cell, unit * columns[other])
            columns[other] -= unit * row[other][cell]
        sources.append(first[alive])
        reduced.append(row[:, alive])
    order = across_lanes(np.arange(sum(map(len, sources))))
    return np.concatenate(sources)[order], np.hstack(reduced)[:, order]


def _triangle(columns: Floats) -> Floats:
    triangle: Floats = np.empty((0, len(columns)))
    for start in range(0, columns.shape[1], _ROWS_AT_ONCE):
        block = columns[:, start : start + _ROWS_AT_ONCE].T
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
    return triangle.T


def _sum_of_squares(columns: Floats, parts: list[Expr], axis: Axis) -> Expr:
    residual, start = data(-columns[-1], axis), 0
    for part in parts:
        block = columns[start : start + _width(part)]
        if part.op == "matrix_product":
            residual += matrix_product(block.T, part.args[0], axis)
        else:
            residual += part * data(block[0], axis)
        start += len(block)
    return total(residual * residual)
