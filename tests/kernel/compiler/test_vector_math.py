"""The hand-vectorised functions against NumPy and SciPy, over every magnitude of double."""

import ctypes

import numpy as np
import pytest
from scipy import special

from bayesdeck.kernel.compiler.arguments import padded_zeros
from bayesdeck.kernel.compiler.native import native_function
from bayesdeck.kernel.compiler.program import Lowering
from bayesdeck.kernel.graph.expression import Axis, apply, literal, symbol

EDGES = [0.0, 1.0, 2.0, 0.5, 10.0, 709.78, 709.79, 745.1, 745.2, 746.0, 5e-324, 1.7e308, np.inf]


def whole_range():
    rng = np.random.default_rng(0)
    sizes = np.concatenate(
        [
            2.0 ** rng.uniform(-1074, 1024, 20_000),
            rng.uniform(0, 750, 20_000),
            rng.uniform(0, 12, 20_000),
            1 + rng.choice([-1, 1], 2000) * 10.0 ** rng.uniform(-16, 0, 2000),
            EDGES,
        ]
    )
    return np.concatenate([sizes, -sizes, [np.nan]])


def compiled(op, *arguments):
    """The operation's values, passed out of a compiled program in place of a gradient."""
    axis = Axis("values", len(arguments[0]))
    inputs = [symbol(f"x{n}", axis) for n in range(len(arguments))]
    lowering = Lowering({x: n * axis.size for n, x in enumerate(inputs)}, {})
    program = lowering.program(literal(0), [apply(op, *inputs)] * len(inputs), [])
    position, table = np.concatenate(arguments), lowering.arguments.table()
    values, unused = np.empty_like(position), padded_zeros(8)
    function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 6)(native_function(program).address)
    function(*(a.ctypes.data for a in (position, values, unused)), 1, table.ctypes.data, None)
    return values[: axis.size]


@pytest.mark.parametrize(
    ("op", "reference"),
    [
        ("exp", np.exp),
        ("expm1", np.expm1),
        ("log", np.log),
        ("log1p", np.log1p),
        ("tanh", np.tanh),
        ("softplus", lambda x: np.logaddexp(0, x)),
        ("inv_logit", lambda x: np.where(x < -700, np.exp(x), special.expit(x))),
    ],
)
def test_within_a_few_units_in_the_last_place(op, reference):
    x = whole_range()
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(compiled(op, x), reference(x), rtol=1.5e-15, atol=1e-323)


@pytest.mark.parametrize(
    ("op", "reference"), [("lgamma", special.gammaln), ("digamma", special.digamma)]
)
def test_gamma_functions(op, reference):
    """Each crosses zero, where the error is absolute. Negative arguments are invalid."""
    x = whole_range()
    found, usable = compiled(op, x), (x >= 1e-300) & ((x < 1e305) | (x == np.inf))
    np.testing.assert_allclose(found[usable], reference(x[usable]), rtol=4e-15, atol=1.5e-14)
    assert np.isnan(found[~(x >= 0)]).all()
    tiny = (x > 0) & (x < 1e-300)
    with np.errstate(over="ignore"):
        limit = -np.log(x[tiny]) if op == "lgamma" else -1 / x[tiny]
    np.testing.assert_allclose(found[tiny], limit, rtol=1e-14)
    assert found[x == 0][0] == (np.inf if op == "lgamma" else -np.inf)


def test_power():
    rng = np.random.default_rng(1)
    special_values = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 0.5, -0.5, np.inf, -np.inf, np.nan]
    base, exponent = (grid.ravel() for grid in np.meshgrid(special_values, special_values))
    base = np.concatenate([base, 10.0 ** rng.uniform(-300, 300, 5000), rng.normal(0, 5, 5000)])
    exponent = np.concatenate([exponent, rng.normal(0, 1, 5000), rng.integers(-9, 9, 5000)])
    with np.errstate(all="ignore"):
        expected = np.power(base, exponent)
    # exp(y · log x) multiplies the error of the log by up to 745.
    np.testing.assert_allclose(compiled("power", base, exponent), expected, rtol=4e-13, atol=1e-320)


def test_the_log_of_the_normal_cdf():
    """Far to the right, rounding x² costs either side a few hundred units in the last place."""
    x = whole_range()
    found, expected = compiled("log_ndtr", x), special.log_ndtr(x)
    np.testing.assert_allclose(found[x < 5], expected[x < 5], rtol=1e-14)
    np.testing.assert_allclose(found, expected, rtol=5e-13, atol=1e-300)
