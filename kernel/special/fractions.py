"""Continued fractions for the far tails of the incomplete gamma and beta functions, in logs.

They serve only where the tail is below `SMALLEST`, over 35 standard deviations out. There they
converge in a few terms at any shape, so a fixed depth does, for arrays and compiled code alike.
"""

from typing import TypeVar

import numpy as np

from bayesdeck.kernel.arrays import Floats

Numbers = TypeVar("Numbers", float, Floats)

SMALLEST = 1e-280
# Above this, the other tail has the digits.
NEARLY_ONE = 0.999
_DEPTH = 24


def gamma_lower(a: Numbers, x: Numbers) -> Numbers:
    """log γ(a, x), by DLMF 8.9.1."""
    rest = 0 * x
    for m in range(_DEPTH, 0, -1):
        rest = -x * ((a + m - 1) / (a + 2 * m - 1 + m * (x / (a + 2 * m + rest))))
    result: Numbers = a * np.log(x) - x - np.log(a + rest)
    return result


def gamma_upper(a: Numbers, x: Numbers) -> Numbers:
    """log Γ(a, x), by Legendre's fraction."""
    rest = 0 * x
    for m in range(_DEPTH, 0, -1):
        rest = m * ((a - m) / (x - a + 2 * m + 1 + rest))
    result: Numbers = a * np.log(x) - x - np.log(x - a + 1 + rest)
    return result


def beta_lower(a: Numbers, b: Numbers, x: Numbers) -> Numbers:
    """log B(x; a, b), by DLMF 8.17.22."""
    rest = 0 * x
    for m in range(_DEPTH, 0, -1):
        # As products of ratios, which cannot overflow.
        even = x * (m / (a + 2 * m - 1)) * ((b - m) / (a + 2 * m))
        odd = -x * ((a + m - 1) / (a + 2 * m - 2)) * ((a + b + m - 1) / (a + 2 * m - 1))
        rest = odd / (1 + even / (1 + rest))
    result: Numbers = a * np.log(x) + b * np.log1p(-x) - np.log(a * (1 + rest))
    return result
