"""How far a posterior moves when a factor of it is raised to a power (Kallioinen et al. 2023)."""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.convergence import summarise
from bayesdeck.kernel.diagnostics.pareto import smoothed_weights, tail_length

POWERS = (0.99, 1.01)
THRESHOLD = 0.05


def scaling_weights(log_factor: Floats) -> Floats:
    """(powers, pooled draws) importance weights, from the factor's log at (draws, chains)."""
    efficiency = summarise(log_factor.T.reshape(-1, 1, 1)).ess_tail[0] / log_factor.size
    tail = max(5, min(tail_length(log_factor.size, efficiency), log_factor.size // 2))
    return np.array([smoothed_weights((power - 1) * log_factor.ravel(), tail) for power in POWERS])


def sensitivities(draws: Floats, weights: Floats) -> Floats:
    """One quantity's sensitivity to each factor of (factors, powers, pooled draws) weights.

    It is the slope of the cumulative Jensen–Shannon distance in log2 of the power.
    """
    order = draws.argsort()
    with np.errstate(all="ignore"):
        widths = np.diff(draws[order])
        if not widths.any():
            return np.zeros(len(weights))
        ordered = weights.take(order, axis=2)
        distance = np.maximum(
            _distance(widths, ordered), _distance(widths[::-1].copy(), ordered[..., ::-1])
        )
    slopes: Floats = (distance / np.abs(np.log2(POWERS))).mean(axis=1)
    return slopes


def _distance(widths: Floats, weights: Floats) -> Floats:
    plain = np.arange(1, len(widths) + 1) / (len(widths) + 1)
    scaled = np.maximum(weights[..., :-1].cumsum(axis=-1), np.finfo(np.float64).tiny)
    both = plain + scaled
    divergence = scaled * np.log2(2 * scaled / both) + plain * np.log2(2 * plain / both)
    distance: Floats = np.sqrt(np.maximum(divergence @ widths, 0) / (both @ widths))
    return distance
