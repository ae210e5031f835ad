"""Sums, differences and ratios in log space, in forms that neither overflow nor cancel."""

from collections.abc import Iterable
from functools import reduce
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
    softplus,
    where,
)

LOG_2 = ln(2)
LOG_ROOT_2_PI = 0.5 * ln(2 * pi)

# From here on, three terms of Stirling's series are exact to rounding.
STIRLING_FROM = 100.0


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


def stirling_series(x: Expr) -> Expr:
    """lgamma(x) less Stirling's approximation, for x of at least `STIRLING_FROM`."""
    r = 1 / x
    return r * (1 / 12 - r * r * (1 / 360 - r * r * (1 / 1260)))


def log_rising_ratio(a: Expr, n: Operand) -> Expr:
    """log(Γ(a + n) / (Γ(a) aⁿ)), which falls to 0 as a grows while each log-gamma explodes."""
    n = literal(n)
    plain = lgamma(a + n) - lgamma(a) - n * log(a)
    series = (a + n - 0.5) * log1p(n / a) - n + (stirling_series(a + n) - stirling_series(a))
    return where(a < STIRLING_FROM, plain, series)


def log_choose(n: Expr, k: Expr) -> Expr:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
