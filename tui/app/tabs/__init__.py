"""The panels of each stage of the workflow, row by row, the most telling first."""

from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.app.tabs import compare, overview, stages, start
from bayesdeck.tui.commands import Tab
from bayesdeck.tui.plots.picture import notice
from bayesdeck.tui.widgets.grid import Rows

_TABS = {
    Tab.OVERVIEW: overview.overview,
    Tab.PRIOR: stages.prior,
    Tab.CHAINS: stages.chains,
    Tab.POSTERIOR: stages.posterior,
    Tab.CHECKS: stages.checks,
    Tab.SENSITIVITY: stages.sensitivity,
    Tab.COMPARE: compare.compare,
}


def rows_of(tab: Tab, scene: Scene) -> Rows:
    if scene.pane.is_data:
        return start.data_file(scene)
    if tab is Tab.MODEL:
        return start.model(scene)
    if scene.run.calibration:
        return overview.calibration(scene)
    if scene.posterior is not None:
        return _TABS[tab](scene)
    if scene.pane.text:
        return start.before_results(scene)
    return [
        [notice(tab.title(), "Nothing to show." if scene.pane.problem else "Waiting for draws.")]
    ]
