import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats
from solved import Solved, figures_of
from written import written

from bayesdeck.scenarios.errors import InputError

ALARM = 1e-4
RNG = np.random.default_rng(5)
GROUP = RNG.permutation(np.repeat(["A", "B", "C"], [5, 9, 16]))
ROWS = {
    "g": GROUP,
    "x": RNG.normal(size=30),
    "w": RNG.normal(size=30),
    "t": RNG.uniform(0.5, 3, 30),
    "k": RNG.poisson(3, 30),
    "hit": RNG.integers(0, 2, 30),
    "y": RNG.normal(2, 3, 30),
}


@pytest.fixture
def exact(tmp_path):
    def solved(model, columns=ROWS, prior=False, method="auto", draws=4000, s=None):
        changes = ["prior=true"] * prior + [f"values.s={s}"] * (s is not None)
        return Solved(written(tmp_path, model, *changes, **columns or {}), method, draws)

    return solved


def assert_is(solved, name, reference):
    assert solved.figures(name) == approx(figures_of(reference), rel=1e-9)
    assert solved.figure(name, "mcse_mean") == 0 and np.isnan(solved.figure(name, "rhat"))
    assert stats.kstest(solved.draws(name), reference.cdf).pvalue > ALARM
    curve = solved.solution.exact[name].density
    assert curve.y[20:] == approx(reference.pdf(curve.x[20:]), rel=0.01)


@pytest.mark.parametrize(
    ("prior", "a", "b"),
    [("beta(2.5, 7)", 2.5, 7), ("uniform(0, 1)", 1, 1), ("flat(lower=0, upper=1)", 1, 1)],
)
def test_beta_with_binomial_and_bernoulli_together(exact, prior, a, b):
    solved = exact(
        f"""p ~ {prior}
        miss = 100 * (1 - p)
        observe hit ~ bernoulli(p)
        observe s ~ binomial(20, p)""",
        s=4,
    )
    hits = ROWS["hit"].sum() + 4
    assert_is(solved, "p", stats.beta(a + hits, b + 50 - hits))
    assert_is(solved, "miss", stats.beta(b + 50 - hits, a + hits, scale=100))
    assert solved.figure("p", "mode") == approx((a + hits - 1) / (a + b + 48))
    assert solved.solution.exact["p"].prior_weight == approx((a + b) / (a + b + 50))


@pytest.mark.parametrize(
    ("likelihood", "shape", "rate"),
    [
        ("k ~ poisson(r[g])", ROWS["k"], np.ones(30)),
        ("k ~ poisson(t * r[g] / 10)", ROWS["k"], ROWS["t"] / 10),
        ("t ~ exponential(2 * r[g])", np.ones(30), 2 * ROWS["t"]),
        ("t ~ censored(exponential(r[g]), right=hit == 0)", ROWS["hit"], ROWS["t"]),
    ],
)
@pytest.mark.parametrize(
    ("prior", "a", "b"),
    [("gamma(2, 0.5)", 2, 0.5), ("exponential(3)", 1, 3), ("flat(lower=0)", 1, 0)],
)
def test_gamma_for_each_group(exact, likelihood, shape, rate, prior, a, b):
    solved = exact(f"r[g] ~ {prior}\nobserve {likelihood}")
    for label in "ABC":
        own = label == GROUP
        reference = stats.gamma(a + shape[own].sum(), scale=1 / (b + rate[own].sum()))
        assert_is(solved, f"r[{label}]", reference)


