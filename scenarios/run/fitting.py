"""From a bound model to a fit: the choice of method, and the work before the first draw."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.model import Model
from bayesdeck.kernel.graph.roughness import bounding
from bayesdeck.kernel.samplers import precompile
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.kernel.samplers.workers import Workers
from bayesdeck.kernel.simulate import UndrawableError, prior_draws
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.results.snapshot import Stage
from bayesdeck.scenarios.run import memory
from bayesdeck.scenarios.run.direct import solve
from bayesdeck.scenarios.run.fit import Fit

if TYPE_CHECKING:
    from bayesdeck.kernel.compiler.density import Density
    from bayesdeck.kernel.samplers.survey import Survey
    from bayesdeck.scenarios.run.course import Course

INDEPENDENT_DRAWS = 4000
_WITH_CHAINS = ("nuts", "metropolis", "tempering")
# An improper posterior would take every trajectory to the limit, to no purpose.
_IMPROPER_DEPTH = 6
_QUIET_BATCH = 250
# A random walk needs no gradient, but mixes only in few dimensions.
_MOST_WALKED = 12


def fit(
    analysis: Analysis,
    model: Model | None = None,
    seed: int | None = None,
    breathe: Callable[[], None] = lambda: None,
) -> Fit:
    """Quietly and on one core, with no checks: for refits and simulations."""

    def sleep(seconds: float) -> None:
        time.sleep(seconds)
        breathe()

    fitter = Fitter(analysis, model or analysis.model, seed, Workers(1), sleep)
    course = fitter.without_chains() or fitter.start_chains()
    if isinstance(course, Fit):
        return course
    while not course.finished:
        breathe()
        course.advance(_QUIET_BATCH)
        course.decide()
    return Fit(analysis, course.sampler.draws, course.method, course.findings())


class Fitter:
    def __init__(
        self,
        analysis: Analysis,
        model: Model,
        seed: int | None,
        workers: Workers,
        sleep: Callable[[float], None],
    ) -> None:
        """`sleep` may raise, to stop the work."""
        self._analysis, self._model, self._workers, self._sleep = analysis, model, workers, sleep
        settings = analysis.scenario.sampler
        self._settings = settings if seed is None else replace(settings, seed=seed)
        self.on_stage: Callable[[Stage, str], None] = lambda stage, note: None

    def without_chains(self, count: int | None = None) -> Fit | None:
        """The fit, where independent draws can be had."""
        analysis, model, settings = self._analysis, self._model, self._settings
        prior = analysis.scenario.prior or not model.observations
        if settings.method in _WITH_CHAINS and model.sampled and not prior:
            return None
        count = count or (settings.chains * settings.draws if settings.draws else INDEPENDENT_DRAWS)
        memory.require_room(count, model.width)
        forward = prior or not model.sampled
        method = "auto" if forward else settings.method
        solution = solve(analysis, model, method, settings.seed, count, lambda: self._sleep(0))
        if solution is not None:
            label = "prior" if prior else solution.method
            return Fit(analysis, solution.draws, label, tuple(solution.findings), solution)
        if not forward:
            return None
        try:
            draws = prior_draws(model, stream(settings.seed, Purpose.PRIOR), count)
        except UndrawableError as error:
            place = Place(analysis.scenario.model.start.file, error.unknown.line)
            raise InputError(f"{error.cause}.", error.remedy, place) from None
        return Fit(analysis, draws, "prior" if prior else "exact")

    def start_chains(self) -> Course | Fit:
        """Chains that are ready to warm up, or a fit with no draws that says why there are none."""
        wanted, model = self._settings, self._model
        memory.require_room(wanted.chains * (wanted.draws or 1), model.width)
        method: str = "nuts" if wanted.method == "auto" else wanted.method
        first_time = precompile.start(precompile.SEARCH, method)
        self.on_stage(Stage.COMPILING, "the model")

        # These import numba, which a run with no chains never needs.
        from bayesdeck.kernel.compiler.density import Density
        from bayesdeck.kernel.samplers.chains import Settings
        from bayesdeck.kernel.samplers.sampler import BadStartError, Sampler, search
        from bayesdeck.kernel.samplers.starts import NoStartError
        from bayesdeck.scenarios.results.findings import failure
        from bayesdeck.scenarios.run.course import Course, run_off
        from bayesdeck.scenarios.run.starts import given_starts, why_impossible

        given = given_starts(self._analysis.scenario, model)
        # A step that the user chose is meant for the model as written.
        as_written = method == "metropolis" and wanted.step and wanted.centring == "auto"
        density = Density(model, "centred" if as_written else wanted.centring)
        settings = Settings(
            wanted.chains, wanted.seed, wanted.step, wanted.metric, wanted.max_depth
        )
        if first_time:
            self.on_stage(Stage.COMPILING, "the sampler, this once")
        self._load(precompile.SEARCH, method)
        self.on_stage(Stage.SEARCHING, "")
        try:
            survey = search(density, settings, self._workers, lambda: self._sleep(0))
            if wanted.method == "auto" and (method := _suiting(density, survey)) != "nuts":
                self.on_stage(Stage.COMPILING, method)
                self._load(method)
                self.on_stage(Stage.SEARCHING, "")
            sampler = Sampler(method, density, settings, survey, self._workers, given)
        except BadStartError as error:
            raise InputError(
                "The chains cannot start at sampler.starts. "
                + why_impossible(self._analysis, density, error.position),
                "Choose starts inside the priors' support, or leave them out.",
                Place(self._analysis.scenario.model.start.file),
            ) from None
        except NoStartError as error:
            finding = failure(
                "no-start",
                "No starting point has a finite density. "
                + why_impossible(self._analysis, density, error.position),
                "Use priors and links that keep each argument valid, such as exp() for a rate.",
            )
            none = Draws(model, np.empty((0, wanted.chains, model.width)))
            return Fit(self._analysis, none, method, (finding,))
        if loose := run_off(sampler, sampler.chains.positions):
            shallow = min(settings.max_depth, _IMPROPER_DEPTH)
            sampler.chains.settings = replace(settings, max_depth=shallow)
        return Course(sampler, method, wanted, loose)

    def _load(self, *parts: str) -> None:
        for part in parts:
            precompile.wait(part, self._sleep)
            precompile.load(part)


def _suiting(density: Density, survey: Survey) -> str:
    if len(survey.modes) > 1 or survey.outline:
        return "tempering"
    walled = bounding(density.model) and len(survey.footholds)
    return "metropolis" if walled and density.size <= _MOST_WALKED else "nuts"
