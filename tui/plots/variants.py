"""A scenario's variants in one table, and a calibration study's coverage and ranks."""

import math
from collections.abc import Sequence

from bayesdeck.scenarios.results.calibration import Coverage
from bayesdeck.scenarios.results.posterior import Answer
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.plots import inline
from bayesdeck.tui.plots.assessment import level_histogram, words
from bayesdeck.tui.plots.checks import listed, p_span
from bayesdeck.tui.plots.convergence import ess_span, rhat_span, worst
from bayesdeck.tui.plots.densities import column_of
from bayesdeck.tui.plots.picture import Column, Graphic, Picture, Table, legend
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span, series_ink
from bayesdeck.tui.report import figures
from bayesdeck.tui.report.verdict import overall_mark

_BLANK: Span = ("", Ink.TEXT)
_HEADING = 26


def variant_table(runs: Sequence[Snapshot], chosen: int, name: str, rows: int) -> Table:
    """Each variant's estimate of one parameter, its answers, and how its sampler did."""
    ends: dict[int, tuple[float, float, float]] = {}
    shown: dict[int, figures.ColumnFigures] = {}
    for row, run in enumerate(runs):
        column = column_of(run, name)
        if run.posterior and (summary := run.posterior.summary) and column is not None:
            ends[row] = summary.lower[column], summary.mean[column], summary.upper[column]
            shown[row] = figures.column_figures(summary, column)
    x = Scale.over(list(ends.values()), pad=0.02)

    def bar(sheet: Sheet, row: int) -> None:
        if row in ends:
            inline.interval(sheet, x, ends[row], series_ink(row))

    def span(row: int) -> str:
        return f"{shown[row].lower} to {shown[row].upper}" if row in shown else ""

    def acceptance(row: int) -> str:
        sampling = runs[row].sampling
        return f"{sampling.acceptance:.2f}" if sampling and sampling.acceptance >= 0 else ""

    def ess(row: int) -> Span:
        sampling = runs[row].sampling
        return ess_span(worst(runs[row])[1], len(sampling.chains)) if sampling else _BLANK

    def divergences(row: int) -> str:
        sampling = runs[row].sampling
        return f"▲ {sampling.divergences:,}" if sampling and sampling.divergences else ""

    def extreme(row: int) -> Span:
        checks = [check for _, check in listed(runs[row].checks)[:12] if not math.isnan(check.p)]
        farthest = max(checks, key=lambda c: (c.flagged, abs(c.p - 0.5)), default=None)
        return p_span(farthest) if farthest else _BLANK

    def rhat(row: int) -> Span:
        return rhat_span(worst(runs[row])[0]) if runs[row].sampling else _BLANK

    asked = [text for text in list(runs[chosen].asks)[:3] if not text.endswith("]")]
    flagged = any(check.flagged for run in runs for seen in run.checks for check in seen.checks)
    columns: Sequence[Column | Graphic] = [
        *_naming(runs),
        Column(
            figures.shortened(name, _HEADING),
            words(lambda row: shown[row].mean if row in shown else ""),
        ),
        Graphic(inline.ruler(x), bar, least=14, most=44, spare=3),
        Column("95% interval", words(span, Ink.MUTED), spare=8),
        *(_answers(runs, text, spare=1 + 6 * place) for place, text in enumerate(asked)),
        Column("accept", words(acceptance), spare=4 - 3 * (runs[chosen].method == "metropolis")),
        Column("R-hat", rhat, spare=1),
        Column("ESS", ess, spare=2),
        Column("diverged", words(divergences, Ink.BAD), spare=1),
        Column("worst p", extreme, spare=1 if flagged else 9),
    ]
    return _table("Variants", runs, chosen, columns, legend(("─●─", Ink.TEXT, "mean, 95%")), rows)


def _answers(runs: Sequence[Snapshot], text: str, spare: int) -> Column:
    def answer(row: int) -> str:
        found = runs[row].asks.get(text)
        return _brief(found) if found else ""

    return Column(figures.shortened(text, _HEADING), words(answer), spare=spare)


