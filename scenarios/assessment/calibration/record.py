"""What a study's trials add up to, and what that means."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from bayesdeck.kernel.predictive.p_values import holm
from bayesdeck.scenarios.assessment.calibration.study import Study, Trial
from bayesdeck.scenarios.results.calibration import Calibration, Coverage
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.wording import listed

# Stricter than for checks, since a false alarm here condemns the sampler.
_LEVEL = 0.01
_FEWEST_FOR_TEST = 10
_MOST_FAILED = 0.1
# Legendre polynomials that sense a shift, a wrong width, a wrong skew and wrong tails.
_DEGREES = np.arange(1, 5)


class Record:
    def __init__(self, study: Study, reps: int) -> None:
        self.study, self.reps = study, reps
        self.done = 0
        self.methods: Counter[str] = Counter()
        self.integrated: Mapping[str, float] = {}
        self._failures: list[str] = []
        self._covered = np.zeros(len(study.names))
        self._ranks = np.zeros((len(study.names), 20 if reps >= 200 else 10), dtype=np.int64)
        self._moments = np.zeros((len(study.names), len(_DEGREES)))

    def add(self, trial: Trial) -> None:
        self.done += 1
        self._covered += trial.covered
        if trial.failure:
            self._failures.append(trial.failure)
        if trial.method:
            self.methods[trial.method] += 1
            bins = (trial.rank * self._ranks.shape[1]).astype(np.int64)
            self._ranks[np.arange(len(bins)), bins] += 1
            polynomials = np.polynomial.legendre.legvander(2 * trial.rank - 1, _DEGREES[-1])
            self._moments += polynomials[:, 1:] * np.sqrt(2 * _DEGREES + 1)

    def calibration(self) -> Calibration:
        if not self.done:
            return Calibration(0, self.reps, 0, ())
        ranked = self.methods.total()
        # Neyman's smooth test. It is chi-squared on four degrees, whose tail has this closed form.
        half = (self._moments**2).sum(axis=1) / (
            2 * ranked if ranked >= _FEWEST_FOR_TEST else np.nan
        )
        p = np.exp(-half) * (1 + half)
        coverage = self._covered / self.done
        se = np.sqrt(coverage * (1 - coverage) / self.done)
        ranks, flagged = self._ranks.copy(), holm(p, _LEVEL).tolist()
        figures = zip(coverage.tolist(), se.tolist(), ranks, p.tolist(), flagged, strict=True)
        parameters = tuple(
            Coverage(name, *own, self.integrated.get(name))
            for name, own in zip(self.study.names, figures, strict=True)
        )
        return Calibration(self.done, self.reps, len(self._failures), parameters)

    def findings(self, calibration: Calibration) -> Iterator[Finding]:
        if flagged := [covered for covered in calibration.parameters if covered.flagged]:
            yield self._miscalibrated(sorted(flagged, key=lambda covered: covered.uniform_p))
        if self._failures:
            many = calibration.failed > _MOST_FAILED * self.done
            yield Finding(
                "failed-fits",
                Subject.COMPUTATION,
                Severity.FAILURE if many else Severity.WARNING,
                f"{calibration.failed:,} of {self.done:,} fits failed or could not be trusted, "
                f"and count in the coverage. The first: {self._failures[0]}",
                "Look at the prior's replicates: priors that allow wild data make hard fits.",
            )
        if self.done < _FEWEST_FOR_TEST:
            problem = f"Ranks are tested only from {_FEWEST_FOR_TEST} simulations up."
            yield Finding("few-reps", Subject.COMPUTATION, Severity.WARNING, problem, "Raise reps.")

    def _miscalibrated(self, flagged: list[Coverage]) -> Finding:
        worst = flagged[0]
        moments = self._moments[self.study.names.index(worst.name)]
        shift, width, *_ = moments / np.sqrt(2 * _DEGREES + 1)
        if abs(shift) > abs(width):
            fault = "too low" if shift > 0 else "too high"
        else:
            fault = "too narrow" if width > 0 else "too wide"
        problem = (
            f"The truth's ranks are not level for {listed([c.name for c in flagged])}: the "
            f"posterior of {worst.name} is {fault}, and its 95% interval holds the truth "
            f"{worst.coverage:.1%} of the time."
        )
        if self.study.own_prior:
            step = (
                "The model made these data, so the method is at fault: try another, or more draws."
            )
            return Finding("miscalibrated", Subject.COMPUTATION, Severity.FAILURE, problem, step)
        step = "The truth comes from another prior: widen the model's, or move it towards that one."
        return Finding("prior-miscalibrated", Subject.PRIOR, Severity.WARNING, problem, step)
