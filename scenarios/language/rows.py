"""Which rows are fitted, and what becomes of the others."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from bayesdeck.kernel.arrays import Flags, Indices
from bayesdeck.kernel.graph.expression import data
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.language.arithmetic import NOWHERE
from bayesdeck.scenarios.language.binder import Binder
from bayesdeck.scenarios.language.frames import Frame
from bayesdeck.scenarios.language.outcomes import name_of
from bayesdeck.scenarios.language.scope import Scope
from bayesdeck.scenarios.language.sheet import Sheet
from bayesdeck.scenarios.language.syntax import Index, Node, Observe, first_few
from bayesdeck.scenarios.language.traversal import same_row_parts, uncensored
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.results.rows import RowAccount


@dataclass(frozen=True, eq=False)
class Selection:
    # Its `lag` cannot reach the rows that are held out.
    sheet: Sheet
    # The rows that some outcome is observed in. Labels and reductions come from these alone.
    fitted: Frame
    # For each outcome that has a value for each row.
    observed: dict[Observe, Frame]
    predicted: dict[Observe, Flags]
    filtered: Flags
    held_out: Flags
    findings: tuple[Finding, ...]

    @cached_property
    def account(self) -> RowAccount:
        """With several outcomes, a row counts as used if any of them is observed in it."""
        table, unused = self.sheet.table, ~(self.filtered | self.held_out)
        unused[self.fitted.rows] = False
        foreseen = unused & reduce(np.logical_or, self.predicted.values(), np.zeros_like(unused))
        others = (self.filtered, self.held_out, foreseen, unused & ~foreseen)
        return RowAccount(table.size, len(self.fitted.rows), *(table.lines[r] for r in others))

    def unable_to_predict(self, observe: Observe, reason: InputError) -> Selection:
        """Rows that lack only their outcome are no reason to refuse a fit to the others."""
        rows = self.predicted[observe]
        problem = f"Left out, and not predicted: {spoken(self.sheet, rows)} with no "
        problem += f"{name_of(observe)}. {reason.cause}"
        finding = Finding("left-out", Subject.DATA, Severity.WARNING, problem, reason.remedy)
        predicted = self.predicted | {observe: np.zeros_like(rows)}
        return replace(self, predicted=predicted, findings=(*self.findings, finding))


def holds(scope: Scope, frame: Frame) -> Callable[[Node], Flags]:
    """Tells where a condition on plain data is true, refusing no row."""
    binder = Binder(scope, frame)

    def test(condition: Node) -> Flags:
        with binder.counting(NOWHERE):
            truth = binder.number(condition, frame)
        if truth.axis not in (None, frame.axis):
            raise condition.at.error(f"{condition.brief} is no condition on rows.", "Use a column.")
        return np.broadcast_to(truth.value != 0, frame.axis.size)

    return test


def select(
    scope: Scope, where: Node | None, holdout: Node | None, absent: Collection[Observe]
) -> Selection:
    """`absent` outcomes have no values, and are simulated in every row that has its predictors."""
    table = scope.table
    assert table is not None
    sheet = Sheet(scope, table, holds)
    everything = np.ones(table.size, dtype=bool)
    held, not_held = ~everything, everything
    if holdout is not None:
        held, not_held = _split(sheet, holdout, "holdout", everything)
        if held.all():
            raise holdout.at.error("This holds out every row.", "Leave some to fit.")
        sheet = Sheet(scope, table, holds, hidden=held)
    passed, failed = everything, ~everything
    if where is not None:
        passed, failed = _split(sheet, where, "where", ~held)
        if not (passed & not_held).any():
            raise where.at.error("No row that can be fitted meets this condition.", "Widen it.")
    kept, held = passed & not_held, passed & held
    findings = list(_undecided(sheet, ~(kept | held | failed)))
    if holdout is not None and not held.any():
        problem = f"No row is held out by {holdout.brief}."
        findings.append(Finding("holdout", Subject.DATA, Severity.WARNING, problem, "Widen it."))

    observed, predicted = {}, {}
    used = np.zeros(table.size, dtype=bool)
    for observe in scope.outline.observes:
        if observe in absent and not isinstance(observe.outcome, Index):
            rows, predicted[observe] = kept & sheet.filled(observe.right), ~everything
        elif observe not in absent and (
            scope.per_row(observe.outcome) or scope.per_row(observe.right)
        ):
            rows = kept & sheet.filled(observe.outcome, observe.right)
            empty = sheet.empty(scope.columns_in(observe.outcome, into=same_row_parts))
            empty = empty & ~sheet.filled(observe.outcome)
            predicted[observe] = kept & empty & sheet.filled(uncensored(observe))
        else:
            continue
        if not rows.any():
            raise _nothing_to_fit(sheet, observe, kept)
        observed[observe] = sheet.frame(rows)
        sheet.observed.setdefault(observe.outcome.spelling, observed[observe])
        findings += _left_out(sheet, observe, kept & ~rows & ~predicted[observe])
        used |= rows
    used = used if observed else kept
    if not used.any():
        raise InputError("No row is left to fit.", "Fill in the empty cells.", Place(table.file))
    findings += _suspected(sheet, ~failed, used)
    return Selection(sheet, sheet.frame(used), observed, predicted, failed, held, (*findings,))


def spoken(sheet: Sheet, rows: Flags) -> str:
    """Such as "3 rows (lines 4, 9, 17)"."""
    lines: Indices = sheet.table.lines[rows]
    unit, plural = "row" if sheet.is_inline else "line", "s" * (len(lines) > 1)
    return f"{len(lines):,} row{plural} ({unit}{plural} {first_few(map(str, lines[:9]))})"


def _split(sheet: Sheet, condition: Node, key: str, basis: Flags) -> tuple[Flags, Flags]:
    """The rows where it is true, and where it is false. Its reductions run over `basis`."""
    scope, rows = sheet.scope, sheet.everything()
    if scope.is_random(condition):
        raise condition.at.error(f"{key} cannot depend on an unknown.", "Use columns and values.")
    binder = Binder(scope, sheet.frame(basis))
    binder.declare(scope.outline.used_by(condition))
    known = sheet.filled(condition)
    with binder.counting(data(known, rows.axis)):
        truth = binder.number(condition, rows)
    values = np.broadcast_to(truth.value if truth.axis in (None, rows.axis) else 2, known.shape)
    if ((values != 0) & (values != 1) & known).any():
        raise condition.at.error(
            f"{key} takes a condition on rows, and {condition.brief} is none.",
            'Write one such as x > 0 or site != "B".',
        )
    return known & (values == 1), known & (values == 0)


def _undecided(sheet: Sheet, rows: Flags) -> Iterator[Finding]:
    if rows.any():
        yield Finding(
            "left-out",
            Subject.DATA,
            Severity.WARNING,
            f"Left out: {spoken(sheet, rows)} in which where or holdout meets an empty cell.",
            "To decide them, use missing(column) in the condition.",
        )


def _suspected(sheet: Sheet, unfiltered: Flags, used: Flags) -> Iterator[Finding]:
    for suspect in () if sheet.is_inline else sheet.table.suspects:
        rows = np.zeros_like(unfiltered)
        rows[list(suspect.rows)] = True
        if (rows := rows & unfiltered).any():
            label = f", labelled `{suspect.label[:40]}`," if suspect.label else ""
            verb = "seems" if rows.sum() == 1 else "each seem"
            # A new label to predict looks just like a note, and neither touches the fit.
            is_harmless = suspect.kind == "note" and not (rows & used).any()
            yield Finding(
                "not-data",
                Subject.DATA,
                Severity.NOTE if is_harmless else Severity.WARNING,
                f"Read as data: {spoken(sheet, rows)}{label} that {verb} to {suspect.reading}.",
                "If so, delete it from the file or leave it out with where.",
            )


def _left_out(sheet: Sheet, observe: Observe, rows: Flags) -> Iterator[Finding]:
    if not rows.any():
        return
    columns = _empty_columns(sheet, rows, observe.right)
    blank, start = rows & sheet.empty(columns), f"Left out of {name_of(observe)}:"
    if blank.any():
        yield Finding(
            "left-out",
            Subject.DATA,
            Severity.WARNING,
            f"{start} {spoken(sheet, blank)} with an empty cell in {first_few(columns)}.",
            "Fill them in if they may differ from the rest.",
        )
    if (unreached := rows & ~blank).any():
        problem = f"{start} {spoken(sheet, unreached)} that lag cannot fill."
        yield Finding("left-out", Subject.DATA, Severity.NOTE, problem)


def _empty_columns(sheet: Sheet, rows: Flags, *nodes: Node) -> list[str]:
    columns = sheet.scope.columns_in(*nodes, into=same_row_parts)
    return [column for column in columns if (sheet.empty([column]) & rows).any()]


def _nothing_to_fit(sheet: Sheet, observe: Observe, kept: Flags) -> InputError:
    columns = _empty_columns(sheet, kept, observe.outcome, observe.right)
    wholly = [column for column in columns if sheet.empty([column])[kept].all()]
    why = (
        f"each has an empty cell in {first_few(wholly or columns)}" if columns else "lag fills none"
    )
    return observe.outcome.at.error(
        f"No row is left to fit: {why}.",
        "Check the data. To simulate an outcome that has no values, add prior = true.",
    )
