"""One parameter's distribution: alone, beside its prior, or across variants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesdeck.scenarios.results import pictures
from bayesdeck.scenarios.results.posterior import Curve
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.plots.chart import Chart
from bayesdeck.tui.plots.picture import Picture, legend, notice
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span, series_ink
from bayesdeck.tui.report import figures

MOST_OVERLAID = 8
# A curve is drawn where it is at least this share of its peak.
_VISIBLE = 0.004


@dataclass(frozen=True)
class Layer:
    curve: Curve
    ink: int
    dashed: bool = False
    # Written at its peak, so that colour is not all that tells it apart.
    tag: str = ""


def column_of(run: Snapshot | None, name: str) -> int | None:
    names = run.posterior.names if run and run.posterior else ()
    return names.index(name) if name in names else None


def curve_of(run: Snapshot | None, name: str) -> Curve | None:
    """The exact marginal where the method has one, and else the draws' density."""
    column = column_of(run, name)
    if run is None or run.posterior is None or column is None or not len(run.posterior.draws):
        return None
    if run.sampling is None and (exact := run.posterior.exact.get(name)):
        return exact.density
    curve = pictures.density(run.posterior.draws[:, :, column])
    return curve if len(curve.x) else None


def posterior(
    run: Snapshot, column: int, ghost: Snapshot | None, limits: Sequence[float] = ()
) -> Picture:
    assert run.posterior
    name, summary = run.posterior.names[column], run.posterior.summary
    title = f"{'Prior' if run.method == 'prior' else 'Posterior'} of {name}"
    if (curve := curve_of(run, name)) is None:
        return notice(title, "Draws are kept after warm-up.")
    layers, key = _ghost(ghost, name)
    layers.append(Layer(curve, Ink.ACCENT))
    if run.sampling and (exact := run.posterior.exact.get(name)):
        layers.append(Layer(exact.density, Ink.STRONG, dashed=True))
        error = exact.error_in_mcse
        away = "" if error is None else f", {figures.number(abs(error), 2)} MCSE off"
        key += legend(("┄", Ink.STRONG, f"exact{away}"))
    if summary is None:
        return Picture(title, lambda sheet: _draw(sheet, layers), key)
    shown = figures.column_figures(summary, column)
    inner = float(summary.lower[column]), float(summary.upper[column])
    key = legend(("⣿", Ink.FAINT, f"95%: {shown.lower} to {shown.upper}")) + key
    title += f": {shown.mean}"
    return Picture(
        title, lambda sheet: _draw(sheet, layers, limits, shaded=(curve, inner)), key, 36
    )


def against_prior(run: Snapshot, column: int, ghost: Snapshot | None) -> Picture:
    assert run.posterior and run.prior
    name = run.posterior.names[column]
    prior, curve = pictures.density(run.prior.draws[:, column]), curve_of(run, name)
    layers, key = _ghost(ghost, name)
    if len(prior.x):
        layers.append(Layer(prior, series_ink(1), tag="prior"))
        key += legend(("─", series_ink(1), "prior"))
    if curve:
        layers.append(Layer(curve, Ink.ACCENT, tag="posterior"))
        key += legend(("─", Ink.ACCENT, "posterior"))
    key += legend(("", Ink.MUTED, "peaks drawn level" if len(prior.x) else "the prior is improper"))
    title = f"Prior and posterior of {name}"
    return Picture(title, lambda sheet: _draw(sheet, layers, level=True), key, 36)


def overlaid(
    runs: Sequence[Snapshot],
    chosen: int,
    name: str,
    ghost: Snapshot | None,
    limits: Sequence[float] = (),
) -> Picture:
    places = [*_neighbours(runs, chosen), chosen]
    layers, key = _ghost(ghost, name)
    for place in places:
        if curve := curve_of(runs[place], name):
            layers.append(Layer(curve, series_ink(place), tag=str(place + 1)))
    title = f"{'Prior' if runs[chosen].method == 'prior' else 'Posterior'} of {name} by variant"
    if not layers:
        return notice(title, "Draws are kept after warm-up.")
    run = runs[chosen]
    if run.sampling and run.posterior and (exact := run.posterior.exact.get(name)):
        layers.insert(-1, Layer(exact.density, Ink.STRONG, dashed=True))
        key += legend(("┄", Ink.STRONG, "exact"))
    peaks = [layer.curve.y.max() for layer in layers]
    # A sharp peak would press the others flat.
    level = bool(max(peaks) > 12 * min(peaks))
    key += legend(("", Ink.MUTED, "peaks drawn level")) if level else []
    drawn = sorted(int(layer.tag) - 1 for layer in layers if layer.tag)
    named = key + legend(*((str(n + 1), series_ink(n), runs[n].variant) for n in drawn))
    brief = [*key, (" variant ", Ink.MUTED), *((f"{n + 1} ", series_ink(n)) for n in drawn)]
    return Picture(
        title, lambda sheet: _draw(sheet, layers, limits, level=level), named, 36, 7, brief
    )


def _neighbours(runs: Sequence[Snapshot], chosen: int) -> list[int]:
    """Of many crossed variants, those that differ from the chosen one on the first axis alone."""
    others = [place for place in range(len(runs)) if place != chosen]
    rest = runs[chosen].variant.partition(", ")[2]
    if len(runs) > MOST_OVERLAID and rest:
        others = [place for place in others if runs[place].variant.endswith(f", {rest}")]
    return sorted(others, key=lambda place: abs(place - chosen))[: MOST_OVERLAID - 1]


def _ghost(ghost: Snapshot | None, name: str) -> tuple[list[Layer], list[Span]]:
    curve = curve_of(ghost, name)
    if curve is None:
        return [], []
    return [Layer(curve, Ink.MUTED, dashed=True)], legend(("┄", Ink.MUTED, "before"))


def _draw(
    sheet: Sheet,
    layers: Sequence[Layer],
    limits: Sequence[float] = (),
    *,
    level: bool = False,
    shaded: tuple[Curve, tuple[float, float]] | None = None,
) -> None:
    curves = [_trimmed(layer.curve, level) for layer in layers]
    x = Scale.over(*(curve.x for curve in curves)).rounded(20)
    y = Scale(0, Scale.over(0, *(curve.y for curve in curves)).high * 1.02)
    chart = Chart.with_axes(sheet.part(1, 0, sheet.width - 2), x, y, y_ticks=False)
    if shaded:
        curve, (lower, upper) = shaded
        inside = np.linspace(lower, upper, 2 * sheet.width)
        chart.band(inside, 0 * inside, np.interp(inside, curve.x, curve.y, 0, 0))
    for limit in limits:
        if x.low <= limit <= x.high:
            chart.upright(limit, Ink.MUTED)
            chart.tag(limit, y.high, f"{limit:<3g}", Ink.MUTED)
    for layer, curve in zip(layers, curves, strict=True):
        chart.line(curve.x, curve.y, layer.ink, dashed=layer.dashed)
    for layer, curve in zip(layers, curves, strict=True):
        if layer.tag and len(curve.x):
            chart.tag(curve.x[curve.y.argmax()], curve.y.max(), layer.tag, layer.ink)


def _trimmed(curve: Curve, level: bool) -> Curve:
    heights = np.nan_to_num(curve.y, posinf=0)
    peak = heights.max(initial=0)
    if not peak > 0:
        return Curve(curve.x[:0], heights[:0])
    seen = np.flatnonzero(heights >= _VISIBLE * peak)
    part = slice(max(seen[0] - 1, 0), seen[-1] + 2)
    return Curve(curve.x[part], heights[part] / (peak if level else 1))