def test_a_linear_model_with_groups_a_matrix_and_a_known_hierarchy(exact):
    solved = exact(
        """mu ~ flat()
        a[g] ~ normal(mu, 2)
        X = columns("x", "w")
        b[X] ~ normal(1, 5)
        gap = a["A"] - a["C"] + sum(b)
        observe y ~ normal(a[g] - (X @ b) / 2 + 3 * k, t)"""
    )
    design = np.column_stack(
        [np.zeros(30), *(label == GROUP for label in "ABC"), -ROWS["x"] / 2, -ROWS["w"] / 2]
    )
    prior = np.zeros((5, 6))
    prior[:3, 0], prior[:, 1:] = -1 / 2, np.diag([1 / 2] * 3 + [1 / 5] * 2)
    whole = np.vstack([design / ROWS["t"][:, None], prior])
    target = [*(ROWS["y"] - 3 * ROWS["k"]) / ROWS["t"], 0, 0, 0, 1 / 5, 1 / 5]
    mean, covariance = np.linalg.lstsq(whole, target)[0], np.linalg.inv(whole.T @ whole)
    names = ["mu", "a[A]", "a[B]", "a[C]", "b[x]", "b[w]", "gap"]
    for name, weights in zip(names, [*np.eye(6), np.array([0, 1, 0, -1, 1, 1])], strict=True):
        assert_is(solved, name, stats.norm(weights @ mean, np.sqrt(weights @ covariance @ weights)))
    chance = stats.norm.cdf(0, mean[1] - mean[2], np.sqrt([1, -1] @ covariance[1:3, 1:3] @ [1, -1]))
    assert solved.exactly('P(a["A"] < a["B"])') == approx(chance, rel=1e-9)


def test_a_predictor_far_from_zero_keeps_its_digits(exact):
    year = 2000.0 + np.arange(30)
    solved = exact(
        "a ~ flat()\nb ~ flat()\nobserve y ~ normal(a + b * year, 3)",
        {"year": year, "y": 1e6 + ROWS["y"]},
    )
    centred = year - year.mean()
    slope = centred @ ROWS["y"] / (centred @ centred)
    assert solved.figures("b")[:2] == approx([slope, 3 / np.linalg.norm(centred)], rel=1e-8)


def test_independent_blocks_and_predictions(exact):
    solved = exact(
        """p ~ beta(1, 1)
        r ~ gamma(1, 1)
        m[g] ~ normal(0, 10)
        unseen ~ beta(2, 3)
        next ~ student_t(5, r, 0.001)
        observe hit ~ bernoulli(p)
        observe k ~ poisson(r)
        observe t ~ lognormal(m[g], 0.5)"""
    )
    assert_is(solved, "r", stats.gamma(1 + ROWS["k"].sum(), scale=1 / 31))
    assert_is(solved, "unseen", stats.beta(2, 3))
    precision = 0.01 + 4 * 5
    mean = 4 * np.log(ROWS["t"][GROUP == "A"]).sum() / precision
    assert_is(solved, "m[A]", stats.norm(mean, precision**-0.5))
    assert solved.draws("next") == approx(solved.draws("r"), abs=0.1)
    assert solved.figure("next", "mcse_mean") > 0
    assert abs(np.corrcoef(solved.draws("p"), solved.draws("r"))[0, 1]) < 4 / 4000**0.5


def test_conditions_on_one_unknown_are_exact_into_the_tails(exact):
    solved = exact("p ~ beta(1, 1)\nobserve s ~ binomial(980, p)", None, s=437)
    cdf, sf = stats.beta(438, 544).cdf, stats.beta(438, 544).sf
    for question, expected in {
        "P(p < 0.485)": cdf(0.485),
        "P(p > 0.7)": sf(0.7),
        "P(0.7 < p <= 0.8)": sf(0.7) - sf(0.8),
        "P(0.1 < p < 0.2)": cdf(0.2) - cdf(0.1),
        "P(1 - 2 * p > 0.1)": cdf(0.45),
        "P(p < 0.43 or p > 0.46)": cdf(0.43) + sf(0.46),
        "P(not (p < 0.44) and p >= 0.44)": sf(0.44),
        "P(p == 0.44)": 0,
        "P(p < 2)": 1,
        "Q(-p, 0.1)": -stats.beta(438, 544).ppf(0.9),
    }.items():
        assert solved.exactly(question) == approx(expected, rel=1e-9, abs=0), question
    for question in ("E(logit(p))", "P(p * p < 0.2)", "P(0.4 < p and log(p) < -0.8)"):
        assert solved.exactly(question) is None


