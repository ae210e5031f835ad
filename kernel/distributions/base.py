"""What the rest of the kernel may ask of a distribution."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.evaluate import Bindings
from bayesdeck.kernel.graph.expression import Expr


class Distribution(ABC):
    """A distribution of one number, whose arguments may vary along one axis."""

    # A family's name in the model language, or a wrapper's.
    name: str
    # Every expression that it depends on; a family's are in Stan's order.
    arguments: tuple[Expr, ...]
    discrete: bool
    proper: bool

    @abstractmethod
    def with_arguments(self, arguments: Sequence[Expr]) -> Distribution:
        """The same distribution with each of `arguments` replaced."""

    @abstractmethod
    def bounds(self) -> tuple[Expr | None, Expr | None]:
        """The ends of the support; None where it has none."""

    @abstractmethod
    def log_density(self, x: Expr) -> Expr:
        """Normalised. Never finite where an argument is invalid, such as a negative scale.

        The caller keeps x within `bounds`, so that the compiled density pays for no test of it.
        """

    @abstractmethod
    def draw(self, rng: np.random.Generator, bindings: Bindings, shape: tuple[int, int]) -> Floats:
        """Random values, shaped (draws, size)."""
