import pytest
from scipy import stats
from written import finding, written

from bayesdeck.kernel.samplers.chains import NutsChains
from bayesdeck.scenarios.assessment.calibration import CalibrationJob
from bayesdeck.scenarios.files.load import load_scenario

RATE = "p ~ beta(2, 8)\nobserve y ~ binomial(20, p)"


def studied(scenario, reps, **options):
    result = CalibrationJob(scenario, reps, **options).run()
    if result.error:
        raise result.error
    return result.runs


@pytest.fixture
def schools():
    return load_scenario("eight-schools", ["sampler.draws=500"]).runs[0]


def test_nuts_is_calibrated_on_a_hierarchical_model(schools):
    (run,) = studied(schools, 150)
    assert run.trusted and run.method == "nuts" and len(run.calibration.parameters) == 10
    for covered in run.calibration.parameters:
        assert not covered.flagged and covered.ranks.sum() == 150
        assert covered.coverage == pytest.approx(0.95, abs=4 * (0.95 * 0.05 / 150) ** 0.5)
        assert covered.se == pytest.approx((covered.coverage * (1 - covered.coverage) / 150) ** 0.5)


def test_a_sampler_that_mixes_well_on_the_wrong_target_is_caught(schools, monkeypatch):
    run_chain = NutsChains.run_chain

    def shrunk(self, chain, wanted, draws, records):
        run_chain(self, chain, wanted, draws, records)
        draws *= 0.7

    monkeypatch.setattr(NutsChains, "run_chain", shrunk)
    (run,) = studied(schools, 100)
    assert not run.trusted and "the method is at fault" in finding(run, "miscalibrated")


def test_integrated_coverage_has_the_lessons_nine_values():
    runs = studied(load_scenario("coverage"), 100)
    expected = [0.955719, 0.950885, 0.950079, 0.95, 0.95, 0.95, 0.000249, 0.027251, 0.477888]
    for run, value in zip(runs, expected, strict=True):
        (covered,) = run.calibration.parameters
        assert covered.integrated == pytest.approx(value, abs=5e-7)
        assert stats.binomtest(round(100 * covered.coverage), 100, value).pvalue > 1e-3
        assert run.trusted
    assert "too high" in finding(runs[-1], "prior-miscalibrated")


def test_integrated_coverage_of_a_poisson_count(tmp_path):
    truth = 'calibration.truth="rate ~ gamma(8, 1)"'
    (run,) = studied(
        written(tmp_path, "rate ~ gamma(2, 1)\nobserve y ~ poisson(3 * rate)", truth), 2
    )

    def held(count):
        ends = stats.gamma.ppf([0.025, 0.975], 2 + count, scale=1 / 4)
        given_count = stats.gamma.cdf(ends, 8 + count, scale=1 / 4)
        return stats.nbinom.pmf(count, 8, 1 / 4) * (given_count[1] - given_count[0])

    assert run.calibration.parameters[0].integrated == pytest.approx(sum(map(held, range(300))))


def test_failed_fits_are_counted_and_do_not_cover(tmp_path):
    """Some simulated counts are above 10, which the model cannot have made."""
    model = "p ~ beta(1, 1)\nobserve y ~ binomial(10, p)"
    (run,) = studied(
        written(tmp_path, model, 'calibration.truth="observe y ~ binomial(20, p)"'), 100
    )
    study = run.calibration
    assert study.done == 100 and stats.binomtest(study.failed, 100, 10 / 21).pvalue > 1e-3
    assert study.parameters[0].coverage <= 1 - study.failed / 100
    assert not run.trusted and f"{study.failed} of 100 fits" in finding(run, "failed-fits")


def test_the_number_of_workers_changes_nothing(tmp_path):
    scenario = written(tmp_path, RATE)
    one, three = (studied(scenario, 60, workers=n)[0].calibration.parameters[0] for n in (1, 3))
    assert (one.coverage, one.uniform_p) == (three.coverage, three.uniform_p)


def test_an_improper_prior_needs_a_stated_truth(tmp_path):
    model = "mu ~ flat()\nobserve y[5] ~ normal(mu, 1)"
    assert "calibration.truth" in CalibrationJob(written(tmp_path, model), 5).run().error.remedy
    (run,) = studied(written(tmp_path, model, 'calibration.truth="mu ~ normal(0, 50)"'), 100)
    assert run.trusted and not run.calibration.parameters[0].flagged


def test_a_stopped_study_keeps_what_it_has_and_is_not_trusted(tmp_path):
    job = CalibrationJob(written(tmp_path, RATE), 1_000_000)
    job.on_change = lambda: job.result.runs[0].progress.done and job.stop()
    (run,) = job.run().runs
    assert 0 < run.calibration.done < 1_000_000 and not run.trusted
