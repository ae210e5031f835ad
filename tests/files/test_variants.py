import pytest

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.files.load import parse_scenario

BASE = '''\
data = "a.csv"
where = "row < 9"
model = """
mu ~ normal(0, s)
sigma ~ half_normal(
    1
)
observe y ~ normal(mu, sigma)
"""
[values]
s = 1
t = 2
[sampler]
seed = 5
'''


def runs(more):
    return {run.variant: run for run in parse_scenario(BASE + more, "s.toml").runs}


def test_a_variant_changes_only_what_it_names():
    found = runs('[variants.plain]\n[variants.wide]\nvalues.s = 9\nsampler.chains = 2\nwhere = ""')
    assert list(found) == ["plain", "wide"]
    plain, wide = found.values()
    assert (plain.values, wide.values) == ({"s": 1, "t": 2}, {"s": 9, "t": 2})
    assert (plain.sampler.chains, wide.sampler.chains, wide.sampler.seed) == (4, 2, 5)
    assert (plain.where.text, wide.where) == ("row < 9", None)


def test_axes_and_sweeps_are_crossed():
    found = runs(
        '[axes.rows.all]\n[axes.rows.other]\ndata = "b.csv"\n'
        '[sweep]\nvalues.s = [1, 2.5]\nsampler.method = ["nuts", "grid"]'
    )
    assert len(found) == 8
    last = found["other, s = 2.5, method = grid"]
    assert (last.data.name, last.values["s"], last.sampler.method) == ("b.csv", 2.5, "grid")


def test_a_replacement_takes_the_place_of_its_subject_and_keeps_its_own_line():
    more = "nu ~ gamma(2, 0.1)\nobserve y ~ student_t(nu, mu, sigma)\nsigma ~ exponential(1)"
    model = runs(f'[variants.t]\nreplace = """\n{more}\n"""')["t"].model
    assert model.text.splitlines() == [
        "mu ~ normal(0, s)",
        "sigma ~ exponential(1)",
        "observe y ~ student_t(nu, mu, sigma)",
        "nu ~ gamma(2, 0.1)",
    ]
    assert [model.place(line).line for line in (1, 2, 3, 4)] == [4, 19, 18, 17]


def test_a_dropped_statement_can_become_a_value():
    run = runs('[variants.known]\ndrop = ["sigma"]\nvalues.sigma = 2')["known"]
    assert run.model.text == "mu ~ normal(0, s)\nobserve y ~ normal(mu, sigma)\n"


def test_variants_may_each_bring_the_whole_model():
    text = '[variants.a]\nmodel = "x ~ flat()"\n[variants.b]\nmodel = "y ~ flat()"'
    assert [run.model.text[0] for run in parse_scenario(text, "s.toml").runs] == ["x", "y"]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("[variants.a]\nvalue.s = 2", "Did you mean `values`"),
        ("[variants.a]\nseed = 2", "sampler.seed"),
        ("[variants.a]\nvalues.ss = 2", "Did you mean `s`"),
        ("[sweep]\nvalues.ss = [1, 2]", "Did you mean `s`"),
        ('[variants.a]\ndrop = "sigm"', "Did you mean `sigma`"),
        ("[sweep]\nvalues.s = 2", "a list of the values"),
        (f"[sweep]\nvalues.s = {[*range(15)]}\nvalues.t = {[*range(15)]}", "225 runs"),
        ("[variants.a]\nvalues.s = 3\n[sweep]\nvalues.s = [1, 2]", "both set `values.s`"),
    ],
)
def test_a_faulty_variant_is_refused(more, words):
    with pytest.raises(InputError, match=words):
        runs(more)
