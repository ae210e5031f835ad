"""From a scenario file's text to a checked Scenario."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from bayesdeck.scenarios.errors import InputError, Passage, Place, suggestion
from bayesdeck.scenarios.files.document import Document, Node
from bayesdeck.scenarios.files.statements import dropped, replaced
from bayesdeck.scenarios.files.variants import Layer, base_layer, crossed
from bayesdeck.scenarios.scenario import (
    CalibrationSettings,
    Centring,
    Method,
    Metric,
    SamplerSettings,
    Scenario,
    Value,
)

MOST_CHAINS = 256
MOST_DRAWS = 1_000_000_000


def parse_scenario(text: str, path: str | Path) -> Scenario:
    """`path` names the scenario, and anchors the path of its data."""
    path = Path(path).absolute()
    document = Document(text.replace("\r\n", "\n"), shown(path))
    base = base_layer(document.root)
    runs = crossed(document.root)
    variants = tuple(_scenario(document, path, (base, *run)) for run in runs)
    varied = {key: node for run in runs for layer in run for key, node in layer.settings.items()}
    for key, node in varied.items():
        is_new_value = key[0] == "values" and len(key) == 2 and key not in base.settings
        if is_new_value and not is_used(key[1], variants):
            known = [other[1] for other in base.settings if other[0] == "values" and other[1:]]
            raise node.error(unused_value(key[1]), suggestion(key[1], known), at_key=True)
    if ("model",) not in base.settings and variants:
        return replace(variants[0], variant="", variants=variants)
    return replace(_scenario(document, path, (base,)), variants=variants)


def is_used(value: str, runs: Sequence[Scenario]) -> bool:
    word = re.compile(rf"(?<!\w){re.escape(value)}(?!\w)")
    for run in runs:
        truth = run.calibration.truth if run.calibration else None
        passages = (run.model, run.where, run.holdout, truth, *run.ask, *(run.checks or ()))
        if run.truth == value or any(word.search(p.text) for p in passages if p):
            return True
    return False


def unused_value(name: str) -> str:
    return f"Nothing in the scenario uses a value named `{name}`."


def shown(path: Path) -> str:
    """A path as short as it can be for messages."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _scenario(document: Document, path: Path, layers: Sequence[Layer]) -> Scenario:
    settings = {key: node for layer in layers for key, node in layer.settings.items()}
    top = {key[0]: node for key, node in settings.items() if len(key) == 1}

    def section(name: str) -> dict[str, Node]:
        return {key[1]: node for key, node in settings.items() if len(key) == 2 and key[0] == name}

    def text(key: str) -> str:
        return top[key].text().strip() if key in top else ""

    def passage(key: str) -> Passage | None:
        return top[key].passage() if text(key) else None

    calibration = section("calibration")
    return Scenario(
        name=path.stem,
        path=path,
        text=document.text,
        title=text("title") or path.stem,
        about=text("about"),
        model=_model(document, layers),
        data=_data(top["data"], path) if text("data") else None,
        where=passage("where"),
        holdout=passage("holdout"),
        ask=_passages(top["ask"]) if "ask" in top else (),
        checks=_passages(top["checks"]) if "checks" in top else None,
        values={name: _value(node) for name, node in section("values").items()},
        sampler=_sampler(section("sampler")),
        prior="prior" in top and top["prior"].flag(),
        calibration=_calibration(calibration) if calibration or "calibration" in top else None,
        truth=text("truth") or None,
        variant=", ".join(layer.name for layer in layers[1:]),
    )


def _model(document: Document, layers: Sequence[Layer]) -> Passage:
    whole = [layer.settings["model",] for layer in layers if ("model",) in layer.settings]
    if not whole:
        remedy = 'Add its statements between model = """ and """, above the first [heading].'
        raise InputError("The scenario has no `model`.", remedy, Place(document.file, 1, 1))
    model = whole[-1].passage()
    for layer in layers:
        if drop := layer.settings.get(("drop",)):
            for subject in _passages(drop):
                model = dropped(model, subject)
        if replacements := layer.settings.get(("replace",)):
            for passage in _passages(replacements):
                model = replaced(model, passage)
    if not model.text.strip():
        raise whole[-1].error("The model is empty.", "Start with a prior: mu ~ normal(0, 1).")
    return model


def _data(node: Node, scenario: Path) -> Path:
    name = node.text().strip()
    if any(character < " " for character in name):
        remedy = "Write / between folders: in double quotes, a backslash starts an escape."
        raise node.error("The path of the data holds a control character.", remedy)
    # Path.expanduser raises for a name such as ~$sales.xlsx.
    return scenario.parent / os.path.expanduser(name)  # noqa: PTH111


def _passages(node: Node) -> tuple[Passage, ...]:
    return tuple(element.passage() for element in node.elements())


def _value(node: Node) -> Value:
    if not isinstance(node.value, list):
        return node.value if isinstance(node.value, str) else _number(node)
    if not node.value:
        raise node.error(f"`{node.name}` is an empty list.", "Give it an element, or remove it.")
    if isinstance(node.value[0], str):
        return tuple(element.text() for element in node.elements())
    return tuple(map(_number, node.elements()))


def _number(node: Node) -> float:
    return float(node.value) if isinstance(node.value, bool) else node.number()


def _sampler(given: dict[str, Node]) -> SamplerSettings:
    default = SamplerSettings()
    starts = given["starts"].table() if "starts" in given else {}
    listed = [len(node.value) for node in starts.values() if isinstance(node.value, list)]
    chains = min(max(listed, default=0), MOST_CHAINS) or default.chains
    if "chains" in given:
        chains = given["chains"].whole(1, MOST_CHAINS)
    return SamplerSettings(
        method=node.word(get_args(Method)) if (node := given.get("method")) else default.method,
        chains=chains,
        warmup=node.whole(0, MOST_DRAWS) if (node := given.get("warmup")) else None,
        draws=node.whole(1, MOST_DRAWS) if (node := given.get("draws")) else None,
        seed=node.whole(0, 2**63 - 1) if (node := given.get("seed")) else default.seed,
        step=node.positive() if (node := given.get("step")) else None,
        starts={name: _starts(start, chains) for name, start in starts.items()},
        centring=(
            node.word(get_args(Centring)) if (node := given.get("centring")) else default.centring
        ),
        metric=node.word(get_args(Metric)) if (node := given.get("metric")) else default.metric,
        max_depth=node.whole(1, 20) if (node := given.get("max_depth")) else default.max_depth,
        pace=node.positive() if (node := given.get("pace")) else None,
    )


def _starts(node: Node, chains: int) -> tuple[float, ...]:
    if not isinstance(node.value, list):
        return (node.number(),) * chains
    if len(node.value) != chains:
        cause = f"`{node.name}` has {len(node.value)} numbers, and there are {chains} chains."
        raise node.error(cause, "Give one number a chain, or a single number for them all.")
    return tuple(element.number() for element in node.elements())


def _calibration(given: dict[str, Node]) -> CalibrationSettings:
    return CalibrationSettings(
        reps=given["reps"].whole(1, 1_000_000) if "reps" in given else CalibrationSettings.reps,
        truth=given["truth"].passage() if "truth" in given else None,
    )
