"""The probability that a random path through a network gains at least so much.

Paths are followed from both ends until they meet, so that each end holds about the square root of
their number.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np

from interp import parallel, radix
from interp.arrays import Floats, Ints, accumulate, starts_of
from interp.stats.counts.fillings import MOST_PASSING, MOST_PATHS, TooLargeError

Result = TypeVar("Result")

# The value of a path that reaches the bound however it goes on.
_SURE = 1e300
# About how many paths are made at a time.
_PART = 50_000


class Paths(NamedTuple):
    """From one end of the network to these nodes, with what they gained on the way."""

    nodes: Ints
    values: Floats
    chances: Floats

    def signed(self, sign: int) -> "Paths":
        return self if sign > 0 else self._replace(values=-self.values)

    def merged(self, grain: float) -> "Paths":
        """By node, and then by falling value. Those of one node and value go on as one."""
        if not len(self.nodes):
            return self
        order = np.argsort(-self.values)
        order = order.take(radix.order_of([self.nodes.take(order)]))
        nodes, values = self.nodes.take(order), self.values.take(order)
        firsts = np.flatnonzero(np.append(True, (np.diff(nodes) != 0) | (np.diff(values) < -grain)))
        chances = np.add.reduceat(self.chances.take(order), firsts)
        return Paths(nodes.take(firsts), values.take(firsts), chances)


class Step(NamedTuple):
    """Arcs from one layer of nodes to the next. `sizes` count the nodes of the two layers."""

    sources: Ints
    targets: Ints
    gains: Floats
    chances: Floats
    sizes: tuple[int, int]

    def signed(self, sign: int) -> "Step":
        return self if sign > 0 else self._replace(gains=-self.gains)

    @property
    def backwards(self) -> "Step":
        return Step(self.targets, self.sources, self.gains, self.chances, self.sizes[::-1])

    def best(self, choose: np.ufunc, values: Floats) -> Floats:
        """For each target, the least or the most that a source's value and an arc add up to."""
        found = np.full(self.sizes[1], np.inf if choose is np.minimum else -np.inf)
        choose.at(found, self.targets, values.take(self.sources) + self.gains)
        return found


class Endings:
    """Paths from the other end, laid out for looking up."""

    def __init__(self, paths: Paths) -> None:
        """They are merged."""
        # Complex numbers sort by their real parts first.
        self._nodes, self._keys = paths.nodes, paths.nodes - 1j * paths.values
        self._reached = paths.chances.copy()
        starts = np.flatnonzero(np.diff(paths.nodes, prepend=-1))
        accumulate(np.add, self._reached, starts, np.diff(starts, append=len(paths.nodes)))

    def reaching(self, paths: Paths, bound: float) -> float:
        """The probability of the pairs that meet at a node, and together reach the bound."""
        places = np.searchsorted(self._keys, paths.nodes + 1j * (paths.values - bound), "right") - 1
        is_met = (places >= 0) & (self._nodes.take(places) == paths.nodes)
        return float((paths.chances * self._reached.take(places) * is_met).sum())


class _End:
    """The paths from the first node of `steps`, as far as they have been followed."""

    def __init__(self, steps: Sequence[Step], bound: float) -> None:
        # For each step from the last: what a path needs after it, at worst and at best.
        self._steps, self._needs = list(steps[::-1]), [(np.full(1, bound), np.full(1, bound))]
        least = most = np.zeros(1)
        for step in self._steps[:-1]:
            back = step.backwards
            least, most = back.best(np.minimum, least), back.best(np.maximum, most)
            self._needs.append((bound - least, bound - most))
        self.stand(Paths(np.zeros(1, np.intp), np.zeros(1), np.ones(1)))

    def stand(self, paths: Paths) -> None:
        """At these merged paths, before the next step."""
        self.paths, self._step, self._need = paths, self._steps.pop(), self._needs.pop()
        counts = np.bincount(paths.nodes, minlength=self._step.sizes[0])
        self._starts, self._uses = starts_of(counts), counts.take(self._step.sources)
        self.effort = int(self._uses.sum())

    def longer(self, work: Callable[[Paths], Result], *, is_held: bool) -> Iterator[Result]:
        """What `work` makes of the paths after the step, some at a time and in the order of their
        nodes. If they are to be held, those of one node come together.
        """
        if self.effort > (MOST_PATHS if is_held else MOST_PASSING):
            raise TooLargeError
        arcs = np.flatnonzero(self._uses)
        arcs = arcs.take(radix.order_of([self._step.targets.take(arcs)]))
        targets, passed = self._step.targets.take(arcs), np.cumsum(self._uses.take(arcs))
        cuts = np.searchsorted(passed, np.arange(_PART, self.effort, _PART), "right")
        cuts = np.searchsorted(targets, targets.take(cuts)) if is_held else cuts
        parts = [some for some in np.split(arcs, np.unique(cuts)) if len(some)]
        return parallel.each(lambda some: work(self._along(some)), parts)

    def _along(self, arcs: Ints) -> Paths:
        """By arcs in the order of their targets, but for paths that cannot reach the bound."""
        step, uses = self._step, self._uses.take(arcs)
        items = np.repeat(self._starts.take(step.sources.take(arcs)) - starts_of(uses), uses)
        items += np.arange(len(items))
        nodes = step.targets.take(arcs).repeat(uses)
        values = self.paths.values.take(items) + step.gains.take(arcs).repeat(uses)
        chances = self.paths.chances.take(items) * step.chances.take(arcs).repeat(uses)
        is_sure, is_possible = (values >= need.take(nodes) for need in self._need)
        undecided = np.flatnonzero(is_possible & ~is_sure)
        sure = np.bincount(nodes - nodes[0], chances * is_sure)
        reached = np.flatnonzero(sure)
        return Paths(
            np.concatenate([nodes.take(undecided), reached + nodes[0]]),
            np.concatenate([values.take(undecided), np.full(len(reached), _SURE)]),
            np.concatenate([chances.take(undecided), sure.take(reached)]),
        )


def at_least(steps: Sequence[Step], bound: float, grain: float) -> float:
    """The first and the last layer have one node. Values within `grain` count as equal."""
    ends = [_End(steps, bound), _End([step.backwards for step in steps[::-1]], bound)]
    for _ in steps[1:]:
        end = min(ends, key=attrgetter("effort"))
        parts = list(end.longer(partial(Paths.merged, grain=grain), is_held=True))
        if not any(len(part.nodes) for part in parts):
            return 0.0
        end.stand(Paths(*map(np.concatenate, zip(*parts, strict=True))))
    near, far = sorted(ends, key=attrgetter("effort"))
    return sum(near.longer(partial(Endings(far.paths).reaching, bound=bound), is_held=False))


def joined(one: Paths, other: Paths, bound: float, grain: float) -> float:
    """The probability of the pairs that meet at a node, and together reach the bound."""
    few, many = sorted((one, other), key=lambda paths: len(paths.nodes))
    return Endings(few.merged(grain)).reaching(many, bound) if len(few.nodes) else 0.0
