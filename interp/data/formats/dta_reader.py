"""Reads Stata's .dta files, formats 102 to 119, in either byte order."""

import mmap
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from pathlib import Path
from struct import Struct
from typing import Any, Literal

import numpy as np

from interp import parallel
from interp.arrays import Array
from interp.data import missing
from interp.data.columns import Column, NumberColumn, TextColumn
from interp.data.dataset import Dataset, ValueLabels, Variable
from interp.data.formats.distinct import distinct_cells, is_ascii, pool_of, until_zero
from interp.data.formats.dta_layout import (
    CODE_OF_STORAGE,
    DATASET,
    FIRST_MISSING,
    STORAGE_OF_CODE,
    STRL,
    WIDTHS,
)
from interp.data.storage import DTYPES, RANGES, encode
from interp.data.strings import Pool
from interp.syntax.encoding import detect, known
from interp.syntax.errors import CommandError

_IMPORTS = {".csv": "delimited", ".sav": "spss", ".xls": "excel", ".xlsx": "excel"}
_BLOCK_BYTES = _JUDGED_BYTES = 1 << 20


class _DamagedError(Exception):
    pass


class _Cursor:
    def __init__(self, content: mmap.mmap) -> None:
        self.content = content
        self.at = 0
        self.order: Literal["little", "big"] = "little"

    @property
    def left(self) -> int:
        return len(self.content) - self.at

    def skip(self, size: int) -> None:
        if size > self.left:
            raise _DamagedError
        self.at += size

    def take(self, size: int) -> bytes:
        self.skip(size)
        return self.content[self.at - size : self.at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), self.order)

    def dtype(self, kind: str) -> np.dtype[Any]:
        return np.dtype(kind).newbyteorder("<" if self.order == "little" else ">")

    def numbers(self, kind: str, count: int) -> list[int]:
        dtype = self.dtype(kind)
        return list(np.frombuffer(self.take(dtype.itemsize * count), dtype).tolist())

    def text(self, size: int) -> bytes:
        return self.take(size).partition(b"\0")[0]

    def texts(self, size: int, count: int) -> list[bytes]:
        block = self.take(size * count)
        return [block[i * size : (i + 1) * size].partition(b"\0")[0] for i in range(count)]

    def found(self, tag: str) -> bool:
        here = self.content[self.at : self.at + len(tag)] == tag.encode()
        self.at += len(tag) * here
        return here

    def expect(self, tag: str) -> None:
        if not self.found(tag):
            raise _DamagedError


@dataclass
class _File:
    """The parts of a file, with text still as bytes: the encoding is judged on all of it."""

    release: int
    rows: int
    label: bytes
    timestamp: bytes
    types: list[int] = field(default_factory=list)
    names: list[bytes] = field(default_factory=list)
    sort: list[int] = field(default_factory=list)
    formats: list[bytes] = field(default_factory=list)
    set_names: list[bytes] = field(default_factory=list)
    labels: list[bytes] = field(default_factory=list)
    characteristics: list[tuple[bytes, bytes, bytes]] = field(default_factory=list)
    cells: list[Array] = field(default_factory=list)
    strls: dict[tuple[int, int], bytes] = field(default_factory=dict)
    label_sets: dict[bytes, dict[int, bytes]] = field(default_factory=dict)


def read_dta(path: Path, encoding: str | None = None) -> Dataset:
    try:
        with path.open("rb") as stream:
            if not path.stat().st_size:
                raise _DamagedError
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
                cursor = _Cursor(content)
                file = _tagged(cursor) if cursor.found("<stata_dta>") else _untagged(cursor)
        return _dataset(file, cursor, encoding, str(path))
    except _DamagedError:
        hint = "it is cut short, damaged, or another kind of file"
        if kind := _IMPORTS.get(path.suffix.lower()):
            hint = f"Stata reads such a file with import {kind}"
        raise CommandError(f"file {path.name} not Stata format", 610, hint=hint) from None


