"""Multilevel models as people write them, which must need no rewriting and no luck."""

import numpy as np
import pytest
from scipy import stats
from written import column, figure, ran, written

SEEDS = range(1, 6)


def test_intercepts_beside_a_predictor_far_from_zero(tmp_path):
    """Given τ the model is normal, so one quadrature gives the answer."""
    rng = np.random.default_rng(0)
    g, year = np.arange(120) % 12, rng.uniform(2000, 2020, 120)
    y = 0.1 * (year - 2010) + rng.normal(0, 0.3, 12)[g] + rng.normal(size=120)
    model = """mu ~ normal(0, 1000)
    b ~ normal(0, 1)
    tau ~ half_normal(1)
    a[g] ~ normal(mu, tau)
    observe y ~ normal(a[g] + b * year, 1)"""
    taus, rest = np.linspace(0.0025, 1.9975, 400), 1e6 + np.outer(year, year) + np.eye(120)
    covariances = [rest + tau**2 * (g == g[:, None]) for tau in taus]
    heights = [-np.linalg.slogdet(c)[1] / 2 - y @ np.linalg.solve(c, y) / 2 for c in covariances]
    weights = np.exp(heights - np.max(heights)) * stats.norm.pdf(taus)
    for seed in SEEDS:
        run = ran(written(tmp_path, model, f"sampler.seed={seed}", g=g, year=year, y=y))
        assert run.trusted
        assert run.sampling.transitions.gradients.mean() < 16
        expected = pytest.approx(
            taus @ weights / weights.sum(), abs=4.5 * figure(run, "mcse_mean", "tau")
        )
        assert figure(run, "mean", "tau") == expected


def test_correlated_slopes_warm_up_cheaply_from_any_seed(tmp_path):
    rng = np.random.default_rng(0)
    g, day = np.divmod(np.arange(180), 10)
    y = rng.normal(250, 25, 18)[g] + rng.normal(10, 6, 18)[g] * day + rng.normal(0, 25, 180)
    model = """a0 ~ normal(250, 100)
    b0 ~ normal(0, 50)
    ta ~ half_normal(50)
    tb ~ half_normal(20)
    R ~ lkj(2)
    s ~ half_normal(50)
    a[g], b[g] ~ multi_normal([a0, b0], [ta, tb], R)
    observe y ~ normal(a[g] + b[g] * day, s)"""
    slope = np.polyfit(day, y, 1)[0]
    for seed in SEEDS:
        run = ran(written(tmp_path, model, f"sampler.seed={seed}", g=g, day=day, y=y))
        assert run.trusted
        assert run.sampling.gradients < 250_000
        # The design is balanced, and the priors pull by about a hundredth of this.
        assert figure(run, "mean", "b0") == pytest.approx(slope, abs=0.1 * figure(run, "sd", "b0"))


def test_a_sign_that_factors_share_is_seen_both_ways(tmp_path):
    rng = np.random.default_rng(0)
    person, item = np.divmod(np.arange(200), 5)
    y = rng.normal(size=40)[person] * np.array([1, 0.8, -0.9, 1.2, 0.7])[item]
    model = """t ~ half_normal(1)
    score[person] ~ normal(0, t)
    loading[item] ~ normal(0, 1)
    observe y ~ normal(score[person] * loading[item], 0.5)"""
    columns = {"person": person, "item": item, "y": rng.normal(y, 0.5)}
    for seed in SEEDS:
        changes = (f"sampler.seed={seed}", "sampler.warmup=100", "sampler.draws=50", "checks=[]")
        loadings = column(ran(written(tmp_path, model, *changes, **columns)), "loading[0]")
        assert loadings.min() < 0 < loadings.max()


@pytest.mark.parametrize(
    ("y", "se"),
    [
        ([0.0] * 20 + [36], [0.1] * 20 + [4]),
        ([0.0] * 20 + [39], [0.1] * 20 + [3]),
        (170 + 4 * stats.norm.ppf(np.linspace(0.02, 0.98, 40)), [1] * 40),
    ],
    ids=["all alike", "two readings", "far from the prior"],
)
def test_a_hierarchy_with_two_modes_matches_quadrature(tmp_path, y, se):
    model = """mu ~ normal(0, 10)
    tau ~ half_cauchy(5)
    theta[g] ~ normal(mu, tau)
    observe y ~ normal(theta[g], se)"""
    taus, rest = np.geomspace(1e-5, 1000, 800), 100 + np.diag(np.square(se))
    heights = [
        stats.multivariate_normal.logpdf(y, None, rest + t**2 * np.eye(len(y))) for t in taus
    ]
    weights = np.exp(heights - np.max(heights)) * stats.cauchy.pdf(taus, 0, 5) * taus
    run = ran(written(tmp_path, model, "checks=[]", g=range(len(y)), y=y, se=se))
    assert run.trusted
    error = figure(run, "mean", "tau") - np.average(taus, weights=weights)
    assert abs(error) < 5 * figure(run, "mcse_mean", "tau")
