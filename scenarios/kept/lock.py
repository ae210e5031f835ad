"""One writer at a time. The system frees the lock when its holder ends, however it ends."""

import fcntl
import os
import time
from pathlib import Path
from typing import IO

from bayesdeck.scenarios.errors import InputError, Place

LOCK = ".lock"


def acquire(folder: Path) -> IO[bytes]:
    """Held until the file is closed, by this process and by any that inherits it."""
    (folder / LOCK).touch(0o600)
    file = (folder / LOCK).open("r+b")
    # `is_held` takes the lock for an instant.
    for _ in range(20):
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
        else:
            return file
    file.close()
    remedy = f"Watch it with `bayesdeck attach {folder}`, or end it with `bayesdeck runs --stop`."
    raise InputError("Another process is running this.", remedy, Place(str(folder)))


def is_held(folder: Path) -> bool:
    try:
        descriptor = os.open(folder / LOCK, os.O_RDONLY)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
