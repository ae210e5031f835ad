"""Summaries, predictive checks and LOO beside ArviZ and PyMC, on the same draws.

python benchmarks/diagnostics.py PYTHON     where PYTHON has PyMC and ArviZ
python benchmarks/diagnostics.py --share    what the default checks add to whole runs

Each time is the best of three, so the peers' compiling is left out, as is their log likelihood.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

MODEL = """
mu ~ normal(0, 5)
tau ~ half_normal(1)
b ~ normal(0, 5)
a[g] ~ normal(mu, tau)
"""
LIKELIHOODS = {
    "normal": "s ~ half_normal(2)\nobserve y ~ normal(a[g] + b * x, s)",
    "bernoulli": "observe y ~ bernoulli(inv_logit(a[g] + b * x))",
    "neg_binomial_2": "s ~ gamma(2, 0.1)\nobserve y ~ neg_binomial_2(exp(a[g] + b * x), s)",
}
# The family, the rows and the groups.
CASES = [
    ("normal", 100, 10),
    ("normal", 1000, 85),
    ("normal", 12_000, 400),
    ("bernoulli", 3000, 50),
    ("neg_binomial_2", 3000, 50),
]
# PyMC replicates either every draw, as it does by default, or only as many as bayesdeck does.
TASKS = ("summary", "checks", "checks, as many", "loo")


def best(work, times=3):
    spans = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        spans.append(time.perf_counter() - started)
    return min(spans)


def simulated(family, rows, groups):
    rng = np.random.default_rng(rows)
    g, x = rng.permutation(rows) % groups, rng.normal(size=rows)
    eta = rng.normal(1, 0.5, groups)[g] + 0.5 * x
    if family == "bernoulli":
        return g, x, rng.binomial(1, 1 / (1 + np.exp(-eta)))
    return (
        g,
        x,
        rng.normal(eta) if family == "normal" else rng.poisson(rng.gamma(4, np.exp(eta) / 4)),
    )


def written(folder, model, columns):
    import polars as pl

    pl.DataFrame(columns).write_csv(folder / "rows.csv")
    (folder / "model.toml").write_text(f"data = 'rows.csv'\nmodel = '''{model}\n'''\n")
    return folder / "model.toml"


def ours(folder, family, rows, groups):
    from bayesdeck.kernel.diagnostics.convergence import summarise
    from bayesdeck.scenarios.analysis import analyse
    from bayesdeck.scenarios.assessment.checks import Checker
    from bayesdeck.scenarios.assessment.loo import loo
    from bayesdeck.scenarios.files.load import load_scenario
    from bayesdeck.scenarios.run.fitting import fit

    g, x, y = simulated(family, rows, groups)
    path = written(folder, MODEL + LIKELIHOODS[family], {"g": g, "x": x, "y": y})
    fitted = fit(analyse(load_scenario(path, ["sampler.draws=1000"])))
    values = fitted.draws.values

    def check():
        checker = Checker(fitted.analysis, 1)
        checker.update(fitted.draws)
        return checker.results()

    draws = {v.name: values[..., v.columns].swapaxes(0, 1) for v in fitted.draws.model.reported}
    codes = fitted.analysis.groups(fitted.draws.model.observations[0], "g").codes
    replicates = len(check()[0].checks[0].replicates)
    np.savez(folder / "draws.npz", family=family, g=codes, x=x, y=y, count=replicates, **draws)
    works = (lambda: summarise(values), check, check, lambda: loo(fitted))
    return {"elpd": loo(fitted)[0].elpd, **dict(zip(TASKS, map(best, works), strict=True))}


def theirs(folder):
    import arviz as az
    import pymc as pm

    given = dict(np.load(folder / "draws.npz"))
    family, g, x, y, count = (given.pop(name) for name in ("family", "g", "x", "y", "count"))
    draws = {name: value if name == "a" else value[..., 0] for name, value in given.items()}
    with pm.Model():
        a = pm.Normal("a", pm.Normal("mu", 0, 5), pm.HalfNormal("tau", 1), shape=int(g.max()) + 1)
        eta = a[g] + pm.Normal("b", 0, 5) * x
        if family == "normal":
            pm.Normal("y", eta, pm.HalfNormal("s", 2), observed=y)
        elif family == "bernoulli":
            pm.Bernoulli("y", logit_p=eta, observed=y)
        else:
            pm.NegativeBinomial("y", mu=pm.math.exp(eta), alpha=pm.Gamma("s", 2, 0.1), observed=y)
        tree = az.from_dict({"posterior": draws})
        some = az.from_dict({"posterior": {n: v[:, : count // 4] for n, v in draws.items()}})

        def check(given):
            found = pm.sample_posterior_predictive(given, progressbar=False)
            replicates = found["posterior_predictive"]["y"].values
            return [
                (f(replicates, axis=2) > f(y)).mean() for f in (np.mean, np.std, np.min, np.max)
            ]

        pm.compute_log_likelihood(tree, progressbar=False)
        works = (
            lambda: az.summary(tree),
            lambda: check(tree),
            lambda: check(some),
            lambda: az.loo(tree),
        )
        return {"elpd": az.loo(tree).elpd, **dict(zip(TASKS, map(best, works), strict=True))}


def beside_peers(python, folder):
    print("| Family | Rows | Groups | Summary | Checks | With as many replicates | LOO |")
    print("| --- " * 7 + "|")
    for case in CASES:
        own = ours(folder, *case)
        command = [python, __file__, "--theirs", folder]
        peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        assert abs(own["elpd"] - peer["elpd"]) < 1e-3, (own, peer)
        cells = [f"{own[t] * 1e3:,.1f} ms, {peer[t] / own[t]:.1f}×" for t in TASKS]
        print("| {} | {:,} | {} | {} | {} | {} | {} |".format(*case, *cells), flush=True)


def whole_run(path, *changes):
    """Seconds and peak megabytes of one process."""
    command = [sys.executable, "-m", "bayesdeck.tui.cli", "run", path, "--json", *changes]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def share_of_runs(folder):
    os.environ["BAYESDECK_STATE"] = str(folder / "state")
    print("| Regression | Rows | With no checks | With them | Peak memory |\n" + "| --- " * 5 + "|")
    prior = 'X = columns("x*")\nb[X] ~ normal(0, 2)\na ~ normal(0, 2)\n'
    normal = prior + "s ~ half_normal(2)\nobserve y ~ normal(a + X @ b, s)"
    logistic = prior + "observe y ~ bernoulli(inv_logit(a + X @ b))"
    for model, rows in [(normal, 10**4), (normal, 10**5), (normal, 10**6), (logistic, 10**6)]:
        rng = np.random.default_rng(rows)
        x = rng.normal(size=(10, rows)).round(3)
        eta = rng.normal(0, 0.3, 10) @ x
        y = rng.normal(eta) if model is normal else 1 * (rng.logistic(eta) > 0)
        path = written(folder, model, {"y": y, **{f"x{n}": column for n, column in enumerate(x)}})
        times = 3 if model is normal else 1
        without, _ = min(whole_run(path, "--set=checks=[]") for _ in range(times))
        checked, memory = min(whole_run(path) for _ in range(times))
        name = "normal" if model is normal else "logistic"
        print(
            f"| {name} | {rows:,} | {without:.2f} s | {checked:.2f} s | {memory:.0f} MB |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("python", nargs="?")
    which.add_argument("--share", action="store_true")
    which.add_argument("--theirs", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.theirs:
        return print(json.dumps(theirs(options.theirs)))
    with tempfile.TemporaryDirectory() as name:
        share_of_runs(Path(name)) if options.share else beside_peers(options.python, Path(name))


if __name__ == "__main__":
    main()
