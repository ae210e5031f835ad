"""What a person does in the app, as a script that gives the same results."""

from __future__ import annotations

import os
import shlex
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.export.atomic import replacing
from bayesdeck.scenarios.kept.shelf import find_run, shelf
from bayesdeck.scenarios.library.catalogue import FOLDER
from bayesdeck.tui.commands import Deck, Invocation, Pane
from bayesdeck.tui.commands.editing import replacement
from bayesdeck.tui.commands.revision import Revision
from bayesdeck.tui.script import digests
from bayesdeck.tui.script.read import DRAWING, without_comment

_EDITS = ("set", "replace", "undo", "redo", "revert")
_FOLLOWING = ("attach", "watch")


@dataclass(eq=False)
class _Entry:
    words: str
    # These follow the words, and are written relative to the script.
    paths: tuple[Path, ...] = ()
    # False until its work has ended well. A replay could not stop at the same moment.
    done: bool = True
    # The run that it acts on.
    run: _Entry | None = None
    # For the first `open` of a file: its text then.
    text: str | None = None
    data: str = ""
    result: str = ""
    # For a run: how many of its revision's tasks are known to have failed.
    failures: int = 0


@dataclass(eq=False)
class _Replayed:
    """A pane as a replay will have it."""

    opening: _Entry
    texts: list[str]
    undone: list[str] = field(default_factory=list)
    run: _Entry | None = None
    data: str = ""


