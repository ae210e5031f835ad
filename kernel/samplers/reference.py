"""Tempering's reference: a normal on each mode found and a wide one over all, or the outline."""

import math
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.jit import inner
from bayesdeck.kernel.samplers.metric import (
    Metric,
    inverse,
    log_volume,
    marginal_sds,
    move,
    whiten_gradient,
)
from bayesdeck.kernel.samplers.survey import Survey
from bayesdeck.kernel.samplers.vectors import copy, dot

# The wide part lets replicas reach what the search missed.
_WIDE_SHARE = 0.15


class Reference(NamedTuple):
    """For one thread's use. The first seven hold one entry for each part of the mixture."""

    shares: Floats
    log_peaks: Floats
    centres: Floats
    columns: Floats
    diagonals: Floats
    inverse_columns: Floats
    inverse_diagonals: Floats
    # Left by `reference_density`.
    gradient: Floats
    offset: Floats
    white: Floats


def reference_on(survey: Survey) -> Reference:
    # With nothing on the modes found, a round trip shows that any other could be reached too.
    if survey.outline is not None:
        return _mixture(np.ones(1), survey.outline.position[None], [survey.outline.metric])
    positions = np.array([mode.position for mode in survey.modes])
    count, size = positions.shape
    leading = max(len(mode.metric.columns) for mode in survey.modes)
    variances = [marginal_sds(m.metric) ** 2 for m in survey.modes]
    wide = 2 * np.sqrt(positions.var(axis=0) + 4 * np.max(variances, axis=0))
    widening = 1 + 0.3 / math.sqrt(size)
    metrics = [Metric(*(widening * part for part in mode.metric)) for mode in survey.modes]
    metrics = [_padded(m, leading) for m in (*metrics, Metric(np.empty((0, size)), wide))]
    # Halfway to equal shares, as Laplace's masses may be far out.
    shares = np.append((1 - _WIDE_SHARE) * (survey.shares + 1 / count) / 2, _WIDE_SHARE)
    return _mixture(shares, np.vstack([positions, positions.mean(axis=0)]), metrics)


def _mixture(shares: Floats, centres: Floats, metrics: list[Metric]) -> Reference:
    inverses = [inverse(metric) for metric in metrics]
    return Reference(
        shares,
        np.log(shares) - [log_volume(metric) for metric in metrics],
        centres,
        np.array([metric.columns for metric in metrics]),
        np.array([metric.diagonal for metric in metrics]),
        np.array([metric.columns for metric in inverses]),
        np.array([metric.diagonal for metric in inverses]),
        *np.empty((3, centres.shape[1])),
    )


def _padded(metric: Metric, leading: int) -> Metric:
    """A diagonal metric, written with as many columns as the others have."""
    if len(metric.columns) == leading:
        return metric
    rest = np.arange(len(metric.diagonal)) >= leading
    return Metric(np.eye(leading, len(rest)) * metric.diagonal, metric.diagonal * rest)


@inner
def draw_reference(reference: Reference, rng: np.random.Generator, position: Floats) -> None:
    part, left = 0, rng.random() - reference.shares[0]
    while left > 0 and part < len(reference.shares) - 1:
        part += 1
        left -= reference.shares[part]
    for i in range(len(position)):
        reference.white[i] = rng.standard_normal()
    copy(reference.centres[part], position)
    move(Metric(reference.columns[part], reference.diagonals[part]), 1.0, reference.white, position)


@inner
def reference_density(reference: Reference, position: Floats) -> float:
    """The log density up to a constant. Its gradient is left in the reference."""
    gradient, offset, white = reference.gradient, reference.offset, reference.white
    highest, total = -math.inf, 0.0
    for i in range(len(position)):
        gradient[i] = 0.0
    for part in range(len(reference.shares)):
        whitener = Metric(reference.inverse_columns[part], reference.inverse_diagonals[part])
        for i in range(len(position)):
            offset[i], white[i] = position[i] - reference.centres[part, i], 0.0
        move(whitener, 1.0, offset, white)
        height = reference.log_peaks[part] - 0.5 * dot(white, white)
        whiten_gradient(whitener, white, offset)
        # A running sum, kept relative to the highest part so far.
        fade, weight = math.exp(min(0.0, highest - height)), math.exp(min(0.0, height - highest))
        highest, total = max(highest, height), total * fade + weight
        for i in range(len(position)):
            gradient[i] = gradient[i] * fade - weight * offset[i]
    for i in range(len(position)):
        gradient[i] /= total
    return highest + math.log(total)
