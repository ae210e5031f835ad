import ctypes

import mpmath
import numpy as np
import pytest

from bayesdeck.kernel.special import tails


def beta_lower(a, b, x):
    """By the series of positive terms, DLMF 8.17.8."""
    series = mpmath.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)
    return x**a * (1 - x) ** b / (a * mpmath.beta(a, b)) * series


EXACT = {
    "log_gamma_lower": lambda a, x: mpmath.gammainc(a, 0, x, regularized=True),
    "log_gamma_upper": lambda a, x: mpmath.gammainc(a, x, mpmath.inf, regularized=True),
    "log_beta_lower": beta_lower,
}
CASES = {
    "log_gamma_lower": [
        (2, 1), (3, 60), (50, 1e-7), (400, 3), (1e4, 6500), (1e6, 96e4), (2, 1e-200),
        (1, 1e-20), (1, 30),
    ],
    "log_gamma_upper": [(2, 1), (30, 0.5), (0.01, 700), (3, 1e5), (1e4, 14300), (1e6, 104e4)],
    "log_beta_lower": [
        (2, 3, 0.4), (2, 60, 0.5), (50, 2, 1e-9), (2000, 0.5, 0.6), (5e4, 5e4, 0.44),
        (3000, 1e6, 1e-3), (1.5, 0.5, 1e-250), (1, 2.5, 1e-20), (1, 40, 0.5),
    ],
}  # fmt: skip


def c_function(name, arity):
    return ctypes.CFUNCTYPE(*[ctypes.c_double] * (arity + 1))(tails.address(name))


@pytest.mark.parametrize("name", CASES)
def test_tails_match_sixty_digit_arithmetic(name):
    cases = CASES[name]
    with mpmath.workdps(60):
        exact = [float(mpmath.log(EXACT[name](*map(mpmath.mpf, case)))) for case in cases]
    assert min(exact) < -800 and max(exact) > -1e-9
    np.testing.assert_allclose(getattr(tails, name)(*np.transpose(cases)), exact, rtol=1e-11)
    compiled = c_function(name, len(cases[0]))
    np.testing.assert_allclose([compiled(*case) for case in cases], exact, rtol=1e-11)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("log_gamma_lower", (2, 0), -np.inf),
        ("log_gamma_lower", (2, np.inf), 0),
        ("log_gamma_upper", (2, 0), 0),
        ("log_gamma_upper", (2, np.inf), -np.inf),
        ("log_gamma_upper", (-1, 2), np.nan),
        ("log_beta_lower", (2, 3, 0), -np.inf),
        ("log_beta_lower", (2, 3, 1), 0),
        ("log_beta_lower", (2, 3, 1.5), np.nan),
    ],
)
def test_ends_and_invalid_arguments(name, arguments, expected):
    np.testing.assert_equal(getattr(tails, name)(*arguments) + 0.0, expected)
    np.testing.assert_equal(c_function(name, len(arguments))(*arguments) + 0.0, expected)
