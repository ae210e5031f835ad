"""How the sampler is doing as a whole: its chains, its diagnostics as draws grow, its ladder."""

import math
from collections.abc import Callable

import numpy as np

from bayesdeck.scenarios.results.sampling import Ladder, Sampling
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.scenarios.results.thresholds import LEAST_E_BFMI, LEAST_ESS_A_CHAIN, MOST_RHAT
from bayesdeck.tui.plots import inline
from bayesdeck.tui.plots.chart import Chart
from bayesdeck.tui.plots.picture import Column, Graphic, Picture, Table, legend, notice
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span, series_ink
from bayesdeck.tui.report import figures


def rhat_span(rhat: float) -> Span:
    failing = rhat > MOST_RHAT
    return "✗ " * failing + figures.rhat(rhat), Ink.BAD if failing else Ink.TEXT


def ess_span(ess: float, chains: int) -> Span:
    failing = ess < LEAST_ESS_A_CHAIN * chains
    return "✗ " * failing + figures.ess(ess), Ink.BAD if failing else Ink.TEXT


def worst(run: Snapshot) -> tuple[float, float]:
    """The highest R-hat and the lowest ESS. Only a constant is excused an undefined one."""
    summary = run.posterior.summary if run.posterior else None
    if summary is None:
        return math.nan, math.nan
    judged = summary.sd != 0
    if not judged.any():
        return math.nan, math.nan
    ess = np.minimum(summary.ess_bulk, summary.ess_tail)[judged]
    if run.trusted:
        return float(np.fmax.reduce(summary.rhat[judged])), float(np.fmin.reduce(ess))
    return float(summary.rhat[judged].max()), float(ess.min())


def chain_table(run: Snapshot, column: int) -> Table:
    assert run.sampling and run.posterior
    chains, summary = run.sampling.chains, run.posterior.summary
    rhat, ess = worst(run)
    sd = float(summary.sd[column]) if summary else math.nan

    def mean(row: int) -> Span:
        means = chains[row].mean
        return figures.estimate(float(means[column]), sd / 10) if len(means) else "", Ink.TEXT

    def divergences(row: int) -> Span:
        count = chains[row].divergences
        return (f"▲ {count:,}", Ink.BAD) if count else ("0", Ink.MUTED)

    def e_bfmi(row: int) -> Span:
        low = chains[row].e_bfmi < LEAST_E_BFMI
        shown = f"{chains[row].e_bfmi:.2f}" if math.isfinite(chains[row].e_bfmi) else ""
        return "✗ " * low + shown, Ink.BAD if low else Ink.TEXT

    def acceptance(sheet: Sheet, row: int) -> None:
        rate = chains[row].acceptance
        sheet.write(0, 0, f"{rate:.2f}" if math.isfinite(rate) else figures.UNDEFINED)
        inline.meter(sheet.part(5), rate, series_ink(row))

    def trips(row: int) -> Span:
        return "" if chains[row].round_trips is None else f"{chains[row].round_trips:,}", Ink.TEXT

    columns: list[Column | Graphic] = [
        Column("#", lambda row: (str(row + 1), series_ink(row))),
        Graphic(inline.heading("acceptance"), acceptance, least=10, most=26),
        Column("mean", mean, spare=1),
        Column("trips", trips, spare=2),
        Column("step", lambda row: (figures.number(chains[row].step, 2), Ink.TEXT), spare=4),
        Column("E-BFMI", e_bfmi, spare=5),
    ]
    if run.method != "metropolis":
        columns.insert(
            3, Column("diverged", divergences, spare=0 if run.sampling.divergences else 3)
        )
    excess = [milestone.rhat - 1 for milestone in run.sampling.history]
    falling = inline.sparkline(excess[:: -(len(excess) // 7 + 1)][::-1]) * (len(excess) > 2)
    line = [("R-hat ", Ink.MUTED), rhat_span(rhat), (f" {falling} ", Ink.FAINT)]
    line += [("ESS ", Ink.MUTED), ess_span(ess, len(chains))]
    return Table("Chains", len(chains), columns, least_width=34, least_rows=4, summary=line)


def rhat_growth(sampling: Sampling) -> Picture:
    values = [milestone.rhat for milestone in sampling.history]
    y = Scale.over(values, 1, 1.015).rounded()
    key = legend(("┄", Ink.MUTED, f"at most {MOST_RHAT}"))
    return _growth("Worst R-hat as draws grow", sampling, y, MOST_RHAT, [values], key)


def ess_growth(sampling: Sampling) -> Picture:
    series = [[m.ess_bulk for m in sampling.history], [m.ess_tail for m in sampling.history]]
    enough = LEAST_ESS_A_CHAIN * len(sampling.chains)
    key = legend(("●", Ink.ACCENT, "bulk"), ("○", Ink.TEXT, "tail"), ("┄", Ink.MUTED, f"{enough}"))
    y = Scale.over(series, 0, 1.2 * enough).rounded()
    return _growth("Least ESS as draws grow", sampling, y, enough, series, key)


def _growth(
    title: str, run: Sampling, y: Scale, limit: float, series: list[list[float]], key: list[Span]
) -> Picture:
    draws = [milestone.draws for milestone in run.history]

    def draw(sheet: Sheet) -> None:
        chart = Chart.with_axes(sheet, Scale.over(0, draws, whole=True).rounded(), y)
        chart.level(limit, Ink.MUTED)
        for values, ink, dot in zip(series, (Ink.ACCENT, Ink.TEXT), "●○", strict=False):
            chart.line(draws, values, ink)
            few = len(draws) <= sheet.width // 4
            chart.marks(draws if few else draws[-1], values if few else values[-1], dot, ink)

    return Picture(title, draw, key, 30) if draws else notice(title, "Too few draws yet.")


def ladder_table(ladder: Ladder) -> Table:
    def swaps(sheet: Sheet, row: int) -> None:
        if row < len(ladder.swap_rates):
            sheet.write(0, 0, f"{ladder.swap_rates[row]:.2f}")
            inline.meter(sheet.part(5), ladder.swap_rates[row], Ink.ACCENT)

    def text(words: Callable[[int], str]) -> Callable[[int], Span]:
        return lambda row: (words(row), Ink.TEXT)

    columns: list[Column | Graphic] = [
        Column("rung", text(lambda row: str(row + 1)), spare=1),
        Column("1/temp.", text(lambda row: figures.number(ladder.inverse_temperatures[row], 2))),
        Graphic(inline.heading("swaps with next"), swaps, least=15, most=30),
    ]
    title = f"Tempering: {figures.counted(ladder.round_trips, 'round trip')}"
    return Table(title, len(ladder.inverse_temperatures), columns, least_width=32, most_rows=12)
