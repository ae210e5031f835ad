"""The numbers of a scenario that a person can turn."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from bayesdeck.scenarios.files.document import Document, Node
from bayesdeck.scenarios.files.positions import dotted
from bayesdeck.scenarios.files.priors import POSITIVE_ROLES, prior_arguments
from bayesdeck.scenarios.files.variants import Layer, axes, base_layer
from bayesdeck.scenarios.scenario import Scenario

# A longer list is data, and would bury the other knobs.
_LONGEST_LIST = 20
PRIOR_TEXTS = (("model",), ("replace",), ("calibration", "truth"))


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
    scales = {
        argument.text
        for run in scenario.runs
        for passage in (run.model, run.calibration and run.calibration.truth)
        if passage
        for argument in prior_arguments(passage.text)
        if argument.role in POSITIVE_ROLES
    }
    layers = [base_layer(root), *(layer for axis in axes(root) for layer in axis)]
    found = [knob for layer in layers for knob in _named(layer, _single(layer, scales))]
    return (*found, *(knob for layer in layers for knob in _named(layer, _elements(layer))))


def _named(layer: Layer, found: Iterator[Knob]) -> Iterator[Knob]:
    for knob in found:
        if knob.key.startswith("sweep."):
            knob = replace(knob, label=f"{knob.label} {knob.key.rpartition('.')[2]}")
        elif layer.name:
            knob = replace(knob, label=f"{knob.label} · {layer.name}")
        yield knob


def _single(layer: Layer, scales: set[str]) -> Iterator[Knob]:
    for key, node in layer.settings.items():
        if key[0] == "values" and (value := _number(node)) is not None:
            is_scale = key[1] in scales and value > 0
            yield Knob(node.name, key[1], value, None if is_scale else _increment(value))
    for key in PRIOR_TEXTS:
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
    numbers = (argument for argument in prior_arguments(node.text()) if argument.is_number)
    for subject, group in groupby(numbers, lambda argument: argument.subject):
        arguments = [argument for argument in group if math.isfinite(float(argument.text))]
        spreads = [float(a.text) for a in arguments if a.role.endswith(("sd", "scale"))]
        for index, argument in enumerate(arguments):
            number = float(argument.text)
            value = int(number) if argument.text.lstrip("-").isdigit() else number
            increment: float | None = spreads[0] / 2 if any(spreads[:1]) else _increment(value)
            if argument.role in POSITIVE_ROLES and value > 0:
                increment = None
            label = f"{prefix}{subject} {argument.role or index + 1}"
            yield Knob(dotted((*node.key, subject, index)), label, value, increment)


def _number(node: Node) -> float | None:
    value = node.value
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _increment(value: float) -> float:
    """One unit of the second digit."""
    unit = 10.0 ** (math.floor(math.log10(abs(value))) - 1) if value else 0.1
    return max(unit, 1) if isinstance(value, int) else unit
