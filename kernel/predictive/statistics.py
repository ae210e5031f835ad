"""The named statistics of predictive checks. A new one is one entry in `STATISTICS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices


class Grouping:
    """Rows by label, each label's in their own order. Rows whose code is -1 belong to none."""

    def __init__(self, codes: Indices) -> None:
        order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
        self.present, self.starts, self.sizes = np.unique(
            codes[order], return_index=True, return_counts=True
        )
        self.order = None if np.array_equal(order, np.arange(len(codes))) else order


class Sample:
    """Data sets, one in each row of `values`. Its figures are (data sets, groups)."""

    def __init__(
        self, values: Floats, grouping: Grouping | None = None, past: Sample | None = None
    ) -> None:
        order = grouping.order if grouping else None
        self.values = values if order is None else values.take(order, axis=1)
        self.starts = grouping.starts if grouping else np.zeros(1, dtype=np.int64)
        self.sizes = grouping.sizes if grouping else np.array([values.shape[1]])
        # What each row's predecessors were, where a replicate is drawn given the observed past.
        self.past = past

    def total(self, values: Floats | Flags) -> Floats:
        return np.add.reduceat(values, self.starts, axis=1, dtype=np.float64)

    def products(self, first: Floats, second: Floats) -> Floats:
        if len(self.sizes) > 1:
            return self.total(first * second)
        # Not BLAS, whose threads would compete with the chains.
        sums: Floats = np.einsum("...i,...i->...", first, second)
        return sums[:, None]

    @cached_property
    def mean(self) -> Floats:
        return self.total(self.values) / self.sizes

    @cached_property
    def deviations(self) -> Floats:
        mean = self.mean.repeat(self.sizes, axis=1) if len(self.sizes) > 1 else self.mean
        return self.values - mean

    @cached_property
    def squares(self) -> Floats:
        return self.deviations * self.deviations

    @cached_property
    def sum_of_squares(self) -> Floats:
        return self.products(self.deviations, self.deviations)


class Feature(Enum):
    """What a statistic measures, which decides the advice. Earlier ones explain later ones."""

    SPREAD = auto()
    ZEROS = auto()
    DEPENDENCE = auto()
    CURVATURE = auto()
    TAILS = auto()
    SKEW = auto()
    LOWEST = auto()
    HIGHEST = auto()
    GROUPS = auto()
    LEVEL = auto()
    OTHER = auto()


class Basis(Enum):
    """What a statistic is taken of. All but the outcomes differ from draw to draw."""

    OUTCOMES = auto()
    RESIDUALS = auto()
    # Residuals, weighted by how far each row's linear predictor is from the middle.
    BENDS = auto()


@dataclass(frozen=True)
class Statistic:
    feature: Feature
    of: Callable[[Sample], Floats]
    basis: Basis = Basis.OUTCOMES
    # One figure from all the groups, in place of one for each.
    across_groups: bool = False


def _variance(x: Sample) -> Floats:
    return x.sum_of_squares / (x.sizes - 1)


def _skew(x: Sample) -> Floats:
    return x.products(x.squares, x.deviations) * np.sqrt(x.sizes) / x.sum_of_squares**1.5


def _kurtosis(x: Sample) -> Floats:
    return x.products(x.squares, x.squares) * x.sizes / x.sum_of_squares**2


def _lag1(x: Sample) -> Floats:
    past = x.past or x
    previous = np.roll(past.deviations, 1, axis=1)
    previous[:, x.starts] = 0
    return x.products(x.deviations, previous) / np.sqrt(x.sum_of_squares * past.sum_of_squares)


def _zeros(x: Sample) -> Floats:
    return x.total(x.values == 0)


def _zero_index(x: Sample) -> Floats:
    """About 0 for a Poisson of any rate, so a fitted rate cannot absorb extra zeros."""
    return x.mean + np.log((_zeros(x) + 0.5) / x.sizes)


def _zero_share(x: Sample) -> Floats:
    """Among counts up to 2. A fitted dispersion absorbs extra zeros, but adds ones and twos too."""
    return _zeros(x) / np.maximum(x.total(x.values <= 2), 1)


def _spread(x: Sample) -> Floats:
    return np.sqrt(_variance(Sample(x.mean)))


STATISTICS = {
    "mean": Statistic(Feature.LEVEL, lambda x: x.mean),
    "var": Statistic(Feature.SPREAD, _variance),
    "sd": Statistic(Feature.SPREAD, lambda x: np.sqrt(_variance(x))),
    "min": Statistic(Feature.LOWEST, lambda x: np.minimum.reduceat(x.values, x.starts, axis=1)),
    "max": Statistic(Feature.HIGHEST, lambda x: np.maximum.reduceat(x.values, x.starts, axis=1)),
    "zeros": Statistic(Feature.ZEROS, _zeros),
    "zero_index": Statistic(Feature.ZEROS, _zero_index),
    "zero_share": Statistic(Feature.ZEROS, _zero_share),
    "skew": Statistic(Feature.SKEW, _skew),
    "kurtosis": Statistic(Feature.TAILS, _kurtosis),
    "lag1": Statistic(Feature.DEPENDENCE, _lag1),
    "spread": Statistic(Feature.GROUPS, _spread, across_groups=True),
    "dispersion": Statistic(
        Feature.SPREAD, lambda x: x.products(x.values, x.values) / x.sizes, Basis.RESIDUALS
    ),
    "residual_skew": Statistic(Feature.SKEW, _skew, Basis.RESIDUALS),
    "residual_kurtosis": Statistic(Feature.TAILS, _kurtosis, Basis.RESIDUALS),
    "curvature": Statistic(Feature.CURVATURE, lambda x: x.mean, Basis.BENDS),
    "residual_lag1": Statistic(Feature.DEPENDENCE, _lag1, Basis.RESIDUALS),
}
