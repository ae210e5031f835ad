"""How often the default checks flag a true model, and how often a wrong one.

python benchmarks/check_power.py [--reps 400] [--rows 200] [WORD …]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.assessment.checks import Checker
from bayesdeck.scenarios.files.load import parse_scenario
from bayesdeck.scenarios.run.fitting import fit

LINE = "a ~ normal(0, 5)\nb ~ normal(0, 5)\n"
SIGMA = "sigma ~ half_normal(5)\n"
MODELS = {
    "normal": f"mu ~ normal(0, 5)\n{SIGMA}observe y ~ normal(mu, sigma)",
    "normal, known sd": "mu ~ normal(0, 5)\nobserve y ~ normal(mu, 1)",
    "regression": f"{LINE}{SIGMA}observe y ~ normal(a + b * x, sigma)",
    "regression, known sd": f"{LINE}observe y ~ normal(a + b * x, 1)",
    "multilevel": f"mu ~ normal(0, 5)\ntau ~ half_normal(2)\n{SIGMA}a[g] ~ normal(mu, tau)\n"
    "observe y ~ normal(a[g], sigma)",
    "student_t": f"{LINE}{SIGMA}nu ~ gamma(2, 0.1)\nobserve y ~ student_t(nu, a + b * x, sigma)",
    "lognormal": f"{LINE}{SIGMA}observe y ~ lognormal(a + b * x, sigma)",
    "gamma": f"{LINE}k ~ gamma(2, 0.2)\nobserve y ~ gamma(k, k / exp(a + b * x))",
    "autoregression": f"{LINE}{SIGMA}observe y ~ normal(a + b * lag(y, 1), sigma)",
    "censored": f"{LINE}k ~ gamma(2, 1)\n"
    "observe y ~ censored(weibull(k, exp(a + b * x)), right=y >= 4)",
    "Poisson": "rate ~ gamma(1, 0.1)\nobserve y ~ poisson(rate)",
    "Poisson regression": f"{LINE}observe y ~ poisson(exp(a + b * x))",
    "negative binomial": f"{LINE}k ~ gamma(2, 0.1)\nobserve y ~ neg_binomial_2(exp(a + b * x), k)",
    "zero-inflated": f"{LINE}p ~ beta(1, 1)\nobserve y ~ zero_inflated(p, poisson(exp(a + b * x)))",
    "logistic": f"{LINE}observe y ~ bernoulli(inv_logit(a + b * x))",
    "binomial": f"{LINE}observe y ~ binomial(11, inv_logit(a + b * x))",
    "ordinal": "b ~ normal(0, 5)\nc[2] ~ ordered(normal(0, 5))\n"
    "observe y ~ ordered_logistic(b * x, c)",
}


def rate(x):
    return np.exp(1.5 + 0.5 * x)


def chance(x):
    return 1 / (1 + np.exp(-x))


def effects(r, x):
    return r.normal(0, 2, 10)[np.arange(len(x)) % 10]


def overdispersed(r, mean):
    """Counts whose variance is twice their mean."""
    return r.poisson(r.gamma(mean))


def with_zeros(r, y):
    return y * (r.random(len(y)) > 0.15)


def autoregressive(r, x):
    y = r.normal(size=len(x))
    for row in range(1, len(y)):
        y[row] += 0.6 * y[row - 1]
    return y


# The model, what is wrong with it, and the outcome given a generator and a predictor.
CASES = [
    ("normal", "", lambda r, x: r.normal(1, 2, len(x))),
    ("normal, known sd", "", lambda r, x: r.normal(1, 1, len(x))),
    ("regression", "", lambda r, x: r.normal(1 + 3 * x)),
    ("regression, known sd", "", lambda r, x: r.normal(1 + 3 * x)),
    ("multilevel", "", lambda r, x: r.normal(effects(r, x))),
    ("student_t", "", lambda r, x: 3 * x + r.standard_t(4, len(x))),
    ("lognormal", "", lambda r, x: r.lognormal(x, 0.7)),
    ("gamma", "", lambda r, x: r.gamma(3, rate(x) / 3)),
    ("autoregression", "", autoregressive),
    ("censored", "", lambda r, x: np.minimum(r.weibull(1.5, len(x)) * rate(x), 4)),
    ("Poisson", "", lambda r, x: r.poisson(3, len(x))),
    ("Poisson regression", "", lambda r, x: r.poisson(rate(x))),
    ("negative binomial", "", lambda r, x: r.poisson(r.gamma(5, rate(x) / 5))),
    ("zero-inflated", "", lambda r, x: with_zeros(r, r.poisson(rate(x)))),
    ("logistic", "", lambda r, x: r.binomial(1, chance(x))),
    ("binomial", "", lambda r, x: r.binomial(11, chance(x))),
    ("ordinal", "", lambda r, x: 1 + np.searchsorted([-1, 1], r.logistic(x))),
    ("normal, known sd", "doubled variance", lambda r, x: r.normal(1, 2**0.5, len(x))),
    ("regression, known sd", "doubled variance", lambda r, x: r.normal(1 + 3 * x, 2**0.5)),
    ("Poisson", "doubled variance", lambda r, x: overdispersed(r, np.full(len(x), 3.0))),
    ("Poisson regression", "doubled variance", lambda r, x: overdispersed(r, rate(x))),
    (
        "binomial",
        "doubled variance",
        lambda r, x: r.binomial(11, r.beta(9 * chance(x), 9 * chance(-x))),
    ),
    ("Poisson", "15% excess zeros", lambda r, x: with_zeros(r, r.poisson(3, len(x)))),
    ("Poisson", "15% excess zeros, rate 2", lambda r, x: with_zeros(r, r.poisson(2, len(x)))),
    ("Poisson regression", "15% excess zeros", lambda r, x: with_zeros(r, r.poisson(rate(x)))),
    ("binomial", "15% excess zeros", lambda r, x: with_zeros(r, r.binomial(11, chance(x)))),
    (
        "negative binomial",
        "15% excess zeros",
        lambda r, x: with_zeros(r, r.poisson(r.gamma(5, rate(x) / 5))),
    ),
    ("logistic", "a missing square", lambda r, x: r.binomial(1, chance(x + x * x - 1))),
    ("normal", "t(3) tails", lambda r, x: r.standard_t(3, len(x))),
    ("regression", "t(3) tails", lambda r, x: 1 + 3 * x + r.standard_t(3, len(x))),
    ("multilevel", "t(3) tails", lambda r, x: effects(r, x) + r.standard_t(3, len(x))),
    ("lognormal", "t(3) tails", lambda r, x: np.exp(x + 0.5 * r.standard_t(3, len(x)))),
]


def flagged_share(model, outcome, reps, rows=200):
    scenario = parse_scenario(f"model = '''\n{MODELS[model]}\n'''", Path("simulated.toml"))
    flagged = 0
    for rep in range(reps):
        rng = np.random.default_rng(rep)
        x = rng.normal(size=rows)
        columns = {"x": x, "g": np.arange(rows) % 10, "y": outcome(rng, x)}
        values = {name: tuple(map(float, column)) for name, column in columns.items()}
        analysis = analyse(replace(scenario, values=values))
        checker = Checker(analysis, rep, workers=1)
        checker.update(fit(analysis, seed=rep).draws)
        flagged += any(check.flagged for check in checker.results()[0].checks)
    return flagged / reps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the cases that hold one of these")
    parser.add_argument("--reps", type=int, default=400)
    parser.add_argument("--rows", type=int, default=200)
    options = parser.parse_args()
    print("| Model | Data | Flagged |\n| --- | --- | --- |")
    for model, fault, outcome in CASES:
        case = f"{model} | {fault or 'as the model says'}"
        if any(word in case for word in options.words or [""]):
            share = flagged_share(model, outcome, options.reps, options.rows)
            print(f"| {case} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    main()
