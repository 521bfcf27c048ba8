"""Turns key columns into dense codes: the one index behind sorting, `by`, tables and merges."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from math import prod
from typing import Any

import numpy as np

from interp import numbering, parallel, radix
from interp.arrays import ALL, Array, Bools, Floats, Ints, Rows, bounds_among, repeats, starts_of
from interp.data import missing
from interp.data.columns import Column, TextColumn
from interp.data.storage import gaps_in
from interp.parallel import cached_property
from interp.radix import Digit

# From this many rows, hashing repays the time that importing pandas takes.
_WORTH_HASHING = 1_000_000
# So few groups are counted more quickly one at a time.
_FEW_GROUPS = 12
# So few combinations are likely to occur all in the opening rows.
_FEW_VALUES = 2000
# For so few rows a plain sort takes less time than to choose a better way.
_SHORT = 500


def tally(codes: Ints, count: int) -> Ints:
    """How often each code occurs in a block of rows."""
    if count > _FEW_GROUPS:
        return np.bincount(codes, minlength=count)
    small = codes.astype(np.int8, copy=False)
    return np.array([np.count_nonzero(small == code) for code in range(count)])


@dataclass(frozen=True, eq=False)
class Groups:
    """`codes` gives each row's group, from 0 to `count - 1`. No group is empty."""

    codes: Ints
    count: int

    @cached_property
    def sizes(self) -> Ints:
        if self.count > _FEW_VALUES or self.rows <= radix.BLOCK_ROWS:
            return np.bincount(self.codes, minlength=self.count)

        blocks = parallel.stretches(self.rows, radix.BLOCK_ROWS)
        return np.asarray(
            sum(parallel.each(lambda block: tally(self._codes_in(block), self.count), blocks))
        )

    def _codes_in(self, block: slice) -> Ints:
        return self.codes[block]

    @cached_property
    def first(self) -> Ints:
        """The first row of each group: where to read its key."""
        return self.ends()

    def ends(self, among: Bools | None = None, *, last: bool = False) -> Ints:
        """The first or last row of each group, among some rows; -1 for a group with none."""
        step = -1 if last else 1
        nearest_first = parallel.stretches(self.rows, radix.BLOCK_ROWS)[::step]
        # With few groups, the block at that end is likely to hold them all.
        for blocks in (nearest_first[:1], nearest_first):
            found = np.full(self.count, -1)
            for block in reversed(blocks):
                kept = ALL if among is None else np.flatnonzero(among[block])
                rows = np.arange(block.start, block.stop)[kept]
                found[self._codes_in(block)[kept][::-step]] = rows[::-step]
            if len(nearest_first) == 1 or found.min(initial=0) >= 0:
                break
        return found

    @cached_property
    def order(self) -> Ints:
        """The rows sorted by group, keeping their order within it."""
        return radix.order_of([self.codes])

    @cached_property
    def places(self) -> Ints:
        """Each row's place within its group, from 0."""
        places = np.empty(len(self.codes), np.intp)
        places[self.order] = self._places_in_order()
        return places

    def _places_in_order(self) -> Ints:
        places = np.arange(self.rows)
        places -= np.repeat(starts_of(self.sizes), self.sizes)
        return places

    @property
    def rows(self) -> int:
        return len(self.codes)

    @property
    def unique(self) -> bool:
        """Whether each row is a group of its own."""
        return self.count == self.rows

    def sums(self, values: Floats | None) -> Floats:
        """The total of each group; its size if there are no values (no weights)."""
        if self.count == 1:
            return np.array(
                [self.rows if values is None else values.sum(dtype=np.float64)], np.float64
            )
        totals = self.sizes if values is None else np.bincount(self.codes, values, self.count)
        return totals.astype(np.float64, copy=False)

    def spread(self, values: Array) -> Array:
        """For each row, the value of its group."""
        if self.count == 1:
            return np.full(self.rows, values[0])
        found = np.empty(self.rows, values.dtype)
        parallel.run(
            lambda b: values.take(self._codes_in(b), None, found[b], "wrap"), radix.blocks(found)
        )
        return found

    def rows_of(self, chosen: Bools) -> Ints:
        """Of some groups, one group after another."""
        if len(codes := np.flatnonzero(chosen)) == 1:
            start = self.sizes[: codes[0]].sum()
            return self.order[start : start + self.sizes[codes[0]]]
        which, places = repeats(self.sizes[chosen])
        return self.order.take(starts_of(self.sizes)[chosen].take(which) + places)

    def members(self) -> list[Ints]:
        """The rows of each group."""
        return np.split(self.order, np.cumsum(self.sizes)[:-1]) if self.count else []


