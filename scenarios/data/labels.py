"""Cells read as labels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from bayesdeck.kernel.arrays import Indices
from bayesdeck.scenarios.data.dates import read_dates
from bayesdeck.scenarios.data.grid import Grid, loosely, tidy
from bayesdeck.scenarios.data.numbers import (
    MISSING,
    UnreadableError,
    present,
    read_numbers,
    spelled,
)


class Labels(NamedTuple):
    # For each row, an index into `names`, or -1 for an empty cell.
    codes: Indices
    names: Sequence[str]


def read_labels(cells: pl.Series, grid: Grid) -> tuple[Labels, list[str]]:
    """The labels in their natural order, and any doubts about them."""
    distinct = cells.drop_nulls().unique()
    as_text = spelled(distinct) if cells.dtype.is_numeric() else distinct.cast(pl.String)
    spellings = [tidy(cell or "") for cell in as_text]
    names, doubts = _ordered(set(spellings), grid)
    code_of = {name: code for code, name in enumerate(names)}
    new = pl.Series([code_of.get(spelling, -1) for spelling in spellings], dtype=pl.Int64)
    codes = cells.to_physical().replace_strict(distinct.to_physical(), new, default=-1)
    return Labels(codes.cast(pl.Int64).to_numpy(writable=True), names), doubts


def _ordered(spellings: set[str], grid: Grid) -> tuple[tuple[str, ...], list[str]]:
    names = sorted((name for name in spellings if name.lower() not in MISSING), key=_naturally)
    series = pl.Series(names, dtype=pl.String)
    with suppress(UnreadableError):
        if names and not present(series).null_count():
            values = (read_dates(series) or read_numbers(series, grid.mark)).values
            names = [names[index] for index in np.argsort(values, kind="stable")]
            return tuple(names), _twins(names)
    doubts = []
    kept = [n for n in spellings & {"NA", "Na", "Nan", "Null"} if _is_label(n, names, grid)]
    if names and kept:
        names = sorted([*names, *kept], key=_naturally)
        doubts.append(f"`{min(kept)}` is read as a label. If it means missing, empty those cells.")
    elif names and (lost := sorted(spellings - {*names, ""})):
        doubts.append(f"`{lost[0]}` is read as missing. If it is a label, give it another name.")
    return tuple(names), doubts + _twins(names)


def _is_label(name: str, others: Sequence[str], grid: Grid) -> bool:
    """Among words NA may be North America or Namibia, and Na sodium."""
    is_among_codes = all(re.fullmatch("(?!YES|LOW)[A-Z]{2,5}", other) for other in others)
    return name != "NA" or (not grid.quotes_text and (is_among_codes or not grid.writes_na))


def _twins(names: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for name in names:
        twin = seen.setdefault(re.sub(r"\.0*$", "", loosely(name)), name)
        if twin != name:
            return [
                f"`{twin}` and `{name}` are read as two labels. If they are one, spell it one way."
            ]
    return []


def _naturally(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sorts g2 before g10, and ignores letter case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    digits = (part.lstrip("0") for part in parts)
    return [
        (len(number), number) if index % 2 else part
        for index, (part, number) in enumerate(zip(parts, digits, strict=True))
    ], name
