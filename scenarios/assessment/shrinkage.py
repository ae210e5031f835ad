"""What each label's own rows would say of a grouped unknown, beside what the model says."""

from collections.abc import Iterator

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator
from bayesdeck.kernel.graph.expression import Expr, ancestors, substitute, symbol
from bayesdeck.kernel.graph.functions import log
from bayesdeck.kernel.graph.model import Observation, Variable
from bayesdeck.kernel.predictive.replicates import centre_and_spread
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.results.posterior import Shrinkage
from bayesdeck.scenarios.run.fit import Fit

_FEWEST_LABELS = 3
_MOST_PICTURES = 3
_MOST_STEPS = 12
# Past this many rows the picture would cost more than it tells, unless a truth column asks for it.
_MOST_ROWS = 200_000


def shrinkage(fit: Fit, means: Floats) -> tuple[Shrinkage, ...]:
    """`means` are the posterior means of the reported columns."""
    analysis, model = fit.analysis, fit.draws.model
    candidates = list(_grouped(analysis))[:_MOST_PICTURES]
    if not candidates:
        return ()
    means = np.append(means, fit.draws.values[..., len(means) :].mean(axis=(0, 1)))
    at_means = {v.value: means[None, v.columns] for v in model.variables if v.value.op == "symbol"}
    found: list[Shrinkage] = []
    for variable, seen, codes in candidates:
        assert variable.axis and variable.axis.labels is not None
        pooled = means[variable.columns]
        alone = _alone(variable.value, pooled, seen, codes, at_means)
        if np.isnan(alone).all():
            continue
        truth = None if found else _truth(analysis, seen, codes, len(pooled))
        errors = [
            None if truth is None else float(np.mean((estimate - truth)[~np.isnan(truth)] ** 2))
            for estimate in (alone, pooled)
        ]
        found.append(Shrinkage(variable.name, variable.axis.labels, alone, pooled, truth, *errors))
    return tuple(found)


def _grouped(analysis: Analysis) -> Iterator[tuple[Variable, Observation, Indices]]:
    """Each labelled variable that a likelihood looks up by row, with each row's label."""
    if analysis.scenario.prior:
        return
    lookups: dict[Expr, tuple[Observation, Indices]] = {}
    for seen in analysis.model.observations:
        rows = seen.outcome.axis
        if rows is None or seen.likelihood.name in ("censored", "categorical"):
            continue
        if rows.size <= _MOST_ROWS or analysis.scenario.truth:
            for node in ancestors(seen.likelihood.arguments):
                if node.op == "gather" and node.axis is rows:
                    lookups.setdefault(node.args[0], (seen, node.payload))
    for variable in analysis.model.reported:
        axis = variable.axis
        if variable.value in lookups and axis and axis.labels and axis.size >= _FEWEST_LABELS:
            yield variable, *lookups[variable.value]


def _alone(
    value: Expr, pooled: Floats, seen: Observation, codes: Indices, others: Bindings
) -> Floats:
    """The value at which each label's weighted residuals add up to nothing.

    That is its maximum likelihood under the usual links, with the other unknowns at their means.
    It is NaN where there is none, as for the log-odds of a label with no successes.
    """
    own = symbol("alone", value.axis)
    expected = Evaluator(substitute(centre_and_spread(seen.likelihood), {value: own}))
    split = seen.likelihood.location_scale()
    outcome = (log(seen.outcome) if split and split.exponentiated else seen.outcome).value

    def at(estimate: Floats) -> list[Floats]:
        return [part.ravel() for part in expected({**others, own: estimate[None]})]

    def by_label(terms: Floats) -> Floats:
        return np.bincount(codes, np.broadcast_to(terms, codes.shape), len(pooled))  # type: ignore[return-value]

    unit = np.ptp(pooled) or np.abs(pooled).max() or 1.0
    nudge, estimate, weights = 1e-5 * unit, pooled, None
    with np.errstate(all="ignore"):
        for _ in range(_MOST_STEPS):
            centre, spread = at(estimate)
            slope = (at(estimate + nudge)[0] - centre) / nudge
            if weights is None:
                weights = np.where(spread > 0, slope / spread**2, 0)
            step = by_label(weights * (outcome - centre)) / by_label(weights * slope)
            estimate = estimate + step
            if not (unsettled := np.abs(step) > 1e-6 * unit).any():
                break
    return np.where(unsettled | ~np.isfinite(estimate), np.nan, estimate)


def _truth(analysis: Analysis, seen: Observation, codes: Indices, size: int) -> Floats | None:
    if analysis.scenario.truth is None:
        return None
    values = analysis.column(seen, analysis.scenario.truth)
    known = ~np.isnan(values)
    if not known.any():
        return None
    with np.errstate(invalid="ignore"):
        return np.bincount(codes[known], values[known], size) / np.bincount(
            codes[known], None, size
        )
