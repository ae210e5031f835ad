"""The cost of each family and wrapper, in nanoseconds a row of CPU time.

    python benchmarks/families.py [WORD…]

Each is a regression on 100,000 distinct rows, with every other argument unknown too.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.evaluate import Evaluator
from bayesdeck.kernel.graph.expression import data
from bayesdeck.kernel.simulate import prior_draws
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.files.load import load_scenario

ROWS = 100_000
PRIORS = {
    "s": "s ~ lognormal(0.5, 0.1)",
    "k": "k ~ lognormal(1, 0.1)",
    "w": "w ~ beta(30, 70)",
    "c": "c[4] ~ ordered(normal(0, 2))",
}
LIKELIHOODS = {
    "normal(eta, exp(s * x / 9))": "s",
    "student_t(k, eta, s)": "ks",
    "cauchy(eta, s)": "s",
    "double_exponential(eta, s)": "s",
    "logistic(eta, s)": "s",
    "exponential(exp(eta))": "",
    "gamma(k, k / exp(eta))": "k",
    "inv_gamma(k, exp(eta))": "k",
    "weibull(k, exp(eta))": "k",
    "half_normal(exp(eta))": "",
    "beta(k * inv_logit(eta), k * (1 - inv_logit(eta)))": "k",
    "bernoulli(inv_logit(eta))": "",
    "binomial(n, inv_logit(eta))": "",
    "beta_binomial(n, k * inv_logit(eta), k * (1 - inv_logit(eta)))": "k",
    "poisson(n * exp(eta))": "",
    "neg_binomial_2(exp(eta), k)": "k",
    "neg_binomial_2(n * exp(eta), k)": "k",
    "ordered_logistic(eta, c)": "c",
    "categorical([inv_logit(eta), w * inv_logit(-eta), (1 - w) * inv_logit(-eta)])": "w",
    "zero_inflated(w, poisson(exp(eta)))": "w",
    "zero_inflated(inv_logit(s * x), neg_binomial_2(exp(eta), k))": "ks",
    "hurdle(w, poisson(exp(eta)))": "w",
    "hurdle(inv_logit(k * x), lognormal(eta, s))": "ks",
    "mixture([w, 1 - w], normal(eta, s), normal(-eta, k))": "wks",
    "normal(eta, s, lower=0)": "s",
    "student_t(k, eta, s, lower=0)": "ks",
    "poisson(exp(eta), lower=1)": "",
    "neg_binomial_2(exp(eta), k, lower=1)": "k",
    "censored(weibull(k, exp(eta)), right=lost == 1)": "k",
    "censored(lognormal(eta, s), right=lost == 1)": "s",
    "censored(gamma(k, k / exp(eta)), right=lost == 1)": "k",
    "censored(student_t(k, eta, s), left=lost == 1)": "ks",
}


def least_time(work) -> float:
    spent = []
    while len(spent) < 3 or (len(spent) < 30 and sum(spent) < 0.2):
        start = time.thread_time()
        work()
        spent.append(time.thread_time() - start)
    return 1e9 * min(spent) / ROWS


def costs(folder: Path, likelihood: str) -> list[float]:
    rng = np.random.default_rng(0)
    lines = ["a ~ normal(0.5, 0.1)", "b ~ normal(0.5, 0.1)", "eta = a + b * x"]
    lines += [*(PRIORS[name] for name in LIKELIHOODS[likelihood]), f"observe y ~ {likelihood}"]
    text = "data = 'rows.csv'\nprior = true\nmodel = '''\n" + "\n".join(lines) + "'''"
    (folder / "model.toml").write_text(text, encoding="utf-8")
    model = analyse(load_scenario(folder / "model.toml")).model
    (seen,), truth = model.observations, prior_draws(model, rng, 1).bindings()
    outcome = data(seen.likelihood.draw(rng, truth, (1, ROWS))[0], seen.outcome.axis)
    density = Density(replace(model, observations=(replace(seen, outcome=outcome),)))
    position, pointwise = (
        density.positions_of(truth),
        Evaluator([seen.likelihood.log_density(outcome)]),
    )
    assert np.isfinite(density.evaluate(position)[1]).all()
    return [
        least_time(lambda: density.evaluate(position)),
        least_time(lambda: pointwise(truth)),
        least_time(lambda: seen.likelihood.draw(rng, truth, (1, ROWS))),
    ]


def main(words: list[str]) -> None:
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=ROWS), rng.integers(1, 30, ROWS), rng.random(ROWS) < 0.3]
    print("| Likelihood | Gradient | Pointwise | Draw |\n| --- | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as name:
        rows = np.column_stack(columns)
        np.savetxt(Path(name, "rows.csv"), rows, "%.9g", ",", header="x,n,lost", comments="")
        for likelihood in LIKELIHOODS:
            if not words or any(word in likelihood for word in words):
                gradient, pointwise, draw = costs(Path(name), likelihood)
                print(f"| `{likelihood}` | {gradient:.1f} | {pointwise:.0f} | {draw:.0f} |")


if __name__ == "__main__":
    main(sys.argv[1:])
