"""Thousands of short variables as the rows of a few matrices.

On such data a step of Python for each variable takes far longer than the arithmetic. So commands
work on a matrix at a time, and a variable is made only when one is read.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, compress, repeat
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from interp.arrays import Array, Ints, Rows
from interp.data.columns import NumberColumn
from interp.data.roster import Lazy, Order, Roster
from interp.data.storage import DTYPES

if TYPE_CHECKING:
    from interp.data.dataset import Variable

# Fewer variables, or longer ones, gain nothing from a pack.
FEWEST, LONGEST = 256, 2048
# Fewer variables are quicker to make than to find in one.
_FEW = 32
# The usual number of values in a batch.
CELLS = 1 << 20

# Makes a variable from its name and column.
Describe: TypeAlias = Callable[[str, NumberColumn], "Variable"]


class Matrix(NamedTuple):
    """A row of stored values for each name. All have the same user-missing values."""

    names: Sequence[str]
    stored: Array


class Batch(NamedTuple):
    """Some variables that are stored alike."""

    # Where each is in the list that was asked for.
    places: Ints
    # The first of them, with the values of all, one after another.
    variable: "Variable"

    def by_variable(self, values: Array) -> Array:
        return values.reshape(len(self.places), len(values) // len(self.places))

    def named(self, names: Sequence[str]) -> list[str]:
        """Its own, of those that were asked for."""
        return list(map(names.__getitem__, self.places.tolist()))


def stored_alike(variables: Sequence["Variable"]) -> tuple[list[list[int]], list[int]]:
    """The places of numeric variables that can share a matrix, and those of strings."""
    found, strings = defaultdict[object, list[int]](list), []
    for place, variable in enumerate(variables):
        if isinstance(column := variable.column, NumberColumn):
            found[column.stored.dtype, variable.user_missing].append(place)
        else:
            strings.append(place)
    return list(found.values()), strings


def _joined(variables: Sequence["Variable"], places: Sequence[int]) -> Array:
    return np.concatenate([variables[place].numbers.stored for place in places])


def stretch_of(places: Ints) -> Rows:
    """As a slice if they follow each other, which is quicker to read or write."""
    is_run = (places[1:] - places[:-1] == 1).all()
    return slice(int(places[0]), int(places[-1]) + 1) if is_run else places


def at_once(rows: int, cells: int = CELLS) -> int:
    """The number of variables in a batch."""
    return max(cells // rows, 1) if 0 < rows <= CELLS // 16 else 1


@dataclass(frozen=True, eq=False)
class _Contents:
    """Variables are numbered through the matrices in turn."""

    matrices: Sequence[Matrix]
    describe: Describe
    # The names by which `describe` knows the variables, if some have been renamed.
    former: Sequence[str] = ()

    @cached_property
    def names(self) -> list[str]:
        return list(chain.from_iterable(matrix.names for matrix in self.matrices))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def starts(self) -> list[int]:
        return list(accumulate((len(matrix.names) for matrix in self.matrices), initial=0))

    def variable(self, number: int, stored: Array) -> "Variable":
        made = self.describe((self.former or self.names)[number], NumberColumn(stored))
        return made.having(name=self.names[number]) if self.former else made


class Pack(Lazy["Variable"]):
    """Its variables have some `rows` of the matrices, so that to sort them is to sort those."""

    def __init__(self, contents: _Contents, rows: Ints | None = None) -> None:
        def make(name: str) -> "Variable":
            number = contents.numbers[name]
            which = bisect_right(contents.starts, number) - 1
            stored = contents.matrices[which].stored[number - contents.starts[which]]
            return contents.variable(number, stored if rows is None else stored.take(rows))

        super().__init__(contents.numbers, make)
        self._contents, self._rows = contents, rows

    @classmethod
    def of(cls, variables: Sequence["Variable"]) -> "Pack":
        """Of those that are numeric. Their columns become rows of the matrices, to save memory."""
        matrices, by_name = [], {}
        for places in stored_alike(variables)[0]:
            stored = _joined(variables, places).reshape(len(places), len(variables[0].column))
            stored.flags.writeable = False
            for place, row in zip(places, stored, strict=True):
                vars(variables[place].column)["stored"] = row
                by_name[variables[place].name] = variables[place]
            matrices.append(Matrix([variables[place].name for place in places], stored))
        pack = cls.described(matrices, lambda name, column: by_name[name].with_column(column))
        pack.update(by_name)
        return pack

    @classmethod
    def described(cls, matrices: Sequence[Matrix], describe: Describe) -> "Pack":
        return cls(_Contents(matrices, describe))

    def take(self, rows: Rows, count: int) -> "Pack":
        """Some of its `count` rows."""
        if isinstance(rows, slice) and range(count)[rows] == range(count):
            return Pack(self._contents, self._rows)
        return Pack(self._contents, (np.arange(count) if self._rows is None else self._rows)[rows])

    def renamed(self, new_names: Mapping[str, str]) -> "Pack":
        old = self._contents
        matrices = [Matrix(list(map(new_names.get, n, n)), stored) for n, stored in old.matrices]
        return Pack(_Contents(matrices, old.describe, old.former or old.names), self._rows)

    def refilled(self, matrices: Sequence[Matrix], numbers: Ints) -> "Pack":
        """With new values for the variables of these numbers."""
        old, is_kept = self._contents, np.ones(len(self.known), bool)
        is_kept[numbers] = False
        every = list(matrices)
        for (names, stored), start in zip(old.matrices, old.starts, strict=False):
            if (own := is_kept[start : start + len(names)]).any():
                stored = stored[own] if self._rows is None else stored[own].take(self._rows, 1)
                every.append(Matrix(list(compress(names, own.tolist())), stored))
        order = np.concatenate([numbers, np.flatnonzero(is_kept)]).tolist() if old.former else []
        return Pack(_Contents(every, old.describe, [old.former[number] for number in order]))

    @property
    def storages(self) -> Ints:
        """For each number, a place in DTYPES. There is one for -1 too."""
        matrices, dtypes = self._contents.matrices, list(DTYPES.values())
        kinds = [*(dtypes.index(matrix.stored.dtype) for matrix in matrices), 0]
        return np.repeat(kinds, [*(len(matrix.names) for matrix in matrices), 1])

    def numbers_of(self, names: Sequence[str]) -> Ints:
        """With -1 for a name that is not here."""
        numbers = self._contents.numbers
        first = numbers.get(names[0], 0) if names else 0
        if self._contents.names[first : first + len(names)] == names:
            return np.arange(first, first + len(names))
        return np.fromiter(map(numbers.get, names, repeat(-1)), np.intp, len(names))

    def batches(self, numbers: Ints, places: Ints, cells: int) -> Iterator[Batch]:
        """Of the variables with these numbers, which have these places."""
        contents, rows = self._contents, self._rows
        order = numbers.argsort(kind="stable")
        numbers, places = numbers[order], places[order]
        bounds = numbers.searchsorted(contents.starts)
        for which in np.flatnonzero(bounds[1:] > bounds[:-1]).tolist():
            matrix, members = contents.matrices[which].stored, slice(*bounds[which : which + 2])
            lines, own = numbers[members] - contents.starts[which], places[members]
            size = at_once(matrix.shape[1] if rows is None else len(rows), cells)
            for start in range(0, len(lines), size):
                some = lines[start : start + size]
                stored = matrix[stretch_of(some)]
                stored = stored if rows is None else stored.take(rows, 1, mode="wrap")
                first = contents.variable(contents.starts[which] + some[0], stored.ravel())
                yield Batch(own[start : start + size], first)


def packed(roster: Roster["Variable"]) -> Roster["Variable"]:
    if isinstance(roster.lazy, Pack):
        return roster
    pack = Pack.of(list(roster.values()))
    return roster.over(pack, {name: v for name, v in roster.items() if name not in pack.known})


def taken(roster: Roster["Variable"], rows: Rows, count: int) -> Roster["Variable"]:
    """Some of the `count` rows of a packed roster."""
    assert isinstance(roster.lazy, Pack)
    own = {name: v and v.with_column(v.column.take(rows)) for name, v in roster.own.items()}
    return roster.over(roster.lazy.take(rows, count), own)


def renamed(roster: Roster["Variable"], new_names: Mapping[str, str]) -> Roster["Variable"]:
    pack = roster.lazy
    if len(new_names) < FEWEST or not isinstance(pack, Pack) or None in roster.own.values():
        made = {to: roster[old].having(name=to) for old, to in new_names.items() if old in roster}
        order = roster.order.changed({old: [new] for old, new in new_names.items()})
        return roster.changed(order, {**dict.fromkeys(new_names), **made}, 0)
    own = {(new := new_names.get(n, n)): v and v.having(name=new) for n, v in roster.own.items()}
    order = Order.of(list(map(new_names.get, names := roster.order.names, names)))
    return Roster(order, own, {}, len(roster), pack.renamed(new_names))


def refilled(roster: Roster["Variable"], matrices: Sequence[Matrix]) -> Roster["Variable"]:
    """With new values for some variables."""
    numbers = [_numbers(roster, matrix.names) for matrix in matrices]
    inside = [place for place, own in enumerate(numbers) if own.min() >= 0]
    # The rest of the pack is copied, which pays only if much of it changes.
    if isinstance(roster.lazy, Pack) and 4 * sum(len(numbers[at]) for at in inside) > len(roster):
        every = np.concatenate([numbers[place] for place in inside])
        pack = roster.lazy.refilled([matrices[place] for place in inside], every)
        roster = roster.over(pack, roster.own)
        matrices = [matrix for matrix, own in zip(matrices, numbers, strict=True) if own.min() < 0]
    made = {
        name: roster[name].with_column(column)
        for names, stored in matrices
        for name, column in zip(names, NumberColumn.several(stored), strict=True)
    }
    return roster.changed(roster.order, made, 0)


def _numbers(roster: Roster["Variable"], names: Sequence[str]) -> Ints:
    """Each variable's number in the pack, or -1 if it is not there or has changed since."""
    pack = roster.lazy
    if not isinstance(pack, Pack) or len(names) < _FEW:
        return np.full(len(names), -1)
    numbers, stale = pack.numbers_of(names), pack.numbers_of(list(roster.own))
    if stale.max(initial=-1) >= 0:
        numbers[np.isin(numbers, stale)] = -1
    return numbers


