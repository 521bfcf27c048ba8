"""The Cox models that keep some terms of one design, with the tests that a search asks for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interp.arrays import Bools, Floats
from interp.models.cox import PartialLikelihood
from interp.models.design import Design, Term
from interp.models.engine import products
from interp.models.engine.optimize import Iterate, maximize
from interp.models.engine.stream import Stream
from interp.models.sample import Sample
from interp.models.selection import Criterion, Terms, Test, memoized, summit, zeroing
from interp.stats.algebra import independent, inverse, wald
from interp.stats.survival import RiskSets

# At a maximum, Newton's next step is less than this share of a standard error.
_LEVEL = 0.05


class CoxFit(NamedTuple):
    """With a place for every column of the design, and 0 for those that it lacks."""

    b: Floats
    variance: Floats
    loglik: float
    active: Bools


@dataclass(frozen=True, eq=False)
class _Rule:
    """Stop when no estimate moves by the share `change` of its size, whatever its units.

    A size is at least the estimate's rough standard error, `least`, so that one of 0 settles too.
    """

    iterations: int
    change: float
    least: Floats
    lengthens: bool = False

    def converged(self, before: Iterate, now: Iterate, decrement: float) -> bool:
        sizes = np.maximum(np.abs(before.b), self.least)
        return bool((np.abs(now.b - before.b) < self.change * sizes).all())


class CoxModels:
    def __init__(
        self, design: Design, sample: Sample, sets: RiskSets, iterations: int, change: float
    ) -> None:
        self.design, self.sample, self.sets = design, sample, sets
        self.iterations, self.change = iterations, change
        self.means = Stream.of(design, sample).sums(sample.weights) / sample.total
        self.whole = PartialLikelihood(Stream.of(design, sample, self.means), sets)
        self._null = self.whole.derivatives(np.zeros(len(self.means)))

    def columns(self, terms: Iterable[Term]) -> Bools:
        wanted = set(terms)
        return np.array([column.term in wanted for column in self.design.columns], bool)

    def _active(self, terms: Terms) -> Bools:
        kept = self.columns(terms)
        kept[np.flatnonzero(kept)] = independent(self._null.information[np.ix_(kept, kept)])
        return kept

    @memoized
    def fitted(self, terms: Terms) -> tuple[CoxFit, str]:
        kept = self._active(terms)
        b, variance = np.zeros(len(kept)), np.zeros((len(kept),) * 2)
        if not kept.any():
            return CoxFit(b, variance, self._null.value, kept), ""
        design = self.design.marked(np.flatnonzero(~kept).tolist(), "omitted")
        x = Stream.of(design, self.sample, products.centres(design, self.sample))
        likelihood = PartialLikelihood(x, self.sets)
        errors = self._null.information.diagonal()[kept] ** -0.5
        found = maximize(likelihood, b[kept], _Rule(self.iterations, self.change, errors))
        bread = inverse(found.at.information)
        b[kept], variance[np.ix_(kept, kept)] = found.theta, bread
        # Steps also shrink to nothing where the risks overflow or lose their digits.
        is_top = (np.abs(bread @ found.at.gradient) < _LEVEL * np.sqrt(bread.diagonal())).all()
        is_done = found.converged and is_top and likelihood.keeps_digits(found.theta)
        return CoxFit(b, variance, found.at.value, kept), "unconverged" * (not is_done)

    def fit(self, terms: Terms) -> CoxFit:
        return self.fitted(terms)[0]

    def score(self, terms: Terms, wider: Terms) -> Test:
        """Of the terms that the wider model adds."""
        fit, kept = self.fit(terms), self._active(wider)
        at = self.whole.derivatives(fit.b) if fit.b.any() else self._null
        chi2 = wald(at.gradient[kept], at.information[np.ix_(kept, kept)])[0] if kept.any() else 0
        return Test(chi2, int(kept.sum() - fit.active.sum()))

    def entry(self, terms: Terms, term: Term, candidates: Terms, by: Criterion) -> Test:
        return self.score(terms, terms | {term})

    def removal(self, terms: Terms, term: Term, by: Criterion) -> Test:
        fit, own = self.fit(terms), self.columns([term])
        chi2, df = wald(fit.b[own], fit.variance[np.ix_(own, own)])
        if by not in ("conditional", "lr"):
            return Test(chi2, df)
        b = zeroing(fit.variance, own)(fit.b)
        if by == "conditional":
            chi2 = 2 * (fit.loglik - float(self.whole.along(b, b, [0.0])[0]))
        else:
            kept = self._active(terms - {term})
            is_near = kept.any() and not self.fitted(terms)[1]
            top = summit(self.whole, b, kept) if is_near else None
            chi2 = 2 * (fit.loglik - (self.fit(terms - {term}).loglik if top is None else top))
        return Test(max(chi2, 0.0), df)
