"""The left side of a formula, and the likelihood of each family."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from formulae.expr import Literal

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.scenarios.data.table import Table
from bayesdeck.scenarios.errors import InputError, Place, suggestion
from bayesdeck.scenarios.formula.families import FAMILIES
from bayesdeck.scenarios.formula.notation import Syntax, fault, function, operator, spelling
from bayesdeck.scenarios.formula.variables import (
    Category,
    Measure,
    category,
    measure,
    quoted_name,
    quoted_text,
    variable,
)

_ADDITIONS = {"trials": ("binomial",), "se": ("normal", "student_t")}


@dataclass(frozen=True, eq=False)
class Outcome:
    observed: Measure
    # By the name of the addition: `trials` or `se`.
    additions: dict[str, Measure] = field(default_factory=dict)
    # Of an ordinal outcome, in order, as the model language writes them.
    levels: tuple[str, ...] = ()

    @property
    def present(self) -> Flags:
        parts = (self.observed, *self.additions.values())
        return np.asarray(np.logical_and.reduce([part.present for part in parts]))

    def linked(self, family: str, used: Flags) -> Floats:
        """The outcome on the scale of the linear predictor, roughly."""
        values = self.observed.values[used]
        if FAMILIES[family].link == "logit":
            return np.zeros(len(values))
        if FAMILIES[family].link == "log":
            return np.log(values + (0.5 if FAMILIES[family].counts else 0))
        return values


def read_outcome(left: Syntax, family: str, table: Table) -> Outcome:
    additions: dict[str, Measure] = {}
    if operator(left) == "|":
        left, addition = left.left, left.right
        if function(addition) not in _ADDITIONS or len(addition.args) != 1:
            cause = f"`{spelling(addition)}` cannot follow the outcome."
            raise fault(cause, "Write y | trials(n) or y | se(s). Group terms go after the ~.")
        additions[function(addition)] = measure(addition.args[0], table)
    if function(left) == "cbind" and len(left.args) == 2:
        successes, failures = (measure(side, table) for side in left.args)
        total = successes.values + failures.values
        whole = failures.text.removesuffix(f" - {successes.text}")
        text = whole if whole != failures.text else f"{successes.text} + {failures.text}"
        additions["trials"] = Measure(text, total)
        left = left.args[0]
    for name in additions:
        if family not in _ADDITIONS[name]:
            remedy = f"Add --family {_ADDITIONS[name][0]}."
            raise fault(f"The {family} family takes no `{name}`.", remedy)
    if family == "binomial" and "trials" not in additions:
        remedy = "Write y | trials(n) ~ … or cbind(successes, failures) ~ …, or use bernoulli."
        raise fault("A binomial outcome needs its number of trials.", remedy)
    if family == "ordered_logistic":
        return _ordinal(left, table)
    observed = _binary(left, table) if family == "bernoulli" else _numeric(left, table)
    outcome = Outcome(observed, additions)
    _require_support(outcome, family, spelling(left), table)
    return outcome


def _numeric(left: Syntax, table: Table) -> Measure:
    if isinstance(found := variable(left, table), Category):
        remedy = "Choose the family bernoulli for two labels, or ordered_logistic for a scale."
        raise fault(f"The outcome `{found.column}` holds labels, not numbers.", remedy)
    return found


def _binary(left: Syntax, table: Table) -> Measure:
    found = variable(left, table)
    if isinstance(found, Measure):
        return found
    if len(found.labels) != 2:
        example = f"{quoted_name(found.column)} == {quoted_text(''.join(found.labels[-1:]))}"
        cause = f"The outcome `{found.column}` has {len(found.labels)} labels, not 2."
        raise fault(cause, f"Say which is a success: {example} ~ ….")
    return found.indicator(1 - found.baseline)


def _ordinal(left: Syntax, table: Table) -> Outcome:
    is_listed = function(left) == "ordered" and bool(left.args)
    labelled = category(left.args[0] if is_listed else left, table)
    name, labels = quoted_name(labelled.column), labelled.labels
    if is_listed and len(left.args) > 1:
        listed = [str(n.value) if isinstance(n, Literal) else spelling(n) for n in left.args[1:]]
        if unlisted := [label for label in labels if label not in listed]:
            cause = f"`{labelled.column}` also holds `{unlisted[0]}`."
            raise fault(cause, f"List every level. {suggestion(unlisted[0], listed)}")
        labels = tuple(dict.fromkeys(listed))
    elif not table.is_numeric(labelled.column):
        example = f"ordered({name}, {', '.join(map(quoted_text, labels[:12]))})"
        cause = f"The order of the levels of `{labelled.column}` is not known."
        raise fault(cause, f"List them from lowest to highest, as in {example} ~ ….")
    if not 2 <= len(labels) <= 100:
        cause = f"An ordinal outcome has 2 to 100 levels, and `{labelled.column}` {len(labels)}."
        raise fault(cause, "Choose another family.")
    observed = Measure(name, np.where(labelled.present, labelled.codes, np.nan))
    return Outcome(observed, levels=tuple(map(quoted_text, labels)))


def _require_support(outcome: Outcome, family: str, name: str, table: Table) -> None:
    values = outcome.observed.values
    if FAMILIES[family].counts:
        most = outcome.additions["trials"].values if family == "binomial" else np.inf
        fits = (values >= 0) & (values == np.floor(values))
        fits &= values <= (1 if family == "bernoulli" else most)
    else:
        fits = (values > 0) | (FAMILIES[family].link != "log")
    if len(misfits := np.flatnonzero(outcome.present & ~fits)):
        cause = f"{values[misfits[0]]:g} is not possible under the {family} family."
        remedy = f"It takes {FAMILIES[family].takes}. Correct the cell, or choose another family."
        raise InputError(cause, remedy, Place(table.file, int(table.lines[misfits[0]]), name))
