"""`b[2]`, `a["AITKIN"]` and `a[county]`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.arrays import Indices
from bayesdeck.kernel.graph.expression import Axis, Expr, data, gather, pick
from bayesdeck.kernel.graph.functions import where
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.language.axes import Groups, Named, Rows, aligned, describe
from bayesdeck.scenarios.language.comparisons import as_words, never_held
from bayesdeck.scenarios.language.frames import Frame, LabelFrame, distinct, label_frame
from bayesdeck.scenarios.language.operands import Column, Items, Matrix, NamedList, Operand, Words
from bayesdeck.scenarios.language.syntax import Index, Name, Number, Text, first_few

if TYPE_CHECKING:
    from bayesdeck.scenarios.language.binder import Binder

_UNKNOWN = -1


def indexed(binder: Binder, node: Index, frame: Frame | None) -> Operand:
    if (correlation := _correlation(binder, node)) is not None:
        return correlation
    for key in node.keys:
        if key.spelling in ("i", "j", "n") and binder.scope.is_undefined(key):
            raise key.at.error(
                f"{key.spelling} is not a column, a value or a name that the model declares.",
                "There are no loops: x alone is every row's x, and a[group] is every row's a.",
            )
    # What is indexed is whole, whichever rows or labels are asked about.
    base = binder.value(node.base, frame if binder.scope.per_row(node.base) else binder.fitted)
    keys = [
        binder.value(key, binder.fitted if binder.scope.is_matrix(key) else frame)
        for key in node.keys
    ]
    if isinstance(base, Items) and isinstance(keys[0], Expr) and keys[0].axis is None:
        return base.items[int(_positions(binder, node, keys, len(base.items), frame)[0])]
    if isinstance(base, NamedList) and base.is_text and isinstance(keys[0], Expr):
        places, axis = _positions(binder, node, keys, base.axis.size, frame), keys[0].axis
        if axis is None:
            return Words.single(str(base.elements[int(places[0])]))
    vector = binder.as_number(base, node.base)
    if vector.axis is None or isinstance(vector.axis, Rows) or isinstance(base, Column):
        raise node.at.error(
            f"{node.base.brief} is {describe(vector.axis)}, so it takes no index.",
            f"Drop the index, or declare it with one, as in {node.brief} ~ …."
            if vector.axis is None
            else "Drop the index. To reach an earlier row, use lag.",
        )
    if len(keys) == 1 and _axis_named(keys[0]) is vector.axis:
        return vector
    if isinstance(vector.axis, Named) and vector.axis.keys and not isinstance(base, NamedList):
        return _by_label(binder, node, vector, keys, frame)
    places = _positions(binder, node, keys, vector.size, frame)
    axis = binder.as_number(keys[0], node.keys[0]).axis
    return pick(vector, int(places[0])) if axis is None else gather(vector, places, axis)


def _axis_named(key: Operand) -> Axis | None:
    if isinstance(key, Matrix):
        return key.columns
    return key.axis if isinstance(key, NamedList) else None


def _correlation(binder: Binder, node: Index) -> Expr | None:
    if not (isinstance(node.base, Name) and node.base.name in binder.correlations):
        return None
    correlation, effects = binder.correlations[node.base.name]
    names = [
        key.name if isinstance(key, Name) else key.value if isinstance(key, Text) else None
        for key in node.keys
    ]
    if len(names) != 2 or any(name not in effects for name in names):
        raise node.at.error(
            f"A correlation is picked by two of its effects: {first_few(effects)}.",
            f"Write {node.base.name}[{effects[0]}, {effects[1]}].",
        )
    return correlation.between(*(effects.index(str(name)) for name in names))


def _positions(
    binder: Binder, node: Index, keys: Sequence[Operand], size: int, frame: Frame | None
) -> Indices:
    """Element numbers, checked and counted from 0."""
    key = keys[0]
    is_text = isinstance(key, Column) and not binder.scope.is_numeric(key.name)
    if len(keys) > 1 or is_text or isinstance(key, Words | Matrix):
        raise node.at.error(
            f"The elements of {node.base.brief} are numbered from 1 to {size}, and have no labels.",
            f"Write {node.base.brief}[1], or declare one for each label, as in {node.brief} ~ ….",
        )
    number = binder.as_number(key, node.keys[0])
    if not number.is_constant:
        raise node.keys[0].at.error(
            "An index cannot depend on an unknown.", "To choose between values, use where()."
        )
    values = np.atleast_1d(number.value)
    # An empty cell is only ever in a branch that its row does not take.
    values = np.where(np.isnan(values), 1, values) if number.axis else values
    wrong = ~((values >= 1) & (values <= size) & (values == np.floor(values)))
    if wrong.any():
        place = int(wrong.argmax())
        in_data = frame is not None and number.axis is frame.axis
        there = f" on {frame.mention(place)}" if frame and in_data else ""
        raise node.keys[0].at.error(
            f"{node.base.brief} has no element {values[place]:g}, asked for{there or ' here'}.",
            f"Its elements are numbered from 1 to {size}.",
        )
    return values.astype(np.int64) - 1


def _by_label(
    binder: Binder, node: Index, vector: Expr, keys: Sequence[Operand], frame: Frame | None
) -> Expr:
    axis = vector.axis
    assert isinstance(axis, Named)
    words = _labels_asked(node, axis, keys)
    target = next((each.axis for each in words if each.axis), None)
    lookup = axis, tuple((key.frame, key.name) for key in keys if isinstance(key, Column))
    if len(lookup[1]) < len(keys):
        places = _places(axis, words)
    elif lookup in binder.lookups:
        places = binder.lookups[lookup]
    else:
        places = binder.lookups[lookup] = _places(axis, words)
    if target is None:
        if places[0] == _UNKNOWN:
            label = ",".join(each.names[0] for each in words)
            raise never_held(node.keys[0], label, node.base.brief, list(axis.labels or ()))
        return pick(vector, int(places[0]))
    new = places == _UNKNOWN
    if not new.any():
        whole = target is axis and bool((places == np.arange(axis.size)).all())
        return vector if whole else gather(vector, places, target)
    columns = tuple(key.name for key in keys if isinstance(key, Column))
    if binder.unseen is None or not isinstance(axis, Groups) or len(columns) < len(keys):
        place = int(new.argmax())
        label = ",".join(each.names[each.codes[place if each.axis else 0]] for each in words)
        in_data = frame is not None and target is frame.axis
        there = f", which {frame.mention(place)} has" if frame and in_data else ""
        raise node.at.error(
            f'{node.base.brief} has no label "{label}"{there}.',
            f"It has {first_few(axis.labels or ())}: labels come from the rows that are fitted.",
        )
    fresh = _new_labels(binder, axis, columns)
    assert isinstance(fresh.axis, Named)
    drawn = binder.number(node.base, fresh)
    if drawn.axis is not fresh.axis:
        raise node.at.error(
            f"{node.base.brief} cannot be found for the new label {fresh.axis.label(0)}.",
            "Predict only labels that were fitted.",
        )
    later = gather(drawn, np.maximum(_places(fresh.axis, words), 0), target)
    return where(data(new, target), later, gather(vector, np.maximum(places, 0), target))


def _labels_asked(node: Index, axis: Named, keys: Sequence[Operand]) -> list[Words]:
    name, example = node.base.brief, '", "'.join(axis.keys[0])
    if len(keys) != len(axis.keys[0]):
        raise node.at.error(
            f"{name} has {describe(axis)}, so it takes {len(axis.keys[0])} in its brackets.",
            f'Index it by columns, or by labels as in {name}["{example}"].',
        )
    words = []
    for key, written in zip(keys, node.keys, strict=True):
        if (labels := as_words(key)) is None:
            quoted = written.brief if isinstance(written, Number) and len(keys) == 1 else example
            raise written.at.error(
                f"{name} is indexed by labels, not by numbers.",
                f'Write {name}["{quoted}"] for that label, or index it by a column.',
            )
        words.append(labels)
    aligned(node.at, [data(0, each.axis) for each in words])
    return words


def _places(axis: Named, words: Sequence[Words]) -> Indices:
    """Where on `axis` each combination of labels lies. An empty cell's place is never used."""
    codes = np.broadcast_arrays(*(each.codes + 1 for each in words))
    first, which = distinct(codes)
    spelt = [
        [each.names[code - 1] if code else None for code in column[first].tolist()]
        for each, column in zip(words, codes, strict=True)
    ]
    found = [
        0 if None in key else axis.places.get(key, _UNKNOWN) for key in zip(*spelt, strict=True)
    ]
    return np.array(found, dtype=np.int64)[which]