def test_an_ab_decision(exact):
    arms = {"arm": ["A", "B"], "n": [1000, 1000], "s": [120, 145]}
    solved = exact("p[arm] ~ beta(1, 1)\nobserve s ~ binomial(n, p[arm])", arms, draws=100_000)
    assert solved.exactly('P(p["B"] > p["A"])') == approx(0.950197, abs=5e-7)
    a, b = stats.beta(121, 881), stats.beta(146, 856)
    clear = integrate.quad(lambda x: a.pdf(x) * b.sf(1.1 * x + 0.01), 0.05, 0.2)[0]
    assert solved.exactly('P(p["B"] - 0.01 > 1.1 * p["A"])') == approx(clear, rel=1e-7)
    assert solved.exactly('E(p["B"] - p["A"])') == approx(25 / 1002)
    assert solved.exactly("P(p > 0.13)") == approx([a.sf(0.13), b.sf(0.13)])
    for question in ("P(p == max(p))", "P(sum(p > 0.13) > 1)", 'SD(p["A"] + p["A"])'):
        assert solved.exactly(question) is None
    loss = np.maximum(solved.draws("p[A]") - solved.draws("p[B]"), 0)
    assert loss.mean() == approx(0.000315839, abs=4 * stats.sem(loss))


@pytest.mark.parametrize(
    ("model", "prior", "reference"),
    [
        ("p ~ beta(2, 8)\nobserve s ~ binomial(20, p)", False, stats.betabinom(20, 17, 13)),
        (
            "p ~ beta(30, 3)\nobserve s ~ binomial(20, p)",
            True,
            stats.betabinom(20, 30, 3),
        ),
        ("r ~ gamma(2, 1)\nobserve s ~ poisson(3 * r)", False, stats.nbinom(17, 4 / 7)),
    ],
)
def test_predictive_counts_are_analytic(exact, model, prior, reference):
    solved = exact(model, None, prior, s=15)
    for question, expected in {
        "E(rep(s))": reference.mean(),
        "SD(rep(s))": reference.std(),
        "Q(rep(s), 0.3)": reference.ppf(0.3),
        "P(rep(s) >= 18)": reference.sf(17),
        "P(rep(s) / 20 >= 0.85)": reference.sf(16),
        "P(rep(s) > s)": reference.sf(15),
        "P(rep(s) == 12)": reference.pmf(12),
        "P(rep(s) != 12)": 1 - reference.pmf(12),
        "P(9.5 < rep(s) <= 14)": reference.cdf(14) - reference.cdf(9),
    }.items():
        assert solved.exactly(question) == approx(expected, rel=1e-9), question


