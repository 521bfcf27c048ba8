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
from interp.data.columns import NumberColumn
from interp.data.formats.bands import storages_of
from interp.data.formats.sav_layout import SYSMIS
from interp.data.missing import LARGEST
from interp.data.storage import DTYPES, RANGES, narrowest

_NARROW = ("byte", "int")
# A piece's words fit the processor's cache, but too few cases would be slow to write to each slot.
_PIECE, _FEWEST_CASES = 1 << 17, 128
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
        table, misfits = words.take(self.slots, axis=1, mode="wrap"), []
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
    later, block = iter(blocks), np.empty(0, np.uint64)
    for cases in parallel.stretches(rows, max(_PIECE // width, _FEWEST_CASES)):
        parts, wanted = [], (cases.stop - cases.start) * width
        while len(block) < wanted:
            parts.append(block)
            wanted -= len(block)
            if (following := next(later, None)) is None:
                raise ValueError
            block = following
        words = np.concatenate([*parts, block[:wanted]]) if parts else block[:wanted]
        block = block[wanted:]
        yield cases, words.reshape(-1, width)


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
