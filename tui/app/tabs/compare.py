"""Variants, revisions and other open scenarios, side by side."""

from collections.abc import Iterator

from bayesdeck.scenarios.assessment.compare import compare as ranked
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.assessment import Loo
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.app.tabs import parts
from bayesdeck.tui.app.tabs.start import revisions
from bayesdeck.tui.commands.revision import Revision
from bayesdeck.tui.plots import assessment
from bayesdeck.tui.plots.picture import Panel, Paragraph, Prose
from bayesdeck.tui.plots.sheet import Ink
from bayesdeck.tui.report import figures
from bayesdeck.tui.widgets.grid import Rows

_TITLE = "Predictive accuracy"
_LONGEST_CHANGE = 18
_ALONE = (
    "There is one model so far. Edit it or turn a knob, add variants, or run another scenario on "
    "the same data: each is then ranked here by how well it predicts rows that it has not seen."
)


def compare(scene: Scene) -> Rows:
    history = revisions(scene) if len(scene.pane.revisions) > 1 else []
    ranking, verdict = _ranking(scene)
    top: Rows = [[parts.density(scene), verdict]]
    if scene.height >= 26 or not ranking:
        # As many parameters as there is room for, from the chosen one on.
        first = int((scene.order == scene.column).argmax()) if len(scene.order) else 0
        columns = [scene.column, *scene.order[first + 1 :][:5].tolist()]
        most = max(scene.width // 36, 1) * (1 + (scene.height >= 40))
        top = [[parts.density(scene, column) for column in columns[:most]], [verdict]]
    return [*top, ranking, parts.by_variant(scene), history]


def _entrants(scene: Scene) -> Iterator[tuple[str, Revision, Snapshot]]:
    shown, pane = scene.revision, scene.pane
    assert shown
    earlier = [r for r in pane.revisions if r is not shown and r.complete]
    for run in scene.runs:
        yield run.variant or (_name(shown) if earlier else pane.name), shown, run
    for revision in earlier:
        run = revision.result.runs[min(scene.place, len(revision.result.runs) - 1)]
        yield _name(revision), revision, run
    data = pane.scenario and pane.scenario.data and pane.scenario.data.resolve()
    for other in scene.panes:
        file = other.scenario and other.scenario.data
        if other is not pane and file and (last := other.revision) and file.resolve() == data:
            for run in last.result.runs if last.complete else ():
                yield f"{other.name} {run.variant}".strip(), last, run


def _name(revision: Revision) -> str:
    """Short, since the list of revisions has the whole label. A knob keeps its value."""
    change = revision.label.partition(": ")[0]
    knob, equals, value = change.partition(" = ")
    ending = equals + figures.shortened(value, _LONGEST_CHANGE // 2)
    return f"#{revision.number} {figures.shortened(knob, _LONGEST_CHANGE - len(ending))}{ending}"


def _ranking(scene: Scene) -> tuple[list[Panel], Panel]:
    entrants = list(_entrants(scene))
    if len(entrants) < 2 or scene.run.method == "prior":
        text = _ALONE if len(entrants) < 2 else "Draws from priors have no fit to compare."
        return [], Prose(_TITLE, [Paragraph(text, Ink.MUTED)])
    for _, revision, _ in entrants:
        revision.assess("loo")
    if scene.run.loo is None:
        return [], parts.awaited(scene, "loo", _TITLE)
    own = (entrants[scene.place][0], scene.run.loo)
    models: list[tuple[str, Loo]] = []
    left_out: dict[str, list[str]] = {}
    for name, revision, run in entrants:
        if not run.trusted:
            left_out.setdefault("the computation is not trusted.", []).append(name)
        elif run.loo is None:
            reason = "still being scored." if revision.busy else "no score was taken."
            left_out.setdefault(reason, []).append(name)
        else:
            try:
                ranked([own, (name, run.loo)])
                models.append((name, run.loo))
            except InputError:
                left_out.setdefault("fitted to other rows or values.", []).append(name)
    comparison = ranked(models) if len(models) > 1 else None
    told = [Paragraph(comparison.verdict if comparison else "No two fits can be compared.")]
    told += [
        Paragraph(f"Not {', '.join(names)}: {why}", Ink.MUTED) for why, names in left_out.items()
    ]
    return [assessment.ranking(comparison)] if comparison else [], Prose(_TITLE, told)
