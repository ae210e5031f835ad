"""What the search for modes finds."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.samplers.metric import Metric, coloured, inverse, log_volume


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
    # The height at which its first climb ended, in the search's own coordinates.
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
    # Where the density jumps, modes are too many to list. This is a normal over all of them.
    outline: Mode | None = None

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
