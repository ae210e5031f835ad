"""One run of chains, a batch at a time. How the draws are cut into batches changes none of them."""

from collections.abc import Callable, Mapping

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.draws import Draws, tabulate
from bayesdeck.kernel.graph.evaluate import blocks
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.samplers.chains import Chains, MetropolisChains, NutsChains, Settings, State
from bayesdeck.kernel.samplers.climber import Climber
from bayesdeck.kernel.samplers.fisher import leading_coordinates
from bayesdeck.kernel.samplers.metric import coloured, diagonal_metric
from bayesdeck.kernel.samplers.modes import Search
from bayesdeck.kernel.samplers.record import GRADIENTS, RECORD_SIZE
from bayesdeck.kernel.samplers.starts import NoStartError, around, in_a_neck, is_valid, with_given
from bayesdeck.kernel.samplers.streams import Purpose, set_stream_state, stream, stream_state
from bayesdeck.kernel.samplers.survey import Survey
from bayesdeck.kernel.samplers.tape import Tape
from bayesdeck.kernel.samplers.warmup import Warmup
from bayesdeck.kernel.samplers.workers import Workers
from bayesdeck.kernel.simulate import draw_unknowns

LONG_WARMUP = 1000
_MOST_BATCH_NUMBERS = 2_000_000
_SETTLED = "settled_"


class BadStartError(NoStartError):
    """The starts that were given have no finite density."""


def search(
    density: Density, settings: Settings, workers: Workers, breathe: Callable[[], None]
) -> Survey:
    rng = stream(settings.seed, Purpose.SEARCH)
    climber = Climber(density, leading_coordinates(density, settings.metric), rng, workers, breathe)
    return Search(density, climber, rng).run()


