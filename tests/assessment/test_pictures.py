import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

from bayesdeck.scenarios.results.pictures import autocorrelation, density, rank_histogram

pytestmark = pytest.mark.filterwarnings("error")


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def test_density_follows_the_true_one_and_respects_a_bound():
    curve = density(np.abs(normal(50_000, 4)))
    assert curve.x[0] >= 0
    assert_allclose(curve.y, stats.halfnorm.pdf(curve.x), atol=0.04)


def test_density_keeps_far_modes_apart():
    curve = density(normal(1000, 4) * 0.06 + [3, 3, -3, -3])
    assert curve.y[np.abs(curve.x) < 2.5].max() < 1e-6
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(1)


@pytest.mark.parametrize("draws", [[], [np.nan], [2.0], [0.0] * 9, [1, np.inf, 2], [1e300, -1e300]])
def test_density_of_degenerate_draws_is_finite(draws):
    curve = density(np.array(draws, dtype=float))
    assert np.isfinite([curve.x, curve.y]).all()


def test_autocorrelation_of_an_autoregression():
    draws = signal.lfilter([1], [1, -0.7], normal(4000, 4), axis=0)
    assert_allclose(autocorrelation(draws, 3).mean(axis=0), 0.7 ** np.arange(4), atol=0.04)


def test_ranks_show_a_stray_chain_and_ignore_ties():
    apart = rank_histogram(normal(100, 2) + np.array([0, 50]), bins=4)
    assert apart.tolist() == [[50, 50, 0, 0], [0, 0, 50, 50]]
    assert (rank_histogram(np.zeros((100, 2)), bins=4) == 25).all()
