"""Joint priors and forward draws."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from written import analysed

from bayesdeck.kernel.distributions.joint import lkj, multi_normal
from bayesdeck.kernel.graph.evaluate import evaluate
from bayesdeck.kernel.graph.expression import Axis, data
from bayesdeck.kernel.graph.model import Model
from bayesdeck.kernel.simulate import UndrawableError, draw_unknowns, prior_draws

ALARM = 1e-4
COUNT = 8000


def drawn(folder, text, csv=None):
    model = analysed(folder, text, csv, prior=True).model
    values = prior_draws(model, np.random.default_rng(0), COUNT).values[:, 0]
    return {variable.name: values[:, variable.columns] for variable in model.reported}


def correlations(eta, size, count):
    correlation = lkj("R", data(eta), size, 1)
    model = Model(correlation.unknowns, ())
    hidden = draw_unknowns(model, model.unknowns, {}, np.random.default_rng(0), count)
    matrices = np.empty((count, size, size))
    for i, j in np.ndindex(size, size):
        matrices[:, i, j] = np.ravel(evaluate(correlation.between(i, j), hidden))
    return correlation, hidden, matrices


def test_dirichlet_shares_have_beta_marginals(tmp_path):
    shares = drawn(tmp_path, "w ~ dirichlet([0.3, 2, 5])")["w"]
    assert shares.sum(axis=1) == approx(1)
    for share, a in zip(shares.T, (0.3, 2, 5), strict=True):
        assert stats.kstest(share, stats.beta(a, 7.3 - a).cdf).pvalue > ALARM


def test_a_dirichlet_with_tiny_concentrations(tmp_path):
    shares = drawn(tmp_path, "w ~ dirichlet([0.0005, 0.0015])")["w"]
    assert shares[:, 0].mean() == approx(0.25, abs=4 * stats.sem(shares[:, 0]))


@pytest.mark.parametrize(("eta", "size"), [(1, 2), (0.6, 3), (2, 5)])
def test_every_lkj_correlation_has_the_same_beta_marginal(eta, size):
    matrices = correlations(eta, size, COUNT)[2]
    assert np.diagonal(matrices, axis1=1, axis2=2) == approx(1)
    shape = eta - 1 + size / 2
    for i, j in zip(*np.tril_indices(size, -1), strict=True):
        assert stats.kstest(matrices[:, i, j], stats.beta(shape, shape, -1, 2).cdf).pvalue > ALARM


def test_the_lkj_density_is_a_power_of_the_determinant():
    correlation, hidden, matrices = correlations(2.5, 4, 5)
    pairs = [correlation.between(i, j) for i, j in zip(*np.tril_indices(4, -1), strict=True)]

    def entries(symbol, shift):
        return np.hstack([evaluate(r, {**hidden, symbol: hidden[symbol] + shift}) for r in pairs])

    jacobian = np.stack([entries(s, 1e-6) - entries(s, -1e-6) for s in hidden], axis=-1)
    prior = sum(evaluate(u.prior.log_density(u.symbol), hidden) for u in correlation.unknowns)
    rest = prior.ravel() - np.linalg.slogdet(jacobian)[1] - 1.5 * np.linalg.slogdet(matrices)[1]
    assert np.ptp(rest) < 1e-6


def test_multi_normal_matches_scipy():
    correlation, hidden, matrices = correlations(1, 3, 1)
    x, axis = np.random.default_rng(1).normal(size=(3, 6)), Axis("groups", 6)
    effects, means, sds = [data(row, axis) for row in x], [1, -2, 0.5], np.array([2, 0.5, 3])
    priors = multi_normal(effects, [*map(data, means)], [*map(data, sds)], correlation)
    found = sum(evaluate(p.log_density(e), hidden) for p, e in zip(priors, effects, strict=True))
    reference = stats.multivariate_normal(means, matrices[0] * np.outer(sds, sds))
    assert found[0] == approx(reference.logpdf(x.T))


def test_a_hierarchy_is_drawn_from_the_top(tmp_path):
    draws = drawn(tmp_path, "x[2] ~ normal(m, 4); m ~ normal(1, 3)")["x"]
    assert stats.kstest(draws[:, 0], stats.norm(1, 5).cdf).pvalue > ALARM
    assert stats.kstest(np.diff(draws).ravel(), stats.norm(0, 32**0.5).cdf).pvalue > ALARM


def test_ordered_elements_are_order_statistics(tmp_path):
    draws = drawn(tmp_path, "c[3] ~ ordered(uniform(0, 1))")["c"]
    for place, column in enumerate(draws.T, 1):
        assert stats.kstest(column, stats.beta(place, 4 - place).cdf).pvalue > ALARM


def test_ordered_elements_with_unlike_priors_are_not_just_sorted(tmp_path):
    gaps = np.diff(drawn(tmp_path, "c[2] ~ ordered(normal([1, 0], 1))")["c"]).ravel()
    assert stats.kstest(gaps, stats.truncnorm(0.5**0.5, np.inf, -1, 2**0.5).cdf).pvalue > ALARM


@pytest.mark.parametrize("text", ["m ~ flat()", "m[2] ~ ordered(normal([50, 0], 1))"])
def test_what_cannot_be_drawn_is_named(tmp_path, text):
    with pytest.raises(UndrawableError, match=r"^m "):
        drawn(tmp_path, text)
