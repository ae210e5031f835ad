"""On a real scheduler, with two worker processes on loopback."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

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
def worker(address, folder):
    """Its folder holds none of the user's files."""
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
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
    with scheduler() as address, worker(address, tmp_path_factory.mktemp("worker")):
        yield address


@pytest.fixture
def two_workers(survivor, tmp_path_factory):
    """The address, and a function that kills the second worker once it is in the midst of work."""
    with ExitStack() as stack:
        victim = stack.enter_context(worker(survivor, tmp_path_factory.mktemp("worker")))
        client = stack.enter_context(distributed.Client(survivor, set_as_default=False))
        client.wait_for_workers(2, timeout=120)

        def kill_when_busy():
            if victim.poll() is None and sum(map(bool, client.processing().values())) == 2:
                victim.kill()
                victim.wait()

        yield survivor, kill_when_busy
        assert victim.poll() is not None, "the work ended before a worker could be killed"


def documents(result):
    assert result.error is None
    return [dumps({**run_document(run), "seconds": None}) for run in result.runs]


def test_calibration_equals_a_local_study_though_a_worker_dies(two_workers, tmp_path):
    address, kill_when_busy = two_workers
    scenario = load_scenario(sites(tmp_path), ["sampler.draws=300"])
    local = CalibrationJob(scenario, 60).run()
    job = CalibrationJob(scenario, 60, scheduler=address)
    job.on_change = lambda: job.result.runs[0].progress.done and kill_when_busy()
    assert documents(job.run()) == documents(local)
    assert job.result.runs[0].calibration.done == 60


def test_variants_equal_local_ones_though_a_worker_dies(two_workers, tmp_path):
    address, kill_when_busy = two_workers
    scenario = load_scenario(sites(tmp_path, SWEEP))
    local, job = Job(scenario), ClusterJob(scenario, address)
    job.on_change = kill_when_busy
    assert documents(job.run()) == documents(local.run())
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
