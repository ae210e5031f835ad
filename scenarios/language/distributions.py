"""The right side of `~`, for every distribution of one number."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from bayesdeck.kernel.distributions.base import Distribution, DistributionError
from bayesdeck.kernel.distributions.catalogue import FAMILIES
from bayesdeck.kernel.distributions.choice import Categorical, OrderedLogistic
from bayesdeck.kernel.distributions.requirements import Domain
from bayesdeck.kernel.distributions.wrappers import (
    Censored,
    Hurdle,
    Mixture,
    Truncated,
    ZeroInflated,
)
from bayesdeck.kernel.graph.expression import Expr
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.language.axes import aligned
from bayesdeck.scenarios.language.frames import Frame
from bayesdeck.scenarios.language.limits import MOST_WRAPPERS
from bayesdeck.scenarios.language.syntax import Call, Name, Node, did_you_mean

if TYPE_CHECKING:
    from bayesdeck.scenarios.language.binder import Binder

_BOUNDS = ("lower", "upper")
# Priors of a whole vector or matrix, and how each is used.
JOINT = {
    "ordered": "c[3] ~ ordered(normal(0, 5))",
    "dirichlet": "w[3] ~ dirichlet(1)",
    "lkj": "R ~ lkj(2)",
    "multi_normal": "a[g], b[g] ~ multi_normal([mu_a, mu_b], [tau_a, tau_b], R)",
}
_KNOWN_ELSEWHERE = {
    "bernoulli_logit": "bernoulli(inv_logit(eta))",
    "binomial_logit": "binomial(n, inv_logit(eta))",
    "poisson_log": "poisson(exp(eta))",
    "neg_binomial_2_log": "neg_binomial_2(exp(eta), shape)",
    "categorical_logit": "categorical(softmax([0, eta_b, eta_c]))",
    "std_normal": "normal(0, 1)",
    "gaussian": "normal(mean, sd)",
    "t": "student_t(nu, location, scale)",
    "laplace": "double_exponential(location, scale)",
    "exp": "exponential(rate)",
    "chi_square": "gamma(nu / 2, 1 / 2)",
    "lkj_corr": "lkj(eta)",
    "truncated": "normal(0, 1, lower=0)",
}


def distribution(binder: Binder, node: Node, frame: Frame | None) -> Distribution:
    if not isinstance(node, Call) or node.function not in (*FAMILIES, *_COMPOUND):
        raise _not_a_distribution(node)
    try:
        whole = _COMPOUND.get(node.function, _family)(binder, node, frame)
        whole = _truncated(binder, node, whole, frame)
    except DistributionError as error:
        usage = _USAGES.get(node.function, "")
        cause = str(error)
        raise node.at.error(f"{cause}.", f"Write {usage}." if usage else "") from None
    if _wrappers(whole) > MOST_WRAPPERS:
        raise node.at.error(
            f"This wraps a distribution more than {MOST_WRAPPERS} times.",
            "Write a mixture of mixtures as one mixture.",
        )
    return whole


def refuse_invalid_arguments(node: Node, made: Distribution, frame: Frame | None) -> None:
    """Those that data alone settle, such as a negative sd in some row."""
    for invalid in made.invalid_arguments():
        cause, there = str(invalid), ""
        if frame is not None and invalid.axis is frame.axis:
            there = f" on {frame.mention(invalid.place)}"
        elif invalid.axis is not None:
            there = f" at [{invalid.axis.label(invalid.place)}]"
        family = FAMILIES.get(made.name)
        usage = f" The arguments are {made.name}({', '.join(family.parameters)})." if family else ""
        raise node.at.error(f"{cause[0].upper()}{cause[1:]}{there}.", f"Change that value.{usage}")


def refuse_unknown_counts(node: Node, likelihood: Distribution) -> None:
    for rule in likelihood.requirements():
        if rule.text.endswith(Domain.COUNT.value) and not rule.subject.is_constant:
            raise node.at.error(
                f"{rule.text[0].upper()}{rule.text[1:]}, and unknowns are continuous.",
                "Give it as data. For an unknown total, use poisson(total * probability).",
            )


def _wrappers(made: Distribution) -> int:
    return 1 + max(map(_wrappers, made.parts), default=-1)


def _family(binder: Binder, call: Call, frame: Frame | None) -> Distribution:
    family = FAMILIES[call.function]
    count = len(family.parameters)
    call.expect(f"{family.name}({', '.join(family.parameters)})", count, count, _BOUNDS)
    return family.of(*aligned(call.at, [binder.number(each, frame) for each in call.arguments]))


def _truncated(
    binder: Binder, call: Call, whole: Distribution, frame: Frame | None
) -> Distribution:
    ends = {
        key: binder.number(call.keywords[key], frame) for key in _BOUNDS if key in call.keywords
    }
    for key, open_end in zip(_BOUNDS, (-np.inf, np.inf), strict=True):
        if key in ends and ends[key].is_constant and (ends[key].value == open_end).all():
            del ends[key]
    if not ends:
        return whole
    own, (part,) = _together(call, list(ends.values()), [whole])
    return Truncated(part, **dict(zip(ends, own, strict=True)))


def _categorical(binder: Binder, call: Call, frame: Frame | None) -> Distribution:
    call.expect(_USAGES["categorical"], 1, 1, [*_BOUNDS, "levels"])
    return Categorical(binder.components(call.arguments[0], frame))


def _ordered_logistic(binder: Binder, call: Call, frame: Frame | None) -> Distribution:
    call.expect(_USAGES["ordered_logistic"], 2, 2, [*_BOUNDS, "levels"])
    eta, written = binder.number(call.arguments[0], frame), call.arguments[1]
    cutpoints = binder.components(written, frame)
    source = cutpoints[0].args[0] if cutpoints[0].op == "pick" else None
    unordered = any(each.symbol is source and not each.ordered for each in binder.unknowns)
    if unordered and len(cutpoints) > 1 and isinstance(written, Name):
        raise written.at.error(
            f"Cut points must increase, and nothing keeps {written.brief} in order.",
            f"Declare it as {written.brief}[{len(cutpoints)}] ~ ordered(normal(0, 5)).",
        )
    eta, *cutpoints = aligned(call.at, [eta, *cutpoints])
    return OrderedLogistic(eta, cutpoints)


def _mixture(binder: Binder, call: Call, frame: Frame | None) -> Distribution:
    call.expect(_USAGES["mixture"], 3, len(call.arguments), _BOUNDS)
    weights = binder.components(call.arguments[0], frame)
    parts = [distribution(binder, part, frame) for part in call.arguments[1:]]
    if len(weights) != len(parts):
        raise call.arguments[0].at.error(
            f"mixture has {len(weights)} weights for {len(parts)} distributions.",
            "Give one weight for each.",
        )
    return Mixture(*_together(call, weights, parts))


def _with_zeros(binder: Binder, call: Call, frame: Frame | None) -> Distribution:
    call.expect(_USAGES[call.function], 2, 2, _BOUNDS)
    p_zero = binder.number(call.arguments[0], frame)
    (p_zero,), (part,) = _together(call, [p_zero], [distribution(binder, call.arguments[1], frame)])
    return Hurdle(p_zero, part) if call.function == "hurdle" else ZeroInflated(p_zero, part)


def _censored(binder: Binder, call: Call, frame: Frame | None) -> Distribution:
    call.expect(_USAGES["censored"], 1, 1, ["right", "left"])
    flags = [binder.number(condition, frame) for condition in call.keywords.values()]
    flags, (part,) = _together(call, flags, [distribution(binder, call.arguments[0], frame)])
    return Censored(part, **dict(zip(call.keywords, flags, strict=True)))


def _together(
    call: Call, own: Sequence[Expr], parts: Sequence[Distribution]
) -> tuple[list[Expr], list[Distribution]]:
    """A wrapper's own arguments and its parts, all on one axis."""
    every = iter(aligned(call.at, [*own, *(each for part in parts for each in part.arguments)]))
    own = list(islice(every, len(own)))
    return own, [part.with_arguments(list(islice(every, len(part.arguments)))) for part in parts]


