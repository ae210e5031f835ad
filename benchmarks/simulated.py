"""Scenarios on simulated data, of kinds that the public posteriors lack.

python benchmarks/simulated.py FOLDER [--large]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

CROSSED = """
alpha ~ normal(0, 2)
beta ~ normal(0, 1)
sd_a ~ half_normal(1)
sd_b ~ half_normal(1)
a[first] ~ normal(0, sd_a)
b[second] ~ normal(0, sd_b)
eta = alpha + beta * x + a[first] + b[second]
observe y ~ {}
"""
SURVIVAL = """
X = columns("x*")
alpha ~ normal(0, 3)
b[X] ~ normal(0, 1)
shape ~ lognormal(0, 1)
observe time ~ censored(weibull(shape, exp(alpha + X @ b)), right=event == 0)
"""
EMAX = """
base ~ normal(0, 10)
top ~ normal(0, 20)
half ~ lognormal(3, 1)
hill ~ lognormal(0, 0.5)
sigma ~ half_normal(5)
observe y ~ normal(base + top / (1 + (half / dose) ** hill), sigma)
"""
ZERO_INFLATED = """
X = columns("x*")
alpha ~ normal(0, 3)
b[X] ~ normal(0, 1)
phi ~ gamma(2, 0.5)
zero ~ beta(2, 2)
observe y ~ zero_inflated(zero, neg_binomial_2(exp(alpha + X @ b), phi))
"""
LOGISTIC = """
X = columns("x*")
alpha ~ normal(0, 2)
b[X] ~ normal(0, 1)
observe y ~ bernoulli(inv_logit(alpha + X @ b))
"""


def crossed(rng, rows, firsts, seconds, counts):
    first, second = rng.integers(firsts, size=rows), rng.integers(seconds, size=rows)
    x = rng.normal(size=rows)
    eta = 0.4 + 0.3 * x + rng.normal(0, 0.6, firsts)[first] + rng.normal(0, 0.4, seconds)[second]
    y = rng.poisson(np.exp(eta)) if counts else rng.binomial(1, expit(eta))
    likelihood = "poisson(exp(eta))" if counts else "bernoulli(inv_logit(eta))"
    return CROSSED.format(likelihood), {"first": first, "second": second, "x": x, "y": y}


def predictors(rng, rows, count):
    """Correlated, as real ones are."""
    x = rng.normal(size=(rows, count)) + 0.6 * rng.normal(size=(rows, 1))
    return x @ rng.normal(0, 0.25, count), {f"x{n + 1}": x[:, n] for n in range(count)}


def survival(rng):
    eta, columns = predictors(rng, 2000, 5)
    time, end = np.exp(1 + eta) * rng.weibull(1.4, len(eta)), rng.uniform(1, 8, len(eta))
    return SURVIVAL, columns | {"time": np.minimum(time, end), "event": 1 * (time < end)}


def emax(rng):
    dose = np.exp(rng.uniform(0, 5.5, 300))
    return EMAX, {"dose": dose, "y": rng.normal(2 + 12 / (1 + (30 / dose) ** 1.3), 2)}


def zero_inflated(rng):
    eta, columns = predictors(rng, 2000, 4)
    y = rng.poisson(rng.gamma(3, np.exp(1.2 + eta) / 3)) * (rng.random(len(eta)) > 0.25)
    return ZERO_INFLATED, columns | {"y": y}


def logistic(rng, rows):
    eta, columns = predictors(rng, rows, 10)
    return LOGISTIC, columns | {"y": rng.binomial(1, expit(eta - 0.5))}


SMALL = {
    "crossed-counts": lambda rng: crossed(rng, 3000, 100, 20, counts=True),
    "crossed-binary": lambda rng: crossed(rng, 5000, 200, 30, counts=False),
    "survival": survival,
    "emax": emax,
    "zero-inflated": zero_inflated,
}
LARGE = {
    "logistic-million": lambda rng: logistic(rng, 1_000_000),
    "crossed-large": lambda rng: crossed(rng, 100_000, 4500, 500, counts=False),
}


def write(folder, recipes):
    folder.mkdir(parents=True, exist_ok=True)
    for name, recipe in recipes.items():
        model, columns = recipe(np.random.default_rng(list(name.encode())))
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv", float_precision=5)
        (folder / f"{name}.toml").write_text(f'data = "{name}.csv"\nmodel = """{model}"""\n')


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    write(options.folder, LARGE if options.large else SMALL)
