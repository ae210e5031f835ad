"""The families that a model may name, whose arguments are each one number."""

from bayesdeck.kernel.distributions import bounded, counts, positive, real
from bayesdeck.kernel.distributions.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        real.NORMAL, real.STUDENT_T, real.CAUCHY, real.DOUBLE_EXPONENTIAL, real.LOGISTIC, real.FLAT,
        positive.LOGNORMAL, positive.EXPONENTIAL, positive.GAMMA, positive.INV_GAMMA,
        positive.WEIBULL, positive.HALF_NORMAL, positive.HALF_CAUCHY, positive.HALF_STUDENT_T,
        bounded.BETA, bounded.UNIFORM, bounded.TRIANGULAR,
        counts.BERNOULLI, counts.BINOMIAL, counts.BETA_BINOMIAL, counts.POISSON,
        counts.NEG_BINOMIAL_2,
    )
}  # fmt: skip
