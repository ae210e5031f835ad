"""Opens a data file of any supported format."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from threading import Lock

from bayesdeck.scenarios.data.delimited import delimited_grid
from bayesdeck.scenarios.data.formats import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES
from bayesdeck.scenarios.data.grid import DELETE_OR_MOVE, Grid
from bayesdeck.scenarios.data.parquet import parquet_grid
from bayesdeck.scenarios.data.table import Table
from bayesdeck.scenarios.disk import stamp, unreadable
from bayesdeck.scenarios.errors import InputError, Place, nearest
from bayesdeck.scenarios.files.parse import shown

_REMEMBERED = 8

_Request = tuple[Path, tuple[int, ...], frozenset[str]]
_tables: dict[_Request, tuple[Grid, Table]] = {}
_reading = Lock()


def read_table(path: str | Path, wanted: Collection[str] = (), to_predict: bool = False) -> Table:
    """`wanted` holds the names and patterns that a model looks for. They settle the header."""
    table = _table(Path(path).absolute(), wanted)
    for suspect in table.suspects:
        # The average case is a fair one to predict.
        if suspect.is_sure and (suspect.kind == "total" or not to_predict):
            row = f"The row `{suspect.label[:40]}`" if suspect.label else "This row"
            place = Place(table.file, int(table.lines[suspect.rows[0]]))
            raise InputError(f"{row} seems to {suspect.reading}.", DELETE_OR_MOVE, place)
    return table


def _table(path: Path, wanted: Collection[str]) -> Table:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        raise _not_a_file(path)
    request = (path, stamp(path), frozenset(wanted))
    if known := _tables.get(request):
        return known[1]
    try:
        with _reading:
            return _remembered(request)
    except OSError as error:
        raise unreadable(error, shown(path)) from None


def _remembered(request: _Request) -> Table:
    path, version, wanted = request
    for stale in [old for old in _tables if old[0] == path and old[1] != version]:
        del _tables[stale]
    grid = _grid(path, wanted)
    same = (
        known for old, known in _tables.items() if old[0] == path and known[0].layout == grid.layout
    )
    known = _tables[request] = next(same, None) or (grid, Table(path, grid, wanted))
    if len(_tables) > _REMEMBERED:
        del _tables[next(iter(_tables))]
    return known[1]


def _grid(path: Path, wanted: Collection[str]) -> Grid:
    if path.suffix.lower() in PARQUET_SUFFIXES:
        return parquet_grid(path, shown(path))
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        from bayesdeck.scenarios.data.workbook import workbook_grid

        return workbook_grid(path, shown(path), wanted)
    return delimited_grid(path, shown(path), wanted)


def _not_a_file(path: Path) -> InputError:
    place = Place(shown(path))
    if os.path.exists(path):  # noqa: PTH110
        return InputError("This is not a file.", "Name a CSV, TSV, Parquet or xlsx file.", place)
    is_listable = os.path.isdir(path.parent) and os.access(path.parent, os.R_OK)  # noqa: PTH112
    meant = nearest(path.name, (f.name for f in path.parent.iterdir())) if is_listable else None
    remedy = f"Did you mean `{meant}`?" if meant else f"It was looked for in {path.parent}."
    return InputError("There is no such data file.", remedy, place)
