import errno
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from command_line import PROGRAM, bayesdeck, sites

from bayesdeck.scenarios.assessment.calibration.study import Study
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.kept import keeper, lock, series
from bayesdeck.scenarios.kept.folder import KeptRun
from bayesdeck.scenarios.kept.job import start_kept
from bayesdeck.scenarios.kept.resume import resume_kept
from bayesdeck.scenarios.results.snapshot import Stage
from bayesdeck.scenarios.run.job import Job

# Long enough to be caught at work.
LONG = ["--set", "sampler.draws=1000000", "--set", "checks=[]", "--workers", "1"]


def unbroken(file, *changes):
    return Job(load_scenario(file, changes)).run().runs


def assert_same(runs, expected):
    for run, other in zip(runs, expected, strict=True):
        assert run.posterior.draws.tobytes() == other.posterior.draws.tobytes()
        assert run.posterior.warmup.tobytes() == other.posterior.warmup.tobytes()
        assert run.asks == other.asks
        assert [c.p for o in run.checks for c in o.checks] == [
            c.p for o in other.checks for c in o.checks
        ]
        assert run.trusted == other.trusted


def until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def kept_draws(folder):
    if not (folder / "run.json").exists():
        return 0
    posterior = KeptRun(folder).snapshot(0).posterior
    return len(posterior.draws) if posterior else 0


def test_twenty_kills_each_resume_to_the_unbroken_run(tmp_path):
    file = sites(tmp_path, "[sampler]\ndraws = 500\nwarmup = 400\n")
    expected = unbroken(file)
    killer = [sys.executable, Path(__file__).with_name("killer.py"), file, tmp_path]
    operations = int(subprocess.check_output([*killer, "0"]))
    moments = np.random.default_rng(6).choice(np.arange(1, operations), 20, replace=False)
    assert not subprocess.check_output([*killer, *map(str, moments)])
    stages = set()
    for moment in moments:
        folder = tmp_path / str(moment)
        stages.add(KeptRun(folder).snapshot(0).progress.stage)
        for path in folder.glob("run-1/*.npy"):
            assert not path.stat().st_size or np.load(path).ndim > 1
        assert_same(resume_kept(folder).run().runs, expected)
        assert_same(KeptRun(folder).result().runs, expected)
        np.testing.assert_array_equal(
            np.load(folder / "run-1/draws.npy"), expected[0].posterior.draws
        )
    assert {Stage.WARMING, Stage.SAMPLING} <= stages


@pytest.mark.parametrize("method", ["nuts", "metropolis", "tempering"])
def test_extending_gives_the_draws_of_a_longer_run(tmp_path, method):
    file = sites(tmp_path, f'[sampler]\nmethod = "{method}"\nwarmup = 200\nchains = 2\n')
    bayesdeck("run", file, "--set", "sampler.draws=200", "--out", tmp_path / "kept")
    (tmp_path / "sites.csv").rename(tmp_path / "moved.csv")
    extended = bayesdeck("resume", tmp_path / "kept", "--draws", 500, "--workers", 2, "--json")
    assert extended.run["sampler"]["draws"] == 500
    (tmp_path / "moved.csv").rename(tmp_path / "sites.csv")
    assert_same(KeptRun(tmp_path / "kept").result().runs, unbroken(file, "sampler.draws=500"))


def test_a_change_point_is_extended_alike(tmp_path):
    file = tmp_path / "change.toml"
    file.write_text(
        'model = """\ns ~ uniform(0, 3)\nm ~ normal(0, 2)\nobserve 2 ~ normal(m * (s > 1), 1)\n"""'
    )
    bayesdeck("run", file, "--set", "sampler.draws=200", "--out", tmp_path / "kept")
    assert (
        bayesdeck("resume", tmp_path / "kept", "--draws", 500, "--json").run["method"]
        == "tempering"
    )
    assert_same(KeptRun(tmp_path / "kept").result().runs, unbroken(file, "sampler.draws=500"))


