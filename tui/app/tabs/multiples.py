"""One small picture for each variant, of the kind that best sets them apart."""

from collections.abc import Callable, Sequence

from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.app.tabs import parts
from bayesdeck.tui.plots import checks, estimates, traces
from bayesdeck.tui.plots.densities import column_of
from bayesdeck.tui.plots.picture import Panel
from bayesdeck.tui.plots.scale import Scale

_NARROWEST = 18
# From the runs in view, one of them and its title.
_Kind = Callable[[Scene, Sequence[Snapshot], Snapshot, str], Sequence[Panel]]


def side_by_side(scene: Scene) -> tuple[list[Panel], bool]:
    """The pictures, and whether they are traces."""
    kind = _kind(scene)
    most = max(scene.width // (_NARROWEST if kind is _trace else 24), 1)
    first = max(min(scene.place - most // 2, len(scene.runs) - most), 0)
    runs = scene.runs[first : first + most]
    titled = ((run, f"{place} {run.variant}") for place, run in enumerate(runs, first + 1))
    panels = [panel for run, title in titled for panel in kind(scene, runs, run, title)[:1]]
    for panel in panels:
        panel.least_width = scene.width // len(panels)
    return panels, kind is _trace


def _kind(scene: Scene) -> _Kind:
    runs = scene.runs
    posteriors = [run.posterior for run in runs if run.posterior]
    if any(posterior.surface for posterior in posteriors):
        return _pairs
    if scene.run.method == "prior":
        return _predictive
    if not (scene.revision and scene.revision.result.finished):
        return _trace
    attempts = [attempt for run in runs if run.sampling for attempt in run.sampling.attempts]
    diverged = any(attempt.divergences for attempt in attempts)
    sound = all(run.trusted for run in runs)
    if diverged and not sound and len(posteriors[0].names) > 1:
        return _pairs
    if any(each.truth is not None for posterior in posteriors for each in posterior.shrinkage):
        return _shrinkage
    misfit = {any(c.flagged for outcome in run.checks for c in outcome.checks) for run in runs}
    return _predictive if sound and len(misfit) > 1 else _trace


def _pairs(scene: Scene, runs: Sequence[Snapshot], run: Snapshot, title: str) -> Sequence[Panel]:
    return parts.pairs(scene, run, title, runs)


def _shrinkage(scene: Scene, runs: Sequence[Snapshot], run: Snapshot, title: str) -> list[Panel]:
    return (
        [estimates.shrinkage(each, title) for each in run.posterior.shrinkage]
        if run.posterior
        else []
    )


def _predictive(
    scene: Scene, runs: Sequence[Snapshot], run: Snapshot, title: str
) -> Sequence[Panel]:
    overlays = (outcome.overlay for other in runs for outcome in other.checks[:1])
    x = Scale.over(*(overlay.x for overlay in overlays if overlay))
    pictures = checks.outcome_pictures(run.checks[0], x) if run.checks else []
    for picture in pictures:
        picture.title = f"{title}: {run.checks[0].name}"
    return pictures


def _trace(scene: Scene, runs: Sequence[Snapshot], run: Snapshot, title: str) -> list[Panel]:
    columns = {other: column_of(other, scene.name) for other in runs if other.sampling}
    if (column := columns.get(run)) is None:
        return []
    spans = [
        traces.span(other, place)
        for other, place in columns.items()
        if place is not None and other.posterior and len(other.posterior.draws)
    ]
    shared = Scale.over([(span.low, span.high) for span in spans]) if spans else None
    return [traces.trace(run, column, title, shared)]
