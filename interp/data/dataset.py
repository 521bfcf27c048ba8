"""The immutable data set. A change makes a new one that shares the untouched columns."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypeVar, cast

import numpy as np

from interp import parallel
from interp.arrays import ALL, Array, Bools, Floats, Ints, Rows
from interp.data import missing, pack
from interp.data.columns import Column, NumberColumn, TextColumn, blank_like, concatenate
from interp.data.roster import Lazy, Order, Roster
from interp.syntax.errors import CommandError

# Keyed by number, by string, or by a missing value's name such as ".a".
ValueLabels: TypeAlias = Mapping[float | str, str]

# The width of a Stata strL, which has no limit.
UNLIMITED = 0
# Before a variable's name, the key of a hidden column that belongs to it.
SET_ASIDE = "aside "

Record = TypeVar("Record")
MAX_ROWS = 2**40 - 1


def _copy(record: Record, **changes: object) -> Record:
    """`dataclasses.replace` in a tenth of its time, for what loops and wide data call most."""
    copy = object.__new__(type(record))
    object.__setattr__(copy, "__dict__", record.__dict__ | changes)
    return copy


def _rows_in(mask: Bools) -> Rows:
    """A stretch of half the rows or more needs no copy. A shorter one frees the others' memory."""
    count = int(np.count_nonzero(mask))
    if 2 * count >= len(mask) > parallel.BLOCK_ROWS:
        stretch = slice(first := int(mask.argmax()), first + count)
        if mask[stretch].all():
            return stretch
    return np.flatnonzero(mask)


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    column: Column
    label: str = ""
    # As its dialect or file wrote it, such as %9.0g or F8.2. Empty means the dialect's default.
    format: str = ""
    # Of a string, in bytes. Values are stored without the blanks that SPSS pads them with.
    width: int = 0
    # SPSS gives a variable labels of its own. Stata names a set in `Dataset.label_sets`.
    value_labels: ValueLabels = field(default_factory=dict)
    label_set: str = ""
    user_missing: missing.UserMissing | None = None
    # Stata's characteristics (notes among them) and SPSS's attributes.
    attributes: Mapping[str, str] = field(default_factory=dict)
    measure: str = ""
    display_width: int = 0
    alignment: str = ""
    role: str = ""
    # SPSS's format for WRITE, where that differs from the print format.
    write_format: str = ""
    # The format that a date had in the other dialect, to which it may go back.
    other_format: str = ""

    @property
    def is_text(self) -> bool:
        return isinstance(self.column, TextColumn)

    @property
    def numbers(self) -> NumberColumn:
        if isinstance(self.column, TextColumn):
            raise CommandError(f"{self.name} is a string variable, and a number is needed", 109)
        return self.column

    @property
    def strings(self) -> TextColumn:
        if isinstance(self.column, NumberColumn):
            raise CommandError(f"{self.name} is a numeric variable, and a string is needed", 109)
        return self.column

    def with_column(self, column: Column) -> "Variable":
        return _copy(self, column=column)

    def having(self, **changes: object) -> "Variable":
        """A quicker `dataclasses.replace`, for a pass over all the variables."""
        assert changes.keys() <= self.__dict__.keys()
        return _copy(self, **changes)

    @property
    def has_spss_format(self) -> bool:
        return bool(self.format) and not self.format.startswith("%")

    def as_declared(self) -> "Variable":
        """A number with one of SPSS's formats is a double, however narrowly it is held."""
        if self.is_text or not self.has_spss_format or self.numbers.storage == "double":
            return self
        return self.with_column(self.numbers.stored_as("double"))

    def floats(self, rows: Rows = ALL) -> Floats:
        return self.numbers.floats(rows)

    def plain(self) -> Array:
        """Numbers to calculate with: like `floats`, but in a narrower type where one will do."""
        return self.floats() if self.numbers.has_tags else self.numbers.narrow()

    def valid(self) -> Array:
        """Like `plain`, with NaN for user-missing values."""
        values, rule = self.plain(), self.user_missing
        return missing.blanked(values, rule.covers(self.floats())) if rule else values

    def is_user_missing(self, rows: Rows = ALL) -> Bools:
        rule, column = self.user_missing or missing.UserMissing(), self.column
        if isinstance(column, TextColumn) or column.stored.dtype.kind == "f":
            return rule.covers(column.values(rows))
        own = column.take(rows)
        found = rule.covers(own.stored)
        return found & ~own.is_missing() if column.has_missing else found


