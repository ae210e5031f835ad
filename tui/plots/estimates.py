"""The posterior in rows: the parameter table, forest plots, shrinkage, questions, predictions."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from bayesdeck.kernel.arrays import Indices
from bayesdeck.scenarios.results import pictures
from bayesdeck.scenarios.results.assessment import Predictions
from bayesdeck.scenarios.results.posterior import Group, Posterior, Shrinkage
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.plots import inline
from bayesdeck.tui.plots.chart import Chart
from bayesdeck.tui.plots.convergence import ess_span, rhat_span
from bayesdeck.tui.plots.picture import Column, Graphic, Picture, Table, legend
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet, Span, series_ink
from bayesdeck.tui.report import figures

_LISTED_IN_ORDER = 12
_MOST_STRANDS = 40


def parameter_table(run: Snapshot, order: Indices, column: int, note: str) -> Table:
    assert run.posterior
    posterior, summary = run.posterior, run.posterior.summary
    predicted = [group.columns for group in posterior.groups if group.role == "prediction"]

    def name(row: int) -> Span:
        new = any(span.start <= order[row] < span.stop for span in predicted)
        return posterior.names[order[row]] + " (prediction)" * new, Ink.TEXT

    columns: list[Column | Graphic] = [Column("name", name, left=True)]
    if summary is not None:
        shown = cache(lambda row: figures.column_figures(summary, int(order[row])))

        def figure(heading: str, field: str, spare: int = 0) -> Column:
            return Column(heading, lambda row: (getattr(shown(row), field), Ink.TEXT), spare=spare)

        def shape(sheet: Sheet, row: int) -> None:
            values = pictures.thinned(posterior.draws[:, :, order[row]], 1000)
            ends = Scale.over(summary.lower[order[row]], summary.upper[order[row]], pad=0.25)
            if summary.sd[order[row]] != 0:
                inline.histogram(sheet, ends, values, Ink.ACCENT)

        columns += [figure("mean", "mean"), figure("sd", "sd", 2), figure("2.5%", "lower", 1)]
        columns += [Graphic(inline.heading("shape"), shape, most=16, spare=6)]
        columns += [figure("50%", "median", 5), figure("97.5%", "upper", 1)]
        chains = posterior.draws.shape[1]
        if run.sampling:
            columns += [
                Column("R-hat", lambda row: rhat_span(float(summary.rhat[order[row]]))),
                Column(
                    "ESS", lambda r: ess_span(float(summary.ess_bulk[order[r]]), chains), spare=3
                ),
                Column(
                    "tail", lambda r: ess_span(float(summary.ess_tail[order[r]]), chains), spare=4
                ),
            ]
        elif (modes := summary.mode) is not None:

            def mode(row: int) -> Span:
                return figures.estimate(modes[order[row]], 0, summary.sd[order[row]]), Ink.TEXT

            columns.append(Column("mode", mode, spare=3))
    return Table(
        "Parameters",
        len(order),
        columns,
        next(iter(np.flatnonzero(order == column).tolist()), None),
        [(f" {note} ", Ink.MUTED)] if len(posterior.names) > 1 else [],
        least_width=60,
        choose=lambda row: ("show", posterior.names[order[row]]),
        hints=("sort", "find"),
    )


def forest(posterior: Posterior, group: Group, column: int) -> Table:
    summary = posterior.summary
    assert summary
    members = np.arange(len(posterior.names))[group.columns]
    if len(members) > _LISTED_IN_ORDER:
        members = members[np.argsort(-summary.median[members], kind="stable")]
    x = Scale.over(summary.lower[members], summary.upper[members])
    # A new member of the group, such as the next study, belongs beneath it.
    new = [g.columns.start for g in posterior.groups if g.role == "prediction" and not g.labels]
    new = [place for place in new if x.low <= summary.median[place] <= x.high]
    rows = np.append(members, np.array(new, dtype=np.int64))
    pooling = next((s for s in posterior.shrinkage if s.name == group.name), None)
    alone = dict(zip(pooling.labels, pooling.alone, strict=True)) if pooling else {}
    x = Scale.over(summary.lower[rows], summary.upper[rows], pad=0.02)

    def label(row: int) -> str:
        if row >= len(members):
            return posterior.names[int(rows[row])]
        return group.labels[int(rows[row] - group.columns.start)]

    def bar(sheet: Sheet, row: int) -> None:
        ends = [float(e[rows[row]]) for e in (summary.lower, summary.median, summary.upper)]
        ink, dot = (Ink.ACCENT, "●") if row < len(members) else (series_ink(1), "◆")
        inline.pin(sheet, x, 0, "┊", Ink.FAINT)
        inline.interval(sheet, x, ends, ink, dot)
        inline.pin(sheet, x, alone.get(label(row), np.nan), "○", Ink.MUTED)
        inline.pin(sheet, x, ends[1], dot, ink)

    def median(row: int) -> Span:
        return figures.column_figures(summary, rows[row]).median, Ink.TEXT

    axis = "" if (group.dimension or "").startswith("element") else group.dimension or ""
    key = legend(("─●─", Ink.ACCENT, "median, 95%"))
    key += legend(("○", Ink.MUTED, "its rows alone")) if alone else []
    return Table(
        f"Forest of {group.name}",
        len(rows),
        [
            Column(axis, lambda row: (label(row), Ink.TEXT), left=True),
            Graphic(inline.ruler(x), bar, least=16),
            Column("median", median, spare=1),
        ],
        next(iter(np.flatnonzero(rows == column).tolist()), None),
        key,
        least_width=44,
        least_rows=len(rows) if len(rows) <= 16 else 6,
        choose=lambda row: ("show", posterior.names[rows[row]]),
    )


def shrinkage(pooling: Shrinkage, title: str = "") -> Picture:
    """A strand for each label, from its own estimate at the top to the model's."""

    def draw(sheet: Sheet) -> None:
        order = np.argsort(pooling.alone)
        order = order[np.isfinite(pooling.alone[order])]
        most = min(_MOST_STRANDS, sheet.width // 3, len(order))
        some = order[np.linspace(0, len(order) - 1, most).astype(np.int64)]
        alone, pooled = pooling.alone[some], pooling.pooled[some]
        x = Scale.over(alone, pooled, () if pooling.truth is None else pooling.truth, pad=0.02)
        chart = Chart.with_axes(sheet.part(7, 0, sheet.width - 8), x, Scale(0, 1), y_ticks=False)
        if pooling.truth is not None:
            chart.marks(pooling.truth, 0, "╵", Ink.GOOD)
            sheet.write(1, chart.height - 1, "truth", Ink.MUTED)
            chart = Chart(chart.canvas.part(height=chart.height - 1), x, chart.y)
        up = np.linspace(0, 1, 8 * chart.height)[:, None]
        across = pooled + up * (alone - pooled)
        chart.points(across.ravel(), np.broadcast_to(up, across.shape).ravel(), Ink.ACCENT)
        chart.marks(alone, 1, "○", Ink.TEXT)
        chart.marks(pooled, 0, "●", Ink.STRONG)
        sheet.write(1, 0, "alone", Ink.MUTED)
        sheet.write(1, chart.height - 1, "model", Ink.MUTED)

    key: list[Span] = []
    if pooling.error_alone is not None and pooling.error_pooled is not None:
        before, after = (
            figures.number(pooling.error_alone, 2),
            figures.number(pooling.error_pooled, 2),
        )
        key = [(" error² ", Ink.MUTED), (f"{before} → {after} ", Ink.TEXT)]
    return Picture(f"{title or 'Shrinkage'}: {pooling.name}", draw, key, 34, 9)


def questions(run: Snapshot, ghost: Snapshot | None) -> Table:
    asked = list(run.asks)

    def answer(snapshot: Snapshot | None, ink: int) -> Callable[[int], Span]:
        def cell(row: int) -> Span:
            found = snapshot.asks.get(asked[row]) if snapshot else None
            return figures.answer(found.value, found.mcse) if found else "", ink

        return cell

    def chance(sheet: Sheet, row: int) -> None:
        if asked[row].startswith("P(") and 0 <= run.asks[asked[row]].value <= 1:
            inline.meter(sheet, run.asks[asked[row]].value, Ink.ACCENT)

    columns: Sequence[Column | Graphic] = [
        Column("question", lambda row: (asked[row], Ink.TEXT), left=True),
        Column("answer", answer(run, Ink.STRONG)),
        Column("before", answer(ghost, Ink.MUTED), spare=1),
        Graphic(inline.heading(""), chance, least=6, most=20, spare=2),
    ]
    longest = max((len(text) for text in asked[:50]), default=0)
    return Table(
        "Questions",
        len(asked),
        columns,
        least_width=min(longest + 22, 70),
        least_rows=6,
        hints=["ask"],
    )


def predictions(block: Predictions) -> Table:
    x = Scale.over(*(pictures.thinned(ends) for ends in (block.lower, block.upper)), pad=0.02)

    def figure(heading: str, values: np.ndarray, spare: int = 0) -> Column:
        def cell(row: int) -> Span:
            blur = float(block.upper[row] - block.lower[row]) / 100
            return figures.estimate(float(values[row]), blur), Ink.TEXT

        return Column(heading, cell, spare=spare)

    def bar(sheet: Sheet, row: int) -> None:
        inline.interval(sheet, x, (block.lower[row], block.mean[row], block.upper[row]), Ink.ACCENT)

    columns: Sequence[Column | Graphic] = [
        Column("line", lambda row: (str(block.lines[row]), Ink.MUTED)),
        figure("mean", block.mean),
        figure("2.5%", block.lower),
        figure("97.5%", block.upper),
        Graphic(inline.ruler(x), bar, least=14, spare=2),
        figure("expected 2.5%", block.expected_lower, 1),
        figure("97.5%", block.expected_upper, 1),
    ]
    title = f"Predicted {block.outcome} in {block.file.rpartition('/')[2]}"
    return Table(title, len(block.lines), columns, least_width=60, most_rows=12)


def prior_table(run: Snapshot, order: Indices, column: int) -> Table:
    """How far the data narrow each prior."""
    assert run.posterior and run.prior
    names, summary, drawn = run.posterior.names, run.posterior.summary, run.prior.draws
    before = cache(lambda row: pictures.interval(drawn[:, order[row]]))

    def prior(row: int) -> Span:
        low, _, high = before(row)
        text = f"{figures.number(low, 2)} to {figures.number(high, 2)}"
        return "improper" if np.isnan(low) else text, series_ink(1)

    def after(row: int) -> Span:
        shown = figures.column_figures(summary, order[row]) if summary else None
        return f"{shown.lower} to {shown.upper}" if shown else "", Ink.ACCENT

    def both(sheet: Sheet, row: int) -> None:
        if summary:
            ends = [e[order[row]] for e in (summary.lower, summary.median, summary.upper)]
            x = Scale.over(ends, before(row))
            inline.interval(sheet, x, before(row), series_ink(1), "┄", line="┄")
            inline.interval(sheet, x, ends, Ink.ACCENT, line="━")

    columns: Sequence[Column | Graphic] = [
        Column("name", lambda row: (names[order[row]], Ink.TEXT), left=True),
        Column("prior 95%", prior),
        Graphic(inline.heading(""), both, least=10, most=36, spare=1),
        Column("posterior 95%", after),
    ]
    cursor = next(iter(np.flatnonzero(order == column).tolist()), None)
    table = Table("Priors", len(order), columns, cursor, least_width=56, hints=("sort", "find"))
    table.choose = lambda row: ("show", names[order[row]])
    return table
