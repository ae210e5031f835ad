"""What every finished fit is shown with, and what more can be asked of it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from bayesdeck.kernel.diagnostics.convergence import summarise_independent
from bayesdeck.scenarios.asks import answer, targets
from bayesdeck.scenarios.assessment.checks import Checker
from bayesdeck.scenarios.assessment.shrinkage import shrinkage
from bayesdeck.scenarios.assessment.uninformed import uninformed
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.prediction import predict, score_holdout
from bayesdeck.scenarios.results.findings import Finding, Severity, failure, gravest_first
from bayesdeck.scenarios.results.posterior import Answer, ExactAnswer, Posterior
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.scenarios.run.columns import Columns
from bayesdeck.scenarios.run.direct import solve
from bayesdeck.scenarios.run.fit import Fit
from bayesdeck.scenarios.run.identification import unidentified
from bayesdeck.scenarios.run.tails import tail_findings

PARTS = ("prior", "sensitivity", "loo", "refit", "holdout")
# In MCSEs. Chance gives this less than once in a million columns.
_FAR_FROM_EXACT = 6.0

Breathe = Callable[[], None]


def concluded(snapshot: Snapshot, fit: Fit, checker: Checker, breathe: Breathe) -> Snapshot:
    analysis, draws, seed = fit.analysis, fit.draws, fit.analysis.scenario.sampler.seed
    findings, trusted = [*fit.findings, *analysis.findings], fit.trusted
    if not draws.count:
        return replace(snapshot, method=fit.method, findings=gravest_first(findings))
    if snapshot.sampling and snapshot.posterior:
        posterior = _beside_exact(snapshot.posterior, fit)
        off = _far_from(posterior.exact) if trusted else []
        findings, trusted = findings + off, trusted and not off
    else:
        posterior = _independent(fit)
    checker.update(draws, breathe)
    fitted = fit.method != "prior"
    asks = answer(analysis, draws, analysis.scenario.ask, fit.solution, seed)
    # A failed computation would be blamed on the model or the prior.
    if trusted:
        findings += [
            *checker.findings(),
            *_tails(fit, None if snapshot.sampling else posterior, asks),
        ]
    if trusted and fitted:
        assert posterior.summary is not None
        findings += [*unidentified(draws, seed), *uninformed(draws, seed)]
        posterior = replace(posterior, shrinkage=shrinkage(fit, posterior.summary.mean))
    if fitted and analysis.selection:
        snapshot = replace(snapshot, predictions=predict(analysis, draws, seed, breathe=breathe))
    return replace(
        snapshot,
        method=fit.method,
        trusted=trusted,
        findings=gravest_first(findings),
        posterior=posterior,
        asks=asks,
        checks=checker.results(),
    )


def assessed(
    snapshot: Snapshot, fit: Fit, part: str, breathe: Breathe, workers: int
) -> tuple[Snapshot, tuple[Finding, ...]]:
    """The snapshot with one of `PARTS`, and that part's findings."""
    analysis, seed = fit.analysis, fit.analysis.scenario.sampler.seed
    if part == "prior":
        from bayesdeck.scenarios.assessment.prior import prior_view

        view, findings = prior_view(analysis, seed, breathe)
        return replace(snapshot, prior=view), () if fit.method == "prior" else findings
    if not fit.draws.count:
        raise InputError("This run has no draws to assess.", "Mend what its findings name.")
    if part == "holdout":
        scores = score_holdout(analysis, fit.draws, seed, breathe=breathe)
        return replace(snapshot, holdout=scores), ()
    if part == "sensitivity":
        from bayesdeck.scenarios.assessment.sensitivity import sensitivity

        influences, findings = sensitivity(fit, breathe)
        return replace(snapshot, sensitivity=influences), findings if snapshot.trusted else ()
    from bayesdeck.scenarios.assessment.loo import loo, refit_high_k

    if part == "refit":
        found, findings = refit_high_k(fit, snapshot.loo or loo(fit, breathe, workers)[0], breathe)
    else:
        found, findings = loo(fit, breathe, workers)
    return replace(snapshot, loo=found), findings


def _independent(fit: Fit) -> Posterior:
    columns, solution = Columns(fit.draws.model), fit.solution
    values = columns.of(fit.draws.values)
    posterior = Posterior(columns.names, columns.groups, values, values[:0])
    if solution is None:
        return replace(posterior, summary=summarise_independent(values))
    reported = {name: columns.of(f) for name, f in vars(solution.summary).items() if f is not None}
    summary = replace(solution.summary, **reported)
    return replace(posterior, summary=summary, exact=solution.exact, surface=solution.surface)


def _tails(
    fit: Fit, independent: Posterior | None, asks: Mapping[str, Answer]
) -> Iterator[Finding]:
    """Of independent draws and of questions. Chains have judged their own columns."""
    scenario = fit.analysis.scenario
    # A prior's heavy tails were chosen, and are no surprise.
    severity = Severity.NOTE if fit.method == "prior" else Severity.WARNING
    if independent and independent.summary:
        yield from tail_findings(
            independent.names, independent.draws, independent.summary, severity
        )
    moments = [passage for passage in scenario.ask if passage.text.lstrip().startswith(("E", "SD"))]
    drawn = targets(fit.analysis, fit.draws, moments, scenario.sampler.seed)
    if names := [name for name in drawn if asks[name].mcse > 0]:
        values = np.stack([drawn[name] for name in names], axis=-1)
        yield from tail_findings(names, values, summarise_independent(values), severity)


def _beside_exact(posterior: Posterior, fit: Fit) -> Posterior:
    """A sampler's posterior, with the closed form where there is one."""
    settings, summary = fit.analysis.scenario.sampler, posterior.summary
    if settings.method == "auto" or summary is None:
        return posterior
    solution = solve(fit.analysis, fit.draws.model, "auto", settings.seed, 2)
    if solution is None:
        return posterior
    places = {name: place for place, name in enumerate(posterior.names)}
    with np.errstate(all="ignore"):
        exact = {
            name: replace(
                known,
                error_in_mcse=float(
                    (summary.mean[places[name]] - known.mean) / summary.mcse_mean[places[name]]
                ),
            )
            for name, known in solution.exact.items()
            if name in places
        }
    return replace(posterior, exact=exact)


def _far_from(exact: Mapping[str, ExactAnswer]) -> list[Finding]:
    for name, known in exact.items():
        if _FAR_FROM_EXACT < (error := abs(known.error_in_mcse or 0)) < np.inf:
            problem = f"The mean of {name} is {error:.0f} MCSEs from the exact answer."
            return [failure("off-exact", problem, 'Set sampler.method to "exact".')]
    return []
