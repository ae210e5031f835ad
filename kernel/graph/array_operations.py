"""What each operation means on NumPy arrays, whose last dimension is the expression's axis."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices

ArrayFunction = Callable[..., Any]


def _imported(module: str, name: str) -> ArrayFunction:
    """Most models need no special function, and importing them takes a fifth of a second."""
    return lambda *args: getattr(import_module(module), name)(*args)


def _truth(comparison: ArrayFunction) -> ArrayFunction:
    return lambda a, b: comparison(a, b).astype(np.float64)


_TAILS = "bayesdeck.kernel.special.tails"
COMPARISONS = ("less", "less_equal", "equal")
TAIL_FUNCTIONS = ("log_gamma_lower", "log_gamma_upper", "log_beta_lower")

ELEMENTWISE: dict[str, ArrayFunction] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "times": lambda a, b: np.where(a == 0, 0.0, a * b),
    "divide": np.divide,
    "power": np.power,
    "negative": np.negative,
    "abs": np.abs,
    "floor": np.floor,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "less": _truth(np.less),
    "less_equal": _truth(np.less_equal),
    "equal": _truth(np.equal),
    "where": lambda condition, yes, no: np.where(condition != 0, yes, no),
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
    "atan": np.arctan,
    "tanh": np.tanh,
    "softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "inv_logit": lambda x: 1 / (1 + np.exp(-x)),
    "lgamma": _imported("scipy.special", "gammaln"),
    "digamma": _imported("scipy.special", "digamma"),
    "log_ndtr": _imported("scipy.special", "log_ndtr"),
    **{name: _imported(_TAILS, name) for name in TAIL_FUNCTIONS},
}


def compute(op: str, args: Sequence[Floats], payload: Any, size: int) -> Floats:
    """One operation, whose result has `size` places."""
    if op in ELEMENTWISE:
        result: Floats = ELEMENTWISE[op](*args)
        return result
    if op == "assemble":
        return _assemble(args, payload, size)
    return _ACROSS_AXES[op](np.atleast_1d(args[0]), payload, size)


def _assemble(scalars: Sequence[Floats], places: Sequence[int], size: int) -> Floats:
    draws = max((scalar.shape[:-1] for scalar in scalars), key=len)
    whole = np.zeros((*draws, size))
    for scalar, place in zip(scalars, places, strict=True):
        whole[..., place : place + 1] += scalar
    return whole


def _segment_sum(x: Floats, index: Indices, size: int) -> Floats:
    sums = [np.bincount(index, row, size) for row in x.reshape(-1, len(index))]
    return np.reshape(sums, (*x.shape[:-1], size)).astype(np.float64)


_ACROSS_AXES: dict[str, Callable[[Floats, Any, int], Floats]] = {
    "gather": lambda x, index, _: np.take(x, index, axis=-1),
    "pick": lambda x, place, _: x[..., place : place + 1],
    "spread": lambda x, _, size: np.broadcast_to(x, (*x.shape[:-1], size)),
    "segment_sum": _segment_sum,
    "sum": lambda x, _, __: x.sum(axis=-1, keepdims=True),
    "max": lambda x, _, __: x.max(axis=-1, keepdims=True),
    "matrix_product": lambda x, matrix, _: x @ matrix.T,
    "transposed_product": lambda x, matrix, _: x @ matrix,
}
