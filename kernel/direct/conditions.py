"""The probability of a condition, from closed-form tails."""

from collections.abc import Callable

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.direct.affine import Affine, Term
from bayesdeck.kernel.direct.laws import Law
from bayesdeck.kernel.graph.array_operations import COMPARISONS, ELEMENTWISE
from bayesdeck.kernel.graph.evaluate import Evaluator
from bayesdeck.kernel.graph.expression import Expr, ancestors, literal, substitute, symbol

FormOf = Callable[[Expr], Affine | None]

_MOST_COMPARISONS = 16
_MOST_INTEGRALS = 200


def chance_of(
    condition: Expr, form_of: FormOf, law_of: Callable[[Affine], Law | None]
) -> Floats | None:
    """For comparisons of one variable with numbers, joined in any way.

    The numbers cut the variable's line into points and gaps, and the condition is constant on each.
    """
    forms = _comparisons(condition, form_of)
    if not forms or (crossing := _crossings(list(forms.values()))) is None:
        return None
    variable, slopes, cuts = crossing
    truths = {comparison: symbol("truth", comparison.axis) for comparison in forms}
    (logic,) = substitute([condition], truths)
    own = (node for node in ancestors([logic]) if not node.is_constant)
    if not all(node.op in ELEMENTWISE or node in truths.values() for node in own):
        return None
    if (law := law_of(variable)) is None or not all(np.isfinite(cut).all() for cut in cuts):
        return None
    evaluator = Evaluator([logic])

    def holds(at: Floats, side: int) -> Floats:
        """Just below `at`, at it, or just above."""
        given = {
            truth: ELEMENTWISE[comparison.op](slope * np.where(at == cut, side, at - cut), 0)
            for (comparison, truth), slope, cut in zip(truths.items(), slopes, cuts, strict=True)
        }
        return np.asarray(evaluator(given)[0] != 0, dtype=np.float64)

    ordered = np.sort([np.broadcast_to(cut, condition.size) for cut in cuts], axis=0)
    chance, before, beyond = np.zeros(()), np.zeros(()), np.ones(())
    for place, cut in enumerate(ordered):
        below, atom, above = law.below(cut), law.atom(cut), law.above(cut)
        # Of the two ways to subtract, the one between the smaller numbers has the digits.
        gap = np.where(below < beyond, below - before, beyond - above - atom)
        repeated = place > 0 and cut == ordered[place - 1]
        chance = chance + np.where(repeated, 0, holds(cut, -1) * gap + holds(cut, 0) * atom)
        before, beyond = below + atom, above
    return np.clip(chance + holds(ordered[-1], 1) * beyond, 0, 1)


def chance_of_negative_sum(first: Law, second: Law) -> Floats | None:
    """P(X + Y < 0) for independent X and Y, by tanh-sinh quadrature over the quantiles of one."""
    if first.mean.size > _MOST_INTEGRALS:
        return None
    steps = np.linspace(-3.1, 3.1, 257)[:, None]
    inner = np.pi / 2 * np.sinh(steps)
    levels, weights = 1 / (1 + np.exp(-2 * inner)), np.cosh(steps) / np.cosh(inner) ** 2
    # Across the narrower one, the other's CDF changes gently.
    over_first, over_second = (
        b.below(-a.quantile(levels)) for a, b in ((first, second), (second, first))
    )
    terms = weights * np.where(first.sd < second.sd, over_first, over_second)
    fine, coarse = (terms[::skip].sum(axis=0) / weights[::skip].sum() for skip in (1, 2))
    return fine if (np.abs(fine - coarse) < 1e-7).all() else None


def _comparisons(condition: Expr, form_of: FormOf) -> dict[Expr, Affine]:
    """Each as its left side less its right. `not` compares a comparison, so it has no form."""
    nodes = [node for node in ancestors([condition]) if node.op in COMPARISONS]
    if len(nodes) > _MOST_COMPARISONS or any(n.axis not in (None, condition.axis) for n in nodes):
        return {}
    return {node: form for node in nodes if (form := form_of(node.args[0] - node.args[1]))}


def _crossings(forms: list[Affine]) -> tuple[Affine, list[Floats], list[Floats]] | None:
    """The one variable that the forms hold, their slopes in it, and where each is zero."""
    if len(forms) == 1 and len(forms[0].terms) > 1:
        return forms[0], [np.ones(())], [np.zeros(())]
    terms = [term for form in forms for term in form.terms]
    first = terms[0]
    same = (t.symbol is first.symbol and (t.elements == first.elements).all() for t in terms)
    if len(terms) > len(forms) or not all(same):
        return None
    slopes = [term.weight.value for term in terms]
    cuts = [-form.offset.value / slope for form, slope in zip(forms, slopes, strict=True)]
    variable = Affine(literal(0), (Term(first.symbol, first.elements, literal(1)),))
    return variable, [np.sign(slope) for slope in slopes], cuts
