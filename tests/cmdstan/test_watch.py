"""The files here are written as CmdStan writes them, from draws whose figures are known."""

import queue
import threading

import numpy as np
import pytest

from bayesdeck.kernel.diagnostics.convergence import summarise
from bayesdeck.scenarios.cmdstan.chain_file import ChainFile
from bayesdeck.scenarios.cmdstan.watch import Watch
from bayesdeck.scenarios.results.snapshot import Stage

SAMPLER = "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"
HEADER = f"{SAMPLER},mu,m.1.1,m.2.1,one"
END = (
    "# \n#  Elapsed Time: 0.1 seconds (Warm-up)\n# 0.2 seconds (Sampling)\n# 0.3 seconds (Total)\n"
)


def chain(seed, draws=400, warmup=0, shift=0.0, thin=1, header=HEADER, divergent=()):
    """The file's text, and the draws of its parameters."""
    rng = np.random.default_rng(seed)
    count = warmup + draws
    rows = np.tile([-1.0, 0.9, 0.5, 2, 3, 0, 0, 0, 0, 0, 1], (count, 1))
    rows[:, 6:10] = rng.normal(size=(count, 4)) + shift
    rows[:warmup, 7] += 50
    rows[[warmup + place for place in divergent], 5] = 1
    lines = [",".join(map(repr, row)) + "\n" for row in rows.tolist()]
    settings = (
        f"# method = sample (Default)\n#   num_samples = {draws * thin}\n"
        f"# num_warmup = {(warmup or 100) * thin}\n# save_warmup = {str(bool(warmup)).lower()}\n"
        f"#   thin = {thin}\n#   algorithm = hmc\n#   engine = nuts\n#   max_depth = 10\n"
    )
    adapted = "# Adaptation terminated\n# Step size = 0.5\n# 1, 1, 1\n"
    text = "".join([settings, header, "\n", *lines[:warmup], adapted, *lines[warmup:], END])
    return text, rows[warmup:, 7:]


def written(folder, texts):
    paths = [folder / f"output_{number}.csv" for number in range(1, len(texts) + 1)]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return paths


def codes(result):
    return [finding.code for finding in result.runs[0].findings]


@pytest.mark.parametrize("settings", [{}, {"warmup": 60}, {"warmup": 60, "thin": 3}])
def test_finished_files_give_their_draws_and_no_warm_up(tmp_path, settings):
    texts, draws = zip(*(chain(seed, **settings) for seed in range(4)), strict=True)
    result = Watch(written(tmp_path, texts)).run()
    (run,) = result.runs
    assert run.posterior.names == ["mu", "m[1,1]", "m[2,1]", "one"]
    np.testing.assert_array_equal(run.posterior.draws, np.stack(draws, axis=1))
    np.testing.assert_array_equal(
        run.posterior.summary.rhat, summarise(np.stack(draws, axis=1)).rhat
    )
    assert len(run.posterior.warmup) == settings.get("warmup", 0)
    assert run.sampling.acceptance == pytest.approx(0.9)
    assert result.trusted


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_cut_anywhere_gives_only_whole_rows(tmp_path, newline):
    text, draws = chain(1, draws=30, warmup=10)
    data, path = text.replace("\n", newline).encode(), tmp_path / "output.csv"
    file, rng, start = ChainFile(path), np.random.default_rng(0), 0
    assert not file.read()
    while start < len(data):
        end = start + int(rng.integers(1, 90))
        with path.open("ab") as stream:
            stream.write(data[start:end])
        start = end
        assert file.read()
        np.testing.assert_array_equal(file.draws[:, 7:].ravel(), draws[: len(file.draws)].ravel())
    assert file.finished
    assert len(file.draws) == 30


def test_only_what_was_appended_is_read(tmp_path):
    text, draws = chain(1)
    half = len(text) // 2
    (path,) = written(tmp_path, [text[:half]])
    file = ChainFile(path)
    file.read()
    path.write_text("?" * 2000 + text[2000:])
    file.read()
    np.testing.assert_array_equal(file.draws[:, 7:], draws)


