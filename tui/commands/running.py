"""Commands that open scenarios, run them and take their results elsewhere."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import Path

from bayesdeck.scenarios.errors import InputError, nearest
from bayesdeck.tui.commands.arguments import file_ending, files, one_of, whole_number
from bayesdeck.tui.commands.command import Argument, Command
from bayesdeck.tui.commands.deck import Deck
from bayesdeck.tui.commands.pane import DATA_SUFFIXES


def open_(deck: Deck, text: str) -> None:
    from bayesdeck.scenarios.library.catalogue import built_ins

    path = deck.path(text)
    entries = {entry.name: entry for entry in built_ins()}
    if path.is_file():
        deck.choose(deck.add(path.stem if path.suffix == ".toml" else path.name, path))
    elif entry := entries.get(text):
        deck.choose(deck.add(entry.name, entry.path, f"{entry.kind.title()}s"))
    else:
        guess = nearest(text, _openable(deck, text))
        remedy = f"Did you mean {guess}?" if guess else "`bayesdeck list` names the built-ins."
        raise InputError(f"{text} is neither a file nor a built-in scenario.", remedy)
    if deck.pane.error is not None:
        raise deck.pane.error


def _openable(deck: Deck, typed: str) -> Iterator[str]:
    from bayesdeck.scenarios.library.catalogue import built_ins

    yield from files(deck, typed, (".toml", *DATA_SUFFIXES))
    yield from (entry.name for entry in built_ins())


def pause(deck: Deck, _: str) -> None:
    if deck.busy:
        deck.revision.pause(not deck.revision.paused)


def more(deck: Deck, draws: str) -> None:
    # An assessment rests on the draws, so a tab asks for it again.
    deck.revision.requested.clear()
    deck.revision.follow_up(lambda job: job.more_draws(int(draws) if draws else None))


def ask(deck: Deck, text: str) -> None:
    deck.revision.follow_up(lambda job: job.ask(text))


def assess(deck: Deck, part: str) -> None:
    deck.revision.follow_up(lambda job: job.assess(part))


def predict(deck: Deck, file: str) -> None:
    path = deck.path(file)
    deck.revision.follow_up(lambda job: job.predict(path))


def expect(deck: Deck, condition: str) -> None:
    from bayesdeck.tui.script.expect import expect

    revision = deck.revision
    revision.then(lambda: deck.say(expect(condition, revision)))


def _check_condition(condition: str) -> None:
    from bayesdeck.tui.script.expect import check_condition

    check_condition(condition)


def export(deck: Deck, file: str) -> None:
    revision, path = deck.revision, deck.path(file)
    earlier = [(f"{r.number} {r.label}", r.result) for r in deck.pane.revisions if r.complete]

    def write() -> None:
        from bayesdeck.scenarios.export import export

        fits = getattr(revision.source, "fits", ())
        export(revision.result, revision.scenario, fits, path, revisions=earlier)
        deck.say(f"Wrote {file}.")

    revision.then(write)


def screenshot(deck: Deck, file: str) -> None:
    from bayesdeck.scenarios.export import write_output
    from bayesdeck.tui.app.main import photograph

    picture = deck.view.photograph() if deck.view else photograph(deck)
    write_output(deck.path(file), picture)
    deck.say(f"Wrote {file}.")


def detach(deck: Deck, _: str) -> None:
    raise InputError("Nothing is running here.")


def attach(deck: Deck, run: str) -> None:
    raise InputError(f"There is no kept run {run}.")


def watch(deck: Deck, text: str) -> None:
    paths = [deck.path(word) for word in _words(text)]

    def source():
        from bayesdeck.scenarios.cmdstan.watch import Watch

        return Watch(paths)

    deck.follow(Path(paths[0]).stem, source)


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{error}.") from None


RUN, OUT = "Run", "Keep and share"
COMMANDS = (
    Command(
        "open",
        RUN,
        "Open a scenario, a built-in or a data file",
        open_,
        Argument("FILE", offers=_openable, is_path=True),
        keys=("o",),
        reruns=True,
    ),
    Command("run", RUN, "Run the scenario", lambda deck, _: deck.run(deck.pane), keys=("r",)),
    Command("pause", RUN, "Pause the run, or let it go on", pause, keys=("space",)),
    Command("stop", RUN, "Stop the run", lambda deck, _: deck.revision.stop(), keys=("x",)),
    Command(
        "more",
        RUN,
        "Take more draws: twice as many, or this many a chain",
        more,
        Argument("DRAWS", required=False, check=whole_number),
        keys=("m",),
    ),
    Command(
        "ask",
        RUN,
        "Ask a question of the draws, such as P(b < 0)",
        ask,
        Argument("QUESTION"),
        keys=("a",),
    ),
    Command(
        "assess",
        RUN,
        "Score the holdout, refit rows with a high Pareto k, or compute what a tab shows",
        assess,
        one_of("PART", ("holdout", "refit", "loo", "prior", "sensitivity")),
    ),
    Command("predict", RUN, "Predict the rows of a file", predict, file_ending(*DATA_SUFFIXES)),
    Command(
        "expect",
        RUN,
        "Test a condition, such as rhat(mu) < 1.01",
        expect,
        Argument("CONDITION", check=_check_condition),
    ),
    Command(
        "export", OUT, "Write the draws or a report", export, file_ending(".nc", ".csv", ".html")
    ),
    Command("screenshot", OUT, "Write the screen as a picture", screenshot, file_ending(".svg")),
    Command(
        "detach",
        OUT,
        "Let the run go on after you quit or log out",
        detach,
        keys=("D",),
        recorded=False,
    ),
    Command("attach", OUT, "Follow a kept run", attach, Argument("RUN", is_path=True)),
    Command(
        "watch",
        OUT,
        "Follow CmdStan's output files",
        watch,
        Argument("FILES", check=_words, offers=lambda deck, typed: files(deck, typed, (".csv",))),
    ),
)
