import shutil
from pathlib import Path

import numpy as np
import pytest
from command_line import bayesdeck

from bayesdeck.scenarios.kept.checkpoint import Checkpoint, Checkpoints
from bayesdeck.scenarios.results.posterior import Posterior
from bayesdeck.scenarios.results.snapshot import Snapshot

# From `bayesdeck run sites.toml --full --out DIR`, with the origin's path and the kernel's digest
# blanked. Never make it again: later versions must open it as it is.
FORMAT_1 = Path(__file__).with_name("format-1.zip")


def checkpoint(draws, epoch):
    return Checkpoint(Snapshot(posterior=Posterior(["x"], (), draws, draws[:0])), epoch)


def test_draws_that_start_afresh_keep_their_name_and_spare_a_reader(tmp_path):
    first, second = np.random.default_rng(0).normal(size=(2, 9, 2, 1))
    writer = Checkpoints(tmp_path)
    writer.write(checkpoint(first[:4], 0))
    writer.write(checkpoint(first, 0))
    seen = Checkpoints(tmp_path).read().snapshot.posterior.draws
    writer.write(checkpoint(second[:5], 1))
    assert {path.name for path in tmp_path.iterdir()} == {"checkpoint.npz", "draws.npy"}
    np.testing.assert_array_equal(np.load(tmp_path / "draws.npy"), second[:5])
    np.testing.assert_array_equal(seen, first)


def test_a_run_of_format_1_opens(tmp_path):
    shutil.unpack_archive(FORMAT_1, folder := tmp_path / "kept")
    exports = [
        word for name in ("a.nc", "a.html", "a.csv") for word in ("--export", tmp_path / name)
    ]
    outcome = bayesdeck("attach", folder, "--json", *exports)
    run, draws = outcome.run, np.load(folder / "run-1/draws.npy")
    assert (outcome.status, draws.shape) == (0, (400, 2, 7))
    assert "left out" not in outcome.err
    assert run["parameters"]["a[Éze]"]["mean"] == pytest.approx(draws[:, :, 6].mean())
    assert run["loo"]["elpd"] == pytest.approx(-52.292, abs=1e-3)
    assert run["checks"]["y"]["max"]["observed"] == 5.49
    assert "The chains agree" in bayesdeck("resume", folder).out
    assert "For a fresh run" in bayesdeck("resume", folder, "--draws", 500).err
