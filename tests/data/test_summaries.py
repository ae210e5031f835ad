"""Totals, means and notes among the rows are refused or said, and honest rows are left alone."""

import numpy as np
import polars as pl
import pytest

from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.assessment.checks.plan import indexed_groups
from bayesdeck.scenarios.data import delimited
from bayesdeck.scenarios.data.read import read_table
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.files.load import load_scenario

# Lines 2 to 10. The sum is 38.1, the mean 4.2333, the median 4.4 and the sd 1.3435.
ROWS = "a,3.1\nb,4.7\nc,2.2\na,5.9\nb,4.4\nc,3.8\na,6.1\nb,2.9\nc,5.0\n"
GROUPS = "g,y\n" + ROWS
MODEL = "a[g] ~ normal(0, 10)\nobserve y ~ normal(a[g], 1)"


@pytest.fixture
def analysed(tmp_path):
    def analysis(text, model=MODEL, more=""):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        (tmp_path / "t.toml").write_text(f'data = "t.csv"\n{more}\nmodel = """\n{model}\n"""\n')
        return analyse(load_scenario(tmp_path / "t.toml"))

    return analysis


def doubts(analysis):
    return [found.text for found in analysis.findings if found.code == "not-data"]


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    "foot",
    [
        "Average,4.23",
        "Mean,4",
        "Median,4.4",
        "Total (all),38.1",
        "Grand total,38.1",
        "Total,40",
        "All sites,38.1",
        "合計,38.1",
        "Jumlah,38.1",
        "Keskiarvo,4.2333",
        ",38.1",
        ",38.2",
        ",4.233",
        "Total,38.1\nMean,4.23\nSD,1.34",
        "N,9\nMean,4.23",
        "Max,6.1\nMin,2.2",
        "\nTotal,38.1\nSource: census",
        "Total,38.1\nFigures are provisional,",
        "Average,4.23\nProvisional",
    ],
)
def test_a_summary_under_the_table_is_refused(analysed, monkeypatch, foot, is_large):
    if is_large:
        monkeypatch.setattr(delimited, "_SMALL_BYTES", 0)
    with pytest.raises(InputError, match=r"seems to (add up|be the .* of) the others") as caught:
        analysed(f"{GROUPS}{foot}\n", "m ~ normal(0, 10)\nobserve y ~ normal(m, 1)")
    assert caught.value.place.line == 11 + foot.startswith("\n")


@pytest.mark.parametrize(
    "text",
    [
        "y,g\n3,a\n5,b\n9,c\n17,Total\n",
        "g;y\na;1,5\nb;2,25\nc;4\nMittelwert;2,58\n",
        "g,y\n2019,31\n2020,45\n2021,28\nJumlah,104\n",
        "g,y,share\na,31,0.3\nb,45,0.7\nc,28,0.2\n,104,0.45\n",
        "g,y\n1,31.5\n2,45.1\n3,28.2\n,104.8\n",
    ],
)
def test_a_summary_is_refused_in_any_layout(analysed, text):
    with pytest.raises(InputError, match="seems to") as caught:
        analysed(text)
    assert caught.value.place.line == 5


def test_margins_in_parquet_are_refused(tmp_path):
    frame = pl.DataFrame({"g": [*"ababab", "All"], "y": [3, 5, 4, 8, 2, 7, 29]})
    frame.write_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="`All` seems to") as caught:
        read_table(tmp_path / "t.parquet", ["y"])
    assert caught.value.place.line == 7


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"g,y\nTotal,38.1\n{ROWS}", "(line 2), labelled `Total`"),
        (f"g,y\nJumlah,38.1\n{ROWS}", "(line 2), labelled `Jumlah`"),
        (f"{GROUPS}Weighted average,4.61\n", "(line 11)"),
        ("g,y\na,1\na,2\nSubtotal,3\nb,4\nb,7\nSubtotal,11\n", "(lines 4, 7)"),
        ("g,y\na,11\na,25\n,36\nb,42\nb,17\n,59\n" + ROWS * 2, "(lines 4, 7)"),
        ("g,y\na,1.1\na,9.3\nAverage,5.2\nb,4.2\nb,8.4\nAverage,6.3\n", "(lines 4, 7)"),
        ("g,y\nTotal,9\nmen,4\nwomen,5\nTotal,7\nmen,3\nwomen,4\n", "(lines 2, 5)"),
        (f"{GROUPS}Figures are provisional,\n", "(line 11), labelled `Figures are provisional`"),
        (f"{GROUPS}Provisional\n", "seems to be a note"),
        (f"{GROUPS}Provisional,\nAsk the office,\n", "(lines 11, 12)"),
    ],
)
def test_a_row_in_doubt_is_named(analysed, text, said):
    (doubt,) = doubts(analysed(text))
    assert said in doubt


