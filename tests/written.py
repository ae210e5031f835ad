"""Scenarios written in a test, and run."""

import json
from pathlib import Path

import numpy as np

from bayesdeck.scenarios import library
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.run.job import Job

LIBRARY = Path(library.__file__).parent


def written(folder, model, *changes, data=None, **columns):
    """`data` names a built-in table; otherwise `columns` are the table."""
    path = LIBRARY / data if data else folder / "data.csv"
    if columns:
        rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
        lines = [",".join(columns), *(",".join(map(str, row)) for row in rows)]
        path.write_text("\n".join(lines) + "\n")
    text = f"data = {json.dumps(str(path))}\n" if data or columns else ""
    (folder / "model.toml").write_text(f'{text}model = """\n{model}\n"""\n')
    return load_scenario(str(folder / "model.toml"), changes)


def ran(scenario, **options):
    """The first variant's last snapshot."""
    result = Job(scenario, **options).run()
    if result.error:
        raise result.error
    return result.runs[0]


def column(run, name):
    return run.posterior.draws[..., list(run.posterior.names).index(name)]


def figure(run, kind, name):
    return getattr(run.posterior.summary, kind)[list(run.posterior.names).index(name)]


def finding(run, code):
    return next((found.text for found in run.findings if found.code == code), None)
