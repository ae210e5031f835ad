"""What is drawn. After a deliberate change, UPDATE_SCREENS=1 rewrites the files in screens/."""

import os
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyte
import pytest
from app_driver import COIN, visiting
from made_up_run import Still, failing, made_up
from textual.events import MouseDown

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.library.catalogue import built_ins
from bayesdeck.scenarios.results.snapshot import Progress, Stage
from bayesdeck.tui.app.config import config_path, read_config
from bayesdeck.tui.app.layout import lay_out
from bayesdeck.tui.app.painting import paint
from bayesdeck.tui.app.photograph import photograph
from bayesdeck.tui.app.state import State
from bayesdeck.tui.commands import Deck, Tab
from bayesdeck.tui.plots.sheet import Sheet
from bayesdeck.tui.widgets.patch import patch
from bayesdeck.tui.widgets.theme import THEMES

SCREENS = Path(__file__).with_name("screens")
NASTY = "[bold red]x[/]\x1b[31m\x1b]0;t\x07\u202e<b>&日本"


def showing(*runs, size=(120, 40), title="Made up"):
    deck = Deck()
    deck.follow(title, lambda: Still(*runs, title=title))
    deck.wait()
    return State(deck, size=size, host="host")


def every_page(state):
    for state.deck.tab in Tab:
        pages = {placed.page: n for n, placed in enumerate(lay_out(state).panels)}
        for state.panel in pages.values():
            yield paint(state).sheet
    assert not state.faults


@pytest.mark.parametrize(
    ("name", "run", "size"),
    [("narrow", made_up, (80, 24)), ("wide", made_up, (160, 50)), ("failing", failing, (80, 24))],
)
def test_the_main_screens(name, run, size):
    drawn = "\n\n".join(map(str, every_page(showing(run(), size=size)))) + "\n"
    if os.environ.get("UPDATE_SCREENS"):
        (SCREENS / f"{name}.txt").write_text(drawn, encoding="utf-8")
    assert drawn == (SCREENS / f"{name}.txt").read_text(encoding="utf-8")


def test_a_failure_shows_on_every_tab_and_under_no_tick():
    for sheet in every_page(showing(failing(), size=(80, 24))):
        assert "✗ Computation Chains disagree." in str(sheet)
        assert "✓" not in str(sheet)


