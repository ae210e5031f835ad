"""Results as strict JSON: an undefined number is null."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.summary import Summary
from bayesdeck.scenarios.results.assessment import Comparison, Loo, Predictions
from bayesdeck.scenarios.results.calibration import Calibration
from bayesdeck.scenarios.results.checks import OutcomeChecks
from bayesdeck.scenarios.results.posterior import Posterior
from bayesdeck.scenarios.results.rows import RowAccount
from bayesdeck.scenarios.results.sampling import Sampling
from bayesdeck.scenarios.results.snapshot import Result, Snapshot

FORMAT = 1

Document = dict[str, Any]


def dumps(document: Document) -> str:
    return json.dumps({"format": FORMAT, **_strict(document)}, allow_nan=False)


def result_document(result: Result) -> Document:
    return {"title": result.title, "runs": [run_document(run) for run in result.runs]}


def comparison_document(comparison: Comparison) -> Document:
    return {"models": [asdict(s) for s in comparison.standings], "verdict": comparison.verdict}


def run_document(run: Snapshot) -> Document:
    posterior = run.posterior
    return {
        "variant": run.variant,
        "method": run.method,
        "stage": run.progress.stage,
        "trusted": run.trusted,
        "findings": [
            {"code": f.code, "text": f.text, "subject": f.subject, "severity": f.severity}
            for f in run.findings
        ],
        "rows": _rows(run.rows),
        "parameters": _parameters(posterior) if posterior else {},
        "asks": {
            text: {"value": answer.value, "mcse": answer.mcse} for text, answer in run.asks.items()
        },
        "checks": _checks(run.checks),
        "sampler": _sampler(run.sampling, posterior),
        "loo": run.loo and _loo(run.loo),
        "sensitivity": None
        if run.sensitivity is None
        else {
            moved.target: {
                "prior": moved.prior,
                "likelihood": moved.likelihood,
                "by_prior": dict(moved.by_prior),
                "diagnosis": moved.diagnosis,
            }
            for moved in run.sensitivity
        },
        "holdout": {score.outcome: asdict(score) for score in run.holdout} if run.holdout else None,
        "predictions": [row for block in run.predictions for row in _predictions(block)],
        "new_labels": list(dict.fromkeys(n for block in run.predictions for n in block.new_labels)),
        "shrinkage": {
            pooling.name: {
                "alone": _by_name(pooling.labels, pooling.alone),
                "pooled": _by_name(pooling.labels, pooling.pooled),
                "error_alone": pooling.error_alone,
                "error_pooled": pooling.error_pooled,
            }
            for pooling in (posterior.shrinkage if posterior else ())
        },
        "calibration": run.calibration and _calibration(run.calibration),
        "seconds": asdict(run.seconds),
    }


def summary_columns(summary: Summary) -> dict[str, Floats]:
    """The summary under its public names, which exports and scripts share."""
    columns = {
        "mean": summary.mean,
        "sd": summary.sd,
        "q2.5": summary.lower,
        "q50": summary.median,
        "q97.5": summary.upper,
        "mcse_mean": summary.mcse_mean,
        "rhat": summary.rhat,
        "rhat_classic": summary.rhat_classic,
        "ess_bulk": summary.ess_bulk,
        "ess_tail": summary.ess_tail,
    }
    return columns if summary.mode is None else {**columns, "mode": summary.mode}


def _strict(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _strict(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(part) for part in value]
    if isinstance(value, np.ndarray | np.generic):
        return _strict(value.tolist())
    return value


def _by_name(names: Sequence[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=False))


def _records(columns: Document) -> list[Document]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _rows(rows: RowAccount) -> Document:
    lines = {
        "filtered": rows.filtered,
        "held_out": rows.held_out,
        "predicted": rows.predicted,
        "left_out": rows.left_out,
    }
    counts = {fate: len(numbers) for fate, numbers in lines.items()}
    return {"read": rows.read, "used": rows.used, **counts, "lines": lines}


def _parameters(posterior: Posterior) -> Document:
    if posterior.summary is None:
        return {}
    records = _records(summary_columns(posterior.summary))
    for group in posterior.groups:
        for record in records[group.columns]:
            record["role"] = group.role
    parameters = dict(zip(posterior.names, records, strict=True))
    for name, exact in posterior.exact.items():
        parameters[name]["exact"] = {
            "mean": exact.mean,
            "sd": exact.sd,
            "error_in_mcse": exact.error_in_mcse,
            "prior_weight": exact.prior_weight,
        }
    return parameters


def _checks(outcomes: Sequence[OutcomeChecks]) -> Document:
    return {
        outcome.name: {
            check.name: {
                "observed": check.observed,
                "q2.5": check.lower,
                "q97.5": check.upper,
                "p": check.p,
                "flagged": check.flagged,
            }
            for check in outcome.checks
        }
        for outcome in outcomes
    }


def _sampler(sampling: Sampling | None, posterior: Posterior | None) -> Document:
    if sampling is None:
        draws = len(posterior.draws) if posterior else 0
        return {"acceptance": None, "divergences": 0, "gradients": 0, "draws": draws, "chains": []}
    return {
        "acceptance": sampling.acceptance,
        "divergences": sampling.divergences,
        "gradients": sampling.gradients,
        "draws": sampling.draws,
        "warmup": sampling.warmup,
        "metric": sampling.metric,
        "chains": [
            {
                "acceptance": chain.acceptance,
                "divergences": chain.divergences,
                "step": chain.step,
                "e_bfmi": chain.e_bfmi,
                "round_trips": chain.round_trips,
                "mean": _by_name(posterior.names if posterior else (), chain.mean),
            }
            for chain in sampling.chains
        ],
        "attempts": [asdict(attempt) for attempt in sampling.attempts],
        "ladder": sampling.ladder and asdict(sampling.ladder),
    }


def _loo(loo: Loo) -> Document:
    return {
        "elpd": loo.elpd,
        "se": loo.se,
        "p_loo": loo.p_loo,
        "high_k": loo.high_k,
        "k_threshold": loo.k_threshold,
        "high_k_lines": loo.lines[(loo.pareto_k > loo.k_threshold) & loo.are_rows],
        "refitted": loo.refitted,
    }


def _predictions(block: Predictions) -> list[Document]:
    columns = {
        "line": block.lines,
        "mean": block.mean,
        "q2.5": block.lower,
        "q50": block.median,
        "q97.5": block.upper,
        "expected_q2.5": block.expected_lower,
        "expected_q97.5": block.expected_upper,
    }
    return [{"outcome": block.outcome, "file": block.file, **row} for row in _records(columns)]


def _calibration(study: Calibration) -> Document:
    return {
        "reps": study.reps,
        "done": study.done,
        "failed": study.failed,
        "parameters": {covered.name: asdict(covered) for covered in study.parameters},
    }
