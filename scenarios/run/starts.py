"""The starts that a scenario gives, and why a start may be no good."""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.graph.evaluate import evaluate
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.model import Model, Observation, Unknown
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.errors import InputError, Place, suggestion
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.scenarios.wording import listed


def given_starts(scenario: Scenario, model: Model) -> dict[Expr, Floats]:
    """For each unknown named: (chains, size), with NaN for the elements left free."""
    settings, sampled = scenario.sampler, {unknown.symbol for unknown in model.sampled}
    if not settings.starts:
        return {}
    places: dict[str, tuple[Expr, int | slice]] = {}
    for variable in model.reported:
        if variable.value in sampled and variable.value.payload == variable.name:
            places[variable.name] = variable.value, slice(None)
            places |= {name: (variable.value, n) for n, name in enumerate(variable.names())}
    given: dict[Expr, Floats] = {}
    for name, values in settings.starts.items():
        if name not in places:
            cause = f"sampler.starts names `{name}`, which is no unknown that the chains move."
            raise InputError(cause, suggestion(name, places), Place(scenario.model.start.file))
        symbol, place = places[name]
        starts = given.setdefault(symbol, np.full((settings.chains, symbol.size), np.nan))
        starts.T[place] = values
    return given


def why_impossible(analysis: Analysis, density: Density, position: Floats) -> str:
    """Names the first statement that has no finite density at a position."""
    model = density.model
    bindings = density.unknowns_at(position)
    statements: list[tuple[Unknown | Observation, Expr, Distribution]] = []
    statements += [(unknown, unknown.symbol, unknown.prior) for unknown in model.sampled]
    statements += [(seen, seen.outcome, seen.likelihood) for seen in model.observations]
    for statement, value, distribution in statements:
        densities = evaluate(distribution.log_density(value), bindings).ravel()
        if np.isfinite(densities).all():
            continue
        where = f"line {statement.line}"
        if isinstance(statement, Observation) and statement in analysis.model.observations:
            lines = analysis.lines(statement)
            if analysis.has_rows(statement) and len(lines) == len(densities):
                rows = listed([str(line) for line in lines[~np.isfinite(densities)]])
                where += f", at the data's line {rows}"
        for rule in distribution.requirements():
            if not evaluate(rule.holds, bindings).all():
                return f"On {where}, {rule.text}."
        return f"On {where}, {statement.name} has no finite density."
    return "The density has no finite slope there, as at the square root of 0."
