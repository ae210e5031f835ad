"""The linear map L under which a posterior looks most like a standard normal."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.jit import summing
from bayesdeck.kernel.samplers.vectors import add_multiple, dot


class Metric(NamedTuple):
    """L is `columns`, transposed, beside a diagonal; L·Lᵀ is the inverse mass matrix.

    No columns make it diagonal and all make it dense. A few make an arrow, which relates the first
    coordinates, a model's shared unknowns, to each other and to each of its many group effects.
    """

    # (leading, size)
    columns: Floats
    # Zero for the leading coordinates.
    diagonal: Floats


def diagonal_metric(scale: Floats) -> Metric:
    return Metric(np.empty((0, len(scale))), scale)


def describe(metric: Metric) -> str:
    leading, size = metric.columns.shape
    return "dense" if leading == size else "arrow" if leading else "diagonal"


def coloured(metric: Metric, white: Floats) -> Floats:
    """L·z for each row z."""
    return white[..., : len(metric.columns)] @ metric.columns + white * metric.diagonal


def whitened(metric: Metric, gradients: Floats) -> Floats:
    """Lᵀ·g for each row g."""
    slopes = gradients * metric.diagonal
    slopes[..., : len(metric.columns)] = gradients @ metric.columns.T
    return slopes


def marginal_sds(metric: Metric) -> Floats:
    return np.asarray(np.sqrt((metric.columns**2).sum(axis=0) + metric.diagonal**2))


def inverse(metric: Metric) -> Metric:
    """L⁻¹, which has the same shape."""
    leading = len(metric.columns)
    corner = np.linalg.inv(metric.columns[:, :leading])
    rest = 1 / metric.diagonal[leading:]
    columns = np.hstack([corner, -corner @ metric.columns[:, leading:] * rest])
    return Metric(np.ascontiguousarray(columns), np.concatenate([np.zeros(leading), rest]))


def log_volume(metric: Metric) -> float:
    leading = len(metric.columns)
    corner = np.linalg.slogdet(metric.columns[:, :leading])[1]
    return float(corner + np.log(metric.diagonal[leading:]).sum())


@summing
def move(metric: Metric, distance: float, white: Floats, position: Floats) -> None:
    """position += distance · L·white."""
    for i in range(len(position)):
        position[i] += distance * metric.diagonal[i] * white[i]
    for column in range(len(metric.columns)):
        add_multiple(distance * white[column], metric.columns[column], position)


@summing
def whiten_gradient(metric: Metric, gradient: Floats, slope: Floats) -> None:
    """slope = Lᵀ·gradient."""
    for i in range(len(slope)):
        slope[i] = metric.diagonal[i] * gradient[i]
    for column in range(len(metric.columns)):
        slope[column] = dot(metric.columns[column], gradient)
