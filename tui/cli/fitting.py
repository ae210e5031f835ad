"""Commands that fit: run, calibrate and compare."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.tui.cli.console import (
    DONE,
    NOT_TRUSTED,
    Interrupted,
    output,
    output_json,
    tell,
    width,
)
from bayesdeck.tui.cli.progress import Supervisor
from bayesdeck.tui.cli.reporting import check_exports, conclude

if TYPE_CHECKING:
    from bayesdeck.scenarios.kept.job import Kept
    from bayesdeck.scenarios.results.snapshot import Result, Snapshot
    from bayesdeck.scenarios.scenario import Scenario

_PARTS = ("sensitivity", "loo", "refit", "holdout")


def run(options: Namespace) -> int:
    changes = ["prior=true"] if options.prior else []
    return carry_out(options, lambda: _start(options, _load(options.scenario, options, changes)))


def calibrate(options: Namespace) -> int:
    def start() -> Kept:
        from bayesdeck.scenarios.files.load import changed
        from bayesdeck.scenarios.scenario import CalibrationSettings

        scenario = _load(options.scenario, options, [])
        if options.reps or not all(run.calibration for run in scenario.runs):
            reps = options.reps or CalibrationSettings().reps
            scenario = changed(scenario, f"calibration.reps={reps}")
        return _start(options, scenario)

    return carry_out(options, start)


def carry_out(options: Namespace, start: Callable[[], Kept]) -> int:
    """Takes a new or a resumed job to its report, or to the background."""
    sources: list[Kept] = []

    def work() -> Result:
        source = start()
        sources.append(source)
        source.keeping.holding = True
        _check_follow_ups(options, source.keeping.scenario)
        return source.result if options.detach else _finish(options, source)

    try:
        result = _supervisor(sources).wait_for(work)
        source = sources[0]
        if options.detach:
            return _detach(options, source)
        folder = source.keeping.run.folder if source.keeping.run else None
        return conclude(options, result, source.keeping.scenario, source, folder)
    except Interrupted:
        tell("Stopped.")
        raise
    finally:
        for source in sources:
            _tell_of_keeping(source, options)
            source.keeping.release()


def compare(options: Namespace) -> int:
    sources: list[Kept] = []
    runs = _supervisor(sources).wait_for(lambda: _scored(options, sources))

    from bayesdeck.scenarios.assessment.compare import compare as rank
    from bayesdeck.scenarios.results.json import comparison_document, run_document
    from bayesdeck.tui.report.text import comparison_report

    comparison = rank([(name, run.loo) for name, run in runs.items() if run.loo])
    trusted = all(run.trusted for run in runs.values())
    if options.json:
        documents = [{"name": name, **run_document(run)} for name, run in runs.items()]
        output_json({**comparison_document(comparison), "trusted": trusted, "runs": documents})
    else:
        output(comparison_report(comparison, runs, width()))
    return DONE if trusted else NOT_TRUSTED


def _supervisor(sources: list[Kept]) -> Supervisor:
    return Supervisor(lambda: sources[-1] if sources else None)


def _scored(options: Namespace, sources: list[Kept]) -> dict[str, Snapshot]:
    from bayesdeck.scenarios.kept.job import KeptJob, start_kept

    scenarios = {text: _load(text, options, []) for text in options.scenarios}
    if sum(len(scenario.runs) for scenario in scenarios.values()) < 2:
        remedy = "Name two scenarios, or one that has variants."
        raise InputError("There is only one model to compare.", remedy)
    names = [scenario.name for scenario in scenarios.values()]
    scored = {}
    for text, scenario in scenarios.items():
        job = start_kept(scenario, workers=options.workers)
        sources[:] = [job]
        name = scenario.name if names.count(scenario.name) == 1 else text
        if not isinstance(job, KeptJob) or any(run.prior for run in scenario.runs):
            raise InputError(f"{name} is fitted to no data, so it has no predictive accuracy.")
        result = job.run()
        if result.error is None:
            result = job.assess("loo", *(["refit"] if options.refit else []))
        if result.error:
            raise result.error
        for fitted in result.runs:
            label = f"{name}: {fitted.variant}" if len(scenarios) > 1 else fitted.variant
            label = label if fitted.variant else name
            if fitted.loo is None:
                reasons = " ".join(finding.text for finding in fitted.findings[:1])
                raise InputError(f"{label} could not be scored.", reasons)
            scored[label] = fitted
    return scored


def _load(text: str, options: Namespace, changes: list[str]) -> Scenario:
    from bayesdeck.scenarios.files.load import load_scenario

    return load_scenario(text, [*options.set, *changes], options.data)


def _start(options: Namespace, scenario: Scenario) -> Kept:
    from bayesdeck.scenarios.kept.job import start_kept

    if options.out:
        from bayesdeck.scenarios.kept.creation import require_free

        require_free(options.out)
    return start_kept(scenario, options.out, workers=options.workers, scheduler=options.scheduler)


def _check_follow_ups(options: Namespace, scenario: Scenario) -> None:
    """What would be refused after a long run is refused before it."""
    check_exports(options, scenario)
    if options.predict and not options.predict.is_file():
        raise InputError("There is no such file to predict.", "", Place(str(options.predict)))
    if scenario.runs[0].calibration and (options.refit or options.predict):
        raise InputError("A calibration study has no single fit to refit or to predict from.")
    if options.predict:
        from bayesdeck.scenarios.prediction import check_predictable

        for variant in scenario.runs:
            check_predictable(variant, options.predict)
    if options.detach:
        from bayesdeck.scenarios.analysis import analyse
        from bayesdeck.scenarios.assessment.checks import Checker

        for variant in scenario.runs:
            Checker(analyse(variant), variant.sampler.seed)


def _finish(options: Namespace, source: Kept) -> Result:
    from bayesdeck.scenarios.kept.job import KeptJob
    from bayesdeck.scenarios.results.snapshot import Stage

    # What a kept run had been given, it still has after it is resumed.
    parts = source.keeping.assessments()
    result = source.run()
    done = not result.error and all(run.progress.stage is Stage.DONE for run in result.runs)
    if done and isinstance(source, KeptJob):
        variants = source.keeping.scenario.runs
        parts |= {"loo", "refit"} if options.refit else set()
        fitted = (
            not run.prior and fit and fit.draws.count
            for run, fit in zip(variants, source.fits, strict=True)
        )
        if options.full and any(fitted):
            parts |= {"sensitivity", "loo", *(["holdout"] * any(run.holdout for run in variants))}
        for part in (part for part in _PARTS if part in parts):
            try:
                result = source.assess(part)
            except InputError as refusal:
                # The fit is worth its report without it.
                tell(f"No {part}: {refusal}")
        if options.predict:
            result = source.predict(options.predict)
    return result


def _detach(options: Namespace, source: Kept) -> int:
    from bayesdeck.scenarios.results.json import dumps
    from bayesdeck.tui.cli.detach import spawn

    passed = [f"--{name}" for name in ("full", "refit", "all") if getattr(options, name)]
    for name in ("predict", "workers", "scheduler"):
        passed += [f"--{name}={value}" for value in [getattr(options, name)] if value]
    folder = spawn(source, [*passed, *(f"--export={path}" for path in options.export)])
    output(dumps({"folder": str(folder), "detached": True}) if options.json else str(folder))
    tell(f"Running in the background. To look: bayesdeck attach {shlex.quote(str(folder))}")
    return DONE


def _tell_of_keeping(source: Kept, options: Namespace) -> None:
    from bayesdeck.scenarios.results.snapshot import Stage

    kept, trouble = source.keeping.run, source.keeping.trouble
    if trouble and trouble is not source.result.error and not options.detach:
        tell(f"This run was not kept to its end. {trouble}")
    elif kept and not options.detach and not source.result.error and source.result.runs:
        folder = shlex.quote(str(kept.folder))
        if any(run.progress.stage is not Stage.DONE for run in source.result.runs):
            tell(f"To go on from here: bayesdeck resume {folder}")
        elif options.command != "resume" and not options.out:
            tell(f"Kept in {folder}")
