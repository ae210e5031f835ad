"""The figures of a run that a condition can name."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

from bayesdeck.scenarios.errors import InputError, suggestion
from bayesdeck.scenarios.results.json import summary_columns
from bayesdeck.scenarios.results.snapshot import Snapshot

# By label. One figure alone has the label "".
Figures = Mapping[str, float]


class AbsentError(InputError):
    """This run has no such thing, though another variant may."""


def _draws(run: Snapshot) -> int:
    return len(run.posterior.draws) if run.posterior else 0


def _elpd(run: Snapshot) -> float:
    if run.loo is None:
        raise AbsentError("There is no elpd yet.", "Put `assess loo` before this line.")
    return run.loo.elpd


OF_RUN: dict[str, Callable[[Snapshot], float | str]] = {
    "trusted": lambda run: run.trusted,
    "method": lambda run: run.method,
    "draws": _draws,
    "divergences": lambda run: run.sampling.divergences if run.sampling else 0,
    "acceptance": lambda run: run.sampling.acceptance if run.sampling else math.nan,
    "rows": lambda run: run.rows.used,
    "elpd": _elpd,
}
# Each with its name in the JSON.
OF_PARAMETER = {
    **{name: name for name in ("mean", "sd", "mode", "mcse_mean", "rhat", "rhat_classic")},
    **{"ess_bulk": "ess_bulk", "ess_tail": "ess_tail", "median": "q50", "q50": "q50"},
}
OF_NAME = ("p_value", "flagged", "finding", "coverage")


def of_parameter(run: Snapshot, figure: str, name: str) -> Figures:
    posterior = run.posterior
    if posterior is None or posterior.summary is None:
        raise AbsentError("This run has no draws.", "Let it run to its end first.")
    spans = {group.name: group.columns for group in posterior.groups}
    if name in posterior.names:
        places = [posterior.names.index(name)]
    elif name in spans:
        places = list(range(len(posterior.names))[spans[name]])
    else:
        known = dict.fromkeys([*spans, *posterior.names[:2000]])
        raise AbsentError(f"There is no parameter `{name}`.", suggestion(name, known))
    values = summary_columns(posterior.summary).get(OF_PARAMETER[figure])
    return {posterior.names[p]: math.nan if values is None else float(values[p]) for p in places}


def of_name(run: Snapshot, figure: str, name: str) -> Figures:
    if figure == "finding":
        return {"": any(finding.code == name for finding in run.findings)}
    if figure == "coverage":
        studied = run.calibration.parameters if run.calibration else ()
        return _named(name, "calibrated parameter", [(c.name, c.name, c.coverage) for c in studied])
    checks = [
        (check.name, f"{check.name} of {seen.name}", check.flagged if figure == "flagged" else p)
        for seen in run.checks
        for check in seen.checks
        if not math.isnan(p := check.p)
    ]
    return _named(name, "check", checks)


def _named(name: str, kind: str, entries: list[tuple[str, str, float]]) -> Figures:
    """A name with no label stands for all its labels."""
    found = {label: x for own, label, x in entries if own == name or own.startswith(f"{name}[")}
    if not found:
        known = dict.fromkeys(own.partition("[")[0] for own, _, _ in entries)
        raise AbsentError(f"There is no {kind} `{name}`.", suggestion(name, known))
    return found
