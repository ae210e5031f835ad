import re
import signal

import pytest
from command_line import bayesdeck, sites

from bayesdeck.scenarios.run.job import Job
from bayesdeck.tui.script.read import without_comment


@pytest.fixture
def replay(tmp_path):
    sites(tmp_path)

    def play(*lines, options=()):
        (tmp_path / "test.deck").write_text("\n".join(lines), encoding="utf-8")
        return bayesdeck("replay", tmp_path / "test.deck", "--headless", *options)

    return play


def test_a_script_changes_runs_tests_and_exports(replay, tmp_path):
    outcome = replay(
        "# A comment",
        "open sites.toml",
        "set values.prior_sd=0.1  # tight",
        "run",
        "expect rhat(mu) < 1.01",
        "expect 0.5 < P(mu > 0) <= 1 and abs(mean(mu)) < 0.3",
        "export sites.nc",
        "screenshot sites.svg",
    )
    assert outcome.status == 0
    assert "2 of 2 expectations met" in outcome.out
    assert (tmp_path / "sites.nc").read_bytes().startswith(b"\x89HDF")
    assert "sigma" in (tmp_path / "sites.svg").read_text(encoding="utf-8")
    assert "prior_sd = 5" in (tmp_path / "sites.toml").read_text()


def test_a_script_waits_for_its_formula(replay):
    assert replay("open sites.csv", "new y ~ 1", "run", "expect trusted").status == 0
    outcome = replay("open sites.csv", "new y ~ height", "run")
    assert outcome.status == 2
    assert re.search(r"test.deck:2: .*no column `height`", outcome.err)


def test_a_report_tells_of_its_revisions(replay, tmp_path):
    replay("open sites.toml", "run", "set values.prior_sd=0.5", "run", "export sites.html")
    revisions = (tmp_path / "sites.html").read_text(encoding="utf-8").partition("Revisions")[2]
    assert "- prior_sd = 5\n+ prior_sd = 0.5" in revisions
    assert revisions.count("<td>sigma</td>") == 2


def test_a_failure_gives_its_line_its_value_and_3(replay):
    lines = ["open sites.toml", "run", "", "expect mean(sigma) > 50", "expect trusted"]
    outcome = replay(*lines)
    found = re.search(r"test.deck:4: Expected .* but found mean\(sigma\) = ([\d.]+)\.", outcome.out)
    in_json = replay(*lines, options=["--json"])
    assert (outcome.status, in_json.status, in_json.json["passed"]) == (3, 3, False)
    assert float(found[1]) == pytest.approx(in_json.run["parameters"]["sigma"]["mean"], rel=1e-5)
    assert "1 of 2 expectations met" in outcome.out


CONDITIONS = {
    'rhat(a) < 1.01 and ess_bulk(a["Lac Qui Parle"]) > 400': True,
    "mean(a[North]) < mean(a[Éze])": True,
    "mean(a) > mean(mu)": False,
    "max(mean(a)) > mean(mu) > min(mean(a))": True,
    "abs(E(mu) - mean(mu)) < 1e-9 and abs(SD(mu) - sd(mu)) < 1e-3": True,
    "abs(Q(mu, 0.5) - median(mu)) < 1e-3": True,
    "0 < P(a == max(a)) < 1": False,
    "2 < mean(y) < 4": True,
    'method == "nuts" and draws == 1000 and rows == 40 and divergences == 0': True,
    'method != "nuts" or not trusted': False,
    '0 < p_value(max) < 1 and not flagged("sd") and not finding("rhat")': True,
    "-mean(mu) ** 2 < 0": True,
    "1 < acceptance < 2": False,
    "mode(mu) > 0": False,
    "not mode(mu) > 0": False,
}


def test_conditions(replay):
    lines = [f"expect {condition}" for condition in CONDITIONS]
    remarks = replay("open sites.toml", "run", *lines, options=["--json"]).json["remarks"]
    assert dict(zip(CONDITIONS, (r["passed"] for r in remarks), strict=True)) == CONDITIONS