def test_variants_stopped_midway_resume(tmp_path):
    file = sites(tmp_path, "[sampler]\ndraws = 300\n[sweep]\nvalues.prior_sd = [1, 9]\n")
    job = start_kept(load_scenario(file), tmp_path / "kept")
    job.on_change = lambda: any(run.posterior for run in job.result.runs) and job.stop()
    assert {run.progress.stage for run in job.run().runs} == {Stage.STOPPED}
    looked = bayesdeck("attach", tmp_path / "kept", "--json")
    assert (looked.status, looked.run["findings"][0]["code"]) == (3, "interrupted")
    assert_same(resume_kept(tmp_path / "kept").run().runs, unbroken(file))


def test_a_study_goes_on_from_its_last_simulation(tmp_path, monkeypatch):
    out, simulated, trial = tmp_path / "kept", [], Study.trial
    whole = bayesdeck("calibrate", "coverage", "--reps", 30, "--json").json["runs"]
    job = start_kept(load_scenario("coverage", ["calibration.reps=20"]), out, workers=1)

    def counted(study, number, *rest):
        simulated.append(number)
        if len(simulated) == 100:
            job.stop()
        return trial(study, number, *rest)

    monkeypatch.setattr(Study, "trial", counted)
    done = sum(run.calibration.done for run in job.run().runs)
    assert 90 < done <= 100
    before = len(simulated)
    resumed = bayesdeck("resume", out, "--reps", 30, "--json").json["runs"]
    assert len(simulated) - before == 9 * 30 - done
    assert [run["calibration"] for run in resumed] == [run["calibration"] for run in whole]
    assert "already has 30" in bayesdeck("resume", out, "--reps", 10).err


def test_a_resumed_run_keeps_its_assessments_and_its_changes(tmp_path):
    out = tmp_path / "kept"
    bayesdeck("run", sites(tmp_path), "--set", "values.prior_sd=0.1", "--full", "--out", out)
    run = bayesdeck("resume", out, "--set", 'ask=["E(sigma)"]', "--json").run
    assert run["loo"]["elpd"] < 0
    assert abs(run["parameters"]["mu"]["mean"]) < 0.3
    assert list(run["asks"]) == ["E(sigma)"]
    assert load_scenario(out / "scenario.toml").values["prior_sd"] == 0.1


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGINT])
def test_a_signal_leaves_a_run_that_goes_on_exactly(tmp_path, ending):
    file, out = sites(tmp_path), tmp_path / "kept"
    process = subprocess.Popen(
        [*PROGRAM, "run", file, *LONG, "--out", out],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    )
    try:
        until(lambda: kept_draws(out))
        second = bayesdeck("resume", out)
        process.send_signal(ending)
        printed, told = process.communicate()
    finally:
        process.kill()
    assert (second.status, second.out) == (2, "")
    assert "Another process is running this" in second.err
    assert (process.returncode, printed) == (128 + ending, b"")
    assert b"bayesdeck resume" in told
    draws = kept_draws(out) + 100
    assert bayesdeck("resume", out, "--draws", draws).status == 0
    expected = unbroken(file, f"sampler.draws={draws}", "checks=[]")
    assert_same(KeptRun(out).result().runs, expected)


def test_a_detached_run_goes_on_and_attach_waits_for_it(tmp_path):
    file = sites(tmp_path)
    started = bayesdeck("run", file, "--detach", "--export", tmp_path / "draws.csv")
    folder = Path(started.out.strip())
    assert started.status == 0
    assert bayesdeck("attach", "sites", "--json").run["trusted"]
    assert_same(KeptRun(folder).result().runs, unbroken(file))
    assert "The chains agree" in (folder / "log.txt").read_text()
    assert (tmp_path / "draws.csv").exists()


def test_a_detached_run_can_be_stopped_and_deleted(tmp_path):
    folder = Path(bayesdeck("run", sites(tmp_path), *LONG, "--detach").out.strip())
    try:
        assert bayesdeck("runs", "--json").run["state"] == "running"
        assert bayesdeck("runs", "--delete", "sites").status == 2
    finally:
        assert bayesdeck("runs", "--stop", "sites").status == 0
        until(lambda: not lock.is_held(folder))
    listed = bayesdeck("runs", "--json").run
    assert (listed["state"], listed["bytes"]) == ("interrupted", KeptRun(folder).size)
    (folder / "notes.txt").write_text("mine")
    assert bayesdeck("runs", "--delete", "sites", "--json").json["runs"] == []
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


