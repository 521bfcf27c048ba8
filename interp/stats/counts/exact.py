"""Exact and Monte Carlo tests of a two-way table of whole counts, given its margins."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from interp.arrays import Floats, Ints
from interp.stats.counts.contingency import Crosstab
from interp.stats.counts.excess import Excess
from interp.stats.counts.fillings import MOST_PATHS, TooLargeError, log_factorials
from interp.stats.counts.listing import Bound, Listing
from interp.stats.probability.distributions import special
from interp.syntax.errors import CommandError

LARGEST_TOTAL = 10_000_000
LARGEST_2X2 = 100_000_000_000
# Statistics that differ by less than this share of their size count as equal.
_TIE = 1e-11
# A partial table is left out if its log chance is this far below that of the p value.
_NEGLIGIBLE = 30
# The log of a p value that most tests reach. One that falls far short is worked out again.
_HOPED, _SHORT = -5, 3
# The log of the least chance that a double holds in full.
_UNDERFLOW = -708


class Fisher(NamedTuple):
    """Of a 2x2 table. The one-sided p is the smaller tail."""

    two_sided: float
    one_sided: float
    point: float


def hypergeometric(counts: Floats) -> tuple[Ints, Floats]:
    """The values that the first cell of a 2x2 table can take, and their probabilities.

    Values too far out to have any in floating point are left off.
    """
    (a, b), (c, d) = counts.tolist()
    row, column, n = a + b, a + c, a + b + c + d
    if not n <= LARGEST_2X2:
        raise CommandError(f"an exact test takes at most {LARGEST_2X2:,} cases", 910)
    centre = row * column / max(n, 1)
    reach = 40 * np.sqrt(min(row, column, n - row, n - column)) + 400
    low, high = max(0, a - d, int(centre - reach)), min(row, column, int(centre + reach))
    x = np.arange(low, high + 1)
    steps = (row - x[:-1]) / (x[:-1] + 1) * (column - x[:-1]) / (d - a + x[:-1] + 1)
    logs = np.concatenate([[0], np.cumsum(np.log(steps))])
    chances = np.exp(logs - logs.max())
    return x, chances / chances.sum()


def fisher_2x2(counts: Floats) -> Fisher:
    x, chances = hypergeometric(counts)
    seen = counts[0, 0]
    point = float(chances[x == seen].sum())
    two_sided = min(float(chances[chances <= point * (1 + 1e-7)].sum()), 1.0)
    return Fisher(two_sided, float(min(chances[x <= seen].sum(), chances[x >= seen].sum())), point)


# What a column adds to a statistic, from its counts in many tables (one table a column of the
# array), what those leave of the row totals, and the column's own weights.
Term: TypeAlias = Callable[[Ints, Ints, Floats], Floats]


@dataclass(frozen=True, eq=False)
class Statistic:
    """Large values speak against independence. So do small ones, if it has a `centre`.

    Without one it is a sum of convex functions of the cells.
    """

    term: Term
    # One for each cell. None if the statistic treats all the rows alike.
    weights: Floats | None = None
    centre: float | None = None


def _factorials(cells: Ints, _left: Ints, _own: Floats) -> Floats:
    return np.asarray(log_factorials(int(cells.max())).take(cells).sum(axis=0))


def _entropy(cells: Ints, _left: Ints, _own: Floats) -> Floats:
    return np.asarray((cells * np.log(np.maximum(cells, 1.0))).sum(axis=0))


def _squares(cells: Ints, _left: Ints, own: Floats) -> Floats:
    return np.asarray(own @ np.square(cells, dtype=float))


def _weighted(cells: Ints, _left: Ints, own: Floats) -> Floats:
    return np.asarray(own @ cells)


def _pairs(cells: Ints, left: Ints, _own: Floats) -> Floats:
    above = np.cumsum(left, axis=0, dtype=float) - left
    return np.asarray((cells * (left.sum(axis=0) - left - 2 * above)).sum(axis=0))


def probability() -> Statistic:
    """Fisher's, Freeman's and Halton's: less likely tables are more extreme."""
    return Statistic(_factorials)


def likelihood_ratio() -> Statistic:
    return Statistic(_entropy)


def squares(weights: Floats) -> Statistic:
    """Pearson's statistic, if the weights are 1 over the expected counts."""
    return Statistic(_squares, weights)


def linear(table: Crosstab, weights: Floats) -> Statistic:
    return Statistic(_weighted, weights, (weights * table.expected).sum())


def trend(table: Crosstab, row_scores: Floats, column_scores: Floats) -> Statistic:
    scores = (row_scores, column_scores)
    return linear(table, np.outer(*((each - each.min()) / np.ptp(each) for each in scores)))


def concordance(table: Crosstab) -> Statistic:
    """Concordant less discordant pairs, on which gamma, tau and d rest."""
    return Statistic(_pairs, np.ones(table.counts.shape), 0.0)


class Tails(NamedTuple):
    """`one_sided` is in the direction that the table lies in, and `point` is of its value."""

    p: float
    one_sided: float
    point: float


