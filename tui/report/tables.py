"""A result as tables of finished text, which the terminal and HTML each lay out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesdeck.kernel.arrays import Indices
from bayesdeck.scenarios.results.assessment import Comparison, Loo, Predictions
from bayesdeck.scenarios.results.calibration import Calibration
from bayesdeck.scenarios.results.posterior import Posterior
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.scenarios.results.thresholds import shortfall
from bayesdeck.scenarios.wording import listed
from bayesdeck.tui.report import figures
from bayesdeck.tui.report.figures import counted, number

FLAGGED = "! flagged"
_BARS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Table:
    """The first column holds names and the last remarks, to the left; figures go to the right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def estimate_tables(run: Snapshot, most: int) -> list[Table]:
    """Each is cut to about `most` rows, with the worst kept."""
    tables = [
        run.posterior and _parameters(run.posterior, bool(run.sampling), most),
        _chains(run),
        asks_table(run, most),
    ]
    return [table for table in tables if table and table.rows]


def assessment_tables(run: Snapshot, most: int) -> list[Table]:
    tables = [
        *_checks(run, most),
        _shrinkage(run),
        _sensitivity(run, most),
        run.loo and _loo(run.loo),
        _holdout(run),
        *(_predictions(block, most) for block in run.predictions),
        run.calibration and _calibration(run.calibration, most),
    ]
    return [table for table in tables if table and table.rows]


def headline_tables(run: Snapshot) -> list[Table]:
    """A few rows, by which to tell one revision from another."""
    tables = [
        run.posterior and _parameters(run.posterior, bool(run.sampling), 6),
        asks_table(run, 3),
        run.loo and _loo(run.loo),
    ]
    return [replace(table, note="") for table in tables if table and table.rows]


def comparison_table(comparison: Comparison) -> Table:
    rows = [
        (
            standing.name,
            *(f"{x:,.1f}" for x in (standing.elpd, standing.se, standing.p_loo)),
            f"{standing.difference:,.1f}" if place else "",
            f"{standing.difference_se:,.1f}" if place else "",
            str(standing.high_k),
            "best" if place == 0 else "worse" if standing.conclusive else "inconclusive",
        )
        for place, standing in enumerate(comparison.standings)
    ]
    return Table(("model", "elpd", "se", "p_loo", "difference", "its se", "high k", ""), rows)


def cut(shown: int, total: int, noun: str, which: str) -> str:
    if shown >= total:
        return ""
    return f"{shown:,} of {counted(total, noun)}: {which}. --all or --json gives every one."


