"""Panels that several tabs show. Each function gives none where its subject is missing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.plots import checks, densities, estimates, joint, variants
from bayesdeck.tui.plots.picture import Panel, Paragraph, Picture, Prose, notice


def about(scene: Scene, least_rows: int = 8) -> list[Panel]:
    text = scene.pane.scenario.about.strip() if scene.pane.scenario else ""
    return (
        [Prose("About", [Paragraph(text)], least_width=50, least_rows=least_rows)] if text else []
    )


def density(scene: Scene, column: int | None = None, *, alone: bool = False) -> Picture:
    assert scene.posterior
    column = scene.column if column is None else column
    name = scene.posterior.names[column]
    if len(scene.runs) > 1 and not alone:
        return densities.overlaid(scene.runs, scene.place, name, scene.ghost, _limits(scene, name))
    return densities.posterior(scene.run, column, scene.ghost, _limits(scene, name))


def _limits(scene: Scene, name: str) -> list[float]:
    """The numbers that questions such as P(b < 0) hold a parameter against."""
    variants = scene.revision.scenario.runs if scene.revision and scene.revision.scenario else ()
    values = variants[scene.place].values if scene.place < len(variants) else {}
    limits = []
    for text in islice(scene.run.asks, 20):
        asked = re.fullmatch(rf"P\({re.escape(name)}\s*[<>]=?\s*(\S+)\)", text)
        with suppress(ValueError):
            limits += [float(str(values.get(asked[1], asked[1])))] if asked else []
    return limits


def parameters(scene: Scene) -> list[Panel]:
    return [estimates.parameter_table(scene.run, scene.order, scene.column, scene.order_note)]


def by_variant(scene: Scene) -> list[Panel]:
    rows = max(scene.height - 17, scene.height - 10 if scene.height < 20 else 5)
    several = len(scene.runs) > 1
    return [variants.variant_table(scene.runs, scene.place, scene.name, rows)] if several else []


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


def pairs(
    scene: Scene, run: Snapshot, title: str = "", beside: Sequence[Snapshot] = ()
) -> list[Panel]:
    if run.posterior and run.posterior.surface and not scene.pane.partner:
        return [joint.heat_map(run.posterior.surface, title)]
    name = scene.pane.partner
    if name is None or name == scene.name or densities.column_of(run, name) is None:
        # Side by side, all show the pair that tells most about the one in trouble.
        guide = next((other for other in beside if other.sampling and not other.trusted), run)
        name = joint.partner(guide, scene.name)
    first, second = densities.column_of(run, scene.name), densities.column_of(run, name or "")
    if first is None or second is None or not (run.posterior and len(run.posterior.draws)):
        return []
    return [joint.pairs(run, first, second, title, beside)]


def predictive(run: Snapshot) -> list[Panel]:
    return [picture for outcome in run.checks[:4] for picture in checks.outcome_pictures(outcome)]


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
