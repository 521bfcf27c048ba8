"""Text as it came from a file. A column that no command uses never becomes Python strings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from pyarrow import compute

from interp import parallel
from interp.arrays import ALL, Array, Bools, Ints, Rows, Texts, frozen, texts
from interp.data.columns import TextColumn
from interp.data.groups import factorize
from interp.data.strings import Pool

# Arrow's own allocator keeps what it has freed, where numpy cannot use it.
MEMORY = pa.system_memory_pool()
_FEW = 5000


def numbers_of(array: Any, dtype: Any) -> Array:
    """Without a copy, and without the import of pandas that `to_numpy` makes."""
    return np.frombuffer(array.buffers()[1], dtype)[array.offset : array.offset + len(array)]


def arrow_of(values: Array) -> Any:
    """Of numbers, flags or strings, without the import of pandas that `pa.array` makes."""
    if values.dtype == object:
        strings = [text.encode(errors="replace") for text in values.tolist()]
        edges = np.append(0, np.cumsum(np.fromiter(map(len, strings), np.int64, len(strings))))
        kind, buffers = pa.large_string(), [edges, b"".join(strings)]
    elif values.dtype == bool:
        kind, buffers = pa.bool_(), [np.packbits(values, bitorder="little")]
    else:
        kind, buffers = pa.from_numpy_dtype(values.dtype), [np.ascontiguousarray(values)]
    return pa.Array.from_buffers(kind, values.size, [None, *map(pa.py_buffer, buffers)])


def parts_of(strings: Any) -> tuple[Ints, Array]:
    """Where each string starts, and the last ends, in the letters, which come second."""
    _, edges, letters = strings.buffers()
    kind = np.int64 if strings.type == pa.large_string() else np.int32
    places = np.frombuffer(edges, kind)[strings.offset : strings.offset + len(strings) + 1]
    return places, np.frombuffer(letters or b"", np.uint8)[: places[-1]]


def taken(strings: Any, places: Ints) -> Any:
    return compute.take(strings, arrow_of(places), boundscheck=False, memory_pool=MEMORY)


def pack(strings: Sequence[str]) -> Any:
    """An Arrow array. Raises ValueError if they are no valid text, or too much for one array."""
    whole = "".join(strings)
    letters = whole.encode()
    if len(letters) >> 31:
        raise ValueError
    sizes = map(len, strings if len(letters) == len(whole) else map(str.encode, strings))
    edges = np.zeros(len(strings) + 1, np.int32)
    np.cumsum(np.fromiter(sizes, np.int32, len(strings)), out=edges[1:])
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(letters)]
    return pa.Array.from_buffers(pa.string(), len(strings), buffers)


def numerals(integers: Ints) -> TextColumn:
    def written(some: Ints) -> Any:
        return compute.cast(arrow_of(some), pa.string(), memory_pool=MEMORY)

    low, high = int(integers.min()), int(integers.max())
    if high - low < len(integers) // 4:
        return TextColumn(integers - low, PackedPool(written(np.arange(low, high + 1))))
    blocks = (integers[rows] for rows in parallel.stretches(len(integers), 1 << 16))
    return PackedText(pa.chunked_array(list(parallel.each(written, blocks)), pa.string()))


def columns_of(cells: Any, count: int) -> list[TextColumn]:
    """Each chunk of `cells` has some rows of so many columns, one column after another.

    Columns that hold the same few strings, as a survey's answers do, share their pool.
    """
    chunks = compute.dictionary_encode(cells, memory_pool=MEMORY).chunks
    strings = texts(chunks[-1].dictionary.to_pylist())
    codes = np.hstack([numbers_of(c.indices, np.int32).reshape(count, -1) for c in chunks])
    pairs = factorize((codes + np.arange(count)[:, None] * len(strings)).ravel())
    places, distinct = pairs.codes.reshape(codes.shape), codes.ravel().take(pairs.first)
    starts = places.min(axis=1)
    pool = cache(lambda some: Pool(strings.take(np.frombuffer(some, np.int32))))
    pools = [pool(distinct[a:b].tobytes()) for a, b in pairwise([*starts.tolist(), len(distinct)])]
    return list(map(TextColumn, (places - starts[:, None]).astype(np.int32), pools))


class PackedPool(Pool):
    """Its strings become Python's only when something needs them so."""

    def __init__(self, packed: Any) -> None:
        self.packed, self.in_order = packed, False

    @cached_property
    def strings(self) -> Texts:  # type: ignore[override]
        return texts(self.packed.to_pylist())

    def __len__(self) -> int:
        return len(self.packed)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(parts_of(self.packed)[0]).view(np.uint32)

    @cached_property
    def is_empty(self) -> Bools:
        return np.equal(self.lengths, 0)

    def at(self, places: Ints) -> Texts:
        if "strings" in vars(self) or places.ndim != 1 or len(places) > len(self) // 100:
            return super().at(places)
        return texts(taken(self.packed, places).to_pylist())

    def merged(self, pools: Sequence[Pool]) -> Pool:
        if "strings" not in vars(self):
            with suppress(ValueError, pa.ArrowCapacityError):
                return PackedPool(pa.concat_arrays([pool.packed for pool in pools], MEMORY))
        return super().merged(pools)

    def among(self, places: Ints) -> tuple[Ints, Pool]:
        with suppress(pa.ArrowCapacityError, pa.ArrowInvalid):
            column = PackedText(pa.chunked_array([taken(self.packed, places)]))
            return column.places, column.pool
        return super().among(places)

    def joined(self, chosen: Bools) -> str:
        some = self.packed if chosen.all() else taken(self.packed, np.flatnonzero(chosen))
        ended = compute.binary_replace_slice(some, 1 << 30, 1 << 30, "\0", memory_pool=MEMORY)
        return str(parts_of(ended)[1].data, "utf-8", "replace")

    def padded(self) -> Array:
        width = int(self.lengths.max()) + 8 & -8
        edges, letters = parts_of(self.packed)
        table = sliding_window_view(np.pad(letters, (0, width)), width)[edges[:-1]]
        table *= (np.arange(width) < np.arange(width)[:, None]).take(self.lengths, axis=0)
        return np.asarray(table.view(f"S{width}")[:, 0])


