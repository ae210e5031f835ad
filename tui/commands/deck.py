"""The open scenarios and what is chosen among them, with or without a screen."""

from __future__ import annotations

import threading
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.scenarios.source import Source
from bayesdeck.tui.commands.command import Invocation
from bayesdeck.tui.commands.pane import Pane
from bayesdeck.tui.commands.revision import Revision


class Tab(StrEnum):
    """The stages of the workflow, in order."""

    OVERVIEW = "overview"
    PRIOR = "prior"
    CHAINS = "chains"
    POSTERIOR = "posterior"
    CHECKS = "checks"
    SENSITIVITY = "sensitivity"
    COMPARE = "compare"
    MODEL = "model"


class View(Protocol):
    """`wake`, `say` and `call_soon` may be called from any thread."""

    def wake(self) -> None: ...

    def say(self, text: str) -> None: ...

    def call_soon(self, action: Callable[[], object]) -> None: ...

    def carry_out(self, invocation: Invocation) -> None: ...

    def photograph(self) -> str: ...


class Deck:
    """`perform` never waits for a run. `wait` does, and raises what went wrong meanwhile."""

    def __init__(self, folder: Path | None = None, view: View | None = None) -> None:
        # Paths in commands are relative to it.
        self.folder = folder or Path.cwd()
        self.view = view
        self.panes: list[Pane] = []
        self.current: Pane | None = None
        self.tab = Tab.OVERVIEW
        # The picture that fills the tab, by its place there.
        self.zoomed: int | None = None
        self.workers: int | None = None
        # Lessons about sampling play slowly for a person, and at full speed otherwise.
        self.paced = view is not None
        # For a recorder: called after each command that belongs in a script has been accepted.
        self.on_command: Callable[[Invocation], None] = lambda invocation: None
        self.on_say: Callable[[str], None] = lambda text: None
        # Each is set when its file has been written, which quitting waits for.
        self.exports: list[threading.Event] = []
        # What went wrong on working threads since the last `wait`.
        self.failures: list[Exception] = []

    @property
    def pane(self) -> Pane:
        if self.current is None:
            raise InputError("No scenario is open.", "Open one first: open FILE.")
        return self.current

    @property
    def revision(self) -> Revision:
        if self.pane.revision is None:
            raise InputError(f"{self.pane.name} has not been run.", "Run it first.")
        return self.pane.revision

    @property
    def busy(self) -> bool:
        return self.current is not None and self.current.busy

    def perform(self, invocation: Invocation) -> None:
        command = invocation.command
        if command.act is not None:
            command.act(self, invocation.argument)
        elif self.view is not None:
            self.view.carry_out(invocation)
        if command.recorded:
            self.on_command(invocation)
        self.changed()

    def wait(self) -> None:
        for errand in filter(None, [pane.errand for pane in list(self.panes)]):
            errand.wait()
        if self.current is not None and self.current.revision is not None:
            self.current.revision.wait()
        failures, self.failures = self.failures, []
        if failures:
            raise failures[0]

    def path(self, text: str) -> Path:
        try:
            path = self.folder / Path(text).expanduser()
            path.resolve().exists()
        except (OSError, RuntimeError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error).rstrip(".")
            raise InputError(f"{text[:60]!r} cannot name a file: {reason}.") from None
        return path

    def add(self, name: str, path: Path | None, section: str = "Yours") -> Pane:
        """The pane of a file, which is made if there is none yet."""
        path = path.resolve() if path else None
        for pane in self.panes:
            if path is not None and pane.path == path:
                return pane
        pane = Pane(name, path, section, self)
        self.panes.append(pane)
        self.sort()
        return pane

    def sort(self) -> None:
        sections = ["Yours", "Runs", "Lessons", "Examples"]
        self.panes.sort(key=lambda pane: sections.index(pane.section))

    def choose(self, pane: Pane) -> None:
        self.current, self.zoomed = pane, None
        pane.load()

    def follow(self, name: str, make: Callable[[], Source]) -> None:
        """A pane for a kept run, or another sampler's files."""
        self.choose(self.add(name, None, "Runs"))
        self.pane.start(make)

    def run(self, pane: Pane) -> None:
        scenario = pane.valid_scenario()
        # A change is answered at once, whatever pace its lesson is played at.
        paced = self.paced and not pane.changed_since_run
        pane.start(lambda: self._source(scenario, paced))

    def say(self, text: str) -> None:
        self.on_say(text)
        if self.view is not None:
            self.view.say(text)

    def changed(self) -> None:
        if self.view is not None:
            self.view.wake()

    def call_soon(self, action: Callable[[], object]) -> None:
        """On the view's thread. With no view, the deck's own thread is in `wait`."""
        self.view.call_soon(action) if self.view is not None else action()

    def failed(self, error: Exception) -> None:
        self.failures.append(error)
        self.changed()

    def _source(self, scenario: Scenario, paced: bool) -> Source:
        from bayesdeck.scenarios.kept.job import start_kept

        return start_kept(scenario, workers=self.workers, paced=paced)
