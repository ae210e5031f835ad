"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

import fastexcel
import polars as pl

from bayesdeck.scenarios.data import grid
from bayesdeck.scenarios.data.grid import LINE, Grid
from bayesdeck.scenarios.data.numbers import decimal_mark, spelled
from bayesdeck.scenarios.errors import InputError, Place


def workbook_grid(path: Path, file: str, wanted: Collection[str]) -> Grid:
    """The sheet whose header holds the most of the wanted names."""
    try:
        book = fastexcel.read_excel(path)
        heads = {name: _head(book, name) for name in book.sheet_names}
    except fastexcel.FastExcelError:
        remedy = "Open it in a spreadsheet program, and save it again as xlsx with no password."
        raise InputError("This file cannot be read as a workbook.", remedy, Place(file)) from None
    headers = {name: grid.find_header(rows, wanted) for name, rows in heads.items() if rows}
    if not headers:
        raise InputError("The workbook is empty.", "Export the data again.", Place(file))
    most = max(found for _, found in headers.values())
    sheet, *rivals = [name for name, (_, found) in headers.items() if found == most]
    index = headers[sheet][0]

    @cache
    def body() -> pl.DataFrame:
        cells = grid.without_empty_rows(_cells(book, sheet).slice(index + 1))
        return grid.without_footer(cells, file) if cells.width > 2 else cells

    def blocks(columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield body().select(LINE, *map(str, columns))

    note = f"Sheet `{sheet}` was read. These have the same columns: {', '.join(rivals)}."
    header = tuple(heads[sheet][index])
    # Stored numbers arrive with a point, so decimal commas in text cells only raise a doubt.
    sample = heads[sheet][index + 1 :]
    with_commas = (cell for row in sample for cell in row if "," in cell)
    mark = ";" if decimal_mark(with_commas) == "," else "."
    note = note if rivals and most else ""
    writes_na = grid.has_na_among_numbers(sample)
    return Grid(file, header, blocks, True, (index, sheet), mark, writes_na=writes_na, note=note)


def _head(book: fastexcel.ExcelReader, name: str) -> list[list[str]]:
    try:
        sheet = book.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=grid.HEAD_LINES, dtypes="string"
        )
    except fastexcel.CalamineError:
        # A sheet that holds only a chart.
        return []
    rows = [[cell or "" for cell in row] for row in sheet.to_polars().rows()]
    return rows if sheet.visible == "visible" and any(map(grid.reach, rows)) else []


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for position, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        # As text, the reader rounds a number to nine decimals.
        is_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        whole_days = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
        columns.append(spelled(number).zip_with(is_rounded, whole_days).alias(str(position)))
    return pl.DataFrame(columns).with_columns(pl.int_range(1, texts.height + 1).alias(LINE))
