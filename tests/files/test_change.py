import pytest

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.files.change import changed
from bayesdeck.scenarios.files.knobs import knobs
from bayesdeck.scenarios.files.load import load_scenario, parse_scenario, save
from bayesdeck.scenarios.library.catalogue import built_ins

TEXT = '''\
# A note of mine.
data = "a.csv"
model = """
mu ~ normal(-1, prior_sd)  # weak
sigma ~ half_normal(2.5)
observe y ~ normal(mu + shift[1], sigma)
"""

[values]
prior_sd = 10  # in metres
shift = [1, 2]
'''


@pytest.fixture
def path(tmp_path):
    (tmp_path / "s.toml").write_text(TEXT)
    return tmp_path / "s.toml"


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ("values.prior_sd=0.1", "= 10 ", "= 0.1 "),
        ("values.prior_sd = .5", "= 10 ", "= 0.5 "),
        ("values.shift.2=7", "[1, 2]", "[1, 7]"),
        ("model.mu.1=3", "(-1,", "(3,"),
        ("model.sigma.1=0.25", "2.5", "0.25"),
        ("data=b.csv", "a.csv", "b.csv"),
        ("data=", 'data = "a.csv"\n', ""),
    ],
)
def test_a_change_leaves_the_rest_of_the_text_alone(path, change, old, new):
    assert load_scenario(path, [change]).text == TEXT.replace(old, new)


def test_new_keys_land_where_they_take_effect(path):
    changes = ["sampler.method=grid", 'where=sex == "F"', "title=2024", "ask=P(mu > 0)"]
    scenario = load_scenario(path, [*changes, "sampler.starts.mu=[1, 2]", "sampler.chains=2"])
    assert (scenario.sampler.method, scenario.sampler.starts) == ("grid", {"mu": (1, 2)})
    assert (scenario.where.text, scenario.title) == ('sex == "F"', "2024")
    assert scenario.ask[0].text == "P(mu > 0)"
    assert parse_scenario(scenario.text, path) == scenario


def test_other_data_is_relative_to_the_working_folder(path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(elsewhere := tmp_path_factory.mktemp("elsewhere"))
    assert load_scenario(path, data="b.csv").data == elsewhere / "b.csv"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("sampler.sed=3", "Did you mean `seed`"),
        ("seed=3", "sampler.seed"),
        ("values.prior_s=3", "Did you mean `prior_sd`"),
        ("prior_sd=3", "values.prior_sd"),
        ("sampler.chains=many", "must be a number"),
        ("values.shift.3=1", "count from 1"),
        ("model.sigm.1=1", "Did you mean `sigma`"),
        ("model.mu.2=1", "from 1 to 1"),
        ("model.mu.1=wide", "another number"),
        ("holdout=", "no `holdout` to remove"),
        ("sampler.seed", "KEY=VALUE"),
    ],
)
def test_a_faulty_change_is_named(path, change, words):
    with pytest.raises(InputError, match=words) as caught:
        load_scenario(path, [change])
    assert change in str(caught.value)


def test_one_value_ends_a_sweep():
    (run,) = load_scenario("step-size", ["sampler.step=0.2"]).runs
    assert run.sampler.step == 0.2


def test_a_change_that_every_variant_overrides_is_refused():
    with pytest.raises(InputError, match=r"variants\.uniform\.values\.worth"):
        load_scenario("prior-strength", ["values.worth=5"])
    scenario = load_scenario("prior-strength", ["variants.weak.values.worth=5"])
    assert [run.values["worth"] for run in scenario.runs] == [2, 5, 100, 1000]


def test_a_misspelt_variant_is_not_added():
    with pytest.raises(InputError, match="Did you mean `weak`"):
        load_scenario("prior-strength", ["variants.waek.values.worth=5"])


def test_knobs_double_scales_and_step_locations(path):
    found = {knob.label: (knob.key, knob.nudged(1)) for knob in knobs(load_scenario(path))}
    assert found == {
        "prior_sd": ("values.prior_sd", 20),
        "mu mean": ("model.mu.1", 0),
        "sigma sd": ("model.sigma.1", 5),
        "shift[1]": ("values.shift.1", 2),
        "shift[2]": ("values.shift.2", 3),
    }


@pytest.mark.parametrize("name", [entry.name for entry in built_ins()])
def test_every_knob_of_a_built_in_turns_itself_alone(name):
    scenario = load_scenario(name)
    before = {knob.key: knob.value for knob in knobs(scenario)}
    assert before
    for knob in knobs(scenario):
        turned = changed(scenario, f"{knob.key}={knob.nudged(1)}")
        assert {k.key: k.value for k in knobs(turned)} == before | {knob.key: knob.nudged(1)}


def test_saving_keeps_comments(path):
    save(load_scenario(path, ["values.prior_sd=2"]), opened=TEXT)
    assert path.read_text() == TEXT.replace("= 10 ", "= 2 ")


def test_saving_never_buries_an_edit_or_another_file(path):
    scenario = load_scenario(path, ["values.prior_sd=2"])
    path.write_text(TEXT + "# later\n")
    (other := path.with_name("other.toml")).write_text("mine")
    with pytest.raises(InputError, match="changed since"):
        save(scenario, opened=TEXT)
    with pytest.raises(InputError, match="already exists"):
        save(scenario, other)
    assert (path.read_text(), other.read_text()) == (TEXT + "# later\n", "mine")
    assert len(list(path.parent.iterdir())) == 2


def test_a_built_in_is_saved_elsewhere_and_still_finds_its_data(tmp_path):
    scenario = load_scenario("bioassay")
    with pytest.raises(InputError, match="cannot be overwritten"):
        save(scenario)
    save(scenario, tmp_path / "mine.toml")
    assert load_scenario(tmp_path / "mine.toml").data == scenario.data
