"""The person's own keys and theme."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from platformdirs import user_config_path

from bayesdeck.scenarios.errors import InputError, Place, suggestion
from bayesdeck.tui.commands import COMMANDS, Tab, parse_command
from bayesdeck.tui.commands.moving import THEMES

_NAMED_KEY = re.compile(
    r"(ctrl\+|shift\+)*(space|enter|escape|tab|backspace|delete|insert|up|down|left|right|home|end"
    r"|pageup|pagedown|f[1-9]|f1[0-2])|ctrl\+[a-z]"
)


def _default_keys() -> dict[str, tuple[str, ...]]:
    tabs = {f"tab {tab}": (str(place),) for place, tab in enumerate(Tab, 1)}
    return {name: command.keys for name, command in COMMANDS.items()} | tabs


@dataclass(frozen=True)
class Config:
    # Left out, these two follow the terminal.
    theme: str | None = None
    ascii: bool | None = None
    mouse: bool = True
    # Kilobytes a second that a streaming screen may send.
    bandwidth: float = 24
    # By command line, such as `run` or `tab chains`.
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=_default_keys)

    def line_for(self, key: str) -> str | None:
        return next((line for line, keys in self.keys.items() if key in keys), None)

    def key_for(self, line: str) -> str:
        """Its first key, or else how it is typed."""
        return next(iter(self.keys.get(line, ())), f":{line}")


def config_path() -> Path:
    return Path(os.environ.get("BAYESDECK_CONFIG") or user_config_path("bayesdeck") / "config.toml")


def read_config() -> Config:
    path = config_path()
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _config(tomllib.loads(text))
    except FileNotFoundError:
        return Config()
    except (OSError, ValueError) as error:
        raise InputError(f"It cannot be read: {error}.", "", Place(str(path))) from None
    except _SettingError as fault:
        key, cause, remedy = fault.args
        lines = enumerate(text.split("\n"), 1)
        line = next((n for n, written in lines if written.lstrip(" \"'").startswith(key)), None)
        raise InputError(cause, remedy, Place(str(path), line)) from None


class _SettingError(Exception):
    """The key at fault, the cause and the remedy."""


def _config(settings: dict[str, object]) -> Config:
    known = [each.name for each in fields(Config)]
    for key in settings.keys() - known:
        raise _SettingError(key, f"There is no setting `{key}`.", suggestion(key, known))
    theme, ascii_, mouse = settings.get("theme"), settings.get("ascii"), settings.get("mouse", True)
    bandwidth, keys = settings.get("bandwidth", Config.bandwidth), settings.get("keys", {})
    if not (theme is None or (isinstance(theme, str) and theme in THEMES)):
        raise _SettingError(
            "theme", f"There is no theme `{theme}`.", suggestion(str(theme), THEMES)
        )
    if not isinstance(ascii_, bool | None):
        raise _SettingError("ascii", "`ascii` is true or false.", "")
    if not isinstance(mouse, bool):
        raise _SettingError("mouse", "`mouse` is true or false.", "")
    if not (isinstance(bandwidth, int | float) and bandwidth >= 1):
        raise _SettingError("bandwidth", "`bandwidth` is in kilobytes a second, at least 1.", "")
    if not isinstance(keys, dict):
        raise _SettingError("keys", "`keys` is a table.", 'Write [keys], and under it run = "f5".')
    return Config(theme, ascii_, mouse, bandwidth, _keys(keys))


def _keys(table: Mapping[str, object]) -> dict[str, tuple[str, ...]]:
    own: dict[str, tuple[str, ...]] = {}
    taken: dict[str, str] = {}
    for line, given in table.items():
        try:
            if line not in COMMANDS:
                parse_command(line)
        except InputError as error:
            raise _SettingError(line, error.cause, error.remedy) from None
        own[line] = tuple(map(str, given if isinstance(given, list) else [given]))
        for key in own[line]:
            if not ((len(key) == 1 and key.strip()) or _NAMED_KEY.fullmatch(key)):
                remedy = "Write one character, or a name such as space, f5 or ctrl+r."
                raise _SettingError(line, f"There is no key `{key}`.", remedy)
            if taken.setdefault(key, line) != line:
                raise _SettingError(line, f"`{key}` is also the key of `{taken[key]}`.", "")
    defaults = _default_keys().items()
    return {line: tuple(k for k in keys if k not in taken) for line, keys in defaults} | own