def test_a_full_disk_damages_nothing(tmp_path):
    """A limit on a file's size fails a write half way, as a full disk does."""
    file, out = sites(tmp_path), tmp_path / "kept"
    bayesdeck("run", file, "--set", "sampler.draws=1000", "--out", out)
    before = KeptRun(out).snapshot(0).posterior.draws.copy()
    room = max(path.stat().st_size for path in out.rglob("*")) + 1001
    full = subprocess.run(
        [*PROGRAM, "resume", out, "--draws", "3000"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (full.returncode, full.stdout) == (2, b"")
    assert b"What was kept is whole" in full.stderr
    np.testing.assert_array_equal(np.load(out / "run-1/draws.npy")[:1000], before)
    assert bayesdeck("resume", out).status == 0
    assert_same(KeptRun(out).result().runs, unbroken(file, "sampler.draws=3000"))


def test_a_run_that_nobody_asked_to_keep_outlives_a_full_disk(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("bayesdeck.scenarios.kept.job.WORTH_KEEPING", 0)
    monkeypatch.setattr(series, "append", fail)
    outcome = bayesdeck("run", sites(tmp_path), "--json")
    assert outcome.run["trusted"]
    assert "not kept to its end" in outcome.err


def test_only_a_long_run_is_kept_unasked(tmp_path, monkeypatch):
    file = sites(tmp_path)
    monkeypatch.setattr("bayesdeck.scenarios.kept.job.WORTH_KEEPING", 1e9)
    assert bayesdeck("run", file, "--json").json["folder"] is None
    monkeypatch.setattr("bayesdeck.scenarios.kept.job.WORTH_KEEPING", 0)
    assert bayesdeck("run", file, "--set", "where=typo > 1").status == 2
    assert bayesdeck("runs", "--json").json["runs"] == []
    folder = Path(bayesdeck("run", file, "--json").json["folder"])
    assert bayesdeck("runs", "--json").run["folder"] == str(folder.resolve())
    assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")])


def test_runs_share_one_copy_of_large_data(tmp_path, monkeypatch):
    monkeypatch.setattr(keeper, "_MOST_BYTES_HELD", 0)
    file, copies = sites(tmp_path), []
    for edit in ("", "", "North,9\n"):
        with (tmp_path / "sites.csv").open("a") as data:
            data.write(edit)
        copies.append(Path(bayesdeck("run", file, "--json").json["folder"], "sites.csv"))
    assert copies[0].samefile(copies[1])
    assert not copies[0].samefile(tmp_path / "sites.csv")
    assert copies[2].read_bytes() == (tmp_path / "sites.csv").read_bytes() != copies[0].read_bytes()


def test_what_would_not_give_the_same_draws_is_refused(tmp_path):
    file, out = sites(tmp_path), tmp_path / "kept"
    bayesdeck("run", file, "--out", out)
    before = (out / "run-1/draws.npy").read_bytes()

    def refusal(*words):
        outcome = bayesdeck(*words)
        assert (outcome.status, outcome.out) == (2, "")
        return outcome.err

    assert "holds another run" in refusal("run", file, "--out", out)
    assert "not empty" in refusal("run", file, "--out", tmp_path)
    assert "sampler.seed" in refusal("resume", out, "--set", "sampler.seed=2")
    assert "already has 1,000" in refusal("resume", out, "--draws", 10)
    assert "typo" in refusal("resume", out, "--set", 'ask=["E(typo)"]')
    manifest = (out / "run.json").read_text()
    (out / "run.json").write_text(json.dumps({**json.loads(manifest), "kernel": "other"}))
    assert "For a fresh run: bayesdeck run" in refusal("resume", out, "--draws", 2000)
    assert bayesdeck("attach", out).status == 0
    (out / "run.json").write_text(json.dumps({**json.loads(manifest), "format": 2}))
    assert "later bayesdeck" in refusal("attach", out)
    (out / "run.json").write_text(manifest)
    (out / "sites.csv").chmod(0o600)
    (out / "sites.csv").write_text("site,y\nNorth,1\n")
    assert "not as the run left it" in refusal("resume", out, "--draws", 2000)
    assert (out / "run-1/draws.npy").read_bytes() == before
    (out / "run-1/checkpoint.npz").write_bytes(b"PK")
    assert "cannot be read" in refusal("attach", out)
    assert bayesdeck("runs", "--json").run["state"] == "unreadable"
