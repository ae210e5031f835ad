"""What needs no result: a scenario's text and revisions, and a data file's columns."""

from collections.abc import Sequence

from bayesdeck.scenarios.results.findings import Subject
from bayesdeck.tui.app.columns import survey
from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.app.tabs import parts
from bayesdeck.tui.commands import Pane
from bayesdeck.tui.plots import inline
from bayesdeck.tui.plots.assessment import words
from bayesdeck.tui.plots.densities import column_of
from bayesdeck.tui.plots.picture import Column, Graphic, Panel, Paragraph, Prose, Table, notice
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span
from bayesdeck.tui.report import figures
from bayesdeck.tui.report.account import account
from bayesdeck.tui.report.verdict import Mark, overall_mark
from bayesdeck.tui.widgets.grid import Rows
from bayesdeck.tui.widgets.listing import listing


def fault_line(pane: Pane) -> int | None:
    """The line of the scenario's own file that is at fault."""
    place = pane.problem.place if pane.problem else None
    own = place and pane.path and place.file.endswith(pane.path.name)
    return place.line if place and own else None


def model_line(pane: Pane) -> int:
    return fault_line(pane) or (pane.scenario and pane.scenario.model.start.line) or 1


def _text(scene: Scene) -> Table:
    pane, fault = scene.pane, fault_line(scene.pane)
    title = (pane.path.name if pane.path else "Scenario") + " (not saved)" * pane.unsaved
    followed = getattr(scene.revision and scene.revision.source, "scenario", None)
    text = pane.text or (followed.text if followed else "")
    return listing(title, text, scene.width, fault - 3 if fault else model_line(pane) - 1, fault)


def before_results(scene: Scene) -> Rows:
    about = [] if scene.pane.problem else parts.about(scene, least_rows=scene.height - 10)
    return [about, [_text(scene)]]


def model(scene: Scene) -> Rows:
    run = scene.run
    told = [Paragraph(sentence) for sentence in account(run)]
    told += [Paragraph(f.text, Ink.MUTED) for f in run.findings if f.subject is Subject.DATA]
    beside: list[Panel] = [Prose("Rows and run", told, least_width=30)] if told else []
    return [[_text(scene)], beside + revisions(scene)]


def revisions(scene: Scene) -> list[Panel]:
    listed = scene.pane.revisions[::-1]
    runs = [r.result.runs[min(scene.place, len(r.result.runs) - 1) :][:1] for r in listed]

    def mark(row: int) -> Span:
        failed = listed[row].result.error or not runs[row]
        return inline.marked(Mark.FAILED if failed else overall_mark(runs[row][0]))

    def estimate(row: int) -> str:
        for run in runs[row]:
            column = column_of(run, scene.name)
            if run.posterior and run.posterior.summary and column is not None:
                shown = figures.column_figures(run.posterior.summary, column)
                return f"{shown.mean} ({shown.lower} to {shown.upper})"
        return ""

    columns = [
        Column("#", words(lambda row: str(listed[row].number), Ink.MUTED)),
        Column("", mark),
        Column("change", words(lambda row: listed[row].label), left=True),
        Column(scene.name, words(estimate), spare=1),
    ]
    key = [(" :revert N goes back ", Ink.MUTED)] if len(listed) > 1 else []
    table = Table(
        "Revisions",
        len(listed),
        columns,
        None,
        key,
        least_width=64 if scene.width >= 94 else 48,
        most_rows=8,
    )
    return [table] if listed and scene.pane.scenario else []


def data_file(scene: Scene) -> Rows:
    found = survey(scene.pane)
    if found is None or scene.pane.problem:
        return [[notice("Columns", "" if scene.pane.problem else "Reading the file…")]]
    columns = found.columns

    def shape(sheet: Sheet, row: int) -> None:
        if (values := columns[row].values) is not None:
            inline.histogram(sheet, Scale.over(values, pad=0.001), values, Ink.ACCENT)

    cells: Sequence[Column | Graphic] = [
        Column("column", words(lambda row: columns[row].name, Ink.STRONG), left=True),
        Column("kind", words(lambda row: columns[row].kind, Ink.MUTED), left=True),
        Column("empty", words(lambda row: f"{columns[row].empty:,}" * bool(columns[row].empty))),
        Graphic(inline.heading("shape"), shape, least=10, most=20, spare=1),
        Column("holds", words(lambda row: columns[row].holds), left=True),
    ]
    title = f"{figures.counted(found.rows, 'row')}, {figures.counted(found.width, 'column')}"
    examples = (
        ("y ~ x + z", "a regression"),
        ("y ~ x + (1 + x | group)", "with intercepts and slopes that vary by group"),
        ("count ~ x --family poisson", "another family: -- lists them"),
    )
    told = [Paragraph(what, Ink.MUTED, [(f"{text:<29}", Ink.ACCENT)]) for text, what in examples]
    formula = Prose("Type a formula, and a scenario is written and run", told)
    return [[formula], [Table(title, len(columns), cells, least_width=60)]]