def loose(roster: Roster["Variable"], names: Sequence[str]) -> Sequence[str]:
    """Those that must be looked at one by one."""
    if len(names) < _FEW:
        return names
    return [names[place] for place in np.flatnonzero(_numbers(roster, names) < 0).tolist()]


def by_storage(roster: Roster["Variable"], names: Sequence[str]) -> dict[str, list[str]]:
    numbers, storages = _numbers(roster, names), list(DTYPES)
    kinds = np.zeros(len(names), np.intp)
    if isinstance(roster.lazy, Pack):
        kinds = roster.lazy.storages[numbers]
    for place in np.flatnonzero(numbers < 0).tolist():
        kinds[place] = storages.index(roster[names[place]].numbers.storage)
    present = np.flatnonzero(np.bincount(kinds)).tolist()
    return {storages[kind]: list(compress(names, (kinds == kind).tolist())) for kind in present}


def batches(
    roster: Roster["Variable"], names: Sequence[str], rows: int, cells: int
) -> Iterator[Batch]:
    numbers = _numbers(roster, names)
    inside, outside = np.flatnonzero(numbers >= 0), np.flatnonzero(numbers < 0)
    if isinstance(roster.lazy, Pack) and len(inside):
        yield from roster.lazy.batches(numbers[inside], inside, cells)
    variables = roster.listed([names[place] for place in outside.tolist()])
    (alike, strings), size = stored_alike(variables), at_once(rows, cells)
    runs = (each[start : start + size] for each in alike for start in range(0, len(each), size))
    for run in chain(runs, ([place] for place in strings)):
        first = variables[run[0]]
        joined = first.with_column(NumberColumn(_joined(variables, run))) if run[1:] else first
        yield Batch(outside[run], joined)
