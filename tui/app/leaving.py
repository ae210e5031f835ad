"""What is done and said once the terminal is back."""

from __future__ import annotations

import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError
from bayesdeck.tui.cli.console import BAD_INPUT, NOT_TRUSTED, tell
from bayesdeck.tui.commands import Deck, Pane

if TYPE_CHECKING:
    from bayesdeck.tui.app.application import DeckApp

_SECONDS_TO_KEEP = 10


def leave(app: DeckApp, status: int, *, judged: bool) -> int:
    """With `judged`, the exit status is the script's."""
    deck, playback = app.deck, app.playback
    if playback.player:
        playback.player.stop()
    app.editing.take_text()
    for line in (*_stop_runs(deck), *(told for pane in deck.panes for told in _keep_draft(pane))):
        tell(line)
    if judged and (player := playback.player):
        for remark in player.remarks:
            if not remark.passed:
                tell(str(remark))
        tell(str(playback.error or player.outcome))
        return status or (BAD_INPUT if playback.error else 0 if player.passed else NOT_TRUSTED)
    if path := playback.recorder.close():
        tell(f"This visit is recorded: bayesdeck replay {shlex.quote(str(path))}")
    return status


def _stop_runs(deck: Deck) -> Iterator[str]:
    """Only exports are awaited, and the last checkpoint of a run that is being kept."""
    going = [(pane, r) for pane in deck.panes if (r := pane.revision) and r.busy]
    unwritten = [written for written in deck.exports if not written.is_set()]
    deadline = time.monotonic() + _SECONDS_TO_KEEP
    for _, revision in going:
        while revision.handing_over and revision.source is None and revision.busy:
            revision.wait(0.01)
        if not (revision.result.finished and unwritten):
            revision.stop()
    deck.on_say = tell
    for written in unwritten:
        written.wait()
    yield from map(str, deck.failures if unwritten else ())
    for pane, revision in going:
        source = revision.source
        if revision.handing_over and (kept := getattr(source, "kept", None)):
            yield f"{pane.name} goes on: bayesdeck attach {shlex.quote(kept.folder.name)}"
        elif (keeping := getattr(source, "keeping", None)) and keeping.run:
            revision.wait(max(deadline - time.monotonic(), 0))
            if not all(run.progress.stage == "done" for run in revision.result.runs):
                name = shlex.quote(keeping.run.folder.name)
                yield f"{pane.name} was stopped and kept. To finish it: bayesdeck resume {name}"


def _keep_draft(pane: Pane) -> Iterator[str]:
    if not (pane.typed and pane.unsaved):
        return
    from bayesdeck.scenarios.files.load import anchored
    from bayesdeck.scenarios.kept.shelf import shelf

    text = pane.text
    with suppress(InputError):
        text = anchored(pane.valid_scenario()).text
    path = shelf().with_name("drafts") / f"{pane.name}-{time.strftime('%Y%m%d-%H%M%S')}.toml"
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
        yield f"Your edits to {pane.name} were not saved. They are in {path}"
    except OSError:
        yield f"Your edits to {pane.name} were not saved:\n{text}"
