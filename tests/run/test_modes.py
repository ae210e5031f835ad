import numpy as np
import pytest
from scipy import stats
from written import LIBRARY, column, figure, finding, ran, written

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


def test_a_prior_far_from_the_data_does_not_hide_their_mode(tmp_path):
    """Every start from the prior climbs to a mode that calls all the data noise."""
    y = np.random.default_rng(0).normal(170, 8, 60)
    model = "m ~ normal(0, 10)\ns ~ half_cauchy(5)\nobserve y ~ normal(m, s)"
    m, s = np.meshgrid(np.linspace(-50, 200, 1000), np.geomspace(3, 400, 500))
    heights = -60 * np.log(s) - 30 * (y.var() + (y.mean() - m) ** 2) / s**2
    heights += stats.norm.logpdf(m, 0, 10) + stats.cauchy.logpdf(s, 0, 5) + np.log(s)
    expected = np.average(m, weights=np.exp(heights - heights.max()))
    run = ran(written(tmp_path, model, y=y))
    assert run.trusted
    assert figure(run, "mean", "m") == pytest.approx(
        expected, abs=5 * figure(run, "mcse_mean", "m")
    )


@pytest.mark.parametrize("seed", range(1, 6))
def test_the_strongest_of_a_comb_of_periods_is_found(tmp_path, seed):
    t = np.arange(300)
    y = np.random.default_rng(0).normal(np.cos(2 * np.pi * t / 7) + 0.6 * np.sin(t / 4.8))
    model = """period ~ uniform(2.5, 60)
    a ~ normal(0, 1)
    b ~ normal(0, 1)
    angle = 6.283185 * t / period
    observe y ~ normal(a * sin(angle) + b * cos(angle), 1)"""
    run = ran(written(tmp_path, model, f"sampler.seed={seed}", "checks=[]", t=t, y=y))
    assert run.trusted
    assert np.abs(column(run, "period") - 7).max() < 0.1


@pytest.mark.parametrize("width", [1e-3, 1e-6])
def test_a_spike_and_its_slab_are_weighed(tmp_path, width):
    model = (
        f"b ~ mixture([0.5, 0.5], normal(0, {width}), normal(0, 10))\nobserve 2.5 ~ normal(b, 1)"
    )
    spike, slab = stats.norm.pdf(2.5, 0, [1, np.sqrt(101)])
    run = ran(written(tmp_path, model, "checks=[]"))
    error = figure(run, "mean", "b") - slab / (spike + slab) * 2.5 * 100 / 101
    assert not run.trusted or abs(error) < 5 * figure(run, "mcse_mean", "b")
    assert run.method == "tempering"


@pytest.mark.parametrize("seed", range(1, 5))
def test_two_periods_in_order_are_both_found(tmp_path, seed):
    t = np.arange(200)
    y = np.random.default_rng(0).normal(np.sin(2 * np.pi * t / 7) + 1.2 * np.sin(t / 4.7))
    model = """short ~ uniform(2.5, 60)
    long ~ uniform(short, 60)
    a[2] ~ normal(0, 1)
    observe y ~ normal(a[1] * sin(6.283185 * t / short) + a[2] * sin(6.283185 * t / long), 1)"""
    run = ran(written(tmp_path, model, f"sampler.seed={seed}", "checks=[]", t=t, y=y))
    assert run.trusted
    assert np.abs(column(run, "short") - 7).max() < 0.1
    assert np.abs(column(run, "long") - 29.5).max() < 1.5


def test_starts_in_a_mode_with_no_mass_are_not_trusted(tmp_path):
    run = mixture(tmp_path, "normal(3, 1)", "sampler.starts.mu=-3")
    assert run.posterior.summary.rhat[0] < 1.01
    assert not run.trusted
    assert "mu is near 2.9" in finding(run, "missed-mode")
    assert mixture(tmp_path, "normal(3, 1)", "sampler.starts.mu=3").trusted
