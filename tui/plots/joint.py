"""Two parameters at once: a grid's heat map, or pairs of draws with the divergences."""

from collections.abc import Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.results import pictures
from bayesdeck.scenarios.results.posterior import Surface
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.plots.chart import Chart
from bayesdeck.tui.plots.densities import column_of
from bayesdeck.tui.plots.picture import Picture, legend
from bayesdeck.tui.plots.scale import LogScale, Scale
from bayesdeck.tui.plots.sheet import HEAT_INKS, Ink, Sheet

_SHADES = np.array(list("·░▒▓█"))
# Where each shade begins, as a share of the peak.
_LEVELS = (0.01, 0.08, 0.25, 0.5, 0.8)
_MOST_CANDIDATES = 60
_MOST_DRAWS = 2000


def heat_map(surface: Surface, title: str = "") -> Picture:
    def draw(sheet: Sheet) -> None:
        shares = surface.density / (surface.density.max() or 1)
        seen = shares >= _LEVELS[0]
        x = Scale.over(surface.x[seen.any(axis=0)], pad=0.05)
        y = Scale.over(surface.y[seen.any(axis=1)], pad=0.05)
        chart = Chart.with_axes(sheet, x, y)
        columns, rows = _nearest(surface.x, x, chart.width), _nearest(surface.y, y, chart.height)
        shade = np.searchsorted(_LEVELS, shares[np.ix_(rows[::-1], columns)]) - 1
        chart.canvas.characters[shade >= 0] = _SHADES[shade[shade >= 0]]
        chart.canvas.inks[shade >= 0] = HEAT_INKS[0] + shade[shade >= 0]

    key = [(" low ", Ink.MUTED), *zip(_SHADES.tolist(), HEAT_INKS, strict=True)]
    name = f"{surface.y_name} ↑ against {surface.x_name} →"
    return Picture(f"{title or 'Grid'}: {name}", draw, [*key, (" high ", Ink.MUTED)], 34, 9)


def _nearest(grid: Floats, scale: Scale, cells: int) -> list[int]:
    centres = scale.low + (np.arange(cells) + 0.5) / max(cells, 1) * (scale.high - scale.low)
    return [round(place) for place in np.interp(centres, grid, np.arange(len(grid)))]


def pairs(
    run: Snapshot, first: int, second: int, title: str = "", beside: Sequence[Snapshot] = ()
) -> Picture:
    """The runs `beside` it share its axes. A parameter that is drawn in logs goes upright."""
    assert run.posterior
    names, draws = run.posterior.names, run.posterior.draws
    diverged = _divergent(run)
    x, y = (_axis([_some(other, names[c]) for other in beside or [run]]) for c in (first, second))
    if isinstance(x, LogScale) and not isinstance(y, LogScale):
        x, y, first, second = y, x, second, first

    def draw(sheet: Sheet) -> None:
        across, up = _placed(x, _some(run, names[first])), _placed(y, _some(run, names[second]))
        chart = Chart.with_axes(sheet, x, y)
        count = 3 * chart.width * chart.height
        stride = max(len(across) // max(count, 1), 1) | 1
        chart.points(across[::stride], up[::stride], Ink.ACCENT)
        spots = [draws[diverged[0], diverged[1], c] for c in (first, second)]
        chart.marks(_placed(x, spots[0]), _placed(y, spots[1]), "×", Ink.BAD)

    key = legend(("×", Ink.BAD, "divergence")) if len(diverged[0]) else []
    name = f"{names[second]} ↑ against {names[first]} →"
    return Picture(f"{title or 'Pairs'}: {name}", draw, key, 34, 9)


def partner(run: Snapshot, name: str) -> str | None:
    """The parameter along which divergences gather, or else the one most bound up with this."""
    column = column_of(run, name)
    if run.posterior is None or column is None:
        return None
    groups = [g for g in run.posterior.groups if g.role == "unknown"] or run.posterior.groups
    spans = sorted((range(len(run.posterior.names))[group.columns] for group in groups), key=len)
    others = [c for span in spans for c in span[:8] if c != column][:_MOST_CANDIDATES]
    draws = run.posterior.draws
    if not others or not len(draws):
        return None
    some = draws[:: len(draws) // 100 + 1][:, :, [column, *others]].reshape(-1, len(others) + 1)
    diverged = _divergent(run)
    if len(diverged[0]) >= 5:
        spots = draws[diverged[0][:20], diverged[1][:20]][:, [column, *others]]
        lopsided = abs((some[None] < spots[:, None]).mean(axis=(0, 1)) - 0.5)
        if lopsided[0] < 0.25 < lopsided.max():
            return run.posterior.names[others[int(lopsided.argmax()) - 1]]
    order = some.argsort(axis=0, kind="stable").argsort(axis=0) - (len(some) - 1) / 2
    # In a funnel one parameter sets how far the other strays, and they need not be correlated.
    stray = 2 * abs(order) - len(some) / 2
    ties = [order[:, 0] @ order[:, 1:], order[:, 0] @ stray[:, 1:], stray[:, 0] @ order[:, 1:]]
    return run.posterior.names[others[int(np.abs(ties).max(axis=0).argmax())]]


def _some(run: Snapshot, name: str) -> Floats:
    column = column_of(run, name)
    if run.posterior is None or column is None:
        return np.empty(0)
    return pictures.thinned(run.posterior.draws[:, :, column], _MOST_DRAWS).ravel()


def _divergent(run: Snapshot) -> tuple[np.ndarray, ...]:
    """The draws and chains of the first few hundred."""
    if not (run.sampling and run.sampling.divergences and run.posterior):
        return np.nonzero(np.zeros((0, 0)))
    flags = run.sampling.transitions.divergent[: min(len(run.posterior.draws), 100_000)]
    return tuple(places[:400] for places in np.nonzero(flags == 1))


def _axis(samples: Sequence[Floats]) -> Scale:
    """A scale that reaches towards 0 is drawn in logs, where a funnel's neck can be seen."""
    ordered = pictures.finite_sorted(np.concatenate(samples))
    if ordered.size and ordered[0] > 0 and ordered[-1] > 100 * ordered[0]:
        span = Scale.over(pictures.plotted_range(np.log10(ordered)), pad=0.03)
        return LogScale(span.low, span.high)
    return Scale.over(pictures.plotted_range(ordered) if ordered.size else ()).rounded(20)


def _placed(scale: Scale, values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.log10(values) if isinstance(scale, LogScale) else values
