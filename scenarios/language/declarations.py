"""`name ~ prior` and `name = expression`."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from bayesdeck.kernel.distributions import joint
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.graph.expression import Axis, Expr, assemble, spread, symbol
from bayesdeck.kernel.graph.model import Unknown
from bayesdeck.scenarios.language.axes import Named, Rows, fitted_to
from bayesdeck.scenarios.language.distributions import JOINT, distribution, refuse_invalid_arguments
from bayesdeck.scenarios.language.frames import Frame, LabelFrame
from bayesdeck.scenarios.language.limits import MOST_COMPONENTS, MOST_CORRELATED, MOST_UNKNOWNS
from bayesdeck.scenarios.language.operands import Column, Matrix, NamedList, Operand
from bayesdeck.scenarios.language.syntax import (
    Call,
    Declaration,
    Definition,
    Name,
    Node,
    Prior,
    Target,
    is_call,
    walk,
)
from bayesdeck.scenarios.language.traversal import is_reduction

if TYPE_CHECKING:
    from bayesdeck.scenarios.language.binder import Binder


class _Site(NamedTuple):
    """What is declared lies on `axis`, and its right side is read in `frame`."""

    target: Target
    axis: Axis | None
    frame: Frame | None

    @property
    def is_new(self) -> bool:
        return isinstance(self.frame, LabelFrame) and self.frame.extends is not None

    def fitted(self, node: Node, value: Expr) -> Expr:
        return fitted_to(node.at, value, self.axis, self.target.name)


def bind(binder: Binder, declaration: Declaration, frame: Frame | None) -> Mapping[str, Operand]:
    """`frame` is None, the rows for a name that varies by row, or labels that the fit never saw."""
    target, right = declaration.targets[0], declaration.right
    if isinstance(declaration, Definition) and not target.keys:
        return {target.name: binder.value(right, frame or binder.fitted)}
    site = _Site(target, frame.axis, frame) if frame else _site(binder, target)
    if isinstance(declaration, Definition):
        return {target.name: _for_each(binder, right, site)}
    if isinstance(right, Call) and right.function == "multi_normal":
        return _multi_normal(binder, declaration, right, site)
    if len(declaration.targets) > 1:
        raise declaration.targets[1].at.error(
            "Only multi_normal declares several unknowns at once.", "Give each a line of its own."
        )
    if not isinstance(right, Call) or right.function not in JOINT:
        return {target.name: _plain(binder, right, site)}
    if site.is_new:
        raise right.at.error(
            f"{right.function} is a prior of the fitted labels together, so it says nothing of the "
            f"new label {site.axis and site.axis.label(0)}.",
            "Predict only labels that were fitted.",
        )
    right.expect(JOINT[right.function], 1, 1)
    whole = {"ordered": _ordered, "dirichlet": _dirichlet, "lkj": _lkj}[right.function]
    return {target.name: whole(binder, right, site)}


def _site(binder: Binder, target: Target) -> _Site:
    if not target.keys:
        return _Site(target, None, binder.fitted)
    keys = [binder.value(key, binder.fitted) for key in target.keys]
    columns = tuple(key.name for key in keys if isinstance(key, Column))
    if len(columns) == len(keys):
        labels = binder.groups(columns)
        if not labels.axis.size:
            raise target.at.error(
                f"{' or '.join(columns)} is empty in every fitted row.", "Index by another column."
            )
        return _Site(target, labels.axis, labels)
    key, written = keys[0], target.keys[0]
    if len(keys) == 1 and isinstance(key, Matrix | NamedList):
        return _Site(target, key.columns if isinstance(key, Matrix) else key.axis, binder.fitted)
    if len(keys) > 1 or not (isinstance(key, Expr) and key.is_constant and key.axis is None):
        raise written.at.error(
            f"{target.name} cannot be declared with this index.",
            "Its brackets take a length, a list in [values], a matrix, or columns of the data. "
            "A name is declared once, as a whole.",
        )
    size = float(key.value)
    if not (size.is_integer() and 1 <= size <= MOST_UNKNOWNS):
        raise written.at.error(
            f"A vector cannot have {size:,.15g} elements.",
            f"Its length is a whole number from 1 to {MOST_UNKNOWNS:,}.",
        )
    return _Site(target, binder.numbered(int(size)), binder.fitted)


def _for_each(binder: Binder, node: Node, site: _Site) -> Expr:
    value = site.fitted(node, binder.number(node, site.frame))
    reduction = next(filter(is_reduction, walk(node)), None)
    if value.axis is None and isinstance(site.frame, LabelFrame) and reduction:
        raise reduction.at.error(
            f"{reduction.brief} runs over all the rows, so it is the same for every label.",
            f"Drop the index of {site.target.name}, or add each label's figure to the data as a "
            "column.",
        )
    return spread(value, site.axis)


def _plain(binder: Binder, node: Node, site: _Site, ordered: bool = False) -> Expr:
    if is_call(node, "censored"):
        raise node.at.error(
            "Only an outcome can be censored.", "For bounds, write lower= or upper=."
        )
    prior = distribution(binder, node, site.frame)
    prior = prior.with_arguments([site.fitted(node, argument) for argument in prior.arguments])
    if site.is_new and not prior.proper:
        raise node.at.error(
            f"Nothing can be drawn from this improper prior for the new label "
            f"{site.axis and site.axis.label(0)}.",
            "Give it a proper prior, or predict only labels that were fitted.",
        )
    value = symbol(site.target.name, site.axis)
    _add(binder, node, site, _unknown(site.target, value, prior, ordered))
    return value


def _ordered(binder: Binder, call: Call, site: _Site) -> Expr:
    if site.axis is None or site.axis.size > MOST_COMPONENTS:
        raise site.target.at.error(
            f"ordered is for a vector of up to {MOST_COMPONENTS}.", f"Write {JOINT['ordered']}."
        )
    value = _plain(binder, call.arguments[0], site, ordered=True)
    if any(end is not None and end.axis for end in binder.unknowns[-1].prior.bounds()):
        raise call.at.error("The elements of an ordered vector share their bounds.", "Give one.")
    return value


def _dirichlet(binder: Binder, call: Call, site: _Site) -> Expr:
    concentration = binder.number(call.arguments[0], site.frame)
    if site.axis is None and not isinstance(concentration.axis, Rows):
        site = site._replace(axis=concentration.axis)
    if site.axis is None or site.axis.size < 2:
        raise site.target.at.error(
            "dirichlet is for two or more shares.", f"Write {JOINT['dirichlet']}."
        )
    concentration = site.fitted(call.arguments[0], concentration)
    if concentration.is_constant and not (concentration.value > 0).all():
        raise call.at.error("The concentrations of dirichlet must be positive.", "1 is uniform.")
    line = site.target.at.file_line
    hidden, shares = joint.dirichlet(site.target.name, concentration, site.axis, line)
    _add(binder, call, site, hidden)
    return shares


def _lkj(binder: Binder, call: Call, site: _Site) -> Expr:
    """The matrix takes its size from the effects that it correlates, and reports each pair."""
    target, eta = site.target, binder.number(call.arguments[0], site.frame)
    if site.axis or eta.axis or (eta.is_constant and not eta.value > 0):
        raise call.at.error(
            "lkj takes one positive number, and no index.", f"Write {JOINT['lkj']}."
        )
    declared = binder.scope.outline.declared.values()
    user = next((each for each in declared if _matrix_of(each) == target.name), None)
    if user is None or not 2 <= len(user.targets) <= MOST_CORRELATED:
        raise target.at.error(
            f"{target.name} must correlate from 2 to {MOST_CORRELATED} effects.",
            f"Use it as in {JOINT['multi_normal']}.",
        )
    effects = [effect.name for effect in user.targets]
    correlation = joint.lkj(target.name, eta, len(effects), target.at.file_line)
    binder.correlations[target.name] = correlation, effects
    _add(binder, call, site, *correlation.unknowns)
    keys = list(combinations(effects, 2))
    axis = Named(f"pair_{target.name}", len(keys), [",".join(key) for key in keys], keys)
    pairs = [correlation.between(*pair) for pair in combinations(range(len(effects)), 2)]
    return assemble(pairs, range(len(pairs)), axis)


def _matrix_of(declaration: Declaration) -> str | None:
    last = declaration.right.children[-1:] if is_call(declaration.right, "multi_normal") else ()
    return last[0].name if last and isinstance(last[0], Name) else None


def _multi_normal(binder: Binder, prior: Prior, call: Call, site: _Site) -> dict[str, Expr]:
    call.expect(JOINT["multi_normal"], 3, 3)
    if (matrix := _matrix_of(prior)) not in binder.correlations:
        raise call.arguments[2].at.error(
            "The last argument of multi_normal names a correlation matrix.",
            f"Declare one on a line of its own, as in {JOINT['lkj']}.",
        )
    for target in prior.targets[1:]:
        if [key.spelling for key in target.keys] != [key.spelling for key in site.target.keys]:
            raise target.at.error(
                "Correlated effects have the same index.", f"Write {JOINT['multi_normal']}."
            )
    correlation = binder.correlations[matrix][0]
    means, sds = (
        [site.fitted(node, each) for each in binder.components(node, site.frame)]
        for node in call.arguments[:2]
    )
    if not len(prior.targets) == len(means) == len(sds) == len(correlation.factor):
        raise call.at.error(
            f"There are {len(prior.targets)} effects, {len(means)} means, {len(sds)} sds and a "
            f"matrix for {len(correlation.factor)}.",
            "Give one mean and one sd for each effect, and each set of effects its own matrix.",
        )
    if any(sd.is_constant and not (sd.value > 0).all() for sd in sds):
        raise call.arguments[1].at.error(
            "The sds of multi_normal must be positive.", "Change them."
        )
    effects = {target.name: symbol(target.name, site.axis) for target in prior.targets}
    priors = joint.multi_normal(list(effects.values()), means, sds, correlation)
    _add(binder, call, site, *map(_unknown, prior.targets, effects.values(), priors))
    return effects


def _unknown(target: Target, value: Expr, prior: Distribution, ordered: bool = False) -> Unknown:
    return Unknown(target.name, value, prior, target.at.file_line, ordered)


def _add(binder: Binder, node: Node, site: _Site, *unknowns: Unknown) -> None:
    for unknown in unknowns:
        refuse_invalid_arguments(node, unknown.prior, site.frame)
        binder.unknowns.append(unknown)
        binder.unknown_count += unknown.symbol.size
    if binder.unknown_count > MOST_UNKNOWNS and not site.is_new:
        raise site.target.at.error(
            f"With {site.target.name} there are {binder.unknown_count:,} unknowns, and the limit "
            f"is {MOST_UNKNOWNS:,}.",
            "Index by a column with fewer labels, or fit a part of the data.",
        )
