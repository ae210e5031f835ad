"""Every elementwise operation on lanes, with no branches, to within a few units in the last place.

The C library's exp and log take one number a call, which would be most of a gradient's cost.
"""

import math
import struct
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from operator import mul

from bayesdeck.kernel.compiler.lanes import (
    DOUBLE,
    INDEX,
    INTEGER,
    Lanes,
    Number,
    library_call,
    select,
)
from bayesdeck.kernel.graph.array_operations import TAIL_FUNCTIONS

_LN2 = math.log(2)
# ln 2 in two parts, the first so short that an exponent times it is exact.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
# Adding this rounds to a whole number, which is then left in the low bits.
_ROUNDER = 1.5 * 2.0**52
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_ROOT_HALF_BITS = struct.unpack("q", struct.pack("d", math.sqrt(0.5)))[0]
# Stirling's series reaches full precision from here up; smaller arguments are shifted up to it.
_STIRLING_FROM = 10
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """Lowest power first, by Estrin's scheme, whose steps do not wait on each other."""
    terms: list[Number] = list(coefficients)
    while len(terms) > 1:
        pairs: list[Number] = [x * hi + lo for lo, hi in zip(terms[::2], terms[1::2], strict=False)]
        terms, x = pairs + terms[2 * len(pairs) :], x * x
    assert isinstance(terms[0], Lanes)
    return terms[0]


def _expm1_near_zero(r: Lanes) -> Lanes:
    """For |r| ≤ ln(2) / 2."""
    return r + (r * r) * _polynomial(r, [1 / math.factorial(n) for n in range(2, 14)])


def _exp_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """exp(x) = m · 2^k. Gives m, and k + _ROUNDER."""
    rounded = x * (1 / _LN2) + _ROUNDER
    k = rounded - _ROUNDER
    return 1 + _expm1_near_zero(x - k * _LN2_HIGH - k * _LN2_LOW), rounded


def _power_of_two(rounded: Lanes, extra: int) -> Lanes:
    builder, whole = rounded.builder, partial(rounded.constant, element=INTEGER)
    bits = builder.bitcast(rounded.value, rounded.typed(INTEGER))
    exponent = builder.shl(builder.add(bits, whole(_EXPONENT_BIAS + extra)), whole(_MANTISSA_BITS))
    return rounded.like(builder.bitcast(exponent, rounded.typed(DOUBLE)))


def _exp_of_negative(x: Lanes) -> Lanes:
    mantissa, rounded = _exp_parts(select(x < -746, -746, x))
    # In two steps, so that results too small for an exponent of their own still come out.
    return mantissa * _power_of_two(rounded, 64) * 2.0**-64


def exp(x: Lanes) -> Lanes:
    mantissa, rounded = _exp_parts(select(x < -746, -746, select(x > 710, 710, x)))
    shift = select(x < 0, 64, -64)
    return mantissa * _power_of_two(rounded + shift, 0) * select(x < 0, 2.0**-64, 2.0**64)


def expm1(x: Lanes) -> Lanes:
    return select(abs(x) < _LN2 / 2, _expm1_near_zero(x), exp(x) - 1)


def _twice_atanh(s: Lanes) -> Lanes:
    """log((1 + s) / (1 − s)) for |s| ≤ 0.172."""
    square = s * s
    return (s + s) + (s * square) * _polynomial(square, [2 / n for n in range(3, 22, 2)])


def log(x: Lanes) -> Lanes:
    builder, whole = x.builder, partial(x.constant, element=INTEGER)
    tiny = x < 2.0**-1022
    bits = builder.bitcast(select(tiny, x * 2.0**54, x).value, x.typed(INTEGER))
    # x = m · 2^k with m between √½ and √2.
    exponent = builder.ashr(builder.sub(bits, whole(_ROOT_HALF_BITS)), whole(_MANTISSA_BITS))
    scaled = builder.sub(bits, builder.shl(exponent, whole(_MANTISSA_BITS)))
    m = x.like(builder.bitcast(scaled, x.typed(DOUBLE)))
    k = x.like(builder.sitofp(builder.trunc(exponent, x.typed(INDEX)), x.typed(DOUBLE)))
    k = select(tiny, k - 54, k)
    result = k * _LN2_HIGH + (k * _LN2_LOW + _twice_atanh((m - 1) / (m + 1)))
    at_the_edge = select(x.equals(0), -math.inf, select(x < 0, math.nan, x))
    return select((x > 0) & (x < math.inf), result, at_the_edge)


def log1p(x: Lanes) -> Lanes:
    rounded = 1 + x
    lost = (x - (rounded - 1)) / rounded
    return log(rounded) + select((rounded > 0) & (x < math.inf), lost, 0)


def softplus(x: Lanes) -> Lanes:
    t = _exp_of_negative(-abs(x))
    # t is within [0, 1], so log(1 + t) needs one halving at most.
    halve = t > math.sqrt(2) - 1
    s = select(halve, t - 1, t) / (t + select(halve, 3, 2))
    return select(x > 0, x, 0) + (select(halve, _LN2, 0) + _twice_atanh(s))


