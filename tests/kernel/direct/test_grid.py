import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats
from solved import Solved, figures_of
from written import written

from bayesdeck.scenarios.errors import InputError

ALARM = 1e-4
Y = np.random.default_rng(8).normal(size=12)
ASSAY = {"x": [-0.86, -0.3, -0.05, 0.73], "deaths": [0, 1, 3, 5]}
LOGISTIC = "a ~ flat()\nb ~ flat()\nobserve deaths ~ binomial(5, inv_logit(a + b * x))"


@pytest.fixture
def grid(tmp_path):
    return lambda model, rows=None: Solved(written(tmp_path, model, **rows or {}), "grid")


def assert_is(solved, name, reference, within):
    """`within` is in standard deviations."""
    assert solved.solution.trusted, solved.solution.findings
    assert solved.figures(name) == approx(figures_of(reference), abs=within * reference.std())
    assert solved.figure(name, "mcse_mean") == 0
    draws = solved.draws(name)
    assert len(set(draws)) > 0.99 * len(draws)
    assert stats.kstest(draws, reference.cdf).pvalue > ALARM


@pytest.mark.parametrize(
    ("model", "reference", "mode"),
    [
        ("p ~ beta(1, 1)\nobserve 437 ~ binomial(980, p)", stats.beta(438, 544), 437 / 980),
        ("p ~ beta(0.5, 0.5)\nobserve 0 ~ binomial(30, p)", stats.beta(0.5, 30.5), 0),
        ("p ~ uniform(0, 1)\nobserve 3 ~ binomial(1e9, p)", stats.beta(4, 1e9 - 2), 3e-9),
        ("p ~ flat(lower=0)\nobserve 5e7 ~ poisson(p)", stats.gamma(5e7 + 1), 5e7),
        ("p ~ flat()\nobserve 1e9 ~ normal(p, 0.1)", stats.norm(1e9, 0.1), 1e9),
        ("p ~ flat()\nobserve 3e-12 ~ normal(p, 1e-12)", stats.norm(3e-12, 1e-12), 3e-12),
        ("p ~ flat()\nobserve 0 ~ normal(p, 1e12)", stats.norm(0, 1e12), 0),
        ("p ~ normal(0, 1)\nobserve 800 ~ normal(p, 1)", stats.norm(400, 0.5**0.5), 400),
        ("p ~ flat(upper=1)\nobserve 3 ~ normal(p, 1)", stats.truncnorm(-np.inf, -2, 3), 1),
        ("p ~ flat()\nobserve 2 ~ student_t(4, p, 1)", stats.t(4, 2), 2),
        ("p ~ flat()\nobserve 2 ~ double_exponential(p, 1)", stats.laplace(2), 2),
        ("p ~ flat(lower=0)\nobserve [1, 7, 2, 3, 4, 5] ~ uniform(0, p)", stats.pareto(5, 0, 7), 7),
    ],
)
def test_one_unknown_at_any_scale(grid, model, reference, mode):
    solved = grid(model)
    assert_is(solved, "p", reference, 1e-4)
    assert solved.figure("p", "mode") == approx(mode, abs=2e-3 * reference.std())
    bound = float(reference.ppf(0.8))
    assert solved.exactly(f"P(p > {bound!r})") == approx(0.2, abs=1e-5)


@pytest.mark.parametrize(("peak", "s", "n"), [(0.485, 437, 980), (0.4, 437, 980), (0.2, 3, 7)])
def test_a_triangular_prior_against_quadrature(grid, peak, s, n):
    solved = grid(f"p ~ triangular(0, {peak}, 1)\nobserve {s} ~ binomial({n}, p)")

    def integral(f, upper=1):
        def weighted(p):
            return f(p) * stats.triang.pdf(p, peak) * stats.binom.pmf(s, n, p)

        return integrate.quad(weighted, 0, upper, points=[peak, 0.44], epsabs=0, epsrel=1e-11)[0]

    mass = integral(np.ones_like)
    assert solved.figure("p", "mean") == approx(integral(lambda p: p) / mass, abs=2e-8)
    assert solved.exactly("E(logit(p))") == approx(integral(special.logit) / mass, abs=1e-7)
    assert solved.exactly("P(p < 0.485)") == approx(integral(np.ones_like, 0.485) / mass, abs=2e-7)


