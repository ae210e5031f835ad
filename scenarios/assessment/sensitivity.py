"""Which prior matters to which answer, by power-scaling the draws of one fit."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.pareto import FEWEST_DRAWS
from bayesdeck.kernel.diagnostics.power_scaling import (
    POWERS,
    THRESHOLD,
    scaling_weights,
    sensitivities,
)
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.evaluate import Evaluator, blocks
from bayesdeck.kernel.graph.expression import Expr, total
from bayesdeck.scenarios.asks import targets
from bayesdeck.scenarios.assessment.priors import shown_name, top_level
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.assessment import Influence
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.run.fit import Fit
from bayesdeck.scenarios.wording import listed

# Pairs of a target and a prior. Past it, only the most sensitive targets are split by prior.
_MOST_PAIRS = 5000
# Draws times rows. Past it the draws are thinned, but to no fewer than a thousand.
_MOST_TERMS = 400_000_000
# How far doubling the priors' strength must move a probability for that to be remarked on.
_LEAST_SHIFT = 0.02


def sensitivity(
    fit: Fit, breathe: Callable[[], None] = lambda: None
) -> tuple[tuple[Influence, ...], tuple[Finding, ...]]:
    draws = _affordable(fit.draws)
    if fit.analysis.scenario.prior:
        raise InputError("Sensitivity needs a model that was fitted to data.", "Fit it first.")
    if draws.count < FEWEST_DRAWS:
        raise InputError(f"Sensitivity needs {FEWEST_DRAWS} draws or more.", "Raise sampler.draws.")
    priors = log_priors(draws, breathe)
    scored = [seen.likelihood.log_density(seen.outcome) for seen in draws.model.observations]
    nothing = np.zeros(draws.values.shape[:2])
    whole = [sum(priors.values(), nothing), _summed(scored, draws, breathe)]
    both = np.array([scaling_weights(factor) for factor in whole])
    each = np.array([scaling_weights(factor) for factor in priors.values()])

    series = _series(fit, draws)
    figures = {}
    for name, values in series.items():
        breathe()
        prior, likelihood = sensitivities(values.ravel(), both).tolist()
        figures[name] = prior, likelihood
    by_prior = {}
    most_moved = sorted(figures, key=lambda name: -np.nan_to_num(figures[name][0]))
    for name in most_moved[: _MOST_PAIRS // len(priors) + 1] if priors else ():
        breathe()
        found = sensitivities(series[name].ravel(), each).tolist()
        by_prior[name] = dict(zip(priors, found, strict=True))
    influences = tuple(
        Influence(name, *pair, by_prior.get(name, {}), _diagnosis(*pair, series[name], both[0]))
        for name, pair in figures.items()
    )
    return influences, tuple(_findings(influences, draws))


def log_priors(draws: Draws, breathe: Callable[[], None] = lambda: None) -> dict[str, Floats]:
    """The log density of each prior that is scaled, as (draws, chains)."""
    model, terms = draws.model, dict[str, list[Expr]]()
    # A prediction is as its prior says by design, and takes no part in the fit.
    fitted = set(model.sampled)
    for unknown in top_level(model):
        if unknown in fitted:
            density = unknown.prior.log_density(unknown.symbol)
            terms.setdefault(shown_name(model, unknown), []).append(density)
    return {name: _summed(densities, draws, breathe) for name, densities in terms.items()}


def _summed(densities: Sequence[Expr], draws: Draws, breathe: Callable[[], None]) -> Floats:
    evaluator, sums = Evaluator([total(density) for density in densities]), np.zeros(draws.count)
    for block in blocks(draws.count, evaluator.widest // 2):
        breathe()
        for term in evaluator(draws.bindings(block)):
            sums[block] += term.ravel()
    # A draw that rounds onto the end of its support has an infinite density only by rounding.
    if (finite := sums[np.isfinite(sums)]).size:
        sums = np.clip(sums, finite.min(), finite.max())
    return sums.reshape(draws.values.shape[:2])


def _affordable(draws: Draws) -> Draws:
    rows = sum(seen.outcome.size for seen in draws.model.observations)
    step = min(draws.count * rows // _MOST_TERMS + 1, draws.count // 1000)
    return Draws(draws.model, draws.values[::step].copy()) if step > 1 else draws


def _series(fit: Fit, draws: Draws) -> dict[str, Floats]:
    scenario = fit.analysis.scenario
    series = {
        name: draws.values[..., column]
        for variable in draws.model.reported
        for column, name in enumerate(variable.names(), variable.columns.start)
    }
    return series | targets(fit.analysis, draws, scenario.ask, scenario.sampler.seed)


def _diagnosis(prior: float, likelihood: float, values: Floats, prior_weights: Floats) -> str:
    if not prior >= THRESHOLD:
        return ""
    # The distance is relative, so it is large where a chance of 0.001 would become 0.002.
    if ((values == 0) | (values == 1)).all():
        shift = np.ptp(prior_weights @ values.ravel()) / np.ptp(np.log2(POWERS))
        if shift < _LEAST_SHIFT:
            return ""
    return "conflict" if likelihood >= THRESHOLD else "strong prior"


def _findings(influences: Sequence[Influence], draws: Draws) -> Iterator[Finding]:
    lines = {shown_name(draws.model, unknown): unknown.line for unknown in draws.model.unknowns}
    moved: dict[str, list[Influence]] = {}
    for influence in sorted((i for i in influences if i.diagnosis), key=lambda i: -i.prior):
        if influence.by_prior:
            cause = max(influence.by_prior, key=influence.by_prior.__getitem__)
            moved.setdefault(cause, []).append(influence)
    for cause, group in moved.items():
        diagnosis = group[0].diagnosis
        prior = f"The prior of {cause} (line {lines[cause]})"
        names = listed(
            [influence.target for influence in group if influence.diagnosis == diagnosis]
        )
        figures = (
            f"(sensitivity {group[0].prior:.2f} to the prior and "
            f"{group[0].likelihood:.2f} to the data)"
        )
        if diagnosis == "conflict":
            code, problem = "prior-conflict", f"{prior} and the data both pull on {names}"
            step = "Check that it says what you believe, or widen it and compare the answers."
        else:
            code, problem = "strong-prior", f"{prior}, more than the data, decides {names}"
            step = "Report the answer under another plausible prior too."
        yield Finding(code, Subject.PRIOR, Severity.WARNING, f"{problem} {figures}.", step)
