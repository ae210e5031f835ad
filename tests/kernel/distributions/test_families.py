import numpy as np
import pytest
from family_table import ROWS
from scipy import integrate, special, stats

from bayesdeck.kernel.distributions.base import DistributionError
from bayesdeck.kernel.distributions.catalogue import FAMILIES
from bayesdeck.kernel.distributions.wrappers import (
    Censored,
    Hurdle,
    Mixture,
    Truncated,
    ZeroInflated,
)
from bayesdeck.kernel.graph.evaluate import evaluate
from bayesdeck.kernel.graph.expression import Axis, ancestors, data, symbol

each_family = pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
LEVELS = np.array([1e-6, 0.01, 0.2, 0.45, 0.5, 0.7, 0.95, 1 - 1e-6])
DRAWS = 20_000
# Hundreds of draw tests share one false alarm in a hundred.
ALARM = 2e-5


def of(name, *arguments):
    return FAMILIES[name].of(*map(data, arguments))


def built(row):
    return row.build(*map(data, row.arguments))


def column(values):
    return data(values, Axis("rows", len(values)))


def log_density(reference, x):
    return reference.logpmf(x) if hasattr(reference.dist, "pmf") else reference.logpdf(x)


def assert_close(expression, expected, rtol=1e-8):
    np.testing.assert_allclose(expression.value, expected, rtol=rtol, atol=1e-13)


