"""Starts that one mode suggests for finding others."""

from collections.abc import Iterator
from itertools import chain, zip_longest

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.coordinates import Block
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.roughness import rough_unknowns
from bayesdeck.kernel.samplers.climber import Climber
from bayesdeck.kernel.samplers.starts import is_real, unit_vectors

_MOST_MIRRORED = 4
_MOST_SCANNED = 6
_SCAN_POINTS, _SCAN_OPERATIONS, _SCAN_NUMBERS = 20_000, 3e9, 4_000_000
_PEAKS = 6
# Just enough prior to end a ridge.
_FAINT = 1e-4


def mirrored(density: Density, position: Floats) -> Floats:
    """Where a mode's twin would be if signs or labels could be switched."""
    real = [span for block, span in density.spans.items() if is_real(block.unknown)]
    twins = np.tile(position, (2 + min(len(real), _MOST_MIRRORED), 1))
    for number, span in enumerate(real):
        twins[0, span] *= -1
        twins[2 + number : 3 + number, span] *= -1
    for span in density.spans.values():
        twins[1, span] = position[span][::-1]
    return np.asarray(twins[(twins != position).any(axis=1)][: 2 if len(real) == 1 else None])


def rescaled(density: Density, position: Floats) -> Floats:
    """With each scale far smaller, then far larger: groups may be all alike or all apart."""
    bounded = [
        span.start
        for block, span in density.spans.items()
        if block.coordinate.axis is None and not is_real(block.unknown)
    ]
    axes = unit_vectors(np.array(bounded[:_MOST_SCANNED], dtype=np.int64), density.size)
    return np.vstack([position - 7 * axes, position + 4 * axes])


def unrestrained(density: Density, climber: Climber, position: Floats) -> Floats:
    """Where the data alone lead. A prior far from them makes a mode that calls them all noise."""
    density.prior_weight[0] = _FAINT
    end = climber.climb(position[None])[0]
    density.prior_weight[0] = 1
    return end


def scanned(
    density: Density, climber: Climber, position: Floats, rng: np.random.Generator, rugged: bool
) -> Floats:
    """The best peaks along each period or change point, which have more than climbs can try.

    With none of those, a `rugged` density gets a coarser scan along its plain unknowns.
    """
    rough = rough_unknowns(density.model)
    places = [
        (block, element)
        for block in density.spans
        if (block.unknown.symbol in rough if rough else rugged and block.weight is not None)
        for element in range(min(block.coordinate.size, _MOST_SCANNED))
    ][:_MOST_SCANNED]
    count = int(min(_SCAN_POINTS, _SCAN_OPERATIONS / density.operations)) // (1 if rough else 10)
    count = max(50, min(count, _SCAN_NUMBERS // density.size))

    def peaks(base: Floats, block: Block, element: int) -> Floats:
        """The highest first, by each of two scores in turn."""
        place, line = density.spans[block].start + element, np.tile(base, (count, 1))
        line[:, place] = np.sort(_spread(density, block, element, line, rng))
        by_turns = chain(*zip_longest(*_peaks(density, climber, line, base, place)))
        return line[list(dict.fromkeys(top for top in by_turns if top is not None))]

    found = [position[None][:0], *(peaks(position, *place) for place in places)]
    # Two periods can sit in each other's places. So build them up anew, one after another.
    if len(places) > 1 and rough:
        for built in climber.climb(peaks(np.where(density.plain, 0, position), *places[0]))[0]:
            for place in places[1:]:
                ends, heights = climber.climb(np.vstack([peaks(built, *place)[:2], built]))
                built = ends[heights.argmax()]
            found.append(built[None])
    return np.vstack(found)


def _spread(
    density: Density, block: Block, element: int, line: Floats, rng: np.random.Generator
) -> Floats:
    unknown, place = block.unknown, density.spans[block].start + element
    if not unknown.prior.proper:
        sizes = np.exp(rng.uniform(-7, 9, len(line))) * rng.choice([-1, 1], len(line))
        return np.asarray(sizes if is_real(unknown) else np.log(np.abs(sizes)))
    unknowns = density.unknowns_at(line)
    drawn = unknown.prior.draw(rng, unknowns, (len(line), unknown.symbol.size))
    unknowns[unknown.symbol] = np.sort(drawn) if unknown.ordered else drawn
    return density.positions_of(unknowns)[:, place]


def _peaks(
    density: Density, climber: Climber, line: Floats, position: Floats, place: int
) -> Iterator[Indices]:
    """By height, then with the gain of refitting the coefficients: for a cycle, the periodogram."""
    heights, gradients = climber.evaluate(line)
    plain = np.setdiff1d(np.flatnonzero(density.plain)[:20], [place])
    nudged = np.vstack([position, position + 1e-4 * unit_vectors(plain, density.size)])
    slopes = climber.evaluate(nudged)[1][:, plain]
    with np.errstate(all="ignore"):
        curvatures = (slopes[0] - slopes[1:].diagonal()) / 1e-4
        gains = 0.5 * gradients[:, plain] ** 2 @ np.where(curvatures > 0, 1 / curvatures, 0)
    for score in (heights, heights + gains):
        score = np.where(np.isfinite(score), score, -np.inf)
        tops = 1 + np.flatnonzero((score[1:-1] > score[:-2]) & (score[1:-1] >= score[2:]))
        yield tops[np.argsort(-score[tops])[:_PEAKS]]
