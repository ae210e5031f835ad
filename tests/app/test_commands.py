"""Every command, given by keys. The coin's posterior is Beta(a + heads, 11 - heads)."""

import asyncio
import functools
import re
import sys
import threading
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from app_driver import COIN, SLOW_COIN, visiting
from made_up_run import Still, made_up
from scipy import stats

from bayesdeck.scenarios.formula import write
from bayesdeck.scenarios.kept.folder import KeptRun
from bayesdeck.scenarios.kept.shelf import kept_runs
from bayesdeck.tui.commands import COMMANDS, Deck, Tab
from bayesdeck.tui.script import rehearsal

DRIVEN = set()


def drives(names):
    """The test fails unless its keys give these commands."""
    DRIVEN.update(names.split())

    def decorate(test):
        @functools.wraps(test)
        async def spied(**fixtures):
            given, perform = set(), Deck.perform
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(Deck, "perform", lambda d, i: given.add(i.name) or perform(d, i))
                await test(**fixtures)
            assert given >= set(names.split())

        return spied

    return decorate


def test_every_command_is_driven():
    assert set(COMMANDS) == DRIVEN


def test_no_key_has_two_commands():
    keys = [key for command in COMMANDS.values() for key in command.keys]
    assert len(keys) == len(set(keys))


@drives("run pause stop")
async def test_one_key_streams_the_first_lesson():
    async with visiting(size=(80, 24)) as visit:
        assert "Press r to run it." in visit.text
        await visit.press("r")
        await visit.until(lambda: re.search(r"R-hat (✗ )?1\.\d+.*p-value", visit.text))
        await visit.press(" ")
        assert visit.deck.revision.source.paused
        assert "Paused" in visit.text
        assert "Trace of rate" in visit.text
        assert "acceptance" in visit.text
        await visit.press(" ")
        assert not visit.deck.revision.source.paused
        await visit.do("x")
        await visit.until("Stopped before the end")
        assert "✓" not in visit.text


@drives("open scenarios down up select")
async def test_scenarios_run_at_once_and_a_failure_stays_in_its_pane(folder):
    for name, text in {"a": SLOW_COIN, "b": SLOW_COIN, "c": COIN.replace("beta", "bta")}.items():
        (folder / f"{name}.toml").write_text(text)
    async with visiting() as visit:
        await visit.press("o", *"a.toml", "enter", "b", "b", "j", "enter", "b", "j", "r")
        await visit.until("2 running")
        await visit.until("c.toml:4:9")
        await visit.press("k")
        await visit.until("Trace of theta")
        assert "bta" not in visit.text
        assert re.search(r"c +error", visit.text)


@drives("increase decrease knob type set undo redo revert left right next-panel previous-panel")
async def test_knobs_turn_over_a_ghost(coin):
    async with visiting(coin) as visit:
        assert visit.mean("theta") == pytest.approx(8 / 12)
        assert "before" not in visit.text
        await visit.do("+")
        assert visit.mean("theta") == pytest.approx(9 / 13)
        assert "┄ before" in visit.text
        await visit.do("n", "-")
        assert visit.mean("theta") == pytest.approx(8 / 13)
        await visit.do("=", "2", "enter")
        assert visit.mean("theta") == pytest.approx(4 / 13)
        await visit.do("u")
        assert visit.mean("theta") == pytest.approx(8 / 13)
        await visit.do("U")
        assert visit.mean("theta") == pytest.approx(4 / 13)
        await visit.do("shift+tab", "l", "l", "h", "tab")
        assert visit.mean("theta") == pytest.approx(5 / 13)
        await visit.line("revert 1")
        assert visit.mean("theta") == pytest.approx(8 / 12)
        assert coin.read_text() == COIN


@drives("save")
async def test_saving_keeps_comments_and_never_overwrites_a_lesson(coin, folder):
    async with visiting(coin) as visit:
        await visit.do("+")
        assert "coin*" in visit.text
        await visit.do("w")
        assert coin.read_text() == COIN.replace("a = 1 ", "a = 2 ")
        assert "coin*" not in visit.text
        await visit.line("open prior-fades")
        await visit.do("+", "w", "enter")
        assert "a = 2" in (folder / "my-prior-fades.toml").read_text()
        await visit.do("r")
        assert visit.run.trusted