@dataclass(frozen=True, eq=False)
class _Reference:
    """All the tables with the margins of one, which has no more rows than columns."""

    counts: Ints
    weights: Floats
    statistic: Statistic

    @classmethod
    def of(cls, table: Crosstab, statistic: Statistic) -> "_Reference":
        if table.n > LARGEST_TOTAL:
            raise TooLargeError
        counts = table.counts.astype(np.int32)
        weights = np.ones(counts.shape) if statistic.weights is None else statistic.weights
        if counts.shape[0] > counts.shape[1]:
            counts, weights = counts.T, weights.T
        if statistic.centre is None:
            # Small columns first leave the fewest nodes.
            order = np.argsort(counts.sum(axis=0))
            counts, weights = counts[:, order], weights[:, order]
        return cls(counts, weights, statistic)

    def gain(self, column: int, cells: Ints, left: Ints) -> Floats:
        return self.statistic.term(cells, left, self.weights[:, column])

    @cached_property
    def observed(self) -> float:
        left = self.counts.sum(axis=1, keepdims=True) - np.cumsum(self.counts, axis=1)
        columns = range(self.counts.shape[1])
        return sum(float(self.gain(j, self.counts[:, [j]], left[:, [j]])[0]) for j in columns)

    @property
    def _fuzz(self) -> float:
        return _TIE * max(abs(self.observed), abs(self.statistic.centre or 0), 1)

    def tails(self, chances: Callable[[list[Bound]], Floats], *, points: bool) -> Tails:
        seen, centre, fuzz = self.observed, self.statistic.centre, self._fuzz
        sign = -1 if centre is not None and seen < centre else 1
        bounds = [(sign, sign * seen - fuzz), *[(sign, sign * seen + fuzz)] * points]
        bounds += [] if centre is None else [(-sign, sign * (seen - 2 * centre) - fuzz)]
        near, *others = chances(bounds).tolist()
        far = 0 if centre is None else others[-1]
        return Tails(min(near + far, 1.0), min(near, 1.0), near - others[0] if points else np.nan)

    def chances(self, bounds: list[Bound]) -> Floats:
        counts, factorials = self.counts, log_factorials(int(self.counts.sum()))
        table, excess = Crosstab(counts.astype(float)), self._excess()
        # The observed table is as extreme as itself, so no p value is below its chance.
        least = max(_log_chance(table), _UNDERFLOW)
        base, alike = excess.base if excess else 0, self.statistic.weights is None
        room, bounds = self.observed + 2 * self._fuzz - base, [(s, x - base) for s, x in bounds]

        def listed(log_p: float) -> Floats:
            floor = log_p - _NEGLIGIBLE
            listing = Listing(counts, self.gain, alike, factorials, floor, excess, room)
            return listing.chances(bounds, self._fuzz / 64)

        hoped = max(min(-table.likelihood_ratio.statistic / 2, _HOPED), least)
        found = listed(hoped)
        reached = max(np.log(found[0]), least) if found[0] else least
        return found if reached > hoped - _SHORT else listed(reached)

    def _excess(self) -> Excess | None:
        """For a convex statistic, if its tables are not too large."""
        size = int(self.counts.sum(axis=1).max()) + 1
        if self.statistic.centre is not None or self.counts.size * size > MOST_PATHS:
            return None
        values = np.arange(size)[None]
        rows = self.weights[:1] if self.statistic.weights is None else self.weights
        return Excess(
            self.counts,
            lambda j: np.array([self.statistic.term(values, values, w) for w in rows[:, [j]]]),
        )

    def sampled(self, samples: int, seed: int) -> Floats:
        """The statistic in random tables."""
        random = np.random.default_rng(seed)
        left = np.tile(self.counts.sum(axis=1, keepdims=True), samples)
        values = np.zeros(samples)
        for column, total in enumerate(self.counts.sum(axis=0)):
            cells, wanted, later = np.zeros_like(left), np.full(samples, total), left.sum(axis=0)
            for row in range(len(left)):
                later -= left[row]
                cells[row] = random.hypergeometric(left[row], later, wanted)
                wanted -= cells[row]
            left -= cells
            values += self.gain(column, cells, left)
        return values


def exact(table: Crosstab, statistic: Statistic, *, points: bool = False) -> Tails:
    """The table has no empty row or column, and at least two of each. Raises TooLargeError."""
    reference = _Reference.of(table, statistic)
    return reference.tails(reference.chances, points=points)


def monte_carlo(table: Crosstab, statistic: Statistic, samples: int, seed: int) -> Tails:
    reference = _Reference.of(table, statistic)
    if samples * len(reference.counts) > MOST_PATHS:
        raise TooLargeError
    values = reference.sampled(samples, seed)
    return reference.tails(
        lambda bounds: np.array([np.mean(sign * values >= x) for sign, x in bounds]), points=False
    )


def fisher(counts: Floats) -> float:
    """The two-sided p of Fisher's test for any table. Raises TooLargeError."""
    table = Crosstab(counts).trimmed
    if table.df < 2:
        return fisher_2x2(table.counts).two_sided if table.counts.shape == (2, 2) else 1.0
    return exact(table, probability()).p


def _log_chance(table: Crosstab) -> float:
    """Given its margins."""
    gammaln = special().gammaln
    margins = gammaln(table.rows + 1).sum() + gammaln(table.columns + 1).sum()
    return float(margins - (gammaln(table.n + 1) + gammaln(table.counts + 1).sum()))


def fisher_statistic(table: Crosstab) -> float:
    """Freeman and Halton's transform of the table's probability, which is near chi-squared."""
    r, c = table.counts.shape
    scale = table.df * np.log(2 * np.pi) - (r * c - 1) * np.log(table.n)
    scale += (c - 1) * np.log(table.rows).sum() + (r - 1) * np.log(table.columns).sum()
    return float(-2 * _log_chance(table) - scale)
