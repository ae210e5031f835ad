"""A finished fit, as assessments and exports take it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.scenarios.results.findings import Finding, Severity

if TYPE_CHECKING:
    from bayesdeck.scenarios.analysis import Analysis
    from bayesdeck.scenarios.run.solution import Solution


@dataclass(frozen=True, eq=False)
class Fit:
    analysis: Analysis
    # None at all where no chain could start.
    draws: Draws
    method: str
    # On the computation.
    findings: tuple[Finding, ...] = ()
    # From a method with no chains.
    solution: Solution | None = None

    @property
    def trusted(self) -> bool:
        failed = any(finding.severity is Severity.FAILURE for finding in self.findings)
        return not failed and (self.solution is None or self.solution.trusted)
