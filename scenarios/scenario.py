"""One analysis, as its file states it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from bayesdeck.scenarios.errors import Passage

Method: TypeAlias = Literal[
    "auto", "exact", "grid", "metropolis", "nuts", "tempering", "empirical-bayes"
]
Centring: TypeAlias = Literal["auto", "centred", "non-centred"]
Metric: TypeAlias = Literal["auto", "diagonal", "dense"]
Value: TypeAlias = float | str | tuple[float, ...] | tuple[str, ...]


@dataclass(frozen=True)
class SamplerSettings:
    method: Method = "auto"
    chains: int = 4
    warmup: int | None = None
    draws: int | None = None
    seed: int = 1
    # Metropolis: the proposal's sd. NUTS: the leapfrog step. Left out, it is tuned.
    step: float | None = None
    # By unknown (`mu`) or element (`b[2]`), one number a chain.
    starts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    centring: Centring = "auto"
    metric: Metric = "auto"
    max_depth: int = 10
    # Draws a chain a second in the app, so that the eye can follow. It never changes a draw.
    pace: float | None = None


@dataclass(frozen=True)
class CalibrationSettings:
    reps: int = 200
    # Prior statements that replace the model's own when the truth is drawn.
    truth: Passage | None = None


@dataclass(frozen=True)
class Scenario:
    # The file's stem, or a built-in's name.
    name: str
    path: Path
    # The whole file with every change applied: loading it again gives this scenario.
    text: str
    title: str
    model: Passage
    about: str = ""
    data: Path | None = None
    where: Passage | None = None
    holdout: Passage | None = None
    ask: tuple[Passage, ...] = ()
    # None chooses by family.
    checks: tuple[Passage, ...] | None = None
    values: Mapping[str, Value] = field(default_factory=dict)
    sampler: SamplerSettings = SamplerSettings()
    # Draw from the prior alone.
    prior: bool = False
    calibration: CalibrationSettings | None = None
    # A column that holds each label's true value, for the shrinkage plot.
    truth: str | None = None
    variant: str = ""
    # Each is whole, with its own `variant` name and no variants of its own.
    variants: tuple[Scenario, ...] = ()

    @property
    def runs(self) -> tuple[Scenario, ...]:
        return self.variants or (self,)
