import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from written import finding, ran, written

from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.assessment.checks import Checker
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.run.fitting import fit

POISSON = "rate ~ gamma(1, 0.1)\nobserve y ~ poisson(rate)"
KNOWN_SD = "mu ~ normal(0, 10)\nobserve y ~ normal(mu, 1)"
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def checks(run):
    return {check.name: check for check in run.checks[0].checks}


def test_counts_flag_the_poisson_and_not_the_negative_binomial(tmp_path):
    poisson = ran(written(tmp_path, POISSON.replace(" y ", " count "), data="counts.csv"))
    variance = checks(poisson)["var"]
    assert variance.flagged and checks(poisson)["max"].flagged and poisson.trusted
    assert variance.observed == pytest.approx(20.222, abs=5e-4)
    assert_allclose([variance.lower, variance.upper], [4.74, 6.27], atol=0.15)
    assert "Try neg_binomial_2 on line 4." in finding(poisson, "check")

    model = "m ~ gamma(1, 0.1)\nk ~ gamma(2, 0.1)\nobserve count ~ neg_binomial_2(m, k)"
    mended = ran(written(tmp_path, model, data="counts.csv"))
    assert len(checks(mended)) > 3 and not finding(mended, "check")


def test_mid_p_is_that_of_the_beta_binomial(tmp_path):
    run = ran(written(tmp_path, "p ~ beta(1, 30)\nobserve y ~ binomial(10, p)", "values.y=0"))
    exact = 1 - stats.betabinom.pmf(0, 10, 1, 40) / 2
    assert checks(run)["mean"].p == pytest.approx(exact, abs=4 * 0.2 / 1000**0.5)


def test_named_grouped_and_written_checks(tmp_path):
    rng = np.random.default_rng(0)
    site = np.array(["n", "s", "e"] * 20)
    y = rng.normal(np.where(site == "s", 1.5, 0))
    named = 'checks=["sd", "mean by site", "mean(y > 0.5)", "max(y) - min(y)", "mean(y)", "mean"]'
    run = ran(written(tmp_path, KNOWN_SD, named, y=y, site=site))
    found = checks(run)
    assert found["sd"].observed == pytest.approx(y.std(ddof=1))
    assert found["mean by site[s]"].observed == pytest.approx(y[site == "s"].mean())
    assert found["mean(y > 0.5)"].observed == pytest.approx((y > 0.5).mean())
    assert found["max(y) - min(y)"].observed == pytest.approx(np.ptp(y))
    assert_allclose(found["mean(y)"].replicates, found["mean"].replicates)
    # A group's mean varies with its 20 rows, and with mu's 60.
    assert found["mean by site[s]"].replicates.std() == pytest.approx((1 / 20 + 1 / 60) ** 0.5, 0.1)
    assert found["mean by site[s]"].flagged and not found["mean"].flagged
    assert "mean by site[s]" in finding(run, "check")


def test_a_missing_group_effect_is_named(tmp_path):
    site = np.array(["n", "s", "e"] * 20)
    y = np.random.default_rng(0).normal(np.where(site == "s", 1.5, 0))
    run = ran(written(tmp_path, KNOWN_SD, 'checks=["mean by site"]', y=y, site=site))
    assert finding(run, "check").endswith("Let the predictor on line 4 depend on site.")


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("meen", "Did you mean `mean`"),
        ("mean by cite", "Did you mean `site`"),
        ("mean by", "needs a column"),
        ("spread", "needs a column"),
        ("mean(z)", "z"),
    ],
)
def test_a_bad_check_is_refused_at_its_place(tmp_path, check, words):
    scenario = written(tmp_path, KNOWN_SD, f'checks=["{check}"]', y=[1, 2], site=["a", "b"])
    with pytest.raises(InputError, match=words) as refusal:
        Checker(analyse(scenario), 1)
    assert refusal.value.place.file.endswith("model.toml")


def test_an_empty_list_makes_no_checks(tmp_path):
    assert ran(written(tmp_path, KNOWN_SD, "checks=[]", y=[1, 2, 3])).checks == ()


@pytest.mark.parametrize("draws", [1, 7, 130, 1000, 4500])
def test_batches_and_workers_change_nothing(tmp_path, draws):
    y = np.random.default_rng(0).normal(size=700)
    analysis = analyse(written(tmp_path, KNOWN_SD, f"sampler.draws={draws}", y=y))
    values = fit(analysis).draws.values.reshape(draws, 4, 1)
    at_once, streamed = Checker(analysis, 1, workers=1), Checker(analysis, 1, workers=3)
    at_once.update(Draws(analysis.model, values))
    for count in [*range(0, draws, 97), draws]:
        streamed.update(Draws(analysis.model, values[:count]))
        streamed.results()
    (first,), (second,) = at_once.results(), streamed.results()
    for one, other in zip(first.checks, second.checks, strict=True):
        assert len(one.replicates) == min(4 * draws, 1000)
        assert_array_equal(one.replicates, other.replicates)
    assert_array_equal(first.overlay.predicted, second.overlay.predicted)


