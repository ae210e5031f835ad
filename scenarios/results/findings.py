"""What a run concludes, in plain words."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Subject(StrEnum):
    """The three things that fail in their own ways, and the data that they rest on."""

    COMPUTATION = "computation"
    PRIOR = "prior"
    MODEL = "model"
    DATA = "data"


class Severity(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    # The computation cannot be trusted.
    FAILURE = "failure"


@dataclass(frozen=True)
class Finding:
    code: str
    subject: Subject
    severity: Severity
    # Names the parameter, the model's line or the data's rows.
    problem: str
    next_step: str = ""

    @property
    def text(self) -> str:
        return f"{self.problem} {self.next_step}".rstrip()


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: -list(Severity).index(finding.severity)))


def failure(code: str, problem: str, next_step: str) -> Finding:
    return Finding(code, Subject.COMPUTATION, Severity.FAILURE, problem, next_step)
