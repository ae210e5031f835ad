"""A snapshot with every part filled in and no sampler behind it, so that its screens never move."""

from dataclasses import replace

import numpy as np

from bayesdeck.kernel.diagnostics.summary import Summary
from bayesdeck.scenarios.results import assessment, checks, posterior, sampling, snapshot
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.results.rows import RowAccount
from bayesdeck.scenarios.source import Source


class Still(Source):
    def __init__(self, *runs, title="Made up"):
        super().__init__(title)
        self.result = snapshot.Result(title, runs)

    def run(self):
        return self.result


def made_up(labels=("north", "south", "east", "west"), draws=400, spoil=lambda values: values):
    random = np.random.RandomState(1)
    names = ["mu", "tau", *(f"a[{label}]" for label in labels)]
    values = random.standard_normal((draws + 100, 4, len(names))) + np.arange(len(names)) % 5
    values[:, :, 1] = np.exp(values[:, :, 1] / 2)
    with np.errstate(all="ignore"):
        values = spoil(values)
        kept = values[100:]
        flat, each = kept.reshape(-1, len(names)), np.ones(len(names))
        ends = np.quantile(flat, [0.025, 0.5, 0.975], axis=0) if draws else [each] * 3
        figures = (*ends, each * 0.03, each * 1.002, each * 1.001, each * 1500, each * 1200)
        summary = Summary(flat.mean(axis=0), flat.std(axis=0), *figures) if draws else None
        means = kept.mean(axis=0) if draws else np.full(values.shape[1:], np.nan)
    groups = (
        posterior.Group("mu", slice(0, 1)),
        posterior.Group("tau", slice(1, 2)),
        posterior.Group("a", slice(2, len(names)), "unknown", "region", labels),
    )
    pooled = means[0, 2:]
    shrinkage = (posterior.Shrinkage("a", labels, 1.3 * pooled - 0.6, pooled),)
    return snapshot.Snapshot(
        method="nuts",
        progress=snapshot.Progress(snapshot.Stage.DONE),
        trusted=True,
        findings=(
            Finding("check", Subject.MODEL, Severity.WARNING, "y varies too much.", "Widen it."),
        ),
        rows=RowAccount(52, 50, left_out=np.array([7, 8])),
        posterior=posterior.Posterior(
            names, groups, kept, values[:100], summary, {}, None, shrinkage
        ),
        sampling=_sampling(draws, means),
        asks={"P(mu > 0)": posterior.Answer(0.512, 0.012)},
        checks=(_checks(random),),
        prior=snapshot.PriorView(3 * random.standard_normal((1000, len(names))), ()),
        loo=_loo(random),
        sensitivity=(
            assessment.Influence("mu", 0.01, 0.1, {"mu": 0.01}, ""),
            assessment.Influence("tau", 0.04, 0.08, {"tau": 0.04}, ""),
        ),
    )


def failing():
    def apart(values):
        values[:, 0, 1] += 4
        return values

    run = made_up(spoil=apart)
    run.sampling.transitions.divergent[::40, 0] = 1
    run.posterior.summary.rhat[1] = 1.4
    chains = (replace(run.sampling.chains[0], divergences=10), *run.sampling.chains[1:])
    finding = Finding("rhat", Subject.COMPUTATION, Severity.FAILURE, "Chains disagree.", "Look.")
    chained = replace(run.sampling, divergences=10, chains=chains)
    return replace(run, trusted=False, findings=(finding,), sampling=chained)


def _sampling(draws, means):
    chains = tuple(sampling.ChainFigures(0.8 + n / 50, 0, 0.4, 0.9, means[n]) for n in range(4))
    record = sampling.Transitions(*np.zeros((6, draws, 4)))
    history = tuple(sampling.Milestone(n, 1 + 1 / n, 3.7 * n, 3 * n) for n in range(50, 401, 50))
    return sampling.Sampling(chains, record, 0.83, 0, 9000, draws, 100, history=history)


def _checks(random):
    x = np.arange(12.0)
    predicted = 10 * np.exp(-((x - 4) ** 2) / 8)
    observed = np.array([4.0, 6, 5, 6, 7, 5, 5, 4, 3, 2, 2, 1])
    return checks.OutcomeChecks(
        "y",
        (
            checks.Check("mean", 4.4, random.normal(4.4, 0.3, 1000), 3.8, 5.0, 0.48, False),
            checks.Check("var", 9.1, random.normal(4.4, 0.9, 1000), 2.6, 6.2, 0.0, True),
        ),
        checks.Overlay(x, True, observed, predicted, predicted / 2, predicted * 1.5),
    )


def _loo(random):
    k, pit = random.uniform(-0.2, 0.6, 50), random.uniform(size=50)
    return assessment.Loo(-120.5, 6.2, 4.1, 0, 0.7, -2 - k, k, pit, np.arange(2, 52), "digest")
