"""The joint posterior of unknowns that have normal priors and enter normal means linearly."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.direct.affine import Affine
from bayesdeck.kernel.direct.conjugate import Conjugacy, Residuals
from bayesdeck.kernel.direct.posterior import NotApplicableError
from bayesdeck.kernel.graph.evaluate import Bindings, Evaluator, blocks

# Past this many unknowns that are not independent, a sampler is quicker.
MOST_COUPLED = 2000
# The least eigenvalue of the precision, scaled to a unit diagonal, that leaves six digits.
_LEAST_EIGENVALUE = 1e-9


class _Rows(NamedTuple):
    """Standard normal values: offset + Σ weight · unknown[column], a term at a time."""

    offset: Floats
    columns: list[Indices]
    weights: list[Floats]
    log_sds: float

    def at(self, point: Floats) -> Floats:
        terms = zip(self.weights, self.columns, strict=True)
        return sum((weight * point[column] for weight, column in terms), start=self.offset)


class LinearModel:
    """The structure, which serves for any values of the hyperparameters."""

    def __init__(self, found: Conjugacy) -> None:
        ends = list(accumulate((unknown.symbol.size for unknown in found.normals), initial=0))
        self.starts = {u.symbol: start for u, start in zip(found.normals, ends, strict=False)}
        self.size, self.priors = ends[-1], len(found.priors)
        self._residuals = [*found.priors, *found.likelihoods]
        self.independent = all(len(each.form.terms) == 1 for each in self._residuals)
        if not self.independent and self.size > MOST_COUPLED:
            raise NotApplicableError(
                f"it has {self.size:,} normal unknowns that depend on each other, and the limit "
                f"is {MOST_COUPLED:,}"
            )
        self._evaluators = [
            Evaluator([each.sd, each.form.offset, *(term.weight for term in each.form.terms)])
            for each in self._residuals
        ]

    def columns(self, form: Affine) -> list[Indices]:
        return [np.asarray(self.starts[term.symbol] + term.elements) for term in form.terms]

    def given(self, known: Bindings) -> "Gaussian":
        """`known` holds one value of each hyperparameter."""
        numbers = ([x.ravel() for x in evaluator(known)] for evaluator in self._evaluators)
        return Gaussian(self, list(map(self._rows, self._residuals, numbers)))

    def _rows(self, residuals: Residuals, numbers: list[Floats]) -> _Rows:
        sd = np.broadcast_to(numbers[0], residuals.size)
        offset, *weights = (number / sd for number in numbers[1:])
        return _Rows(offset, self.columns(residuals.form), weights, float(np.log(sd).sum()))


class Gaussian:
    def __init__(self, model: LinearModel, rows: Sequence[_Rows]) -> None:
        self.model, self._rows = model, rows
        # The covariance is root · rootᵀ; for independent unknowns, `root` is its diagonal.
        self._root, log_volume = self._diagonal_root() if model.independent else self._dense_root()
        self.mean = np.zeros(model.size)
        # The second pass mends what forming the precision lost to rounding.
        for _ in range(2):
            pull = self._pull()
            root = self._root
            self.mean += root * root * pull if model.independent else root @ (root.T @ pull)
        misfit = sum(0.5 * np.square(each.at(self.mean)).sum() + each.log_sds for each in rows)
        # Up to a constant.
        self.log_evidence = float(log_volume - misfit)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        noise = rng.standard_normal((count, self.model.size))
        return self.mean + (noise * self._root if self.model.independent else noise @ self._root.T)

    def sd_of(self, form: Affine, size: int) -> Floats:
        """The sd of a known combination of the unknowns, at each of its places."""
        columns = np.array([np.broadcast_to(column, size) for column in self.model.columns(form)])
        weights = np.array([np.broadcast_to(term.weight.value, size) for term in form.terms])
        if len(columns) == 1:
            return np.asarray(np.abs(weights[0]) * self.sds[columns[0]])
        sds = np.empty(size)
        for part in blocks(size, self.model.size):
            dense = np.zeros((part.stop - part.start, self.model.size))
            np.add.at(dense, (np.arange(len(dense)), columns[:, part]), weights[:, part])
            white = dense * self._root if self.model.independent else dense @ self._root
            sds[part] = np.linalg.norm(white, axis=1)
        return sds

    @cached_property
    def prior_weights(self) -> Floats | None:
        if not self.model.independent:
            return None
        return self._precisions(self._rows[: self.model.priors]) * self._root**2

    @cached_property
    def sds(self) -> Floats:
        return self._root if self.model.independent else np.linalg.norm(self._root, axis=1)

    def _pull(self) -> Floats:
        """The slope of the log density at `mean`."""
        pull = np.zeros(self.model.size)
        for each in self._rows:
            residual = each.at(self.mean)
            for column, weight in zip(each.columns, each.weights, strict=True):
                _add_at(pull, column, -weight * residual)
        return pull

    def _precisions(self, rows: Sequence[_Rows]) -> Floats:
        precision = np.zeros(self.model.size)
        for each in rows:
            _add_at(precision, each.columns[0], each.weights[0] ** 2)
        return precision

    def _diagonal_root(self) -> tuple[Floats, float]:
        root = _scales(self._precisions(self._rows))
        return root, float(np.log(root).sum())

    def _dense_root(self) -> tuple[Floats, float]:
        precision = self._precision_matrix()
        scales = _scales(np.diag(precision))
        try:
            triangle = np.linalg.cholesky(precision * scales * scales[:, None])
        except np.linalg.LinAlgError:
            raise _undetermined() from None
        root = np.linalg.inv(triangle).T
        if not np.square(root).sum(axis=1).max() * _LEAST_EIGENVALUE < 1:
            raise _undetermined()
        return scales[:, None] * root, float(np.log(scales / np.diag(triangle)).sum())

    def _precision_matrix(self) -> Floats:
        size = self.model.size
        precision = np.zeros((size, size))
        for each in self._rows:
            terms = list(zip(each.columns, each.weights, strict=True))
            indexed = [(column, weight) for column, weight in terms if column.ndim]
            shared = [(column, weight) for column, weight in terms if not column.ndim]
            for column, weight in indexed:
                for other, other_weight in terms:
                    product = weight * other_weight
                    _add_at(precision.ravel(), column * size + other, product)
                    if not other.ndim:
                        _add_at(precision.ravel(), other * size + column, product)
            if shared:
                columns, design = (np.array(part) for part in zip(*shared, strict=True))
                np.add.at(precision, (columns[:, None], columns), design @ design.T)
        return precision


def _add_at(totals: Floats, column: Indices, values: Floats) -> None:
    np.add.at(totals, column, values if column.ndim else values.sum())


def _scales(precisions: Floats) -> Floats:
    if not ((precisions > 0) & (precisions < np.inf)).all():
        raise _undetermined()
    return np.asarray(precisions**-0.5)


def _undetermined() -> NotApplicableError:
    return NotApplicableError(
        "the data and priors leave some combination of the normal unknowns undetermined, or nearly"
    )
