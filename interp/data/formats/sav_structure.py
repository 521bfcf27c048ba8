"""Walks through the dictionary of a system file, for what pyreadstat does not tell."""

import codecs
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np

from interp.data.formats import sav_layout as layout
from interp.syntax.encoding import detect

# pyreadstat refuses some 250,000 labels of one variable, as AUTORECODE of an identifier may make.
_MANY_LABELS = 100_000
_CODE_PAGES = {65001: "utf-8", 936: "gb18030", 28591: "cp1252", 51949: "euc-kr"}
_SUPERSETS = {"gbk": "gb18030", "gb2312": "gb18030", "ascii": "cp1252", "big5": "cp950"}


@dataclass(frozen=True)
class Record:
    """A variable, or a segment of a long string."""

    name: bytes
    width: int
    slot: int
    format: int
    write_format: int


class _Labels(NamedTuple):
    """Value labels that are kept from pyreadstat, and where they stand in the file."""

    start: int
    stop: int
    # Of their variables, counted from 1.
    slots: tuple[int, ...]
    texts: dict[bytes, bytes]


@dataclass
class Structure:
    content: memoryview
    order: str
    place: int = 0
    slots: int = 0
    records: list[Record] = field(default_factory=list)
    extensions: dict[int, bytes] = field(default_factory=dict)
    labels: list[_Labels] = field(default_factory=list)

    def take(self, pattern: str) -> tuple[Any, ...]:
        values = struct.unpack_from(self.order + pattern, self.content, self.place)
        self.place += struct.calcsize(self.order + pattern)
        return values

    def skip(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.content) - self.place:
            raise ValueError
        self.place += size
        return self.content[self.place - size : self.place]

    def walk(self) -> None:
        """Up to the first case."""
        while True:
            kind, count = self.take("2i")
            if kind == 2:
                self._variable(count)
            elif kind == 3:
                self._labels(count)
            elif kind in (4, 6):
                self.skip(count * (4 if kind == 4 else 80))
            elif kind == 7:
                size, items = self.take("2I")
                earlier = self.extensions.get(count, b"")
                self.extensions[count] = earlier + self.skip(size * items).tobytes()
            elif kind == 999:
                return
            else:
                raise ValueError

    def _variable(self, width: int) -> None:
        labelled, missing, format, write_format, name = self.take("4i8s")
        self.skip((self.take("i")[0] + 3) // 4 * 4 if labelled else 0)
        self.skip(8 * abs(missing))
        if width >= 0:
            self.records.append(Record(name.rstrip(), width, self.slots, format, write_format))
        self.slots += 1

    def _labels(self, count: int) -> None:
        start, texts = self.place - 8, {}
        for _ in range(count):
            value, size = self.take("8sB")
            texts[value] = self.skip((size + 8) // 8 * 8 - 1)[:size].tobytes()
        if count > _MANY_LABELS:
            slots = self.take(f"{self.take('4xI')[0]}i")
            self.labels.append(_Labels(start, self.place, slots, texts))

    def dictionary(self) -> BytesIO:
        """All that pyreadstat is to read."""
        edges = [0, *(edge for each in self.labels for edge in each[:2]), self.place]
        return BytesIO(
            b"".join(
                self.content[slice(*part)] for part in zip(edges[::2], edges[1::2], strict=True)
            )
        )

    def many_labels(self, record: Record) -> dict[Any, bytes]:
        return {
            value if record.width else struct.unpack(f"{self.order}d", value)[0]: label
            for each in self.labels
            if record.slot + 1 in each.slots
            for value, label in each.texts.items()
        }

    def integers(self, subtype: int) -> list[int]:
        return list(np.frombuffer(self.extensions.get(subtype, b""), f"{self.order}i4").tolist())

    def variables(self) -> Iterator[tuple[int, int, list[Record]]]:
        """The place of each variable's first record, its width, and its records."""
        listed = self.extensions.get(layout.LONG_STRINGS, b"")
        widths = dict(re.findall(rb"([^=\t\0]+)=(\d{1,5})", listed))
        place = 0
        while place < len(self.records):
            first = self.records[place]
            width = int(widths.get(first.name, first.width)) if first.width else 0
            count = len(layout.segments(width))
            yield place, width, self.records[place : place + count]
            place += count

    def encoding(self) -> str:
        named = self.extensions.get(layout.ENCODING, b"").decode("ascii", "ignore").strip("\0 ")
        page = [0, *self.integers(layout.INTEGERS)][-1]
        for name in (named, _CODE_PAGES.get(page, f"cp{page}")):
            try:
                b"a".decode(name, "ignore")
            except (LookupError, ValueError):
                continue
            return _SUPERSETS.get(codecs.lookup(name).name, name)
        words = re.findall(rb"[^\0-\x1f]{8,}", self.content[: self.place])
        found = detect(b"\n".join(words))
        return _SUPERSETS.get(found, found)
