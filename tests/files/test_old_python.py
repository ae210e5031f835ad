import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_no_pattern_has_a_possessive_group():
    """Python before 3.11.5, as in Debian 12, matches one wrongly. An atomic group is safe."""
    sources = [path for room in ("scenarios", "tui") for path in (ROOT / room).rglob("*.py")]
    assert sources
    assert not [path for path in sources if re.search(r"\)[*+?]\+", path.read_text("utf-8"))]
