"""Commands that open scenarios, run them and take their results elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bayesdeck.scenarios.data.formats import DATA_SUFFIXES
from bayesdeck.scenarios.errors import InputError, nearest
from bayesdeck.tui.commands.arguments import file_ending, files, one_of, whole_number
from bayesdeck.tui.commands.command import Argument, Command
from bayesdeck.tui.commands.deck import Deck
from bayesdeck.tui.report import figures

if TYPE_CHECKING:
    from bayesdeck.scenarios.run.job import Job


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
    def answer(job: Job) -> None:
        known = set(job.result.runs[0].asks)
        job.ask(text)
        asks = job.result.runs[min(pane.variant, len(job.result.runs) - 1)].asks
        told = [key for key in asks if key == text or key not in known]
        answers = (f"{key} = {figures.answer(asks[key].value, asks[key].mcse)}" for key in told[:6])
        deck.say("; ".join(answers) + "; …" * (len(told) > 6))

    pane = deck.pane
    deck.revision.follow_up(answer)


def assess(deck: Deck, part: str) -> None:
    deck.revision.follow_up(lambda job: job.assess(part))


def predict(deck: Deck, file: str) -> None:
    def work(job: Job) -> None:
        job.predict(path)
        deck.say(f"Predicted {file}: see the Posterior tab.")

    path = deck.path(file)
    deck.revision.follow_up(work)


def expect(deck: Deck, condition: str) -> None:
    from bayesdeck.tui.script.expect import expect

    revision = deck.revision
    revision.then(lambda: deck.say(expect(condition, revision)))


def _check_condition(condition: str) -> None:
    from bayesdeck.tui.script.expect import check_condition

    check_condition(condition)


RUN = "Run"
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
    Command(
        "pause",
        RUN,
        "Pause the run, or let it go on",
        pause,
        keys=("space",),
        needs="a run under way",
    ),
    Command(
        "stop",
        RUN,
        "Stop the run",
        lambda deck, _: deck.revision.stop(),
        keys=("x",),
        needs="a run under way",
    ),
    Command(
        "more",
        RUN,
        "Take more draws: twice as many, or this many a chain",
        more,
        Argument("DRAWS", required=False, check=whole_number),
        keys=("m",),
        needs="a run",
    ),
    Command(
        "ask",
        RUN,
        "Ask a question of the draws, such as P(b < 0)",
        ask,
        Argument("QUESTION"),
        keys=("a",),
        needs="a run",
    ),
    Command(
        "assess",
        RUN,
        "Score the holdout, refit rows with a high Pareto k, or compute what a tab shows",
        assess,
        one_of("PART", ("holdout", "refit", "loo", "prior", "sensitivity")),
        needs="a run",
    ),
    Command(
        "predict",
        RUN,
        "Predict the rows of a file",
        predict,
        file_ending(*DATA_SUFFIXES),
        needs="a run",
    ),
    Command(
        "expect",
        RUN,
        "Test a condition, such as rhat(mu) < 1.01",
        expect,
        Argument("CONDITION", check=_check_condition),
        needs="a run",
    ),
)
