"""A term with many columns, kept as one code for each row in place of its indicators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import prod
from weakref import WeakKeyDictionary

import numpy as np

from interp.arrays import Array, Floats, Ints, Rows
from interp.data.columns import Column
from interp.data.dataset import Dataset
from interp.models.design import Design, DesignColumn, Factor, Held, Term, has_gaps, numbers_in

# Codes cost a tally against each other term, and indicators a row of the matrix each.
_NARROW = 6
_MOST_CELLS = 1 << 20
# The mean length from which runs of one code are summed as runs, in a block of so many rows.
SHORTEST_RUN, _FEWEST_ROWS = 16, 4096


@dataclass(frozen=True, eq=False)
class CodedTerm:
    """`table` has a code for each combination of levels. The last code stands for no column.

    `coding` has a row for each other code. Without it the codes number the columns themselves.
    """

    # The parts that are read from the data.
    term: Term
    # Among the design's active columns.
    places: Ints
    table: Ints
    coding: Floats | None
    # For each column that a lone factor was read from: the stretches that take little room.
    _runs: WeakKeyDictionary[Column, dict[tuple[int, ...], "Runs"]] = field(
        default_factory=WeakKeyDictionary
    )

    @classmethod
    def of(cls, columns: Sequence[DesignColumn], places: Ints, held: Held) -> "CodedTerm":
        """`columns` are different columns of one term."""
        term = columns[0].term
        picks = list(zip(term, np.array([column.picks for column in columns]).T, strict=True))
        free = tuple(part for part in term if part.name not in held)
        factors = [(part, own) for part, own in picks if isinstance(part, Factor) and part in free]
        levels = [len(factor.levels) for factor, _ in factors]
        # Each factor has one more place, for the levels that the fit never saw.
        shape = [count + 1 for count in levels]
        cells = [f.indicated[own] for f, own in factors if f.indicated is not None]
        if len(cells) == len(factors) and free == term:
            table = np.full(shape, len(places))
            table[tuple(cells)] = range(len(places))
            return cls(term, places, table.ravel(), None)
        table, coding = np.full(shape, prod(levels)), np.ones((1, len(places)))
        table[tuple(map(slice, levels))] = np.arange(prod(levels)).reshape(levels)
        for part, own in picks:
            if isinstance(part, Factor):
                shares = (
                    np.eye(len(part.levels)) if part in free else np.atleast_2d(held[part.name])
                )
                values = (shares if part.coding is None else shares @ part.coding)[:, own]
                coding = (coding[:, None] * values).reshape(-1, len(places))
            elif part not in free:
                coding = coding * held[part.name]
        return cls(free, places, table.ravel(), coding)

    @property
    def count(self) -> int:
        return 1 + len(self.places if self.coding is None else self.coding)

    def read(self, data: Dataset, rows: Rows, size: int) -> "Codes":
        if len(self.term) == 1:
            (factor,) = self.term
            column = data[factor.name].column
            is_whole = not column.has_missing or not has_gaps(column, numbers_in(column, rows))
            if isinstance(factor, Factor) and is_whole:
                return self._of_factor(factor, column, rows)
        cells, scale = None, None
        for part in self.term:
            column = data[part.name].column
            if isinstance(part, Factor):
                codes = part.codes(keys := numbers_in(column, rows))
                cells = codes if cells is None else cells * (len(part.levels) + 1) + codes
                if not has_gaps(column, keys):
                    continue
                values = keys * 0 + 1
            else:
                values = column.keys(rows)
            scale = values if scale is None else scale * values
        cells = np.zeros(size, np.intp) if cells is None else cells
        return self._coded(cells, lambda own: self.table.take(own, mode="wrap"), scale)

    def _of_factor(self, factor: Factor, column: Column, rows: Rows) -> "Codes":
        known = self._runs.setdefault(column, {})
        key = rows.indices(len(column)) if isinstance(rows, slice) else ()
        if key in known:
            return known[key]
        codes = self._coded(numbers_in(column, rows), lambda keys: factor.codes(keys, self.table))
        if key and isinstance(codes, Runs):
            known[key] = codes
        return codes

    def _coded(
        self, keys: Array, codes_of: Callable[[Array], Ints], scale: Floats | None = None
    ) -> "Codes":
        if len(keys) >= _FEWEST_ROWS:
            changes = keys[1:] != keys[:-1]
            if np.count_nonzero(changes) * SHORTEST_RUN < len(keys):
                bounds = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(keys)]])
                return Runs(self, codes_of(keys[bounds[:-1]]), scale, bounds)
        return Codes(self, codes_of(keys), scale)

    def by_column(self, sums: Floats, axis: int = -1) -> Floats:
        """Turns sums for each code into sums for each column."""
        sums = sums.swapaxes(axis, -1)[..., :-1]
        return (sums if self.coding is None else sums @ self.coding).swapaxes(axis, -1)

    def by_code(self, values: Floats) -> Floats:
        """Turns the coefficients of all the active columns, in the first axis, into effects."""
        own = values[self.places] if self.coding is None else self.coding @ values[self.places]
        return np.concatenate([own, np.zeros((1, *own.shape[1:]))])


@dataclass(frozen=True, eq=False)
class Codes:
    """Some rows of a coded term. `scale` is the product of its covariates, if it has any."""

    owner: CodedTerm
    _codes: Ints
    scale: Floats | None

    @property
    def codes(self) -> Ints:
        return self._codes

    def scaled(self, values: Floats) -> Floats:
        return values if self.scale is None else values * self.scale

    def times(self, b: Floats) -> Floats:
        """The term's part of the linear predictor. `b` is for all the active columns."""
        return self.scaled(self.owner.by_code(b).take(self.codes, mode="wrap"))

    def tally(self, values: Floats) -> Floats:
        """The total for each code."""
        return _totals(self.codes, self.scaled(values), self.owner.count)

    def tallies(self, matrix: Floats) -> Floats:
        """The same for each row of a (columns, rows) array."""
        return np.array(list(map(self.tally, matrix))).reshape(len(matrix), self.owner.count)

    def crossed(self, others: Ints, count: int, values: Floats) -> Floats:
        """The total for each code and each of `count` others."""
        cells = self.codes * count + others
        return _totals(cells, self.scaled(values), self.owner.count * count).reshape(-1, count)

    def take(self, rows: Rows) -> "Codes":
        return Codes(self.owner, self.codes[rows], None if self.scale is None else self.scale[rows])


