"""Terms bound to levels and coding. A Design builds its matrix for any rows of any data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, TypeAlias

import numpy as np

from interp import memory, parallel
from interp.arrays import Array, Bools, Floats, Ints, Rows, aligned
from interp.data.columns import Column, NumberColumn
from interp.data.dataset import Dataset
from interp.data.groups import factorize
from interp.models.sample import Block, Sample
from interp.syntax.errors import CommandError

MAX_COLUMNS = 65_532
MAX_OUTCOMES = 1200
# So many opening rows are likely to show all the levels.
_GLANCE = 1024
_LONGEST_TABLE = 1 << 17


@dataclass(frozen=True)
class Covariate:
    name: str


@dataclass(frozen=True)
class Derived(Covariate):
    """Not a variable of the data: its values are worked out for the rows that are asked for."""

    read: Callable[[Rows], Floats]


@dataclass(frozen=True, eq=False)
class Factor:
    """`levels` ascend; those of a string variable are its column's keys.

    `coding` has a row for each level and a column for each contrast. Without it there is an
    indicator for every level, the base among them.
    """

    name: str
    levels: Floats
    coding: Floats | None = None
    base: int | None = None

    @classmethod
    def observed(cls, name: str, sample: Sample) -> "Factor":
        """With the levels that occur in the sample."""
        column = sample.data[name].column
        keys = column.stored if isinstance(column, NumberColumn) else column.codes

        def of_block(block: Block) -> Array:
            values: Array = keys[block.rows]
            if values.dtype.kind == "i" and len(values) > 16 * _GLANCE:
                opening = np.unique(values[:_GLANCE])
                if len(opening) > int(values.max()) - int(values.min()):
                    return opening
            return values.take(factorize(values).first)

        found = parallel.each(of_block, sample.blocks(1 << 18))
        return cls(name, np.unique(np.concatenate([keys[:0], *found])).astype(np.float64))

    @property
    def width(self) -> int:
        return len(self.levels) if self.coding is None else self.coding.shape[1]

    @cached_property
    def indicated(self) -> Ints | None:
        """The level that each column indicates, if all are indicators of different levels."""
        if self.coding is None:
            return np.arange(len(self.levels))
        columns, levels = np.nonzero(self.coding.T)
        single = np.array_equal(columns, np.arange(self.width)) and len(set(levels)) == self.width
        return levels if single and (self.coding[levels, columns] == 1).all() else None

    @cached_property
    def _table(self) -> Ints | None:
        """The code of each whole number from one below the levels to one above them."""
        levels = self.levels
        if not len(levels) or (levels % 1).any() or np.ptp(levels) > _LONGEST_TABLE:
            return None
        if np.abs(levels).max() >= 2**31:
            return None
        table = np.full(int(np.ptp(levels)) + 3, len(levels))
        table[(levels - levels[0] + 1).astype(np.intp)] = range(len(levels))
        return table

    def codes(self, values: Array, recoded: Ints | None = None) -> Ints:
        """The number of each value's level, or one past the last if it has none.

        `recoded` has a code to give instead for each of those numbers.
        """
        if self._table is None:
            codes = np.searchsorted(self.levels, values)
            codes[self.levels.take(codes, mode="clip") != values] = len(self.levels)
            return codes if recoded is None else recoded.take(codes)
        below = int(self.levels[0]) - 1
        if values.dtype.kind == "f":
            with np.errstate(invalid="ignore"):
                whole = values.astype(np.intp)
            if (others := np.floor(values) != values).any():
                whole[others] = below
            whole -= below
        else:
            whole = np.subtract(values, below, dtype=np.intp)
        table = self._table if recoded is None else recoded.take(self._table)
        return table.take(whole, mode="clip")

    def codes_in(self, column: Column, rows: Rows, recoded: Ints | None = None) -> Ints:
        """The same for a column, in which a missing value has no level."""
        return self.codes(numbers_in(column, rows), recoded)

    def codes_of(self, sample: Sample, recoded: Ints | None = None) -> Ints:
        """The same for a sample, in two bytes a row if they suffice."""
        column = sample.data[self.name].column
        codes = np.empty(sample.size, np.int16 if len(self.levels) < 2**15 else np.int32)

        def fill(block: Block) -> None:
            codes[block.span] = self.codes_in(column, block.rows, recoded)

        parallel.run(fill, sample.blocks(1 << 17))
        return codes

    def rows_in(self, sample: Sample) -> Ints:
        """How many of the sample's rows have each level."""
        column, size = sample.data[self.name].column, len(self.levels)

        def count(block: Block) -> Ints:
            return np.bincount(self.codes_in(column, block.rows), minlength=size)[:size]

        return sum(parallel.each(count, sample.blocks(1 << 17)), np.zeros(size, np.intp))


