"""Signs that a posterior on a grid has infinite mass."""

from itertools import product

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.direct.landscape import Landscape
from bayesdeck.kernel.direct.mesh import Mesh
from bayesdeck.kernel.direct.posterior import Runaway

_LOG_DISTANCES, _PLAIN_DISTANCES = np.array([80, 160]), np.array([1e30, 1e59])


def runaways(landscape: Landscape, mesh: Mesh, peak: Floats) -> list[Runaway]:
    """Coordinates whose mass reaches the end of the numbers, or never thins out."""
    coordinates, found = landscape.coordinates, []
    outskirts = coordinates.limits * np.where(coordinates.logarithmic, 0.8, 1e-10)
    choices = [(0,) if unknown.prior.proper else (-1, 0, 1) for unknown in coordinates.unknowns]
    level = [ray for ray in product(*choices) if _never_thins(landscape, peak, np.array(ray))]
    for axis, unknown in enumerate(coordinates.unknowns):
        ways = [
            sign > 0
            for sign in (-1, 1)
            if mesh.mass[sign * mesh.points[..., axis] > outskirts[axis]].sum() > 1e-6
            or any(ray[axis] == sign for ray in level)
        ]
        if ways:
            found.append(Runaway(coordinates.names[axis], unknown.line, ways[0], len(ways) > 1))
    return found


def _never_thins(landscape: Landscape, peak: Floats, ray: Floats) -> bool:
    """However far below the peak a plateau lies, it holds infinite mass."""
    logarithmic = landscape.coordinates.logarithmic[ray != 0]
    if not ray.any() or logarithmic.any() != logarithmic.all():
        return False
    if logarithmic.all():
        near, far = landscape(peak + _LOG_DISTANCES[:, None] * ray)
    else:
        near, far = landscape(peak + _PLAIN_DISTANCES[:, None] * ray) + np.log(_PLAIN_DISTANCES)
    return bool(far > near - 1)
