"""Empirical Bayes: hyperparameters at the maximum of their marginal likelihood, the rest exact."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.direct.climb import Climbs, Heights, climb
from bayesdeck.kernel.direct.conjugate import Conjugacy, conjugate_prior, recognise
from bayesdeck.kernel.direct.coordinates import Coordinates
from bayesdeck.kernel.direct.exact import ExactPosterior
from bayesdeck.kernel.direct.gaussian import LinearModel
from bayesdeck.kernel.direct.posterior import NotApplicableError, Runaway
from bayesdeck.kernel.graph.evaluate import Evaluator, blocks
from bayesdeck.kernel.graph.expression import Expr, data, symbols_in
from bayesdeck.kernel.graph.model import Model, Unknown

MOST_HYPERPARAMETERS = 12
STARTS = 5
# How far a logarithmic coordinate may go before the marginal likelihood has only rounding left.
_REACH = 60.0
_SWEEP = np.array([1, 2, 3.5, 5, 7, 10, 14, 19, 25, 33])
# A maximum stands at least this far above the best that a clear step aside can reach.
_LEAST_FALL = 1e-5


@dataclass(frozen=True, eq=False)
class EmpiricalFit:
    posterior: ExactPosterior
    estimates: dict[str, float]
    hyperparameters: tuple[Unknown, ...]
    converged: bool
    runaways: list[Runaway]


def fit_empirically(model: Model, breathe: Callable[[], None]) -> EmpiricalFit:
    hyperparameters, found = _divided(model)
    coordinates = Coordinates(hyperparameters)
    heights_at = _log_evidence(found, coordinates, breathe)
    best, converged = _maximum(heights_at, coordinates)
    point = best.positions[:1]
    known = {
        symbol: data(values[0] if symbol.axis else values[0, 0], symbol.axis)
        for symbol, values in coordinates.unknowns_at(point).items()
    }
    estimates = dict(zip(coordinates.names, coordinates.values_at(point)[0].tolist(), strict=True))
    runaways = _runaways(heights_at, coordinates, best)
    return EmpiricalFit(
        ExactPosterior(found, known), estimates, hyperparameters, converged, runaways
    )


def _divided(model: Model) -> tuple[tuple[Unknown, ...], Conjugacy]:
    """The fewest hyperparameters that leave the other unknowns conjugate."""
    in_priors = symbols_in(*(a for unknown in model.sampled for a in unknown.prior.arguments))
    top = [unknown for unknown in model.sampled if not symbols_in(*unknown.prior.arguments)]
    needed = {u for u in top if u.symbol in in_priors or conjugate_prior(u) is None}
    # Such as the tau of `mu + tau * z[group]`, or the sd of the noise.
    scales = {u for u in top if u.symbol.axis is None and u.prior.bounds() != (None, None)}
    scalars = {unknown for unknown in top if unknown.symbol.axis is None}
    refusal = NotApplicableError("no unknown has a prior that depends on other unknowns")
    for chosen in (needed, needed | scales, needed | scalars, set(top)):
        others = [unknown for unknown in model.sampled if unknown not in chosen]
        if not chosen or not others:
            continue
        try:
            found = recognise(others, model.observations)
        except NotApplicableError as error:
            refusal = error
            continue
        if (count := sum(unknown.symbol.size for unknown in chosen)) > MOST_HYPERPARAMETERS:
            raise NotApplicableError(
                f"it has {count:,} hyperparameters, and the limit is {MOST_HYPERPARAMETERS}"
            )
        return tuple(unknown for unknown in top if unknown in chosen), found
    raise refusal


def _log_evidence(
    found: Conjugacy, coordinates: Coordinates, breathe: Callable[[], None]
) -> Heights:
    closed: Expr = sum((each.log_evidence() for each in found.updates.values()), start=found.rest)
    evaluator, linear = Evaluator([closed]), LinearModel(found)
    limits = np.where(coordinates.logarithmic, _REACH, coordinates.limits)

    def of_normals(point: Floats) -> float:
        breathe()
        try:
            return linear.given(coordinates.unknowns_at(point[None])).log_evidence
        except NotApplicableError:
            return -np.inf

    def heights_at(points: Floats) -> Floats:
        flat = points.reshape(-1, coordinates.size)
        heights = np.empty(len(flat))
        for block in blocks(len(flat), evaluator.widest):
            breathe()
            heights[block] = evaluator(coordinates.unknowns_at(flat[block]))[0].ravel()
        valid = np.isfinite(heights) & (np.abs(flat) <= limits).all(axis=1)
        if linear.size:
            heights[valid] += [of_normals(point) for point in flat[valid]]
        return np.where(valid & np.isfinite(heights), heights, -np.inf).reshape(points.shape[:-1])

    return heights_at


def _maximum(heights_at: Heights, coordinates: Coordinates) -> tuple[Climbs, bool]:
    """The best climb, and whether it ended. The starts are fixed, so no seed moves an estimate."""
    size = coordinates.size
    candidates = np.random.default_rng(0).uniform(-3, 3, (8 * STARTS, size))
    starts = candidates[np.isfinite(heights_at(candidates))][:STARTS]
    if not len(starts):
        raise NotApplicableError("its marginal likelihood has no value at any start")
    for _ in range(6):
        climbs = climb(heights_at, starts)
        top = [int(climbs.heights.argmax())]
        best = Climbs(*(part[top] for part in vars(climbs).values()))
        # Near a scale of zero the ground is level, and a climb can stop there too soon.
        sweeps = np.concatenate([_SWEEP, -_SWEEP])[:, None, None] * np.diag(coordinates.logarithmic)
        around = (best.positions + sweeps[:, coordinates.logarithmic]).reshape(-1, size)
        heights = heights_at(around)
        if heights.max(initial=-np.inf) > best.heights[0] + _LEAST_FALL:
            starts = around[[heights.argmax()]]
        elif best.ended[0]:
            return best, True
        else:
            starts = best.positions
    return best, False


def _runaways(heights_at: Heights, coordinates: Coordinates, best: Climbs) -> list[Runaway]:
    """Moves each coordinate well aside and holds it there, while the others do what they can."""
    size, point = coordinates.size, best.positions[0]
    aside = np.where(coordinates.logarithmic, 2.0, _plain_steps(heights_at, best))
    starts = point + np.vstack([-np.diag(aside), np.diag(aside)])
    scales = np.tile((1 - np.eye(size)) * aside / 2, (2, 1))
    level = climb(heights_at, starts, scales).heights > best.heights[0] - _LEAST_FALL
    falling, rising = level.reshape(2, size)
    far = coordinates.logarithmic & (np.abs(point) > _REACH - 2)
    runaways = []
    for at in np.flatnonzero(falling | rising | far):
        both = falling[at] and rising[at]
        # Deep into a boundary, both ways look level.
        deep = far[at] or (both and coordinates.logarithmic[at] and abs(point[at]) > 8)
        upwards = point[at] > 0 if deep else rising[at]
        line = coordinates.unknowns[at].line
        runaways.append(
            Runaway(coordinates.names[at], line, bool(upwards), bool(both and not deep))
        )
    return runaways


def _plain_steps(heights_at: Heights, best: Climbs) -> Floats:
    """For each coordinate, a step that costs more than a nat when no other moves."""
    lengths = 4.0 ** np.arange(-14, 22)
    moves = lengths[:, None, None] * np.eye(best.positions.shape[1])
    costly = heights_at(best.positions + moves) < best.heights[0] - 1
    return np.asarray(lengths[costly.argmax(axis=0)])