class _Stretches(Groups):
    """Group `i` is `bounds[i]:bounds[i + 1]` of some order of the rows, or of the rows as they are.

    Many commands need no codes, so those are found only when read.
    """

    _bounds: Ints
    _order: Ints | None

    def __init__(self, bounds: Ints, order: Ints | None = None) -> None:
        vars(self).update(count=len(bounds) - 1, _bounds=bounds, _order=order)

    @property
    def rows(self) -> int:
        return int(self._bounds[-1])

    def _by_row(self, in_order: Ints) -> Ints:
        return in_order if self._order is None else radix.scattered(in_order, self._order)

    @cached_property
    def codes(self) -> Ints:
        if self.count == 1:
            return np.zeros(self.rows, np.intp)
        numbers = np.arange(self.count)
        return self._by_row(numbers if self.unique else numbers.repeat(self.sizes))

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self._bounds)

    @cached_property
    def first(self) -> Ints:
        starts = self._bounds[:-1]
        return starts if self._order is None else self._order.take(starts)

    @cached_property
    def order(self) -> Ints:
        return np.arange(self.rows) if self._order is None else self._order

    @cached_property
    def places(self) -> Ints:
        return self._by_row(self._places_in_order())

    def spread(self, values: Array) -> Array:
        if self._order is None and self.unique:
            return values
        if self._order is None and self.rows > 3 * self.count > 3:
            return values.repeat(self.sizes)
        return super().spread(values) if self.count == 1 else radix.gathered(values, self.codes)


class Apart(_Stretches):
    """Groups that follow one another, each for an analysis of its own. Some may be empty."""

    @classmethod
    def sized(cls, sizes: Ints) -> "Apart":
        return cls(np.append(0, sizes.cumsum()))

    @property
    def bounds(self) -> Ints:
        return self._bounds

    @property
    def unique(self) -> bool:
        return self.count == self.rows and bool(self.sizes.all())

    def among(self, kept: Bools) -> "Apart":
        bounds = bounds_among(self._bounds, kept)
        return self if bounds is self._bounds else Apart(bounds)


class _Spelled(Groups):
    """The digits spell few combinations. Their codes are written out only when they are read."""

    _digits: Sequence[Digit]
    # The code of each combination, unless all of them occur.
    _numbers: Ints | None

    def __init__(self, digits: Sequence[Digit], size: int) -> None:
        vars(self).update(count=size, _digits=digits, _numbers=None)
        first = Groups(self._codes_in(slice(16 * _FEW_VALUES)), size).first
        if first.min() < 0:
            present = self.sizes > 0
            first, count = first[present], int(np.count_nonzero(present))
            vars(self).update(count=count, sizes=self.sizes[present])
            vars(self).update(_numbers=None if count == size else np.cumsum(present) - 1)
        if first.min() >= 0:
            vars(self).update(first=first)

    @property
    def rows(self) -> int:
        return len(self._digits[0].key)

    def _codes_in(self, block: slice) -> Ints:
        if "codes" in vars(self):
            return self.codes[block]
        spelled = radix.packed(self._digits, block).view(np.intp)
        return spelled if self._numbers is None else self._numbers.take(spelled, mode="wrap")

    @cached_property
    def codes(self) -> Ints:
        codes = np.empty(self.rows, np.intp)
        parallel.run(lambda b: np.copyto(codes[b], self._codes_in(b)), radix.blocks(codes))
        return codes

    @cached_property
    def order(self) -> Ints:
        return radix.order_of([digit.key for digit in self._digits])


def _bounds(starts: Bools) -> Ints:
    return np.flatnonzero(np.append(starts, True))


def factorize(values: Array) -> Groups:
    """Groups of equal numbers, in ascending order. There must be no NaN."""
    if not 0 < len(values) <= _SHORT:
        return groups_of([values])
    rising = np.sort(values)
    later = rising[1:][rising[1:] != rising[:-1]]
    return Groups(later.searchsorted(values, "right"), len(later) + 1)


def groups_of(keys: Iterable[Array]) -> Groups:
    """The combinations that occur, ordered by the first key, then the second, and so on."""
    groups, later = _while_in_order(iter(keys))
    digits: list[Digit] = []
    for key in later:
        if not len(key):
            return Groups(np.zeros(0, np.intp), 0)
        if groups:
            # Once every row stands alone, later keys change nothing.
            if groups.unique:
                return groups
            digits, groups = [_digit(groups)], None
        most, digit = max(4 * len(key), 1024), Digit.whole(key)
        if not digit or digit.size > most:
            if not digits:
                groups = _scattered(key)
                continue
            digit = _digit(_scattered(key))
        if prod(each.size for each in digits) * digit.size > most:
            earlier = _counted(digits)
            if earlier.unique:
                return earlier
            if earlier.count * digit.size > most:
                groups = _scattered(radix.packed([_digit(earlier), digit], ALL).view(np.int64))
                continue
            digits = [_digit(earlier)]
        digits.append(digit)
    return groups or _counted(digits)


