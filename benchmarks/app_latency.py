"""Times the app through a pseudo-terminal, at 120×40.

    python benchmarks/app_latency.py [--only PART…] [--knob SCENARIO…]

It needs the `test` extra, and about three minutes. The exit status is 1 if a target is missed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from terminal import BAYESDECK, Terminal

SLOW_LINK = 256_000 / 8
FRAME_ENDS = (b"\x1b[0m", b"\x1b[6n")
TABS = {"3": "▸3 Chains", "4": "▸4 Posterior", "5": "▸5 Checks", "1": "▸1 Overview"}
LONG_RUN = '''
title = "A long run"
data = "long.csv"
model = """
tau ~ half_normal(1)
b ~ normal(0, 2)
a[group] ~ normal(0, tau)
observe y ~ bernoulli(inv_logit(a[group] + b * x))
"""
[sampler]
chains = {chains}
draws = {draws}
'''
CHEAP_RUN = '''
model = """
mu ~ normal(0, 1)
nu ~ normal(mu, 1)
observe y ~ student_t(4, nu, 1)
"""
values.y = [1, 2, 3]
'''


def long_run(folder, draws):
    """Keeps every core busy."""
    random = np.random.default_rng(1)
    group, x = random.integers(50, size=20_000), random.normal(size=20_000)
    y = random.logistic(size=20_000) < random.normal(size=50)[group] + x
    rows = (f"g{g},{a:.4f},{b:d}\n" for g, a, b in zip(group, x, y, strict=True))
    (folder / "long.csv").write_text("group,x,y\n" + "".join(rows))
    path = folder / f"long-{draws}.toml"
    path.write_text(LONG_RUN.format(chains=max(4, os.cpu_count()), draws=draws))
    return path


def finished(text):
    return "Computation" in text and "running" not in text


def key_times(terminal, count, going=lambda text: True):
    """Milliseconds from a key that changes the whole tab to its first sign, and to its last."""
    firsts, lasts = [], []
    for key, sign in islice(cycle(TABS.items()), count):
        if not going(terminal.text):
            break
        sent = terminal.send(key)
        firsts.append(1000 * (terminal.until(sign) - sent))
        last = terminal.until(lambda _: terminal.output.endswith(FRAME_ENDS))
        lasts.append(1000 * (last - sent))
        terminal.watch(0.4)
    return firsts, lasts


def start(folder, options):
    times = []
    for _ in range(6):
        with Terminal(cwd=folder) as terminal:
            times.append(terminal.until("q quit") - terminal.started)
    yield "first screen, s", median(times[1:]), 0.8


def streaming(folder, options):
    with Terminal(long_run(folder, 200_000)) as terminal:
        terminal.until("Sampling")
        yield "streaming a long run, kB/s", terminal.watch(10) / 10_000, 30
        _, times = key_times(terminal, 40)
        yield "key during a long run, median ms", median(times), 50
        yield "key during a long run, worst ms", max(times), None
    with Terminal("step-size") as terminal:
        terminal.until("Warming")
        yield "streaming a lesson, kB/s", terminal.watch(4) / 4000, 30
        terminal.until(finished)
        terminal.watch(2)
        yield "idle for 5 s, bytes", terminal.watch(5), 0


def slow_link(folder, options):
    with Terminal(long_run(folder, 200_000), link=SLOW_LINK) as terminal:
        terminal.until("Sampling")
        terminal.watch(3)
        firsts, lasts = key_times(terminal, 24)
        yield "key at 256 kbit/s, first sign, ms", median(firsts), 150
        yield "key at 256 kbit/s, whole tab, ms", median(lasts), None
        for _ in range(60):
            terminal.send("j")
            terminal.watch(1 / 30)
        sent = terminal.send("?")
        yield "key after holding one for 2 s, ms", 1000 * (terminal.until("Help") - sent), 1000


def compiling(folder, options):
    empty = {"BAYESDECK_CACHE": tempfile.mkdtemp(dir=folder)}
    with Terminal(long_run(folder, 200_000), env=empty) as terminal:
        terminal.until("Compiling")
        _, times = key_times(
            terminal, 60, lambda text: "Warming" not in text and "Sampling" not in text
        )
    yield "key during a compile, median ms", median(times), 150
    yield "key during a compile, worst ms", max(times), None


def knobs(folder, options):
    for scenario in options.knob:
        with Terminal(scenario) as terminal:
            terminal.until(finished)
            terminal.send("4")
            terminal.until("Parameters")
            times = []
            for key in "+-" * 6:
                terminal.watch(0.7)
                before = _figures(terminal.text)
                sent = terminal.send(key)
                shown = terminal.until(
                    lambda t, old=before: "✓ Computation" in t and _figures(t) != old, 20
                )
                times.append(1000 * (shown - sent))
        yield f"knob on {Path(scenario).stem}, median ms", median(times), 150


def _figures(text):
    """Those of the parameter table's first rows."""
    return [row[24:] for row in text.partition("Parameters")[2].split("\n")[2:5]]


def slowdown(folder, options):
    path, alone, in_app = long_run(folder, 8000), [], []
    seconds = re.compile(r"divergences?,[\s│]+([\d.]+)[\s│]+s")
    for _ in range(3):
        report = subprocess.run([*BAYESDECK, "run", path], capture_output=True, text=True).stdout
        alone.append(float(seconds.search(report)[1]))
        with Terminal(path) as terminal:
            # The emulator stands for another machine, so it does no work during the run.
            while b"agree" not in terminal.unread:
                time.sleep(0.2)
            terminal.until(finished)
            terminal.send("f")
            terminal.until(seconds.search)
            in_app.append(float(seconds.search(terminal.text)[1]))
    yield "a run with no app, s", min(alone), None
    yield "slowdown by the app, %", 100 * (min(in_app) / min(alone) - 1), 15


def frames(folder, options):
    from bayesdeck.tui.app.painting import paint
    from bayesdeck.tui.app.state import State
    from bayesdeck.tui.commands import Deck, parse_command
    from bayesdeck.tui.plots.strokes import _drawn

    path = folder / "frames.toml"
    path.write_text(CHEAP_RUN)
    costs = []
    for draws in (10_000, 1_000_000):
        deck = Deck()
        for line in (f"open {path}", f"set sampler.draws={draws}", "run"):
            deck.perform(parse_command(line))
        deck.wait()
        times = []
        for tab in ("overview", "chains", "posterior") * 5:
            deck.perform(parse_command(f"tab {tab}"))
            _drawn.cache_clear()
            started = time.thread_time()
            paint(State(deck))
            times.append(1000 * (time.thread_time() - started))
        costs.append(median(times))
    yield "a frame at 10,000 draws a chain, ms", costs[0], None
    yield "a frame at 1,000,000, ms", costs[1], round(1.5 * costs[0], 1)


PARTS = {f.__name__: f for f in (start, streaming, slow_link, compiling, knobs, slowdown, frames)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--knob", nargs="+", default=["eight-schools"], metavar="SCENARIO")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    missed = False
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"BAYESDECK_STATE": name, "BAYESDECK_CONFIG": f"{name}/none"}
        for part in options.only:
            for label, value, target in PARTS[part](Path(name), options):
                miss = target is not None and value > target
                verdict = "" if target is None else f"at most {target}{'  MISSED' * miss}"
                print(f"{label:<40}{value:8.2f}  {verdict}", flush=True)
                missed |= miss
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
