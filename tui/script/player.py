"""A script played on a deck, with or without a person watching."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from bayesdeck.scenarios.disk import unreadable
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.snapshot import Result
from bayesdeck.tui.commands import Deck, Invocation, Pane
from bayesdeck.tui.report.figures import counted
from bayesdeck.tui.report.plain import plain
from bayesdeck.tui.report.verdict import Mark
from bayesdeck.tui.script import digests
from bayesdeck.tui.script.expect import Unmet, expect
from bayesdeck.tui.script.read import DRAWING, RECORDED, SAY, WAIT, Script, Step

_SECONDS_A_STEP = 0.7
_SLOWEST, _FASTEST = 0.25, 16.0
# These change nothing on the screen, so nobody needs time to see them.
_UNSEEN = (RECORDED.name, SAY.name, WAIT.name, "expect", "set", "replace")
_DIFFERENCES = {
    "scenario": "The scenario's text differs from the recording's",
    "data": "The data differ from the recording's",
    "result": "The result differs from the recording's",
}


@dataclass(frozen=True)
class Remark:
    step: Step
    mark: Mark
    text: str

    @property
    def passed(self) -> bool:
        return self.mark is not Mark.FAILED

    def __str__(self) -> str:
        return plain(f"{self.mark} {self.step.place}: {self.text}")


class Player:
    """One thread calls `play_to_end`; any other may steer."""

    def __init__(
        self,
        script: Script,
        deck: Deck,
        perform: Callable[[Invocation], object] | None = None,
        *,
        watched: bool = False,
    ) -> None:
        self.script, self._deck, self._watched = script, deck, watched
        self._perform = perform or deck.perform
        self.on_change: Callable[[], None] = lambda: None
        # How many steps have been begun.
        self.position = 0
        self.caption = ""
        self.remarks: list[Remark] = []
        self.paused = self.finished = False
        self.speed = 1.0
        self._stopped, self._steps_allowed = False, 0
        self._steered = threading.Condition()
        # Each pane's latest run, while it is not trusted and no `expect` has said so.
        self._doubts: dict[Pane, Remark] = {}
        deck.on_say = lambda text: self._remark(Mark.UNEXAMINED, text)

    @property
    def current(self) -> Step:
        return self.script.steps[max(0, self.position - 1)]

    @property
    def passed(self) -> bool:
        return all(remark.passed for remark in self.remarks)

    @property
    def outcome(self) -> str:
        total, marks = len(self.script.steps), [remark.mark for remark in self.remarks]
        whole = self.position == total
        parts = [f"Played {'' if whole else f'{self.position} of '}{counted(total, 'command')}"]
        tested = [r.passed for r in self.remarks if r.step.invocation.name == "expect"]
        if tested:
            parts.append(f"{sum(tested)} of {counted(len(tested), 'expectation')} met")
        if untrusted := marks.count(Mark.FAILED) - tested.count(False):
            parts.append(f"{counted(untrusted, 'run')} not trusted")
        if differences := marks.count(Mark.WARNED):
            parts.append(f"{counted(differences, 'difference')} from the recording")
        elif any(s.invocation.command is RECORDED for s in self.script.steps[: self.position]):
            parts.append("all as recorded")
        return "; ".join(parts) + "."

    def toggle_pause(self) -> None:
        with self._steered:
            self.paused, self._steps_allowed = not self.paused, 0
            self._steered.notify()
        self.on_change()

    def step(self) -> None:
        """Goes on to the next thing to see, and pauses there."""
        with self._steered:
            self.paused = True
            self._steps_allowed += 1
            self._steered.notify()
        self.on_change()

    def change_speed(self, factor: float) -> None:
        with self._steered:
            self.speed = min(max(self.speed * factor, _SLOWEST), _FASTEST)
            self._steered.notify()
        self.on_change()

    def stop(self) -> None:
        with self._steered:
            self._stopped = True
            self._steered.notify()

    def play_to_end(self) -> None:
        """Raises bad input, with the line that met it."""
        try:
            for step in self.script.steps:
                if self._stopped:
                    return
                self.position += 1
                self.on_change()
                if step.invocation.name == "quit":
                    break
                try:
                    self._play(step.invocation)
                except InputError as error:
                    if not self._stopped:
                        raise step.blamed(error) from None
            if not self._stopped:
                self.remarks += self._doubts.values()
        finally:
            self.finished, self._deck.on_say = True, lambda text: None
            self.on_change()

    def _play(self, invocation: Invocation) -> None:
        name, argument, deck = invocation.name, invocation.argument, self._deck
        if invocation.command is SAY:
            self.caption = plain(argument)
        elif invocation.command is WAIT:
            self._linger(float(argument))
        elif invocation.command is RECORDED:
            self._compare(*argument.split())
        elif name == "expect":
            self._expect(argument)
        else:
            self._perform(invocation)
            deck.wait()
            if name in DRAWING:
                self._judge(deck.revision.result)
            elif name == "export" and (doubt := self._doubts.pop(deck.pane, None)):
                # Its draws have left, whatever a later run mends.
                self.remarks.append(doubt)
        if name not in _UNSEEN and not self._next_is(WAIT.name, SAY.name):
            self._linger(_SECONDS_A_STEP)

    def _next_is(self, *names: str) -> bool:
        following = self.script.steps[self.position : self.position + 1]
        return any(step.invocation.name in names for step in following)

    def _linger(self, seconds: float) -> None:
        self.on_change()
        started = time.monotonic()
        with self._steered:
            while self._watched and not self._stopped:
                left = seconds / self.speed - (time.monotonic() - started)
                if self._steps_allowed:
                    self._steps_allowed -= 1
                    return
                if left <= 0 and not self.paused:
                    return
                self._steered.wait(None if self.paused else left)

    def _remark(self, mark: Mark, text: str) -> None:
        self.remarks.append(Remark(self.current, mark, text))

    def _expect(self, text: str) -> None:
        from bayesdeck.tui.script.condition import parse_condition

        try:
            self._remark(Mark.PASSED, expect(text, self._deck.revision))
        except Unmet as unmet:
            self._remark(Mark.FAILED, unmet.cause)
        if any(leaf.brief == "trusted" for leaf in parse_condition(text).leaves):
            self._doubts.pop(self._deck.pane, None)

    def _judge(self, result: Result) -> None:
        pane = self._deck.pane
        self._doubts.pop(pane, None)
        if doubtful := [run for run in result.runs if not run.trusted]:
            name = f"{pane.name} ({doubtful[0].variant})" if doubtful[0].variant else pane.name
            reason = "".join(f" {finding.text}" for finding in doubtful[0].findings[:1])
            text = f"The computation of {name} cannot be trusted.{reason}"
            self._doubts[pane] = Remark(self.current, Mark.FAILED, text)

    def _compare(self, what: str, recorded: str) -> None:
        pane = self._deck.pane
        if what == "result":
            found = digests.result_digest(self._deck.revision.result)
        elif what == "scenario":
            found = digests.scenario_digest(pane.text)
        else:
            try:
                found = digests.data_digest(digests.data_files(pane.scenario))
            except OSError as error:
                raise unreadable(error, error.filename) from None
        if found != recorded:
            self._remark(Mark.WARNED, f"{_DIFFERENCES[what]}: {found}, not {recorded}.")
        elif what == "result":
            self._remark(Mark.PASSED, f"The result is as recorded: {found}.")
