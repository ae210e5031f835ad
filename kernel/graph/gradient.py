"""Reverse-mode differentiation that turns expressions into more expressions."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from operator import add

from bayesdeck.kernel.graph import functions as f
from bayesdeck.kernel.graph.array_operations import ELEMENTWISE, TAIL_FUNCTIONS
from bayesdeck.kernel.graph.expression import (
    Expr,
    Operand,
    ancestors,
    apply,
    assemble,
    data,
    gather,
    literal,
    pick,
    segment_sum,
    spread,
    total,
    transposed_product,
)

# The slope in each argument, given the result and the arguments. None where it is zero.
Slopes = Callable[..., Sequence[Operand | None]]

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def _tail_slopes(op: str) -> Slopes:
    """For the incomplete gamma and beta functions. Only the slopes in shape need differences."""

    def slopes(y: Expr, *args: Expr) -> list[Expr | None]:
        *shapes, x = args

        def in_shape(shape: Expr) -> Expr:
            step = 1e-5 * f.minimum(shape, f.sqrt(shape))
            up, down = (
                apply(op, *(shape + shift if each is shape else each for each in shapes), x)
                for shift in (step, -step)
            )
            return f.where(step > 0, (up - down) / (2 * step), 0)

        a, b = shapes[0], shapes[-1]
        log_density = f.times(a - 1, f.log(x)) - f.lgamma(a)
        if op == "log_beta_lower":
            log_density += f.times(b - 1, f.log1m(x)) + (f.lgamma(a + b) - f.lgamma(b))
        else:
            log_density -= x
        in_x = f.exp(log_density - y)
        in_x = f.where(in_x < math.inf, -in_x if op == "log_gamma_upper" else in_x, 0)
        # One expression in both shapes moves as one.
        return [in_shape(a), *(None if s is a else in_shape(s) for s in shapes[1:]), in_x]

    return slopes


_SLOPES: dict[str, Slopes] = {
    "add": lambda y, a, b: (1, 1),
    "subtract": lambda y, a, b: (1, -1),
    "multiply": lambda y, a, b: (b, a),
    "times": lambda y, a, b: (f.where(abs(b) < math.inf, b, 0), a),
    "divide": lambda y, a, b: (1 / b, -y * (1 / b)),
    "power": lambda y, a, b: (f.times(b, a ** (b - 1)), f.times(y, f.log(a))),
    "negative": lambda y, x: (-1,),
    "abs": lambda y, x: (f.where(x < 0, -1, 1),),
    "floor": lambda y, x: (None,),
    "minimum": lambda y, a, b: (a <= b, b < a),
    "maximum": lambda y, a, b: (b <= a, a < b),
    "less": lambda y, a, b: (None, None),
    "less_equal": lambda y, a, b: (None, None),
    "equal": lambda y, a, b: (None, None),
    "where": lambda y, c, a, b: (None, f.where(c, 1, 0), f.where(c, 0, 1)),
    "exp": lambda y, x: (y,),
    "expm1": lambda y, x: (f.exp(x),),
    "log": lambda y, x: (1 / x,),
    "log1p": lambda y, x: (1 / (1 + x),),
    "sqrt": lambda y, x: (0.5 / y,),
    "sin": lambda y, x: (f.cos(x),),
    "cos": lambda y, x: (-f.sin(x),),
    "atan": lambda y, x: (1 / (1 + x * x),),
    "tanh": lambda y, x: (1 - y * y,),
    "softplus": lambda y, x: (f.inv_logit(x),),
    "inv_logit": lambda y, x: (y * f.inv_logit(-x),),
    "lgamma": lambda y, x: (f.digamma(x),),
    "log_ndtr": lambda y, x: (f.exp(-0.5 * x * x - _LOG_ROOT_TWO_PI - y),),
    **{op: _tail_slopes(op) for op in TAIL_FUNCTIONS},
}

# These switch an argument off. Whatever lies beneath may then be NaN, and 0 · NaN must give 0.
_SWITCHES = frozenset({"where", "times", "minimum", "maximum"})


def gradient(root: Expr, symbols: Sequence[Expr]) -> list[Expr]:
    """The slope of the sum of `root` in each symbol, on that symbol's axis."""
    # An adjoint with no axis, of a node with one, stands for the same number at every place.
    parts: defaultdict[Expr, list[Expr]] = defaultdict(list)
    picked: defaultdict[Expr, list[tuple[Expr, int]]] = defaultdict(list)
    switched: set[Expr] = set()
    # Products under a root, as in (dose / half) ** 0.7. At a dose of 0 the root's slope is
    # infinite, yet nothing moves.
    steep: set[Expr] = set()
    adjoints: dict[Expr, Expr] = {}
    parts[root].append(literal(1))
    for node in reversed(ancestors([root])):
        if node in picked and node.axis is not None:
            scalars, places = zip(*picked.pop(node), strict=True)
            parts[node].append(assemble(scalars, places, node.axis))
        if node.is_constant or node not in parts:
            continue
        adjoint = adjoints[node] = reduce(add, parts.pop(node))
        if node in switched or node.op in _SWITCHES:
            switched.update(node.args)
        if node.op in ("power", "sqrt") or node in steep:
            steep.update(arg for arg in node.args if arg.op in ("multiply", "divide") and arg.axis)
        if node.op == "pick":
            picked[node.args[0]].append((adjoint, node.payload))
        elif node.op in ELEMENTWISE:
            for arg, part in _elementwise_parts(node, adjoint, node in switched, node in steep):
                parts[arg].append(part)
        elif node.op == "assemble":
            whole = spread(adjoint, node.axis)
            for arg, place in zip(node.args, node.payload, strict=True):
                parts[arg].append(pick(whole, place))
        elif node.args:
            parts[node.args[0]].append(_across_axes_part(node, adjoint))
    return [spread(adjoints.get(symbol, 0.0), symbol.axis) for symbol in symbols]


def _elementwise_parts(
    node: Expr, adjoint: Expr, switched: bool, steep: bool
) -> list[tuple[Expr, Expr]]:
    found = []
    for arg, slope in zip(node.args, _SLOPES[node.op](node, *node.args), strict=True):
        if slope is None or arg.is_constant:
            continue
        guarded = switched and isinstance(slope, Expr)
        part = f.times(adjoint, slope) if guarded else _product(adjoint, literal(slope))
        if steep:
            part = f.where(slope, part, 0)
        found.append((arg, part if arg.axis is node.axis else _summed(part, node)))
    return found


def _product(a: Expr, b: Expr) -> Expr:
    """Keeps a scalar factor outermost, where a sum over rows can leave it out of the loop."""
    if a.op == "multiply" and a.axis is not None and a.args[0].axis is None:
        factor, rest = a.args
        return (factor * b) * rest if b.axis is None else factor * (rest * b)
    return b * a if b.axis is None else a * b


def _summed(part: Expr, node: Expr) -> Expr:
    return part * data(node.size) if part.axis is None else total(part)


def _across_axes_part(node: Expr, adjoint: Expr) -> Expr:
    source = node.args[0]
    if node.op == "spread":
        return _summed(adjoint, node)
    if node.op == "sum":
        return adjoint
    if node.op == "max":
        at_top = f.equal(source, node)
        return at_top * (adjoint / total(at_top))
    assert source.axis is not None
    if node.op == "segment_sum":
        return adjoint if adjoint.axis is None else gather(adjoint, node.payload, source.axis)
    if node.op == "gather":
        return segment_sum(spread(adjoint, node.axis), node.payload, source.axis)
    return transposed_product(node.payload, spread(adjoint, node.axis), source.axis)
