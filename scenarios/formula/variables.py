"""A formula's variables: how the model language writes each, and its values in the data."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from formulae.expr import Assign, Binary, Grouping, Literal, Unary

from bayesdeck.kernel.arrays import Flags, Floats, Indices
from bayesdeck.scenarios.data.table import Table
from bayesdeck.scenarios.errors import InputError, suggestion
from bayesdeck.scenarios.formula.notation import (
    Syntax,
    column_name,
    fault,
    function,
    operator,
    spelling,
)

_AS_FACTOR = ("factor", "as.factor", "C", "relevel")
_RESERVED = ("and", "or", "not", "in", "observe", "inf")
_FUNCTIONS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "I": ("({})", np.positive),
    "log": ("log({})", np.log),
    "log1p": ("log1p({})", np.log1p),
    "log2": ("(log({}) / log(2))", np.log2),
    "log10": ("(log({}) / log(10))", np.log10),
    "exp": ("exp({})", np.exp),
    "sqrt": ("sqrt({})", np.sqrt),
    "abs": ("abs({})", np.abs),
    "sin": ("sin({})", np.sin),
    "cos": ("cos({})", np.cos),
}
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power}
_COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


@dataclass(frozen=True, eq=False)
class Measure:
    # In the model language, and safe to multiply as it stands.
    text: str
    # NaN where a cell is empty.
    values: Floats

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.values)


@dataclass(frozen=True, eq=False)
class Category:
    column: str
    codes: Indices
    labels: tuple[str, ...]
    # The code of the label that the others are compared with.
    baseline: int = 0

    @property
    def present(self) -> Flags:
        return self.codes >= 0

    def indicator(self, code: int) -> Measure:
        values = np.where(self.present, self.codes == code, np.nan)
        return Measure(f"({quoted_name(self.column)} == {quoted_text(self.labels[code])})", values)

    def code(self, label: str) -> int:
        if label not in self.labels:
            cause = f"The column `{self.column}` never holds `{label}`."
            raise fault(cause, suggestion(label, self.labels))
        return self.labels.index(label)


def quoted_name(name: str) -> str:
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name not in _RESERVED
    return name if is_plain else _quoted(name, "`")


def quoted_text(text: str) -> str:
    return _quoted(text, '"')


def _quoted(text: str, quote: str) -> str:
    if "\n" in text:
        cause = f"`{' '.join(text.split())}` has a line break in it, so a model cannot name it."
        raise InputError(cause, "Remove the break from the data file.")
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def variable(node: Syntax, table: Table) -> Measure | Category:
    name = column_name(node)
    if function(node) in _AS_FACTOR or (name is not None and not table.is_numeric(name)):
        return category(node, table)
    return measure(node, table)


def category(node: Syntax, table: Table) -> Category:
    if function(node) == "relevel":
        reference = node.args[-1] if len(node.args) == 2 else None
        reference = reference.value if isinstance(reference, Assign) else reference
        if not isinstance(reference, Literal):
            raise fault("relevel needs a column and a label.", 'Write relevel(arm, "control").')
        labelled = category(node.args[0], table)
        return replace(labelled, baseline=labelled.code(str(reference.value)))
    inner = node.args[0] if function(node) in _AS_FACTOR and len(node.args) == 1 else node
    name = column_name(inner)
    if name is None:
        raise fault(f"`{spelling(node)}` must be a column, since its labels are used.")
    codes, labels = table.labels(name)
    return Category(table.resolve(name) or name, codes, tuple(labels))


def measure(node: Syntax, table: Table) -> Measure:
    if (name := column_name(node)) is not None:
        if level := getattr(node, "level", None):
            labelled = category(node, table)
            return labelled.indicator(labelled.code(str(getattr(level, "value", ""))))
        return Measure(quoted_name(table.resolve(name) or name), table.numbers(name))
    if isinstance(node, Literal) and isinstance(node.value, int | float):
        return Measure(f"{float(node.value):.15g}", np.full(table.size, float(node.value)))
    if isinstance(node, Grouping):
        inner = measure(node.expression, table)
        return Measure(f"({inner.text})", inner.values)
    if isinstance(node, Unary):
        inner = measure(node.right, table)
        is_minus = node.operator.lexeme == "-"
        return Measure(f"-{inner.text}", -inner.values) if is_minus else inner
    if operator(node) in _COMPARISONS:
        return _comparison(node, table)
    if operator(node) == "**" and isinstance(node.left, Unary):
        # formulae reads -x^2 as (-x)^2, which R does not.
        power = Binary(node.left.right, node.operator, node.right)
        return measure(Unary(node.left.operator, power), table)
    if operator(node) in _ARITHMETIC:
        left, right = measure(node.left, table), measure(node.right, table)
        text = f"{left.text} {operator(node)} {right.text}"
        return _computed(text, _ARITHMETIC[operator(node)], (left, right), table)
    return _call(node, table)


def _comparison(node: Syntax, table: Table) -> Measure:
    if isinstance(label := getattr(node.right, "value", None), str):
        if operator(node) not in ("==", "!="):
            raise fault("Text can only be compared with == or !=.")
        labelled = category(node.left, table)
        equal = labelled.indicator(labelled.code(label))
        return equal if operator(node) == "==" else Measure(f"(1 - {equal.text})", 1 - equal.values)
    left, right = measure(node.left, table), measure(node.right, table)
    holds = _COMPARISONS[operator(node)](left.values, right.values)
    text = f"({left.text} {operator(node)} {right.text})"
    return Measure(text, np.where(left.present & right.present, holds, np.nan))


def _call(node: Syntax, table: Table) -> Measure:
    name, known = function(node), [*_FUNCTIONS, "scale", "center"]
    if name not in known or len(node.args) != 1:
        remedy = f"Terms may use {', '.join(known)} and factor, each of one argument."
        raise fault(f"`{spelling(node)}` cannot be used here.", f"{remedy} A square is I(x^2).")
    inner = measure(node.args[0], table)
    if name in _FUNCTIONS:
        form, apply = _FUNCTIONS[name]
        is_enclosed = name == "I" and operator(node.args[0]) in _COMPARISONS
        return inner if is_enclosed else _computed(form.format(inner.text), apply, (inner,), table)
    known_values = inner.values[inner.present]
    if len(known_values) < 2 or np.ptp(known_values) == 0:
        raise fault(f"`{spelling(node)}` needs a column that varies.", "Remove the term.")
    # Written out as numbers, so that new data are scaled as these were.
    mean, sd = known_values.mean(), known_values.std(ddof=1)
    shift = f"{'-' if mean >= 0 else '+'} {rounded(abs(mean), sd * 1e-5)}"
    centred = Measure(f"({inner.text} {shift})", inner.values - mean)
    if name == "center":
        return centred
    return Measure(f"({centred.text} / {rounded(sd, sd * 1e-5)})", centred.values / sd)


def rounded(number: float, precision: float | None = None) -> str:
    """To two digits, or as finely as `precision`."""
    unit = precision or abs(number) / 10
    return f"{round(float(number), -math.floor(math.log10(unit))) + 0.0:.15g}"


def _computed(
    text: str, apply: Callable[..., Floats], parts: tuple[Measure, ...], table: Table
) -> Measure:
    with np.errstate(all="ignore"):
        values = apply(*(part.values for part in parts))
    present = np.logical_and.reduce([part.present for part in parts])
    if len(broken := np.flatnonzero(present & ~np.isfinite(values))):
        cause = f"`{text}` has no finite value on line {table.lines[broken[0]]} of {table.file}."
        raise fault(cause, "Correct that row, or use another transformation.")
    return Measure(text, np.where(present, values, np.nan))
