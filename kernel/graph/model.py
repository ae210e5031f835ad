"""A model: unknowns with priors, observations with likelihoods, and named quantities."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.graph.expression import Axis, Expr, symbols_in


@dataclass(frozen=True, eq=False)
class Unknown:
    name: str
    symbol: Expr
    prior: Distribution
    line: int
    # Its elements increase along its axis.
    ordered: bool = False
    # False for the parts that a joint prior is built from; a quantity then reports the whole.
    reported: bool = True


@dataclass(frozen=True, eq=False)
class Observation:
    """`outcome` is data. On an axis, that axis holds just the rows that enter the likelihood."""

    name: str
    outcome: Expr
    likelihood: Distribution
    line: int
    # Stands for a replicate of the outcome in questions and checks.
    replicate: Expr


@dataclass(frozen=True, eq=False)
class Quantity:
    name: str
    value: Expr
    line: int


@dataclass(frozen=True, eq=False)
class Variable:
    """An unknown or a quantity as a span of the columns that hold a model's draws."""

    name: str
    value: Expr
    line: int
    columns: slice

    @property
    def axis(self) -> Axis | None:
        return self.value.axis

    def names(self) -> list[str]:
        if self.axis is None:
            return [self.name]
        return [f"{self.name}[{self.axis.label(place)}]" for place in range(self.axis.size)]


@dataclass(frozen=True, eq=False)
class Model:
    # Each comes after those that its prior depends on.
    unknowns: tuple[Unknown, ...]
    observations: tuple[Observation, ...]
    quantities: tuple[Quantity, ...] = ()

    @cached_property
    def sampled(self) -> tuple[Unknown, ...]:
        """The unknowns that an observation depends on, and those that cannot be drawn forward."""
        needed = symbols_in(*(a for seen in self.observations for a in seen.likelihood.arguments))
        for unknown in reversed(self.unknowns):
            if unknown.symbol in needed or not unknown.prior.proper:
                needed |= {unknown.symbol, *symbols_in(*unknown.prior.arguments)}
        return tuple(unknown for unknown in self.unknowns if unknown.symbol in needed)

    @cached_property
    def predicted(self) -> tuple[Unknown, ...]:
        """The rest, which are drawn from their priors after sampling."""
        sampled = set(self.sampled)
        return tuple(unknown for unknown in self.unknowns if unknown not in sampled)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """The layout of a draw: what is reported, in the order written, then hidden unknowns."""
        shown = [(u.name, u.symbol, u.line) for u in self.unknowns if u.reported]
        shown += [(q.name, q.value, q.line) for q in self.quantities]
        shown.sort(key=lambda entry: entry[2])
        hidden = [(u.name, u.symbol, u.line) for u in self.unknowns if not u.reported]
        return _laid_out(shown + hidden)

    @property
    def reported(self) -> tuple[Variable, ...]:
        hidden = sum(not unknown.reported for unknown in self.unknowns)
        return self.variables[: len(self.variables) - hidden]

    @property
    def width(self) -> int:
        return self.variables[-1].columns.stop if self.variables else 0


def _laid_out(entries: Iterable[tuple[str, Expr, int]]) -> tuple[Variable, ...]:
    variables, start = [], 0
    for name, value, line in entries:
        variables.append(Variable(name, value, line, slice(start, start + value.size)))
        start += value.size
    return tuple(variables)
