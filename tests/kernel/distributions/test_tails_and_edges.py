"""Inputs on which densities and draws commonly go wrong, through NumPy and compiled code alike."""

import mpmath
import numpy as np
import pytest
from family_table import ROWS
from pytest import approx
from scipy import stats

from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.distributions.catalogue import FAMILIES
from bayesdeck.kernel.distributions.choice import OrderedLogistic
from bayesdeck.kernel.distributions.wrappers import (
    Censored,
    Hurdle,
    Mixture,
    Truncated,
    ZeroInflated,
)
from bayesdeck.kernel.graph.evaluate import evaluate
from bayesdeck.kernel.graph.expression import Axis, data, symbol
from bayesdeck.kernel.graph.functions import exp, inv_logit
from bayesdeck.kernel.graph.gradient import gradient
from bayesdeck.kernel.graph.model import Model, Observation, Unknown

ROW = Axis("row", 1)
U = symbol("u")
YES = data([1], ROW)
mp = mpmath.mp.clone()
mp.dps = 60


def of(name, *arguments):
    return FAMILIES[name].of(*(data(a) if np.isscalar(a) else a for a in arguments))


def by_row(x):
    """The same value, on the path that a regression takes."""
    return x * YES


def assert_density(likelihood, y, u, expected, slope=None):
    """At one value of the unknown `U`. Compiled code drops constants, so it gets an anchor."""
    outcome = data([y], ROW)
    density = likelihood.log_density(outcome)
    at = {U: np.array([[float(u)], [0.25]])}
    value, anchored = evaluate(density, at).ravel()
    assert value == approx(float(expected), rel=1e-12, abs=0)
    unknown, seen = (
        Unknown("u", U, of("flat"), 1),
        Observation("y", outcome, likelihood, 2, outcome),
    )
    values, slopes = Density(Model((unknown,), (seen,))).evaluate(at[U])
    margin = 1e-13 * max(1, abs(anchored))
    assert values[0] - values[1] + anchored == approx(float(expected), rel=1e-12, abs=margin)
    if slope is not None:
        for found in (evaluate(gradient(density, [U])[0], at).flat[0], slopes[0, 0]):
            assert found == approx(float(slope), rel=1e-11, abs=0)


@pytest.mark.parametrize(
    ("likelihood", "y", "u", "expected"),
    [
        (of("binomial", 4, U), 4, 1, 0),
        (of("binomial", 4, U), 0, 0, 0),
        (of("binomial", 4, U), 3, 1, -np.inf),
        (of("binomial", 0, U), 0, 0, 0),
        (of("binomial", 0, U), 0, 1, 0),
        (of("bernoulli", U), 1, 1, 0),
        (of("bernoulli", U), 0, 0, 0),
        (of("poisson", U), 0, 0, 0),
        (of("poisson", U), 2, 0, -np.inf),
        (of("neg_binomial_2", U, 3), 0, 0, 0),
        (ZeroInflated(U, of("poisson", 2)), 0, 0, -2),
        (ZeroInflated(U, of("poisson", 2)), 0, 1, 0),
        (Hurdle(U, of("exponential", 1)), 3, 0, -3),
        (Mixture([U, 1 - U], [of("exponential", 1), of("exponential", 2)]), 3, 1, -3),
    ],
)
def test_zero_times_log_zero(likelihood, y, u, expected):
    assert_density(likelihood, y, u, expected)


@pytest.mark.parametrize(
    ("y", "mean", "shape", "expected"),
    [
        (7, 3, 1e5, -3.83483034268854),
        (7, 3, 1e10, -3.83487533993865),
        (7, 3, 1e16, -3.83487534038865),
        (400, 20, np.nextafter(1e5, 0), -821.488841381733),
        (400, 20, np.nextafter(1e5, 1e6), -821.488841381733),
    ],
)
def test_neg_binomial_at_a_large_shape(y, mean, shape, expected):
    assert_density(of("neg_binomial_2", mean, U), y, shape, expected)


def rising(a, n):
    return mp.loggamma(a + n) - mp.loggamma(a)


