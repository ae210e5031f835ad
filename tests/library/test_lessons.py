"""The published figures of each lesson, from its scenario file."""

import numpy as np
import pytest
from fitted import assert_agrees, digits, fitted, flagged, reported
from pytest import approx
from scipy import special, stats

from bayesdeck.scenarios.assessment.calibration import CalibrationJob
from bayesdeck.scenarios.files.load import load_scenario


def assert_figures(row, **figures):
    names = {"low": "q2.5", "high": "q97.5"}
    found = {key: row[names.get(key, key)] for key in figures}
    assert found == {key: digits(figure) for key, figure in figures.items()}


def answers(run):
    return [answer["value"] for answer in run["asks"].values()]


def test_placenta_previa():
    whole, tenth = fitted("placenta-previa").values()
    assert (whole["method"], whole["trusted"]) == ("exact", True)
    theta = whole["parameters"]["theta"]
    assert_figures(theta, mean="0.446029", mode="0.445918", sd="0.015854")
    assert_figures(theta, low="0.415065", high="0.477200")
    assert whole["asks"]["P(theta < usual)"] == {"value": digits("0.992826"), "mcse": 0}
    assert_agrees(whole, "E(log_odds)", special.digamma(438) - special.digamma(544))
    assert whole["asks"]["logit(E(theta))"]["value"] == digits("-0.216730")
    assert_figures(tenth["parameters"]["theta"], low="0.344543", high="0.537731")


def test_prior_strength():
    runs = fitted("prior-strength")
    means = [run["parameters"]["theta"]["mean"] for run in runs.values()]
    assert means == [*map(digits, ("0.446029", "0.446313", "0.449537", "0.465657"))]
    assert answers(runs["strong"]) == [digits("0.957640")]


def test_triangular_prior():
    figures = [("0.446584", "0.992277"), ("0.445577", "0.993398")]
    for run, (mean, below) in zip(fitted("triangular-prior").values(), figures, strict=True):
        assert (run["method"], run["trusted"]) == ("grid", True)
        assert [run["parameters"]["theta"]["mean"], *answers(run)] == [digits(mean), digits(below)]


def test_prior_predictive():
    figures = [("10.00", "0.1429"), ("4.00", "0.0001"), ("18.18", "0.7168")]
    found = [answers(run) for run in fitted("prior-predictive").values()]
    assert found == [[*map(digits, pair)] for pair in figures]


# Rows used, then the mean and 95% interval under each prior.
FADING = """\
5      0.2857 0.043 0.641   0.2000 0.047 0.428   0.8158 0.680 0.920
20     0.4091 0.218 0.616   0.3333 0.179 0.508   0.7170 0.590 0.829
100    0.3725 0.282 0.468   0.3545 0.268 0.446   0.5038 0.419 0.588
1000   0.3224 0.294 0.352   0.3208 0.292 0.350   0.3408 0.312 0.370
10000  0.3001 0.291 0.309   0.3000 0.291 0.309   0.3021 0.293 0.311"""
PRIORS = ("uniform", "sceptical", "confident")


def test_prior_fades():
    runs = fitted("prior-fades")
    for n, *figures in map(str.split, FADING.splitlines()):
        for prior, (mean, low, high) in zip(PRIORS, np.reshape(figures, (3, 3)), strict=True):
            run = runs[f"{prior}, n = {n}"]
            assert run["rows"]["used"] == int(n)
            assert_figures(run["parameters"]["rate"], mean=mean, low=low, high=high)
    for n, weight in ((1000, "0.032"), (10000, "0.0033")):
        assert_figures(runs[f"confident, n = {n}"]["parameters"]["prior_weight"], mean=weight)


def test_step_size():
    runs = list(fitted("step-size").values())
    for run, acceptance in zip(runs, (0.974, 0.912, 0.627, 0.188, 0.050), strict=True):
        assert_figures(run["parameters"]["slope"]["exact"], mean="2.046779", sd="0.076236")
        # Chains that have not met differ by more than coin flips do. The figure has this error too.
        own = [chain["acceptance"] for chain in run["sampler"]["chains"]]
        variance = max(np.var(own, ddof=1), acceptance * (1 - acceptance) / 6000)
        assert run["sampler"]["acceptance"] == approx(acceptance, abs=5 * np.sqrt(2 * variance / 4))
    assert [runs[0]["trusted"], runs[2]["trusted"], runs[3]["trusted"]] == [False, True, True]
    assert_agrees(runs[2], "slope", 2.046779, 0.076236)


