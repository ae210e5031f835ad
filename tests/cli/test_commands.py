import subprocess
import sys

import pytest
from command_line import PROGRAM, SITES, bayesdeck, sites
from scipy import stats

from bayesdeck.scenarios.library.catalogue import built_ins
from bayesdeck.tui.cli.options import COMMANDS

FIGURES = {"mean", "sd", "q2.5", "q50", "q97.5", "mcse_mean"}
DIAGNOSTICS = {"rhat", "rhat_classic", "ess_bulk", "ess_tail"}
COIN = '''\
model = """
p ~ beta(a, 1)
observe heads ~ binomial(10, p)
"""
values = { a = 1, heads = 7 }
'''


@pytest.fixture
def coin(tmp_path):
    (tmp_path / "coin.toml").write_text(COIN)
    return tmp_path / "coin.toml"


def test_json_has_the_documented_keys(tmp_path):
    outcome = bayesdeck("run", sites(tmp_path), "--json", "--full")
    run = outcome.run
    assert (outcome.status, outcome.json["format"], outcome.json["title"]) == (0, 1, "Five sites")
    assert (run["variant"], run["method"], run["trusted"]) == ("", "nuts", True)
    assert (run["rows"]["read"], run["rows"]["used"]) == (40, 40)
    assert set(run["parameters"]) == {"mu", "sigma", *(f"a[{site}]" for site in SITES)}
    assert set(run["parameters"]["mu"]) >= FIGURES | DIAGNOSTICS
    assert set(run["asks"]["P(mu > 0)"]) == {"value", "mcse"}
    assert set(run["checks"]["y"]["max"]) == {"observed", "q2.5", "q97.5", "p", "flagged"}
    assert set(run["sampler"]) >= {"acceptance", "divergences", "gradients", "draws"}
    assert len(run["sampler"]["chains"]) == 4
    assert set(run["loo"]) >= {"elpd", "se", "p_loo", "high_k"}
    assert "mu" in run["sensitivity"]
    seconds = run["seconds"]
    assert 0 < seconds["sample"] <= seconds["total"] - seconds["compile"]


def test_an_exact_run_has_no_chains(coin):
    run = bayesdeck("run", coin, "--json", "--set", "values.a=3", "--set", "title=Mine").run
    p, exact = run["parameters"]["p"], stats.beta(10, 4)
    assert (p["mean"], p["q97.5"], p["mode"]) == pytest.approx(
        (exact.mean(), exact.ppf(0.975), 0.75)
    )
    assert [p[name] for name in DIAGNOSTICS] == [None] * 4
    assert (p["mcse_mean"], run["sampler"]["acceptance"], run["loo"]) == (0, None, None)


def test_prior_ignores_the_data(coin):
    run = bayesdeck("run", coin, "--json", "--prior", "--full").run
    assert run["parameters"]["p"]["mean"] == pytest.approx(0.5, abs=0.02)


