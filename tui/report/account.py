"""How a run went, and what became of the data's rows, in a few sentences."""

from collections.abc import Sequence

from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.report import figures
from bayesdeck.tui.report.figures import counted

_METHODS = {
    "nuts": "NUTS",
    "metropolis": "Metropolis",
    "tempering": "Parallel tempering",
    "exact": "Exact",
    "grid": "Grid",
    "empirical-bayes": "Empirical Bayes",
    "prior": "The prior alone",
}


def account(run: Snapshot) -> list[str]:
    return [sentence for sentence in (rows_account(run), _method(run), _attempts(run)) if sentence]


def rows_account(run: Snapshot) -> str:
    rows = run.rows
    if not rows.read:
        return ""
    fates = {
        "filtered out": rows.filtered,
        "held out": rows.held_out,
        "predicted": rows.predicted,
        "left out for an empty value": rows.left_out,
    }
    parts = [f"{counted(rows.read, 'row')} read", f"{rows.used:,} used"]
    parts += [
        f"{len(lines):,} {fate} (line{'s' * (len(lines) > 1)} {figures.line_spans(lines, 4)})"
        for fate, lines in fates.items()
        if len(lines)
    ]
    return ", ".join(parts) + "."


def simulations_account(runs: Sequence[Snapshot]) -> list[str]:
    studies = [run.calibration for run in runs if run.calibration]
    done, failed = sum(study.done for study in studies), sum(study.failed for study in studies)
    return [f"{counted(done, 'simulation')} in all, {failed:,} failed."] if studies else []


def _method(run: Snapshot) -> str:
    if not run.method:
        return ""
    parts = []
    if study := run.calibration:
        parts.append(f"{study.done:,} of {counted(study.reps, 'simulation')}")
        parts.append(f"{study.failed:,} failed")
    elif sampling := run.sampling:
        parts.append(
            f"{counted(len(sampling.chains), 'chain')} of {counted(sampling.draws, 'draw')}"
            f" after {sampling.warmup:,} of warm-up"
        )
        parts.append(f"acceptance {figures.number(sampling.acceptance, 2)}")
        if run.method != "metropolis":
            parts.append(counted(sampling.divergences, "divergence"))
        if sampling.ladder:
            parts.append(counted(sampling.ladder.round_trips, "round trip"))
    elif run.posterior:
        parts.append(counted(len(run.posterior.draws), "independent draw"))
    if run.seconds.total:
        compiling = run.seconds.compile
        spent = f" ({figures.duration(compiling)} compiling)" if compiling >= 1 else ""
        parts.append(figures.duration(run.seconds.total) + spent)
    return f"{_METHODS.get(run.method, run.method)}: {', '.join(parts)}." if parts else ""


def _attempts(run: Snapshot) -> str:
    if not run.sampling or len(run.sampling.attempts) < 2:
        return ""
    tried = (
        f"step {figures.number(attempt.step, 2)} gave {counted(attempt.divergences, 'divergence')}"
        for attempt in run.sampling.attempts
    )
    return f"Attempts: {'; '.join(tried)}."
