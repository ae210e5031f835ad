"""The list of built-in scenarios, in the order of index.toml."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias, get_args

FOLDER = Path(__file__).absolute().parent

Kind: TypeAlias = Literal["lesson", "example"]


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    path: Path
    kind: Kind


@cache
def built_ins() -> tuple[Entry, ...]:
    index = _read("index")
    return tuple(
        Entry(name, str(_read(name)["title"]), FOLDER / f"{name}.toml", kind)
        for kind in get_args(Kind)
        for name in index[f"{kind}s"]
    )


def _read(name: str) -> dict[str, list[str]]:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
