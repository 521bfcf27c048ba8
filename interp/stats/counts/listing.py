"""Lists the tables with given margins, as far as an exact test needs them.

This is the network algorithm of Mehta and Patel. A table is a path that fills one column at each
step, and a node holds what is left of the row totals.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from interp import parallel
from interp.arrays import Floats, Ints
from interp.stats.counts.excess import Excess
from interp.stats.counts.fillings import (
    MOST_PASSING,
    MOST_PATHS,
    Fillings,
    Limits,
    TooLargeError,
    distinct_columns,
    fillings,
)
from interp.stats.counts.network import Paths, Step, at_least, joined

# Up to four columns, a larger network is split in the middle.
_SMALL_NETWORK = 200_000
# Arcs are listed about so many at a time. Their number is first judged from a sample of nodes.
_PART, _SAMPLE = 50_000, 32
# A node takes as long as this many arcs.
_NODE_COST = 10

# A sign and a value, for the probability that sign times the statistic reaches the value.
Bound: TypeAlias = tuple[int, float]


class _Layer(NamedTuple):
    """Nodes, with the log of their chance, and the least excess of a path to each."""

    nodes: Ints
    logs: Floats
    spent: Floats

    def part(self, some: slice) -> "_Layer":
        return _Layer(self.nodes[:, some], self.logs[some], self.spent[some])


@dataclass(frozen=True, eq=False)
class Listing:
    """A partial table whose log chance is under `floor` is left out. With an `excess`, so is one
    that has more than `room`: it counts as extreme, however it goes on. Raises TooLargeError.
    """

    counts: Ints
    # What a column adds to the statistic, from its number, its counts and what they leave.
    gain: Callable[[int, Ints, Ints], Floats]
    # Whether the statistic treats all the rows alike.
    is_symmetric: bool
    factorials: Floats
    floor: float
    excess: Excess | None
    room: float

    def chances(self, bounds: Sequence[Bound], grain: float) -> Floats:
        """With an `excess`, the bounds are of that. Values within `grain` count as equal."""
        has_halves = 3 <= self.counts.shape[1] <= 4
        # With four rows there are so many middle nodes that the network is quicker while it fits.
        is_rivalled = has_halves and len(self.counts) < 4
        try:
            steps, beyond = self._steps(_SMALL_NETWORK if is_rivalled else MOST_PATHS)
        except TooLargeError:
            if not has_halves:
                raise
            return self._by_halves(bounds, grain)
        if not steps:
            return np.full(len(bounds), beyond)
        found = [at_least([s.signed(sign) for s in steps], x, grain) for sign, x in bounds]
        return np.add(beyond, found)

    @cached_property
    def _root(self) -> _Layer:
        return _Layer(self.counts.sum(axis=1, keepdims=True), np.zeros(1), np.zeros(1))

    def _fillings(self, layer: _Layer, ends: Sequence[int]) -> Fillings:
        """Of the columns between the first two ends, where the nodes hold those up to the third."""
        split = self.excess.split(ends) if self.excess else None
        limits = Limits(self.floor - layer.logs, self.room - layer.spent, split)
        total = int(self.counts[:, ends[0] : ends[1]].sum())
        return fillings(layer.nodes, total, limits, self.factorials)

    def _gains(self, column: int, found: Fillings, left: Ints, both: Ints | None = None) -> Floats:
        """Of a column. `both` is what is left after the next one too, if that follows from it."""
        gains = self.gain(column, found.cells, left)
        return gains if both is None else gains + self.gain(column + 1, left - both, both)

    def _arcs(self, layer: _Layer, column: int) -> tuple[Fillings, Floats, Ints]:
        """The fillings, their gains, and what they leave. The last step fills two columns."""
        last = self.counts.shape[1] - 1
        found = self._fillings(layer, (column, column + 1, last + 1))
        if self.excess and column == last - 1:
            return found, found.spent, found.cells[:0]
        left = layer.nodes.take(found.sources, axis=1) - found.cells
        if self.excess:
            return found, found.spent, left
        both = np.zeros_like(left) if column == last - 1 else None
        return found, self._gains(column, found, left, both), left

    def _steps(self, most: float) -> tuple[list[Step], float]:
        """With the chance of the tables left out as extreme. No steps if that is all of them."""
        layer, steps, beyond = self._root, list[Step](), 0.0
        for column in range(self.counts.shape[1] - 1):
            allowed = min(most, 2 * most - sum(len(step.sources) for step in steps))
            step, left, over = self._step(layer, column, allowed)
            beyond += float(np.exp(layer.logs) @ over)
            if not len(step.sources):
                return [], beyond
            if column < self.counts.shape[1] - 2:
                nodes, targets = distinct_columns(left)
                step = step._replace(targets=targets, sizes=(len(layer.logs), nodes.shape[1]))
                chances = np.bincount(targets, np.exp(layer.logs).take(step.sources) * step.chances)
                logs = np.log(chances, out=np.full(len(chances), -np.inf), where=chances > 0)
                layer = _Layer(nodes, logs, step.best(np.minimum, layer.spent))
            steps.append(step)
        return steps, beyond

    def _step(self, layer: _Layer, column: int, most: float) -> tuple[Step, Ints, Floats]:
        """To a single node, with what each arc leaves, and each source's chance of too much."""

        def of_part(some: slice) -> tuple[Ints, Floats, Floats, Ints, Floats]:
            found, gains, left = self._arcs(layer.part(some), column)
            left = np.sort(left, axis=0) if self.is_symmetric else left
            return found.sources + some.start, gains, np.exp(found.logs), left, found.beyond

        parts, size = [], 0
        spans = _parts(layer, lambda some: len(self._arcs(some, column)[1]), most)
        for part in parallel.each(of_part, spans):
            if (size := size + len(part[0])) > most:
                raise TooLargeError
            parts.append(part)
        sources, gains, chances, left, beyond = map(np.hstack, zip(*parts, strict=True))
        step = Step(sources, np.zeros(size, np.intp), gains, chances, (len(beyond), 1))
        return step, left, beyond

    def _by_halves(self, bounds: Sequence[Bound], grain: float) -> Floats:
        """Given their row totals, the last two columns are independent of the earlier ones."""
        rows, middle = self._root.nodes, self.counts.shape[1] - 2
        first = self._fillings(self._root, (0, middle, middle + 2))
        used = _Layer(first.cells, first.logs, first.spent)

        def halves(layer: _Layer) -> tuple[Paths, Paths, float]:
            rest = layer._replace(nodes=rows - layer.nodes)
            found, gains, _ = self._arcs(rest, middle)
            late, beyond = Paths(found.sources, gains, np.exp(found.logs)), found.beyond
            if middle == 1:
                nodes, logs = np.arange(len(beyond)), layer.logs
                gains = layer.spent if self.excess else self.gain(0, layer.nodes, rest.nodes)
            else:
                found = self._fillings(layer, (0, 1, 2))
                nodes, beyond = found.sources, beyond + found.beyond * (1 - beyond)
                logs = layer.logs.take(nodes) + found.logs
                gains = (
                    layer.spent.take(nodes) + found.spent
                    if self.excess
                    else self._gains(0, found, rows - found.cells, rest.nodes.take(nodes, axis=1))
                )
            return Paths(nodes, gains, np.exp(logs)), late, float(np.exp(layer.logs) @ beyond)

        def of_part(some: slice) -> Floats:
            early, late, beyond = halves(used.part(some))
            found = [joined(early.signed(s), late.signed(s), x, grain) for s, x in bounds]
            return np.add(beyond, found)

        def count(some: _Layer) -> int:
            return sum(len(half.nodes) for half in halves(some)[:2])

        spans = _parts(used, count, MOST_PASSING)
        return sum(parallel.each(of_part, spans), np.full(len(bounds), first.beyond[0]))


def _parts(layer: _Layer, count: Callable[[_Layer], int], most: float) -> list[slice]:
    """Stretches of nodes to list at once. `count` gives the arcs of some nodes."""
    size = len(layer.logs)
    if size < 4 * _SAMPLE:
        return [slice(0, size)]
    sample = layer.part(slice(size // _SAMPLE // 2, None, size // _SAMPLE))
    each = count(sample) / len(sample.logs) + _NODE_COST
    if each * size > most * 1.25:
        raise TooLargeError
    return parallel.stretches(size, int(_PART / each) + 1)
