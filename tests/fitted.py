"""Scenarios run as a user runs them, and their figures held against independent answers."""

import json

from pytest import approx
from written import finished

from bayesdeck.scenarios.files.load import load_scenario
from bayesdeck.scenarios.results.json import dumps, result_document
from bayesdeck.scenarios.run.job import Job


def reported(source):
    """Each run's JSON, by its variant."""
    document = json.loads(dumps(result_document(finished(source))))
    return {run["variant"]: run for run in document["runs"]}


def fitted(scenario, *changes, data=None):
    return reported(Job(load_scenario(scenario, changes, data)))


def digits(figure):
    """Equal to a number that rounds to this text."""
    return approx(float(figure), rel=0, abs=0.5000001 * 10.0 ** -len(figure.partition(".")[2]))


def assert_agrees(run, name, mean, sd=None, mcse=0.0):
    """A parameter or an answer, within five Monte Carlo errors of both sides."""
    if name in run["asks"]:
        found, own = run["asks"][name]["value"], run["asks"][name]["mcse"]
        if name.startswith("P(") and found in (0, 1):
            # No draw fell on the other side, so their own spread says nothing.
            own = (mean * (1 - mean) / run["sampler"]["draws"]) ** 0.5
    else:
        row = run["parameters"][name]
        found, own = row["mean"], row["mcse_mean"]
        if sd is not None:
            # The relative error of an sd, for a kurtosis of up to 5.
            draws = (
                min(row["ess_bulk"], row["ess_tail"])
                if row["ess_bulk"]
                else run["sampler"]["draws"]
            )
            assert row["sd"] == approx(sd, rel=5 / draws**0.5), name
    assert found == approx(mean, abs=5 * (own**2 + mcse**2) ** 0.5), name


def flagged(run):
    return {name for checks in run["checks"].values() for name in checks if checks[name]["flagged"]}
