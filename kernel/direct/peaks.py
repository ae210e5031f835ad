"""Where a posterior of one or two coordinates has its peaks, and how wide they are."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.direct.climb import Climbs, climb
from bayesdeck.kernel.direct.landscape import Landscape
from bayesdeck.kernel.direct.posterior import NotApplicableError
from bayesdeck.kernel.graph.model import Model
from bayesdeck.kernel.simulate import UndrawableError, draw_unknowns

_LADDER = 3.0 ** np.arange(-30, 38)
# Short steps in every direction of a plane.
_FAN = np.outer(3.0 ** np.arange(-5, 2), np.exp(2j * np.pi * np.arange(32) / 32))
_FAN = _FAN.view(np.float64).reshape(-1, 2)
# A peak with less than e⁻²⁵ of the mass is left out.
_NEGLIGIBLE = 25.0
# Below this correlation, a grid along the axes wastes little.
_TILTED = 0.9


@dataclass(frozen=True, eq=False)
class Peak:
    position: Floats
    height: float
    # (2, coordinates): how far it falls half a nat, down and up each of the grid's directions.
    widths: Floats

    @property
    def log_mass(self) -> float:
        return self.height + float(np.log(self.widths.sum(axis=0)).sum())


@dataclass(frozen=True, eq=False)
class Relief:
    # The heaviest first.
    peaks: list[Peak]
    # Row i is the direction of the grid's axis i. The first may lean, to follow a ridge.
    directions: Floats


def survey(landscape: Landscape, model: Model) -> Relief:
    size, from_prior = landscape.coordinates.size, _prior_points(landscape, model)
    count = landscape.affordable(400, 3000)
    found = _climbed(
        landscape, _scan(landscape, from_prior, count if size == 1 else int(count**0.5))
    )
    if not len(found.heights):
        raise NotApplicableError("the posterior has no density at any point that was tried")
    # Other peaks are most often in line with the best one, or are its mirror images.
    for _ in range(2):
        best = found.positions[found.heights.argmax()]
        mirrors = (
            np.array(list(product((1, -1), repeat=size))) * np.array([best, best[::-1]])[:, None]
        )
        more = [climb(landscape, mirrors.reshape(-1, size)[1:])]
        more += [_climbed(landscape, line) for line in _lines(landscape, from_prior, best, count)]
        highest = found.heights.max()
        parts = zip(*(vars(climbs).values() for climbs in (found, *more)), strict=True)
        found = Climbs(*map(np.concatenate, parts))
        if found.heights.max() < highest + 1:
            break
    directions = _directions(found.frames[found.heights.argmax()])
    return Relief(_distinct(landscape, found, directions), directions)


def _prior_points(landscape: Landscape, model: Model) -> Floats:
    """The same every time, so that no seed moves a grid. There are none for an improper prior."""
    coordinates = landscape.coordinates
    try:
        drawn = draw_unknowns(model, model.sampled, {}, np.random.default_rng(0), 500)
    except UndrawableError:
        return np.empty((0, coordinates.size))
    points = coordinates.points_of(np.hstack([drawn[unknown.symbol] for unknown in model.sampled]))
    return points[np.isfinite(points).all(axis=1)]


def _ticks(landscape: Landscape, from_prior: Floats, axis: int, count: int) -> Floats:
    """Values of one coordinate: at every scale, and evenly through the prior's mass."""
    even = np.linspace(-1, 1, count // 2 * 2 + 1)
    wide = (
        np.sinh(4.4 * even) if landscape.coordinates.logarithmic[axis] else np.sinh(29 * even) / 20
    )
    if not len(from_prior):
        return wide
    return np.union1d(wide[::2], np.quantile(from_prior[:, axis], (1 + even[::2]) / 2))


def _scan(landscape: Landscape, from_prior: Floats, count: int) -> Floats:
    ticks = [_ticks(landscape, from_prior, axis, count) for axis in range(from_prior.shape[1])]
    return np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1)


def _lines(landscape: Landscape, from_prior: Floats, through: Floats, count: int) -> list[Floats]:
    lines = []
    for axis, middle in enumerate(through):
        nearby = middle + np.sinh(np.linspace(-14, 14, count // 2)) * 1e-5 * max(1, abs(middle))
        ticks = np.union1d(_ticks(landscape, from_prior, axis, count // 2), nearby)
        lines.append(np.where(np.arange(len(through)) == axis, ticks[:, None], through))
    return lines


def _climbed(landscape: Landscape, points: Floats) -> Climbs:
    """From the highest of the points that stand above their neighbours."""
    heights = landscape(points)
    local, spacing = np.isfinite(heights), np.zeros_like(points)
    for axis in range(heights.ndim):
        rises = np.diff(heights, axis=axis, prepend=-np.inf, append=-np.inf)
        local &= (np.delete(rises, -1, axis) > 0) & (np.delete(rises, 0, axis) <= 0)
        spacing += np.abs(np.gradient(points, axis=axis))
    most = landscape.affordable(600, 6000) // (100 * points.shape[-1] ** 2)
    chosen = np.argsort(-heights[local], kind="stable")[: max(most, 3)]
    scales = np.where(spacing > 0, spacing, 1.0)
    return climb(landscape, points[local][chosen], scales[local][chosen])


def _directions(frame: Floats) -> Floats:
    directions, covariance = np.eye(len(frame)), frame @ frame.T
    if len(frame) == 2 and covariance[0, 1] ** 2 > _TILTED**2 * np.diag(covariance).prod():
        directions[0, 1] = covariance[0, 1] / covariance[0, 0]
    return directions


def _distinct(landscape: Landscape, found: Climbs, directions: Floats) -> list[Peak]:
    peaks: list[Peak] = []
    along = np.linalg.inv(directions)

    def is_new(position: Floats) -> bool:
        apart = (np.abs((position - p.position) @ along) / p.widths.sum(axis=0) for p in peaks)
        return all(distance.max() > 1 for distance in apart)

    for at in np.argsort(-found.heights, kind="stable"):
        if found.heights[at] > found.heights.max() - 3 * _NEGLIGIBLE and is_new(
            found.positions[at]
        ):
            peak = _measured(landscape, found.positions[at], found.heights[at], directions)
            peaks += [peak] if is_new(peak.position) else []
    peaks.sort(key=lambda peak: -peak.log_mass)
    return [peak for peak in peaks if peak.log_mass > peaks[0].log_mass - _NEGLIGIBLE]


def _measured(landscape: Landscape, position: Floats, height: float, directions: Floats) -> Peak:
    """It also walks up along a cliff's edge, where a climb gets stuck."""
    moves = np.array([-_LADDER, _LADDER])[:, None, :, None] * directions[:, None]
    for remaining in reversed(range(40)):
        heights = landscape(position + moves)
        fallen = heights < height - 0.5
        widths = np.where(fallen, _LADDER, _LADDER[-1]).min(axis=-1) / 1.7
        # Beyond a fall lies another peak, not this one's top.
        unbroken = np.cumsum(fallen, axis=-1) == 0
        steps, heights = moves[unbroken], heights[unbroken]
        if len(position) == 2:
            aslant = (_FAN * widths.max(axis=0)) @ directions
            steps = np.vstack([steps, aslant])
            heights = np.append(heights, landscape(position + aslant))
        if heights.max(initial=-np.inf) < height + 1e-3 or not remaining:
            break
        position, height = position + steps[heights.argmax()], float(heights.max())
    return Peak(position, height, widths)
