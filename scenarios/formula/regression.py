"""The statements of a regression, with weak priors on the scale of the data."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.formula.design import Regressor, inflations
from bayesdeck.scenarios.formula.families import FAMILIES
from bayesdeck.scenarios.formula.notation import fault
from bayesdeck.scenarios.formula.outcome import Outcome
from bayesdeck.scenarios.formula.variables import quoted_name, rounded
from bayesdeck.scenarios.language.limits import MOST_CORRELATED

# A predictor that moves by one sd is expected to move the outcome by less than twice this many.
_WIDTH = 2.5
_LINE = 96
# Signs that tell labels apart, as words that a name can hold.
_SIGNS = {
    "<": "under",
    ">": "over",
    r"\+": "plus",
    r"(?<= )-(?=\d)": "minus",
    r"\*\*": "pow",
    r"\bI\(": "",
}
_SCALES = {"identity": "", "log": " on the log scale", "logit": " in log-odds"}


@dataclass(frozen=True)
class GroupTerm:
    columns: tuple[str, ...]
    regressors: Sequence[Regressor]
    correlated: bool


class Regression:
    """`linked` is the outcome on the predictor's scale, less any offset."""

    def __init__(self, family: str, outcome: Outcome, linked: Floats, taken: Iterable[str]) -> None:
        self._family, self._outcome = FAMILIES[family], outcome
        self._taken = {name.casefold() for name in taken}
        self._centre, self._spread = float(linked.mean()), float(linked.std())
        if np.ptp(linked) == 0:
            self._spread = abs(self._centre) or 1.0
        if self._family.counts or family in ("gamma", "ordered_logistic"):
            self._spread = max(self._spread, 1.0)
        self._lines: list[str] = []
        # The population's coefficients, by the parts that they multiply, until a group takes them.
        self._coefficients: dict[frozenset[str], tuple[str, Regressor]] = {}
        # How finely each slope's predictor must have its average written.
        self._precisions: dict[str, float] = {}
        self._summands: list[str] = []
        self._fields: dict[str, str] = {}

    def text(
        self, fixed: Sequence[Regressor], groups: Sequence[GroupTerm], offsets: Sequence[str]
    ) -> str:
        self._population(fixed)
        for group in groups:
            self._group(group)
        self._extras()
        population = [_times(name, r) for name, r in self._coefficients.values()]
        self._observe([*population, *self._summands, *offsets] or ["0"])
        return "\n".join(self._lines).strip() + "\n"

    def _name(self, *words: str) -> str:
        phrase = " ".join(words)
        for sign, word in _SIGNS.items():
            phrase = re.sub(sign, f" {word} ", phrase)
        stem = "_".join(re.findall(r"[^\W_]+", phrase))[:60]
        stem = stem if stem.isidentifier() else re.sub(r"[^0-9A-Za-z_]", "", f"u_{stem}")
        name, count = stem, 1
        while name.casefold() in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name.casefold())
        return name

    def _population(self, fixed: Sequence[Regressor]) -> None:
        slopes = [regressor for regressor in fixed if regressor.parts]
        has_intercept = len(slopes) < len(fixed)
        if slopes:
            scale = _SCALES[self._family.link]
            self._lines.append(f"# The change{scale} for one unit of each predictor.")
        widenings = inflations(slopes, centred=has_intercept) if slopes else ()
        for slope, widening in zip(slopes, widenings, strict=True):
            name = self._name("b", *slope.words)
            sd = _WIDTH * widening * self._per_unit(slope, about_zero=not has_intercept)
            self._lines.append(f"{name} ~ normal(0, {rounded(sd)})")
            self._coefficients[frozenset(slope.parts)] = name, slope
            self._precisions[name] = slope.sd / widening / 10
        if self._outcome.levels:
            self._cutpoints()
        elif has_intercept:
            self._intercept(fixed[0])

    def _per_unit(self, regressor: Regressor, *, about_zero: bool = False) -> float:
        """The outcome's spread for one unit of a regressor."""
        outcome = math.hypot(self._spread, self._centre * about_zero)
        if not regressor.parts or (regressor.is_indicator and self._family.link != "identity"):
            return outcome
        return outcome / (regressor.sd if regressor.sd else 1.0)

    def _at_averages(self, sign: str) -> list[str]:
        """What the slopes add at the predictors' averages, as signed summands."""
        return [
            f"{sign if slope.mean > 0 else {'+': '-', '-': '+'}[sign]} {name} * {average}"
            for name, slope in self._coefficients.values()
            if (average := rounded(abs(slope.mean), self._precisions[name])) != "0"
        ]

    def _intercept(self, regressor: Regressor) -> None:
        sd = _WIDTH * self._spread
        prior = f"normal({rounded(self._centre, sd / 10)}, {rounded(sd)})"
        name = self._name("intercept")
        if shifts := self._at_averages("-"):
            level = self._name("level")
            self._lines += [
                "",
                "# The prior is on the level at average predictors. The intercept is that at zero.",
                f"{level} ~ {prior}",
                _wrapped(name, [level, *shifts]),
            ]
        else:
            self._lines.append(f"{name} ~ {prior}")
        self._coefficients = {frozenset(): (name, regressor), **self._coefficients}

    def _cutpoints(self) -> None:
        name = self._fields["cutpoints"] = self._name("cutpoints")
        self._fields["levels"] = f"[{', '.join(self._outcome.levels)}]"
        declared = f"[{len(self._outcome.levels) - 1}] ~ ordered(normal(0, 4))"
        self._lines += ["", "# The log-odds of being at or below each level."]
        if shifts := self._at_averages("+"):
            central = self._name("cutpoints_at_average")
            self._lines += [central + declared, _wrapped(name, [central, *shifts])]
        else:
            self._lines.append(name + declared)

    def _group(self, group: GroupTerm) -> None:
        index = f"[{', '.join(map(quoted_name, group.columns))}]"
        self._lines += ["", f"# What varies by {' and '.join(map(quoted_name, group.columns))}."]
        effects, means, sds = [], [], []
        is_joint = group.correlated and len(group.regressors) > 1
        if is_joint and len(group.regressors) > MOST_CORRELATED:
            cause = f"A group term may correlate at most {MOST_CORRELATED} coefficients."
            raise fault(cause, "Write || for |, or let fewer of them vary.")
        for regressor in group.regressors:
            words = regressor.words or ("intercept",)
            mean = "0"
            if is_joint:
                # The same model as around 0. Joint effects mix faster this way, single ones slower.
                mean, _ = self._coefficients.pop(frozenset(regressor.parts), (mean, None))
            means.append(mean)
            kind = "by" if mean != "0" else "shift"
            effects.append(self._name(*words, kind, *group.columns) + index)
            sds.append(self._name("sd", *words, *group.columns))
            scale = self._per_unit(regressor)
            if not regressor.parts:
                # Lines with different slopes are far apart at a zero that is far from the data.
                scale *= math.hypot(1, *(r.mean / r.sd for r in group.regressors if r.sd))
            self._lines.append(f"{sds[-1]} ~ half_student_t(3, {rounded(scale)})")
            self._summands.append(_times(effects[-1], regressor))
        if is_joint:
            correlation = self._name("corr", *group.columns)
            arguments = f"[{', '.join(means)}], [{', '.join(sds)}], {correlation}"
            self._lines.append(f"{correlation} ~ lkj(2)")
            self._lines.append(f"{', '.join(effects)} ~ multi_normal(\n    {arguments}\n)")
        else:
            self._lines += map("{} ~ normal({}, {})".format, effects, means, sds)

    def _extras(self) -> None:
        additions = {name: part.text for name, part in self._outcome.additions.items()}
        self._fields |= additions | ({"sigma": additions["se"]} if "se" in additions else {})
        priors = {
            "sigma": f"half_student_t(3, {rounded(self._spread)})",
            "nu": "gamma(2, 0.1)",
            "shape": "lognormal(1, 2)",
        }
        self._lines.append("")
        for extra in self._family.extras:
            if extra not in self._fields:
                self._fields[extra] = self._name(extra)
                self._lines.append(f"{self._fields[extra]} ~ {priors[extra]}")

    def _observe(self, summands: Sequence[str]) -> None:
        eta = summands[0]
        if len(summands) > 1:
            eta = self._name("mu" if self._family.link == "identity" else "eta")
            self._lines.append(_wrapped(eta, [summands[0], *(f"+ {s}" for s in summands[1:])]))
        likelihood = self._family.likelihood.format(eta=eta, **self._fields)
        observed = re.sub(r'^\(([^()]* == "[^()]*")\)$', r"\1", self._outcome.observed.text)
        self._lines.append(f"observe {observed} ~ {likelihood}")


def _times(coefficient: str, regressor: Regressor) -> str:
    return " * ".join([coefficient, *regressor.parts])


def _wrapped(name: str, summands: Sequence[str]) -> str:
    line = f"{name} = {' '.join(summands)}"
    return line if len(line) <= _LINE else "\n    ".join([f"{name} = (", *summands]) + "\n)"
