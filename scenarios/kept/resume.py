"""Going on with a kept run, which is allowed only where the draws will be an unbroken run's."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.files.change import changed, parse_change
from bayesdeck.scenarios.kept import lock
from bayesdeck.scenarios.kept.folder import SCENARIO, STOP, KeptRun
from bayesdeck.scenarios.kept.job import Kept, kept_by
from bayesdeck.scenarios.kept.keeper import FolderKeeper
from bayesdeck.scenarios.kept.version import sampling_version
from bayesdeck.scenarios.scenario import Scenario

_CHANGEABLE = ("sampler.draws", "calibration.reps", "ask", "checks", "title", "about")


def resume_kept(
    folder: Path,
    changes: Sequence[str] = (),
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    held: IO[bytes] | None = None,
) -> Kept:
    """`held` is the run's lock, where it was inherited."""
    with ExitStack() as unless_it_goes_on:
        try:
            inherited = held is not None
            held = unless_it_goes_on.enter_context(held or lock.acquire(folder))
            # A request made while this process was starting is meant for it. An older one is not.
            if not inherited:
                (folder / STOP).unlink(missing_ok=True)
            run = KeptRun(folder)
            require_same_kernel(run)
            run.require_unedited()
            scenario = _extended(run, changes) if changes else run.scenario()
        except OSError as error:
            cause = f"The run cannot be written: {error.strerror}."
            remedy = "Make room, or copy its folder to a place of your own and resume the copy."
            raise InputError(cause, remedy, Place(str(folder))) from error
        keeper = FolderKeeper.continuing(run, scenario, held)
        unless_it_goes_on.pop_all()
    return kept_by(keeper, scenario, workers=workers, scheduler=scheduler)


def require_same_kernel(run: KeptRun) -> None:
    if run.manifest.kernel != sampling_version():
        made_by = run.manifest.versions.get("bayesdeck")
        raise InputError(
            f"These draws came from kernel {run.manifest.kernel} (bayesdeck {made_by}), and kernel"
            f" {sampling_version()} would not continue them exactly.",
            f"`bayesdeck attach` still opens them. For a fresh run: {_fresh(run)}",
            Place(str(run.folder)),
        )


def _fresh(run: KeptRun) -> str:
    copies = {copy for copy in run.manifest.data if copy}
    data = f" --data {run.folder / copies.pop()}" if len(copies) == 1 else ""
    return f"bayesdeck run {run.folder / SCENARIO}{data}"


def _extended(run: KeptRun, changes: Sequence[str]) -> Scenario:
    from bayesdeck.scenarios.analysis import analyse
    from bayesdeck.scenarios.assessment.checks import Checker

    keys = [".".join(parse_change(change).key) for change in changes]
    for key in keys:
        if not any(f".{key}".endswith(f".{allowed}") for allowed in _CHANGEABLE):
            cause = f"A run cannot change its `{key}` midway, only {', '.join(_CHANGEABLE)}."
            raise InputError(cause, f"For a fresh run: {_fresh(run)} --set {key}=…")
    scenario = run.on_copies(changed(run.scenario(), *changes))
    for number, variant in enumerate(scenario.runs):
        kept = run.snapshot(number)
        sampling, study = kept.sampling, kept.calibration
        if study and (variant.calibration is None or variant.calibration.reps < study.done):
            cause = f"This study already has {study.done:,} simulations."
            raise InputError(cause, "Ask for more than that.", Place(str(run.folder)))
        if study and any(key.endswith("sampler.draws") for key in keys):
            raise InputError("A study cannot change its draws midway.", "Give --reps for more.")
        if sampling and (variant.sampler.draws or sampling.draws) < sampling.draws:
            cause = f"This run already has {sampling.draws:,} draws a chain."
            raise InputError(cause, "Ask for more than that.", Place(str(run.folder)))
        if variant.calibration and not run.scenario().runs[number].calibration:
            raise InputError("This run is no calibration study.", "Give --draws for more.")
        # A bad question must not get into the kept scenario.
        Checker(analyse(variant), variant.sampler.seed)
    run.restate(scenario)
    return scenario
