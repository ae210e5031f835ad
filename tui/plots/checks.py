"""Replicated data beside the observed."""

import math
from collections.abc import Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.results import pictures
from bayesdeck.scenarios.results.checks import Check, OutcomeChecks, Overlay, Reliability, Survival
from bayesdeck.tui.plots import inline
from bayesdeck.tui.plots.chart import Chart
from bayesdeck.tui.plots.picture import Column, Graphic, Picture, Table, legend
from bayesdeck.tui.plots.scale import RootScale, Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span, series_ink
from bayesdeck.tui.report import figures

Named = tuple[str, Check]
_AT_MEAN = series_ink(1)
# A smaller gap between the two predictions may be the replicates' own noise.
_NOTICEABLE = 0.12
_MOST_SURVIVAL_CURVES = 6


def listed(outcomes: Sequence[OutcomeChecks]) -> list[Named]:
    """Each check with its outcome: the flagged first, and those of one label last."""
    every = [(outcome.name, check) for outcome in outcomes for check in outcome.checks]
    return sorted(every, key=lambda named: (not named[1].flagged, named[1].name.endswith("]")))


def full_name(named: Named) -> str:
    return f"{named[1].name} of {named[0]}"


def p_span(check: Check) -> Span:
    if math.isnan(check.p):
        return "", Ink.TEXT
    return "! " * check.flagged + figures.p_value(check.p), Ink.WARN if check.flagged else Ink.TEXT


def check_table(title: str, checks: Sequence[Named], cursor: int | None = None) -> Table:
    several = len({outcome for outcome, _ in checks}) > 1

    def name(row: int) -> Span:
        return full_name(checks[row]) if several else checks[row][1].name, Ink.TEXT

    def spread(sheet: Sheet, row: int) -> None:
        check = checks[row][1]
        x = _span(check)
        inline.histogram(sheet, x, check.replicates, Ink.ACCENT)
        # Where most replicates tie with the observed value, its mark would hide their one bar.
        at = x.cell(check.observed, sheet.width)
        around = sheet.part(max(at - 1, 0), 0, 3)
        if np.mean(check.replicates == check.observed) > 0.25 and sheet.characters[0, at] > "▄":
            blank = around.characters == " "
            around.characters[blank], around.inks[blank] = sheet.characters[0, at], Ink.ACCENT
        inline.pin(sheet, x, check.observed, "▲", Ink.WARN if check.flagged else Ink.STRONG)

    def observed(row: int) -> Span:
        value = checks[row][1].observed
        return "" if math.isnan(value) else figures.number(value), Ink.TEXT

    def middle(row: int) -> Span:
        check = checks[row][1]
        return f"{figures.number(check.lower)} to {figures.number(check.upper)}", Ink.MUTED

    judged = any(not math.isnan(check.p) for _, check in checks[:20])
    columns: Sequence[Column | Graphic] = [
        Column("check", name, left=True),
        Graphic(inline.heading("replicates"), spread, least=10, most=30),
        Column("95% of them", middle, spare=2 * judged),
        Column("observed", observed, spare=1),
        Column("p-value", lambda row: p_span(checks[row][1])),
    ]
    flagged = any(check.flagged for _, check in checks[:1])
    key = legend(("▲", Ink.STRONG, "observed")) if judged else []
    key += legend(("!", Ink.WARN, "flagged")) if flagged else []
    table = Table(title, len(checks), columns, cursor, key, least_width=44, least_rows=4)
    table.choose = None if cursor is None else lambda row: ("check", full_name(checks[row]))
    return table


def check_histogram(named: Named) -> Picture:
    check = named[1]

    def draw(sheet: Sheet) -> None:
        x, values = _span(check), check.replicates[np.isfinite(check.replicates)]
        edges = inline.bin_edges(x, max(sheet.width - 2, 1))
        counts = np.histogram(values, edges)[0]
        y = Scale(0, max(counts.max(), 1))
        chart = Chart.with_axes(sheet.part(1, 0, sheet.width - 2), x, y, y_ticks=False)
        chart.bars(edges, counts, Ink.ACCENT)
        if math.isfinite(check.observed):
            ink = Ink.WARN if check.flagged else Ink.STRONG
            chart.upright(check.observed, ink)
            chart.marks(check.observed, 0, "▲", ink)

    key = legend(("▇", Ink.ACCENT, "replicates"))
    if math.isfinite(check.observed):
        key = legend(("▲", Ink.STRONG, f"observed {figures.number(check.observed)}")) + key
    if not math.isnan(check.p):
        key = [(" p ", Ink.MUTED), (f"{figures.p_value(check.p)} ", p_span(check)[1]), *key]
    return Picture(full_name(named), draw, key, 30)


def _span(check: Check) -> Scale:
    values = pictures.finite_sorted(check.replicates)
    ends = pictures.plotted_range(values) if values.size else ()
    whole = bool(values.size and (values == values.round()).all())
    span = Scale.over(ends, check.observed, pad=0.04, whole=whole)
    return Scale(span.low - 0.5, span.high + 0.5, True) if whole else span


def outcome_pictures(outcome: OutcomeChecks, x: Scale | None = None) -> list[Picture]:
    """What suits the outcome's kind, the most telling first. `x` is a span to take in."""
    made = [_survival(outcome.survival, outcome.name)] if outcome.survival else []
    if outcome.reliability:
        made.append(_reliability(outcome.reliability, outcome.name))
    elif overlay := outcome.overlay:
        few = overlay.observed is None or overlay.observed.sum() < 2
        kind = _density if not overlay.discrete else _chances if few else _rootogram
        own = _edges(overlay) if overlay.discrete else overlay.x
        span = Scale.over(own, (x.low, x.high) if x else (), whole=overlay.discrete)
        made.append(kind(overlay, outcome.name, span))
    return made


