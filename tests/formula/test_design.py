"""The model that a formula writes, held against a design matrix that is built here."""

import numpy as np
import polars as pl
import pytest
from fitted import fitted
from pytest import approx
from scipy import optimize, special, stats

from bayesdeck.scenarios.analysis import analyse
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.formula.write import scenario_text

N = 400
rng = np.random.default_rng(1)
x, z, year = rng.normal(size=N), rng.uniform(1, 3, N), rng.integers(1990, 2020, N)
arm, sex = rng.choice(["a", "b", "c"], N), rng.choice(["F", "M"], N)
site, noise = rng.permutation(np.arange(N) % 20), rng.normal(size=N)
eta = 0.5 + 0.4 * x - 0.6 * (arm == "b")
COLUMNS = {
    **{"x": x, "z": z, "year": year, "arm": arm, "sex": sex, "site": site},
    "y": 3 * eta + 0.2 * (year - 2005) * (sex == "M") + noise,
    "heavy": eta + rng.standard_t(3, N),
    "won": np.where(rng.random(N) < special.expit(eta), "yes", "no"),
    "n": np.full(N, 9),
    "hits": rng.binomial(9, special.expit(eta)),
    "count": rng.negative_binomial(3, 3 / (3 + z * np.exp(eta))),
    "cost": rng.gamma(3, 500 * np.exp(eta)),
    "stars": 1 + np.digitize(eta + rng.logistic(size=N), [-0.5, 1]),
    "grouped": x + rng.normal(0, 2, 20)[site] + noise,
}
DESIGN = np.column_stack([np.ones(N), x, arm == "b", arm == "c"])
NAMES = ["intercept", "b_x", "b_arm_b", "b_arm_c"]


@pytest.fixture
def write(tmp_path):
    def written(formula, family="normal", columns=COLUMNS):
        pl.DataFrame(columns).write_csv(tmp_path / "d.csv")
        path = tmp_path / "s.toml"
        path.write_text(scenario_text(tmp_path / "d.csv", formula, family, path), encoding="utf-8")
        return path

    return written


def assert_near(path, estimates):
    """A weak prior, skew and Monte Carlo error together move a mean by under 0.3 sd."""
    (run,) = fitted(path).values()
    assert run["trusted"], run["findings"]
    for name, estimate in estimates.items():
        row = run["parameters"][name]
        assert row["mean"] == approx(estimate, abs=0.3 * row["sd"]), name
    return run["parameters"]


@pytest.mark.parametrize(
    ("formula", "design"),
    [
        (
            "y ~ year * sex + x",
            {"intercept": 1, "b_year": year, "b_sex_M": sex == "M", "b_x": x}
            | {"b_year_sex_M": year * (sex == "M")},
        ),
        (
            "y ~ 0 + arm + log(z) + I(z^2)",
            {f"b_arm_{label}": arm == label for label in "abc"}
            | {"b_log_z": np.log(z), "b_z_pow_2": z**2},
        ),
        (
            'y ~ relevel(arm, ref = "c") + scale(year):sex',
            {"intercept": 1, "b_arm_a": arm == "a", "b_arm_b": arm == "b"}
            | {f"b_scale_year_sex_{s}": stats.zscore(year, ddof=1) * (sex == s) for s in "FM"},
        ),
    ],
)
def test_coefficients_are_those_of_least_squares(write, formula, design):
    matrix = np.column_stack([np.broadcast_to(column, N) for column in design.values()]) * 1.0
    estimates, squares, *_ = np.linalg.lstsq(matrix, COLUMNS["y"])
    found = assert_near(write(formula), dict(zip(design, estimates, strict=True)))
    errors = np.sqrt(squares / (N - len(design)) * np.linalg.inv(matrix.T @ matrix).diagonal())
    assert [found[name]["sd"] for name in design] == approx(errors, rel=0.15)


def ordinal(y, eta, extra):
    """The first cutpoint is minus the intercept."""
    cuts = np.array([-np.inf, 0, extra, np.inf])
    return np.log(special.expit(cuts[y] - eta) - special.expit(cuts[y - 1] - eta))


LIKELIHOODS = {
    "student_t": ("heavy", lambda y, e, s: stats.t.logpdf(y, 3, e, s)),
    "bernoulli": ("won", lambda y, e, _: stats.bernoulli.logpmf(y == "yes", special.expit(e))),
    "binomial": ("hits | trials(n)", lambda y, e, _: stats.binom.logpmf(y, 9, special.expit(e))),
    "poisson": ("count", lambda y, e, _: stats.poisson.logpmf(y, z * np.exp(e))),
    "neg_binomial_2": ("count", lambda y, e, s: stats.nbinom.logpmf(y, s, s / (s + z * np.exp(e)))),
    "lognormal": ("cost", lambda y, e, s: stats.lognorm.logpdf(y, s, scale=np.exp(e))),
    "gamma": ("cost", lambda y, e, s: stats.gamma.logpdf(y, s, scale=np.exp(e) / s)),
    "ordered_logistic": ("stars", ordinal),
}


@pytest.mark.parametrize("family", LIKELIHOODS)
def test_each_family_agrees_with_maximum_likelihood(write, family):
    outcome, log_likelihood = LIKELIHOODS[family]
    y = COLUMNS[outcome.split()[0]]
    start = [7 * (outcome == "cost"), 0, 0, 0, 0]
    best = optimize.minimize(
        lambda b: -log_likelihood(y, DESIGN @ b[:4], np.exp(b[4])).sum(), start
    )
    estimates = dict(zip(NAMES, best.x, strict=False))
    if family == "ordered_logistic":
        estimates["cutpoints[1]"] = -estimates.pop("intercept")
    offset = " + offset(log(z))" * (outcome == "count")
    assert_near(write(f"{outcome} ~ x + arm{offset}", family), estimates)


