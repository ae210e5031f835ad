"""Each unknown as a function of the unbounded coordinates that samplers move in."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayesdeck.kernel.compiler.rows import summed
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.graph import functions as f
from bayesdeck.kernel.graph.expression import (
    Axis,
    Expr,
    data,
    gather,
    literal,
    pick,
    segment_sum,
    substitute,
    symbol,
    total,
)
from bayesdeck.kernel.graph.gradient import gradient
from bayesdeck.kernel.graph.model import Unknown


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """An unknown whose prior has an unknown location μ or scale τ, and how it is centred.

    Let the data's pull on each element be summed up as a precision h and a precision-weighted
    mean b. Given μ and τ, the element's standardised value is then near normal, with sd
    c = 1 / √(1 + τ²h) and mean c²τ(b − hμ), and the coordinate is its distance from that mean in
    those sds. So h = 0 is the non-centred form and a large h the centred one, and no h leaves a
    funnel as τ → 0. Every h ≥ 0 and b gives the same posterior; good ones only give it sooner.

    What the data say of an element moves with the rest of the model: a slope on a predictor far
    from 0 shifts every intercept. So b follows one weighted sum of the plain unknowns, the drift.
    """

    precision: Expr
    weighted_mean: Expr
    # Of b on the drift.
    loading: Expr
    # These are functions of the coordinates: the unbounded value, its slope in its coordinate, τ,
    # and the slope of its own log prior.
    value: Expr
    stretch: Expr
    scale: Expr
    prior_slope: Expr


@dataclass(frozen=True, eq=False)
class Block:
    """The coordinates of one unknown."""

    unknown: Unknown
    coordinate: Expr
    value: Expr
    # With the log Jacobian, summed.
    log_prior: Expr
    # The coordinate, as a function of the unknowns.
    inverse: Expr
    hierarchy: Hierarchy | None
    # Its prior's spread depends on an unknown, and nothing here undoes that.
    funnelled: bool
    # Its weight in the drift, if it is plain: unbounded, with a fixed prior.
    weight: Expr | None = None


def blocks_for(unknowns: tuple[Unknown, ...], centred: bool) -> list[Block]:
    coordinates = {u.symbol: symbol(u.name, u.symbol.axis) for u in unknowns}
    weights = {u.symbol: symbol("weight", u.symbol.axis) for u in unknowns if _is_plain(u)}
    drift = sum((total(weight * plain) for plain, weight in weights.items()), literal(0))
    drifts = None if centred else (substitute([drift], coordinates)[0], drift)
    values: dict[Expr, Expr] = {}
    blocks = []
    for unknown in unknowns:
        prior = unknown.prior.with_arguments(substitute(unknown.prior.arguments, values))
        block = _block(unknown, coordinates[unknown.symbol], prior, drifts)
        blocks.append(replace(block, weight=weights.get(unknown.symbol)))
        values[unknown.symbol] = block.value
    return blocks


def _is_plain(unknown: Unknown) -> bool:
    fixed = all(argument.is_constant for argument in unknown.prior.arguments)
    return fixed and not unknown.ordered and all(end is None for end in unknown.prior.bounds())


def _block(
    unknown: Unknown, coordinate: Expr, prior: Distribution, drifts: tuple[Expr, Expr] | None
) -> Block:
    """`drifts` is the drift in coordinates and in unknowns, or None to leave all as written."""
    axis = unknown.symbol.axis
    inverse = _unbounded(unknown.symbol, unknown.prior)
    dependent = not all(argument.is_constant for argument in prior.arguments)
    shape = _shape(prior) if dependent and not unknown.ordered else None
    if shape is None or drifts is None:
        free, log_jacobian = coordinate, literal(0)
        if unknown.ordered:
            free, log_jacobian, inverse = _ordered(coordinate, inverse)
        log_prior = summed(_log_prior(free, prior), axis) + log_jacobian
        value = _bounded(free, prior)[0]
        return Block(unknown, coordinate, value, log_prior, inverse, None, dependent)

    precision, weighted_mean, loading = (symbol(name, axis) for name in ("h", "b", "loading"))

    def conditional(location: Expr, scale: Expr, drift: Expr) -> tuple[Expr, Expr]:
        sd = 1 / f.sqrt(1 + scale * scale * precision)
        pull = weighted_mean if drift.is_literal(0) else weighted_mean + loading * drift
        return sd * sd * scale * (pull - precision * location), sd

    location, scale = shape
    mean, sd = conditional(location, scale, drifts[0])
    standardised = mean + sd * coordinate
    free = location + scale * standardised

    def log_density(u: Expr) -> Expr:
        if (family := prior.location_scale()) is not None:
            return family.standard.log_density(u)
        return _log_prior(location + scale * u, prior) + f.log(scale)

    held = symbol("standardised", axis)
    (slope,) = substitute(gradient(log_density(held), [held]), {held: standardised})
    # A negative scale would otherwise pass for its mirror image.
    log_prior = summed(log_density(standardised) + f.log(sd), axis) + total(_valid_scale(scale))
    in_unknowns = _shape(unknown.prior)
    assert in_unknowns is not None
    mean, own_sd = conditional(*in_unknowns, drifts[1])
    inverse = ((inverse - in_unknowns[0]) / in_unknowns[1] - mean) / own_sd
    hierarchy = Hierarchy(precision, weighted_mean, loading, free, scale * sd, scale, slope / scale)
    return Block(
        unknown, coordinate, _bounded(free, prior)[0], log_prior, inverse, hierarchy, False
    )


def _valid_scale(scale: Expr) -> Expr:
    return literal(0) if scale.op == "exp" else f.where(scale > 0, 0, -np.inf)


# Families with no location and scale of their own: about where, and how wide, they are unbounded.
_ROUGH_SHAPES: dict[str, Callable[..., tuple[Expr, Expr]]] = {
    "beta": lambda a, b: (f.log(a) - f.log(b), f.sqrt(1 / a + 1 / b)),
    "gamma": lambda shape, rate: (f.log(shape) - f.log(rate), 1 / f.sqrt(shape)),
    "inv_gamma": lambda shape, scale: (f.log(scale) - f.log(shape), 1 / f.sqrt(shape)),
}


def _shape(prior: Distribution) -> tuple[Expr, Expr] | None:
    if (family := prior.location_scale()) is not None:
        return family.location, family.scale
    return _ROUGH_SHAPES[prior.name](*prior.arguments) if prior.name in _ROUGH_SHAPES else None


def _log_prior(free: Expr, prior: Distribution) -> Expr:
    value, log_jacobian = _bounded(free, prior)
    return prior.log_density(value) + log_jacobian


def _bounded(free: Expr, prior: Distribution) -> tuple[Expr, Expr]:
    """The value within the prior's bounds, and the log of its slope."""
    lower, upper = prior.bounds()
    if lower is not None and upper is not None:
        share = f.inv_logit(free)
        return lower + (upper - lower) * share, f.log(upper - lower) + f.log(share) + f.log1m(share)
    if lower is not None:
        return lower + f.exp(free), free
    if upper is not None:
        return upper - f.exp(-free), -free
    return free, literal(0)


def _unbounded(value: Expr, prior: Distribution) -> Expr:
    lower, upper = prior.bounds()
    above = literal(0) if lower is None else f.log(value - lower)
    below = literal(0) if upper is None else f.log(upper - value)
    return value if lower is None and upper is None else above - below


def _ordered(coordinate: Expr, free: Expr) -> tuple[Expr, Expr, Expr]:
    """The first element, then the logs of the gaps. Gives the values, log Jacobian and inverse."""
    axis = coordinate.axis
    assert axis is not None
    places = np.arange(axis.size)
    first = data(places == 0, axis)
    gaps = f.where(first, coordinate, f.exp(coordinate))
    later, earlier = np.tril_indices(axis.size)
    pairs = Axis("pairs", len(later))
    values = segment_sum(gather(gaps, earlier, pairs), later, axis)
    inverse = f.where(first, free, f.log(free - gather(free, np.maximum(places - 1, 0), axis)))
    return values, total(coordinate) - pick(coordinate, 0), inverse