def test_data_and_predict_are_relative_to_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    file = sites(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    lines = file.with_suffix(".csv").read_text().splitlines(keepends=True)
    (tmp_path / "fewer.csv").write_text("".join(lines[:31]))
    (tmp_path / "new.csv").write_text("site\nNorth\nElsewhere\n")
    run = bayesdeck("run", file, "--data", "fewer.csv", "--predict", "new.csv", "--json").run
    known, new = run["predictions"]
    assert run["new_labels"] == ["site Elsewhere"]
    assert (run["rows"]["used"], known["line"], new["line"]) == (30, 2, 3)
    assert known["mean"] == pytest.approx(run["parameters"]["a[North]"]["mean"], abs=0.1)
    assert new["q97.5"] - new["q2.5"] > known["q97.5"] - known["q2.5"]


def test_full_scores_the_holdout_and_nothing_else_does(tmp_path):
    words = ["run", sites(tmp_path), "--set", "holdout=row > 30", "--json"]
    assert bayesdeck(*words).run["holdout"] is None
    assert bayesdeck(*words, "--full").run["holdout"]["y"]["rows"] == 10


def test_an_untrusted_run_gives_3_and_says_why(tmp_path):
    outcome = bayesdeck("run", sites(tmp_path), "--set", "sampler.draws=20")
    assert outcome.status == 3
    assert outcome.out.splitlines()[2].startswith("✗ Computation")


def test_a_bad_fit_is_still_a_good_computation():
    outcome = bayesdeck("run", "overdispersion", "--json")
    assert outcome.status == 0
    assert outcome.run["checks"]["count"]["var"]["flagged"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("run nowhere.toml", "nowhere.toml"),
        ("run sites.csv", "data file"),
        ("run sites.toml --set sampler.sead=3", "seed"),
        ("run sites.toml --set nothing", "KEY=VALUE"),
        ("run sites.toml --data absent.csv", "absent.csv"),
        ("run sites.toml --predict absent.csv", "absent.csv"),
        ("run sites.toml --workers 0", "--workers"),
        ("run sites.toml --export sites.csv", "input of the run"),
        ("run sites.toml --out kept --export kept/sites.csv", "copy of its data"),
        ("run sites.toml --export draws.txt", ".nc"),
        ("run sites.toml --export absent/draws.nc", "folder"),
        ("run sites.toml --detach --set where=typo>1", "typo"),
        ("show eight-school", "eight-schools"),
        ("new sites.csv y~typo -o new.toml", "typo"),
        ("new sites.csv y~site -o sites.toml", "already exists"),
        ("compare sites.toml", "one model"),
        ("calibrate sites.toml --reps many", "--reps"),
        ("attach nothing", "no kept run"),
        ("resume nothing", "no kept run"),
        ("replay absent.deck", "absent.deck"),
        ("watch sites.csv", "CmdStan"),
        ("rnu", "`run`"),
        ("sites.toml", "needs a terminal"),
    ],
)
def test_bad_input_gives_2_and_nothing_on_stdout(tmp_path, monkeypatch, words, told):
    sites(tmp_path)
    monkeypatch.chdir(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outcome = bayesdeck(*words.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert told in outcome.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_shown_built_in_runs_from_any_folder(tmp_path):
    listed = [line.split()[0] for line in bayesdeck("list").out.splitlines()]
    assert listed == [entry.name for entry in built_ins()]
    (tmp_path / "mine.toml").write_text(bayesdeck("show", "prior-fades").out)
    mine, built_in = (
        bayesdeck("run", s, "--json") for s in (tmp_path / "mine.toml", "prior-fades")
    )
    assert mine.run["parameters"] == built_in.run["parameters"]


def test_new_writes_a_scenario_that_runs(tmp_path):
    data, file = sites(tmp_path).with_suffix(".csv"), tmp_path / "new.toml"
    assert bayesdeck("new", data, "y ~ 1", "-o", file).status == 0
    assert bayesdeck("run", file, "--json").run["rows"]["used"] == 40


def test_compare_ranks_variants_and_refuses_other_rows(tmp_path):
    file = sites(tmp_path, "[variants.apart]\n[variants.far]\nvalues.prior_sd = 0.01\n")
    models = bayesdeck("compare", file, "--json").json["models"]
    assert [model["name"] for model in models] == ["apart", "far"]
    assert models[1]["difference"] == pytest.approx(models[1]["elpd"] - models[0]["elpd"])
    (tmp_path / "fewer.toml").write_text('where = "row < 30"\n' + file.read_text())
    refused = bayesdeck("compare", file, tmp_path / "fewer.toml")
    assert (refused.status, refused.out) == (2, "")


def test_calibrate_counts_its_simulations(coin):
    study = bayesdeck("calibrate", coin, "--reps", 100, "--json").run["calibration"]
    assert (study["done"], study["failed"]) == (100, 0)
    assert study["parameters"]["p"]["coverage"] == pytest.approx(0.95, abs=4 * 0.022)


@pytest.mark.parametrize(
    "words", ["run sites.toml --full", "run forty-groups", "calibrate coverage --reps 20"]
)
def test_reports_fit_80_columns(tmp_path, monkeypatch, words):
    sites(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    lines = bayesdeck(*words.split()).out.splitlines()
    assert len(lines) > 10
    assert max(map(len, lines)) <= 80


def test_a_label_cannot_steer_the_terminal(tmp_path):
    file = sites(tmp_path)
    data = file.with_suffix(".csv")
    data.write_text(data.read_text().replace("North", "\x1b[2JNorth\x07"))
    report = bayesdeck("run", file).out
    assert "North" in report
    assert not {"\x1b", "\x07"} & set(report)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command):
    assert bayesdeck(command, "--help").out.startswith(f"usage: bayesdeck {command}")


@pytest.mark.parametrize(
    ("words", "slow"),
    [
        ("--help", ["numpy", "rich", "textual"]),
        ("--version", ["numpy", "rich", "textual"]),
        ("list", ["numpy", "textual"]),
        ("run sites.toml", ["scipy.stats", "scipy.optimize", "pandas", "textual", "h5py"]),
    ],
)
def test_slow_libraries_stay_unloaded(tmp_path, words, slow):
    sites(tmp_path)
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *words.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & set(slow)


@pytest.mark.parametrize("words", [["--seed", "2"], ["--seed=2"]])
def test_a_samplers_setting_given_as_an_option_is_shown_its_spelling(words):
    outcome = bayesdeck("run", "bioassay", *words)
    assert outcome.status == 2
    assert "--set sampler.seed=" in outcome.err


@pytest.mark.parametrize(
    ("family", "meant"),
    [
        ("gaussian", "normal"),
        ("cumulative()", "ordered_logistic"),
        ("poisson(link=log)", "poisson"),
    ],
)
def test_a_family_as_r_spells_it_is_shown_its_name(tmp_path, family, meant):
    outcome = bayesdeck("new", sites(tmp_path).with_suffix(".csv"), "y ~ site", "--family", family)
    assert outcome.status == 2
    assert f"Did you mean `{meant}`?" in outcome.err


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("predict", "run SCENARIO --predict FILE"),
        ("predict model.toml --data new.csv", "run SCENARIO --predict FILE"),
        ("fit", "bayesdeck run SCENARIO"),
        ("sample", "bayesdeck run SCENARIO"),
        ("summary", "prints the summary"),
        ("loo", "run SCENARIO --full"),
        ("check", "predictive checks"),
        ("prior", "run SCENARIO --prior"),
        ("plots", "--export report.html"),
        ("rnu model.toml --json", "Did you mean `run`?"),
        ("prior-fade", "Did you mean `prior-fades`?"),
        ("--json run coverage", "A command comes first"),
        ("run coverage --tune 200", "--set sampler.warmup=VALUE"),
        ("run coverage --max-depth=12", "--set sampler.max_depth=VALUE"),
        ("run coverage --cores 2", "--workers N"),
        ("new y~x data.csv", 'bayesdeck new data.csv "y~x"'),
    ],
)
def test_a_likely_word_is_told_the_way(line, remedy):
    outcome = bayesdeck(*line.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert remedy in outcome.err


@pytest.mark.parametrize(
    ("line", "same"), [("help", "--help"), ("help run", "run --help"), ("version", "--version")]
)
def test_help_and_version_are_words_too(line, same):
    assert bayesdeck(*line.split()) == bayesdeck(*same.split())


def test_a_missing_data_file_is_told_with_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = f"missing.csv: There is no such data file.\nIt was looked for in {tmp_path}.\n"
    assert bayesdeck("new", "missing.csv", "y ~ x") == (2, "", said)
