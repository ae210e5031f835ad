"""Leave-one-out, the holdout, the prior's influence and the ranking of models."""

from collections.abc import Callable, Sequence

import numpy as np

from bayesdeck.scenarios.results.assessment import Comparison, HoldoutScore, Influence, Loo
from bayesdeck.tui.plots import inline
from bayesdeck.tui.plots.chart import Chart
from bayesdeck.tui.plots.picture import Column, Graphic, Picture, Table, legend
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span
from bayesdeck.tui.report import figures

SENSITIVE = 0.05
_MOST_POINTS = 4000


def words(text: Callable[[int], str], ink: int = Ink.TEXT) -> Callable[[int], Span]:
    return lambda row: (text(row), ink)


def level_histogram(sheet: Sheet, counts: np.ndarray, ink: int) -> None:
    """Bars that should be level, between the lines that 95% of them would keep to by chance."""
    expected = counts.mean()
    reach = 2 * np.sqrt(expected * (1 - 1 / len(counts)))
    y = Scale(0, max(counts.max(), expected + 1.5 * reach, 1))
    chart = Chart.with_axes(sheet, Scale(0, 1), y)
    for edge in (expected - reach, expected + reach):
        if edge > 0:
            chart.level(edge, Ink.MUTED)
    chart.bars(np.linspace(0, 1, len(counts) + 1), counts, ink)


