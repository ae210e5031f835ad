"""The report as one HTML file, which loads nothing and runs nothing."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.metadata import version
from importlib.resources import files

from bayesdeck.scenarios.results.snapshot import Result, Snapshot
from bayesdeck.scenarios.scenario import Scenario
from bayesdeck.tui.report import charts, side_by_side, tables
from bayesdeck.tui.report.account import account
from bayesdeck.tui.report.export import Revision
from bayesdeck.tui.report.plain import plain_lines
from bayesdeck.tui.report.svg import text
from bayesdeck.tui.report.tables import Table
from bayesdeck.tui.report.verdict import verdict_lines

_MOST_ROWS = 200
_MOST_VARIANTS_DRAWN = 12


def page(result: Result, scenario: Scenario | None, revisions: Sequence[Revision] = ()) -> str:
    body = [f"<h1>{text(result.title)}</h1>"]
    if scenario and scenario.about:
        body += (f"<p>{text(paragraph)}</p>" for paragraph in scenario.about.split("\n\n"))
    if len(result.runs) == 1:
        body += _run(result.runs[0], scenario, "h2", drawn=True)
    else:
        body.append(_table(side_by_side.overview_table(result.runs)))
        body.append(_gallery(charts.variant_charts(result.runs)))
        body += map(_table, side_by_side.estimate_tables(result.runs, _MOST_ROWS))
        for place, run in enumerate(result.runs):
            body.append(f"<h2>{text(run.variant)}</h2>")
            variant = scenario.runs[place] if scenario else None
            body += _run(run, variant, "h3", drawn=place < _MOST_VARIANTS_DRAWN)
    if revisions and scenario:
        every = [*revisions, Revision("This revision", scenario.text, result)]
        body += ["<h2>Revisions</h2>", *_revisions(every)]
    if scenario:
        body.append(f"<h2>The scenario file</h2>{_code(scenario.text)}")
    body.append(f"<footer>Made by bayesdeck {version('bayesdeck')}.</footer>")
    frame = (files(__package__) / "page.html").read_text(encoding="utf-8")
    before, between, after = frame.split("<!-- -->")
    return "".join([before, text(result.title), between, "\n".join(body), after])


def _run(run: Snapshot, scenario: Scenario | None, heading: str, drawn: bool) -> Iterator[str]:
    yield _verdict(run)
    if scenario:
        yield f"<{heading}>Model</{heading}>{_code(scenario.model.text)}"
    yield from (f'<p class="note">{text(sentence)}</p>' for sentence in account(run))
    sections = {
        "Estimates": (tables.estimate_tables(run, _MOST_ROWS), charts.posterior_charts(run)),
        "Checks": (tables.assessment_tables(run, _MOST_ROWS), charts.check_charts(run)),
    }
    for title, (figures, pictures) in sections.items():
        if figures:
            yield f"<{heading}>{title}</{heading}>"
            yield _gallery(pictures) if drawn else ""
            yield from map(_table, figures)


def _verdict(run: Snapshot) -> str:
    rows = (
        f'<tr class="{mark.name.lower()}"><td>{mark}</td>'
        f"<th>{subject}</th><td>{text(words)}</td></tr>"
        for mark, subject, words in verdict_lines(run)
    )
    return f'<table class="verdict">{"".join(rows)}</table>'


def _revisions(revisions: Sequence[Revision]) -> Iterator[str]:
    before = revisions[0].text
    for revision in revisions:
        yield f"<h3>{text(revision.label)}</h3>"
        lines = difflib.unified_diff(
            before.split("\n"), revision.text.split("\n"), n=0, lineterm=""
        )
        if changes := [line for line in list(lines)[2:] if not line.startswith("@@")]:
            yield _code("\n".join(f"{line[0]} {line[1:]}" for line in changes))
        runs = revision.result.runs
        yield _table(side_by_side.overview_table(runs))
        for run in runs[:_MOST_VARIANTS_DRAWN]:
            yield f'<p class="note">{text(run.variant)}</p>' if run.variant else ""
            yield from map(_table, tables.headline_tables(run))
        before = revision.text


def _gallery(figures: Iterable[str]) -> str:
    return f'<div class="gallery">{"".join(figures)}</div>'


def _code(source: str) -> str:
    return f"<pre>{escape(plain_lines(source.expandtabs(4)).strip())}</pre>"


def _table(table: Table) -> str:
    last = len(table.header) - 1
    filled = [c for c in range(last + 1) if c == last or any(row[c] for row in table.rows)]
    head = "".join(f"<th>{text(table.header[c])}</th>" for c in filled)
    rows = ("".join(f"<td>{text(row[c])}</td>" for c in filled) for row in table.rows)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    note = f'<p class="note">{text(table.note)}</p>' if table.note else ""
    return f'<div class="figures"><table><thead><tr>{head}</tr></thead>{body}</table></div>{note}'
