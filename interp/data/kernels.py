"""String functions on Arrow arrays, for columns too long to go through Python string by string.

Each takes a block of strings, and constants or arrays of numbers. It gives None for what it does
not cover, such as the case of letters outside ASCII, and the plain function steps in.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from interp.arrays import Array, Floats, Ints, halves_up, places_of
from interp.data.formats.batches import Batch
from interp.data.formats.numerals import Unread, table_of
from interp.data.formats.packed import (
    MEMORY,
    PackedPool,
    arrow_of,
    numbers_of,
    pack,
    parts_of,
    taken,
)
from interp.numbering import distinct

# Patterns that mean the same to Arrow's engine as to ours, on single lines.
_COMMON_PATTERN = re.compile(r"(?:[^\\{(]|\((?![?*])|\{\d+,?\d*\}|\\[^\w\s]|\\[dw])*", re.ASCII)
# The highest digit in each place of a time, and the seconds that each of those places counts.
_LATEST, _MIDNIGHT = " 29:59:59", "00:00:00"
_DAY = 86_400
# The bit that makes an ASCII letter lower case.
_LOWER = 32
_DIGIT_SECONDS = np.array([36_000.0, 3600, 600, 60, 10, 1])
_COMPARISONS = {
    "==": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}


def _call(name: str, *arguments: Any, **options: Any) -> Any:
    return getattr(compute, name)(*arguments, **options, memory_pool=MEMORY)


def _of_block(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """For a kernel whose first argument varies, and whose other strings do not."""

    def checked(strings: Any, *others: Any) -> Any:
        varying = [isinstance(each, pa.Array) for each in (strings, *others)]
        return kernel(strings, *others) if varying[0] and not any(varying[1:]) else None

    return checked


def _either(strings: Any) -> Any:
    return pack([strings])[0] if isinstance(strings, str) else strings


def _truths(found: Any) -> Array:
    return numbers_of(_call("cast", found, pa.int8()), bool)


def _letters(strings: Any) -> Array:
    edges, letters = parts_of(strings)
    return letters[edges[0] :]


def _is_inner(letters: Array) -> Array:
    """Which bytes of UTF-8 carry on a letter that an earlier one began."""
    return np.asarray(letters.view(np.int8) < -64)


def _inner_bytes(strings: Any) -> Ints:
    return np.asarray(places_of(_is_inner(_letters(strings))) + parts_of(strings)[0][0])


def in_ascii(strings: Any) -> Any:
    """The strings, if they are all ASCII."""
    is_ascii = isinstance(strings, pa.Array) and _letters(strings).max(initial=0) < 128
    return strings if is_ascii else None


def compared(sign: str, first: Any, second: Any) -> Array:
    return _truths(_call(_COMPARISONS[sign], _either(first), _either(second)))


def joined(*parts: Any) -> Any:
    return _call("binary_join_element_wise", *map(_either, (*parts, "")))


def among(strings: Any, *others: Any) -> Array | None:
    if not isinstance(strings, pa.Array):
        return None
    return reduce(np.logical_or, (compared("==", strings, other) for other in others))


def chosen(condition: Any, these: Any, others: Any) -> Any:
    if not np.ndim(condition):
        return None
    return _call("if_else", arrow_of(condition != 0), _either(these), _either(others))


@_of_block
def lengths(strings: Any) -> Ints:
    """In bytes."""
    return np.diff(parts_of(strings)[0])


@_of_block
def letter_counts(strings: Any) -> Ints:
    return numbers_of(_call("utf8_length", strings), np.int32)


@_of_block
def reversed_letters(strings: Any) -> Any:
    return _call("utf8_reverse", strings)


@_of_block
def padded(strings: Any, side: str, width: Any, filler: str = " ") -> Any:
    """To a number of letters, on the left ("l") or on the right ("r")."""
    if np.ndim(width) or not 0 < width < 2**15 or len(filler) != 1:
        return None
    return _call(f"utf8_{side}pad", strings, int(width), filler)


@_of_block
def cased(strings: Any, case: str) -> Any:
    """Changes the letters of ASCII only."""
    return _call(f"ascii_{case}", strings)


@_of_block
def trimmed(strings: Any, side: str = "", blanks: str = " ") -> Any:
    """Without blanks on the left ("l"), on the right ("r") or on both sides."""
    return _call(f"{'ascii' if blanks.isascii() else 'utf8'}_{side}trim", strings, blanks)


@_of_block
def position(strings: Any, part: str) -> Ints | None:
    """In bytes from 1, and 0 if it is not there."""
    return numbers_of(_call("find_substring", strings, part), np.int32) + 1 if part else None


@_of_block
def letter_position(strings: Any, part: str) -> Ints | None:
    """The same in letters."""
    found: Ints | None = position(strings, part)
    if found is None or in_ascii(strings) is not None:
        return found
    starts, inner = parts_of(strings)[0][:-1], _inner_bytes(strings)
    return np.asarray(found - inner.searchsorted(starts + found) + inner.searchsorted(starts))


@_of_block
def last_position(strings: Any, part: str) -> Ints | None:
    """In letters."""
    from_end = letter_position(reversed_letters(strings), part[::-1])
    if from_end is None:
        return None
    return np.asarray((letter_counts(strings) - len(part) + 2 - from_end) * (from_end > 0))


@_of_block
def replaced(strings: Any, old: str, new: str, times: Any) -> Any:
    if not old or np.ndim(times) or times < 1:
        return None
    most = int(times) if times < 2**31 else None
    return _call("replace_substring", strings, old, new, max_replacements=most)


def split(strings: Any, separator: str) -> tuple[int, Callable[[int], PackedPool]]:
    """The most parts that a string has, and what gives each string's part at some place."""
    lists = _call("split_pattern", strings, separator)
    edges = numbers_of(lists.offsets, np.int32)
    parts = pa.concat_arrays([lists.values, pack([""])], MEMORY)

    def part(place: int) -> PackedPool:
        places = edges[:-1] + place
        return PackedPool(taken(parts, np.where(places < edges[1:], places, len(parts) - 1)))

    return int(np.diff(edges).max()), part


