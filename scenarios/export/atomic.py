"""Files that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.scenario import Scenario


def inputs_of(scenario: Scenario) -> list[Path]:
    return [scenario.path, *(run.data for run in scenario.runs if run.data)]


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses before a long run what would be refused after it."""
    place = Place(str(path))
    try:
        if path.exists():
            if not path.is_file():
                raise InputError("This is not a file.", "Give the name of a file.", place)
            if any(source.exists() and path.samefile(source) for source in inputs):
                raise InputError("This is an input of the run.", "Choose another name.", place)
        if not path.resolve().parent.is_dir():
            raise InputError("Its folder does not exist.", "Create the folder first.", place)
        if not os.access(path.resolve().parent, os.W_OK):
            raise InputError("Its folder is read-only.", "Choose another folder.", place)
    except (OSError, ValueError) as error:
        raise _unwritable(path, error) from error


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Gives a path to write, which takes the place of `path` if the block ends well."""
    check_destination(path, inputs)
    try:
        with staged(path.resolve()) as draft:
            yield draft
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def staged(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """`replacing`, with no checks. A file that is replaced keeps its permissions."""
    draft = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        draft.touch(mode, exist_ok=False)
        if path.exists():
            draft.chmod(path.stat().st_mode | 0o600)
        yield draft
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Waits until a file, or a folder's list of files, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _unwritable(path: Path, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or str(error)
    remedy = "Choose another place, or make room. An earlier file of this name is untouched."
    return InputError(f"It cannot be written: {reason}.", remedy, Place(str(path)))
