"""From a key or a typed line to a command, and the commands that open something on the screen."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from bayesdeck.scenarios.errors import InputError
from bayesdeck.tui.app import offers
from bayesdeck.tui.app.banner import error_lines
from bayesdeck.tui.app.layout import WIDE, lay_out
from bayesdeck.tui.app.navigation import Navigation
from bayesdeck.tui.app.state import PAGE, State
from bayesdeck.tui.commands import COMMANDS, Invocation, Tab, parse_command
from bayesdeck.tui.commands.editing import chosen_knob, replacement
from bayesdeck.tui.commands.moving import MOVE
from bayesdeck.tui.plots.picture import Paragraph, Table
from bayesdeck.tui.widgets.prompt import Prompt
from bayesdeck.tui.widgets.theme import THEMES


class Controls:
    def __init__(self, state: State) -> None:
        self.state, self.deck = state, state.deck
        self.navigation = Navigation(state, self.give)
        # Each has `action_<name>` for some of the commands that only concern the view.
        self.actors: list[object] = [self, self.navigation]
        self._history: list[str] = []

    def press(self, key: str) -> None:
        state, prompt = self.state, self.state.prompt
        told, state.message = state.message, []
        with self.telling_errors():
            if prompt is None:
                line = state.config.line_for(key)
                if line and not (told and line == "back"):
                    self.enter(line)
            elif key == "enter":
                state.prompt = None
                prompt.submit(prompt.answer)
            elif key == "escape" or (key == "backspace" and not prompt.text):
                state.prompt = None
                prompt.on_edit("")
            else:
                prompt.press(key)

    def enter(self, line: str) -> None:
        """A command that lacks its argument opens the `:` line for it."""
        command = COMMANDS.get(line.strip())
        if command and command.argument and command.argument.required:
            self._open_line(f"{command.name} ")
        elif line.strip():
            self._perform(parse_command(line))

    def give(self, name: str, argument: str = "") -> None:
        self._perform(Invocation(COMMANDS[name], argument))

    def apply_text(self, text: str) -> None:
        """Takes a text that was typed in an editor."""
        if text != self.deck.pane.text:
            self._perform(replacement(self.deck.pane.text, text))

    def carry_out(self, invocation: Invocation) -> None:
        name = f"action_{invocation.name.replace('-', '_')}"
        action = next(getattr(actor, name) for actor in self.actors if hasattr(actor, name))
        action(invocation.argument) if invocation.command.argument else action()

    @contextmanager
    def telling_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.tell(error)

    def tell(self, error: Exception) -> None:
        """A scenario's own error stands in its pane already."""
        if not isinstance(error, InputError):
            # A fault of ours in one command must not end the runs that are under way.
            cause = f"bayesdeck failed: {type(error).__name__}: {error}"
            self.state.faults[cause], error = error, InputError(cause)
        if not any(error is pane.problem for pane in self.deck.panes):
            self.state.message = error_lines(error)

    def _perform(self, invocation: Invocation) -> None:
        state, deck, name = self.state, self.deck, invocation.name
        if invocation.command.section != MOVE and name != "help":
            state.page = None
        if name == "run" and deck.pane.is_data:
            self._ask_formula()
            return
        if (
            name == "save"
            and not invocation.argument
            and deck.pane.section in ("Lessons", "Examples")
        ):
            self._open_line(f"save my-{deck.pane.name}.toml")
            return
        deck.perform(invocation)
        if name == "replace":
            deck.pane.typed = True
        if name == "open" and deck.pane.revision is not None:
            return
        if name == "new":
            self._await_scenario(invocation.argument)
        elif invocation.command.reruns:
            self.give("run")
        elif name == "run" and state.side == "scenarios" and state.size[0] < WIDE:
            # The plots need the room.
            state.side = None

    def _ask_formula(self, text: str = "") -> None:
        def submit(formula: str) -> None:
            self.give("new", formula) if formula.strip() else self._ask_formula()

        offer = partial(offers.formula_words, self.deck.pane)
        self.state.prompt = Prompt("Formula: ", submit, text, offer=offer)

    def _await_scenario(self, formula: str) -> None:
        def go_on(written: bool) -> None:
            with self.telling_errors():
                if written:
                    self.give("run")
                elif self.state.prompt is None:
                    # A formula is long to type again.
                    self._ask_formula(formula)

        pane = self.deck.pane
        assert pane.errand
        pane.errand.on_end = go_on

    def _open_line(self, text: str = "") -> None:
        def submit(line: str) -> None:
            if line.strip() and [line] != self._history[-1:]:
                self._history.append(line)
            self.enter(line)

        self.state.prompt = Prompt(
            ":",
            submit,
            text,
            offer=lambda typed: offers.completions(self.deck, self.state.config, typed),
            history=self._history,
        )

    def action_line(self) -> None:
        self._open_line()

    def action_palette(self) -> None:
        self.state.prompt = Prompt(
            "Search: ",
            self.enter,
            offer=lambda typed: offers.search(self.deck, self.state.config, typed),
            picking=True,
        )

    def action_type(self) -> None:
        knob = chosen_knob(self.deck.pane)

        def submit(value: str) -> None:
            if value.strip():
                self.give("set", f"{knob.key}={value.strip()}")

        self.state.prompt = Prompt(f"{knob.label} (now {knob.value:g}) = ", submit)

    def action_find(self) -> None:
        state, pane = self.state, self.deck.pane
        if self.deck.tab not in (Tab.PRIOR, Tab.POSTERIOR):
            self.give("tab", Tab.POSTERIOR)
        state.side = None
        for place, placed in enumerate(lay_out(state).panels):
            if isinstance(placed.panel, Table) and "find" in placed.panel.hints:
                state.panel = place

        def narrow(text: str) -> None:
            pane.filter = text

        state.prompt = Prompt(
            "/", lambda text: self.give("filter", text), pane.filter, on_edit=narrow
        )

    def action_help(self) -> None:
        self.state.page = None if self.state.page == "Help" else "Help"
        self.state.scrolls.pop(PAGE, None)

    def action_findings(self) -> None:
        self.state.page = None if self.state.page == "Findings" else "Findings"
        self.state.scrolls.pop(PAGE, None)

    def action_back(self) -> None:
        state, pane = self.state, self.deck.current
        if state.page:
            state.page = None
        elif state.player:
            state.player.stop()
            state.player = None
        elif pane and pane.errand:
            pane.errand = None
        elif self.deck.zoomed is not None:
            self.give("zoom")
        elif pane and pane.filter:
            self.give("filter")
        else:
            state.side = None

    def action_theme(self, name: str) -> None:
        self.state.theme = THEMES[name]

    def action_ascii(self) -> None:
        self.state.ascii = not self.state.ascii

    def say(self, text: str) -> None:
        self.state.message = [Paragraph(text)] if text else []
