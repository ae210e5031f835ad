"""Scenarios written on the spot, from a model's text and columns of numbers."""

import csv
import json

import numpy as np

from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.run.direct import solve


def written(folder, model, columns=None, settings="", **values):
    """`settings` are lines of TOML, and `values` the scenario's [values]."""
    lines = [f"model = '''\n{model}\n'''", settings]
    if columns:
        with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
            rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
            csv.writer(file).writerows([columns, *rows])
        lines.append('data = "rows.csv"')
    lines += [f"values.{name} = {json.dumps(np.asarray(x).tolist())}" for name, x in values.items()]
    (folder / "scenario.toml").write_text("\n".join(lines), encoding="utf-8")
    return load_scenario(folder / "scenario.toml")


class Solved:
    def __init__(self, scenario, method, draws=4000):
        self.analysis = analyse(scenario)
        self.solution = solve(self.analysis, self.analysis.model, method, 1, draws)
        self.names = [name for v in self.analysis.model.variables for name in v.names()]

    def figures(self, name):
        """Mean, sd, and the 2.5%, 50% and 97.5% quantiles."""
        fields = ("mean", "sd", "lower", "median", "upper")
        return np.array([self.figure(name, field) for field in fields])

    def figure(self, name, field):
        return getattr(self.solution.summary, field)[self.names.index(name)]

    def draws(self, name):
        return self.solution.draws.values[:, 0, self.names.index(name)]

    def exactly(self, question):
        """The answer to one P, E, SD or Q, or None if it is left to the draws."""
        passage = type(self.analysis.scenario.model)(question, self.analysis.scenario.model.start)
        (reduction,) = self.analysis.question(passage).reductions
        kind, q = reduction.call.function, reduction.probability
        found = self.solution.exactly(kind, reduction.argument, q)
        return found if found is None or len(found) > 1 else found[0]

    @property
    def codes(self):
        return [finding.code for finding in self.solution.findings]


def figures_of(reference):
    return [reference.mean(), reference.std(), *reference.ppf([0.025, 0.5, 0.975])]
