"""Each worked example against an answer that owes nothing to this project."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from fitted import assert_agrees, fitted, flagged
from pytest import approx
from scipy import stats

from bayesdeck.scenarios.formula.write import scenario_text
from bayesdeck.scenarios.library.catalogue import FOLDER

PYMC = json.loads((Path(__file__).parent / "fixtures" / "pymc.json").read_text())


def assert_agrees_with_pymc(run, stored):
    assert run["trusted"], run["findings"]
    for name, (mean, sd, mcse) in stored.items():
        (own,) = [
            n
            for n in (*run["parameters"], *run["asks"])
            if n == name or (name[:4] == "corr" and n.startswith(name))
        ]
        assert_agrees(run, own, mean, sd, mcse)


def test_ab_test_against_conjugate_draws():
    (run,) = fitted("ab-test").values()
    pages = pl.read_csv(FOLDER / "visitors.csv").partition_by("page", as_dict=True)
    revenues = {page: rows["revenue"].to_numpy() for (page,), rows in pages.items()}
    logs = {page: np.log(revenue[revenue > 0]) for page, revenue in revenues.items()}
    rng, size, spread = np.random.default_rng(1), 200_000, np.linspace(0.4, 1.2, 801)
    # With each page's mean integrated out, the spread has one dimension.
    log_weight = stats.halfnorm.logpdf(spread) + sum(
        (1 - len(y)) * np.log(spread)
        - len(y) * y.var() / (2 * spread**2)
        + stats.norm.logpdf(y.mean(), 3.5, np.sqrt(1 + spread**2 / len(y)))
        for y in logs.values()
    )
    weight = np.exp(log_weight - log_weight.max())
    spread, values = rng.choice(spread, size, p=weight / weight.sum()), {}
    for page, y in logs.items():
        precision = 1 + len(y) / spread**2
        mean = rng.normal((3.5 + y.sum() / spread**2) / precision, precision**-0.5)
        buys = rng.beta(1 + len(y), 9 + len(revenues[page]) - len(y), size)
        values[page] = buys * np.exp(mean + spread**2 / 2)
    best = np.max(list(values.values()), axis=0)
    assert run["trusted"] and not flagged(run)
    for page, value in values.items():
        lift = value / values["current"] - 1
        for name, draws in {
            "value": value,
            "lift": lift,
            "P(value == max(value))": value == best,
            "E(max(value) - value)": best - value,
            "P(lift > worthwhile)": lift > 0.05,
        }.items():
            assert_agrees(run, f"{name}[{page}]", draws.mean(), mcse=draws.std() / size**0.5)


def test_multilevel_against_pymc():
    (run,) = fitted("multilevel").values()
    assert_agrees_with_pymc(run, PYMC["multilevel"])
    assert sum(name.startswith("class_shift[") for name in run["parameters"]) == 45


@pytest.mark.parametrize(
    ("family", "outcome"),
    [
        ("student_t", "score"),
        ("bernoulli", "passed"),
        ("ordered_logistic", 'ordered(grade, "fail", "pass", "merit", "distinction")'),
    ],
)
def test_multilevel_formulas_against_pymc(tmp_path, family, outcome):
    formula = (
        f"{outcome} ~ teaching + hours + (1 + hours | school) + (1 | school:class) + (1 | marker)"
    )
    path = tmp_path / "s.toml"
    path.write_text(scenario_text(FOLDER / "pupils.csv", formula, family, path))
    (run,) = fitted(path).values()
    assert_agrees_with_pymc(run, PYMC[family])


def test_meta_analysis_against_quadrature():
    (run,) = fitted("meta-analysis").values()
    y, se = pl.read_csv(FOLDER / "bcg.csv")["log_risk_ratio", "se"].to_numpy().T
    mu, tau = np.meshgrid(np.arange(-2.995, 2, 0.01), np.arange(0.01, 3, 0.02))
    likelihood = stats.norm.pdf(y, mu[..., None], np.hypot(se, tau[..., None])).prod(axis=-1)
    weight = likelihood * stats.norm.pdf(mu, 0, 2) * stats.halfnorm.pdf(tau)
    assert run["trusted"]
    for name, value in {
        "tau": tau,
        "risk_ratio": np.exp(mu),
        "effect[12]": mu + (y[11] - mu) * tau**2 / (tau**2 + se[11] ** 2),
        "P(mu < 0)": mu < 0,
        "P(new_trial < 0)": stats.norm.cdf(0, mu, tau),
    }.items():
        assert_agrees(run, name, np.average(value, weights=weight))
    new = run["parameters"]["new_trial"]
    for end, level in (("q2.5", 0.025), ("q97.5", 0.975)):
        below = np.average(stats.norm.cdf(new[end], mu, tau), weights=weight)
        assert below == approx(level, abs=5 * np.sqrt(0.025 * 0.975 / new["ess_tail"]))


def test_fault_rates_against_pymc():
    full, poisson = fitted("fault-rates").values()
    stored = dict(PYMC["fault_rates"])
    mean, *_ = stored.pop("faults in ten years")
    assert_agrees_with_pymc(full, stored)
    assert not flagged(full) and {"zeros", "sd"} <= flagged(poisson)
    assert (full["rows"]["used"], full["rows"]["lines"]["predicted"]) == (300, [302, 303])
    # One count has an sd of about 7.5, and at least 1,000 are drawn.
    assert full["predictions"][1]["mean"] == approx(mean, abs=5 * 7.5 / 1000**0.5)


def test_survival_against_quadrature():
    (run,) = fitted("survival").values()
    logs = np.linspace(-0.6, 1.1, 60), np.linspace(2.3, 6.5, 120), np.linspace(1, 3.4, 80)
    shape, drug, placebo = map(np.exp, np.meshgrid(*logs, sparse=True))
    weight = stats.norm.pdf(np.log(shape), 0, 0.5)
    for arm, scale in (("6-MP", drug), ("placebo", placebo)):
        rows = pl.read_csv(FOLDER / "remission.csv").filter(arm=arm)
        weeks, law = (
            rows["weeks"].to_numpy(),
            stats.weibull_min(shape[..., None], scale=scale[..., None]),
        )
        likelihood = np.where(rows["relapsed"], law.pdf(weeks), law.sf(weeks)).prod(axis=-1)
        weight = weight * likelihood * stats.norm.pdf(np.log(scale), 3, 1)
    assert run["trusted"] and not flagged(run)
    for name, value in {
        "shape": shape,
        "median[placebo]": stats.weibull_min.median(shape, scale=placebo),
        "hazard_ratio": (placebo / drug) ** shape,
        "in_remission[26]": stats.weibull_min.sf(26, shape, scale=drug),
        next(iter(run["asks"])): drug > 2 * placebo,
    }.items():
        assert_agrees(run, name, (value * weight).sum() / weight.sum())