def _tagged(cursor: _Cursor) -> _File:
    cursor.expect("<header><release>")
    release = next((r for r in (117, 118, 119) if cursor.found(str(r))), 0)
    cursor.expect("</release><byteorder>")
    if not release:
        raise _DamagedError
    widths = WIDTHS[release]
    cursor.order = "big" if cursor.take(3) == b"MSF" else "little"
    cursor.expect("</byteorder><K>")
    count = cursor.number(widths.variable_count)
    cursor.expect("</K><N>")
    rows = cursor.number(4 if release == 117 else 8)
    cursor.expect("</N><label>")
    label = cursor.text(cursor.number(1 if release == 117 else 2))
    cursor.expect("</label><timestamp>")
    file = _File(release, rows, label, cursor.text(cursor.number(1)))
    cursor.expect("</timestamp></header><map>")
    cursor.skip(14 * 8)
    cursor.expect("</map><variable_types>")
    file.types = cursor.numbers("u2", count)
    cursor.expect("</variable_types><varnames>")
    file.names = cursor.texts(widths.name, count)
    cursor.expect("</varnames><sortlist>")
    file.sort = cursor.numbers(f"u{widths.variable_count}", count + 1)
    cursor.expect("</sortlist><formats>")
    file.formats = cursor.texts(widths.format, count)
    cursor.expect("</formats><value_label_names>")
    file.set_names = cursor.texts(widths.name, count)
    cursor.expect("</value_label_names><variable_labels>")
    file.labels = cursor.texts(widths.label, count)
    cursor.expect("</variable_labels><characteristics>")
    while cursor.found("<ch>"):
        _characteristic(cursor, file, cursor.number(4))
        cursor.expect("</ch>")
    cursor.expect("</characteristics><data>")
    file.cells = _cells(cursor, file)
    cursor.expect("</data><strls>")
    head = Struct(f"{'<' if cursor.order == 'little' else '>'}I{'I' if release == 117 else 'Q'}BI")
    while cursor.found("GSO"):
        variable, row, kind, size = head.unpack(cursor.take(head.size))
        content = cursor.take(size)
        file.strls[variable, row] = content.removesuffix(b"\0") if kind == 130 else content
    cursor.expect("</strls><value_labels>")
    while cursor.found("<lbl>"):
        _label_set(cursor, file)
        cursor.expect("</lbl>")
    cursor.expect("</value_labels>")
    return file


def _untagged(cursor: _Cursor) -> _File:
    release, order, kind, _ = cursor.take(4)
    if release not in WIDTHS or release > 115 or order > 2 or kind != 1:
        raise _DamagedError
    widths = WIDTHS[release]
    cursor.order = "big" if order == 1 else "little"
    count = cursor.number(2)
    rows = cursor.number(2 if release == 102 else 4)
    file = _File(release, rows, cursor.text(widths.label), cursor.text(18 * (release > 104)))
    file.types = [_modern_type(code, release) for code in cursor.take(count)]
    file.names = cursor.texts(widths.name, count)
    file.sort = cursor.numbers("u2", count + 1)
    file.formats = cursor.texts(widths.format, count)
    file.set_names = cursor.texts(widths.name, count)
    file.labels = cursor.texts(widths.label, count)
    while release > 104:
        kind, size = cursor.number(1), cursor.number(4 if release > 108 else 2)
        if not kind:
            break
        _characteristic(cursor, file, size)
    file.cells = _cells(cursor, file)
    while cursor.left:
        if release >= 108:
            _label_set(cursor, file)
        else:
            size, name = cursor.number(2), cursor.text(10)
            values = cursor.numbers("i2", size)
            file.label_sets[name] = dict(zip(values, cursor.texts(8, size), strict=True))
    return file


def _modern_type(code: int, release: int) -> int:
    numeric = dict(zip(range(251, 256) if release > 110 else b"bilfd", DTYPES, strict=True))
    if code in numeric:
        return CODE_OF_STORAGE[numeric[code]]
    return code if release > 110 else code - 127


def _characteristic(cursor: _Cursor, file: _File, size: int) -> None:
    width = WIDTHS[file.release].name
    if size < 2 * width:
        cursor.skip(size)
    else:
        owner, name = cursor.texts(width, 2)
        file.characteristics.append((owner, name, cursor.text(size - 2 * width)))


def _label_set(cursor: _Cursor, file: _File) -> None:
    cursor.skip(4)
    name = cursor.text(WIDTHS[file.release].name)
    cursor.skip(3)
    count, size = cursor.number(4), cursor.number(4)
    starts, values = cursor.numbers("u4", count), cursor.numbers("i4", count)
    text = cursor.take(size) + b"\0"
    labels = (text[start : text.find(b"\0", start)] for start in starts)
    file.label_sets[name] = dict(zip(values, labels, strict=True))


