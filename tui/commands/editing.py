"""Commands that change a scenario."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.export.atomic import replacing
from bayesdeck.tui.commands.arguments import chosen, file_ending, whole_number
from bayesdeck.tui.commands.command import Argument, Command, Invocation
from bayesdeck.tui.commands.deck import Deck
from bayesdeck.tui.commands.errand import Errand
from bayesdeck.tui.commands.pane import Pane

if TYPE_CHECKING:
    from bayesdeck.scenarios.files.knobs import Knob


def knobs_of(pane: Pane | None) -> tuple[Knob, ...]:
    from bayesdeck.scenarios.files.knobs import knobs

    if pane is None or pane.scenario is None:
        return ()
    if pane.knobs is None or pane.knobs[0] is not pane.scenario:
        pane.knobs = pane.scenario, knobs(pane.scenario)
    return pane.knobs[1]


def chosen_knob(pane: Pane) -> Knob:
    knobs = knobs_of(pane)
    if not knobs:
        raise InputError("This scenario has no number to turn.")
    # What a sweep varies is what the scenario is about.
    swept = [knob for knob in knobs if knob.key.startswith("sweep.")]
    plain_sweep = pane.scenario is not None and len(swept) == len(pane.scenario.runs)
    first = swept[min(pane.variant, len(swept) - 1)] if plain_sweep else knobs[0]
    return next((knob for knob in knobs if knob.key == pane.knob), first)


def set_(deck: Deck, change: str) -> None:
    from bayesdeck.scenarios.files.load import changed

    key, value = _key_and_value(change)
    scenario = changed(deck.pane.valid_scenario(), change)
    name = next((knob.label for knob in knobs_of(deck.pane) if knob.key == key), key)
    deck.pane.edit(scenario.text, f"{name} = {value}", scenario)


def _key_and_value(change: str) -> tuple[str, str]:
    key, equals, value = change.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"{change!r} is not KEY=VALUE.", "For instance: set sampler.seed=3.")
    return key.strip(), value.strip()


def _settable(deck: Deck, typed: str) -> Iterator[str]:
    from dataclasses import fields

    from bayesdeck.scenarios.scenario import SamplerSettings

    yield from (f"{knob.key}=" for knob in knobs_of(deck.current))
    yield from (f"sampler.{field.name}=" for field in fields(SamplerSettings))
    yield from ("where=", "holdout=", "data=", "prior=", "title=")


def nudge(deck: Deck, steps: int) -> None:
    knob = chosen_knob(deck.pane)
    deck.perform(Invocation(SET, f"{knob.key}={knob.nudged(steps)}"))


def choose_knob(deck: Deck, key: str) -> None:
    keys = [knob.key for knob in knobs_of(deck.pane)]
    place = chosen(key, keys, "knob") if key else keys.index(chosen_knob(deck.pane).key) + 1
    deck.pane.knob = keys[place % len(keys)]


def replacement(old: str, new: str) -> Invocation:
    """The `replace` that makes one text of the other, so that a script shows just what changed."""
    before, after = old.split("\n"), new.split("\n")
    # Leaving a line on each side makes an insertion or a deletion a replacement too.
    spare = min(len(before), len(after)) - 1
    head = next((n for n in range(spare) if before[n] != after[n]), spare)
    tail = next((n for n in range(spare - head) if before[~n] != after[~n]), spare - head)
    text = json.dumps("\n".join(after[head : len(after) - tail]), ensure_ascii=False)
    return Invocation(REPLACE, f"{head + 1}-{len(before) - tail} {text}")


def _lines_and_text(argument: str) -> tuple[int, int, str]:
    found = re.fullmatch(r'([0-9]{1,9})(?:-([0-9]{1,9}))?\s+(".*")', argument)
    try:
        if found and 1 <= int(found[1]) <= int(found[2] or found[1]):
            return int(found[1]), int(found[2] or found[1]), json.loads(found[3])
    except ValueError:
        pass
    raise InputError("replace needs lines and quoted text.", 'For instance: replace 4-5 "a\\nb".')


def replace(deck: Deck, argument: str) -> None:
    first, last, text = _lines_and_text(argument)
    lines = deck.pane.text.split("\n")
    if deck.pane.on_disk is None:
        deck.pane.valid_scenario()
    if last > len(lines):
        raise InputError(f"{deck.pane.name} has only {len(lines)} lines.")
    lines[first - 1 : last] = [text]
    written = text.strip().split("\n")[0].strip()
    deck.pane.edit("\n".join(lines), f"line {first}: {written}")


def revert(deck: Deck, number: str) -> None:
    revisions = deck.pane.revisions
    revision = revisions[chosen(number, [str(r.number) for r in revisions], "revision")]
    if revision.scenario is not None:
        deck.pane.edit(revision.scenario.text, f"back to revision {number}", revision.scenario)


def save(deck: Deck, file: str) -> None:
    from bayesdeck.scenarios.files.load import save

    pane = deck.pane
    target = deck.path(file).resolve() if file else None
    pane.saved_as(save(pane.valid_scenario(), target, opened=pane.on_disk or ""))
    deck.sort()
    deck.say(f"Saved {file or pane.name + '.toml'}.")


def new(deck: Deck, argument: str) -> None:
    pane, data, folder = deck.pane, deck.pane.path, deck.folder
    if data is None or not pane.is_data:
        raise InputError("A formula needs a data file.", "Open one first: open FILE.csv.")
    formula, _, family = argument.partition("--family")

    def free_path() -> Path:
        paths = (folder / f"{data.stem}{f'-{n}' if n > 1 else ''}.toml" for n in count(1))
        return next(path for path in paths if not path.exists())

    def compose() -> str:
        from bayesdeck.scenarios.formula.write import scenario_text

        return scenario_text(data, formula.strip(), family.strip(" =") or "normal", free_path())

    def write(text: str) -> None:
        path = free_path()
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
        written = deck.add(path.stem, path)
        # Whoever has turned to something else meanwhile is left there.
        if deck.current is pane:
            deck.choose(written)
        deck.say(f"Wrote {path.name}.")

    Errand(f"Reading the data for {formula.strip()}", compose, write).start(deck, pane)


EDIT = "Change the model"
SET = Command(
    "set",
    EDIT,
    "Change a value, a number in a prior or a setting",
    set_,
    Argument("KEY=VALUE", check=_key_and_value, offers=_settable),
    reruns=True,
)
REPLACE = Command(
    "replace",
    EDIT,
    "Replace lines of the scenario file",
    replace,
    Argument('FIRST-LAST "TEXT"', check=_lines_and_text),
    reruns=True,
)
COMMANDS = (
    Command(
        "increase",
        EDIT,
        "Turn the knob up",
        lambda deck, _: nudge(deck, 1),
        keys=("+",),
        reruns=True,
        recorded=False,
    ),
    Command(
        "decrease",
        EDIT,
        "Turn the knob down",
        lambda deck, _: nudge(deck, -1),
        keys=("-",),
        reruns=True,
        recorded=False,
    ),
    Command(
        "knob",
        EDIT,
        "Choose the next knob, or the one named",
        choose_knob,
        Argument("KEY", False, offers=lambda deck, _: (k.key for k in knobs_of(deck.current))),
        keys=("n",),
    ),
    Command("type", EDIT, "Type the knob's value", keys=("=",), recorded=False),
    SET,
    Command("edit", EDIT, "Edit the scenario here", keys=("e",), recorded=False),
    Command("editor", EDIT, "Edit the scenario in $EDITOR", keys=("E",), recorded=False),
    REPLACE,
    Command(
        "undo", EDIT, "Undo a change", lambda deck, _: deck.pane.undo(), keys=("u",), reruns=True
    ),
    Command(
        "redo", EDIT, "Redo a change", lambda deck, _: deck.pane.redo(), keys=("U",), reruns=True
    ),
    Command(
        "revert",
        EDIT,
        "Go back to a revision",
        revert,
        Argument("REVISION", check=whole_number),
        reruns=True,
    ),
    Command(
        "save",
        EDIT,
        "Save the changes to the scenario's file, or to a new one",
        save,
        file_ending(".toml", required=False),
        keys=("w",),
        recorded=False,
    ),
    Command(
        "new",
        EDIT,
        "Write a scenario for the open data file, such as y ~ x --family poisson",
        new,
        Argument("FORMULA"),
        reruns=True,
        recorded=False,
    ),
)
