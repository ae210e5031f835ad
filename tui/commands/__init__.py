"""The one set of named commands, for keys, the palette, the `:` line and scripts."""

from bayesdeck.tui.commands.command import Command, Invocation
from bayesdeck.tui.commands.deck import Deck, Tab
from bayesdeck.tui.commands.pane import Pane
from bayesdeck.tui.commands.table import COMMANDS, parse_command

__all__ = ["COMMANDS", "Command", "Deck", "Invocation", "Pane", "Tab", "parse_command"]