def _seldom_repeat(cells: Any) -> bool:
    """To look for repeats among them would take longer than it saves."""
    openings = (cells.slice(0, size) for size in (_FEW, len(cells) // 8))
    return all(len(compute.unique(o, memory_pool=MEMORY)) > 0.9 * len(o) for o in openings)


class PackedText(TextColumn):
    """`places` and `pool` are found when they are first needed."""

    def __init__(self, cells: Any) -> None:
        """`cells` is a chunked array of strings."""
        self._cells = cells

    @cached_property
    def _coded(self) -> tuple[Ints, Pool]:
        cells = self._cells.cast(pa.large_string()) if self._cells.nbytes >> 31 else self._cells
        if cells.type == pa.string() and len(cells) > 8 * _FEW and _seldom_repeat(cells):
            whole = pa.concat_arrays(cells.chunks, MEMORY)
            return frozen(np.arange(len(whole), dtype=np.int32)), PackedPool(whole)
        chunks = compute.dictionary_encode(cells, memory_pool=MEMORY).chunks
        places = [np.empty(0, np.int32), *(numbers_of(c.indices, np.int32) for c in chunks)]
        strings = chunks[-1].dictionary if chunks else pack([])
        pool = PackedPool(strings) if strings.type == pa.string() else Pool(strings.to_pylist())
        return frozen(np.concatenate(places)), pool

    @cached_property
    def places(self) -> Ints:  # type: ignore[override]
        return self._coded[0]

    @cached_property
    def pool(self) -> Pool:  # type: ignore[override]
        return self._coded[1]

    @property
    def _is_coded(self) -> bool:
        return "_coded" in vars(self)

    def __len__(self) -> int:
        return len(self._cells)

    def packed(self, rows: Rows) -> Any:
        if self._is_coded or not isinstance(rows, slice):
            return super().packed(rows)
        part = range(len(self))[rows]
        chunks = self._cells.slice(part.start, len(part)).chunks
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays([pack([]), *chunks], MEMORY)

    @property
    def is_pooled(self) -> bool:
        return self._is_coded

    @cached_property
    def has_missing(self) -> bool:
        return any((edges[1:] == edges[:-1]).any() for edges, _ in self._parts())

    def _parts(self) -> Iterator[tuple[Ints, Array]]:
        return (parts_of(chunk) for chunk in self._cells.chunks if len(chunk))

    @cached_property
    def longest(self) -> int:
        return max((int(np.diff(edges).max()) for edges, _ in self._parts()), default=0)

    def is_missing(self, rows: Rows = ALL) -> Bools:
        part = self.take(rows)
        if isinstance(part, PackedText) and not part._is_coded:
            return np.concatenate([np.empty(0, bool), *(e[1:] == e[:-1] for e, _ in part._parts())])
        return super().is_missing(rows)

    def values(self, rows: Rows = ALL) -> Texts:
        if not self._is_coded and isinstance(rows, slice) and len(range(len(self))[rows]) < _FEW:
            if rows.step:
                return texts([self._cells[row].as_py() for row in range(len(self))[rows]])
            return texts(self.packed(rows).to_pylist())
        return super().values(rows)

    def take(self, rows: Rows) -> TextColumn:
        if self._is_coded or not isinstance(rows, slice) or rows.step:
            return super().take(rows)
        part = range(len(self))[rows]
        if len(part) == len(self):
            return self
        return PackedText(self._cells.slice(part.start, len(part)))

    def stripped(self, *, leading: bool = True) -> TextColumn:
        if not (self._may_end_with_blank or (leading and self.may_hold(" "))):
            return self
        trim = compute.ascii_trim if leading else compute.ascii_rtrim
        return PackedText(trim(self._cells, " ", memory_pool=MEMORY))

    @cached_property
    def _may_end_with_blank(self) -> bool:
        ends = (letters.take(edges[1:] - 1) for edges, letters in self._parts() if len(letters))
        return any((last == ord(" ")).any() for last in ends)

    def may_hold(self, letter: str) -> bool:
        return any((letters == ord(letter)).any() for _, letters in self._parts())
