"""Work sent to a Dask scheduler, with the scenario and its data, as workers may share no files."""

from __future__ import annotations

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from bayesdeck.kernel.version import kernel_version
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from distributed import Future

Found = TypeVar("Found")
_CONNECT_SECONDS = 10
_COUNT_SECONDS = 1
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Parcel:
    """A scenario with the bytes of its data files. Its token alone tells it from another."""

    scenario: Scenario = field(compare=False)
    files: dict[Path, bytes] = field(compare=False, repr=False)
    version: str = field(default_factory=kernel_version, compare=False)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @contextmanager
    def opened(self, run: int) -> Iterator[Scenario]:
        """On a worker: one variant, with its data in a private folder that lasts for the block."""
        if kernel_version() != self.version:
            raise InputError(
                f"A worker has kernel {kernel_version()} and this machine has {self.version}, "
                "so their results would differ.",
                "Install the same versions of bayesdeck, numba and NumPy everywhere.",
            )
        scenario = self.scenario.runs[run]
        if scenario.data is None:
            yield scenario
            return
        with TemporaryDirectory(prefix="bayesdeck-") as folder:
            copy = Path(folder) / scenario.data.name
            copy.write_bytes(self.files[scenario.data])
            yield replace(scenario, data=copy)


class Cluster:
    """Dask runs a task again if its worker dies. Every task is seeded, so that changes nothing."""

    def __init__(self, address: str, scenario: Scenario) -> None:
        try:
            from distributed import Client
        except ModuleNotFoundError:
            raise InputError(
                "Running on a cluster needs Dask, which is not installed.",
                "Install bayesdeck with its `cluster` extra, or `pip install distributed`.",
            ) from None
        # Dask would print tracebacks of the failures that are told here in plain words.
        logging.getLogger("distributed").handlers = [logging.NullHandler()]
        paths = {run.data for run in scenario.runs if run.data}
        try:
            parcel = Parcel(scenario, {path: path.read_bytes() for path in paths})
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        self._address, self._workers, self._counted = address, 0, -inf
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}: {error}",
                "Give the address that `dask scheduler` printed, such as tcp://HOST:8786.",
            ) from None
        # A task, since scattered data would be lost with the worker that held them.
        self._parcel = self._client.submit(_held, parcel, key=f"bayesdeck-parcel-{parcel.token}")

    def submit(self, work: Callable[..., Any], *arguments: object) -> Future[Any]:
        """Starts `work(parcel, *arguments)`."""
        with self._failures_told():
            future: Future[Any] = self._client.submit(work, self._parcel, *arguments, pure=False)
        return future

    def result(self, future: Future[Found], breathe: Callable[[], None]) -> Found:
        while True:
            breathe()
            with self._failures_told(), suppress(TimeoutError):
                if future.done():
                    return future.result()
                future.exception(timeout=POLL_SECONDS)

    def note(self) -> str:
        """Where the work is, or why nothing happens."""
        now = time.monotonic()
        if now > self._counted + _COUNT_SECONDS:
            with self._failures_told():
                self._counted, self._workers = now, len(self._client.nthreads())
        count = self._workers
        workers = f"{count} worker{'s' * (count > 1)}" if count else "waiting for a worker"
        return f"{self._address}, {workers}"

    def close(self) -> None:
        """Drops whatever has not started."""
        self._client.close()

    @contextmanager
    def _failures_told(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The cluster at {self._address} failed: {type(error).__name__}: {error}",
                "Check that the scheduler is up, and that each worker has bayesdeck and enough "
                "memory.",
            ) from error


def _held(parcel: Parcel) -> Parcel:
    return parcel
