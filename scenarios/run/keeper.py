"""What a job needs of whatever stores it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from bayesdeck.scenarios.results.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Saved:
    """Enough to go on exactly. Within one `epoch`, each series only gains rows."""

    state: Mapping[str, NDArray[Any]]
    series: Mapping[str, NDArray[Any]]
    epoch: int


class Keeper(Protocol):
    """`run` is a variant's place in its scenario."""

    def restore(self, run: int) -> Saved | None: ...

    def due(self) -> bool: ...

    def save(self, run: int, saved: Saved, snapshot: Snapshot) -> None: ...
