"""A scenario's model, bound to its data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.model import Model, Observation
from bayesdeck.scenarios.errors import InputError, Passage, Place, suggestion
from bayesdeck.scenarios.language import questions
from bayesdeck.scenarios.language.binder import Binder
from bayesdeck.scenarios.language.frames import Frame
from bayesdeck.scenarios.language.inline import inline_columns, inline_table
from bayesdeck.scenarios.language.model import absent_outcomes, bound_model
from bayesdeck.scenarios.language.outline import Outline
from bayesdeck.scenarios.language.parser import parse_expression, parse_model
from bayesdeck.scenarios.language.questions import Question, Seen
from bayesdeck.scenarios.language.rows import Selection, select
from bayesdeck.scenarios.language.scope import ROW, Scope
from bayesdeck.scenarios.language.syntax import Name, Node, is_call, walk
from bayesdeck.scenarios.language.traversal import same_row_parts, uncensored
from bayesdeck.scenarios.language.unseen import with_predictable
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.results.rows import RowAccount
from bayesdeck.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from bayesdeck.scenarios.data.table import Labels, Table


@dataclass(frozen=True, eq=False)
class Analysis:
    scenario: Scenario
    model: Model
    # What had to be decided or left out in reading the data.
    findings: tuple[Finding, ...]
    binder: Binder
    seen: Sequence[Seen]
    # None with no table.
    selection: Selection | None

    @property
    def table(self) -> Table | None:
        return self.binder.scope.table

    @property
    def rows(self) -> RowAccount:
        return self.selection.account if self.selection else RowAccount()

    @property
    def uses_lag(self) -> bool:
        outline = self.binder.scope.outline
        roots = [part for observe in outline.observes for part in (observe.outcome, observe.right)]
        return any(is_call(node, "lag") for node in outline.reached(*roots))

    def lines(self, observation: Observation) -> Indices:
        """The data file's line for each observed value. Values that are no rows count from 1."""
        frame = self._seen(observation).frame
        return frame.lines if frame else np.arange(1, observation.outcome.size + 1)

    def has_rows(self, observation: Observation) -> bool:
        """Whether its `lines` are those of a table."""
        return self._seen(observation).frame is not None

    def groups(self, observation: Observation, column: str) -> Labels:
        """Each observed row's place among a column's labels, or -1 for an empty cell."""
        frame, header = self._located(observation, column)
        return frame.sheet.labels(header)._replace(codes=frame.codes(header))

    def column(self, observation: Observation, column: str) -> Floats:
        frame, header = self._located(observation, column)
        return frame.numbers(header)

    def predictors(self, observation: Observation) -> list[str]:
        """The columns that its likelihood reads, apart from those that say what is censored."""
        seen, scope = self._seen(observation), self.binder.scope
        columns = scope.columns_in(uncensored(seen.statement), into=same_row_parts)
        return [name for name in columns if seen.frame and not scope.is_row_number(name)]

    def expression(self, passage: Passage) -> Expr:
        """An expression of the unknowns and the data, such as `exp(b)`."""
        with _within_depth(passage):
            return questions.at_each_draw(self.binder, self.seen, parse_expression(passage))

    def question(self, passage: Passage) -> Question:
        with _within_depth(passage):
            return questions.question(self.binder, self.seen, parse_expression(passage))

    def statistic(self, passage: Passage) -> tuple[Observation, Expr]:
        """A check such as `mean(y > 10)`, in which the outcome stands as its replicate."""
        with _within_depth(passage):
            return questions.statistic(self.binder, self.seen, parse_expression(passage))

    def _seen(self, observation: Observation) -> Seen:
        # By name, since a study refits copies of an observation with other values.
        return next(each for each in self.seen if each.observation.name == observation.name)

    def _located(self, observation: Observation, column: str) -> tuple[Frame, str]:
        frame = self._seen(observation).frame
        if frame is None:
            raise InputError(
                f"{observation.name} has no rows, so it has no column {column}.",
                "Observe a column of the data.",
                Place(self.scenario.model.start.file, observation.line),
            )
        table = frame.sheet.table
        if (header := table.resolve(column)) is None:
            cause = f"There is no column `{column}`."
            raise InputError(cause, suggestion(column, table.names), Place(table.file))
        return frame, header


def analyse(scenario: Scenario) -> Analysis:
    """Everything that can be refused before sampling is refused here."""
    with _within_depth(scenario.model):
        outline = Outline(parse_model(scenario.model))
        where, holdout = (
            parse_expression(p) if p else None for p in (scenario.where, scenario.holdout)
        )
        filters = [node for node in (where, holdout) if node is not None]
        asked = [parse_expression(passage) for passage in scenario.ask]
        scope = _scope(scenario, outline, filters, asked)
        simulates = scenario.prior or scenario.calibration is not None
        absent = absent_outcomes(scope) if simulates else ()
        if scope.table is None and filters:
            raise filters[0].at.error("There are no rows to choose from.", 'Add data = "file.csv".')
        selection = select(scope, where, holdout, absent) if scope.table else None
        binder = Binder(scope, selection.fitted if selection else None)
        model, seen = bound_model(scenario.model, binder, selection, absent)
        if scenario.data and not (seen or simulates):
            raise scenario.model.error(
                "The model has no observe line, so it would learn nothing from the data.",
                "Write observe before the outcome, as in observe y ~ normal(mu, sigma).",
            )
        selection = selection and with_predictable(binder, selection)
    findings = (*_notes(scope, filters, asked), *(selection.findings if selection else ()))
    analysis = Analysis(scenario, model, findings, binder, seen, selection)
    for passage in scenario.ask:
        analysis.question(passage)
    return analysis


@contextmanager
def _within_depth(passage: Passage) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise passage.error(
            "This rests on too long a chain of names, each defined by the one before.",
            "Shorten the chain: use a[group], X @ b or lag in place of many like lines.",
        ) from None


def _scope(
    scenario: Scenario, outline: Outline, filters: Sequence[Node], asked: Sequence[Node]
) -> Scope:
    values, table = dict(scenario.values), None
    outline.refuse_clashes(values, "in [values]")
    if scenario.data is not None:
        # Polars takes a while to import, and many scenarios have no file.
        from bayesdeck.scenarios.data.read import read_table

        table = read_table(scenario.data, outline.free_names(*filters, *asked) - values.keys())
        outline.refuse_clashes(table.names, "a column")
    elif names := inline_columns(outline, values, filters):
        table = inline_table(scenario.path, scenario.model.start.file, values, names)
        values = {name: value for name, value in values.items() if name not in names}
    return Scope(outline, values, table, is_inline=scenario.data is None)


def _notes(scope: Scope, filters: Sequence[Node], asked: Sequence[Node]) -> Iterator[Finding]:
    if not scope.outline.observes:
        problem = "The model observes nothing, so these are draws from its prior."
        step = "To learn from data, add a line such as observe y ~ normal(mu, sigma)."
        yield Finding("no-observation", Subject.MODEL, Severity.NOTE, problem, step)
    if scope.table is None:
        return
    columns = scope.columns_in(*scope.outline.roots, *filters, *asked)
    notes = (scope.table.notes(name) for name in columns if not scope.is_row_number(name))
    yield from dict.fromkeys(note for each in notes for note in each)
    bare = any(isinstance(n, Name) and n.name == ROW and not n.quoted for n in walk(*filters))
    if bare and ROW in scope.headers:
        problem = "The data have a column named row, so row is that column and not a row's number."
        step = "Write `row` in backticks if you mean it, or else rename the column."
        yield Finding("reading", Subject.DATA, Severity.WARNING, problem, step)
