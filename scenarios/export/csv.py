"""Draws and summaries as CSV. With variants, a first column names each row's."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from bayesdeck.scenarios.results.json import summary_columns
from bayesdeck.scenarios.results.snapshot import Snapshot


def write_draws(runs: Sequence[Snapshot], path: Path) -> None:
    _write({run.variant: _draws(run) for run in runs if run.posterior}, path)


def write_summary(runs: Sequence[Snapshot], path: Path) -> None:
    _write({run.variant: _summary(run) for run in runs}, path)


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _write(by_variant: Mapping[str, pl.DataFrame], path: Path) -> None:
    frames = [
        frame.insert_column(0, pl.lit(as_text(variant)).alias(_free("variant", frame.columns)))
        if variant
        else frame
        for variant, frame in by_variant.items()
    ]
    with path.open("wb") as file:
        pl.concat(frames, how="diagonal_relaxed").write_csv(file)


def _free(name: str, taken: Sequence[str]) -> str:
    return f".{name}" if name in taken else name


def _draws(run: Snapshot) -> pl.DataFrame:
    assert run.posterior
    draws, chains, width = run.posterior.draws.shape
    names = [as_text(name) for name in run.posterior.names]
    chain, draw = np.indices((chains, draws)).reshape(2, -1) + 1
    by_column = np.ascontiguousarray(run.posterior.draws.T).reshape(width, -1)
    columns = {_free("chain", names): chain, _free("draw", names): draw}
    columns |= zip(names, by_column, strict=True)
    if run.sampling:
        record = run.sampling.transitions
        for part in fields(record):
            if not np.isnan(values := getattr(record, part.name)).all():
                columns[_free(f"{part.name}__", names)] = values.T.ravel()
    return pl.DataFrame(columns)


def _summary(run: Snapshot) -> pl.DataFrame:
    """A row for each parameter, then each question. An undefined figure is an empty cell."""
    parts = []
    if run.posterior and run.posterior.summary:
        names = [as_text(name) for name in run.posterior.names]
        parts.append(pl.DataFrame({"name": names, **summary_columns(run.posterior.summary)}))
    rows = [(as_text(text), answer.value, answer.mcse) for text, answer in run.asks.items()]
    schema = {"name": pl.String, "mean": pl.Float64, "mcse_mean": pl.Float64}
    parts.append(pl.DataFrame(rows, schema, orient="row"))
    return pl.concat(parts, how="diagonal").fill_nan(None).with_columns(trusted=run.trusted)
