"""The report for a terminal or a log: the verdict first, then the figures."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from rich.cells import cell_len

from bayesdeck.scenarios.results.assessment import Comparison
from bayesdeck.scenarios.results.findings import Finding, Severity
from bayesdeck.scenarios.results.snapshot import Result, Snapshot
from bayesdeck.tui.report import side_by_side, tables
from bayesdeck.tui.report.account import account, rows_account, simulations_account
from bayesdeck.tui.report.plain import plain
from bayesdeck.tui.report.tables import Table
from bayesdeck.tui.report.verdict import MARKS, Mark, verdict_lines

USUAL_ROWS = 40
_LEAST_NAME = 12


def report(result: Result, width: int = 100, most: int = USUAL_ROWS) -> str:
    blocks = [plain(result.title)]
    if len(result.runs) == 1:
        run = result.runs[0]
        blocks.append(verdict_text(run, width))
        own = [*tables.estimate_tables(run, most), *tables.assessment_tables(run, most)]
        blocks += (table_text(table, width) for table in own)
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
    blocks = [wrapped([verdict], width), table_text(tables.comparison_table(comparison), width)]
    return "\n\n".join([*blocks, "\n".join(grave)] if grave else blocks)


def verdict_text(run: Snapshot, width: int) -> str:
    return "\n".join(_marked(*line, width) for line in verdict_lines(run))


def table_text(table: Table, width: int) -> str:
    """A name or a remark that does not fit beside its figures gets a line of its own."""
    rows = [[plain(cell) for cell in row] for row in (table.header, *table.rows)]
    columns = [c for c in range(1, len(table.header) - 1) if any(row[c] for row in rows[1:])]
    widths = {c: max(cell_len(row[c]) for row in rows) for c in columns}
    names = [cell_len(row[0]) for row in rows if any(row[1:])]
    if max(names) + sum(widths.values()) + 2 * len(widths) > width:
        # The median is the least missed.
        widths = {c: own for c, own in widths.items() if table.header[c] != "50%"}
        columns = list(widths)
    room = max(width - sum(widths.values()) - 2 * len(widths), _LEAST_NAME)
    indent = max((length for length in names if length <= room), default=_LEAST_NAME)
    lines = []
    for name, *cells, remark in rows:
        if cell_len(name) > indent and (any(cells) or remark):
            lines.append(name)
            name = ""
        line = name + " " * (indent - cell_len(name))
        line += "".join(
            " " * (2 + widths[c] - cell_len(cells[c - 1])) + cells[c - 1] for c in columns
        )
        if remark and cell_len(f"{line}  {remark}") > width:
            lines += [line.rstrip(), _fill(remark, width, "    ", "    ")]
        else:
            lines.append(f"{line}  {remark}".rstrip())
    return "\n".join([*lines, wrapped([table.note], width)] if table.note else lines)


def wrapped(sentences: Iterable[str], width: int) -> str:
    return "\n".join(_fill(sentence, width, "", "  ") for sentence in sentences if sentence)


def _variants(runs: Sequence[Snapshot], width: int, most: int) -> list[str]:
    blocks = [table_text(side_by_side.overview_table(runs), width)]
    # A finding that several variants share is told once.
    sharing: dict[Finding, list[str]] = {}
    for run in runs:
        for finding in run.findings:
            sharing.setdefault(finding, []).append(run.variant)
    told: dict[str, list[str]] = {}
    for finding, variants in sharing.items():
        heading = "Every variant" if len(variants) == len(runs) else "; ".join(variants)
        line = _marked(MARKS[finding.severity], finding.subject.capitalize(), finding.text, width)
        told.setdefault(heading, []).append(line)
    blocks += ["\n".join([wrapped([f"{name}:"], width), *lines]) for name, lines in told.items()]
    shared = [
        *side_by_side.estimate_tables(runs, most),
        *side_by_side.assessment_tables(runs, most),
    ]
    blocks += (table_text(table, width) for table in shared)
    accounts: dict[str, list[str]] = {}
    for run in runs:
        accounts.setdefault(rows_account(run), []).append(run.variant)
    named = [
        f"{'; '.join(variants)}: {sentence}" if len(accounts) > 1 else sentence
        for sentence, variants in accounts.items()
        if sentence
    ]
    return [*blocks, wrapped([*named, *simulations_account(runs)], width)]


def _marked(mark: Mark, subject: str, text: str, width: int) -> str:
    start = f"{mark} {subject:<13}"
    return _fill(text, width, start, " " * len(start))


def _fill(text: str, width: int, first: str, others: str) -> str:
    """A number stays on one line with the word after it."""
    return textwrap.fill(
        re.sub(r"(?<=[0-9]) (?=[a-z])", "\0", plain(text)),
        width,
        initial_indent=first,
        subsequent_indent=others,
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")
