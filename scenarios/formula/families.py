"""The families that a formula can be written out for. Light to import."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Family:
    # {eta} is the linear predictor. Other fields are the extras, and what the outcome adds.
    likelihood: str
    link: Literal["identity", "log", "logit"]
    takes: str = "any number"
    counts: bool = False
    # Unknowns besides the coefficients.
    extras: tuple[str, ...] = ()


FAMILIES = {
    "normal": Family("normal({eta}, {sigma})", "identity", extras=("sigma",)),
    "student_t": Family("student_t({nu}, {eta}, {sigma})", "identity", extras=("sigma", "nu")),
    "bernoulli": Family("bernoulli(inv_logit({eta}))", "logit", "0 or 1", counts=True),
    "binomial": Family(
        "binomial({trials}, inv_logit({eta}))", "logit", "counts up to the trials", counts=True
    ),
    "poisson": Family("poisson(exp({eta}))", "log", "counts", counts=True),
    "neg_binomial_2": Family(
        "neg_binomial_2(exp({eta}), {shape})", "log", "counts", counts=True, extras=("shape",)
    ),
    "lognormal": Family("lognormal({eta}, {sigma})", "log", "numbers above 0", extras=("sigma",)),
    "gamma": Family(
        "gamma({shape}, {shape} / exp({eta}))", "log", "numbers above 0", extras=("shape",)
    ),
    "ordered_logistic": Family("ordered_logistic({eta}, {cutpoints}, levels={levels})", "logit"),
}
