"""The pictures of the HTML report."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.results import pictures
from bayesdeck.scenarios.results.checks import Check, OutcomeChecks
from bayesdeck.scenarios.results.posterior import Curve, Group, Posterior
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.report import figures
from bayesdeck.tui.report.svg import Chart, colour
from bayesdeck.tui.report.tables import chosen_columns

_MOST_CHARTS = 12
_MOST_INTERVALS = 40
_TRACE_SPANS = 200


def posterior_charts(run: Snapshot) -> Iterator[str]:
    posterior = run.posterior
    if posterior is None or posterior.summary is None:
        return
    for column in chosen_columns(posterior, _MOST_CHARTS):
        yield _density(run, posterior, column)
        if run.sampling:
            draws, divergent = posterior.draws[:, :, column], run.sampling.transitions.divergent
            yield _trace(posterior.names[column], draws, divergent)
    for group in [group for group in posterior.groups if len(group.labels) > 1][:_MOST_CHARTS]:
        yield _forest(posterior, group)


def check_charts(run: Snapshot) -> Iterator[str]:
    for outcome in run.checks:
        yield from _outcome(outcome)
        first = sorted(outcome.checks, key=lambda c: (not c.flagged, c.name.endswith("]")))
        yield from (_check(outcome.name, check) for check in first[:_MOST_CHARTS])
    for covered in run.calibration.parameters[:_MOST_CHARTS] if run.calibration else ():
        chart = Chart(Scale(0, 1), Scale.over(0, covered.ranks, pad=0, whole=True))
        chart.bars(np.linspace(0, 1, len(covered.ranks) + 1), covered.ranks, "c0")
        chart.line([0, 1], covered.ranks.mean(), "ink dashed")
        yield chart.figure(f"Rank of the true {covered.name}", [("if calibrated", "ink dashed")])


def variant_charts(runs: Sequence[Snapshot]) -> Iterator[str]:
    posteriors = [(run.variant, run.posterior) for run in runs[:14] if run.posterior]
    names = dict.fromkeys(name for _, p in posteriors for name in p.names[:_MOST_CHARTS])
    for name in list(names)[:_MOST_CHARTS]:
        curves = [
            (variant, colour(place) + " dashed" * (place > 6), pictures.density(draws))
            for place, (variant, posterior) in enumerate(posteriors)
            if name in posterior.names
            for draws in [posterior.draws[:, :, posterior.names.index(name)]]
        ]
        yield _curves(name, curves, Scale.over(*(curve.x for *_, curve in curves)))


def _curves(title: str, curves: Sequence[tuple[str, str, Curve]], x: Scale) -> str:
    chart = Chart(x, Scale.over(0, *(curve.y for *_, curve in curves)), y_ticks=False)
    for _, style, curve in curves:
        inside = (x.low <= curve.x) & (curve.x <= x.high)
        chart.line(curve.x[inside], curve.y[inside], style)
    return chart.figure(title, [(name, style) for name, style, _ in curves])


def _density(run: Snapshot, posterior: Posterior, column: int) -> str:
    name, drawn = posterior.names[column], pictures.density(posterior.draws[:, :, column])
    curves = [("prior" if run.method == "prior" else "posterior", "c0", drawn)]
    if exact := posterior.exact.get(name):
        curves.append(("exact", "ink dashed", exact.density))
    if run.prior and run.method != "prior":
        curves.append(("prior", "c1", pictures.density(run.prior.draws[:, column])))
    return _curves(name, curves, Scale.over(drawn.x, pad=0.05))


def _trace(name: str, draws: Floats, divergent: Floats) -> str:
    # Each span keeps its extremes, so that thinning hides no excursion.
    starts = np.unique(np.linspace(0, len(draws), _TRACE_SPANS, endpoint=False, dtype=np.int64))
    low, high = np.minimum.reduceat(draws, starts), np.maximum.reduceat(draws, starts)
    chart = Chart(Scale(0, len(draws), whole=True), Scale.over(low, high, pad=0.03))
    chains = range(min(draws.shape[1], 8))
    for chain in chains:
        zigzag = np.column_stack([low[:, chain], high[:, chain]]).ravel()
        chart.line(np.repeat(starts, 2), zigzag, f"{colour(chain)} thin")
    legend = [(f"{chain + 1}", colour(chain)) for chain in chains]
    if len(diverged := np.argwhere(divergent[: len(draws)] == 1)[:500]):
        chart.dots(diverged[:, 0], draws[diverged[:, 0], diverged[:, 1]], "ink")
        legend.append(("divergent", "ink dots"))
    return chart.figure(f"Trace of {name}", legend)


def _forest(posterior: Posterior, group: Group) -> str:
    summary = posterior.summary
    assert summary
    lower, median, upper = (
        e[group.columns] for e in (summary.lower, summary.median, summary.upper)
    )
    shown, title = np.arange(len(median)), f"{group.name}: median and 95% interval"
    if len(shown) > _MOST_INTERVALS:
        order, half = np.argsort(-median), _MOST_INTERVALS // 2
        shown = np.concatenate([order[:half], order[-half:]])
        title += f", the {half} highest and lowest of {len(median):,}"
    x = Scale.over(lower[shown], upper[shown], pad=0.03)
    chart = Chart(x, x, rows=[group.labels[place] for place in shown.tolist()])
    for row, place in enumerate(shown):
        chart.line([lower[place], upper[place]], row, "c0")
    chart.dots(median[shown], np.arange(len(shown)), "c0")
    return chart.figure(title)


def _outcome(outcome: OutcomeChecks) -> Iterator[str]:
    legend = [("observed", "ink"), ("replicates, with a 95% band", "c0")]
    if bins := outcome.reliability:
        span = Scale.over(bins.predicted, bins.observed, bins.lower, bins.upper, pad=0.05)
        chart = Chart(span, span, height=220)
        chart.band(bins.predicted, bins.lower, bins.upper, "c0")
        chart.line(bins.predicted, bins.predicted, "c0")
        chart.dots(bins.predicted, bins.observed, "ink")
        yield chart.figure(f"Share of {outcome.name}, by predicted probability", legend)
    elif overlay := outcome.overlay:
        observed = [] if overlay.observed is None else [overlay.observed]
        x, y = (
            Scale.over(overlay.x, whole=overlay.discrete),
            Scale.over(0, overlay.upper, *observed),
        )
        chart = Chart(x, y, y_ticks=overlay.discrete)
        chart.band(overlay.x, overlay.lower, overlay.upper, "c0")
        chart.line(overlay.x, overlay.predicted, "c0")
        for values in observed:
            (chart.dots if overlay.discrete else chart.line)(overlay.x, values, "ink")
        yield chart.figure(outcome.name, legend[1 - len(observed) :])
    for curve in outcome.survival[:_MOST_CHARTS]:
        steps = curve.kaplan_meier
        chart = Chart(Scale.over(0, curve.time), Scale(0, 1))
        chart.band(curve.time, curve.lower, curve.upper, "c0")
        chart.line(curve.time, curve.predicted, "c0")
        chart.line(np.repeat(steps.x, 2)[1:], np.repeat(steps.y, 2)[:-1], "ink")
        yield chart.figure(f"Survival {curve.label}", [("Kaplan–Meier", "ink"), ("model", "c0")])


def _check(outcome: str, check: Check) -> str:
    values = np.sort(check.replicates[np.isfinite(check.replicates)])
    low, high = pictures.plotted_range(values) if len(values) else (0.0, 1.0)
    whole = bool((values == values.round()).all()) and high - low < 40
    edges = np.arange(round(low) - 0.5, round(high) + 1) if whole else np.linspace(low, high, 25)
    counts = np.histogram(values, edges)[0]
    x = Scale.over(edges, check.observed, pad=0.04, whole=whole)
    chart = Chart(x, Scale.over(0, counts), y_ticks=False, height=110)
    chart.bars(edges, counts, "c0")
    title, legend = f"{check.name} of {outcome}", [("replicates", "c0")]
    if np.isfinite(check.observed):
        chart.upright(check.observed, "ink")
        title += f", p {figures.p_value(check.p)}{' ! flagged' * check.flagged}"
        legend.append(("observed", "ink"))
    return chart.figure(title, legend)
