import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_every_path_on_the_architecture_page_exists():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`((?:kernel|scenarios|tui|tests)/[\w./]*)`", page)
    assert len(paths) > 40
    assert [path for path in paths if not (ROOT / path).exists()] == []