LIMITS = {
    "neg_binomial_2": (
        of("neg_binomial_2", 3, by_row(U)),
        lambda k: rising(k, 7) - rising(1, 7) + 7 * mp.log(3 / (3 + k)) - k * mp.log1p(3 / k),
    ),
    "beta_binomial": (
        of("beta_binomial", 20, by_row(U), 3 * U),
        lambda k: mp.log(mp.binomial(20, 7)) + rising(k, 7) + rising(3 * k, 13) - rising(4 * k, 20),
    ),
    "student_t": (
        of("student_t", by_row(U), 5, 1),
        lambda k: rising(k / 2, 0.5) - mp.log(k * mp.pi) / 2 - (k + 1) / 2 * mp.log1p(4 / k),
    ),
}


@pytest.mark.parametrize("name", LIMITS)
@pytest.mark.parametrize("shape", [1e-30, 0.3, 99.9, 100, 200.1, 1e4, 1e9, 1e16, 1e35])
def test_log_gammas_never_cancel_or_jump(name, shape):
    likelihood, exact = LIMITS[name]
    assert_density(likelihood, 7, shape, exact(mp.mpf(shape)))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("ends", "y", "expected"), [((12, 13), 12.1, 1.28673791178463), ((45,), 45.02, 2.9069557087477)]
)
def test_truncation_in_a_tail(sign, ends, y, expected):
    bounds = [*(data(sign * end) for end in ends), None][:2][::sign]
    assert_density(Truncated(of("normal", by_row(U), 1), *bounds), sign * y, 0, expected)


@pytest.mark.parametrize("sign", [1, -1])
def test_draws_from_a_far_tail(sign):
    far = Truncated(of("normal", 0, 1), *[data(sign * 45), None][::sign])
    x = sign * far.draw(np.random.default_rng(0), {}, (4000, 1)).ravel()
    assert x.min() >= 45 and x.mean() == approx(45.0222003, abs=4 * stats.sem(x))


@pytest.mark.parametrize(
    ("y", "expected", "slope"),
    [(10, -53.2312851505125, 10.0980932339625), (45, -1017.22609424195, 45.0222003283436)],
)
def test_a_censored_normal_in_a_tail(y, expected, slope):
    assert_density(Censored(of("normal", by_row(U), 1), YES), y, 0, expected, slope)
    assert_density(Censored(of("normal", by_row(U), 1), None, YES), -y, 0, expected, -slope)


def beta_tail(a, b, x):
    return x**a * (1 - x) ** b / (a * mp.beta(a, b)) * mp.hyp2f1(a + b, 1, a + 1, x)


def gamma_tail(a, low, high):
    return mp.gammainc(a, low, high, regularized=True)


