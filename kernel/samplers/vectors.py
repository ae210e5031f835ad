"""Loops over vectors, for compiled code."""

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.jit import summing


@summing
def dot(a: Floats, b: Floats) -> float:
    result = 0.0
    for i in range(len(a)):
        result += a[i] * b[i]
    return result


@summing
def copy(source: Floats, into: Floats) -> None:
    for i in range(len(source)):
        into[i] = source[i]


@summing
def add_multiple(factor: float, source: Floats, into: Floats) -> None:
    for i in range(len(source)):
        into[i] += factor * source[i]