class Recorder:
    def __init__(self, deck: Deck) -> None:
        self._deck, self._began = deck, time.localtime()
        self._entries: list[_Entry] = []
        self._panes: dict[Pane, _Replayed] = {}
        self._current: Pane | None = None
        self._hashed: dict[object, str] = {}
        self._writing = threading.Lock()
        stamp = time.strftime("%Y%m%d-%H%M%S", self._began)
        self._path = shelf().with_name("visits") / f"{stamp}-{os.getpid()}.deck"
        deck.on_command = self._note

    def text(self, folder: Path | None = None) -> str:
        """Paths are relative to `folder`, if there is one."""
        lines = [f"# Recorded by bayesdeck on {time.strftime('%Y-%m-%d at %H:%M', self._began)}."]
        for entry in list(self._entries):
            lines += _lines(entry, folder)
        return "\n".join(lines) + "\n"

    def save(self, path: Path) -> None:
        if not self._entries:
            raise InputError("Nothing has been recorded yet.", "Run a scenario first.")
        with replacing(path, [pane.path for pane in self._panes if pane.path]) as draft:
            draft.write_text(self.text(path.resolve().parent), "utf-8", "replace")

    def close(self) -> Path | None:
        """Where the visit is kept, if anything ran in it."""
        if not any(entry.result for entry in self._entries):
            return None
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with self._writing, replacing(self._path) as draft:
                draft.write_text(self.text(), "utf-8", "replace")
        except (OSError, InputError):
            # A full disk must not end the visit. `record` tells of it.
            return None
        return self._path

    def _note(self, invocation: Invocation) -> None:
        name, pane = invocation.name, self._deck.current
        entry = self._entry(invocation)
        if pane and name in _FOLLOWING:
            self._panes[pane], self._current = _Replayed(entry, [], run=entry), pane
            self._entries.append(entry)
            self._await(entry, pane, name)
            return
        replayed = self._turn_to(pane) if pane else None
        if pane is None or replayed is None or name == "open":
            return
        if name in _EDITS:
            self._edit(replayed, pane.text, invocation)
            return
        if name == "run":
            self._edit(replayed, pane.text)
            replayed.run = entry
        if invocation.command.needs:
            entry.run = replayed.run or _Entry("run", done=False)
        self._entries.append(entry)
        if name in (*DRAWING, "ask", "assess", "predict", "export", "stop"):
            self._await(entry, pane, name)

    def _entry(self, invocation: Invocation) -> _Entry:
        name, argument, deck = invocation.name, invocation.argument, self._deck
        if name == "watch":
            return _Entry(name, tuple(map(deck.path, shlex.split(argument))))
        if name == "attach":
            with suppress(InputError):
                return _Entry(name, (find_run(argument, deck.folder),))
        elif argument and invocation.command.argument and invocation.command.argument.is_path:
            return _Entry(name, (deck.path(argument),))
        return _Entry(str(invocation))

    def _turn_to(self, pane: Pane) -> _Replayed | None:
        """None for a pane that a script has no way to open."""
        if pane is not self._current:
            if known := self._panes.get(pane):
                self._entries.append(_Entry(known.opening.words, known.opening.paths))
            elif pane.path is None or pane.on_disk is None:
                return None
            else:
                built_in = pane.path.parent == FOLDER.resolve()
                opening = _Entry(f"open {pane.name}") if built_in else _Entry("open", (pane.path,))
                opening.text = pane.on_disk
                self._entries.append(opening)
                self._panes[pane] = _Replayed(opening, [pane.on_disk])
            self._current = pane
        return self._panes[pane]

    def _edit(self, replayed: _Replayed, text: str, given: Invocation | None = None) -> None:
        """In the person's own words where those will do the same, and else as a `replace`."""
        name, texts = given.name if given else "", replayed.texts
        if not texts or text == texts[-1]:
            return
        if name == "undo" and texts[-2:-1] == [text]:
            replayed.undone.append(texts.pop())
        elif name == "redo" and replayed.undone[-1:] == [text]:
            texts.append(replayed.undone.pop())
        else:
            if name != "set" or without_comment(str(given)) != str(given) or "\n" in str(given):
                given = replacement(texts[-1], text)
            texts.append(text)
            replayed.undone.clear()
        self._entries.append(_Entry(str(given)))

    def _await(self, entry: _Entry, pane: Pane, name: str) -> None:
        revision, replayed = pane.revision, self._panes[pane]
        entry.done = False
        if revision is not None:
            revision.then(lambda: self._settle(entry, replayed, revision, name))

    def _settle(self, entry: _Entry, replayed: _Replayed, revision: Revision, name: str) -> None:
        """On the revision's thread, just after the entry's own work."""
        run = entry.run or entry
        failed, run.failures = revision.failures > run.failures, revision.failures
        if failed or not revision.complete:
            return
        if name == "run" and (data := self._data_digest(revision)) != replayed.data:
            entry.data = replayed.data = data
        if name in DRAWING:
            entry.result = digests.result_digest(revision.result)
        entry.done = True
        self.close()

    def _data_digest(self, revision: Revision) -> str:
        paths = digests.data_files(revision.scenario)
        try:
            state = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths)
            if paths and state not in self._hashed:
                self._hashed[state] = digests.data_digest(paths)
        except OSError:
            return ""
        return self._hashed.get(state, "")


def _lines(entry: _Entry, folder: Path | None) -> Iterator[str]:
    names = [_relative(path, folder) for path in entry.paths]
    if entry.words == "watch":
        names = [shlex.quote(name) for name in names]
    words = " ".join([entry.words, *names])
    if names and without_comment(words) != words:
        words = f'{entry.words} "{names[0]}"'
    if not entry.done or (entry.run and not entry.run.done):
        yield f"# {words}  (not finished)" if not entry.done else f"# {words}"
        return
    if entry.words.startswith("open"):
        yield ""
    if entry.data:
        yield f"recorded data {entry.data}"
    yield words
    if entry.text is not None:
        with suppress(OSError, UnicodeError):
            now = entry.paths[0].read_text(encoding="utf-8-sig") if entry.paths else entry.text
            if now != entry.text:
                yield f"{replacement(now, entry.text)}  # as the file was then"
        yield f"recorded scenario {digests.scenario_digest(entry.text)}"
    if entry.result:
        yield f"recorded result {entry.result}"


def _relative(path: Path, folder: Path | None) -> str:
    return os.path.relpath(path.resolve(), folder) if folder else str(path.resolve())
