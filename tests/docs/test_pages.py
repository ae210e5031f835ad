import re

import pytest
from manual import FENCED, PAGES, ROOT

from bayesdeck.scenarios.data.grid import MOST_ROWS
from bayesdeck.scenarios.language.limits import MOST_LINES, MOST_UNKNOWNS


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the heading that each relative link names."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_every_page_is_linked_from_another():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert set((ROOT / "docs").glob("*.md")) <= linked


def test_the_readme_states_the_limits_that_are_enforced():
    stated = " ".join(prose(ROOT / "README.md").split())
    assert f"{MOST_ROWS / 1e6:g} million rows" in stated
    assert f"{MOST_UNKNOWNS:,} unknowns" in stated
    assert f"{MOST_LINES:,} lines" in stated
