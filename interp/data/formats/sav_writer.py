"""Writes SPSS's .sav files, in UTF-8."""

import re
import struct
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np

from interp import parallel
from interp.arrays import Array, Rows, starts_of
from interp.data import pack
from interp.data.columns import NumberColumn
from interp.data.dataset import Dataset, Variable
from interp.data.formats import sav_cases, sav_sets
from interp.data.formats import sav_layout as layout
from interp.data.formats.sav_convert import as_spss
from interp.data.strings import cut
from interp.syntax.errors import CommandError

_SHORT_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,7}")
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_ZLIB_BLOCK = 0x3FF000
_LINE = 80


def write_sav(
    data: Dataset, path: Path, compression: Literal["none", "bytes", "zlib"] = "bytes"
) -> list[str]:
    """Gives a remark on each thing that SPSS cannot hold as it is."""
    if not data.variables:
        raise CommandError("there are no variables to save", 111)
    data, remarks = as_spss(data)
    with path.open("wb") as stream:
        stream.write(_header(data, ("none", "bytes", "zlib").index(compression)))
        stream.writelines(_dictionary(data))
        blocks = _cases(data, compressed=compression != "none")
        if compression == "zlib":
            _write_deflated(stream, b"".join(blocks))
        else:
            stream.writelines(blocks)
    return remarks


def _bytes(text: str, size: int = 1 << 30) -> bytes:
    return cut(text, size).encode(errors="replace")


