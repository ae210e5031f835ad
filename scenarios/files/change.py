"""KEY=VALUE changes, made in the scenario's text so that its comments and layout stay."""

from __future__ import annotations

import math
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bayesdeck.scenarios.errors import InputError, Place, nearest, suggestion
from bayesdeck.scenarios.files.document import Document, Node
from bayesdeck.scenarios.files.parse import is_used, parse_scenario, unused_value
from bayesdeck.scenarios.files.priors import prior_arguments
from bayesdeck.scenarios.files.variants import TOP_KEYS, axes
from bayesdeck.scenarios.scenario import Scenario

_PART = r"""\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^."'=]+)\s*"""
_CHANGE = re.compile(rf"(?P<key>(?>{_PART})(?:\.(?>{_PART}))*)=(?P<value>.*)", re.DOTALL)
_TEXT_KEYS = ("title", "about", "data", "where", "holdout", "model", "truth")
_PRIOR_KEYS = {"model", "replace", "calibration"}


@dataclass(frozen=True)
class Change:
    key: tuple[str, ...]
    # None removes the key.
    value: object
    # As it was typed, for messages.
    source: str


def changed(scenario: Scenario, *changes: str) -> Scenario:
    """Each change is `dotted.key=VALUE`: a TOML value, a bare word, or nothing to remove it."""
    return applied(scenario, [parse_change(change) for change in changes])


def applied(scenario: Scenario, changes: Sequence[Change]) -> Scenario:
    if not changes:
        return scenario
    text = scenario.text
    # Changes may be valid only together, as `chains` and `starts` are.
    blamed = changes
    try:
        for change in changes:
            blamed = [change]
            text = _edited(text, change)
        blamed = changes
        result = parse_scenario(text, scenario.path)
        for change in changes:
            blamed = [change]
            _require_effect(scenario, result, change)
    except InputError as error:
        named = [change for change in blamed if f"`{change.key[0]}" in error.cause] or blamed
        place = Place(" ".join(change.source[:80] for change in named))
        raise InputError(error.cause, error.remedy, place) from None
    return result


def parse_change(source: str) -> Change:
    match = _CHANGE.fullmatch(source)
    if not match:
        raise InputError(f"`{source}` is not a change.", "Write KEY=VALUE, as in sampler.seed=3.")
    parts = [part.strip() for part in re.findall(_PART, match["key"])]
    key = tuple(str(_value(part)) if part.startswith(("'", '"')) else part for part in parts)
    typed = match["value"].strip()
    value = _value(typed) if typed else None
    if len(key) == 1 and key[0] in _TEXT_KEYS and typed and not isinstance(value, str):
        value = typed
    return Change(key, value, source)


def _value(typed: str) -> object:
    try:
        parsed = tomllib.loads(f"value = {typed}")
    except (ValueError, RecursionError):
        parsed = {}
    if len(parsed) == 1:
        return parsed["value"]
    return float(typed) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", typed) else typed


def _edited(text: str, change: Change) -> str:
    root = Document(text, "").root
    node, rest = _deepest(root, change.key)
    if rest and isinstance(node.value, str) and _PRIOR_KEYS & set(node.key):
        return _with_prior_number(node, rest, change.value)
    if rest and not isinstance(node.value, dict):
        remedy = "A list's elements count from 1." if isinstance(node.value, list) else ""
        raise InputError(f"`{node.name}` has no part `{rest[0]}`.", remedy)
    if rest and change.value is None:
        remedy = suggestion(rest[0], node.table())
        raise InputError(f"There is no `{'.'.join(change.key)}` to remove.", remedy)
    if rest:
        _require_no_slip(root, node, rest[0])
    text = _stored(text, (*node.key, *rest), change.value)
    swept, beyond = _deepest(root, ("sweep", *change.key))
    # One value for a key that is swept ends the sweep.
    return _stored(text, swept.key, None) if not beyond and isinstance(swept.value, list) else text


