"""The words above the panels: an error, the progress, or the verdict and what to try."""

import time
from collections.abc import Iterator
from itertools import islice

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.findings import Subject
from bayesdeck.scenarios.results.snapshot import Snapshot, Stage
from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.commands import Tab
from bayesdeck.tui.commands.pane import STAND_IN_SECONDS
from bayesdeck.tui.commands.revision import Revision
from bayesdeck.tui.plots.inline import MARK_INKS
from bayesdeck.tui.plots.picture import Paragraph
from bayesdeck.tui.plots.sheet import Ink, Span
from bayesdeck.tui.report import figures
from bayesdeck.tui.report.account import account
from bayesdeck.tui.report.verdict import Mark, verdict_lines, verdicts

_SUBJECTS = {Tab.PRIOR: Subject.PRIOR, Tab.SENSITIVITY: Subject.PRIOR, Tab.CHECKS: Subject.MODEL}
_BAR = 16


def banner(scene: Scene, tab: Tab, run_key: str) -> list[Paragraph]:
    pane, latest = scene.pane, scene.pane.revision
    if pane.problem:
        stale = Paragraph(
            "Stale: the plots show the last good result.", Ink.WARN, [("! ", Ink.WARN)]
        )
        return [stale] * pane.stale + error_lines(pane.problem)
    if pane.errand:
        return [_said(Mark.PENDING, "Writing", f"{pane.errand.note}. Escape gives it up.")]
    if latest is None:
        invitation = [("Press ", Ink.TEXT), (run_key, Ink.ACCENT), (" to run it.", Ink.TEXT)]
        return [] if pane.is_data else [Paragraph("", lead=invitation)]
    runs = latest.result.runs
    run = runs[min(scene.place, len(runs) - 1)] if runs else Snapshot()
    lines = []
    if trouble := getattr(getattr(latest.source, "keeping", None), "trouble", None):
        lines.append(_said(Mark.WARNED, "Not kept", trouble.cause, trouble.remedy))
    # An answer that stands in for a moment keeps its verdict, or a knob would make it flicker.
    standing_in = (
        latest is not scene.revision and time.monotonic() - latest.began < STAND_IN_SECONDS
    )
    if pane.stale and not (standing_in and latest.busy):
        remedy = "" if latest.busy else "Run it again."
        lines.append(_said(Mark.WARNED, "Stale", "The plots answer an earlier text.", remedy))
    if latest.busy and run.progress.stage is not Stage.DONE and not standing_in:
        lines.insert(0, _progress(latest, run))
        return lines + [Paragraph("")] * (3 - len(lines)) * (tab is Tab.OVERVIEW)
    if not scene.runs:
        return lines
    subject = _SUBJECTS.get(tab, Subject.COMPUTATION)
    told = [
        verdict
        for verdict in verdicts(scene.run)
        if tab is Tab.OVERVIEW or verdict.subject is subject or verdict.mark is Mark.FAILED
    ]
    told.sort(key=lambda verdict: min(list(Mark).index(verdict.mark), 2))
    lines += [_said(v.mark, v.subject.capitalize(), v.text, v.next_step) for v in told]
    # On a low screen the table of questions is out of sight.
    if tab is Tab.OVERVIEW and scene.height < 26 and scene.run.asks:
        answers = [(f"{text}   ", Ink.TEXT) for text in islice(_answers(scene.run), 6)]
        lines.append(Paragraph("", lead=[("? ", Ink.ACCENT), *answers]))
    return lines


def _answers(run: Snapshot) -> Iterator[str]:
    return (f"{text} = {figures.answer(a.value, a.mcse)}" for text, a in run.asks.items())


def error_lines(error: InputError) -> list[Paragraph]:
    place = error.place
    where = f"{place}: " if place else ""
    lines = [Paragraph(where + error.cause, Ink.STRONG, [("✗ ", Ink.BAD)], error.remedy)]
    if error.excerpt:
        column = place.column - 1 if place and isinstance(place.column, int) else None
        first = max((column or 0) - 50, 0)
        lines.append(Paragraph("", lead=[(f"    {error.excerpt[first : first + 70]}", Ink.TEXT)]))
        if column is not None:
            lines.append(Paragraph("", lead=[(" " * (4 + column - first) + "^", Ink.BAD)]))
    return lines


def all_findings(scene: Scene) -> list[Paragraph]:
    lines = error_lines(scene.pane.problem) if scene.pane.problem else []
    if scene.runs:
        lines += [_said(*line) for line in verdict_lines(scene.run)]
        asked = islice(_answers(scene.run), 100)
        lines += [Paragraph(text, lead=[("? ", Ink.ACCENT)]) for text in asked]
        lines += [Paragraph(""), *(Paragraph(text, Ink.MUTED) for text in account(scene.run))]
    if scene.pane.scenario and scene.pane.scenario.about:
        lines += [Paragraph(""), Paragraph(scene.pane.scenario.about.strip())]
    return lines or [Paragraph("Nothing has been run yet.", Ink.MUTED)]


def _said(mark: Mark, heading: str, text: str, next_step: str = "") -> Paragraph:
    lead: list[Span] = [(f"{mark} ", MARK_INKS[mark]), (f"{heading:<12}", Ink.STRONG)]
    quiet = mark in (Mark.UNEXAMINED, Mark.PENDING)
    return Paragraph(text, Ink.MUTED if quiet else Ink.TEXT, lead, next_step)


def _progress(revision: Revision, run: Snapshot) -> Paragraph:
    progress, seconds = run.progress, time.monotonic() - revision.began
    if progress.total:
        start, filled = 0, min(_BAR * progress.done // progress.total, _BAR)
    else:
        start, filled = 0 if revision.paused else abs(int(seconds * 6) % 24 - 12), 4
    stage = "starting" if progress.stage is Stage.WAITING else progress.stage
    lead: list[Span] = [
        ("… ", Ink.ACCENT),
        (f"{'Paused' if revision.paused else stage.capitalize():<12}", Ink.STRONG),
        ("─" * start, Ink.FAINT),
        ("━" * filled, Ink.WARN if revision.paused else Ink.ACCENT),
        ("─" * (_BAR - start - filled) + " ", Ink.FAINT),
    ]
    parts = [f"{progress.done:,} of {progress.total:,}" if progress.total else "", progress.note]
    if not revision.paused and seconds >= 1:
        parts.append(f"{seconds:.0f} s" if seconds < 100 else figures.duration(seconds))
    return Paragraph(" · ".join(filter(None, parts)), Ink.MUTED, lead)
