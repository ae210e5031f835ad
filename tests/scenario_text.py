"""Scenarios written out from a test's own lines."""

import json

import pytest

from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.errors import InputError, Passage, Place
from bayesdeck.scenarios.files.load import load_scenario

# The line of the scenario file on which a model starts.
FIRST_LINE = 2


def analysed(folder, model, csv=None, values=None, **keys):
    """`;` parts the model's lines."""
    lines = ["model = '''", *model.replace("; ", "\n").splitlines(), "'''"]
    if csv is not None:
        (folder / "data.csv").write_text(csv, encoding="utf-8")
        keys["data"] = "data.csv"
    lines += [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    lines += ["[values]", *(f"{key} = {json.dumps(v)}" for key, v in (values or {}).items())]
    (folder / "scenario.toml").write_text("\n".join(lines), encoding="utf-8")
    return analyse(load_scenario(folder / "scenario.toml"))


def refusal(folder, *arguments, **keys):
    with pytest.raises(InputError) as caught:
        analysed(folder, *arguments, **keys)
    return caught.value


def as_csv(**columns):
    rows = zip(*columns.values(), strict=True)
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    return "\n".join(map(",".join, [list(columns), *cells])) + "\n"


def passage(text):
    return Passage(text, Place("question", 1, 1))


def reported(analysis):
    return [name for variable in analysis.model.reported for name in variable.names()]
