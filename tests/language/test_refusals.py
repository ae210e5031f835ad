"""Nothing is misread in silence: each error has its place, its cause and its remedy."""

import pytest
from written import FIRST_LINE, analysed, refusal

CSV = """y,x,g,sex,k,n,grade,id
1.5,0,a,F,1,3,low,1
2.5,1,a,M,2,3,mid,2
0,2,b,F,2.7,3,high,2
3.5,3,b,M,4,3,low,3
"""
START = "m ~ normal(0, 1); a[g] ~ normal(0, 1); b[4] ~ normal(0, 1); e[id] ~ normal(0, 1); "

# The last line of a model, the text at which its error points, and words of the message.
IN_THE_MODEL = [
    ("y ~ normal(m, 1)", "y", "is a column", "observe y ~"),
    ("scale ~ normal(m, 1)", "scale", "is in [values]", "observe scale ~"),
    ("observe yy ~ normal(m, 1)", "yy", "not a column", "Did you mean y?"),
    ("observe m ~ normal(0, 1)", "m ~", "depends on an unknown", "data alone"),
    ("observe y ~ normal(m ^ 2, 1)", "^", "no meaning", "**"),
    ("observe y ~ normal(m, 1);", ";", "no meaning", "Remove it"),
    ("observe y ~ normal(m .* x, 1)", ".*", "no meaning", "Write *"),
    ("observe y ~ normal(m, 1) // noise", "//", "no meaning", "with #"),
    ("s ~ normal(0, 1) T[0,]", "T[", "found T", "lower=0"),
    ("real<lower=0> s", "real", "Types are not declared", "lower=0"),
    ("observe y ~ normal(m * x[i], 1)", "i]", "not a column", "no loops"),
    ("observe y ~ normal(b, 1)", "normal", "for each row with a vector of 4", "b[1]"),
    ("observe y ~ normal(x + a, 1)", "a,", "each label of g", "a[g]"),
    ("observe y ~ normal(x * four, 1)", "four", "each element of four", "Pick one"),
    ("s = a + two", "two", "each label of g", "even at equal lengths"),
    ("s = four + other_four", "other_four", "each element of", "even at equal lengths"),
    ("observe y ~ normal(e[2], 1)", "2]", "by labels", 'e["2"]'),
    ('observe y ~ normal(a["A"], 1)', '"A"', 'no label "A"', 'Did you mean "a"?'),
    ("observe y ~ normal(b[0], 1)", "0]", "no element 0", "from 1 to 4"),
    ("observe y ~ normal(b[g], 1)", "b[", "have no labels", "b[1]"),
    ("observe y ~ normal(b[m], 1)", "m]", "cannot depend on an unknown", "where()"),
    ('observe y ~ normal(m * (sex == "f"), 1)', '"f"', 'no label "f"', '"F"'),
    ("observe y ~ normal(m * (sex == F), 1)", "F)", "needs quotes", '"F"'),
    ('observe y ~ normal(m * (sex < "M"), 1)', "sex", "no order", "=="),
    ("observe grade ~ ordered_logistic(m, [0, 1])", "grade", "order of its levels", "levels="),
    ("observe id ~ ordered_logistic(m, b)", "b)", "must increase", "ordered("),
    ('observe grade ~ ordered_logistic(m, [0], levels=["a", "b", "c"])', "ordered", "3 lev", "2"),
    ("observe sex ~ bernoulli(inv_logit(m))", "sex", "counts as 1", 'sex == "M"'),
    ("observe log(y) ~ normal(m, 1)", "log", "line 4 of data.csv", "where"),
    ("observe y ~ normal(m / x, 1)", "m /", "line 2 of data.csv", "where"),
    ("observe y ~ normal(where(x > 0, log(x - 1), m), 1)", "log", "line 3 of data.csv", "where"),
    ("observe y ~ normal(m, x)", "normal", "positive, but is 0 on line 2", "normal(mean, sd)"),
    ("observe y ~ normal(m)", "normal", "too few", "normal(mean, sd)"),
    ("observe y ~ Normal(m, 1)", "Normal", "no distribution", "Did you mean normal?"),
    ("observe y ~ bernoulli_logit(m)", "bern", "no distribution", "bernoulli(inv_logit("),
    ("observe y ~ flat()", "flat", "improper", "uniform"),
    ("observe y ~ normal(normal(0, 1), 1)", "normal(0", "is a distribution", "of its own"),
    ("observe y ~ mixture([0.3, 0.3], normal(m, 1), normal(0, 1))", "mix", "must be 1", "Change"),
    ("observe y ~ censored(normal(m, 1), right=x)", "cens", "worth 0 or 1", "Change"),
    ("observe y ~ censored(normal(m, 1), right=m > 0)", "cens", "data alone", "right="),
    ("observe scale ~ normal(m * x, 1)", "scale", "single number", "Observe a column"),
    ("observe y ~ normal(m * lag(y, 0), 1)", "0)", "at least 1", "Type the number"),
    ("observe y ~ normal(E(m), 1)", "E(", "about the fit", "ask"),
    (
        'X = columns("y", "x"); c[X] ~ normal(0, 1); observe y ~ normal(X @ c, 1)',
        None,
        "outcome",
        "",
    ),
    ("observe y ~ normal(m, 1); observe y ~ normal(m, 2)", "y ~", "already observed", "twice"),
    ("m ~ normal(0, 2)", "m ~", f"already declared on line {FIRST_LINE}", "another name"),
    ("s = s + 1", "s =", "depends on itself", "Break the circle"),
    ("s ~ normal(x, 1)", "normal", "single number", "index"),
    ("s[g] = mean(x)", "mean", "same for every label", "Drop the index"),
    ("s = m * xx", "xx", "not a column", "Did you mean x?"),
    ("s = mean(m)", "mean", "nothing to reduce", "E(m)"),
    ("s[2.5] ~ normal(0, 1)", "2.5", "cannot have 2.5 elements", "whole number"),
    ("s[1e9] ~ normal(0, 1)", "1e9", "1,000,000,000", "200,000"),
    ("s[150000] ~ normal(0, 1); t[60000] ~ normal(0, 1)", "t[", "210,010 unknowns", "fewer"),
    ("s ~ poisson(2); observe y ~ normal(s, 1)", None, "cannot be sampled", "mixture"),
    ("R ~ lkj(2)", "R ~", "must correlate", "multi_normal"),
    ("R ~ lkj(2); s[g], t[id] ~ multi_normal([0, 0], [1, 1], R)", "t[id]", "same index", "a[g]"),
    ("R ~ lkj(2); s[g], t[g] ~ multi_normal([0], [1, 1], R)", "multi", "1 means", "one mean"),
    ("s ~ " + "hurdle(0.5, poisson(1))".join(["zero_inflated(0.5, " * 4, ")" * 4]), "z", "4 t", ""),
    ("s = " + "(" * 60 + "1" + ")" * 60, None, "nested more than 50", "line of its own"),
]


