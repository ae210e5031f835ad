"""A first look at a data file's columns, taken off the screen's thread."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results import pictures
from bayesdeck.tui.commands import Pane
from bayesdeck.tui.report import figures

if TYPE_CHECKING:
    from bayesdeck.scenarios.data.table import Table

_MOST_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class Sketch:
    name: str
    kind: str
    holds: str
    empty: int = 0
    values: Floats | None = None


@dataclass(frozen=True)
class Survey:
    rows: int
    width: int
    columns: tuple[Sketch, ...]


_surveys: WeakKeyDictionary[Pane, Survey | None] = WeakKeyDictionary()


def survey(pane: Pane) -> Survey | None:
    """None until the file has been read, which the first call sets going."""
    if pane not in _surveys:
        _surveys[pane] = None
        threading.Thread(target=_read, args=(pane,), name="columns", daemon=True).start()
    return _surveys[pane]


def _read(pane: Pane) -> None:
    from bayesdeck.scenarios.data.read import read_table

    assert pane.path
    try:
        table = read_table(pane.path)
        table.read_all()
        sketches = tuple(_sketch(table, name) for name in table.names[:_MOST_COLUMNS])
        _surveys[pane] = Survey(table.size, len(table.names), sketches)
    except InputError as error:
        pane.error = error
    pane.listener.changed()


def _sketch(table: Table, name: str) -> Sketch:
    try:
        if not table.is_numeric(name):
            labels = table.labels(name)
            holds = f"{len(labels.names):,}: {', '.join(labels.names[:12])}"
            return Sketch(name, "labels", holds, int((labels.codes < 0).sum()))
        values = table.numbers(name)
    except InputError as error:
        return Sketch(name, "unclear", error.cause)
    present = values[~np.isnan(values)]
    if not present.size:
        return Sketch(name, "empty", "", len(values))
    ends, whole = (present.min(), present.max()), bool((present == present.round()).all())
    kind = "0 or 1" if whole and ends == (0, 1) else "whole numbers" if whole else "numbers"
    holds = " to ".join(figures.number(float(end)) for end in ends)
    if table.is_date(name):
        kind, holds = "dates", " to ".join(str(np.datetime64(int(end), "D")) for end in ends)
    return Sketch(name, kind, holds, len(values) - len(present), pictures.thinned(present))
