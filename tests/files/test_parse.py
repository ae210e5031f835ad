import pytest

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.files.load import load_scenario, parse_scenario
from bayesdeck.scenarios.scenario import SamplerSettings

MODEL = 'model = """\nmu ~ normal(0, 1)\n"""\n'
WHOLE = '''\
title = "Radon"
about = "Prose."
data = "in/radon.csv"
where = "floor <= 1"
holdout = "row > 800"
model = """
mu ~ normal(0, prior_sd)
  observe y ~ normal(mu, 1)
"""
ask = ["P(mu < 0)", 'E(mu)']
checks = []

[values]
prior_sd = 10
doses = [1, 2.5]
arms = ["A", "B"]

[sampler]
method = "Empirical_Bayes"
warmup = 0
draws = 1e3
seed = 7
step = 0.1
starts = { mu = [3, -3], "b[2]" = 1 }
'''


def refusal(text):
    with pytest.raises(InputError) as caught:
        parse_scenario(text, "s.toml")
    return caught.value


def test_every_key_is_read(tmp_path):
    scenario = parse_scenario(WHOLE, tmp_path / "radon.toml")
    assert (scenario.name, scenario.title, scenario.about) == ("radon", "Radon", "Prose.")
    assert scenario.data == tmp_path / "in" / "radon.csv"
    assert (scenario.where.text, scenario.holdout.text) == ("floor <= 1", "row > 800")
    assert [ask.text for ask in scenario.ask] == ["P(mu < 0)", "E(mu)"]
    assert scenario.checks == ()
    assert scenario.values == {"prior_sd": 10, "doses": (1, 2.5), "arms": ("A", "B")}
    starts = {"mu": (3, -3), "b[2]": (1, 1)}
    assert scenario.sampler == SamplerSettings("empirical-bayes", 2, 0, 1000, 7, 0.1, starts)


def test_a_model_alone_is_a_scenario():
    scenario = parse_scenario(MODEL, "s.toml")
    assert (scenario.title, scenario.checks, scenario.sampler) == ("s", None, SamplerSettings())
    assert scenario.runs == (scenario,)


def test_a_passage_knows_its_place_in_the_file():
    scenario = parse_scenario(WHOLE, "s.toml")
    assert str(scenario.model.place(2, 11)) == "s.toml:8:11"
    assert str(scenario.where.place(1, 7)) == "s.toml:4:16"
    assert str(scenario.ask[1].place(1, 3)) == "s.toml:10:24"


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        (MODEL + 'titel = "x"', "4:1", "Did you mean `title`?"),
        (MODEL + "[sampler]\nchain = 2", "5:1", "Did you mean `chains`?"),
        (MODEL + "seed = 2", "4:1", "`sampler.seed`"),
        (MODEL + "[sampeler]\nseed = 2", "4:2", "Did you mean `sampler`?"),
        (MODEL + '[values]\nask = ["P(mu > 0)"]', "5:1", "Move it above"),
        (MODEL + '[sampler]\ndata = "a.csv"', "5:1", "Move it above"),
        (MODEL + '[sampler]\nmethod = "nut"', "5:10", "Did you mean `nuts`?"),
        (MODEL + "[sampler]\nchains = 0", "5:10", "from 1 to 256"),
        (MODEL + "[sampler]\ndraws = 2.5", "5:9", "whole number"),
        (MODEL + '[sampler]\ndraws = "1000"', "5:9", "no quotes"),
        (MODEL + "[sampler]\nstep = -1", "5:8", "above 0"),
        (MODEL + "[sampler]\nchains = 3\nstarts.mu = [1, 2]", "6:13", "3 chains"),
        (MODEL + "[values]\na = nan", "5:5", "finite"),
        (MODEL + "[values]\na = []", "5:5", "empty list"),
        (MODEL + '[values]\na = [1, "b"]', "5:9", "must be a number"),
        (MODEL + "[values]\na = 0,5", "5:6", "with a point"),
        (MODEL + "ask = [1]", "4:8", "must be text"),
        (MODEL + "title = “x”", "4:9", "straight quotes"),
        (MODEL + "title =\u00a0'x'", "4:8", "U+00A0"),
        (MODEL + 'where = "sex == "F""\n', "4:18", "single quotes"),
        (MODEL + 'data = "C:\\Users\\me.csv"\n', "4:13", "Write / in paths"),
        (MODEL + 'data = "in\\table.csv"', "4:8", "Write / between folders"),
        (MODEL + "title = 'a'\ntitle = 'b'\n", "5:12", "once"),
        ('model = """\nmu ~ normal(0, 1)\n', "1:9", "never ends"),
        ("mu ~ normal(0, 1)\n", "1:4", 'between model = """'),
        ('title = "x"', "1:1", "no `model`"),
        ('model = " "', "1:9", "empty"),
    ],
)
def test_a_fault_is_placed_and_has_a_remedy(text, place, words):
    error = refusal(text)
    assert str(error.place) == f"s.toml:{place}"
    assert words in str(error)


def test_the_caret_stands_under_the_fault():
    lines = str(refusal(MODEL + "[sampler]\nchains = true")).split("\n")
    assert lines[2].index("^") == lines[1].index("true")


def test_a_file_saved_on_windows_is_the_same_scenario(tmp_path):
    path = tmp_path / "s.toml"
    path.write_bytes(WHOLE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_scenario(path) == parse_scenario(WHOLE, path)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("s.toml", WHOLE.encode("utf-16"), "not UTF-8"),
        ("s.toml", b"#" * 4_000_001, "at most 4 MB"),
        ("s.toml", b"a = " + b"[" * 5000, "nested too deeply"),
        ("s.csv", b"x,y\n1,2\n", "bayesdeck new"),
    ],
    ids=["utf-16", "large", "deep", "data"],
)
def test_a_file_that_is_no_scenario_is_refused(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=words):
        load_scenario(tmp_path / name)


def test_a_file_here_comes_before_a_built_in_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_scenario("bioassay").data.is_file()
    with pytest.raises(InputError, match="Did you mean `bioassay`"):
        load_scenario("bioasay")
    (tmp_path / "bioassay.toml").write_text(MODEL)
    assert load_scenario("bioassay").data is None


@pytest.mark.parametrize("heading", ["", "[sampler]", "[variants.long.sampler]"])
@pytest.mark.parametrize(
    ("key", "remedy"),
    [
        ("adapt_delta", "raises its target acceptance"),
        ("iter", "`sampler.draws`"),
        ("tune", "`sampler.warmup`"),
        ("max_treedepth", "`sampler.max_depth`"),
        ("cores", "--workers"),
        ("random_seed", "`sampler.seed`"),
        ("num_samples", "`sampler.draws`"),
        ("init", "`sampler.starts`"),
    ],
)
def test_another_programs_sampler_key_is_told_its_match(heading, key, remedy):
    assert remedy in refusal(f"{MODEL}{heading}\n{key} = 1\n").remedy
