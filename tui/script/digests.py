"""Short SHA-256 digests, by which a replay knows whether it met what a recording met."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bayesdeck.scenarios.kept.folder import file_digest
from bayesdeck.scenarios.results.snapshot import Result
from bayesdeck.scenarios.scenario import Scenario

DIGITS = 16


def scenario_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:DIGITS]


def data_files(scenario: Scenario | None) -> list[Path]:
    return list(dict.fromkeys(run.data for run in scenario.runs if run.data)) if scenario else []


def data_digest(paths: Iterable[Path]) -> str:
    """For one file, the start of what `sha256sum` prints."""
    digests = [file_digest(path) for path in paths]
    return digests[0][:DIGITS] if len(digests) == 1 else scenario_digest("".join(digests))


def result_digest(result: Result) -> str:
    """Of every kept draw, or of a calibration study's ranks."""
    digest = hashlib.sha256()
    for run in result.runs:
        if run.posterior:
            digest.update(np.ascontiguousarray(run.posterior.draws).data)
        for covered in run.calibration.parameters if run.calibration else ():
            digest.update(np.ascontiguousarray(covered.ranks).data)
    return digest.hexdigest()[:DIGITS]
