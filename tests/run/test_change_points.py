"""Against enumeration: with exponential priors, each stretch's rate integrates out."""

import numpy as np
import pytest
from scipy.special import gammaln
from written import column, figure, finding, ran, written

ROWS = 60
T = np.arange(ROWS)
ONE = """s ~ uniform(0, 59)
rate[2] ~ exponential(0.1)
observe y ~ poisson(where(t < s, rate[1], rate[2]))"""
WINDOW = """s[2] ~ ordered(uniform(0, 59))
rate[2] ~ exponential(0.1)
observe y ~ poisson(where(t < s[1], rate[1], where(t < s[2], rate[2], rate[1])))"""
# A rise and a fall of nearly the same size, and two bursts: each model has two places to be.
PLATEAU = np.repeat([2, 8, 2], [15, 29, 16])
BURSTS = np.repeat([2, 9, 2, 11, 2], [10, 6, 30, 4, 10])


def log_evidence(counts, rows):
    return gammaln(counts + 1) - (counts + 1) * np.log(rows + 0.1)


def normalised(heights):
    weights = np.exp(heights - heights.max())
    return weights / weights.sum()


def assert_agrees(run, name, weights):
    """`weights` is the chance of each gap between two rows."""
    places, (late,) = T[1:] - 0.5, run.asks.values()
    assert (run.method, run.trusted) == ("tempering", True)
    error = 4.5 * figure(run, "mcse_mean", name)
    assert figure(run, "mean", name) == pytest.approx(weights @ places, abs=error)
    assert 0.02 < weights[places > 30].sum() < 0.98
    assert late.value == pytest.approx(weights[places > 30].sum(), abs=4.5 * late.mcse)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_one_change_point_between_two_places(tmp_path, seed):
    before = PLATEAU.cumsum()[:-1]
    heights = log_evidence(before, T[1:]) + log_evidence(PLATEAU.sum() - before, ROWS - T[1:])
    changes = (f"sampler.seed={seed}", 'ask=["P(s > 30)"]', "checks=[]")
    assert_agrees(ran(written(tmp_path, ONE, *changes, t=T, y=PLATEAU)), "s", normalised(heights))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_window_over_either_of_two_bursts(tmp_path, seed):
    first, last = np.triu_indices(ROWS - 1)
    inside, rows = BURSTS.cumsum()[last] - BURSTS.cumsum()[first], last - first
    heights = log_evidence(inside, rows) + log_evidence(BURSTS.sum() - inside, ROWS - rows)
    weights = np.bincount(first, normalised(heights - np.log(2) * (rows == 0)))
    changes = (f"sampler.seed={seed}", 'ask=["P(s[1] > 30)"]', "checks=[]")
    assert_agrees(ran(written(tmp_path, WINDOW, *changes, t=T, y=BURSTS)), "s[1]", weights)


def test_a_hierarchy_that_data_say_nothing_of_keeps_its_prior(tmp_path):
    """Its mean and scale move each group's change point, so they are held too."""
    model = """mu ~ normal(3, 2)
    tau ~ half_normal(1)
    s[3] ~ normal(mu, tau)
    observe 0 ~ normal(where(s[1] < 1000, 0, 1), 1)"""
    run = ran(written(tmp_path, model, "checks=[]"))
    assert (run.method, run.trusted) == ("tempering", True)
    for name, mean, sd in [("s[1]", 3, 5**0.5), ("tau", 0.79788, 0.60281)]:
        error = 4.5 * figure(run, "mcse_mean", name)
        assert figure(run, "mean", name) == pytest.approx(mean, abs=error)
        assert column(run, name).std() == pytest.approx(sd, abs=error)


@pytest.mark.parametrize("method", ["metropolis", "nuts"])
def test_no_other_sampler_is_trusted(tmp_path, method):
    changes = (f"sampler.method={method}", "sampler.draws=1000", "sampler.starts.s=15")
    run = ran(written(tmp_path, ONE, *changes, t=T, y=PLATEAU))
    assert not run.trusted
    assert '"tempering"' in finding(run, "jumps")