def test_a_condition_must_hold_in_every_variant_unless_it_names_one(replay):
    outcome = replay(
        "open placenta-previa",
        "run",
        "expect P(theta < usual) > 0.99",
        'expect P(theta < usual) > 0.99 for "all the births"',
    )
    assert "= 0.817964 for a tenth of them" in outcome.out
    assert "1 of 2 expectations met" in outcome.out


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ([], 3),
        (["expect draws == 20"], 3),
        (["expect not trusted"], 0),
        (["more 1000"], 0),
        (["export early.csv", "undo", "run"], 3),
    ],
)
def test_an_untrusted_run_fails_a_script_unless_it_was_expected(replay, ending, status):
    assert replay("open sites.toml", "set sampler.draws=20", "run", *ending).status == status


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("rnu", "Did you mean run?"),
        ("open absent.toml", "absent.toml"),
        ("set values.prior_ds=1", "prior_sd"),
        ("expect rhat(mu)", "not a condition"),
        ("expect 1 < 2", "tests nothing"),
        ("expect rhatt(mu) < 1.01", "`rhat`"),
        ("expect rhat(mue) < 1.01", "`mu`"),
        ("expect rhat(a[Nort]) < 1.01", "a[North]"),
        ("expect mean(mue) < 1", "`mu`"),
        ("expect P(mue > 0) > 0.5", "mue"),
        ("expect mu > 0", "mu"),
        ('expect trusted for "other"', "no variant"),
        ('expect rhat(mu) < "1.01"', "Text"),
        ("ask E(typo)", "typo"),
        ("export sites.csv", "input of the run"),
        ("export absent/fit.nc", "folder"),
        ("predict absent.csv", "absent.csv"),
        ("editor", "another program"),
        ("detach", "another program"),
        ("!touch made", "another program"),
        ("edit", "needs a person"),
        ("wait forever", "seconds"),
        ("recorded result none", "digest"),
    ],
)
def test_a_slip_is_found_before_anything_runs(replay, tmp_path, line, told):
    outcome = replay("open sites.toml", "run", "export first.csv", line)
    assert (outcome.status, outcome.out) == (2, "")
    assert "test.deck:4: " in outcome.err
    assert told in outcome.err
    assert not (tmp_path / "first.csv").exists()


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        ([], "no command"),
        (["run"], "No scenario is open"),
        (["open sites.toml", "expect trusted"], "Put `run` before"),
        (["open sites.toml", 'replace 5 "sigma ~ half_norml(2)"', "run"], "sites.toml:5:9"),
    ],
)
def test_commands_out_of_order_and_bad_models_are_refused(replay, lines, told):
    outcome = replay(*lines)
    assert (outcome.status, outcome.out) == (2, "")
    assert told in outcome.err


def test_a_signal_ends_the_script_and_not_just_its_run(replay, tmp_path, monkeypatch):
    def interrupted(job):
        signal.raise_signal(signal.SIGTERM)
        job.breathe(60)

    monkeypatch.setattr(Job, "run", interrupted)
    outcome = replay("open sites.toml", "run", "screenshot after.svg")
    assert (outcome.status, outcome.out) == (128 + signal.SIGTERM, "")
    assert not (tmp_path / "after.svg").exists()


def test_a_script_as_windows_saves_it(tmp_path):
    text = "\ufeffopen placenta-previa\r\n\t:run \r\n\r\nexpect\ttrusted\r\n"
    (tmp_path / "test.deck").write_bytes(text.encode())
    assert "1 of 1 expectation met" in bayesdeck("replay", tmp_path / "test.deck").out


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("run # it", "run"),
        ('set title="Run #3" # it', 'set title="Run #3"'),
        ("open plot#3.toml", "open plot#3.toml"),
        ("say It's done # isn't it", "say It's done"),
        (r'replace 3 "a \" # b"', r'replace 3 "a \" # b"'),
    ],
)
def test_a_comment_starts_outside_quotes(line, kept):
    assert without_comment(line) == kept


def test_the_tour_tells_the_truth():
    outcome = bayesdeck("replay", "tour", "--headless")
    assert outcome.status == 0, outcome.out + outcome.err
    assert outcome.out.count("✓") > 10
