"""Unknowns whose posterior is just their prior. Cheap enough for every run."""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.model import Unknown
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.scenarios.assessment.checks.plan import indexed_groups
from bayesdeck.scenarios.assessment.priors import top_level
from bayesdeck.scenarios.results.findings import Finding, Severity, Subject
from bayesdeck.scenarios.wording import listed

# The largest gap between the two CDFs. Draws with an ESS of 1,000 stay within it by chance, and a
# normal posterior passes it once it is a fifth narrower than its prior, or a seventh of an sd off.
_UNMOVED = 0.055
_DRAWS = 4000
_GLANCE = 100
# Among more groups than this, some that are weakly informed are to be expected.
_MOST_GROUPS = 20
_MOST_ELEMENTS = 2000


def uninformed(draws: Draws, seed: int) -> tuple[Finding, ...]:
    model, rng = draws.model, stream(seed, Purpose.PRIOR_VIEW, 1)
    if draws.count < _GLANCE:
        return ()
    groups = {axis for seen in model.observations for axis in indexed_groups(seen)}
    judged = {
        unknown.symbol: unknown
        for unknown in set(top_level(model)) & set(model.sampled)
        if not unknown.ordered
        if unknown.symbol.size
        <= (_MOST_GROUPS if unknown.symbol.axis in groups else _MOST_ELEMENTS)
    }
    findings = []
    for variable in model.reported:
        if (unknown := judged.get(variable.value)) and unknown.name == variable.name:
            places = _unmoved(unknown, draws.values[..., variable.columns], rng)
            if names := np.array(variable.names())[places].tolist() if places else []:
                problem = (
                    f"The data say next to nothing about {listed(names)} (line {unknown.line}): "
                    "the posterior is the prior."
                )
                step = "Check that it enters the likelihood as you meant, or report it as assumed."
                findings.append(
                    Finding("uninformed", Subject.PRIOR, Severity.WARNING, problem, step)
                )
    return tuple(findings)


def _unmoved(unknown: Unknown, values: Floats, rng: np.random.Generator) -> list[int]:
    size = unknown.symbol.size

    def gaps(count: int, places: list[int]) -> list[float]:
        prior = unknown.prior.draw(rng, {}, (count, size))
        posterior = values[:: max(1, values.size // size // count)]
        return [_gap(prior[:, place], posterior[..., place].ravel()) for place in places]

    # A glance at a few draws clears most unknowns.
    alike = [p for p, gap in enumerate(gaps(_GLANCE, list(range(size)))) if gap < 0.3]
    return (
        [p for p, gap in zip(alike, gaps(_DRAWS, alike), strict=True) if gap < _UNMOVED]
        if alike
        else []
    )


def _gap(prior: Floats, posterior: Floats) -> float:
    below = np.sort(prior).searchsorted(np.sort(posterior)) / len(prior)
    return float(np.abs(below - (np.arange(len(posterior)) + 0.5) / len(posterior)).max())
