"""The log posterior of one or two unknown numbers, at many points at once."""

from collections.abc import Callable

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.rows import log_likelihood
from bayesdeck.kernel.direct.coordinates import Coordinates
from bayesdeck.kernel.graph.evaluate import Evaluator, blocks
from bayesdeck.kernel.graph.expression import ancestors, literal, substitute
from bayesdeck.kernel.graph.model import Model

# Past this many operations a point, compiling is quicker than NumPy.
_WORTH_COMPILING = 8000
_OPERATIONS_A_BREATH = 30_000_000


class Landscape:
    def __init__(self, model: Model, breathe: Callable[[], None]) -> None:
        self.coordinates, self._breathe = Coordinates(model.sampled), breathe
        values = {block.unknown.symbol: block.value for block in self.coordinates.blocks}
        height = sum((block.log_prior for block in self.coordinates.blocks), literal(0))
        for seen in model.observations:
            arguments = substitute(seen.likelihood.arguments, values)
            height += log_likelihood(seen.outcome, seen.likelihood.with_arguments(arguments))[0]
        # Counted, not timed, so that the same model gets the same grid on any machine.
        self.operations = sum(node.size for node in ancestors([height]) if not node.is_constant)
        if self.operations > _WORTH_COMPILING:
            from bayesdeck.kernel.compiler.density import Density

            density = Density(model, "centred")
            self._at: Callable[[Floats], Floats] = lambda points: density.evaluate(points)[0]
            self._width = self.operations * (1 << 15) // _OPERATIONS_A_BREATH
        else:
            evaluator = Evaluator([height])
            self._at = lambda points: evaluator(self.coordinates.bindings(points))[0].ravel()
            self._width = evaluator.widest

    def __call__(self, points: Floats) -> Floats:
        """Up to a constant, and -∞ wherever there is no number."""
        flat = points.reshape(-1, self.coordinates.size)
        heights = np.empty(len(flat))
        for block in blocks(len(flat), self._width):
            self._breathe()
            heights[block] = self._at(flat[block])
        valid = np.isfinite(heights) & (np.abs(flat) <= self.coordinates.limits).all(axis=1)
        return np.where(valid, heights, -np.inf).reshape(points.shape[:-1])

    def affordable(self, least: int, most: int) -> int:
        """How many points take a fraction of a second."""
        return int(np.clip(1e9 / self.operations, least, most))
