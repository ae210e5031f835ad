"""Leave-one-out cross-validation of a fit, by importance sampling and by refitting."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from hashlib import sha256

import numpy as np

from bayesdeck.kernel.diagnostics.convergence import mcse_mean
from bayesdeck.kernel.diagnostics.pareto import FEWEST_DRAWS, k_threshold
from bayesdeck.kernel.distributions.wrappers import Censored
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.model import Observation
from bayesdeck.kernel.predictive.pointwise import leave_each_out, score_unseen, without_row
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.assessment.compare import error_of_sum
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.assessment import Loo
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.run import fitting
from bayesdeck.scenarios.run.fit import Fit
from bayesdeck.scenarios.wording import listed

# When a larger share of rows have a high k, the cause is the model's form and not odd rows.
_FEW = 0.1

Assessed = tuple[Loo, tuple[Finding, ...]]


def loo(
    fit: Fit, breathe: Callable[[], None] = lambda: None, workers: int | None = None
) -> Assessed:
    analysis, draws = fit.analysis, fit.draws
    observations = _in_order(analysis)
    if not observations or analysis.scenario.prior:
        raise InputError("LOO needs a model that was fitted to observed values.", "Fit it first.")
    if draws.count < FEWEST_DRAWS:
        raise InputError(f"LOO needs at least {FEWEST_DRAWS} draws.", "Raise sampler.draws.")
    rng, efficiency = stream(analysis.scenario.sampler.seed, Purpose.PIT), _efficiency(draws)
    elpd, lppd, k, pit = np.hstack(
        [leave_each_out(seen, draws, efficiency, rng, breathe, workers) for seen in observations]
    )
    threshold = k_threshold(draws.count)
    result = Loo(
        elpd=float(elpd.sum()),
        se=error_of_sum(elpd),
        p_loo=float((lppd - elpd).sum()),
        high_k=int((k > threshold).sum()),
        k_threshold=threshold,
        pointwise=elpd,
        pareto_k=k,
        pit=pit,
        lines=np.concatenate([analysis.lines(seen) for seen in observations]),
        outcome_digest=_digest(analysis),
        are_rows=np.repeat(
            [analysis.has_rows(seen) for seen in observations],
            [seen.outcome.size for seen in observations],
        ),
    )
    return result, tuple(_findings(analysis, result))


def refit_high_k(fit: Fit, found: Loo, breathe: Callable[[], None] = lambda: None) -> Assessed:
    """Fits the model again without each row of high k. Such a row's k is then 0."""
    analysis, seed = fit.analysis, fit.analysis.scenario.sampler.seed
    elpd, k, pit = found.pointwise.copy(), found.pareto_k.copy(), found.pit.copy()
    for place, observation, row in _high(analysis, found):
        breathe()
        rng = stream(seed, Purpose.PIT, place + 1)
        try:
            model = without_row(analysis.model, observation, row)
            refit = fitting.fit(analysis, model, int(rng.integers(2**31)), breathe)
        except InputError:
            continue
        if refit.trusted:
            elpd[place], pit[place] = score_unseen(observation, row, refit.draws, rng)
            k[place] = 0
    high = int((k > found.k_threshold).sum())
    result = replace(
        found,
        elpd=float(elpd.sum()),
        se=error_of_sum(elpd),
        p_loo=found.p_loo + found.elpd - float(elpd.sum()),
        high_k=high,
        pointwise=elpd,
        pareto_k=k,
        pit=pit,
        refitted=found.refitted + found.high_k - high,
    )
    return result, tuple(_findings(analysis, result, after_refits=True))


def _in_order(analysis: Analysis) -> list[Observation]:
    """By name, so that two models' rows pair up however their lines are arranged."""
    return sorted(analysis.model.observations, key=lambda seen: seen.name)


def _efficiency(draws: Draws) -> float:
    """The reported columns' mean ESS over the number of draws."""
    reported = draws.model.reported
    if draws.values.shape[1] == 1 or not reported:
        return 1.0
    values = draws.values[..., : reported[-1].columns.stop]
    ratios = []
    with np.errstate(all="ignore"):
        for part in np.array_split(values, -(-values.shape[2] // 256), axis=2):
            ratios.append((part.std(axis=(0, 1), ddof=1) / mcse_mean(part)) ** 2 / draws.count)
    return float(np.nan_to_num(np.concatenate(ratios), nan=1, posinf=1).mean())


def _digest(analysis: Analysis) -> str:
    digest = sha256()
    for seen in _in_order(analysis):
        digest.update(analysis.lines(seen).tobytes())
        # Adding zero turns -0.0 into 0.0.
        digest.update((seen.outcome.value + 0.0).tobytes())
        if isinstance(seen.likelihood, Censored):
            for side, flag in enumerate((seen.likelihood.right, seen.likelihood.left)):
                if flag is not None:
                    digest.update((2 * np.flatnonzero(flag.value) + side).tobytes())
    return digest.hexdigest()


def _high(analysis: Analysis, found: Loo) -> Iterator[tuple[int, Observation, int]]:
    """Each row of high k: its place among all values, its observation, and its place there."""
    start = 0
    for seen in _in_order(analysis):
        k = found.pareto_k[start : start + seen.outcome.size]
        for row in np.flatnonzero(k > found.k_threshold).tolist():
            yield start + row, seen, row
        start += seen.outcome.size


def _findings(analysis: Analysis, found: Loo, after_refits: bool = False) -> Iterator[Finding]:
    if not found.high_k:
        return
    high = sorted(_high(analysis, found), key=lambda entry: -found.pareto_k[entry[0]])
    data = analysis.scenario.data
    in_file = {seen for seen in analysis.model.observations if data and analysis.has_rows(seen)}
    lines = list(dict.fromkeys(str(found.lines[place]) for place, s, _ in high if s in in_file))
    named = [
        f"{s.name}[{n + 1}]" if s.outcome.axis else s.name for _, s, n in high if s not in in_file
    ]
    if data and lines:
        named.insert(0, f"line{'s' * (len(lines) > 1)} {listed(lines, 8)} of {data.name}")
    rows = listed(named)
    problem = (
        f"LOO is unreliable for {rows}: the fit changes too much without "
        f"{'each' if len(high) > 1 else 'it'} (Pareto k up to {found.pareto_k.max():.2f}, "
        f"against a limit of {found.k_threshold:.2f})."
    )
    if after_refits:
        step = "The refit could not be trusted either: give the unknowns firmer priors."
    elif len(high) > _FEW * len(found.pareto_k):
        step = "Use --refit or `assess refit` for an exact score."
    else:
        step = "Look there for mistakes, then use --refit or `assess refit` for an exact score."
    yield Finding("high-k", Subject.MODEL, Severity.WARNING, problem, step)
