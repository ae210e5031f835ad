"""The Textual app: it owns the terminal, takes the keys, and decides when to draw."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from textual import events
from textual.app import App, ComposeResult

from bayesdeck.scenarios.results.snapshot import Stage
from bayesdeck.tui.app.controls import Controls
from bayesdeck.tui.app.editing import Editing
from bayesdeck.tui.app.layout import lay_out
from bayesdeck.tui.app.outside import DiskWatch
from bayesdeck.tui.app.pacing import Backlog, Pacer
from bayesdeck.tui.app.painting import Frame, paint
from bayesdeck.tui.app.photograph import picture_of
from bayesdeck.tui.app.playback import Playback
from bayesdeck.tui.app.state import State
from bayesdeck.tui.app.suspension import Suspension
from bayesdeck.tui.commands import Invocation
from bayesdeck.tui.widgets.canvas import Canvas

_SECONDS_A_TICK = 0.2
# Keys that arrive together get one frame.
_SOON = 0.001


class DeckApp(App[int], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS: ClassVar[str | None] = None
    CSS = "Screen { layers: base above; overflow: hidden; }"

    def __init__(self, state: State, opening: Callable[[DeckApp], None] = lambda app: None) -> None:
        """`opening` is called once the terminal is ready."""
        super().__init__(ansi_color=True)
        self.state, self.deck, self._opening = state, state.deck, opening
        self.deck.view, self.deck.paced = self, True
        self.controls = Controls(state)
        self.playback = Playback(state, self._perform_for_script, self.controls.tell)
        self.editing = Editing(self, self.controls)
        self.suspension = Suspension(self)
        self.controls.actors += [self.playback, self.editing, self.suspension, self]
        self.canvas = Canvas(state.theme, self._send)
        self.frame = Frame(self.canvas.sheet)
        self._disk, self._pacer = DiskWatch(), Pacer(1000 * state.config.bandwidth)
        self._events: asyncio.AbstractEventLoop | None = None
        self._next_frame: asyncio.TimerHandle | None = None
        self._backlog = Backlog()
        # A frame is due, and waits for the terminal to catch up.
        self._held = False
        self._hand_over: Callable[[], object] | None = None
        self._woken = False
        self._drawn_milestone: object = None

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self._events = asyncio.get_running_loop()
        if not self.is_headless:
            self.suspension.listen()
        self.state.size = self.size.width, self.size.height
        with self.controls.telling_errors():
            self._opening(self)
        self.draw()
        self.app_resume_signal.subscribe(self, lambda _: self.canvas.refresh(), immediate=True)
        self.set_interval(_SECONDS_A_TICK, self._tick)

    def on_resize(self, event: events.Resize) -> None:
        self.state.size = event.size.width, event.size.height
        self.draw()

    async def on_event(self, event: events.Event) -> None:
        """Input is taken here, in order, so that keys typed ahead act as they would one by one."""
        if isinstance(event, events.Key):
            await self._press(event)
        elif isinstance(event, events.Paste):
            if self.state.prompt:
                self.state.prompt.insert(event.text.strip())
            self.editing.paste(event.text)
        elif isinstance(event, events.MouseEvent) and not self.state.editing:
            if not isinstance(
                event, events.MouseDown | events.MouseScrollDown | events.MouseScrollUp
            ):
                return
            self._point(event)
        elif isinstance(event, events.CursorPosition):
            self._backlog.answered()
            self._catch_up()
            return
        elif isinstance(event, events.AppBlur | events.AppFocus):
            return
        else:
            await super().on_event(event)
            return
        self._draw_in(_SOON)

    async def _press(self, event: events.Key) -> None:
        key = event.character if event.is_printable and event.key != "space" else event.key
        # Escape and a quick key after it arrive as one.
        keys = ["escape", event.key[4:]] if event.key.startswith("alt+") else [key or ""]
        for each in keys:
            if each == "ctrl+c" and (self.state.prompt is None or self.state.editing):
                self.action_quit()
            elif self.state.editing:
                await self.editing.press(each)
            else:
                self.controls.press("escape" if each == "ctrl+c" else each)

    def _point(self, event: events.MouseEvent) -> None:
        x, y = int(event.screen_x), int(event.screen_y)
        target = next((t for t in reversed(self.frame.targets) if t.box.holds(x, y)), None)
        clicked, navigation = isinstance(event, events.MouseDown), self.controls.navigation
        self.state.message = []
        with self.controls.telling_errors():
            if target:
                navigation.click(target if clicked else target._replace(choice=None))
            if not clicked:
                navigation.move(1 if isinstance(event, events.MouseScrollDown) else -1)

    def draw(self) -> None:
        if self._next_frame is not None:
            self._next_frame.cancel()
        self._next_frame = None
        self._held = self._hand_over is not None or self._backlog.full(time.monotonic())
        if self._held or self.return_value is not None:
            return
        started = time.thread_time()
        while self.deck.failures and not self.playback.playing:
            self.controls.tell(self.deck.failures.pop(0))
        self._drawn_milestone = self._milestone()
        self.frame = paint(self.state)
        size = self.canvas.show(self.frame.sheet, self.state.theme)
        if self._backlog.sent(time.monotonic(), size):
            self._send(Backlog.QUESTION)
        self.editing.place(self.frame.editor)
        self._pacer.spent(time.monotonic(), size, time.thread_time() - started)

    def hand_over(self, action: Callable[[], object]) -> None:
        """Waits for the terminal's answers, which the next program would take for typing."""
        self._hand_over = action
        self._catch_up()

    def _catch_up(self) -> None:
        if self._hand_over is not None and not self._backlog.size(time.monotonic()):
            action, self._hand_over, self._held = self._hand_over, None, True
            with self.controls.telling_errors():
                action()
        if self._held:
            self._draw_in(_SOON)

    def _draw_in(self, seconds: float) -> None:
        if self._events is None:
            return
        if self._next_frame is not None:
            if self._next_frame.when() <= self._events.time() + seconds:
                return
            self._next_frame.cancel()
        self._next_frame = self._events.call_later(seconds, self.call_later, self.draw)

    def _milestone(self) -> object:
        """When this changes, the person is waiting for it."""
        pane = self.deck.current
        shown = pane.shown if pane else None
        runs = shown.result.runs if shown else ()
        ended = [run.progress.stage is Stage.DONE for run in runs]
        return (
            pane,
            shown,
            ended[pane.variant :][:1] if pane else (),
            all(ended),
            pane and pane.problem,
            self.state.message,
        )

    def _on_news(self) -> None:
        self._woken = False
        awaited = self._milestone() != self._drawn_milestone
        self._draw_in(_SOON if awaited else self._pacer.wait(time.monotonic()))

    def _tick(self) -> None:
        self._catch_up()
        pane = self.deck.current
        # A script must replay what it says, and typing must not be overtaken.
        if pane and not self.playback.playing and not self.state.editing:
            with self.controls.telling_errors():
                if self._disk.changed(pane):
                    self.wake()
                    if pane.revision is not None:
                        self.controls.give("run")
        if any(
            pane.busy and not (pane.revision and pane.revision.paused) for pane in self.deck.panes
        ):
            self._on_news()

    def call_soon(self, action: Callable[..., object], *arguments: object) -> None:
        """For another thread, or a signal's handler."""
        if self._events is not None:
            # The loop may have closed while a run was still working.
            with suppress(RuntimeError):
                self._events.call_soon_threadsafe(action, *arguments)

    def _send(self, text: str) -> None:
        if self._driver is not None:
            self._driver.write(text)
            self._driver.flush()

    def _perform_for_script(self, invocation: Invocation) -> None:
        def perform() -> None:
            self.state.message = []
            self.deck.perform(invocation)
            # A tab asks for what it shows as it is laid out, and the script then waits for that.
            lay_out(self.state)

        self.call_from_thread(perform)

    # What the deck asks of its view.

    def wake(self) -> None:
        if not self._woken and self._events is not None:
            self._woken = True
            self.call_soon(self._on_news)

    def say(self, text: str) -> None:
        self.controls.say(text)
        self.wake()

    def carry_out(self, invocation: Invocation) -> None:
        self.controls.carry_out(invocation)

    def photograph(self) -> str:
        return picture_of(self.state)

    def action_quit(self) -> None:  # type: ignore[override]
        self.hand_over(lambda: self.exit(0))

    def action_redraw(self) -> None:
        self.canvas.refresh()

    def action_editor(self) -> None:
        self.hand_over(self.editing.edit_outside)
