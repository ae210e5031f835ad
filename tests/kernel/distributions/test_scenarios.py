"""Each family and wrapper through a whole scenario, on data that SciPy simulated."""

import re

import numpy as np
import pytest
from family_table import half_t, triangle
from pytest import approx
from scipy import special, stats
from written import column, written

from bayesdeck.scenarios.run.job import Job

ROWS = 400
TRUTH = {"a": 0.4, "b": 0.7, "s": 2.5, "w": 0.3}
PRIORS = {
    "a": "normal(0, 1)",
    "b": "normal(0, 1)",
    "s": "lognormal(1, 0.5)",
    "w": "beta(2, 2)",
}
S, W = TRUTH["s"], TRUTH["w"]


def chance(share, rng, first, second):
    return np.where(rng.random(ROWS) < share, first, second)


def above(reference, bound, rng):
    return reference.isf(rng.random(ROWS) * reference.sf(bound))


def negative_binomial(mean):
    return stats.nbinom(S, S / (S + mean))


# From the predictor and its exponential: a SciPy distribution, or the values themselves.
CASES = {
    "normal(eta, s)": lambda eta, m, rng: stats.norm(eta, S),
    "student_t(s, eta, w)": lambda eta, m, rng: stats.t(S, eta, W),
    "cauchy(eta, s)": lambda eta, m, rng: stats.cauchy(eta, S),
    "double_exponential(eta, s)": lambda eta, m, rng: stats.laplace(eta, S),
    "logistic(eta, s)": lambda eta, m, rng: stats.logistic(eta, S),
    "lognormal(eta, w)": lambda eta, m, rng: stats.lognorm(W, scale=m),
    "exponential(exp(eta))": lambda eta, m, rng: stats.expon(scale=1 / m),
    "gamma(s, exp(eta))": lambda eta, m, rng: stats.gamma(S, scale=1 / m),
    "inv_gamma(s, exp(eta))": lambda eta, m, rng: stats.invgamma(S, scale=m),
    "weibull(s, exp(eta))": lambda eta, m, rng: stats.weibull_min(S, scale=m),
    "half_normal(exp(eta))": lambda eta, m, rng: stats.halfnorm(scale=m),
    "half_cauchy(exp(eta))": lambda eta, m, rng: stats.halfcauchy(scale=m),
    "half_student_t(s, exp(eta))": lambda eta, m, rng: half_t(S, scale=m),
    "beta(s * inv_logit(eta), s * (1 - inv_logit(eta)))": lambda eta, m, rng: stats.beta(
        S * m / (1 + m), S / (1 + m)
    ),
    "uniform(0, s)": lambda eta, m, rng: stats.uniform(0, S),
    "triangular(0, inv_logit(eta), 1)": lambda eta, m, rng: triangle(0, m / (1 + m), 1),
    "bernoulli(inv_logit(eta))": lambda eta, m, rng: stats.bernoulli(m / (1 + m)),
    "binomial(9, inv_logit(eta))": lambda eta, m, rng: stats.binom(9, m / (1 + m)),
    "beta_binomial(9, exp(eta), s)": lambda eta, m, rng: stats.betabinom(9, m, S),
    "poisson(exp(eta))": lambda eta, m, rng: stats.poisson(m),
    "neg_binomial_2(exp(eta), s)": lambda eta, m, rng: negative_binomial(m),
    "ordered_logistic(eta, [0, s])": lambda eta, m, rng: (
        1 + np.digitize(eta + rng.logistic(size=ROWS), [0, S])
    ),
    "categorical([inv_logit(eta), w * inv_logit(-eta), (1 - w) * inv_logit(-eta)])": (
        lambda eta, m, rng: chance(special.expit(eta), rng, 1, chance(W, rng, 2, 3))
    ),
    "normal(eta, s, lower=-1)": lambda eta, m, rng: above(stats.norm(eta, S), -1, rng),
    "poisson(exp(eta), lower=1)": lambda eta, m, rng: above(stats.poisson(m), 0, rng),
    "zero_inflated(w, neg_binomial_2(4 * exp(eta), s))": lambda eta, m, rng: chance(
        W, rng, 0, negative_binomial(4 * m).rvs(random_state=rng)
    ),
    "hurdle(w, poisson(exp(eta)))": lambda eta, m, rng: chance(
        W, rng, 0, above(stats.poisson(m), 0, rng)
    ),
    "hurdle(w, gamma(s, exp(eta)))": lambda eta, m, rng: chance(W, rng, 0, rng.gamma(S, 1 / m)),
    "mixture([w, 1 - w], normal(6, s), normal(eta, 1))": lambda eta, m, rng: chance(
        W, rng, rng.normal(6, S, ROWS), rng.normal(eta)
    ),
    "censored(weibull(s, exp(eta)), right=y >= 2)": lambda eta, m, rng: np.minimum(
        m * rng.weibull(S, ROWS), 2
    ),
    "censored(normal(eta, s), left=y <= 0, right=y >= 3)": lambda eta, m, rng: np.clip(
        rng.normal(eta, S), 0, 3
    ),
    "censored(poisson(exp(eta)), right=y >= 3)": lambda eta, m, rng: np.minimum(rng.poisson(m), 3),
}


