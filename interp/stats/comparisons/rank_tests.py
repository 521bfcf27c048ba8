"""Tests on ranks and signs. Weights are frequencies. Only runs are corrected for continuity."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp import deferred, parallel
from interp.arrays import Bools, Floats, Ints, ratio
from interp.deferred import Readable
from interp.stats.counts.exact import Tails
from interp.stats.counts.fillings import MOST_PATHS, TooLargeError
from interp.stats.inference import ChiSquare, Estimate
from interp.stats.moments import Moments
from interp.stats.quantiles import Ordered
from interp.stats.ranks import Ranks

_FEW_FOR_RUNS = 50

# Up to this many pairs, the differences in `_untied_chances` lose no digits that matter.
_MOST_PAIRS = 10_000
# In `_subset_sums`: the most additions, and as how many a round of its loop counts.
_MOST_ADDED, _ROUND = 24e9, 4000


@dataclass(frozen=True, eq=False)
class RankSums:
    """Independent groups, ranked together."""

    groups: Moments

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks(self.groups.values, self.groups.weights)

    @cached_property
    def sums(self) -> Floats:
        return np.asarray(self.groups.add(self.ranks.mean))

    @property
    def n(self) -> float:
        return float(self.groups.n.sum())

    @property
    def means(self) -> Floats:
        return np.asarray(ratio(self.sums, self.groups.n))

    @property
    def expected(self) -> Floats:
        return np.asarray(self.groups.n * (self.n + 1) / 2)

    @property
    def tie_factor(self) -> float:
        """The share of the variance of the ranks that ties leave."""
        if len(self.ranks.tie_sizes) < 2:
            return 0.0
        return float(1 - ratio(self.ranks.tie_term, self.n**3 - self.n))

    @property
    def u(self) -> Floats:
        """Mann and Whitney's U for each of two groups."""
        return np.asarray(self.sums - self.groups.n * (self.groups.n + 1) / 2)

    @property
    def rank_sum(self) -> Estimate:
        """Of two groups: the first one's excess over its expected sum."""
        variance = ratio(self.groups.n.prod(), self.n) * self.variance
        return Estimate(self.sums[0] - self.expected[0], np.sqrt(variance))

    def exact(self) -> tuple[float, float]:
        """Of two groups with whole weights, given the ties: the chances of a first sum at most and
        at least the one observed. Raises TooLargeError.
        """
        chances = self._tail(self._side)
        near, far = float(chances.sum()), 1 - float(chances[:-1].sum())
        return (near, far) if self._side > 0 else (far, near)

    def tails(self) -> Tails:
        """The same, with two sides that start equally far from the expected sum."""
        near = self._tail(self._side)
        far = self._tail(-self._side) if self.ranks.tie_term else near
        return Tails(min(float(near.sum() + far.sum()), 1), float(near.sum()), float(near[-1]))

    @property
    def _side(self) -> int:
        """The one that the observed sum is on."""
        return 1 if self.sums[0] <= self.expected[0] else -1

    def _tail(self, side: int) -> Floats:
        """The chances of the first sums that are at least as far below (1) or above (-1) the
        expected one as the observed sum is from it, the farthest first.
        """
        # Refused before large weights are written out as cases.
        if self.groups.n.prod() * _ROUND > _MOST_ADDED:
            raise TooLargeError
        repeats = 1 if self.groups.weights is None else self.groups.weights.astype(int)
        # One sum falls as the other rises, and the smaller group has the smaller table.
        group = int(self.groups.n.argmin())
        sign = -side if group else side
        most = sign * self.expected[group] - abs(self.sums[0] - self.expected[0])
        doubled = np.sort(np.repeat(2 * sign * self.ranks.mean, repeats)).astype(int)
        return _subset_sums(doubled, int(self.groups.n[group]), round(2 * most))

    def kruskal_wallis(self, *, ties: bool = True) -> ChiSquare:
        squares = np.nansum(ratio((self.sums - self.expected) ** 2, self.groups.n))
        variance = self.variance if ties else self.n * (self.n + 1) / 12
        return ChiSquare(float(ratio(squares, variance)), int(np.count_nonzero(self.groups.n)) - 1)

    @property
    def variance(self) -> float:
        """Of the ranks."""
        return self.n * (self.n + 1) / 12 * self.tie_factor

    @property
    def small_sample_p(self) -> float | None:
        """Of two groups small enough for SPSS to print it: exact, but not corrected for ties."""
        first, second = map(int, self.groups.n)
        if first * second > 400 or first * second / 2 + min(first, second) > 220:
            return None
        return min(2 * untied_u_cdf(self.u.min(), first, second), 1)

    def jonckheere(self) -> tuple[float, Estimate]:
        """The number of pairs in the order of their groups, and its excess over chance."""
        groups = self.groups
        ordered = Ordered.of(groups.values, groups.weights, groups.codes, groups.count)
        distinct, t = Ordered.of(groups.values, groups.weights).distinct
        earlier, count = np.zeros(len(distinct)), 0.0
        for code in range(groups.count):
            values, sizes = ordered.group(code).distinct
            places = distinct.searchsorted(values)
            count += float(sizes @ (np.cumsum(earlier) - earlier / 2)[places])
            earlier[places] += sizes
        n, g = self.n, groups.n
        variance = (n * (n - 1) * (2 * n + 5) - sum(x * (x - 1) @ (2 * x + 5) for x in (g, t))) / 72
        triples = (g * (g - 1) @ (g - 2)) * (t * (t - 1) @ (t - 2))
        variance += triples / (36 * n * (n - 1) * (n - 2)) if n > 2 else 0
        variance += ratio((g @ (g - 1)) * (t @ (t - 1)), 8 * n * (n - 1))
        return count, Estimate(count - (n * n - g @ g) / 4, np.sqrt(max(variance, 0)))


