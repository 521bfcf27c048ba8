"""String functions. The CHAR. forms count characters, and the older forms count bytes."""

import math
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, AnyStr

import numpy as np

from interp.arrays import texts
from interp.data.expression import NUMBER, TEXT, Function, Kind, Overloads, per_value
from interp.data.formats.sav_convert import LONGEST_STRING
from interp.data.strings import cut
from interp.spss import formats, informats
from interp.spss.formats import FieldFormat
from interp.spss.settings import Settings

_WITH_TIMES = ("DATETIME", "YMDHMS")
_DAYS_KEPT = 1 << 15


def each(
    compute: Callable[..., Any], takes: str, gives: Kind = TEXT, packed: Any = None
) -> Function:
    return per_value(compute, takes, gives, packed=packed)


def _in_bytes(compute: Callable[..., Any]) -> Callable[..., Any]:
    def encoded(*arguments: Any) -> Any:
        result = compute(*(a.encode(errors="replace") if type(a) is str else a for a in arguments))
        return result.decode(errors="ignore") if isinstance(result, bytes) else result

    return encoded


def _needles(needle: AnyStr, size: float | None) -> list[AnyStr]:
    if size is None:
        return [needle] if needle else []
    if not (size >= 1 and len(needle) % size == 0):
        return []
    return [needle[at : at + int(size)] for at in range(0, len(needle), int(size))]


def _index(text: AnyStr, needle: AnyStr, size: float | None = None) -> float:
    places = [text.find(each) + 1 for each in _needles(needle, size)]
    return float(min(filter(None, places), default=0)) if places else math.nan


def _rindex(text: AnyStr, needle: AnyStr, size: float | None = None) -> float:
    return max((text.rfind(each) + 1.0 for each in _needles(needle, size)), default=math.nan)


def _substring(text: AnyStr, start: float, length: float = LONGEST_STRING) -> AnyStr:
    if not (start >= 1 and length >= 1):
        return text[:0]
    return text[int(start) - 1 :][: int(length)]


def _filling(text: AnyStr, length: float, pad: AnyStr | None) -> AnyStr:
    filler: Any = pad or (b" " if isinstance(text, bytes) else " ")
    times = (int(length) - len(text)) // len(filler) if 0 < length <= LONGEST_STRING else 0
    return text[:0].join([filler] * times)


def _right_trimmed(text: str, unwanted: str = " ") -> str:
    while unwanted and text.endswith(unwanted):
        text = text[: -len(unwanted)]
    return text


def _left_trimmed(text: str, unwanted: str = " ") -> str:
    while unwanted and text.startswith(unwanted):
        text = text[len(unwanted) :]
    return text


def _replace(text: str, old: str, new: str, times: float = LONGEST_STRING) -> str:
    if not (old and times >= 1):
        return text
    return text.replace(old, new, int(min(times, LONGEST_STRING)))[:LONGEST_STRING]


def _bytes_at(text: str, place: float) -> float:
    return float(len(_substring(text, place, 1).encode(errors="replace")))


def _lead_bytes(text: str, place: float) -> float:
    rest = _substring(text.encode(errors="replace"), place, 4)
    return 0.0 if not rest or 0x80 <= rest[0] < 0xC0 else _bytes_at(rest.decode(errors="ignore"), 1)


def _upper(text: str) -> str:
    """No letter becomes two, as ß would."""
    upper = text.upper()
    same = len(upper) == len(text)
    return upper if same else "".join(c.upper() if len(c.upper()) == 1 else c for c in text)


def _packed_index(in_bytes: bool, kernels: Any, strings: Any, needle: Any, *size: Any) -> Any:
    position = kernels.position if in_bytes else kernels.letter_position
    return None if size else position(strings, needle)


def _packed_rindex(in_bytes: bool, kernels: Any, strings: Any, needle: Any, *size: Any) -> Any:
    strings = kernels.in_ascii(strings) if in_bytes else strings
    return None if size else kernels.last_position(strings, needle)


def _packed_pad(side: str) -> Callable[..., Any]:
    def packed(in_bytes: bool, kernels: Any, strings: Any, length: Any, pad: Any = " ") -> Any:
        is_ascii = isinstance(pad, str) and pad.isascii()
        strings = kernels.in_ascii(strings) if in_bytes else strings
        return kernels.padded(strings, side, length, pad) if is_ascii else None

    return packed


def _packed_substring(
    in_bytes: bool, kernels: Any, strings: Any, start: Any, length: Any = LONGEST_STRING
) -> Any:
    fits = (start >= 1) & (length >= 1)
    part = strings, np.where(fits, np.trunc(start) - 1, 0), np.where(fits, length, 0)
    return kernels.sliced_bytes(*part, True) if in_bytes else kernels.sliced(*part)


def _packed_cut(kernels: Any, strings: Any, width: int) -> Any:
    fits = kernels.lengths(strings).max() <= width
    return strings if fits else kernels.sliced_bytes(strings, 0, width, True)


def _packed_replace(kernels: Any, strings: Any, old: Any, new: Any, *times: Any) -> Any:
    found = None if times else kernels.replaced(strings, old, new, LONGEST_STRING)
    return None if found is None else _packed_cut(kernels, found, LONGEST_STRING)


def _packed_trim(side: str) -> Callable[..., Any]:
    return lambda kernels, strings, *unwanted: None if unwanted else kernels.trimmed(strings, side)