@pytest.mark.parametrize("distance", [3, 1000])
def test_far_apart_modes_get_their_unequal_weights(grid, distance):
    solved = grid(
        f"m ~ normal({distance / 3}, {distance})\nobserve {distance} ~ normal(abs(m), 0.01)"
    )
    prior = stats.norm(distance / 3, np.hypot(distance, 0.01)).pdf
    share = prior(distance) / (prior(distance) + prior(-distance))
    assert solved.solution.trusted and solved.exactly("P(m > 0)") == approx(share, abs=1e-6)


def test_a_narrow_mode_among_many(grid):
    rng = np.random.default_rng(0)
    t = np.sort(rng.uniform(0, 100, 40))
    y = np.sin(2.345 * t) + rng.normal(0, 0.5, 40)
    fine = np.linspace(0, 10, 100_001)
    mass = special.softmax(-2 * np.square(y - np.sin(np.outer(fine, t))).sum(axis=1))
    one = grid("w ~ uniform(0, 10)\nobserve y ~ normal(sin(w * t), 0.5)", {"t": t, "y": y})
    assert one.solution.trusted and one.figure("w", "mean") == approx(mass @ fine, abs=1e-6)
    two = grid(
        "w ~ uniform(0, 10)\ns ~ half_normal(1)\nobserve y ~ normal(sin(w * t), s)",
        {"t": t, "y": y},
    )
    assert two.solution.trusted and two.figure("w", "median") == approx(mass @ fine, abs=1e-3)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (5e6, 1e3), (1, 1e-6)])
def test_a_mean_and_an_sd(grid, shift, scale):
    y = shift + scale * Y
    solved = grid("m ~ flat()\nl ~ flat()\nv = exp(2 * l)\nobserve y ~ normal(m, exp(l))", {"y": y})
    assert_is(solved, "m", stats.t(11, y.mean(), stats.sem(y)), 2e-3)
    assert_is(solved, "v", stats.invgamma(5.5, scale=5.5 * y.var(ddof=1)), 3e-3)
    assert solved.figure("v", "mode") == approx(5.5 * y.var(ddof=1) / 6.5, rel=0.01)


def test_a_thin_tilted_ridge(grid):
    year = 2000.0 + np.arange(12)
    solved = grid(
        "c[2] ~ flat()\nobserve y ~ normal(c[1] + c[2] * year, 1)", {"year": year, "y": Y}
    )
    fit, covariance = np.polyfit(year, Y, 1, cov="unscaled")
    assert_is(solved, "c[2]", stats.norm(fit[0], covariance[0, 0] ** 0.5), 1e-3)
    assert_is(solved, "c[1]", stats.norm(fit[1], covariance[1, 1] ** 0.5), 1e-3)


def test_bounds_that_depend_on_the_other_unknown(grid):
    solved = grid("top ~ gamma(2, 1)\nx ~ uniform(0, top)\nobserve 3 ~ poisson(x)\nrest = top - x")
    assert_is(solved, "x", stats.gamma(4, scale=0.5), 2e-3)
    assert_is(solved, "rest", stats.expon(), 2e-3)
    heat = solved.solution.surface
    top, x = np.meshgrid(heat.x, heat.y)
    expected = stats.gamma.pdf(x, 4, scale=0.5) * stats.expon.pdf(top - x)
    assert heat.density == approx(expected, rel=1e-3)


def test_edges_that_run_aslant(grid):
    y = np.array([1.0, 2.2, 0.4, 3.0, 1.7, 2.9, 0.9, 2.0])
    solved = grid(
        "m ~ flat()\nh ~ flat(lower=0)\nobserve y ~ uniform(m - h, m + h)\nfit = 1.3 / h", {"y": y}
    )
    assert_is(solved, "fit", stats.beta(6, 2), 0.01)


def test_swapped_labels_are_both_found(grid):
    y = np.concatenate([1000 + Y, 1040 + Y[:6]])
    solved = grid(
        """m[2] ~ normal(0, 2000)
        observe y ~ mixture([0.55, 0.45], normal(m[1], 1), normal(m[2], 1))""",
        {"y": y},
    )
    assert solved.solution.trusted
    assert solved.exactly("P(m[1] < m[2])") == approx(special.expit(6 * np.log(55 / 45)), abs=1e-5)


