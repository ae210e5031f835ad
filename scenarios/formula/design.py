"""Terms as columns of a design matrix, with labels coded as R codes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.scenarios.formula.notation import INTERCEPT, MOST_TERMS, Factor, Term, fault
from bayesdeck.scenarios.formula.variables import Category, Measure

_SAMPLE_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Regressor:
    # Words for its coefficient's name. The intercept has none.
    words: tuple[str, ...]
    # What the coefficient multiplies, in the model language.
    parts: tuple[str, ...]
    mean: float
    sd: float
    is_indicator: bool
    # Its values in some rows, the same for every regressor.
    sample: Floats


def regressors(
    terms: Sequence[Term], variables: Mapping[Factor, Measure | Category], used: Flags
) -> list[Regressor]:
    found: list[Regressor] = []
    spanned = {frozenset(term) for term in terms}
    for term in terms:
        choices = [_coded(factor, term, spanned, variables[factor], used) for factor in term]
        if len(found) + prod(map(len, choices)) > MOST_TERMS:
            name = ":".join(factor.spelling for factor in term)
            cause = f"With `{name}` the model has more than {MOST_TERMS:,} coefficients."
            raise fault(cause, "Give a column of many labels a group term: (1 | column).")
        cells = [_regressor(cell, variables, used) for cell in product(*choices)]
        is_labels = bool(term) and all(isinstance(variables[f], Category) for f in term)
        if is_labels and len(term) > 1 and _has_no_margins(term, spanned) and INTERCEPT in terms:
            # All the cells together would repeat the intercept.
            cells = cells[1:]
        if is_labels:
            spanned.add(frozenset())
        varied = [cell for cell in cells if cell.sd > 0 or not term]
        if not varied:
            name = ":".join(factor.spelling for factor in term)
            raise fault(f"`{name}` is the same in every complete row.", "Remove the term.")
        found += varied
    return found


def _has_no_margins(term: Term, spanned: set[frozenset[Factor]]) -> bool:
    return not any(frozenset(term) - {factor} in spanned for factor in term)


def _coded(
    factor: Factor,
    term: Term,
    spanned: set[frozenset[Factor]],
    variable: Measure | Category,
    used: Flags,
) -> list[tuple[Factor, int]]:
    """A label is left out as the baseline when the term without this factor is in the model."""
    if isinstance(variable, Measure):
        return [(factor, 0)]
    codes = sorted(np.unique(variable.codes[used]).tolist(), key=lambda c: c != variable.baseline)
    return [(factor, code) for code in codes[frozenset(term) - {factor} in spanned :]]


def _regressor(
    cell: Sequence[tuple[Factor, int]], variables: Mapping[Factor, Measure | Category], used: Flags
) -> Regressor:
    words: list[str] = []
    parts: list[str] = []
    values = np.ones(np.count_nonzero(used))
    for factor, code in cell:
        variable = variables[factor]
        if isinstance(variable, Category):
            words += [variable.column, variable.labels[code]]
            variable = variable.indicator(code)
        else:
            words.append(factor.spelling)
        parts.append(variable.text)
        values *= variable.values[used]
    sd = float(values.std()) if np.ptp(values) > 0 else 0.0
    is_indicator = bool(np.all((values == 0) | (values == 1)))
    rows = np.random.default_rng(0).choice(len(values), min(len(values), _SAMPLE_ROWS), False)
    mean = float(values.mean())
    return Regressor(tuple(words), tuple(parts), mean, sd, is_indicator, values[rows])


def inflations(slopes: Sequence[Regressor], *, centred: bool) -> Floats:
    """The root of each slope's variance inflation factor.

    Slopes that nearly cancel, as those of year * group do, can be so many times larger than one
    that stands alone. A prior that ignored this would flatten the interaction.
    """
    design = np.column_stack([slope.sample for slope in slopes])
    design -= design.mean(axis=0) * centred
    lengths = np.linalg.norm(design, axis=0)
    design /= np.where(lengths > 0, lengths, 1)
    inverse = np.linalg.pinv(design.T @ design, rcond=1e-13, hermitian=True)
    return np.asarray(np.sqrt(np.maximum(inverse.diagonal(), 1)))
