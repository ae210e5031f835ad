"""Cells read as dates, which count days since 1970-01-01."""

from __future__ import annotations

import re

import polars as pl

from bayesdeck.scenarios.data.numbers import Reading, UnreadableError, present

_DATE_LIKE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b|\d{4}-\d\d-\d\dT"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|[A-Za-z]{3,9} \d\d?, \d{4}"
)
_TIMES = ("", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %I:%M:%S %p", " %I:%M %p")
_MICROSECONDS_A_DAY = 86_400_000_000


def read_dates(cells: pl.Series) -> Reading | None:
    """None when the cells are no dates at all."""
    if cells.dtype != pl.String:
        return None
    filled = present(cells.head(100)).drop_nulls()
    filled = filled if len(filled) else present(cells).drop_nulls()
    if not len(filled) or not _DATE_LIKE.match(filled[0]):
        return None
    first, text = filled[0], present(cells)
    text = text.str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2})T", "$1 ")
    text = text.str.replace(r"^(\w+)[-/. ](\w+)(?:[-/. ]|, )(\w+)", "$1-$2-$3")
    readings = [_days(text, order) for order in _orders(first)]
    whole = [days for days in readings if days.null_count() == text.null_count()]
    if not whole:
        best = min(readings, key=lambda days: days.null_count())
        if best.null_count() == len(best):
            return None
        row = (best.is_null() & text.is_not_null()).arg_true()[0]
        cause = f"`{cells[row][:60]}` is not a date like the others in its column."
        raise UnreadableError(row, cause, "Write every date as 2024-01-31.")
    if len(whole) > 1 and not whole[0].equals(whole[1]):
        row = (whole[0] != whole[1]).arg_true()[0]
        cause = f"`{cells[row]}` may have its day or its month first, and no date says which."
        raise UnreadableError(row, cause, "Write every date as 2024-01-31.")
    return Reading(whole[0].to_numpy(writable=True), True, "dates count days since 1970-01-01.")


def _orders(date: str) -> tuple[str, ...]:
    """The orders of day, month and year that dates written like this one may have."""
    if re.match(r"\d{4}", date):
        return ("%Y-%m-%d",)
    year = "%Y" if re.match(r"\w+\W\w+\W+\d{4}", date) else "%y"
    if date[0].isalpha():
        return (f"%B-%d-{year}",)
    if re.match(r"\d+\W[A-Za-z]", date):
        return (f"%d-%B-{year}",)
    return (f"%d-%m-{year}",) if re.match(r"\d+\.", date) else (f"%d-%m-{year}", f"%m-%d-{year}")


def _days(text: pl.Series, order: str) -> pl.Series:
    days = text.clear(len(text)).cast(pl.Float64)
    for time in _TIMES:
        moments = text.str.to_datetime(order + time, time_unit="us", strict=False)
        days = days.fill_null(moments.dt.epoch("us") / _MICROSECONDS_A_DAY)
        if days.null_count() == text.null_count():
            break
    return days
