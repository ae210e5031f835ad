"""Where compiled code is kept."""

import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

KERNEL = Path(__file__).resolve().parent


def cache_root() -> Path:
    return _writable(Path(os.environ.get("BAYESDECK_CACHE") or user_cache_path("bayesdeck")))


@cache
def _writable(wanted: Path) -> Path:
    """Or else a temporary folder, since clusters and containers often have a read-only home."""
    with suppress(OSError):
        wanted.mkdir(parents=True, exist_ok=True)
        if os.access(wanted, os.W_OK):
            return wanted
    spare = Path(tempfile.gettempdir(), f"bayesdeck-cache-{os.getuid()}")
    with suppress(OSError):
        spare.mkdir(mode=0o700, exist_ok=True)
        # What is cached gets run, so nobody else may have been able to write it.
        found = spare.lstat()
        if found.st_uid == os.getuid() and not found.st_mode & 0o077:
            return spare
    return Path(tempfile.mkdtemp(prefix="bayesdeck-cache-"))


@cache
def source_digest(*folders: Path) -> str:
    """Changes whenever any source file directly in these folders does."""
    digest = hashlib.sha256()
    for folder in folders:
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def cache_folder(package: Path) -> Path:
    """The cache for one package of the kernel.

    numba notices an edit to a function's own file only, so a callee in another file would be served
    stale. Keying on the whole package is enough: compiled code calls within its package alone.
    """
    return cache_root() / f"{package.name}-{source_digest(package)}-{sys.implementation.cache_tag}"
