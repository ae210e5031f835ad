"""The scenario's text, open for typing."""

from rich.style import Style
from textual.widgets import TextArea
from textual.widgets.text_area import TextAreaTheme

from bayesdeck.tui.plots.sheet import SELECTED, Ink
from bayesdeck.tui.report.plain import plain_lines
from bayesdeck.tui.widgets.grid import Box
from bayesdeck.tui.widgets.theme import Theme


class Editor(TextArea):
    DEFAULT_CSS = """
    Editor, Editor:focus {
        position: absolute; layer: above; border: none; padding: 0; scrollbar-size: 0 0;
    }
    """

    def __init__(self, text: str, line: int, theme: Theme) -> None:
        self.applied = _harmless(text)
        self.applied_at: tuple[int, int] | None = None
        super().__init__(self.applied, show_line_numbers=True)
        self.cursor_blink, self._line = False, line
        self.register_theme(
            TextAreaTheme(
                "deck",
                base_style=Style(color="default", bgcolor="default") + theme.style(Ink.TEXT),
                gutter_style=theme.style(Ink.FAINT),
                cursor_style=Style(reverse=True),
                cursor_line_style=theme.style(Ink.TEXT),
                cursor_line_gutter_style=theme.style(Ink.ACCENT),
                bracket_matching_style=Style(bold=True, underline=True),
                selection_style=theme.style(Ink.TEXT | SELECTED),
            )
        )
        self.theme = "deck"

    def on_mount(self) -> None:
        self.call_after_refresh(self.scroll_cursor_visible, center=True)
        self.go_to(self._line)
        self.screen.set_focus(self)

    async def press(self, key: str) -> None:
        """At once and in order. Sent as messages, a letter could overtake a backspace."""
        typed = {"space": " ", "enter": "\n", "tab": "    "}.get(key, key)
        if len(typed) == 1 or typed.isspace():
            self.type(typed)
        elif (bound := self.screen.active_bindings.get(key)) and bound.node is self:
            await self.run_action(bound.binding.action)

    def type(self, text: str) -> None:
        self.replace(_harmless(text), *self.selection, maintain_selection_offset=False)

    def go_to(self, line: int, column: int = 1) -> None:
        self.move_cursor((max(line - 1, 0), max(column - 1, 0)), center=True)

    def place(self, box: Box) -> None:
        self.styles.offset = (box.x, box.y)
        self.styles.width, self.styles.height = box.width, box.height


def _harmless(text: str) -> str:
    """A TextArea would pass a control character on to the terminal."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    return "\t".join(map(plain_lines, lines.split("\t")))
