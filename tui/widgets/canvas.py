"""The Textual widget that shows a sheet."""

from collections.abc import Callable

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from bayesdeck.tui.plots.sheet import Sheet
from bayesdeck.tui.widgets.patch import patch
from bayesdeck.tui.widgets.theme import Theme


class Canvas(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self, theme: Theme, write: Callable[[str], None]) -> None:
        super().__init__()
        self.sheet, self._theme, self._write = Sheet.blank(0, 0), theme, write

    def show(self, sheet: Sheet, theme: Theme) -> int:
        """Sends what changed, and returns the number of bytes."""
        old, old_theme = self.sheet, self._theme
        self.sheet, self._theme = sheet, theme
        if old.inks.shape != sheet.inks.shape or theme is not old_theme:
            self.refresh()
            return 0
        if changes := patch(old, sheet, theme):
            self._write(changes)
        return len(changes.encode())

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own cache of lines would not know of the patches."""
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        runs = self.sheet.runs(y) if y < self.sheet.height else []
        strip = Strip([Segment(text, self._theme.style(ink)) for _, text, ink in runs])
        return strip.adjust_cell_length(self.size.width, self._theme.style(0))
