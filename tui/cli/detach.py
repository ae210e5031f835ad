"""Handing a run to a process of its own, which outlives the terminal."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from bayesdeck.scenarios.kept.folder import LOG
from bayesdeck.scenarios.kept.job import Kept


def spawn(source: Kept, options: Sequence[str] = ()) -> Path:
    """Has `bayesdeck resume`, with these options, go on with a job that no thread is working on."""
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
