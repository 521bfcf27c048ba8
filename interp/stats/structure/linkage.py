"""Hierarchical clustering by Lance and Williams's updates.

scipy's `linkage` breaks ties in another order than SPSS, and on rating scales ties decide.
"""

from collections.abc import Callable
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from interp import parallel
from interp.arrays import Floats, Ints
from interp.stats.moments import Figures

_TIED = 1e-12
# Under these, a union is never nearer to a third cluster than both its parts were.
_REDUCIBLE = ("single", "complete", "between", "ward")
# A round pays among more clusters than the first number, if it has a pair for each so many.
_FEW, _RARE = 100, 20
_BLOCK_CELLS = 1 << 15


class Merge(NamedTuple):
    """A cluster goes by the number of its first item, so `kept` is below `joined`."""

    kept: int
    joined: int
    coefficient: float


def _updated(
    method: str, a: Floats, b: Floats, apart: Figures, m: Figures, n: Figures, others: Figures
) -> Floats:
    """The distances to others from the union of two clusters, of sizes `m` and `n`."""
    formulas: dict[str, Callable[[], Floats]] = {
        "single": lambda: np.minimum(a, b),
        "complete": lambda: np.maximum(a, b),
        "between": lambda: (m * a + n * b) / (m + n),
        "within": lambda: a + b,
        "median": lambda: (a + b) / 2 - apart / 4,
        "centroid": lambda: (m * a + n * b - m * n * apart / (m + n)) / (m + n),
        "ward": lambda: ((others + m) * a + (others + n) * b - others * apart) / (others + m + n),
    }
    return formulas[method]()


class _Clusters:
    def __init__(self, distances: Floats, sizes: Floats, method: str) -> None:
        self.method, self.between = method, distances
        self.sizes, self.inside = sizes, np.zeros(len(distances))
        # Infinite for a cluster that has joined another. To write that down a column is slow.
        self.gone = np.zeros(len(distances))

    def costs(self, row: int, others: slice) -> Floats:
        """Of merging this cluster with each of the others."""
        between: Floats = self.between[row, others] + self.gone[others]
        if self.method != "within":
            return between
        together = self.sizes[others] + self.sizes[row]
        total = between + self.inside[others] + self.inside[row]
        return np.asarray(total / (together * (together - 1) / 2))

    def merge(self, i: int, j: int) -> None:
        a, b, apart = self.between[i], self.between[j], self.between[i, j]
        merged = _updated(self.method, a, b, apart, self.sizes[i], self.sizes[j], self.sizes)
        merged[i] = self.gone[j] = np.inf
        left = (self.gone == 0).nonzero()[0]
        self.between[i], self.between[:, i][left] = merged, merged.take(left)
        self.inside[i] += self.inside[j] + apart
        self.sizes[i] += self.sizes[j]


def agglomerate(distances: Floats, method: str) -> list[Merge]:
    """Of tied pairs the last merges first. Ward's coefficient is the sum of squares so far."""
    diagonal = distances.diagonal().copy()
    # For the while only: a copy would cost as much as a round.
    np.fill_diagonal(distances, np.inf)
    try:
        merges = _in_rounds(distances, method) if method in _REDUCIBLE else None
        merges = merges or _one_by_one(distances.copy(), np.ones(len(distances)), method)
    finally:
        np.fill_diagonal(distances, diagonal)
    if method != "ward":
        return merges
    totals = accumulate(merge.coefficient / 2 for merge in merges)
    return [Merge(i, j, total) for (i, j, _), total in zip(merges, totals, strict=True)]


def _in_rounds(between: Floats, method: str) -> list[Merge] | None:
    """Clusters that are each other's nearest will merge whatever the others do, so all such pairs
    can merge at once. None if there are few of them, or if a tie would have to be broken.
    """
    heads, sizes = np.arange(len(between)), np.ones(len(between))
    merges: list[Merge] = []
    while len(between) > _FEW:
        nearest, places = between.argmin(axis=1), np.arange(len(between))
        is_paired = nearest[nearest] == places
        first = np.flatnonzero(is_paired & (heads < heads[nearest]))
        if len(first) * _RARE < len(between):
            break
        second, alone = nearest[first], np.flatnonzero(~is_paired)
        merges += map(
            Merge, *(a.tolist() for a in (heads[first], heads[second], between[first, second]))
        )
        joined = _joined(between, sizes, method, first, second, alone)
        if joined is None:
            return None
        between, heads = joined, np.append(heads[alone], heads[first])
        sizes = np.append(sizes[alone], sizes[first] + sizes[second])
    if not merges:
        return None
    order = heads.argsort()
    rest = _one_by_one(between[order].take(order, axis=1), sizes[order], method)
    items = heads[order].tolist()
    merges += [Merge(items[i], items[j], cost) for i, j, cost in rest]
    merges.sort(key=attrgetter("coefficient"))
    costs = np.array([merge.coefficient for merge in merges])
    return None if (costs[1:] <= _tying(costs[:-1])).any() else merges


