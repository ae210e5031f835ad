"""Parquet files. They have no lines, so a row's number stands in for its line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from bayesdeck.scenarios.data import grid
from bayesdeck.scenarios.data.grid import LINE, Grid
from bayesdeck.scenarios.errors import InputError, Place

_SMALL_CELLS = 2_000_000
_BLOCK_ROWS = 250_000


def parquet_grid(path: Path, file: str) -> Grid:
    damaged = InputError("This file cannot be read as Parquet.", "Export it again.", Place(file))
    frame = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    try:
        schema, size = frame.collect_schema(), frame.select(pl.len()).collect().item()
    except pl.exceptions.PolarsError:
        raise damaged from None
    if size > grid.MOST_ROWS:
        raise grid.too_many_rows(file)
    kinds = schema.dtypes()

    def blocks(columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        cells = [_cells(pl.nth(n), kinds[n]).alias(str(n)) for n in columns]
        try:
            for start in range(0, size, _BLOCK_ROWS):
                lines = pl.int_range(start + 1, min(start + _BLOCK_ROWS, size) + 1).alias(LINE)
                yield frame.slice(start, _BLOCK_ROWS).select(lines, *cells).collect()
        except pl.exceptions.PolarsError:
            raise damaged from None

    is_small = size * len(kinds) <= _SMALL_CELLS
    return Grid(file, tuple(schema.names()), blocks, is_small)


def _cells(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind.is_integer() or kind.is_float():
        return column
    if kind.is_nested() or kind == pl.Binary:
        return pl.when(column.is_not_null()).then(pl.lit(f"<{kind.base_type()}>"))
    if kind == pl.Duration:
        return column.dt.total_milliseconds() / 86_400_000
    if kind == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    return column.cast(pl.String)
