from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from bayesdeck.kernel.diagnostics.convergence import (
    e_bfmi,
    mcse_mean,
    summarise,
    summarise_independent,
    why_undefined,
)

ARVIZ = np.load(Path(__file__).parent / "fixtures" / "convergence.npz")
DIAGNOSTICS = ("rhat", "rhat_classic", "ess_bulk", "ess_tail")
pytestmark = pytest.mark.filterwarnings("error")


def normal(*shape):
    return np.random.default_rng(1).standard_normal(shape)


@pytest.mark.parametrize("case", ["400x4", "101x3", "9x4", "14x2", "40x2"])
def test_figures_match_arviz(case):
    draws = ARVIZ[f"{case} draws"].astype(np.float64)
    summary = summarise(draws)
    for figure in (*DIAGNOSTICS, "mcse_mean"):
        assert_allclose(getattr(summary, figure), ARVIZ[f"{case} {figure}"], rtol=1e-8)
    assert_allclose(mcse_mean(draws), ARVIZ[f"{case} mcse_mean"], rtol=1e-8)
    assert_allclose(e_bfmi(draws[..., 1]), ARVIZ[f"{case} e_bfmi"], rtol=1e-8)


@pytest.mark.parametrize("figures", [summarise, summarise_independent])
def test_moments_and_quantiles_match_numpy_across_blocks(figures):
    draws = normal(501, 4, 50)
    summary, pooled = figures(draws), draws.reshape(-1, 50)
    assert_allclose(summary.mean, pooled.mean(axis=0), atol=1e-14)
    assert_allclose(summary.sd, pooled.std(axis=0, ddof=1))
    expected = np.quantile(pooled, [0.025, 0.5, 0.975], axis=0)
    assert_allclose([summary.lower, summary.median, summary.upper], expected)


def test_independent_draws_have_an_error_but_no_chain_diagnostics():
    summary = summarise_independent(normal(400, 1, 2))
    assert_allclose(summary.mcse_mean, summary.sd / 20)
    assert np.isnan([getattr(summary, figure) for figure in DIAGNOSTICS]).all()


def spoilt(value):
    column = normal(100, 4)
    column[17, 2] = value
    return column


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (spoilt(np.nan), "some draws are not finite"),
        (spoilt(np.inf), "some draws are not finite"),
        (np.full((100, 4), 0.1), "all draws are equal"),
        (np.tile([0.1, 0.2, 0.3, 0.7], (100, 1)), "each chain stays at its own value"),
    ],
)
def test_degenerate_draws_are_undefined_and_spoil_no_other_column(column, reason):
    sound = normal(100, 4)
    summary = summarise(np.stack([column, sound], axis=2))
    for figure in DIAGNOSTICS:
        assert np.isnan(getattr(summary, figure)[0])
        assert getattr(summary, figure)[1] == getattr(summarise(sound[..., None]), figure)[0]
    assert (why_undefined(column), why_undefined(sound)) == (reason, "")


def test_a_constant_has_its_value_and_no_error():
    summary = summarise(np.full((100, 4, 1), 0.1))
    assert (summary.mean, summary.median, summary.sd, summary.mcse_mean) == (0.1, 0.1, 0, 0)


@pytest.mark.parametrize(("factor", "shift"), [(1e-20, 0), (1e-200, 0), (1e200, 0), (1, 1e8)])
def test_scale_changes_nothing(factor, shift):
    # Multiples of 2^-20 survive the shift exactly.
    draws = np.round(normal(1000, 4, 3) * 2**20) / 2**20
    plain, moved = summarise(draws), summarise(draws * factor + shift)
    for figure in DIAGNOSTICS:
        assert_allclose(getattr(moved, figure), getattr(plain, figure), rtol=1e-6)
    assert_allclose(moved.mcse_mean, plain.mcse_mean * factor, rtol=1e-8)


@pytest.mark.parametrize("count", range(8))
def test_short_chains_have_too_few_draws(count):
    draws = normal(count, 4, 2)
    summary = summarise(draws)
    assert np.isnan([getattr(summary, figure) for figure in DIAGNOSTICS]).all()
    assert np.isnan(mcse_mean(draws)).all()
    assert np.isfinite(summary.mean).all() == (count > 0)
    assert why_undefined(draws[..., 0]) == "too few draws"


def test_antithetic_chains_are_capped():
    draws = lfilter([1], [1, 0.9], normal(1000, 4, 1), axis=0)
    assert summarise(draws).ess_bulk[0] == pytest.approx(14_408, abs=0.5)


def test_a_slow_chain_has_the_ess_of_its_autoregression():
    """Its sum runs past the lags that dot products serve."""
    draws = lfilter([1], [1, -0.995], normal(100_000, 4, 2), axis=0)
    assert_allclose(summarise(draws).ess_bulk, 400_000 * 0.005 / 1.995, rtol=0.25)


def test_the_number_of_workers_changes_nothing():
    draws = normal(250, 4, 700)
    alone, shared = summarise(draws, workers=1), summarise(draws, workers=3)
    for figure in (*DIAGNOSTICS, "mean", "upper"):
        assert (getattr(alone, figure) == getattr(shared, figure)).all()
