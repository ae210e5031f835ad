import numpy as np
import pytest
from scipy import stats
from written import LIBRARY, column, finding, ran, written

MIXTURE = "mu ~ {}\nobserve y ~ mixture([0.5, 0.5], normal(-mu, 1), normal(mu, 1))"
ASK = 'ask=["P(mu > 0)"]'


def mixture(folder, prior, *changes):
    return ran(written(folder, MIXTURE.format(prior), ASK, *changes, data="two-clusters.csv"))


def mass_above_zero(mean, sd):
    y, mu = np.loadtxt(LIBRARY / "two-clusters.csv", skiprows=1), np.linspace(-4, 4, 2000)[:, None]
    heights = np.logaddexp(stats.norm.logpdf(y, mu), stats.norm.logpdf(y, -mu)).sum(axis=1)
    weights = np.exp(heights - heights.max()) * stats.norm.pdf(mu[:, 0], mean, sd)
    return weights[mu[:, 0] > 0].sum() / weights.sum()


@pytest.mark.parametrize(("mean", "sd"), [(0, 10), (2, 3), (3, 2)])
def test_auto_weighs_two_modes_over_twenty_seeds(tmp_path, mean, sd):
    exact, errors = mass_above_zero(mean, sd), []
    for seed in range(1, 21):
        run = mixture(tmp_path, f"normal({mean}, {sd})", f"sampler.seed={seed}", "checks=[]")
        answer = run.asks["P(mu > 0)"]
        assert run.trusted
        assert run.method == "tempering"
        assert answer.mcse <= 0.01
        errors.append((answer.value - exact) / answer.mcse)
    assert np.abs(errors).max() < 4.5
    assert abs(np.mean(errors)) < 4 / np.sqrt(20)
    assert "tempering was used" in finding(run, "modes")
    assert "lower=0" in finding(run, "switched")


@pytest.mark.parametrize("method", ["nuts", "metropolis"])
def test_chains_that_agree_in_one_mode_are_not_trusted(tmp_path, method):
    run = mixture(tmp_path, "normal(0, 10)", f"sampler.method={method}", "sampler.starts.mu=3")
    assert run.posterior.summary.rhat[0] < 1.01
    assert not run.trusted
    assert "mu near -2.9" in finding(run, "missed-mode")


def test_one_mode_needs_no_tempering(tmp_path):
    run = mixture(tmp_path, "half_normal(10)")
    assert (run.method, run.trusted, finding(run, "modes")) == ("nuts", True, None)


def test_switched_labels_point_to_ordered(tmp_path):
    model = """mu[2] ~ normal(0, 5)
    w ~ beta(2, 2)
    observe y ~ mixture([w, 1 - w], normal(mu[1], 1), normal(mu[2], 1))"""
    run = ran(written(tmp_path, model, 'ask=["P(mu[1] < mu[2])"]', data="two-clusters.csv"))
    (answer,) = run.asks.values()
    assert run.trusted
    assert answer.value == pytest.approx(0.5, abs=4.5 * answer.mcse)
    assert "ordered" in finding(run, "switched")


def test_modes_of_unlike_width_under_a_flat_prior(tmp_path):
    """Laplace's approximation is poor for the skewed mode, and tempering must mend it."""
    model = """x ~ flat()
    observe 0 ~ mixture([0.2, 0.8], normal(x - 8, 0.05), logistic(x + 9, 0.7))"""
    run = ran(written(tmp_path, model, 'ask=["P(x > 0)"]', "checks=[]"))
    answer = run.asks["P(x > 0)"]
    assert run.trusted
    assert finding(run, "switched") is None
    assert answer.value == pytest.approx(0.2, abs=4.5 * answer.mcse)
    x = column(run, "x")
    assert x[x < 0].std() == pytest.approx(0.7 * np.pi / np.sqrt(3), rel=0.15)
