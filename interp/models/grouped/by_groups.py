"""Likelihoods that are sums over groups, whose effects are integrated or conditioned out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from interp import parallel
from interp.arrays import Floats, Ints
from interp.data.groups import Groups
from interp.models.engine.optimize import Derivatives
from interp.models.engine.stream import Stream, add_by_code, members_of, stretches_of
from interp.models.families.count import NegativeBinomial, log_factorial

Result = TypeVar("Result")


class Grouped(NamedTuple):
    x: Stream
    y: Floats
    groups: Groups
    offset: Floats | None = None

    def totals(self, weights: Floats | None) -> Floats:
        """Of each column times the weights, in each group."""
        return self.x.totals(self.groups.codes, self.groups.count, weights)

    def predictor(self, b: Floats) -> Floats:
        return self.x.times(b) if self.offset is None else self.x.times(b) + self.offset

    def less(self, means: Floats) -> Stream:
        """The columns less a value for each group."""
        return self.x.mapped(lambda x, rows: x - means.take(self.groups.codes[rows], axis=1))

    def part(self, some: slice, rows: Ints) -> "Grouped":
        groups = Groups(self.groups.codes[rows] - some.start, some.stop - some.start)
        offset = None if self.offset is None else self.offset[rows]
        return Grouped(self.x.take(rows), self.y[rows], groups, offset)


class ByGroups(ABC):
    """The parameters are the coefficients, and then those of the effects' distribution.

    A subclass sees a batch of whole groups at a time, and is told which of all the groups they are.
    """

    def __init__(self, rows: Grouped) -> None:
        # Each group has a sum of every column.
        width = max(rows.x.width, rows.x.count * rows.groups.count // len(rows.y))
        self.rows, stretches = rows, stretches_of(rows.groups.sizes, width)
        self._batches = list(zip(stretches, members_of(rows.groups.codes, stretches), strict=True))

    def _each(self, work: Callable[[Grouped, slice], Result]) -> Iterator[Result]:
        if len(self._batches) == 1:
            return iter([work(self.rows, self._batches[0][0])])
        return parallel.each(lambda batch: work(self.rows.part(*batch), batch[0]), self._batches)

    @abstractmethod
    def _values(self, rows: Grouped, some: slice, theta: Floats, ends: Floats) -> list[float]:
        """The log likelihood at each of the `ends` of some steps from `theta`."""

    @abstractmethod
    def _scored(self, rows: Grouped, some: slice, theta: Floats) -> tuple[float, Floats, Floats]:
        """The log likelihood, each group's scores, and the information."""

    def derivatives(self, theta: Floats) -> Derivatives:
        parts = self._each(lambda rows, some: self._scored(rows, some, theta))
        value, gradient, information = 0.0, np.zeros(len(theta)), np.zeros((len(theta),) * 2)
        for own, scores, bends in parts:
            value, gradient = value + own, gradient + scores.sum(axis=1)
            information += bends
        return Derivatives(value, gradient, information)

    def cluster_scores(self, theta: Floats, clusters: Groups) -> Floats:
        """A (parameters, clusters) array. No group may straddle clusters."""
        totals = np.zeros((len(theta), clusters.count))
        owners = clusters.codes[self.rows.groups.first]
        for some, scores in self._each(
            lambda rows, some: (some, self._scored(rows, some, theta)[1])
        ):
            add_by_code(totals, owners[some], scores)
        return totals

    def along(self, theta: Floats, direction: Floats, steps: Sequence[float]) -> Floats:
        ends = theta + np.outer(steps, direction)
        parts = self._each(lambda rows, some: self._values(rows, some, theta, ends))
        return np.asarray(np.sum(list(parts), axis=0))

    def reported(self, theta: Floats) -> Floats:
        return theta