SPOILED = {
    "NaN": lambda values: values * np.nan,
    "some infinite": lambda values: np.where(values > 2, np.inf, values),
    "constant": lambda values: values * 0 + 3,
    "huge": lambda values: values * 1e306,
    "tiny": lambda values: values * 1e-310,
    "far from 0": lambda values: values + 1e15,
    "one outlier": lambda values: np.where(values > 5.5, 1e200, values),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("spoil", SPOILED.values(), ids=SPOILED)
def test_any_numbers_can_be_drawn(spoil):
    assert all("Made up" in str(sheet) for sheet in every_page(showing(made_up(spoil=spoil))))


@pytest.mark.parametrize("draws", [0, 1, 2, 9])
def test_the_first_draws_can_be_drawn(draws):
    run = replace(
        made_up(draws=draws), progress=Progress(Stage.SAMPLING, draws, 400), trusted=False
    )
    assert not any("✓" in str(sheet) for sheet in every_page(showing(run)))


@pytest.mark.parametrize("size", [(80, 24), (81, 70), (103, 25), (104, 33), (250, 24), (250, 70)])
def test_panels_fill_the_screen_at_any_size(size):
    runs = [replace(made_up(), variant=f"variant {n}") for n in range(7)]
    for sheet in every_page(showing(*runs, size=size)):
        *_, last, footer = str(sheet).split("\n")
        assert len(last) == size[0]
        assert last[-1] in "╯┛"
        assert footer.endswith("q quit")


async def test_resizing_below_the_least_size_and_back(coin):
    async with visiting(coin) as visit:
        await visit.pilot.resize_terminal(60, 20)
        assert "60×20" in visit.text
        await visit.pilot.resize_terminal(250, 70)
        assert visit.app.canvas.size == (250, 70)
        assert "Posterior of theta" in visit.text


def test_every_built_in_shows_its_model_before_it_runs():
    state = State(Deck(), size=(80, 24), side="scenarios")
    for entry in built_ins():
        state.deck.choose(state.deck.add(entry.name, entry.path))
        assert 'model = """' in str(paint(state).sheet)


def test_users_text_stays_text():
    run = replace(made_up(labels=[NASTY, "b"]), variant=NASTY)
    state = showing(run, run, title=NASTY)
    for sheet in every_page(state):
        assert "[bold red]x[/]" in str(sheet)
        assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", str(sheet))
    assert "<b>&日本" in "".join(ElementTree.fromstring(photograph(state.deck)).itertext())


async def test_the_editor_passes_no_escape_on_and_changes_nothing_unasked(coin):
    coin.write_text(COIN.replace("Seven", "\x1b[31m"))
    async with visiting(coin) as visit:
        await visit.do("e")
        assert "\x1b" not in visit.app.editing.editor.text
        await visit.do("escape")
        assert not visit.deck.pane.unsaved


def test_ascii_has_a_stand_in_for_every_sign():
    state = showing(failing())
    state.ascii = True
    for sheet in every_page(state):
        assert str(sheet).isascii()
        assert "?" not in str(sheet).replace("? help", "")


@pytest.mark.parametrize("theme", THEMES)
def test_patches_leave_a_terminal_as_a_whole_screen_would(theme):
    def shown(sheets):
        screen, old = pyte.Screen(80, 24), Sheet.blank(80, 24)
        old.characters[:] = "?"
        stream = pyte.Stream(screen)
        for sheet in sheets:
            stream.feed(patch(old, sheet, THEMES[theme]))
            old = sheet
            cells = (screen.buffer[y][x] for y in range(24) for x in range(80))
            yield [(c.data, c.bg, c.reverse, c.data.strip() and (c.fg, c.bold)) for c in cells]

    sheets = list(every_page(showing(made_up(labels=["日本語", "b"]), size=(80, 24))))[:7]
    for sheet, cells in zip(sheets, shown(sheets), strict=True):
        assert [cell[0] for cell in cells] == sheet.characters.ravel().tolist()
        assert cells == next(shown([sheet]))
    assert patch(sheets[0], sheets[0], THEMES[theme]) == ""


async def test_a_picture_that_fails_leaves_the_others(coin, monkeypatch):
    monkeypatch.setattr("bayesdeck.tui.plots.densities._draw", lambda *_, **__: 1 / 0)
    async with visiting(coin) as visit:
        assert "could not be drawn" in visit.text
        assert "Parameters" in visit.text
        monkeypatch.undo()
        visit.state.faults.clear()


async def test_a_click_chooses():
    async with visiting(sources=[Still(made_up())]) as visit:
        for word, then in (("4 Posterior", "Forest of a"), ("a[east]  ", "Posterior of a[east]")):
            y, line = next(pair for pair in enumerate(visit.text.split("\n")) if word in pair[1])
            visit.app.post_message(click(line.index(word), y))
            await visit.until(then)


def click(x, y):
    return MouseDown(None, x, y, 0, 0, 1, False, False, False)


async def test_keys_and_theme_come_from_the_config_file(coin):
    config_path().write_text('theme = "light"\n[keys]\nrun = "f5"\n"set values.a=3" = "r"\n')
    async with visiting(coin) as visit:
        assert visit.state.theme.name == "light"
        assert "f5 run" in visit.text
        await visit.do("r")
        assert visit.mean("theta") == pytest.approx(10 / 14)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('\nthme = "dark"', "(?s)toml:2: .*Did you mean `theme`"),
        ('theme = "drak"', "Did you mean `dark`"),
        ("theme = [1]", "no theme"),
        ('[keys]\nrnu = "r"', "(?s)toml:2: .*Did you mean run"),
        ('[keys]\nrun = "control-r"', "no key `control-r`"),
        ('[keys]\nrun = "t"\nstop = "t"', "also the key of `run`"),
        ("bandwidth = 0", "at least 1"),
        ("theme = ", "cannot be read"),
    ],
)
def test_a_bad_config_file_is_refused_with_its_cause(text, told):
    config_path().write_text(text)
    with pytest.raises(InputError, match=told):
        read_config()
