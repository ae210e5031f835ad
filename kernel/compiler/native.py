"""From a program to machine code, compiled once and kept on disk."""

import hashlib
import importlib.util
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import llvmlite.binding

from bayesdeck.kernel.cache import cache_folder
from bayesdeck.kernel.compiler.lanes import WIDTH
from bayesdeck.kernel.compiler.program import Program
from bayesdeck.kernel.compiler.vector_math import library_symbol
from bayesdeck.kernel.graph.array_operations import TAIL_FUNCTIONS
from bayesdeck.kernel.jit import caching_in

# numba keys its cache on a source file, so each structure gets one. PROGRAM is set before it runs.
_MODULE = """\
from numba import cfunc

from bayesdeck.kernel.compiler.emit import SIGNATURE, fused

body = fused(PROGRAM)


@cfunc(SIGNATURE, cache=True, error_model="numpy")
def density_{digest}(positions, gradients, log_densities, count, arguments, scratch):
    body(positions, gradients, log_densities, count, arguments, scratch)
"""

_loaded: dict[Program, Any] = {}
_loading = threading.Lock()


def native_function(program: Program) -> Any:
    """A numba `cfunc` with `emit.SIGNATURE`."""
    if program not in _loaded:
        with _loading:
            if program not in _loaded:
                _loaded[program] = _load(program)
    return _loaded[program]


def _load(program: Program) -> Any:
    for op in {step.op for step in program.steps}.intersection(TAIL_FUNCTIONS):
        from bayesdeck.kernel.special import tails

        llvmlite.binding.add_symbol(library_symbol(op), tails.address(op))
    digest = hashlib.sha256(repr((WIDTH, program)).encode()).hexdigest()[:24]
    folder = cache_folder(Path(__file__).resolve().parent)
    source = folder / f"bayesdeck_density_{digest}.py"
    if not source.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
            draft.write(_MODULE.format(digest=digest))
        Path(draft.name).replace(source)
    spec = importlib.util.spec_from_file_location(source.stem, source)
    assert spec is not None and spec.loader is not None
    module = sys.modules[source.stem] = importlib.util.module_from_spec(spec)
    vars(module)["PROGRAM"] = program
    with caching_in(folder):
        spec.loader.exec_module(module)
    return getattr(module, f"density_{digest}")
