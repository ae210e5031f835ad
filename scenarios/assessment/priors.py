"""The priors that state a belief, as opposed to those that give a model its structure."""

from bayesdeck.kernel.graph.expression import Expr, ancestors, symbols_in
from bayesdeck.kernel.graph.model import Model, Unknown


def top_level(model: Model) -> list[Unknown]:
    """Those with a proper prior that holds no other unknown, less the z of `mu + tau * z`."""
    scaled = _scaled_by_unknowns(model)
    return [
        unknown
        for unknown in model.unknowns
        if unknown.prior.proper and not symbols_in(*unknown.prior.arguments)
        if not (unknown.symbol.axis and unknown.symbol in scaled and _is_standard(unknown))
    ]


def shown_name(model: Model, unknown: Unknown) -> str:
    """The hidden parts of a joint prior go by the name of what their line declares."""
    if unknown.reported:
        return unknown.name
    return next((v.name for v in model.reported if v.line == unknown.line), unknown.name)


def _is_standard(unknown: Unknown) -> bool:
    split = unknown.prior.location_scale()
    if split is None or split.exponentiated:
        return False
    return not split.location.value.any() and bool((split.scale.value == 1).all())


def _scaled_by_unknowns(model: Model) -> set[Expr]:
    roots = [argument for seen in model.observations for argument in seen.likelihood.arguments]
    roots += [argument for unknown in model.unknowns for argument in unknown.prior.arguments]
    return {
        factor.args[0] if factor.op == "gather" else factor
        for node in ancestors(roots)
        if node.op == "multiply" and not any(factor.is_constant for factor in node.args)
        for factor in node.args
    }
