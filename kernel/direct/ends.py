"""Beta and gamma posteriors whose mass lies nearer to 0 or 1 than floats can tell apart.

A shape of 0.01 or so does that. Plain draws would round to the end and tie, so that neither of two
like groups seemed ever to be the larger.
"""

from collections.abc import Collection

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.direct.laws import Beta, Gamma
from bayesdeck.kernel.graph.expression import Expr, ancestors, symbols_in

_NEAR_ZERO, _NEAR_ONE = 1e-300, 1e-11
# A smaller share is lost in the Monte Carlo error.
_MATERIAL = 1e-3
# No larger shape puts a material share there.
_SMALL_SHAPE = 0.5
_LONGEST_LOG = 1e9


def is_crowded(law: Beta | Gamma) -> bool:
    shapes = (law.a, law.b) if isinstance(law, Beta) else (law.shape,)
    if min(shape.min(initial=1) for shape in shapes) >= _SMALL_SHAPE:
        return False
    share = law.below(np.array(_NEAR_ZERO))
    if isinstance(law, Beta):
        share = share + law.above(np.array(1 - _NEAR_ONE))
    return bool((share > _MATERIAL).any())


def kept_in_order(draws: Floats, law: Beta | Gamma, rng: np.random.Generator) -> Floats:
    """Draws at an end are drawn again in logs, then packed in order into the floats that are there.

    So near an end the density is a power of the distance, whose log is then exponential.
    """
    exponential = rng.standard_exponential(draws.shape)

    def packed(shape: Floats) -> Floats:
        depth: Floats = np.log1p(exponential / shape) / np.log1p(_LONGEST_LOG)
        return np.maximum(1 - depth, 1e-4)

    if isinstance(law, Gamma):
        return np.where(draws < _NEAR_ZERO, _NEAR_ZERO * packed(law.shape), draws)
    draws = np.where(draws < _NEAR_ZERO, _NEAR_ZERO * packed(law.a), draws)
    return np.where(draws > 1 - _NEAR_ONE, 1 - _NEAR_ONE * packed(law.b), draws)


def magnifies(expression: Expr, crowded: Collection[Expr]) -> bool:
    """Whether it needs those draws' distances from the end, which packing loses."""
    if not crowded:
        return False
    magnified = [
        node.args[-1 if node.op == "divide" else 0]
        for node in ancestors([expression])
        if node.op in ("log", "log1p", "divide", "power")
    ]
    return not symbols_in(*magnified).isdisjoint(crowded)