class Sampler:
    def __init__(
        self,
        method: str,
        density: Density,
        settings: Settings,
        survey: Survey,
        workers: Workers,
        given_starts: Mapping[Expr, Floats],
    ) -> None:
        self.density, self.survey, self.workers = density, survey, workers
        # A mode is a poor guide on a slope, and in a funnel it lies in the neck.
        self._in_funnel = survey.outline is None and in_a_neck(density, survey)
        self._guided = not (self._in_funnel or len(survey.footholds))
        self._placed = bool(given_starts)
        starts = self._starts(settings, given_starts)
        self.chains = _chains_for(method)(density, settings, survey, starts)
        if self._in_funnel and self.chains.learns_metric:
            self.chains.metric = diagonal_metric(np.ones(density.size))
        self.gradients = survey.gradients
        # The chains as the last warm-up left them.
        self._settled: State = {}
        self.begin(0, self.chains.usual_acceptance())

    def usual_warmup(self) -> int:
        if isinstance(self.chains, MetropolisChains) and self.chains.learns_from_draws:
            return 4 * LONG_WARMUP
        if not isinstance(self.chains, NutsChains):
            return LONG_WARMUP
        if not self._guided or self.density.funnelled:
            return 500
        return 300 if self.density.hierarchical or self.density.size > 40 else 200

    def begin(self, warmup: int, wanted_acceptance: float) -> None:
        """Drop all draws, and warm up anew from where the last warm-up ended.

        So the new draws do not depend on how many were dropped, and a run that is extended later
        makes the same ones as a run that was that long from the start.
        """
        if self._settled:
            self.chains.restore(self._settled)
        self._settled = {}
        self._predictions = stream(self.chains.settings.seed, Purpose.PREDICTION)
        count, width = self.chains.settings.chains, self.density.model.width
        self.wanted_acceptance = wanted_acceptance
        self.warmup = Warmup(self.chains, warmup, self._guided)
        self.warm_values, self.warm_records = Tape(count, width), Tape(count, RECORD_SIZE)
        self.values, self.records = Tape(count, width), Tape(count, RECORD_SIZE)
        self.warm_values.reserve(warmup)
        self.warm_records.reserve(warmup)
        # Kept draws near each mode.
        self.visits = np.zeros(len(self.survey.modes), dtype=np.int64)

    @property
    def warming(self) -> bool:
        return self.warmup.done < self.warmup.length

    @property
    def draws(self) -> Draws:
        return Draws(self.density.model, self.values.rows)

    def advance(self, most: int, goal: int) -> int:
        """Up to `most` iterations towards `goal` kept draws. Gives how many were made."""
        warming = self.warming
        room = self.warmup.room() if warming else goal - self.values.length
        count = min(most, room, max(1, _MOST_BATCH_NUMBERS // self.chains.positions.size))
        if not warming and not self._settled:
            self._settled = self.chains.state()
        wanted = self.wanted_acceptance if warming else 0.0
        deepest = self.chains.settings.max_depth
        self.chains.depth = min(deepest, self.warmup.depth or deepest)
        positions, records = self.chains.advance(count, wanted, self.workers)
        self.gradients += int(records[..., GRADIENTS].sum())
        if warming:
            self._tabulate(positions, self.warm_values)
            self.warm_records.append(records)
            self.gradients += self.warmup.take(np.ascontiguousarray(positions), self.workers)
            return count
        self.values.reserve(goal)
        self.records.reserve(goal)
        self._tabulate(positions, self.values)
        self.records.append(records)
        if len(self.visits) > 1:
            nearest = self.survey.nearest(positions).ravel()
            self.visits += np.bincount(nearest, minlength=len(self.visits))
        return count

    def strayed(self) -> bool:
        """Whether given starts have kept every draw far from the largest mode."""
        density, mode, draws = self.density, self.survey.modes[0], self.draws
        if not (self._placed and self._guided):
            return False
        learnt = density.centring.copy()
        density.centring[:] = mode.centring
        positions = density.positions_of(draws.bindings(slice(None, None, draws.count // 200 | 1)))
        density.centring[:] = learnt
        distances = (coloured(mode.whitener, positions - mode.position) ** 2).sum(axis=1)
        return not (distances < 4 * density.size + 10).any()

    def _tabulate(self, positions: Floats, tape: Tape) -> None:
        model, (count, chains, size) = self.density.model, positions.shape
        predicted = self._predicted(positions, tape is self.values)
        pieces = list(blocks(count, chains * size))

        def fill(piece: int) -> None:
            part = pieces[piece]
            points = positions[part].reshape(-1, size)
            unknowns = self.density.unknowns_at(points)
            unknowns |= {s: drawn[part].reshape(len(points), -1) for s, drawn in predicted.items()}
            rows[part] = tabulate(model, unknowns, len(points)).reshape(-1, chains, model.width)

        with tape.appending(count) as rows:
            self.workers.each(fill, len(pieces), 100 * positions.size)

    def _predicted(self, positions: Floats, kept: bool) -> dict[Expr, Floats]:
        model, (count, chains, size) = self.density.model, positions.shape
        shapes = {
            unknown.symbol: (count, chains, unknown.symbol.size) for unknown in model.predicted
        }
        predicted = {symbol: np.full(shape, np.nan) for symbol, shape in shapes.items()}
        if kept and predicted:
            unknowns = self.density.unknowns_at(positions.reshape(-1, size))
            # A draw at a time, so that the generator's use does not depend on the batch.
            for draw in range(count):
                given = {s: rows[draw * chains :][:chains] for s, rows in unknowns.items()}
                drawn = draw_unknowns(model, model.predicted, given, self._predictions, chains)
                for symbol, values in predicted.items():
                    values[draw] = drawn[symbol]
        return predicted

    def _starts(self, settings: Settings, given: Mapping[Expr, Floats]) -> Floats:
        density, modes = self.density, self.survey.modes
        rng = stream(settings.seed, Purpose.SEARCH, 1)
        starts = np.empty((settings.chains, density.size))
        for number, mode in enumerate(modes[: settings.chains]):
            part = starts[number :: len(modes)]
            part[:] = around(density, np.tile(mode.position, (len(part), 1)), mode.metric, rng)
        if len(footholds := self.survey.footholds):
            centres = footholds[np.arange(settings.chains) % len(footholds)]
            starts = around(density, centres, modes[0].metric, rng)
        if self._in_funnel:
            unknowns = density.unknowns_at(starts)
            density.centring[:] = 0
            starts = density.positions_of(unknowns)
            free = rng.uniform(-2, 2, starts.shape)
            starts = np.where(is_valid(density, free)[:, None], free, starts)
        if given:
            starts = with_given(density, starts, given)
            if not (valid := is_valid(density, starts)).all():
                raise BadStartError(starts[~valid][:1])
        return starts

    def state(self) -> State:
        own = {
            "centring": self.density.centring.copy(),
            "prediction_generator": stream_state(self._predictions),
            "wanted_acceptance": np.array(self.wanted_acceptance),
            "gradients": np.array(self.gradients),
            "visits": self.visits.copy(),
        }
        settled = {_SETTLED + name: part for name, part in self._settled.items()}
        return own | settled | self.chains.state() | self.warmup.state()

    def series(self) -> dict[str, Floats]:
        return {name: tape.rows for name, tape in self._tapes().items()}

    def restore(self, state: State, series: Mapping[str, Floats]) -> None:
        self.begin(int(state["warmup"][0]), float(state["wanted_acceptance"]))
        self.chains.restore(state)
        self.warmup.restore(state)
        self._settled = {
            name.removeprefix(_SETTLED): part
            for name, part in state.items()
            if name.startswith(_SETTLED)
        }
        self.density.centring[:] = state["centring"]
        set_stream_state(self._predictions, state["prediction_generator"])
        self.gradients, self.visits = int(state["gradients"]), np.array(state["visits"])
        for name, tape in self._tapes().items():
            tape.append(series[name])

    def _tapes(self) -> dict[str, Tape]:
        return {
            "values": self.values,
            "records": self.records,
            "warm_values": self.warm_values,
            "warm_records": self.warm_records,
        }


def _chains_for(method: str) -> type[Chains]:
    if method == "tempering":
        from bayesdeck.kernel.samplers.tempering import TemperedChains

        return TemperedChains
    return MetropolisChains if method == "metropolis" else NutsChains
