"""The one way that the kernel asks numba to compile a function."""

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from bayesdeck.kernel.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_setting_cache = threading.RLock()


@contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """Functions decorated in this block are cached in `folder`; other users of numba are not."""
    with _setting_cache:
        before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            yield
        finally:
            numba.config.CACHE_DIR = before


def compiled(function: Function) -> Function:
    """An entry point: called from Python, with the GIL released, and cached on disk."""
    with caching_in(cache_folder(Path(inspect.getfile(function)).resolve().parent)):
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inner(function: Function) -> Function:
    """A part of an entry point. It allocates nothing, and Python cannot call it."""
    return cast(Function, _inner(function, fastmath=False))


def summing(function: Function) -> Function:
    """An `inner` function whose sums may be reordered, so that they vectorise."""
    return cast(Function, _inner(function, fastmath={"reassoc", "contract"}))


def _inner(function: Callable[..., Any], fastmath: bool | set[str]) -> Any:
    # With no runtime, arrays are passed with no atomic counting of references.
    return numba.njit(
        error_model="numpy",
        fastmath=fastmath,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )(function)
