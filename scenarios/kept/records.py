"""A snapshot as JSON and plain arrays. Opening one runs nothing that its file chose."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import StrEnum
from functools import cache
from typing import Any, get_args, get_type_hints

import numpy as np

from bayesdeck.scenarios.kept.series import Array
from bayesdeck.scenarios.results.snapshot import Snapshot


def encode(value: Any, store: Callable[[Array], Any]) -> Any:
    """`store` takes each array and gives what stands for it."""
    if isinstance(value, np.ndarray):
        return {"array": store(value)}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, StrEnum):
        return {"type": type(value).__name__, "value": value.value}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, slice):
        return {"slice": [encode(end, store) for end in (value.start, value.stop)]}
    if is_dataclass(value):
        parts = {part.name: encode(getattr(value, part.name), store) for part in fields(value)}
        return {"type": type(value).__name__, "fields": parts}
    if isinstance(value, Mapping):
        return {"mapping": {key: encode(part, store) for key, part in value.items()}}
    return [part if type(part) is str else encode(part, store) for part in value]


def decode(value: Any, fetch: Callable[[Any], Array]) -> Any:
    """Fields that a record has since lost are dropped; those it has gained take their default."""
    match value:
        case list():
            return tuple(part if type(part) is str else decode(part, fetch) for part in value)
        case {"array": reference}:
            return fetch(reference)
        case {"slice": [start, stop]}:
            return slice(start, stop)
        case {"mapping": mapping}:
            return {key: decode(part, fetch) for key, part in mapping.items()}
        case {"type": name, "value": member}:
            return _types()[name](member)
        case {"type": name, "fields": parts}:
            record = _types()[name]
            known = parts.keys() & {part.name for part in fields(record)}
            return record(**{key: decode(parts[key], fetch) for key in known})
    return value


@cache
def _types() -> dict[str, Any]:
    """Every record and enumeration that a snapshot can hold."""
    found: dict[str, Any] = {}
    waiting: list[Any] = [Snapshot]
    while waiting:
        hint = waiting.pop()
        if isinstance(hint, type) and (is_dataclass(hint) or issubclass(hint, StrEnum)):
            if hint.__name__ not in found:
                found[hint.__name__] = hint
                waiting += get_type_hints(hint).values() if is_dataclass(hint) else ()
        else:
            waiting += get_args(hint)
    return found