def _tying(costs: Floats) -> Floats:
    """The greatest cost that might tie with each."""
    return np.asarray(costs + 2 * _TIED * np.abs(costs))


def _joined(
    between: Floats, sizes: Floats, method: str, first: Ints, second: Ints, alone: Ints
) -> Floats | None:
    """The distances among the clusters that stay alone, and then the unions of the pairs."""
    apart, m, n, start = between[first, second], sizes[first], sizes[second], len(alone)
    found = np.empty((start + len(first),) * 2)
    step = max(_BLOCK_CELLS // len(between), 1)
    for some in parallel.stretches(len(first), step):
        a, b, own = between[first[some]], between[second[some]], (some, None)
        limits = _tying(apart[own])
        if np.count_nonzero(a <= limits) + np.count_nonzero(b <= limits) > 2 * len(a):
            return None
        rows = _updated(method, a, b, apart[own], m[own], n[own], sizes)
        places = slice(start + some.start, start + some.stop)
        found[places, :start] = part = rows.take(alone, axis=1)
        found[:start, places] = part.T
        a, b = rows.take(first, axis=1), rows.take(second, axis=1)
        found[places, start:] = _updated(method, a, b, apart, m, n, m[own] + n[own])
    for some in parallel.stretches(start, step):
        found[some, :start] = between[alone[some]].take(alone, axis=1)
    return found


def _one_by_one(distances: Floats, sizes: Floats, method: str) -> list[Merge]:
    """The distances and sizes are overwritten."""
    clusters, count = _Clusters(distances, sizes, method), len(distances)
    least, nearest = np.full(count, np.inf), np.zeros(count, np.int32)
    # The greatest cost that ties with each row's least.
    bound = np.full(count, -np.inf)
    # Such a row's least is only a lower limit. It is looked at again once that might be the lowest.
    is_stale = np.zeros(count, bool)

    def last_least(costs: Floats) -> int:
        lowest = costs.item(costs.argmin())
        return int((costs <= lowest + _TIED * abs(lowest)).tobytes().rfind(1))

    def look(row: int) -> None:
        costs = clusters.costs(row, slice(row))
        nearest[row] = place = last_least(costs)
        least[row] = cost = costs.item(place)
        bound[row], is_stale[row] = cost + _TIED * abs(cost), False

    for row in range(1, count):
        look(row)
    merges = []
    for _ in range(count - 1):
        while is_stale[j := int(least.argmin())] or is_stale[j := last_least(least)]:
            look(j)
        i, cost = nearest.item(j), least.item(j)
        merges.append(Merge(i, j, cost))
        clusters.merge(i, j)
        least[j], bound[j], nearest[j] = np.inf, -np.inf, -1
        # A row looks only at earlier ones.
        near, costs = nearest[i:], clusters.costs(i, slice(i, None))
        # Under single linkage, most rows may be nearest to one large cluster, and stay so.
        stale = np.where(near == i, costs != least[i:], (costs <= bound[i:]) | (near == j))
        stale[0] = False
        places = stale.nonzero()[0]
        rows, floors = i + places, least.take(i + places)
        least[rows] = np.minimum(floors - _TIED * np.abs(floors), costs.take(places))
        is_stale[rows] = True
        if i:
            look(i)
    return merges


def memberships(merges: list[Merge], clusters: int) -> Ints:
    """From 0, in the order of the clusters' first items."""
    heads = np.arange(len(merges) + 1)
    for kept, joined, _ in reversed(merges[: len(heads) - clusters]):
        heads[joined] = heads[kept]
    return np.asarray(np.unique(heads, return_inverse=True)[1])


def leaf_order(merges: list[Merge]) -> list[int]:
    """One in which the branches of a dendrogram do not cross."""
    leaves = {item: [item] for item in range(len(merges) + 1)}
    for kept, joined, _ in merges:
        leaves[kept] += leaves.pop(joined)
    return leaves[0]
