"""One entry of the deck: a scenario with its revisions, a data file, or another source."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bayesdeck.scenarios.data.formats import DATA_SUFFIXES
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.snapshot import Result, Stage
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.scenarios.source import Source
from bayesdeck.tui.commands.errand import Errand
from bayesdeck.tui.commands.revision import Listener, Revision

if TYPE_CHECKING:
    from bayesdeck.scenarios.files.knobs import Knob

# Older revisions give up their draws, or an hour at a knob would fill the memory.
REVISIONS_WITH_DRAWS = 8
# For so long an answer stays on the screen while the next one warms up.
STAND_IN_SECONDS = 0.4


@dataclass(frozen=True)
class Edit:
    """The scenario file's text, and what made it so."""

    text: str
    label: str


class Pane:
    def __init__(self, name: str, path: Path | None, section: str, listener: Listener) -> None:
        self.name, self.path, self.section = name, path, section
        # The last text that was a scenario, and what is wrong with the present text.
        self.scenario: Scenario | None = None
        self.error: InputError | None = None
        self.revisions: list[Revision] = []
        self.errand: Errand | None = None
        # The file as it was when last read or saved.
        self.on_disk: str | None = None
        # What the view has chosen.
        self.variant = 0
        self.parameter: str | None = None
        self.partner: str | None = None
        self.check: str | None = None
        self.knob: str | None = None
        # The knobs last found, and in which scenario.
        self.knobs: tuple[Scenario, tuple[Knob, ...]] | None = None
        self.order = "worst"
        self.filter = ""
        # Lines were typed in, which is work that quitting must not lose.
        self.typed = False
        self.listener = listener
        self._edits: list[Edit] = []
        self._undone: list[Edit] = []

    @property
    def is_data(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in DATA_SUFFIXES

    @property
    def text(self) -> str:
        return self._edits[-1].text if self._edits else ""

    @property
    def unsaved(self) -> bool:
        return bool(self._edits) and self.text != self.on_disk

    @property
    def revision(self) -> Revision | None:
        return self.revisions[-1] if self.revisions else None

    @property
    def result(self) -> Result | None:
        """Of the latest run, good or bad."""
        return self.revisions[-1].result if self.revisions else None

    @property
    def busy(self) -> bool:
        return self.revision is not None and self.revision.busy

    @property
    def problem(self) -> InputError | None:
        if self.error is None and self.revision and self._is_current(self.revision):
            return self.revision.result.error
        return self.error

    @property
    def shown(self) -> Revision | None:
        """The latest revision with something to draw. The one before stands in until then."""
        drawable = (
            r
            for r in reversed(self.revisions)
            if _has_pictures(r.result) and not _is_young(r, self.variant)
        )
        return next(drawable, self.revision)

    @property
    def stale(self) -> bool:
        """What is shown answers an earlier text."""
        shown = self.shown
        return shown is not None and _has_pictures(shown.result) and not self._is_current(shown)

    @property
    def ghost(self) -> Revision | None:
        """The answer before the one shown."""
        shown = self.shown
        earlier = self.revisions[: self.revisions.index(shown)] if shown else []
        return next((r for r in reversed(earlier) if r.complete and _has_pictures(r.result)), None)

    @property
    def changed_since_run(self) -> bool:
        return self.revision is not None and not self._is_current(self.revision)

    def load(self) -> None:
        """Reads the file, the first time that it is needed."""
        if self.path is not None and not self.is_data and not self._edits and self.error is None:
            self.reload("as opened")

    def read_disk(self) -> str | None:
        try:
            return self.path.read_text(encoding="utf-8-sig") if self.path else None
        except (OSError, UnicodeError):
            return None

    def reload(self, label: str = "changed on disk") -> None:
        from bayesdeck.scenarios.files.load import load_scenario

        self.on_disk = self.read_disk()
        if self.on_disk is not None:
            self.edit(self.on_disk, label)
        elif self.path is not None:
            try:
                # For its account of why the file cannot be read.
                load_scenario(self.path)
            except InputError as error:
                self.error = error

    def edit(self, text: str, label: str, scenario: Scenario | None = None) -> None:
        """A text that is no scenario is kept too, with its error, so that no typing is lost."""
        if not self._edits or text != self.text:
            self._edits.append(Edit(text, label))
            self._undone.clear()
        self._parse(scenario)

    def saved_as(self, scenario: Scenario) -> None:
        """Earlier texts may name their data relative to another folder, so a move forgets them."""
        if self.path is None or scenario.path.parent != self.path.parent:
            self._edits, self._undone = [Edit(scenario.text, "as saved")], []
        if self.revision is not None and self._is_current(self.revision):
            self.revision.scenario = scenario
        self.name, self.path, self.section = scenario.name, scenario.path, "Yours"
        self.scenario, self.on_disk, self.typed = scenario, scenario.text, False

    def undo(self) -> None:
        if len(self._edits) < 2:
            raise InputError("There is nothing to undo.")
        self._undone.append(self._edits.pop())
        self._parse()

    def redo(self) -> None:
        if not self._undone:
            raise InputError("There is nothing to redo.")
        self._edits.append(self._undone.pop())
        self._parse()

    def valid_scenario(self) -> Scenario:
        self.load()
        if self.error is not None:
            raise self.error
        if self.scenario is None:
            remedy = "Give it a formula: new y ~ x." if self.is_data else ""
            raise InputError(f"{self.name} has no scenario file.", remedy)
        return self.scenario

    def start(self, make: Callable[[], Source]) -> Revision:
        # A run that was overtaken, failed or is being repeated has nothing to compare.
        last = self.revision
        if last and (not last.complete or not last.result.finished or self._is_current(last)):
            last.stop()
            self.revisions.pop()
        for old in self.revisions[:-REVISIONS_WITH_DRAWS]:
            old.release()
        number = self.revisions[-1].number + 1 if self.revisions else 1
        label = self._edits[-1].label if self._edits else self.name
        revision = Revision(number, label, self.scenario, self.listener)
        self.revisions.append(revision)
        revision.start(make)
        return revision

    def _is_current(self, revision: Revision) -> bool:
        if revision.scenario is None or self.scenario is None:
            return revision.scenario is self.scenario
        return self.error is None and revision.scenario.text == self.scenario.text

    def _parse(self, known: Scenario | None = None) -> None:
        from bayesdeck.scenarios.files.load import parse_scenario

        assert self.path is not None
        try:
            self.scenario, self.error = known or parse_scenario(self.text, self.path), None
        except InputError as error:
            self.error = error


def _has_pictures(result: Result) -> bool:
    return result.error is None and any(run.posterior or run.calibration for run in result.runs)


def _is_young(revision: Revision, variant: int) -> bool:
    ended = any(run.progress.stage is Stage.DONE for run in revision.result.runs[variant:][:1])
    if ended or revision.complete or not revision.busy:
        return False
    return time.monotonic() - revision.began < STAND_IN_SECONDS
