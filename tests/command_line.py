"""The `bayesdeck` command for tests, and a small scenario that all of them share."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import numpy as np

from bayesdeck.tui.cli.main import execute

PROGRAM = [sys.executable, "-m", "bayesdeck.tui.cli"]
SCENARIO = '''\
title = "Five sites"
data = "sites.csv"
model = """
mu ~ normal(0, prior_sd)
sigma ~ half_normal(2)
a[site] ~ normal(mu, 1)
observe y ~ normal(a[site], sigma)
"""
ask = ["P(mu > 0)"]

[values]
prior_sd = 5
'''
SITES = ["North", "Lac Qui Parle", "=1+1", "<b>&", "Éze"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)

    @property
    def run(self):
        return self.json["runs"][0]


def bayesdeck(*words):
    """In this process, which saves starting one."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = execute([str(word) for word in words])
        except SystemExit as leaving:
            status = leaving.code
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def sites(folder, extra=""):
    """Writes the scenario and its 40 rows, and gives the scenario's path."""
    rng = np.random.default_rng(0)
    rows = [f"{SITES[n % 5]},{2 + 0.5 * (n % 5) + rng.normal():.2f}\n" for n in range(40)]
    (folder / "sites.csv").write_text("".join(["site,y\n", *rows]), encoding="utf-8")
    (folder / "sites.toml").write_text(SCENARIO + extra, encoding="utf-8")
    return folder / "sites.toml"
