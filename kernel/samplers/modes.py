"""The search for modes, which gives chains their starts and their first metric."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.kernel.compiler.centring import Centring
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.samplers.fisher import fit_metric
from bayesdeck.kernel.samplers.lbfgs import new_memory, run_lbfgs
from bayesdeck.kernel.samplers.metric import (
    Metric,
    coloured,
    diagonal_metric,
    inverse,
    log_volume,
    whitened,
)
from bayesdeck.kernel.samplers.starts import is_valid, mirrored, scattered, valid_scattered
from bayesdeck.kernel.samplers.target import target_of
from bayesdeck.kernel.samplers.workers import Workers

# A mode with less of the mass than this is left out.
REAL_MASS = 1e-3
MOST_MODES = 24
# Chains cross a dip of less than this many nats by themselves.
_BARRIER = 3.0
_ALONG_A_PATH = np.array([0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97])[:, None]
_MOST_STEPS = 150
_ABOUT_AS_HIGH = 10.0
# Past this many operations a gradient, the search makes do with half the starts.
_COSTLY_GRADIENT = 200_000


@dataclass(frozen=True, eq=False)
class Mode:
    position: Floats
    metric: Metric
    # By Laplace's approximation.
    log_mass: float
    # False on a slope, a kink or a funnel's neck, where the climb had to give up.
    summit: bool
    # The centring under which `position` and `metric` hold.
    centring: Floats
    # Where the first climb ended, in non-centred coordinates.
    climbed: float = 0.0

    @cached_property
    def whitener(self) -> Metric:
        return inverse(self.metric)


@dataclass(frozen=True, eq=False)
class Survey:
    # The largest first, all under the centring that the density is left with. Never empty.
    modes: tuple[Mode, ...]
    starts: int
    gradients: int
    # Whether new modes were still turning up when the search reached its limit.
    overflowed: bool
    # Where a high climb reached no summit, modes cannot be weighed. The chains then start from the
    # distinct ends of the highest climbs, and disagree if those are truly apart.
    footholds: Floats = field(default_factory=lambda: np.empty((0, 0)))

    @property
    def shares(self) -> Floats:
        masses = np.exp([mode.log_mass - self.modes[0].log_mass for mode in self.modes])
        return np.asarray(masses / masses.sum())

    def nearest(self, positions: Floats) -> Indices:
        """For each position, the mode under whose normal approximation it is likeliest."""
        fits = [
            -0.5 * (coloured(mode.whitener, positions - mode.position) ** 2).sum(axis=-1)
            - log_volume(mode.metric)
            for mode in self.modes
        ]
        return np.asarray(np.argmax(fits, axis=0))


class Search:
    """Climbs from dispersed starts, in non-centred coordinates, where τ → 0 is no spike."""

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
        self._starts = self._gradients = 0
        # The ends of climbs that were looked into, with their heights, and the modes among them.
        self._seen: list[tuple[Floats, float]] = []
        self._modes: list[Mode] = []

    def run(self) -> Survey:
        density = self._density
        count = 16 if density.operations < _COSTLY_GRADIENT else 8
        density.centring[:] = 0
        self._explore(valid_scattered(density, self._rng, count))
        self._explore(mirrored(density, self._seen[0][0]))
        # Where there are two there may be more, so go on until a wide search finds nothing new.
        known = 1
        while known < len(real := self._with_real_mass()) < MOST_MODES:
            known = len(real)
            self._explore(scattered(density, self._rng, 4 * count + 8 * known))
        high = sorted(self._modes, key=lambda mode: -mode.climbed)
        high = [mode for mode in high if mode.climbed > high[0].climbed - _ABOUT_AS_HIGH]
        if not all(mode.summit for mode in high):
            footholds = np.array([self._position_under(high[0].centring, mode) for mode in high])
            density.centring[:] = high[0].centring
            return Survey((high[0],), self._starts, self._gradients, False, footholds)
        modes = self._under_one_centring(real)
        return Survey(modes, self._starts, self._gradients, len(real) >= MOST_MODES)

    def _explore(self, starts: Floats) -> None:
        density = self._density
        starts = starts[is_valid(density, starts)]
        self._starts += len(starts)
        ends, heights = self._climb(starts, self._unit)
        unseen = np.ones(len(ends), dtype=bool)
        for seen in self._seen:
            unseen[unseen] = self._apart(*seen, ends[unseen], heights[unseen])
        while unseen.any() and len(self._seen) < 3 * MOST_MODES:
            best = np.flatnonzero(unseen)[heights[unseen].argmax()]
            # No width could make up for being this much lower.
            highest = max((height for _, height in self._seen), default=-np.inf)
            if heights[best] < highest - 15 - 5 * min(density.size, 10) - density.size**0.5:
                break
            self._seen.append((ends[best], heights[best]))
            unseen[unseen] = self._apart(ends[best], heights[best], ends[unseen], heights[unseen])
            self._admit(replace(self._polish(ends[best : best + 1]), climbed=heights[best]))
            density.centring[:] = 0

    def _climb(self, starts: Floats, metric: Metric) -> tuple[Floats, Floats]:
        density, ends, heights = self._density, starts.copy(), np.empty(len(starts))
        operations = len(starts) * 60 * (density.operations + 80 * density.size)
        share = 1 if density.operations > _COSTLY_GRADIENT else -(-len(starts) // 2) or 1

        def climb(piece: int) -> int:
            self._breathe()
            part = slice(piece * share, (piece + 1) * share)
            memory = new_memory(density.size)
            return run_lbfgs(
                target_of(density), metric, memory, ends[part], heights[part], _MOST_STEPS
            )

        self._gradients += sum(self._workers.each(climb, -(-len(starts) // share), operations))
        return ends, heights

    def _apart(self, position: Floats, height: float, others: Floats, heights: Floats) -> Flags:
        """Whether a valley lies on the straight way from `position` to each of the others."""
        apart = np.abs(others - position).max(axis=1, initial=0) > 1e-3
        if apart.any():
            paths = position + _ALONG_A_PATH * (others[apart] - position)[:, None]
            along = self._density.evaluate(paths)[0].reshape(len(paths), -1)
            self._gradients += along.size
            apart[apart] = ~(along.min(axis=1) > np.minimum(height, heights[apart]) - _BARRIER)
        return np.asarray(apart)

    def _polish(self, point: Floats) -> Mode:
        """The mode above a point, under the centring that suits it."""
        mode = first = self._mode_at(point)
        for _ in range(3):
            if mode.summit:
                break
            mode = self._mode_at(self._climb(mode.position[None], mode.metric)[0])
        spiky = self._centring is not None or self._density.funnelled
        if not spiky or (mode.summit and self._is_typical(mode)):
            return mode
        # A spike that holds no mass: a funnel's neck, or where climbing and recentring have chased
        # each other because effects multiply or correlate.
        self._density.centring[:] = first.centring
        return replace(first, summit=False)

    def _mode_at(self, point: Floats) -> Mode:
        density = self._density
        if self._centring is not None:
            point = self._centring.adopt(self._centring.measure(point, self._rng), point)
            self._gradients += self._centring.gradients_for(1)
        metric = self._curvature(point[0])
        heights, gradient = density.evaluate(point)
        slope = whitened(metric, gradient[0])
        summit = bool(slope @ slope < 0.1 + 0.01 * density.size)
        log_mass = heights[0] + log_volume(metric)
        return Mode(point[0], metric, log_mass, summit, density.centring.copy())

    def _is_typical(self, mode: Mode) -> bool:
        """Whether the density falls about as its normal approximation does."""
        white = self._rng.standard_normal((10, len(mode.position)))
        white[0] = 0
        heights = self._density.evaluate(mode.position + coloured(mode.metric, white))[0]
        self._gradients += len(white)
        falls = 2 * (heights[0] - heights[1:]) / (white[1:] ** 2).sum(axis=1)
        return bool(((falls > 0.5) & (falls < 2)).sum() > len(falls) / 2)

    def _curvature(self, position: Floats) -> Metric:
        """The Hessian's metric, from the gradients in a small cloud: first sizes, then shape."""
        metric, radius = self._unit, 1e-6
        for leading, count in ((0, 8), (self._leading, 2 * self._leading + 24)):
            cloud = radius * metric.diagonal * self._rng.standard_normal((count, len(position)))
            cloud[0] = 0
            gradients = self._density.evaluate(position + cloud)[1]
            self._gradients += count
            with np.errstate(invalid="ignore"):
                metric = fit_metric(cloud, gradients - gradients[0], leading) or metric
            radius = 1e-4
        return metric

    def _admit(self, mode: Mode) -> None:
        if self._modes:
            others = np.vstack([self._position_under(mode.centring, m) for m in self._modes])
            heights = self._density.evaluate(np.vstack([mode.position, others]))[0]
            apart = self._apart(mode.position, heights[0], others, heights[1:])
            if not apart.all():
                twin = int(apart.argmin())
                if mode.summit and not self._modes[twin].summit:
                    self._modes[twin] = replace(mode, climbed=self._modes[twin].climbed)
                return
        self._modes.append(mode)

    def _position_under(self, centring: Floats, mode: Mode) -> Floats:
        if self._centring is None:
            return mode.position
        self._density.centring[:] = mode.centring
        return self._centring.adopt(centring, mode.position[None])[0]  # type: ignore[no-any-return]

    def _with_real_mass(self) -> list[Mode]:
        summits = sorted((m for m in self._modes if m.summit), key=lambda mode: -mode.log_mass)
        real = [m for m in summits if m.log_mass > summits[0].log_mass + np.log(REAL_MASS)]
        return real[:MOST_MODES] or self._modes[:1]

    def _under_one_centring(self, modes: list[Mode]) -> tuple[Mode, ...]:
        centring = np.mean([mode.centring for mode in modes], axis=0)
        if self._centring is not None and len(modes) > 1:
            for number, mode in enumerate(modes):
                position = self._position_under(centring, mode)
                metric = self._curvature(position)
                modes[number] = replace(mode, position=position, metric=metric, centring=centring)
        self._density.centring[:] = centring
        return tuple(modes)
