import numpy as np
import pytest
from scipy import stats
from written import written

from bayesdeck.kernel.compiler.density import Density
from bayesdeck.kernel.diagnostics.convergence import summarise
from bayesdeck.kernel.samplers import record
from bayesdeck.kernel.samplers.fisher import fit_metric
from bayesdeck.kernel.samplers.metric import Metric, coloured, diagonal_metric, inverse
from bayesdeck.kernel.samplers.nuts import new_tree, run_nuts
from bayesdeck.kernel.samplers.step_size import new_tuners
from bayesdeck.kernel.samplers.target import target_of
from bayesdeck.scenarios.analysis import analyse


def chain(folder, prior, step, count, metric=None, depth=10):
    """On the prior of x alone, since the observation is as good as flat."""
    model = f"{prior}\nobserve 0 ~ normal(sum(x), 1e12)"
    density = Density(analyse(written(folder, model)).model)
    size, rng = density.size, np.random.default_rng(0)
    draws, records = np.empty((count, size)), np.empty((count, record.RECORD_SIZE))
    metric, start = metric or diagonal_metric(np.ones(size)), rng.standard_normal(size)
    tree, tuner = new_tree(size, depth), new_tuners((), step)
    run_nuts(target_of(density), metric, tree, start, tuner, 0.0, rng, draws, records)
    return next(iter(density.unknowns_at(draws).values())), records


def test_no_u_turn_is_missed(tmp_path):
    for step in np.linspace(0.1, 0.5, 41):
        _, records = chain(tmp_path, "x[200] ~ normal(0, 1)", step, 40)
        # A turn is due after π / step leaves, and a tree can be twice as long as it needs.
        assert records[:, record.GRADIENTS].max() < 4 * np.pi / step


@pytest.mark.parametrize(("step", "depth"), [(0.3, 10), (0.75, 10), (0.2, 2)])
def test_leaves_a_skewed_target_unchanged(tmp_path, step, depth):
    """With a metric that does not suit it, a step that is too large, or trees that are cut."""
    metric = Metric(np.array([[0.9, 0.3, -0.2]]), np.array([0, 0.7, 1.1]))
    draws, _ = chain(tmp_path, "x[3] ~ gamma(2, 1)", step, 200_000, metric, depth)
    shares = np.array([0.01, 0.1, 0.5, 0.9, 0.99])
    below = (draws[:, :, None] < stats.gamma(2).ppf(shares)).reshape(len(draws), 1, -1)
    summary = summarise(below.astype(float))
    assert (np.abs(summary.mean - np.tile(shares, 3)) < 4.5 * summary.mcse_mean).all()


def test_the_dense_metric_is_exact_for_a_normal_from_a_few_points():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(6, 6)) * 10.0 ** rng.uniform(-3, 3, 6)
    covariance = root.T @ root
    points = rng.uniform(-1, 1, (12, 6)) @ root
    metric = fit_metric(points, -np.linalg.solve(covariance, points.T).T, 6)
    learnt = coloured(metric, np.eye(6))
    np.testing.assert_allclose(learnt.T @ learnt, covariance, rtol=1e-6)


def test_an_arrow_metric_has_an_inverse_of_its_own_shape():
    rng = np.random.default_rng(0)
    metric = Metric(rng.normal(size=(2, 5)), np.array([0, 0, 1.5, 0.2, 3]))
    white = rng.normal(size=(4, 5))
    np.testing.assert_allclose(coloured(inverse(metric), coloured(metric, white)), white)
