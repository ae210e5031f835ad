"""Commands that take results elsewhere, and follow runs that are made elsewhere."""

from __future__ import annotations

import shlex
import threading
from collections.abc import Iterable

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.export.atomic import inputs_of, replacing
from bayesdeck.scenarios.source import Source
from bayesdeck.tui.commands.arguments import file_ending, files
from bayesdeck.tui.commands.command import Argument, Command
from bayesdeck.tui.commands.deck import Deck


def export(deck: Deck, file: str) -> None:
    revision, path = deck.revision, deck.path(file)
    earlier = [r for r in deck.pane.revisions if r.complete and r is not revision]

    stopped_before = revision.stopped

    def write() -> None:
        from bayesdeck.tui.report.export import Revision, export

        if not (revision.complete or stopped_before) and revision.stopped:
            deck.say(f"{file} was not written: the run was stopped first.")
            return
        source = revision.source
        history = [Revision(r.label, r.scenario.text, r.result) for r in earlier if r.scenario]
        scenario = revision.scenario or getattr(source, "scenario", None)
        fits, inputs = getattr(source, "fits", ()), getattr(source, "paths", ())
        left_out = export(revision.result, scenario, fits, path, history, inputs)
        deck.say(" ".join([f"Wrote {file}.", *left_out]))

    written = threading.Event()
    deck.exports.append(written)
    revision.then(write)
    revision.then(written.set)


def screenshot(deck: Deck, file: str) -> None:
    from bayesdeck.tui.app.photograph import photograph

    picture = deck.view.photograph() if deck.view else photograph(deck)
    scenario = deck.current.scenario if deck.current else None
    with replacing(deck.path(file), inputs_of(scenario) if scenario else ()) as draft:
        draft.write_text(picture, encoding="utf-8")
    deck.say(f"Wrote {file}.")


def detach(deck: Deck, _: str) -> None:
    pane, revision = deck.pane, deck.revision
    source = revision.source
    if source is None or not revision.busy:
        raise InputError("Nothing is being sampled here.", "Detach while a run is under way.")

    from bayesdeck.scenarios.kept.follow import Follower
    from bayesdeck.scenarios.kept.job import Kept
    from bayesdeck.tui.cli.detach import spawn

    if not isinstance(source, Kept):
        raise InputError("This run is not being made here, so it goes on without you.")

    def hand_over() -> Source:
        revision.wait()
        folder = spawn(source)
        deck.say(f"The run goes on by itself. Later: bayesdeck attach {folder.name}")
        return Follower(folder)

    source.keeping.holding = True
    pane.start(hand_over).handing_over = True


def attach(deck: Deck, run: str) -> None:
    from bayesdeck.scenarios.kept.follow import Follower
    from bayesdeck.scenarios.kept.shelf import find_run

    folder = find_run(run, deck.folder)
    deck.follow(folder.name, lambda: Follower(folder))


def resume(deck: Deck, run: str) -> None:
    from bayesdeck.scenarios.kept.shelf import find_run

    def source() -> Source:
        from bayesdeck.scenarios.kept.resume import resume_kept

        return resume_kept(folder)

    folder = find_run(run, deck.folder)
    deck.follow(folder.name, source)


def _kept_runs(deck: Deck, typed: str) -> Iterable[str]:
    from bayesdeck.scenarios.kept.shelf import kept_runs

    return reversed(kept_runs())


def watch(deck: Deck, text: str) -> None:
    def source() -> Source:
        from bayesdeck.scenarios.cmdstan.watch import Watch

        return Watch(paths)

    paths = []
    for word in _words(text):
        pattern = deck.path(word)
        paths += sorted(pattern.parent.glob(pattern.name)) if "*" in pattern.name else [pattern]
    if not paths:
        raise InputError(f"No file matches {text}.")
    deck.follow(paths[0].stem, source)


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{error}.") from None


KEEP = "Keep and share"
_RUN = Argument("RUN", offers=_kept_runs, is_path=True)
COMMANDS = (
    Command(
        "export",
        KEEP,
        "Write the draws or a report",
        export,
        file_ending(".nc", ".csv", ".html"),
        needs="a run",
    ),
    Command("screenshot", KEEP, "Write the screen as a picture", screenshot, file_ending(".svg")),
    Command(
        "record",
        KEEP,
        "Write this visit so far as a script",
        argument=file_ending(".deck"),
        recorded=False,
    ),
    Command(
        "detach",
        KEEP,
        "Let the run go on after you quit or log out",
        detach,
        keys=("D",),
        recorded=False,
        needs="a run under way",
    ),
    Command("attach", KEEP, "Follow a kept run", attach, _RUN),
    Command("resume", KEEP, "Finish a kept run here", resume, _RUN, recorded=False),
    Command(
        "watch",
        KEEP,
        "Follow CmdStan's output files",
        watch,
        Argument("FILES", check=_words, offers=lambda deck, typed: files(deck, typed, (".csv",))),
    ),
)
