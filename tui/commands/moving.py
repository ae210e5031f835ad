"""Commands that only the app carries out. A recording holds what they lead to, not them."""

from bayesdeck.tui.commands.arguments import files, one_of
from bayesdeck.tui.commands.command import Argument, Command

THEMES = ("dark", "light", "terminal", "plain")
MOVE, PLAY, APP = "Move", "Play a script", "The app"


def _command(
    section: str, name: str, help_: str, *keys: str, argument: Argument | None = None
) -> Command:
    return Command(name, section, help_, argument=argument, keys=keys, recorded=False)


_SCRIPT = Argument(
    "SCRIPT", offers=lambda deck, typed: ["tour", *files(deck, typed, (".deck",))], is_path=True
)
COMMANDS = (
    _command(MOVE, "down", "The next row; on a plot, the next parameter", "j", "down"),
    _command(MOVE, "up", "The row or parameter before", "k", "up"),
    _command(MOVE, "right", "The next tab; on a knob, turn it up", "l", "right"),
    _command(MOVE, "left", "The tab before; on a knob, turn it down", "h", "left"),
    _command(MOVE, "page-down", "A page of rows on", "pagedown", "ctrl+d"),
    _command(MOVE, "page-up", "A page of rows back", "pageup", "ctrl+u"),
    _command(MOVE, "top", "The first row", "g", "home"),
    _command(MOVE, "bottom", "The last row", "G", "end"),
    _command(MOVE, "next-panel", "The next panel, also one that is out of sight", "tab"),
    _command(MOVE, "previous-panel", "The panel before", "shift+tab"),
    _command(MOVE, "scenarios", "Go to the list of scenarios, or leave it", "b"),
    _command(MOVE, "select", "Run the scenario, type the knob, or enlarge the panel", "enter"),
    _command(MOVE, "enlarge", "Fill the tab with the panel, or show them all", "z"),
    _command(MOVE, "back", "Close what is open", "escape"),
    _command(MOVE, "find", "Filter the parameters as you type", "/"),
    _command(MOVE, "findings", "Read every finding in full", "f"),
    _command(PLAY, "replay", "Play a script, or the `tour` of the lessons", argument=_SCRIPT),
    _command(PLAY, "hold", "Pause the script, or let it go on", "p"),
    _command(PLAY, "step", "Play one line", "."),
    _command(PLAY, "faster", "Play twice as fast", ">"),
    _command(PLAY, "slower", "Play half as fast", "<"),
    _command(APP, "line", "Type a command", ":"),
    _command(APP, "palette", "Search the commands, scenarios and parameters", "ctrl+p"),
    _command(APP, "theme", "Change the colours", argument=one_of("THEME", THEMES)),
    _command(APP, "ascii", "Draw with ASCII alone, or with braille again"),
    _command(APP, "redraw", "Draw the whole screen again", "ctrl+l"),
    _command(APP, "suspend", "Go to the shell until `fg`; runs wait, unless you `bg`", "ctrl+z"),
    _command(APP, "help", "Keys, commands and diagnostics", "?"),
    _command(APP, "quit", "Quit", "q", "ctrl+c", "ctrl+q"),
)
