"""The `bayesdeck` command."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from bayesdeck.tui.cli.options import COMMANDS, parse_options


def main() -> NoReturn:
    # The chains have the cores. A sum split over threads would also round by their number.
    for pool in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(pool, "1")
    # Overflows in a wild posterior become findings; NumPy need not tell of them too.
    warnings.simplefilter("ignore", RuntimeWarning)
    # Imports make objects by the hundred thousand and no garbage.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    status = execute(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Every file is closed by now, and taking numba apart would take as long as a small fit.
    os._exit(status)


def execute(words: Sequence[str]) -> int:
    """The exit status."""
    options = parse_options(words)
    from bayesdeck.scenarios.errors import InputError
    from bayesdeck.tui.cli.console import BAD_INPUT, Interrupted, interruptible, tell

    target = COMMANDS[options.command].function if options.command else "viewing:app"
    module, function = target.split(":")
    try:
        with interruptible():
            return int(getattr(import_module(f"bayesdeck.tui.cli.{module}"), function)(options))
    except InputError as error:
        tell(str(error))
        return BAD_INPUT
    except Interrupted as interruption:
        return 128 + interruption.signal
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
