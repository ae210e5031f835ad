"""One outcome's statistics, gathered replicate by replicate."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.evaluate import Bindings
from bayesdeck.kernel.graph.model import Observation
from bayesdeck.kernel.predictive.replicates import Replicates, Replication
from bayesdeck.kernel.predictive.statistics import Basis, Grouping, Sample
from bayesdeck.scenarios.assessment.checks.plan import Named, Planned


class Measured(NamedTuple):
    """A block of (replicates, figures). The data's own figure may depend on the draw too."""

    replicated: Floats
    observed: Floats
    # Each replicate's mean, whatever checks are planned.
    means: Floats


class Tally:
    def __init__(self, observation: Observation, planned: Sequence[Planned], lagged: bool) -> None:
        self.observation, self.planned = observation, planned
        self.replication = Replication(observation)
        self.outcome = np.atleast_2d(observation.outcome.value)
        self.has_values = not np.isnan(self.outcome).any()
        self._lagged = lagged
        self._data = cache(lambda grouping: Sample(self.outcome, grouping))
        self._fixed: dict[Planned, Floats] = {}
        self.blocks: list[Measured] = []

    @property
    def means(self) -> Floats:
        return np.concatenate([block.means for block in self.blocks])

    @property
    def wild(self) -> int:
        """Replicates that hold a value too large for a number, or none at all."""
        return int(np.count_nonzero(~np.isfinite(self.means)))

    def measure(self, unknowns: Bindings, replicates: Replicates) -> Measured:
        """Several threads may call this at once."""
        count = len(replicates.values)

        @cache
        def derived(basis: Basis) -> list[Floats]:
            derive = self.replication.bends if basis is Basis.BENDS else self.replication.residuals
            return derive(replicates.arguments, replicates.values, self.outcome)

        @cache
        def samples(basis: Basis, grouping: Grouping | None) -> tuple[Sample, Sample]:
            if basis is not Basis.OUTCOMES:
                return Sample(derived(basis)[0], grouping), Sample(derived(basis)[1], grouping)
            data = self._data(grouping)
            return Sample(replicates.values, grouping, data if self._lagged else None), data

        def figures(check: Planned) -> Sequence[Floats]:
            if not isinstance(check, Named):
                return [
                    check.evaluator({**unknowns, self.observation.replicate: values})[0]
                    for values in (replicates.values, self.outcome)
                ]
            replicated, data = samples(check.statistic.basis, check.grouping)
            if check.statistic.basis is not Basis.OUTCOMES:
                return check.statistic.of(replicated), check.statistic.of(data)
            if check not in self._fixed:
                self._fixed[check] = check.statistic.of(data)
            return check.statistic.of(replicated), self._fixed[check]

        widths = [1 if check.labels is None else len(check.labels) for check in self.planned]
        replicated, observed = np.empty((2, count, sum(widths)))
        with np.errstate(all="ignore"):
            start = 0
            for check, width in zip(self.planned, widths, strict=True):
                span = slice(start, start + width)
                replicated[:, span], observed[:, span] = figures(check)
                start += width
            means = samples(Basis.OUTCOMES, None)[0].mean
        return Measured(replicated, observed if self.has_values else observed + np.nan, means)

    def figures(self) -> tuple[Floats, Floats]:
        """The replicates' statistics and the data's, each as (figures, replicates)."""
        replicated, observed, _ = zip(*self.blocks, strict=True)
        return np.concatenate(replicated).T, np.concatenate(observed).T

    def names(self) -> list[tuple[Planned, str]]:
        """Each figure's check, and its own name."""
        return [
            (check, check.name if label is None else f"{check.name}[{label}]")
            for check in self.planned
            for label in ([None] if check.labels is None else check.labels)
        ]