def _cells(cursor: _Cursor, file: _File) -> list[Array]:
    """Each variable's raw values, copied out of the records a block at a time."""
    if any(
        not (0 < code <= 2045 or code == STRL or code in STORAGE_OF_CODE) for code in file.types
    ):
        raise _DamagedError
    kinds = [
        DTYPES[STORAGE_OF_CODE[code]].str if code > STRL else "u8" if code == STRL else f"S{code}"
        for code in file.types
    ]
    record = np.dtype([(f"v{place}", cursor.dtype(kind)) for place, kind in enumerate(kinds)])
    start = cursor.at
    # This refuses a header that claims more rows than the file holds, before memory is taken.
    cursor.skip(record.itemsize * file.rows)
    columns = [np.empty(file.rows, kind) for kind in kinds]
    if not columns:
        return columns
    block_rows = max(_BLOCK_BYTES // record.itemsize, 4096)

    def copy(rows: slice) -> None:
        offset = start + rows.start * record.itemsize
        block = np.frombuffer(cursor.content, record, rows.stop - rows.start, offset)
        for place, column in enumerate(columns):
            column[rows] = block[f"v{place}"]
        if hasattr(mmap, "MADV_DONTNEED"):
            # Else the whole file would count as our memory, beside the columns.
            inside = offset % mmap.PAGESIZE
            cursor.content.madvise(mmap.MADV_DONTNEED, offset - inside, block.nbytes + inside)

    parallel.run(copy, parallel.stretches(file.rows, block_rows))
    return columns


def _numbers(cells: Array, storage: str, release: int) -> NumberColumn:
    if storage in FIRST_MISSING:
        if len(cells) and not float(cells.max()) < (1e38 if release > 105 else -np.inf):
            first, step = FIRST_MISSING[storage]
            bits = cells.view(f"i{cells.itemsize}")
            gaps = np.flatnonzero((bits >= first) | np.isnan(cells))
            tags = (bits[gaps] - first) // step
            cells[gaps] = missing.BY_TAG[np.where((tags >= 0) & (tags < 27), tags, 0)]
            if release <= 105 and storage == "double":
                cells[cells == 2.0**333] = np.nan
        if float(np.fmin.reduce(cells, initial=0)) < RANGES[storage][0]:
            cells[cells < RANGES[storage][0]] = np.nan
        return NumberColumn(cells)
    if release >= 113:
        return NumberColumn(cells)
    # Old formats have one missing code, so their highest values need the next wider type.
    values = np.where(cells == np.iinfo(cells.dtype).max, np.nan, cells)
    if (values > RANGES[storage][1]).any():
        storage = {"byte": "int", "int": "long", "long": "double"}[storage]
    return NumberColumn(encode(values, storage))


def _strings(cells: Array, file: _File, cursor: _Cursor) -> tuple[Array, Array | list[bytes]]:
    """Codes, and the distinct values that they stand for."""
    distinct, codes = distinct_cells(cells)
    if cells.dtype.kind == "S":
        return codes, until_zero(distinct)
    bits = 8 * WIDTHS[file.release].strl_variable
    keys = [
        divmod(key, 1 << bits)[::-1] if cursor.order == "little" else divmod(key, 1 << 64 - bits)
        for key in distinct.tolist()
    ]
    return codes, [file.strls.get((key[0], key[1]), b"") for key in keys]


def _encoding(file: _File, columns: list[Array | list[bytes]], encoding: str | None) -> str:
    if encoding is None:
        labels = (label for labels in file.label_sets.values() for label in labels.values())
        notes = (text for _, _, text in file.characteristics)
        lists = (c if isinstance(c, list) else [] if is_ascii(c) else c.tolist() for c in columns)
        everything = chain([file.label], file.names, file.labels, labels, notes)
        foreign = bytearray()
        for text in filterfalse(bytes.isascii, chain(everything, chain.from_iterable(lists))):
            foreign += text + b"\n"
            if len(foreign) > _JUDGED_BYTES:
                break
        encoding = detect(bytes(foreign[:-1])) if foreign else "ascii"
    known(encoding)
    return encoding


def _dataset(file: _File, cursor: _Cursor, encoding: str | None, path: str) -> Dataset:
    strings = {
        place: _strings(cells, file, cursor)
        for place, cells in enumerate(file.cells)
        if file.types[place] <= STRL
    }
    codec = _encoding(file, [values for _, values in strings.values()], encoding)

    def text(raw: bytes) -> str:
        return raw.decode(codec, "replace")

    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    for owner, name, content in file.characteristics:
        attributes[text(owner)][text(name)] = text(content)

    def column(place: int) -> Column:
        if place in strings:
            codes, values = strings[place]
            pool = (
                Pool(list(map(text, values))) if isinstance(values, list) else pool_of(values, text)
            )
            return TextColumn(codes.astype(np.int32), pool)
        return _numbers(file.cells[place], STORAGE_OF_CODE[file.types[place]], file.release)

    names = [text(name) for name in file.names]
    if len(set(names)) < len(names) or not all(names) or min("".join(names), default=" ") < " ":
        raise _DamagedError
    each = parallel.each if file.rows > parallel.BLOCK_ROWS else map
    variables = {}
    for place, values in enumerate(each(column, range(len(names)))):
        width = file.types[place] if file.types[place] < STRL else 0
        variables[names[place]] = Variable(
            names[place],
            values,
            label=text(file.labels[place]),
            format=text(file.formats[place]),
            # Text in an older encoding may need more bytes in UTF-8.
            width=max(width, values.longest) if width and isinstance(values, TextColumn) else 0,
            label_set=text(file.set_names[place]),
            attributes=attributes.get(names[place], {}),
        )
    sort = file.sort[: [*file.sort, 0].index(0)]
    return Dataset(
        variables,
        file.rows,
        label=text(file.label),
        label_sets={text(n): _value_labels(labels, text) for n, labels in file.label_sets.items()},
        attributes=attributes.get(DATASET, {}),
        sorted_by=tuple(names[number - 1] for number in sort if number <= len(names)),
        path=path,
        timestamp=text(file.timestamp).strip(),
    )


def _value_labels(labels: dict[int, bytes], text: Callable[[bytes], str]) -> ValueLabels:
    first = int(RANGES["long"][1]) + 1
    return {
        float(value) if value < first else missing.NAMES[value - first]: text(label)
        for value, label in labels.items()
    }
