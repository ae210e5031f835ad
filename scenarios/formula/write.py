"""From a data file and a formula to the text of a scenario."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
import tomlkit

from bayesdeck.scenarios.data.read import read_table
from bayesdeck.scenarios.data.table import Table
from bayesdeck.scenarios.errors import InputError, suggestion
from bayesdeck.scenarios.files.change import as_block
from bayesdeck.scenarios.formula.design import regressors
from bayesdeck.scenarios.formula.families import FAMILIES
from bayesdeck.scenarios.formula.notation import (
    INTERCEPT,
    Expansion,
    Formula,
    Syntax,
    fault,
    function,
    parse_formula,
)
from bayesdeck.scenarios.formula.outcome import Outcome, read_outcome
from bayesdeck.scenarios.formula.regression import GroupTerm, Regression
from bayesdeck.scenarios.formula.variables import Measure, category, measure, variable

_KNOWN_ELSEWHERE = {"gaussian": "normal", "cumulative": "ordered_logistic", "logistic": "bernoulli"}


def scenario_text(data: str | Path, formula: str, family: str, destination: str | Path) -> str:
    """`destination` is where the text will be saved, which the path of the data is relative to."""
    if family not in FAMILIES:
        bare = family.partition("(")[0]
        meant = _KNOWN_ELSEWHERE.get(bare, bare)
        raise InputError(f"There is no family `{family}`.", suggestion(meant, FAMILIES))
    try:
        parsed = parse_formula(formula)
        model, where = _model(parsed, family, read_table(data, parsed.names))
    except RecursionError:
        raise fault("The formula is nested too deeply.", "Use fewer brackets.") from None
    document = tomlkit.document()
    document["title"] = " ".join(formula.split())
    document["about"] = (
        f"A regression with the {family} family. Its priors are weak and scaled to the data: "
        "put what you know in their place."
    )
    document["data"] = _relative(Path(data), Path(destination))
    if where:
        document.add(tomlkit.comment("A count of 0 with no exposure says nothing."))
        document["where"] = where
    document["model"] = tomlkit.value(as_block(model))
    return tomlkit.dumps(document)


def _relative(data: Path, destination: Path) -> str:
    folder = destination.absolute().parent.resolve()
    file = data.absolute().parent.resolve() / data.name
    path = Path(os.path.relpath(file, folder)) if file.anchor == folder.anchor else file
    return (file if path.parts.count("..") > 2 else path).as_posix()


def _model(formula: Formula, family: str, table: Table) -> tuple[str, str]:
    """The statements, and a filter for the rows if they need one."""
    if "." in formula.names:
        table.read_all()
    outcome = read_outcome(formula.left, family, table)
    named = {table.resolve(name) for name in formula.outcome_names}
    right = Expansion(formula.right, [name for name in table.names if name not in named])
    terms = [*right.terms, *(term for varying in right.varying for term in varying.terms)]
    variables = {f: variable(right.syntax[f], table) for term in terms for f in term}
    groups = {f: category(right.syntax[f], table) for v in right.varying for f in v.group}
    filters: list[str] = []
    offsets = [_offset(node, family, outcome, table, filters) for node in right.offsets]
    parts = [outcome, *variables.values(), *groups.values(), *offsets]
    used = np.logical_and.reduce([part.present for part in parts])
    if not used.any():
        raise fault("No row has a value in all of these columns.", "Leave out the emptiest one.")
    if any(getattr(v, "text", None) == outcome.observed.text for v in variables.values()):
        raise fault("The outcome is also among the predictors.", "Remove it after the ~.")

    # Cutpoints stand in for the intercept, so labels always need a baseline beside them.
    population = (INTERCEPT, *filter(None, right.terms)) if outcome.levels else right.terms
    group_terms = [
        GroupTerm(
            tuple(groups[factor].column for factor in varying.group),
            regressors(varying.terms, variables, used),
            varying.correlated,
        )
        for varying in dict.fromkeys(right.varying)
    ]
    if not population and not group_terms:
        raise fault("The formula has no terms.")
    linked = outcome.linked(family, used) - sum(offset.values[used] for offset in offsets)
    regression = Regression(family, outcome, linked, table.names)
    fixed = regressors(population, variables, used)
    text = regression.text(fixed, group_terms, [offset.text for offset in offsets])
    return text, " and ".join(filters)


def _offset(
    node: Syntax, family: str, outcome: Outcome, table: Table, filters: list[str]
) -> Measure:
    """Adds to `filters` where the log of an exposure of 0 would stand beside a count of 0."""
    is_rate = FAMILIES[family].counts and FAMILIES[family].link == "log"
    if is_rate and function(node) == "log" and len(node.args) == 1:
        exposure = measure(node.args[0], table)
        empty = exposure.values <= 0
        if empty.any() and not np.any(
            ((exposure.values < 0) | (outcome.observed.values > 0))[empty]
        ):
            filters.append(f"{exposure.text} > 0")
            return Measure(
                f"log({exposure.text})", np.log(np.where(empty, np.nan, exposure.values))
            )
    return measure(node, table)