def _require_no_slip(root: Node, holder: Node, new: str) -> None:
    """A new key that was probably meant as one that the file has."""
    if holder is root and new not in TOP_KEYS and not _deepest(root, ("values", new))[1]:
        raise InputError(f"Unknown key `{new}`.", f"Did you mean `values.{new}`?")
    holds_variants = holder.key == ("variants",) or holder.key[:-1] == ("axes",)
    if holds_variants and (meant := nearest(new, holder.table())):
        remedy = f"Did you mean `{meant}`? Add a variant of so close a name in the file itself."
        raise InputError(f"There is no variant `{new}`.", remedy)


def _deepest(node: Node, key: tuple[str, ...]) -> tuple[Node, tuple[str, ...]]:
    """The last node along a key that the file has, and what is left of the key."""
    while key:
        children = node.table() if isinstance(node.value, dict) else {}
        if isinstance(node.value, list):
            children = {str(position): child for position, child in enumerate(node.elements(), 1)}
        if key[0] not in children:
            break
        node, key = children[key[0]], key[1:]
    return node, key


def _stored(text: str, key: tuple[str | int, ...], value: object) -> str:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError
    from tomlkit.items import InlineTable

    if isinstance(value, str) and "\n" in value and "\r" not in value:
        value = tomlkit.value(as_block(value))
    try:
        document = tomlkit.parse(text)
        holder: Any = document
        for depth, part in enumerate(key[:-1]):
            if isinstance(part, str) and part not in holder:
                is_inline = isinstance(holder, InlineTable) or depth > 0
                holder[part] = tomlkit.inline_table() if is_inline else tomlkit.table()
            holder = holder[part]
        if value is None:
            del holder[key[-1]]
        elif isinstance(value, dict):
            holder[key[-1]] = tomlkit.inline_table()
            holder[key[-1]].update(value)
        else:
            holder[key[-1]] = value
        return tomlkit.dumps(document)
    except (TOMLKitError, ValueError) as error:
        raise InputError(f"The change cannot be made: {error}", "Edit the file.") from None


def as_block(lines: str) -> str:
    """Lines as a TOML value, with the quotes on lines of their own."""
    import tomlkit

    quoted = tomlkit.string(lines.strip("\n") + "\n", multiline=True).as_string()
    return f'"""\n{quoted[3:]}'


def _with_prior_number(node: Node, rest: tuple[str, ...], value: object) -> str:
    numbers = [a for a in prior_arguments(node.passage()) if not isinstance(a.value, str)]
    own = [argument for argument in numbers if argument.subject == rest[0]]
    if not own:
        remedy = suggestion(rest[0], dict.fromkeys(argument.subject for argument in numbers))
        raise InputError(f"`{node.name}` has no prior for `{rest[0]}` with a number in it.", remedy)
    by_position = {str(position): argument for position, argument in enumerate(own, 1)}
    if len(rest) != 2 or rest[1] not in by_position:
        remedy = f"Write {node.name}.{rest[0]}.N, with N from 1 to {len(own)}."
        raise InputError(f"Say which number in the prior of `{rest[0]}` to change.", remedy)
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < math.inf:
        raise InputError("A number in a prior can only become another number.")
    at, offsets, text = by_position[rest[1]].at, node.offsets(), node.document.text
    return f"{text[: offsets[at.start]]}{value!r}{text[offsets[at.end] :]}"


def _require_effect(before: Scenario, scenario: Scenario, change: Change) -> None:
    """A change that no run would feel is a mistake, and would pass for an answer."""
    if change.value is None:
        return
    key = (
        change.key[:2] if change.key[0] in ("values", "sampler", "calibration") else change.key[:1]
    )
    for axis in axes(Document(scenario.text, "").root):
        if all(key in layer.settings for layer in axis):
            example = axis[0].settings[key].name
            cause = f"Every variant sets its own `{'.'.join(key)}`, so this would change nothing."
            raise InputError(cause, f"Change one of them, as in {example}=…")
    is_new_value = key[0] == "values" and len(key) == 2 and key[1] not in before.values
    if is_new_value and not is_used(key[1], scenario.runs):
        raise InputError(unused_value(key[1]), suggestion(key[1], before.values))