def _while_in_order(keys: Iterator[Array]) -> tuple[Groups | None, Iterator[Array]]:
    """The groups of the leading keys by which many rows are sorted already, and the other keys."""
    first = next(keys)
    if len(first) <= radix.BLOCK_ROWS or not radix.is_sorted([first]):
        return None, chain([first], keys)
    starts = radix.changes([first])
    while not starts.all() and (key := next(keys, None)) is not None:
        if ((key[1:] < key[:-1]) > starts[1:]).any():
            return _Stretches(_bounds(starts)), chain([key], keys)
        starts[1:] |= key[1:] != key[:-1]
    return _Stretches(_bounds(starts)), iter(())


def _digit(groups: Groups) -> Digit:
    return Digit(groups.codes, 0, groups.count, is_dense=True)


def _counted(digits: Sequence[Digit]) -> Groups:
    """Of keys with few enough combinations to tick off those that occur."""
    if digits[0].is_dense and len(digits) == 1:
        return Groups(digits[0].key, digits[0].size)
    size = prod(digit.size for digit in digits)
    if size <= _FEW_VALUES and len(digits[0].key) > radix.BLOCK_ROWS:
        return _Spelled(digits, size)
    codes, present = numbering.counted(digits)
    return Groups(codes, int(np.count_nonzero(present)))


def _scattered(values: Array) -> Groups:
    if len(values) > _WORTH_HASHING and _repeats_often(values):
        import pandas

        codes, distinct = pandas.factorize(values, sort=True)
        return Groups(codes, len(distinct))
    order, starts = radix.ties([values])
    return _Stretches(_bounds(starts), order)


def _repeats_often(values: Array) -> bool:
    """Hashing beats sorting only while its table stays small."""
    sample = values[:: len(values) // 20_000]
    return len(np.unique(sample)) < 0.9 * len(sample)


def sort_keys(column: Column, rows: Rows = ALL, *, missing_first: bool = False) -> Array:
    """Numbers without NaN that sort as the values do. Stata puts missing last, SPSS first."""
    if isinstance(column, TextColumn):
        return column.take(rows).codes
    if not column.has_missing or (column.stored.dtype.kind == "i" and not missing_first):
        return column.take(rows).stored
    if column.stored.dtype.kind == "i":
        # No value is the least that its type has, so this does not wrap.
        stored = column.take(rows).stored
        return np.where(gaps_in(stored), stored.min(initial=0) - 1, stored)
    if not column.has_tags:
        # Missing goes just past the end, so that small whole numbers stay a small range.
        stored = column.take(rows).stored
        inner, outer = (np.fmin, np.fmax) if missing_first else (np.fmax, np.fmin)
        end, step = inner.reduce(stored, initial=0), -1 if missing_first else 1
        return np.asarray(outer(stored, end + step if abs(end) < 2**23 else step * np.inf))
    values = column.tagged(rows)
    return np.where(np.isnan(values), -np.inf, values) if missing_first else missing.ordered(values)


def crossed(factors: Sequence[Groups]) -> Groups:
    """The combinations that occur, ordered by the first factor, then the second, and so on."""
    factors = [factor for factor in factors if factor.count != 1] or factors[:1]
    return groups_of(factor.codes for factor in factors) if factors[1:] else factors[0]


def group_by(columns: Sequence[Column], rows: Rows = ALL, *, missing_first: bool = False) -> Groups:
    """Groups of rows with equal keys, in sort order. `.order` sorts by the columns."""
    keys = (sort_keys(column, rows, missing_first=missing_first) for column in columns)
    return factorize(next(keys)) if len(columns) == 1 else groups_of(keys)


def one_group(rows: int) -> Groups:
    return _Stretches(np.array([0, rows] if rows else [0]))


@dataclass(frozen=True, eq=False)
class Runs:
    """Groups of neighbouring rows. Run `i` is `bounds[i]:bounds[i + 1]`."""

    bounds: Ints

    @classmethod
    def of(cls, columns: Sequence[Column], rows: int) -> "Runs":
        """A new run starts wherever one of the columns changes."""
        return cls.at(radix.changes(list(map(sort_keys, columns)) or [np.zeros(rows, bool)]))

    @classmethod
    def at(cls, starts: Bools) -> "Runs":
        return cls(_bounds(starts))

    @cached_property
    def groups(self) -> Groups:
        return _Stretches(self.bounds)

    def slices(self) -> list[slice]:
        return list(map(slice, self.bounds[:-1].tolist(), self.bounds[1:].tolist()))


def spelled_out(column: Column, text: Callable[[Any], str]) -> TextColumn:
    """The text of each value. Each distinct value is written once."""
    groups = group_by([column])
    return TextColumn.coded(groups.codes, list(map(text, column.values(groups.first).tolist())))
