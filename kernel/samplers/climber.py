"""Climbing a density, and measuring the place where a climb ends."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.centring import Centring
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.roughness import bounding, compared
from bayesdeck.kernel.samplers.fisher import fit_metric
from bayesdeck.kernel.samplers.lbfgs import new_memory, run_lbfgs
from bayesdeck.kernel.samplers.metric import Metric, coloured, diagonal_metric, log_volume, whitened
from bayesdeck.kernel.samplers.survey import Mode
from bayesdeck.kernel.samplers.target import target_of
from bayesdeck.kernel.samplers.workers import Workers

# In operations. Past it, climbs are fewer, and each is a piece of work of its own.
COSTLY_GRADIENT = 200_000
_MOST_STEPS = 150
_WEIGHING_DRAWS = 256


class Climber:
    def __init__(
        self,
        density: Density,
        leading: int,
        rng: np.random.Generator,
        workers: Workers,
        breathe: Callable[[], None],
    ) -> None:
        self._density, self._leading, self._rng = density, leading, rng
        self._workers, self._breathe = workers, breathe
        self._centring = Centring(density) if density.learns_centring else None
        self._unit = diagonal_metric(np.ones(density.size))
        self._smooth = not compared(density.model)
        self._spiky = density.learns_centring or density.funnelled or bool(bounding(density.model))
        self.gradients = 0

    def evaluate(self, positions: Floats) -> tuple[Floats, Floats]:
        self._breathe()
        heights, gradients = self._density.evaluate(positions)
        self.gradients += len(heights)
        return heights, gradients

    def climb(self, starts: Floats, metric: Metric | None = None) -> tuple[Floats, Floats]:
        """The ends, and their heights."""
        density, ends, heights = self._density, starts.copy(), np.empty(len(starts))
        operations = len(starts) * 60 * (density.operations + 80 * density.size)
        share = 1 if density.operations > COSTLY_GRADIENT else -(-len(starts) // 2) or 1

        def climb(piece: int) -> int:
            self._breathe()
            part, memory = slice(piece * share, (piece + 1) * share), new_memory(density.size)
            shape = metric or self._unit
            return run_lbfgs(
                target_of(density), shape, memory, ends[part], heights[part], _MOST_STEPS
            )

        self.gradients += sum(self._workers.each(climb, -(-len(starts) // share), operations))
        return ends, heights

    def polish(self, point: Floats) -> Mode:
        """The mode above a point, under the centring that suits it."""
        mode = first = self._mode_at(point[None])
        for _ in range(3):
            if mode.summit:
                break
            mode = self._mode_at(self.climb(mode.position[None], mode.metric)[0])
        if not self._spiky or (mode.summit and self._is_typical(mode)):
            return mode
        # A wall, a funnel's neck, or a spike to which climbing and recentring have chased each
        # other because effects multiply or correlate.
        self._density.centring[:] = first.centring
        return replace(first, summit=False)

    def weighed(self, mode: Mode) -> Mode:
        """With its mass by importance sampling, which few dimensions allow."""
        self._density.centring[:] = mode.centring
        rises, falls = self._excess(mode, _WEIGHING_DRAWS)
        # A draw that lands above the summit has landed on another mode.
        rises[rises > falls + 1] = -np.inf
        correction = np.logaddexp.reduce(rises) - np.log(len(rises))
        return replace(mode, log_mass=mode.log_mass + correction)

    def position_under(self, centring: Floats, mode: Mode) -> Floats:
        """Also leaves the density under that centring."""
        if self._centring is None:
            return mode.position
        self._density.centring[:] = mode.centring
        return np.asarray(self._centring.adopt(centring, mode.position[None])[0])

    def recentred(self, mode: Mode, centring: Floats) -> Mode:
        if np.array_equal(centring, mode.centring):
            return mode
        position = self.position_under(centring, mode)
        return replace(mode, position=position, metric=self._curvature(position), centring=centring)

    def _mode_at(self, point: Floats) -> Mode:
        density = self._density
        if self._centring is not None:
            point = self._centring.adopt(self._centring.measure(point, self._rng), point)
            self.gradients += self._centring.gradients_for(1)
        metric = self._curvature(point[0])
        heights, gradient = self.evaluate(point)
        slope = whitened(metric, gradient[0])
        summit = self._smooth and bool(slope @ slope < 0.1 + 0.01 * density.size)
        log_mass = heights[0] + log_volume(metric)
        return Mode(point[0], metric, log_mass, summit, density.centring.copy())

    def _is_typical(self, mode: Mode) -> bool:
        """Whether the density falls about as its normal approximation does."""
        excess, expected_fall = self._excess(mode, 9)
        ratios = 1 - excess / expected_fall
        return bool(((ratios > 0.5) & (ratios < 2)).mean() > 0.5)

    def _excess(self, mode: Mode, count: int) -> tuple[Floats, Floats]:
        """At draws from the normal approximation: the log density above it, and its own fall."""
        white = self._rng.standard_normal((count + 1, len(mode.position)))
        white[0] = 0
        heights = self.evaluate(mode.position + coloured(mode.metric, white))[0]
        fall = 0.5 * (white[1:] ** 2).sum(axis=1)
        return np.where(np.isfinite(heights[1:]), heights[1:] - heights[0] + fall, -np.inf), fall

    def _curvature(self, position: Floats) -> Metric:
        """The Hessian's metric, from the gradients in a small cloud: first sizes, then shape."""
        metric, radius = self._unit, 1e-6
        for leading, count in ((0, 8), (self._leading, 2 * self._leading + 24)):
            cloud = radius * metric.diagonal * self._rng.standard_normal((count, len(position)))
            cloud[0] = 0
            gradients = self.evaluate(position + cloud)[1]
            with np.errstate(invalid="ignore"):
                metric = fit_metric(cloud, gradients - gradients[0], leading) or metric
            radius = 1e-4
        return metric
