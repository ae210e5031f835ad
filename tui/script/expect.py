"""Testing a condition on the runs of a revision."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError, Passage, Place, suggestion
from bayesdeck.scenarios.language.syntax import Node
from bayesdeck.scenarios.results.snapshot import Snapshot, Stage
from bayesdeck.tui.report import figures
from bayesdeck.tui.script.condition import Evaluation, parse_condition
from bayesdeck.tui.script.measures import Figures

if TYPE_CHECKING:
    from bayesdeck.scenarios.run.fit import Fit
    from bayesdeck.tui.commands.revision import Revision


class Unmet(InputError):
    """The condition was tested, and does not hold."""


def check_condition(text: str) -> None:
    parse_condition(text)


def expect(text: str, revision: Revision) -> str:
    """What was found, if the condition holds in every variant or in the one that it names."""
    condition, runs = parse_condition(text), revision.result.runs
    if revision.result.error or not runs or any(r.progress.stage is not Stage.DONE for r in runs):
        raise InputError("This run has not come to its end.", "Run it first.")
    names = [run.variant for run in runs]
    if condition.variant is not None and condition.variant not in names:
        remedy = suggestion(condition.variant, filter(None, names))
        raise InputError(f"There is no variant `{condition.variant}`.", remedy)
    fits = getattr(revision.source, "fits", ())
    told = []
    for place, run in enumerate(runs):
        if condition.variant in (None, run.variant):
            where = f" for {run.variant}" if run.variant else ""
            try:
                ask = partial(_answer, run, fits[place] if len(fits) == len(runs) else None)
                tested = Evaluation(condition.root, run, ask)
            except InputError as error:
                remedy = f'{error.remedy} To test one variant, end with: for "NAME".'
                several = len(runs) > 1 and condition.variant is None
                cause = f"In {run.variant}: {error.cause}" if run.variant else error.cause
                raise InputError(cause, remedy.strip() if several else error.remedy) from None
            found = ", ".join(_stated(*figure) for figure in tested.found())
            if not tested.holds:
                raise Unmet(f"Expected {condition.root.at.text}, but found {found}{where}.")
            told.append(f"{found}{where}")
    more = f", and it holds in {figures.counted(len(told) - 1, 'other variant')}"
    return f"{condition.root.at.text}: found {told[0]}{more if len(told) > 1 else ''}."


def _answer(run: Snapshot, fit: Fit | None, question: Node) -> Figures:
    text = question.at.text
    answers = {key: a for key, a in run.asks.items() if key == text or key.startswith(f"{text}[")}
    if not answers:
        if fit is None:
            raise InputError(f"{text} needs a model fitted here.", "Open its scenario and run it.")
        from bayesdeck.scenarios.asks import answer

        asked, seed = [Passage(text, Place("expect", 1, 1))], fit.analysis.scenario.sampler.seed
        answers = answer(fit.analysis, fit.draws, asked, fit.solution, seed)
    return {key.removeprefix(text).strip("[]"): found.value for key, found in answers.items()}


def _stated(text: str, label: str, value: float | str) -> str:
    if isinstance(value, bool | str):
        shown = str(value).lower()
    else:
        shown = "undefined" if value != value else f"{value:.6g}"
    return f"{text} = {shown}{f' at {label}' if label else ''}"
