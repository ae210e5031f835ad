"""Answers against closed forms, and their errors against repeated experiments."""

import numpy as np
import pytest
from scipy import signal, stats
from written import analysed, as_csv, passage

from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.evaluate import evaluate
from bayesdeck.kernel.simulate import prior_draws
from bayesdeck.scenarios import asks


def answers(analysis, draws, *texts, **keys):
    return asks.answer(analysis, draws, list(map(passage, texts)), **keys)


def assert_near(found, expected):
    assert 0 < found.mcse < 0.05 * max(1, abs(expected))
    assert abs(found.value - expected) < 4 * found.mcse


def test_reductions_over_draws_match_the_normal_distribution(tmp_path):
    analysis = analysed(tmp_path, "m ~ normal(1, 2); observe y ~ normal(m, 1.5)", values={"y": 0})
    expected = {
        "P(m < 0)": stats.norm(1, 2).cdf(0),
        "P(0 < m < 1 or m > 5)": 0.5 - stats.norm.cdf(-0.5) + stats.norm.sf(2),
        "E(m ** 2) - E(m) ** 2": 4,
        "E((m - E(m)) ** 2)": 4,
        "SD(m)": 2,
        "Q(m, 0.9)": stats.norm(1, 2).ppf(0.9),
        "SD(rep(y))": 2.5,
        "SD(rep(y) - m)": 1.5,
    }
    found = answers(
        analysis, prior_draws(analysis.model, np.random.default_rng(1), 20_000), *expected
    )
    assert list(found) == list(expected)
    for text, truth in expected.items():
        assert_near(found[text], truth)


def test_the_decision_between_two_arms(tmp_path):
    model = "p[arm] ~ beta(1 + won, 1 + shown - won)"
    csv = as_csv(arm=["A", "B"], won=[120, 145], shown=[1000, 1000])
    analysis = analysed(tmp_path, model, csv, prior=True)
    draws = prior_draws(analysis.model, np.random.default_rng(2), 200_000)
    texts = ("P(p == max(p))", "E(max(p) - p)", "E(p[arm])", "mean((E(p[arm]) - 0.1) ** 2)")
    found = answers(analysis, draws, *texts)
    assert_near(found["P(p == max(p))[B]"], 0.950197)
    assert_near(found["E(max(p) - p)[B]"], 0.000315839)
    assert_near(found["E(p[arm])[A]"], 121 / 1002)
    assert_near(found[texts[3]], np.mean((np.array([121, 146]) / 1002 - 0.1) ** 2))


def test_the_stated_error_is_the_spread_of_repeated_autocorrelated_runs(tmp_path):
    analysis = analysed(tmp_path, "m ~ normal(0, 1)")
    texts = ("P(m > 1)", "SD(m)", "Q(m, 0.8)", "exp(E(m))", "E(m + 0.1 * m ** 2) - E(m)")
    rng, runs = np.random.default_rng(3), 200
    found = np.empty((runs, len(texts), 2))
    for run in found:
        chains = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(1100, 4, 1)), axis=0)[100:]
        given = answers(analysis, Draws(analysis.model, chains), *texts)
        run[:] = [(each.value, each.mcse) for each in given.values()]
    ratio = found[..., 0].std(axis=0) / np.sqrt((found[..., 1] ** 2).mean(axis=0))
    # An sd from 200 runs has a relative error of 5%.
    np.testing.assert_allclose(ratio, 1, atol=4 / np.sqrt(2 * runs))


@pytest.mark.parametrize("text", ["Q(m * x - mean(m * x), 0.3)", "SD(rep(y))"])
def test_many_rows_are_answered_in_parts(tmp_path, monkeypatch, text):
    x = np.arange(1.0, 31)
    analysis = analysed(
        tmp_path, "m ~ normal(0, 1); observe y ~ normal(m * x, x)", as_csv(y=x, x=x)
    )
    draws = prior_draws(analysis.model, np.random.default_rng(4), 4000)
    whole = answers(analysis, draws, text)
    monkeypatch.setattr(asks, "_MOST_HELD", 7 * draws.count)
    parts = answers(analysis, draws, text)
    assert list(parts) == [f"{text}[{row}]" for row in range(1, 31)]
    np.testing.assert_allclose(*([a.value for a in each.values()] for each in (parts, whole)), 0.05)


