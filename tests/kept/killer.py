"""Runs a scenario once for each moment given, and kills it there: FILE FOLDER MOMENT…

A moment counts operations on files, with a checkpoint after every batch. Moment 0 is never reached,
and prints their number. Each run is a fork, which saves starting Python again.
"""

import os
import signal
import sys
from pathlib import Path

from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.kept import keeper
from bayesdeck.scenarios.kept.job import start_kept
from bayesdeck.scenarios.run.job import Job
from bayesdeck.scenarios.run.pacing import Pacing


def run_until(moment, scenario, out):
    count = 0

    def tick():
        nonlocal count
        count += (out / "run.json").exists()
        if count == moment > 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, arguments):
        if event in ("open", "os.rename", "os.remove") and str(out) in str(arguments[0]):
            tick()

    sys.addaudithook(audit)
    os.fsync = lambda descriptor: tick()
    start_kept(scenario, out, workers=1).run()
    print(count, flush=True)


if __name__ == "__main__":
    file, folder, *moments = sys.argv[1:]
    keeper.SOONEST = keeper.LATEST = 0
    Pacing.expect = lambda self, seconds: setattr(self, "batch", 70)
    loaded = load_scenario(file)
    Job(loaded, workers=1).run()
    for each in moments:
        if child := os.fork():
            os.waitpid(child, 0)
        else:
            run_until(int(each), loaded, Path(folder, each))
            os._exit(0)
