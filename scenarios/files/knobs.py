"""The numbers of a scenario that a person can turn."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from bayesdeck.scenarios.errors import InputError, Passage
from bayesdeck.scenarios.files.document import Document, Node
from bayesdeck.scenarios.files.positions import dotted
from bayesdeck.scenarios.files.priors import POSITIVE_ROLES, Argument, prior_arguments
from bayesdeck.scenarios.files.variants import Layer, axes, base_layer
from bayesdeck.scenarios.scenario import Scenario

# A longer list is data, and would bury the other knobs.
_LONGEST_LIST = 20
_PRIOR_TEXTS = (("model",), ("replace",), ("calibration", "truth"))


@dataclass(frozen=True)
class Knob:
    # As the KEY of a change: `values.n`, `sampler.step`, or `model.mu.2` for a prior's 2nd number.
    key: str
    label: str
    # An int where the file has a whole number, so that a count stays one.
    value: float
    # What one nudge adds. None doubles the value, which suits a scale and keeps it positive.
    increment: float | None

    def nudged(self, steps: int) -> float:
        """The value after so many nudges up, or down if `steps` is negative."""
        if self.increment is None:
            moved = self.value * 2.0**steps
        else:
            moved = self.value + steps * self.increment
        moved = float(f"{moved:.12g}")
        return int(moved) if isinstance(self.value, int) and moved.is_integer() else moved


def knobs(scenario: Scenario) -> tuple[Knob, ...]:
    """Single values first, then priors, the step, the variants' own, and elements of lists."""
    root = Document(scenario.text, scenario.name).root
    priors = {run.model for run in scenario.runs}
    arguments = [argument for model in priors for argument in _arguments(model)]
    others = {argument.value for argument in arguments if argument.role not in POSITIVE_ROLES}
    scales = {argument.value for argument in arguments} - others
    layers = [base_layer(root), *(layer for axis in axes(root) for layer in axis)]
    found = [knob for layer in layers for knob in _named(layer, _single(layer, scales))]
    return (*found, *(knob for layer in layers for knob in _named(layer, _elements(layer))))


def _named(layer: Layer, found: Iterator[Knob]) -> Iterator[Knob]:
    for knob in found:
        if knob.key.startswith("sweep."):
            knob = replace(knob, label=f"{knob.label} #{knob.key.rpartition('.')[2]}")
        elif layer.name:
            knob = replace(knob, label=f"{knob.label} · {layer.name}")
        yield knob


def _single(layer: Layer, scales: set[float | str]) -> Iterator[Knob]:
    for key, node in layer.settings.items():
        if key[0] == "values" and (value := _number(node)) is not None:
            is_scale = key[1] in scales and value > 0
            yield Knob(node.name, key[1], value, None if is_scale else _increment(value))
    for key in _PRIOR_TEXTS:
        for node in layer.settings[key].elements() if key in layer.settings else ():
            yield from _priors(node, "true " if key[0] == "calibration" else "")
    if (step := layer.settings.get(("sampler", "step"))) and (value := _number(step)):
        yield Knob(step.name, "step", value, None)


def _elements(layer: Layer) -> Iterator[Knob]:
    for key, node in layer.settings.items():
        if key[0] == "values" and isinstance(node.value, list) and len(node.value) <= _LONGEST_LIST:
            for position, element in enumerate(node.elements(), 1):
                if (value := _number(element)) is not None:
                    yield Knob(element.name, f"{key[1]}[{position}]", value, _increment(value))


def _priors(node: Node, prefix: str) -> Iterator[Knob]:
    for subject, group in groupby(_arguments(node.passage()), lambda argument: argument.subject):
        numbers = [(a.role, a.value) for a in group if not isinstance(a.value, str)]
        spread = next((value for role, value in numbers if role.endswith(("sd", "scale"))), 0)
        for index, (role, value) in enumerate(numbers):
            if not role and value == 1:
                # As in 1 - p: part of a formula, and no setting.
                continue
            is_scale = role in POSITIVE_ROLES and value > 0
            increment = None if is_scale else abs(spread) / 2 or _increment(value)
            label = f"{prefix}{subject} {role or f'#{index + 1}'}"
            yield Knob(dotted((*node.key, subject, index)), label, value, increment)


def _arguments(model: Passage) -> list[Argument]:
    """A model that does not parse has no knobs. Running it shows why."""
    try:
        return list(prior_arguments(model))
    except InputError:
        return []


def _number(node: Node) -> float | None:
    value = node.value
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _increment(value: float) -> float:
    """One unit of the second digit."""
    unit = 10.0 ** (math.floor(math.log10(abs(value))) - 1) if value else 0.1
    return max(unit, 1) if isinstance(value, int) else unit
