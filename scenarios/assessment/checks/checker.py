"""A run's predictive checks, kept up to date as draws arrive."""

from collections.abc import Callable
from itertools import islice, takewhile

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.predictive.heap import reuse_freed_memory
from bayesdeck.kernel.predictive.p_values import beyond_all, holm, mid_p, resolves
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.kernel.samplers.workers import Workers
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.assessment.checks.advice import check_findings
from bayesdeck.scenarios.assessment.checks.plan import plan
from bayesdeck.scenarios.assessment.checks.sketch import Sampled, Sketch
from bayesdeck.scenarios.assessment.checks.tally import Measured, Tally
from bayesdeck.scenarios.results.checks import Check, OutcomeChecks
from bayesdeck.scenarios.results.findings import Finding

MOST_REPLICATES = 1000
_FIRST_DRAWS = 1000
# So many replicates, if they hold no more than so many values. The more rows there are, the
# further a misfit stands from the replicates, and the fewer of them show it.
_BUDGETS = ((MOST_REPLICATES, 4_000_000), (100, 10_000_000))
_FEWEST_REPLICATES = 40
# Checks that a user asked for by name may cost this much more.
_NAMED_ALLOWANCE = 10
_BLOCK_VALUES = 1 << 17
_BLOCK_REPLICATES = 125
_BLOCKS_A_WORKER = 4
_OPERATIONS_A_VALUE = 30


class Checker:
    """Each replicate has a set draw and block, and each block a generator of its own.

    So the result depends neither on how the draws arrived nor on the number of workers.
    """

    def __init__(
        self, analysis: Analysis, seed: int, prior: bool = False, workers: int | None = None
    ) -> None:
        self._seed, self._workers = seed, Workers(workers)
        self._settings, self._prior = analysis.scenario.sampler, prior
        self._tallies = [
            Tally(observation, planned, analysis.uses_lag)
            for observation, planned in plan(analysis, prior).items()
        ]
        rows = sum(tally.replication.rows for tally in self._tallies)
        allowance = _NAMED_ALLOWANCE if analysis.scenario.checks else 1
        afforded = (min(most, allowance * values // max(rows, 1)) for most, values in _BUDGETS)
        self._wanted = max(_FEWEST_REPLICATES, *afforded)
        reuse_freed_memory()
        widest = max((tally.replication.widest for tally in self._tallies), default=1)
        self._block = min(max(_BLOCK_VALUES // widest, 1), _BLOCK_REPLICATES)
        self._sketches = [Sketch(analysis, tally, seed, prior) for tally in self._tallies]
        self._operations = self._block * rows * _OPERATIONS_A_VALUE
        self._planned: Indices = np.empty(0, dtype=np.int64)
        self._done = 0
        self._results: tuple[OutcomeChecks, ...] | None = ()

    def update(self, draws: Draws, breathe: Callable[[], None] = lambda: None) -> None:
        if not self._tallies or not draws.count:
            return
        places = self._places(draws)
        if not np.array_equal(places, self._planned):
            self._planned, self._done, self._results = places, 0, ()
            for tally, sketch in zip(self._tallies, self._sketches, strict=True):
                tally.blocks.clear()
                sketch.begin(len(places))
        spans = [slice(at, at + self._block) for at in range(self._done, len(places), self._block)]
        ready = list(takewhile(lambda span: places[span].max() < draws.count, spans))
        step = _BLOCKS_A_WORKER * self._workers.count
        for start in range(0, len(ready), step):
            breathe()
            self._add(draws, places, ready[start : start + step])

    def _add(self, draws: Draws, places: Indices, spans: list[slice]) -> None:
        unknowns = [draws.bindings(places[span]) for span in spans]

        def replicate(block: int) -> list[tuple[Measured, Sampled | None]]:
            span, given, found = spans[block], unknowns[block], []
            rng = stream(self._seed, Purpose.CHECKS, span.start)
            for tally, sketch in zip(self._tallies, self._sketches, strict=True):
                replicates = tally.replication.draw(rng, given, len(places[span]))
                found.append((tally.measure(given, replicates), sketch.sample(span, replicates)))
            return found

        blocks = self._workers.each(replicate, len(spans), len(spans) * self._operations)
        for span, given, found in zip(spans, unknowns, blocks, strict=True):
            for tally, sketch, pair in zip(self._tallies, self._sketches, found, strict=True):
                tally.blocks.append(pair[0])
                sketch.add(given, len(places[span]), pair[1])
            self._done += len(places[span])
        self._results = None

    def results(self) -> tuple[OutcomeChecks, ...]:
        if self._results is None:
            checks = iter(self._checks())
            self._results = tuple(
                sketch.drawn_beside(tuple(islice(checks, len(tally.names()))))
                for tally, sketch in zip(self._tallies, self._sketches, strict=True)
            )
        return self._results

    def findings(self) -> tuple[Finding, ...]:
        return tuple(
            finding
            for tally, result in zip(self._tallies, self.results(), strict=False)
            for finding in check_findings(tally, result.checks, self._prior)
        )

    def _places(self, draws: Draws) -> Indices:
        """Pooled draws that take the chains in turn, evenly through at least half of each.

        They move whenever the run doubles, as a slow chain's first draws cover little of it.
        """
        length, chains, _ = draws.values.shape
        if length >= _FIRST_DRAWS:
            length = _FIRST_DRAWS << (length // _FIRST_DRAWS).bit_length() - 1
        elif not self._prior:
            settings = self._settings
            total = (settings.draws or _FIRST_DRAWS) * settings.chains
            length = min(total // chains, _FIRST_DRAWS)
        each = np.arange(min(self._wanted, length * chains))
        places: Indices = each * length // len(each) * chains + each % chains
        return places

    def _checks(self) -> list[Check]:
        names = [name for tally in self._tallies for _, name in tally.names()]
        replicated, observed = map(
            np.concatenate, zip(*(tally.figures() for tally in self._tallies), strict=True)
        )
        p = mid_p(replicated, observed)
        smaller = np.minimum(p, 1 - p)
        if not resolves(self._done, int(np.count_nonzero(~np.isnan(p)))):
            for row in np.flatnonzero(smaller == 0):
                sign = 1 if p[row] == 0 else -1
                smaller[row] = beyond_all(sign * (replicated[row] - observed[row]))
                p[row] += sign * smaller[row]
        low, high = _ordered_at(replicated, (0.025, 0.975))
        (own,) = _ordered_at(observed, (0.5,))
        figures = zip(own.tolist(), replicated, low.tolist(), high.tolist(), strict=True)
        tests = zip(p.tolist(), holm(2 * smaller).tolist(), strict=True)
        return [Check(n, *f, *t) for n, f, t in zip(names, figures, tests, strict=True)]


def _ordered_at(rows: Floats, probabilities: tuple[float, ...]) -> Floats:
    """Quantiles of each row's defined values, each one of those values."""
    last = np.maximum(np.count_nonzero(~np.isnan(rows), axis=1) - 1, 0)
    places = np.rint(np.outer(probabilities, last)).astype(np.int64)
    return np.sort(rows, axis=1)[np.arange(len(rows)), places]
