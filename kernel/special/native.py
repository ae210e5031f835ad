"""The functions of `tails`, as C functions over SciPy's own."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
from numba import cfunc, float64, types
from numba.extending import get_cython_function_address

from bayesdeck.kernel.cache import cache_folder
from bayesdeck.kernel.jit import caching_in, inner
from bayesdeck.kernel.special import fractions
from bayesdeck.kernel.special.fractions import NEARLY_ONE, SMALLEST


def _scipy(name: str, arity: int) -> Any:
    """Called by symbol, since code that holds an address cannot be cached.

    Cython gives each a last argument of its own, which is 0 here.
    """
    symbol = f"bayesdeck_{name}"
    found = get_cython_function_address("scipy.special.cython_special", name)
    llvmlite.binding.add_symbol(symbol, found)
    return types.ExternalFunction(symbol, float64(*[float64] * arity, types.int32))


_gammainc, _gammaincc = _scipy("gammainc", 2), _scipy("gammaincc", 2)
_betainc, _betaincc = _scipy("__pyx_fuse_0betainc", 3), _scipy("__pyx_fuse_0betaincc", 3)
_betaln = _scipy("betaln", 2)
_far_gamma_lower = inner(fractions.gamma_lower)
_far_gamma_upper = inner(fractions.gamma_upper)
_far_beta_lower = inner(fractions.beta_lower)


@inner
def _log_complement(x: float) -> float:
    return math.log(-math.expm1(x)) if x > -0.7 else math.log1p(-math.exp(x))


def _log_gamma_lower(a: float, x: float) -> float:
    # A count truncated at zero, which is common, has a closed form.
    if a == 1:
        return _log_complement(-x)
    value = _gammainc(a, x, 0)
    if value < SMALLEST:
        return _far_gamma_lower(a, x) - math.lgamma(a)
    return math.log1p(-_gammaincc(a, x, 0)) if value > NEARLY_ONE else math.log(value)


def _log_gamma_upper(a: float, x: float) -> float:
    value = _gammaincc(a, x, 0)
    if value < SMALLEST:
        return -math.inf if x == math.inf else _far_gamma_upper(a, x) - math.lgamma(a)
    return math.log1p(-_gammainc(a, x, 0)) if value > NEARLY_ONE else math.log(value)


def _log_beta_lower(a: float, b: float, x: float) -> float:
    if a == 1 and b > 0:
        return _log_complement(b * math.log1p(-x))
    value = _betainc(a, b, x, 0)
    if value < SMALLEST:
        return _far_beta_lower(a, b, x) - float(_betaln(a, b, 0))
    return math.log1p(-_betaincc(a, b, x, 0)) if value > NEARLY_ONE else math.log(value)


_FUNCTIONS = {
    "log_gamma_lower": (_log_gamma_lower, 2),
    "log_gamma_upper": (_log_gamma_upper, 2),
    "log_beta_lower": (_log_beta_lower, 3),
}


@cache
def c_function(name: str) -> Any:
    function, arity = _FUNCTIONS[name]
    with caching_in(cache_folder(Path(__file__).resolve().parent)):
        return cfunc(float64(*[float64] * arity), cache=True, error_model="numpy")(function)
