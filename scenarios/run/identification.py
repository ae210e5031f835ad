"""Unknowns that the data do not pin down."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.model import Model, Unknown
from bayesdeck.kernel.graph.roughness import bounding, compared
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.scenarios.assessment.priors import top_level
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject, failure
from bayesdeck.scenarios.run.convergence import Chained
from bayesdeck.scenarios.run.tails import tail_findings
from bayesdeck.scenarios.wording import listed

_RIDGE = 0.98
# Of the prior's spread. Two unknowns that enter only by their sum each keep 0.7 of it.
_STILL_WIDE = 0.4
_MOST_COLUMNS = 200
_DRAWS = 400


def _placed(unknowns: Sequence[Unknown]) -> str:
    return listed([f"{unknown.name} (line {unknown.line})" for unknown in unknowns])


def improper(unknowns: Sequence[Unknown]) -> Finding:
    return failure(
        "improper",
        f"The posterior is improper: neither the data nor the flat prior confines "
        f"{_placed(unknowns)}, as when a predictor separates the outcomes or repeats another.",
        "Replace flat() there with a proper prior, such as a wide normal.",
    )


def perhaps_improper(unknowns: Sequence[Unknown]) -> Finding:
    return failure(
        "flat-prior",
        f"The chains run off: the flat prior of {_placed(unknowns)} may be too weak.",
        "The posterior may be improper: try a proper prior, such as a wide normal.",
    )


def jumps(model: Model) -> Iterator[Finding]:
    """A likely cause of chains that have failed."""
    rough = compared(model) | bounding(model)
    if unknowns := [unknown for unknown in model.sampled if unknown.symbol in rough]:
        yield failure(
            "jumps",
            f"The density jumps as {_placed(unknowns)} moves, which chains cross poorly.",
            "Smooth the jump, as with inv_logit((x - s) / width) in place of x > s.",
        )


def untempered(model: Model) -> Finding:
    rough = compared(model)
    unknowns = [unknown for unknown in model.sampled if unknown.symbol in rough]
    return failure(
        "jumps",
        f"The density jumps as {_placed(unknowns)} moves, so chains can agree and yet miss its "
        "other likely places.",
        'Set sampler.method to "auto" or "tempering".',
    )


def heavy_tails(chains: Chained) -> Iterator[Finding]:
    return tail_findings(chains.names, chains.draws, chains.summary)


def unidentified(draws: Draws, seed: int) -> Iterator[Finding]:
    """A pair on a ridge so long that only their priors end it."""
    model = draws.model
    fitted = {u.symbol: u for u in top_level(model) if u in model.sampled and u.prior.proper}
    elements = [
        (variable, place)
        for variable in model.reported
        if variable.value in fitted
        for place in range(min(variable.value.size, _MOST_COLUMNS))
    ][:_MOST_COLUMNS]
    if len(elements) < 2:
        return
    columns = [variable.columns.start + place for variable, place in elements]
    values = draws.values[:_DRAWS, :, columns].reshape(-1, len(columns))
    ranks = values[:_DRAWS].argsort(axis=0).argsort(axis=0)
    ties = np.abs(np.triu(np.corrcoef(ranks.T), 1))
    rng = stream(seed, Purpose.PRIOR, 1)

    def still_wide(element: int) -> bool:
        variable, place = elements[element]
        prior = fitted[variable.value].prior.draw(rng, {}, (_DRAWS, variable.value.size))[:, place]
        before, after = (np.ptp(np.quantile(x, (0.25, 0.75))) for x in (prior, values[:, element]))
        return bool(after > _STILL_WIDE * before)

    pairs = np.argwhere(ties > _RIDGE)
    wide = {int(element) for element in np.unique(pairs) if still_wide(element)}
    tied = np.unique([pair for pair in pairs if not wide.isdisjoint(pair)])
    if len(tied):
        named = [elements[element] for element in tied]
        names = listed([variable.names()[place] for variable, place in named])
        lines = listed([str(line) for line in sorted({variable.line for variable, _ in named})])
        yield Finding(
            "unidentified",
            Subject.MODEL,
            Severity.WARNING,
            f"The data tell only a combination of {names} (line {lines}); the priors alone "
            "tell them apart.",
            "Drop one of them, or report only the combination.",
        )
