"""On a real scheduler, with two worker processes on loopback."""

import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from command_line import bayesdeck, sites

from bayesdeck.scenarios.assessment.calibration import CalibrationJob
from bayesdeck.scenarios.cluster import connection
from bayesdeck.scenarios.cluster.job import ClusterJob
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.results.json import dumps, run_document
from bayesdeck.scenarios.results.snapshot import Stage
from bayesdeck.scenarios.run.job import Job

distributed = pytest.importorskip("distributed")
SWEEP = "\n[sweep]\nvalues.prior_sd = [0.5, 1, 2, 3, 5, 8]\n"


@contextmanager
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, processes=False, **options) as cluster:
        yield cluster.scheduler_address


@contextmanager
def worker(address, folder, name):
    """Its folder holds none of the user's files."""
    command = [
        sys.executable,
        "-m",
        "distributed.cli.dask_worker",
        address,
        "--no-nanny",
        f"--name={name}",
    ]
    command += [
        "--nthreads=1",
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
    ]
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def survivor(tmp_path_factory):
    with scheduler() as address, worker(address, tmp_path_factory.mktemp("worker"), "survivor"):
        yield address


@contextmanager
def losing_a_worker(address, folder):
    """A second worker joins, and is killed at work once any worker has finished a task."""
    ended = threading.Event()
    with (
        worker(address, folder, "victim") as victim,
        distributed.Client(address, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=120)

        def kill_midway():
            seen = set()
            while not ended.wait(0.005):
                now = {key for keys in client.processing().values() for key in keys}
                seen |= {key for key in now if "parcel" not in key}
                if seen - now and any(client.processing(["victim"]).values()):
                    return victim.kill()

        killer = threading.Thread(target=kill_midway)
        killer.start()
        try:
            yield
        finally:
            ended.set()
            killer.join()
        assert victim.wait(timeout=10) == -signal.SIGKILL


def documents(result):
    assert result.error is None
    return [dumps({**run_document(run), "seconds": None}) for run in result.runs]


def test_calibration_equals_a_local_study_though_a_worker_dies(
    survivor, tmp_path, tmp_path_factory
):
    scenario = load_scenario(sites(tmp_path), ["sampler.draws=300"])
    local = CalibrationJob(scenario, 60).run()
    job = CalibrationJob(scenario, 60, scheduler=survivor)
    with losing_a_worker(survivor, tmp_path_factory.mktemp("worker")):
        job.run()
    assert documents(job.result) == documents(local)
    assert job.result.runs[0].calibration.done == 60


def test_variants_equal_local_ones_though_a_worker_dies(survivor, tmp_path, tmp_path_factory):
    scenario = load_scenario(sites(tmp_path, SWEEP))
    local, job = Job(scenario), ClusterJob(scenario, survivor)
    with losing_a_worker(survivor, tmp_path_factory.mktemp("worker")):
        job.run()
    assert documents(job.result) == documents(local.run())
    for here, away in zip(local.fits, job.fits, strict=True):
        assert (here.draws.values == away.draws.values).all()
    assert documents(job.more_draws()) == documents(local.more_draws())


def test_the_command_line_sends_variants_to_the_workers(survivor, tmp_path, monkeypatch):
    path = sites(tmp_path, "\n[sweep]\nvalues.prior_sd = [1, 2]\n")
    local = bayesdeck("run", path, "--json", "--full").json["runs"]
    # This process can no longer take a step of a chain.
    monkeypatch.delattr("bayesdeck.kernel.samplers.chains.Chains.advance")
    away = bayesdeck("run", path, "--json", "--full", "--scheduler", survivor).json["runs"]
    assert [run | {"seconds": 0} for run in away] == [run | {"seconds": 0} for run in local]


@pytest.mark.parametrize("kind", [ClusterJob, CalibrationJob])
def test_a_job_with_no_workers_says_so_and_can_be_stopped(tmp_path, kind):
    with scheduler() as address:
        job = kind(load_scenario(sites(tmp_path)), scheduler=address)
        job.on_change = lambda: "waiting for a" in job.result.runs[0].progress.note and job.stop()
        assert job.run().runs[0].progress.stage is Stage.STOPPED


def test_a_scheduler_that_has_gone_is_bad_input(tmp_path, monkeypatch):
    with scheduler() as address:
        pass
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.3)
    outcome = bayesdeck("calibrate", sites(tmp_path), "--reps", 5, "--scheduler", address)
    assert (outcome.status, outcome.out) == (2, "")
    assert f"Cannot reach a Dask scheduler at {address}" in outcome.err
