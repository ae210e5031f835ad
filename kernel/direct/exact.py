"""The posterior of a conjugate model, in closed form."""

from collections.abc import Mapping

import numpy as np

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.direct.affine import Affine, Term, affine
from bayesdeck.kernel.direct.conditions import chance_of, chance_of_negative_sum
from bayesdeck.kernel.direct.conjugate import Conjugacy
from bayesdeck.kernel.direct.ends import is_crowded, kept_in_order
from bayesdeck.kernel.direct.gaussian import LinearModel
from bayesdeck.kernel.direct.laws import Beta, Counts, Gamma, Law, Normal, Scaled
from bayesdeck.kernel.direct.posterior import NotApplicableError, Streams
from bayesdeck.kernel.distributions.counts import BETA_BINOMIAL, NEG_BINOMIAL_2
from bayesdeck.kernel.graph.expression import Axis, Expr, data, literal, substitute

# A beta-binomial's tails are sums over every count.
_MOST_TRIALS = 1_000_000


class ExactPosterior:
    """`known` gives numbers for the symbols that `found` took as known."""

    def __init__(self, found: Conjugacy, known: Mapping[Expr, Expr]) -> None:
        self._found, self._known = found, known
        self._arguments: dict[Expr, list[Floats]] = {}
        for symbol, update in found.updates.items():
            sums = [prior + gain for prior, gain in zip(update.prior, update.gains, strict=True)]
            self._arguments[symbol] = [self._numbers(each, symbol.size) for each in sums]
            if not all(((x > 0) & (x < np.inf)).all() for x in self._arguments[symbol]):
                unknown = update.unknown
                cause = f"the posterior of {unknown.name} is improper"
                raise NotApplicableError(cause, unknown.line)
            if not np.isfinite(self._numbers(update.exposure_term, 1)):
                cause = f"an event has an exposure of 0, which no {update.unknown.name} allows"
                raise NotApplicableError(cause, update.unknown.line)
        values = {symbol: value.value.reshape(1, -1) for symbol, value in known.items()}
        self._gaussian = LinearModel(found).given(values)
        if not np.isfinite(self._gaussian.log_evidence):
            raise NotApplicableError("a normal mean or sd in it is not a valid number")
        self._normals = self._gaussian.model.starts
        self._replicated = {
            seen.replicate: seen
            for seen in found.links
            if seen.likelihood.name in ("bernoulli", "binomial", "poisson")
        }
        self._symbols = {*self._arguments, *self._normals, *self._replicated}
        self.crowded = {s for s in self._arguments if is_crowded(self._updated(s, slice(None)))}

    def draw(self, streams: Streams, count: int) -> dict[Expr, Floats]:
        drawn = {s: np.broadcast_to(x.value, (count, s.size)) for s, x in self._known.items()}
        normal = self._gaussian.draw(streams(0), count)
        drawn |= {s: normal[:, start : start + s.size] for s, start in self._normals.items()}
        for number, (symbol, (a, b)) in enumerate(self._arguments.items(), 1):
            rng, shape = streams(number), (count, symbol.size)
            is_beta = self._found.updates[symbol].family == "beta"
            drawn[symbol] = rng.beta(a, b, shape) if is_beta else rng.standard_gamma(a, shape) / b
            if symbol in self.crowded:
                law = self._updated(symbol, slice(None))
                drawn[symbol] = kept_in_order(drawn[symbol], law, rng.spawn(1)[0])
        return drawn

    def marginal(self, expression: Expr) -> Law | None:
        form = self._form(expression)
        return None if form is None else self._law(form, expression.size)

    def mean(self, expression: Expr) -> Floats | None:
        form = self._form(expression)
        return None if form is None else self._mean(form, expression.size)

    def probability(self, condition: Expr) -> Floats | None:
        (condition,) = substitute([condition], self._known)
        size = condition.size
        if condition.is_constant:
            return np.atleast_1d(condition.value != 0).astype(np.float64)
        if condition.op in ("less", "less_equal"):
            form = self._form(condition.args[0] - condition.args[1])
            if form and (pair := self._independent_pair(form, size)):
                return chance_of_negative_sum(*pair)
        return chance_of(condition, self._form, lambda form: self._law(form, size))

    def prior_weight(self, unknown: Expr) -> Floats | None:
        if unknown in self._normals:
            weights, start = self._gaussian.prior_weights, self._normals[unknown]
            return None if weights is None else weights[start : start + unknown.size]
        if unknown not in self._arguments:
            return None
        update, (a, b) = self._found.updates[unknown], self._arguments[unknown]
        prior_a, prior_b = (self._numbers(each, unknown.size) for each in update.prior)
        return (prior_a + prior_b) / (a + b) if update.family == "beta" else prior_b / b

    def _form(self, expression: Expr) -> Affine | None:
        form = affine(substitute([expression], self._known)[0], self._symbols)
        return form if form and form.is_known else None

    def _mean(self, form: Affine, size: int) -> Floats:
        terms = (term.weight.value * self._element(term, size).mean for term in form.terms)
        return sum(terms, start=np.zeros(size) + form.offset.value)

    def _law(self, form: Affine, size: int) -> Law | None:
        if all(term.symbol in self._normals for term in form.terms):
            sd = self._gaussian.sd_of(form, size) if form.terms else np.zeros(size)
            return Normal(self._mean(form, size), sd)
        if len(form.terms) > 1 or not (weight := form.terms[0].weight.value).all():
            return None
        law = self._element(form.terms[0], size)
        most = law.distribution.bounds()[1] if isinstance(law, Counts) else None
        if most is not None and most.value.sum() > _MOST_TRIALS:
            return None
        return Scaled(law, form.offset.value, weight)

    def _independent_pair(self, form: Affine, size: int) -> tuple[Law, Law] | None:
        """Two laws whose sum is the form."""
        if len(form.terms) != 2 or not all(t.symbol in self._arguments for t in form.terms):
            return None
        one, other = form.terms
        if self.crowded & {one.symbol, other.symbol}:
            return None
        if one.symbol is other.symbol and (one.elements == other.elements).any():
            return None
        first = self._law(Affine(form.offset, (one,)), size)
        second = self._law(Affine(literal(0), (other,)), size)
        return (first, second) if first and second else None

    def _element(self, term: Term, size: int) -> Law:
        symbol, elements = term.symbol, np.broadcast_to(term.elements, size)
        if symbol in self._replicated:
            return self._predictive(symbol, elements)
        if symbol in self._normals:
            columns = self._normals[symbol] + elements
            return Normal(self._gaussian.mean[columns], self._gaussian.sds[columns])
        return self._updated(symbol, elements)

    def _updated(self, symbol: Expr, elements: Indices | slice) -> Beta | Gamma:
        family = Beta if self._found.updates[symbol].family == "beta" else Gamma
        return family(*(argument[elements] for argument in self._arguments[symbol]))

    def _predictive(self, replicate: Expr, rows: Indices) -> Law:
        seen, axis = self._replicated[replicate], Axis("replicates", len(rows))
        link, likelihood = self._found.links[seen], seen.likelihood
        elements = np.broadcast_to(link.elements, replicate.size)[rows]
        a, b = (argument[elements] for argument in self._arguments[link.symbol])
        if likelihood.name == "poisson":
            mean = self._numbers(link.weight, replicate.size)[rows] * a / b
            counts = NEG_BINOMIAL_2.of(data(mean, axis), data(a, axis))
            return Counts(counts, mean + mean * mean / a, axis)
        trials = likelihood.arguments[0] if likelihood.name == "binomial" else literal(1)
        n = self._numbers(trials, replicate.size)[rows]
        counts = BETA_BINOMIAL.of(*(data(x, axis) for x in (n, a, b)))
        return Counts(counts, n * (a + b + n) * Beta(a, b).sd ** 2, axis)

    def _numbers(self, expression: Expr, size: int) -> Floats:
        return np.broadcast_to(substitute([expression], self._known)[0].value, size)