def _packed_case(case: str) -> Callable[..., Any]:
    return lambda kernels, strings: kernels.cased(kernels.in_ascii(strings), case)


_COUNTING: dict[str, tuple[Callable[..., Any], str, Kind, Any]] = {
    "INDEX": (_index, "ssn?", NUMBER, _packed_index),
    "LPAD": (
        lambda text, n, pad=None: _filling(text, n, pad) + text,
        "sns?",
        TEXT,
        _packed_pad("l"),
    ),
    "RINDEX": (_rindex, "ssn?", NUMBER, _packed_rindex),
    "RPAD": (
        lambda text, n, pad=None: text + _filling(text, n, pad),
        "sns?",
        TEXT,
        _packed_pad("r"),
    ),
    "SUBSTR": (_substring, "snn?", TEXT, _packed_substring),
}
FUNCTIONS: dict[str, Overloads] = {
    **{
        prefix + name: each(
            compute if prefix else _in_bytes(compute), takes, gives, partial(packed, not prefix)
        )
        for name, (compute, takes, gives, packed) in _COUNTING.items()
        for prefix in ("", "CHAR.")
    },
    "CHAR.LENGTH": each(
        lambda text: float(len(text.rstrip(" "))),
        "s",
        NUMBER,
        lambda k, s: k.letter_counts(k.trimmed(s, "r")),
    ),
    "CHAR.MBLEN": each(_bytes_at, "sn", NUMBER),
    "CONCAT": each(
        lambda *parts: "".join(parts)[:LONGEST_STRING],
        "s+",
        packed=lambda k, *parts: _packed_cut(k, k.joined(*parts), LONGEST_STRING),
    ),
    "LENGTH": each(
        lambda text: float(len(text.encode(errors="replace"))),
        "s",
        NUMBER,
        lambda k, s: k.lengths(s),
    ),
    "LOWER": each(str.lower, "s", packed=_packed_case("lower")),
    "LTRIM": each(_left_trimmed, "ss?", packed=_packed_trim("l")),
    "MBLEN.BYTE": each(_lead_bytes, "sn", NUMBER),
    "NORMALIZE": each(lambda text: unicodedata.normalize("NFC", text), "s"),
    "REPLACE": each(_replace, "sssn?", packed=_packed_replace),
    "RTRIM": each(_right_trimmed, "ss?", packed=_packed_trim("r")),
    "STRUNC": each(lambda text, n: formats.held(text, int(n)) if n >= 1 else "", "sn"),
    "UPCASE": each(_upper, "s", packed=_packed_case("upper")),
}


@cache
def holding(width: int) -> Function:
    """What assignment to a string variable does."""
    return each(
        lambda text: formats.held(text, width),
        "s",
        packed=lambda k, s: k.trimmed(_packed_cut(k, s, width), "r"),
    )


@cache
def padding(width: int) -> Function:
    return each(lambda text: formats.padded(text, width), "s")


def splicing(width: int, *, in_bytes: bool) -> Function:
    """SUBSTR on the left of an equals sign."""

    def splice(text: Any, new: Any, start: float, length: float = LONGEST_STRING) -> Any:
        if not (1 <= start <= width and length >= 1):
            return text
        at, size = int(start) - 1, int(min(length, width))
        return text[:at].ljust(at) + new[:size].ljust(size) + text[at + size :]

    return each(_in_bytes(splice) if in_bytes else splice, "ssnn?")


def writing(format: FieldFormat, settings: Settings) -> Function:
    def packed(kernels: Any, values: Any) -> Any:
        """Whole numbers. With decimals, 0 has no digit before its point."""
        zeros = (settings.decimal + "0" * format.decimals) * bool(format.decimals)
        room = format.width - len(zeros)
        fits = (values >= bool(zeros)) & (values < 10.0 ** min(room, 15))
        if room < 1 or not (fits & (values == np.floor(values))).all():
            return None
        written = kernels.digits(values, room, "0" if format.type == "N" else " ")
        return kernels.joined(written, zeros) if zeros else written

    def moments(kernels: Any, values: Any) -> Any:
        return kernels.written_moments(values, midnight, format.fitted(math.nan))

    @lru_cache(maxsize=_DAYS_KEPT)
    def midnight(day: float) -> str:
        return format.fitted(day * formats.DAY)

    def compute(values: Any) -> Any:
        return texts(format.all_fitted(values.reshape(-1), settings.decimal)).reshape(values.shape)

    is_plain = format.type == "F" or (format.type == "N" and not format.decimals)
    return Function(
        compute,
        "s" if format.is_text else "n",
        TEXT,
        single=lambda value: format.fitted(value, settings.decimal),
        packed=packed if is_plain else moments if format.type in _WITH_TIMES else None,
    )


def reading(format: FieldFormat, settings: Settings) -> Function:
    read = informats.reader(format, settings, format.decimals)

    def number(text: str) -> float:
        try:
            return float(read(cut(text, format.width).strip()))
        except (ValueError, OverflowError):
            return math.nan

    def packed(kernels: Any, strings: Any) -> Any:
        strings = _packed_cut(kernels, strings, format.width)
        if format.type == "F":
            return kernels.numbers(strings, number, settings.decimal, format.decimals)
        return kernels.read_moments(strings, number, at_midnight, 1)

    at_midnight = lru_cache(maxsize=_DAYS_KEPT)(number)
    is_covered = format.type in ("F", *_WITH_TIMES)
    return each(number, "s", NUMBER, packed if is_covered else None)