def _stretches(edges: Ints, first: Any, count: Any) -> Ints:
    starts = np.minimum(edges[:-1] + first, edges[1:])
    return np.array([starts, np.minimum(starts + count, edges[1:])], np.int32)


@_of_block
def sliced(strings: Any, first: Any, count: Any) -> Any:
    """So many letters from a place counted from 0, each of which may differ by row."""
    edges = parts_of(strings)[0]
    if in_ascii(strings) is not None:
        return _between(strings, *_stretches(edges, first, count))
    inner = _inner_bytes(strings)
    ends = _stretches(edges - inner.searchsorted(edges), first, count)
    # For each inner byte, how many letters have begun before it.
    begun = inner - np.arange(len(inner))
    return _between(strings, *(ends + begun.searchsorted(ends, "right")))


@_of_block
def sliced_bytes(strings: Any, first: Any, count: Any, drops: bool = False) -> Any:
    """The same in bytes. If that cuts a letter in two, it `drops` the parts or else gives None."""
    edges, letters = parts_of(strings)
    ends = _stretches(edges, first, count)
    while len(letters):
        is_cut = _is_inner(letters.take(ends, mode="clip")) & (ends < edges[1:])
        if not is_cut.any():
            break
        if not drops:
            return None
        ends += is_cut * np.array([[1], [-1]], np.int32)
    return _between(strings, ends[0], ends.max(axis=0))


def _words(strings: Any) -> tuple[Ints, Ints, Ints]:
    """Where the words start and end in the letters, and how many come before each edge."""
    edges, letters = parts_of(strings)[0], _letters(strings)
    is_letter, is_edge = np.zeros((2, len(letters) + 2), bool)
    is_letter[1:-1], is_edge[edges - edges[0]] = letters != ord(" "), True
    is_break = (is_letter[1:] != is_letter[:-1]) | is_edge[:-1]
    starts, ends = (places_of(is_break & on) + edges[0] for on in (is_letter[1:], is_letter[:-1]))
    return starts, ends, starts.searchsorted(edges)


