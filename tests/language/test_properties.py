"""Seeded random models: valid ones compile to the right density, and broken ones are refused."""

from contextlib import suppress

import numpy as np
import pytest
from random_models import CSV, VALUES, broken, broken_scenario, valid_model
from written import analysed, passage

from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.graph.evaluate import evaluate
from bayesdeck.kernel.simulate import prior_draws
from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.asks import answer
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.library.catalogue import built_ins
from bayesdeck.scenarios.prediction import predict, score_holdout

STEP = 1e-5


def slopes(function, position):
    """Central differences, one row for each coordinate."""
    steps = STEP * np.eye(len(position))
    return (function(position + steps) - function(position - steps)) / (2 * STEP)


def log_density_by_numpy(density, position):
    """The model's own terms, with a Jacobian that owes nothing to the compiler's."""
    model, unknowns = density.model, density.unknowns_at(position[None])
    terms = [unknown.prior.log_density(unknown.symbol) for unknown in model.sampled]
    terms += [seen.likelihood.log_density(seen.outcome) for seen in model.observations]
    jacobian = slopes(lambda each: np.hstack(list(density.unknowns_at(each).values())), position)
    return sum(evaluate(term, unknowns).sum() for term in terms) + np.linalg.slogdet(jacobian)[1]


@pytest.mark.parametrize("seed", range(16))
def test_a_random_model_has_the_right_density_and_gradient(tmp_path, seed):
    rng = np.random.default_rng(seed)
    text = valid_model(rng)
    density = Density(analysed(tmp_path, text, CSV, VALUES).model)
    positions = rng.normal(0, 0.3, (4, density.size))
    values, gradients = density.evaluate(positions)
    expected = np.array([log_density_by_numpy(density, position) for position in positions])
    scale = 1 + np.abs(expected).max()
    assert np.isfinite(scale), text
    # A density is right up to a constant.
    assert np.ptp(values - expected) < 1e-7 * scale, text
    differences = [slopes(lambda each: density.evaluate(each)[0], at) for at in positions]
    close = np.isclose(gradients, differences, rtol=1e-5, atol=1e-7 * scale).all(axis=1)
    # A difference that straddles a kink of abs, max or where says nothing, so one point may miss.
    assert close.sum() >= 3, text


def use_everything(analysis, check):
    with suppress(InputError):
        analysis.statistic(passage(check))
    if all(unknown.prior.proper for unknown in analysis.model.unknowns):
        draws = prior_draws(analysis.model, np.random.default_rng(0), 10)
        answer(analysis, draws, analysis.scenario.ask)
        predict(analysis, draws, 1, analysis.scenario.data)
        score_holdout(analysis, draws, 1)


@pytest.mark.filterwarnings("error")
def test_a_broken_model_is_refused_with_a_place_and_never_a_traceback(tmp_path):
    refused = 0
    for seed in range(300):
        keys, check = broken_scenario(np.random.default_rng(seed))
        try:
            use_everything(analysed(tmp_path, **keys), check)
        except InputError as error:
            refused += 1
            assert error.place is not None, (seed, error)
    assert 150 < refused < 300


def broken_file(rng, folder):
    entries = built_ins()
    source = load_scenario(entries[rng.integers(len(entries))].name)
    text = (
        source.text.replace(f'"{source.data.name}"', repr(str(source.data)))
        if source.data
        else source.text
    )
    # Prose would take most of the damage.
    lines = [line for line in text.splitlines() if len(line.split()) < 14]
    (folder / "broken.toml").write_text(broken("\n".join(lines), rng), encoding="utf-8")
    return folder / "broken.toml"


def test_a_broken_scenario_file_is_refused_and_never_a_traceback(tmp_path):
    refused = 0
    for seed in range(200):
        try:
            for run in load_scenario(broken_file(np.random.default_rng(seed), tmp_path)).runs:
                analyse(run)
        except InputError as error:
            refused += 1
            assert error.place is not None, (seed, error)
    assert 100 < refused < 200