class PanelCounts(ByGroups):
    """Poisson counts given their groups' totals, which are multinomial. With `gamma` effects the
    totals are negative binomial too, and the last parameter is ln(alpha).
    """

    def __init__(self, rows: Grouped, *, gamma: bool) -> None:
        super().__init__(rows)
        self._gamma, self._totals = gamma, rows.groups.sums(rows.y)
        self._arrangements = log_factorial(self._totals) - rows.groups.sums(log_factorial(rows.y))

    def _parts(self, rows: Grouped, some: slice, theta: Floats) -> tuple[float, Floats, Floats]:
        """The log likelihood, each row's share, and the totals' predictors."""
        groups, (b, rest) = rows.groups, np.split(theta, [rows.x.count])
        eta = rows.predictor(b)
        level = groups.sums(eta) / groups.sizes
        level += np.log(groups.sums(np.exp(eta - level[groups.codes])))
        eta -= level[groups.codes]
        predictors = np.array([level, *(np.full(len(level), v) for v in rest)])
        value = self._arrangements[some].sum() + rows.y @ eta
        if self._gamma:
            value += NegativeBinomial().loglik(self._totals[some], predictors).sum()
        return value, np.exp(eta), predictors

    def _values(self, rows: Grouped, some: slice, theta: Floats, ends: Floats) -> list[float]:
        return [self._parts(rows, some, end)[0] for end in ends]

    def _scored(self, rows: Grouped, some: slice, theta: Floats) -> tuple[float, Floats, Floats]:
        value, shares, predictors = self._parts(rows, some, theta)
        means, expected = rows.totals(shares), self._totals[some]
        if self._gamma:
            of_totals = NegativeBinomial().derivatives(expected, predictors)
            expected = expected - of_totals.scores[0]
        fitted = shares * expected[rows.groups.codes]
        scores, information = rows.totals(rows.y - fitted), rows.less(means).products(fitted)
        if self._gamma:
            bends = of_totals.curvature
            scores, cross = np.vstack([scores, of_totals.scores[1]]), means @ bends[0, 1]
            information += means * bends[0, 0] @ means.T
            information = np.block([[information, cross[:, None]], [cross, bends[1, 1].sum()]])
        return value, scores, information


class NormalEffects(ByGroups):
    """A linear model. The last parameters are the spreads of the effects and of the errors."""

    def _parts(self, rows: Grouped, theta: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The log likelihood, the residuals less their groups' means, those means, and each one's
        variance times its group's size.
        """
        y, groups = rows.y, rows.groups
        residuals, (effect, error) = y - rows.predictor(theta[:-2]), theta[-2:] ** 2
        means, whole = groups.sums(residuals) / groups.sizes, error + groups.sizes * effect
        within = residuals - means[groups.codes]
        deviance = (len(y) - groups.count) * np.log(error) + within @ within / error
        deviance += (np.log(whole) + groups.sizes * means**2 / whole).sum()
        return -(deviance + len(y) * np.log(2 * np.pi)) / 2, within, means, whole

    def _values(self, rows: Grouped, some: slice, theta: Floats, ends: Floats) -> list[float]:
        return [self._parts(rows, end)[0] for end in ends]

    def _scored(self, rows: Grouped, some: slice, theta: Floats) -> tuple[float, Floats, Floats]:
        (value, within, means, whole), groups = self._parts(rows, theta), rows.groups
        n, (effect, error), sums = groups.sizes, theta[-2:], rows.totals(None)
        squares, pulls = groups.sums(within**2) / error**2, rows.totals(within) / error**2
        # The derivatives by `whole`, and those of `whole` by the two spreads.
        excess = n * means**2 / whole
        slope, bend = (excess - 1) / whole / 2, (excess - 0.5) / whole**2
        chain = 2 * np.array([n * effect, np.full(len(n), error)])
        scores = np.vstack([pulls + sums * means / whole, chain * slope])
        scores[-1] += (squares - n + 1) / error
        slopes = rows.less(sums / n).products() / error**2 + sums / (n * whole) @ sums.T
        cross = sums * means / whole**2 @ chain.T
        cross[:, 1] += 2 * pulls.sum(axis=1) / error
        spreads = chain * bend @ chain.T - 2 * np.diag([n @ slope, slope.sum()])
        spreads[1, 1] += (3 * squares - n + 1).sum() / error**2
        return value, scores, np.block([[slopes, cross], [cross.T, spreads]])
