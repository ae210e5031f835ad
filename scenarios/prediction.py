"""Rows that the fit never saw: predicted, or scored against their outcomes."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.predictive import new_rows
from bayesdeck.kernel.predictive.new_rows import Breathe
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.scenarios.analysis import Analysis, analyse
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.language.operands import label_of
from bayesdeck.scenarios.language.questions import Seen
from bayesdeck.scenarios.language.rows import holds
from bayesdeck.scenarios.language.sheet import Sheet
from bayesdeck.scenarios.language.traversal import uncensored
from bayesdeck.scenarios.language.unseen import Unseen, bound_rows, unseen_rows
from bayesdeck.scenarios.results.assessment import HoldoutScore, Predictions
from bayesdeck.scenarios.scenario import Scenario

# The ends of a 95% interval move by about 0.04 sd from one such set of draws to another.
_MOST_DRAWS = 4000
# Unknowns of new labels whose draws are held at once.
_MOST_NEW = 1000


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
    rng, draws = stream(seed, Purpose.NEW_ROWS), _thinned(draws)
    found: list[Predictions] = []
    for seen, sheet, asked in _to_predict(analysis, path):
        rows = np.flatnonzero(asked)
        filled = sheet.filled(uncensored(seen.statement))[rows]
        events = _events(seen)
        figures: list[Floats] = []
        new: list[str] = []
        for part in _parts(analysis, seen, sheet, rows[filled], scored=False):
            figures += new_rows.predicted(part.rows, draws, len(events), rng, breathe)
            new += part.new_labels
        table = np.full((1 + len(events), 6, len(rows)), np.nan)
        table[..., filled] = np.concatenate(figures, axis=-1)
        lines, labels = sheet.table.lines[rows], tuple(dict.fromkeys(new))
        named = list(zip([seen.observation.name, *events], table, strict=True))
        # The numbers that stand for levels are no scale to predict on.
        is_coded = seen.levels is not None or seen.observation.likelihood.name == "categorical"
        shown = named[1:] if is_coded and events else named
        for name, (mean, median, lower, upper, least, most) in shown:
            figures_of = (mean, median, lower, upper, least, most)
            found.append(Predictions(name, sheet.table.file, lines, *figures_of, labels))
    return tuple(found)


def check_predictable(scenario: Scenario, path: Path) -> None:
    """Refuse before sampling what `predict` would refuse after it."""
    analysis = analyse(scenario)
    for seen, sheet, asked in _to_predict(analysis, path):
        rows = np.flatnonzero(asked & sheet.filled(uncensored(seen.statement)))
        bound_rows(analysis.binder, seen.statement, sheet, rows, scored=False)


def score_holdout(
    analysis: Analysis, draws: Draws, seed: int, breathe: Breathe = lambda: None
) -> tuple[HoldoutScore, ...]:
    """The log score is a sum over rows, as an elpd is. `lag` may reach held-out rows here."""
    if analysis.selection is None or analysis.table is None:
        return ()
    rng, draws = stream(seed, Purpose.NEW_ROWS, 1), _thinned(draws)
    sheet, scores = Sheet(analysis.binder.scope, analysis.table, holds), []
    for seen in analysis.seen:
        if seen.frame is None or not seen.has_values:
            continue
        filled = sheet.filled(seen.statement.outcome, seen.statement.right)
        rows = np.flatnonzero(analysis.selection.held_out & filled)
        if count := len(rows):
            parts = _parts(analysis, seen, sheet, rows, scored=True)
            logs, covered = np.hstack(
                [b for p in parts for b in new_rows.scored(p.rows, draws, rng, breathe)]
            )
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
    table = read_table(path, scope.columns_in(*roots), to_predict=True)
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


def _events(seen: Seen) -> list[str]:
    """Each level of a categorical or ordinal outcome is predicted as an outcome of 0 or 1."""
    likelihood = seen.observation.likelihood
    while likelihood.name in ("truncated", "censored"):
        likelihood = likelihood.parts[0]
    if likelihood.name not in ("categorical", "ordered_logistic"):
        return []
    shown = (
        f'"{level}"' if isinstance(level, str) else label_of(level)
        for level in seen.levels or range(1, len(likelihood.arguments) + 1)
    )
    return [f"{seen.observation.name} == {level}" for level in shown]


def _thinned(draws: Draws) -> Draws:
    step = max(1, draws.count // _MOST_DRAWS)
    return Draws(draws.model, draws.values[::step].copy()) if step > 1 else draws
