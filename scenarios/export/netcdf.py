"""Draws as netCDF in ArviZ's groups. With variants, those groups are under each variant's name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5netcdf
import h5py
import numpy as np
from numpy.typing import NDArray

from bayesdeck.scenarios.export.patient_file import patiently
from bayesdeck.scenarios.results.posterior import Posterior
from bayesdeck.scenarios.results.sampling import Sampling
from bayesdeck.scenarios.results.snapshot import Result, Snapshot
from bayesdeck.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from bayesdeck.kernel.graph.model import Observation
    from bayesdeck.scenarios.run.fit import Fit

# Draws times observed values, past which the log-likelihood and the replicates are left out.
MOST_POINTWISE = 60_000_000
_NUMBERS_A_WRITE = 1 << 22
_DRAWS = ("chain", "draw")


def write_netcdf(
    result: Result, scenario: Scenario | None, fits: Sequence[Fit | None], path: Path
) -> list[str]:
    """Returns a sentence for each thing left out."""
    omissions = []
    variants = _Names()
    with patiently(path) as stream, h5netcdf.File(stream, "w") as file:
        file.attrs.update(title=_text(result.title), **_library())
        if scenario:
            file.attrs["scenario"] = _text(scenario.text)
        for place, run in enumerate(result.runs):
            if run.posterior and len(run.posterior.draws):
                several = len(result.runs) > 1
                root = file.create_group(variants.new(run.variant)) if several else file
                root.attrs.update(method=run.method, trusted=int(run.trusted))
                root.attrs["findings"] = _text("\n".join(f.text for f in run.findings))
                fit = fits[place] if len(fits) == len(result.runs) else None
                omissions += _write_run(root, run, run.posterior, fit, bool(scenario))
    return list(dict.fromkeys(omissions))


class _Names:
    """Users' names as netCDF takes them, each different from the others."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def new(self, wanted: str) -> str:
        name = re.sub(r"^[^\w]|[/\x00-\x1f\x7f]", "_", _text(wanted).strip()) or "_"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