def _not_a_distribution(node: Node) -> InputError:
    if isinstance(node, Name) and node.name in DISTRIBUTIONS:
        return node.at.error(f"{node.name} needs its brackets.", f"Write {node.name}(…).")
    if not isinstance(node, Call):
        return node.at.error(
            f"{node.brief} is not a distribution.",
            "Write one such as normal(0, 1). To name an expression, write = in place of ~.",
        )
    name = node.function
    if name in JOINT:
        return node.at.error(f"{name}(…) can only be a whole prior.", f"Write {JOINT[name]}.")
    remedy = did_you_mean(name, DISTRIBUTIONS).strip()
    remedy = remedy or f"The distributions are {', '.join(DISTRIBUTIONS)}."
    if name.lower() in _KNOWN_ELSEWHERE:
        remedy = f"Write {_KNOWN_ELSEWHERE[name.lower()]}."
    return node.at.error(f"There is no distribution {name}.", remedy)


_COMPOUND: dict[str, Callable[[Binder, Call, Frame | None], Distribution]] = {
    "categorical": _categorical,
    "ordered_logistic": _ordered_logistic,
    "mixture": _mixture,
    "zero_inflated": _with_zeros,
    "hurdle": _with_zeros,
    "censored": _censored,
}
_USAGES = {
    "categorical": "categorical([p1, p2, p3])",
    "ordered_logistic": "ordered_logistic(eta, cutpoints)",
    "mixture": "mixture([w, 1 - w], normal(…), normal(…))",
    "zero_inflated": "zero_inflated(p_zero, poisson(…))",
    "hurdle": "hurdle(p_zero, lognormal(…))",
    "censored": "censored(weibull(…), right=status == 0)",
}
DISTRIBUTIONS = (*FAMILIES, *_COMPOUND, *JOINT)
