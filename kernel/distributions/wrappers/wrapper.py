"""What every wrapper shares."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import islice
from math import inf

from bayesdeck.kernel.distributions.base import Distribution, DistributionError
from bayesdeck.kernel.distributions.requirements import Requirement
from bayesdeck.kernel.distributions.stable import added
from bayesdeck.kernel.graph.expression import Expr, common_axis
from bayesdeck.kernel.graph.functions import exp, times, where


class Wrapper(Distribution):
    """Its arguments are its own, then those of each part."""

    takes_improper = False

    def __init__(self, own: Sequence[Expr], parts: Sequence[Distribution]) -> None:
        for part in parts:
            if part.name == "censored":
                raise DistributionError("censored(…) must be the outermost wrapper")
            if not (part.proper or self.takes_improper):
                raise DistributionError(f"{self.name} needs a proper distribution, not flat()")
        self.own, self.parts = tuple(own), tuple(parts)
        self.arguments = (*own, *(argument for part in parts for argument in part.arguments))
        common_axis(self.arguments)
        self.discrete = parts[0].discrete

    @abstractmethod
    def rebuilt(self, own: list[Expr], parts: list[Distribution]) -> Distribution: ...

    def with_arguments(self, arguments: Sequence[Expr]) -> Distribution:
        rest = iter(arguments)
        own = list(islice(rest, len(self.own)))
        parts = [p.with_arguments(list(islice(rest, len(p.arguments)))) for p in self.parts]
        return self.rebuilt(own, parts)

    def requirements(self) -> list[Requirement]:
        return [rule for part in self.parts for rule in part.requirements()]


def only_where(condition: Expr, terms: Sequence[Expr]) -> list[Expr]:
    """Each term alone, so that the sum stays flat."""
    return [where(condition, term, 0.0) for term in terms]


def log_density_anywhere(part: Distribution, x: Expr) -> Expr:
    if part.bounds() == (None, None):
        return added(part.log_terms(x))
    return where(part.within(x), added(part.log_terms(x)), -inf)


def moment(log_weight: Expr, part: Distribution, lower: Expr | None, upper: Expr | None) -> Expr:
    """What a weighted part adds to the mean between two bounds."""
    return times(exp(log_weight + part.log_mass(lower, upper)), part.mean_between(lower, upper))
