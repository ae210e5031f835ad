"""Predictions against closed forms. The draws come from priors, whose predictive laws are known."""

import numpy as np
import pytest
from scipy import special, stats
from written import analysed, as_csv

from bayesdeck.kernel.distributions.catalogue import FAMILIES
from bayesdeck.kernel.simulate import prior_draws
from bayesdeck.scenarios import prediction
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.prediction import check_predictable, predict, score_holdout

DRAWS = 4000


def drawn(analysis):
    return prior_draws(analysis.model, np.random.default_rng(1), DRAWS)


def predicted(analysis, folder, **columns):
    (folder / "new.csv").write_text(as_csv(**columns))
    return predict(analysis, drawn(analysis), 1, folder / "new.csv")


def assert_quantiles(law, *found):
    """Each is within four standard errors of its probability, allowing for a count's steps."""
    probabilities = (0.025, 0.975) if len(found) == 2 else (0.025, 0.5, 0.975)
    for q, values in zip(probabilities, found, strict=True):
        reach = 4 * np.sqrt(q * (1 - q) / DRAWS)
        assert np.all((law.ppf(q - reach) <= values) & (values <= law.ppf(q + reach)))


def assert_normal(found, mean, expected_sd, noise_sd):
    assert np.all(abs(found.mean - mean) < 4 * np.asarray(expected_sd) / np.sqrt(DRAWS))
    assert_quantiles(stats.norm(mean, expected_sd), found.expected_lower, found.expected_upper)
    whole = stats.norm(mean, np.hypot(expected_sd, noise_sd))
    assert_quantiles(whole, found.lower, found.median, found.upper)


def test_new_rows_are_scaled_by_the_fitted_rows_constants(tmp_path):
    model = "b ~ normal(2, 0.5); observe y ~ normal(b * (x - mean(x)) / sd(x), 1)"
    analysis = analysed(tmp_path, model, as_csv(y=[1, 2, 3, None], x=[0, 2, 4, 10]))
    (found,) = predicted(analysis, tmp_path, X=[6, 22])
    assert_normal(found, [4, 20], [1, 5], 1)
    (own,) = predict(analysis, drawn(analysis), 1)
    assert list(own.lines) == [5]
    assert_normal(own, [8], [2], 1)


@pytest.mark.parametrize("most_new", [1000, 2])
@pytest.mark.parametrize(
    "effect",
    [
        "a[county] ~ normal(s[state] + u, 4)",
        "z[county] ~ normal(0, 1); a[county] = s[state] + u + 4 * z[county]",
        "z[county] ~ normal(0, 1); m[county] = s[state] + u; a = m + 4 * z",
        "R ~ lkj(1); z[county], a[county] ~ multi_normal([0, s[state] + u], [1, 4], R)",
    ],
)
def test_a_new_label_is_drawn_from_its_prior(tmp_path, monkeypatch, effect, most_new):
    monkeypatch.setattr(prediction, "_MOST_NEW", most_new)
    model = f"s[state] ~ normal(10, 3); {effect}; observe y ~ normal(a[county], 2)"
    analysis = analysed(tmp_path, model, as_csv(y=[1, 2], county="pq", state="NS", u=[1, 2]))
    (found,) = predicted(analysis, tmp_path, county="qrs", state="SNW", u=[2, 30, 40])
    assert_normal(found, [12, 40, 50], [5, 5, 5], 2)
    assert set(found.new_labels) == {"county r", "county s", "state W"}


def test_a_fitted_label_keeps_its_own_draws_and_a_new_one_is_drawn_once(tmp_path):
    model = "a[g] ~ normal(0, 1); observe y ~ normal(a[g] * x - a[g], 1)"
    analysis = analysed(tmp_path, model, as_csv(y=[1, 2], g="pq", x=[0, 0]))
    (found,) = predicted(analysis, tmp_path, g="qr", x=[2, 1])
    assert found.mean[0] == pytest.approx(drawn(analysis).values[:, 0, 1].mean())
    assert found.expected_lower[1] == found.expected_upper[1] == 0