def test_where_settles_a_doubt(analysed):
    assert not doubts(analysed(f"g,y\nTotal,38.1\n{ROWS}", more="where = 'g != \"Total\"'"))


def test_a_note_adds_no_group(analysed):
    clean, noted = analysed(GROUPS), analysed(f"{GROUPS}Provisional,\n")
    (groups,) = indexed_groups(noted.model.observations[0])
    assert tuple(groups.labels) == ("a", "b", "c")
    assert noted.rows.used == clean.rows.used


@pytest.mark.parametrize(
    "text", ["g,h\na,x\nb,y\na,y\nProvisional,\n", "g\na\nb\na\nNot yet final\n"]
)
def test_a_note_among_the_outcomes_is_named(analysed, text):
    (doubt,) = doubts(analysed(text, 'p ~ beta(1, 1)\nobserve g == "a" ~ bernoulli(p)'))
    assert "(line 5)" in doubt


@pytest.mark.parametrize(
    "text",
    [
        "g,y\nGood,5\nAverage,3\nPoor,1\nAverage,4\nGood,4\nPoor,1\nAverage,3\n",
        "g,y\na,2\nb,4\na,3\nb,3\n",
        "g,y\na,2\nb,4\nc,3\n",
        "g,y\na,1\nb,2\nc,3\n",
        "g,y\na,0\nb,0\na,1\nb,0\na,1\n",
        "g,y\nAnn,3\nBob,5\nMax,4\n",
        "g,y\nND,3.5\nOH,5.1\nSD,4.2\n",
        "g,y\nTotal cholesterol,5\nHDL,1\nTotal cholesterol,6.2\nHDL,1.4\n",
        "g,t,p,y\na,150,10,3\na,200,10,5\nb,150,90,6\nb,200,90,9\nb,175,50,7.5\n",
        "g,x,y\na,1.25,3\nb,7.5,5\na,3.31,4\nb,4.02,\n",
        f"{GROUPS}a,\n",
        "g,y\n2024-01-01,3\n2024-01-02,5\n2024-01-03,\n",
        "g,name,y\na,Ann,3\nb,Bob,5\nc,Cy,\n",
    ],
)
def test_honest_rows_are_neither_refused_nor_doubted(analysed, text):
    analysis = analysed(text)
    assert (analysis.table.size, doubts(analysis)) == (text.count("\n") - 1, [])


def test_random_tables_are_not_refused_and_seldom_doubted(tmp_path):
    rng, doubted = np.random.default_rng(0), 0
    for trial in range(300):
        size = int(rng.choice([4, 8, 20, 100]))
        columns = {
            "g": rng.choice([*"abc"], size),
            "k": rng.poisson(rng.choice([0.3, 3, 50]), size),
            "x": rng.normal(rng.choice([0, 20]), 3, size).round(rng.integers(3)),
            "t": rng.lognormal(0, 2, size).round(1),
        }
        kept = rng.permutation([*columns])[: rng.integers(1, 5)]
        pl.DataFrame(columns).select(*kept).write_csv(tmp_path / f"{trial}.csv")
        doubted += bool(read_table(tmp_path / f"{trial}.csv").suspects)
    # A doubt needs a match that chance gives less than once in a hundred.
    assert doubted <= 3


def test_the_average_case_may_be_predicted(tmp_path):
    (tmp_path / "new.csv").write_text("case,x\nLow,1\nHigh,3\nAverage,2\n")
    assert read_table(tmp_path / "new.csv", ["x"], to_predict=True).size == 3
