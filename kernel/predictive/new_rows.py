"""Rows that a fit never saw, simulated at every draw for a block of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.distributions.wrappers import Censored
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.evaluate import Bindings, blocks
from bayesdeck.kernel.graph.expression import Axis, Expr, literal, symbol
from bayesdeck.kernel.graph.functions import exp
from bayesdeck.kernel.graph.model import Model, Unknown
from bayesdeck.kernel.predictive.by_rows import RowEvaluator
from bayesdeck.kernel.simulate import draw_unknowns

Breathe = Callable[[], None]

_INTERVAL = np.array([0.025, 0.5, 0.975])


@dataclass(frozen=True, eq=False)
class NewRows:
    axis: Axis
    likelihood: Distribution
    # None where only a prediction is wanted.
    outcome: Expr | None
    # The unknowns of labels that are new, to be drawn from their priors in this order.
    unknowns: tuple[Unknown, ...]


@dataclass(frozen=True, eq=False)
class _WithNewLabels(Draws):
    new: Bindings

    def bindings(self, chosen: slice | Indices = slice(None)) -> dict[Expr, Floats]:
        return super().bindings(chosen) | {name: each[chosen] for name, each in self.new.items()}


def _simulated(
    part: NewRows, roots: Sequence[Expr], draws: Draws, rng: np.random.Generator
) -> Iterator[tuple[slice, Floats, list[Floats]]]:
    """For each block of rows: an outcome at every draw, and `roots`, all as (rows, draws)."""
    drawn = draw_unknowns(
        Model(part.unknowns, ()), part.unknowns, draws.bindings(), rng, draws.count
    )
    draws = _WithNewLabels(
        draws.model, draws.values, {u.symbol: drawn[u.symbol] for u in part.unknowns}
    )
    arguments = part.likelihood.arguments
    evaluator = RowEvaluator([*roots, *arguments], part.axis, draws)
    likelihood = part.likelihood
    likelihood = likelihood.part if isinstance(likelihood, Censored) else likelihood
    symbols = [symbol("argument", argument.axis) for argument in likelihood.arguments]
    likelihood = likelihood.with_arguments(symbols)
    for rows in blocks(part.axis.size, draws.count // 2):
        values, shape = evaluator(rows), (rows.stop - rows.start, draws.count)
        given = dict(zip(symbols, values[len(values) - len(symbols) :], strict=True))
        wanted = [np.broadcast_to(value, shape) for value in values[: len(roots)]]
        yield rows, likelihood.draw(rng, given, shape), wanted


def predicted(
    part: NewRows, draws: Draws, levels: int, rng: np.random.Generator, breathe: Breathe
) -> Iterator[Floats]:
    """Blocks of (the outcome and then each level, six figures, rows).

    They are the mean, the median, the 95% interval, and that of the expected value.
    """
    chances = [exp(part.likelihood.log_atom(literal(k))) for k in range(1, levels + 1)]
    for _, outcomes, means in _simulated(part, [_centre(part.likelihood), *chances], draws, rng):
        breathe()
        events = [outcomes, *((outcomes == k).astype(np.float64) for k in range(1, levels + 1))]
        with np.errstate(all="ignore"):
            figures = []
            for event, mean in zip(events, means, strict=True):
                (lower, median, upper), (least, _, most) = _interval(event), _interval(mean)
                figures.append([mean.mean(axis=1), median, lower, upper, least, most])
        yield np.array(figures)


def _centre(likelihood: Distribution) -> Expr:
    """The mean, or the point of symmetry of a family whose tails may leave it none."""
    split = likelihood.location_scale()
    symmetric = split is not None and likelihood.name in ("student_t", "cauchy")
    return split.location if split and symmetric else likelihood.mean()


def _interval(values: Floats) -> Floats:
    """(3, rows). Each is one of the draws, so that a count's are counts. NaN if any draw is."""
    ordered = np.sort(values, axis=1)
    ends = ordered[:, (_INTERVAL * ordered.shape[1]).astype(np.int64)].T
    return np.where(np.isnan(ordered[:, -1]), np.nan, ends)


def scored(
    part: NewRows, draws: Draws, rng: np.random.Generator, breathe: Breathe
) -> Iterator[Floats]:
    """Blocks of (log predictive density and whether the 95% interval covers, rows)."""
    assert part.outcome is not None
    likelihood, recorded = part.likelihood, part.outcome.value
    # 1 where the value is known only to lie above what was recorded, and -1 below.
    side = np.zeros(len(recorded))
    if isinstance(likelihood, Censored):
        for sign, flag in ((1, likelihood.right), (-1, likelihood.left)):
            side += 0 if flag is None else sign * flag.value
    log_density = likelihood.log_density(part.outcome)
    for rows, outcomes, (logs,) in _simulated(part, [log_density], draws, rng):
        breathe()
        lower, _, upper = _interval(outcomes)
        covered = ((lower <= recorded[rows]) & (recorded[rows] <= upper)).astype(np.float64)
        if side[rows].any():
            # A censored row counts by the chance that its value, wherever it lies, is covered.
            beyond = side[rows, None] * (outcomes - recorded[rows, None]) >= 0
            inside = beyond & (lower[:, None] <= outcomes) & (outcomes <= upper[:, None])
            chance = inside.sum(axis=1) / np.maximum(beyond.sum(axis=1), 1)
            covered = np.where(side[rows] == 0, covered, chance)
        with np.errstate(all="ignore"):
            # A draw that leaves this row's arguments invalid gives it no probability.
            logs = np.where(np.isnan(logs), -np.inf, logs)
            top = np.nan_to_num(logs.max(axis=1), neginf=0.0)
            score = top + np.log(np.exp(logs - top[:, None]).mean(axis=1))
        yield np.array([score, covered])
