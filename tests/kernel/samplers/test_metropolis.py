import numpy as np
import pytest
from written import written

from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.diagnostics.convergence import summarise
from bayesdeck.kernel.samplers.metric import diagonal_metric
from bayesdeck.kernel.samplers.metropolis import run_metropolis
from bayesdeck.kernel.samplers.record import ACCEPTANCE, RECORD_SIZE
from bayesdeck.kernel.samplers.step_size import new_tuners
from bayesdeck.kernel.samplers.target import target_of
from bayesdeck.scenarios.analysis import analyse


@pytest.mark.parametrize(
    ("step", "published"),
    [
        (0.005, "0.974 2.0866 0.1287 1.1609"),
        (0.02, "0.912 2.0522 0.0769 1.0193"),
        (0.1, "0.627 2.0484 0.0755 1.0020"),
        (0.5, "0.188 2.0453 0.0765 1.0021"),
        (2.0, "0.050 2.0456 0.0773 1.0100"),
    ],
)
def test_matches_a_plain_numpy_sampler_digit_for_digit(tmp_path, step, published):
    """Acceptance, mean, sd and classic split R-hat, from NumPy's generators 0 to 3."""
    model = "slope ~ normal(0, 5)\nobserve y ~ normal(slope * x, 1)"
    density = Density(analyse(written(tmp_path, model, data="slope.csv")).model)
    draws, records = np.empty((4, 8000, 1)), np.empty((4, 8000, RECORD_SIZE))
    for chain in range(4):
        rng = np.random.default_rng(chain)
        start, metric = np.array([rng.normal(0, 3)]), diagonal_metric(np.ones(1))
        memory, tuner = np.empty((3, 1)), new_tuners((), step)
        target = target_of(density)
        run_metropolis(target, metric, memory, start, tuner, 0.0, rng, draws[chain], records[chain])
    summary, rate = summarise(draws[:, 2000:].swapaxes(0, 1)), records[:, 2000:, ACCEPTANCE].mean()
    figures = (summary.mean[0], summary.sd[0], summary.rhat_classic[0])
    assert f"{rate:.3f} " + " ".join(f"{figure:.4f}" for figure in figures) == published