def test_a_file_that_is_written_over_starts_afresh(tmp_path):
    (path,) = written(tmp_path, [chain(1)[0][:5000]])
    file = ChainFile(path)
    file.read()
    text, draws = chain(2)
    path.write_text(text)
    file.read()
    np.testing.assert_array_equal(file.draws[:, 7:], draws)


def test_it_waits_for_files_and_follows_chains_of_unequal_length(tmp_path):
    texts, draws = zip(*(chain(seed) for seed in range(2)), strict=True)
    watch = Watch([tmp_path / "output_1.csv", tmp_path / "output_2.csv"])
    seen = queue.Queue()
    watch.on_change = lambda: seen.put(watch.result.runs[0])
    threading.Thread(target=watch.run, daemon=True).start()

    def until(condition):
        while not condition(run := seen.get(timeout=60)):
            pass
        return run

    assert until(bool).progress.stage is Stage.WAITING
    written(tmp_path, [texts[0][:20_000]])
    assert "output_2.csv" in until(lambda run: run.posterior).progress.note
    (tmp_path / "output_2.csv").write_text(texts[1][:9_000])
    run = until(lambda run: run.posterior.draws.shape[1] == 2)
    count = len(run.posterior.draws)
    assert 8 < count < 100
    assert not run.trusted
    np.testing.assert_array_equal(run.posterior.draws, np.stack(draws, axis=1)[:count])
    written(tmp_path, texts)
    run = until(lambda run: run.progress.stage is Stage.DONE)
    np.testing.assert_array_equal(run.posterior.draws, np.stack(draws, axis=1))


@pytest.mark.parametrize(
    ("last", "code"),
    [
        (chain(3, shift=2.0)[0], "rhat"),
        (chain(3, divergent=[7])[0], "divergences"),
        (chain(3, draws=500, divergent=[450])[0], "divergences"),
        (chain(0)[0], "same-chain"),
        (chain(3)[0][:-3000], "unfinished"),
        (chain(3)[0][:150], "unfinished"),
    ],
    ids=range(6),
)
def test_a_bad_chain_is_not_trusted(tmp_path, last, code):
    result = Watch(written(tmp_path, [*(chain(s)[0] for s in range(3)), last]), once=True).run()
    assert code in codes(result)
    assert not result.trusted


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (chain(1, header=HEADER.replace("mu", "nu"))[0], "columns are not those of output_1.csv"),
        (chain(1)[0].replace("method = sample", "method = optimize"), "has no chains"),
        (chain(1)[0].replace("0.9,", "x,", 1), "line 13, column accept_stat__: `x` is not a"),
        (chain(1)[0].replace("\n-1.0,", "\n#N/A,", 1), "`#N/A` is not a number"),
        ("x,y\n1,2\n", "Expected CmdStan's header"),
    ],
    ids=range(5),
)
def test_other_files_are_refused(tmp_path, second, words):
    assert words in str(Watch(written(tmp_path, [chain(0)[0], second])).run().error)


def test_a_file_named_twice_is_refused(tmp_path):
    (path,) = written(tmp_path, [chain(0)[0]])
    assert "named twice" in str(Watch([path, tmp_path / "." / path.name]).run().error)


@pytest.mark.parametrize("stem", ["output", "warmup"])
def test_real_files(shared, stem):
    paths = sorted((shared / "cmdstan").glob(f"{stem}_*.csv"))
    (run,) = Watch(paths).run().runs
    rows = [[line for line in p.read_text().splitlines() if line[0] != "#"][-1000:] for p in paths]
    draws = np.stack([np.loadtxt(lines, delimiter=",")[:, 7:] for lines in rows], axis=1)
    np.testing.assert_array_equal(run.posterior.draws, draws)