def test_a_long_run_is_checked_beyond_its_first_draws(tmp_path):
    analysis = analyse(written(tmp_path, KNOWN_SD, 'checks=["mean"]', y=np.zeros(100)))
    drifting = np.linspace(0, 80, 8000).repeat(4).reshape(8000, 4, 1)
    checker = Checker(analysis, 1)
    checker.update(Draws(analysis.model, drifting))
    assert checker.results()[0].checks[0].replicates.mean() == pytest.approx(40, abs=0.2)


def test_no_array_of_draws_by_rows_is_held(tmp_path):
    analysis = analyse(written(tmp_path, KNOWN_SD, 'checks=["sd"]', y=np.arange(30_000) % 3))
    draws, checker = fit(analysis).draws, Checker(analysis, 1, workers=1)
    tracemalloc.start()
    checker.update(draws)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(checker.results()[0].checks[0].replicates) == 1000
    assert peak < 1000 * 30_000 * 8 / 10


def test_a_rootogram_holds_the_counts_and_their_exact_expectation(tmp_path):
    y = np.array([0, 1, 1, 2, 2, 2, 3, 5])
    overlay = ran(written(tmp_path, POISSON, y=y)).checks[0].overlay
    assert overlay.discrete and overlay.x[0] == 0
    assert_allclose(overlay.observed[:6], np.bincount(y))
    averaged = stats.nbinom.pmf(overlay.x, 17, 8.1 / 9.1)
    assert_allclose(overlay.predicted / 8, averaged, atol=4 * 0.5 / 8000**0.5)


def test_prediction_at_the_mean_is_narrower_than_the_average(tmp_path):
    overlay = ran(written(tmp_path, KNOWN_SD, y=[3.0])).checks[0].overlay
    assert_allclose(overlay.at_mean, stats.norm.pdf(overlay.x, 2.97, 1), atol=0.06)
    assert_allclose(overlay.predicted, stats.norm.pdf(overlay.x, 2.97, 2**0.5), atol=0.06)


def test_a_binary_outcome_is_drawn_against_its_predicted_chance(tmp_path):
    site = np.repeat(["a", "b", "c"], 100)
    y = np.concatenate([np.arange(100) < count for count in (10, 50, 80)]).astype(int)
    model = "p[site] ~ beta(1, 1)\nobserve y ~ bernoulli(p[site])"
    curve = ran(written(tmp_path, model, y=y, site=site)).checks[0].reliability
    assert_allclose(curve.observed, [0.1, 0.5, 0.8])
    assert_allclose(curve.predicted, np.array([11, 51, 81]) / 102, atol=0.012)
    assert ((curve.lower < curve.observed) & (curve.observed < curve.upper)).all()


def test_survival_curves_stand_over_kaplan_meier_and_replicates_are_censored():
    scenario = load_scenario("survival")
    run, table = ran(scenario), np.genfromtxt(scenario.data, None, delimiter=",", names=True)
    assert checks(run)["max"].replicates.max() == table["weeks"].max()
    for curve, arm in zip(run.checks[0].survival, ["6-MP", "placebo"], strict=True):
        rows = table[table["arm"] == arm]
        times = stats.CensoredData.right_censored(rows["weeks"], rows["relapsed"] == 0)
        expected = stats.ecdf(times).sf
        assert curve.label == f"arm {arm}"
        assert_allclose(curve.kaplan_meier.y, expected.evaluate(curve.kaplan_meier.x))
        assert np.abs(curve.predicted - expected.evaluate(curve.time)).mean() < 0.07


@pytest.mark.parametrize("square", [0, 0.5])
def test_curvature_finds_a_missing_square(tmp_path, square):
    x = np.linspace(-1, 3, 100)
    y = np.random.default_rng(0).normal(3 * x + square * x**2)
    model = "a ~ normal(0, 10)\nb ~ normal(0, 10)\nobserve y ~ normal(a + b * x, 1)"
    run = ran(written(tmp_path, model, 'checks=["curvature"]', x=x, y=y))
    # The score's z is that of the square's coefficient in a least-squares fit.
    (estimate, *_), covariance = np.polyfit(x, y, 2, cov="unscaled")
    p = stats.norm.sf(estimate / covariance[0, 0] ** 0.5)
    assert checks(run)["curvature"].p == pytest.approx(p, abs=4 * 0.5 / 1000**0.5)
    assert ("Add a square" in (finding(run, "check") or "")) == (square > 0)