def _subset_sums(rising: Ints, size: int, most: int) -> Floats:
    """For a random subset of this size: the chance of each total from the least up to `most`."""
    step = int(np.gcd.reduce(np.diff(rising))) or 1
    excess, others = (most - int(rising[:size].sum())) // step, len(rising) - size
    if excess < 0:
        return np.zeros(0)
    if size * others <= _MOST_PAIRS and (np.diff(rising) == step).all():
        return _untied_chances(excess, size, others)
    if size * others * (excess + _ROUND) > _MOST_ADDED or math.comb(len(rising), size) > 1e300:
        raise TooLargeError
    # ways[k, e]: the subsets of k values so far whose total is e steps above the least.
    ways = np.zeros((size + 1, excess + 1))
    ways[0, 0] = 1
    values, rows = rising.tolist(), list(ways)
    # Of each row, the part that is not 0.
    filled = [1] + [0] * size
    for i, value in enumerate(values):
        for k in range(min(i, size - 1), max(i - others, 0) - 1, -1):
            shift = (value - values[k]) // step
            if shift <= excess:
                end = shift + filled[k]
                filled[k + 1] = end = end if end <= excess else excess + 1
                part = rows[k + 1][shift:end]
                part += rows[k][: end - shift]
    return np.asarray(ways[size] / float(math.comb(len(rising), size)))


def untied_u_cdf(u: float, first: int, second: int) -> float:
    """The exact chance of a U up to this, for small groups without ties."""
    return float(_untied_chances(int(u), first, second).sum())


