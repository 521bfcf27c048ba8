"""Treatment effects from nearest neighbours, with Abadie and Imbens's (2006, 2016) variances."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from interp import parallel
from interp.arrays import Bools, Floats, Ints
from interp.data.groups import groups_of
from interp.models.engine.stream import Stream
from interp.models.treatment import Fit
from interp.stats.algebra import triangular_inverse

# Distances that differ by less, in standard deviations, are tied.
_TIED = 1.5e-8


def standardized(points: Stream) -> Stream:
    """So that plain distances are Mahalanobis's. Scores that are all equal stay as they are."""
    means = points.sums()[:, None] / points.size
    if not points.ranges().max() > 1e-12 * np.abs(means).max():
        return points
    centred = points.mapped(lambda x, _: x - means)
    root = np.linalg.cholesky(centred.products() / (points.size - 1))
    return centred.turned(triangular_inverse(root)).held()


def _tree(points: Stream) -> Any:
    """It has the only copy of the points that is whole."""
    from scipy import spatial

    rows = np.empty((points.size, points.count))
    for x, span in points.each(lambda x, span: (x, span)):
        rows[span] = x.T
    return spatial.KDTree(rows, balanced_tree=False)


def _nearest(tree: Any, sizes: Ints, points: Floats, count: int) -> tuple[Ints, Ints]:
    """Pairs of a point and one of the tree's, enough of which stand for `count` rows."""
    asking, reach, pairs = np.arange(len(points)), count + 1, []
    while len(asking):
        reach = min(reach, tree.n)
        ranks = list(range(1, reach + 1))
        gaps, found = map(np.asarray, tree.query(points[asking], ranks, workers=parallel.WORKERS))
        enough = (np.cumsum(sizes[found], axis=1) >= count).argmax(axis=1)
        inside = gaps <= np.take_along_axis(gaps, enough[:, None], 1) + _TIED
        done = ~inside[:, -1] | (reach == tree.n)
        rows, places = np.nonzero(inside & done[:, None])
        pairs.append((asking[rows], found[rows, places]))
        asking, reach = asking[~done], reach * 4
    first, second = np.concatenate(pairs, axis=1)
    return first, second


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each row's nearest rows, with all that tie. Rows that are alike share a cell."""

    cells: Ints
    # A sparse matrix that has a 1 where the column's cell is near the row's.
    near: Any

    @classmethod
    def of(cls, points: Stream, treated: Bools, count: int, *, same: bool) -> "Neighbours":
        """In the other group, or in the `same` one, where a row is its own nearest."""
        from scipy import sparse

        cells = groups_of(
            chain([treated], map(points.joined, map(itemgetter, range(points.count))))
        )
        codes, firsts, sizes = (a.astype(np.int32) for a in (cells.codes, cells.first, cells.sizes))
        del cells
        # The controls' cells come first.
        split = np.count_nonzero(~treated[firsts])
        sides = slice(0, split), slice(split, len(firsts))

        def pairs(own: slice, partners: slice) -> Iterator[Ints]:
            tree = _tree(points.take(firsts[partners]))

            def of_block(x: Floats, span: slice) -> Ints:
                rows, found = _nearest(tree, sizes[partners], x.T, count)
                return np.array([rows + own.start + span.start, found + partners.start], np.int32)

            yield from points.take(firsts[own]).each(of_block)

        found = chain.from_iterable(map(pairs, sides, sides if same else sides[::-1]))
        rows, columns = np.concatenate(list(found), axis=1)
        near = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (len(firsts),) * 2)
        return cls(codes, near)

    def sums(self, values: Floats) -> Floats:
        return np.asarray((self.near @ np.bincount(self.cells, values))[self.cells])

    def received(self, values: Floats) -> Floats:
        """The sum over the rows that have each row for a neighbour."""
        return np.asarray((self.near.T @ np.bincount(self.cells, values))[self.cells])

    @cached_property
    def counts(self) -> Floats:
        return self.sums(np.ones(len(self.cells)))

    def means(self, values: Floats) -> Floats:
        return self.sums(values) / self.counts

    def covariances(self, a: Floats, b: Floats) -> Floats:
        a, b = a - a.mean(), b - b.mean()
        return np.asarray((self.sums(a * b) - self.sums(a) * self.means(b)) / (self.counts - 1))

    def pulls(self, b: Floats, weights: Floats) -> Floats:
        """What to multiply a centred `a` by, to get `covariances(a, b) @ weights`."""
        b, shares = b - b.mean(), weights / (self.counts - 1)
        return np.asarray(b * self.received(shares) - self.received(shares * self.means(b)))


class Effect(NamedTuple):
    value: float
    variance: float
    # The least and the greatest number of matches.
    matches: tuple[float, float]


def matched_effect(
    points: Stream, y: Floats, treated: Bools, count: int, alike: int, *, of_treated: bool
) -> Effect:
    """The outcome's variance at a point is taken from the `alike` nearest rows of its group."""
    spreads = Neighbours.of(points, treated, alike, same=True).covariances(y, y)
    other = Neighbours.of(points, treated, count, same=False)
    target = treated * 1.0 if of_treated else np.ones(len(y))
    effects = np.where(treated, 1, -1) * (y - other.means(y))
    uses, squares = (other.received(target / other.counts**power) for power in (1, 2))
    value, reused = np.average(effects, weights=target), uses**2 + 2 * uses * target - squares
    variance = (target @ (effects - value) ** 2 + spreads @ reused) / target.sum() ** 2
    counts = other.counts[target > 0]
    return Effect(value, variance, (counts.min(), counts.max()))


def score_adjustment(
    choice: Fit, points: Stream, y: Floats, treated: Bools, on_treated: float | None
) -> float:
    """What estimating the score adds to the variance, given the standardized scores, and the
    effect if it is on the treated.
    """
    link, z = choice.part.link, choice.x
    eta, centre = z.times(choice.b), z.sums()[:, None] / len(y)

    def pulls(*, same: bool) -> Floats:
        p = link.mean(eta)
        own = link.slope(eta) * (1 if on_treated is None else p)
        own /= np.where(treated == same, p, 1 - p)
        del p
        return Neighbours.of(points, treated, 2, same=same).pulls(y, own)

    # Of each column with the outcome, among the treated and the controls near each row, each over
    # its chance, times the row's slope. That is linear in the column.
    centred = z.mapped(lambda x, _: x - centre)
    covariances = centred.sums(pulls(same=True)) + centred.sums(pulls(same=False))
    if on_treated is None:
        return float(-covariances @ choice.bread @ covariances / len(y) ** 2)

    def moved(gaps: Floats) -> Floats:
        """`gaps` are the outcomes near each row in its own group, less those in the other."""
        return z.sums((np.where(treated, gaps, -gaps) - on_treated) * link.slope(eta))

    def own_side() -> Floats:
        peers = Neighbours.of(points, treated, 3, same=True)
        return np.asarray((peers.sums(y) - y) / (peers.counts - 1))

    c = moved(own_side() - Neighbours.of(points, treated, 2, same=False).means(y)) + covariances
    shift = moved(y - Neighbours.of(z, treated, 1, same=False).means(y))
    return float((shift @ choice.bread @ shift - c @ choice.bread @ c) / treated.sum() ** 2)
