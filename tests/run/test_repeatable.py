"""One seed gives the same draws, however the work is cut up."""

import numpy as np
import pytest
from written import ran, written

from bayesdeck.kernel.samplers import workers
from bayesdeck.scenarios.results.snapshot import Stage
from bayesdeck.scenarios.run.job import Job

MODEL = """mu ~ normal(0, 5)
tau ~ half_cauchy(5)
theta[school] ~ normal(mu, tau)
another ~ student_t(5, mu, tau)
observe effect ~ normal(theta[school], se)"""
METHODS = ["sampler.method=nuts", "sampler.method=metropolis", "sampler.method=tempering"]


def schools(folder, *changes):
    return written(folder, MODEL, *changes, data="schools.csv")


def assert_same(first, second):
    np.testing.assert_array_equal(first.posterior.draws, second.posterior.draws)
    assert [c.p for c in first.checks[0].checks] == [c.p for c in second.checks[0].checks]
    assert (first.findings, first.sampling.attempts) == (second.findings, second.sampling.attempts)


@pytest.mark.parametrize("method", METHODS)
def test_workers_and_pace_change_nothing(tmp_path, monkeypatch, method):
    monkeypatch.setattr(workers, "_WORTH_A_THREAD", 0)
    scenario = schools(tmp_path, method, "sampler.draws=500", "sampler.pace=4000")
    alone = ran(scenario, workers=1)
    assert_same(alone, ran(scenario, workers=2))
    assert_same(alone, ran(scenario, workers=4, paced=True))


@pytest.mark.parametrize("change", [*METHODS, "sampler.centring=centred"])
def test_an_extended_run_equals_an_unbroken_one(tmp_path, change):
    """Forced centring diverges, so that there the extension also starts again."""
    job = Job(schools(tmp_path, change, "sampler.draws=40"))
    job.run()
    extended = job.more_draws(1100).runs[0]
    whole = ran(schools(tmp_path, change, "sampler.draws=1100"))
    np.testing.assert_array_equal(extended.posterior.draws, whole.posterior.draws)


def test_neighbouring_seeds_share_no_chain(tmp_path):
    first, second = (ran(schools(tmp_path, f"sampler.seed={seed}")) for seed in (1, 2))
    ties = np.corrcoef(np.hstack([first.posterior.draws[..., 0], second.posterior.draws[..., 0]]).T)
    assert np.abs(np.triu(ties, 1)).max() < 0.2


def test_a_stop_keeps_the_draws_so_far_and_passes_no_verdict(tmp_path):
    job = Job(schools(tmp_path, "sampler.pace=3000"), paced=True)

    def stop_midway():
        sampling = job.result.runs[0].sampling
        if sampling and sampling.draws:
            job.stop()

    job.on_change = stop_midway
    (run,) = job.run().runs
    assert (run.progress.stage, run.trusted) == (Stage.STOPPED, False)
    assert 0 < len(run.posterior.draws) < 1000


def test_a_matrix_in_a_prior_rounds_alike_in_any_batch(tmp_path):
    rng = np.random.default_rng(0)
    columns = {f"z{n}": rng.normal(size=30) for n in range(9)} | {"y": rng.normal(size=30)}
    model = """Z = columns("z*")
    c[Z] ~ normal(0, 1)
    tau ~ half_normal(1)
    a[g] ~ normal(Z @ c, tau)
    observe y ~ normal(a[g], 1)"""
    changes = ("sampler.chains=1", "sampler.warmup=60", "sampler.draws=1")
    job = Job(written(tmp_path, model, *changes, g=range(30), **columns))
    job.run()
    for draws in range(2, 20):
        job.more_draws(draws)
    whole = ran(written(tmp_path, model, *changes, "sampler.draws=19", g=range(30), **columns))
    np.testing.assert_array_equal(job.result.runs[0].posterior.draws, whole.posterior.draws)
