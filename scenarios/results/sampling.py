"""How the chains went."""

from dataclasses import dataclass

from bayesdeck.kernel.arrays import Floats


@dataclass(frozen=True, eq=False)
class Transitions:
    """The sampler's record of each kept draw: arrays of (draws a chain, chains)."""

    log_density: Floats
    acceptance: Floats
    # 1 where the trajectory diverged.
    divergent: Floats
    # NaN for samplers with no momentum.
    energy: Floats
    tree_depth: Floats
    gradients: Floats


@dataclass(frozen=True, eq=False)
class ChainFigures:
    acceptance: float
    divergences: int
    step: float
    e_bfmi: float
    # This chain's own mean of each column.
    mean: Floats
    round_trips: int | None = None


@dataclass(frozen=True)
class Attempt:
    """One go at sampling. Divergences lead to another, with smaller steps."""

    target_acceptance: float
    step: float
    draws: int
    divergences: int


@dataclass(frozen=True, eq=False)
class Ladder:
    """Tempering's inverse temperatures, and the rate of swaps between neighbours."""

    inverse_temperatures: Floats
    swap_rates: Floats
    round_trips: int


@dataclass(frozen=True)
class Milestone:
    """The diagnostics of the parameters that end worst, when there were this many draws a chain."""

    draws: int
    rhat: float
    ess_bulk: float
    ess_tail: float


@dataclass(frozen=True, eq=False)
class Sampling:
    chains: tuple[ChainFigures, ...]
    transitions: Transitions
    # Kept draws only, except during warm-up, when it is warm-up's.
    acceptance: float
    divergences: int
    # Warm-up and the search for starts included.
    gradients: int
    draws: int
    warmup: int
    metric: str = ""
    attempts: tuple[Attempt, ...] = ()
    history: tuple[Milestone, ...] = ()
    ladder: Ladder | None = None