def test_a_new_files_rows_are_not_the_fitted_rows(tmp_path):
    model = "a[row] ~ normal(row, 1); observe y ~ normal(a[row], 1)"
    (found,) = predicted(analysed(tmp_path, model, as_csv(y=[1, 2])), tmp_path, id=[1, 2])
    assert_normal(found, [3, 4], [1, 1], 1)


def test_intervals_average_over_draws_at_a_new_exposure(tmp_path):
    model = "rate ~ gamma(3, 2); observe k ~ poisson(rate * years)"
    analysis = analysed(tmp_path, model, as_csv(k=[1], years=[1]))
    (found,) = predicted(analysis, tmp_path, years=[50, None], id=[1, 2])
    assert_quantiles(stats.nbinom(3, 2 / 52), found.lower[0], found.median[0], found.upper[0])
    assert_quantiles(stats.gamma(3, scale=25), found.expected_lower[0], found.expected_upper[0])
    assert list(found.lines) == [2, 3]
    assert np.isnan(found.mean[1])


# The unknown m is all but fixed at 1, and the new row has x = 2.
LAWS = {
    "normal(x, m)": stats.norm(2),
    "student_t(3 * m, x, 2)": stats.t(3, 2, 2),
    "cauchy(x, m)": stats.cauchy(2),
    "double_exponential(x, m)": stats.laplace(2),
    "logistic(x, m)": stats.logistic(2),
    "lognormal(x, m)": stats.lognorm(1, scale=np.exp(2)),
    "exponential(m * x)": stats.expon(scale=0.5),
    "gamma(3 * m, x)": stats.gamma(3, scale=0.5),
    "inv_gamma(3 * m, x)": stats.invgamma(3, scale=2),
    "weibull(3 * m, x)": stats.weibull_min(3, scale=2),
    "half_normal(m * x)": stats.halfnorm(scale=2),
    "half_cauchy(m * x)": stats.halfcauchy(scale=2),
    "half_student_t(1e9, m * x)": stats.halfnorm(scale=2),
    "beta(3 * m, x)": stats.beta(3, 2),
    "uniform(-m, x)": stats.uniform(-1, 3),
    "triangular(0, m, 2 * x)": stats.triang(0.25, 0, 4),
    "bernoulli(m * x / 5)": stats.bernoulli(0.4),
    "binomial(10 * x, m / 4)": stats.binom(20, 0.25),
    "beta_binomial(10 * x, m, 3)": stats.betabinom(20, 1, 3),
    "poisson(m * x)": stats.poisson(2),
    "neg_binomial_2(3 * x, 2 * m)": stats.nbinom(2, 0.25),
    "normal(m, x, lower=0, upper=3)": stats.truncnorm(-0.5, 1, 1, 2),
    "mixture([x / 4, 1 - x / 4], uniform(0, m), uniform(1, 2))": stats.uniform(0, 2),
    "zero_inflated(x / 4, bernoulli(m / 2))": stats.bernoulli(0.25),
    "hurdle(x / 5, binomial(2, m / 2))": stats.rv_discrete(values=([0, 1, 2], [0.4, 0.4, 0.2])),
    "censored(weibull(3 * m, x), right=lost)": stats.weibull_min(3, scale=2),
}


def test_every_proper_family_has_a_row_above():
    assert {text.split("(")[0] for text in LAWS} >= FAMILIES.keys() - {"flat"}


@pytest.mark.parametrize("likelihood", LAWS)
def test_each_family_and_wrapper_is_predicted_and_scored(tmp_path, likelihood):
    law = LAWS[likelihood]
    y = 1 if hasattr(law, "pmf") else 0.5
    model = f"m ~ normal(1, 1e-9); observe y ~ {likelihood}"
    csv = as_csv(y=[y, y], x=[1, 2], lost=[0, 0])
    analysis = analysed(tmp_path, model, csv, holdout="row == 2")
    (found,) = predicted(analysis, tmp_path, x=[2])
    assert_quantiles(law, found.lower, found.median, found.upper)
    assert found.mean == pytest.approx(2 if likelihood.startswith("cauchy") else law.mean(), 1e-5)
    (score,) = score_holdout(analysis, drawn(analysis), 1)
    assert score.log_score == pytest.approx((law.logpmf if y == 1 else law.logpdf)(y), abs=1e-5)


