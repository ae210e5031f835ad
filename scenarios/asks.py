"""Answers to questions such as `P(b < 0)`, each with its Monte Carlo error."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.convergence import mcse_mean
from bayesdeck.kernel.graph.array_operations import COMPARISONS
from bayesdeck.kernel.graph.draws import Draws
from bayesdeck.kernel.graph.evaluate import Evaluator, blocks, evaluate
from bayesdeck.kernel.graph.expression import (
    Axis,
    Expr,
    ancestors,
    data,
    restrict,
    substitute,
    symbols_in,
)
from bayesdeck.kernel.predictive.by_rows import RowEvaluator
from bayesdeck.kernel.samplers.streams import Purpose, stream
from bayesdeck.scenarios.analysis import Analysis
from bayesdeck.scenarios.errors import Passage
from bayesdeck.scenarios.language.questions import OverDraws, Question
from bayesdeck.scenarios.results.posterior import Answer

if TYPE_CHECKING:
    from bayesdeck.scenarios.run.solution import Solution

# Numbers held at once. A question about many rows is answered a part of them at a time.
_MOST_HELD = 1 << 22
# Stretches of the chains, whose means show how the errors of several reductions go together.
_BATCHES = 32
_MOST_TARGETS = 200


class _Estimate(NamedTuple):
    value: Floats
    # (batches, size): errors as they might have fallen. Their root mean square is the MCSE.
    errors: Floats


def answer(
    analysis: Analysis,
    draws: Draws,
    passages: Sequence[Passage],
    solution: Solution | None = None,
    seed: int = 1,
) -> dict[str, Answer]:
    """What `solution` knows exactly has an MCSE of 0. With no draws, answers are NaN."""
    answers: dict[str, Answer] = {}
    for passage in passages:
        question = analysis.question(passage)
        values, errors = _answered(question, draws, solution, seed)
        answers |= dict(
            zip(question.keys, map(Answer, values.tolist(), errors.tolist()), strict=True)
        )
    return answers


def targets(
    analysis: Analysis, draws: Draws, passages: Sequence[Passage], seed: int
) -> dict[str, Floats]:
    """(draws a chain, chains) of what each ask reduces, where it is one P, E, SD or Q."""
    found: dict[str, Floats] = {}
    for question in map(analysis.question, passages):
        only = question.reductions[0] if len(question.reductions) == 1 else None
        if only and only.result is question.value and only.result.size <= _MOST_TARGETS:
            series = _series(only.argument, draws, seed)
            found |= {key: series[..., place] for place, key in enumerate(question.keys)}
    return found


def _answered(
    question: Question, draws: Draws, solution: Solution | None, seed: int
) -> tuple[Floats, Floats]:
    size = question.value.size
    if not draws.count:
        return np.full(size, np.nan), np.full(size, np.nan)
    estimates: dict[Expr, _Estimate] = {}
    with np.errstate(all="ignore"):
        for reduction in question.reductions:
            estimates[reduction.result] = _estimate(reduction, estimates, draws, solution, seed)
        value = evaluate(question.value, {s: e.value[None] for s, e in estimates.items()})
        # The delta method, by differences as wide as the errors themselves.
        moved = evaluate(question.value, {s: e.value + e.errors for s, e in estimates.items()})
        shifts = np.where(moved == value, 0.0, moved - value).reshape(-1, size)
        return value.reshape(size), np.sqrt(np.mean(shifts**2, axis=0))


def _estimate(
    reduction: OverDraws,
    inner: Mapping[Expr, _Estimate],
    draws: Draws,
    solution: Solution | None,
    seed: int,
) -> _Estimate:
    used = symbols_in(reduction.argument) & inner.keys()
    known = {s: data(inner[s].value if s.axis else inner[s].value[0], s.axis) for s in used}
    (argument,) = substitute([reduction.argument], known)
    kind, q = reduction.call.function, reduction.probability or 0.5
    no_errors = np.zeros((1, argument.size))
    if argument.is_constant:
        value = np.atleast_1d(argument.value)
        return _Estimate(0 * value if kind == "SD" else value, no_errors)
    if solution is not None and not any(inner[s].errors.any() for s in used):
        exact = solution.exactly(kind, argument, q)
        if exact is not None:
            return _Estimate(exact, no_errors)
    independent = solution is not None and solution.draws is draws
    parts = [_reduced(kind, q, part, independent) for part in _in_parts(argument, draws, seed)]
    return _Estimate(*map(np.hstack, zip(*parts, strict=True)))


def _in_parts(argument: Expr, draws: Draws, seed: int) -> Iterator[Floats]:
    axis, step = argument.axis, max(1, _MOST_HELD // draws.count)
    if axis is None or axis.size <= step:
        yield _series(argument, draws, seed)
        return
    spans = [slice(start, min(start + step, axis.size)) for start in range(0, axis.size, step)]
    if any(seen.replicate in symbols_in(argument) for seen in draws.model.observations):
        for span in spans:
            places = np.arange(span.start, span.stop)
            (part,) = restrict([argument], axis, places, Axis(axis.name, len(places)))
            yield _series(part, draws, seed)
        return
    evaluator = RowEvaluator([argument], axis, draws)
    for span in spans:
        values = np.broadcast_to(evaluator(span)[0], (span.stop - span.start, draws.count))
        yield values.T.reshape(*draws.values.shape[:2], -1)


def _series(argument: Expr, draws: Draws, seed: int) -> Floats:
    """(draws a chain, chains, size), with a fresh replicate of each outcome at every draw."""
    # A comparison with an undefined value would count as false, whichever way it was asked.
    comparisons = (node for node in ancestors([argument]) if node.op in COMPARISONS)
    compared = [side for node in comparisons for side in node.args if not side.is_constant]
    evaluator, rng = Evaluator([argument, *compared]), stream(seed, Purpose.ASKS)
    used = symbols_in(argument)
    replicators = {
        seen.replicate: seen.likelihood.replicator(seen.outcome)
        for seen in draws.model.observations
        if seen.replicate in used
    }
    values = np.empty((draws.count, argument.size))
    for block in blocks(draws.count, evaluator.widest):
        bindings = draws.bindings(block)
        for replicate, draw in replicators.items():
            bindings[replicate] = draw(rng, bindings, (block.stop - block.start, replicate.size))
        values[block], *sides = evaluator(bindings)
        for side, found in zip(compared, sides, strict=True):
            mask = found if side.axis is argument.axis else found.max(axis=-1, keepdims=True)
            np.copyto(values[block], np.nan, where=np.isnan(mask))
    return values.reshape(*draws.values.shape[:2], argument.size)


def _reduced(kind: str, q: float, series: Floats, independent: bool) -> _Estimate:
    """Each estimate errs as the mean of its influence function does."""
    pooled = series.reshape(-1, series.shape[-1])

    def error_of_mean(values: Floats) -> Floats:
        if independent:
            return np.asarray(values.std(axis=(0, 1)) / np.sqrt(len(pooled)))
        return mcse_mean(values)

    if kind == "Q":
        value = np.quantile(pooled, q, axis=0)
        influence = (series > value).astype(np.float64)
        reach, ordered = error_of_mean(influence), np.sort(pooled, axis=0)
        ranks = np.clip(np.nan_to_num([q - reach, q + reach]), 0, 1) * (len(pooled) - 1)
        low, high = np.take_along_axis(ordered, np.rint(ranks).astype(np.int64), axis=0)
        mcse = np.where(np.isnan(reach + value), np.nan, (high - low) / 2)
    elif kind == "SD":
        influence = (series - pooled.mean(axis=0)) ** 2
        value = np.sqrt(influence.sum(axis=(0, 1)) / (len(pooled) - 1))
        mcse = np.where(value == 0, 0.0, error_of_mean(influence) / (2 * value))
    else:
        value, influence, mcse = pooled.mean(axis=0), series, error_of_mean(series)
    return _Estimate(value, mcse * _standardised_batches(influence))


def _standardised_batches(influence: Floats) -> Floats:
    count, chains, size = influence.shape
    stretches = np.array_split(influence, min(count, -(-_BATCHES // chains)))
    means = np.reshape([stretch.mean(axis=0) for stretch in stretches], (-1, size))
    means -= means.mean(axis=0)
    spread = np.sqrt(np.mean(means**2, axis=0))
    return np.where(spread > 0, means / spread, 1.0)
