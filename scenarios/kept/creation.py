"""Making a run's folder."""

import filecmp
import platform
import shutil
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO

from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.export.atomic import staged, sync
from bayesdeck.scenarios.kept import lock
from bayesdeck.scenarios.kept.folder import (
    FORMAT,
    LOG,
    MANIFEST,
    SCENARIO,
    KeptRun,
    Manifest,
    file_digest,
    write_manifest,
)
from bayesdeck.scenarios.kept.shelf import kept_runs, new_place
from bayesdeck.scenarios.kept.version import sampling_version
from bayesdeck.scenarios.scenario import Scenario


def require_free(out: Path) -> None:
    place = Place(str(out))
    try:
        if (out / MANIFEST).exists():
            remedy = f"Choose another folder, or go on with that one: bayesdeck resume {out}"
            raise InputError("This folder holds another run.", remedy, place)
        if out.exists() and any(path.name != lock.LOCK for path in out.iterdir()):
            raise InputError("This folder is not empty.", "Name a new or an empty one.", place)
    except OSError as error:
        cause = f"A run cannot be kept here: {error.strerror}."
        raise InputError(cause, "Name a new or an empty folder.", place) from error


def create(
    scenario: Scenario, out: Path | None, contents: Mapping[Path, bytes]
) -> tuple[KeptRun, IO[bytes]]:
    """The run and its lock. `contents` are data files as they were when the run read them."""
    if out:
        require_free(out)
        out.mkdir(0o700, parents=True, exist_ok=True)
    folder = out or new_place(scenario.name)
    held = lock.acquire(folder)
    copies = _names_of_copies(scenario)
    require_free(folder)
    try:
        _fill(folder, scenario, copies, contents)
    except OSError:
        for name in (MANIFEST, SCENARIO, *copies.values(), lock.LOCK):
            (folder / name).unlink(missing_ok=True)
        if not out:
            folder.rmdir()
        held.close()
        raise
    if out:
        # The run is whole without its place in the list.
        with suppress(OSError):
            new_place(scenario.name, link_to=out)
    return KeptRun(folder), held


def _names_of_copies(scenario: Scenario) -> dict[Path, str]:
    """The originals' own where they can be, so that the kept scenario.toml runs as it is."""
    copies: dict[Path, str] = {}
    for path in dict.fromkeys(run.data for run in scenario.runs if run.data):
        name = path.name
        while name.lower() in map(str.lower, (MANIFEST, SCENARIO, LOG, *copies.values())):
            name = f"other-{name}"
        copies[path] = name
    return copies


def _shared(original: Path, copy: Path) -> bool:
    """Links to an earlier run's equal copy, or each turn of a knob would copy large data again."""
    for earlier in reversed(kept_runs().values()):
        with suppress(OSError):
            kept = earlier / copy.name
            if not kept.stat().st_mode & 0o222 and filecmp.cmp(original, kept, shallow=False):
                copy.hardlink_to(kept)
                return True
    return False


def _fill(
    folder: Path, scenario: Scenario, copies: Mapping[Path, str], contents: Mapping[Path, bytes]
) -> None:
    with staged(folder / SCENARIO, 0o600) as draft:
        draft.write_bytes(scenario.text.encode())
    for path, name in copies.items():
        if path in contents or not _shared(path, folder / name):
            with staged(folder / name, 0o600) as draft:
                draft.write_bytes(contents[path]) if path in contents else shutil.copyfile(
                    path, draft
                )
                # Other runs may come to share it.
                draft.chmod(0o400)
    versions = {name: version(name) for name in ("bayesdeck", "numba", "numpy", "scipy")}
    manifest = Manifest(
        format=FORMAT,
        name=scenario.name,
        title=scenario.title,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        origin=str(scenario.path),
        variants=[run.variant for run in scenario.runs],
        data=[copies[run.data] if run.data else None for run in scenario.runs],
        digests={name: [file_digest(folder / name)] for name in (SCENARIO, *copies.values())},
        kernel=sampling_version(),
        versions={**versions, "python": platform.python_version(), "machine": platform.machine()},
    )
    write_manifest(folder, manifest)
    sync(folder)
