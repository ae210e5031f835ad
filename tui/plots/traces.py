"""The chains of one parameter, draw by draw."""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.results import pictures
from bayesdeck.scenarios.results.snapshot import Snapshot, Stage
from bayesdeck.tui.plots.chart import Chart, axis_height, draw_x_axis, draw_y_axis, label_width
from bayesdeck.tui.plots.picture import Picture, legend, notice
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import SERIES_INKS, Ink, Sheet, Span, series_ink

MOST_CHAINS = len(SERIES_INKS)
_MOST_SEARCHED = 100_000
_CLOSE_UP = 100


def chain_legend(chains: int) -> list[Span]:
    numbers = [(f"{chain + 1}", series_ink(chain)) for chain in range(min(chains, MOST_CHAINS))]
    return [(" chain ", Ink.MUTED), *((f"{text} ", ink) for text, ink in numbers)]


def trace(run: Snapshot, column: int, variant: str = "", shared: Scale | None = None) -> Picture:
    """Beside other variants' it is titled by its own, and has the scale that they share."""
    assert run.posterior
    subject = f"Trace of {run.posterior.names[column]}"
    title = variant or subject
    kept, warmup = (d[:, :MOST_CHAINS, column] for d in (run.posterior.draws, run.posterior.warmup))
    if not len(kept) and not len(warmup):
        return notice(title, "Waiting for the first draws.")
    diverged = bool(run.sampling and run.sampling.divergences and len(kept))
    stage, total = run.progress.stage, run.progress.total
    # Axes that are set for the whole run let a frame send only its new columns.
    planned = max(len(kept), total if stage is Stage.SAMPLING else 0, 1)
    planned_warmup = max(len(warmup), total if stage is Stage.WARMING else 0)

    def draw(sheet: Sheet) -> None:
        height = sheet.height - axis_height(sheet)
        y = shared or span(run, column)
        left = label_width(y, height)
        draw_y_axis(sheet.part(0, 0, left, height), y)
        early = max((sheet.width - left) // 5, 4) if len(warmup) else 0
        if sheet.width < 28:
            early = 0 if len(kept) else sheet.width - left - 1
        if early:
            _chains(sheet.part(left, 0, early, height), warmup, planned_warmup, y)
            sheet.part(left + early, 0, 1, height).characters[:] = "┊"
            sheet.part(left + early, 0, 1, height).inks[:] = Ink.FAINT
            words = "warm-up" if left + early > 7 else "warm"
            sheet.write_right(left + early, sheet.height - 1, words, Ink.MUTED)
            if axis_height(sheet) > 1:
                sheet.write(left, height, "─" * early + "┴", Ink.FAINT)
            left += early + 1
        chart = _chains(sheet.part(left, 0, None, height), kept, planned, y)
        if len(kept):
            draw_x_axis(sheet.part(left, height), chart.x)
        if diverged and run.sampling:
            divergent = run.sampling.transitions.divergent[: len(kept)]
            stride = len(divergent) // _MOST_SEARCHED + 1
            chart.marks(np.nonzero(divergent[::stride] == 1)[0] * stride, y.low, "▲", Ink.BAD)

    marks = legend(("▲", Ink.BAD, "divergence")) if diverged else []
    marks = [(f" {subject} ", Ink.MUTED), *marks] if variant else marks
    return Picture(title, draw, [*marks, *chain_legend(kept.shape[1])], least_width=30)


def close_up(run: Snapshot, column: int) -> Picture:
    """Every draw, where a whole trace shows one in many: a chain that sticks draws steps."""
    assert run.posterior
    draws = run.posterior.draws[:, :MOST_CHAINS, column]
    # It turns a page at a time while draws arrive, as scrolling resends the whole plot.
    end = len(draws) // _CLOSE_UP * _CLOSE_UP or len(draws)
    first = max(end - _CLOSE_UP, 0)

    def draw(sheet: Sheet) -> None:
        x = Scale(first, first + _CLOSE_UP, whole=True)
        chart = Chart.with_axes(sheet, x, Scale.over(draws[first:end]).rounded())
        chart.line(np.arange(first, end), draws[first:end, 0], series_ink(0))

    return Picture(f"Chain 1, every draw of {_CLOSE_UP}", draw)


def span(run: Snapshot, column: int) -> Scale:
    """Of the kept draws, and of warm-up once it has left its start behind."""
    assert run.posterior
    kept, warmup = run.posterior.draws[:, :, column], run.posterior.warmup[:, :, column]
    settled = pictures.thinned(warmup[len(warmup) // 2 :], 400) if len(kept) < 50 else ()
    values = np.sort(np.append(pictures.thinned(kept, 2000), settled))
    values = values[np.isfinite(values)]
    return Scale.over(pictures.plotted_range(values) if values.size else ()).rounded()


def _chains(sheet: Sheet, draws: Floats, planned: int, y: Scale) -> Chart:
    chart = Chart(sheet, Scale(0, planned, whole=True), y)
    # One draw a cell, from places that stay put as the chain grows.
    places = np.unique(np.linspace(0, planned - 1, sheet.width + 1).astype(np.int64))
    places = places[places < len(draws)]
    chains = range(draws.shape[1])
    chart.lines(places, list(draws[places].T), [series_ink(chain) for chain in chains])
    return chart


def ranks(run: Snapshot, column: int) -> Picture:
    assert run.posterior
    draws = run.posterior.draws[:, :, column]

    def draw(sheet: Sheet) -> None:
        chains = min(draws.shape[1], MOST_CHAINS, max(sheet.height, 1))
        each = max(sheet.height // chains, 1)
        bins = max(min(sheet.width - 3, 20), 1)
        counts = pictures.rank_histogram(draws, bins)
        width = (sheet.width - 3) // bins * bins
        y = Scale(0, max(counts.max(), 1.6 * counts.mean(), 1) * 1.1)
        for chain in range(chains):
            strip = sheet.part(0, chain * each, None, each)
            strip.write(0, each - 1, f"{chain + 1}", series_ink(chain))
            chart = Chart(strip.part(2, 0, width), Scale(0, bins), y)
            chart.bars(np.arange(bins + 1), counts[chain], series_ink(chain))

    return Picture("Ranks, low to high", draw, [(" level if chains agree ", Ink.MUTED)])


def autocorrelation(run: Snapshot, column: int) -> Picture:
    assert run.posterior
    draws = run.posterior.draws[:, :MOST_CHAINS, column]

    def draw(sheet: Sheet) -> None:
        values = pictures.autocorrelation(draws, 40)
        y = Scale(min(Scale.over(values, 0, 1).rounded(4).low, 0), 1)
        chart = Chart.with_axes(sheet, Scale(0, 40, whole=True), y)
        chart.level(0)
        inks = [series_ink(chain) for chain in range(len(values))]
        chart.lines(np.arange(values.shape[1]), list(values), inks)

    return Picture("Autocorrelation by lag", draw, chain_legend(draws.shape[1]))
