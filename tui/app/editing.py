"""Editing a scenario's text, in the app or in the person's own editor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import App, SuspendNotSupported

from bayesdeck.scenarios.errors import InputError
from bayesdeck.tui.app.controls import Controls
from bayesdeck.tui.app.outside import edit_outside
from bayesdeck.tui.app.tabs.start import fault_line, model_line
from bayesdeck.tui.commands import Pane
from bayesdeck.tui.commands.editing import replacement
from bayesdeck.tui.widgets.grid import Box

if TYPE_CHECKING:
    from bayesdeck.tui.widgets.editor import Editor


class Editing:
    def __init__(self, app: App[int], controls: Controls) -> None:
        self.app, self.controls, self.state = app, controls, controls.state
        self.editor: Editor | None = None
        self._box: Box | None = None
        self._pointed_at: InputError | None = None

    def action_edit(self) -> None:
        from bayesdeck.tui.widgets.editor import Editor

        pane = self._pane()
        self.editor, self._box = Editor(pane.text, model_line(pane), self.state.theme), None
        self.state.editing, self.state.side, self._pointed_at = True, None, None
        self._mounting = self.app.mount(self.editor)

    def edit_outside(self) -> None:
        pane = self._pane()
        outcome: str | InputError | None
        try:
            with self.app.suspend():
                # An error that left this block would leave the app suspended.
                try:
                    outcome = edit_outside(pane)
                except InputError as error:
                    outcome = error
        except SuspendNotSupported:
            raise InputError("This terminal cannot be lent to an editor.", "Use `edit`.") from None
        if isinstance(outcome, InputError):
            raise outcome
        if outcome is not None:
            self.controls.apply_text(outcome)
        elif pane.read_disk() != pane.on_disk:
            pane.reload("edited")
            self.controls.give("run")

    async def press(self, key: str) -> None:
        editor = self.editor
        assert editor is not None
        if not editor.is_mounted:
            await self._mounting
        self.app.screen.set_focus(editor)
        if key in ("escape", "ctrl+s"):
            with self.controls.telling_errors():
                if self.take_text():
                    self.controls.give("run")
        else:
            await editor.press(key)
        if key == "escape":
            self.editor, self.state.editing = None, False
            await editor.remove()

    def take_text(self) -> bool:
        """Whether there was any new typing for the pane to take."""
        editor, deck = self.editor, self.state.deck
        if editor is None or editor.text == editor.applied:
            return False
        editor.applied, editor.applied_at = editor.text, editor.cursor_location
        deck.perform(replacement(deck.pane.text, editor.text))
        deck.pane.typed = True
        return True

    def paste(self, text: str) -> None:
        if self.editor is not None and self.editor.is_mounted:
            self.editor.type(text)

    def place(self, box: Box | None) -> None:
        """Keeps the editor in its frame, and takes its cursor to an error if it has not moved."""
        editor = self.editor
        if editor is None:
            return
        editor.display = box is not None
        if box is not None and box != self._box:
            self._box = box
            editor.place(box)
        pane = self.state.deck.pane
        still = editor.text == editor.applied and editor.applied_at in (
            None,
            editor.cursor_location,
        )
        if (error := pane.problem) is not self._pointed_at and still:
            self._pointed_at = error
            if error and error.place and (line := fault_line(pane)):
                column = error.place.column
                editor.go_to(line, column if isinstance(column, int) else 1)

    def _pane(self) -> Pane:
        pane = self.state.deck.pane
        if pane.on_disk is None:
            pane.valid_scenario()
        return pane
