"""How a run uses a second core, and how a gradient's time grows with the rows.

python benchmarks/scaling.py SCENARIO…
"""

import json
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import simulated

from bayesdeck.kernel.compiler.density import Density
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.files.load import load_scenario


def sampling_seconds(scenario, workers, draws):
    command = [Path(sys.executable).with_name("bayesdeck"), "run", scenario, "--json"]
    command += ["--workers", str(workers), "--set", f"sampler.draws={draws}"]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    return report["runs"][0]["seconds"]["sample"]


print("| Scenario | Draws | One core | Two | Ratio |\n| --- | ---: | ---: | ---: | ---: |")
for scenario in sys.argv[1:]:
    draws = 1000
    while sampling_seconds(scenario, 1, draws) < 1:
        draws *= 2
    one, two = (median(sampling_seconds(scenario, n, draws) for _ in range(3)) for n in (1, 2))
    print(f"| {Path(scenario).stem} | {draws:,} | {one:.2f} s | {two:.2f} s | {one / two:.2f} |")

print("\n| Rows | Logistic, ns a row | Crossed, 500 groups | Crossed, 20 rows a group |")
print("| ---: | ---: | ---: | ---: |")
with tempfile.TemporaryDirectory() as folder:
    for rows in (10**3, 10**4, 10**5, 10**6):
        groups = {"firsts": rows // 22, "seconds": rows // 200, "counts": False}
        recipes = {
            "logistic": partial(simulated.logistic, rows=rows),
            "fixed": partial(simulated.crossed, rows=rows, firsts=450, seconds=50, counts=False),
            "crossed": partial(simulated.crossed, rows=rows, **groups),
        }
        simulated.write(Path(folder), recipes)
        cells = []
        for name in recipes:
            density = Density(analyse(load_scenario(f"{folder}/{name}.toml")).model)
            positions = np.random.default_rng(0).normal(0, 0.2, (10**7 // rows, density.size))
            seconds = min(timeit.repeat(partial(density.evaluate, positions), number=1))
            cells.append(f"{seconds * 100:.1f}")
        print(f"| {rows:,} | " + " | ".join(cells) + " |")
