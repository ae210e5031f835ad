"""The numbers and names that a model's priors take as arguments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from bayesdeck.scenarios.files.statements import Statement, statements

# The families themselves load numba, which the first screen cannot wait for.
ARGUMENTS = {
    "normal": ("mean", "sd"),
    "student_t": ("nu", "centre", "scale"),
    "cauchy": ("centre", "scale"),
    "double_exponential": ("centre", "scale"),
    "logistic": ("centre", "scale"),
    "lognormal": ("log mean", "log sd"),
    "exponential": ("rate",),
    "gamma": ("shape", "rate"),
    "inv_gamma": ("shape", "scale"),
    "weibull": ("shape", "scale"),
    "half_normal": ("sd",),
    "half_cauchy": ("scale",),
    "half_student_t": ("nu", "scale"),
    "beta": ("a", "b"),
    "uniform": ("low", "high"),
    "triangular": ("low", "peak", "high"),
    "lkj": ("eta",),
}
POSITIVE_ROLES = {"sd", "log sd", "scale", "nu", "rate", "shape", "a", "b", "eta"}


@dataclass(frozen=True)
class Argument:
    # The unknown whose prior this is.
    subject: str
    # Such as "sd" or "lower". Empty for a part of a longer expression.
    role: str
    text: str
    is_number: bool
    # Offsets in the model's text.
    start: int
    end: int


@dataclass
class _Call:
    roles: list[str] = field(default_factory=list)
    position: int = 0


def prior_arguments(model: str) -> Iterator[Argument]:
    for statement in statements(model):
        if statement.sign == "~" and statement.subjects and not statement.observes:
            yield from _arguments(statement)


def _arguments(statement: Statement) -> Iterator[Argument]:
    tokens = statement.right
    words = ["", "", *(token[0] for token in tokens), ""]
    calls = [_Call()]
    indexing = 0
    for index, token in enumerate(tokens):
        earlier, before, word, after = words[index : index + 4]
        if word in ("(", "["):
            calls.append(_Call(list(ARGUMENTS.get(before, ()))))
            if indexing or (word == "[" and index and tokens[index - 1]["name"]):
                indexing += 1
        elif word in (")", "]") and len(calls) > 1:
            calls.pop()
            indexing = max(indexing - 1, 0)
        elif word == ",":
            calls[-1].position += 1
        elif (token["number"] or token["name"]) and not indexing and after not in ("(", "="):
            start = token.start()
            if token["number"] and before == "-" and earlier in ("(", "[", ",", "="):
                start, word = tokens[index - 1].start(), "-" + word
                earlier, before = words[index - 1], earlier
            role = ""
            if after in (",", ")") and before == "=":
                role = earlier
            elif after in (",", ")") and before in ("(", ","):
                role = "".join(calls[-1].roles[calls[-1].position :][:1])
            subject = statement.subjects[0]
            yield Argument(subject, role, word, bool(token["number"]), start, token.end())
