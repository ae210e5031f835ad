import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from written import finding, ran, written

from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.assessment.prior import prior_view
from bayesdeck.scenarios.assessment.sensitivity import sensitivity
from bayesdeck.scenarios.run.fitting import fit

Y = np.random.default_rng(0).normal(3, 1, 30)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def level(folder, prior, *changes, sd=1):
    model = f"mu ~ {prior}\nobserve y ~ normal(mu, {sd})"
    return analyse(written(folder, model, *changes, y=Y))


@pytest.mark.parametrize(
    ("prior", "sd", "codes"),
    [
        ("normal(0, 20)", 1, []),
        ("normal(0, 0.3)", 1, ["prior-conflict"]),
        ("normal(3, 0.3)", 30, ["strong-prior"]),
    ],
)
def test_sensitivity_tells_conflict_from_a_strong_prior(tmp_path, prior, sd, codes):
    _, findings = sensitivity(fit(level(tmp_path, prior, sd=sd)))
    assert [found.code for found in findings] == codes
    assert all("The prior of mu (line 3)" in found.problem for found in findings)


def test_sensitivity_names_the_prior_that_moves_an_ask(tmp_path):
    model = "a ~ normal(0, 20)\nb ~ normal(0, 0.2)\nobserve y ~ normal(a + b * x, 1)"
    x = np.linspace(-2, 2, 30)
    rare = np.quantile(
        fit(analyse(written(tmp_path, model, x=x, y=Y + x))).draws.values[..., 1], 0.999
    )
    asks = 'ask=["P(b > 0.6)", "E(exp(b))", "P(b > rare)"]', f"values.rare={rare}"
    influences, (found,) = sensitivity(fit(analyse(written(tmp_path, model, *asks, x=x, y=Y + x))))
    by_target = {influence.target: influence for influence in influences}
    for target in ("b", "P(b > 0.6)", "E(exp(b))"):
        assert by_target[target].diagnosis == "conflict"
        assert by_target[target].by_prior["b"] > 20 * by_target[target].by_prior["a"]
    # A chance that is tiny under any power of the prior is not remarked on.
    assert by_target["P(b > rare)"].prior > 0.05 and by_target["P(b > rare)"].diagnosis == ""
    assert found.problem.startswith("The prior of b (line 4)")


def test_prior_replicates_follow_the_prior_and_flag_data_it_rules_out(tmp_path):
    view, (found,) = prior_view(level(tmp_path, "normal(-1, 0.5)", "sampler.draws=10"), 1)
    mean = view.checks[0].checks[0]
    assert len(mean.replicates) == 1000 and mean.flagged
    assert stats.kstest(mean.replicates, "norm", (-1, (0.25 + 1 / 30) ** 0.5)).pvalue > 0.01
    assert stats.kstest(view.draws[:, 0], "norm", (-1, 0.5)).pvalue > 0.01
    assert found.code == "prior-check" and "line 4" in found.next_step
    assert prior_view(level(tmp_path, "normal(0, 5)"), 1)[1] == ()


def test_an_improper_prior_has_no_draws_and_says_so(tmp_path):
    view, (found,) = prior_view(level(tmp_path, "flat()"), 1)
    assert np.isnan(view.draws).all() and view.checks == ()
    assert found.code == "undrawable-prior" and "line 3" in found.problem


def test_wild_replicates_are_counted_and_none_is_dropped_in_silence(tmp_path):
    model = "a ~ normal(0, 1000)\nobserve y ~ poisson(exp(a))"
    view, findings = prior_view(analyse(written(tmp_path, model, y=[1, 2, 3])), 1)
    (wild,) = (found for found in findings if found.code == "wild-replicates")
    overflowing = 1000 * stats.norm.sf(np.log(np.finfo(float).max), 0, 1000)
    assert int(wild.problem.split()[0]) == pytest.approx(overflowing, abs=55)
    assert np.nanmin(view.checks[0].checks[0].replicates) >= 0


@pytest.mark.parametrize("changes", [(), ('checks=["zeros"]',)])
@pytest.mark.parametrize(
    ("a", "b", "outcome", "absurd"),
    [
        ("normal(0, 100)", "normal(0, 100)", "poisson(exp(a + b * x))", True),
        ("normal(0, 2)", "normal(0, 30)", "lognormal(a + b * x, 1)", True),
        ("normal(0, 1e9)", "normal(0, 1)", "normal(a + b * x, 1)", True),
        ("normal(0, 5)", "normal(0, 2.5)", "poisson(exp(a + b * x))", False),
        ("student_t(3, 0, 2.5)", "cauchy(0, 2.5)", "poisson(exp(a + b * x))", False),
        ("normal(0, 1000)", "cauchy(0, 100)", "normal(a + b * x, 1)", False),
    ],
)
def test_replicates_of_absurd_size_are_flagged(tmp_path, a, b, outcome, absurd, changes):
    model = f"a ~ {a}\nb ~ {b}\nobserve y ~ {outcome}"
    scenario = written(tmp_path, model, *changes, x=np.linspace(-2, 2, 6), y=[1, 2, 3, 2, 5, 8])
    _, findings = prior_view(analyse(scenario), 1)
    said = [found.text for found in findings if found.code == "absurd-replicates"]
    assert ["whose largest is 8" in text and "line 5" in text for text in said] == [True] * absurd


def test_an_unknown_that_no_data_inform_is_named(tmp_path):
    model = "a ~ normal(0, 5)\nb ~ normal(0, 5)\nobserve y ~ normal(a + b * x, 1)"
    text = finding(ran(written(tmp_path, model, x=np.full(30, 1e-9), y=Y)), "uninformed")
    assert "about b (line 4)" in text
    assert not finding(ran(written(tmp_path, model, x=np.arange(30), y=Y)), "uninformed")


def test_shrinkage_sets_raw_shares_beside_the_posterior_means(tmp_path):
    y, n, truth = np.array([0, 3, 9, 20]), np.array([5, 10, 12, 40]), [0.2, 0.3, 0.6, 0.5]
    model = "p[g] ~ beta(4, 6)\nobserve y ~ binomial(n, p[g])"
    run = ran(written(tmp_path, model, "truth=t", g=list("abcd"), y=y, n=n, t=truth))
    (found,) = run.posterior.shrinkage
    assert_allclose(found.alone, y / n, atol=1e-8)
    assert_allclose(found.pooled, (y + 4) / (n + 10))
    assert found.error_alone == pytest.approx(np.mean((y / n - truth) ** 2))
    assert found.error_pooled == pytest.approx(np.mean((found.pooled - truth) ** 2))