def _untied_chances(most: int, first: int, second: int) -> Floats:
    """Of each U up to `most`: the coefficients of a Gaussian binomial, one factor at a time."""
    fewer, more = sorted((first, second))
    ways = np.zeros(most + 1 + fewer)
    ways[0] = 1
    for step in range(1, fewer + 1):
        ways[more + step :] -= ways[: max(len(ways) - more - step, 0)].copy()
        table = ways[: len(ways) // step * step].reshape(-1, step)
        np.cumsum(table, axis=0, out=table)
    return np.asarray(ways[: most + 1] / float(math.comb(first + second, first)))


@dataclass(frozen=True, eq=False)
class SignedRanks:
    """Wilcoxon's test of differences. SPSS ranks them without the zeros, and Stata with them."""

    differences: Floats
    weights: Floats | None = None
    ranks_zeros: bool = False

    @cached_property
    def _signs(self) -> Moments:
        codes = (self.differences > 0) + 2 * (self.differences == 0)
        return Moments(self.differences, self.weights, codes, 3)

    @property
    def counts(self) -> Floats:
        """Of the negative differences, the positive ones and the zeros."""
        return np.asarray(self._signs.n)

    @cached_property
    def _ranks(self) -> Floats:
        ranks = Ranks(np.abs(self.differences), self.weights).mean
        return ranks if self.ranks_zeros else np.maximum(ranks - self.counts[2], 0)

    @cached_property
    def sums(self) -> Floats:
        """Of their ranks, in the same order."""
        return np.asarray(self._signs.add(self._ranks))

    @property
    def test(self) -> Estimate:
        """The excess of the positive ranks over chance."""
        variance = self._signs.add(self._ranks**2)[:2].sum() / 4
        return Estimate((self.sums[1] - self.sums[0]) / 2, np.sqrt(variance))

    def exact(self) -> Tails:
        """The weights must be whole. Raises TooLargeError."""
        smaller = round(2 * self.sums[:2].min())
        if (
            smaller * self.counts[:2].sum() > 50 * MOST_PATHS
            or self.counts[:2].sum() > MOST_PATHS / 100
        ):
            raise TooLargeError
        signed = self.differences != 0
        repeats = 1 if self.weights is None else self.weights[signed].astype(int)
        chances = np.zeros(smaller + 1)
        chances[0] = 1
        for step in np.repeat(np.round(2 * self._ranks[signed]).astype(int), repeats).tolist():
            chances[step:] += chances[: max(smaller + 1 - step, 0)]
            chances /= 2
        return Tails(min(2 * float(chances.sum()), 1), float(chances.sum()), float(chances[-1]))


@dataclass(frozen=True, eq=False)
class Friedman:
    """Related variables, ranked within each row. On two values it is Cochran's Q."""

    n: float
    mean_ranks: Floats
    test: ChiSquare

    @classmethod
    def of(cls, columns: Sequence[Readable], weights: Floats | None = None) -> "Friedman":
        size = len(columns)

        def of_block(rows: slice) -> Floats:
            block = deferred.stacked(columns, rows)
            # Twice each rank's distance from the middle one.
            gaps = np.zeros(block.shape, np.int16 if size < 1 << 15 else int)
            for other in block:
                gaps += block > other
                gaps -= block < other
            w = np.ones(block.shape[1]) if weights is None else weights[rows]
            return np.append(gaps @ w, [(np.square(gaps, dtype=float) @ w).sum(), w.sum()])

        parts = parallel.each(of_block, deferred.blocks(columns))
        *sums, squares, n = sum(parts, np.zeros(size + 2))
        statistic = float(ratio((size - 1) * np.square(sums).sum(), squares))
        return cls(n, (size + 1 + ratio(np.array(sums), n)) / 2, ChiSquare(statistic, size - 1))

    @property
    def concordance(self) -> float:
        """Kendall's W."""
        return float(ratio(self.test.statistic, self.n * self.test.df))


def count_runs(kinds: Bools) -> int:
    return 1 + int(np.count_nonzero(kinds[1:] != kinds[:-1]))


def runs_test(count: int, first: float, second: float) -> Estimate:
    """The excess over chance of the runs among cases of two kinds, corrected if they are few."""
    n, pairs = first + second, 2 * first * second
    test = Estimate(count - 1 - pairs / n, np.sqrt(ratio(pairs * (pairs - n), n * n * (n - 1))))
    return test.corrected if n < _FEW_FOR_RUNS else test


def marginal_homogeneity(first: Floats, second: Floats, weights: Floats) -> tuple[float, Estimate]:
    """The sum of the first variable over the cases that changed, and its excess over chance."""
    changed, gaps = weights * (first != second), first - second
    return float(changed @ first), Estimate(changed @ gaps / 2, np.sqrt(changed @ gaps**2) / 2)
