import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bayesdeck.kernel.predictive.statistics import STATISTICS, Grouping, Sample


def lag1(x):
    centred = x - x.mean()
    return centred[1:] @ centred[:-1] / (centred @ centred)


def kurtosis(x):
    return stats.kurtosis(x, fisher=False)


EXPECTED = {
    "mean": np.mean,
    "var": lambda x: x.var(ddof=1),
    "sd": lambda x: x.std(ddof=1),
    "min": np.min,
    "max": np.max,
    "zeros": lambda x: np.sum(x == 0),
    "zero_index": lambda x: x.mean() + np.log((np.sum(x == 0) + 0.5) / len(x)),
    "zero_share": lambda x: np.mean(x[x <= 2] == 0),
    "skew": stats.skew,
    "kurtosis": kurtosis,
    "lag1": lag1,
    "dispersion": lambda x: np.mean(x**2),
    "curvature": np.mean,
    "residual_skew": stats.skew,
    "residual_kurtosis": kurtosis,
    "residual_lag1": lag1,
}
VALUES = np.random.default_rng(0).poisson(2, (3, 80)).astype(float)
CODES = np.random.default_rng(1).choice([-1, 0, 2, 3], 80)


@pytest.mark.parametrize("name", sorted(set(STATISTICS) - {"spread"}))
def test_statistic_whole_and_by_group(name):
    statistic, expected = STATISTICS[name].of, EXPECTED[name]
    assert_allclose(statistic(Sample(VALUES)), [[expected(row)] for row in VALUES])
    by_group = [[expected(row[code == CODES]) for code in (0, 2, 3)] for row in VALUES]
    assert_allclose(statistic(Sample(VALUES, Grouping(CODES))), by_group, atol=1e-14)


def test_spread_is_the_sd_of_the_group_means():
    means = [VALUES[:, code == CODES].mean(axis=1) for code in (0, 2, 3)]
    found = STATISTICS["spread"].of(Sample(VALUES, Grouping(CODES)))
    assert_allclose(found[:, 0], np.std(means, axis=0, ddof=1))
