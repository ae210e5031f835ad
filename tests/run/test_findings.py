"""Computations that must not get a tick, and what is said of each."""

import numpy as np
import pytest
from scipy import integrate, stats
from written import column, figure, finding, ran, written

from bayesdeck.scenarios.errors import InputError

SLOPE = "slope ~ normal(0, 5)\nobserve y ~ normal(slope * x, 1)"
SCHOOLS = """mu ~ normal(0, 5)
tau ~ half_cauchy(5)
theta[school] ~ normal(mu, tau)
observe effect ~ normal(theta[school], se)"""
LOGISTIC = "a ~ flat()\nb ~ flat()\nobserve y ~ bernoulli(inv_logit(a + b * x))"


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([-2, -1, -0.5, 0.5, 1, 2], [0, 0, 0, 1, 1, 1]),
        ([101, 102, 103, 104, 105, 106], [0, 0, 0, 1, 1, 1]),
        ([0, 0, 0, 0, 1, 1], [0, 1, 0, 1, 1, 1]),
        ([1, 2, 3, 3, 4, 5], [0, 0, 0, 1, 1, 1]),
    ],
)
def test_separated_data_under_flat_priors_are_never_trusted(tmp_path, x, y):
    for seed in range(1, 6):
        run = ran(written(tmp_path, LOGISTIC, f"sampler.seed={seed}", x=x, y=y))
        assert not run.trusted
        assert "b (line" in (finding(run, "improper") or finding(run, "flat-prior"))


def test_overlapping_data_under_flat_priors_are_trusted(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(2000, 3, 60)
    assert ran(written(tmp_path, LOGISTIC, x=x, y=1 * (x + rng.logistic(0, 3, 60) > 2000))).trusted


def test_a_ridge_is_improper_if_flat_and_unidentified_if_not(tmp_path):
    model = "a ~ {0}\nb ~ {0}\ns ~ exponential(1)\nobserve y ~ normal((a + b) * x, s)"
    flat = ran(written(tmp_path, model.format("flat()"), data="slope.csv"))
    assert not flat.trusted
    assert "a (line 3) and b (line 4)" in finding(flat, "improper")
    held = ran(written(tmp_path, model.format("normal(0, 5)"), data="slope.csv"))
    assert held.trusted
    assert "a and b" in finding(held, "unidentified")


def test_a_flat_scale_with_too_few_rows_is_improper(tmp_path):
    model = "m ~ flat()\ns ~ flat(lower=0)\nobserve y ~ normal(m, s)"
    assert not ran(written(tmp_path, model, y=[1.0, 2.5])).trusted


def test_divergences_bring_smaller_steps_and_are_placed(tmp_path):
    run = ran(
        written(
            tmp_path, SCHOOLS, "sampler.centring=centred", "sampler.draws=8000", data="schools.csv"
        )
    )
    assert [attempt.target_acceptance for attempt in run.sampling.attempts][-2:] == [0.95, 0.99]
    assert run.sampling.draws == 8000
    assert not run.trusted
    assert "tau is below" in finding(run, "divergences")


def test_a_funnel_that_centring_cannot_help_is_right_or_not_trusted(tmp_path):
    model = "v ~ normal(0, 3)\nx[g] ~ flat()\nobserve y ~ normal(x[g], exp(v / 2))"
    for seed in range(1, 6):
        run = ran(written(tmp_path, model, f"sampler.seed={seed}", g=range(9), y=[0] * 9))
        if run.trusted:
            assert abs(figure(run, "mean", "v")) < 5 * figure(run, "mcse_mean", "v")
            assert figure(run, "sd", "v") == pytest.approx(3, rel=0.15)


def test_a_hierarchy_matches_quadrature(tmp_path):
    run = ran(written(tmp_path, SCHOOLS, "sampler.draws=20000", data="schools.csv"))
    y, se = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])

    def height(tau):
        spread = np.diag(se**2 + tau**2) + 25
        return stats.multivariate_normal.pdf(y, None, spread) * stats.cauchy.pdf(tau, 0, 5) * 1e14

    whole = integrate.quad(height, 0, 200)[0]
    assert run.trusted
    for edge in (0.1, 1, 5, 15):
        share = integrate.quad(height, 0, edge)[0] / whole
        error = np.sqrt(share * (1 - share) / figure(run, "ess_tail", "tau"))
        assert (column(run, "tau") < edge).mean() == pytest.approx(share, abs=4.5 * error)


@pytest.mark.parametrize(("step", "code"), [(0.002, "step-too-small"), (5, "step-too-large")])
def test_a_poor_step_is_named(tmp_path, step, code):
    changes = ("sampler.method=metropolis", f"sampler.step={step}", "sampler.draws=1000")
    run = ran(written(tmp_path, SLOPE, *changes, data="slope.csv"))
    assert not run.trusted
    assert finding(run, code)
    assert "slope" in finding(run, "ess")


def test_short_trees_are_named(tmp_path):
    run = ran(written(tmp_path, SCHOOLS, "sampler.max_depth=1", data="schools.csv"))
    assert "tree depth 1" in finding(run, "tree-depth")


def test_a_wide_centred_funnel_gives_low_e_bfmi(tmp_path):
    model = "v ~ normal(0, 1)\nx[g] ~ normal(0, exp(v))\nobserve y ~ normal(x[g], 1000)"
    changes = ("sampler.draws=300", "sampler.centring=centred")
    run = ran(written(tmp_path, model, *changes, g=range(60), y=[0] * 60))
    assert not run.trusted
    assert "follow v" in finding(run, "e-bfmi")


