"""The only part of a run that reads a clock. It cuts work into batches, and changes no draw."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from bayesdeck.scenarios.results.snapshot import Seconds

# Long enough that cores seldom wait for each other, and short enough that a stop feels prompt.
_BATCH_SECONDS = 0.1
_PACED_BATCHES_A_SECOND = 12
# Summaries made for show take at most one part in this many of the time.
_DIGEST_SHARE = 15
_DIGEST_SECONDS = 0.15


class Pacing:
    def __init__(self, pace: float | None) -> None:
        self._pace = pace
        self._most = max(1, round(pace / _PACED_BATCHES_A_SECOND)) if pace else 1_000_000
        self.batch = 1
        # On `time.perf_counter`'s scale: when the next batch, and the next summary, may start.
        self.ready = 0.0
        self._next_digest: float | None = None

    def expect(self, seconds_an_iteration: float) -> None:
        self.batch = min(max(1, int(_BATCH_SECONDS / seconds_an_iteration)), self._most)

    def took(self, iterations: int, started: float) -> None:
        if iterations:
            self.expect(max(time.perf_counter() - started, 1e-6) / iterations)
        if self._pace:
            self.ready = started + iterations / self._pace
        if self._next_digest is None:
            self._next_digest = started + _DIGEST_SECONDS

    def may_digest(self) -> bool:
        return self._next_digest is not None and time.perf_counter() >= self._next_digest

    @contextmanager
    def digesting(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        now = time.perf_counter()
        self._next_digest = now + max(_DIGEST_SECONDS, _DIGEST_SHARE * (now - started))


class Stopwatch:
    """Runs only inside `with`, so that pauses and other variants' turns are not counted."""

    def __init__(self) -> None:
        self._spent = {"compile": 0.0, "sample": 0.0, "other": 0.0}
        self._kind, self._since, self._to_last_draw = "other", 0.0, 0.0

    def __enter__(self) -> None:
        self._kind, self._since = "other", time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.count_as("other")

    def count_as(self, kind: str) -> None:
        now = time.perf_counter()
        self._spent[self._kind] += now - self._since
        self._kind, self._since = kind, now

    def mark_draw(self) -> None:
        self.count_as(self._kind)
        self._to_last_draw = self._spent["sample"]

    def seconds(self) -> Seconds:
        self.count_as(self._kind)
        return Seconds(self._spent["compile"], self._to_last_draw, sum(self._spent.values()))
