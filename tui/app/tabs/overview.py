"""The first tab: whatever best tells how this kind of run went."""

from collections.abc import Callable

from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.app.tabs import parts
from bayesdeck.tui.plots import checks, convergence, densities, estimates, traces, variants
from bayesdeck.tui.plots.picture import Panel, notice
from bayesdeck.tui.widgets.grid import Rows

# Lines of room from which every variant gets a picture of its own.
_ROOMY = 26
_SMALLEST = 24


def overview(scene: Scene) -> Rows:
    run, several = scene.run, len(scene.runs) > 1
    table = [variants.variant_table(scene.runs, scene.place, scene.name)] if several else []
    side_by_side = _side_by_side(scene) if several and scene.height >= _ROOMY else []
    chains = [convergence.chain_table(run, scene.column)] if run.sampling else []
    if side_by_side:
        first = [side_by_side, [parts.density(scene), *(_checks(scene) or parts.questions(scene))]]
        rest = [chains + parts.predictive(run)[:1] * bool(chains), parts.parameters(scene)]
        return [*first, [*table], parts.about(scene), *rest, parts.questions(scene)]
    if run.sampling:
        top = [traces.trace(run, scene.column), parts.density(scene)]
        second = [*chains, *_checks(scene)]
        if scene.width >= 150:
            top += parts.predictive(run)[:1]
    else:
        top = [parts.density(scene), *(_telling(scene, run, "") or parts.predictive(run))[:1]]
        second = [*table] or _checks(scene)
        table = []
    last = [*parts.parameters(scene), *parts.questions(scene)]
    unchained = _checks(scene) if several and not run.sampling else []
    return [top, second, [*table], last, parts.about(scene), unchained]


def _checks(scene: Scene) -> list[Panel]:
    title = "Prior checks" if scene.run.method == "prior" else "Predictive checks"
    if listed := checks.listed(scene.run.checks):
        table = checks.check_table(title, listed)
        table.most_rows = 6
        return [table]
    if scene.done or not scene.pane.scenario or scene.pane.scenario.checks == ():
        return []
    waiting = notice(title, "Replicates follow the first kept draws.")
    waiting.least_width = 44
    return [waiting]


def _telling(scene: Scene, run: Snapshot, title: str) -> list[Panel]:
    """The picture that sets one variant apart from the others."""
    return _kind(scene)(run, title)[:1]


def _kind(scene: Scene) -> Callable[[Snapshot, str], list[Panel]]:
    runs = scene.runs
    posteriors = [run.posterior for run in runs if run.posterior]

    def shrinkage(run: Snapshot, title: str) -> list[Panel]:
        every = run.posterior.shrinkage if run.posterior else ()
        return [estimates.shrinkage(each, title) for each in every]

    def trace(run: Snapshot, title: str) -> list[Panel]:
        column = densities.column_of(run, scene.name)
        if run.sampling is None or column is None:
            return []
        return [traces.trace(run, column, f"{title}: {scene.name}" if title else "")]

    diverged = any(run.sampling and run.sampling.divergences for run in runs)
    if any(p.surface for p in posteriors) or (diverged and len(posteriors[0].names) > 1):
        return lambda run, title: parts.pairs(scene, run, title)
    if any(each.truth is not None for p in posteriors for each in p.shrinkage):
        return shrinkage
    misfit = {any(c.flagged for seen in run.checks for c in seen.checks) for run in runs}
    sound = all(run.trusted for run in runs)
    if scene.run.method == "prior" or (len(misfit) > 1 and sound):
        return parts.predictive
    return trace


def _side_by_side(scene: Scene) -> list[Panel]:
    kind, most = _kind(scene), max(scene.width // _SMALLEST, 1) + 2
    first = max(min(scene.place - most // 2, len(scene.runs) - most), 0)
    panels = [
        panel
        for place, run in list(enumerate(scene.runs))[first : first + most]
        for panel in kind(run, f"{place + 1} {run.variant}")[:1]
    ]
    for panel in panels:
        panel.least_width = min(_SMALLEST, scene.width // len(panels))
    return panels


def calibration(scene: Scene) -> Rows:
    study, run = scene.run.calibration, scene.run
    chosen = variants.covered(run, scene.pane.parameter)
    if study is None or chosen is None:
        return [[notice("Calibration", "Waiting for the first simulations.")], parts.about(scene)]
    tables: Rows = []
    if len(scene.runs) > 1:
        tables.append([variants.coverage_by_variant(scene.runs, scene.place, chosen.name)])
    if len(study.parameters) > 1 or not tables:
        tables.append([variants.coverage_by_parameter(study.parameters, chosen)])
    ranks = variants.truth_ranks(chosen, run.variant)
    ranks.title += f" · {study.done:,} of {study.reps:,} fits, {study.failed:,} failed"
    return [row for row in ([ranks], *tables, parts.about(scene)) if row]