@drives("edit replace")
async def test_a_bad_edit_keeps_the_last_result_as_stale(coin):
    async with visiting(coin) as visit:
        await visit.do("e", "end", *["backspace"] * 10, *"bta(3, 1)", "ctrl+s")
        assert "coin.toml:4:9" in visit.text
        assert visit.app.editing.editor.cursor_location == (3, 8)
        await visit.do("escape")
        assert "Stale" in visit.text
        assert "Posterior of theta: 0.667" in visit.text
        await visit.do("e", "right", *["right"] * 8, "e", "escape")
        assert "Stale" not in visit.text
        assert visit.mean("theta") == pytest.approx(10 / 14)
        await visit.do("8")
        assert re.search(r"2 +✓ +line 4: theta ~ beta\(3, 1\)", visit.text)


@drives("editor suspend")
async def test_a_terminal_that_cannot_be_lent_says_so(coin):
    async with visiting(coin) as visit:
        await visit.do("ctrl+z", "E")
        assert "cannot be lent" in visit.text


async def test_a_change_on_disk_reruns(coin, folder):
    data = folder / "flips.csv"
    data.write_text("flip\n1\n1\n0\n")
    model = (
        'data = "flips.csv"\nmodel = """\ntheta ~ beta(1, 1)\nobserve flip ~ bernoulli(theta)"""'
    )
    async with visiting(coin) as visit:
        coin.write_text(model)
        await visit.until("Posterior of theta: 0.600")
        await visit.pilot.pause(0.5)
        data.write_text("flip\n1\n1\n1\n")
        await visit.until("Posterior of theta: 0.800")
        coin.write_text("model = ")
        await visit.until("Stale")
        assert "Posterior of theta: 0.800" in visit.text


@drives("ask more expect")
async def test_questions_and_more_draws_need_no_refit(coin):
    async with visiting(coin) as visit:
        source = visit.deck.revision.source
        await visit.do("a", *"P(theta < 0.4)", "enter")
        assert f"P(theta < 0.4) = {stats.beta(8, 4).cdf(0.4):.6g}" in visit.text
        await visit.do("a", *"P(thta < 0.4)", "enter")
        assert "Did you mean" in visit.text
        before = len(visit.run.posterior.draws)
        await visit.do("m")
        assert len(visit.run.posterior.draws) == 2 * before
        assert visit.deck.revision.source is source
        await visit.line("expect E(theta) > 0.9")
        assert re.search(r"✗ .*0\.66", visit.text)


@pytest.fixture
def slow_data(folder, monkeypatch):
    """A formula's reading of line.csv lasts until this event is set."""
    rows = (f"{a},{2 * a + (-1) ** a}\n" for a in range(40))
    (folder / "line.csv").write_text("x,y\n" + "".join(rows))
    done, read_table = threading.Event(), write.read_table
    monkeypatch.setattr(write, "read_table", lambda *given: (done.wait(20), read_table(*given))[1])
    return done


async def test_keys_act_while_a_formula_reads_its_data(slow_data, folder):
    async with visiting("line.csv") as visit:
        await visit.press(*"y ~ 1", "enter")
        assert "Reading the data for y ~ 1" in visit.text
        abandoned = visit.deck.pane.errand
        await visit.press("escape", "r", *"y ~ x", "enter")
        slow_data.set()
        await asyncio.to_thread(abandoned.wait)
        await visit.settle()
        assert [path.name for path in folder.glob("*.toml")] == ["line.toml"]
        assert visit.mean("b_x") == pytest.approx(2, abs=0.05)


async def test_a_written_scenario_leaves_alone_whoever_has_moved_on(slow_data, coin):
    async with visiting("line.csv") as visit:
        await visit.press(*"y ~ x", "enter", *":open coin.toml", "enter")
        slow_data.set()
        await visit.settle()
        assert visit.deck.pane.name == "coin"
        assert "Wrote line.toml" in visit.text


