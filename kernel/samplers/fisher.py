"""Learning a metric from draws and their gradients.

The metric minimises the Fisher divergence from a standard normal (arXiv 2603.18845): it solves
Σ · Cov(g) · Σ = Cov(x). For a normal posterior that is exact from a few more points than there are
coordinates, wherever those points lie, so warm-up can be short.
"""

from typing import Literal

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.samplers.metric import Metric, coloured, diagonal_metric, inverse, whitened

Shape = Literal["auto", "diagonal", "dense"]

_ALWAYS_RELATED = 40
_MOST_RELATED = 1200
# Relative to the largest, below which a direction has no measurable spread or curvature.
_FLAT = 1e-13
# Times the median length.
_WILD = 3.0


def leading_coordinates(density: Density, shape: Shape) -> int:
    """How many coordinates the metric relates to all others, by counted operations."""
    if shape != "auto":
        return density.size if shape == "dense" else 0
    affordable = max(_ALWAYS_RELATED, density.operations // (2 * density.size))
    leading = 0
    for block, span in density.spans.items():
        # Group effects are nearly independent given the shared unknowns; coefficients are not.
        grouped = block.hierarchy is not None or block.funnelled
        limit = _ALWAYS_RELATED if grouped else min(_MOST_RELATED, max(affordable, 150))
        if span.stop > limit:
            break
        leading = span.stop
    return leading


def fit_metric(deviations: Floats, gradients: Floats, leading: int) -> Metric | None:
    """From centred rows of each. None if they cannot tell, as when no chain has moved."""
    with np.errstate(all="ignore"):
        deviations, gradients = _tamed(deviations, gradients)
        x_squares, g_squares = _squares(deviations), _squares(gradients)
        # A density with constant slope has no curvature to read a scale from.
        scale = np.where(g_squares > 0, x_squares / g_squares, (x_squares / len(deviations)) ** 2)
        scale **= 0.25
        if not (np.isfinite(scale).all() and scale.all()):
            return None
        related = None
        if 0 < leading < len(deviations) - 4:
            related = _relate(deviations / scale, gradients * scale, leading)
    if related is None:
        return diagonal_metric(scale)
    return Metric(np.ascontiguousarray(related.columns * scale), related.diagonal * scale)


def rescaled(metric: Metric, deviations: Floats, gradients: Floats) -> Metric | None:
    """For too few points to learn a shape from: the same shape, with new sizes."""
    fitted = fit_metric(coloured(inverse(metric), deviations), whitened(metric, gradients), 0)
    if fitted is None:
        return None
    scale = fitted.diagonal
    return Metric(metric.columns * scale[: len(metric.columns), None], metric.diagonal * scale)


def metric_of_draws(deviations: Floats, dense: bool) -> Metric | None:
    """From their covariance, drawn towards its diagonal while few of them are distinct."""
    sds, size = deviations.std(axis=0), deviations.shape[1]
    distinct = len(np.unique(deviations[:, 0]))
    if distinct < 12 or not (sds > 0).all():
        return None
    if not dense:
        return diagonal_metric(sds)
    doubt = 2 * size / (distinct + 2 * size)
    ties = (1 - doubt) * np.atleast_2d(np.corrcoef(deviations.T)) + doubt * np.eye(size)
    return Metric(np.ascontiguousarray(np.linalg.cholesky(ties).T * sds), np.zeros(size))


def _tamed(x: Floats, g: Floats) -> tuple[Floats, Floats]:
    """Points with wild gradients, scaled down. For a normal posterior that changes nothing."""
    squares = _squares(g)
    sizes = np.sqrt((g * g) @ np.where(squares > 0, 1 / squares, 0))
    weights = np.fmin(1, _WILD * np.sort(sizes)[len(sizes) // 2] / sizes)[:, None]
    return (x, g) if weights.min() == 1 else (x * weights, g * weights)


def _squares(rows: Floats) -> Floats:
    result: Floats = np.einsum("ij,ij->j", rows, rows)
    return result


def _relate(x: Floats, g: Floats, leading: int) -> Metric | None:
    # Factors of the points themselves, as covariances would square the condition number.
    basis, columns = np.linalg.qr(x[:, :leading])
    spreads = np.abs(columns.diagonal())
    if spreads.min() < _FLAT * spreads.max():
        return None
    slopes, diagonal = g[:, :leading] @ columns.T, np.zeros(x.shape[1])
    if leading < x.shape[1]:
        follow = _following(basis, x[:, leading:], g[:, leading:])
        diagonal[leading:] = (
            _squares(x[:, leading:] - basis @ follow) / _squares(g[:, leading:])
        ) ** 0.25
        slopes += g[:, leading:] @ follow.T
        columns = np.hstack([columns, follow])
    if not (np.isfinite(slopes).all() and np.isfinite(diagonal).all() and slopes.any()):
        return None
    _, curvatures, directions = np.linalg.svd(slopes, full_matrices=False)
    curvatures = np.maximum(curvatures, _FLAT * curvatures[0])
    return Metric((directions / np.sqrt(curvatures)[:, None]) @ columns, diagonal)


def _following(basis: Floats, x: Floats, g: Floats) -> Floats:
    """How far the centre of each other coordinate moves with each leading direction."""
    x_along, g_along = basis.T @ x, basis.T @ g
    x_rest, g_rest = x - basis @ x_along, g - basis @ g_along
    variance = np.sqrt(_squares(x_rest) / _squares(g_rest))
    # x + variance · g is the conditional mean, exactly so for a normal posterior.
    follow = x_along + variance * g_along
    noise = _squares(x_rest + variance * g_rest) / (len(x) - len(follow))
    # Over thousands of groups, noise alone would add up to a false curvature. James–Stein.
    kept = np.maximum(0, 1 - 1.5 * noise.sum() / _squares(follow.T))
    result: Floats = follow * kept[:, None]
    return result
