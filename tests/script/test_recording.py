import threading

import pytest
from command_line import bayesdeck, sites

from bayesdeck.scenarios.errors import InputError
from bayesdeck.tui.commands import Deck, parse_command
from bayesdeck.tui.script.digests import result_digest
from bayesdeck.tui.script.player import Player
from bayesdeck.tui.script.read import parse_script
from bayesdeck.tui.script.recorder import Recorder


class Visit:
    def __init__(self, folder):
        sites(folder)
        self.deck, self.script = Deck(folder), folder / "visit.deck"
        self.recorder = Recorder(self.deck)
        self.digests = []

    def give(self, *lines):
        for line in lines:
            self.deck.perform(parse_command(line))

    def finish(self, *lines):
        self.give(*lines)
        self.deck.wait()
        self.digests.append(result_digest(self.deck.revision.result))

    def replayed(self):
        self.recorder.save(self.script)
        outcome = bayesdeck("replay", self.script, "--headless")
        assert outcome.status == 0, outcome.err
        return outcome.out

    def assert_replays(self):
        report = self.replayed()
        said = [line[-17:-1] for line in report.splitlines() if "is as recorded" in line]
        assert said == self.digests
        assert report.endswith("all as recorded.\n")


@pytest.fixture
def visit(tmp_path):
    return Visit(tmp_path)


def test_a_visit_that_edits_turns_pauses_and_extends_replays_exactly(visit):
    visit.finish("open sites.toml", "run", "pause", "pause")
    visit.finish("increase", "run")
    visit.finish('replace 5 "sigma ~ half_normal(0.5)"', "run", "tab chains")
    visit.finish("more 1300")
    visit.finish("undo", "undo", "redo", "run")
    visit.finish("open placenta-previa", "run")
    visit.deck.choose(visit.deck.panes[0])
    visit.finish("revert 3", "set title=Run #3", "run")
    assert len(set(visit.digests)) == 5
    visit.assert_replays()
    lines = visit.script.read_text().splitlines()
    assert {"open sites.toml", "pause", "more 1300", "undo", "open placenta-previa"} <= set(lines)
    assert bayesdeck("replay", visit.recorder.close(), "--headless").status == 0


def test_what_was_stopped_or_failed_is_left_out(visit):
    visit.give("open sites.toml", "set sampler.draws=1000000", "run", "pause", "stop")
    visit.finish("undo", "run")
    visit.give("ask E(typo)")
    with pytest.raises(InputError):
        visit.deck.wait()
    visit.finish("ask E(mu)", "more")
    visit.assert_replays()
    lines = visit.script.read_text().splitlines()
    assert {"# run  (not finished)", "# ask E(typo)  (not finished)", "ask E(mu)"} <= set(lines)


def test_a_file_saved_or_edited_during_the_visit_replays_as_it_was(visit, tmp_path):
    file = tmp_path / "sites.toml"
    visit.finish("open sites.toml", "run")
    visit.finish("set values.prior_sd=1", "run", "save")
    file.write_text("# Now\n" + file.read_text().replace("half_normal(2)", "half_normal(3)"))
    visit.deck.pane.reload()
    visit.finish("run")
    edited = file.read_text()
    visit.assert_replays()
    assert file.read_text() == edited


@pytest.mark.parametrize(
    ("name", "addition", "told"),
    [
        ("sites.csv", "North,3\n", "The data differ"),
        ("sites.toml", "[sampler]\nseed = 2\n", "The scenario's text differs"),
    ],
)
def test_a_replay_says_what_differs(visit, tmp_path, name, addition, told):
    visit.finish("open sites.toml", "run")
    visit.recorder.save(visit.script)
    with (tmp_path / name).open("a") as file:
        file.write(addition)
    report = bayesdeck("replay", visit.script, "--headless").out
    assert told in report
    assert "The result differs" in report
    assert "2 differences from the recording" in report


def test_a_visit_with_no_run_leaves_no_file(visit):
    visit.give("open sites.toml", "tab model")
    assert visit.recorder.close() is None


def test_a_watched_script_pauses_and_steps(tmp_path):
    script = parse_script("say One\nwait 600\nsay Two\nwait 600\nsay Three", tmp_path / "a.deck")
    player = Player(script, Deck(tmp_path), watched=True)
    waiting = {2: threading.Event(), 4: threading.Event()}
    player.on_change = lambda: player.position in waiting and waiting[player.position].set()
    thread = threading.Thread(target=player.play_to_end, daemon=True)
    thread.start()
    assert waiting[2].wait(60)
    player.step()
    assert waiting[4].wait(60)
    assert (player.caption, player.paused, player.finished) == ("Two", True, False)
    player.stop()
    thread.join(60)
    assert (player.caption, player.outcome) == ("Two", "Played 4 of 5 commands.")