@pytest.mark.parametrize("likelihood", CASES)
def test_fit_prior_checks_loo_and_prediction(tmp_path, likelihood):
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    eta = TRUTH["a"] + TRUTH["b"] * x
    source = CASES[likelihood](eta, np.exp(eta), rng)
    y = source if isinstance(source, np.ndarray) else source.rvs(ROWS, random_state=rng)
    likelihood = re.sub(r"\beta\b", "(a + b * x)", likelihood)
    names = [name for name in TRUTH if re.search(rf"\b{name}\b", likelihood)]
    model = "".join(f"{name} ~ {PRIORS[name]}\n" for name in names) + f"observe y ~ {likelihood}"
    # The edge of a uniform is a cliff, which is work for a grid.
    method = "grid" if likelihood.startswith("uniform") else "auto"
    job = Job(written(tmp_path, model, f"sampler.method={method}", x=x, y=y), workers=1)
    job.run()
    job.assess("prior", "loo")
    result = job.predict(tmp_path / "data.csv")
    run = result.runs[0]
    assert not result.error and run.trusted, run.findings

    for place, name in enumerate(run.posterior.names):
        draws, prior = column(run, name), run.prior.draws[:, place]
        assert draws.mean() == approx(TRUTH[name], abs=4 * draws.std())
        assert draws.std() < prior.std() / 2
    assert all(np.isfinite(check.replicates).all() for check in run.prior.checks[0].checks)
    # With no mean, there are no residuals to check.
    checks = run.checks[0].checks[: 4 if "half_cauchy" in likelihood else None]
    assert checks and all(0.001 < check.p < 0.999 for check in checks)

    assert stats.kstest(run.loo.pit, "uniform").pvalue > 1e-4
    assert run.loo.p_loo < 2 * len(names)
    if hasattr(source, "dist"):
        at_truth = source.logpmf(y) if hasattr(source.dist, "pmf") else source.logpdf(y)
        # They differ by half a χ² with a degree of freedom for each unknown, less their number.
        assert -5 < run.loo.elpd - at_truth.sum() < 10

    predicted = run.predictions[0]
    y = y == 1 if likelihood.startswith("categorical") else y
    if not likelihood.startswith("censored"):
        assert np.mean((predicted.lower <= y) & (y <= predicted.upper)) > 0.91
        assert np.mean(y < predicted.median) < 0.6 and np.mean(y > predicted.median) < 0.6
        if "cauchy" not in likelihood:
            errors = y - predicted.mean
            assert errors.mean() == approx(0, abs=4 * stats.sem(errors))


def test_dirichlet_shares_of_categories(tmp_path):
    y = np.repeat([1, 2, 3], [3, 0, 17])
    job = Job(written(tmp_path, "p ~ dirichlet([0.5, 1, 2])\nobserve y ~ categorical(p)", y=y))
    run = job.run().runs[0]
    summary, exact = run.posterior.summary, stats.dirichlet([3.5, 1, 19])
    assert run.trusted and (np.abs(summary.mean - exact.mean()) < 4 * summary.mcse_mean).all()
    assert summary.sd == approx(np.sqrt(exact.var()), rel=0.1)


def test_correlated_group_effects(tmp_path):
    rng = np.random.default_rng(0)
    effects = rng.multivariate_normal([0, 0], [[1, -0.3], [-0.3, 0.25]], 80)
    g, x = np.repeat(np.arange(80), 6), rng.normal(size=480)
    y = effects[g, 0] + effects[g, 1] * x + rng.normal(0, 0.3, 480)
    model = """R ~ lkj(2)
    tau[2] ~ half_normal(2)
    a[g], b[g] ~ multi_normal([0, 0], tau, R)
    observe y ~ normal(a[g] + b[g] * x, 0.3)"""
    run = Job(written(tmp_path, model, g=g, x=x, y=y)).run().runs[0]
    correlation = next(name for name in run.posterior.names if name.startswith("R"))
    assert run.trusted
    for name, truth in {correlation: -0.6, "tau[1]": 1, "tau[2]": 0.5}.items():
        assert column(run, name).mean() == approx(truth, abs=4 * column(run, name).std())
        assert column(run, name).std() < 0.12
