"""The compiled density, with its shortcuts and changes of coordinates, against SciPy."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from written import written

from bayesdeck.kernel.compiler import emit, parts
from bayesdeck.kernel.compiler.density import Density
from bayesdeck.scenarios.analysis import analyse

norm = stats.norm.logpdf


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    g, h = np.arange(rows) % 3, np.arange(rows) // 2 % 2
    x1, x2, k = rng.normal(size=rows), rng.integers(2, size=rows), rng.poisson(2, rows)
    return {"g": g, "h": h, "x1": x1, "x2": x2, "k": k, "y": rng.gamma(3, size=rows)}


CASES = {
    "sufficient statistics with groups and weights": (
        """mu ~ normal(0, 2)
        tau ~ half_normal(1)
        s ~ exponential(1)
        a[g] ~ normal(mu, tau)
        c[h] ~ student_t(4, 0, tau)
        X = columns("x*")
        b[X] ~ normal(0, 1)
        observe y ~ lognormal(a[g] + c[h] * x1 + X @ b / 2 - 1, s * (k + 1))""",
        lambda t, mu, tau, s, a, c, b: [
            norm(mu, 0, 2) + norm(tau) - s,
            norm(a, mu, tau),
            stats.t.logpdf(c, 4, 0, tau),
            norm(b),
            norm(
                np.log(t["y"]),
                a[t["g"]] + c[t["h"]] * t["x1"] + (t["x1"] * b[0] + t["x2"] * b[1]) / 2 - 1,
                s * (t["k"] + 1),
            ),
        ],
    ),
    "merged rows and distinct counts": (
        """phi ~ gamma(2, 1)
        rate[g] ~ gamma(phi, 2)
        observe k ~ neg_binomial_2(rate[g] * (1 + x2), phi)""",
        lambda t, phi, rate: [
            stats.gamma.logpdf(phi, 2),
            stats.gamma.logpdf(rate, phi, scale=0.5),
            stats.nbinom.logpmf(t["k"], phi, phi / (phi + rate[t["g"]] * (1 + t["x2"]))),
        ],
    ),
    "a matrix under a link": (
        """X = columns("x1", "k")
        b[X] ~ normal(0, 1)
        observe x2 ~ bernoulli(inv_logit(X @ b))""",
        lambda t, b: [
            norm(b),
            stats.bernoulli.logpmf(t["x2"], expit(t["x1"] * b[0] + t["k"] * b[1])),
        ],
    ),
    "order, and bounds that are unknown": (
        """top ~ lognormal(0, 1)
        u ~ uniform(-1, top)
        m[3] ~ ordered(lognormal(0, 1))
        observe y ~ cauchy(m[1] + m[3] * x1 + max(m) * u, m[2])""",
        lambda t, top, u, m: [
            stats.lognorm.logpdf(top, 1) - np.log(top + 1),
            stats.lognorm.logpdf(m, 1),
            stats.cauchy.logpdf(t["y"], m[0] + m[2] * t["x1"] + m.max() * u, m[1]),
        ],
    ),
}


def slopes(function, position):
    steps = 1e-5 * np.eye(len(position))
    return (function(position + steps) - function(position - steps)) / 2e-5


@pytest.mark.parametrize("rows", [5, 8, 43])
@pytest.mark.parametrize("case", CASES)
def test_density_and_gradient(tmp_path, case, rows):
    text, terms = CASES[case]
    data, rng = table(rows), np.random.default_rng(1)
    density = Density(analyse(written(tmp_path, text, **data)).model)
    density.centring[:] = rng.uniform(0, 3, density.centring.shape)

    def unknowns(positions):
        return np.hstack(list(density.unknowns_at(positions).values()))

    def expected(position):
        values = {s.payload: v[0] for s, v in density.unknowns_at(position[None]).items()}
        log_jacobian = np.linalg.slogdet(slopes(unknowns, position))[1]
        return sum(np.sum(term) for term in terms(data, **values)) + log_jacobian

    positions = rng.normal(0, 0.5, (4, density.size))
    found, gradients = density.evaluate(positions)
    wanted = np.array([expected(position) for position in positions])
    np.testing.assert_allclose(found - found[0], wanted - wanted[0], atol=1e-6)
    by_differences = slopes(lambda p: density.evaluate(p)[0], positions[0])
    np.testing.assert_allclose(gradients[0], by_differences, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(density.positions_of(density.unknowns_at(positions)), positions)


@pytest.mark.parametrize("case", CASES)
def test_other_numbers_and_other_data_need_no_compile(tmp_path, case):
    text = CASES[case][0]
    changed = text.replace("(0, 1)", "(1, 0.3)").replace("(2, 1)", "(1, 7)")
    assert changed != text
    first = Density(analyse(written(tmp_path, text, **table(20))).model)
    second = Density(analyse(written(tmp_path, changed, **table(333, seed=5))).model)
    assert first.address == second.address


def test_a_long_model_in_parts_that_share_functions_is_as_right(tmp_path):
    count, data = 30, table(20)
    lines = [f"s{n} ~ gamma(2, 1)" for n in range(count)]
    lines += [f"observe k + {n} ~ neg_binomial_2(exp(x1 * s{n}), s{n})" for n in range(count)]
    density = Density(analyse(written(tmp_path, "\n".join(lines), **data)).model)
    assert len(density.program.steps) > max(emit._MOST_STEPS_INLINED, parts._MOST_INSTRUCTIONS)

    def expected(positions):
        s, counts = np.exp(positions)[..., None], data["k"] + np.arange(count)[:, None]
        rows = stats.nbinom.logpmf(counts, s, s / (s + np.exp(data["x1"] * s)))
        return (rows.sum(axis=-1) + 2 * positions - s[..., 0]).sum(axis=-1)

    position = np.linspace(-1, 0.5, count)
    np.testing.assert_allclose(density.evaluate(position)[1][0], slopes(expected, position), 1e-6)


@pytest.mark.parametrize("curve", ["(k / half) ** hill", "sqrt(half * k * hill)"])
def test_a_root_of_a_dose_of_zero_has_a_gradient(tmp_path, curve):
    model = f"half ~ lognormal(0, 1)\nhill ~ beta(2, 2)\nobserve y ~ cauchy({curve}, 1)"
    density = Density(analyse(written(tmp_path, model, k=[0, 1, 4], y=[0.1, 1, 2])).model)
    position = np.array([0.3, -0.2])
    by_differences = slopes(lambda p: density.evaluate(p)[0], position)
    np.testing.assert_allclose(density.evaluate(position)[1][0], by_differences, rtol=1e-6)
