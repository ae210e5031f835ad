"""A calibration study that keeps each trial, and so goes on from the last one kept."""

import json
from dataclasses import dataclass, field

import numpy as np

from bayesdeck.kernel.samplers.tape import Tape
from bayesdeck.scenarios.assessment.calibration import CalibrationJob
from bayesdeck.scenarios.assessment.calibration.study import Trial
from bayesdeck.scenarios.kept.job import Kept
from bayesdeck.scenarios.results.snapshot import Result
from bayesdeck.scenarios.run.keeper import Saved


@dataclass
class _Trials:
    """A row a trial: its method and its failure as places among `words`, coverage, then ranks."""

    tape: Tape | None = None
    words: dict[str, int] = field(default_factory=dict)


class KeptStudy(Kept, CalibrationJob):
    _trials: list[_Trials]

    def run(self) -> Result:
        self._trials = [_Trials() for _ in self.scenario.runs]
        return super().run()

    def earlier_trials(self, run: int) -> list[Trial]:
        saved = self.keeping.restore(run)
        if saved is None:
            return []
        words, rows = json.loads(saved.state["words"].tobytes()), saved.series["trials"]
        covered, ranks = np.split(rows[:, 2:], 2, axis=1)
        return [
            Trial(words[int(row[0])], words[int(row[1])], held == 1, rank)
            for row, held, rank in zip(rows, covered, ranks, strict=True)
        ]

    def take(self, run: int, trial: Trial) -> None:
        super().take(run, trial)
        kept = self._trials[run]
        places = [kept.words.setdefault(w, len(kept.words)) for w in (trial.method, trial.failure)]
        row = np.concatenate([places, trial.covered, trial.rank])
        kept.tape = kept.tape or Tape(len(row))
        kept.tape.reserve(1 << kept.tape.length.bit_length())
        kept.tape.append(row[None])

    def publish(self, result: Result) -> None:
        if result.error is None and (result.finished or self.keeping.due()):
            for run, (kept, snapshot) in enumerate(zip(self._trials, result.runs, strict=True)):
                if kept.tape and snapshot.calibration:
                    words = np.frombuffer(json.dumps(list(kept.words)).encode(), np.uint8)
                    saved = Saved({"words": words}, {"trials": kept.tape.rows}, 0)
                    self.keeping.hold(run, saved, snapshot)
        super().publish(result)
