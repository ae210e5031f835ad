"""A bounded sample of one outcome's replicates, from which its pictures are drawn."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.kernel.distributions.wrappers import Censored
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator
from bayesdeck.kernel.graph.expression import Expr, symbols_in
from bayesdeck.kernel.predictive.replicates import Replicates
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.assessment.checks.pictures import overlay, reliability, survival
from bayesdeck.scenarios.assessment.checks.plan import is_binary
from bayesdeck.scenarios.assessment.checks.tally import Tally
from bayesdeck.scenarios.results.checks import Check, OutcomeChecks, Survival

_MOST_ROWS = 20_000
_VALUES = 100_000
_FEWEST_REPLICATES = 40
_VALUES_AT_MEAN = 10_000
_MOST_CURVES = 6


class Sampled(NamedTuple):
    """The part of a block that is kept, as (replicates, rows). What does not apply is None."""

    values: Floats
    censored: Flags | None
    chances: Floats | None


class Sketch:
    def __init__(self, analysis: Analysis, tally: Tally, seed: int, prior: bool) -> None:
        self._analysis, self._tally, self._seed, self._prior = analysis, tally, seed, prior
        self._likelihood = tally.observation.likelihood
        rng, rows = stream(seed, Purpose.SKETCH), tally.replication.rows
        self._rows: Indices | slice = slice(None)
        if rows > _MOST_ROWS:
            self._rows = np.sort(rng.choice(rows, _MOST_ROWS, replace=False))
        self._keeps: Flags = np.empty(0, dtype=np.bool_)
        self._observed = tally.outcome[0, self._rows] if tally.has_values else None
        binary = is_binary(self._likelihood) and rows > 1 and not prior
        self._chance = Evaluator([tally.replication.likelihood.mean()]) if binary else None
        self._seen = 0
        self._blocks: list[Sampled] = []
        self._sums: dict[Expr, Floats] = {
            unknown: np.zeros(unknown.size) for unknown in symbols_in(*self._likelihood.arguments)
        }

    def begin(self, replicates: int) -> None:
        kept = max(_VALUES // self._tally.replication.rows, _FEWEST_REPLICATES)
        # At random, as every nth replicate might come from the same chain.
        self._keeps = stream(self._seed, Purpose.SKETCH, 1).permutation(replicates) < kept
        self._keeps[0] = True
        self._seen, self._blocks = 0, []
        for total in self._sums.values():
            total.fill(0)

    def sample(self, span: slice, replicates: Replicates) -> Sampled | None:
        """`span` numbers the replicates. Several threads may call this at once."""
        keeps = self._keeps[span]
        if not keeps.any():
            return None

        def kept(whole: Floats) -> Floats:
            return np.broadcast_to(whole, replicates.values.shape)[:, self._rows][keeps]

        values, censored = kept(replicates.values), isinstance(self._likelihood, Censored)
        return Sampled(
            values,
            kept(replicates.uncensored) > values if censored else None,
            kept(self._chance(replicates.arguments)[0]) if self._chance else None,
        )

    def add(self, unknowns: Bindings, count: int, sampled: Sampled | None) -> None:
        self._seen += count
        if not self._prior:
            for unknown, total in self._sums.items():
                total += unknowns[unknown].sum(axis=0)
        if sampled:
            self._blocks.append(sampled)

    def drawn_beside(self, checks: tuple[Check, ...]) -> OutcomeChecks:
        values, observed = np.concatenate([block.values for block in self._blocks]), self._observed
        rows, discrete = self._tally.replication.rows, self._likelihood.discrete
        chances = [block.chances for block in self._blocks if block.chances is not None]
        calibration = None
        if chances and observed is not None:
            calibration = reliability(np.concatenate(chances).mean(axis=0), observed, values)
        return OutcomeChecks(
            self._tally.observation.name,
            checks,
            overlay(observed, values, self._at_mean(), discrete, rows),
            calibration,
            self._survival(values),
        )

    def _at_mean(self) -> Floats | None:
        if self._prior:
            return None
        count = max(1, _VALUES_AT_MEAN // self._tally.replication.rows)
        means = {unknown: total[None] / self._seen for unknown, total in self._sums.items()}
        rng = stream(self._seed, Purpose.AT_MEAN)
        return self._tally.replication.draw(rng, means, count).values[:, self._rows]

    def _survival(self, values: Floats) -> list[Survival]:
        likelihood, observed = self._likelihood, self._observed
        if not isinstance(likelihood, Censored) or observed is None:
            return []
        if likelihood.right is None or likelihood.left is not None:
            return []
        flags = np.broadcast_to(likelihood.right.value == 1, self._tally.replication.rows)
        censored = flags[self._rows]
        hidden = np.concatenate([b.censored for b in self._blocks if b.censored is not None])
        return [
            survival(label, observed[rows], censored[rows], values[:, rows], hidden[:, rows])
            for label, rows in self._curves.items()
        ]

    @cached_property
    def _curves(self) -> dict[str, Indices]:
        """The sampled rows by the first predictor that has few enough labels to draw apart."""
        assert self._observed is not None
        for column in self._analysis.predictors(self._tally.observation):
            codes, labels = self._analysis.groups(self._tally.observation, column)
            codes = codes[self._rows]
            present = np.unique(codes[codes >= 0])
            if 1 < len(present) <= _MOST_CURVES:
                return {f"{column} {labels[c]}": np.flatnonzero(codes == c) for c in present}
        return {"all": np.arange(len(self._observed))}
