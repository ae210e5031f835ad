"""Changes to a scenario that are made outside the app: on disk, or in the person's own editor."""

import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from bayesdeck.scenarios.disk import stamp
from bayesdeck.scenarios.errors import InputError
from bayesdeck.tui.app.tabs.start import model_line
from bayesdeck.tui.commands import Pane

_Stamp = tuple[int, ...]
# These take +LINE before the file.
_GO_TO_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


class DiskWatch:
    def __init__(self) -> None:
        self._seen: dict[tuple[Pane, Path], _Stamp] = {}
        self._settling: dict[tuple[Pane, Path], _Stamp] = {}

    def changed(self, pane: Pane) -> bool:
        """Takes in the scenario's file if it has changed. True then, or when its data have."""
        runs = pane.scenario.runs if pane.scenario else ()
        moved = [self._moved(pane, path) for path in {run.data for run in runs if run.data}]
        if pane.path and not pane.is_data and self._moved(pane, pane.path, at_first=True):
            text = pane.read_disk()
            if text is not None and text != pane.on_disk:
                pane.reload()
                return True
        return any(moved)

    def _moved(self, pane: Pane, path: Path, *, at_first: bool = False) -> bool:
        """Only once it has stood still for one look, so that half a file is never read."""
        key, now = (pane, path), stamp(path)
        if key not in self._seen and not at_first:
            self._seen[key] = now
        settled, self._settling[key] = self._settling.get(key) == now, now
        if not (settled and now) or self._seen.get(key) == now:
            return False
        self._seen[key] = now
        return True


def edit_outside(pane: Pane) -> str | None:
    """Returns the new text, or None when it was the scenario's own file that was edited."""
    assert pane.path
    if pane.section == "Yours" and not pane.unsaved:
        _run_editor(pane.path, model_line(pane))
        return None
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / pane.path.name
        copy.write_text(pane.text, encoding="utf-8")
        _run_editor(copy, model_line(pane))
        return copy.read_text(encoding="utf-8-sig", errors="replace")


def _run_editor(path: Path, line: int) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    # An interrupt is for the editor: Emacs sends one for each Ctrl+G.
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)
    # The shell comes back only if the app stops together with the editor.
    on_stop = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    try:
        words = shlex.split(editor)
        place = [f"+{line}"] if Path(words[0]).name in _GO_TO_LINE else []
        subprocess.run([*words, *place, path], check=False)
    except (OSError, ValueError, IndexError) as error:
        raise InputError(f"`{editor}` cannot be started: {error}.", "Set $EDITOR.") from None
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTSTP, on_stop)
