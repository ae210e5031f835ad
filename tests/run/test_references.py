"""Public posteriors, against their reference answers."""

import csv

import numpy as np
import pytest
from written import figure, ran

from bayesdeck.scenarios.files.load import load_scenario

NAMES = "ar5 diamonds dugongs earnings gauss-mix irt kidiq kilpisjarvi radon-all radon-mn wells"


def assert_agrees(folder, name, seed):
    run = ran(load_scenario(str(folder / f"{name}.toml"), [f"sampler.seed={seed}"]))
    assert run.trusted, run.findings
    with (folder / f"{name}.reference.csv").open() as file:
        for row in csv.DictReader(file):
            known = {key: float(text) for key, text in row.items() if key != "parameter"}
            mean, mcse, lower, upper = (
                figure(run, kind, row["parameter"])
                for kind in ("mean", "mcse_mean", "lower", "upper")
            )
            error = np.hypot(mcse, known["sd"] / known["ess_bulk"] ** 0.5)
            assert abs(mean - known["mean"]) < 5 * error, row
            assert upper - lower == pytest.approx(known["q97.5"] - known["q2.5"], rel=0.25), row
    return run


@pytest.mark.parametrize("name", NAMES.split())
def test_agrees_on_default_settings(shared, name):
    assert_agrees(shared / "posteriors", name, 1)


def test_eight_schools_over_twenty_seeds(shared):
    for seed in range(1, 21):
        assert assert_agrees(shared / "posteriors", "eight-schools", seed).sampling.divergences == 0