@dataclass(frozen=True, eq=False)
class Runs(Codes):
    """It has a code for each run of rows, from one of the `bounds` to the next."""

    bounds: Ints
    # For sums over matrices of each height: where the runs start, and the cells that they add to.
    _plans: dict[int, tuple[Ints, Ints]] = field(default_factory=dict)

    @property
    def codes(self) -> Ints:
        return self._spread(self._codes)

    def _spread(self, values: Array) -> Array:
        return values.repeat(self.bounds[1:] - self.bounds[:-1])

    def times(self, b: Floats) -> Floats:
        return self.scaled(self._spread(self.owner.by_code(b).take(self._codes)))

    def tally(self, values: Floats) -> Floats:
        return self._sums(values, 1)

    def tallies(self, matrix: Floats) -> Floats:
        return self._sums(matrix, len(matrix)).reshape(len(matrix), self.owner.count)

    def _sums(self, values: Floats, height: int) -> Floats:
        # Only along a flat array does numpy let other threads run meanwhile.
        starts, cells = self._plans.get(height) or self._plan(height)
        sums = np.add.reduceat(self.scaled(values).ravel(), starts, dtype=np.float64)
        return np.bincount(cells, sums, height * self.owner.count)

    def _plan(self, height: int) -> tuple[Ints, Ints]:
        columns, rows = np.arange(height)[:, None], self.bounds[-1]
        starts, cells = self.bounds[:-1] + columns * rows, self._codes + columns * self.owner.count
        plan = starts.ravel(), cells.ravel()
        # Those that are kept must not grow with the rows times the columns.
        if starts.size * SHORTEST_RUN <= rows:
            self._plans[height] = plan
        return plan


def _totals(codes: Ints, values: Floats, count: int) -> Floats:
    """Like `bincount`, in three fifths of its time."""
    totals = np.zeros(count)
    np.add.at(totals, codes, values.astype(np.float64, copy=False))
    return totals


# A design's derived columns hold data, so it must not be kept alive here.
_CODED: WeakKeyDictionary[Design, tuple[CodedTerm, ...]] = WeakKeyDictionary()


def coded_terms(design: Design) -> tuple[CodedTerm, ...]:
    """The terms that are quicker as codes."""
    if design not in _CODED:
        _CODED[design] = _coded_terms(design)
    return _CODED[design]


def _coded_terms(design: Design) -> tuple[CodedTerm, ...]:
    places: dict[Term, list[int]] = {}
    for j, column in enumerate(design.estimated):
        places.setdefault(column.term, []).append(j)
    return tuple(
        CodedTerm.of([design.estimated[j] for j in own], np.array(own), {})
        for term, own in places.items()
        if len(own) >= _NARROW + len(places) // 2
        and len({design.estimated[j].picks for j in own}) == len(own)
        and prod(len(p.levels) + 1 for p in term if isinstance(p, Factor)) <= _MOST_CELLS
    )
