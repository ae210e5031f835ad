import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats
from solved import Solved, figures_of
from written import written

from bayesdeck.scenarios.errors import InputError

RNG = np.random.default_rng(3)
RATES, TRIALS = RNG.beta(9, 21, 40), RNG.integers(5, 60, 40)
GROUPS = {"g": np.arange(40), "n": TRIALS, "s": RNG.binomial(TRIALS, RATES)}
FLAT = "a ~ flat(lower=0)\nb ~ flat(lower=0)\n"
BINOMIAL = "p[g] ~ beta(a, b)\nobserve s ~ binomial(n, p[g])"
SCHOOLS = {
    "g": np.arange(8),
    "y": np.array([28, 8, -3, 7, -1, 1, 18, 12]),
    "se": np.array([15, 10, 16, 11, 9, 11, 10, 18]),
}
MEANS = "mu ~ flat()\ntau ~ flat(lower=0)\nm[g] ~ normal(mu, tau)\nobserve y ~ normal(m[g], se)"


@pytest.fixture
def empirical(tmp_path):
    return lambda model, columns: Solved(written(tmp_path, model, **columns), "empirical-bayes")


def maximum(log_likelihood, start):
    options = {"xatol": 1e-8, "fatol": 1e-12, "maxiter": 5000}
    return optimize.minimize(
        lambda x: -log_likelihood(*x), start, method="Nelder-Mead", options=options
    ).x


def estimates(solved, *names):
    assert solved.solution.trusted and solved.codes == ["empirical-bayes"], solved.solution.findings
    return [solved.figure(name, "mean") for name in names]


@pytest.mark.parametrize(
    "hyperpriors",
    [FLAT, "m ~ beta(5, 1)\nk ~ exponential(1)\na = m * k\nb = (1 - m) * k\n"],
)
def test_beta_binomial_whatever_the_hyperpriors(empirical, hyperpriors):
    solved = empirical(f"{hyperpriors}{BINOMIAL}\nnew ~ beta(a, b)", GROUPS)
    a, b = estimates(solved, "a", "b")
    assert (a, b) == approx((18.306, 43.347), abs=5e-4)
    assert solved.figure("a", "sd") == 0 and "uncertainty" in solved.solution.findings[0].text
    posterior = stats.beta(a + GROUPS["s"][7], b + TRIALS[7] - GROUPS["s"][7])
    assert solved.figures("p[7]") == approx(figures_of(posterior))
    assert solved.exactly('P(p["7"] > a / (a + b))') == approx(posterior.sf(a / (a + b)))
    assert stats.kstest(solved.draws("new"), stats.beta(a, b).cdf).pvalue > 1e-4


@pytest.mark.parametrize("unit", [1, 1e6])
def test_gamma_poisson_with_a_slope_in_the_exposure(empirical, unit):
    rng = np.random.default_rng(0)
    g, x, t = np.repeat(np.arange(25), 3), rng.normal(size=75), rng.uniform(1, 9, 75)
    k = rng.poisson(rng.gamma(3, 0.5, 25)[g] * t * np.exp(0.4 * x))
    solved = empirical(
        f"{FLAT}c ~ normal(0, 1)\nr[g] ~ gamma(a, b)\nobserve k ~ poisson(r[g] * t * exp(c * x))",
        {"g": g, "x": x, "t": t * unit, "k": k},
    )

    def log_likelihood(a, b, c):
        counts, exposures = np.bincount(g, k), np.bincount(g, t * np.exp(c * x))
        each = special.gammaln(a + counts) - (a + counts) * np.log(b + exposures)
        return each.sum() + 25 * (a * np.log(b) - special.gammaln(a)) + c * (k @ x)

    expected = maximum(log_likelihood, [3, 2, 0.4]) * [1, unit, 1]
    assert estimates(solved, "a", "b", "c") == approx(expected, rel=1e-5)


