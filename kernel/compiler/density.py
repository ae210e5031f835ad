"""A model's log density and gradient, compiled, over unbounded coordinates."""

import ctypes
import threading
from functools import cached_property
from typing import Literal

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.compiler.arguments import padded_zeros
from bayesdeck.kernel.compiler.coordinates import Block, blocks_for
from bayesdeck.kernel.compiler.cost import operations_in
from bayesdeck.kernel.compiler.lanes import WIDTH
from bayesdeck.kernel.compiler.native import native_function
from bayesdeck.kernel.compiler.program import Lowering
from bayesdeck.kernel.compiler.rows import log_likelihood
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator
from bayesdeck.kernel.graph.expression import Axis, Expr, literal, substitute, symbol
from bayesdeck.kernel.graph.gradient import gradient
from bayesdeck.kernel.graph.model import Model

Form = Literal["auto", "centred", "non-centred"]

_POINTER = ctypes.c_void_p
_Function = ctypes.CFUNCTYPE(None, _POINTER, _POINTER, _POINTER, ctypes.c_int64, _POINTER, _POINTER)


class Density:
    """Positions are arrays of (points, size). Log densities are right up to one constant."""

    def __init__(self, model: Model, centring: Form = "auto") -> None:
        self.model = model
        blocks = blocks_for(model.sampled, centred=centring == "centred")
        # The smallest first: a metric can then relate any first few coordinates to all the rest.
        self.spans: dict[Block, slice] = {}
        self.size = 0
        for block in sorted(blocks, key=lambda block: block.coordinate.size):
            self.spans[block] = slice(self.size, self.size + block.coordinate.size)
            self.size += block.coordinate.size
        self.hierarchical = [block for block in blocks if block.hierarchy is not None]
        self.learns_centring = bool(self.hierarchical) and centring == "auto"
        self.funnelled = any(block.funnelled for block in blocks)
        # Rows laid out as a position is: hierarchies' precisions, their weighted means, and then
        # their loadings beside the plain unknowns' weights.
        self.centring = padded_zeros(3 * self.size + WIDTH)[: 3 * self.size].reshape(3, self.size)
        self._centring_inputs = {
            part: self.centring[row, self.spans[block]]
            for block in self.hierarchical
            if (h := block.hierarchy) is not None
            for row, part in enumerate((h.precision, h.weighted_mean, h.loading))
        }
        # The unbounded coordinates with fixed priors, and the power to which those are raised.
        self.plain, self.prior_weight = np.zeros(self.size, dtype=bool), np.ones(1)
        for block, span in self.spans.items():
            if block.weight is not None:
                self._centring_inputs[block.weight] = self.centring[2, span]
                self.plain[span] = True
        self._compile(blocks)
        self._threads = threading.local()

    def _compile(self, blocks: list[Block]) -> None:
        values = {block.unknown.symbol: block.value for block in blocks}
        prior_weight = symbol("prior weight")
        log_density = sum((b.log_prior for b in blocks if b.weight is None), literal(0))
        log_density += prior_weight * sum(b.log_prior for b in blocks if b.weight is not None)
        rows: list[Axis] = []
        for observation in self.model.observations:
            likelihood = observation.likelihood
            likelihood = likelihood.with_arguments(substitute(likelihood.arguments, values))
            term, axes = log_likelihood(observation.outcome, likelihood)
            log_density += term
            rows += axes
        offsets = {block.coordinate: self.spans[block].start for block in blocks}
        slopes = gradient(log_density, list(offsets))
        lowering = Lowering(offsets, self._centring_inputs | {prior_weight: self.prior_weight})
        self.program = lowering.program(log_density, slopes, rows)
        self._arguments = lowering.arguments
        self.table = self._arguments.table()
        self.operations = operations_in(self.program, self.table)
        self.address = int(native_function(self.program).address)
        self._function = _Function(self.address)

    def new_scratch(self) -> Floats:
        """Working memory for the compiled function. Each thread needs its own."""
        return padded_zeros(self._arguments.scratch_size)

    def evaluate(self, positions: Floats) -> tuple[Floats, Floats]:
        """The log density and its gradient at each position."""
        if not hasattr(self._threads, "scratch"):
            self._threads.scratch = self.new_scratch()
        positions = np.ascontiguousarray(positions, dtype=np.float64).reshape(-1, self.size)
        gradients, log_densities = np.empty_like(positions), np.empty(len(positions))
        self._function(
            positions.ctypes.data,
            gradients.ctypes.data,
            log_densities.ctypes.data,
            len(positions),
            self.table.ctypes.data,
            self._threads.scratch.ctypes.data,
        )
        return log_densities, gradients

    def bindings(self, positions: Floats) -> dict[Expr, Floats]:
        """For expressions of the coordinates."""
        coordinates = {block.coordinate: positions[:, span] for block, span in self.spans.items()}
        return coordinates | self._centring_inputs

    def unknowns_at(self, positions: Floats) -> dict[Expr, Floats]:
        values = self._values(self.bindings(positions))
        return {block.unknown.symbol: v for block, v in zip(self.spans, values, strict=True)}

    def positions_of(self, unknowns: Bindings) -> Floats:
        """Not finite where a value is outside its support."""
        return np.hstack(self._inverses({**unknowns, **self._centring_inputs}))

    @cached_property
    def _values(self) -> Evaluator:
        return Evaluator([block.value for block in self.spans], by_draw=True)

    @cached_property
    def _inverses(self) -> Evaluator:
        return Evaluator([block.inverse for block in self.spans])
