"""Means, proportions, totals and ratios within groups, and their joint variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import Floats
from interp.data.groups import Groups
from interp.models.design import DesignColumn, build
from interp.models.engine import products
from interp.models.engine.matrices import weighted_products
from interp.models.engine.sandwich import GroupScores, Sandwich
from interp.models.sample import Block, Sample
from interp.stats.algebra import inverse
from interp.stats.probability.distributions import f_tail

# Past both, the scores of clusters are kept sparse.
_FEW_GROUPS, _MOST_CELLS = 8, 8_000_000
# With more, a product of matrices for each group is quicker than a pass for each pair.
_FEW_COLUMNS = 3


@dataclass(frozen=True, eq=False)
class Ratios:
    """Each column's total in each group, over that of its denominator: the constant gives a mean.
    Without `denominators` the totals stand alone. Results run over the groups fastest.
    """

    sample: Sample
    groups: Groups
    numerators: Sequence[DesignColumn]
    denominators: Sequence[DesignColumn] | None

    @cached_property
    def _blocks(self) -> list[Block]:
        return products.blocks_for(self.sample, len(self.numerators))

    @cached_property
    def _are_means(self) -> bool:
        return all(column == DesignColumn() for column in self.denominators or ())

    def _columns(self, columns: Sequence[DesignColumn], block: Block) -> Floats:
        return build(columns, self.sample.data, block.rows, None, {})

    def _totals(self, columns: Sequence[DesignColumn]) -> Floats:
        def of_block(block: Block) -> tuple[Floats]:
            values, codes = self._columns(columns, block), self.groups.codes[block.span]
            if self.sample.weights is not None:
                values *= self.sample.weights[block.span]
            if self.groups.count == 1:
                return (values.sum(axis=1, keepdims=True),)
            return (np.array([np.bincount(codes, row, self.groups.count) for row in values]),)

        totals: Floats = products.summed(of_block, self._blocks)[0]
        return totals

    @cached_property
    def _weight_totals(self) -> Floats:
        return self.groups.sums(self.sample.weights)

    @cached_property
    def _divisors(self) -> Floats:
        if self.denominators is None:
            return np.ones((len(self.numerators), self.groups.count))
        if self._are_means:
            return np.tile(self._weight_totals, (len(self.numerators), 1))
        return self._totals(self.denominators)

    @cached_property
    def values(self) -> Floats:
        """A (columns, groups) array."""
        return np.asarray(self._totals(self.numerators) / self._divisors)

    def _residuals(self, block: Block) -> Floats:
        codes, values = self.groups.codes[block.span], self._columns(self.numerators, block)
        if self.denominators is None:
            return values
        below = None if self._are_means else self._columns(self.denominators, block)
        for place, own in enumerate(self.values):
            ratios = own if len(own) == 1 else own.take(codes, mode="wrap")
            values[place] -= ratios if below is None else ratios * below[place]
        return values

    def _own_scores(self, block: Block) -> Floats:
        """What each row adds to its own group's estimates, to first order, per unit of weight."""
        values, codes = self._residuals(block), self.groups.codes[block.span]
        values /= self._divisors[: 1 if self._are_means else None].take(codes, axis=1)
        return values

    def _products(self, power: int) -> Floats:
        """Of the scores, with the weights to this power. Those of different groups are 0."""
        size, count = len(self.numerators), self.groups.count

        def of_block(block: Block) -> tuple[Floats]:
            scores, weights = self._residuals(block), self.sample.weights_in(block)
            weights = weights if weights is None else weights**power
            if count == 1:
                return (weighted_products(scores, weights)[:, :, None],)
            codes, sums = self.groups.codes[block.span], np.empty((size, size, count))
            if size > _FEW_COLUMNS and count < size * size:
                for code, rows in enumerate(Groups(codes, count).members()):
                    own = None if weights is None else weights.take(rows)
                    sums[..., code] = weighted_products(scores.take(rows, axis=1), own)
                return (sums,)
            for i, row in enumerate(scores if weights is None else scores * weights):
                for j in range(i + 1):
                    sums[i, j] = sums[j, i] = np.bincount(codes, row * scores[j], count)
            return (sums,)

        whole, groups = np.zeros((size, count, size, count)), np.arange(count)
        sums = products.summed(of_block, self._blocks)[0]
        whole[:, groups, :, groups] = (sums / (self._divisors * self._divisors[:, None])).T
        return whole.reshape(size * count, -1)

    def linearized(self, sandwich: Sandwich) -> Floats:
        if type(sandwich) is Sandwich and sandwich.clusters is None:
            n = np.float64(self.sample.n)
            return self._products(1 if self.sample.kind == "fweight" else 2) * (n / (n - 1))
        cells = len(self.numerators) * self.groups.count
        is_large = self.groups.count > _FEW_GROUPS and cells * self.sample.size > _MOST_CELLS
        blocks = self._blocks if is_large else products.blocks_for(self.sample, cells)
        scores = GroupScores(self.groups, self._own_scores, is_large)
        return sandwich.middle(scores, self.sample, blocks)

    @property
    def counts(self) -> Floats:
        """The observations in each group."""
        counted = self.sample.kind in ("fweight", "iweight")
        return self._weight_totals if counted else self.groups.sums(None)

    def analytic(self, *, unbiased: bool = True) -> Floats:
        """Of means or totals, where each group is a simple random sample of its own."""
        totals = self._weight_totals
        means = self
        if self.denominators is None:
            means = Ratios(
                self.sample, self.groups, self.numerators, [DesignColumn()] * len(self.numerators)
            )
        factors = totals / (self.counts - unbiased) * (totals**2 if means is not self else 1)
        variance = means._products(1)
        return np.where(variance == 0, 0, variance * np.tile(factors, len(self.numerators)))


@dataclass(frozen=True)
class Independence:
    """Pearson's chi-squared, and Rao and Scott's second-order correction of it."""

    chi2: float
    df: int
    f: float
    df1: float
    df2: float

    @property
    def p(self) -> float:
        return float(f_tail(self.f, self.df1, self.df2))


def rao_scott(shares: Floats, variance: Floats, n: float, design_df: float) -> Independence:
    """`shares` is a two-way table that sums to 1, and `variance` that of its cells, row by row."""
    rows, columns = shares.shape
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    chi2 = n * ((shares - expected) ** 2 / expected).sum()
    contrasts = np.kron(*(np.diff(np.eye(size), axis=0) for size in (rows, columns)))
    scaled = contrasts * np.divide(1, shares, np.zeros(shares.shape), where=shares > 0).ravel()
    effects = inverse(scaled @ contrasts.T / n) @ (scaled @ variance @ scaled.T)
    df1 = np.trace(effects) ** 2 / np.trace(effects @ effects)
    return Independence(chi2, len(contrasts), chi2 / np.trace(effects), df1, df1 * design_df)