def _undecoded(column: Column) -> Array | None:
    """The keys of a column as they are stored, if they need no decoding."""
    if not isinstance(column, NumberColumn):
        return None
    is_coded = column.has_missing and (column.stored.dtype.kind == "i" or column.has_tags)
    return None if is_coded else column.stored


def numbers_in(column: Column, rows: Rows) -> Array:
    """The keys of a column, left in their own type where possible. Integers have no gaps."""
    stored = _undecoded(column)
    if stored is not None:
        return stored[rows] if isinstance(rows, slice) else stored.take(rows, mode="wrap")
    if not isinstance(column, NumberColumn):
        return column.keys(rows)
    # A fit has left out the rows with gaps.
    own = column.take(rows)
    return own.floats() if own.has_missing else own.stored


def has_gaps(column: Column, keys: Array) -> bool:
    """Whether some keys that `numbers_in` gave are missing."""
    return column.has_missing and keys.dtype.kind == "f" and bool(np.isnan(keys).any())


Part: TypeAlias = Covariate | Factor
# A main effect has one part, and an interaction several.
Term: TypeAlias = tuple[Part, ...]
# For some variables: a covariate's value, or the share of each level of a factor.
Held: TypeAlias = Mapping[str, float | Floats]
# Only "active" columns are estimated. The others have the coefficient 0.
Status: TypeAlias = Literal["active", "base", "empty", "omitted"]


@dataclass(frozen=True)
class DesignColumn:
    """`picks` says, for each part of the term, which of its indicators or contrasts is meant.

    The constant is the column whose term has no parts.
    """

    term: Term = ()
    picks: tuple[int, ...] = ()
    status: Status = "active"


