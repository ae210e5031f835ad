"""How many draws fit in this machine's memory."""

import os
from functools import cache
from pathlib import Path

from bayesdeck.scenarios.errors import InputError

# Growing the storage copies it, and the rest of the run needs room too.
_SHARE = 0.5
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def _memory() -> int:
    whole = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(whole, int(limit)) if limit.isdigit() else whole


def fits(draws: int, columns: int) -> bool:
    return _bytes(draws, columns) <= _SHARE * _memory()


def require_room(draws: int, columns: int) -> None:
    """`draws` counts every chain's, warm-up included."""
    if not fits(draws, columns):
        raise InputError(
            f"{draws:,} draws of {columns:,} numbers need {_bytes(draws, columns) / 1e9:,.1f} GB, "
            f"and draws may take half of this machine's {_memory() / 1e9:,.1f} GB.",
            "Lower sampler.draws, sampler.warmup or sampler.chains, or name fewer quantities.",
        )


def _bytes(draws: int, columns: int) -> int:
    # The sampler's record of a draw, and a summary's working copies, count as columns too.
    return 8 * draws * (columns + 16)
