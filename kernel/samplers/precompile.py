"""Samplers compiled in child processes: side by side, and with no hold on this one's GIL."""

import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from bayesdeck.kernel.cache import cache_folder

SEARCH = "search"
_POLL_SECONDS = 0.02

_children: dict[str, subprocess.Popen[bytes]] = {}
_starting = threading.Lock()


def start(*parts: str) -> bool:
    """Begin on `SEARCH` or a method where the cache lacks it. Tells whether any is under way."""
    with _starting:
        for part in parts:
            if part not in _children and not _marker(part).exists():
                _children[part] = subprocess.Popen(
                    # -P keeps the user's folder off the import path.
                    [sys.executable, "-P", "-m", __name__, part],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
    return any(part in _children and _children[part].poll() is None for part in parts)


def wait(part: str, sleep: Callable[[float], None]) -> None:
    """If the child fails, `load` compiles the part here and shows why."""
    while start(part):
        sleep(_POLL_SECONDS)


def _marker(part: str) -> Path:
    return cache_folder(Path(__file__).resolve().parent) / f"{part}.compiled"


@cache
def load(part: str) -> None:
    """Runs the part on a small model, so that its types are those of a real call."""
    import numpy as np

    from bayesdeck.kernel.compiler.density import Density
    from bayesdeck.kernel.diagnostics.convergence import summarise
    from bayesdeck.kernel.distributions.catalogue import FAMILIES
    from bayesdeck.kernel.graph.expression import data, symbol
    from bayesdeck.kernel.graph.model import Model, Observation, Unknown
    from bayesdeck.kernel.samplers.chains import Settings
    from bayesdeck.kernel.samplers.metric import diagonal_metric
    from bayesdeck.kernel.samplers.sampler import Sampler, search
    from bayesdeck.kernel.samplers.survey import Mode, Survey
    from bayesdeck.kernel.samplers.workers import Workers

    x, normal = symbol("x"), FAMILIES["normal"]
    seen = Observation("y", data(0), normal.of(x, data(1)), 2, symbol("y"))
    density = Density(Model((Unknown("x", x, normal.of(data(0), data(1)), 1),), (seen,)))
    if part == SEARCH:
        search(density, Settings(), Workers(1), lambda: None)
        summarise(np.zeros((8, 1, 1)))
    else:
        mode = Mode(np.zeros(1), diagonal_metric(np.ones(1)), 0.0, True, density.centring)
        Sampler(part, density, Settings(), Survey((mode,), 0, 0, False), Workers(1), {}).advance(
            1, 1
        )


if __name__ == "__main__":
    load(sys.argv[1])
    _marker(sys.argv[1]).touch()
