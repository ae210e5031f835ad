"""Measuring how hard the data pull on each element of a hierarchy."""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.evaluate import Evaluator

_NUDGE = 1e-3
# A pull with no curvature, as from a group of zeros alone, counts as data this many τ away.
_FARTHEST = 10.0
_MOST_PLAIN = 60


class Centring:
    """Sets a density's centring from a few positions. See `coordinates.Hierarchy`."""

    def __init__(self, density: Density) -> None:
        self._density = density
        self._evaluators = [
            (density.spans[block], Evaluator([h.value, h.stretch, h.scale, h.prior_slope]))
            for block in density.hierarchical
            if (h := block.hierarchy) is not None
        ]
        self._plain = density.plain

    @property
    def wanted_points(self) -> int:
        return 48 + 3 * min(int(self._plain.sum()), _MOST_PLAIN)

    def gradients_for(self, points: int) -> int:
        return points * (1 + len(self._evaluators))

    def measure(self, positions: Floats, rng: np.random.Generator) -> Floats:
        """A centring, from the likelihood's slope and curvature at these positions."""
        density, count = self._density, len(positions)
        centring = np.zeros_like(density.centring)
        slopes = density.evaluate(positions)[1]
        # What the data alone say of each element at each position, times its precision.
        said = np.zeros_like(positions)
        for span, evaluator in self._evaluators:
            both = np.vstack([positions, positions])
            # Random signs cancel the elements' effects on one another.
            both[count:, span] += np.copysign(_NUDGE, rng.random(both[count:, span].shape) - 0.5)
            value, stretch, scale, prior_slope = evaluator(density.bindings(both))
            with np.errstate(all="ignore"):
                slope = np.vstack([slopes, density.evaluate(both[count:])[1]])[:, span]
                pull = slope / stretch - prior_slope
                curvature = (pull[:count] - pull[count:]) / (value[count:] - value[:count])
                least = np.abs(pull.mean(axis=0)) / (_FARTHEST * np.atleast_2d(scale).mean(axis=0))
                precision = np.maximum(_middle_mean(curvature), least)
                measured = precision * value[:count] + pull[:count]
            usable = np.isfinite(measured).all(axis=0)
            centring[0, span] = np.where(usable, precision, 0.0)
            said[:, span] = np.where(usable, measured, 0.0)
        centring[1] = said.mean(axis=0)
        if 0 < self._plain.sum() < count // 2 - 4:
            self._follow_drift(centring, positions[:, self._plain], said - centring[1])
        return centring

    def _follow_drift(self, centring: Floats, plain: Floats, said: Floats) -> None:
        """The regression of rank one of what the data say on the plain unknowns."""
        centre, spread = plain.mean(axis=0), plain.std(axis=0)
        if not spread.all():
            return
        basis, sizes, directions = np.linalg.svd((plain - centre) / spread, full_matrices=False)
        along = basis.T @ said
        in_sds = along / np.sqrt(np.where(centring[0] > 0, centring[0], np.inf))
        if sizes[-1] > 1e-8 * sizes[0] and np.isfinite(squares := in_sds @ in_sds.T).all():
            main = np.linalg.eigh(squares)[1][:, -1]
            weights, loadings = (main / sizes) @ directions / spread, main @ along
            centring[1] -= loadings * (weights @ centre)
            centring[2], centring[2, self._plain] = loadings, weights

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


def _middle_mean(rows: Floats) -> Floats:
    """Of each column's middle half, so that one chain far astray counts for nothing."""
    quarter = len(rows) // 4
    return np.asarray(np.sort(rows, axis=0)[quarter : len(rows) - quarter].mean(axis=0))
