"""Solving a model with no chains: exactly, on a grid, or by empirical Bayes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from bayesdeck.kernel.direct.conjugate import conjugate_prior, recognise
from bayesdeck.kernel.direct.posterior import DirectPosterior, NotApplicableError
from bayesdeck.kernel.graph.draws import Draws, tabulate
from bayesdeck.kernel.graph.expression import symbols_in
from bayesdeck.kernel.graph.model import Model
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.kernel.simulate import draw_unknowns
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.results.findings import Finding, gravest_first
from bayesdeck.scenarios.run.direct_findings import (
    crowding_findings,
    empirical_findings,
    grid_findings,
    refusal,
)
from bayesdeck.scenarios.run.solution import Solution


def solve(
    analysis: Analysis,
    model: Model,
    method: str,
    seed: int,
    draws: int,
    breathe: Callable[[], None] = lambda: None,
) -> Solution | None:
    """With "auto", and for a prior alone, the exact solution or None. `draws` counts them all."""
    prior_alone = analysis.scenario.prior
    method = "auto" if prior_alone else method

    def solution(name: str, posterior: DirectPosterior, *findings: Finding) -> Solution:
        findings += crowding_findings(model, posterior)
        return Solution(
            name, posterior, _draws(model, posterior, seed, draws), gravest_first(findings)
        )

    try:
        with np.errstate(all="ignore"):
            if method == "grid":
                from bayesdeck.kernel.direct.grid import GridPosterior

                grid = GridPosterior(model, breathe)
                return replace(solution(method, grid, *grid_findings(grid)), heat_map=grid.heat_map)
            if method == "empirical-bayes":
                from bayesdeck.kernel.direct.empirical import fit_empirically

                fit = fit_empirically(model, breathe)
                return solution(method, fit.posterior, *empirical_findings(fit))
            return solution("exact", _exact(model, prior_alone))
    except NotApplicableError as error:
        if method == "auto":
            return None
        raise refusal(analysis.scenario, method, error) from None


def _exact(model: Model, prior_alone: bool) -> DirectPosterior:
    # A prediction with a conjugate prior of its own is exact too, and costs nothing.
    free = [u for u in model.predicted if conjugate_prior(u) and not symbols_in(*u.prior.arguments)]
    found = recognise([*model.sampled, *free], model.observations, updating=not prior_alone)
    # SciPy is slow to import, and only a model that is recognised needs it.
    from bayesdeck.kernel.direct.exact import ExactPosterior

    return ExactPosterior(found, {})


def _draws(model: Model, posterior: DirectPosterior, seed: int, count: int) -> Draws:
    drawn = posterior.draw(partial(stream, seed, Purpose.CHAIN), count)
    for number, unknown in enumerate(model.predicted):
        if unknown.symbol not in drawn:
            rng = stream(seed, Purpose.PREDICTION, number)
            drawn = draw_unknowns(model, [unknown], drawn, rng, count)
    return Draws(model, tabulate(model, drawn, count)[:, None, :])