def test_bioassay(grid):
    solved = grid(f"{LOGISTIC}\nld50 = -a / b", ASSAY)
    a, b = np.meshgrid(np.linspace(-6, 14, 801), np.linspace(-5, 95, 1001) + 0.05)
    eta = a[..., None] + b[..., None] * ASSAY["x"]
    mass = special.softmax((eta * ASSAY["deaths"] - 5 * np.logaddexp(0, eta)).sum(axis=-1))
    for name, x in (("a", a), ("b", b)):
        mean = (mass * x).sum()
        sd = np.sqrt((mass * (x - mean) ** 2).sum())
        assert solved.figures(name)[:2] == approx([mean, sd], rel=1e-4)
    assert solved.exactly("P(b > 10)") == approx(mass[b > 10].sum(), abs=1e-4)
    both = mass[(b > 10) & (b < 20)].sum()
    assert solved.exactly("P(10 < b < 20)") == approx(both, abs=2e-4)
    assert solved.exactly("Q(ld50, 0.5)") == approx(-0.112, abs=5e-4)
    # A ratio has no sd, and no grid may claim one.
    assert solved.exactly("SD(ld50)") is None
    heat = solved.solution.surface
    assert (heat.x_name, heat.y_name) == ("a", "b")
    assert heat.density.sum() * np.diff(heat.x)[0] * np.diff(heat.y)[0] == approx(1, abs=2e-3)


def test_many_rows_go_through_the_compiled_density(grid):
    t = np.random.default_rng(0).exponential(2, 6000)
    solved = grid(
        "r ~ gamma(2, 1)\nobserve t ~ gamma(1, r * e)", {"t": t, "e": np.linspace(1, 2, 6000)}
    )
    assert_is(solved, "r", stats.gamma(6002, scale=1 / (1 + t @ np.linspace(1, 2, 6000))), 1e-4)


@pytest.mark.parametrize(("nu", "has_mean"), [(0.5, False), (1, False), (2, True)])
def test_heavy_tails_have_quantiles_but_no_false_moments(grid, nu, has_mean):
    solved = grid(f"m ~ flat()\nobserve 5 ~ student_t({nu}, m, 1)")
    mean, sd, *quantiles = solved.figures("m")
    assert solved.solution.trusted and solved.codes == ["heavy-tails"]
    assert quantiles == approx(stats.t(nu, 5).ppf([0.025, 0.5, 0.975]), rel=1e-4)
    assert np.isnan(sd) and (mean == approx(5) if has_mean else np.isnan(mean))


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        ("m ~ flat()\nobserve 5 ~ binomial(5, inv_logit(m))", None),
        ("s ~ flat(lower=0)\nobserve 1 ~ normal(0, s)", None),
        ("s ~ half_normal(1)\nobserve [0, 0, 0] ~ normal(0, s)", None),
        ("a ~ flat()\nb ~ flat()\nobserve y ~ normal(a + b, 1)", {"y": Y}),
        ("a ~ flat()\nb ~ flat()\nobserve y ~ normal(a * b, 1)", {"y": Y + 3}),
        ("a ~ flat()\nb ~ flat()\nobserve y ~ normal(a, 1)", {"y": Y}),
        ("a ~ flat(lower=0)\nb ~ flat(lower=0)\nobserve 30 ~ poisson(a * b)", None),
        (LOGISTIC, {**ASSAY, "deaths": [0, 0, 5, 5]}),
        # The plateau lies hundreds of nats below the peak.
        ("k ~ flat(lower=0)\nobserve y ~ neg_binomial_2(50, k)", {"y": [0, 3, 400, 9, 20, 250]}),
        ("m ~ flat()\nobserve y ~ mixture([0.5, 0.5], normal(0, 1), normal(m, 1))", {"y": Y + 6}),
        (
            "a ~ flat(lower=0)\nb ~ flat(lower=0)\nobserve y ~ beta_binomial(50, a, b)",
            {"y": [0, 3, 49, 9, 20, 25, 50, 1, 44, 2] * 3},
        ),
    ],
)
def test_an_improper_posterior_is_never_trusted(grid, model, columns):
    assert not grid(model, columns).solution.trusted


def test_three_unknowns_are_refused(grid):
    with pytest.raises(InputError, match="one or two unknown numbers, and it has 3"):
        grid("m[3] ~ normal(0, 1)\nobserve 1 ~ normal(sum(m), 1)")