def _density(overlay: Overlay, name: str, x: Scale) -> Picture:
    lines: list[tuple[Floats, int, str, str]] = [(overlay.predicted, Ink.ACCENT, "─", "predicted")]
    if overlay.at_mean is not None and mean_misleads(overlay) > _NOTICEABLE:
        lines.append((overlay.at_mean, _AT_MEAN, "┄", "at the mean"))
    if overlay.observed is not None:
        lines.append((overlay.observed, Ink.STRONG, "━", "observed"))

    def draw(sheet: Sheet) -> None:
        y = Scale.over(0, *(1.15 * line[0] for line in lines))
        inside = sheet.part(1, 0, sheet.width - 2)
        chart = Chart.with_axes(inside, x, y, y_ticks=False)
        chart.band(overlay.x, overlay.lower, overlay.upper)
        for values, ink, sign, _ in lines:
            chart.line(overlay.x, values, ink, dashed=sign == "┄")

    key = legend(
        *((sign, ink, text) for _, ink, sign, text in lines[::-1]), ("⣿", Ink.FAINT, "95%")
    )
    return Picture(f"Replicates of {name}", draw, key, 36)


def mean_misleads(overlay: Overlay) -> float:
    """How far the prediction at the posterior mean is from the average, as a share of the peak."""
    if overlay.at_mean is None:
        return 0.0
    return float(abs(overlay.at_mean - overlay.predicted).max() / (overlay.predicted.max() or 1))


def _edges(overlay: Overlay) -> np.ndarray:
    half = (overlay.x[1] - overlay.x[0]) / 2 if len(overlay.x) > 1 else 0.5
    return np.append(overlay.x - half, overlay.x[-1] + half)


def _rootogram(overlay: Overlay, name: str, x: Scale) -> Picture:
    assert overlay.observed is not None
    observed, predicted = np.sqrt(overlay.observed), np.sqrt(overlay.predicted)
    at_mean = (
        np.sqrt(overlay.at_mean)
        if overlay.at_mean is not None and mean_misleads(overlay) > _NOTICEABLE
        else None
    )

    def draw(sheet: Sheet) -> None:
        edges = _edges(overlay)
        y = RootScale(0, Scale.over(0, observed, predicted).high * 1.05)
        chart = Chart.with_axes(sheet, x, y)
        chart.bars(edges, observed, Ink.FAINT)
        if at_mean is not None:
            chart.line(overlay.x, at_mean, _AT_MEAN, dashed=True)
        expected = overlay.predicted >= min(0.25, overlay.predicted.max() / 20)
        chart.marks(overlay.x[expected], predicted[expected], "●", Ink.ACCENT)

    key = legend(("▇", Ink.FAINT, "observed"), ("●", Ink.ACCENT, "predicted"))
    key += legend(("┄", _AT_MEAN, "at the mean")) if at_mean is not None else []
    return Picture(f"Rootogram of {name}", draw, key + legend(("↑", Ink.MUTED, "rows")), 36)


def _chances(overlay: Overlay, name: str, x: Scale) -> Picture:
    """With one count or none observed, the chance of each."""
    seen = overlay.x[overlay.observed > 0] if overlay.observed is not None else overlay.x[:0]

    def draw(sheet: Sheet) -> None:
        edges, chances = _edges(overlay), overlay.predicted / (overlay.predicted.sum() or 1)
        y = Scale.over(0, 1.3 * chances)
        chart = Chart.with_axes(sheet, x, y)
        chart.bars(edges, chances, Ink.ACCENT)
        chart.marks(seen, 0, "▲", Ink.STRONG)

    key = legend(("▇", Ink.ACCENT, "chance"))
    key += legend(("▲", Ink.STRONG, "observed")) if len(seen) else []
    return Picture(f"Predicted {name}", draw, key, 30)


def _reliability(bins: Reliability, name: str) -> Picture:
    def draw(sheet: Sheet) -> None:
        x = Scale.over(bins.predicted, pad=0.05)
        y = Scale.over(bins.observed, bins.lower, bins.upper, pad=0.05)
        chart = Chart.with_axes(sheet, x, y)
        chart.band(bins.predicted, bins.lower, bins.upper)
        chart.line(bins.predicted, bins.predicted, Ink.ACCENT)
        chart.marks(bins.predicted, bins.observed, "●", Ink.STRONG)

    key = legend(("●", Ink.STRONG, "share observed"), ("⣿", Ink.FAINT, "95% if calibrated"))
    return Picture(f"Calibration of {name}, by predicted chance", draw, key, 36, 9)


def _survival(curves: Sequence[Survival], name: str) -> Picture:
    shown = curves[:_MOST_SURVIVAL_CURVES]

    def draw(sheet: Sheet) -> None:
        chart = Chart.with_axes(sheet, Scale.over(0, *(c.time for c in shown)), Scale(0, 1))
        if len(shown) <= 2:
            for curve in shown:
                chart.band(curve.time, curve.lower, curve.upper)
        for place, curve in enumerate(shown):
            steps = curve.kaplan_meier
            chart.line(curve.time, curve.predicted, series_ink(place), dashed=True)
            chart.line(np.repeat(steps.x, 2)[1:], np.repeat(steps.y, 2)[:-1], series_ink(place))
        for place, curve in enumerate(shown):
            if curve.label and len(curve.time):
                middle = len(curve.time) // 2
                chart.tag(
                    curve.time[middle], curve.predicted[middle], curve.label, series_ink(place)
                )

    key = legend(("─", Ink.TEXT, "Kaplan–Meier"), ("┄", Ink.TEXT, "model"))
    return Picture(f"Survival: {name}", draw, key, 48, 12)
