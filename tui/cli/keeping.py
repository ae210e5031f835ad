"""Commands on kept runs: runs and resume."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.kept.folder import KeptRun
from bayesdeck.scenarios.kept.shelf import find_run, forget, kept_runs, shelf
from bayesdeck.scenarios.results.snapshot import Stage
from bayesdeck.tui.cli.console import DONE, output, output_json, tell, width
from bayesdeck.tui.cli.fitting import carry_out
from bayesdeck.tui.cli.viewing import report_kept

if TYPE_CHECKING:
    from bayesdeck.scenarios.kept.job import Kept

_SECONDS_TO_STOP = 30


@dataclass(frozen=True)
class Listing:
    name: str
    folder: str
    state: str = "unreadable"
    title: str = ""
    created: str = ""
    draws: int = 0
    bytes: int = 0


def runs(options: Namespace) -> int:
    from bayesdeck.tui.report.figures import file_size
    from bayesdeck.tui.report.tables import Table
    from bayesdeck.tui.report.text import table_text

    try:
        if options.stop:
            _stop(KeptRun(find_run(options.stop)))
        if options.delete:
            folder = find_run(options.delete)
            KeptRun(folder).delete()
            forget(folder)
            tell(f"Deleted {folder}.")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be changed: {error.strerror}.") from error
    if (options.stop or options.delete) and not options.json:
        return DONE
    listed = [_listing(name, folder) for name, folder in kept_runs().items()]
    if options.json:
        output_json({"runs": [asdict(listing) for listing in listed]})
    elif listed:
        rows = [
            (
                run.name,
                run.state,
                f"{run.draws:,}" if run.draws else "",
                file_size(run.bytes),
                "" if Path(run.folder).parent == shelf().resolve() else f"in {run.folder}",
            )
            for run in listed
        ]
        note = f"{file_size(sum(run.bytes for run in listed))} in all. The list is in {shelf()}."
        output(table_text(Table(("run", "state", "draws", "size", ""), rows, note), width()))
    else:
        tell("No runs are kept yet. One is once it has run for a few seconds, or with --out.")
    return DONE


def resume(options: Namespace) -> int:
    folder = find_run(options.run)
    changes = [*options.set, *([f"sampler.draws={options.draws}"] if options.draws else [])]
    changes += [f"calibration.reps={options.reps}"] if options.reps else []
    held = None if options.held_lock is None else os.fdopen(options.held_lock, "r+b")
    kept = KeptRun(folder)
    more = changes or options.full or options.refit or options.predict
    at_rest = not (more or held or kept.running)
    if at_rest and all(run.progress.stage is Stage.DONE for run in kept.result().runs):
        return report_kept(options, folder)

    def start() -> Kept:
        from bayesdeck.scenarios.kept.resume import resume_kept

        workers, scheduler = options.workers, options.scheduler
        return resume_kept(folder, changes, workers=workers, scheduler=scheduler, held=held)

    return carry_out(options, start)


def _listing(name: str, folder: Path) -> Listing:
    try:
        kept = KeptRun(folder)
        result = kept.result()
    except InputError:
        return Listing(name, str(folder))
    if kept.running:
        state = "running"
    elif any(run.progress.stage is not Stage.DONE for run in result.runs):
        state = "interrupted"
    else:
        state = "done" if result.trusted else "not trusted"
    draws = max((len(run.posterior.draws) for run in result.runs if run.posterior), default=0)
    return Listing(name, str(folder), state, result.title, kept.manifest.created, draws, kept.size)


def _stop(kept: KeptRun) -> None:
    if not kept.running:
        raise InputError(f"{kept.folder} is not running.")
    kept.ask_to_stop()
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while kept.running and time.monotonic() < deadline:
        time.sleep(0.05)
    if kept.running:
        tell("It has been asked to stop, and will at the end of its present step.")
    else:
        tell(f"Stopped. To go on from here: bayesdeck resume {kept.folder}")