def loo_pit(loo: Loo) -> Picture:
    def draw(sheet: Sheet) -> None:
        values = loo.pit[:: len(loo.pit) // 100_000 + 1]
        bins = 20 if len(values) >= 400 else 10 if len(values) >= 50 else 5
        level_histogram(sheet, np.histogram(values, bins, (0, 1))[0], Ink.ACCENT)

    return Picture("LOO-PIT", draw, legend(("┄", Ink.MUTED, "level if calibrated")), 30)


def pareto_k(loo: Loo) -> Picture:
    def draw(sheet: Sheet) -> None:
        some = slice(None, None, len(loo.lines) // _MOST_POINTS + 1)
        high = np.flatnonzero(loo.pareto_k > loo.k_threshold)[:_MOST_POINTS]
        y = Scale.over(np.clip(loo.pareto_k[some], -0.5, 2), 0, 1).rounded()
        chart = Chart.with_axes(sheet, Scale.over(loo.lines[some], pad=0.02, whole=True), y)
        chart.level(loo.k_threshold, Ink.WARN)
        if len(loo.lines) <= chart.width:
            chart.marks(loo.lines, loo.pareto_k, "●", Ink.ACCENT)
        else:
            chart.points(loo.lines[some], loo.pareto_k[some], Ink.ACCENT)
        chart.marks(loo.lines[high], np.minimum(loo.pareto_k[high], y.high), "!", Ink.WARN)

    key = legend(("elpd", Ink.MUTED, f"{loo.elpd:,.1f} ± {loo.se:,.1f}"))
    key += legend(("!", Ink.WARN, f"{loo.high_k:,} high")) if loo.high_k else []
    return Picture("Pareto k by line of the data", draw, key, 32)


def holdout_table(scores: Sequence[HoldoutScore]) -> Table:
    columns = [
        Column("outcome", words(lambda row: scores[row].outcome), left=True),
        Column("rows", words(lambda row: f"{scores[row].rows:,}")),
        Column(
            "log score", words(lambda row: figures.answer(scores[row].log_score, scores[row].se))
        ),
        Column("in the 95% interval", words(lambda row: figures.percent(scores[row].coverage))),
    ]
    return Table("Holdout", len(scores), columns, least_width=56)


def influence_map(influences: Sequence[Influence]) -> Picture:
    def draw(sheet: Sheet) -> None:
        shown = influences[:_MOST_POINTS]
        prior, data = np.array([(each.prior, each.likelihood) for each in shown]).T
        x, y = (Scale.over(0, 1.1 * values, 2.5 * SENSITIVE) for values in (prior, data))
        chart = Chart.with_axes(sheet, x, y)
        chart.upright(SENSITIVE)
        chart.level(SENSITIVE)
        chart.label(x.high, y.high, "conflict", Ink.MUTED)
        chart.label(x.high, 0, "strong prior", Ink.MUTED)
        chart.marks(prior, data, "●", Ink.ACCENT)
        for each in shown[:4]:
            if np.isfinite([each.prior, each.likelihood]).all():
                ink = Ink.WARN if each.diagnosis else Ink.TEXT
                chart.tag(each.prior, each.likelihood, f"{each.target[:18]:<3}", ink)
        flagged = np.array([bool(each.diagnosis) for each in shown])
        chart.marks(prior[flagged], data[flagged], "!", Ink.WARN)

    return Picture(
        "Sensitivity to the data ↑ and to the prior →", draw, least_width=46, least_height=9
    )


def influence_table(influences: Sequence[Influence]) -> Table:
    top = max(4 * SENSITIVE, *(each.prior for each in influences[:1]))

    def bar(sheet: Sheet, value: float, ink: int) -> None:
        sheet.write(0, 0, f"{value:.3f}" if np.isfinite(value) else figures.UNDEFINED)
        inline.meter(sheet.part(6), value / top, ink)

    def prior(sheet: Sheet, row: int) -> None:
        bar(sheet, influences[row].prior, Ink.WARN if influences[row].diagnosis else Ink.ACCENT)

    def culprit(row: int) -> str:
        by_prior = influences[row].by_prior
        return max(by_prior, key=by_prior.__getitem__, default="")

    def diagnosis(row: int) -> str:
        return f"! {influences[row].diagnosis}" if influences[row].diagnosis else ""

    columns: Sequence[Column | Graphic] = [
        Column("answer", words(lambda row: influences[row].target), left=True),
        Graphic(inline.heading("to the prior"), prior, least=12, most=26),
        Graphic(
            inline.heading("to the data"),
            lambda sheet, row: bar(sheet, influences[row].likelihood, Ink.MUTED),
            least=12,
            most=26,
        ),
        Column("mostly that of", words(culprit), left=True, spare=1),
        Column("", words(diagnosis, Ink.WARN), left=True),
    ]
    key = [(f" a prior matters above {SENSITIVE} ", Ink.MUTED)]
    return Table("Sensitivity", len(influences), columns, None, key, least_width=64)


def ranking(comparison: Comparison) -> Table:
    rows = comparison.standings
    reach = [row.difference + k * row.difference_se for row in rows for k in (-2, 2)]
    x = Scale.over(reach, 0, -4, pad=0.04)

    def bar(sheet: Sheet, row: int) -> None:
        centre, error = rows[row].difference, 2 * rows[row].difference_se
        inline.pin(sheet, x, 0, "┊", Ink.FAINT)
        inline.interval(sheet, x, (centre - error, centre, centre + error), Ink.ACCENT)

    def behind(row: int) -> str:
        return f"{rows[row].difference:,.1f} ± {rows[row].difference_se:,.1f}" if row else "best"

    def remark(row: int) -> str:
        return "" if not row else "worse" if rows[row].conclusive else "no clear gap"

    def high_k(row: int) -> str:
        return f"! {rows[row].high_k}" if rows[row].high_k else ""

    columns: Sequence[Column | Graphic] = [
        Column("model", words(lambda row: rows[row].name), left=True),
        Graphic(inline.ruler(x), bar, least=14, most=50, spare=1),
        Column("difference", words(behind)),
        Column("", words(remark, Ink.MUTED), left=True, spare=2),
        Column("elpd", words(lambda row: f"{rows[row].elpd:,.1f}"), spare=3),
        Column("p_loo", words(lambda row: f"{rows[row].p_loo:,.1f}"), spare=4),
        Column("high k", words(high_k, Ink.WARN)),
    ]
    key = legend(("─●─", Ink.ACCENT, "elpd behind the best, ± 2 se"))
    return Table("Leave-one-out", len(rows), columns, None, key, 64)
