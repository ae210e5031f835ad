"""The posterior as a run shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.summary import Summary


@dataclass(frozen=True)
class Group:
    """One unknown or named quantity, as a span of the columns."""

    name: str
    columns: slice
    # "unknown", "quantity" or "prediction".
    role: str = "unknown"
    # For one that has an axis: its name, such as `county`, and a label for each column.
    dimension: str | None = None
    labels: Sequence[str] = ()
    line: int | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class ExactAnswer:
    """A closed-form or grid marginal, and how far a sampler's mean is from it."""

    density: Curve
    mean: float
    sd: float
    error_in_mcse: float | None = None
    # The prior's share of the posterior mean, where that is a weighted average.
    prior_weight: float | None = None


@dataclass(frozen=True, eq=False)
class Surface:
    """A grid posterior of two unknowns. `density` is (len(y), len(x))."""

    x_name: str
    y_name: str
    x: Floats
    y: Floats
    density: Floats


@dataclass(frozen=True, eq=False)
class Shrinkage:
    """Each label's estimate from its own rows alone, beside the model's."""

    name: str
    labels: Sequence[str]
    alone: Floats
    pooled: Floats
    truth: Floats | None = None
    # Mean squared errors against the truth.
    error_alone: float | None = None
    error_pooled: float | None = None


@dataclass(frozen=True)
class Answer:
    value: float
    mcse: float


@dataclass(frozen=True, eq=False)
class Posterior:
    # One for each column, such as `a[AITKIN]`.
    names: Sequence[str]
    groups: tuple[Group, ...]
    # (draws a chain, chains, columns): a view of append-only storage. Methods with no chains give
    # independent draws as one chain. It is empty during warm-up.
    draws: Floats
    # The same for warm-up.
    warmup: Floats
    # None until there are kept draws. While a run streams it may rest on fewer than `draws`.
    summary: Summary | None = None
    exact: Mapping[str, ExactAnswer] = field(default_factory=dict)
    surface: Surface | None = None
    shrinkage: tuple[Shrinkage, ...] = ()