@_of_block
def word_counts(strings: Any) -> Ints:
    return np.diff(_words(strings)[2])


@_of_block
def word(strings: Any, number: Any) -> Any:
    """Counted from 1, or from the end if negative."""
    starts, ends, before = _words(strings)
    places = np.trunc(number) + np.where(number > 0, before[:-1] - 1, before[1:])
    rows = places_of((places >= before[:-1]) & (places < before[1:]))
    bounds = np.tile(parts_of(strings)[0][:-1], (2, 1))
    bounds[:, rows] = [each.take(places.take(rows).astype(np.intp)) for each in (starts, ends)]
    return _between(strings, *bounds)


def _between(strings: Any, starts: Array, stops: Array) -> Any:
    """A stretch of each string, from places in all their letters."""
    # What is kept and what lies between become the strings of another array over the same letters.
    cuts = np.empty(2 * len(strings) + 1, np.int32)
    cuts[:-1:2], cuts[1::2], cuts[-1] = starts, stops, parts_of(strings)[0][-1]
    pieces = pa.Array.from_buffers(
        pa.string(), len(cuts) - 1, [None, pa.py_buffer(cuts), strings.buffers()[2]]
    )
    return taken(pieces, np.arange(0, len(pieces), 2))


def digits(whole: Array, width: int = 0, filler: str = " ") -> Any:
    """Whole numbers, or a dot for a missing one, filled on the left to a width."""
    gaps = np.isnan(whole)
    written = _call("cast", arrow_of(np.where(gaps, 0, whole).astype(np.int64)), pa.string())
    return _dotted(_call("ascii_lpad", written, width, filler) if width else written, gaps)


def decimals(values: Array, places: int) -> Any:
    """With halves rounded away from zero, or a dot for a missing one. None if any is too long."""
    scaled = np.abs(values) * 10.0**places
    if not 0 < places < 9 or (np.abs(values) >= 1e7).any():
        return None
    written = digits(halves_up(scaled), places + 1, "0")
    written = _call("binary_replace_slice", written, -places, -places, ".")
    signs = taken(pack(["", "-"]), (values < 0).view(np.int8))
    return _dotted(joined(signs, written), np.isnan(values))


def _dotted(written: Any, gaps: Array, dot: str = ".") -> Any:
    return _call("if_else", arrow_of(gaps), _either(dot), written) if gaps.any() else written


@_of_block
def matches(strings: Any, pattern: str) -> Array | None:
    """Whether a regular expression is found."""
    with suppress(pa.ArrowInvalid):
        if _is_common(strings, pattern):
            return _truths(_call("match_substring_regex", strings, pattern))
    return None


@_of_block
def substituted(strings: Any, pattern: str, new: str, only_first: bool) -> Any:
    """For a pattern that never matches nothing. `new` stands for itself."""
    # The engines differ on groups that repeat.
    if not _is_common(strings, pattern) or re.search(r"\)[*+{]", pattern):
        return None
    new = new.replace("\\", r"\\")
    if only_first:
        pattern, new = f"^(.*?)(?:{pattern})", rf"\1{new}"
    with suppress(pa.ArrowInvalid):
        return _call("replace_substring_regex", strings, pattern, new)
    return None


def _is_common(strings: Any, pattern: str) -> bool:
    if not _COMMON_PATTERN.fullmatch(pattern) or "[:" in pattern or ord("\n") in _letters(strings):
        return False
    # To Arrow only ASCII has digits and letters.
    return not re.search(r"\\[dw]", pattern) or in_ascii(strings) is not None


def _each(strings: Any, read: Callable[[str], float]) -> Floats:
    """Each distinct string is read once."""
    coded = _call("dictionary_encode", strings)
    values = np.fromiter(map(read, coded.dictionary.to_pylist()), np.float64)
    return values.take(numbers_of(coded.indices, np.int32))


