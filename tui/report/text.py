"""The report for a terminal or a log: the verdict first, then the figures."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from rich.cells import cell_len

from bayesdeck.scenarios.results.assessment import Comparison
from bayesdeck.scenarios.results.findings import Finding, Severity
from bayesdeck.scenarios.results.snapshot import Result, Snapshot
from bayesdeck.tui.report import tables
from bayesdeck.tui.report.account import account, rows_account
from bayesdeck.tui.report.figures import plain
from bayesdeck.tui.report.tables import Table
from bayesdeck.tui.report.verdict import MARKS, Mark, verdict_lines

USUAL_ROWS = 40
_LONGEST_NAME = 60


def report(result: Result, width: int = 100, most: int = USUAL_ROWS) -> str:
    blocks = [plain(result.title)]
    if len(result.runs) == 1:
        run = result.runs[0]
        blocks.append(verdict_text(run, width))
        blocks += map(table_text, tables.estimate_tables(run, most))
        blocks += map(table_text, tables.assessment_tables(run, most))
        blocks.append(wrapped(account(run), width))
    elif result.runs:
        blocks += _variants(result.runs, width, most)
    return "\n\n".join(block for block in blocks if block)


def comparison_report(comparison: Comparison, runs: Mapping[str, Snapshot], width: int) -> str:
    grave = [
        _marked(MARKS[f.severity], f.subject.capitalize(), f"[{name}] {f.text}", width)
        for name, run in runs.items()
        for f in run.findings
        if f.severity is not Severity.NOTE
    ]
    verdict = comparison.verdict
    if doubtful := [name for name, run in runs.items() if not run.trusted]:
        verdict = f"{Mark.FAILED} No ranking can be trusted: the fit of {doubtful[0]} is not."
    blocks = [wrapped([verdict], width), table_text(tables.comparison_table(comparison))]
    return "\n\n".join([*blocks, "\n".join(grave)] if grave else blocks)


def verdict_text(run: Snapshot, width: int) -> str:
    return "\n".join(_marked(*line, width) for line in verdict_lines(run))


def table_text(table: Table) -> str:
    rows = [[plain(cell) for cell in row] for row in (table.header, *table.rows)]
    filled = [c for c in range(len(table.header)) if any(row[c] for row in rows[1:])]
    widths = {c: max(cell_len(row[c]) for row in rows) for c in filled}
    # One long name pushes its own figures aside, not everyone's.
    widths[0] = min(widths.get(0, 0), _LONGEST_NAME)
    lines = []
    for row in rows:
        padded = (
            row[c] + gap if c in (0, len(row) - 1) else gap + row[c]
            for c in filled
            for gap in [" " * (widths[c] - cell_len(row[c]))]
        )
        lines.append("  ".join(padded).rstrip())
    return "\n".join([*lines, table.note] if table.note else lines)


def wrapped(sentences: Iterable[str], width: int) -> str:
    return "\n".join(_fill(sentence, width, "", "  ") for sentence in sentences)


def _variants(runs: Sequence[Snapshot], width: int, most: int) -> list[str]:
    overview, *side_by_side = map(table_text, tables.variant_tables(runs, most))
    # A finding that several variants share is told once.
    told: dict[Finding, list[str]] = {}
    for run in runs:
        for finding in run.findings:
            told.setdefault(finding, []).append(run.variant)
    gravest_first = sorted(told, key=lambda finding: -list(Severity).index(finding.severity))
    findings = [
        _marked(
            MARKS[finding.severity],
            finding.subject.capitalize(),
            f"[{'every variant' if len(told[finding]) == len(runs) else '; '.join(told[finding])}]"
            f" {finding.text}",
            width,
        )
        for finding in gravest_first
    ]
    blocks = [overview, "\n".join(findings), *side_by_side]
    for run in runs:
        if own := [table_text(table) for table in tables.assessment_tables(run, most)]:
            blocks += [f"[{plain(run.variant)}]\n{own[0]}", *own[1:]]
    accounts = {
        run.variant: account(run) if run.calibration else [rows_account(run)] for run in runs
    }
    if len({tuple(sentences) for sentences in accounts.values()}) == 1:
        return [*blocks, wrapped(accounts[runs[0].variant], width)]
    named = (f"[{variant}] {' '.join(sentences)}" for variant, sentences in accounts.items())
    return [*blocks, wrapped(named, width)]


def _marked(mark: Mark, subject: str, text: str, width: int) -> str:
    start = f"{mark} {subject:<13}"
    return _fill(text, width, start, " " * len(start))


def _fill(text: str, width: int, first: str, others: str) -> str:
    return textwrap.fill(
        plain(text),
        width,
        initial_indent=first,
        subsequent_indent=others,
        break_long_words=False,
        break_on_hyphens=False,
    )