def assert_draws_follow(distribution, cdf, below=None, count=DRAWS):
    """Kolmogorov–Smirnov on the probability transform, randomised within any atom."""
    rng = np.random.default_rng(1)
    x = distribution.draw(rng, {}, (count // 4, 4)).ravel()
    assert distribution.supports(column(x)).value.all()
    low = (below or cdf)(x - 1 if distribution.discrete else x)
    assert stats.kstest(low + rng.random(count) * (cdf(x) - low), "uniform").pvalue > ALARM


def moment(reference, lower, upper):
    if hasattr(reference.dist, "pmf"):
        k = np.arange(np.ceil(max(lower, 0)), min(upper, 2000) + 0.5)
        return (k * reference.pmf(k)).sum()
    low, high = reference.support()
    return integrate.quad(lambda x: x * reference.pdf(x), max(lower, low), min(upper, high))[0]


def test_every_family_has_a_row():
    assert {*FAMILIES, "categorical", "ordered_logistic"} == {"flat", *(row.name for row in ROWS)}


@each_family
def test_density_tails_and_mean_match_scipy(row):
    distribution, reference = built(row), row.scipy
    x = reference.ppf(LEVELS)
    assert_close(distribution.log_density(column(x)), log_density(reference, x))
    anywhere = np.concatenate([x, x + 0.5, [-30, 0, 40]])
    for ours, theirs in (
        (distribution.log_cdf, reference.cdf),
        (distribution.log_sf, reference.sf),
    ):
        np.testing.assert_allclose(
            np.exp(ours(column(anywhere)).value), theirs(anywhere), rtol=1e-8, atol=1e-15
        )
    assert_close(distribution.mean(), reference.mean())


@each_family
def test_draws_follow_the_family(row):
    assert_draws_follow(built(row), row.scipy.cdf)


@each_family
def test_invalid_arguments_are_named_and_give_no_density_and_no_draw(row):
    assert built(row).invalid_arguments() == []
    problem = row.build(*map(data, row.invalid)).invalid_arguments()[0]
    assert row.name in str(problem)
    symbols = [symbol(f"argument {n}") for n in range(len(row.arguments))]
    both = {
        s: np.array([[a], [b]]) for s, a, b in zip(symbols, row.arguments, row.invalid, strict=True)
    }
    distribution = row.build(*symbols)
    density = evaluate(distribution.log_density(column(row.scipy.ppf(LEVELS))), both)
    assert np.isfinite(density[0]).all() and not np.isfinite(density[1]).any()
    draws = distribution.draw(np.random.default_rng(0), both, (2, 5))
    assert np.isfinite(draws[0]).all() and np.isnan(draws[1]).all()


def test_an_invalid_argument_is_placed_on_its_row():
    rate = column([1, 2, -3.5]) * symbol("η") ** 0 * 1
    assert FAMILIES["poisson"].of(rate).invalid_arguments() == []
    (problem,) = FAMILIES["normal"].of(symbol("mu"), column([1, 2, -3.5])).invalid_arguments()
    assert (str(problem), problem.place) == ("the sd of normal must be positive, but is -3.5", 2)


@each_family
def test_support(row):
    distribution, (low, high) = built(row), row.scipy.support()
    assert distribution.supports(column(row.scipy.ppf(LEVELS))).value.all()
    outside = [low - 1, high + 1, np.nan, *([low + 0.5] if distribution.discrete else [])]
    assert not distribution.supports(column(outside)).value.any()


@each_family
def test_structure_never_depends_on_the_values_of_data(row):
    def structure(x, bound):
        unknown = symbol("θ")
        whole = row.build(*map(data, row.arguments[:-1]), unknown * data(bound))
        density = Hurdle(data(bound / 9), Truncated(whole, data(bound))).log_density(column(x))
        return [(n.op, n.payload if n.op == "literal" else None) for n in ancestors([density])]

    np.testing.assert_equal(structure([0, 0], 0.0), structure([1, 2, 3], 1.0))


@each_family
@pytest.mark.parametrize(
    "levels", [(0.35, None), (None, 0.65), (0.3, 0.9), (0.999, None), (None, 1e-3)]
)
def test_truncation(row, levels):
    reference, discrete = row.scipy, built(row).discrete
    ends = [None if level is None else float(reference.ppf(level)) for level in levels]
    distribution = Truncated(built(row), *(None if end is None else data(end) for end in ends))
    lower, upper = (
        far if end is None else end for end, far in zip(ends, (-np.inf, np.inf), strict=True)
    )
    before = reference.cdf(lower - discrete)
    mass = reference.cdf(upper) - before
    if discrete:
        # SciPy's 1 - cdf has few digits left in a tail.
        mass = reference.pmf(np.arange(max(lower, 0), min(upper, 2000) + 1)).sum()

    def cdf(x):
        return np.clip((reference.cdf(x) - before) / mass, 0, 1)

    x = reference.ppf(before + mass * LEVELS[1:-1])
    assert_close(distribution.log_density(column(x)), log_density(reference, x) - np.log(mass))
    np.testing.assert_allclose(np.exp(distribution.log_cdf(column(x)).value), cdf(x), atol=1e-9)
    np.testing.assert_allclose(np.exp(distribution.log_sf(column(x)).value), 1 - cdf(x), atol=1e-9)
    assert_draws_follow(distribution, cdf, count=1000)
    if "cauchy" in row.name and (upper == np.inf or (lower == -np.inf and row.name == "cauchy")):
        assert np.isinf(distribution.mean().value)
    else:
        assert_close(distribution.mean(), moment(reference, lower, upper) / mass, rtol=1e-5)


@each_family
def test_censoring(row):
    reference, discrete = row.scipy, built(row).discrete
    x = column(reference.ppf([0.3, 0.6, 0.8]))
    right, left = data([1, 0, 0], x.axis), data([0, 0, 1], x.axis)
    first, middle, last = x.value
    expected = (
        reference.logsf(first - discrete),
        log_density(reference, middle),
        reference.logcdf(last),
    )
    assert_close(Censored(built(row), right, left).log_density(x), expected)


@each_family
@pytest.mark.parametrize("wrapper", [ZeroInflated, Hurdle])
def test_zeros(row, wrapper):
    reference, distribution, p = row.scipy, wrapper(data(0.3), built(row)), 0.3
    own = reference.pmf(0) if distribution.discrete else 0
    weight = (1 - p) / (1 - own) if wrapper is Hurdle else 1 - p
    at_zero = p if wrapper is Hurdle else p + weight * own

    def cdf(x):
        return weight * reference.cdf(x) + (x >= 0) * (at_zero - weight * own)

    x = np.array([0, *reference.ppf([0.8, 0.9])])
    expected = [np.log(at_zero), *(np.log(weight) + log_density(reference, x[1:]))]
    assert_close(distribution.log_density(column(x)), expected)
    x = np.array([*x, -0.5])
    np.testing.assert_allclose(np.exp(distribution.log_cdf(column(x)).value), cdf(x), atol=1e-12)
    np.testing.assert_allclose(np.exp(distribution.log_sf(column(x)).value), 1 - cdf(x), atol=1e-12)
    assert_close(distribution.mean(), weight * reference.mean())
    below = cdf if distribution.discrete else lambda x: cdf(x) - at_zero * (x == 0)
    assert_draws_follow(distribution, cdf, below, count=4000)


@each_family
def test_a_truncated_mixture_with_a_part_of_other_support(row):
    discrete = built(row).discrete
    other, theirs = (
        (of("binomial", 30, 0.3), stats.binom(30, 0.3))
        if discrete
        else (of("uniform", -3, 6), stats.uniform(-3, 9))
    )
    lower, upper = (1, 9) if discrete else (-2, 5)
    mixed = Mixture([data(0.6), data(0.4)], [built(row), other])
    distribution = Truncated(mixed, data(lower), data(upper))

    def whole_cdf(x):
        return 0.6 * row.scipy.cdf(x) + 0.4 * theirs.cdf(x)

    before = whole_cdf(lower - discrete)
    mass = whole_cdf(upper) - before
    x = np.array([1, 2, 7] if discrete else [-1.5, 0.5, 4.5])
    parts = [np.log(0.6) + log_density(row.scipy, x), np.log(0.4) + log_density(theirs, x)]
    assert_close(distribution.log_density(column(x)), special.logsumexp(parts, 0) - np.log(mass))
    assert_draws_follow(distribution, lambda x: (whole_cdf(x) - before) / mass, count=4000)
    moments = 0.6 * moment(row.scipy, lower, upper) + 0.4 * moment(theirs, lower, upper)
    assert_close(distribution.mean(), moments / mass, rtol=1e-5)


def test_truncation_keeps_a_mass_at_its_bound():
    distribution = Truncated(Hurdle(data(0.2), of("normal", 0, 1)), data(0))
    assert_close(
        distribution.log_density(column([0, 1])), np.log([1 / 3, stats.norm.pdf(1) * 4 / 3])
    )
    assert_close(distribution.log_cdf(data(0)), np.log(1 / 3))


def test_truncated_draws_follow_bounds_that_differ_by_draw_and_row():
    bound = symbol("bound")
    lower = np.linspace(-1, 30, 2000)[:, None]
    centres = column([0, -5])
    distribution = Truncated(FAMILIES["normal"].of(centres, 1), bound)
    x = distribution.draw(np.random.default_rng(2), {bound: lower}, (2000, 2))
    transformed = stats.truncnorm.cdf(x - centres.value, lower - centres.value, np.inf)
    assert stats.kstest(transformed.ravel(), "uniform").pvalue > ALARM


def test_flat_is_improper_until_it_has_both_bounds():
    half = Truncated(of("flat"), data(0))
    assert not half.proper and half.log_density(data(3)).value == 0
    with pytest.raises(DistributionError, match="improper"):
        half.draw(np.random.default_rng(0), {}, (1, 1))
    boxed = Truncated(half, None, data(4))
    assert_close(boxed.log_density(data(3)), -np.log(4))
    assert_draws_follow(boxed, stats.uniform(0, 4).cdf)


def test_data_beyond_an_unknown_bound_have_no_density():
    top, x = symbol("top"), column([1, 3])
    for distribution in (FAMILIES["uniform"].of(0, top), Truncated(of("normal", 0, 1), None, top)):
        density = evaluate(distribution.log_density(x), {top: np.array([[2.0]])})
        assert np.isfinite(density[0, 0]) and density[0, 1] == -np.inf


@pytest.mark.parametrize(
    "build",
    [
        lambda: Mixture([data(0.5), data(0.5)], [of("normal", 0, 1), of("poisson", 1)]),
        lambda: Mixture([data(1)], [of("normal", 0, 1), of("normal", 0, 1)]),
        lambda: Hurdle(data(0.5), of("flat")),
        lambda: Truncated(Censored(of("normal", 0, 1), data(1)), data(0)),
        lambda: Censored(of("normal", 0, 1), symbol("unknown") > 0),
        lambda: of("normal", 0),
    ],
)
def test_what_has_no_meaning_is_refused(build):
    with pytest.raises(DistributionError):
        build()


def test_replicates_are_censored_as_the_data_were():
    rng = np.random.default_rng(3)
    event, limit = rng.exponential(1, 4000), rng.uniform(0, 3, 4000)
    recorded = column(np.minimum(event, limit))
    right = data(event > limit, recorded.axis)
    replicates = Censored(of("exponential", 1), right).replicator(recorded)(rng, {}, (1, 4000))[0]
    assert stats.ks_2samp(replicates, recorded.value).pvalue > ALARM
    assert (replicates <= recorded.value)[right.value == 1].all()


def test_replicates_pile_up_at_fixed_limits_on_both_sides():
    rng = np.random.default_rng(4)
    recorded = column(np.clip(rng.standard_normal(500), -0.5, 1))
    distribution = Censored(of("normal", 0, 1), recorded >= 1, recorded <= -0.5)
    replicates = distribution.replicator(recorded)(rng, {}, (40, 500))
    assert (replicates.min(), replicates.max()) == (-0.5, 1)
    for limit, share in ((-0.5, stats.norm.cdf(-0.5)), (1, stats.norm.sf(1))):
        assert (
            stats.binomtest(int((replicates == limit).sum()), replicates.size, share).pvalue > ALARM
        )
