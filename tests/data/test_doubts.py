"""What cannot be read one way only is refused, or said."""

import numpy as np
import pytest

from bayesdeck.scenarios.data import grid
from bayesdeck.scenarios.data.read import read_table
from bayesdeck.scenarios.errors import InputError


@pytest.fixture
def table(tmp_path):
    def read(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, ["y"])

    return read


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("g,y\na,1\nb,2O\nc,3\n", 3, "`2O` is not a number"),
        ("g,y\na,1\nb,<0.5\nc,3\n", 3, "`<0.5` is not a number"),
        ("g,y\na,1\nb,#DIV/0!\nc,3\n", 3, "not a number"),
        ("g,y\n,kg\nb,2\nc,3\n", 2, "units"),
        ("g,y\na,1\nb,inf\n", 3, "not a finite"),
        ("g,y\na,12%\nb,5%\n", 2, "percentage"),
        ("g;y\na;1.234\nb;12\n", 2, "may mean 1234 or 1.234"),
        ('g,y\na,"1,234"\nb,12\n', 2, "may mean 1234 or 1.234"),
        ("g;y\na;1,5\nb;2.5\nc;3,5\n", 3, "another decimal mark"),
        ("g,y\na,01/02/2024\nb,03/04/2024\n", 2, "day or its month first"),
        ("g,y\na,2024-02-01\nb,2024-02-30\n", 3, "not a date"),
        ("g,y\na,1\nb,2,5\nc,3\n", 3, "more cells than the header"),
        ('g,y\na,1\n"b,2\nc,3\n', 3, "quote opens"),
        ("g,y\na,1\nb,2\nTotal,3\n", 4, "add up the others"),
        ("g,y\na,1\nb,2\nSource: census, 2020\n", 4, "seems to be a note"),
        ("y,y\n1,2\n", None, "both named"),
        ("g,yy\na,1\n", None, "Did you mean `yy`"),
        ("g,y\n", None, "no rows"),
        ("\n,,\n", None, "empty"),
        ("g,y\nSão,1\n".encode("cp1252"), None, "CSV UTF-8"),
        ("g,y\na,1\n".encode("utf-16"), None, "CSV UTF-8"),
    ],
)
def test_refusals_name_the_line_and_the_cause(table, text, line, words):
    with pytest.raises(InputError, match=words) as caught:
        table(text).numbers("y")
    assert caught.value.place.line == line


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
@pytest.mark.parametrize("content", [b"", b"g,y\na,1\n", b"PAR1" + bytes(40) + b"PAR1"])
def test_a_damaged_file_is_refused(table, name, content):
    with pytest.raises(InputError, match="cannot be read as"):
        table(content, name)


def test_too_many_rows_are_refused(table, monkeypatch):
    monkeypatch.setattr(grid, "MOST_ROWS", 100)
    with pytest.raises(InputError, match="more than 100 rows"):
        table("y\n" + "1\n" * 400)


def test_a_missing_file_names_its_neighbour(table, tmp_path):
    table("y\n1\n", "weights.csv")
    with pytest.raises(InputError, match=r"Did you mean `weights\.csv`"):
        read_table(tmp_path / "weight.csv")


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("y\n1,5\n2,25\n", [1.5, 2.25]),
        ("g,y\na,$5.50\nb,($2)\n", [5.5, -2]),
        ('g,y\n5" nail,1\n6" nail,2\n', [1, 2]),
        ("g,y\na,1\nb\n", [1, np.nan]),
        ("1,2,y\n4,5,6\n", [6]),
        ("g,y\ny,1\nn,2\n", [1, 2]),
    ],
)
def test_odd_but_plain_files(table, text, numbers):
    np.testing.assert_array_equal(table(text).numbers("y"), numbers)


def test_a_region_called_na_is_a_label_and_is_said_to_be(table):
    found = table("y,g\n1,EU\n2,NA\n3,\n")
    assert (found.labels("g").codes.tolist(), found.labels("g").names) == ([0, 1, -1], ("EU", "NA"))
    assert "`NA` is read as a label" in found.notes("g")[0].text


def test_na_is_missing_among_words_when_it_is_so_among_numbers(table):
    found = table("y,sex,region\nNA,MALE,EU\n2,NA,NA\n3,FEMALE,EU\n")
    assert (found.labels("sex").names, found.labels("region").names) == (
        ("FEMALE", "MALE"),
        ("EU", "NA"),
    )
    assert "`NA` is read as missing" in found.notes("sex")[0].text


def test_na_in_quotes_is_a_label_though_r_wrote_the_file(table):
    assert table('"y","g"\n1,"EU"\n2,"NA"\n').labels("g").names == ("EU", "NA")


def test_labels_that_differ_only_in_case_are_two_and_are_said_to_be(table):
    found = table("y,g\n1,north\n2,North\n")
    assert len(found.labels("g").names) == 2
    assert "two labels" in found.notes("g")[0].text


def test_labels_come_in_their_natural_order(table):
    found = table("y,g\n10,g10\n-1,G1\n9.5,g2\n")
    assert found.labels("y").names == ("-1", "9.5", "10")
    assert found.labels("g").names == ("G1", "g2", "g10")


def test_an_edited_file_is_read_again(table):
    assert table("y\n1\n").numbers("y").tolist() == [1]
    assert table("y\n22\n").numbers("y").tolist() == [22]


@pytest.mark.parametrize(
    "footer",
    [
        "Source: the census office",
        '\n"Source: census, 2020"',
        "Notes: weights are in kg\nAsk the office",
        "(2 rows)",
        "Figures may not add up.\n* provisional,",
        "Exported on 3 May,\n,\n",
    ],
)
@pytest.mark.parametrize("rows", ["g,y\na,1\nb,2", "y,g\n1,a\n2,b"])
def test_notes_under_the_table_are_no_rows(table, rows, footer):
    read = table(f"{rows}\n{footer}\n")
    assert (read.lines.tolist(), read.numbers("y").tolist()) == ([2, 3], [1, 2])


@pytest.mark.parametrize("last", ["Lac Qui Parle,", "St Louis", "#4,", "Source,3", "* new,3"])
def test_a_last_row_that_may_be_data_stays(table, last):
    assert table(f"g,y\na,1\nb,2\n{last}\n").size == 3


def test_labels_that_all_start_like_notes_stay(table):
    assert table("g,y\nSource: web,1\nSource: shop,2\n").size == 2


def test_totals_above_a_footer_are_still_refused(table):
    with pytest.raises(InputError, match="add up the others"):
        table("g,y\na,1\nb,2\nTotal,3\nSource: census\n")