@pytest.mark.parametrize(("lines", "at", "cause", "remedy"), IN_THE_MODEL)
def test_a_fault_in_the_model_is_placed_and_explained(tmp_path, lines, at, cause, remedy):
    values = {"scale": 2, "two": [1, 2], "four": [1, 2, 3, 4], "other_four": [5, 6, 7, 8]}
    error = refusal(tmp_path, START + lines, CSV, values)
    assert cause in error.cause
    assert remedy in error.remedy
    assert error.place.file.endswith("model.toml")
    if at is not None:
        assert error.place.line == FIRST_LINE + (START + lines).count("; ")
        assert lines.split("; ")[-1][error.place.column - 1 :].startswith(at)


@pytest.mark.parametrize(
    ("lines", "line", "column", "words"),
    [
        ("observe k ~ poisson(exp(m))", 4, "k", "2.7"),
        ("observe y ~ lognormal(m, 1)", 4, "y", "hurdle"),
        ("observe x ~ bernoulli(inv_logit(m))", 4, "x", "up to 1"),
        ("observe x + 1 ~ binomial(n, inv_logit(m))", 5, "x", "up to 3"),
        ("observe y ~ normal(m, 1, lower=1)", 4, "y", "from 1"),
        ("observe y - 1 ~ uniform(0, exp(m))", 4, "y", "is -1"),
        ("observe x ~ categorical([0.2, 0.3, 0.5])", 2, "x", "from 1 up to 3"),
        ('observe grade ~ ordered_logistic(m, [0], levels=["low", "high"])', 3, "grade", '"mid"'),
        ("observe y ~ normal(m * sex, 1)", 2, "sex", "text"),
        ("s[g] ~ normal(x, 1); observe y ~ normal(s[g], 1)", 3, "x", "not constant within g a"),
    ],
)
def test_a_fault_in_the_data_is_refused_by_line_and_column(tmp_path, lines, line, column, words):
    error = refusal(tmp_path, START + lines, CSV)
    assert error.place.file.endswith("data.csv")
    assert (error.place.line, error.place.column) == (line, column)
    assert words in str(error)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"where": "x"}, "takes a condition"),
        ({"where": "m > 0"}, "cannot depend on an unknown"),
        ({"where": "x > 100"}, "No row"),
        ({"where": 'g == "c"'}, 'no label "c"'),
        ({"holdout": "row > 0"}, "every row"),
        ({"ask": ["m > 0"]}, "P(m > 0)"),
        ({"ask": ["E(m) + m"]}, "no one answer"),
        ({"ask": ["P(m)"]}, "takes a condition"),
        ({"ask": ["Q(m, 90)"]}, "below 1"),
        ({"ask": ["E(rep(x))"]}, "rep(y)"),
        ({"ask": ["p(m > 0)"]}, "P(condition)"),
    ],
)
def test_a_bad_filter_or_question_is_refused_before_sampling(tmp_path, keys, words):
    error = refusal(tmp_path, START + "observe y ~ normal(m, 1)", CSV, **keys)
    assert words in str(error)
    assert error.place.line == FIRST_LINE + 6


def test_data_with_no_observe_line_is_refused_unless_the_prior_is_wanted(tmp_path):
    model = "m ~ normal(0, 1); Y ~ normal(m, 1)"
    assert "no observe line" in refusal(tmp_path, model, CSV).cause
    assert not analysed(tmp_path, model, CSV, prior=True).model.observations


def test_a_model_past_the_limit_of_lines_is_refused(tmp_path):
    model = "\n".join(f"u{n} ~ normal(0, 1)" for n in range(5001))
    assert "5,001 lines" in refusal(tmp_path, model).cause


def test_named_quantities_past_their_limit_are_refused(tmp_path):
    model = "m ~ normal(0, 1)\n" + "\n".join(f"q{n}[200000] = m" for n in range(5))
    assert "1,000,001 values" in refusal(tmp_path, model).cause


def test_lags_that_would_double_at_each_line_are_refused(tmp_path):
    lines = [f"e{n + 1} = lag(e{n}, by=g) + lag(e{n}, by=sex)" for n in range(40)]
    model = "\n".join(["e0 = x", *lines, START + "observe y ~ normal(m, 1)"])
    assert "Too many lags" in refusal(tmp_path, model, CSV).cause