def _ints(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def _counted(content: bytes) -> bytes:
    return _ints(len(content)) + content


def _width(variable: Variable) -> int:
    return variable.width if variable.is_text else 0


def _slots(variable: Variable) -> int:
    return sum(map(layout.slots, layout.segments(_width(variable))))


def _first_slots(data: Dataset) -> dict[str, int]:
    """Counted from 1."""
    starts = np.cumsum([1, *map(_slots, data)]).tolist()
    return dict(zip(data.names, starts, strict=False))


def _header(data: Dataset, compression: int) -> bytes:
    now = time.localtime()
    month = _MONTHS[3 * now.tm_mon - 3 : 3 * now.tm_mon]
    return struct.pack(
        "<" + layout.HEADER,
        b"$FL3" if compression == 2 else b"$FL2",
        b"@(#) SPSS DATA FILE dosps".ljust(60),
        *(2, sum(map(_slots, data)), compression, _first_slots(data).get(data.weight, 0)),
        data.rows if data.rows < 2**31 else -1,
        layout.BIAS,
        time.strftime(f"%d {month} %y", now).encode(),
        time.strftime("%H:%M:%S", now).encode(),
        _bytes(data.label, 64).ljust(64),
    )


def _short_names(data: Dataset) -> dict[str, list[bytes]]:
    """For each segment of each variable."""
    taken = {name.upper() for name in data.names}
    spare = (name for n in range(1, 10**7) if (name := f"V{n}") not in taken)
    found = {}
    for variable in data:
        name = variable.name.upper()
        first = name if variable.name.isascii() and _SHORT_NAME.fullmatch(name) else next(spare)
        others = [next(spare) for _ in layout.segments(_width(variable))[1:]]
        found[variable.name] = [each.encode() for each in (first, *others)]
    return found


def _value(value: float | str, width: int = 8) -> bytes:
    if isinstance(value, str):
        return _bytes(value, width).ljust(width)
    return struct.pack("<d", min(max(value, layout.LOWEST), layout.HIGHEST))


def _variable_records(variable: Variable, names: list[bytes]) -> Iterator[bytes]:
    rule, whole = variable.user_missing, _width(variable)
    codes = [*(rule.range or ()), *rule.values] if rule and whole <= 8 else []
    label = _bytes(variable.label, 255)
    for name, width in zip(names, layout.segments(whole), strict=True):
        formats = (variable.format, variable.write_format or variable.format)
        shown, written = (layout.format_code(f"A{width}" if width else each) for each in formats)
        count = -len(codes) if rule and rule.range else len(codes)
        yield _ints(2, width, bool(label), count, shown, written) + name.ljust(8)
        yield (_counted(label) + b" " * (-len(label) % 4)) * bool(label)
        yield b"".join(map(_value, codes))
        yield (_ints(2, -1, 0, 0, 0, 0) + b" " * 8) * (layout.slots(width) - 1)


def _label_records(variable: Variable, slot: int) -> Iterator[bytes]:
    yield _ints(3, len(variable.value_labels))
    for value, text in variable.value_labels.items():
        label = _bytes(text, 255)
        yield _value(value) + bytes([len(label)]) + label + b" " * (-(len(label) + 1) % 8)
    yield _ints(4, 1, slot)


def _long_labels(variable: Variable) -> bytes:
    labels = variable.value_labels.items()
    pairs = (_counted(_value(v, variable.width)) + _counted(_bytes(t, 255)) for v, t in labels)
    return _counted(_bytes(variable.name)) + _ints(variable.width, len(labels)) + b"".join(pairs)


def _long_missing(variable: Variable) -> bytes:
    values = variable.user_missing.values if variable.user_missing else ()
    head = _counted(_bytes(variable.name)) + bytes([len(values)]) + _ints(8)
    return head + b"".join(map(_value, values)) if values else b""


def _display(variable: Variable) -> bytes:
    measure = variable.measure or (
        "nominal" if variable.is_text or variable.value_labels else "scale"
    )
    alignment = variable.alignment or ("left" if variable.is_text else "right")
    width = variable.display_width or min(_width(variable) or 8, 32)
    fields = _ints(layout.MEASURES.index(measure), width, layout.ALIGNMENTS.index(alignment))
    return fields * len(layout.segments(_width(variable)))


def _attributes(variable: Variable) -> bytes:
    role = {layout.ROLE: str(layout.ROLES.index(variable.role or "input"))}
    return _bytes(f"{variable.name}:{layout.attributes_text({**variable.attributes, **role})}")


def _extension(subtype: int, content: bytes, size: int = 1) -> bytes:
    return _ints(7, subtype, size, len(content) // size) + content if content else b""


def _lines(documents: Iterable[str]) -> Iterator[bytes]:
    for text in documents:
        yield _bytes(text, _LINE).ljust(_LINE)
        while text := text[len(cut(text, _LINE)) :]:
            yield _bytes(text, _LINE).ljust(_LINE)


def _dictionary(data: Dataset) -> Iterator[bytes]:
    short, slots = _short_names(data), _first_slots(data)
    for variable in data:
        yield from _variable_records(variable, short[variable.name])
    for variable in data:
        if variable.value_labels and _width(variable) <= 8:
            yield from _label_records(variable, slots[variable.name])
    if lines := list(_lines(data.documents)):
        yield _ints(6, len(lines)) + b"".join(lines)
    wide = [variable for variable in data if _width(variable) > 8]
    yield _extension(layout.INTEGERS, _ints(20, 0, 0, -1, 1, 1, 2, 65001), 4)
    yield _extension(
        layout.FLOATS, struct.pack("<3d", layout.SYSMIS, layout.HIGHEST, layout.LOWEST), 8
    )
    # `select` clears the sets of variables that a restructuring has left behind.
    yield from starmap(
        _extension, sav_sets.set_records(data.select(data.names).sets, short).items()
    )
    yield _extension(layout.DISPLAY, b"".join(map(_display, data)), 4)
    yield _extension(layout.LONG_NAMES, b"\t".join(short[n][0] + b"=" + _bytes(n) for n in short))
    split = (b"%s=%05d\0\t" % (short[v.name][0], v.width) for v in wide if v.width > layout.SEGMENT)
    yield _extension(layout.LONG_STRINGS, b"".join(split))
    yield _extension(layout.FILE_ATTRIBUTES, _bytes(layout.attributes_text(data.attributes)))
    yield _extension(layout.VARIABLE_ATTRIBUTES, b"/".join(map(_attributes, data)))
    yield _extension(layout.ENCODING, b"UTF-8")
    yield _extension(layout.LONG_LABELS, b"".join(_long_labels(v) for v in wide if v.value_labels))
    yield _extension(layout.LONG_MISSING, b"".join(map(_long_missing, wide)))
    yield _ints(999, 0)


def _numbers(stored: list[Array], rows: slice) -> Array:
    """The slots of variables that are stored alike."""
    joined = NumberColumn(np.concatenate([own[rows] for own in stored]))
    # No number lies below SYSMIS, and fmax passes over NaN.
    values = np.fmax(joined.floats(), layout.SYSMIS).astype("<f8", copy=False)
    return values.view(np.uint64).reshape(len(stored), -1).T


def _words(variable: Variable) -> Callable[[slice], Array]:
    """Gives a string's slots for some cases."""
    strings, size = variable.strings, layout.SEGMENT
    sizes = [8 * layout.slots(width) for width in layout.segments(variable.width)]

    def table_of(texts: Array) -> Array:
        whole = [_bytes(text, variable.width) for text in texts.tolist()]
        segments = [
            b"".join([text[n * size : (n + 1) * size].ljust(room) for text in whole])
            for n, room in enumerate(sizes)
        ]
        parts = zip(segments, sizes, strict=True)
        return np.hstack([np.frombuffer(s, np.uint64).reshape(-1, room // 8) for s, room in parts])

    if len(strings.pool) > len(strings) // 2:
        return lambda rows: table_of(strings.values(rows))
    table = table_of(strings.pool.strings)
    return lambda rows: table.take(strings.places[rows], axis=0)


def _cases(data: Dataset, *, compressed: bool) -> Iterator[bytes]:
    variables, widths = list(data), list(map(_slots, data))
    is_number = np.repeat([not variable.is_text for variable in variables], widths)
    starts = starts_of(np.array(widths))
    alike, strings = pack.stored_alike(variables)
    parts: list[tuple[Rows, Callable[[slice], Array]]] = [
        (
            pack.stretch_of(starts[own]),
            partial(_numbers, [variables[n].numbers.stored for n in own]),
        )
        for own in alike
    ]
    parts += [(slice(starts[n], starts[n] + widths[n]), _words(variables[n])) for n in strings]

    def block(rows: slice) -> bytes:
        cases = np.empty((rows.stop - rows.start, len(is_number)), np.uint64)
        for slots, words in parts:
            cases[:, slots] = words(rows)
        return sav_cases.packed(cases, is_number) if compressed else cases.tobytes()

    # A multiple of 8 cases fills its last word of codes.
    size = 8 * max((1 << 15) // len(is_number), 32)
    return parallel.each(block, parallel.stretches(data.rows, size))


def _write_deflated(stream: BinaryIO, content: bytes) -> None:
    start = stream.tell()
    parts = parallel.stretches(len(content), _ZLIB_BLOCK)
    blocks = list(parallel.each(lambda part: zlib.compress(content[part], 1), parts))
    places = np.cumsum([start + 24, *map(len, blocks)]).tolist()
    stream.write(struct.pack("<3q", start, places[-1], 24 + 24 * len(blocks)))
    stream.writelines(blocks)
    stream.write(struct.pack("<2q2i", -layout.BIAS, 0, _ZLIB_BLOCK, len(blocks)))
    for part, place, deflated in zip(parts, places, blocks, strict=False):
        stream.write(
            struct.pack("<2q2i", start + part.start, place, part.stop - part.start, len(deflated))
        )
