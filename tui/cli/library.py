"""Commands that give a scenario to start from: list, show and new."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from bayesdeck.scenarios.errors import InputError, Place, suggestion
from bayesdeck.scenarios.library.catalogue import built_ins
from bayesdeck.tui.cli.console import DONE, output, output_json, tell


def list_(options: Namespace) -> int:
    entries = built_ins()
    if options.json:
        listed = [{"name": e.name, "kind": e.kind, "title": e.title} for e in entries]
        output_json({"scenarios": listed})
    else:
        room = max(len(entry.name) for entry in entries)
        output("\n".join(f"{e.name:<{room}}  {e.kind:<7}  {e.title}" for e in entries))
    return DONE


def show(options: Namespace) -> int:
    from bayesdeck.scenarios.files.load import anchored, load_scenario

    paths = {entry.name: entry.path for entry in built_ins()}
    if options.name not in paths:
        cause = f"There is no built-in scenario `{options.name}`."
        raise InputError(cause, suggestion(options.name, paths))
    # The copy runs from any folder.
    text = anchored(load_scenario(paths[options.name])).text
    if options.json:
        output_json({"name": options.name, "text": text})
    else:
        _print_file(text)
    return DONE


def new(options: Namespace) -> int:
    from bayesdeck.scenarios.export.atomic import check_destination, replacing
    from bayesdeck.scenarios.formula.write import scenario_text

    if "~" in str(options.data)[1:] and "~" not in options.formula:
        remedy = f'Write: bayesdeck new {shlex.quote(options.formula)} "{options.data}"'
        raise InputError("The data file comes before the formula.", remedy)
    path: Path | None = options.output
    if path:
        check_destination(path, [options.data])
        if path.exists() and not options.force:
            remedy = "Choose another name, or add --force to replace it."
            raise InputError("This file already exists.", remedy, Place(str(path)))
    text = scenario_text(options.data, options.formula, options.family, path or Path("new.toml"))
    if path:
        with replacing(path, [options.data]) as draft:
            draft.write_text(text, encoding="utf-8")
        tell(f"Wrote {path}. Read its priors, then: bayesdeck {path}")
    if options.json:
        output_json({"file": path and str(path), "text": text})
    elif not path:
        _print_file(text)
    return DONE


def _print_file(text: str) -> None:
    """TOML is UTF-8 whatever the locale."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
