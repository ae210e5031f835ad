"""How the time to compile grows with a model's lines, and what the first run ever costs."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

BAYESDECK = Path(sys.executable).with_name("bayesdeck")
ROWS = 500


def regression(lines):
    """A prior and a term for each predictor."""
    count = lines // 2 - 1
    model = ["total0 = alpha", "alpha ~ normal(0, 2)"]
    for n in range(1, count + 1):
        model += [f"b{n} ~ normal(0, 0.3)", f"total{n} = total{n - 1} + b{n} * x{n}"]
    return [*model, f"observe y0 ~ poisson(exp(total{count}))"]


def outcomes(lines):
    """A likelihood with its own unknowns for every third line."""
    model = []
    for n in range(lines // 3):
        model += [f"m{n} ~ normal(0, 1)", f"s{n} ~ gamma(2, 0.2)"]
        model += [f"observe y{n} ~ neg_binomial_2(exp(m{n} + x{n} / 10), s{n})"]
    return model


def timed(scenario, cache):
    command = [BAYESDECK, "run", scenario, "--json"]
    if cache.exists():
        command += ["--set=sampler.warmup=1", "--set=sampler.draws=1", "--set=checks=[]"]
    started = time.perf_counter()
    environment = os.environ | {"BAYESDECK_CACHE": str(cache), "BAYESDECK_STATE": f"{cache}-runs"}
    done = subprocess.run(command, capture_output=True, env=environment, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return time.perf_counter() - started, json.loads(done.stdout)["runs"][0]["seconds"]["compile"]


with tempfile.TemporaryDirectory() as name:
    folder, rng = Path(name), np.random.default_rng(0)
    header = ",".join(f"{letter}{n}" for letter in "xy" for n in range(500))
    table = np.hstack([rng.normal(0, 0.3, (ROWS, 500)), rng.poisson(2, (ROWS, 500))])
    np.savetxt(folder / "data.csv", table, "%.4g", ",", header=header, comments="")
    print(f"First run ever: {timed('eight-schools', folder / 'cache')[0]:.1f} s\n")
    print("| Model | Lines | Compile, first time | From the cache |\n| --- | ---: | ---: | ---: |")
    for kind in (regression, outcomes):
        for lines in (10, 100, 1000):
            text = "\n".join(kind(lines))
            (folder / "model.toml").write_text(f'data = "data.csv"\nmodel = """\n{text}\n"""\n')
            first, again = (timed(folder / "model.toml", folder / "cache")[1] for _ in range(2))
            print(f"| {kind.__name__} | {lines:,} | {first:.1f} s | {again:.2f} s |", flush=True)
