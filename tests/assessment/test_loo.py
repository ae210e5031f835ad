from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from written import finding, written

from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.assessment.compare import compare
from bayesdeck.scenarios.assessment.loo import loo, refit_high_k
from bayesdeck.scenarios.assessment.sensitivity import sensitivity
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.json import run_document
from bayesdeck.scenarios.run.fit import Fit
from bayesdeck.scenarios.run.fitting import fit
from bayesdeck.scenarios.run.job import Job

ARVIZ = np.load(Path(__file__).parents[1] / "diagnostics" / "fixtures" / "importance.npz")
LINE = "a ~ normal(0, 3)\nb ~ normal(0, 3)\nobserve y ~ normal(a + b * x, 1)"
LEVEL = "a ~ normal(0, 3)\nobserve y ~ normal(a, 1)"
X = np.linspace(-1, 1, 40)
Y = np.random.default_rng(0).normal(5 + 2 * X)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fitted(folder, model, *changes, **columns):
    return fit(analyse(written(folder, model, *changes, **columns)))


def each_given_the_rest(x, y):
    """The normal that predicts each row of `LINE`, from the rows' joint covariance."""
    precision = np.linalg.inv(9 * (1 + np.outer(x, x)) + np.eye(len(x)))
    variance = 1 / np.diag(precision)
    return stats.norm(y - variance * (precision @ y), np.sqrt(variance))


@pytest.fixture
def on_arviz_draws(tmp_path):
    model = "mu ~ normal(0, 1)\nsigma ~ half_normal(10)\nobserve y ~ normal(mu, sigma)"
    analysis = analyse(written(tmp_path, model, y=ARVIZ["y"]))
    return Fit(analysis, Draws(analysis.model, ARVIZ["draws"]), "nuts")


def test_loo_matches_arviz_on_the_same_draws(on_arviz_draws):
    found, (finding,) = loo(on_arviz_draws)
    assert_allclose(found.pointwise, ARVIZ["pointwise"], rtol=1e-8)
    assert_allclose(found.pareto_k, ARVIZ["pareto_k"], rtol=1e-8)
    assert_allclose([found.elpd, found.se, found.p_loo], ARVIZ["totals"])
    assert found.high_k == 1 and "line 13 of data.csv" in finding.problem


def test_power_scaling_matches_arviz_on_the_same_draws(on_arviz_draws):
    influences, _ = sensitivity(on_arviz_draws)
    found = [[i.prior, i.likelihood, i.by_prior["mu"]] for i in influences]
    expected = [ARVIZ[name] for name in ("prior", "likelihood", "prior_of_mu")]
    assert_allclose(found, np.transpose(expected), rtol=1e-6)


def test_loo_matches_exact_leave_one_out(tmp_path):
    found, findings = loo(fitted(tmp_path, LINE, "sampler.draws=10000", x=X, y=Y))
    exact = each_given_the_rest(X, Y)
    # Each row's log-likelihood has an sd under 1, over 40,000 independent draws.
    assert_allclose(found.pointwise, exact.logpdf(Y), atol=4 / 200)
    assert found.elpd == pytest.approx(exact.logpdf(Y).sum(), abs=0.04)
    assert_allclose(found.pit, exact.cdf(Y), atol=4.5 * 0.5 / 1000**0.5)
    assert (found.high_k, findings) == (0, ())


def test_a_row_of_high_k_is_named_and_refitted_exactly(tmp_path):
    x, y = np.append(X, 12), np.append(Y, 22)
    lever = fitted(tmp_path, LINE, "sampler.draws=10000", x=x, y=y)
    found, (finding,) = loo(lever)
    assert found.high_k == 1 and "line 42 of data.csv" in finding.problem
    mended, findings = refit_high_k(lever, found)
    exact = each_given_the_rest(x, y).logpdf(y)
    assert mended.pointwise[-1] == pytest.approx(exact[-1], abs=0.1)
    assert abs(found.pointwise[-1] - exact[-1]) > 0.1
    assert mended.elpd == pytest.approx(mended.pointwise.sum())
    assert (mended.high_k, mended.refitted, findings) == (0, 1, ())


