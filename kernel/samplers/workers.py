"""Spreading independent pieces of work over cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Outcome = TypeVar("Outcome")

# Less work than this, in counted operations, is done before another thread could wake.
_WORTH_A_THREAD = 3_000_000


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """The pieces share nothing, so no result depends on how many workers there are."""

    def __init__(self, count: int | None = None) -> None:
        self.count = count or available_cores()
        # Its threads start when first needed, and end when this object is dropped.
        self._pool = ThreadPoolExecutor(max(1, self.count - 1), thread_name_prefix="chain")

    def each(self, work: Callable[[int], Outcome], pieces: int, operations: float) -> list[Outcome]:
        """`work(0)`, `work(1)` and so on. `operations` is their total, roughly."""
        if self.count == 1 or operations < _WORTH_A_THREAD:
            return [work(piece) for piece in range(pieces)]
        waiting, outcomes = iter(range(pieces)), dict[int, Outcome]()

        def take_pieces() -> None:
            for piece in waiting:
                outcomes[piece] = work(piece)

        others = [self._pool.submit(take_pieces) for _ in range(min(self.count, pieces) - 1)]
        take_pieces()
        for other in others:
            other.result()
        return [outcomes[piece] for piece in range(pieces)]
