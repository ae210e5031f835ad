"""Users' files on disk: their text, whether they have changed, and why they cannot be read."""

from contextlib import suppress
from pathlib import Path

from bayesdeck.scenarios.errors import InputError, Place

MOST_TEXT_BYTES = 4_000_000


def read_text(path: Path, file: str, kind: str, if_too_long: str = "") -> str:
    """`file` names it in messages, and `kind` says what it is, as in "A script"."""
    try:
        if path.stat().st_size > MOST_TEXT_BYTES:
            cause = f"{kind} may hold at most {MOST_TEXT_BYTES // 10**6} MB."
            raise InputError(cause, if_too_long, Place(file))
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(file, error.object.count(b"\n", 0, error.start) + 1)
        raise InputError("This file is not UTF-8 text.", "Save it as UTF-8.", place) from None
    except OSError as error:
        raise unreadable(error, file) from None


def unreadable(error: OSError, file: str) -> InputError:
    return InputError(f"The file cannot be read: {error.strerror or error}.", "", Place(file))


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does. Empty once it is gone."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()
