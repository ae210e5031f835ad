"""Rows that the fit never saw: predicted, or scored against their outcomes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.distributions.wrappers import Censored
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.evaluate import Bindings, blocks
from bayesdeck.kernel.graph.expression import Expr, literal, symbol
from bayesdeck.kernel.graph.functions import exp
from bayesdeck.kernel.graph.model import Model
from bayesdeck.kernel.predictive.by_rows import RowEvaluator
from bayesdeck.kernel.simulate import draw_unknowns
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.assessment.streams import Stream, generator
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.language.operands import label_of
from bayesdeck.scenarios.language.outcomes import levels_of, uncensored
from bayesdeck.scenarios.language.questions import Seen
from bayesdeck.scenarios.language.rows import holds
from bayesdeck.scenarios.language.sheet import Sheet
from bayesdeck.scenarios.language.unseen import Unseen, bound_rows, unseen_rows
from bayesdeck.scenarios.results.assessment import HoldoutScore, Predictions

Breathe = Callable[[], None]

# The ends of a 95% interval move by about 0.04 sd from one such set of draws to another.
_MOST_DRAWS = 4000
# Unknowns of new labels whose draws are held at once.
_MOST_NEW = 1000
_INTERVAL = np.array([0.025, 0.5, 0.975])


def predict(
    analysis: Analysis,
    draws: Draws,
    seed: int,
    path: Path | None = None,
    breathe: Breathe = lambda: None,
) -> tuple[Predictions, ...]:
    """Every row of the file at `path`, or with no file the data's rows whose outcome is empty.

    A row with an empty predictor stays in its place, as NaN.
    """
    rng, draws = generator(seed, Stream.PREDICTION), _thinned(draws)
    found: list[Predictions] = []
    for seen, sheet, asked in _to_predict(analysis, path):
        rows = np.flatnonzero(asked)
        filled = sheet.filled(uncensored(seen.statement))[rows]
        events = _events(analysis, seen)
        figures, new = [], []
        for part in _parts(analysis, seen, sheet, rows[filled], scored=False):
            figures += _predicted(part, draws, len(events), rng, breathe)
            new += part.new_labels
        table = np.full((1 + len(events), 6, len(rows)), np.nan)
        table[..., filled] = np.concatenate(figures, axis=-1)
        lines, labels = sheet.table.lines[rows], tuple(dict.fromkeys(new))
        blocks_of = list(zip([seen.observation.name, *events], table, strict=True))
        # The mean of unordered categories means nothing.
        for name, six in blocks_of[seen.observation.likelihood.name == "categorical" :]:
            found.append(Predictions(name, sheet.table.file, lines, *six, new_labels=labels))
    return tuple(found)


def check_predictable(analysis: Analysis, path: Path) -> None:
    """Refuse before sampling what `predict` would refuse after it."""
    for seen, sheet, asked in _to_predict(analysis, path):
        rows = np.flatnonzero(asked & sheet.filled(uncensored(seen.statement)))
        bound_rows(analysis.binder, seen.statement, sheet, rows, scored=False)


def score_holdout(
    analysis: Analysis, draws: Draws, seed: int, breathe: Breathe = lambda: None
) -> tuple[HoldoutScore, ...]:
    """The log score is a sum over rows, as an elpd is. `lag` may reach held-out rows here."""
    if analysis.selection is None or analysis.table is None:
        return ()
    rng, draws = generator(seed, Stream.PREDICTION, 1), _thinned(draws)
    sheet, scores = Sheet(analysis.binder.scope, analysis.table, holds), []
    for seen in analysis.seen:
        if seen.frame is None or not seen.has_values:
            continue
        filled = sheet.filled(seen.statement.outcome, seen.statement.right)
        rows = np.flatnonzero(analysis.selection.held_out & filled)
        if count := len(rows):
            parts = _parts(analysis, seen, sheet, rows, scored=True)
            logs, covered = np.hstack([b for p in parts for b in _scored(p, draws, rng, breathe)])
            with np.errstate(invalid="ignore"):
                se = float(logs.std(ddof=1) * np.sqrt(count)) if count > 1 else np.nan
            name = seen.observation.name
            scores.append(HoldoutScore(name, count, float(logs.sum()), se, float(covered.mean())))
    return tuple(scores)


def _to_predict(analysis: Analysis, path: Path | None) -> list[tuple[Seen, Sheet, Flags]]:
    selection, scope = analysis.selection, analysis.binder.scope
    by_row = [seen for seen in analysis.seen if seen.frame]
    if path is None:
        if selection is None:
            return []
        asked = [(seen, selection.sheet, selection.predicted[seen.statement]) for seen in by_row]
        return [each for each in asked if each[2].any()]
    if not by_row:
        raise InputError(
            "This model observes no column of data, so it has no rows to predict.",
            "For a new value of the outcome, ask for it, as in Q(rep(y), 0.975).",
            Place(analysis.scenario.model.start.file),
        )
    from bayesdeck.scenarios.data.read import read_table

    roots = [part for seen in by_row for part in (seen.statement.outcome, seen.statement.right)]
    table = read_table(path, scope.columns_in(*roots))
    sheet = Sheet(scope, table, holds)
    for seen in by_row:
        if not sheet.filled(uncensored(seen.statement)).any():
            raise InputError(
                f"No row has every predictor of {seen.observation.name}.",
                "Fill in the empty cells. Rows that lag reaches back to must be in this file too.",
                Place(table.file),
            )
    return [(seen, sheet, np.ones(table.size, dtype=bool)) for seen in by_row]


def _parts(
    analysis: Analysis, seen: Seen, sheet: Sheet, rows: Indices, scored: bool
) -> Iterator[Unseen]:
    return unseen_rows(analysis.binder, seen.statement, sheet, rows, scored, _MOST_NEW)


def _events(analysis: Analysis, seen: Seen) -> list[str]:
    """Each level of a categorical or ordinal outcome is predicted as an outcome of 0 or 1."""
    likelihood = seen.observation.likelihood
    if likelihood.name not in ("categorical", "ordered_logistic"):
        return []
    levels = levels_of(analysis.binder.fork(), seen.statement, seen.frame)
    shown = (
        f'"{level}"' if isinstance(level, str) else label_of(level)
        for level in levels or range(1, len(likelihood.arguments) + 1)
    )
    return [f"{seen.observation.name} == {level}" for level in shown]


def _thinned(draws: Draws) -> Draws:
    step = max(1, draws.count // _MOST_DRAWS)
    return Draws(draws.model, draws.values[::step].copy()) if step > 1 else draws


@dataclass(frozen=True, eq=False)
class _WithNewLabels(Draws):
    new: Bindings

    def bindings(self, chosen: slice | Indices = slice(None)) -> dict[Expr, Floats]:
        return super().bindings(chosen) | {name: each[chosen] for name, each in self.new.items()}


def _simulated(
    part: Unseen, roots: Sequence[Expr], draws: Draws, rng: np.random.Generator
) -> Iterator[tuple[slice, Floats, list[Floats]]]:
    """For each block of rows: an outcome at every draw, and `roots`, all as (rows, draws)."""
    drawn = draw_unknowns(
        Model(part.unknowns, ()), part.unknowns, draws.bindings(), rng, draws.count
    )
    draws = _WithNewLabels(
        draws.model, draws.values, {u.symbol: drawn[u.symbol] for u in part.unknowns}
    )
    arguments = part.likelihood.arguments
    evaluator = RowEvaluator([*roots, *arguments], part.frame.axis, draws)
    likelihood = part.likelihood
    likelihood = likelihood.part if isinstance(likelihood, Censored) else likelihood
    symbols = [symbol("argument", argument.axis) for argument in likelihood.arguments]
    likelihood = likelihood.with_arguments(symbols)
    for rows in blocks(part.frame.axis.size, draws.count // 2):
        values, shape = evaluator(rows), (rows.stop - rows.start, draws.count)
        given = dict(zip(symbols, values[len(values) - len(symbols) :], strict=True))
        wanted = [np.broadcast_to(value, shape) for value in values[: len(roots)]]
        yield rows, likelihood.draw(rng, given, shape), wanted


def _predicted(
    part: Unseen, draws: Draws, levels: int, rng: np.random.Generator, breathe: Breathe
) -> Iterator[Floats]:
    """Blocks of (the outcome and then each level, the six figures of `Predictions`, rows)."""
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


def _scored(
    part: Unseen, draws: Draws, rng: np.random.Generator, breathe: Breathe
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
