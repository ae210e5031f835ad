"""Least bulk ESS a second, beside nutpie, CmdStan and NumPyro on the same cores.

    python benchmarks/compare.py FOLDER… --peers PYTHON --stan "COMMAND THAT RUNS PYTHON"

Each scenario needs an entry in peers/inputs.py. Every setting and form of every peer gets one
seed, and those within half of the best get the rest. docs/performance.md has the method.
"""

import argparse
import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median

PEERS = Path(__file__).with_name("peers")
SETTINGS = [
    ("nutpie", "diag"),
    ("nutpie", "low_rank"),
    ("cmdstan", "diag_e"),
    ("cmdstan", "dense_e"),
    ("numpyro", "diag"),
    ("numpyro", "dense"),
]
COMPILE_SECONDS = 300
# The cap on the estimate, for 4,000 draws.
MOST_ESS = 14_408
CORES = len(os.sched_getaffinity(0))


def ours(scenario, seeds):
    """Each run is a process of its own, as the command line's are."""
    command = [Path(sys.executable).with_name("bayesdeck"), "run", scenario, "--json"]
    rates, trusted = [], 0
    for seed in seeds:
        changes = ["--set", f"sampler.seed={seed}", "--set", "sampler.draws=1000"]
        run = json.loads(subprocess.run([*command, *changes], capture_output=True).stdout)["runs"][
            0
        ]
        ess = min(row["ess_bulk"] for row in run["parameters"].values())
        rates.append(ess / run["seconds"]["sample"])
        trusted += run["trusted"]
    return {"rate": median(rates), "trusted": trusted, "seeds": len(rates)}


def theirs(options, entrant, data, seeds, limit):
    """The rate on each seed that ends within the limit. A peer that fails ends the benchmark."""
    python = shlex.split(options.stan if entrant[0] == "cmdstan" else options.peers)
    command = [*python, PEERS / "run.py", *entrant, data, str(CORES), *map(str, seeds)]
    peer = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0, process_group=0
    )
    lines = []
    for patience in [COMPILE_SECONDS] + [limit] * len(seeds):
        if not select.select([peer.stdout], [], [], patience)[0]:
            break
        lines.append(peer.stdout.readline())
        if not lines[-1]:
            sys.exit(f"This failed: {shlex.join(map(str, command))}")
    os.killpg(peer.pid, signal.SIGKILL)
    peer.wait()
    runs = [json.loads(line) for line in lines[1:]]
    return [run | {"rate": run["ess"] / run["seconds"]} for run in runs]


def best_peers(options, scenario):
    data, seeds = scenario.with_suffix(".csv"), range(1, options.seeds + 1)
    grouped = re.search(r"^\w+\[[a-z]\w*\] ~", scenario.read_text(), re.MULTILINE)
    forms = ["non-centred", "centred"] if grouped else ["centred"]
    entrants = [(*setting, form) for setting in SETTINGS for form in forms]
    found = {}
    for entrant in entrants:
        if options.only and not any(word in " ".join(entrant) for word in options.only):
            continue
        # Slower than this, it would need 10,000 effective draws, or five times the leader's.
        firsts = [runs[0] for runs in found.values() if runs]
        leader = max(firsts, key=lambda run: run["rate"], default={"ess": 1, "rate": 1e-9})
        limit = min(options.limit, 3 + min(10_000, 5 * leader["ess"]) / leader["rate"])
        found[entrant] = theirs(options, entrant, data, seeds[:1], limit)
    leader = max((runs[0]["rate"] for runs in found.values() if runs), default=0)
    for entrant, runs in found.items():
        if runs and runs[0]["rate"] > leader / 2 and len(seeds) > 1:
            runs += theirs(options, entrant, data, seeds[1:], options.limit)
    return {" ".join(entrant): runs for entrant, runs in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("places", type=Path, nargs="+", help="scenarios, or folders of them")
    parser.add_argument("--peers", required=True, help="a Python with nutpie, PyMC and NumPyro")
    parser.add_argument("--stan", required=True, help="a command that runs Python with cmdstanpy")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=float, default=60, help="seconds for a peer's run")
    parser.add_argument("--only", action="append", help="only peers whose name holds this")
    parser.add_argument("--record", type=Path, help="append every figure to this file, as JSON")
    options = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)

    print("| Scenario | bayesdeck | Trusted | nutpie | CmdStan | NumPyro | Best peer | Ratio |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | --- | ---: |")
    ratios = []
    for place in options.places:
        for scenario in sorted(place.glob("*.toml")) if place.is_dir() else [place]:
            started = time.monotonic()
            own = ours(scenario, range(1, options.seeds + 1))
            peers = best_peers(options, scenario)
            rates = {name: median(r["rate"] for r in runs) for name, runs in peers.items() if runs}
            rates = rates or {
                f"none in {options.limit:.0f} s, so at least": MOST_ESS / options.limit
            }
            best = max(rates, key=rates.get)
            ratios.append(own["rate"] / rates[best])
            by_peer = [
                max((rate for name, rate in rates.items() if name.startswith(peer)), default=None)
                for peer in ("nutpie", "cmdstan", "numpyro")
            ]
            cells = [scenario.stem, f"{own['rate']:,.0f}", f"{own['trusted']}/{own['seeds']}"]
            cells += ["–" if rate is None else f"{rate:,.0f}" for rate in by_peer]
            print("| " + " | ".join([*cells, best, f"{ratios[-1]:.1f}"]) + " |", flush=True)
            if options.record:
                figures = {"scenario": scenario.stem, "ours": own, "peers": peers}
                with options.record.open("a") as file:
                    print(json.dumps(figures | {"took": time.monotonic() - started}), file=file)
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}, least {min(ratios):.1f}.")


if __name__ == "__main__":
    main()
