"""Scenarios written in a test, and run."""

import json
from pathlib import Path

import numpy as np
import pytest

from bayesdeck.scenarios import library
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.errors import InputError, Passage, Place
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.run.job import Job

LIBRARY = Path(library.__file__).parent
# The line of the scenario file on which the model of `analysed` starts.
FIRST_LINE = 2


def as_csv(**columns):
    rows = zip(*columns.values(), strict=True)
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    return "\n".join(map(",".join, [list(columns), *cells])) + "\n"


def _loaded(folder, keys, csv=None, changes=()):
    if csv is not None:
        (folder / "data.csv").write_text(csv, encoding="utf-8")
    lines = [
        f"model = '''\n{value}\n'''" if key == "model" else f"{key} = {json.dumps(value)}"
        for key, value in keys.items()
        if value is not None
    ]
    (folder / "model.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return load_scenario(folder / "model.toml", changes)


def written(folder, model, *changes, data=None, **columns):
    """`data` names a built-in table; otherwise `columns` are the table."""
    csv = as_csv(**{n: np.asarray(c).tolist() for n, c in columns.items()}) if columns else None
    file = str(LIBRARY / data) if data else csv and "data.csv"
    return _loaded(folder, {"data": file, "model": model}, csv, changes)


def analysed(folder, model, csv=None, values=None, **keys):
    """`;` parts the model's lines."""
    file = None if csv is None else "data.csv"
    keys = {"model": model.replace("; ", "\n"), **keys, "data": file}
    keys |= {f"values.{name}": value for name, value in (values or {}).items()}
    return analyse(_loaded(folder, keys, csv))


def refusal(folder, *arguments, **keys):
    with pytest.raises(InputError) as caught:
        analysed(folder, *arguments, **keys)
    return caught.value


def passage(text):
    return Passage(text, Place("question", 1, 1))


def reported(analysis):
    return [name for variable in analysis.model.reported for name in variable.names()]


def finished(source):
    result = source.run()
    if result.error:
        raise result.error
    return result


def ran(scenario, **options):
    """The first variant's last snapshot."""
    return finished(Job(scenario, **options)).runs[0]


def column(run, name):
    return run.posterior.draws[..., list(run.posterior.names).index(name)]


def figure(run, kind, name):
    return getattr(run.posterior.summary, kind)[list(run.posterior.names).index(name)]


def finding(run, code):
    return next((found.text for found in run.findings if found.code == code), None)
