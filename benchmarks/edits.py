"""From an edit of the model to its summary, beside the fastest peer with warm caches.

    python benchmarks/edits.py SCENARIO… --peers PYTHON --stan "COMMAND THAT RUNS PYTHON"

bayesdeck's edits are real: a number in a prior, and a term that makes a structure never compiled.
nutpie and NumPyro are let off with no edit at all. CmdStan must build again after any edit.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

PEERS = Path(__file__).with_name("peers")
CORES = str(len(os.sched_getaffinity(0)))
REPEATS = 3


def timed(command, limit=None):
    started = time.perf_counter()
    try:
        done = subprocess.run(command, capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return float("inf")
    if not done.stdout:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - started


def edited(scenario, folder, number, roots):
    """With one more unknown, which has a prior and an observation of its own."""
    mean = "sqrt(1 + abs(" * roots + "edit" + "))" * roots
    lines = f"\nedit ~ normal({number}, 1)\nobserve 3 ~ normal(edit + 0.01 * {mean}, 1)\n"
    head, model, tail = scenario.read_text().rsplit('"""', 2)
    (folder / scenario.name).write_text(f'{head}"""{model}{lines}"""{tail}')
    return folder / scenario.name, scenario.with_suffix(".csv").resolve()


def whole_process(path, data):
    return timed([Path(sys.executable).with_name("bayesdeck"), "run", path, "--data", data])


def in_open_process(path, data):
    """What the app's worker does after an edit. benchmarks/app_latency.py adds the drawing."""
    from bayesdeck.scenarios.files.load import load_scenario
    from bayesdeck.scenarios.run.job import Job

    started = time.perf_counter()
    assert Job(load_scenario(str(path), (), data)).run().finished
    return time.perf_counter() - started


def fastest_peer(options, scenario):
    data, best = scenario.with_suffix(".csv"), (60.0, "none")
    for python, *entrant in (
        (options.peers, "nutpie", "diag"),
        (options.peers, "nutpie", "low_rank"),
        (options.peers, "numpyro", "diag"),
        (options.stan, "cmdstan", "dense_e"),
    ):
        command = [
            *shlex.split(python),
            PEERS / "run.py",
            *entrant,
            "non-centred",
            data,
            CORES,
            "1",
        ]
        # The first run warms the caches.
        if entrant == ["nutpie", "diag"]:
            timed(command, 120)
        best = min(best, (timed([*command, "--anew"], best[0]), " ".join(entrant)))
    return best


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("scenarios", type=Path, nargs="+")
parser.add_argument("--peers", required=True)
parser.add_argument("--stan", required=True)
options = parser.parse_args()
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)
peers = [fastest_peer(options, scenario) for scenario in options.scenarios]
os.environ["OPENBLAS_NUM_THREADS"] = "1"

print("| Scenario | Fastest peer | Number | Structure | Number, open | Structure, open |")
print("| --- | --- | ---: | ---: | ---: | ---: |")
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    os.environ |= {"BAYESDECK_CACHE": f"{name}/cache", "BAYESDECK_STATE": f"{name}/state"}
    for scenario, (theirs, peer) in zip(options.scenarios, peers, strict=True):
        cells = [scenario.stem, f"{theirs:.1f} s, {peer}"]
        for first, way in ((1, whole_process), (2 + REPEATS, in_open_process)):
            way(*edited(scenario, folder, 0, first))
            numbers = [way(*edited(scenario, folder, n + 1, first)) for n in range(REPEATS)]
            shapes = [way(*edited(scenario, folder, 0, first + n + 1)) for n in range(REPEATS)]
            cells += [f"{s:.2f} s, {theirs / s:.1f}×" for s in (median(numbers), median(shapes))]
        print("| " + " | ".join(cells) + " |", flush=True)