def test_a_refit_draws_a_lone_rows_own_unknown_from_its_prior(tmp_path):
    model = "p[g] ~ beta(2, 3)\nobserve y ~ binomial(50, p[g])"
    y = np.array([3, 20, 45])
    own = fitted(tmp_path, model, "sampler.draws=10000", g=["a", "b", "c"], y=y)
    found, _ = loo(own)
    mended, _ = refit_high_k(own, found)
    high = found.pareto_k > found.k_threshold
    assert high.any()
    assert_allclose(mended.pointwise[high], stats.betabinom.logpmf(y, 50, 2, 3)[high], atol=0.12)


def test_a_row_that_no_unknown_touches_scores_its_own_density(tmp_path):
    model = "b ~ normal(0, 3)\nobserve y ~ normal(b * x, 1)"
    found, _ = loo(fitted(tmp_path, model, x=np.append(X, 0), y=np.append(Y - 5, 0.8)))
    assert found.pointwise[-1] == pytest.approx(stats.norm.logpdf(0.8), rel=1e-12)
    assert found.high_k == 0


def test_pit_is_randomised_within_ties_on_any_number_of_workers(tmp_path):
    y = np.random.default_rng(0).poisson(0.2, 1500)
    counts = fitted(tmp_path, "rate ~ gamma(1, 1)\nobserve y ~ poisson(rate)", y=y)
    pit = loo(counts, workers=1)[0].pit
    assert stats.kstest(pit, "uniform").pvalue > 0.01
    assert_array_equal(pit, loo(counts, workers=3)[0].pit)


def test_comparison_gives_differences_with_their_paired_error(tmp_path):
    line, level = (loo(fitted(tmp_path, model, x=X, y=Y))[0] for model in (LINE, LEVEL))
    comparison = compare([("level", level), ("line", line)])
    best, other = comparison.standings
    gaps = level.pointwise - line.pointwise
    assert (best.name, best.difference, other.conclusive) == ("line", 0, True)
    assert_allclose([other.difference, other.difference_se], [gaps.sum(), stats.sem(gaps) * 40])
    assert comparison.verdict.startswith("line predicts best")
    twin = replace(line, pointwise=line.pointwise - 0.05, elpd=line.elpd - 2)
    assert "cannot tell" in compare([("line", line), ("twin", twin)]).verdict


@pytest.mark.parametrize(
    ("model", "changes", "words"),
    [
        (LEVEL, ['where="row > 1"'], "different rows .* line 2 "),
        (LEVEL.replace("observe y", "observe log(y)"), [], "another transform"),
        (LEVEL.replace("observe y", "observe y / 10"), [], "another transform"),
    ],
)
def test_comparison_refuses_other_rows_and_other_transforms(tmp_path, model, changes, words):
    plain, _ = loo(fitted(tmp_path, LEVEL, y=Y))
    other, _ = loo(fitted(tmp_path, model, *changes, y=Y))
    with pytest.raises(InputError, match=words):
        compare([("plain", plain), ("other", other)])


def test_a_value_that_is_no_row_of_the_file_is_not_called_a_line_of_it(tmp_path):
    model = (
        "m ~ normal(0, 1)\nobserve y ~ normal(m, 1)\nu ~ normal(0, 100)\nobserve 3 ~ normal(u, 1)"
    )
    job = Job(written(tmp_path, model, y=np.linspace(-1, 1, 30)))
    job.run()
    (run,) = job.assess("loo").runs
    assert finding(run, "high-k").startswith("LOO is unreliable for 3:")
    assert (run.loo.high_k, run_document(run)["loo"]["high_k_lines"].tolist()) == (1, [])
