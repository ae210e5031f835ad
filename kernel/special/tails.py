"""Logs of the regularised incomplete gamma and beta functions, right where they underflow."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.special import fractions

Tail = Callable[..., Floats]


def log_gamma_lower(a: ArrayLike, x: ArrayLike) -> Floats:
    def far(a: Floats, x: Floats) -> Floats:
        return np.asarray(fractions.gamma_lower(a, x) - special.gammaln(a))

    return _log_tail(special.gammainc, special.gammaincc, far, a, x)


def log_gamma_upper(a: ArrayLike, x: ArrayLike) -> Floats:
    def far(a: Floats, x: Floats) -> Floats:
        return np.where(x == np.inf, -np.inf, fractions.gamma_upper(a, x) - special.gammaln(a))

    return _log_tail(special.gammaincc, special.gammainc, far, a, x)


def log_beta_lower(a: ArrayLike, b: ArrayLike, x: ArrayLike) -> Floats:
    def far(a: Floats, b: Floats, x: Floats) -> Floats:
        return np.asarray(fractions.beta_lower(a, b, x) - special.betaln(a, b))

    return _log_tail(special.betainc, special.betaincc, far, a, b, x)


@cache
def address(name: str) -> int:
    """One of the functions above, as a C function of doubles for compiled densities to call."""
    from bayesdeck.kernel.special.native import c_function

    return int(c_function(name).address)


def _log_tail(tail: Tail, other_tail: Tail, far: Tail, *given: ArrayLike) -> Floats:
    arguments = np.broadcast_arrays(*(np.asarray(value, dtype=np.float64) for value in given))
    with np.errstate(all="ignore"):
        value = np.asarray(tail(*arguments))
        result = np.log(value, out=np.empty(value.shape))
        if (small := value < fractions.SMALLEST).any():
            result[small] = far(*(argument[small] for argument in arguments))
        if (large := value > fractions.NEARLY_ONE).any():
            result[large] = np.log1p(-other_tail(*(argument[large] for argument in arguments)))
    return result
