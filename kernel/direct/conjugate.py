"""Recognising conjugate models, and updating their priors.

The updates are expressions. They fold to numbers as they are built, unless they hold
hyperparameters, when they give the marginal likelihood as a function of those.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from bayesdeck.kernel.direct.affine import Affine, Term, affine
from bayesdeck.kernel.direct.posterior import NotApplicableError
from bayesdeck.kernel.distributions.base import Distribution
from bayesdeck.kernel.distributions.stable import log_rising_ratio
from bayesdeck.kernel.distributions.wrappers import Censored, Truncated
from bayesdeck.kernel.graph.expression import (
    Expr,
    literal,
    segment_sum,
    spread,
    symbols_in,
    total,
)
from bayesdeck.kernel.graph.functions import log, log1p, times
from bayesdeck.kernel.graph.model import Observation, Unknown

# The prior that each likelihood is conjugate to.
_PRIOR_FOR = {
    "bernoulli": "beta",
    "binomial": "beta",
    "poisson": "gamma",
    "exponential": "gamma",
    "normal": "normal",
    "lognormal": "normal",
}
_FLAT_BETWEEN = {(0.0, 1.0): ("beta", 1, 1), (0.0, None): ("gamma", 1, 0)}


@dataclass(eq=False)
class Update:
    """A beta or gamma prior, and what the data add to each of its two arguments."""

    unknown: Unknown
    family: str
    prior: tuple[Expr, ...]
    gains: tuple[Expr, Expr] = field(default_factory=lambda: (literal(0), literal(0)))
    # The part of the log-likelihood that the exposures make by themselves.
    exposure_term: Expr = field(default_factory=lambda: literal(0))

    def log_evidence(self) -> Expr:
        """The log marginal likelihood, up to a term of the data alone."""
        (a, b), (first, second) = self.prior, self.gains
        if self.family == "gamma":
            each = first * log(a / (b + second)) - a * log1p(second / b)
        else:
            each = log_rising_ratio(b, second) - log_rising_ratio(a + b, first + second)
            each -= first * log1p(b / a) + second * log1p(a / b)
        each += log_rising_ratio(a, first)
        return total(spread(each, self.unknown.symbol.axis)) + self.exposure_term


@dataclass(frozen=True, eq=False)
class Residuals:
    """`size` independent normal values about zero: a normal prior, or a normal likelihood."""

    form: Affine
    sd: Expr
    size: int


@dataclass(frozen=True, eq=False)
class Conjugacy:
    updates: dict[Expr, Update]
    # The unknowns that are jointly normal, and all that bears on them.
    normals: list[Unknown]
    priors: list[Residuals]
    likelihoods: list[Residuals]
    # For each observation with a beta or gamma unknown: its probability or rate.
    links: dict[Observation, Term]
    # The log-likelihood of observations that hold none of the unknowns.
    rest: Expr


def conjugate_prior(unknown: Unknown) -> tuple[str, tuple[Expr, ...]] | None:
    """Its family and arguments. A flat prior on the whole line is a normal with no arguments."""
    prior = unknown.prior
    if unknown.ordered:
        return None
    if prior.name in ("beta", "gamma", "normal"):
        return prior.name, prior.arguments
    if prior.name == "exponential":
        return "gamma", (literal(1), *prior.arguments)
    if prior.name == "flat":
        return "normal", ()
    if prior.name == "uniform" or (isinstance(prior, Truncated) and prior.part.name == "flat"):
        low, high = (None if end is None else _one_number(end) for end in prior.bounds())
        if low is not None and (flat := _FLAT_BETWEEN.get((low, high))):
            return flat[0], (literal(flat[1]), literal(flat[2]))
    return None


def recognise(
    unknowns: Sequence[Unknown], observations: Sequence[Observation], updating: bool = True
) -> Conjugacy:
    """Any symbol but those of `unknowns` counts as known. Refusal costs no pass over the rows."""
    priors = {unknown: conjugate_prior(unknown) or _refuse_prior(unknown) for unknown in unknowns}
    families = {unknown.symbol: family for unknown, (family, _) in priors.items()}
    for unknown, (family, arguments) in priors.items():
        _check_arguments(f"the prior of {unknown.name}", unknown.line, family, arguments, families)
    informative = [seen for seen in observations if _is_informative(seen, families)]

    updates = {u.symbol: Update(u, *prior) for u, prior in priors.items() if prior[0] != "normal"}
    normals = [unknown for unknown in unknowns if unknown.symbol not in updates]
    from_priors = [
        _residuals(u.symbol, u.prior, families, u.name, u.line) for u in normals if u.prior.proper
    ]
    links, likelihoods = {}, []
    for seen in informative:
        likelihood = _uncensored(seen.likelihood)
        if _PRIOR_FOR[likelihood.name] != "normal":
            links[seen] = _link(seen, likelihood, families)
            if updating:
                _add(updates[links[seen].symbol], seen, links[seen])
        elif updating:
            outcome = log(seen.outcome) if likelihood.name == "lognormal" else seen.outcome
            likelihoods.append(_residuals(outcome, likelihood, families, seen.name, seen.line))
    others = (seen for seen in observations if updating and seen not in informative)
    rest = sum((total(s.likelihood.log_density(s.outcome)) for s in others), start=literal(0))
    return Conjugacy(updates, normals, from_priors, likelihoods, links, rest)


def _refuse_prior(unknown: Unknown) -> tuple[str, tuple[Expr, ...]]:
    kind = "ordered" if unknown.ordered else unknown.prior.name
    raise NotApplicableError(
        f"the prior of {unknown.name} is {kind}, not beta, gamma or normal", unknown.line
    )


def _is_informative(seen: Observation, families: dict[Expr, str]) -> bool:
    if not symbols_in(*seen.likelihood.arguments) & families.keys():
        return False
    likelihood, what = _uncensored(seen.likelihood), f"the likelihood of {seen.name}"
    if likelihood.name not in _PRIOR_FOR:
        raise NotApplicableError(
            f"{what} is {likelihood.name}, which has no conjugate prior", seen.line
        )
    family, arguments = _PRIOR_FOR[likelihood.name], likelihood.arguments
    _check_arguments(
        what, seen.line, family, arguments if family == "normal" else arguments[:-1], families
    )
    for symbol in symbols_in(*arguments) & families.keys():
        if families[symbol] != family:
            raise NotApplicableError(
                f"{what} is {likelihood.name}, so {symbol.payload} would need a {family} prior",
                seen.line,
            )
    return True


def _check_arguments(
    what: str, line: int, family: str, arguments: Sequence[Expr], families: dict[Expr, str]
) -> None:
    """They must be known, but for the mean of a normal, which may hold normal unknowns."""
    for place, argument in enumerate(arguments):
        for symbol in sorted(symbols_in(argument) & families.keys(), key=lambda s: s.payload):
            name = symbol.payload
            if family != "normal" or place:
                part = f"the sd in {what}" if family == "normal" else what
                raise NotApplicableError(f"{part} depends on the unknown {name}", line)
            if families[symbol] != "normal":
                cause = f"the mean in {what} holds {name}, which would need a normal prior"
                raise NotApplicableError(cause, line)


def _uncensored(likelihood: Distribution) -> Distribution:
    """Only an exponential stays conjugate when censored, and only on the right."""
    if isinstance(likelihood, Censored) and likelihood.left is None:
        return likelihood.part if likelihood.part.name == "exponential" else likelihood
    return likelihood


def _residuals(
    value: Expr, normal: Distribution, chosen: Collection[Expr], name: str, line: int
) -> Residuals:
    mean, sd = normal.arguments
    if (form := affine(value - mean, chosen)) is None:
        raise NotApplicableError(f"the mean of {name} is not linear in the unknowns", line)
    return Residuals(form, sd, value.size)


def _link(seen: Observation, likelihood: Distribution, families: dict[Expr, str]) -> Term:
    form = affine(likelihood.arguments[-1], families)
    is_rate = _PRIOR_FOR[likelihood.name] == "gamma"
    if form and len(form.terms) == 1 and _one_number(form.offset) == 0:
        weight = form.terms[0].weight
        is_exposure = not weight.is_constant or (weight.value >= 0).all()
        if is_exposure if is_rate else _one_number(weight) == 1:
            return form.terms[0]
    needed = "rate is not one unknown times an exposure"
    needed = needed if is_rate else "probability is not simply one unknown"
    raise NotApplicableError(f"in the likelihood of {seen.name}, the {needed}", seen.line)


def _add(update: Update, seen: Observation, link: Term) -> None:
    y, likelihood, rows = seen.outcome, seen.likelihood, seen.outcome.axis
    if update.family == "beta":
        gains = y, (likelihood.arguments[0] if likelihood.name == "binomial" else 1) - y
    elif likelihood.name == "poisson":
        gains = y, link.weight
    else:
        right = likelihood.right if isinstance(likelihood, Censored) else None
        gains = literal(1) - (0 if right is None else right), link.weight * y
    update.exposure_term += total(spread(times(gains[0], log(link.weight)), rows))
    axis, elements = link.symbol.axis, np.broadcast_to(link.elements, y.size)

    def summed(gain: Expr) -> Expr:
        by_row = spread(gain, rows)
        return segment_sum(by_row, elements, axis) if axis else total(by_row)

    update.gains = update.gains[0] + summed(gains[0]), update.gains[1] + summed(gains[1])


def _one_number(x: Expr) -> float:
    """NaN unless it is data, and the same at every place."""
    same = x.is_constant and x.value.size and (x.value == x.value.flat[0]).all()
    return float(x.value.flat[0]) if same else np.nan
