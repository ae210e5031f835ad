"""Rows that the fit never saw, bound with the labels and scaling constants of those it did."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Indices
from bayesdeck.kernel.predictive.new_rows import NewRows
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.language import outcomes
from bayesdeck.scenarios.language.axes import Rows, fitted_to
from bayesdeck.scenarios.language.binder import Binder
from bayesdeck.scenarios.language.distributions import distribution, refuse_invalid_arguments
from bayesdeck.scenarios.language.frames import Frame
from bayesdeck.scenarios.language.rows import Selection
from bayesdeck.scenarios.language.sheet import Sheet
from bayesdeck.scenarios.language.syntax import Observe
from bayesdeck.scenarios.language.traversal import uncensored


class Unseen(NamedTuple):
    rows: NewRows
    # Such as `county KITTSON`.
    new_labels: list[str]


def unseen_rows(
    binder: Binder, observe: Observe, sheet: Sheet, rows: Indices, scored: bool, most_new: int
) -> Iterator[Unseen]:
    """In order, and in parts if one would have more than about `most_new` new unknowns."""
    if not len(rows):
        return
    whole = bound_rows(binder, observe, sheet, rows, scored)
    parts = min(
        len(rows), sum(unknown.symbol.size for unknown in whole.rows.unknowns) // most_new + 1
    )
    if parts == 1:
        yield whole
        return
    for part in np.array_split(rows, parts):
        yield from unseen_rows(binder, observe, sheet, part, scored, most_new)


def with_predictable(binder: Binder, selection: Selection) -> Selection:
    """Finds out before sampling whether the rows with an empty outcome can be predicted."""
    for observe, rows in selection.predicted.items():
        try:
            if rows.any():
                bound_rows(binder, observe, selection.sheet, np.flatnonzero(rows), scored=False)
        except InputError as reason:
            selection = selection.unable_to_predict(observe, reason)
    return selection


def bound_rows(
    binder: Binder, observe: Observe, sheet: Sheet, rows: Indices, scored: bool
) -> Unseen:
    frame = Frame(sheet, rows, Rows("row", len(rows)))
    own, outcome = binder.fork(unseen=frame), None
    if scored:
        observation = outcomes.observed(own, observe, frame)
        likelihood, outcome = observation.likelihood, observation.outcome
    else:
        node = uncensored(observe)
        likelihood = distribution(own, node, frame)
        for argument in likelihood.arguments:
            fitted_to(node.at, argument, frame.axis, "A prediction")
        refuse_invalid_arguments(node, likelihood, frame)
    new = [
        f"{' and '.join(columns)} {label}"
        for (_, columns), labels in own.new_labels.items()
        for label in labels.axis.labels or ()
    ]
    return Unseen(NewRows(frame.axis, likelihood, outcome, tuple(own.unknowns)), new)
