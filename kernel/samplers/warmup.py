"""Warm-up: windows, at whose ends all chains pool what they saw into one centring and metric."""

from collections import deque

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.centring import Centring
from bayesdeck.kernel.samplers.chains import Chains, State
from bayesdeck.kernel.samplers.fisher import (
    fit_metric,
    leading_coordinates,
    metric_of_draws,
    rescaled,
)
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.kernel.samplers.workers import Workers

_FIRST_WINDOW = 30
_HURRIED_WINDOW, _MOST_HURRIED = 15, 120
_EARLY_DEPTH = 6
_MOST_WINDOW_NUMBERS = 10_000_000


def window_ends(length: int, hurried: int) -> list[int]:
    """Short windows up to `hurried`, some that double, then one in which only the step is tuned."""
    learning = length - max(length // 5, min(length // 2, 40))
    ends, width = list(range(0, hurried + 1, _HURRIED_WINDOW)), _FIRST_WINDOW
    while learning - ends[-1] >= 2.5 * width:
        ends.append(ends[-1] + width)
        width *= 2
    return sorted({*ends[1:], learning, length} - {0})


class Warmup:
    def __init__(self, chains: Chains, length: int, near: bool) -> None:
        """Chains that are not `near` the posterior outrun any metric, so they retune often."""
        self._chains, self.length = chains, length
        self._hurried = 0 if near else min(length // 4, _MOST_HURRIED)
        self._ends = window_ends(length, self._hurried)
        density, survey, count = chains.density, chains.survey, chains.settings.chains
        self._leading = leading_coordinates(density, chains.settings.metric)
        wanted = min(max(600, 6 * self._leading), _MOST_WINDOW_NUMBERS // density.size)
        self._most_kept = max(wanted, 2 * self._leading) // count + 1
        # Modes and outlines are placed under one centring, which must then stay.
        learns = density.learns_centring and len(survey.modes) == 1 and survey.outline is None
        self._centring = Centring(density) if learns else None
        self.done = 0
        self._window = deque[Floats](maxlen=self._most_kept)

    def room(self) -> int:
        """Iterations left in the present window."""
        return next(end for end in self._ends if end > self.done) - self.done

    @property
    def depth(self) -> int | None:
        """Under a first, rough metric, short trajectories teach as much as long ones."""
        return _EARLY_DEPTH if self.done < max(self._ends[:-2], default=0) else None

    def take(self, positions: Floats, workers: Workers) -> int:
        """Note a batch, and retune if it ends a window. Gives the gradients that this cost."""
        self.done += len(positions)
        self._window.extend(positions[-self._most_kept :])
        if self.done not in self._ends:
            return 0
        window = np.array(self._window)
        self._window.clear()
        self._chains.end_window()
        if self.done == self.length or not self._chains.learns_metric:
            return 0
        # The first draws are still on their way in from the starts.
        early = self.done <= max(self._ends[0], self._hurried)
        return self._retune(window[len(window) // 3 :] if early else window, workers)

    def _retune(self, window: Floats, workers: Workers) -> int:
        chains, density = self._chains, self._chains.density
        count = window.shape[1]
        points = window.reshape(-1, density.size)
        cost = len(points)
        if self._centring is not None:
            rng = stream(chains.settings.seed, Purpose.TUNING, self.done)
            probes = points[:: max(1, len(points) // self._centring.wanted_points - 1) | 1]
            points = self._centring.adopt(self._centring.measure(probes, rng), points)
            chains.positions = points[-count:].copy()
            cost += self._centring.gradients_for(len(probes))
        shares, operations = np.array_split(points, workers.count), len(points) * density.operations
        gradients = np.vstack(
            workers.each(lambda n: density.evaluate(shares[n])[1], len(shares), operations)
        )
        # The distance between modes, or between chains that have not met, is no part of a metric.
        several = len(chains.survey.modes) > 1
        places = chains.survey.nearest(points) if several else np.arange(len(points)) % count
        points, gradients = _centred(points, places), _centred(gradients, places)
        if chains.learns_from_draws:
            metric = metric_of_draws(points, self._leading == density.size)
        elif len(points) > 2 * self._leading:
            metric = fit_metric(points, gradients, self._leading)
        else:
            metric = rescaled(chains.metric, points, gradients)
        chains.metric = metric or chains.metric
        return cost

    def state(self) -> State:
        return {"warmup": np.array([self.length, self.done]), "window": np.array(self._window)}

    def restore(self, state: State) -> None:
        self.done = int(state["warmup"][1])
        self._window.extend(np.array(state["window"]))


def _centred(rows: Floats, places: Indices) -> Floats:
    members = (places == np.arange(places.max() + 1)[:, None]).astype(np.float64)
    with np.errstate(all="ignore"):
        means = members @ rows / members.sum(axis=1, keepdims=True)
        return np.asarray(rows - means[places])
