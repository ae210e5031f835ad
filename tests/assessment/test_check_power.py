"""A quick form of benchmarks/check_power.py."""

import runpy
from pathlib import Path

import pytest
from scipy import stats

POWER = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "check_power.py"))
OUTCOMES = {(model, fault): outcome for model, fault, outcome in POWER["CASES"]}


def flagged(model, fault, reps):
    return round(reps * POWER["flagged_share"](model, OUTCOMES[model, fault], reps))


@pytest.mark.parametrize("model", ["regression, known sd", "Poisson"])
def test_a_true_model_is_seldom_flagged(model):
    assert flagged(model, "", 100) <= stats.binom.ppf(0.95, 100, 0.05)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        ("regression, known sd", "doubled variance"),
        ("Poisson", "doubled variance"),
        ("Poisson", "15% excess zeros"),
        ("regression", "t(3) tails"),
        ("logistic", "a missing square"),
    ],
)
def test_a_wrong_model_is_mostly_flagged(model, fault):
    assert flagged(model, fault, 30) > 0.8 * 30
