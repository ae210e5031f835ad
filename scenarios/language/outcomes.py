"""`observe outcome ~ likelihood`."""

import numpy as np

from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.distributions.requirements import between, whole
from bayesdeck.kernel.graph.expression import Expr, common_axis, data, spread, symbol
from bayesdeck.kernel.graph.model import Observation
from bayesdeck.scenarios.language.axes import aligned, describe
from bayesdeck.scenarios.language.binder import Binder
from bayesdeck.scenarios.language.distributions import (
    distribution,
    refuse_invalid_arguments,
    refuse_unknown_counts,
)
from bayesdeck.scenarios.language.frames import Frame
from bayesdeck.scenarios.language.levels import CHOICES, bad_value, levels_of, numbered
from bayesdeck.scenarios.language.limits import MOST_UNKNOWNS
from bayesdeck.scenarios.language.operands import Column
from bayesdeck.scenarios.language.scope import Scope
from bayesdeck.scenarios.language.syntax import (
    Call,
    Index,
    Number,
    Observe,
    first_few,
    is_call,
    written,
)
from bayesdeck.scenarios.language.traversal import same_row_parts, uncensored


def name_of(observe: Observe) -> str:
    return " ".join(observe.outcome.at.text.split())


def observed(binder: Binder, observe: Observe, frame: Frame | None) -> Observation:
    """`frame` holds the rows that it is observed in, or is None if it has no value for each row."""
    rows = frame or binder.fitted
    likelihood = distribution(binder, observe.right, rows)
    outcome = _outcome(binder, observe, rows)
    if outcome.axis is None and (axis := common_axis(likelihood.arguments)):
        if not isinstance(observe.outcome, Number):
            raise observe.outcome.at.error(
                f"{observe.outcome.brief} is a single number, but its likelihood has "
                f"{describe(axis)}.",
                "Observe a column, or pick one element on the right.",
            )
        outcome = spread(outcome, axis)
    observation = _observation(observe, outcome, likelihood, rows)
    _refuse_impossible(binder.scope, observe, observation, rows)
    return observation


def unobserved(binder: Binder, observe: Observe, frame: Frame | None) -> Observation:
    """An outcome with no values, for a study that only simulates it. `y[20]` is twenty of them."""
    likelihood = distribution(binder, observe.right, frame or binder.fitted)
    axis = frame.axis if frame else common_axis(likelihood.arguments)
    if isinstance(observe.outcome, Index):
        key = observe.outcome.keys[0]
        count = binder.number(key, binder.fitted)
        size = float(count.value) if count.is_constant and count.axis is None else 0.0
        if len(observe.outcome.keys) > 1 or not (size.is_integer() and 1 <= size <= MOST_UNKNOWNS):
            raise key.at.error(
                "These brackets say how many values to simulate.",
                f"Give a whole number from 1 to {MOST_UNKNOWNS:,}.",
            )
        axis = binder.numbered(int(size))
    return _observation(observe, data(np.nan, axis), likelihood, frame)


def refuse_outcome_among_columns(scope: Scope, observe: Observe) -> None:
    outcomes = scope.columns_in(observe.outcome, into=same_row_parts)
    for node in scope.outline.reached(observe.right):
        if isinstance(node, Call) and node.function == "columns":
            for column in set(scope.matrix_columns(node)).intersection(outcomes):
                raise node.at.error(
                    f"{node.brief} takes {column}, which is the outcome.",
                    "Narrow the pattern, or list the columns by name.",
                )


def _observation(
    observe: Observe, outcome: Expr, likelihood: Distribution, frame: Frame | None
) -> Observation:
    if not likelihood.proper:
        raise observe.right.at.error(
            "flat() is improper, so it cannot be a likelihood.", "Write uniform(low, high)."
        )
    given = [outcome, *likelihood.arguments]
    outcome, *arguments = aligned(observe.right.at, given)
    likelihood, name = likelihood.with_arguments(arguments), name_of(observe)
    refuse_invalid_arguments(observe.right, likelihood, frame)
    refuse_unknown_counts(observe.right, likelihood)
    line = observe.outcome.at.file_line
    return Observation(name, outcome, likelihood, line, symbol(f"rep({name})", outcome.axis))


def _outcome(binder: Binder, observe: Observe, frame: Frame | None) -> Expr:
    node = observe.outcome
    if binder.scope.is_random(node):
        raise node.at.error(
            f"{node.brief} depends on an unknown, so it cannot be observed.",
            "The left side is data alone. Move the unknown to the right, or drop `observe` from a "
            "prior.",
        )
    operand = binder.value(node, frame)
    if (levels := levels_of(binder, observe, frame)) is not None:
        return numbered(binder, observe, operand, levels, frame)
    if isinstance(operand, Column) and not binder.scope.is_numeric(operand.name):
        labels = [f'"{label}"' for label in operand.frame.sheet.labels(operand.name).names[:13]]
        if is_call(uncensored(observe), *CHOICES):
            raise node.at.error(
                f"{node.brief} is text, so the order of its levels must be stated.",
                f"Add levels=[{first_few(labels, 12)}], put in order, to the likelihood.",
            )
        if is_call(observe.right, "bernoulli") and labels:
            raise node.at.error(
                f"{node.brief} is text, so it must be said which label counts as 1.",
                f"Write observe {written(operand.name)} == {labels[-1]} ~ ….",
            )
    return binder.as_number(operand, node)


def _refuse_impossible(
    scope: Scope, observe: Observe, seen: Observation, frame: Frame | None
) -> None:
    outcome, likelihood = seen.outcome, seen.likelihood
    low, high = (
        end if end is not None and end.is_constant else None for end in likelihood.bounds()
    )
    possible = likelihood.supports(outcome)
    if not possible.is_constant:
        possible = (abs(outcome) < np.inf) * (whole(outcome) if likelihood.discrete else 1)
        possible *= 1 if likelihood.name == "censored" else between(outcome, low, high)
    if possible.value.all():
        return
    place = int(possible.value.argmin())
    value = outcome.value.flat[place]
    least, most = (
        None if end is None else end.value.flat[place if end.axis else 0] for end in (low, high)
    )
    family = likelihood.parts[0] if likelihood.name in ("censored", "truncated") else likelihood
    closed = family.closed and value != least
    takes = "whole numbers" if likelihood.discrete else "finite numbers"
    takes += "" if least is None else f" {'from' if closed else 'above'} {least:.15g}"
    takes += "" if most is None else f" {'up to' if family.closed else 'and below'} {most:.15g}"
    remedy = (
        "Correct it, leave its row out with the scenario's where key, or choose another family."
    )
    if value == 0 == least and not likelihood.discrete:
        remedy = f"For exact zeros, write hurdle(p_zero, {family.name}(…)). Or else c{remedy[1:]}"
    cause = (
        f"{seen.name} is {value:.15g}, but {family.name} on line {seen.line} of the scenario takes "
        f"{takes}."
    )
    in_rows = frame if frame and outcome.axis is frame.axis else None
    raise bad_value(scope, observe, cause, remedy, in_rows, place)