@dataclass(frozen=True)
class VariableSet:
    """One of SPSS's variable sets, or of its multiple-response sets."""

    name: str
    members: tuple[str, ...]
    is_response: bool = False
    label: str = ""
    # The value that a set of dichotomies counts. None for a set of categories.
    counted: str | None = None
    labelled_by_value: bool = False
    label_from_variable: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    variables: Mapping[str, Variable] = field(default_factory=dict)
    rows: int = 0
    label: str = ""
    label_sets: Mapping[str, ValueLabels] = field(default_factory=dict)
    attributes: Mapping[str, str] = field(default_factory=dict)
    documents: Sequence[str] = ()
    sets: tuple[VariableSet, ...] = ()
    sorted_by: tuple[str, ...] = ()
    # SPSS's WEIGHT, FILTER and SPLIT FILE belong to the data set.
    weight: str = ""
    filter: str = ""
    split_by: tuple[str, ...] = ()
    split_layered: bool = True
    # Columns that follow the rows but are no variables, such as e(sample).
    hidden: Mapping[str, Column] = field(default_factory=dict)
    path: str = ""
    timestamp: str = ""
    # Whether it differs from the file that it came from or was last saved to.
    changed: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.variables, Roster):
            object.__setattr__(self, "variables", Roster.of(self.variables))
            object.__setattr__(self, "variables", self._packed)

    @classmethod
    def of(cls, variables: Iterable[Variable]) -> "Dataset":
        data = cls().with_variables(*variables)
        return _copy(data, variables=data._packed)

    def __getitem__(self, name: str) -> Variable:
        return self.variables[name]

    def __contains__(self, name: str) -> bool:
        return name in self.variables

    def __iter__(self) -> Iterator[Variable]:
        return iter(self.variables.values())

    def column(self, name: str) -> Column:
        """A variable's, or a hidden one."""
        found = self.variables.get(name)
        return found.column if found else self.hidden[name]

    @property
    def _roster(self) -> Roster[Variable]:
        return cast("Roster[Variable]", self.variables)

    @property
    def is_wide(self) -> bool:
        """Whether its variables are so many and so short that they belong in a pack."""
        return len(self.variables) >= pack.FEWEST and 0 < self.rows <= pack.LONGEST

    @property
    def _packed(self) -> Roster[Variable]:
        return pack.packed(self._roster) if self.is_wide else self._roster

    def batches(self, names: Sequence[str], cells: int = pack.CELLS) -> Iterator[pack.Batch]:
        """Short numeric variables joined, which are quicker to work on. In no special order."""
        return pack.batches(self._roster, names, self.rows, cells)

    def by_storage(self, names: Sequence[str]) -> dict[str, list[str]]:
        """Of numeric variables."""
        return pack.by_storage(self._roster, names)

    def strings_among(self, names: Sequence[str]) -> list[str]:
        return [name for name in pack.loose(self._roster, names) if self[name].is_text]

    @property
    def names(self) -> tuple[str, ...]:
        return self._roster.order.names

    def listed(self, names: Sequence[str]) -> list[Variable]:
        return self._roster.listed(names)

    def lacking(self, names: Collection[str]) -> list[str]:
        """Those that are not the names of variables."""
        return self._roster.lacking(names)

    def find(self, name: str) -> Variable | None:
        """The variable of this name, in any letter case."""
        found = self.variables.get(name)
        return found or self.variables.get(self._roster.order.spelling(name))

    def starting_with(self, start: str) -> list[str]:
        """The names that start so, found without a look at each."""
        return self._roster.order.starting_with(start)

    def first_name(self, but: Collection[str] = ()) -> str:
        """That of the first variable outside these, or ""."""
        opening = self._roster.order.lines.split("\n", len(but) + 2)[1 : len(but) + 2]
        return next((name for name in opening if name not in but), "")

    def between(self, first: str, last: str) -> list[str]:
        """The names from one to another in file order. Empty if the last comes first."""
        return list(self.names[self.names.index(first) : self.names.index(last) + 1])

    def labels_of(self, variable: Variable) -> ValueLabels:
        return self.label_sets.get(variable.label_set) or variable.value_labels

    def value_label(self, variable: Variable, value: float | str) -> str | None:
        key = missing.name_of(value) if not isinstance(value, str) and value != value else value
        return self.labels_of(variable).get(key)

    def with_variables(self, *variables: Variable) -> "Dataset":
        """With these added at the end, or in the place of those of the same names."""
        roster, sorted_by, new = self._roster, self.sorted_by, dict[str, Variable]()
        rows = len(variables[0].column) if variables and not roster else self.rows
        for variable in variables:
            assert len(variable.column) == rows
            new[name := variable.name] = variable
            if name in sorted_by and variable.column is not roster[name].column:
                sorted_by = sorted_by[: sorted_by.index(name)]
        added = roster.lacking(new)
        order = roster.order.plus(added) if added else roster.order
        every = roster.changed(order, new, len(added))
        return _copy(self, variables=every, rows=rows, sorted_by=sorted_by, changed=True)

    def with_matrices(
        self,
        names: Sequence[str],
        matrices: Sequence[pack.Matrix],
        describe: pack.Describe,
        others: Iterable[Variable] = (),
    ) -> "Dataset":
        """With new variables in the order of `names`: rows of matrices, and others."""
        own: dict[str, Variable | None] = {v.name: v for v in (*self, *others)}
        count, lazy = len(self.variables) + len(names), pack.Pack.described(matrices, describe)
        roster = Roster(self._roster.order.plus(names), own, {}, count, lazy)
        return _copy(self, variables=roster, changed=True)

    def refilled(self, matrices: Sequence[pack.Matrix]) -> "Dataset":
        """With new values for some numeric variables, which keep their descriptions."""
        lost = {name for name in self.sorted_by if any(name in each.names for each in matrices)}
        roster = pack.refilled(self._roster, matrices)
        return _copy(self, variables=roster, sorted_by=self._sorted_before(lost), changed=True)

    def unpacked(self) -> "Dataset":
        """With every variable made, so that what they were made from can be freed."""
        return _copy(self, variables=Roster.of(dict(self.variables.items())))

    def moved(self, names: Sequence[str], *, before: str = "", after: str = "") -> "Dataset":
        """With these variables next to another, or else at the end."""
        order = self._roster.order.changed(dict.fromkeys(names, ()))
        if before or after:
            order = order.changed(
                {before: [*names, before]} if before else {after: [after, *names]}
            )
        else:
            order = order.plus(names)
        return _copy(self, variables=self._roster.changed(order, {}, 0), changed=True)

    def select(self, names: Iterable[str]) -> "Dataset":
        """With only these variables, in this order."""
        kept = list(dict.fromkeys(names))
        if len(kept) == len(self.variables) and not self.lacking(kept):
            return self._with_only(self._roster.changed(Order.of(kept), {}, 0))
        return self._with_only(Roster.of({name: self.variables[name] for name in kept}))

    def without(self, names: Iterable[str]) -> "Dataset":
        gone = {name: None for name in names if name in self}
        order = self._roster.order.changed(dict.fromkeys(gone, ())) if gone else self._roster.order
        return self._with_only(self._roster.changed(order, gone, -len(gone)))

    def _with_only(self, kept: Roster[Variable]) -> "Dataset":
        return _copy(
            self,
            variables=kept,
            sorted_by=self._sorted_before({name for name in self.sorted_by if name not in kept}),
            sets=self._sets_with(lambda name: name * (name in kept)),
            weight=self.weight if self.weight in kept else "",
            filter=self.filter if self.filter in kept else "",
            split_by=tuple(name for name in self.split_by if name in kept),
            changed=True,
        )

    def renamed(self, new_names: Mapping[str, str]) -> "Dataset":
        """With all the renamings made at once, so that names can be swapped."""

        def new(name: str) -> str:
            return new_names.get(name, name)

        def hidden(key: str) -> str:
            is_aside = key.startswith(SET_ASIDE)
            return SET_ASIDE + new(key.removeprefix(SET_ASIDE)) if is_aside else key

        return _copy(
            self,
            variables=pack.renamed(self._roster, new_names),
            hidden={hidden(key): column for key, column in self.hidden.items()},
            sorted_by=tuple(map(new, self.sorted_by)),
            sets=self._sets_with(new),
            weight=new(self.weight),
            filter=new(self.filter),
            split_by=tuple(map(new, self.split_by)),
            changed=True,
        )

    def take(self, rows: Rows, known: Mapping[Column, Column] | None = None) -> "Dataset":
        """With these rows. A mask or a slice keeps the sort order; row numbers clear it.

        What becomes of some columns may be `known` already.
        """
        in_order = isinstance(rows, slice) or rows.dtype == bool
        if in_order and not isinstance(rows, slice):
            rows = _rows_in(rows)
        count = len(range(self.rows)[rows] if isinstance(rows, slice) else rows)
        if self.is_wide and 0 < count <= pack.LONGEST:
            return self._cut(pack.taken(self._packed, rows, self.rows), rows, in_order=in_order)
        columns = [*(variable.column for variable in self), *self.hidden.values()]
        each = parallel.each if count > parallel.BLOCK_ROWS else map
        taken = list(each(lambda c: known[c] if known and c in known else c.take(rows), columns))
        return self._with_columns(taken, count, self.sorted_by if in_order else ())

    def part(self, rows: slice | Ints) -> "Dataset":
        """Like `take`, for one of many groups: a variable is cut only if it is read."""
        whole = self._roster
        cut = Lazy(whole, lambda name: whole[name].with_column(whole[name].column.take(rows)))
        return self._cut(whole.over(cut, {}), rows, in_order=isinstance(rows, slice))

    def _cut(self, variables: Roster[Variable], rows: Rows, *, in_order: bool) -> "Dataset":
        return _copy(
            self,
            variables=variables,
            hidden={name: column.take(rows) for name, column in self.hidden.items()},
            rows=len(range(self.rows)[rows] if isinstance(rows, slice) else rows),
            sorted_by=self.sorted_by if in_order else (),
            changed=True,
        )

    def extended(self, rows: int) -> "Dataset":
        """With rows of missing values added, up to this many in all."""
        return self.spliced([ALL, rows - self.rows])

    def spliced(self, parts: Sequence[Rows | int]) -> "Dataset":
        """With these rows one after another. A number stands for so many of missing values."""

        def joined(column: Column) -> Column:
            return concatenate(
                [
                    column.take(p) if isinstance(p, slice | np.ndarray) else blank_like(column, p)
                    for p in parts
                ]
            )

        rows = len(joined(NumberColumn.blank(self.rows, "byte")))
        columns = [*(variable.column for variable in self), *self.hidden.values()]
        each = parallel.each if rows > parallel.BLOCK_ROWS else map
        return self._with_columns(list(each(joined, columns)), rows, ())

    def _with_columns(
        self, columns: list[Column], rows: int, sorted_by: tuple[str, ...]
    ) -> "Dataset":
        remaining = iter(columns)
        return replace(
            self,
            variables={v.name: v.with_column(next(remaining)) for v in self},
            hidden={name: next(remaining) for name in self.hidden},
            rows=rows,
            sorted_by=sorted_by,
            changed=True,
        )

    def _sets_with(self, new: Callable[[str], str]) -> tuple[VariableSet, ...]:
        """`new` gives each member's new name, or "" if it is gone. A response set needs two."""
        sets = (replace(s, members=tuple(filter(None, map(new, s.members)))) for s in self.sets)
        return tuple(each for each in sets if len(each.members) >= 2 * each.is_response)

    def _sorted_before(self, lost: set[str]) -> tuple[str, ...]:
        ends = [place for place, name in enumerate(self.sorted_by) if name in lost]
        return self.sorted_by[: min(ends, default=None)]
