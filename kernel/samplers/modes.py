"""The search for modes, which gives chains their starts and their first metric."""

from dataclasses import replace

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.samplers.climber import COSTLY_GRADIENT, Climber
from bayesdeck.kernel.samplers.leads import mirrored, rescaled, scanned, unrestrained
from bayesdeck.kernel.samplers.outline import outlined
from bayesdeck.kernel.samplers.starts import is_valid, scattered, valid_scattered
from bayesdeck.kernel.samplers.survey import Mode, Survey

# A mode with less of the mass than this is left out.
REAL_MASS = 1e-3
MOST_MODES = 24
# Chains cross a dip of less than this many nats by themselves.
_BARRIER = 3.0
_ALONG_A_PATH = np.array([0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97])[:, None]
_ABOUT_AS_HIGH = 10.0
_MOST_WEIGHED_SIZE = 20
_MOST_ROUNDS = 8


class Search:
    """Climbs from dispersed starts, at first in non-centred coordinates, where τ → 0 is no spike.

    Those favour a large τ, however. So the search goes on under the first summit's centring, in
    which the height is close to the marginal density of the shared unknowns.
    """

    def __init__(self, density: Density, climber: Climber, rng: np.random.Generator) -> None:
        self._density, self._climber, self._rng = density, climber, rng
        self._starts = 0
        self._frame = np.zeros_like(density.centring)
        # The ends of climbs that were looked into, with their heights, and the modes among them.
        self._seen: list[tuple[Floats, float]] = []
        self._modes: list[Mode] = []
        # Whether a cheap climb has ended apart from the others, however low.
        self._rugged = False

    def run(self) -> Survey:
        density, climber = self._density, self._climber
        count = 16 if density.operations < COSTLY_GRADIENT else 8
        density.centring[:] = self._frame
        self._explore(valid_scattered(density, self._rng, count))
        self._explore(mirrored(density, self._seen[0][0]))
        if not density.learns_centring:
            self._search_on(count)
        elif summits := self._with_real_mass():
            self._reframe(summits[0].centring)
            self._explore(rescaled(density, self._highest()[0]))
            self._search_on(count)

        high = sorted(self._modes, key=lambda mode: -mode.climbed)
        high = [mode for mode in high if mode.climbed > high[0].climbed - _ABOUT_AS_HIGH]
        if not all(mode.summit for mode in high):
            footholds = np.array([climber.position_under(high[0].centring, m) for m in high])
            outline = outlined(density, climber, high[0], footholds, self._rng)
            return Survey((high[0],), self._starts, climber.gradients, False, footholds, outline)
        if len(self._modes) > 1 and density.size <= _MOST_WEIGHED_SIZE:
            self._modes = [climber.weighed(mode) for mode in self._modes]
        real = self._with_real_mass()
        centring = np.mean([mode.centring for mode in real], axis=0)
        modes = tuple(climber.recentred(mode, centring) for mode in real)
        density.centring[:] = centring
        return Survey(modes, self._starts, climber.gradients, len(real) >= MOST_MODES)

    def _search_on(self, count: int) -> None:
        """Until the highest end leads to no higher one, and a wide search finds nothing new."""
        density, climber = self._density, self._climber
        for _ in range(_MOST_ROUNDS):
            (best, height), known = self._highest(), len(self._with_real_mass())
            leads = [scanned(density, climber, best, self._rng, self._rugged)]
            leads += [unrestrained(density, climber, best)] if density.plain.any() else []
            if self._rugged or known > 1:
                leads += [scattered(density, self._rng, 4 * count + 8 * known)]
                leads += [mirrored(density, best)]
            self._explore(np.vstack(leads))
            found = len(self._with_real_mass())
            if found >= MOST_MODES or (found <= known and self._highest()[1] < height + 1):
                return

    def _highest(self) -> tuple[Floats, float]:
        return max(self._seen, key=lambda seen: seen[1])

    def _reframe(self, centring: Floats) -> None:
        self._frame = centring
        positions = np.array([self._climber.position_under(centring, m) for m in self._modes])
        heights = np.nan_to_num(self._climber.evaluate(positions)[0], nan=-np.inf)
        self._seen = list(zip(positions, heights, strict=True))
        self._modes = [replace(m, climbed=h) for m, h in zip(self._modes, heights, strict=True)]

    def _explore(self, starts: Floats) -> None:
        density = self._density
        starts = starts[is_valid(density, starts)]
        self._starts += len(starts)
        ends, heights = self._climber.climb(starts)
        unseen = np.ones(len(ends), dtype=bool)
        for seen in self._seen:
            unseen[unseen] = self._apart(*seen, ends[unseen], heights[unseen])
        while unseen.any() and len(self._seen) < 3 * MOST_MODES:
            best = np.flatnonzero(unseen)[heights[unseen].argmax()]
            cheap = not density.hierarchical and density.operations < 10 * COSTLY_GRADIENT
            self._rugged |= cheap and bool(self._seen)
            # No width could make up for being this much lower.
            highest = max((height for _, height in self._seen), default=-np.inf)
            if heights[best] < highest - 15 - 5 * min(density.size, 10) - density.size**0.5:
                break
            self._seen.append((ends[best], heights[best]))
            unseen[unseen] = self._apart(ends[best], heights[best], ends[unseen], heights[unseen])
            self._admit(replace(self._climber.polish(ends[best]), climbed=heights[best]))
            density.centring[:] = self._frame

    def _apart(self, position: Floats, height: float, others: Floats, heights: Floats) -> Flags:
        """Whether a valley lies on the straight way from `position` to each of the others."""
        paths = position + _ALONG_A_PATH * (others - position)[:, None]
        along = self._climber.evaluate(paths)[0].reshape(len(paths), len(_ALONG_A_PATH))
        along = np.nan_to_num(along, nan=-np.inf)
        dip = np.minimum(height, heights) - along.min(axis=1)
        # No step suits both a spike and its shoulder, however shallow the dip between them.
        spike = np.maximum(height - along[:, 0], heights - along[:, -1]) > _BARRIER
        return np.asarray(dip > np.where(spike, 0.05, _BARRIER))

    def _admit(self, mode: Mode) -> None:
        if self._modes:
            others = np.vstack(
                [self._climber.position_under(mode.centring, m) for m in self._modes]
            )
            heights = self._climber.evaluate(np.vstack([mode.position, others]))[0]
            apart = self._apart(mode.position, heights[0], others, heights[1:])
            if not apart.all():
                place = int(apart.argmin())
                twin = self._modes[place]
                better = max(twin, mode, key=lambda each: (each.summit, each.climbed))
                self._modes[place] = replace(better, climbed=max(twin.climbed, mode.climbed))
                return
        self._modes.append(mode)

    def _with_real_mass(self) -> list[Mode]:
        summits = sorted((m for m in self._modes if m.summit), key=lambda mode: -mode.log_mass)
        real = [m for m in summits if m.log_mass >= summits[0].log_mass + np.log(REAL_MASS)]
        return real[:MOST_MODES]