def chosen_columns(posterior: Posterior, most: int) -> list[int]:
    """In order: the small groups whole, and of each large one its first and its worst."""
    if len(posterior.names) <= most or posterior.summary is None:
        return list(range(len(posterior.names)))[:most]
    summary = posterior.summary
    badness = shortfall(summary, posterior.draws.shape[1])
    chosen = set(np.argsort(-badness, kind="stable")[: max(1, most // 8)].tolist())
    spans = sorted((range(len(badness))[group.columns] for group in posterior.groups), key=len)
    for place, span in enumerate(spans):
        share = min(max(1, (most - len(chosen)) // (len(spans) - place)), most - len(chosen))
        if len(span) <= share:
            chosen.update(span)
        elif share > 0:
            share = min(share, max(1, most // 5))
            worst = np.argsort(-badness[span.start : span.stop], kind="stable")[: share // 2]
            chosen.update([*span[: share - share // 2], *(span.start + worst).tolist()])
    return sorted(chosen)


def _parameters(posterior: Posterior, chains: bool, most: int) -> Table | None:
    summary = posterior.summary
    if summary is None:
        return None
    rows = []
    for column in chosen_columns(posterior, most):
        name, shown = posterior.names[column], figures.column_figures(summary, column)
        mode = math.nan if summary.mode is None else float(summary.mode[column])
        peak = "" if math.isnan(mode) else figures.estimate(mode, 0, float(summary.sd[column]))
        last = shown[5:] if chains else (peak,)
        rows.append((name, *shown[:5], *last, beside_exact(posterior, name)))
    diagnostics = ("R-hat", "ESS bulk", "tail") if chains else ("mode",)
    which = "the first of each, and the worst mixed" if chains else "the first of each"
    note = cut(len(rows), len(posterior.names), "parameter", which)
    if predictions := [group.name for group in posterior.groups if group.role == "prediction"]:
        note = f"A prediction, drawn after sampling: {listed(predictions)}. {note}".rstrip()
    return Table(("parameter", "mean", "sd", "2.5%", "50%", "97.5%", *diagnostics, ""), rows, note)


def beside_exact(posterior: Posterior, name: str) -> str:
    exact = posterior.exact.get(name)
    if exact is None or exact.error_in_mcse is None:
        return ""
    return f"exact {figures.estimate(exact.mean, 0, exact.sd)}: {abs(exact.error_in_mcse):.1f} MCSE"


def _chains(run: Snapshot) -> Table | None:
    """Each chain's own figures, which are worth their room when something is wrong."""
    if run.trusted or not (run.sampling and run.posterior and run.posterior.summary):
        return None
    summary = run.posterior.summary
    worst = int(np.argmax(np.nan_to_num(summary.rhat, nan=0)))
    rows = [
        (
            str(place + 1),
            f"{chain.acceptance:.2f}",
            number(chain.step),
            number(chain.divergences),
            number(chain.e_bfmi, 2),
            figures.estimate(float(chain.mean[worst]), 0, float(summary.sd[worst])),
            "",
        )
        for place, chain in enumerate(run.sampling.chains)
    ]
    mean = f"mean of {run.posterior.names[worst]}"
    return Table(("chain", "acceptance", "step", "divergences", "E-BFMI", mean, ""), rows)


def asks_table(run: Snapshot, most: int) -> Table:
    asked = list(run.asks.items())[: 2 * most]
    rows = [(text, figures.answer(answer.value, answer.mcse), "") for text, answer in asked]
    note = cut(len(rows), len(run.asks), "answer", "the first")
    return Table(("question", "answer", ""), rows, note)


def _checks(run: Snapshot, most: int) -> Iterator[Table]:
    for outcome in run.checks:
        checks = list(outcome.checks)
        if len(checks) > most // 2:
            checks.sort(key=lambda c: (not c.flagged, c.name.endswith("]"), -abs(c.p - 0.5)))
        rows = [
            (
                check.name,
                "" if math.isnan(check.observed) else number(check.observed),
                *map(number, (check.lower, check.upper)),
                "" if math.isnan(check.observed) else figures.p_value(check.p),
                FLAGGED if check.flagged else "",
            )
            for check in checks[: most // 2]
        ]
        header = (f"check of {outcome.name}", "observed", "replicates 2.5%", "97.5%", "p", "")
        yield Table(header, rows, cut(len(rows), len(checks), "check", "the most extreme"))


def _shrinkage(run: Snapshot) -> Table:
    rows = [
        (pooling.name, number(pooling.error_alone), number(pooling.error_pooled), "")
        for pooling in (run.posterior.shrinkage if run.posterior else ())
        if pooling.error_alone is not None and pooling.error_pooled is not None
    ]
    return Table(("squared error against the truth", "each alone", "pooled", ""), rows)


def _sensitivity(run: Snapshot, most: int) -> Table:
    moved = sorted(run.sensitivity or (), key=lambda m: (not m.diagnosis, -m.prior))
    rows = []
    for influence in moved[: most // 4]:
        culprit = max(influence.by_prior, key=influence.by_prior.__getitem__, default="")
        remark = f"! {influence.diagnosis}" + (f": the prior of {culprit}" if culprit else "")
        scaled = (f"{influence.prior:.3f}", f"{influence.likelihood:.3f}")
        rows.append((influence.target, *scaled, remark if influence.diagnosis else ""))
    note = cut(len(rows), len(moved), "figure", "the most sensitive")
    return Table(("sensitivity of", "to the prior", "to the data", ""), rows, note)


def _loo(loo: Loo) -> Table:
    remark = f"{counted(loo.refitted, 'row')} refitted exactly" if loo.refitted else ""
    shown = (f"{x:,.1f}" for x in (loo.elpd, loo.se, loo.p_loo))
    row = (counted(len(loo.pointwise), "value"), *shown, str(loo.high_k), remark)
    return Table(("leave-one-out", "elpd", "se", "p_loo", "high k", ""), [row])


def _holdout(run: Snapshot) -> Table:
    rows = [
        (s.outcome, f"{s.rows:,}", *map(number, (s.log_score, s.se)), f"{s.coverage:.0%}", "")
        for s in run.holdout or ()
    ]
    return Table(("holdout", "rows", "log score", "se", "in the 95% interval", ""), rows)


def _predictions(block: Predictions, most: int) -> Table:
    columns = (block.mean, block.lower, block.upper, block.expected_lower, block.expected_upper)
    rows = []
    for place, line in enumerate(block.lines[:most]):
        blur = float(block.upper[place] - block.lower[place]) / 100
        shown = (figures.estimate(float(column[place]), blur) for column in columns)
        rows.append((f"line {line}", *shown, ""))
    header = ("mean", "2.5%", "97.5%", "expected 2.5%", "97.5%", "")
    note = cut(len(rows), len(block.lines), "row", "the first")
    if block.new_labels:
        note += f" New to the fit, so drawn from the prior: {listed(block.new_labels)}."
    return Table(
        (f"{block.outcome} in {block.file.rpartition('/')[2]}", *header), rows, note.strip()
    )


def _calibration(study: Calibration, most: int) -> Table:
    worst_first = sorted(study.parameters, key=lambda covered: not covered.flagged)
    rows = [
        (
            covered.name,
            f"{figures.percent(covered.coverage, 1)} ± {figures.percent(covered.se, 1)}",
            "" if covered.integrated is None else figures.percent(covered.integrated, 2),
            _bars(covered.ranks),
            figures.p_value(covered.uniform_p),
            FLAGGED if covered.flagged else "",
        )
        for covered in worst_first[:most]
    ]
    header = ("calibration", "95% coverage", "exactly", "ranks", "p flat", "")
    return Table(header, rows, cut(len(rows), len(worst_first), "parameter", "the flagged first"))


def _bars(ranks: Indices) -> str:
    counts = ranks.reshape(-1, 2).sum(axis=1) if len(ranks) % 2 == 0 and len(ranks) > 10 else ranks
    return "".join(_BARS[7 * count // max(1, counts.max())] for count in counts)
