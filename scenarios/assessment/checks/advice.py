"""What failed checks say about a model, and the one thing to try next."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.predictive.statistics import Feature
from bayesdeck.scenarios.assessment.checks.plan import Planned
from bayesdeck.scenarios.assessment.checks.tally import Tally
from bayesdeck.scenarios.results.checks import Check
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.wording import listed, number

# What the data do when their statistic is above the replicates', and when it is below.
_SYMPTOMS = {
    Feature.SPREAD: ("varies more than", "varies less than"),
    Feature.ZEROS: ("has more zeros than", "has fewer zeros than"),
    Feature.DEPENDENCE: ("follows the row before more than", "alternates more than"),
    Feature.CURVATURE: ("curves upwards more than", "curves downwards more than"),
    Feature.TAILS: ("has heavier tails than", "has lighter tails than"),
    Feature.SKEW: ("leans further right than", "leans further left than"),
    Feature.LOWEST: ("stops at a higher minimum than", "reaches lower than"),
    Feature.HIGHEST: ("reaches higher than", "stops at a lower maximum than"),
    Feature.GROUPS: ("differs more between groups than", "differs less between groups than"),
    Feature.LEVEL: ("is higher than", "is lower than"),
    Feature.OTHER: ("gives a larger value than", "gives a smaller value than"),
}

# For data that are wider than a family in any way.
_WIDER = {
    "poisson": "neg_binomial_2",
    "binomial": "beta_binomial",
    "exponential": "gamma or weibull",
    "gamma": "lognormal",
    "weibull": "lognormal",
}

# Weak priors behind a log link, or with heavy tails, stray this far in a few replicates only.
_ABSURD_FACTOR = 1e6
_ABSURD_SHARE = 0.2


def check_findings(tally: Tally, checks: Sequence[Check], prior: bool) -> Iterator[Finding]:
    name, line = tally.observation.name, tally.observation.line
    subject = Subject.PRIOR if prior else Subject.MODEL
    source = "the priors allow" if prior else "the model allows"
    planned = [check for check, _ in tally.names()]
    pairs = list(zip(planned, checks, strict=True))
    if failed := [pair for pair in pairs if pair[1].flagged]:
        kind, check = _most_telling(pairs)
        above = check.p < 0.5
        others = listed([other.name for _, other in failed if other is not check])
        problem = (
            f"{name} {_SYMPTOMS[kind.feature][not above]} {source}: its {check.name} is "
            f"{number(check.observed)}, against {number(check.lower)} to {number(check.upper)} "
            f"in replicates.{f' Also flagged: {others}.' if others else ''}"
        )
        step = (_for_priors if prior else _next_step)(tally, kind, above)
        yield Finding("prior-check" if prior else "check", subject, Severity.WARNING, problem, step)
    if prior and tally.has_values:
        yield from _absurd(tally)
    if tally.wild:
        yield Finding(
            "wild-replicates",
            subject,
            Severity.WARNING,
            f"{tally.wild:,} of {len(checks[0].replicates):,} replicates of {name} hold values "
            "that are infinite or undefined, so some of their statistics are left out.",
            f"Narrow the priors that line {line} uses, or keep its arguments in range with a link.",
        )


def _absurd(tally: Tally) -> Iterator[Finding]:
    """No check flags priors so wide that their replicates lie far to both sides of the data."""
    largest = float(np.abs(tally.outcome).max())
    share = np.mean(np.abs(tally.means) > _ABSURD_FACTOR * (largest or 1))
    if share >= _ABSURD_SHARE:
        yield Finding(
            "absurd-replicates",
            Subject.PRIOR,
            Severity.WARNING,
            f"The priors expect {tally.observation.name} to be of absurd size: {share:.0%} of "
            f"replicates are over a million times the data, whose largest is {number(largest)}.",
            f"Narrow the priors that line {tally.observation.line} uses. Inside exp(…), an sd of "
            "2.5 already allows a factor of 100 either way.",
        )


def _most_telling(pairs: Sequence[tuple[Planned, Check]]) -> tuple[Planned, Check]:
    failed = [pair for pair in pairs if pair[1].flagged]

    def excess(feature: Feature) -> float:
        return max((_excess(check) for kind, check in failed if kind.feature is feature), default=0)

    order = list(Feature)
    # Extra zeros raise the variance, and overdispersion adds zeros: the cause stands out further.
    if excess(Feature.ZEROS) > excess(Feature.SPREAD):
        order.insert(0, Feature.ZEROS)
    # Where the residuals have the right spread, a wrong one of the outcomes has another cause.
    if any(kind.name == "dispersion" and not check.flagged for kind, check in pairs):
        order.remove(Feature.SPREAD)
        order.append(Feature.SPREAD)
    # A plan lists the plainest statistic first. Of its labels, the furthest out is named.
    first = min((kind for kind, _ in failed), key=lambda kind: order.index(kind.feature))
    return first, max((c for kind, c in failed if kind is first), key=lambda c: abs(_excess(c)))


def _excess(check: Check) -> float:
    """How far the data's statistic lies above the replicates', in widths of their interval."""
    return (check.observed - (check.lower + check.upper) / 2) / (check.upper - check.lower or 1)


def _for_priors(tally: Tally, kind: Planned, above: bool) -> str:
    narrower = kind.feature in (Feature.SPREAD, Feature.HIGHEST) and not above
    change = "narrow" if narrower or (kind.feature is Feature.LOWEST and above) else "move or widen"
    line = tally.observation.line
    return f"Check the units of the priors that line {line} uses, then {change} them."


def _next_step(tally: Tally, kind: Planned, above: bool) -> str:
    likelihood = tally.observation.likelihood
    family = _innermost(likelihood).name
    feature, line = kind.feature, f"line {tally.observation.line}"
    wider = feature in (Feature.SPREAD, Feature.TAILS, Feature.HIGHEST) and above
    if feature is Feature.GROUPS:
        return f"Give the effects of {kind.column} a prior whose sd is itself an unknown."
    if kind.column:
        what = "scale" if feature is Feature.SPREAD and not likelihood.discrete else "predictor"
        return f"Let the {what} on {line} depend on {kind.column}."
    if feature is Feature.DEPENDENCE:
        return f"Add a further lag(…) of the outcome, or a trend, to {line}."
    if feature is Feature.CURVATURE:
        return f"Add a square, a log or an interaction of the predictors to {line}."
    if feature is Feature.ZEROS:
        wrapper = "zero_inflated" if above and likelihood.discrete else "hurdle"
        if likelihood.name in ("zero_inflated", "hurdle"):
            return f"Let p_zero on {line} be an unknown with a wide prior."
        return f"Try {wrapper}(p_zero, {family}(…)) on {line}."
    if wider and family in _WIDER:
        return f"Try {_WIDER[family]} on {line}."
    if feature is Feature.SPREAD and family == "poisson":
        return f"Try binomial on {line}, which varies less."
    if feature is Feature.SPREAD:
        return f"Make the scale on {line} an unknown with a wide prior, or let it vary by row."
    if feature is Feature.LEVEL:
        return f"Give {line} an intercept with a wide prior."
    if feature is Feature.OTHER or likelihood.discrete:
        return f"Add to {line} the predictor or group effect that would explain it."
    return _for_shape(tally, family, feature, above).format(line)


def _for_shape(tally: Tally, family: str, feature: Feature, above: bool) -> str:
    outliers = above != (feature is Feature.LOWEST) and feature is not Feature.SKEW
    to_the_right = above and feature in (Feature.SKEW, Feature.LOWEST)
    if family == "normal" and to_the_right and (tally.outcome > 0).all():
        return "Try lognormal or gamma on {}."
    if family in ("normal", "logistic", "double_exponential") and outliers:
        return "Try student_t on {}."
    if family == "lognormal" and not above:
        return "Try gamma or weibull on {}."
    if family == "lognormal" and outliers:
        return "Try student_t for the log of the outcome on {}."
    if feature in (Feature.LOWEST, Feature.HIGHEST) and not outliers:
        return "If the outcome has a limit, state it on {} with lower=, upper= or censored(…)."
    return "Try a mixture on {}, or add the predictor that splits the rows."


def _innermost(likelihood: Distribution) -> Distribution:
    return _innermost(likelihood.parts[0]) if len(likelihood.parts) == 1 else likelihood
