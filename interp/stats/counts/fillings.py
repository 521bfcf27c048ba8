"""The ways to fill a column of a table whose margins are given, for exact tests.

A node is what is left of the row totals. An array of nodes or of counts has a column for each.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats, Ints, repeats
from interp.numbering import distinct
from interp.stats.counts.excess import Split
from interp.stats.probability.distributions import special

# The most partial tables that one step may hold, and that the last may go through.
MOST_PATHS, MOST_PASSING = 12_000_000, 600_000_000


class TooLargeError(Exception):
    """The exact test would take too much time or memory."""


class Fillings(NamedTuple):
    """In the order of the nodes that they fit in. `logs` are of their chances given the node."""

    sources: Ints
    cells: Ints
    logs: Floats
    # The excess of each, and for each node the chance of those with too much. Both need a `split`.
    spent: Floats
    beyond: Floats


class Limits(NamedTuple):
    """For each node, the log chance under which a column is negligible, and the most excess."""

    floors: Floats
    room: Floats
    split: Split | None


def log_factorials(up_to: int) -> Floats:
    return np.asarray(special().gammaln(np.arange(up_to + 1) + 1))


def bounded_repeats(sizes: Ints) -> tuple[Ints, Ints]:
    if sizes.sum() > MOST_PATHS:
        raise TooLargeError
    return repeats(sizes)


def fillings(nodes: Ints, total: int, limits: Limits, factorials: Floats) -> Fillings:
    """The columns with this total that are within their node's limits.

    `factorials` are logarithms.
    """
    floors, room, split = limits
    sources, wanted = np.arange(nodes.shape[1]), np.full(nodes.shape[1], total)
    cells = np.empty((0, len(sources)), np.int32)
    logs, spent, beyond = np.zeros((3, len(sources)))
    for row in range(len(nodes) - 1):
        here, later = (part.take(sources) for part in (nodes[row], nodes[row + 1 :].sum(axis=0)))
        items, counts, logs = _draws(here, later, wanted, logs, floors.take(sources), factorials)
        sources, wanted = sources.take(items), wanted.take(items) - counts
        if split:
            spent = spent.take(items) + split.excess(row, here.take(items), counts)
            if row == len(nodes) - 2:
                spent += split.excess(row + 1, later.take(items), wanted)
            is_over = spent > room.take(sources)
            beyond += np.bincount(sources, np.exp(logs) * is_over, len(beyond))
            kept = np.flatnonzero(~is_over)
            items, counts, sources, wanted = (
                a.take(kept) for a in (items, counts, sources, wanted)
            )
            logs, spent = logs.take(kept), spent.take(kept)
        cells = np.vstack([cells.take(items, axis=1), counts], dtype=np.int32)
    return Fillings(sources, np.vstack([cells, wanted], dtype=np.int32), logs, spent, beyond)


def _draws(
    here: Ints,
    later: Ints,
    wanted: Ints,
    logs: Floats,
    floors: Floats,
    factorials: Floats,
) -> tuple[Ints, Ints, Floats]:
    """How many of those `wanted` can come from `here`: for which item, the count, and the log of
    its hypergeometric chance added to the item's own.
    """
    spare, f = later - wanted, factorials.take
    logs = logs + (f(here) + f(later) - f(here + later)) + (f(wanted) + f(here + spare))

    def cost(counts: Ints, own: Callable[[Ints], Ints] = np.asarray) -> Floats:
        taken = f(counts) + f(own(wanted) - counts)
        return np.asarray(taken + f(own(here) - counts) + f(own(spare) + counts))

    def furthest(good: Ints, end: Ints) -> Ints:
        """The chances fall steadily from the mode, so bisection finds where they pass the floor."""
        good = np.where(logs - cost(end) >= floors, end, good)
        while (np.abs(end - good) > 1).any():
            middle = (good + end) // 2
            is_likely = logs - cost(middle) >= floors
            good, end = np.where(is_likely, middle, good), np.where(is_likely, end, middle)
        return good

    mode = (wanted + 1) * (here + 1) // (here + later + 2)
    low, high = furthest(mode, np.maximum(-spare, 0)), furthest(mode, np.minimum(wanted, here))
    items, counts = bounded_repeats(high - low + 1)
    counts += low.take(items)
    return items, counts, logs.take(items) - cost(counts, lambda values: values.take(items))


def distinct_columns(left: Ints) -> tuple[Ints, Ints]:
    """Of columns with one total: the distinct ones, and which of them each column is."""
    keys = np.zeros(left.shape[1], np.int64)
    for row in left[:-1]:
        if keys.max() > 1 << 36:
            keys = distinct(keys)[1].astype(np.int64)
        keys = keys * (int(row.max()) + 1) + row
    found, places = distinct(keys)
    nodes = np.empty((len(left), len(found)), left.dtype)
    nodes[:, places] = left
    return nodes, places.astype(np.intp, copy=False)
