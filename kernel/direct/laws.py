"""Closed-form distributions, one for each place."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.direct.posterior import CURVE_POINTS, plotted_range
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.distributions.wrappers.truncated import quantile
from bayesdeck.kernel.graph.expression import Axis, data


class Law(ABC):
    @property
    @abstractmethod
    def mean(self) -> Floats: ...

    @property
    @abstractmethod
    def sd(self) -> Floats: ...

    @property
    def mode(self) -> Floats:
        return np.full_like(self.mean, np.nan)

    @abstractmethod
    def quantile(self, level: float | Floats) -> Floats: ...

    @abstractmethod
    def below(self, x: Floats) -> Floats:
        """P(X < x)."""

    @abstractmethod
    def above(self, x: Floats) -> Floats:
        """P(X > x)."""

    def atom(self, x: Floats) -> Floats:
        """P(X = x)."""
        return np.zeros_like(x)

    def curves(self) -> tuple[Floats, Floats]:
        """Each density is a mean over a short span, so it is finite where the true one is not."""
        edges = np.linspace(*plotted_range(self.quantile), CURVE_POINTS + 1)
        density = np.diff(self.below(edges), axis=0) / np.diff(edges, axis=0)
        return (edges[1:] + edges[:-1]) / 2, density


@dataclass(frozen=True, eq=False)
class Beta(Law):
    a: Floats
    b: Floats

    @property
    def mean(self) -> Floats:
        return self.a / (self.a + self.b)

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.a * self.b / (self.a + self.b + 1)) / (self.a + self.b)

    @property
    def mode(self) -> Floats:
        a, b = self.a, self.b
        at_an_end = np.where((a < b) & (b >= 1), 0.0, np.where((b < a) & (a >= 1), 1.0, np.nan))
        return np.where((a > 1) & (b > 1), (a - 1) / (a + b - 2), at_an_end)

    def quantile(self, level: float | Floats) -> Floats:
        return np.asarray(special.betaincinv(self.a, self.b, level))

    def below(self, x: Floats) -> Floats:
        return np.asarray(special.betainc(self.a, self.b, np.clip(x, 0, 1)))

    def above(self, x: Floats) -> Floats:
        return np.asarray(special.betaincc(self.a, self.b, np.clip(x, 0, 1)))


@dataclass(frozen=True, eq=False)
class Gamma(Law):
    shape: Floats
    rate: Floats

    @property
    def mean(self) -> Floats:
        return self.shape / self.rate

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.shape) / self.rate

    @property
    def mode(self) -> Floats:
        return np.maximum(self.shape - 1, 0) / self.rate

    def quantile(self, level: float | Floats) -> Floats:
        return np.asarray(special.gammaincinv(self.shape, level) / self.rate)

    def below(self, x: Floats) -> Floats:
        return np.asarray(special.gammainc(self.shape, self.rate * np.maximum(x, 0)))

    def above(self, x: Floats) -> Floats:
        return np.asarray(special.gammaincc(self.shape, self.rate * np.maximum(x, 0)))


@dataclass(frozen=True, eq=False)
class Normal(Law):
    """With a scale of 0, a known number."""

    location: Floats
    scale: Floats

    @property
    def mean(self) -> Floats:
        return self.location

    @property
    def sd(self) -> Floats:
        return self.scale

    @property
    def mode(self) -> Floats:
        return self.location

    def quantile(self, level: float | Floats) -> Floats:
        return self.location + np.where(self.scale == 0, 0, self.scale * special.ndtri(level))

    def below(self, x: Floats) -> Floats:
        return _share((x - self.location) / self.scale)

    def above(self, x: Floats) -> Floats:
        return _share((self.location - x) / self.scale)

    def atom(self, x: Floats) -> Floats:
        return np.asarray((self.scale == 0) & (x == self.location), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Counts(Law):
    """A predictive distribution, whose arguments are data on `axis`."""

    distribution: Distribution
    variance: Floats
    axis: Axis

    @property
    def mean(self) -> Floats:
        return self.distribution.mean().value

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.variance)

    def quantile(self, level: float | Floats) -> Floats:
        # A level that the CDF reaches exactly must not be missed by rounding.
        return quantile(self.distribution, np.full(self.axis.size, level * (1 - 1e-12)))

    def below(self, x: Floats) -> Floats:
        return np.exp(self.distribution.log_below(data(_whole(x), self.axis)).value)

    def above(self, x: Floats) -> Floats:
        return np.exp(self.distribution.log_sf(data(_whole(x), self.axis)).value)

    def atom(self, x: Floats) -> Floats:
        return np.exp(self.distribution.log_atom(data(_whole(x), self.axis)).value)


@dataclass(frozen=True, eq=False)
class Scaled(Law):
    """offset + factor · X, where no factor is 0."""

    law: Law
    offset: Floats
    factor: Floats

    @property
    def mean(self) -> Floats:
        return self.offset + self.factor * self.law.mean

    @property
    def sd(self) -> Floats:
        return np.abs(self.factor) * self.law.sd

    @property
    def mode(self) -> Floats:
        return self.offset + self.factor * self.law.mode

    def quantile(self, level: float | Floats) -> Floats:
        own_level = np.where(self.factor > 0, level, 1 - level)
        return self.offset + self.factor * self.law.quantile(own_level)

    def below(self, x: Floats) -> Floats:
        return self._tail(x, self.factor > 0)

    def above(self, x: Floats) -> Floats:
        return self._tail(x, self.factor < 0)

    def atom(self, x: Floats) -> Floats:
        return self.law.atom((x - self.offset) / self.factor)

    def _tail(self, x: Floats, lower: Flags) -> Floats:
        x = (x - self.offset) / self.factor
        if lower.all():
            return self.law.below(x)
        return np.where(lower, self.law.below(x), self.law.above(x))


def _share(z: Floats) -> Floats:
    """Φ(z). A known number has no mass to either side of itself, where z is 0 / 0."""
    return np.asarray(np.nan_to_num(special.ndtr(z)))


def _whole(x: Floats) -> Floats:
    """Solving `count / 20 >= 0.9` for the count leaves 18 off by a rounding error."""
    return np.where(np.abs(x - np.rint(x)) <= 1e-13 * np.abs(x), np.rint(x), x)
