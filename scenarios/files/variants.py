"""The layers of a scenario file: its own keys, and the alternatives laid over them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import combinations, product
from math import prod

from bayesdeck.scenarios.errors import suggestion
from bayesdeck.scenarios.files.document import Node
from bayesdeck.scenarios.files.foreign import instead_of
from bayesdeck.scenarios.scenario import CalibrationSettings, SamplerSettings

MOST_RUNS = 200

_PLAIN = ("about", "data", "where", "holdout", "model", "ask", "checks", "prior", "truth")
_SECTIONS: dict[str, tuple[str, ...] | None] = {
    "values": None,
    "sampler": tuple(field.name for field in fields(SamplerSettings)),
    "calibration": tuple(field.name for field in fields(CalibrationSettings)),
}
TOP_KEYS = ("title", *_PLAIN, *_SECTIONS, "variants", "axes", "sweep")
_ADDING_UP = ("replace", "drop")
_IN_VARIANT = (*_PLAIN, *_SECTIONS, *_ADDING_UP)


@dataclass(frozen=True)
class Layer:
    name: str
    # By key, such as ("where",) or ("sampler", "seed"). A section itself has an entry too.
    settings: dict[tuple[str, ...], Node]


def base_layer(root: Node) -> Layer:
    return _layer("", root, TOP_KEYS)


def axes(root: Node) -> list[list[Layer]]:
    """A run takes one alternative from each axis."""
    top = root.table()
    named = [top["variants"]] if "variants" in top else []
    named += top["axes"].table().values() if "axes" in top else []
    found = [[_alternative(*entry) for entry in axis.table().items()] for axis in named]
    if "sweep" in top:
        found += _sweeps(top["sweep"])
    return [axis for axis in found if axis]


def crossed(root: Node) -> list[tuple[Layer, ...]]:
    found = axes(root)
    if (count := prod(map(len, found))) > MOST_RUNS:
        node = next(n for key, n in root.table().items() if key in ("variants", "axes", "sweep"))
        cause = f"The variants make {count:,} runs, and the limit is {MOST_RUNS}."
        raise node.error(cause, "Cross fewer of them, or split the file.", at_key=True)
    runs = list(product(*found)) if found else []
    for run in runs:
        _require_no_clash(run)
    return runs


def _require_no_clash(run: tuple[Layer, ...]) -> None:
    """The later alternative would win, and the run would still carry the earlier one's name."""
    for first, second in combinations(run, 2):
        for key, node in second.settings.items():
            if key in first.settings and ".".join(key) not in (*_SECTIONS, *_ADDING_UP):
                cause = f"`{first.name}` and `{second.name}` both set `{'.'.join(key)}`."
                raise node.error(cause, "They are crossed, so set it on one axis only.")


def _alternative(name: str, node: Node) -> Layer:
    if not name.strip():
        raise node.error("A variant needs a name.", "Write [variants.NAME].", at_key=True)
    return _layer(name, node, _IN_VARIANT)


def _layer(name: str, node: Node, known: tuple[str, ...]) -> Layer:
    settings: dict[tuple[str, ...], Node] = {}
    for key, entry in node.table().items():
        if key not in known:
            raise entry.error(f"Unknown key `{entry.name}`.", _home(key, known), at_key=True)
        settings[key,] = entry
        if key in _SECTIONS:
            settings |= {(key, inner): value for inner, value in _section(key, entry).items()}
    return Layer(name, settings)


def _section(section: str, node: Node) -> dict[str, Node]:
    """TOML files a key under the last [heading] above it, which is easily missed."""
    known = _SECTIONS[section]
    for key, entry in node.table().items():
        if key in ("title", *_PLAIN) and key not in (known or ()):
            is_wording = all(isinstance(e.value, str | bool) for e in entry.elements())
            if known or is_wording:
                cause = f"`{key}` stands under [{node.name}], where it has no effect."
                raise entry.error(cause, "Move it above that heading.", at_key=True)
        if section == "sampler" and (remedy := instead_of(key)):
            raise entry.error(f"Unknown key `{entry.name}`.", remedy, at_key=True)
    return node.table(known)


def _home(key: str, known: tuple[str, ...]) -> str:
    for section, keys in _SECTIONS.items():
        if key in (keys or ()):
            return f"Did you mean `{section}.{key}`? It goes under [{section}]."
    if key in TOP_KEYS:
        return "Move it to the top of the file, above the first [heading]."
    return instead_of(key) or suggestion(key, known)


def _sweeps(node: Node) -> Iterator[list[Layer]]:
    for key, choices in _layer("", node, _IN_VARIANT).settings.items():
        if key[-1] in _SECTIONS and len(key) == 1:
            continue
        if not isinstance(choices.value, list) or not choices.value:
            raise choices.must_be("a list of the values to try")
        layers: dict[str, Layer] = {}
        for choice in choices.elements():
            is_phrase = len(key) == 1 and isinstance(choice.value, str)
            name = " ".join(choice.text().split()) if is_phrase else f"{key[-1]} = {choice.value}"
            if name in layers:
                name = f"{name} (#{len(layers) + 1})"
            layers[name] = Layer(name or f"no {key[-1]}", {key: choice})
        yield list(layers.values())
