"""Which checks a run makes: those that its file names, or else those that suit each family."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.graph.evaluate import Evaluator
from bayesdeck.kernel.graph.expression import Axis, ancestors
from bayesdeck.kernel.graph.model import Observation
from bayesdeck.kernel.predictive.statistics import STATISTICS, Feature, Grouping, Statistic
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.errors import InputError, Passage, suggestion

MOST_LABELS = 10_000
_MOST_DEFAULT_GROUPINGS = 3
# With fewer rows, the shape of their distribution says nothing.
_FEWEST_FOR_SHAPE = 8
_FOR_EXTRA_ZEROS = {
    "poisson": ["zero_index"],
    "neg_binomial_2": ["zero_share"],
    "beta_binomial": ["zero_share"],
}
_WITHOUT_RESIDUALS = ("censored", "half_cauchy")
_NAMED = re.compile(r"\s*(?P<statistic>\w+)(?:\s+by(?:\s+(?P<column>.*?))?)?\s*")


@dataclass(frozen=True, eq=False)
class Named:
    """A statistic of `STATISTICS`, of all rows or by the labels of a column."""

    name: str
    statistic: Statistic
    column: str = ""
    grouping: Grouping | None = None
    # One for each figure, where there is one for each label.
    labels: Sequence[str] | None = None

    @property
    def feature(self) -> Feature:
        return self.statistic.feature


@dataclass(frozen=True, eq=False)
class Written:
    """A user's own expression of the outcome."""

    name: str
    evaluator: Evaluator
    labels: Sequence[str] | None
    column = ""
    feature = Feature.OTHER


Planned = Named | Written


def plan(analysis: Analysis, prior: bool) -> dict[Observation, list[Planned]]:
    observations, passages = analysis.model.observations, analysis.scenario.checks
    if passages is None:
        return {seen: list(_defaults(seen, analysis.uses_lag, prior)) for seen in observations}
    planned: dict[Observation, dict[str, Planned]] = {seen: {} for seen in observations}
    for passage in passages:
        for seen, check in _stated(analysis, passage):
            if check.labels is not None and len(check.labels) > MOST_LABELS:
                raise passage.error(
                    f"This is {len(check.labels):,} checks, and the limit is {MOST_LABELS:,}.",
                    "Use `spread by COLUMN`, which is one check across all the labels.",
                )
            planned[seen][check.name] = check
    return {seen: list(checks.values()) for seen, checks in planned.items() if checks}


def is_binary(likelihood: Distribution) -> bool:
    low, high = likelihood.bounds()
    if not likelihood.discrete or low is None or high is None:
        return False
    return low.is_literal(0) and high.is_constant and bool((high.value == 1).all())


def indexed_groups(observation: Observation) -> dict[Axis, Indices]:
    """The labelled axes by which the likelihood looks unknowns up, with each row's place."""
    return {
        axis: node.payload
        for node in ancestors(observation.likelihood.arguments)
        if node.op == "gather" and node.axis is observation.outcome.axis
        if (axis := node.args[0].axis) and axis.labels is not None
    }


def _defaults(observation: Observation, uses_lag: bool, prior: bool) -> Iterator[Named]:
    rows = observation.outcome.size
    names = _suited_to(observation.likelihood, rows, prior)
    if uses_lag and rows >= _FEWEST_FOR_SHAPE:
        names += ["lag1"] if prior else ["lag1", "residual_lag1"]
    yield from (Named(name, STATISTICS[name]) for name in names)
    groups = [item for item in indexed_groups(observation).items() if 2 < item[0].size < rows]
    for axis, codes in groups[:_MOST_DEFAULT_GROUPINGS]:
        yield Named(f"spread by {axis.name}", STATISTICS["spread"], axis.name, Grouping(codes))


def _suited_to(likelihood: Distribution, rows: int, prior: bool) -> list[str]:
    if rows == 1:
        return ["mean"]
    if is_binary(likelihood):
        # An intercept fits the mean whatever else is wrong.
        bends = not prior and rows >= _FEWEST_FOR_SHAPE and _has_slope(likelihood)
        return ["mean", "curvature"] if bends else ["mean"]
    if likelihood.name in ("categorical", "ordered_logistic"):
        return ["mean", "sd"]
    if likelihood.discrete:
        names = ["mean", "var", "max", "zeros"]
    else:
        names = ["mean", "sd", "min", "max", *([] if likelihood.continuous else ["zeros"])]
    if prior or rows < _FEWEST_FOR_SHAPE:
        return names
    names += _FOR_EXTRA_ZEROS.get(likelihood.name, [])
    split = likelihood.location_scale()
    # Predictors hide the noise's spread and tails from any statistic of the raw outcomes.
    hidden = any(a.axis for a in likelihood.arguments) or (split and split.exponentiated)
    if not hidden or likelihood.name in _WITHOUT_RESIDUALS:
        return names + ([] if likelihood.discrete else ["skew", "kurtosis"])
    shape = [] if likelihood.discrete else ["residual_skew", "residual_kurtosis"]
    return [*names, "dispersion", *shape]


def _has_slope(likelihood: Distribution) -> bool:
    """Whether numbers in the rows enter it, and not labels alone."""
    rows = likelihood.arguments[-1].axis
    nodes = (node for node in ancestors(likelihood.arguments) if rows and node.axis is rows)
    return any(
        node.op == "matrix_product" or (node.is_constant and _has_three_values(node.value))
        for node in nodes
    )


def _has_three_values(values: Floats) -> bool:
    return bool(((values > values.min()) & (values < values.max())).any())


def _stated(analysis: Analysis, passage: Passage) -> Iterator[tuple[Observation, Planned]]:
    observations = analysis.model.observations
    match = _NAMED.fullmatch(passage.text)
    if not match:
        seen, expression = analysis.statistic(passage)
        axis = expression.axis
        labels = [axis.label(place) for place in range(axis.size)] if axis else None
        yield seen, Written(passage.text.strip(), Evaluator([expression]), labels)
        return
    name, column = match["statistic"], match["column"]
    if name not in STATISTICS:
        raise passage.error(
            f"There is no check called {name}.",
            f"{suggestion(name, STATISTICS)} An expression such as mean(y > 10) works too.",
        )
    statistic = STATISTICS[name]
    if not column:
        if statistic.across_groups or passage.text.split() != [name]:
            raise passage.error("This check needs a column.", f"Write {name} by COLUMN.")
        yield from ((seen, Named(name, statistic)) for seen in observations)
        return
    for seen in [seen for seen in observations if seen.outcome.axis] or observations:
        try:
            codes, all_labels = analysis.groups(seen, column.strip("`"))
        except InputError as error:
            where = match.start("column") + 1
            raise passage.error(error.cause, error.remedy, column=where) from None
        grouping = Grouping(codes)
        if not grouping.present.size:
            raise passage.error(f"{column} is empty in every fitted row.", "Name another column.")
        labels = None if statistic.across_groups else [all_labels[i] for i in grouping.present]
        yield seen, Named(f"{name} by {column}", statistic, column, grouping, labels)
