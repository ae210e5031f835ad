"""A script gone through with nothing run and nothing written, to find what would stop it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError, Passage, Place, suggestion
from bayesdeck.scenarios.export.atomic import check_destination, inputs_of
from bayesdeck.scenarios.language.syntax import is_call
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.tui.commands import Deck, Invocation, Pane
from bayesdeck.tui.report.export import check_export
from bayesdeck.tui.script.condition import is_question, parse_condition, subject
from bayesdeck.tui.script.measures import OF_PARAMETER
from bayesdeck.tui.script.read import Script

if TYPE_CHECKING:
    from bayesdeck.scenarios.analysis import Analysis

_EDITS = ("open", "set", "replace", "undo", "redo", "increase", "decrease", "knob")
# What these leave open is known only once they have been done.
_UNFORESEEABLE = ("new", "revert", "attach", "watch", "resume")


def rehearse(script: Script) -> None:
    rehearsal = _Rehearsal(script)
    for step in script.steps:
        try:
            rehearsal.go_through(step.invocation)
        except InputError as error:
            raise step.blamed(error) from None


class _Rehearsal:
    def __init__(self, script: Script) -> None:
        self._script, self._deck = script, Deck(script.folder)
        self._last_run: dict[Pane, Scenario] = {}
        self._analysed: tuple[Scenario, list[Analysis]] | None = None
        self._written: set[Path] = set()
        self._unforeseen: set[Pane] = set()
        self._in_sight = True

    def go_through(self, invocation: Invocation) -> None:
        name, argument, deck = invocation.name, invocation.argument, self._deck
        if name in ("export", "screenshot", "save") and argument:
            check_destination(deck.path(argument), [self._script.path])
            self._written.add(deck.path(argument).resolve())
        if name == "open":
            self._in_sight = deck.path(argument).resolve() not in self._written
            if self._in_sight:
                deck.perform(invocation)
                self._in_sight = deck.pane not in self._unforeseen
        elif name in _UNFORESEEABLE or (name == "save" and argument):
            if name == "new":
                self._written.update(deck.folder.resolve().glob("*.toml"))
            if deck.current and name in ("revert", "save"):
                self._unforeseen.add(deck.current)
            self._in_sight = False
        elif self._in_sight:
            self._foresee(invocation)

    def _foresee(self, invocation: Invocation) -> None:
        name, argument, deck = invocation.name, invocation.argument, self._deck
        if name in _EDITS:
            deck.perform(invocation)
        elif name == "run":
            self._last_run[deck.pane] = deck.pane.valid_scenario()
            self._analyses()
        elif invocation.command.needs and deck.pane not in self._last_run:
            raise InputError(f"{deck.pane.name} has not been run.", "Put `run` before this line.")
        elif name == "export":
            check_export(deck.path(argument), self._last_run[deck.pane])
        elif name == "screenshot" and deck.current and deck.current.scenario:
            check_destination(deck.path(argument), inputs_of(deck.current.scenario))
        elif name == "predict":
            path = deck.path(argument)
            if not path.is_file() and path.resolve() not in self._written:
                raise InputError(f"There is no file {argument} to predict.")
        elif name == "expect":
            self._check_names(argument)
        elif name == "ask":
            for analysis in self._analyses():
                _check_question(analysis, argument)

    def _analyses(self) -> list[Analysis]:
        """Of the open scenario's last run. Only the latest are held, as each holds its data."""
        from bayesdeck.scenarios.analysis import analyse

        scenario = self._last_run[self._deck.pane]
        if any(run.data and run.data.resolve() in self._written for run in scenario.runs):
            return []
        if self._analysed is None or self._analysed[0] is not scenario:
            self._analysed = scenario, [analyse(run) for run in scenario.runs]
        return self._analysed[1]

    def _check_names(self, text: str) -> None:
        condition = parse_condition(text)
        names = [run.variant for run in self._last_run[self._deck.pane].runs]
        if condition.variant is not None and condition.variant not in names:
            remedy = suggestion(condition.variant, filter(None, names))
            raise InputError(f"There is no variant `{condition.variant}`.", remedy)
        for analysis in self._analyses():
            if condition.variant in (None, analysis.scenario.variant):
                for leaf in condition.leaves:
                    if is_question(leaf):
                        _check_question(analysis, leaf.at.text)
                    elif is_call(leaf, *OF_PARAMETER):
                        _check_parameter(analysis, subject(leaf) or "", leaf.at.text)


def _check_question(analysis: Analysis, text: str) -> None:
    analysis.question(Passage(text, Place("question", 1, 1)))


def _check_parameter(analysis: Analysis, name: str, figure: str) -> None:
    variables = {variable.name: variable for variable in analysis.model.reported}
    whole = variables.get(name.partition("[")[0])
    if name in variables or (whole and name in whole.names()):
        return
    if figure.startswith(("mean", "sd")):
        try:
            return _check_question(analysis, figure)
        except InputError:
            pass
    where = f" in {analysis.scenario.variant}" if analysis.scenario.variant else ""
    remedy = suggestion(name, whole.names()[:2000] if whole else variables)
    if where:
        remedy += ' To test one variant, end with: for "NAME".'
    raise InputError(f"There is no parameter `{name}`{where}.", remedy)
