"""Standard output, standard error and signals."""

import shutil
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from bayesdeck.scenarios.errors import InputError

DONE, BAD_INPUT, NOT_TRUSTED = 0, 2, 3

_TO_ASCII = str.maketrans(
    {"✓": "+", "✗": "x", "·": ".", "–": "-", "…": "...", "±": "+-", "━": "#", "─": "-"}
    | dict(zip("▁▂▃▄▅▆▇█", "12345678", strict=True))
)


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.signal = number


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl+C, a hang-up and a polite kill unwind the main thread, unless `nohup` forbids it."""

    def interrupt(number: int, _: object) -> None:
        raise Interrupted(number)

    before = {
        number: signal.signal(number, interrupt)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def width() -> int:
    return min(max(shutil.get_terminal_size((100, 24)).columns, 40), 120)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def legible(text: str, encoding: str) -> str:
    return text if encoding.lower().startswith("utf") else text.translate(_TO_ASCII)


def output(text: str) -> None:
    try:
        print(legible(text, sys.stdout.encoding), flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"The output cannot be written: {error.strerror}.") from error


def output_json(document: Mapping[str, object]) -> None:
    from bayesdeck.scenarios.results.json import dumps

    output(dumps(dict(document)))


def tell(text: str) -> None:
    """A message for the person, who may have hung up."""
    from bayesdeck.tui.report.plain import plain_lines

    with suppress(OSError):
        print(legible(plain_lines(text), sys.stderr.encoding), file=sys.stderr, flush=True)