async def test_a_script_waits_for_its_formula_while_keys_act(slow_data, folder):
    (folder / "fit.deck").write_text("open line.csv\nnew y ~ x\nrun\nexpect 1.9 < E(b_x) < 2.1\n")
    async with visiting() as visit:
        await visit.press(*":replay fit.deck", "enter")
        await visit.until("Reading the data for y ~ x")
        slow_data.set()
        await visit.until(lambda: visit.app.playback.player.finished)
        assert visit.app.playback.player.outcome == "Played 4 commands; 1 of 1 expectation met."


async def test_keys_act_while_a_script_is_checked(coin, folder, monkeypatch):
    (folder / "slip.deck").write_text("open coin.toml\nrun\nexpect rhat(theat) < 1.01\n")
    done, rehearse = threading.Event(), rehearsal.rehearse
    monkeypatch.setattr(rehearsal, "rehearse", lambda script: (done.wait(20), rehearse(script)))
    async with visiting() as visit:
        await visit.press(*":replay slip.deck", "enter", "?")
        assert visit.state.page == "Help"
        assert visit.app.playback.playing
        done.set()
        await visit.until("Did you mean `theta`?")
        assert not visit.app.playback.playing
        assert not any(pane.revisions for pane in visit.deck.panes)


@drives("new assess predict")
async def test_a_data_file_shows_its_columns_and_takes_a_formula(folder):
    x = np.arange(40)
    rows = (f"{a},{2 * a + (-1) ** a},{'ab'[a % 2]}\n" for a in x)
    (folder / "line.csv").write_text("x,y,side\n" + "".join(rows))
    (folder / "later.csv").write_text("x\n100\n")
    async with visiting("line.csv") as visit:
        await visit.until("40 rows, 3 columns")
        assert re.search(r"side +labels +2: a, b", visit.text)
        await visit.do(*"y ~ si", "tab")
        assert "Formula: y ~ side" in visit.text
        await visit.do("ctrl+w", "z", "enter")
        assert "no column" in visit.text
        await visit.do("backspace", "x", "enter")
        assert (folder / "line.toml").exists()
        assert visit.run.trusted
        await visit.line("set holdout=row > 30")
        await visit.line("assess holdout")
        await visit.line("predict later.csv")
        assert "see the Posterior tab" in visit.text
        await visit.line("tab posterior")
        await visit.do("pagedown", "pagedown")
        assert visit.run.predictions[0].mean[0] == pytest.approx(200, abs=3)
        assert "Predicted y in later.csv" in visit.text
        await visit.do("5")
        await visit.do("shift+tab", "shift+tab", "shift+tab")
        assert re.search(r"Holdout.*\n.*\n.* y +10 ", visit.text)


@drives("tab next-tab previous-tab enlarge zoom back variant check pair findings help")
async def test_looking_around():
    runs = [replace(made_up(), variant=name) for name in ("one", "two")]
    async with visiting(sources=[Still(*runs)]) as visit:
        await visit.do("]", "]", "]", "[")
        assert visit.deck.tab is Tab.CHAINS
        await visit.do("z")
        assert "Trace of mu" in visit.text
        assert "Ranks" not in visit.text
        await visit.do("escape", "v")
        assert "Ranks" in visit.text
        assert "▸2 two" in visit.text
        await visit.do("4")
        await visit.line("pair a[east]")
        assert "a[east] ↑ against mu →" in visit.text
        await visit.do("5", "tab", "tab", "j")
        assert "mean of y" in visit.text
        await visit.do("f")
        assert "2 left out for an empty value (lines 7–8)" in visit.text
        await visit.do("?")
        assert "Compares the spread between chains" in visit.text
        await visit.do("escape")
        assert "mean of y" in visit.text


@drives("sort find filter show top bottom page-down page-up")
async def test_the_table_of_ten_thousand_parameters():
    run = made_up(labels=[f"g{n}" for n in range(9998)], draws=20)
    run.posterior.summary.rhat[7002] = 1.3

    def chosen():
        return re.search(r"│▸(\S+)", visit.text.partition("Parameters")[2])[1]

    async with visiting(sources=[Still(run)]) as visit:
        await visit.do("/", "enter")
        assert chosen() == "a[g7000]"
        await visit.do("G")
        assert chosen() == "a[g9997]"
        await visit.do("g", "pagedown", "pageup", "j")
        assert chosen() == "mu"
        await visit.do("s", "g")
        assert chosen() == "mu"
        await visit.line("sort mean")
        await visit.do("g")
        assert chosen() == run.posterior.names[run.posterior.summary.mean.argmax()]
        await visit.do("/", *"G999", "enter")
        assert chosen().startswith("a[g999")
        assert "tau" not in visit.text.partition("Parameters")[2]
        await visit.do("escape")
        assert "of 10,000" in visit.text