def test_each_level_of_a_choice_gets_its_probability(tmp_path):
    model = 'm ~ normal(1, 1e-9); observe r ~ {}, levels=["low", "mid", "high"])'
    csv, names = as_csv(r=["low"], x=[1]), ['r == "low"', 'r == "mid"', 'r == "high"']
    analysis = analysed(tmp_path, model.format("ordered_logistic(m * x, [0, 3]"), csv)
    levels = predicted(analysis, tmp_path, x=[2])
    chances = np.diff([0, *special.expit([-2, 1]), 1])
    assert [each.outcome for each in levels] == names
    np.testing.assert_allclose([each.mean[0] for each in levels], chances)
    model_of_numbers = "m ~ normal(1, 1e-9); observe x ~ ordered_logistic(2 * m, [0, 3])"
    whole, *_ = predicted(analysed(tmp_path, model_of_numbers, csv), tmp_path, x=[2])
    assert whole.mean == pytest.approx(chances @ [1, 2, 3])
    analysis = analysed(tmp_path, model.format("categorical(softmax([0, m, x])"), csv)
    levels = predicted(analysis, tmp_path, x=[2])
    assert [each.outcome for each in levels] == names
    np.testing.assert_allclose([each.mean[0] for each in levels], special.softmax([0, 1, 2]))


def test_the_holdout_is_scored_by_the_predictive_density(tmp_path):
    y = np.array([0, 0.5, -1, 9])
    model = "m ~ normal(0, 1); observe y ~ normal(m + 0.1 * lag(y), 2)"
    analysis = analysed(tmp_path, model, as_csv(y=[0, *y]), holdout="row > 2")
    (score,) = score_holdout(analysis, drawn(analysis), 1)
    densities = stats.norm(drawn(analysis).values[:, 0] + 0.1 * y[:-1], 2).pdf(y[1:])
    logs = np.log(densities.mean(axis=0))
    assert (score.rows, score.coverage) == (3, 2 / 3)
    assert (score.log_score, score.se) == pytest.approx((logs.sum(), logs.std(ddof=1) * 3**0.5))


def test_a_true_models_censored_holdout_is_covered_95_times_in_100(tmp_path):
    times = np.random.default_rng(2).exponential(size=2000)
    csv = as_csv(t=np.minimum(times, 0.5), lost=(times > 0.5).astype(int))
    model = "m ~ normal(1, 1e-9); observe t ~ censored(exponential(m), right=lost)"
    analysis = analysed(tmp_path, model, csv, holdout="row > 1")
    (score,) = score_holdout(analysis, drawn(analysis), 1)
    assert abs(score.coverage - 0.95) < 4 * np.sqrt(0.025 / 2000)
    assert score.log_score == pytest.approx(-np.minimum(times, 0.5)[1:].sum())


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"g": ["Oslo"], "sex": "F"}, "needs a column years"),
        ({"g": ["OSLO"], "sex": "F", "years": [1]}, '"Oslo" was'),
        ({"g": ["7"], "sex": "F", "years": [1]}, '"007" was'),
        ({"g": ["Oslo"], "sex": "X", "years": [1]}, 'never have "X"'),
        ({"g": ["Oslo"], "sex": "F", "years": [-1]}, "line 2 of new.csv"),
        ({"g": ["Oslo"], "sex": "F", "years": [None]}, "No row has every predictor"),
    ],
)
def test_a_file_that_cannot_be_predicted_is_refused_with_no_draws(tmp_path, columns, words):
    model = 'a[g] ~ normal(0, 1); observe k ~ poisson(years * exp(a[g] + (sex == "F")))'
    analysis = analysed(
        tmp_path, model, as_csv(k=[1, 2], g=["Oslo", "007"], sex="FM", years=[1, 1])
    )
    (tmp_path / "new.csv").write_text(as_csv(**columns))
    with pytest.raises(InputError, match=words):
        check_predictable(analysis.scenario, tmp_path / "new.csv")