def columns_of(term: Term) -> list[DesignColumn]:
    """Every combination, the last part running fastest."""
    widths = [part.width if isinstance(part, Factor) else 1 for part in term]
    if np.prod(widths, dtype=float) > MAX_COLUMNS:
        raise CommandError(f"a model may have at most {MAX_COLUMNS:,} columns", 103)
    return [DesignColumn(term, picks) for picks in product(*map(range, widths))]


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of one linear predictor, in the order of their coefficients."""

    columns: tuple[DesignColumn, ...]

    def __post_init__(self) -> None:
        memory.check_model(len(self.columns))

    @classmethod
    def of(cls, terms: Iterable[Term], *, constant: bool = True) -> "Design":
        """With the constant last."""
        columns = [column for term in terms for column in columns_of(term)]
        return cls((*columns, *[DesignColumn()] * constant))

    @cached_property
    def active(self) -> Bools:
        return np.array([column.status == "active" for column in self.columns], bool)

    @cached_property
    def estimated(self) -> tuple[DesignColumn, ...]:
        return tuple(column for column in self.columns if column.status == "active")

    @cached_property
    def constant(self) -> int | None:
        """The place of the constant among the active columns."""
        return next((j for j, column in enumerate(self.estimated) if not column.term), None)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(column.term for column in self.columns if column.term))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.name for term in self.terms for part in term))

    @cached_property
    def read(self) -> tuple[str, ...]:
        """The variables of the active columns."""
        return tuple(dict.fromkeys(part.name for column in self.estimated for part in column.term))

    @cached_property
    def is_stored(self) -> bool:
        """Whether the data alone settle its columns."""
        return not any(isinstance(part, Derived) for term in self.terms for part in term)

    def places(self, term: Term) -> list[int]:
        return list(self._places.get(term, ()))

    @cached_property
    def _places(self) -> dict[Term, list[int]]:
        places: dict[Term, list[int]] = {}
        for j, column in enumerate(self.columns):
            places.setdefault(column.term, []).append(j)
        return places

    def marked(self, places: Iterable[int], status: Status) -> "Design":
        if not (chosen := set(places)):
            return self
        return Design(
            tuple(
                DesignColumn(c.term, c.picks, status) if j in chosen else c
                for j, c in enumerate(self.columns)
            )
        )

    def matrix(self, data: Dataset, rows: Rows, *, shift: Floats | None = None) -> Floats:
        """The active columns, less `shift`, as the rows of a (columns, rows) array.

        Only for a block of rows or a small table. A sample is read through `Layout` or `Stream`.
        """
        return build(self.estimated, data, rows, shift, {})


def build(
    columns: Sequence[DesignColumn],
    data: Dataset,
    rows: Rows,
    shift: Floats | None,
    fixed: Held,
    stored: Sequence[Array | None] = (),
) -> Floats:
    """For a block of rows, or one column. `fixed` replaces a covariate's values, or gives the share
    of each level of a factor. `stored`, from `stored_columns`, saves looking them up each time.
    """
    rows = numbered(rows)
    size = len(range(data.rows)[rows]) if isinstance(rows, slice) else len(rows)
    matrix = aligned(len(columns), size)
    codes: dict[Factor, Ints] = {}
    read: dict[str, Array] = {}
    gapped: dict[str, bool] = {}

    def values(part: Part, pick: int) -> float | Floats:
        if isinstance(part, Covariate):
            if part.name in fixed:
                return fixed[part.name]
            if isinstance(part, Derived):
                return part.read(rows)
            return numbers_in(data[part.name].numbers, rows)
        column = None if part.name in fixed else data[part.name].column
        if column is not None and part.name not in read:
            read[part.name] = numbers_in(column, rows)
            gapped[part.name] = has_gaps(column, read[part.name])
        if column is not None and part.indicated is not None and not gapped[part.name]:
            level = part.levels[part.indicated[pick]]
            # A Python integer spares narrow numbers the widening.
            is_whole = read[part.name].dtype.kind == "i" and level % 1 == 0
            return np.asarray(read[part.name] == (int(level) if is_whole else level))
        # A level that the fit never saw counts as none of its levels, and missing stays missing.
        levels = np.zeros(len(part.levels) + 2)
        levels[-1] = np.nan
        if part.coding is None:
            levels[pick] = 1
        else:
            levels[:-2] = part.coding[:, pick]
        if column is None:
            return float(np.dot(fixed[part.name], levels[:-2]))
        if part not in codes:
            codes[part] = part.codes(read[part.name])
            if gapped[part.name]:
                codes[part] += np.isnan(read[part.name])
        return levels.take(codes[part], mode="wrap")

    stored = stored if stored and isinstance(rows, slice) else [None] * len(columns)
    if (parts := [own[rows] for own in stored if own is not None]) and len(parts) == len(columns):
        # In one call, which keeps other threads waiting less.
        np.concatenate(parts, out=matrix.reshape(-1))
    else:
        for row, column, own in zip(matrix, columns, stored, strict=False):
            term, picks = column.term, column.picks
            row[:] = own[rows] if own is not None else values(term[0], picks[0]) if term else 1.0
            for place in range(1, len(term)):
                row *= values(term[place], picks[place])
    if shift is not None:
        for place in shift[: len(columns)].nonzero()[0].tolist():
            matrix[place] -= shift[place]
    return matrix


def stored_columns(
    columns: Sequence[DesignColumn], data: Dataset, fixed: Held
) -> list[Array | None]:
    """The values of each of the columns that is the constant, or a variable as it is stored."""

    def stored(term: Term) -> Array | None:
        if not term:
            return np.broadcast_to(1.0, data.rows)
        is_plain = len(term) == 1 and type(term[0]) is Covariate and term[0].name not in fixed
        return _undecoded(data[term[0].name].numbers) if is_plain else None

    return [stored(column.term) for column in columns]


def numbered(rows: Rows) -> Rows:
    """With a mask turned into row numbers."""
    return rows if isinstance(rows, slice) or rows.dtype != bool else np.flatnonzero(rows)
