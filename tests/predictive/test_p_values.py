import numpy as np
import pytest
from scipy import stats

from bayesdeck.kernel.predictive.p_values import beyond_all, holm, mid_p


def test_ties_count_half():
    counts = np.round(stats.binom.pmf(np.arange(11), 10, 0.02) * 2e6).astype(int)
    p = mid_p(np.arange(11.0).repeat(counts)[None], np.zeros((1, 1)))
    assert p[0] == pytest.approx(0.591464, abs=1e-6)
    assert not holm(2 * np.minimum(p, 1 - p))[0]


def test_rounding_does_not_break_a_tie_and_undefined_replicates_do_not_count():
    replicated = np.array([[0.1 + 0.2, np.nan, 1, 1, -np.inf]])
    assert mid_p(replicated, np.array([[0.3]]))[0] == 2.5 / 4


def test_holm_steps_down_and_stops_at_the_first_failure():
    assert holm(np.array([0.02, np.nan, 0.016, 0.05])).tolist() == [True, False, True, True]
    assert holm(np.array([0.03, 0.016, 0.04])).tolist() == [False, True, False]


@pytest.mark.parametrize("shape", [stats.norm, stats.expon])
def test_a_tail_past_the_replicates_is_not_understated(shape):
    rng = np.random.default_rng(0)
    far = shape.isf(1e-5)
    estimates = [beyond_all(shape.rvs(size=1000, random_state=rng) - far) for _ in range(200)]
    assert 1e-5 < np.mean(estimates) < 2e-4
