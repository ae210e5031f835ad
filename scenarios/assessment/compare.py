"""Models ranked by their predictive accuracy on the same observed values."""

from collections.abc import Sequence

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.results.assessment import Comparison, Loo, Standing

# A smaller difference in elpd settles nothing, and its standard error is itself unreliable.
_LEAST_DIFFERENCE = 4


def compare(models: Sequence[tuple[str, Loo]]) -> Comparison:
    if len(models) < 2:
        raise InputError("A comparison needs two models or more.", "Name another, or add variants.")
    for other in models[1:]:
        _require_same_values(models[0], other)
    ranked = sorted(models, key=lambda model: -np.nan_to_num(model[1].elpd, nan=-np.inf))
    standings = [_standing(name, loo, ranked[0][1]) for name, loo in ranked]
    return Comparison(standings, _verdict(standings))


def error_of_sum(pointwise: Floats) -> float:
    """The standard error of a sum over rows; undefined for one row."""
    if len(pointwise) < 2 or not np.isfinite(pointwise).all():
        return np.nan
    return float(np.sqrt(len(pointwise) * pointwise.var(ddof=1)))


def _require_same_values(first: tuple[str, Loo], second: tuple[str, Loo]) -> None:
    (name, loo), (other_name, other) = first, second
    if loo.outcome_digest == other.outcome_digest:
        return
    if not np.array_equal(loo.lines, other.lines):
        ours, theirs = (x.lines[np.broadcast_to(x.are_rows, x.lines.shape)] for x in (loo, other))
        odd = np.setxor1d(ours, theirs)
        example = f"; line {odd[0]} of the data is in only one" if odd.size else ""
        raise InputError(
            f"{name} and {other_name} were fitted to different rows "
            f"({len(loo.lines):,} and {len(other.lines):,} values{example}).",
            "Give both the same `where` and `holdout`, and leave out rows that either cannot use.",
        )
    raise InputError(
        f"{name} and {other_name} score different values: other data, or another transform "
        "of the outcome.",
        "Observe the same outcome in both, such as `y ~ lognormal(…)` for `log(y) ~ normal(…)`.",
    )


def _standing(name: str, loo: Loo, best: Loo) -> Standing:
    difference = loo.elpd - best.elpd
    error = 0.0 if loo is best else error_of_sum(loo.pointwise - best.pointwise)
    conclusive = -difference >= _LEAST_DIFFERENCE and -difference >= 2 * error
    return Standing(name, loo.elpd, loo.se, loo.p_loo, loo.high_k, difference, error, conclusive)


def _verdict(standings: Sequence[Standing]) -> str:
    best, second, *_ = standings
    if close := [other.name for other in standings[1:] if not other.conclusive]:
        verdict = (
            f"The data cannot tell {best.name} from {', '.join(close)}: the difference is "
            f"under {_LEAST_DIFFERENCE}, or under 2 standard errors."
        )
    else:
        verdict = (
            f"{best.name} predicts best, ahead of {second.name} by {-second.difference:.1f} "
            f"(standard error {second.difference_se:.1f})."
        )
    if doubtful := [standing.name for standing in standings if standing.high_k]:
        verdict += (
            f" Rows with a high Pareto k make the score of {', '.join(doubtful)} unreliable: "
            "refit them before relying on this."
        )
    return verdict