@pytest.mark.parametrize("draws", [1, 7])
def test_too_few_draws_never_pass(tmp_path, draws):
    run = ran(written(tmp_path, SCHOOLS, f"sampler.draws={draws}", data="schools.csv"))
    assert not run.trusted
    assert "too few draws" in finding(run, "undefined")


def test_a_chain_that_never_moves_fails_but_a_constant_quantity_does_not(tmp_path):
    stuck = ("sampler.method=metropolis", "sampler.step=1e9", "sampler.starts.slope=2")
    run = ran(written(tmp_path, SLOPE, *stuck, data="slope.csv"))
    assert "all draws are equal" in finding(run, "undefined")
    model = f"{SLOPE}\nrising = slope > 0\nsteep = slope > 1.9\nthree = 3"
    assert ran(written(tmp_path, model, "sampler.method=nuts", data="slope.csv")).trusted


def test_no_valid_start_names_the_line_and_rows(tmp_path):
    model = "a ~ half_normal(1)\nobserve y ~ poisson(a * x)"
    run = ran(written(tmp_path, model, x=[1, -2, 3], y=[1, 2, 3]))
    assert not run.trusted
    assert "line 4, at the data's line 3" in finding(run, "no-start")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("sampler.starts.tau=-1", "cannot start"),
        ("sampler.starts.tua=1", "Did you mean `tau`"),
        ("sampler.draws=900000000", "draws"),
    ],
)
def test_impossible_settings_are_refused(tmp_path, change, words):
    with pytest.raises(InputError, match=words):
        ran(written(tmp_path, SCHOOLS, change, data="schools.csv"))


def test_draws_double_until_a_probability_is_precise(tmp_path):
    method = "sampler.method=metropolis"
    plain = ran(written(tmp_path, SLOPE, method, data="slope.csv"))
    asked = ran(written(tmp_path, SLOPE, method, 'ask=["P(slope > 2.05)"]', data="slope.csv"))
    assert plain.trusted
    assert asked.sampling.draws > plain.sampling.draws
    assert asked.asks["P(slope > 2.05)"].mcse <= 0.01
    assert abs(asked.posterior.exact["slope"].error_in_mcse) < 4.5


def test_a_flat_log_scale_is_improper_however_low_its_plateau(tmp_path):
    model = """mu ~ normal(0, 10)
    log_tau ~ flat()
    theta[g] ~ normal(mu, exp(log_tau))
    observe y ~ normal(theta[g], 1)"""
    run = ran(written(tmp_path, model, g=range(6), y=[-9, -4, 0, 3, 8, 12]))
    assert "log_tau" in finding(run, "improper")


def test_timestamps_are_no_ridge(tmp_path):
    t = 1.7e9 + 60 * np.arange(50)
    y = np.random.default_rng(0).normal((t - t[0]) / 1000)
    run = ran(
        written(
            tmp_path,
            "a ~ flat()\nb ~ flat()\ns ~ flat(lower=0)\nobserve y ~ normal(a + b * t, s)",
            t=t,
            y=y,
        )
    )
    slope = np.polyfit(t - t[0], y, 1)[0]
    assert run.trusted
    assert figure(run, "mean", "b") == pytest.approx(slope, abs=5 * figure(run, "mcse_mean", "b"))


def test_a_bound_on_the_outcome_is_walked_to(tmp_path):
    """The posterior is Pareto, with shape 11 from the largest value."""
    y = np.linspace(0.5, 6, 12)
    run = ran(written(tmp_path, "top ~ flat(lower=0)\nobserve y ~ uniform(0, top)", y=y))
    assert run.trusted
    assert figure(run, "mean", "top") == pytest.approx(6.6, abs=5 * figure(run, "mcse_mean", "top"))


def test_a_mean_that_does_not_exist_is_said_not_to(tmp_path):
    model = f"{SLOPE}\nratio = 1 / (slope - 2.05)\ngrowth = exp(10 * slope)"
    run = ran(written(tmp_path, model, "sampler.method=nuts", data="slope.csv"))
    assert "of ratio are" in finding(run, "heavy-tails")


def test_an_unknown_number_of_trials_is_refused(tmp_path):
    with pytest.raises(InputError, match="unknowns are continuous"):
        ran(written(tmp_path, "n ~ uniform(50, 1000)\nobserve 30 ~ binomial(n, 0.2)"))


@pytest.mark.parametrize("change", ["sampler.method=exact", "sampler.method=grid", "prior=true"])
def test_independent_draws_tell_of_a_mean_that_does_not_exist(tmp_path, change):
    model = "a ~ normal(0, 1)\nb ~ normal(0, 1)\nobserve 1 ~ normal(a + b, 1)\nratio = a / b"
    run = ran(written(tmp_path, f"{model}\ngap = a - b\nproduct = a * b", change))
    assert "of ratio are" in finding(run, "heavy-tails")


@pytest.mark.parametrize("method", ["exact", "nuts"])
def test_a_question_whose_mean_does_not_exist_is_named(tmp_path, method):
    model = "a ~ normal(0, 1)\nb ~ normal(0, 1)\nobserve 1 ~ normal(a + b, 1)"
    asks = 'ask=["E(a / b)", "Q(a / b, 0.5)", "E(a * b)", "P(a / b > 90)"]'
    run = ran(written(tmp_path, model, asks, f"sampler.method={method}"))
    assert "of E(a / b) are" in finding(run, "heavy-tails")
