"""The commands and their options. Nothing slow is imported, so that --help answers at once."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

_OVERVIEW = """\
The Bayesian workflow in a terminal.

With no command, the app opens on the scenarios or data files named, or else on the built-in
scenarios and those in this folder."""
_STATUSES = """\
exit status:
  0  done
  2  bad input
  3  done, but the computation cannot be trusted, or an `expect` failed"""


def _positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 12 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the name is empty")
    return Path(text)


def _switch(help_: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help_}


def _one(name: str, kind: object, help_: str) -> dict[str, Any]:
    return {"metavar": name, "type": kind, "help": help_}


def _many(name: str, kind: object, help_: str) -> dict[str, Any]:
    return {**_one(name, kind, f"{help_}; repeatable"), "action": "append", "default": []}


_OPTIONS = {
    "scenario": _one("SCENARIO", str, "a file, or a built-in's name"),
    "scenarios": {**_one("SCENARIO", str, "each variant counts as a model"), "nargs": "+"},
    "run": _one("RUN", str, "a run's folder, or its name in `bayesdeck runs`"),
    "name": _one("NAME", str, "a name in `bayesdeck list`"),
    "data": _one("DATA", _path, "a CSV, TSV, Parquet or xlsx file"),
    "formula": _one("FORMULA", str, 'such as "y ~ x + (1 + x | g)"'),
    "script": _one("SCRIPT", str, "a file of commands, or `tour` for the guided tour"),
    "files": {**_one("FILE", _path, "one a chain; they need not exist yet"), "nargs": "+"},
    "--json": _switch("print JSON in place of the report"),
    "--all": _switch("print every row of long tables"),
    "--set": _many("KEY=VALUE", str, "change the scenario, as in sampler.seed=3"),
    "--data": _one("FILE", _path, "read this data file in place of the scenario's"),
    "--prior": _switch("draw from the prior alone"),
    "--full": _switch("add prior sensitivity, LOO and the holdout's score"),
    "--refit": _switch("add LOO, with an exact refit for each row of high Pareto k"),
    "--predict": _one("FILE", _path, "predict the rows of this file"),
    "--workers": _one("N", _positive, "use this many cores; it never changes a draw"),
    "--scheduler": _one("ADDRESS", str, "spread variants or simulations over a Dask cluster"),
    "--out": _one("DIR", _path, "keep the run in this new folder"),
    "--detach": _switch("go on in the background, also after logout"),
    "--export": _many("FILE", _path, "write .nc or .csv draws, .summary.csv or an .html report"),
    "--draws": _one("N", _positive, "extend the run to this many draws a chain"),
    "--reps": _one("N", _positive, "how many data sets to simulate"),
    "--family": {**_one("F", str, "the outcome's distribution (normal)"), "default": "normal"},
    "--output": _one("FILE", _path, "the file to write; left out, the scenario is printed"),
    "--force": _switch("replace the file if it exists"),
    "--stop": _one("RUN", str, "stop a run that is going on; it can be resumed"),
    "--delete": _one("RUN", str, "delete a kept run"),
    "--headless": _switch("play it with no terminal"),
    "--once": _switch("report on the files as they are now, without waiting for their end"),
    "--held-lock": _one("N", int, argparse.SUPPRESS),
}
_REPORT = "--json --all --export"
_WORK = "--set --workers --scheduler --detach"
_AFTER = "--full --refit --predict"


class Subcommand(NamedTuple):
    # As module:function, which is imported only when it is the one given.
    function: str
    summary: str
    options: str


COMMANDS = {
    "run": Subcommand(
        "fitting:run",
        "fit a scenario and report",
        f"scenario {_REPORT} {_WORK} --data --prior {_AFTER} --out",
    ),
    "list": Subcommand("library:list_", "name the built-in scenarios", "--json"),
    "show": Subcommand("library:show", "print a built-in scenario, to start from", "name --json"),
    "new": Subcommand(
        "library:new",
        "write a scenario from a formula",
        "data formula --family --output --force --json",
    ),
    "compare": Subcommand(
        "fitting:compare",
        "rank models by predictive accuracy",
        "scenarios --json --set --data --workers --refit",
    ),
    "calibrate": Subcommand(
        "fitting:calibrate",
        "simulate, refit, and report coverage and ranks",
        f"scenario --reps {_REPORT} {_WORK} --data --out",
    ),
    "runs": Subcommand("keeping:runs", "list the kept runs", "--json --stop --delete"),
    "attach": Subcommand(
        "viewing:attach", "open a kept run, live if it is going on", f"run {_REPORT}"
    ),
    "resume": Subcommand(
        "keeping:resume",
        "finish or extend a kept run",
        f"run --draws --reps {_REPORT} {_WORK} {_AFTER} --held-lock",
    ),
    "replay": Subcommand(
        "viewing:replay", "play a recorded or written script", "script --headless --json --workers"
    ),
    "watch": Subcommand(
        "viewing:watch", "follow CmdStan's output files live", f"files --once {_REPORT}"
    ),
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"bayesdeck {version('bayesdeck')}")
        parser.exit()


def parse_options(words: Sequence[str]) -> argparse.Namespace:
    """Every option is present, with its default where the command does not take it."""
    options = argparse.Namespace(command=None)
    for name, settings in _OPTIONS.items():
        default = False if settings.get("action") == "store_true" else settings.get("default")
        setattr(options, name.lstrip("-").replace("-", "_"), default)
    if words and words[0] in ("help", "version"):
        words = [*words[1:2], f"--{words[0]}"]
    if not words or words[0] not in COMMANDS:
        # A word that is no command is the likelier mistake, and is told of first.
        options, options.unknown = _app_parser().parse_known_args(words, options)
        return options
    options.command = words[0]
    _, summary, names = COMMANDS[words[0]]
    parser = argparse.ArgumentParser(
        f"bayesdeck {words[0]}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        allow_abbrev=False,
    )
    for name in names.split():
        parser.add_argument(*(["-o"] if name == "--output" else []), name, **_OPTIONS[name])
    options, unknown = parser.parse_known_intermixed_args(words[1:], options)
    if unknown:
        from bayesdeck.tui.cli.misses import for_setting

        cause = f"unrecognized arguments: {' '.join(unknown)}"
        remedy = for_setting(unknown[0]) if "--set" in names else ""
        parser.error(f"{cause}. {remedy}" if remedy else cause)
    return options


def _app_parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<11}{command.summary}" for name, command in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "bayesdeck",
        usage="bayesdeck [PATH ...]\n       bayesdeck COMMAND ...",
        description=f"{_OVERVIEW}\n\ncommands (each has --help):\n{commands}",
        epilog=_STATUSES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("paths", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser
