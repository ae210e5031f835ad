from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bayesdeck.kernel.diagnostics.pareto import k_threshold, leave_out, tail_length
from bayesdeck.kernel.diagnostics.power_scaling import scaling_weights, sensitivities

ARVIZ = np.load(Path(__file__).parent / "fixtures" / "importance.npz")
MU, SIGMA = np.moveaxis(ARVIZ["draws"], 2, 0)
LOG_LIKELIHOOD = stats.norm.logpdf(ARVIZ["y"][:, None, None], MU, SIGMA)
pytestmark = pytest.mark.filterwarnings("error")


def test_leaving_out_matches_arviz():
    found = leave_out(LOG_LIKELIHOOD.reshape(12, -1), tail_length(MU.size, ARVIZ["efficiency"]))
    assert_allclose(found.elpd, ARVIZ["pointwise"], rtol=1e-8)
    assert_allclose(found.pareto_k, ARVIZ["pareto_k"], rtol=1e-8)
    assert (found.lppd - found.elpd).sum() == pytest.approx(ARVIZ["totals"][2], rel=1e-8)
    assert found.pareto_k[-1] > k_threshold(MU.size) > found.pareto_k[:-1].max()


def test_a_constant_likelihood_is_its_own_score_with_no_warning():
    found = leave_out(np.full((1, 4000), -1.25), 189)
    assert_allclose([found.elpd, found.lppd], -1.25, rtol=1e-14)
    assert found.pareto_k[0] < k_threshold(4000)


@pytest.mark.parametrize("worst", [-np.inf, np.nan, -2000.0])
def test_one_draw_that_outweighs_the_rest_is_never_reliable(worst):
    row = -np.random.default_rng(0).exponential(size=(1, 4000))
    row[0, 5] = worst
    assert leave_out(row, 189).pareto_k[0] > 0.7


def test_power_scaling_matches_arviz():
    of_mu = stats.norm.logpdf(MU)
    factors = {
        "prior": of_mu + stats.halfnorm.logpdf(SIGMA, 0, 10),
        "prior_of_mu": of_mu,
        "likelihood": LOG_LIKELIHOOD.sum(axis=0),
    }
    weights = np.array([scaling_weights(factor) for factor in factors.values()])
    for column, draws in enumerate((MU, SIGMA)):
        expected = [ARVIZ[name][column] for name in factors]
        assert_allclose(sensitivities(draws.ravel(), weights), expected, rtol=1e-6)
