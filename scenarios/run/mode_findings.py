"""What the search for modes found, and whether the chains went there."""

from collections.abc import Collection, Iterator

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.evaluate import evaluate
from bayesdeck.kernel.graph.expression import Expr, symbols_in
from bayesdeck.kernel.samplers.metric import coloured
from bayesdeck.kernel.samplers.sampler import Sampler
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject, failure
from bayesdeck.scenarios.wording import number

# Of the visits that Laplace's approximation expects. Tempering corrects that approximation.
_MISSED, _MISSED_BY_TEMPERING = 0.1, 0.001
_LEAST_ROUND_TRIPS = 10


def too_few_round_trips(sampler: Sampler) -> bool:
    mixing = sampler.chains.mixing
    return mixing is not None and bool(mixing.round_trips.min() < _LEAST_ROUND_TRIPS)


def mode_findings(sampler: Sampler, method: str, chosen_for_modes: bool) -> Iterator[Finding]:
    survey, tempered = sampler.survey, method == "tempering"
    mixing = sampler.chains.mixing
    if mixing and too_few_round_trips(sampler):
        trips = mixing.round_trips
        yield failure(
            "round-trips",
            f"Tempering made only {trips.min()} round trips in chain {trips.argmin() + 1}, too few "
            "to weigh modes.",
            "Take more draws.",
        )
    if len(survey.modes) == 1:
        if sampler.strayed():
            first = sampler.density.model.sampled[0]
            there = sampler.density.unknowns_at(survey.modes[0].position[None])[first.symbol]
            yield failure(
                "missed-mode",
                f"The chains never reached the main mode, where {first.name} is near "
                f"{number(there[0, 0])}.",
                "Leave sampler.starts out.",
            )
        return
    at_modes = sampler.density.unknowns_at(np.array([mode.position for mode in survey.modes]))
    name, values, _ = _telling_apart(sampler, at_modes, at_modes)
    where = f"{name} is near " + " or ".join(dict.fromkeys(map(number, values[:4])))
    found = f"{len(survey.modes)} separate modes"
    if survey.overflowed:
        yield failure(
            "many-modes",
            f"The search was still finding new modes after {len(survey.modes)}: {where}, and more.",
            f"Narrow the prior of {name} to the range that you mean.",
        )
    expected = survey.shares * sampler.visits.sum()
    missed = (sampler.visits < expected * (_MISSED_BY_TEMPERING if tempered else _MISSED)) & (
        (expected > 40) | (not tempered)
    )
    if missed.any():
        mode = int(missed.argmax())
        yield failure(
            "missed-mode",
            f"The chains missed a mode with {name} near {number(values[mode])}, which holds about "
            f"{survey.shares[mode]:.1%} of the posterior.",
            "Take more draws." if tempered else 'Set sampler.method to "auto" or "tempering".',
        )
    else:
        problem = f"The search found {found}: {where}."
        step = "A mean across modes may lie in none: read the density. There may be more."
        if chosen_for_modes:
            problem = f"The search found {found} ({where}), so tempering was used to weigh them."
        yield Finding("modes", Subject.COMPUTATION, Severity.NOTE, problem, step)
    yield from _alike(sampler, at_modes)


def _telling_apart(
    sampler: Sampler, at_modes: dict[Expr, Floats], among: Collection[Expr]
) -> tuple[str, Floats, float]:
    """The element that best parts the two largest modes, its values, and its gap in sds."""
    density, mode = sampler.density, sampler.survey.modes[0]
    white = stream(0, Purpose.TUNING).standard_normal((32, density.size))
    nearby = density.unknowns_at(mode.position + coloured(mode.metric, white))
    candidates = []
    for variable in density.model.variables:
        if variable.value in among:
            values = at_modes[variable.value]
            gaps = np.abs(values[0] - values[1]) / (nearby[variable.value].std(axis=0) + 1e-300)
            place = int(np.nan_to_num(gaps).argmax())
            shown = variable in density.model.reported
            candidates.append(((shown, gaps[place]), variable.names()[place], values[:, place]))
    (_, gap), name, values = max(candidates, key=lambda candidate: candidate[0])
    return name, values, gap


def _alike(sampler: Sampler, at_modes: dict[Expr, Floats]) -> Iterator[Finding]:
    """Two modes predict alike if their rows' likelihoods differ less than two draws' would."""
    observations = sampler.density.model.observations
    predicting = symbols_in(*(a for seen in observations for a in seen.likelihood.arguments))
    if not predicting:
        return
    name, values, gap = _telling_apart(sampler, at_modes, predicting)
    distances = np.zeros(len(values))
    for seen in observations:
        rows = np.atleast_2d(evaluate(seen.likelihood.log_density(seen.outcome), at_modes))
        distances += ((rows - rows[0]) ** 2).sum(axis=1)
    twin = 1 + int(distances[1:].argmin())
    if gap > 3 and distances[twin] < 2 * sampler.density.size:
        mirrored = abs(values[0] + values[twin]) < 0.2 * abs(values[0] - values[twin])
        if mirrored and "[" not in name:
            kind, step = "signs", f"Add lower=0 to the prior of {name}."
        else:
            kind = "labels or signs" if mirrored else "labels"
            step = "Put them in order with ordered(…) or lower=, or fix one sign with lower=0."
        problem = f"Two modes predict alike: their {kind} are switched, so {name} has two readings."
        yield Finding("switched", Subject.MODEL, Severity.WARNING, problem, step)
