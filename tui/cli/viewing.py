"""Commands that open the app, or report in its place where there is no terminal."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError
from bayesdeck.tui.cli.console import DONE, NOT_TRUSTED, has_terminal, output, output_json, tell
from bayesdeck.tui.cli.misses import for_command
from bayesdeck.tui.cli.options import COMMANDS
from bayesdeck.tui.cli.progress import Supervisor
from bayesdeck.tui.cli.reporting import check_exports, conclude

if TYPE_CHECKING:
    from bayesdeck.scenarios.results.snapshot import Result
    from bayesdeck.scenarios.source import Source


def app(options: Namespace) -> int:
    words = [path for path in options.paths if not os.path.exists(path)]  # noqa: PTH110 (any text)
    for word in words:
        if word not in COMMANDS:
            _require_built_in(word)
    if misplaced := [*options.unknown, *(word for word in words if word in COMMANDS)]:
        remedy = "A command comes first, and options follow it: bayesdeck run SCENARIO --json"
        raise InputError(f"The app does not take `{misplaced[0]}`.", remedy)
    if not has_terminal():
        remedy = "Use `ssh -t`, or `bayesdeck run SCENARIO` for a report with no app."
        raise InputError("The app needs a terminal.", remedy)
    from bayesdeck.tui.app.main import run_app

    return run_app(paths=options.paths)


def attach(options: Namespace) -> int:
    from bayesdeck.scenarios.kept.follow import Follower
    from bayesdeck.scenarios.kept.shelf import find_run

    folder = find_run(options.run)
    if not _wants_app(options):
        return report_kept(options, folder)
    from bayesdeck.tui.app.main import run_app

    return run_app(sources=[Follower(folder)])


def report_kept(options: Namespace, folder: Path) -> int:
    """Once nothing is working on it."""
    from bayesdeck.scenarios.kept.follow import Follower

    follower = Follower(folder)
    check_exports(options, follower.scenario)
    return conclude(options, _to_the_end(follower), follower.scenario, follower, folder)


def watch(options: Namespace) -> int:
    from bayesdeck.scenarios.cmdstan.watch import Watch

    if _wants_app(options):
        from bayesdeck.tui.app.main import run_app

        return run_app(sources=[Watch(options.files)])
    check_exports(options, None)
    source = Watch(options.files, once=options.once, live=sys.stderr.isatty())

    def say_it_waits() -> None:
        if not (source.result.finished or sys.stderr.isatty()):
            tell("Waiting for every chain to end. --once reports on them as they are.")
        source.on_change = lambda: None

    source.on_change = say_it_waits
    return conclude(options, _to_the_end(source))


def replay(options: Namespace) -> int:
    from bayesdeck.tui.script.read import check_script, find_script, read_script

    script = read_script(find_script(options.script))
    check_script(script)
    if has_terminal() and not (options.headless or options.json):
        from bayesdeck.tui.app.main import run_app

        return run_app(script=script)
    from bayesdeck.scenarios.results.json import result_document
    from bayesdeck.tui.commands.deck import Deck
    from bayesdeck.tui.report.plain import plain
    from bayesdeck.tui.script.player import Player

    deck = Deck(script.folder)
    deck.workers = options.workers
    player = Player(script, deck)

    def at_work() -> Source | None:
        revision = deck.current.revision if deck.current else None
        return revision.source if revision else None

    Supervisor(at_work).wait_for(player.play_to_end, player.stop)
    if options.json:
        result = deck.current and deck.current.result
        remarks = [
            {"line": r.step.line, "passed": r.passed, "text": r.text} for r in player.remarks
        ]
        last = result_document(result) if result else {}
        output_json({**last, "passed": player.passed, "remarks": remarks})
    else:
        output("\n".join([*(plain(str(remark)) for remark in player.remarks), player.outcome]))
    return DONE if player.passed else NOT_TRUSTED


def _wants_app(options: Namespace) -> bool:
    return has_terminal() and not (options.json or options.all or options.export or options.once)


def _to_the_end(source: Source) -> Result:
    return Supervisor(lambda: source).wait_for(source.run)


def _require_built_in(word: str) -> None:
    from bayesdeck.scenarios.library.catalogue import built_ins

    names = [entry.name for entry in built_ins()]
    if word not in names:
        remedy = for_command(word, [*COMMANDS, *names, *map(str, Path().glob("*.*"))])
        raise InputError(f"`{word}` is not a command, a file or a built-in scenario.", remedy)