def test_hidden_mode():
    one_side, both_sides, positive, tempered = fitted("hidden-mode").values()
    assert one_side["parameters"]["mu"]["rhat_classic"] == approx(1, abs=0.01)
    # R-hat is here the ratio of the chains' distance to their sd, known to about 1%.
    assert both_sides["parameters"]["mu"]["rhat_classic"] == approx(55, rel=0.05)
    assert [both_sides["trusted"], positive["trusted"], tempered["trusted"]] == [False, True, True]
    for run in (one_side, positive, tempered):
        assert_agrees(run, "distance", 2.901073, 0.057751)
    assert_agrees(tempered, "P(mu > 0)", 0.5)


def test_overdispersion():
    sampled, mended, exact = fitted("overdispersion").values()
    assert_figures(exact["parameters"]["rate"], mean="5.497006", low="5.293601", high="5.704192")
    assert_agrees(sampled, "rate", 5.497006)
    for run in (sampled, exact):
        variance, most = (run["checks"]["count"][name] for name in ("var", "max"))
        assert (variance["observed"], most["observed"]) == (digits("20.222"), 28)
        # A 2.5% point of 1,000 replicates whose sd is 0.39 has an error of 0.033.
        assert [variance["q2.5"], variance["q97.5"]] == approx([4.74, 6.27], abs=0.17)
        assert [most["q2.5"], most["q97.5"]] == approx([12, 17], abs=1)
        assert max(variance["p"], most["p"]) < 0.002
        assert (flagged(run), run["trusted"]) == ({"var", "max"}, True)
    assert (flagged(mended), mended["trusted"]) == (set(), True)


COVERED = {
    "uniform": ("0.955719", "0.950885", "0.950079"),
    "matched": ("0.950000", "0.950000", "0.950000"),
    "confident": ("0.000249", "0.027251", "0.477888"),
}


def test_coverage():
    runs = reported(CalibrationJob(load_scenario("coverage", ["calibration.reps=100"])))
    for prior, figures in COVERED.items():
        for n, figure in zip((10, 100, 1000), figures, strict=True):
            study = runs[f"{prior}, n = {n}"]["calibration"]
            rate = study["parameters"]["rate"]
            assert (rate["integrated"], study["failed"]) == (digits(figure), 0)
            low, high = stats.binom(100, float(figure)).interval(1 - 1e-5)
            assert low <= round(100 * rate["coverage"]) <= high


def test_forty_groups():
    alone, pooled, empirical, full = fitted("forty-groups").values()
    assert (answers(alone)[1], answers(pooled)[1]) == (digits("0.006271"), digits("0.007053"))
    assert answers(empirical) == [digits("0.004727")]
    figures = {"a": "18.306", "b": "43.347", "none_of_five": "0.275", "five_of_five": "0.350"}
    figures |= {"least_data_weight": "0.075", "most_data_weight": "0.489"}
    for name, figure in figures.items():
        assert_figures(empirical["parameters"][name], mean=figure)
    assert all(run["trusted"] for run in (alone, pooled, empirical, full))
    assert answers(full)[0] < 0.006271


def test_bioassay():
    grid, nuts = fitted("bioassay").values()
    assert grid["trusted"] and nuts["trusted"]
    assert_figures(grid["parameters"]["alpha"], mean="1.315", sd="1.102")
    assert_figures(grid["parameters"]["beta"], mean="11.64", sd="5.77")
    assert_agrees(nuts, "alpha", 1.315, 1.102)
    assert_agrees(nuts, "beta", 11.64, 5.77)
    for run in (grid, nuts):
        assert_agrees(run, "Q(ld50, 0.5)", -0.112, mcse=0.0001)


@pytest.fixture(scope="module")
def schools():
    return fitted("eight-schools")


def test_eight_schools_against_quadrature(schools):
    y = np.array([28, 8, -3, 7, -1, 1, 18, 12])
    se = np.array([15, 10, 16, 11, 9, 11, 10, 18])
    mu, tau = np.meshgrid(np.linspace(-25, 30, 111), np.arange(0.05, 100, 0.1))
    likelihood = stats.norm.pdf(y, mu[..., None], np.hypot(se, tau[..., None])).prod(axis=-1)
    weight = likelihood * stats.norm.pdf(mu, 0, 5) * stats.halfcauchy.pdf(tau, scale=5)
    first = mu + (y[0] - mu) * tau**2 / (tau**2 + se[0] ** 2)
    assert schools["as written"]["trusted"]
    for name, value in {"mu": mu, "tau": tau, "theta[A]": first}.items():
        assert_agrees(schools["as written"], name, np.average(value, weights=weight))


def test_forced_centring_is_not_trusted(schools):
    forced = schools["forced centring"]
    assert forced["sampler"]["attempts"][0]["divergences"] > 0 and not forced["trusted"]
