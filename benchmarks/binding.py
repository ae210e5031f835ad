"""CPU time to bind a model to data that are already read, and to predict rows.

python benchmarks/binding.py
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from bayesdeck.kernel.simulate import prior_draws
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.prediction import predict
from bayesdeck.scenarios.scenario import Scenario

REGRESSION = """a[g] ~ normal(0, 1)
b ~ normal(0, 1)
observe y ~ normal(a[g] + b * (x - mean(x)), 1)"""


def written(folder: Path, model: str, rows: int, labels: int) -> Scenario:
    rng, name = np.random.default_rng(1), f"{rows}-{labels}"
    x, y = rng.normal(size=(2, rows))
    table = pl.DataFrame({"x": x, "y": y, "g": np.arange(rows) % labels})
    table.write_parquet(folder / f"{name}.parquet")
    (folder / "model.toml").write_text(f'data = "{name}.parquet"\nmodel = """\n{model}\n"""')
    return load_scenario(folder / "model.toml")


def report(case: str, work: Callable[[], object], repeats: int = 3) -> None:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    print(f"{case:<48}{1000 * min(times):>10,.1f} ms", flush=True)


def main(folder: Path) -> None:
    for rows, labels in ((1000, 100), (10**6, 100), (10**6, 10**5), (10**7, 100)):
        scenario = written(folder, REGRESSION, rows, labels)
        report(f"bind {rows:,} rows, {labels:,} labels", partial(analyse, scenario))
    lines = [f"u{n} ~ normal(0, 1)\ne{n + 1} = e{n} + u{n} * x" for n in range(499)]
    long = "\n".join(["e0 = x", *lines, "observe y ~ normal(e499, 1)"])
    report("bind 1,000 lines", partial(analyse, written(folder, long, 1000, 100)))
    analysis = analyse(written(folder, REGRESSION, 1000, 100))
    draws = prior_draws(analysis.model, np.random.default_rng(1), 4000)
    for rows, labels in ((1000, 100), (100_000, 100), (100_000, 100_000)):
        path = written(folder, REGRESSION, rows, labels).data
        case = f"predict {rows:,} rows, {labels - 100:,} new labels"
        report(case, partial(predict, analysis, draws, 1, path), repeats=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
