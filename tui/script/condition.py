"""What follows `expect`: the model language's expressions, over the figures of a run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.errors import InputError, Passage, Place, suggestion
from bayesdeck.scenarios.language import syntax
from bayesdeck.scenarios.language.parser import parse_expression
from bayesdeck.scenarios.language.syntax import Call, Chain, Comparison, Name, Node, Unary
from bayesdeck.scenarios.results.snapshot import Snapshot
from bayesdeck.tui.script import measures
from bayesdeck.tui.script.measures import OF_NAME, OF_PARAMETER, OF_RUN, AbsentError, Figures

_VARIANT = re.compile(r'(.*\S)\s+for\s+"([^"]*)"')
_OPERATORS: dict[str, Callable[[Floats, Floats], Floats]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power},
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"==": np.equal, "!=": np.not_equal, "and": np.logical_and, "or": np.logical_or},
}
_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {"abs": np.abs, "min": np.min, "max": np.max}
_OVER_DRAWS = ("P", "E", "SD", "Q")
_EXAMPLE = "For instance: expect rhat(mu) < 1.01."


@dataclass(frozen=True)
class Condition:
    root: Node
    # None for every variant.
    variant: str | None

    @property
    def leaves(self) -> list[Node]:
        """The figures and the questions that it rests on."""
        return [n for n in syntax.walk(self.root, into=_parts) if not (_parts(n) or _is_literal(n))]


def parse_condition(text: str) -> Condition:
    named = _VARIANT.fullmatch(text)
    root = parse_expression(Passage(named[1] if named else text, Place("expect", 1, 1)))
    condition = Condition(root, named[2] if named else None)
    for node in syntax.walk(root, into=_parts):
        _check(node)
    if not condition.leaves:
        raise root.at.error("This names no figure of the run, so it tests nothing.", _EXAMPLE)
    _require_yes_or_no(root)
    return condition


def subject(call: Node) -> str | None:
    """The name in a figure's brackets, as results spell it: `a[AITKIN]` for `a["AITKIN"]`."""
    if not (isinstance(call, Call) and len(call.arguments) == 1 and not call.keywords):
        return None
    match call.arguments[0]:
        case syntax.Text(value=name) | Name(name=name):
            return name
        case syntax.Index(base=Name(name=base), keys=keys):
            labels = (key.value if isinstance(key, syntax.Text) else key.at.text for key in keys)
            return f"{base}[{','.join(labels)}]"
    return None


def is_question(leaf: Node) -> bool:
    """As `ask` takes it. `mean(x)` and `sd(x)` of a bare name are a parameter's figures."""
    if isinstance(leaf, Call):
        return leaf.function not in (*OF_PARAMETER, *OF_NAME) or subject(leaf) is None
    return not (isinstance(leaf, Name) and leaf.name in OF_RUN)


class Evaluation:
    """Every value is an array. NaN is undefined, and neither it nor its negation holds."""

    def __init__(self, root: Node, run: Snapshot, ask: Callable[[Node], Figures]) -> None:
        self._run, self._ask = run, ask
        self._found: dict[str, Figures] = {}
        self._texts = [run.method]
        with np.errstate(all="ignore"):
            self._each = self._value(root)
        self.holds = bool((np.nan_to_num(self._each) != 0).all())

    def found(self) -> Iterator[tuple[str, str, float | str]]:
        """Each figure's text, with the label and the value that decided the matter."""
        failing = int(np.argmin(np.nan_to_num(self._each) != 0))
        for text, figures in self._found.items():
            labels, values = list(figures), list(figures.values())
            if text == "method":
                yield text, "", self._run.method
            elif len(values) == 1:
                yield text, "", values[0]
            elif len(values) == len(self._each) and not self.holds:
                yield text, labels[failing], values[failing]
            else:
                for place in (int(np.argmin(values)), int(np.argmax(values))):
                    yield text, labels[place], values[place]

    def _value(self, node: Node) -> Floats:
        if isinstance(node, syntax.Number | syntax.Text):
            return self._numbers([node.value])
        parts = [self._value(part) for part in _parts(node)]
        if len({len(part) for part in parts} - {1}) > 1:
            raise InputError(f"`{node.brief}` mixes figures that have different labels.")
        if isinstance(node, Comparison):
            pairs = map(_combined, node.operators, parts, parts[1:])
            return np.asarray(np.prod(np.broadcast_arrays(*pairs), axis=0))
        if isinstance(node, Chain):
            result = parts[0]
            for operator, part in zip(node.operators, parts[1:], strict=True):
                result = _combined(operator, result, part)
            return result
        if isinstance(node, Unary):
            return _combined("==" if node.operator == "not" else node.operator, np.zeros(1), *parts)
        if isinstance(node, Call) and parts:
            return np.atleast_1d(_FUNCTIONS[node.function](parts[0]))
        figures = self._found[node.brief] = self._leaf(node)
        return self._numbers(list(figures.values()))

    def _numbers(self, values: list[float | str]) -> Floats:
        self._texts += [v for v in values if isinstance(v, str)]
        return np.array([self._texts.index(v) if isinstance(v, str) else v for v in values], float)

    def _leaf(self, node: Node) -> Figures:
        if is_question(node):
            return self._ask(node)
        if isinstance(node, Name):
            value = OF_RUN[node.name](self._run)
            return {"": 0 if isinstance(value, str) else value}
        assert isinstance(node, Call)
        measure = measures.of_name if node.function in OF_NAME else measures.of_parameter
        try:
            return measure(self._run, node.function, subject(node) or "")
        except AbsentError as absent:
            if node.function not in ("mean", "sd"):
                raise
            try:
                # Of a column.
                return self._ask(node)
            except InputError:
                raise absent from None