def _new_labels(binder: Binder, axis: Groups, columns: tuple[str, ...]) -> LabelFrame:
    """Found once over all the predicted rows, so that every use of a new label shares its draw."""
    unseen = binder.unseen
    assert unseen is not None
    if (axis, columns) not in binder.new_labels:
        sheet = unseen.sheet
        words = [Words(unseen.codes(c), sheet.labels(c).names, unseen.axis) for c in columns]
        rows = unseen.rows[_places(axis, words) == _UNKNOWN]
        fresh = label_frame(sheet, rows, columns, extends=axis)
        if sheet.table is not binder.scope.table:
            _refuse_respellings(axis, fresh, columns[0])
        binder.new_labels[axis, columns] = fresh
    return binder.new_labels[axis, columns]


def _refuse_respellings(fitted: Groups, fresh: LabelFrame, column: str) -> None:
    """Another file's `Aitkin` or `7` would pass for a new group, beside `AITKIN` or `007`."""

    def loosely(label: str) -> str:
        return re.sub(r"^0+(?=\d)|\.0*$|[\s_]", "", label.casefold())

    known = {loosely(label): label for label in fitted.labels or ()}
    for place, label in enumerate(fresh.axis.labels or ()):
        if twin := known.get(loosely(label)):
            raise InputError(
                f'"{label}" was not fitted, but "{twin}" was.',
                "Spell it as the fitted data do. For a new group, choose a name that differs more.",
                fresh.place(place, column),
            )
