"""What a model's text means, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import special, stats
from written import analysed, as_csv, passage, refusal, reported

from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.evaluate import evaluate
from bayesdeck.kernel.simulate import prior_draws
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.files.load import load_scenario

X, Y = np.array([0.5, 1.0, 2.0, 4.0]), np.array([1.0, 3.0, 2.0, 5.0])
CSV = as_csv(y=Y, x=X, g=["b", "a", "b", "c"], **{"ph.ecog": [1, 0, 2, 1], "Age": [9, 8, 7, 6]})
FIT = "m ~ normal(0, 1); observe y ~ normal(m, 1)"


def at(analysis, expression, **unknowns):
    symbols = {unknown.name: unknown.symbol for unknown in analysis.model.unknowns}
    given = {
        symbols[name]: np.array(value, ndmin=2, dtype=float) for name, value in unknowns.items()
    }
    return np.ravel(evaluate(expression, given))


def value(analysis, text, **unknowns):
    return at(analysis, analysis.expression(passage(text)), **unknowns)


def log_likelihood(analysis, **unknowns):
    (seen,) = analysis.model.observations
    return at(analysis, seen.likelihood.log_density(seen.outcome), **unknowns)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2 ** 2 + 2 ** 3 ** 2 - 8 / 4 / 2 - 1 - 1", -4 + 512 - 1 - 2),
        ("m ** -x", 0.3**-X),
        ("0.5 < x < 4", [0, 1, 1, 0]),
        ("not x > 1 or y == 5 and x != 4", [1, 1, 0, 0]),
        ('(g == "b") + 2 * (g in ["a", "c"]) + 4 * (g != "a")', [5, 2, 5, 6]),
        ("`ph.ecog` + age + row % 2", [11, 8, 10, 7]),
        ("where(x > 1, log(x - 1), m)", [0.3, 0.3, 0, np.log(3)]),
        ("(x - mean(x)) / sd(x)", (X - X.mean()) / X.std(ddof=1)),
        ("sum(m * x) + min(x) + max(m * y) + var(y)", 0.3 * 7.5 + 0.5 + 1.5 + Y.var(ddof=1)),
        ("max(x, 1) - min(x, y, 3)", np.maximum(X, 1) - np.minimum(np.minimum(X, Y), 3)),
        ("logit(m) + inv_logit(x) + log1p(x)", special.logit(0.3) + special.expit(X) + np.log1p(X)),
        (
            "sin(x) + cos(m) + tanh(x) * sqrt(abs(-x))",
            np.sin(X) + np.cos(0.3) + np.tanh(X) * X**0.5,
        ),
        ("1 / (1 + exp(-m * x))", special.expit(0.3 * X)),
        ("exp(m * x) / (1 + exp(m * x)) * 2", 2 * special.expit(0.3 * X)),
        ("1 - inv_logit(m * x) - 1", -special.expit(0.3 * X)),
        ("log(1 + m * x)", np.log1p(0.3 * X)),
        ("softmax([0, m, 1])", special.softmax([0, 0.3, 1])),
        ("[m, 2, 3][1] * sum([1, 2, m])", 0.3 * 3.3),
    ],
)
def test_expressions(tmp_path, text, expected):
    found = value(analysed(tmp_path, FIT, CSV), text, m=0.3)
    np.testing.assert_allclose(found, expected, rtol=1e-13)


def test_statements_come_in_any_order_and_names_do_not_clash(tmp_path):
    model = "class = beta * lambda + σ  # a comment; σ ~ half_normal(lambda); "
    analysis = analysed(tmp_path, model + "lambda ~ gamma(2, 1); beta ~ beta(1, 1)")
    assert reported(analysis) == ["class", "σ", "lambda", "beta"]
    assert value(analysis, "class", beta=0.5, σ=1, **{"lambda": 4}) == [3]


def test_another_letter_case_counts_only_for_a_name_that_is_otherwise_undefined(tmp_path):
    analysis = analysed(tmp_path, f"{FIT}; X = 7", CSV, {"AGE": 5})
    assert (value(analysis, "X"), value(analysis, "AGE")) == ([7], [5])
    assert list(value(analysis, "age")) == [9, 8, 7, 6]


def test_labels_pairs_matrices_and_lists_name_their_results(tmp_path):
    model = """a[g] ~ normal(0, 1); c[g, `ph.ecog`] ~ normal(a[g], 1); M = columns("x*", "age")
    b[M] ~ normal(0, 1); mu = c[g, `ph.ecog`] + M @ b; observe y ~ normal(mu, 1)
    twice[g] = 2 * a[g]; S[t] = exp(-t * a["b"]); new ~ normal(a["a"], 1)"""
    analysis = analysed(tmp_path, model, CSV, {"t": [1, 2.5]})
    assert reported(analysis) == [
        *("a[a]", "a[b]", "a[c]", "c[a,0]", "c[b,1]", "c[b,2]", "c[c,1]", "b[x]", "b[Age]"),
        *("twice[a]", "twice[b]", "twice[c]", "S[1]", "S[2.5]", "new"),
    ]
    assert [unknown.name for unknown in analysis.model.predicted] == ["new"]
    found = value(analysis, "mu", c=[10, 20, 30, 40], b=[2, 1])
    np.testing.assert_allclose(found, [20, 10, 30, 40] + 2 * X + [9, 8, 7, 6])
    np.testing.assert_allclose(value(analysis, "S", a=[0, 2, 0]), np.exp([-2, -5]))


def test_a_label_takes_its_predictors_and_its_parent_from_its_rows(tmp_path):
    csv = as_csv(y=Y, county=["q", "p", "q", "r"], state=["N", "S", "N", "S"], u=[2, 1, 2, 3])
    model = "s[state] ~ normal(0, 1); a[county] ~ normal(s[state] + u, 1); "
    analysis = analysed(tmp_path, model + "observe y ~ normal(a[county], 1)", csv)
    means = at(analysis, analysis.model.unknowns[1].prior.arguments[0], s=[10, 20])
    assert list(means) == [21, 12, 23]


def test_numbers_with_a_word_among_them_are_labels(tmp_path):
    csv = as_csv(y=range(40), g=[*range(39), "12b"])
    analysis = analysed(tmp_path, "a[g] ~ normal(0, 1); observe y ~ normal(a[g], 1)", csv)
    assert "a[12b]" in reported(analysis)


def test_ordinal_levels_follow_their_list(tmp_path):
    model = "c[2] ~ ordered(normal(0, 5)); observe r ~ ordered_logistic(0.5, c, levels={})"
    cdf = special.expit(np.array([-1, 2]) - 0.5)
    expected = np.log([1 - cdf[1], cdf[0], cdf[1] - cdf[0]])
    for cells, levels in ((["high", "low", "mid"], "grades"), ([10, 0, 5], "[0, 5, 10]")):
        values = {"grades": ["low", "mid", "high"]}
        analysis = analysed(tmp_path, model.format(levels), as_csv(r=cells), values)
        np.testing.assert_allclose(log_likelihood(analysis, c=[-1, 2]), expected)


def test_shares_labelled_by_the_outcome_are_its_levels(tmp_path):
    analysis = analysed(tmp_path, "p[g] ~ dirichlet(2); observe g ~ categorical(p)", CSV)
    assert reported(analysis) == ["p[a]", "p[b]", "p[c]"]
    found = log_likelihood(analysis, **{analysis.model.unknowns[0].name: np.log([2, 3, 5])})
    np.testing.assert_allclose(found, np.log([0.3, 0.2, 0.3, 0.5]))


WEIBULL, POISSON = stats.weibull_min(2, scale=X), stats.poisson(X)


@pytest.mark.parametrize(
    ("likelihood", "expected"),
    [
        ("normal(m, x, lower=0, upper=6)", stats.truncnorm(-2 / X, 4 / X, 2, X).logpdf(Y)),
        ("normal(m, x, lower=-inf)", stats.norm(2, X).logpdf(Y)),
        ("zero_inflated(1 / 4, poisson(x))", np.log(0.75) + POISSON.logpmf(Y)),
        ("hurdle(0.25, poisson(x))", np.log(0.75) + POISSON.logpmf(Y) - POISSON.logsf(0)),
        (
            "mixture([x / 5, 1 - x / 5], normal(m, 1), exponential(m))",
            np.log(X / 5 * stats.norm(2).pdf(Y) + (1 - X / 5) * stats.expon(scale=0.5).pdf(Y)),
        ),
        (
            'censored(weibull(m, x), left=g == "a", right=g == "c")',
            np.choose([0, 1, 0, 2], [WEIBULL.logpdf(Y), WEIBULL.logcdf(Y), WEIBULL.logsf(Y)]),
        ),
    ],
)
def test_wrappers(tmp_path, likelihood, expected):
    analysis = analysed(tmp_path, f"m ~ gamma(2, 1); observe y ~ {likelihood}", CSV)
    np.testing.assert_allclose(log_likelihood(analysis, m=2), expected, rtol=1e-10)


def test_correlated_effects_have_the_stated_covariance(tmp_path):
    model = "R ~ lkj(2); a[g], b[g], c[g] ~ multi_normal([1, 2, 3], [1, 2, 3], R); r = R[c, a]"
    analysis = analysed(tmp_path, model, CSV, prior=True)
    draws = prior_draws(analysis.model, np.random.default_rng(1), 40_000)
    column = dict(zip(reported(analysis), draws.values[:, 0].T, strict=False))
    np.testing.assert_array_equal(column["r"], column["R[a,c]"])
    # Under LKJ(2) in three dimensions, (r + 1) / 2 is Beta(2.5, 2.5).
    assert stats.kstest((column["R[b,c]"] + 1) / 2, stats.beta(2.5, 2.5).cdf).pvalue > 1e-3
    a, c, r = column["a[b]"] - 1, (column["c[b]"] - 3) / 3, column["r"]
    assert stats.kstest((c - r * a) / np.sqrt(1 - r * r), "norm").pvalue > 1e-3


@pytest.mark.parametrize(
    "lines",
    [
        "theta[3] ~ normal(0, 1); observe y ~ normal(theta, se)",
        "theta[row] ~ normal(0, 1); observe y ~ normal(theta[row], se)",
        "theta[name] ~ normal(0, 1); observe y ~ normal(theta[name], se)",
    ],
)
def test_lists_that_are_observed_together_are_rows(tmp_path, lines):
    values = {"y": [1, 2, 4], "se": [1, 2, 3], "name": ["A", "B", "C"]}
    analysis = analysed(tmp_path, lines, values=values)
    expected = stats.norm([3, 2, 1], [1, 2, 3]).logpdf([1, 2, 4])
    np.testing.assert_allclose(log_likelihood(analysis, theta=[3, 2, 1]), expected)
    assert analysis.rows.used == 3


def test_lists_of_unequal_length_are_no_table(tmp_path):
    model, values = "m ~ flat(); observe y ~ normal(m, se)", {"y": [1, 2], "se": [1, 2, 3]}
    assert "se has 3 elements, but y has 2" in refusal(tmp_path, model, values=values).cause


def test_a_prior_check_needs_no_observed_values(tmp_path):
    model = "m ~ normal(0, 1); observe u ~ normal(m * x, 1); observe v[n] ~ poisson(exp(m))"
    analysis = analysed(tmp_path, model, CSV, {"n": 20}, prior=True, ask=["E(sum(rep(v)))"])
    assert [seen.outcome.size for seen in analysis.model.observations] == [4, 20]
    assert all(np.isnan(seen.outcome.value).all() for seen in analysis.model.observations)
    assert "not a column" in refusal(tmp_path, model, CSV, {"n": 20}).cause


def test_a_check_reads_the_outcome_as_its_replicate_through_names_and_lags(tmp_path):
    analysis = analysed(tmp_path, f"{FIT}; residual = y - m - mean(y)", CSV)
    replicate = np.array([[2.0, 4, 6, 10]])
    for text, expected in [
        ("mean(y > 3)", 0.75),
        ("sum(y * lag(y, 1))", 8 + 24 + 60),
        ("max(residual)", 10 - 1 - Y.mean()),
    ]:
        seen, statistic = analysis.statistic(passage(text))
        given = {seen.replicate: replicate, analysis.model.unknowns[0].symbol: np.ones((1, 1))}
        assert evaluate(statistic, given).item() == expected


def test_other_numbers_and_data_make_the_same_program(tmp_path):
    model = "m ~ normal({}, {}); s ~ gamma({}, 2); observe y ~ student_t(4, {} * m * x ** 2, s)"
    first = analysed(tmp_path, model.format(0, 1, 1, 1), CSV)
    second = analysed(tmp_path, model.format(3, 2.5, 2, 0), as_csv(y=[3, 1, 2], x=[7, 8, 9]))
    assert Density(first.model).address == Density(second.model).address


def test_a_chain_of_thousands_of_names_binds(tmp_path):
    lines = [f"s{n} = s{n - 1} + 1\nr{n} = r{n - 1} + x" for n in range(2000, 0, -1)]
    model = "\n".join([*lines, "s0 ~ flat()", "r0 = x", "observe y ~ normal(s2000 + r2000, 1)"])
    found = log_likelihood(analysed(tmp_path, model, CSV), s0=-4000)
    np.testing.assert_allclose(found, stats.norm(2001 * X - 2000).logpdf(Y))


def test_the_reference_models_bind_with_their_references_names(shared):
    paths = sorted((shared / "posteriors").glob("*.toml"))
    assert paths
    for path in paths:
        rows = path.with_suffix(".reference.csv").read_text().splitlines()[1:]
        names = {row.split(",")[0].strip('"') for row in rows}
        assert names <= set(reported(analyse(load_scenario(path)))), path.name