@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (1e7, 1e4), (0, 1e-5)])
def test_normal_means(empirical, shift, unit):
    y, se = 2 * SCHOOLS["y"], SCHOOLS["se"]
    mu, tau = maximum(lambda mu, tau: stats.norm.logpdf(y, mu, np.hypot(se, tau)).sum(), [10, 10])
    solved = empirical(MEANS, {**SCHOOLS, "y": shift + unit * y, "se": unit * se})
    assert estimates(solved, "mu", "tau") == approx([shift + unit * mu, unit * tau], rel=1e-5)
    weight = se[0] ** 2 / (se[0] ** 2 + tau**2)
    assert solved.solution.exact["m[0]"].prior_weight == approx(weight, rel=1e-5)


def test_a_mixed_model_keeps_the_doubt_about_its_slopes(empirical):
    rng = np.random.default_rng(0)
    g, x = rng.integers(0, 12, 80), rng.normal(size=80)
    y = 3 + rng.normal(0, 1.5, 12)[g] + 0.7 * x + rng.normal(0, 0.8, 80)
    solved = empirical(
        """mu ~ flat()
        b ~ flat()
        tau ~ exponential(1)
        sigma ~ half_normal(1)
        z[g] ~ normal(0, 1)
        observe y ~ normal(mu + tau * z[g] + b * x, sigma)""",
        {"g": g, "x": x, "y": y},
    )
    design = np.column_stack([np.ones(80), x])

    def least_squares(tau, sigma):
        precision = np.linalg.inv(tau**2 * (g == g[:, None]) + sigma**2 * np.eye(80))
        covariance = np.linalg.inv(design.T @ precision @ design)
        return precision, covariance, covariance @ design.T @ precision @ y

    def restricted(tau, sigma):
        precision, covariance, fit = least_squares(tau, sigma)
        residual = y - design @ fit
        volumes = np.linalg.slogdet(precision)[1] + np.linalg.slogdet(covariance)[1]
        return volumes - residual @ precision @ residual

    scales = maximum(restricted, [1, 1])
    assert estimates(solved, "tau", "sigma") == approx(scales, rel=1e-5)
    _, covariance, fit = least_squares(*scales)
    assert solved.figures("b")[:2] == approx([fit[1], covariance[1, 1] ** 0.5], rel=1e-5)


@pytest.mark.parametrize(
    ("model", "columns", "words"),
    [
        (MEANS, SCHOOLS, "tau (line 4) falls"),
        (FLAT + BINOMIAL, {**GROUPS, "s": np.rint(0.3 * TRIALS)}, "a (line 3) rises"),
        (FLAT + BINOMIAL, {**GROUPS, "s": TRIALS * (RATES > 0.3)}, "a (line 3) falls"),
        (FLAT + BINOMIAL, {**GROUPS, "s": 0 * TRIALS}, "boundary"),
        (FLAT + BINOMIAL, {**GROUPS, "n": 1 + 0 * TRIALS, "s": 1 * (RATES > 0.3)}, "level"),
        ("a ~ uniform(0, 5)\nb ~ flat(lower=0)\n" + BINOMIAL, GROUPS, "a (line 3) rises"),
    ],
)
def test_a_boundary_or_a_ridge_is_a_failure(empirical, model, columns, words):
    solution = empirical(model, columns).solution
    assert not solution.trusted and words in solution.findings[0].text


@pytest.mark.parametrize(
    ("model", "why"),
    [
        ("p[g] ~ beta(1, 1)\nobserve s ~ binomial(n, p[g])", "no unknown has a prior"),
        (
            "t ~ half_normal(1)\nu[g] ~ normal(0, t)\nobserve s ~ binomial(n, inv_logit(u[g]))",
            "would need a beta prior",
        ),
    ],
)
def test_what_has_no_marginal_likelihood_is_refused(empirical, model, why):
    with pytest.raises(InputError, match=why):
        empirical(model, GROUPS)
