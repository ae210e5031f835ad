import csv
import os
import resource
import subprocess
from html.parser import HTMLParser

import h5netcdf
import numpy as np
import pytest
from command_line import PROGRAM, SITES, bayesdeck, sites
from scipy import stats

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.export import netcdf
from bayesdeck.scenarios.export.atomic import replacing

MARKUP = '<script>alert("x")</script>'


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    names = ("fit.nc", "draws.csv", "summary.csv", "report.html")
    words = [word for name in names for word in ("--export", folder / name)]
    words += ["--set", f"title={MARKUP}", "--set", 'ask=["-E(mu)"]', "--out", folder / "kept"]
    return folder, bayesdeck("run", sites(folder), "--json", *words).run


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def labels(variable):
    return [label.decode() for label in variable[:]]


def test_netcdf_has_labelled_draws_and_their_likelihood(exported):
    folder, run = exported
    rows = table(folder / "sites.csv")
    y = np.array([float(row["y"]) for row in rows])
    with h5netcdf.File(folder / "fit.nc") as file:
        posterior = file["posterior"]
        assert posterior["a"].dimensions == ("chain", "draw", "site")
        names, a, sigma = labels(posterior["site"]), posterior["a"][:], posterior["sigma"][:]
        assert sorted(names) == sorted(SITES)
        means = [run["parameters"][f"a[{name}]"]["mean"] for name in names]
        np.testing.assert_allclose(a.mean(axis=(0, 1)), means, rtol=1e-12)
        np.testing.assert_array_equal(file["observed_data/y"][:], y)
        np.testing.assert_array_equal(file["observed_data/line"][:], np.arange(2, 42))
        expected = stats.norm(a[:, :, [names.index(r["site"]) for r in rows]], sigma[:, :, None])
        np.testing.assert_allclose(file["log_likelihood/y"][:], expected.logpdf(y), rtol=1e-11)
        levels = expected.cdf(file["posterior_predictive/y"][:])
        assert stats.kstest(levels.ravel(), "uniform").pvalue > 1e-4
        assert file["sample_stats/diverging"].attrs["dtype"] == "bool"
        acceptance = file["sample_stats/acceptance_rate"][:].mean()
        assert acceptance == pytest.approx(run["sampler"]["acceptance"])


def test_a_kept_run_exports_what_the_run_did(exported, tmp_path):
    folder, _ = exported
    assert bayesdeck("attach", folder / "kept", "--export", tmp_path / "again.nc").status == 0
    with h5netcdf.File(folder / "fit.nc") as first, h5netcdf.File(tmp_path / "again.nc") as again:
        for name in ("posterior/a", "log_likelihood/y", "posterior_predictive/y"):
            np.testing.assert_array_equal(again[name][:], first[name][:])


def test_past_the_limit_the_draws_are_still_written(exported, tmp_path, monkeypatch):
    monkeypatch.setattr(netcdf, "MOST_POINTWISE", 1000)
    outcome = bayesdeck("attach", exported[0] / "kept", "--export", tmp_path / "fit.nc")
    assert "log-likelihood and the replicates are left out" in outcome.err
    with h5netcdf.File(tmp_path / "fit.nc") as file:
        assert set(file.groups) == {"posterior", "sample_stats", "observed_data"}


def test_awkward_names_and_variants_stay_apart(tmp_path):
    (tmp_path / "odd.toml").write_text(
        'model = """\nchain ~ gamma(a, 1)\nobserve n / 2 ~ poisson(chain)\n"""\n'
        '[values]\nn = [2, 4]\n[variants."a/b"]\nvalues.a = 1\n[variants.a_b]\nvalues.a = 9\n'
    )
    exports = ["--export", tmp_path / "odd.nc", "--export", tmp_path / "odd.csv"]
    assert bayesdeck("run", tmp_path / "odd.toml", *exports).status == 0
    with h5netcdf.File(tmp_path / "odd.nc") as file:
        means = [file[f"{name}/posterior/chain_"][:].mean() for name in ("a_b", "a_b_")]
        assert means == pytest.approx([4 / 3, 4], rel=0.05)
        np.testing.assert_array_equal(file["a_b/observed_data/n _ 2"][:], [1, 2])
    assert list(table(tmp_path / "odd.csv")[0]) == ["variant", ".chain", "draw", "chain"]


def test_csv_holds_every_draw_exactly(exported):
    folder, _ = exported
    rows = table(folder / "draws.csv")
    kept = np.load(folder / "kept/run-1/draws.npy")
    assert len(rows) == kept.shape[0] * kept.shape[1]
    for row in rows[::97]:
        assert float(row["sigma"]) == kept[int(row["draw"]) - 1, int(row["chain"]) - 1, 1]


def test_the_summary_is_the_jsons_and_holds_no_formula(exported):
    folder, run = exported
    rows = {row["name"]: row for row in table(folder / "summary.csv")}
    assert float(rows["a[=1+1]"]["rhat"]) == run["parameters"]["a[=1+1]"]["rhat"]
    assert float(rows["'-E(mu)"]["mean"]) == run["asks"]["-E(mu)"]["value"]


def test_html_loads_nothing_and_keeps_text_as_text(exported):
    tags, attributes, words = [], set(), []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.append(tag)
            attributes.update(name for name, _ in attrs)

        def handle_data(self, data):
            words.append(data)

    Reader().feed((exported[0] / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "link", "img", "iframe"} & set(tags)
    assert not {"src", "href"} & attributes
    assert tags.count("svg") > 10
    assert {MARKUP, "a[<b>&]", "Trace of mu"} <= set(words)
    assert any("observe y ~ normal(a[site], sigma)" in text for text in words)


@pytest.mark.parametrize("room", [100, 20_000, 1_000_000])
def test_a_full_disk_under_netcdf_is_an_error_like_any_other(exported, tmp_path, room):
    done = subprocess.run(
        [*PROGRAM, "attach", exported[0] / "kept", "--export", tmp_path / "fit.nc"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"cannot be written" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_failed_export_leaves_the_earlier_one(tmp_path):
    path = tmp_path / "fit.nc"
    path.write_text("earlier")
    with pytest.raises(InputError, match="No space"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_known_by_any_name(tmp_path, link):
    file = sites(tmp_path)
    getattr(tmp_path / "other.csv", link)(tmp_path / "sites.csv")
    assert "input of the run" in bayesdeck("run", file, "--export", tmp_path / "other.csv").err
