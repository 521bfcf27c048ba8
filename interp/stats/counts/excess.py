"""How far a partial table commits a statistic above its least possible value.

The statistic is a sum of convex functions of the cells. Each row is then left to spread its total
over the columns as cheaply as it can, at prices that make the column totals about right. Since the
totals are fixed, the prices change every table's statistic alike.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats, Ints


class Split(NamedTuple):
    """The least that a row can add with each count: in some columns, in the next ones, and in both.

    Each has a table for each row, or one for all rows.
    """

    early: Floats
    late: Floats
    whole: Floats

    def excess(self, row: int, totals: Ints, counts: Ints) -> Floats:
        """What it costs to put `counts` of a row's `totals` in the early columns."""
        early, late, whole = (table[row % len(table)] for table in self)
        return np.asarray(early.take(counts) + late.take(totals - counts) - whole.take(totals))


class Excess:
    """`cells` gives what each count adds to the statistic in a column, as a table of `Split`."""

    def __init__(self, counts: Ints, cells: Callable[[int], Floats]) -> None:
        rows, totals = counts.sum(axis=1), counts.sum(axis=0)
        self._least: dict[tuple[int, int], Floats] = {}
        # The statistic of a table without excess.
        self.base = 0.0
        for j, total in enumerate(totals):
            table = cells(j)
            values, expected = np.arange(table.shape[1]), rows * (total / rows.sum())
            slopes = [
                np.interp(count - 0.5, values[:-1], np.diff(table[i % len(table)]))
                for i, count in enumerate(expected)
            ]
            price = np.average(slopes, weights=rows)
            self._least[j, j + 1] = table - price * values
            self.base += price * total
        for j in reversed(range(len(totals) - 1)):
            whole = self.split((j, j + 1, len(totals))).whole
        self.base += float(whole[np.arange(len(rows)) % len(whole), rows].sum())

    def split(self, ends: Sequence[int]) -> Split:
        """Of the columns from the first end to the second, and from there to the third."""
        start, middle, stop = ends
        early, late = self._spread(start, middle), self._spread(middle, stop)
        if (start, stop) not in self._least:
            # Convex costs are least if each further count goes where it adds least.
            rises = np.sort(np.hstack([np.diff(early), np.diff(late)]), kind="stable")
            rises = np.hstack([early[:, :1] + late[:, :1], rises[:, : early.shape[1] - 1]])
            self._least[start, stop] = np.cumsum(rises, axis=1)
        return Split(early, late, self._least[start, stop])

    def _spread(self, start: int, stop: int) -> Floats:
        known = self._least.get((start, stop))
        return self.split((start, start + 1, stop)).whole if known is None else known
