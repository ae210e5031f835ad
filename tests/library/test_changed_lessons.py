"""A lesson with other data, another prior or another step gives the new right answer."""

import numpy as np
import polars as pl
from fitted import assert_agrees, fitted, reported
from pytest import approx
from scipy import integrate, optimize, stats

from bayesdeck.scenarios.assessment.calibration import CalibrationJob
from bayesdeck.scenarios.files.load import load_scenario


def assert_is(row, law):
    found = [row[key] for key in ("mean", "sd", "q2.5", "q97.5")]
    assert found == approx([law.mean(), law.std(), *law.interval(0.95)], rel=1e-8)


def saved(folder, **columns):
    pl.DataFrame(columns).write_csv(folder / "new.csv")
    return folder / "new.csv"


def test_other_counts_and_another_prior():
    changes = ("values.girls=3", "values.births=11", "model.theta.2=4.5", "values.usual=0.2")
    run = fitted("placenta-previa", *changes)["all the births"]
    assert_is(run["parameters"]["theta"], stats.beta(4, 12.5))
    assert run["asks"]["P(theta < usual)"]["value"] == approx(stats.beta(4, 12.5).cdf(0.2))


def test_a_prior_of_another_worth():
    run = fitted("prior-strength", "variants.strong.values.worth=300", "values.centre=0.6")[
        "strong"
    ]
    assert_is(run["parameters"]["theta"], stats.beta(180 + 437, 120 + 543))


def test_a_triangle_that_matters():
    (run,) = fitted(
        "triangular-prior", "values.girls=2", "values.births=7", "values.peak=0.8"
    ).values()

    def moment(power, end=1):
        def density(x):
            return x**power * stats.triang.pdf(x, 0.8) * stats.binom.pmf(2, 7, x)

        return integrate.quad(density, 0, end, points=[min(end, 0.8)])[0]

    assert run["parameters"]["theta"]["mean"] == approx(moment(1) / moment(0), abs=1e-6)
    assert run["asks"]["P(theta < usual)"]["value"] == approx(
        moment(0, 0.485) / moment(0), abs=1e-6
    )


def test_predictions_of_more_trials():
    asks = fitted("prior-predictive", "values.trials=50", "values.many=13")["sceptical"]["asks"]
    law = stats.betabinom(50, 2, 8)
    assert [answer["value"] for answer in asks.values()] == approx([law.mean(), law.sf(12)])


def test_another_stream(tmp_path):
    data = saved(tmp_path, converted=[1, 1, 0, 1, 1, 1, 0, 0, 0])
    run = fitted("prior-fades", "values.n=7", data=data)["sceptical"]
    assert_is(run["parameters"]["rate"], stats.beta(2 + 5, 8 + 2))
    assert run["parameters"]["prior_weight"]["mean"] == approx(10 / 17)


def test_another_step_prior_and_line(tmp_path):
    x, y = np.array([1, -2, 3, 0.5]), np.array([1.5, -1, 4, 0])
    data = saved(tmp_path, x=x, y=y)
    (run,) = fitted("step-size", "sampler.step=0.7", "model.slope.2=0.5", data=data).values()
    sd = (x @ x + 1 / 0.5**2) ** -0.5
    assert_agrees(run, "slope", x @ y * sd**2, sd)
    assert run["sampler"]["acceptance"] == approx(2 / np.pi * np.arctan(2 * sd / 0.7), abs=0.02)


def test_a_prior_that_favours_one_mode():
    run = fitted("hidden-mode", "model.mu.1=15")["tempered"]
    y = pl.read_csv(load_scenario("hidden-mode").data)["y"].to_numpy()[:, None]
    mu = np.linspace(-4, 4, 1601)
    log_likelihood = np.logaddexp(stats.norm.logpdf(y, mu), stats.norm.logpdf(y, -mu)).sum(axis=0)
    weight = np.exp(log_likelihood - log_likelihood.max()) * stats.norm.pdf(mu, 15, 10)
    assert_agrees(run, "P(mu > 0)", np.average(mu > 0, weights=weight))


def test_other_counts_of_events(tmp_path):
    data = saved(tmp_path, count=[0, 3, 1, 9, 4, 2])
    runs = fitted("overdispersion", "model.rate.1=3", data=data)
    law = stats.gamma(3 + 19, scale=1 / (1 + 6))
    assert_is(runs["Poisson, exact"]["parameters"]["rate"], law)
    assert_agrees(runs["Poisson"], "rate", law.mean(), law.std())


def test_coverage_under_another_truth():
    changes = ["values.n=25", "calibration.truth.rate.1=6", "calibration.reps=5"]
    study = reported(CalibrationJob(load_scenario("coverage", changes)))["matched"]["calibration"]
    k = np.arange(26)
    low, high = stats.beta(6 + k, 33 - k).cdf(stats.beta(2 + k, 33 - k).interval(0.95))
    expected = stats.betabinom(25, 6, 8).pmf(k) @ (high - low)
    assert study["parameters"]["rate"]["integrated"] == approx(expected, abs=1e-6)


def test_half_of_the_groups():
    runs = fitted("forty-groups", "where=row <= 20")
    groups = pl.read_csv(load_scenario("forty-groups").data).head(20)
    y, n = groups["successes"].to_numpy(), groups["trials"].to_numpy()

    def log_likelihood(a, b):
        return stats.betabinom.logpmf(y, n, a[..., None], b[..., None]).sum(axis=-1)

    best = optimize.minimize(
        lambda z: -log_likelihood(*np.exp(z)), [2, 3], method="Nelder-Mead", tol=1e-9
    )
    found = [runs["empirical Bayes"]["parameters"][name]["mean"] for name in "ab"]
    assert found == approx(np.exp(best.x), rel=1e-4)
    centre, log_size = np.meshgrid(np.linspace(0.1, 0.6, 100), np.linspace(-1, 9, 100))
    a, b = centre * np.exp(log_size), (1 - centre) * np.exp(log_size)
    weight = np.exp(log_likelihood(a, b)) * stats.norm.pdf(log_size, 3, 1)
    first = f"p[{groups['group'][0]}]"
    for name, value in {"centre": centre, first: (a + y[0]) / (a + b + n[0])}.items():
        assert_agrees(runs["hierarchical"], name, np.average(value, weights=weight))


def test_another_assay(tmp_path):
    dose, deaths = np.array([-1, -0.2, 0.1, 0.9]), np.array([2, 6, 11, 17])
    runs = fitted("bioassay", data=saved(tmp_path, log_dose=dose, animals=[20] * 4, deaths=deaths))
    alpha, beta = np.meshgrid(np.linspace(-3, 3, 121), np.linspace(-2, 8, 201))
    chance = stats.logistic.cdf(alpha[..., None] + beta[..., None] * dose)
    mean = np.average(beta, weights=stats.binom.pmf(deaths, 20, chance).prod(axis=-1))
    assert runs["grid"]["parameters"]["beta"]["mean"] == approx(mean, abs=1e-4)
    assert_agrees(runs["NUTS"], "beta", mean)
