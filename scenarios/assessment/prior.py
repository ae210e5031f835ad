"""What the priors alone say, to set beside a posterior."""

from collections.abc import Callable

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.draws import Draws, tabulate
from bayesdeck.kernel.graph.expression import Expr, symbols_in
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.kernel.simulate import UndrawableError, draw_unknowns
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.assessment.checks import Checker
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.results.snapshot import PriorView

_DRAWS = 4000
_FEWEST_DRAWS = 250
_MOST_NUMBERS = 4_000_000


def prior_view(
    analysis: Analysis, seed: int, breathe: Callable[[], None] = lambda: None
) -> tuple[PriorView, tuple[Finding, ...]]:
    model, rng = analysis.model, stream(seed, Purpose.PRIOR_VIEW)
    count = min(max(_MOST_NUMBERS // max(model.width, 1), _FEWEST_DRAWS), _DRAWS)
    drawn: dict[Expr, Floats] = {}
    undrawn: set[Expr] = set()
    findings = []
    for unknown in model.unknowns:
        breathe()
        if undrawn.isdisjoint(symbols_in(*unknown.prior.arguments)):
            try:
                drawn = draw_unknowns(model, [unknown], drawn, rng, count)
                continue
            except UndrawableError as error:
                problem = f"{error.cause} (line {unknown.line}), and it has no prior check."
                findings.append(
                    Finding("undrawable-prior", Subject.PRIOR, Severity.NOTE, problem, error.remedy)
                )
        undrawn.add(unknown.symbol)
        drawn[unknown.symbol] = np.full((count, unknown.symbol.size), np.nan)

    rows = tabulate(model, drawn, count)
    for variable in model.variables if undrawn else ():
        # A comparison with NaN is a number, and would pass for a draw.
        if not undrawn.isdisjoint(symbols_in(variable.value)):
            rows[:, variable.columns] = np.nan
    reported = rows[:, : model.reported[-1].columns.stop if model.reported else 0]
    needed = symbols_in(*(a for seen in model.observations for a in seen.likelihood.arguments))
    if not undrawn.isdisjoint(needed):
        return PriorView(reported, ()), tuple(findings)
    checker = Checker(analysis, seed, prior=True)
    checker.update(Draws(model, rows[:, None]), breathe)
    return PriorView(reported, checker.results()), (*findings, *checker.findings())