def test_a_group_term_agrees_with_generalised_least_squares(write):
    y, same = COLUMNS["grouped"], site[:, None] == site
    weighted = np.linalg.solve(4 * same + np.eye(N), DESIGN[:, :2]).T
    estimates = np.linalg.solve(weighted @ DESIGN[:, :2], weighted @ y)
    assert_near(write("grouped ~ x + (1 | site)"), dict(zip(NAMES, estimates, strict=False)))


def defined(path):
    """What the written model defines. It must also bind to its data."""
    scenario = load_scenario(path)
    analyse(scenario)
    return scenario.model.text


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("y ~ arm * x", "y ~ arm + x + arm:x"),
        ("y ~ (x + z + sex)^2 - x:z", "y ~ x + z + sex + x:sex + z:sex"),
        ("y ~ x - 1", "y ~ 0 + x"),
        ("y ~ arm / x", "y ~ arm + arm:x"),
        ("y ~ (1 | site/sex)", "y ~ 1 + (1 | site) + (1 | site:sex)"),
        ("y ~ (x | site)", "y ~ (1 + x | site)"),
        ("Y ~ x + Arm", "y ~ x + factor(arm)"),
    ],
)
def test_two_spellings_write_one_model(write, one, other):
    assert defined(write(one)) == defined(write(other))


def test_a_double_bar_leaves_out_the_correlation(write):
    assert "lkj" in defined(write("y ~ x + (x + arm | site)"))
    assert "lkj" not in defined(write("y ~ x + (x + arm || site)"))


def test_cbind_counts_successes_and_failures(write):
    assert "observe hits ~ binomial(n, " in defined(write("cbind(hits, n - hits) ~ x", "binomial"))


def test_rows_with_no_exposure_are_filtered_unless_they_have_a_count(write):
    formula, columns = "k ~ offset(log(t))", {"k": [0, 30, 50, 0], "t": [0.0, 1, 3, 0.5]}
    (run,) = fitted(write(formula, "poisson", columns)).values()
    assert (run["rows"]["used"], run["rows"]["lines"]["filtered"]) == (3, [2])
    with pytest.raises(InputError, match="no finite value on line 2"):
        write(formula, "poisson", columns | {"k": [1, 30, 50, 0]})


def test_awkward_names_and_labels_stay_text(write):
    labels = np.array(['say "hi"', "a\\b", "#1", '"""', "<5", "5+"])[np.arange(N) % 6]
    names = ["ph.ecog", "dose (mg)", "sigma", "and", "größe", "2nd", "level", "b_level", "a#b"]
    columns = {name: np.random.default_rng(n).normal(size=N) for n, name in enumerate(names)}
    columns |= {"my group": labels, "y €": 2 * columns["ph.ecog"] + (labels == '"""') + noise}
    path = write("`y €` ~ .", columns=columns)
    dummies = [labels == label for label in sorted(set(labels))]
    estimates = np.linalg.lstsq(
        np.column_stack([*map(columns.get, names), *dummies]), columns["y €"]
    )[0]
    assert_near(path, {"b_ph_ecog": estimates[0], "b_größe": estimates[4]})
    assert "[`my group`]" in defined(write("größe ~ ph.ecog + (1 | `my group`)", columns=columns))


@pytest.mark.parametrize(
    ("formula", "family", "words"),
    [
        ("y ~ yaer", "normal", "Did you mean `year`"),
        ("y ~ x", "poison", "Did you mean `poisson`"),
        ("y = x", "normal", "~"),
        ("y ~ x +", "normal", "ends too soon"),
        ("y ~ (1 | site", "normal", "ends too soon"),
        ("y ~ x^2", "normal", r"I\(x\^2\)"),
        ("y ~ s(x)", "normal", "cannot be used"),
        ("y ~ y + x", "normal", "also among the predictors"),
        ("y ~ n", "normal", "the same in every"),
        ("y ~ log(x)", "normal", r"no finite value on line \d+"),
        ("y ~ x", "poisson", "line 2, column y"),
        ("arm ~ x", "normal", "holds labels"),
        ("arm ~ x", "bernoulli", "3 labels, not 2"),
        ("arm ~ x", "ordered_logistic", r'ordered\(arm, "a", "b", "c"\)'),
        ("hits ~ x", "binomial", r"trials\(n\)"),
        ("y ~ (factor(year) | site)", "normal", "correlate at most 20"),
        ("y ~ factor(x) * arm", "normal", "more than 1,000"),
        ("y ~ " + "(" * 2000 + "x" + ")" * 2000, "normal", "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_formula_is_refused(write, formula, family, words):
    with pytest.raises(InputError, match=words):
        write(formula, family)


def test_a_random_formula_is_refused_or_binds(write):
    terms = [
        "x",
        "arm",
        "sex",
        "1",
        "0",
        ".",
        "log(z)",
        "(x | site)",
        "(0 + arm || site)",
        "I(x > 0)",
    ]
    terms += [
        "offset(z)",
        "(1 | arm:sex)",
        '"a"',
        "f()",
        "`",
        "arm[b]",
        "-x",
        "(x + sex)",
        "{x}",
        "",
    ]
    choose, written = np.random.default_rng(2).choice, 0
    few = {name: COLUMNS[name][:60] for name in ("y", "x", "z", "arm", "sex", "site")}
    for _ in range(200):
        signs = choose([*"++++*:-/|^~,"], 2)
        try:
            path = write("y ~ {0} {3} {1} {4} {2}".format(*choose(terms, 3), *signs), columns=few)
        except InputError:
            continue
        written += bool(defined(path))
    assert written > 10