def test_a_replicate_is_censored_as_the_data_were(tmp_path):
    model = "rate ~ gamma(1000, 1000); observe t ~ censored(exponential(rate), right=t == 1)"
    analysis = analysed(tmp_path, model, as_csv(t=[0.2, 0.5, 1, 1]))
    draws = prior_draws(analysis.model, np.random.default_rng(5), 4000)
    found = answers(analysis, draws, "P(max(rep(t)) > 1)", "E(mean(rep(t) == 1))")
    assert found["P(max(rep(t)) > 1)"].value == 0
    assert_near(found["E(mean(rep(t) == 1))"], (1000 / 1001) ** 1000)


def test_what_a_solution_knows_exactly_has_no_error(tmp_path):
    from bayesdeck.scenarios.run.direct import solve

    model = "p ~ beta(1, 1); observe k ~ binomial(10, p)"
    analysis = analysed(tmp_path, model, values={"k": 3})
    solution = solve(analysis, analysis.model, "exact", 1, 4000)
    texts = ("P(p < 0.2)", "logit(E(p))", "E(sin(p) > p / 2 + 0.1) * 1")
    found = answers(analysis, solution.draws, *texts, solution=solution)
    assert found[texts[0]].value == pytest.approx(stats.beta(4, 8).cdf(0.2), rel=1e-10)
    assert found[texts[1]].value == pytest.approx(np.log(0.5), rel=1e-10)
    assert found[texts[0]].mcse == found[texts[1]].mcse == 0
    assert_near(found[texts[2]], stats.beta(4, 8).sf(0.2028))


def test_too_few_draws_give_no_error_bar_and_none_no_answer(tmp_path):
    analysis = analysed(tmp_path, "m ~ normal(0, 1)")
    for count in (0, 1, 3):
        draws = Draws(analysis.model, np.random.default_rng(6).normal(size=(count, 2, 1)))
        for found in answers(analysis, draws, "E(m)", "SD(m)", "Q(m, 0.5)").values():
            assert np.isnan(found.mcse)
            assert np.isnan(found.value) == (count == 0)


def test_a_replicate_of_levels_takes_the_values_that_the_data_do(tmp_path):
    shares = "categorical([0.2 * m, 0.3, 0.7 - 0.2 * m], levels={})"
    model = f"m ~ normal(1, 1e-9); observe dose ~ {shares.format([0, 10, 5])}; "
    model += f"observe word ~ {shares.format(['b', 'a', 'c'])}".replace("'", '"')
    analysis = analysed(tmp_path, model, as_csv(dose=[0, 5], word=["a", "c"]))
    expected = {
        "E(mean(rep(dose)))": 5.5,
        'E(mean(rep(word) in ["a", "b"]))': 0.5,
        "E(mean(rep(word) == word))": 0.4,
    }
    found = answers(
        analysis, prior_draws(analysis.model, np.random.default_rng(7), 4000), *expected
    )
    for text, truth in expected.items():
        assert_near(found[text], truth)
    seen, statistic = analysis.statistic(passage('sum(word != "a")'))
    assert evaluate(statistic, {seen.replicate: np.array([[2.0, 1]])}) == 1


def test_a_comparison_with_an_undefined_value_has_no_probability(tmp_path):
    analysis = analysed(tmp_path, "m ~ normal(0, 1); observe y ~ normal(m, 1)", values={"y": 0})
    draws = prior_draws(analysis.model, np.random.default_rng(0), 100)
    found = answers(analysis, draws, "P(log(m) < 0)", "P(not (log(m) >= 0))", "P(log(abs(m)) < 0)")
    assert [np.isnan(answer.value) for answer in found.values()] == [True, True, False]