def inv_logit(x: Lanes) -> Lanes:
    # The same exponential as `softplus`, whose slope this is, so the two compute it once.
    t = _exp_of_negative(-abs(x))
    return select(x < 0, t, 1) / (1 + t)


def tanh(x: Lanes) -> Lanes:
    t = expm1(-2 * abs(x))
    return select(x < 0, t, -t) / (t + 2)


def power(base: Lanes, exponent: Lanes) -> Lanes:
    size = select(abs(base).equals(1), 1, exp(times(exponent, log(abs(base)))))
    half = exponent * 0.5
    sign = select(half.equals(half.intrinsic("floor")), 1, -1)
    sign = select(exponent.equals(exponent.intrinsic("floor")), sign, math.nan)
    sign = select(base.equals(-math.inf), select(sign < 0, -1, 1), sign)
    return select(base < 0, sign * size, size)


def times(a: Lanes, b: Lanes) -> Lanes:
    return select(a.equals(0), 0, a * b)


def _shifted_up(x: Lanes) -> tuple[Lanes, Lanes, list[Lanes]]:
    """Whether x is small, x moved up if so, and the factors x(x + 9), (x + 1)(x + 8) and so on."""
    small = x < _STIRLING_FROM
    last = _STIRLING_FROM - 1
    outermost = x * (x + last)
    pairs = [outermost + k * (last - k) if k else outermost for k in range(_STIRLING_FROM // 2)]
    return small, select(small, x + _STIRLING_FROM, x), pairs


def lgamma(x: Lanes) -> Lanes:
    small, y, pairs = _shifted_up(x)
    r = 1 / y
    series = [b / (2 * n * (2 * n - 1)) for n, b in enumerate(_BERNOULLI, 1)]
    stirling = (y - 0.5) * (log(y) - 1) + r * _polynomial(r * r, series)
    result = (
        stirling + (0.5 * math.log(2 * math.pi) - 0.5) - log(select(small, reduce(mul, pairs), 1))
    )
    return select(x < 0, math.nan, result)


def digamma(x: Lanes) -> Lanes:
    small, y, pairs = _shifted_up(x)
    r = 1 / y
    series = [b / (2 * n) for n, b in enumerate(_BERNOULLI, 1)]
    result = log(y) - 0.5 * r - (r * r) * _polynomial(r * r, series)
    # Σ 1 / (x + k), over one denominator.
    numerator, denominator = pairs[0] + pairs[1], pairs[0] * pairs[1]
    for pair in pairs[2:]:
        numerator, denominator = numerator * pair + denominator, denominator * pair
    shift = (2 * x + (_STIRLING_FROM - 1)) * numerator / denominator
    return select(x < 0, math.nan, result - select(small, shift, 0))


@cache
def _erfcx_series() -> list[float]:
    """log(erfcx(z) / t) as a polynomial in 2t − 1, where t = 2 / (2 + z)."""
    from numpy import log as log_of
    from numpy.polynomial import chebyshev
    from scipy.special import erfcx

    series = chebyshev.chebinterpolate(lambda y: log_of(erfcx(4 / (y + 1) - 2) * 2 / (y + 1)), 25)
    return [float(coefficient) for coefficient in chebyshev.cheb2poly(series)]


def log_ndtr(x: Lanes) -> Lanes:
    t = 2 / (2 + abs(x) * math.sqrt(0.5))
    exponent = _polynomial(2 * t - 1, _erfcx_series()) - (0.5 * x) * x
    tail = 0.5 * t * _exp_of_negative(exponent)
    return select(x < 0, exponent + log(0.5 * t), log1p(-tail))


def _extreme(a: Lanes, b: Lanes, first_wins: Lanes) -> Lanes:
    """A NaN in either place wins, so that no invalid value is hidden."""
    return select(first_wins, a, select(a.equals(a), b, a))


def maximum(a: Lanes, b: Lanes) -> Lanes:
    return _extreme(a, b, a > b)


def library_symbol(op: str) -> str:
    return f"bayesdeck_{op}"


LONG_FUNCTIONS = {f.__name__ for f in (exp, expm1, log, log1p, tanh, power, softplus, inv_logit)}
LONG_FUNCTIONS |= {f.__name__ for f in (lgamma, digamma, log_ndtr)}

ON_LANES: dict[str, Callable[..., Lanes]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "negative": lambda x: -x,
    "abs": lambda x: abs(x),
    "floor": lambda x: x.intrinsic("floor"),
    "sqrt": lambda x: x.intrinsic("sqrt"),
    "minimum": lambda a, b: _extreme(a, b, a < b),
    "less": lambda a, b: select(a < b, 1, 0),
    "less_equal": lambda a, b: select(a <= b, 1, 0),
    "equal": lambda a, b: select(a.equals(b), 1, 0),
    "where": lambda condition, yes, no: select(condition.equals(0), no, yes),
    **{f.__name__: f for f in (times, power, maximum, exp, expm1, log, log1p, tanh)},
    **{f.__name__: f for f in (softplus, inv_logit, lgamma, digamma, log_ndtr)},
    **{op: partial(library_call, op) for op in ("sin", "cos", "atan")},
    **{op: partial(library_call, library_symbol(op)) for op in TAIL_FUNCTIONS},
}
