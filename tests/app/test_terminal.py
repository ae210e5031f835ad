"""The real program in a pseudo-terminal."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest
from app_driver import COIN, SLOW_COIN
from terminal import Terminal

from bayesdeck.tui.app.pacing import Backlog, Pacer

CRASHING = """
from bayesdeck.tui.app import layout
from bayesdeck.tui.cli.main import main
layout.help_page = lambda config: 1 / 0
main()
"""
# The signal comes while the screen's thread holds the lock of Textual's queue of output.
STOPPED_IN_A_WRITE = """
import signal
from bayesdeck.tui.app.application import DeckApp
from bayesdeck.tui.cli.main import main
def redraw(app):
    with app._driver._writer_thread._queue.mutex:
        signal.raise_signal(signal.SIGTSTP)
DeckApp.action_redraw = redraw
main()
"""
FIRST_SCREEN = """
import sys
from bayesdeck.tui.app.main import make_app
from bayesdeck.tui.app.painting import paint
state = make_app().state
state.deck.choose(state.deck.panes[0])
paint(state)
print("loaded:", sorted({"numba", "scipy", "polars", "plotext"} & set(sys.modules)))
"""


@pytest.mark.parametrize(("keys", "status"), [("q", 0), ("\x03", 0), (signal.SIGTERM, 143)])
def test_leaving_gives_the_terminal_back(keys, status):
    with Terminal() as terminal:
        terminal.until("q quit")
        assert not terminal.usable
        terminal.send(keys) if isinstance(keys, str) else terminal.process.send_signal(keys)
        assert terminal.finish() == status
        assert terminal.usable


def test_a_crash_gives_the_terminal_back_and_keeps_the_typing(coin):
    with Terminal(coin, program=(sys.executable, "-c", CRASHING)) as terminal:
        terminal.until("Posterior of theta")
        terminal.send("e# Mine.\r\x13\x1b[27u?")
        assert terminal.finish() == 1
        assert terminal.usable
        assert b"ZeroDivisionError" in terminal.output
    (draft,) = Path(os.environ["BAYESDECK_STATE"]).glob("drafts/*.toml")
    assert "# Mine." in draft.read_text()


def test_the_first_screen_waits_for_no_slow_import():
    with Terminal(program=(sys.executable, "-c", FIRST_SCREEN)) as terminal:
        assert terminal.finish() == 0
        assert "loaded: []" in terminal.text


def test_the_persons_own_editor_and_then_silence(coin, folder):
    (folder / "edit.py").write_text(
        "import os, pathlib, sys\nos.kill(os.getppid(), 2)\np = pathlib.Path(sys.argv[1])\n"
        "p.write_text(p.read_text().replace('heads = 7', 'heads = 1'))"
    )
    with Terminal(coin, env={"EDITOR": f"{sys.executable} edit.py", "NO_COLOR": "1"}) as terminal:
        terminal.until("Posterior of theta: 0.667")
        terminal.send("E")
        terminal.until("Posterior of theta: 0.167")
        assert coin.read_text() == COIN.replace("heads = 7", "heads = 1")
        while terminal.watch(0.5):
            pass
        assert terminal.watch(1) == 0
        assert not re.search(rb"\[([0-9;]*;)?[349][0-8](;[0-9;]*)?m", terminal.output)


@pytest.mark.parametrize("keys", ["\x1a", ":redraw\r"], ids=["by key", "during a write"])
def test_the_screen_is_drawn_again_after_a_suspension(keys):
    with Terminal(program=(sys.executable, "-c", STOPPED_IN_A_WRITE)) as terminal:
        terminal.until("q quit")
        terminal.send(keys)
        pid = terminal.process.pid
        terminal.until(lambda _: os.waitpid(pid, os.WUNTRACED | os.WNOHANG)[0], seconds=30)
        terminal.watch(0.2)
        assert terminal.usable
        terminal.screen.reset()
        terminal.process.send_signal(signal.SIGCONT)
        terminal.until("q quit", seconds=30)


@pytest.mark.parametrize("stop", [signal.SIGTSTP, signal.SIGSTOP])
def test_the_app_comes_back_however_soon_it_is_continued(stop):
    with Terminal() as terminal:
        terminal.until("q quit")
        terminal.process.send_signal(stop)
        time.sleep(0.03)
        terminal.screen.reset()
        terminal.process.send_signal(signal.SIGCONT)
        terminal.until("q quit", seconds=30)
        terminal.watch(1)
        terminal.send("q")
        terminal.until(lambda _: terminal.process.poll() is not None, seconds=30)
        assert terminal.finish() == 0
        assert terminal.usable


def test_a_script_is_played_and_judged(coin, folder):
    (folder / "test.deck").write_text("open coin.toml\nrun\nexpect E(theta) > 0.9\nquit\n")
    with Terminal("replay", "test.deck") as terminal:
        assert terminal.finish() == 3
        assert b"test.deck:3" in terminal.output.rpartition(b"?1049l")[2]


def test_quitting_waits_for_an_export(coin, folder):
    with Terminal(coin) as terminal:
        terminal.until("Posterior of theta")
        terminal.send(":export coin.nc\rq")
        assert terminal.finish() == 0
    assert (folder / "coin.nc").read_bytes().startswith(b"\x89HDF")


def test_a_hang_up_keeps_the_run(coin):
    coin.write_text(SLOW_COIN.replace("pace = 200", "").replace("100000", "20000000"))
    with Terminal(coin, env={"TERM": "xterm"}) as terminal:
        terminal.until(lambda _: list(Path(os.environ["BAYESDECK_STATE"]).glob("runs/*/*")))
        terminal.process.send_signal(signal.SIGHUP)
        assert terminal.finish() == 129
        assert b"bayesdeck resume coin-" in terminal.output
        assert b"38;5;" not in terminal.output


def test_frames_keep_to_their_bandwidth():
    pacer, now, sent = Pacer(24_000), 0.0, 0
    while now < 60:
        pacer.spent(now, 9000, 0.001)
        now, sent = now + pacer.wait(now), sent + 9000
    assert sent / now == pytest.approx(24_000)


def test_only_a_terminal_that_answers_is_waited_for():
    backlog = Backlog()
    assert [backlog.sent(0, 9000) for _ in range(3)] == [True, False, False]
    assert not backlog.full(0)
    backlog.answered()
    assert backlog.sent(0, 9000)
    assert backlog.full(0)
    backlog.answered()
    assert not backlog.full(0)
