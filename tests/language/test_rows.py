"""Every row is accounted for, and those held out touch nothing."""

import numpy as np
import pytest
from written import analysed, as_csv, reported

from bayesdeck.kernel.graph.expression import ancestors

LINE = "b ~ normal(0, 1); observe y ~ normal(b * {}, 1)"


def predictor(analysis):
    product = analysis.model.observations[0].likelihood.arguments[0]
    return list(product.args[1].value)


def test_every_row_has_one_fate(tmp_path):
    csv = as_csv(
        y=[1, 2, None, 4, 5, 6, None, 8],
        x=[1, None, 3, 4, 5, 6, None, 8],
        keep=[1, 1, 1, 0, 1, None, 1, 1],
        unused=[None] * 8,
    )
    analysis = analysed(tmp_path, LINE.format("x"), csv, where="keep == 1", holdout="row == 5")
    rows = analysis.rows
    assert (rows.read, rows.used) == (8, 2)
    fates = [rows.filtered, rows.held_out, rows.predicted, rows.left_out]
    assert [list(lines) for lines in fates] == [[5], [6], [4], [3, 7, 8]]
    assert list(analysis.lines(analysis.model.observations[0])) == [2, 9]
    said = " ".join(finding.text for finding in analysis.findings)
    assert "lines 3, 8" in said
    assert "line 7" in said


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ('(sex == "F")', [1, 0]),
        ('(not sex == "F")', [0, 1]),
        ('(sex == "F" or y > 2)', [1, 0, 1]),
        ('(sex == "F" and y < 3)', [1, 0, 0]),
        ('(sex == "F" and y > 2)', [0, 0]),
        ("where(y < 3, x, 7)", [4, 5, 7]),
        ("where(missing(x), mean(x), x)", [4, 5, 4.5]),
    ],
)
def test_an_empty_cell_is_missing_unless_the_answer_does_not_need_it(tmp_path, term, expected):
    csv = as_csv(y=[1, 2, 3], sex=["F", "M", None], x=[4, 5, None])
    assert predictor(analysed(tmp_path, LINE.format(term), csv)) == expected


def test_lag_follows_the_file_before_any_filter_and_keeps_to_its_label(tmp_path):
    csv = as_csv(y=[1, 2, 3, 4, 5, 6], g=list("ababab"))
    analysis = analysed(tmp_path, LINE.format("lag(y, 1)"), csv, where='g == "a"')
    assert (predictor(analysis), list(analysis.rows.left_out)) == ([2, 4], [2])
    assert analysis.uses_lag
    assert predictor(analysed(tmp_path, LINE.format("lag(y, 1, by=g)"), csv)) == [1, 2, 3, 4]
    assert predictor(analysed(tmp_path, LINE.format("(lag(lag(y)) + lag(y, 3))"), csv)) == [3, 5, 7]


def test_a_row_that_lag_cannot_fill_in_the_outcome_is_not_predicted(tmp_path):
    model = "m ~ normal(0, 1); observe y - lag(y) ~ normal(m, 1)"
    rows = analysed(tmp_path, model, as_csv(y=[1, 2, 4])).rows
    assert (list(rows.left_out), list(rows.predicted)) == ([2], [])


def test_each_outcome_keeps_the_rows_that_have_it(tmp_path):
    model = "m ~ normal(0, 1); observe y ~ normal(m, 1); observe z ~ normal(m, 1)"
    analysis = analysed(tmp_path, model, as_csv(y=[1, None, 3], z=[None, 2, 3]))
    assert [list(analysis.lines(seen)) for seen in analysis.model.observations] == [[2, 4], [3, 4]]
    assert analysis.rows.used == 3


def test_a_row_that_cannot_be_predicted_costs_no_fit(tmp_path):
    model = "a[g] ~ flat(); observe y ~ normal(a[g], 1)"
    analysis = analysed(tmp_path, model, as_csv(y=[1, None], g=["a", "b"]))
    assert list(analysis.rows.left_out) == [3]
    assert "new label b" in analysis.findings[0].text


def test_nothing_in_the_fit_depends_on_a_held_out_row(tmp_path):
    model = """z = (x - mean(x)) / sd(x); m ~ normal(mean(y), max(y)); a[g] ~ normal(m, 1)
    observe y ~ normal(a[g] + m * z + m * lag(y, 1), 1)"""

    def numbers(y, x, g):
        csv = as_csv(y=[1, 2, y, 4, 5, 6, 7], x=[3, 1, x, 1, 5, 9, 2], g=[*"ab", g, *"abab"])
        analysis = analysed(tmp_path, model, csv, holdout="row == 3", where="x < mean(x) + 2")
        (seen,) = analysis.model.observations
        priors = [each for unknown in analysis.model.unknowns for each in unknown.prior.arguments]
        nodes = ancestors([seen.outcome, *seen.likelihood.arguments, *priors])
        return reported(analysis), [np.ravel(n.payload).tolist() for n in nodes]

    assert numbers(3, 4, "a") == numbers(1e6, -1e6, "new")


def test_a_long_chain_of_conditions_on_a_column_with_gaps(tmp_path):
    lines = [f"e{n + 1} = where(e{n} > 0, -e{n}, 1 - e{n})" for n in range(1000)]
    model = "\n".join(["e0 = x", *lines, LINE.format("e1000")])
    assert predictor(analysed(tmp_path, model, as_csv(y=[1, 2], x=[1, None]))) == [501]