@pytest.mark.parametrize(
    ("model", "why"),
    [
        ("p ~ beta(2, 2, lower=0.3)\nobserve hit ~ bernoulli(p)", "truncated"),
        ("p ~ uniform(0, 0.8)\nobserve hit ~ bernoulli(p)", "uniform"),
        ("p ~ beta(2, 2)\nobserve hit ~ bernoulli(0.9 * p)", "not simply"),
        ("p ~ beta(2, 2)\nobserve hit ~ bernoulli(0.05 + p - 0.1 * p)", "not simply"),
        ("p ~ beta(2, 2)\nq ~ beta(1, 1)\nobserve hit ~ bernoulli(p * q)", "not simply"),
        ("p ~ beta(2, 2)\nobserve hit ~ bernoulli(p)\nobserve k ~ poisson(p)", "gamma prior"),
        ("p ~ beta(2, 2)\nobserve hit ~ bernoulli(p)\nobserve y ~ normal(p, 1)", "normal prior"),
        ("p ~ beta(2, 2)\nobserve k ~ binomial(20, p, upper=15)", "truncated"),
        ("a ~ gamma(2, 2)\np[g] ~ beta(a, 2)\nobserve hit ~ bernoulli(p[g])", "depends on"),
        ("r ~ gamma(2, 2)\nobserve k ~ poisson(r + 1)", "exposure"),
        ("r[g] ~ gamma(2, 2)\nobserve k ~ poisson(mean(r))", "exposure"),
        ("r ~ gamma(2, 2)\nobserve t ~ exponential(1 / r)", "exposure"),
        ("r ~ gamma(2, 2)\nobserve t ~ censored(exponential(r), left=hit == 1)", "censored"),
        ("r ~ gamma(2, 2)\nobserve k ~ zero_inflated(0.1, poisson(r))", "zero_inflated"),
        ("r ~ gamma(2, 2)\nobserve k ~ poisson(r * hit)", "exposure of 0"),
        ("r ~ flat(lower=1)\nobserve k ~ poisson(r)", "truncated"),
        ("m ~ normal(0, 1)\ns ~ exponential(1)\nobserve y ~ normal(m, s)", "the sd"),
        ("m ~ normal(1, 1)\nobserve y ~ normal(m, abs(m))", "the sd"),
        ("m ~ normal(0, 1)\nb ~ normal(0, 1)\nobserve y ~ normal(m * b * x, 1)", "not linear"),
        ("m ~ normal(0, 1)\nobserve y ~ normal(x / m, 1)", "not linear"),
        ("m[2] ~ ordered(normal(0, 1))\nobserve y ~ normal(m[1] + m[2] * x, 1)", "ordered"),
        ("a ~ flat()\nb ~ flat()\nobserve y ~ normal(a + b, 1)", "undetermined"),
        ("a ~ flat()\nb ~ flat()\nobserve y ~ normal(a, 1)", "undetermined"),
        ("a ~ normal(0, 1)\nr ~ flat(lower=0)\nobserve y ~ normal(a, 1)", "improper"),
    ],
)
def test_what_is_not_conjugate_is_never_taken_for_it(exact, model, why):
    assert exact(model).solution is None
    with pytest.raises(InputError, match=why):
        exact(model, method="exact")


@pytest.mark.parametrize(
    ("family", "likelihood", "first_is_larger"),
    [
        ("beta(0.01, shape)", "10 + 0 * shape ~ binomial(10, u[arm])", 3 / 4),
        ("beta(shape / 10, 1)", "0 * shape ~ binomial(10, u[arm])", 1 / 4),
        ("gamma(shape / 10, 0.001)", "0 * shape ~ poisson(u[arm])", 1 / 4),
    ],
)
def test_draws_too_near_an_end_for_floats_never_tie(exact, family, likelihood, first_is_larger):
    """The logs of the distances from the end are all but exponential, with the shapes as rates."""
    model, arms = (
        f"u[arm] ~ {family}\nobserve {likelihood}",
        {"arm": [*"AB"], "shape": [0.01, 0.03]},
    )
    solved = exact(model, arms, draws=20_000)
    first, second = solved.draws("u[A]"), solved.draws("u[B]")
    assert solved.solution.trusted and solved.codes == ["crowded"]
    assert (first == second).mean() < 1e-3
    assert stats.binomtest(int((first > second).sum()), 20_000, first_is_larger).pvalue > ALARM
    assert solved.exactly('P(u["A"] > u["B"])') is None
    assert np.isnan(solved.exactly('E(log(u["A"]))'))
    assert not exact(f'{model}\nratio = u["A"] / u["B"]', arms).solution.trusted


def test_more_draws_begin_with_the_same_draws(exact):
    model = (
        "p[g] ~ beta(1, 1)\nr ~ gamma(1, 1)\nobserve hit ~ bernoulli(p[g])\nobserve k ~ poisson(r)"
    )
    few, many = (exact(model, draws=count).solution.draws.values for count in (400, 1000))
    np.testing.assert_array_equal(few, many[:400])


def test_refusal_imports_nothing_slow(tmp_path):
    path = written(tmp_path, "m ~ normal(0, 1)\nobserve y ~ cauchy(m, 1)", y=[1, 2]).path
    code = f"""
import sys
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.run.direct import solve
analysis = analyse(load_scenario({str(path)!r}))
assert solve(analysis, analysis.model, "auto", 1, 10) is None
assert not {{"scipy", "numba"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
