"""The list of scenarios and the knobs."""

from collections.abc import Sequence

from bayesdeck.scenarios.files.knobs import Knob
from bayesdeck.scenarios.results.snapshot import Stage
from bayesdeck.tui.commands import Pane
from bayesdeck.tui.plots.inline import marked
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span
from bayesdeck.tui.report.verdict import Mark, overall_mark


def status(pane: Pane) -> Span:
    revision = pane.revision
    if pane.problem:
        return "error", Ink.BAD
    if revision is None:
        return "", Ink.MUTED
    runs = revision.result.runs
    if revision.paused:
        return "paused", Ink.WARN
    if revision.busy and not revision.result.finished:
        going = [run.progress for run in runs if run.progress.stage is not Stage.DONE]
        now = max(going, key=lambda progress: list(Stage).index(progress.stage), default=None)
        if now is None or now.stage is not Stage.SAMPLING or not now.total:
            return "…", Ink.ACCENT
        shares = (p.done / p.total for p in going if p.stage is Stage.SAMPLING and p.total)
        return f"{(len(runs) - len(going) + sum(shares)) / len(runs):.0%}", Ink.ACCENT
    if not runs or not revision.complete:
        return "stopped", Ink.MUTED
    return marked(min(map(overall_mark, runs), key=list(Mark).index))


def paint_scenarios(
    frame: Sheet, panes: Sequence[Pane], current: Pane | None
) -> list[tuple[int, Pane]]:
    """Returns the line of each pane in view."""
    rows: list[Pane | str] = []
    for place, pane in enumerate(panes):
        if not place or pane.section != panes[place - 1].section:
            rows.append(pane.section)
        rows.append(pane)
    sheet = frame.frame("Scenarios")
    first = _first(rows.index(current) if current else 0, len(rows), sheet.height)
    shown = rows[first : first + sheet.height]
    for y, row in enumerate(shown):
        if isinstance(row, str):
            sheet.write(1, y, row, Ink.MUTED)
            continue
        end = sheet.write_right(sheet.width - 1, y, *status(row))
        name = row.name + "*" * row.unsaved
        sheet.write(2, y, name, Ink.STRONG if row is current else Ink.TEXT, end - 3)
        if row is current:
            sheet.write(0, y, "▸", Ink.ACCENT)
            sheet.select(y)
    _more(frame, len(rows) - first - len(shown))
    return [(y + 1, row) for y, row in enumerate(shown) if isinstance(row, Pane)]


def paint_knobs(frame: Sheet, knobs: Sequence[Knob], chosen: Knob) -> list[tuple[int, Knob]]:
    sheet = frame.frame("Knobs")
    first = _first(knobs.index(chosen), len(knobs), sheet.height)
    shown = knobs[first : first + sheet.height]
    for y, knob in enumerate(shown):
        if knob == chosen:
            end = sheet.write_right(sheet.width, y, dial(knob), Ink.ACCENT)
        else:
            end = sheet.write_right(sheet.width - 2, y, f"{knob.value:.6g}")
        sheet.write(1, y, knob.label, Ink.STRONG if knob == chosen else Ink.TEXT, end - 2)
        if knob == chosen:
            sheet.select(y)
    _more(frame, len(knobs) - first - len(shown))
    return list(enumerate(shown, 1))


def dial(knob: Knob) -> str:
    return f"◂ {knob.value:.6g} ▸"


def _first(cursor: int, count: int, room: int) -> int:
    return max(min(cursor // max(room, 1) * room, count - room), 0)


def _more(frame: Sheet, count: int) -> None:
    if count > 0:
        frame.write_right(frame.width - 1, frame.height - 1, f" {count} more ↓ ", Ink.MUTED)
