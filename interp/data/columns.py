"""The values of one variable: numbers in their storage type, or strings as codes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import methodcaller
from typing import Any, TypeAlias, TypeVar

import numpy as np

from interp import parallel, radix
from interp.arrays import ALL, Array, Bools, Floats, Ints, Rows, Texts, frozen, texts
from interp.data import missing
from interp.data.storage import (
    DTYPES,
    RANGES,
    STORAGES,
    common_storage,
    encode,
    gaps_in,
)
from interp.data.strings import Pool, pooled

# For work of about a nanosecond a row. In smaller blocks, threads mostly wait for each other.
BLOCK_ROWS = 1 << 17
# Of rows, in a search that may end early.
_STRETCH = 1 << 14


_BLANKS = {storage: encode(np.nan, storage) for storage in DTYPES}


def _repeated(value: Array, rows: int) -> Array:
    """`np.broadcast_to` in a tenth of its time."""
    return np.ndarray(rows, value.dtype, value, 0, [0])


def _gather(values: Array, rows: Rows) -> Array:
    if isinstance(rows, slice) or rows.dtype == bool:
        return values[rows]
    is_long = len(rows) > 8 * BLOCK_ROWS and rows.ndim == 1
    if is_long and values.dtype != object and values.flags.c_contiguous:
        return radix.gathered(values, rows)
    return values.take(rows, mode="wrap")


@dataclass(frozen=True, eq=False)
class NumberColumn:
    """`stored` has one of the DTYPES. Integers hold missing codes, floats hold NaN."""

    stored: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "stored", frozen(self.stored))

    @classmethod
    def of(cls, values: Any, storage: str = "double") -> "NumberColumn":
        return cls(encode(values, storage))

    @classmethod
    def several(cls, stored: Array) -> list["NumberColumn"]:
        """One for each row of a matrix."""
        columns = [object.__new__(cls) for _ in range(len(stored))]
        for column, row in zip(columns, frozen(np.ascontiguousarray(stored)), strict=True):
            column.__dict__["stored"] = row
        return columns

    @classmethod
    def blank(cls, rows: int, storage: str = "double") -> "NumberColumn":
        column = cls.counted(_repeated(_BLANKS[storage], rows), rows)
        vars(column).update(has_tags=False)
        return column

    def __len__(self) -> int:
        return len(self.stored)

    @property
    def storage(self) -> str:
        return STORAGES[self.stored.dtype]

    @parallel.cached_property
    def has_missing(self) -> bool:
        return bool(len(self)) and not float(self.stored.max()) <= RANGES[self.storage][1]

    @parallel.cached_property
    def has_tags(self) -> bool:
        stored = self.stored
        if stored.dtype.kind == "i":
            return self.has_missing and int(stored.max()) > RANGES[self.storage][1] + 1
        if len(stored) <= 8 * BLOCK_ROWS or "has_missing" in vars(self):
            return self.has_missing and missing.any_tagged(stored)
        blocks = (stored[rows] for rows in parallel.stretches(len(stored), 4 * BLOCK_ROWS))
        return any(list(parallel.each(missing.any_tagged, blocks)))

    def is_missing(self, rows: Rows = ALL) -> Bools:
        return gaps_in(_gather(self.stored, rows))

    @parallel.cached_property
    def missing_count(self) -> int:
        return int(np.count_nonzero(self.is_missing())) if self.has_missing else 0

    @classmethod
    def counted(cls, stored: Array, missing_count: int) -> "NumberColumn":
        """For a maker that knows how many values are missing."""
        column = cls(stored)
        vars(column).update(has_missing=bool(missing_count), missing_count=missing_count)
        return column

    def tagged(self, rows: Rows = ALL) -> Floats:
        """As float64, with `.a` to `.z` kept: for copying, comparing and showing values."""
        stored = _gather(self.stored, rows)
        values = stored.astype(np.float64, copy=False)
        if stored.dtype.kind == "i" and self.has_missing:
            first = RANGES[self.storage][1] + 1
            gaps = np.flatnonzero(stored >= first)
            values.put(gaps, missing.BY_TAG[stored.take(gaps).astype(np.intp) - int(first)])
        return values

    def narrow(self, rows: Rows = ALL) -> Array:
        """The same numbers, in the storage type unless that holds codes for missing values."""
        has_codes = self.stored.dtype.kind == "i" and self.has_missing
        return self.tagged(rows) if has_codes else _gather(self.stored, rows)

    def floats(self, rows: Rows = ALL) -> Floats:
        """As float64 with plain NaN: for calculating. The result may be read-only."""
        if self.stored.dtype.kind == "i" and self.has_missing:
            values = (stored := _gather(self.stored, rows)).astype(np.float64)
            values.put(np.flatnonzero(gaps_in(stored)), np.nan)
            return values
        values = self.tagged(rows)
        return missing.untagged(values) if self.has_tags else values

    def keys(self, rows: Rows = ALL) -> Floats:
        """Numbers that tell the values apart and sort as they do."""
        return self.floats(rows)

    def values(self, rows: Rows = ALL) -> Array:
        return self.tagged(rows)

    def at(self, row: int) -> float:
        """One value, without a look at the others."""
        value = self.stored.item(row)
        if type(value) is float:
            return value
        tag = int(value - RANGES[self.storage][1]) - 1
        return float(value if tag < 0 else missing.BY_TAG[tag])

    def take(self, rows: Rows) -> "NumberColumn":
        return NumberColumn(_gather(self.stored, rows))

    def copied(self) -> Array:
        """The stored values in a new array. Threads share the cost of touching its memory."""
        result = np.empty(len(self), self.stored.dtype)
        blocks = parallel.stretches(len(self), 8 * BLOCK_ROWS)
        parallel.run(lambda rows: np.copyto(result[rows], self.stored[rows]), blocks)
        return result

    def stored_as(self, storage: str) -> "NumberColumn":
        if storage == self.storage:
            return self
        is_wider = self.stored.dtype.kind == "i" and np.can_cast(self.stored.dtype, DTYPES[storage])
        if is_wider and not self.has_missing:
            return NumberColumn(self.stored.astype(DTYPES[storage]))
        return NumberColumn.of(self.tagged(), storage)


class Changing(NumberColumn):
    """Its values are written in place, so nothing about them may be remembered."""

    has_missing = True

    def __init__(self, stored: Array, *, has_tags: bool) -> None:
        vars(self).update(stored=frozen(stored), has_tags=has_tags)


class TextColumn:
    """`places` point into a pool of strings, some of which may be unused.

    `codes` and `levels` are the same values with the strings distinct and sorted. To find those
    takes time, so code that needs no order uses the pool.
    """

    def __init__(self, places: Ints, strings: Pool | Texts) -> None:
        """Strings that are not a Pool must be distinct and sorted."""
        self.places = frozen(places)
        self.pool = strings if isinstance(strings, Pool) else Pool(strings, in_order=True)

    @classmethod
    def of(cls, values: Any) -> "TextColumn":
        return cls(*pooled(values.tolist() if isinstance(values, np.ndarray) else values))

    @classmethod
    def coded(cls, codes: Ints, strings: Any) -> "TextColumn":
        """From codes into any strings, sorted and distinct or not."""
        return cls(codes.astype(np.int32, copy=False), Pool(strings))

    @classmethod
    def blank(cls, rows: int) -> "TextColumn":
        return cls.filled(rows, "")

    @classmethod
    def filled(cls, rows: int, text: str) -> "TextColumn":
        column = cls(_repeated(np.zeros((), np.int32), rows), texts([text]))
        vars(column)["longest"] = len(text.encode(errors="replace")) if rows else 0
        return column

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def codes(self) -> Ints:
        pool = self.pool
        return self.places if pool.in_order else frozen(_gather(pool.ranks, self.places))

    @property
    def levels(self) -> Texts:
        return self.pool.strings if self.pool.in_order else self.pool.ranking[1]

    @cached_property
    def longest(self) -> int:
        """The length of the longest value, in bytes of UTF-8."""
        lengths = self.pool.lengths
        most, found = lengths.max(initial=0), 0
        for start in range(0, len(self), _STRETCH):
            found = max(found, _gather(lengths, self.places[start : start + _STRETCH]).max())
            if found == most:
                break
        return int(found)

    @cached_property
    def has_missing(self) -> bool:
        return bool(self.pool.is_empty.any() and self.is_missing().any())

    @property
    def missing_count(self) -> int:
        return int(np.count_nonzero(self.is_missing())) if self.has_missing else 0

    def is_missing(self, rows: Rows = ALL) -> Bools:
        """Where the string is empty, which is missing in Stata."""
        places, is_empty = _gather(self.places, rows), self.pool.is_empty
        if len(places) > len(is_empty) and not is_empty.any():
            return np.zeros(len(places), bool)
        return _gather(is_empty, places)

    def keys(self, rows: Rows = ALL) -> Floats:
        return _gather(self.codes, rows).astype(np.float64)

    def values(self, rows: Rows = ALL) -> Texts:
        return self.pool.at(_gather(self.places, rows))

    @property
    def is_pooled(self) -> bool:
        """Whether the places and the pool are at hand."""
        return True

    def packed(self, rows: Rows) -> Any:
        """As an Arrow array."""
        from interp.data.formats.packed import taken

        return taken(self.pool.packed, _gather(self.places, rows))

    def at(self, row: int) -> str:
        return str(self.pool.strings[self.places[row]])

    def take(self, rows: Rows) -> "TextColumn":
        return TextColumn(_gather(self.places, rows), self.pool)

    def take_or_blank(self, rows: Ints) -> "TextColumn":
        """Empty where the row is -1."""
        places, outside = _gather(self.places, rows), np.flatnonzero(rows < 0)
        column, places[outside] = self.with_blank() if len(outside) else (self, 0)
        return TextColumn(places, column.pool)

    def with_blank(self) -> "tuple[TextColumn, int]":
        """The same, with the empty string in its pool, and the place of that."""
        if self.pool.is_empty.any():
            return self, int(self.pool.is_empty.argmax())
        longer = Pool(np.append(self.pool.strings, texts([""])))
        return TextColumn(self.places, longer), len(self.pool)

    def mapped(self, change: Callable[[str], str]) -> "TextColumn":
        return TextColumn(self.places, Pool(list(map(change, self.pool.strings.tolist()))))

    def stripped(self, *, leading: bool = True) -> "TextColumn":
        """Without the blanks after each value, and those before it if `leading`."""
        return self.mapped(methodcaller("strip" if leading else "rstrip", " "))

    def may_hold(self, letter: str) -> bool:
        """False if no value has this letter of ASCII."""
        return letter in "".join(self.pool.strings.tolist())


Column: TypeAlias = NumberColumn | TextColumn
Some = TypeVar("Some", NumberColumn, TextColumn)


def blank_like(column: Column, rows: int) -> Column:
    if isinstance(column, TextColumn):
        return TextColumn.blank(rows)
    return NumberColumn.blank(rows, column.storage)


def concatenate(columns: list[Column]) -> Column:
    """One column after another. All hold numbers, or all hold strings."""
    numbers = [column for column in columns if isinstance(column, NumberColumn)]
    if numbers:
        storage = common_storage({column.storage for column in numbers})
        return NumberColumn(np.concatenate([each.stored_as(storage).stored for each in numbers]))
    strings = [column for column in columns if isinstance(column, TextColumn)]
    if all(column.pool is strings[0].pool for column in strings):
        return TextColumn(np.concatenate([column.places for column in strings]), strings[0].pool)
    places, pool = _in_one_pool(strings)
    return _tidied(TextColumn(np.concatenate(places), pool))


def with_rows(column: Some, rows: Rows, values: Some) -> Some:
    """With new values in some rows. Numbers must be in the column's storage type."""
    if isinstance(rows, slice) and len(values) == len(column):
        return values
    if isinstance(column, NumberColumn):
        stored = column.copied()
        stored[rows] = values.stored
        return NumberColumn(stored)
    (old, new), pool = _in_one_pool([column, values])
    old[rows] = new
    return _tidied(TextColumn(old, pool))


def _in_one_pool(columns: list[TextColumn]) -> tuple[list[Ints], Pool]:
    """New arrays of each column's places, and the pool that they point into."""
    pools = list(dict.fromkeys(column.pool for column in columns))
    starts = dict(zip(pools, accumulate(map(len, pools), initial=0), strict=False))
    places = [np.add(column.places, starts[column.pool], dtype=np.int32) for column in columns]
    # The form is that of the pool that would take longest to change its own.
    first = max(pools, key=lambda pool: len(pool) * (not pool.has_both_forms))
    return places, first.merged(pools) if pools[1:] else first


def _tidied(column: TextColumn) -> TextColumn:
    """Strings that no row holds any more must not pile up in a loop."""
    if len(column.pool) <= 2 * len(column) + 100:
        return column
    return TextColumn(*column.pool.among(column.places))
