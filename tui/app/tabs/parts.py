"""Panels that several tabs show. Each function gives none where its subject is missing."""

from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.plots import checks, densities, estimates, joint
from bayesdeck.tui.plots.picture import Panel, Paragraph, Picture, Prose, notice


def about(scene: Scene, least_rows: int = 3) -> list[Panel]:
    text = scene.pane.scenario.about.strip() if scene.pane.scenario else ""
    return (
        [Prose("About", [Paragraph(text)], least_width=50, least_rows=least_rows)] if text else []
    )


def density(scene: Scene) -> Picture:
    if len(scene.runs) > 1:
        return densities.overlaid(scene.runs, scene.place, scene.name, scene.ghost)
    return densities.posterior(scene.run, scene.column, scene.ghost)


def parameters(scene: Scene) -> list[Panel]:
    return [estimates.parameter_table(scene.run, scene.order, scene.column, scene.order_note)]


def questions(scene: Scene) -> list[Panel]:
    return [estimates.questions(scene.run, scene.ghost)] if scene.run.asks else []


def forest(scene: Scene) -> list[Panel]:
    if scene.posterior and scene.posterior.summary and scene.group:
        return [estimates.forest(scene.posterior, scene.group, scene.column)]
    return []


def shrinkage(scene: Scene) -> list[Panel]:
    every = scene.posterior.shrinkage if scene.posterior else ()
    own = [each for each in every if scene.group and each.name == scene.group.name]
    return [estimates.shrinkage(each) for each in (own or every)[:1]]


def pairs(scene: Scene, run: Snapshot, title: str = "") -> list[Panel]:
    if run.posterior and run.posterior.surface and not scene.pane.partner:
        return [joint.heat_map(run.posterior.surface, title)]
    column = densities.column_of(run, scene.name)
    if column is None:
        return []
    partner = densities.column_of(run, scene.pane.partner or "")
    if partner is None or partner == column:
        partner = joint.partner(run, column)
    return [] if partner is None else [joint.pairs(run, column, partner, title)]


def predictive(run: Snapshot, title: str = "") -> list[Panel]:
    return [each for outcome in run.checks[:4] for each in checks.outcome_pictures(outcome, title)]


def awaited(scene: Scene, part: str, title: str) -> Picture:
    """Stands for an assessment, and asks for it."""
    revision = scene.revision
    assert revision
    revision.assess(part)
    if part in revision.refused:
        return notice(title, revision.refused[part])
    if revision.stopped:
        return notice(title, "The run was stopped. Run it again to see this.")
    if not revision.complete:
        return notice(title, "This follows when the run ends.")
    return notice(title, "Working it out…" if revision.busy else "This run gives none.")
