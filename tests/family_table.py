"""One row a family, and a few of wrappers, each beside an independent answer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from bayesdeck.kernel.distributions.catalogue import FAMILIES
from bayesdeck.kernel.distributions.choice import Categorical, OrderedLogistic


@dataclass
class Row:
    name: str
    arguments: tuple[float, ...]
    reference: Callable
    # Arguments of which one is out of range.
    invalid: tuple[float, ...]

    def build(self, *arguments):
        if self.name == "categorical":
            return Categorical([*arguments, 1 - sum(arguments)])
        if self.name == "ordered_logistic":
            return OrderedLogistic(arguments[0], arguments[1:])
        return FAMILIES[self.name].of(*arguments)

    @property
    def scipy(self):
        return self.reference(*self.arguments)


def numbered(probabilities):
    return stats.rv_discrete(values=(np.arange(len(probabilities)) + 1, probabilities))()


def ordinal(eta, *cutpoints):
    return numbered(np.diff([0, *special.expit(np.array(cutpoints) - eta), 1]))


def triangle(low, peak, high):
    return stats.triang((peak - low) / (high - low), low, high - low)


class _HalfT(stats.rv_continuous):
    def _pdf(self, x, nu):
        return 2 * stats.t.pdf(x, nu)

    def _cdf(self, x, nu):
        return stats.f.cdf(x * x, 1, nu)

    def _sf(self, x, nu):
        return 2 * stats.t.sf(x, nu)

    def _ppf(self, q, nu):
        return np.sqrt(stats.f.ppf(q, 1, nu))


half_t = _HalfT(a=0)

ROWS = [
    Row("normal", (1.5, 2.5), stats.norm, (0, -1)),
    Row("student_t", (3.5, -1, 2), stats.t, (-3, 0, 1)),
    Row("cauchy", (0.5, 1.5), stats.cauchy, (0, 0)),
    Row("double_exponential", (1, 0.7), stats.laplace, (0, -1)),
    Row("logistic", (-2, 1.3), stats.logistic, (0, -1)),
    Row("lognormal", (0.4, 0.8), lambda m, s: stats.lognorm(s, scale=np.exp(m)), (0, -1)),
    Row("exponential", (2.5,), lambda rate: stats.expon(scale=1 / rate), (-1,)),
    Row("gamma", (2.5, 3), lambda a, rate: stats.gamma(a, scale=1 / rate), (-0.5, 1)),
    Row("inv_gamma", (3.5, 2), lambda a, s: stats.invgamma(a, scale=s), (-0.5, 1)),
    Row("weibull", (1.7, 3), lambda k, s: stats.weibull_min(k, scale=s), (2, -1)),
    Row("half_normal", (2,), lambda s: stats.halfnorm(scale=s), (-2,)),
    Row("half_cauchy", (2,), lambda s: stats.halfcauchy(scale=s), (-2,)),
    Row("half_student_t", (4, 2), lambda nu, s: half_t(nu, scale=s), (0, 1)),
    Row("beta", (2.5, 0.8), stats.beta, (-0.5, 2)),
    Row("uniform", (-1, 3), lambda a, b: stats.uniform(a, b - a), (3, -1)),
    Row("triangular", (-1, 0.5, 4), triangle, (-1, 5, 4)),
    Row("bernoulli", (0.3,), stats.bernoulli, (1.2,)),
    Row("binomial", (12, 0.35), stats.binom, (12, -0.1)),
    Row("beta_binomial", (15, 2, 3.5), stats.betabinom, (15.5, 2, 3)),
    Row("poisson", (4.2,), stats.poisson, (-1,)),
    Row("neg_binomial_2", (6, 1.8), lambda m, phi: stats.nbinom(phi, phi / (phi + m)), (-0.5, 2)),
    Row("categorical", (0.1, 0.25, 0.4), lambda *p: numbered([*p, 1 - sum(p)]), (0.5, 0.4, 0.3)),
    Row("ordered_logistic", (0.3, -1, 0.2, 1.5), ordinal, (0, -1, 2, 1)),
]  # fmt: skip