@pytest.mark.parametrize(
    ("family", "y", "at_least"),
    [
        (of("student_t", U, 0, 1), 1e150, lambda u, y: beta_tail(u / 2, 0.5, u / (u + y * y)) / 2),
        (of("student_t", 4, U, 1), 2, lambda u, y: 0.5 + (u - y) * 3 / 8),
        (of("logistic", U, 1), 900, lambda u, y: 1 / (1 + mp.exp(y - u))),
        (of("cauchy", 0, U), 1e100, lambda u, y: mp.atan(u / y) / mp.pi),
        (of("lognormal", U, 1), 1e25, lambda u, y: mp.ncdf(u - mp.log(y))),
        (of("weibull", U, 3), 200, lambda u, y: mp.exp(-((y / 3) ** u))),
        (of("gamma", U, U), 900, lambda u, y: gamma_tail(u, u * y, mp.inf)),
        (of("inv_gamma", U, U), 1e200, lambda u, y: gamma_tail(u, 0, u / y)),
        (of("poisson", U), 400, lambda u, y: gamma_tail(y, 0, u)),
        (of("neg_binomial_2", U, U), 2000, lambda u, y: beta_tail(y, u, mp.mpf(0.5))),
        (of("binomial", 3000, U / 10), 2500, lambda u, y: beta_tail(y, 3001 - y, u / 10)),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_every_kind_of_tail_where_it_underflows(family, y, at_least):
    def exact(u):
        return mp.log(at_least(u, mp.mpf(y)))

    outcome, u = data([y], ROW), mp.mpf(2)
    seen = Observation("y", outcome, Censored(family, YES), 2, outcome)
    assert evaluate(seen.likelihood.log_density(outcome), {U: np.array([[2.0]])}).item() == approx(
        float(exact(u)), rel=1e-11
    )
    density = Density(Model((Unknown("u", U, of("flat"), 1),), (seen,)))
    assert density.evaluate(np.array([2.0]))[1].item() == approx(float(mp.diff(exact, u)), rel=1e-6)


@pytest.mark.parametrize("name", ["bernoulli", "binomial"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_saturated_logit(name, sign):
    likelihood, y = of(name, *[1] * (name == "binomial"), inv_logit(by_row(U))), (1 + sign) // 2
    assert_density(likelihood, y, sign * 30, -9.35762296883974e-14, sign * 9.3576229688393e-14)
    assert_density(likelihood, 1 - y, sign * 800, -800, -sign)


@pytest.mark.parametrize(
    ("likelihood", "y", "u", "expected", "slope"),
    [
        (of("poisson", exp(by_row(U))), 1, -800, -800, 1),
        (of("poisson", by_row(exp(U))), 1, -800, -800, 1),
        (of("neg_binomial_2", exp(by_row(U)), 1), 0, 800, -800, -1),
        (of("neg_binomial_2", by_row(exp(U)), 1), 0, 800, -800, -1),
        (of("exponential", exp(by_row(U))), 1, -800, -800, 1),
        (ZeroInflated(inv_logit(by_row(U)), of("poisson", 1)), 1, 800, -801, -1),
        (ZeroInflated(inv_logit(by_row(U)), of("poisson", 900)), 0, -800, -800, 1),
        (Hurdle(inv_logit(by_row(U)), of("exponential", 1)), 0, -800, -800, 1),
        (Hurdle(data(0), of("poisson", exp(by_row(U)))), 2, -600, -600 - np.log(2), 1),
    ],
)
def test_other_saturated_links(likelihood, y, u, expected, slope):
    assert_density(likelihood, y, u, expected, slope)


@pytest.mark.parametrize(("eta", "slope"), [(-50, 1), (51, -1)])
def test_the_middle_of_an_ordinal_scale_from_afar(eta, slope):
    assert_density(OrderedLogistic(by_row(U), [data(0), data(1)]), 2, eta, -50.4586751453871, slope)


def test_a_mixture_far_from_every_part():
    parts = [of("normal", by_row(U), 1), of("normal", 1, 1)]
    expected = np.log(0.3) + stats.norm.logpdf(998)
    assert_density(Mixture([data(0.3), data(0.7)], parts), 1000, 2, expected, 998)


def test_a_beta_with_tiny_shapes():
    x = of("beta", 0.0005, 0.0015).draw(np.random.default_rng(0), {}, (20_000, 1)).ravel()
    assert x.mean() == approx(0.25, abs=4 * stats.sem(x))


@pytest.mark.parametrize("log_rate", [25, 50, 700])
def test_counts_at_huge_rates(log_rate):
    rng, rate = np.random.default_rng(0), np.exp(log_rate)
    x = of("poisson", rate).draw(rng, {}, (4000, 1))
    assert x.min() > 0 and (x / rate).mean() == approx(1, abs=max(1e-14, 4 / (4000 * rate) ** 0.5))
    spread = of("neg_binomial_2", rate, 50).draw(rng, {}, (4000, 1)).ravel() / rate
    assert stats.kstest(spread, stats.gamma(50, scale=1 / 50).cdf).pvalue > 1e-4


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_wild_but_valid_arguments_never_draw_nan(row):
    rng, axis = np.random.default_rng(0), Axis("cases", 3000)
    wild = [data(np.abs(a) * 10.0 ** rng.uniform(-12, 12, axis.size), axis) for a in row.arguments]
    if "binomial" in row.name and "neg" not in row.name:
        wild[0] = data(np.rint(wild[0].value), axis)
    distribution = row.build(*wild)
    valid = np.all([r.holds.value != 0 for r in distribution.requirements()], axis=0)
    x = distribution.draw(rng, {}, (1, axis.size))[0]
    assert valid.any() and (np.isnan(x) == ~valid).all()
    low, high = (None if end is None else end.value for end in distribution.bounds())
    assert not (low is not None and (x < low).any()) and not (high is not None and (x > high).any())
