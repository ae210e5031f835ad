"""The single lines around the panels: header, tabs, variants and footer."""

import socket
import time
from collections.abc import Sequence

from rich.cells import cell_len

from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.commands import Deck, Tab
from bayesdeck.tui.plots.inline import marked
from bayesdeck.tui.plots.sheet import SELECTED, Ink, Sheet, Span, series_ink, span_width
from bayesdeck.tui.report.verdict import overall_mark

# The first and last column of each thing that a click can choose.
Targets = list[tuple[int, int, int]]


def paint_header(sheet: Sheet, deck: Deck, host: str, aside: Sequence[Span]) -> None:
    right = [*_activity(deck), *aside] or [(host, Ink.MUTED)]
    if sheet.width >= 110 and right[-1][0] != host:
        right.append((f"  {host}", Ink.MUTED))
    end = sheet.width - 1 - span_width(right)
    sheet.spans(end, 0, right)
    x = sheet.write(1, 0, "bayesdeck", Ink.ACCENT)
    if pane := deck.current:
        shown = pane.result.title if pane.result else pane.name
        title = (pane.scenario.title if pane.scenario else shown) or pane.name
        sheet.write(x + 2, 0, title, Ink.STRONG, end - x - 4)
    sheet.select(0)


def host_name() -> str:
    return socket.gethostname().partition(".")[0][:20]


def _activity(deck: Deck) -> list[Span]:
    going = [r for pane in deck.panes if (r := pane.revision) and r.busy and not r.paused]
    going = [revision for revision in going if not revision.result.finished]
    if not going:
        return []
    rate = sum(
        run.sampling.draws * len(run.sampling.chains) / max(time.monotonic() - r.began, 0.1)
        for r in going
        for run in r.result.runs
        if run.sampling and not r.complete
    )
    speed = f"{rate / 1000:.0f}k" if rate >= 2000 else f"{round(rate, -1):.0f}"
    return [(f"{len(going)} running" + f" · {speed} draws/s" * (rate >= 10) + " ", Ink.ACCENT)]


def paint_tabs(sheet: Sheet, chosen: Tab) -> Targets:
    numbered = sheet.width >= 92
    targets, x = [], 0
    for place, tab in enumerate(Tab):
        ground = SELECTED * (tab is chosen)
        number = [(f"{place + 1} ", Ink.ACCENT | ground if ground else Ink.FAINT)] * numbered
        name = (f"{tab.title()} ", Ink.STRONG | ground if ground else Ink.MUTED)
        end = sheet.spans(x, 0, [("▸" if ground else " ", Ink.ACCENT | ground), *number, name])
        targets.append((x, end, place))
        x = end + (sheet.width >= 104)
    return targets


def paint_variants(sheet: Sheet, runs: Sequence[Snapshot], chosen: int) -> Targets:
    """Every name if there is room, and else the chosen one's beside the others' marks."""

    def entry(place: int, named: bool) -> list[Span]:
        ground = SELECTED * (place == chosen)
        name = f" {runs[place].variant} " if named or ground else ""
        spans = [
            ("▸" if ground else " ", Ink.ACCENT),
            (str(place + 1), series_ink(place)),
            (name, Ink.STRONG if ground else Ink.MUTED),
            marked(overall_mark(runs[place])),
            (" " * bool(name), Ink.TEXT),
        ]
        return [(text, ink | ground) for text, ink in spans]

    places = range(max(chosen - 40, 0), min(chosen + 40, len(runs)))
    named = sum(span_width(entry(place, True)) for place in places) <= sheet.width
    while len(places) > 1 and sum(span_width(entry(p, named)) for p in places) > sheet.width:
        places = places[1:] if chosen - places[0] > places[-1] - chosen else places[:-1]
    targets, x = [], 0
    for place in places:
        end = sheet.spans(x, 0, entry(place, named))
        targets.append((x, end, place))
        x = end
    return targets


def paint_footer(sheet: Sheet, hints: Sequence[tuple[str, str]], kept: int) -> None:
    """The last `kept` hints always show. The others do, in order, while there is room."""
    first, last = list(hints[: len(hints) - kept]), hints[len(hints) - kept :]
    while first and sum(cell_len(k + word) + 3 for k, word in [*first, *last]) >= sheet.width:
        first.pop()
    x = 1
    for key, word in [*first, *last]:
        x = sheet.spans(x, 0, [(key, Ink.ACCENT), (f" {word}  ", Ink.MUTED)])
    sheet.select(0)


def pages_note(hidden: Sequence[str], room: int) -> str:
    """Names the panels that are out of sight."""
    names = [title.partition(":")[0].partition(" of ")[0] for title in hidden]
    text = ", ".join(dict.fromkeys(names))
    return text if cell_len(text) <= room else f"{len(hidden)} more"
