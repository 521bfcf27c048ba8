"""Reads SPSS's .sav and .zsav files.

pyreadstat reads the names, labels and missing values. It says nothing of the weight, the
attributes or where the cases lie, so a walk over the records finds those.
"""

import codecs
import mmap
import struct
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from interp.arrays import Array
from interp.data.columns import Column, NumberColumn, TextColumn
from interp.data.dataset import Dataset, Variable
from interp.data.formats import sav_cases, sav_sets
from interp.data.formats import sav_layout as layout
from interp.data.formats.distinct import distinct_cells, pool_of
from interp.data.formats.sav_slots import by_slot
from interp.data.formats.sav_structure import Record, Structure
from interp.data.missing import LARGEST, UserMissing
from interp.syntax.errors import CommandError

# Text passes through pyreadstat in this encoding, which refuses no byte.
_BYTES = "ISO-8859-1"
_ROLES = {str(code): role for code, role in enumerate(layout.ROLES) if code}


def read_sav(path: Path, encoding: str | None = None) -> Dataset:
    """`encoding` is for a file that names none, or a wrong one."""
    import pyreadstat

    try:
        return _read(path, encoding)
    except (
        *(pyreadstat.ReadstatError, pyreadstat.PyreadstatError),
        *(struct.error, zlib.error, ValueError, IndexError, OverflowError),
    ):
        hint = "it is cut short, damaged, protected by a password, or another kind of file"
        raise CommandError(f"file {path.name} is not an SPSS data file", 610, hint=hint) from None
    except LookupError:
        raise CommandError(f"unknown encoding {encoding}") from None


def _read(path: Path, encoding: str | None) -> Dataset:
    import pyreadstat

    with path.open("rb") as stream:
        # The map closes with the last view of it. No column keeps one.
        content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    file = Structure(content, "<" if struct.unpack_from("<i", content, 64)[0] in (2, 3) else ">")
    mark, _, _, _, compression, weight, rows, bias, *_ = file.take(layout.HEADER)
    if mark not in (b"$FL2", b"$FL3"):
        raise ValueError
    file.walk()
    slots = _slots(file, compression, bias, rows)
    encoding = encoding or file.encoding()
    # It warns on the terminal of names that it has had to tell apart.
    with warnings.catch_warnings(action="ignore"):
        _, meta = pyreadstat.read_sav(
            file.dictionary(),
            metadataonly=True,
            user_missing=True,
            output_format="dict",
            encoding=_BYTES,
        )

    def text(raw: str | bytes | None) -> str:
        whole = raw if isinstance(raw, bytes) else (raw or "").encode(_BYTES)
        try:
            return whole.decode(encoding).rstrip(" \0")
        except UnicodeDecodeError:
            # A character that the field's end cut in two is dropped.
            return codecs.getincrementaldecoder(encoding)("replace").decode(whole).rstrip(" \0")

    attributes = layout.read_variable_attributes(
        text(file.extensions.get(layout.VARIABLE_ATTRIBUTES))
    )
    display, variables, weighted_by = file.integers(layout.DISPLAY), [], ""
    names: dict[str, str] = {}
    for name, (place, width, records) in zip(meta.column_names, file.variables(), strict=True):
        if min(text(name), default="") < " ":
            raise ValueError
        column = _column(slots, width, records, text)
        side = display[3 * place + 2] if len(display) == 3 * len(file.records) else -1
        own = attributes.get(text(name).lower(), {})
        variable = Variable(
            text(name),
            column,
            role=_ROLES.get(own.pop(layout.ROLE, ""), ""),
            attributes=own,
            alignment=layout.ALIGNMENTS[side] if 0 <= side <= 2 else "",
            **_formats(column, width, records[0]),
            **_described(name, meta, file.own_labels(name.encode(_BYTES), records[0]), text),
        )
        if records[0].slot == weight - 1 and not width:
            weighted_by = variable.name
        variables.append(variable)
        names[text(records[0].name).lower()] = variable.name
    return Dataset(
        {variable.name: variable for variable in variables},
        len(slots[0]),
        label=text(meta.file_label),
        attributes=layout.read_attributes(text(file.extensions.get(layout.FILE_ATTRIBUTES))),
        documents=tuple(map(text, meta.notes)),
        sets=tuple(sav_sets.read_sets(file.extensions, names, text)),
        weight=weighted_by,
        path=str(path),
    )


