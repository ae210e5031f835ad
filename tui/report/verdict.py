"""What a run says of the computation, the prior and the model. A tick is for what was examined."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.results.snapshot import Snapshot, Stage
from bayesdeck.tui.report import figures
from bayesdeck.tui.report.plain import plain

UNTESTED = "Its influence has not been tested."


class Mark(StrEnum):
    """From the gravest."""

    FAILED = "✗"
    WARNED = "!"
    PENDING = "…"
    PASSED = "✓"
    UNEXAMINED = "·"

    @property
    def ascii(self) -> str:
        return dict(zip(Mark, "x!~+.", strict=True))[self]


MARKS = {
    Severity.FAILURE: Mark.FAILED,
    Severity.WARNING: Mark.WARNED,
    Severity.NOTE: Mark.UNEXAMINED,
}


@dataclass(frozen=True)
class Verdict:
    subject: Subject
    mark: Mark
    # Both are safe to print.
    text: str
    next_step: str = ""
    # The finding that `text` states, if it states one.
    finding: Finding | None = None


def verdicts(run: Snapshot) -> tuple[Verdict, ...]:
    """On the computation, the prior and the model, then on the data if a finding warns of them."""
    stated = (
        _gravest(run, Subject.COMPUTATION) or Verdict(Subject.COMPUTATION, *_computation(run)),
        _gravest(run, Subject.PRIOR) or Verdict(Subject.PRIOR, *_prior(run)),
        _gravest(run, Subject.MODEL) or Verdict(Subject.MODEL, *_model(run)),
        _gravest(run, Subject.DATA),
    )
    return tuple(verdict for verdict in stated if verdict)


def verdict_lines(run: Snapshot) -> list[tuple[Mark, str, str]]:
    """A mark, a heading and words: each verdict, with its subject's other findings under it."""
    stated = {verdict.subject: verdict for verdict in verdicts(run)}
    lines = []
    for subject in Subject:
        verdict = stated.get(subject)
        if run.calibration and verdict and verdict.mark is Mark.UNEXAMINED:
            # A study has no data of the user's to judge a prior or a model by.
            verdict = verdict if subject is Subject.COMPUTATION else None
        told = [(verdict.mark, f"{verdict.text} {verdict.next_step}".rstrip())] if verdict else []
        told += [
            (MARKS[finding.severity], plain(finding.text))
            for finding in run.findings
            if finding.subject is subject and not (verdict and finding is verdict.finding)
        ]
        lines += [(m, "" if n else subject.capitalize(), text) for n, (m, text) in enumerate(told)]
    return lines


def overall_mark(run: Snapshot) -> Mark:
    """One mark for a list of runs."""
    if run.progress.stage is Stage.STOPPED:
        return Mark.UNEXAMINED
    if run.progress.stage is not Stage.DONE:
        return Mark.PENDING
    return min((verdict.mark for verdict in verdicts(run)), key=list(Mark).index)


def _gravest(run: Snapshot, subject: Subject) -> Verdict | None:
    refused = subject is Subject.COMPUTATION and run.progress.stage is Stage.DONE
    for severity in (Severity.FAILURE, Severity.WARNING):
        for finding in run.findings:
            if finding.subject is subject and finding.severity is severity:
                mark = Mark.FAILED if refused and not run.trusted else MARKS[severity]
                problem, next_step = map(plain, (finding.problem, finding.next_step))
                return Verdict(subject, mark, problem, next_step, finding)
    return None


def _computation(run: Snapshot) -> tuple[Mark, str]:
    if run.progress.stage is Stage.STOPPED and not run.trusted:
        return Mark.UNEXAMINED, "Stopped before the end, so not judged."
    if not run.trusted:
        if run.progress.stage is Stage.DONE:
            return Mark.FAILED, "The computation cannot be trusted."
        return Mark.PENDING, f"Not judged yet: {run.progress.stage}."
    if run.calibration:
        fitted = figures.counted(run.calibration.done, "simulation")
        if all(c.uniform_p >= 0 and not c.flagged for c in run.calibration.parameters):
            return Mark.PASSED, f"The truth's ranks are level in {fitted}."
        return Mark.PASSED, f"{fitted} were fitted."
    if run.sampling and run.posterior and run.posterior.summary:
        return Mark.PASSED, _agreement(run)
    return Mark.PASSED, {
        "exact": "Exact, from a closed form.",
        "grid": "The grid passed its own test of error.",
        "empirical-bayes": "The search for the hyperparameters converged.",
        "prior": "Independent draws from the prior.",
    }.get(run.method, "The method passed its own test of error.")


def _agreement(run: Snapshot) -> str:
    assert run.sampling and run.posterior and run.posterior.summary
    summary = run.posterior.summary
    # A trusted run has undefined diagnostics only for constants.
    rhat = float(np.fmax.reduce(summary.rhat, initial=math.nan))
    ess = float(np.fmin.reduce(np.fmin(summary.ess_bulk, summary.ess_tail), initial=math.nan))
    who = "The chains agree" if len(run.sampling.chains) > 1 else "The chain's halves agree"
    return f"{who}: R-hat at most {figures.rhat(rhat)}, ESS at least {figures.ess(ess)}."


def _prior(run: Snapshot) -> tuple[Mark, str]:
    if run.method == "prior":
        return Mark.UNEXAMINED, "These are the prior's draws: judge whether they are plausible."
    if not run.sensitivity:
        return Mark.UNEXAMINED, UNTESTED
    if not run.trusted:
        return Mark.UNEXAMINED, "Not judged without a trusted computation."
    if moved := [influence.target for influence in run.sensitivity if influence.diagnosis]:
        return Mark.WARNED, f"The prior moves {plain(moved[0])}."
    if any(math.isnan(influence.prior) for influence in run.sensitivity):
        return Mark.UNEXAMINED, "Its influence could not be measured on every answer."
    return Mark.PASSED, "A slightly stronger or weaker prior barely moves the answers."


def _model(run: Snapshot) -> tuple[Mark, str]:
    if run.progress.stage not in (Stage.DONE, Stage.STOPPED):
        return Mark.PENDING, "Not judged yet."
    made = [check for seen in run.checks for check in seen.checks if not math.isnan(check.p)]
    if run.method == "prior" or not made:
        return Mark.UNEXAMINED, "Its fit to the data has not been checked."
    if not run.trusted:
        return Mark.UNEXAMINED, "Not judged without a trusted computation."
    if flagged := [check.name for check in made if check.flagged]:
        return Mark.WARNED, f"Replicates miss the data's {plain(flagged[0])}."
    return Mark.PASSED, f"No misfit in {figures.counted(len(made), 'predictive check')}."