def _combined(operator: str, left: Floats, right: Floats) -> Floats:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, _OPERATORS[operator](left, right))


def _is_literal(node: Node) -> bool:
    return isinstance(node, syntax.Number | syntax.Text)


def _parts(node: Node) -> tuple[Node, ...]:
    """Those that the condition works out itself. A question goes to the model whole."""
    if isinstance(node, Chain | Unary):
        return node.children
    if syntax.is_call(node, *_FUNCTIONS) and len(node.children) == 1:
        inner = syntax.walk(node, into=lambda n: () if _is_over_draws(n) else n.children)
        return node.children if not all(map(is_question, inner)) else ()
    return ()


def _is_over_draws(node: Node) -> bool:
    return syntax.is_call(node, *_OVER_DRAWS)


def _check(node: Node) -> None:
    if isinstance(node, Chain):
        if odd := [operator for operator in node.operators if operator not in _OPERATORS]:
            raise node.at.error(f"A condition cannot use `{odd[0]}` here.", _EXAMPLE)
    elif isinstance(node, Call) and node.function in (*OF_PARAMETER, *OF_NAME):
        if subject(node) is None and node.function not in ("mean", "sd"):
            remedy = f'Write {node.function}(name), in quotes if need be: {node.function}("…").'
            raise node.at.error(f"{node.function} takes one name.", remedy)
    elif isinstance(node, syntax.ListOf):
        raise node.at.error("A condition cannot use a list here.", _EXAMPLE)
    words = [part for part in _parts(node) if isinstance(part, syntax.Text) or _is_method(part)]
    compared = isinstance(node, Comparison) and set(node.operators) <= {"==", "!="}
    if words and not (compared and len(words) == len(node.children)):
        raise node.at.error("Text can only be compared with text.", 'As in method == "nuts".')
    if isinstance(node, Call) and is_question(node) and not _parts(node):
        _require_known(node)


def _is_method(node: Node) -> bool:
    return isinstance(node, Name) and node.name == "method"


def _require_known(call: Call) -> None:
    if call.function not in ("mean", "sd", "sum", *_FUNCTIONS) and not any(
        map(_is_over_draws, syntax.walk(call))
    ):
        known = [*OF_PARAMETER, *OF_NAME, *_OVER_DRAWS]
        raise call.at.error(
            f"There is no figure `{call.function}`.", suggestion(call.function, known)
        )


def _require_yes_or_no(node: Node) -> None:
    """Or `expect rhat(mu)` would always pass."""
    if isinstance(node, Comparison) or syntax.is_call(node, "flagged", "finding"):
        return
    if isinstance(node, Name) and node.name == "trusted":
        return
    logical = isinstance(node, Chain) and node.operators[0] in ("and", "or")
    if not (logical or (isinstance(node, Unary) and node.operator == "not")):
        raise node.at.error(f"`{node.brief}` is not a condition.", f"Compare it. {_EXAMPLE}")
    for part in node.children:
        _require_yes_or_no(part)
