"""Scripts broken at random. As a program, it tries them for the number of seconds given."""

import random
import sys
import tempfile
import time
from pathlib import Path

from command_line import sites

from bayesdeck.scenarios.errors import InputError
from bayesdeck.tui.commands import COMMANDS
from bayesdeck.tui.script.read import check_script, read_script

SOUND = [
    "set values.prior_sd=0.1",
    'replace 5 "sigma ~ half_normal(1)"',
    "expect rhat(mu) < 1.01 and not flagged(max)",
    'expect 0.99 < P(a["North"] < 0) <= 1 or method == "nuts"',
    "expect abs(mean(a[North]) - 2 ** -1) / max(sd(a)) > 0",
    "ask Q(mu, 0.5)",
    "export fit.nc",
    "screenshot fit.svg",
    "predict sites.csv",
    "recorded data 0123456789abcdef",
    "say Look # here",
    "wait 2.5",
    "undo",
    "increase",
    "run",
    "open placenta-previa",
]
PIECES = [
    *"\"'`#\\()[],.=<>~!@%:/*-+ \t\r\n\0\x1b\u2028é²٣",
    *(' for "', " in ", "not ", "1e999", "nan", "9" * 400, "x" * 5000, "(" * 300, "-" * 3000),
    *("\\ud800", "../", "~nobody/", "rep(y)", "trusted", "method", "E(", "max(", "[1, 2]"),
    *(f"\n{name} " for name in COMMANDS),
]


def mangled(rng):
    text = "\n".join(["open sites.toml", "run", *rng.choices(SOUND, k=3)])
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        start = rng.randrange(20 * (rng.random() < 0.9), len(text))
        piece = rng.choice([*PIECES, "", rng.choice(SOUND), text[start - 9 : start]])
        text = text[:start] + piece + text[start + rng.choice([0, 0, 1, 4]) :] + " " * 21
    return text


def is_accepted(text, folder):
    """A refusal must name the script, and nothing else may be raised."""
    path = folder / "mangled.deck"
    path.write_bytes(text.encode())
    try:
        check_script(read_script(path))
    except InputError as error:
        assert str(error).startswith(str(path))
        return False
    return True


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sites(Path(scratch))
        seed, end, faults = 0, time.monotonic() + float(sys.argv[1]), set()
        while (started := time.monotonic()) < end:
            seed += 1
            try:
                is_accepted(mangled(random.Random(seed)), Path(scratch))
                assert seed == 1 or time.monotonic() - started < 5, "slow"
            except Exception as fault:
                if (kind := repr(fault)[:60]) not in faults:
                    faults.add(kind)
                    print(seed, kind, flush=True)
        print(f"{seed:,} scripts, {len(faults)} kinds of fault")
