"""Chains' files as one snapshot, judged as bayesdeck's own chains are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.convergence import FEWEST_DRAWS, summarise
from bayesdeck.scenarios.cmdstan.chain_file import ChainFile
from bayesdeck.scenarios.cmdstan.layout import Layout, Stack
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject, failure
from bayesdeck.scenarios.results.posterior import Posterior
from bayesdeck.scenarios.results.sampling import Milestone, Sampling
from bayesdeck.scenarios.results.snapshot import Progress, Seconds, Snapshot, Stage
from bayesdeck.scenarios.run.convergence import Chained, convergence_findings
from bayesdeck.scenarios.run.figures import chain_figures
from bayesdeck.scenarios.wording import listed

_MILESTONES = 8
# Past this many values, earlier milestones are not worth the wait.
_MOST_REVISITED = 2_000_000


class ChainsView:
    def __init__(self, files: Sequence[ChainFile]) -> None:
        self._files = files
        self._draws, self._warmup = Stack(), Stack()
        self._key: object = None
        self._history: dict[int, Milestone] = {}

    def so_far(self, summarised: bool) -> Snapshot:
        shown = self._shown()
        if not shown:
            opened = any(file.settings for file in self._files)
            note = (
                "its draws come after warm-up" if opened else f"no {self._files[0].path.name} yet"
            )
            return Snapshot(
                progress=Progress(Stage.WARMING if opened else Stage.WAITING, note=note)
            )
        run, _ = self._snapshot(shown, summarised)
        assert run.posterior
        first, absent = shown[0], [file.path.name for file in self._files if file not in shown]
        progress = Progress(Stage.SAMPLING, len(run.posterior.draws), first.planned_draws)
        if not progress.done and first.planned_warmup:
            progress = Progress(Stage.WARMING, len(run.posterior.warmup), first.planned_warmup)
        note = f"waiting for {listed(absent, 2)}" if absent else ""
        return replace(run, progress=replace(progress, note=note))

    def final(self) -> Snapshot:
        shown = self._shown() or [file for file in self._files if file.header]
        run, chains = self._snapshot(shown, summarised=True, looking_back=True)
        findings = [*self._unfinished(), *_copies(shown), *_unequal(shown)]
        if chains:
            findings += convergence_findings(chains)
        else:
            findings.append(failure("no-draws", "The files hold no draws of any parameter.", ""))
        findings.sort(key=lambda finding: -list(Severity).index(finding.severity))
        seconds = max(file.seconds for file in shown)
        return replace(
            run,
            progress=Progress(Stage.DONE),
            trusted=all(finding.severity is not Severity.FAILURE for finding in findings),
            findings=tuple(findings),
            seconds=Seconds(sample=seconds, total=seconds),
        )

    def _shown(self) -> list[ChainFile]:
        """Chains that run one after another each join once they have something to compare."""
        drawing = [file for file in self._files if len(file.draws) >= FEWEST_DRAWS]
        return drawing or [file for file in self._files if len(file.warmup) + len(file.draws)]

    def _snapshot(
        self, files: Sequence[ChainFile], summarised: bool, looking_back: bool = False
    ) -> tuple[Snapshot, Chained | None]:
        first, key = files[0], [(file, file.generation) for file in files]
        if key != self._key:
            self._key, self._history = key, {}
        layout, width = Layout(first.header), len(first.header)
        rows = self._draws.of([file.draws for file in files], width, key)
        warm = self._warmup.of([file.warmup for file in files], width, key)
        draws, chains = rows[:, :, layout.first :], None
        if looking_back and draws.size <= _MOST_REVISITED and len(self._history) < _MILESTONES:
            for count in np.linspace(0, len(rows), _MILESTONES, endpoint=False, dtype=np.int64):
                if count >= FEWEST_DRAWS:
                    self._judged(layout, rows[:count], first)
        if summarised and draws.size:
            chains = self._judged(layout, rows, first)
        latest = rows if len(rows) else warm
        steps = layout.column(latest, "stepsize__")[-1:].ravel().tolist() or [np.nan] * len(files)
        with np.errstate(all="ignore"):
            figures = chain_figures(layout.transitions(latest), draws.sum(0) / len(draws), steps)
        leaps = (np.nansum(layout.column(part, "n_leapfrog__")) for part in (warm, rows))
        sampling = Sampling(
            chains=figures,
            transitions=layout.transitions(rows),
            acceptance=sum(chain.acceptance for chain in figures) / len(figures),
            divergences=sum(chain.divergences for chain in figures),
            gradients=int(sum(leaps)),
            draws=len(rows),
            warmup=first.planned_warmup or first.number("num_warmup"),
            metric={"diag_e": "diagonal", "dense_e": "dense"}.get(
                first.settings.get("metric", ""), ""
            ),
            history=tuple(self._history[count] for count in sorted(self._history)),
        )
        summary = chains.summary if chains else None
        posterior = Posterior(
            layout.names, layout.groups, draws, warm[:, :, layout.first :], summary
        )
        method = "nuts" if first.settings.get("engine") == "nuts" else first.algorithm
        return Snapshot(method=method, posterior=posterior, sampling=sampling), chains

    def _judged(self, layout: Layout, rows: Floats, first: ChainFile) -> Chained:
        draws = rows[:, :, layout.first :]
        summary = summarise(draws)
        # The files do not tell parameters from constants, such as a correlation of 1.
        moving = summary.sd != 0
        chains = Chained(
            layout.names,
            draws,
            summary,
            layout.transitions(rows),
            first.number("max_depth", 10),
            moving if moving.any() else None,
        )
        bulk, tail = (
            e[chains.judged].min(initial=np.inf) for e in (summary.ess_bulk, summary.ess_tail)
        )
        self._history[len(rows)] = Milestone(len(rows), chains.most_rhat, float(bulk), float(tail))
        return chains

    def _unfinished(self) -> Iterator[Finding]:
        short = [file for file in self._files if not file.finished or not len(file.draws)]
        if short:
            counts = listed([f"{file.path.name} ({len(file.draws):,} draws)" for file in short])
            step = "Let CmdStan finish, or see in its log why it stopped."
            yield failure("unfinished", f"Not every chain has ended: {counts}.", step)


def _copies(files: Sequence[ChainFile]) -> Iterator[Finding]:
    """Chains from one seed and one id agree perfectly, which proves nothing."""
    count = min(len(file.draws) for file in files)
    for one, other in combinations(files, 2) if count else ():
        ends = [0, count // 2, count - 1]
        if one.draws[ends].tobytes() == other.draws[ends].tobytes():
            problem = f"{one.path.name} and {other.path.name} hold the same chain."
            yield failure("same-chain", problem, "Give each chain its own id or seed.")
            return


def _unequal(files: Sequence[ChainFile]) -> Iterator[Finding]:
    lengths = [len(file.draws) for file in files]
    least = min(lengths)
    if least < max(lengths):
        problem = f"The chains have {least:,} to {max(lengths):,} draws. The first {least:,} count."
        yield Finding("unequal", Subject.COMPUTATION, Severity.NOTE, problem)
        past = (
            Layout(file.header).column(file.draws[least:, None], "divergent__", 0) for file in files
        )
        if count := int(sum(column.sum() for column in past)):
            problem = (
                f"{count:,} of the later draws diverged, so part of the posterior may be missed."
            )
            yield failure("divergences", problem, "Raise adapt delta, or rescale the model.")
