"""All of a model's statements, bound into one graph."""

from collections.abc import Collection, Iterator

import numpy as np

from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.kernel.graph.model import Model, Quantity
from bayesdeck.scenarios.errors import Passage
from bayesdeck.scenarios.language import outcomes
from bayesdeck.scenarios.language.arithmetic import NOWHERE
from bayesdeck.scenarios.language.binder import Binder
from bayesdeck.scenarios.language.levels import levels_of
from bayesdeck.scenarios.language.limits import MOST_REPORTED
from bayesdeck.scenarios.language.operands import Items, NamedList, Operand
from bayesdeck.scenarios.language.questions import Seen
from bayesdeck.scenarios.language.rows import Selection, holds
from bayesdeck.scenarios.language.scope import Scope
from bayesdeck.scenarios.language.sheet import Sheet
from bayesdeck.scenarios.language.syntax import Index, Name, Observe, Prior, walk


def absent_outcomes(scope: Scope) -> list[Observe]:
    """Those that the data and the values do not hold, or hold only as an empty column."""
    sheet = Sheet(scope, scope.table, holds) if scope.table else None
    found = []
    for observe in scope.outline.observes:
        outcome = observe.outcome
        if isinstance(outcome, Index):
            absent = scope.is_undefined(outcome.base)
        else:
            absent = any(map(scope.is_undefined, walk(outcome)))
            absent = absent or (sheet is not None and not np.any(sheet.filled(outcome)))
        if absent and not scope.is_random(outcome):
            found.append(observe)
    return found


def bound_model(
    text: Passage, binder: Binder, selection: Selection | None, absent: Collection[Observe]
) -> tuple[Model, list[Seen]]:
    scope, outline = binder.scope, binder.scope.outline
    binder.declare(outline.order)
    seen: dict[str, Seen] = {}
    for observe in outline.observes:
        outcomes.refuse_outcome_among_columns(scope, observe)
        if earlier := seen.get(observe.outcome.spelling):
            raise observe.outcome.at.error(
                f"{observe.outcome.brief} is already observed on line {earlier.observation.line}.",
                "Observing it twice would count the same data twice. Remove one.",
            )
        frame = selection.observed.get(observe) if selection else None
        bind = outcomes.unobserved if observe in absent else outcomes.observed
        observation = bind(binder, observe, frame)
        levels = levels_of(binder, observe, frame or binder.fitted)
        seen[observe.outcome.spelling] = Seen(
            observe, observation, frame, observe not in absent, levels
        )
    _check_unused_definitions(binder)
    if not binder.unknowns:
        raise text.error("The model has no unknown.", "Declare one, as in mu ~ normal(0, 10).")
    observations = tuple(each.observation for each in seen.values())
    model = Model(tuple(binder.unknowns), observations, tuple(_quantities(binder)))
    if model.width > MOST_REPORTED:
        raise text.error(
            f"The unknowns and named quantities come to {model.width:,} values, and the limit is "
            f"{MOST_REPORTED:,}.",
            "Name fewer vectors: write them out where they are used.",
        )
    for unknown in model.sampled:
        if not unknown.prior.continuous:
            raise outline.declared[unknown.name].right.at.error(
                f"{unknown.name} has a prior with jumps, and data depend on it, so it cannot be "
                "sampled.",
                "Sum it out with mixture(…) or zero_inflated(…) in the likelihood.",
            )
    return model, list(seen.values())


def _check_unused_definitions(binder: Binder) -> None:
    """A name for each row that no likelihood uses is for questions, and must make sense too."""
    outline = binder.scope.outline
    roots = [part for observe in outline.observes for part in (observe.outcome, observe.right)]
    used = {node.name for node in outline.reached(*roots) if isinstance(node, Name)}
    trial = binder.fork()
    for declaration in filter(binder.scope.varies_by_row, outline.order):
        if declaration.targets[0].name not in used:
            with trial.counting(NOWHERE):
                trial.declared(declaration, binder.fitted)
    binder.reductions = trial.reductions


def _quantities(binder: Binder) -> Iterator[Quantity]:
    for declaration in binder.scope.outline.order:
        if binder.scope.varies_by_row(declaration):
            continue
        for target in declaration.targets:
            value = binder.declared(declaration, None)[target.name]
            is_unknown = isinstance(value, Expr) and value.op == "symbol"
            if _is_numbers(value) and not (is_unknown and isinstance(declaration, Prior)):
                number = binder.as_number(value, declaration.right)
                yield Quantity(target.name, number, target.at.file_line)


def _is_numbers(operand: Operand) -> bool:
    if isinstance(operand, Items):
        return all(isinstance(item, Expr) and item.axis is None for item in operand.items)
    return isinstance(operand, Expr) or (isinstance(operand, NamedList) and not operand.is_text)
