"""Mathematical functions of expressions."""

from collections.abc import Callable
from functools import partial

from bayesdeck.kernel.graph.expression import Expr, Operand, apply, literal

Function = Callable[..., Expr]

exp: Function = partial(apply, "exp")
expm1: Function = partial(apply, "expm1")
log: Function = partial(apply, "log")
log1p: Function = partial(apply, "log1p")
sqrt: Function = partial(apply, "sqrt")
sin: Function = partial(apply, "sin")
cos: Function = partial(apply, "cos")
atan: Function = partial(apply, "atan")
tanh: Function = partial(apply, "tanh")
floor: Function = partial(apply, "floor")
minimum: Function = partial(apply, "minimum")
maximum: Function = partial(apply, "maximum")
equal: Function = partial(apply, "equal")
inv_logit: Function = partial(apply, "inv_logit")
# log(1 + exp(x)).
softplus: Function = partial(apply, "softplus")
# where(condition, yes, no). The branch not taken may be NaN: it reaches no value and no gradient.
where: Function = partial(apply, "where")
# times(a, b) is a * b, but 0 when a is 0 whatever b is: the 0 · log 0 of a density.
times: Function = partial(apply, "times")
# For positive arguments.
lgamma: Function = partial(apply, "lgamma")
digamma: Function = partial(apply, "digamma")
# Logs of the normal CDF, and of the regularised incomplete gamma (a, x) and beta (a, b, x).
log_ndtr: Function = partial(apply, "log_ndtr")
log_gamma_lower: Function = partial(apply, "log_gamma_lower")
log_gamma_upper: Function = partial(apply, "log_gamma_upper")
log_beta_lower: Function = partial(apply, "log_beta_lower")


def log1m(p: Operand) -> Expr:
    """log(1 - p), in its stable form when p is an inverse logit."""
    return log1p(-literal(p))


def logit(p: Expr) -> Expr:
    return p.args[0] if p.op == "inv_logit" else log(p) - log1m(p)
