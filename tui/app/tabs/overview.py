"""The first tab: whatever best tells how this kind of run went."""

from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.app.tabs import parts
from bayesdeck.tui.app.tabs.multiples import side_by_side
from bayesdeck.tui.plots import checks, convergence, traces, variants
from bayesdeck.tui.plots.picture import Panel, notice
from bayesdeck.tui.widgets.grid import Rows

# Lines of room from which every variant gets a picture of its own.
_ROOMY = 26


def overview(scene: Scene) -> Rows:
    run, table = scene.run, parts.by_variant(scene)
    chains: list[Panel] = [convergence.chain_table(run, scene.column)] if run.sampling else []
    trace: list[Panel] = [traces.trace(run, scene.column)] if run.sampling else []
    numbers = [*parts.questions(scene), *parts.parameters(scene)]
    multiples, of_traces = side_by_side(scene) if table else ([], False)
    if multiples and (scene.height >= _ROOMY or not run.sampling):
        # Where only one fits beside the checks, the trace does: the table holds the intervals.
        plots = [*([] if of_traces else trace), parts.density(scene)]
        fitting = 2 if scene.width >= 120 else 1
        middle = [*plots[:fitting], *_most_telling(scene)]
        upper = [middle, table] if scene.height >= _ROOMY else [table, middle]
        return [multiples, *upper, parts.about(scene), plots[fitting:] + chains, numbers]
    outcome = parts.predictive(run)[:1]
    forest = parts.forest(scene) if scene.group and len(scene.group.labels) <= 24 else []
    if scene.width >= 160:
        numbers, forest = numbers + parts.forest(scene), []
    if run.sampling:
        top = [*trace, parts.density(scene), *outcome * (scene.width >= 120)]
        return [
            top,
            chains + _checks(scene),
            table,
            numbers,
            forest,
            parts.about(scene),
        ]
    surface = parts.pairs(scene, run) if scene.posterior and scene.posterior.surface else []
    top = [parts.density(scene), *(surface or outcome)]
    if table:
        return [top, table, parts.about(scene), numbers, _checks(scene)]
    return [top, numbers, _checks(scene), forest, parts.about(scene)]


def _most_telling(scene: Scene) -> list[Panel]:
    """What stands beside the variants' densities."""
    run = scene.run
    if all(other.trusted for other in scene.runs) and len({(*r.asks,) for r in scene.runs}) > 1:
        return [variants.questions_by_variant(scene.runs)]
    passed = not any(check.flagged for outcome in run.checks for check in outcome.checks)
    overlay = run.checks[0].overlay if run.checks and passed and run.method != "prior" else None
    if overlay and checks.mean_misleads(overlay) > 0.5:
        return parts.predictive(run)[:1]
    return (_checks(scene) if run.method != "prior" else []) or parts.questions(scene)


def _checks(scene: Scene) -> list[Panel]:
    title = "Prior checks" if scene.run.method == "prior" else "Predictive checks"
    if listed := checks.listed(scene.run.checks):
        table = checks.check_table(title, listed)
        table.most_rows = max(6, scene.height // 6)
        return [table]
    if scene.done or not scene.pane.scenario or scene.pane.scenario.checks == ():
        return []
    waiting = notice(title, "Replicates follow the first kept draws.")
    waiting.least_width = 44
    return [waiting]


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
    if len(scene.runs) > 1 and scene.height < _ROOMY:
        return [*tables, [ranks], parts.about(scene)]
    return [[ranks], *tables, parts.about(scene)]
