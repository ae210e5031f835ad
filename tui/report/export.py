"""A result as a file, whose kind its name gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.export.atomic import check_destination, inputs_of, replacing
from bayesdeck.scenarios.results.snapshot import Result
from bayesdeck.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from bayesdeck.scenarios.run.fit import Fit


@dataclass(frozen=True)
class Revision:
    """An earlier state of the scenario, for the HTML report."""

    label: str
    text: str
    result: Result


def check_export(
    path: Path,
    scenario: Scenario | None,
    inputs: Sequence[Path] = (),
    *,
    in_new_folder: bool = False,
) -> None:
    place = Place(str(path))
    if path.suffix.lower() not in (".nc", ".csv", ".html"):
        raise InputError("An export's name ends in .nc, .csv or .html.", "", place)
    if scenario and scenario.runs[0].calibration and path.suffix.lower() != ".html":
        raise InputError("A calibration study keeps no draws.", "Use .html, or --json.", place)
    if not in_new_folder:
        check_destination(path, _inputs(scenario, inputs))


def export(
    result: Result,
    scenario: Scenario | None,
    fits: Sequence[Fit | None],
    path: Path,
    revisions: Sequence[Revision] = (),
    inputs: Sequence[Path] = (),
) -> list[str]:
    """Returns a sentence for each thing that the file had to leave out."""
    predicted = [Path(block.file) for run in result.runs for block in run.predictions]
    check_export(path, scenario, [*inputs, *predicted])
    kind = path.suffix.lower()
    drawn = [run for run in result.runs if run.posterior and len(run.posterior.draws)]
    if result.error or not (result.runs if kind == ".html" else drawn):
        raise InputError("There are no draws to export.", "Let a run finish first.")
    with replacing(path) as draft:
        if kind == ".nc":
            from bayesdeck.scenarios.export.netcdf import write_netcdf

            return write_netcdf(result, scenario, fits, draft)
        if kind == ".html":
            from bayesdeck.tui.report.html import page

            text = page(result, scenario, revisions)
            draft.write_text(text, encoding="utf-8", errors="replace")
        else:
            from bayesdeck.scenarios.export import csv

            is_summary = path.stem.lower().endswith("summary")
            (csv.write_summary if is_summary else csv.write_draws)(drawn, draft)
    return []


def _inputs(scenario: Scenario | None, others: Sequence[Path]) -> list[Path]:
    return [*(inputs_of(scenario) if scenario else ()), *others]
