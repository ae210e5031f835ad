"""The posterior from a method with no chains."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.convergence import summarise_independent
from bayesdeck.kernel.diagnostics.summary import Summary
from bayesdeck.kernel.direct.posterior import DirectPosterior, HeatMap, Marginal
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.model import Variable
from bayesdeck.scenarios.results.findings import Finding, Severity
from bayesdeck.scenarios.results.posterior import Curve, ExactAnswer, Surface

# A longer vector has its exact figures in the summary, but no curves.
_MOST_CURVES = 1000
_QUANTILES = ("lower", "median", "upper")
_MOMENTS = ("mean", "sd", "mcse_mean")


@dataclass(frozen=True, eq=False)
class Solution:
    method: str
    posterior: DirectPosterior
    # Independent, as one chain.
    draws: Draws
    findings: tuple[Finding, ...] = ()
    heat_map: Callable[[], HeatMap | None] = lambda: None

    @property
    def trusted(self) -> bool:
        return all(finding.severity is not Severity.FAILURE for finding in self.findings)

    @cached_property
    @np.errstate(all="ignore")
    def summary(self) -> Summary:
        """For every column of the draws. Where no figure is exact, it is taken from them."""
        width = self.draws.model.width
        columns = {field.name: np.full(width, np.nan) for field in fields(Summary)}
        for variable in self.draws.model.variables:
            marginal = self._marginals.get(variable)
            figures = _figures(marginal) if marginal else {}
            gaps = {name: np.isnan(figures.get(name, np.nan)) for name in _QUANTILES}
            # An unknown's moments are missing only where they may not exist.
            if not (marginal and variable.value.op == "symbol"):
                missing = np.isnan(marginal.mean + marginal.sd if marginal else np.nan)
                gaps |= dict.fromkeys(_MOMENTS, missing)
            if any(gap.any() for gap in gaps.values()):
                drawn = vars(summarise_independent(self.draws.values[..., variable.columns]))
                for name, gap in gaps.items():
                    figures[name] = np.where(gap, drawn[name], figures.get(name, np.nan))
            for name, figure in figures.items():
                columns[name][variable.columns] = figure
        return Summary(**columns)

    @cached_property
    @np.errstate(all="ignore")
    def exact(self) -> dict[str, ExactAnswer]:
        answers = {}
        for variable, marginal in self._marginals.items():
            if variable not in self.draws.model.reported or variable.value.size > _MOST_CURVES:
                continue
            (x, y), mean, sd = marginal.curves(), marginal.mean, marginal.sd
            weights = self.posterior.prior_weight(variable.value)
            for place, name in enumerate(variable.names()):
                if np.isfinite(y[:, place]).all():
                    answers[name] = ExactAnswer(
                        Curve(x[:, place], y[:, place]),
                        float(mean[place]),
                        float(sd[place]),
                        prior_weight=None if weights is None else float(weights[place]),
                    )
        return answers

    @cached_property
    @np.errstate(all="ignore")
    def surface(self) -> Surface | None:
        heat_map = self.heat_map()
        return heat_map and Surface(*heat_map)

    @np.errstate(all="ignore")
    def exactly(self, kind: str, expression: Expr, q: float | None = None) -> Floats | None:
        """P, E, SD or Q at each of the expression's places; None if only draws can tell."""
        if self.posterior.crowded:
            from bayesdeck.kernel.direct.ends import magnifies

            if magnifies(expression, self.posterior.crowded):
                return np.full(expression.size, np.nan)
        if kind == "P":
            figure = self.posterior.probability(expression)
        elif kind == "E":
            figure = self.posterior.mean(expression)
        elif (marginal := self.posterior.marginal(expression)) is None:
            return None
        else:
            figure = marginal.sd if q is None or kind == "SD" else marginal.quantile(q)
        if figure is None or np.isnan(figure).any():
            return None
        return np.array(np.broadcast_to(figure, expression.size))

    @cached_property
    @np.errstate(all="ignore")
    def _marginals(self) -> dict[Variable, Marginal]:
        found = ((v, self.posterior.marginal(v.value)) for v in self.draws.model.variables)
        return {variable: marginal for variable, marginal in found if marginal}


def _figures(marginal: Marginal) -> dict[str, Floats]:
    lower, median, upper = map(marginal.quantile, (0.025, 0.5, 0.975))
    return {
        "mean": marginal.mean,
        "sd": marginal.sd,
        "lower": lower,
        "median": median,
        "upper": upper,
        "mcse_mean": 0 * np.abs(marginal.mean),
        "mode": marginal.mode,
    }
