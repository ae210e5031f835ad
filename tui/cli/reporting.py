"""The end of every command that has a result: exports, the report and the exit status."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.tui.cli.console import DONE, NOT_TRUSTED, output, output_json, tell, width

if TYPE_CHECKING:
    from pathlib import Path

    from bayesdeck.scenarios.results.snapshot import Result
    from bayesdeck.scenarios.scenario import Scenario
    from bayesdeck.scenarios.source import Source


def check_exports(options: Namespace, scenario: Scenario | None) -> None:
    for path in options.export:
        from bayesdeck.tui.report.export import check_export

        # The run's own folder has yet to be made.
        exists_by_then = options.out and path.resolve().parent == options.out.resolve()
        copies = [run.data.name.lower() for run in scenario.runs if run.data] if scenario else []
        if exists_by_then and path.name.lower() in copies:
            cause = "The run's copy of its data will have this name."
            raise InputError(cause, "Choose another name.", Place(str(path)))
        check_export(path, scenario, _other_inputs(options), in_new_folder=bool(exists_by_then))


def conclude(
    options: Namespace,
    result: Result,
    scenario: Scenario | None = None,
    source: Source | None = None,
    folder: Path | None = None,
) -> int:
    if result.error:
        raise result.error
    # First, since a failure must leave nothing on standard output.
    for path in options.export:
        from bayesdeck.tui.report.export import export

        fits = getattr(source, "fits", ()) if path.suffix.lower() == ".nc" else ()
        for omission in export(result, scenario, fits, path, inputs=_other_inputs(options)):
            tell(f"{path}: {omission}")
    if options.json:
        from bayesdeck.scenarios.results.json import result_document

        output_json({**result_document(result), "folder": folder and str(folder)})
    else:
        from bayesdeck.tui.report.text import USUAL_ROWS, report
        from bayesdeck.tui.report.verdict import UNTESTED

        text = report(result, width(), sys.maxsize if options.all else USUAL_ROWS)
        hint = " --full tests it." if options.command == "run" and not options.full else ""
        output(text.replace(f"{UNTESTED}\n", f"{UNTESTED}{hint}\n", 1))
    return DONE if result.trusted else NOT_TRUSTED


def _other_inputs(options: Namespace) -> list[Path]:
    return [path for path in (options.predict, options.data, *(options.files or ())) if path]
