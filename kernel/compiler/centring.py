"""Measuring how hard the data pull on each element of a hierarchy."""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.evaluate import Evaluator

_NUDGE = 1e-3
# A pull with no curvature, as from a group of zeros alone, counts as data this many τ away.
_FARTHEST = 10.0


class Centring:
    """Sets a density's centring from a few positions. See `coordinates.Hierarchy`."""

    def __init__(self, density: Density) -> None:
        self._density = density
        self._evaluators = [
            (density.spans[block], Evaluator([h.value, h.stretch, h.scale, h.prior_slope]))
            for block in density.hierarchical
            if (h := block.hierarchy) is not None
        ]

    def gradients_for(self, points: int) -> int:
        return points * (1 + len(self._evaluators))

    def measure(self, positions: Floats, rng: np.random.Generator) -> Floats:
        """A centring, from the likelihood's slope and curvature at these positions."""
        density, count = self._density, len(positions)
        centring = np.zeros_like(density.centring)
        slopes = density.evaluate(positions)[1]
        for span, evaluator in self._evaluators:
            both = np.vstack([positions, positions])
            # Random signs cancel the elements' effects on one another.
            both[count:, span] += np.copysign(_NUDGE, rng.random(both[count:, span].shape) - 0.5)
            value, stretch, scale, prior_slope = evaluator(density.bindings(both))
            with np.errstate(all="ignore"):
                slope = np.vstack([slopes, density.evaluate(both[count:])[1]])[:, span]
                pull = slope / stretch - prior_slope
                curvature = (pull[:count] - pull[count:]) / (value[count:] - value[:count])
                mean_pull = pull.mean(axis=0)
                least = np.abs(mean_pull) / (_FARTHEST * np.atleast_2d(scale).mean(axis=0))
                precision = np.maximum(curvature.mean(axis=0), least)
                measured = np.array([precision, precision * value.mean(axis=0) + mean_pull])
            centring[:, span] = np.where(np.isfinite(measured).all(axis=0), measured, 0.0)
        return centring

    def adopt(self, centring: Floats, positions: Floats) -> Floats:
        """Switch to a centring, and give the positions that now mean the same unknowns."""
        density = self._density
        unknowns = {s: values.copy() for s, values in density.unknowns_at(positions).items()}
        density.centring[:] = centring
        converted, moved = density.positions_of(unknowns), positions.copy()
        for span, _ in self._evaluators:
            usable = np.isfinite(converted[:, span])
            moved[:, span] = np.where(usable, converted[:, span], positions[:, span])
        return moved
