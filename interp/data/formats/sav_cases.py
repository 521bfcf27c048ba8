"""Packs and unpacks the cases of a system file. A case is a row of 8-byte words."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from interp import parallel
from interp.arrays import Array, Bools, Ints
from interp.data.formats.sav_layout import BIAS, BLANK_WORD, BLANKS, END, NO_VALUE, RAW, SYSMIS

# A block should fit the processor's cache.
_BLOCK_WORDS = 1 << 17
# Of ruling out false calls for raw words, before the few that are left are seen to one by one.
_ROUNDS = 2


def _raw_counts(commands: Array) -> Array:
    """How many of the 8 codes in each word call for a word that follows."""
    return np.asarray(np.bitwise_count((commands.view(np.uint8) == RAW).view(np.uint64)))


def inflated(content: memoryview, start: int, order: str) -> memoryview:
    """The blocks of a .zsav file, which hold what a compressed .sav file would."""
    _, trailer, _ = struct.unpack_from(f"{order}3q", content, start)
    count = struct.unpack_from(f"{order}i", content, trailer + 20)[0]
    blocks = []
    for number in range(count):
        _, at, size, packed = struct.unpack_from(
            f"{order}2q2i", content, trailer + 24 + 24 * number
        )
        blocks.append(zlib.decompressobj().decompress(content[at : at + packed], max(size, 1)))
    return memoryview(b"".join(blocks))


def unpacked(words: Array, bias: float, order: str) -> Iterator[Array]:
    """The words that compressed ones stand for, in blocks. Raises ValueError if cut short."""
    numbers = np.arange(256) - bias
    numbers[NO_VALUE] = SYSMIS
    table = numbers.astype(f"{order}f8").view(np.uint64)
    table[BLANKS] = BLANK_WORD

    def expanded(part: tuple[Array, Array, Bools]) -> Array:
        codes, window, is_command = part
        block, is_raw = table.take(codes, mode="wrap"), codes == RAW
        count, raw = np.count_nonzero(is_raw), window[~is_command[: len(window)]]
        if len(raw) < count:
            raise ValueError
        block[is_raw] = raw[:count]
        return block

    return parallel.each(expanded, _windows(words))


def _windows(words: Array) -> Iterator[tuple[Array, Array, Bools]]:
    """Stretches of whole commands: their codes, their words, and which of those hold the codes."""
    stop = -1
    while len(words) and stop < 0:
        is_command = _commands(words[:_BLOCK_WORDS])
        window, words = words[: len(is_command)], words[len(is_command) :]
        codes = window.compress(is_command[: len(window)]).view(np.uint8)
        if (stop := codes.tobytes().find(END)) >= 0:
            codes = codes[:stop]
        yield codes if codes.all() else codes[codes > 0], window, is_command


def _commands(words: Array) -> Bools:
    """Which words hold codes, up to the last word that those call for. The first one does.

    A word that looks like a call for raw words is one, unless an earlier call takes it as raw.
    """
    counts = _raw_counts(words)
    places = np.flatnonzero(counts > 0)
    ends = places + counts.take(places)
    for _ in range(_ROUNDS):
        doubted = _within_reach(places, ends)
        # The first in each run of doubted words lies behind a true call.
        kept = np.append(True, doubted[1:] <= doubted[:-1])[: len(places)]
        places, ends = places[kept], ends[kept]
    doubted, kept, reach = _within_reach(places, ends), np.ones(len(places), bool), -1
    rest = np.flatnonzero(doubted | np.roll(doubted, -1))
    for n, place, end in zip(*(x.tolist() for x in (rest, places[rest], ends[rest])), strict=True):
        if place > reach:
            reach = end
        else:
            kept[n] = False
    places, ends = places[kept], ends[kept]
    turns = np.zeros(max(len(words), ends.max(initial=0) + 1) + 1, bool)
    turns[0] = turns[places + 1] = turns[ends + 1] = True
    return np.logical_xor.accumulate(turns[:-1])


def _within_reach(places: Ints, ends: Ints) -> Bools:
    """Which calls stand among the words that an earlier one would take."""
    return np.append(False, places[1:] <= np.maximum.accumulate(ends[:-1]))[: len(places)]


def plain(words: Array) -> Iterator[Array]:
    return (words[part] for part in parallel.stretches(len(words), _BLOCK_WORDS))


def packed(cases: Array, is_number: Bools) -> bytes:
    """Little-endian words, compressed. `is_number` tells the slots of numbers from strings'."""
    numbers = cases.view("<f8")
    small = np.where((numbers > -BIAS) & (numbers < END - BIAS), numbers + BIAS, 0).astype(np.uint8)
    is_small = is_number & (small > 0) & (small - float(BIAS) == numbers)
    codes = np.where(is_small, small, np.uint8(RAW))
    codes[is_number & (numbers == SYSMIS)] = NO_VALUE
    codes[~is_number & (cases == BLANK_WORD)] = BLANKS
    commands = np.append(codes, np.zeros(-codes.size % 8, np.uint8)).view(np.uint64)
    steps = _raw_counts(commands).astype(np.intp) + 1
    is_raw = np.ones(steps.sum(), bool)
    is_raw[np.cumsum(steps) - steps] = False
    words = np.empty(len(is_raw), np.uint64)
    words[~is_raw], words[is_raw] = commands, cases[codes == RAW]
    return words.tobytes()
