"""The strings that text columns point into, sorted only when something needs their order."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count, repeat
from typing import Any

import numpy as np

from interp.arrays import Array, Bools, Ints, Texts, texts
from interp.numbering import ranked

# With fewer strings than this, or longer ones in bytes, Python's own sort is the quicker.
_MANY, _LONG = 5000, 64


class Pool:
    """Strings in any order, perhaps with repeats. Columns that share it share what it finds out."""

    def __init__(self, strings: Any, *, in_order: bool = False) -> None:
        """`in_order` says that they are sorted and distinct."""
        is_array = isinstance(strings, np.ndarray) and strings.dtype == object
        self.strings: Texts = strings if is_array else texts(strings)
        self.in_order = in_order

    def __len__(self) -> int:
        return len(self.strings)

    def at(self, places: Ints) -> Texts:
        return self.strings.take(places, mode="wrap")

    def merged(self, pools: "Sequence[Pool]") -> "Pool":
        """The strings of these pools, one after another, in the form that this one has them."""
        return Pool(np.concatenate([pool.strings for pool in pools]))

    def among(self, places: Ints) -> "tuple[Ints, Pool]":
        """New places for these, in a pool of only their distinct strings."""
        return pooled(self.at(places).tolist())

    @property
    def has_both_forms(self) -> bool:
        return self.is_packed and "strings" in vars(self)

    def joined(self, chosen: Bools) -> str:
        """Some of the strings, with a NUL after each."""
        return "\0".join([*self.strings[chosen].tolist(), ""])

    @cached_property
    def lengths(self) -> Ints:
        """In bytes of UTF-8."""
        strings = self.strings.tolist()
        if not all(map(str.isascii, strings)):
            strings = [text.encode(errors="replace") for text in strings]
        return np.fromiter(map(len, strings), np.uint32, len(strings))

    @cached_property
    def packed(self) -> Any:
        """As an Arrow array."""
        from interp.data.formats.packed import pack

        return pack(self.strings.tolist())

    @cached_property
    def is_empty(self) -> Bools:
        return np.equal(self.strings, "")

    @property
    def is_packed(self) -> bool:
        return "packed" in vars(self)

    @property
    def is_ranked(self) -> bool:
        return "ranking" in vars(self) or "_by_bytes" in vars(self)

    @cached_property
    def is_distinct(self) -> bool:
        distinct = self.ranking[1] if self.is_ranked else None
        return self.in_order or len(self) == len(
            set(self.strings) if distinct is None else distinct
        )

    @cached_property
    def ranking(self) -> tuple[Ints, Texts]:
        """The place of each string among the sorted distinct ones, and those."""
        if self.sorts_as_bytes:
            return self._by_bytes[0], self.strings.take(self._by_bytes[1])
        strings = self.strings.tolist()
        levels = sorted(set(strings))
        return _places(strings, levels), texts(levels)

    @property
    def ranks(self) -> Ints:
        """The first of those, which may need no Python strings."""
        is_quicker = "ranking" not in vars(self) and self.sorts_as_bytes
        return self._by_bytes[0] if is_quicker else self.ranking[0]

    @property
    def sorts_as_bytes(self) -> bool:
        return len(self) >= _MANY and int(self.lengths.max()) <= _LONG

    @cached_property
    def _by_bytes(self) -> tuple[Ints, Ints]:
        return self.ranked_as(self.padded())

    def ranked_as(self, *spellings: Array) -> tuple[Ints, Ints]:
        """The ranks by some arrays like `padded`, and the first string of each rank."""
        top = np.uint64(1 << 63)
        words = (cells.view(">u8").reshape(len(self), -1).T ^ top for cells in spellings)
        # The length tells a string that ends in NUL from the same one without.
        ranks, first = ranked(
            [*(key for each in words for key in each.view(np.int64)), self.lengths]
        )
        return ranks.astype(np.int32), first

    def padded(self) -> Array:
        """As bytes, filled up with zeros to whole words."""
        strings, longest = self.strings.tolist(), int(self.lengths.max())
        try:
            return np.array(strings, f"S{longest + 8 & -8}")
        except UnicodeEncodeError:
            # UTF-8 sorts as its characters do.
            encoded = [text.encode(errors="surrogatepass") for text in strings]
            return np.array(encoded, f"S{max(map(len, encoded)) + 8 & -8}")


class FixedPool(Pool):
    """ASCII in fields of one width, as files hold it. It is decoded only when that is needed."""

    def __init__(self, cells: Array, lengths: Ints) -> None:
        self._cells, self.lengths, self.in_order = cells, lengths, False

    def __len__(self) -> int:
        return len(self._cells)

    @cached_property
    def strings(self) -> Texts:  # type: ignore[override]
        return np.fromiter(map(bytes.decode, self._cells.tolist()), object, len(self))

    @cached_property
    def is_empty(self) -> Bools:
        return np.equal(self.lengths, 0)

    def padded(self) -> Array:
        return self._cells.astype(f"S{self._cells.itemsize + 7 & -8}")


def _places(strings: Sequence[str], distinct: Sequence[str]) -> Ints:
    place_of = {text: place for place, text in enumerate(distinct)}
    return np.fromiter(map(place_of.__getitem__, strings), np.int32, len(strings))


def identities(first: Pool, second: Pool) -> tuple[Ints, Ints]:
    """Numbers for the strings of two pools, equal across the pools just where the strings are.

    The empty string has 0.
    """
    if len(first) > len(second):
        theirs, ours = identities(second, first)
        return ours, theirs
    if first is second and first.is_ranked:
        ranks = first.ranking[0] + int(not first.is_empty.any())
        return ranks, ranks
    known = {"": 0}
    numbers = map(known.setdefault, first.strings.tolist(), count(1))
    ours = np.fromiter(numbers, np.int32, len(first))
    if first is second:
        return ours, ours
    # Only a string of a length that both pools have can be in both.
    places = np.flatnonzero(np.isin(second.lengths, np.append(first.lengths, np.uint32(0))))
    theirs = np.full(len(second), -1, np.int32)
    if len(places):
        theirs[places] = list(map(known.get, second.strings.take(places).tolist(), repeat(-1)))
    return ours, theirs


def pooled(strings: Sequence[str]) -> tuple[Ints, Pool]:
    """A pool of the strings, and the place of each. Repeats are merged if they are common."""
    opening = strings[: _MANY + len(strings) // 8]
    if len(set(opening)) > 0.9 * len(opening):
        return np.arange(len(strings), dtype=np.int32), Pool(strings)
    distinct = list(dict.fromkeys(strings))
    return _places(strings, distinct), Pool(distinct)


def cut(text: str, width: int) -> str:
    """The whole characters that fit in so many bytes."""
    if text.isascii():
        return text[:width]
    return text.encode(errors="replace")[:width].decode(errors="ignore")