class _Group:
    def __init__(self, root: Any, name: str, draws_and_chains: Sequence[int] = ()) -> None:
        self._group = root.create_group(name)
        self._group.attrs.update(_library())
        for dimension, size in zip(_DRAWS, reversed(draws_and_chains), strict=False):
            self.dimension(dimension, np.arange(size))

    def dimension(self, name: str, labels: NDArray[Any] | Sequence[str]) -> None:
        if name not in self._group.dimensions:
            self._group.dimensions[name] = len(labels)
            if not isinstance(labels, np.ndarray):
                labels = np.array([_text(label) for label in labels], dtype=h5py.string_dtype())
            self._group.create_variable(name, (name,), labels.dtype, data=labels)

    def variable(self, name: str, dimensions: Sequence[str], kind: Any = np.float64) -> Any:
        made = self._group.create_variable(name, tuple(dimensions), "i1" if kind is bool else kind)
        if kind is bool:
            # How xarray marks one.
            made.attrs["dtype"] = "bool"
        return made

    def draws(self, name: str, values: NDArray[Any], dimension: str | None, kind: Any) -> None:
        """`values` is (draws, chains), with a third dimension just where it has a name."""
        made = self.variable(name, [*_DRAWS, *([dimension] if dimension else [])], kind)
        step = max(1, _NUMBERS_A_WRITE // values[0].size)
        for start in range(0, len(values), step):
            made[:, start : start + step] = values[start : start + step].swapaxes(0, 1)


def _write_run(
    root: Any, run: Snapshot, posterior: Posterior, fit: Fit | None, has_scenario: bool
) -> list[str]:
    prior = run.method == "prior"
    _write_draws(
        _Group(root, "prior" if prior else "posterior", posterior.draws.shape[:2]), posterior
    )
    if run.sampling:
        _write_statistics(_Group(root, "sample_stats", posterior.draws.shape[:2]), run.sampling)
    if fit is None:
        lacking = "The data, log-likelihood and replicates are left out: they need a finished fit."
        return [lacking] if has_scenario else []
    return _write_observations(root, fit, prior)


def _write_draws(group: _Group, posterior: Posterior) -> None:
    names = _Names(_DRAWS)
    variables = [names.new(variable.name) for variable in posterior.groups]
    dimensions: dict[object, str] = {}
    for name, variable in zip(variables, posterior.groups, strict=True):
        values = posterior.draws[:, :, variable.columns]
        if variable.dimension is None and values.shape[2] == 1:
            group.draws(name, values[:, :, 0], None, np.float64)
            continue
        labels = tuple(variable.labels) or tuple(map(str, range(1, values.shape[2] + 1)))
        numbered = all(label == str(place) for place, label in enumerate(labels, 1))
        given = variable.dimension or ""
        wanted = given if given.isidentifier() and given not in variables else f"{name}_dim"
        if (wanted, labels) not in dimensions:
            dimensions[wanted, labels] = names.new(wanted)
        dimension = dimensions[wanted, labels]
        group.dimension(dimension, np.arange(1, len(labels) + 1) if numbered else labels)
        group.draws(name, values, dimension, np.float64)


def _write_statistics(group: _Group, sampling: Sampling) -> None:
    record = sampling.transitions
    steps = np.broadcast_to([chain.step for chain in sampling.chains], record.acceptance.shape)
    for name, values, kind in (
        ("lp", record.log_density, np.float64),
        ("acceptance_rate", record.acceptance, np.float64),
        ("diverging", record.divergent, bool),
        ("energy", record.energy, np.float64),
        ("tree_depth", record.tree_depth, np.int64),
        ("n_steps", record.gradients, np.int64),
        ("step_size", steps, np.float64),
    ):
        if not np.isnan(values).all():
            group.draws(name, values, None, kind)


def _write_observations(root: Any, fit: Fit, prior: bool) -> list[str]:
    observations, shape = fit.analysis.model.observations, fit.draws.values.shape[:2]
    if not observations:
        return []
    size = fit.draws.count * sum(seen.outcome.size for seen in observations)
    fits_in = size <= MOST_POINTWISE
    predictive = "prior_predictive" if prior else "posterior_predictive"
    observed = _Group(root, "observed_data")
    replicates = _Group(root, predictive, shape) if fits_in else None
    likelihoods = _Group(root, "log_likelihood", shape) if fits_in and not prior else None
    names = _Names(_DRAWS)
    for number, seen in enumerate(observations):
        name, rows = names.new(seen.name), []
        if seen.outcome.axis:
            # Labelled by line of the data file.
            rows = [names.new("line" if len(observations) == 1 else f"{name}_line")]
            for group in filter(None, (observed, replicates, likelihoods)):
                group.dimension(rows[0], fit.analysis.lines(seen))
        observed.variable(name, rows)[...] = seen.outcome.value
        if replicates:
            _replicate(replicates.variable(name, [*_DRAWS, *rows]), seen, fit, number)
        if likelihoods:
            _score(likelihoods.variable(name, [*_DRAWS, *rows]), seen, fit)
    if fits_in:
        return []
    return [
        f"The log-likelihood and the replicates are left out: each would hold {size:,} numbers,"
        f" and the limit is {MOST_POINTWISE:,}."
    ]


def _blocks(fit: Fit, width: int) -> Iterable[tuple[slice, slice]]:
    """Spans of the draws of every chain, each with its span of the pooled draws."""
    draws, chains = fit.draws.values.shape[:2]
    step = max(1, _NUMBERS_A_WRITE // 16 // (chains * width))
    for start in range(0, draws, step):
        stop = min(start + step, draws)
        yield slice(start, stop), slice(start * chains, stop * chains)


def _store(variable: Any, span: slice, pooled: NDArray[np.float64]) -> None:
    chains, _, *rows = variable.shape
    count = (span.stop - span.start) * chains
    values = np.broadcast_to(pooled, (count, rows[0] if rows else 1))
    variable[:, span] = values.reshape(-1, chains, *rows).swapaxes(0, 1)


def _score(variable: Any, seen: Observation, fit: Fit) -> None:
    from bayesdeck.kernel.graph.evaluate import Evaluator

    evaluator = Evaluator([seen.likelihood.log_density(seen.outcome)])
    for span, pooled in _blocks(fit, evaluator.widest):
        _store(variable, span, evaluator(fit.draws.bindings(pooled))[0])


def _replicate(variable: Any, seen: Observation, fit: Fit, number: int) -> None:
    from bayesdeck.kernel.predictive.replicates import Replication
    from bayesdeck.kernel.samplers.streams import Purpose, stream

    replication = Replication(seen)
    rng = stream(fit.analysis.scenario.sampler.seed, Purpose.EXPORT, number)
    for span, pooled in _blocks(fit, replication.widest):
        drawn = replication.draw(rng, fit.draws.bindings(pooled), pooled.stop - pooled.start)
        _store(variable, span, drawn.values)


def _library() -> dict[str, str]:
    return {"inference_library": "bayesdeck", "inference_library_version": version("bayesdeck")}


def _text(users: str) -> str:
    return users.replace("\0", "\ufffd").encode(errors="replace").decode()
