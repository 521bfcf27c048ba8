"""A text file, read whole if it is small and a piece at a time if it is large."""

import codecs
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from interp.syntax.encoding import decode, detect, known

# In bytes. From this size, reading in bulk repays the time that importing pyarrow takes.
LARGE = 300_000
_OPENING, _LONGEST_CELL = 1 << 16, 1 << 24


class TextFile:
    def __init__(self, source: Path | bytes, encoding: str | None = None) -> None:
        self._source = source
        self.size = len(source) if isinstance(source, bytes) else source.stat().st_size
        with self._open() as stream:
            self.encoding = known(encoding) if encoding else detect(stream)

    @property
    def is_large(self) -> bool:
        return self.size > LARGE

    def _open(self) -> BinaryIO:
        return BytesIO(self._source) if isinstance(self._source, bytes) else self._source.open("rb")

    @cached_property
    def text(self) -> str:
        with self._open() as stream:
            # Old editors end a file with Ctrl-Z.
            return decode(stream.read(), self.encoding).removesuffix("\x1a")

    @cached_property
    def _recoded(self) -> "TextFile | None":
        """The text with the byte 10 at each line's end and nowhere else, unless it has that."""
        with self._open() as stream:
            start = stream.read(_OPENING)
        if "a\n".encode(self.encoding).endswith(b"a\n") and (b"\n" in start or b"\r" not in start):
            return None
        return TextFile(self.text.encode(errors="replace"), "utf-8")

    def opening(self, lines: int, quote: str = "") -> str:
        """At least so many whole lines, and more if they are short."""
        file = self._recoded or self
        with file._open() as stream:
            size = max(sum(map(len, islice(stream, lines))) - 1, _OPENING)
            stream.seek(0)
            return decode(_whole_lines(stream, size, quote, 2), file.encoding)

    def head(self, lines: int, quote: str) -> "TextFile | None":
        """Its first lines, unless a quoted cell may span some of them."""
        file = self._recoded or self
        with file._open() as stream:
            first = list(islice(stream, lines))
        content, mark = b"".join(first), quote.encode()
        if quote and mark in content and any(line.count(mark) % 2 for line in first):
            return None
        return TextFile(content, file.encoding)

    def pieces(self, skip: int, size: int, mark: str = "", every: int = 1) -> Iterator[bytes]:
        """Whole lines in UTF-8, after the first `skip`.

        Each piece has about `size` bytes, and holds `mark` a multiple of `every` times if it can.
        """
        file = self._recoded or self
        is_utf8 = codecs.lookup(file.encoding).name in ("ascii", "utf-8", "utf-8-sig")
        with file._open() as stream:
            stream.seek(3 * (stream.read(3) == codecs.BOM_UTF8 and is_utf8))
            for _ in islice(stream, skip):
                pass
            while piece := _whole_lines(stream, size, mark, every):
                piece = piece if is_utf8 else decode(piece, file.encoding).encode(errors="replace")
                yield piece if piece.endswith(b"\n") else piece + b"\n"


def _whole_lines(stream: BinaryIO, size: int, mark: str, every: int) -> bytes:
    """`size` bytes, and on to the first line end that makes the marks a multiple of `every`."""
    start = stream.tell()
    stream.seek(start + size)
    size += len(stream.readline())
    stream.seek(start)
    lines, more, byte = stream.read(size), bytearray(), mark.encode()
    if len(byte) == 1 and every > 1 and byte in lines:
        count = int(np.count_nonzero(np.frombuffer(lines, np.uint8) == byte[0]))
        while count % every and len(more) < _LONGEST_CELL and (line := stream.readline()):
            more += line
            count += line.count(byte)
    return lines + more if more else lines
