"""The pages that users read, and their fenced blocks."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    place: str
    language: str
    text: str
    before: str


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for match in FENCED.finditer(text):
        before = text[: match.start()]
        yield Block(f"{page.name}:{len(before.splitlines()) + 1}", match[1], match[2], before)