@_of_block
def numbers(
    strings: Any, read: Callable[[str], float], mark: str = ".", implied: int = 0
) -> Floats:
    """`read` gets those that are no plain numerals, which have `implied` decimals if no `mark`."""
    unread, batch = Unread(), Batch(pa.RecordBatch.from_arrays([strings], ["cells"]), 1)
    values: Floats = table_of(batch, [0], unread, mark, {0: implied})[0]
    for rows, words in unread.values():
        values[rows] = _each(words, read)
    return values


@_of_block
def read_moments(
    strings: Any,
    read: Callable[[str], float],
    at_midnight: Callable[[str], float],
    second: int,
    mask: str = "",
) -> Floats | None:
    """Of strings that mostly end in a time such as ` 13:45:00`. One second counts `second`.

    A `mask` of "hm" or "hms" says which parts there are, and allows ` 1:45 pm` too.
    Each day is read once, with a time of 00:00:00. `read` gets the strings for which that fails.
    """
    edges, letters = parts_of(strings)
    form = _LATEST[: 3 * len(mask) or None]
    if len(letters) < len(form):
        return None
    ends, halves = edges[1:], np.zeros(len(strings), bool)

    def back(places: int) -> Array:
        return np.asarray(letters.take(ends - places, mode="clip"))

    if mask and (halves := back(1) | _LOWER == ord("m")).any():
        is_pm = back(2) | _LOWER == ord("p")
        halves &= (is_pm | (back(2) | _LOWER == ord("a"))) & (back(3) == ord(" "))
        ends = ends - 3 * halves
    gap, tens, *rest = (back(place) for place in range(len(form), 0, -1))
    is_short = (tens == ord(" ")) & bool(mask)
    figures = [np.where(is_short, 0, tens - ord("0"))]
    fits = (ends - edges[:-1] >= len(form)) & (is_short | (gap == ord(" ")) | (gap == ord("T")))
    fits &= figures[0] <= 2
    for letter, latest in zip(rest, form[2:], strict=True):
        figures += [letter - ord("0")] * latest.isdigit()
        fits &= figures[-1] <= int(latest) if latest.isdigit() else letter == ord(latest)
    if not fits.any():
        return None
    seconds = _DIGIT_SECONDS[: len(figures)] @ np.array(figures, np.float64)
    if halves.any():
        fits &= ~halves | (seconds < 13 * 3600)
        seconds = np.where(halves, seconds % (_DAY / 2) + _DAY / 2 * is_pm, seconds)
    midnight = _MIDNIGHT[: len(form) - 1]
    ends = np.where(fits, ends - len(midnight) + is_short, edges[:-1])
    days = _between(strings, edges[:-1], ends)
    values: Floats = _each(days, lambda day: at_midnight(day + midnight)) + seconds * second
    others = places_of(~fits | (seconds >= _DAY) | np.isnan(values))
    values[others] = _each(taken(strings, others), read)
    return values


def written_moments(seconds: Floats, midnight: Callable[[float], str], blank: str) -> Any:
    """Whole seconds as text that ends in the time. `midnight` writes the start of a day."""
    days, gaps = np.floor(seconds / _DAY), np.isnan(seconds)
    if gaps.all() or (np.floor(seconds) < seconds).any():
        return None
    levels, codes = distinct(np.fmax(days, np.nanmin(days)))
    written = list(map(midnight, levels.tolist()))
    if not all(text.endswith(_MIDNIGHT) for text in written):
        return None
    dates = taken(pack([text.removesuffix(_MIDNIGHT) for text in written]), codes)
    minutes, rest = np.divmod(np.fmax(seconds - days * _DAY, 0).astype(np.int32), 60)
    pairs = pack([f"{number:02}" for number in range(60)])
    hour, minute, second = (taken(pairs, each) for each in (*np.divmod(minutes, 60), rest))
    return _dotted(joined(dates, hour, ":", minute, ":", second), gaps, blank)