def _slots(file: Structure, compression: int, bias: float, rows: int) -> list[Array]:
    """Each slot's values. Memory follows the file, not its header."""
    body = file.content[file.place :]
    if compression == 2:
        body = sav_cases.inflated(file.content, file.place, file.order)
    words = np.frombuffer(body, np.uint64, len(body) // 8)
    # A compressed word stands for at most eight.
    if not file.slots or len(words) * (8 if compression else 1) < rows * file.slots:
        raise ValueError
    blocks = sav_cases.unpacked(words, bias, file.order) if compression else sav_cases.plain(words)
    if rows < 0:
        blocks = iter(counted := list(blocks))
        rows, left_over = divmod(sum(map(len, counted)), file.slots)
        if left_over:
            raise ValueError
    is_number = np.zeros(file.slots, bool)
    is_number[[record.slot for record in file.records if not record.width]] = True
    return by_slot(blocks, rows, is_number, file.order)


def _column(
    slots: list[Array], width: int, records: list[Record], text: Callable[[bytes], str]
) -> Column:
    if not width:
        return NumberColumn(slots[records[0].slot])
    parts = [
        np.stack(own, axis=1).view(np.uint8)[:, : record.width]
        for record, own in _used(slots, records)
    ]
    letters = np.ascontiguousarray(np.hstack(parts)[:, :width])
    distinct, codes = distinct_cells(letters.view(f"S{letters.shape[1]}").ravel())
    return TextColumn(codes.astype(np.int32), pool_of(np.strings.rstrip(distinct, b"\0 "), text))


def _used(slots: list[Array], records: list[Record]) -> list[tuple[Record, list[Array]]]:
    """A string's segments with their slots, but for those at its end that are always blank."""
    found = [(r, slots[r.slot : r.slot + layout.slots(r.width)]) for r in records]
    while (len(found) > 1 or found[0][1][1:]) and (found[-1][1][-1] == layout.BLANK_WORD).all():
        found[-1][1].pop()
        if not found[-1][1]:
            found.pop()
    return found


def _described(
    name: str, meta: Any, labels: dict[Any, bytes], text: Callable[[Any], str]
) -> dict[str, Any]:
    """What pyreadstat's metadata say of a variable, but for any `labels` kept from it."""

    def value(raw: float | str | bytes) -> float | str:
        if isinstance(raw, str | bytes):
            return text(raw)
        return float(raw if abs(raw) < LARGEST else np.sign(raw) * np.inf)

    ranges = [(value(e["lo"]), value(e["hi"])) for e in meta.missing_ranges.get(name, [])]
    single = tuple(low for low, high in ranges if low == high)
    # pyreadstat gives the lowest number as NaN.
    spread = ((max(-np.inf, float(low)), float(high)) for low, high in ranges if low != high)
    measure = meta.variable_measure.get(name, "")
    labels = labels or meta.variable_value_labels.get(name, {})
    return {
        "label": text(meta.column_names_to_labels.get(name)),
        "value_labels": {value(key): text(label) for key, label in labels.items() if key == key},
        "user_missing": UserMissing(single, next(spread, None)) if ranges else None,
        "measure": measure if measure in layout.MEASURES else "",
        "display_width": meta.variable_display_width.get(name, 0),
    }


def _formats(column: Column, width: int, record: Record) -> dict[str, Any]:
    if isinstance(column, TextColumn):
        # Text in a code page may take more bytes in UTF-8.
        width = max(width, column.longest)
        return {"format": f"A{width}", "width": width}
    format, written = map(layout.format_name, (record.format, record.write_format))
    return {"format": format, "write_format": written * (written != format)}