@drives("line palette theme ascii redraw quit")
async def test_the_command_line_and_the_palette(coin):
    async with visiting(coin) as visit:
        await visit.do(":", *"sho", "tab", "o", "tab", "enter")
        assert "Posterior of odds" in visit.text
        await visit.do(":", "up", "ctrl+w", *"theta", "enter")
        assert "Posterior of theta" in visit.text
        await visit.line("rn")
        assert "Did you mean run?" in visit.text
        await visit.do("ctrl+p", *"light", "enter", "ctrl+l")
        assert visit.state.theme.name == "light"
        await visit.do("ctrl+p", *"stop the run")
        assert "Stop the run" not in visit.text
        await visit.do("escape")
        await visit.line("ascii")
        assert visit.text.isascii()
        await visit.press("q")
        assert visit.app.return_value == 0


@drives("export screenshot")
async def test_results_leave_as_files(coin, folder):
    async with visiting(coin) as visit:
        await visit.line("export draws.csv")
        assert "theta" in (folder / "draws.csv").read_text().partition("\n")[0]
        await visit.line("screenshot screen.svg")
        words = "".join(ElementTree.parse(folder / "screen.svg").getroot().itertext())
        assert "Posterior of theta: 0.667" in words
        await visit.line("export nowhere/draws.csv")
        assert "does not exist" in visit.text


@drives("record replay hold step faster slower")
async def test_a_recorded_visit_replays_to_the_same_digests(coin):
    async with visiting(coin) as visit:
        await visit.do("+")
        await visit.do("e", "end", "left", "backspace", "3", "escape")
        for key in "256m":
            await visit.do(key)
        await visit.line("record visit.deck")
    async with visiting() as visit:
        await visit.press(":", *"replay visit.deck", "enter", "p")
        player = visit.state.player
        await visit.until(lambda: player.position == 1)
        assert "paused" in visit.text
        await visit.press(".")
        await visit.until(lambda: player.position > 1)
        await visit.press(*">>>>>", "<")
        assert player.speed == 8
        await visit.press("p")
        await visit.until("all as recorded")
        assert sum("as recorded" in remark.text for remark in player.remarks) == 4
        assert visit.mean("theta") == pytest.approx(9 / 15)
        assert not visit.deck.pane.typed


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX sessions")
@drives("detach attach resume")
async def test_a_detached_run_goes_on_in_another_process(coin):
    coin.write_text(SLOW_COIN.replace("100000", "5000"))
    async with visiting(coin, settled=False) as visit:
        await visit.until("Sampling")
        await visit.do("D")
        assert visit.run.sampling.draws == 5000
        detached = visit.run.posterior.draws
        ((name, kept),) = kept_runs().items()
        assert not KeptRun(kept).running
        for command in ("attach", "resume"):
            await visit.line(f"{command} {name}")
            assert "The chains agree" in visit.text
            assert np.array_equal(visit.run.posterior.draws, detached)


@drives("watch")
async def test_watching_another_samplers_files(folder):
    settings = "# num_samples = 1000\n# num_warmup = 100\n# save_warmup = false\n"
    for chain in (1, 2):
        draws = np.random.default_rng(chain).normal(size=300)
        rows = "".join(f"-1,0.9,0.5,2,3,0,{1 + x * x},{x}\n" for x in draws)
        header = "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,mu\n"
        (folder / f"out_{chain}.csv").write_text(settings + header + rows)
    async with visiting() as visit:
        await visit.press(":", *"watch out_*.csv", "enter")
        await visit.until(lambda: re.search(r"Trace of mu(.|\n)*R-hat (✗ )?[01]\.\d", visit.text))
        assert "chain 1 2 " in visit.text
