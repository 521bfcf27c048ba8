"""Walks through the dictionary of a system file, for what pyreadstat does not tell."""

import codecs
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice, pairwise
from typing import Any

import numpy as np

from interp.data.formats import sav_layout as layout
from interp.syntax.encoding import detect

# In bytes. pyreadstat may refuse more value labels, such as AUTORECODE makes of an identifier.
_MANY_LABELS = 1 << 21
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


@dataclass
class Structure:
    content: memoryview
    order: str
    place: int = 0
    slots: int = 0
    records: list[Record] = field(default_factory=list)
    extensions: dict[int, bytes] = field(default_factory=dict)
    # By a variable's slot from 1, or a long string's name. Then where their records start and end.
    _own_labels: dict[int | bytes, dict[bytes, bytes]] = field(default_factory=dict)
    _hidden: list[int] = field(default_factory=list)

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
                if count == layout.LONG_LABELS and size * items > _MANY_LABELS:
                    self._long_labels(size * items)
                    continue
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
        if self.place - start > _MANY_LABELS:
            self._own_labels |= dict.fromkeys(self.take(f"{self.take('4xI')[0]}i"), texts)
            self._hidden += start, self.place

    def _long_labels(self, size: int) -> None:
        def counted() -> bytes:
            return self.skip(self.take("I")[0]).tobytes()

        start, stop = self.place - 16, self.place + size
        while self.place < stop:
            name, (count,) = counted(), self.take("4xI")
            self._own_labels[name] = {counted(): counted() for _ in range(count)}
        self._hidden += start, self.place

    def dictionary(self) -> BytesIO:
        """All that pyreadstat is to read."""
        parts = islice(pairwise([0, *self._hidden, self.place]), 0, None, 2)
        return BytesIO(b"".join(self.content[start:stop] for start, stop in parts))

    def own_labels(self, name: bytes, record: Record) -> dict[Any, bytes]:
        """The value labels that are kept from it."""
        labels = self._own_labels.get(name) or self._own_labels.get(record.slot + 1, {})
        if record.width:
            return labels
        return {struct.unpack(f"{self.order}d", value)[0]: text for value, text in labels.items()}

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
