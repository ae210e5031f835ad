import numpy as np
import pytest
from scipy import stats

from bayesdeck.kernel.distributions.counts import NEG_BINOMIAL_2, POISSON
from bayesdeck.kernel.graph.expression import Axis, data
from bayesdeck.kernel.predictive.small_counts import draw_many

ROWS = Axis("rows", 4)
MEANS = [0.05, 1, 6, 20]
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("phi", [None, 0.5, 4, 1e9, [0.6, 1, 30, 2]])
def test_each_row_follows_its_own_distribution(phi, monkeypatch):
    means = data(MEANS, ROWS)
    family = POISSON.of(means) if phi is None else NEG_BINOMIAL_2.of(means, data(phi, ROWS))
    monkeypatch.setattr(family, "draw", None)
    counts = draw_many(family, np.random.default_rng(0), {}, (100_000, 4))
    for row, (mean, shape) in enumerate(zip(MEANS, np.broadcast_to(phi, 4), strict=True)):
        exact = stats.poisson(mean) if phi is None else stats.nbinom(shape, shape / (shape + mean))
        edges = np.unique(exact.ppf([0.001, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.9995]))
        seen = np.bincount(edges.searchsorted(counts[:, row]), minlength=len(edges) + 1)
        expected = np.diff([0, *exact.cdf(edges), 1]) * len(counts)
        assert stats.chisquare(seen, expected).pvalue > 1e-3


@pytest.mark.parametrize("odd", [-1, np.nan, 1e30])
def test_a_rate_that_is_invalid_or_huge_is_left_to_the_family(odd):
    family = POISSON.of(data([1, 2, 3, odd], ROWS))
    counts = draw_many(family, np.random.default_rng(0), {}, (4000, 4))
    np.testing.assert_array_equal(counts, family.draw(np.random.default_rng(0), {}, (4000, 4)))
