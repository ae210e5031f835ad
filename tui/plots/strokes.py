"""The one door to plotext, which aborts the process on a NaN or on a point far off its canvas."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bayesdeck.kernel.arrays import Floats, Indices

# For each cell, the bits of its braille pattern.
Dots = NDArray[np.uint8]
BRAILLE = 0x2800
# By row and column within a cell.
_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]], dtype=np.uint8)


def line(across: Floats, up: Floats, width: int, height: int) -> Dots:
    """A line through points given as shares of the canvas. Call it from one thread only.

    `across` ascends. Points that are not finite are dropped, and the rest are clipped and thinned.
    """
    kept = np.isfinite(across) & np.isfinite(up)
    across, up = across[kept], np.clip(up[kept], -1e6, 1e6)
    if across.size:
        edges = [edge for edge in (0.0, 1.0) if across[0] < edge < across[-1]]
        inside = (across >= 0) & (across <= 1)
        up = np.concatenate([up[inside], np.interp(edges, across, up)])
        across = np.concatenate([across[inside], edges])
    if not across.size or width < 1 or height < 1:
        return np.zeros((height, width), dtype=np.uint8)
    order = np.argsort(across, kind="stable")
    x, y = _thinned(_dot(across[order], 2 * width), _dot(up[order], 4 * height))
    return _drawn(tuple(x.tolist()), tuple(y.tolist()), width, height)


def scatter(across: Floats, up: Floats, width: int, height: int) -> Dots:
    inside = (across >= 0) & (across <= 1) & (up >= 0) & (up <= 1)
    lit = np.zeros((4 * height, 2 * width), dtype=np.bool_)
    if lit.size:
        lit[-1 - _dot(up[inside], 4 * height), _dot(across[inside], 2 * width)] = True
    return packed(lit)


def packed(lit: NDArray[np.bool_]) -> Dots:
    """From one flag a dot, the top row first."""
    cells = lit.reshape(lit.shape[0] // 4, 4, lit.shape[1] // 2, 2)
    return np.asarray((cells * _BITS[None, :, None, :]).sum(axis=(1, 3), dtype=np.uint8))


def _dot(share: Floats, dots: int) -> Indices:
    return np.clip(share * dots, 0, dots - 1).astype(np.int64)


def _thinned(x: Indices, y: Indices) -> tuple[Indices, Indices]:
    """Each column of dots keeps its extremes, and a level stretch its ends."""
    firsts = np.flatnonzero(np.diff(x, prepend=-1))
    if len(firsts) < len(x):
        low, high = np.minimum.reduceat(y, firsts), np.maximum.reduceat(y, firsts)
        rising = y[firsts] <= y[np.append(firsts[1:], len(y)) - 1]
        y = np.stack([np.where(rising, low, high), np.where(rising, high, low)], axis=1).ravel()
        x = np.repeat(x[firsts], 2)
    needed = (np.diff(y, prepend=-1) != 0) | (np.diff(y, append=-1) != 0)
    return x[needed], y[needed]


@lru_cache(maxsize=512)
def _drawn(x: tuple[int, ...], y: tuple[int, ...], width: int, height: int) -> Dots:
    import plotext

    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear.data()
    figure.plot_size(width, height)
    figure.axes(False)
    for axis, dots in (("x", 2 * width), ("y", 4 * height)):
        figure.ruler(axis).lim(-0.5, dots - 0.5).ticks([]).alignment(lim="edge")
    figure.draw(figure.signal(list(x), list(y), marker="braille").lines())
    text = figure.build().string(colorless=True).replace("\n", "")
    codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32).reshape(height, width)
    return np.where(codes >= BRAILLE, codes - BRAILLE, 0).astype(np.uint8)
