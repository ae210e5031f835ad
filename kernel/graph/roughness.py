"""Where a model's density jumps or ripples, so that its gradient is a poor guide."""

from collections.abc import Collection

from bayesdeck.kernel.graph.array_operations import COMPARISONS
from bayesdeck.kernel.graph.expression import Expr, ancestors, symbols_in
from bayesdeck.kernel.graph.model import Model


def compared(model: Model) -> set[Expr]:
    """The unknowns in a comparison, such as a change point."""
    return _inside(model, COMPARISONS)


def rough_unknowns(model: Model) -> set[Expr]:
    """Those along which the density can have a great many peaks."""
    return _inside(model, (*COMPARISONS, "sin", "cos"))


def bounding(model: Model) -> set[Expr]:
    """The unknowns that bound an outcome, and so meet a wall at the most extreme one."""
    ends = (end for seen in model.observations for end in seen.likelihood.bounds())
    return symbols_in(*(end for end in ends if end is not None))


def _inside(model: Model, ops: Collection[str]) -> set[Expr]:
    written = [argument for seen in model.observations for argument in seen.likelihood.arguments]
    written += [argument for unknown in model.sampled for argument in unknown.prior.arguments]
    return symbols_in(*(node for node in ancestors(written) if node.op in ops))
