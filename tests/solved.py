"""Scenarios solved with no chains, and their figures."""

import numpy as np
from written import passage

from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.run.direct import solve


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
        (reduction,) = self.analysis.question(passage(question)).reductions
        kind, q = reduction.call.function, reduction.probability
        found = self.solution.exactly(kind, reduction.argument, q)
        return found if found is None or len(found) > 1 else found[0]

    @property
    def codes(self):
        return [finding.code for finding in self.solution.findings]


def figures_of(reference):
    return [reference.mean(), reference.std(), *reference.ppf([0.025, 0.5, 0.975])]
