"""What the tabs draw on: one pane's result at one moment, and what is chosen in it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from bayesdeck.kernel.arrays import Indices
from bayesdeck.scenarios.results.posterior import Group, Posterior
from bayesdeck.scenarios.results.snapshot import Snapshot, Stage
from bayesdeck.scenarios.results.thresholds import shortfall
from bayesdeck.tui.commands import Pane
from bayesdeck.tui.plots.densities import column_of

ORDER_WORDS = {
    "worst": "worst first",
    "model": "in the model's order",
    "name": "by name",
    "mean": "by mean",
    "sd": "by sd",
    "rhat": "by R-hat",
    "ess": "by ESS",
}


class Scene:
    def __init__(self, pane: Pane, panes: Sequence[Pane], width: int, height: int) -> None:
        self.pane, self.panes, self.width, self.height = pane, panes, width, height
        self.revision = pane.shown
        self.runs = self.revision.result.runs if self.revision else ()
        self.place = max(min(pane.variant, len(self.runs) - 1), 0)
        self.run = self.runs[self.place] if self.runs else Snapshot()
        self.posterior = (
            self.run.posterior if self.run.posterior and self.run.posterior.names else None
        )
        self.done = self.run.progress.stage in (Stage.DONE, Stage.STOPPED)

    @cached_property
    def ghost(self) -> Snapshot | None:
        """The same variant before the last change. A swept value renames it, so places count."""
        before = self.pane.ghost.result.runs if self.pane.ghost else ()
        same = (run for run in before if run.variant == self.run.variant)
        return before[self.place] if len(before) == len(self.runs) > 0 else next(same, None)

    @cached_property
    def order(self) -> Indices:
        """The columns that the parameter table lists."""
        if self.posterior is None:
            return np.empty(0, dtype=np.int64)
        # Rows that changed places while draws arrive could not be read.
        order = "model" if self.pane.order == "worst" and not self.done else self.pane.order
        return _ordered(self.posterior, order, self.pane.filter.casefold())

    @cached_property
    def column(self) -> int:
        chosen = column_of(self.run, self.pane.parameter or "")
        if chosen is not None and (not self.pane.filter or chosen in self.order):
            return chosen
        if self.pane.order == "worst" and not self.pane.filter and self.run.trusted:
            # What fails in another variant is what this one is there to be compared on.
            for run in self.runs:
                if (
                    run.posterior
                    and run.sampling
                    and run.progress.stage is Stage.DONE
                    and not run.trusted
                ):
                    name = run.posterior.names[_ordered(run.posterior, "worst", "")[0]]
                    if (column := column_of(self.run, name)) is not None:
                        return column
        return int(self.order[0]) if len(self.order) else 0

    @property
    def name(self) -> str:
        return self.posterior.names[self.column] if self.posterior else ""

    @property
    def group(self) -> Group | None:
        """The chosen parameter's if it has labels, or else the first that has."""
        groups = [g for g in self.posterior.groups if len(g.labels) > 1] if self.posterior else []
        own = (g for g in groups if g.columns.start <= self.column < g.columns.stop)
        return next(own, groups[0] if groups else None)

    @property
    def order_note(self) -> str:
        words = ORDER_WORDS[self.pane.order]
        return f"{words}, holding “{self.pane.filter}”" if self.pane.filter else words


@lru_cache(maxsize=4)
def _ordered(posterior: Posterior, order: str, wanted: str) -> Indices:
    names, summary = posterior.names, posterior.summary
    # Single unknowns come before long vectors, which would bury them.
    spans = sorted(posterior.groups, key=lambda group: len(group.labels) > 12)
    every = np.arange(len(names))
    columns = np.concatenate([every[group.columns] for group in spans]) if spans else every
    if wanted:
        columns = columns[[wanted in names[column].casefold() for column in columns.tolist()]]
    if order == "name":
        return np.array(sorted(columns.tolist(), key=lambda c: names[c].casefold()), dtype=np.int64)
    if summary is None or order == "model":
        return columns
    ess = np.minimum(summary.ess_bulk, summary.ess_tail)
    # All that pass are equal, and keep the model's order.
    failing = np.maximum(shortfall(summary, posterior.draws.shape[1]), 1)
    keys = {"worst": -failing, "mean": -summary.mean, "sd": -summary.sd, "rhat": -summary.rhat}
    return columns[np.argsort(keys.get(order, ess)[columns], kind="stable")]
