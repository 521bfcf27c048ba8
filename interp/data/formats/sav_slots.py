"""Turns the cases of a system file into an array for each slot, so that they never exist whole.

SPSS has only doubles, but most of a survey's variables hold a few codes. Those are kept as narrow
integers, in an eighth of the memory.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from interp import parallel
from interp.arrays import Array, Bools, Floats, Ints
from interp.data import pack
from interp.data.columns import NumberColumn
from interp.data.formats.bands import storages_of
from interp.data.formats.sav_layout import SYSMIS
from interp.data.missing import LARGEST
from interp.data.storage import DTYPES, RANGES, narrowest

_NARROW = ("byte", "int")
# Fewer cases at a time would be written in pieces shorter than the processor moves.
_FEWEST_CASES = 128
# Slots share arrays of this many bytes. One variable that is kept holds all of its array.
_BAND = 1 << 24


class _Misfit(NamedTuple):
    """Some cases of a slot that its type does not hold."""

    slot: int
    cases: slice
    values: Floats


class _Kind:
    """Slots that are stored alike: as a type of numbers, or else as the words of strings."""

    def __init__(self, storage: str, slots: Ints, rows: int) -> None:
        self.storage, self.slots = storage, slots
        dtype = DTYPES.get(storage, np.dtype(np.uint64))
        self._parts = parallel.stretches(len(slots), _BAND // (rows * dtype.itemsize + 1) + 1)
        self.bands = [np.empty((part.stop - part.start, rows), dtype) for part in self._parts]

    def fill(self, cases: slice, words: Array, order: str) -> list[_Misfit]:
        table, misfits = words[:, pack.stretch_of(self.slots)], []
        if self.storage in _NARROW:
            values = table.view(f"{order}f8")
            table, fits = _narrowed(values, self.storage)
            wide = zip(self.slots[~fits].tolist(), _mended(values[:, ~fits]).T, strict=True)
            misfits = [_Misfit(slot, cases, own) for slot, own in wide]
        elif self.storage == "double":
            table = _mended(table.view(f"{order}f8"))
        for band, part in zip(self.bands, self._parts, strict=True):
            band[:, cases] = table[:, part].T
        return misfits


def by_slot(blocks: Iterable[Array], rows: int, is_number: Bools, order: str) -> list[Array]:
    """Types are judged from the opening cases. A wrong guess costs only time.

    Raises ValueError if there are too few words.
    """
    pieces = _pieces(blocks, rows, len(is_number))
    opening = next(pieces, (slice(0, 0), np.empty((0, len(is_number)), np.uint64)))
    storages = storages_of(_mended(opening[1].view(f"{order}f8")).T, "double")
    storages = np.where(is_number, np.where(np.isin(storages, _NARROW), storages, "double"), "")
    kinds = [_Kind(s, np.flatnonzero(storages == s), rows) for s in set(storages.tolist())]

    def fill(piece: tuple[slice, Array]) -> list[_Misfit]:
        return [misfit for kind in kinds for misfit in kind.fill(*piece, order)]

    misfits = defaultdict[int, list[_Misfit]](list)
    for misfit in chain.from_iterable(parallel.each(fill, chain([opening], pieces))):
        misfits[misfit.slot].append(misfit)
    found: dict[int, Array] = {}
    for kind in kinds:
        found.update(zip(kind.slots.tolist(), chain.from_iterable(kind.bands), strict=True))
    for slot, own in misfits.items():
        found[slot] = _widened(found[slot], own)
    return [found[slot] for slot in range(len(is_number))]


def _pieces(blocks: Iterable[Array], rows: int, width: int) -> Iterator[tuple[slice, Array]]:
    """Stretches of whole cases, each with a row of words for each case."""
    waiting, size, done = list[Array](), 0, 0
    for block in blocks if rows else ():
        waiting.append(block)
        size += len(block)
        if (count := min(size // width, rows - done)) >= min(_FEWEST_CASES, rows - done):
            words = np.concatenate(waiting)
            yield slice(done, done + count), words[: count * width].reshape(count, width)
            waiting, size, done = [words[count * width :]], size - count * width, done + count
            if done == rows:
                break
    if done < rows:
        raise ValueError


def _mended(values: Floats) -> Floats:
    """With NaN for system-missing."""
    if -LARGEST < values.min(initial=0) <= values.max(initial=0) < LARGEST:
        return values
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def _narrowed(values: Floats, storage: str) -> tuple[Array, Bools]:
    """As the type holds them, and which columns it does hold."""
    low, high = RANGES[storage]
    with np.errstate(invalid="ignore"):
        stored = values.astype(DTYPES[storage]).clip(low, high)
    fits, gaps = stored == values, values == SYSMIS
    stored += gaps * (stored.dtype.type(high + 1) - stored)
    return stored, (fits | gaps).all(axis=0)


def _widened(stored: Array, misfits: list[_Misfit]) -> Array:
    values = NumberColumn(stored).tagged()
    for misfit in misfits:
        values[misfit.cases] = misfit.values
    return NumberColumn.of(values, "int").stored if narrowest(values) == "int" else values
