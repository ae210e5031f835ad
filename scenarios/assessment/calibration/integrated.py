"""Coverage with no simulation, where the outcome is one count and the posterior is exact."""

from dataclasses import replace

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.graph.evaluate import Evaluator, blocks
from bayesdeck.kernel.graph.expression import (
    Axis,
    Expr,
    ancestors,
    data,
    gather,
    substitute,
    symbol,
)
from bayesdeck.kernel.graph.model import Model
from bayesdeck.kernel.predictive.replicates import Replication
from bayesdeck.kernel.simulate import prior_draws
from bayesdeck.scenarios.assessment.calibration.study import Study
from bayesdeck.scenarios.run.direct import solve

_MOST_COUNTS = 100_001
_NODES = 200


def integrated_coverage(study: Study) -> dict[str, float]:
    """The sum, over counts, of the generating joint density across that count's 95% interval."""
    model, generating = study.model, study.generating
    if not (_is_single_count(model) and _is_single_count(generating)):
        return {}
    name, size = model.sampled[0].name, _counts(generating)
    if name != generating.sampled[0].name or size > _MOST_COUNTS:
        return {}
    axis = Axis("count", size)
    solution = solve(study.analysis, _for_every_count(model, axis), "auto", 1, 2)
    if solution is None:
        return {}
    every = _for_every_count(generating, axis)
    (unknown,), (seen,) = every.unknowns, every.observations
    terms = unknown.prior.log_density(unknown.symbol) + seen.likelihood.log_density(seen.outcome)
    low, high = (
        np.clip(end, *_ends(unknown.prior))
        for end in (solution.summary.lower, solution.summary.upper)
    )
    return {name: _integral(terms, unknown.symbol, low, high)}


def _is_single_count(model: Model) -> bool:
    if len(model.observations) != 1 or len(model.sampled) != 1:
        return False
    seen = model.observations[0]
    plain = seen.likelihood.discrete and not seen.likelihood.parts
    return plain and seen.outcome.size == 1 and model.sampled[0].symbol.axis is None


def _counts(generating: Model) -> int:
    """How many counts from 0 hold all the generating mass, or all but a negligible tail."""
    seen = generating.observations[0]
    most = seen.likelihood.bounds()[1]
    if most is not None and most.is_constant:
        return int(most.value.item()) + 1
    rng, draws = np.random.default_rng(0), 20_000
    counts = Replication(seen).draw(rng, prior_draws(generating, rng, draws).bindings(), draws)
    return int(np.fmin(4 * counts.values.max() + 50, _MOST_COUNTS + 1))


def _for_every_count(model: Model, axis: Axis) -> Model:
    """One copy of the unknown for each count, which observes that count alone."""
    (unknown,), (seen,) = model.sampled, model.observations
    copies, each = symbol(unknown.name, axis), np.arange(axis.size)
    swaps = {unknown.symbol: gather(copies, each, axis)}
    for node in ancestors(seen.likelihood.arguments):
        if node.is_constant and node.axis:
            swaps[node] = data(node.value.item())
    likelihood = seen.likelihood.with_arguments(substitute(seen.likelihood.arguments, swaps))
    seen = replace(seen, outcome=data(each, axis), likelihood=likelihood)
    return Model((replace(unknown, symbol=copies),), (seen,))


def _ends(prior: Distribution) -> tuple[float, float]:
    low, high = prior.bounds()
    return (
        -np.inf if low is None else low.value.item(),
        np.inf if high is None else high.value.item(),
    )


def _integral(log_density: Expr, at: Expr, low: Floats, high: Floats) -> float:
    """Tanh-sinh quadrature, which is untroubled by a density that is steep at an end."""
    steps, width = np.linspace(-3, 3, _NODES, retstep=True)
    inner = np.pi / 2 * np.sinh(steps)
    shares = (1 + np.tanh(inner)) / 2
    weights = width * np.pi / 4 * np.cosh(steps) / np.cosh(inner) ** 2
    evaluator, mass, span = Evaluator([log_density]), 0.0, high - low
    for block in blocks(_NODES, len(span)):
        density = np.exp(evaluator({at: low + span * shares[block, None]})[0])
        mass += weights[block] @ np.nan_to_num(density, posinf=0) @ span
    return float(mass)
