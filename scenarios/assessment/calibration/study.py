"""One simulated experiment after another: draw a truth, simulate data, and fit them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats
from bayesdeck.kernel.diagnostics.convergence import summarise
from bayesdeck.kernel.distributions.wrappers import Censored
from bayesdeck.kernel.graph.expression import data, symbols_in
from bayesdeck.kernel.graph.model import Model, Observation
from bayesdeck.kernel.predictive.replicates import Replicates, Replication
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.kernel.simulate import UndrawableError, prior_draws
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.files.statements import replaced
from bayesdeck.scenarios.run import fitting
from bayesdeck.scenarios.run.fit import Fit
from bayesdeck.scenarios.scenario import CalibrationSettings, Scenario

# Draws that the truth is ranked among. No more than the ESS, as neighbours in a chain rank alike.
_MOST_RANKED = 99
_FEWEST_RANKED = 9


@dataclass(frozen=True, eq=False)
class Trial:
    """One experiment. The arrays have a place for each of `Study.names`."""

    method: str
    # Why its fit failed; empty if it did not.
    failure: str
    covered: Flags
    # The truth's rank as a share: uniform on (0, 1) for a right posterior, and NaN with no fit.
    rank: Floats


class Study:
    def __init__(self, scenario: Scenario) -> None:
        settings = scenario.calibration or CalibrationSettings()
        scenario = replace(scenario, calibration=settings, prior=False, ask=(), checks=())
        self.analysis = analyse(scenario)
        self.model = self.generating = self.analysis.model
        if settings.truth:
            stated = replace(scenario, model=replaced(scenario.model, settings.truth))
            self.generating = analyse(stated).model
            if _shapes(self.generating) != _shapes(self.model):
                raise settings.truth.error(
                    "The truth must generate the same outcomes, on the same rows, as the model.",
                    "Give it only priors, or observe lines that the model has too.",
                )
        self.own_prior = not settings.truth or stated.model.text == scenario.model.text
        self._replications = [Replication(seen) for seen in self.generating.observations]
        true_columns, own_columns = self._drawable_columns(), _columns(self.model)
        self.names = [name for name in own_columns if name in true_columns]
        if not self.names:
            raise InputError("There is no unknown to calibrate.", "Give the model one, with ~.")
        self._true = [true_columns[name] for name in self.names]
        self._own = [own_columns[name] for name in self.names]

    def trial(self, number: int, breathe: Callable[[], None] = lambda: None) -> Trial:
        """The same on any machine and in any order, as its random numbers follow from `number`."""
        rng = stream(self.analysis.scenario.sampler.seed, Purpose.CALIBRATION, number)
        truth = prior_draws(self.generating, rng, 1)
        simulated = [each.draw(rng, truth.bindings(), 1) for each in self._replications]
        observations = tuple(map(_recorded, self.model.observations, simulated))
        if not all(map(_is_possible, observations)):
            return self._failed("The simulated data held values that the model cannot fit.")
        model = replace(self.model, observations=observations)
        try:
            fit = fitting.fit(self.analysis, model, int(rng.integers(2**31)), breathe=breathe)
        except InputError as error:
            return self._failed(error.cause)
        if not fit.draws.count:
            return self._failed(_why_untrusted(fit))
        return self._judged(fit, truth.values[0, 0, self._true], rng)

    def _judged(self, fit: Fit, truth: Floats, rng: np.random.Generator) -> Trial:
        values = fit.draws.values[..., self._own]
        if fit.solution:
            lower, upper = fit.solution.summary.lower, fit.solution.summary.upper
            lower, upper, count = lower[self._own], upper[self._own], _MOST_RANKED
        else:
            summary = summarise(values)
            lower, upper = summary.lower, summary.upper
            count = int(np.fmin.reduce(summary.ess_bulk, initial=_MOST_RANKED))
        count = min(max(count, _FEWEST_RANKED), fit.draws.count)
        # Chain after chain, so that even spacing puts the draws as far apart as they can be.
        chain, draw = np.divmod(np.arange(count) * fit.draws.count // count, len(values))
        thinned = values[draw, chain]
        below, tied = (thinned < truth).sum(axis=0), (thinned == truth).sum(axis=0)
        rank = (below + rng.random(len(truth)) * (tied + 1)) / (count + 1)
        failure = "" if fit.trusted else _why_untrusted(fit)
        return Trial(fit.method, failure, (lower <= truth) & (truth <= upper), rank)

    def _failed(self, why: str) -> Trial:
        size = len(self.names)
        return Trial("", why, np.zeros(size, dtype=np.bool_), np.full(size, np.nan))

    def _drawable_columns(self) -> dict[str, int]:
        """Those with a true value: a quantity of outcomes that were never observed has none."""
        try:
            values = prior_draws(self.generating, np.random.default_rng(0), 20).values
        except UndrawableError as error:
            raise InputError(
                f"{error.cause}.",
                f"{error.remedy} Or state one for the truth alone, in calibration.truth.",
                Place(self.analysis.scenario.model.start.file, error.unknown.line),
            ) from None
        absent = np.asarray(np.isnan(values).all(axis=(0, 1)))
        return {name: at for name, at in _columns(self.generating).items() if not absent[at]}


def _why_untrusted(fit: Fit) -> str:
    return fit.findings[0].problem if fit.findings else "It could not be trusted."


def _columns(model: Model) -> dict[str, int]:
    return {
        name: column
        for variable in model.reported
        if symbols_in(variable.value)
        for column, name in enumerate(variable.names(), variable.columns.start)
    }


def _shapes(model: Model) -> list[tuple[str, int]]:
    return [(seen.name, seen.outcome.size) for seen in model.observations]


def _recorded(seen: Observation, simulated: Replicates) -> Observation:
    axis, likelihood = seen.outcome.axis, seen.likelihood
    values, uncensored = (
        rows[0] if axis else rows[0, 0] for rows in (simulated.values, simulated.uncensored)
    )
    if isinstance(likelihood, Censored):
        right = None if likelihood.right is None else data(uncensored > values, axis)
        left = None if likelihood.left is None else data(uncensored < values, axis)
        likelihood = Censored(likelihood.part, right, left)
    return replace(seen, outcome=data(values, axis), likelihood=likelihood)


def _is_possible(seen: Observation) -> bool:
    supported = seen.likelihood.supports(seen.outcome)
    finite = np.isfinite(seen.outcome.value).all()
    return bool(finite and (not supported.is_constant or supported.value.all()))
