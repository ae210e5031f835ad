"""One table, saved as people and their programs save it."""

import unicodedata
from datetime import date

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from bayesdeck.scenarios.data import delimited, parquet
from bayesdeck.scenarios.data.read import read_table
from bayesdeck.scenarios.errors import InputError

COLUMNS = {
    "id": ["007", "7", "012", "013"],
    "region": ["North", "São Paulo", None, "South East"],
    "weight": [1.25, -0.5, None, 1200.125],
    "count": [3, 0, 12, 1500],
    "paid": [True, False, True, False],
    "day": [date(2024, 1, 31), date(2024, 2, 1), date(2024, 2, 13), date(2024, 12, 25)],
}
CLEAN = """\
id,region,weight,count,paid,day
007,North,1.25,3,TRUE,2024-01-31
7,São Paulo,-0.5,0,FALSE,2024-02-01
012,,,12,TRUE,2024-02-13
013,South East,1200.125,1500,FALSE,2024-12-25
"""
HEADER, _, BODY = CLEAN.partition("\n")
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FROM_R = """\
"","id","region","weight","count","paid","day"
"1","007","North",1.25,3,TRUE,2024-01-31
"2","7","São Paulo",-0.5,0,FALSE,2024-02-01
"3","012",NA,NA,12,TRUE,2024-02-13
"4","013","South East",1200.125,1500,FALSE,2024-12-25
"""


def dated(spelling):
    text = CLEAN
    for day in COLUMNS["day"]:
        text = text.replace(str(day), day.strftime(spelling))
    return text


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "points for thousands": SEMICOLONS.replace("1200", "1.200").replace("1500", "1.500"),
    "commas for thousands": CLEAN.replace("1200.125", '"1,200.125"').replace("1500", '"1,500"'),
    "a line that names the separator": "sep=;\n" + SEMICOLONS,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "a title": "Weight by region, 2024,,,,,\nweight,kg\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n7,", "\n\n,,,,,\n  \n7,") + ",,,,,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "letter case": f"{HEADER.upper()}\n{BODY}",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "truths as Python writes them": CLEAN.replace("TRUE", "True").replace("FALSE", "False"),
    "a typeset minus": CLEAN.replace("-0.5", "−0.5"),
    "a note over two lines": f"{HEADER},note\n" + BODY.replace("\n", ',"a, ""b""\nc"\n'),
    "write.csv": FROM_R,
    "write.table": FROM_R.replace('"",', "").replace(",", " "),
    **{word: CLEAN.replace(",,,", f",,{word},") for word in ("NA", "N/A", "NaN", "null", ".", "-")},
    **{form: dated(form) for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%FT00:00")},
}


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """A large file is read in blocks, and its numbers are kept without their text."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "_SMALL_BYTES", 0)
        monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 50)
        monkeypatch.setattr(parquet, "_SMALL_CELLS", 0)
        monkeypatch.setattr(parquet, "_BLOCK_ROWS", 3)


def assert_is_the_table(path):
    table = read_table(path, COLUMNS)
    for name in ("id", "region"):
        codes, labels = table.labels(name)
        assert [labels[code] if code >= 0 else None for code in codes] == COLUMNS[name]
    for name in ("weight", "count", "paid"):
        np.testing.assert_array_equal(table.numbers(name), np.array(COLUMNS[name], dtype=float))
    assert table.numbers("day").tolist() == [(d - date(1970, 1, 1)).days for d in COLUMNS["day"]]
    return table


@pytest.mark.parametrize("form", FORMS)
def test_text(tmp_path, form, any_size):
    (tmp_path / "t.csv").write_bytes(FORMS[form].encode())
    assert_is_the_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("form", "lines"),
    [
        ("a title", [5, 6, 7, 8]),
        ("empty rows", [2, 6, 7, 8]),
        ("a note over two lines", [2, 4, 6, 8]),
    ],
)
def test_rows_keep_the_line_that_an_editor_shows(tmp_path, form, lines, any_size):
    (tmp_path / "t.csv").write_bytes(FORMS[form].encode())
    assert read_table(tmp_path / "t.csv", COLUMNS).lines.tolist() == lines


def test_columns_that_were_not_asked_for_at_first(tmp_path, any_size):
    (tmp_path / "t.csv").write_bytes(CLEAN.encode())
    table = read_table(tmp_path / "t.csv", ["weight"])
    assert table.numbers("count").tolist() == COLUMNS["count"]
    table.read_all()
    assert assert_is_the_table(tmp_path / "t.csv") is table


def test_parquet(tmp_path, any_size):
    frame = pl.DataFrame(COLUMNS).cast({"region": pl.Categorical, "day": pl.Datetime})
    frame.with_columns(nested=[1, 2]).write_parquet(tmp_path / "t [1].PARQUET")
    assert assert_is_the_table(tmp_path / "t [1].PARQUET").lines.tolist() == [1, 2, 3, 4]


def test_the_sheet_that_has_the_columns_is_read_wherever_its_table_starts(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Read me").write_row(0, 0, ["weight", "in kilograms"])
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "Weights, 2024")
        for column, (name, cells) in enumerate(COLUMNS.items(), 1):
            sheet.write_column(3, column, [name, *cells])
    assert assert_is_the_table(tmp_path / "t.xlsx").lines.tolist() == [5, 6, 7, 8]


def workbook(path, **columns):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for column, (name, cells) in enumerate(columns.items()):
            sheet.write_column(0, column, [name, *cells])
    return read_table(path, columns)


def test_a_workbook_keeps_every_digit(tmp_path):
    numbers = [1.234567890123e-12, 0.1234567890123, 1e22]
    assert workbook(tmp_path / "t.xlsx", x=numbers).numbers("x").tolist() == numbers


def test_text_with_decimal_commas_casts_doubt_on_a_point_in_a_workbook(tmp_path):
    table = workbook(tmp_path / "t.xlsx", x=["1,5", "2"], n=["1.500", "3"], stored=[1.5, 2.125])
    assert (table.numbers("x").tolist(), table.numbers("stored")[1]) == ([1.5, 2], 2.125)
    with pytest.raises(InputError, match=r"may mean 1500 or 1\.500"):
        table.numbers("n")
