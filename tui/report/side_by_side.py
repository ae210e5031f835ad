"""Variants in shared tables: each name once, with a row under it for each variant."""

from collections.abc import Iterable, Sequence

from bayesdeck.scenarios.results.findings import Severity, Subject
from bayesdeck.scenarios.results.snapshot import Snapshot, Stage
from bayesdeck.tui.report import figures, tables
from bayesdeck.tui.report.tables import FLAGGED, Table, cut
from bayesdeck.tui.report.verdict import Mark

Row = Sequence[str]
# By the name in a row's first cell, the rows with their variant's name there instead.
Blocks = dict[str, list[Row]]


def overview_table(runs: Sequence[Snapshot]) -> Table:
    header = ("variant", "method", "acceptance", "R-hat", "ESS", "")
    return Table(header, [_overview(run) for run in runs])


def estimate_tables(runs: Sequence[Snapshot], most: int) -> list[Table]:
    room = max(4, most // len(runs))
    found = [_parameters(runs, room)]
    found += _merged(((run.variant, [tables.asks_table(run, most)]) for run in runs), most)
    return [table for table in found if table.rows]


def assessment_tables(runs: Sequence[Snapshot], most: int) -> list[Table]:
    own = ((run.variant, tables.assessment_tables(run, most)) for run in runs)
    return _merged(own, most // 2)


def _overview(run: Snapshot) -> Row:
    worst = run.sampling.history[-1] if run.sampling and run.sampling.history else None
    verdict = f"{Mark.PASSED} trusted" if run.trusted else f"{Mark.FAILED} not trusted"
    if run.progress.stage is not Stage.DONE:
        verdict = f"{Mark.UNEXAMINED} {run.progress.stage}"
    warned = {f.subject for f in run.findings if f.severity is Severity.WARNING and run.trusted}
    return (
        run.variant,
        run.method,
        f"{run.sampling.acceptance:.2f}" if run.sampling else "",
        figures.rhat(worst.rhat) if worst else "",
        figures.ess(min(worst.ess_bulk, worst.ess_tail)) if worst else "",
        "  ".join([verdict, *(f"{Mark.WARNED} {each}" for each in Subject if each in warned)]),
    )


def _parameters(runs: Sequence[Snapshot], room: int) -> Table:
    posteriors = [(run.variant, run.posterior) for run in runs if run.posterior]
    # What any variant has alone comes first, and the first elements of vectors fill the rest.
    spans = [
        posterior.names[group.columns] for _, posterior in posteriors for group in posterior.groups
    ]
    ranked = sorted((place, name) for span in spans for place, name in enumerate(span[:room]))
    wanted = set(list(dict.fromkeys(name for _, name in ranked))[:room])
    blocks: Blocks = {}
    for variant, posterior in posteriors:
        for column, name in enumerate(posterior.names):
            if posterior.summary and name in wanted:
                shown = figures.column_figures(posterior.summary, column)
                remark = tables.beside_exact(posterior, name)
                blocks.setdefault(name, []).append((variant, *shown[:5], remark))
    total = len({name for span in spans for name in span})
    header = ("parameter", "mean", "sd", "2.5%", "50%", "97.5%", "")
    return Table(header, _rows(blocks), cut(len(blocks), total, "parameter", "the first of each"))


def _merged(by_variant: Iterable[tuple[str, Sequence[Table]]], most: int) -> list[Table]:
    """Tables with one header become one. If it is long, only what is flagged anywhere stays."""
    by_header: dict[tuple[str, ...], Blocks] = {}
    notes: dict[tuple[str, ...], str] = {}
    for variant, own in by_variant:
        for table in own:
            blocks = by_header.setdefault(header := tuple(table.header), {})
            notes[header] = notes.get(header) or table.note
            for name, *rest in table.rows:
                blocks.setdefault(name, []).append((variant, *rest))
    merged = []
    for header, blocks in by_header.items():
        note = notes[header]
        if header[0].startswith("check") and sum(map(len, blocks.values())) > most:
            flagged = {n: rows for n, rows in blocks.items() if any(FLAGGED in r for r in rows)}
            shown = flagged or dict(list(blocks.items())[:1])
            which = "the flagged" if flagged else "none is flagged"
            blocks, note = shown, cut(len(shown), len(blocks), "check", which) or note
        merged.append(Table(header, _rows(blocks), note))
    return merged


def _rows(blocks: Blocks) -> list[Row]:
    rows: list[Row] = []
    for name, block in blocks.items():
        rows.append((name, *[""] * (len(block[0]) - 1)))
        rows += [(f"  {variant}", *rest) for variant, *rest in block]
    return rows