def questions_by_variant(runs: Sequence[Snapshot]) -> Table:
    """For variants that ask different questions, which no one column can hold."""
    rows = [(place, text) for place, run in enumerate(runs) for text in list(run.asks)[:20]]

    def answer(row: int) -> str:
        return _brief(runs[rows[row][0]].asks[rows[row][1]])

    columns = [
        Column("#", lambda row: (str(rows[row][0] + 1), series_ink(rows[row][0]))),
        Column("question", words(lambda row: rows[row][1]), left=True),
        Column("answer", words(answer, Ink.STRONG)),
    ]
    return Table("Questions by variant", len(rows), columns, least_width=56, least_rows=6)


def _brief(answer: Answer) -> str:
    """A table has no room for all six digits of an exact answer."""
    return figures.estimate(answer.value, answer.mcse or abs(answer.value) / 2000)


def _naming(runs: Sequence[Snapshot]) -> list[Column]:
    return [
        Column("#", lambda row: (str(row + 1), series_ink(row))),
        Column("variant", words(lambda row: runs[row].variant), left=True),
        Column("", lambda row: inline.marked(overall_mark(runs[row]))),
    ]


def _table(
    title: str,
    runs: Sequence[Snapshot],
    chosen: int,
    columns: Sequence[Column | Graphic],
    key: Sequence[Span],
    rows: int = 9,
) -> Table:
    table = Table(title, len(runs), columns, chosen, key, least_width=70, least_rows=rows)
    table.choose = lambda row: ("variant", runs[row].variant)
    return table


def covered(run: Snapshot, name: str | None) -> Coverage | None:
    every = run.calibration.parameters if run.calibration else ()
    return next((each for each in every if each.name == name), next(iter(every), None))


def coverage_by_variant(runs: Sequence[Snapshot], chosen: int, name: str) -> Table:
    columns = [*_naming(runs), *_coverage_columns([covered(run, name) for run in runs])]
    return _table(f"Coverage of {name}", runs, chosen, columns, _COVERAGE_KEY)


def coverage_by_parameter(every: Sequence[Coverage], chosen: Coverage) -> Table:
    columns = [Column("name", words(lambda row: every[row].name), True), *_coverage_columns(every)]
    table = Table("Coverage", len(every), columns, every.index(chosen), _COVERAGE_KEY, 70)
    table.choose = lambda row: ("show", every[row].name)
    return table


_COVERAGE_KEY = legend(("─●─", Ink.ACCENT, "95% intervals that hold the truth, ± 2 se"))


def _coverage_columns(rows: Sequence[Coverage | None]) -> list[Column | Graphic]:
    x = Scale(min([0.85, *(c.coverage - 2 * c.se for c in rows if c)]), 1).rounded()
    x = Scale(max(x.low, 0), 1)

    def bar(sheet: Sheet, row: int) -> None:
        inline.pin(sheet, x, 0.95, "┊", Ink.MUTED)
        if c := rows[row]:
            ink = Ink.WARN if c.flagged else Ink.ACCENT
            inline.interval(sheet, x, [c.coverage + k * c.se for k in (-2, 0, 2)], ink)

    def share(row: int) -> str:
        c = rows[row]
        return f"{figures.percent(c.coverage, 1)} ± {100 * c.se:.1f}" if c else ""

    def integrated(row: int) -> str:
        c = rows[row]
        return figures.percent(c.integrated, 1) if c and c.integrated is not None else ""

    def ranks(row: int) -> str:
        return inline.sparkline(c.ranks) if (c := rows[row]) else ""

    def level(row: int) -> Span:
        if (c := rows[row]) is None:
            return _BLANK
        return "! " * c.flagged + figures.p_value(c.uniform_p), Ink.WARN if c.flagged else Ink.TEXT

    return [
        Graphic(inline.ruler(x), bar, least=14, most=44),
        Column("covered", words(share)),
        Column("integrated", words(integrated), spare=1),
        Column("ranks", words(ranks, Ink.ACCENT), spare=3),
        Column("p of level", level, spare=2),
    ]


def truth_ranks(coverage: Coverage, variant: str) -> Picture:
    ink = Ink.WARN if coverage.flagged else Ink.ACCENT
    title = f"Rank of the true {coverage.name}" + f": {variant}" * bool(variant)
    key = legend(("┄", Ink.MUTED, "level if calibrated"))
    return Picture(title, lambda sheet: level_histogram(sheet, coverage.ranks, ink), key, 40)
