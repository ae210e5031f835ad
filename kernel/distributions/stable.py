"""Sums, differences and ratios in log space, in forms that neither overflow nor cancel."""

from collections.abc import Iterable
from functools import reduce
from itertools import permutations, product
from math import inf, pi
from math import log as ln

from bayesdeck.kernel.graph.expression import Expr, Operand, literal
from bayesdeck.kernel.graph.functions import (
    equal,
    exp,
    expm1,
    floor,
    lgamma,
    log,
    log1p,
    minimum,
    softplus,
    where,
)

LOG_2 = ln(2)
LOG_ROOT_2_PI = 0.5 * ln(2 * pi)

# From here on, three terms of Stirling's series are exact to rounding.
_STIRLING_FROM = 100.0
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)


def added(terms: Iterable[Operand]) -> Expr:
    """A flat sum. Data come first and scalars next, so that they are added once, not by row."""
    ordered = sorted(map(literal, terms), key=lambda t: (not t.is_constant, t.axis is not None))
    return sum(ordered, start=literal(0))


def ceiling(x: Expr) -> Expr:
    return -floor(-x)


def log_add(a: Expr, b: Expr) -> Expr:
    """log(exp(a) + exp(b)). Choosing by `where` keeps the gradient right at a tie."""
    swapped = a < b
    high, low = where(swapped, b, a), where(swapped, a, b)
    return high + where(equal(low, -inf), 0.0, softplus(low - high))


def log_sum(terms: Iterable[Expr]) -> Expr:
    return reduce(log_add, terms)


def log_complement(a: Expr) -> Expr:
    """log(1 - exp(a)) (Mächler 2012)."""
    return where(a > -LOG_2, log(-expm1(a)), log1p(-exp(a)))


def log_subtract(a: Expr, b: Expr) -> Expr:
    """log(exp(a) - exp(b)), and -∞ where that difference is not positive."""
    return where(a <= b, -inf, a + log_complement(b - a))


def _stirling_series(r: Expr, terms: int) -> Expr:
    """lgamma(1 / r) less Stirling's approximation."""
    square, series = r * r, literal(_STIRLING[terms - 1])
    for coefficient in _STIRLING[terms - 2 :: -1]:
        series = coefficient + square * series
    return r * series


def log_rising_ratio(a: Expr, n: Operand) -> Expr:
    """log(Γ(a + n) / (Γ(a) aⁿ)), which falls to 0 as a grows while each log-gamma explodes."""
    n = literal(n)
    plain = lgamma(a + n) - lgamma(a) - n * log(a)
    series = (
        (a + n - 0.5) * log1p(n / a)
        - n
        + (_stirling_series(1 / (a + n), 3) - _stirling_series(1 / a, 3))
    )
    return where(a < _STIRLING_FROM, plain, series)


def log_rising_over(a: Expr, n: Expr, base: Expr) -> Expr:
    """log(Γ(a + n) / (Γ(a) baseⁿ)) for an `a` that differs by row, in three logs.

    Both arguments move up by 8, where Stirling's series holds and their large parts cancel exactly.
    """

    def eight_factors(x: Expr) -> Expr:
        outermost = x * (x + 7)
        return outermost * (outermost + 6) * ((outermost + 10) * (outermost + 12))

    small, inverse = minimum(a, 1e30), 1 / (a + 8)
    moved = log(eight_factors(small) / eight_factors(small + n)) + n * log((a + 8) / base)
    series = _stirling_series(1 / (a + n + 8), 7) - _stirling_series(inverse, 7)
    return (a + n + 7.5) * log1p(n * inverse) - n + series + moved


def sum_of_shapes(a: Expr, b: Expr) -> Expr:
    """a + b, where k · m + k · (1 − m) is just k, which is seldom different by row."""
    if a.op == b.op == "multiply":
        for (k, m), (other_k, rest) in product(permutations(a.args), permutations(b.args)):
            if k is other_k and rest.op == "subtract" and rest.args[1] is m:
                return k * rest.args[0]
            opposite = m.op == rest.op == "inv_logit" and rest.args[0].op == "negative"
            if k is other_k and opposite and rest.args[0].args[0] is m.args[0]:
                return k
    return a + b


def log_choose(n: Expr, k: Expr) -> Expr:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
