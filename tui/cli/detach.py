"""Handing a run to a process of its own, which outlives the terminal."""

import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.kept.folder import LOG
from bayesdeck.scenarios.kept.job import Kept
from bayesdeck.scenarios.source import Source


def detach_source(source: Source, options: Sequence[str] = ()) -> Path:
    """Stops a job where it stands, and has `bayesdeck resume` with these options go on."""
    if not isinstance(source, Kept):
        raise InputError("This run is not being made here, so it goes on without you.")
    source.keeping.holding = True
    source.stop()
    while source.result.runs and not source.result.finished:
        time.sleep(0.01)
    return spawn(source, options)


def spawn(source: Kept, options: Sequence[str] = ()) -> Path:
    """For a job that no thread is working on."""
    run, held = source.keeping.hand_over()
    folder = run.folder.resolve()
    (folder / LOG).touch(0o600)
    # The process inherits the lock, so that the run is never seen without a writer.
    resume = ["resume", str(folder), "--held-lock", str(held.fileno()), *options]
    with held, (folder / LOG).open("ab") as log:
        subprocess.Popen(
            [sys.executable, "-P", "-m", "bayesdeck.tui.cli", *resume],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[held.fileno()],
            start_new_session=True,
        )
    return folder
