"""What the README and the manual show is run as it is written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from command_line import bayesdeck
from manual import PAGES, ROOT, blocks

from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.tui.cli.options import parse_options

LIBRARY = ROOT / "scenarios" / "library"
SCENARIOS = [
    pytest.param(block.text, id=block.place)
    for page in PAGES
    for block in blocks(page)
    if block.language == "toml" and re.search(r"^model =", block.text, re.MULTILINE)
]
COMMAND_LINES = [
    pytest.param(line, id=f"{block.place}+{number}")
    for page in PAGES
    for block in blocks(page)
    for number, line in enumerate(block.text.splitlines(), 1)
    if line.startswith("bayesdeck ")
]
# The manual's scripts name a file of the reader's own, with these unknowns.
RADON = '''\
model = """
mu ~ normal(0, prior_sd)
b ~ normal(0, prior_sd)
observe y ~ student_t(5, mu + b * floor, 0.1)
"""
[values]
prior_sd = 1
floor = [0, 0, 0, 0, 1, 1, 1, 1]
y = [0.1, 0.2, 0.0, 0.1, -0.4, -0.5, -0.3, -0.4]
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for table in LIBRARY.glob("*.csv"):
        shutil.copy(table, tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("text", SCENARIOS)
def test_a_scenario_runs_and_is_trusted(text):
    Path("example.toml").write_text(text, encoding="utf-8")
    outcome = bayesdeck("run", "example.toml", "--json")
    assert outcome.status == 0, outcome.err or outcome.json["runs"]
    assert len(outcome.json["runs"]) == max(1, len(load_scenario("example.toml").variants))
    assert all(run["trusted"] for run in outcome.json["runs"])


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_a_command_line_has_only_options_that_exist(line):
    parse_options(shlex.split(line, comments=True)[1:])


def test_the_readmes_commands_run():
    for block in blocks(ROOT / "README.md"):
        if block.language == "toml":
            Path("model.toml").write_text(block.text, encoding="utf-8")
    lines = re.findall(
        r"^bayesdeck ((?:run|new) .*)", (ROOT / "README.md").read_text("utf-8"), re.M
    )
    assert lines
    for line in lines:
        outcome = bayesdeck(*shlex.split(line, comments=True))
        assert outcome.status == 0, outcome.err


def test_the_tutorial_goes_as_told():
    printed, quoted = "", 0
    for block in blocks(ROOT / "docs" / "tutorial.md"):
        if block.language == "sh":
            outcome = bayesdeck(*shlex.split(block.text)[1:])
            assert outcome.status == 0, outcome.err or outcome.out
            printed = " ".join(outcome.out.split())
        elif block.language == "text":
            for line in block.text.splitlines():
                assert " ".join(line.split()) in printed
                quoted += 1
        elif block.language:
            name = re.search(r"as\s`([^`]+)`:\s*$", block.before)[1]
            Path(name).write_text(block.text, encoding="utf-8")
    assert quoted
    assert "3 of 3 expectations met" in printed
    assert Path("pumps.html").stat().st_size and Path("pumps.nc").stat().st_size


def test_the_manuals_scripts_play():
    Path("radon.toml").write_text(RADON, encoding="utf-8")
    found = [b for b in blocks(ROOT / "docs" / "scripts.md") if b.text.startswith("open ")]
    assert found
    for block in found:
        Path("radon.deck").write_text(block.text, encoding="utf-8")
        outcome = bayesdeck("replay", "radon.deck", "--headless")
        assert outcome.status == 0, outcome.err or outcome.out


def test_the_screenshots_script_makes_a_picture_that_needs_nothing_else(tmp_path):
    shutil.copy(ROOT / "docs" / "screenshot.deck", tmp_path)
    assert bayesdeck("replay", "screenshot.deck", "--headless").status == 0
    for picture in (tmp_path / "screenshot.svg", ROOT / "docs" / "screenshot.svg"):
        text = picture.read_text(encoding="utf-8")
        assert "varies more than the model allows" in text
        assert not re.search(r"url\(|href|@import", text)


def test_a_kept_runs_draws_load_as_shown(monkeypatch):
    assert bayesdeck("run", "survival", "--set", "sampler.draws=1000", "--out", "kept").status == 0
    monkeypatch.chdir("kept")
    (block,) = (b for b in blocks(ROOT / "docs" / "kept-runs.md") if b.language == "python")
    exec(block.text, names := {})
    assert names["draws"].shape[:2] == (1000, 4)
