"""What the methods with no chains have to say about their own work."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.direct.posterior import DirectPosterior, NotApplicableError, Runaway
from bayesdeck.kernel.graph.model import Model
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject, failure
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.scenarios.wording import listed, number

if TYPE_CHECKING:
    from bayesdeck.kernel.direct.empirical import EmpiricalFit
    from bayesdeck.kernel.direct.grid import GridPosterior

_SCOPES = {
    "exact": "It solves beta with binomial or bernoulli, gamma with poisson or exponential, and "
    "linear normal models whose sds are known. ",
    "empirical-bayes": "It needs groups whose beta, gamma or normal prior has unknown arguments, "
    "and a likelihood to match: binomial, bernoulli, poisson, exponential or normal. ",
}


def refusal(scenario: Scenario, method: str, error: NotApplicableError) -> InputError:
    return InputError(
        f'The method "{method}" cannot solve this model: {error.cause}.',
        f'{_SCOPES.get(method, "")}Set sampler.method to "auto".',
        Place(scenario.model.start.file, error.line),
    )


def grid_findings(grid: GridPosterior) -> tuple[Finding, ...]:
    if grid.runaways:
        problem = (
            f"The posterior's mass does not die away as {_running(grid.runaways[0])}: it is "
            "improper, or too nearly so for any grid to hold it."
        )
        return (failure("improper", problem, "Give that unknown a proper, firmer prior."),)
    if not grid.is_settled:
        problem = (
            f"A grid of {grid.cells:,} cells may still misplace {min(grid.error, 1):.1%} of the "
            f"posterior of {listed(grid.coordinates.names)}, which has a thin ridge, a spike or a "
            "sharp edge."
        )
        step = 'Check that the data can tell the unknowns apart, or try method "nuts".'
        return (failure("grid", problem, step),)
    return tuple(
        Finding(
            "heavy-tails",
            Subject.COMPUTATION,
            Severity.NOTE,
            f"The posterior of {unknown.name} (line {unknown.line}) has far tails that leave its "
            f"{'mean and sd' if np.isnan(marginal.mean).any() else 'sd'} in doubt, or infinite.",
            "Read its median and interval.",
        )
        for unknown in dict.fromkeys(grid.coordinates.unknowns)
        if (marginal := grid.marginal(unknown.symbol)) and np.isnan(marginal.sd).any()
    )


def empirical_findings(fit: EmpiricalFit) -> tuple[Finding, ...]:
    estimates = listed([f"{name} = {number(value)}" for name, value in fit.estimates.items()])
    fully = 'Give the hyperparameters proper priors and use method "nuts"'
    if fit.runaways:
        ways = listed([_running(runaway) for runaway in fit.runaways])
        if all(runaway.either_way for runaway in fit.runaways):
            problem = f"The marginal likelihood has no single maximum: it stays level as {ways}."
            return (failure("no-maximum", problem, f"{fully}."),)
        problem = (
            f"The marginal likelihood is highest at a boundary: it only gains as {ways}. The "
            f"search stopped at {estimates}, which is no estimate."
        )
        step = f"{fully}, or pool the groups if they differ by no more than chance."
        return (failure("boundary", problem, step),)
    if not fit.converged:
        problem = (
            f"The search for the marginal likelihood's maximum was still rising at {estimates}."
        )
        return (failure("no-maximum", problem, f"{fully}."),)
    stated = any(unknown.prior.proper for unknown in fit.hyperparameters)
    problem = (
        f"Empirical Bayes fixed {estimates} by marginal likelihood"
        f"{', which uses no prior of theirs' if stated else ''}. Their uncertainty is left out, "
        "so the intervals are too narrow, most of all with few groups."
    )
    step = f"{fully} to include it."
    return (Finding("empirical-bayes", Subject.COMPUTATION, Severity.NOTE, problem, step),)


def crowding_findings(model: Model, posterior: DirectPosterior) -> tuple[Finding, ...]:
    if not posterior.crowded:
        return ()
    from bayesdeck.kernel.direct.ends import magnifies

    names = [f"{u.name} (line {u.line})" for u in model.unknowns if u.symbol in posterior.crowded]
    problem = (
        f"Part of the posterior of {listed(names)} lies nearer to an end of its range than a "
        "computer's numbers can show. Comparisons hold, but logs, odds and ratios of it cannot be "
        "computed"
    )
    step = "Give its prior shapes of 0.5 or more."
    uses = {quantity.name: [quantity.value] for quantity in model.quantities}
    uses |= {unknown.name: list(unknown.prior.arguments) for unknown in model.predicted}
    if lost := [n for n, own in uses.items() if any(magnifies(x, posterior.crowded) for x in own)]:
        return (failure("crowded", f"{problem}, so {listed(lost)} is wrong.", step),)
    return (Finding("crowded", Subject.COMPUTATION, Severity.NOTE, f"{problem}.", step),)


def _running(runaway: Runaway) -> str:
    way = "moves either way" if runaway.either_way else "rises" if runaway.rising else "falls"
    return f"{runaway.name} (line {runaway.line}) {way}"
