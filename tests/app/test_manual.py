import re
from pathlib import Path

from bayesdeck.tui.app.config import config_path, read_config
from bayesdeck.tui.commands import COMMANDS

PAGE = (Path(__file__).parents[2] / "docs" / "app.md").read_text(encoding="utf-8")


def test_the_manual_lists_every_command_with_its_keys():
    for command in COMMANDS.values():
        keys = " ".join(f"`{key}`" for key in command.keys)
        assert f"| `{command.usage}` | {keys} | {command.help} |" in PAGE


def test_the_manuals_config_file_is_valid():
    config_path().write_text(re.search(r"```toml\n(theme.*?)```", PAGE, re.DOTALL)[1])
    assert read_config().line_for("c") == "tab chains"
