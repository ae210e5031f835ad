"""The user's kept runs: folders in the state folder, and links there to those kept elsewhere."""

import os
import re
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from platformdirs import user_state_path

from bayesdeck.scenarios.errors import InputError, nearest
from bayesdeck.scenarios.kept.folder import MANIFEST


def shelf() -> Path:
    return Path(os.environ.get("BAYESDECK_STATE") or user_state_path("bayesdeck")) / "runs"


def kept_runs() -> dict[str, Path]:
    """By name, the latest last."""
    manifests = sorted(shelf().glob(f"*/{MANIFEST}"), key=lambda path: path.parent.lstat().st_mtime)
    found = {path.parent.resolve(): path.parent.name for path in manifests}
    return {name: folder for folder, name in found.items()}


def find_run(text: str, base: Path = Path()) -> Path:
    """A run's folder, or its name in the list, or as much of that name as tells it apart."""
    if os.path.isfile(base / text / MANIFEST):  # noqa: PTH113 (it takes any text)
        return base / text
    runs = kept_runs()
    meant = [text] if text in runs else [name for name in runs if text and name.startswith(text)]
    if len(meant) == 1:
        return runs[meant[0]]
    if meant:
        raise InputError(f"{len(meant)} kept runs start with `{text}`.", f"Say which: {meant[-1]}?")
    guess = nearest(text, runs)
    remedy = f"Did you mean `{guess}`?" if guess else "`bayesdeck runs` lists them."
    raise InputError(f"There is no kept run `{text}`.", remedy)


def new_place(name: str, link_to: Path | None = None) -> Path:
    """A name that no other run has, taken as a private folder or as a link."""
    shelf().mkdir(0o700, parents=True, exist_ok=True)
    word = re.sub(r"\W+", "-", name)[:40].strip("-") or "run"
    stem = f"{word}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in count(1):
        place = shelf() / (f"{stem}-{attempt}" if attempt > 1 else stem)
        with suppress(FileExistsError):
            place.symlink_to(link_to.resolve()) if link_to else place.mkdir(0o700)
            break
    return place


def forget(folder: Path) -> None:
    """Removes the links to a run that was deleted."""
    for place in shelf().glob("*"):
        if place.is_symlink() and place.resolve() == folder.resolve():
            place.unlink()
