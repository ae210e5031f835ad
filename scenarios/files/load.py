"""Scenario files on disk: by path or built-in name, and saved back."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from bayesdeck.scenarios.data.formats import DATA_SUFFIXES
from bayesdeck.scenarios.disk import read_text
from bayesdeck.scenarios.errors import InputError, Place, nearest
from bayesdeck.scenarios.export.atomic import replacing
from bayesdeck.scenarios.files.change import Change, applied, changed, parse_change
from bayesdeck.scenarios.files.document import Document
from bayesdeck.scenarios.files.parse import parse_scenario, shown
from bayesdeck.scenarios.files.variants import axes, base_layer
from bayesdeck.scenarios.library.catalogue import FOLDER, built_ins
from bayesdeck.scenarios.scenario import Scenario

__all__ = ["anchored", "changed", "is_built_in", "load_scenario", "parse_scenario", "save"]


def load_scenario(
    source: str | Path, changes: Iterable[str] = (), data: str | Path | None = None
) -> Scenario:
    """`data` replaces the scenario's data file, and is relative to the working folder."""
    path = _located(source)
    text = _read(path)
    edits = [parse_change(change) for change in changes]
    if data is not None:
        edits.append(Change(("data",), str(Path(data).absolute()), f"--data {data}"))
    return applied(parse_scenario(text, path), edits)


def is_built_in(scenario: Scenario) -> bool:
    return scenario.path.is_relative_to(FOLDER)


def save(scenario: Scenario, path: str | Path | None = None, *, opened: str = "") -> Scenario:
    """Write the scenario over its own file, or as a new one, and return it as saved.

    `opened` is its file's text when last read or saved: an edit made since is never buried.
    """
    target = Path(path).absolute() if path else scenario.path
    place = Place(shown(target))
    if target.is_relative_to(FOLDER):
        remedy = f"Save it under a name of your own, such as {scenario.name}.toml."
        raise InputError("A built-in scenario cannot be overwritten.", remedy)
    if target.parent != scenario.path.parent:
        scenario = anchored(scenario)
    with replacing(target) as draft:
        if target.exists() and target != scenario.path:
            raise InputError("This file already exists.", "Choose another name.", place)
        if target.exists() and _read(target) not in (scenario.text, opened):
            remedy = "Open it again, or save under another name."
            raise InputError("The file has changed since it was opened.", remedy, place)
        draft.write_text(scenario.text, encoding="utf-8")
    return parse_scenario(scenario.text, target)


def anchored(scenario: Scenario) -> Scenario:
    """The scenario with a text whose data paths hold from any folder."""
    root = Document(scenario.text, scenario.name).root
    layers = [base_layer(root), *(layer for axis in axes(root) for layer in axis)]
    nodes = [layer.settings["data",] for layer in layers if ("data",) in layer.settings]
    changes = [
        Change(parse_change(f"{node.name}=").key, str(scenario.path.parent / name), node.name)
        for node in nodes
        if (name := node.text().strip()) and not name.startswith("~")
    ]
    return applied(scenario, changes)


def _located(source: str | Path) -> Path:
    # Unlike Path's, these tests do not raise on a name that is too long or holds a null.
    for name in (str(source), f"{source}.toml"):
        if os.path.isfile(name):  # noqa: PTH113
            return Path(name).absolute()
    paths = {entry.name: entry.path for entry in built_ins()}
    if str(source) in paths:
        return paths[str(source)]
    if os.path.isdir(source):  # noqa: PTH112
        raise InputError(f"`{source}` is a folder.", "Name a scenario file in it.")
    meant = nearest(str(source), [*paths, *(path.name for path in Path().glob("*.toml"))])
    remedy = f"Did you mean `{meant}`?" if meant else "`bayesdeck list` names the built-ins."
    raise InputError(f"There is no scenario file or built-in named `{source}`.", remedy)


def _read(path: Path) -> str:
    file = shown(path)
    if path.suffix.lower() in DATA_SUFFIXES:
        remedy = f'Write one for it: bayesdeck new {file} "y ~ x" -o model.toml'
        raise InputError("This is a data file, not a scenario.", remedy, Place(file))
    return read_text(path, file, "A scenario file", "Move long lists to a data file.")
