"""Opening the app, and leaving it with nothing lost."""

from __future__ import annotations

import locale
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from bayesdeck.scenarios.library.catalogue import built_ins
from bayesdeck.scenarios.source import Source
from bayesdeck.tui.app.config import Config, read_config
from bayesdeck.tui.app.leaving import leave
from bayesdeck.tui.app.state import State
from bayesdeck.tui.commands import Deck
from bayesdeck.tui.widgets.theme import THEMES

if TYPE_CHECKING:
    from bayesdeck.tui.app.application import DeckApp
    from bayesdeck.tui.script.read import Script

_MODEL_KEY = re.compile(rb"^\s*model\s*=", re.MULTILINE)
_MOST_FILES = 200
# What the first run and its first plot would otherwise wait for.
_NEEDED_SOON = ("plotext", "bayesdeck.scenarios.kept.job")


def run_app(
    paths: Sequence[str | Path] = (), sources: Sequence[Source] = (), script: Script | None = None
) -> int:
    """Returns the exit status."""
    # Textual waits a tenth of a second to tell Escape from the start of a longer key.
    os.environ.setdefault("ESCDELAY", "20")
    # A working thread hands the interpreter back to the screen this soon after being asked.
    sys.setswitchinterval(1e-4)
    app = make_app(paths, sources, script)
    judged = script is not None
    # Textual waits for ever to write to a terminal that has gone.
    last_resort = threading.Timer(5, lambda: os._exit(leave(app, 129, judged=judged)))

    def interrupt(number: int, _: object) -> None:
        app.call_soon(app.exit, 128 + number)
        if last_resort.ident is None:
            last_resort.start()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, interrupt)
    threading.Thread(target=_import_ahead, name="imports", daemon=True).start()
    status = app.run(mouse=app.state.config.mouse)
    last_resort.cancel()
    app.suspension.close()
    return leave(app, 1 if status is None else status, judged=judged)


def make_app(
    paths: Sequence[str | Path] = (), sources: Sequence[Source] = (), script: Script | None = None
) -> DeckApp:
    from bayesdeck.tui.app.application import DeckApp

    config, deck = read_config(), Deck()
    folders = [deck.path(str(path)) for path in paths if os.path.isdir(path)]  # noqa: PTH112
    paths = [path for path in paths if deck.path(str(path)) not in folders]
    for path in (path for folder in folders or [deck.folder] for path in _scenarios_in(folder)):
        deck.add(path.stem, path)
    lessons = [deck.add(each.name, each.path, f"{each.kind.title()}s") for each in built_ins()]
    state = State(deck, config, ascii=_wants_ascii(config))

    def opening(app: DeckApp) -> None:
        state.theme = THEMES[config.theme or _theme_for(app.console.color_system, app.no_color)]
        first = None
        for path in paths:
            with app.controls.telling_errors():
                app.controls.give("open", str(path))
            first = first or deck.current
        for source in sources:
            deck.follow(source.result.title, lambda source=source: source)  # type: ignore[misc]
        if first or deck.current is None:
            deck.choose(first or (deck.panes if folders else lessons)[0])
            state.side = None if first else "scenarios"
        if script is not None:
            app.playback.play(script)

    return DeckApp(state, opening)


def _scenarios_in(folder: Path) -> list[Path]:
    found = []
    with suppress(OSError):
        for path in sorted(folder.glob("*.toml"))[:_MOST_FILES]:
            if path.is_file() and os.access(path, os.R_OK):
                with path.open("rb") as file:
                    found += [path] * bool(_MODEL_KEY.search(file.read(100_000)))
    return found


def _theme_for(colours: str | None, no_colour: bool) -> str:
    if no_colour or colours is None:
        return "plain"
    if colours == "standard":
        return "terminal"
    return "light" if os.environ.get("COLORFGBG", "").endswith((";7", ";15")) else "dark"


def _wants_ascii(config: Config) -> bool:
    if config.ascii is not None:
        return config.ascii
    # The Linux console's font has no braille.
    bare = os.environ.get("TERM", "").startswith(("linux", "vt"))
    encodings = (locale.getencoding(), sys.stderr.encoding)
    return bare or not all(encoding.lower().startswith("utf") for encoding in encodings)


def _import_ahead() -> None:
    time.sleep(0.3)
    for module in _NEEDED_SOON:
        # A run that needs it will meet the same error, and show it.
        with suppress(Exception):
            import_module(module)
