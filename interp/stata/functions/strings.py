"""String functions. They count bytes of UTF-8, and change the case of ASCII letters only."""

import math
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from typing import Any

import numpy as np

from interp.arrays import texts
from interp.data import missing
from interp.data.expression import NUMBER, TEXT, Function, per_value
from interp.output.names import abbreviated
from interp.output.numbers import Fixed
from interp.stata import style
from interp.stata.dates import DAY
from interp.stata.functions import Functions
from interp.syntax.errors import CommandError

NUMERAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?", re.ASCII)
_TO_THE_SECOND = re.compile("%tc((CC|YY|NN|nn|DD|dd|[Mm]on(th)?|!T|[-/_])*HH:MM:SS)?")
_SOUNDS = {
    letter: str(code)
    for code, letters in enumerate(["AEIOUY", "BFPV", "CGJKQSXZ", "DT", "L", "MN", "R"])
    for letter in letters
}


def real(text: str) -> float:
    """The number that a string spells, or missing."""
    text = text.strip()
    if not NUMERAL.fullmatch(text):
        return missing.named(text) if text in missing.NAMES else math.nan
    value = float(text.lower().replace("d", "e"))
    return value if abs(value) < missing.LARGEST else math.nan


def _number_format(format: str) -> style.DisplayFormat | None:
    try:
        shown = style.display_format(format.strip())
    except CommandError:
        return None
    return shown if shown.number else None


def _format(value: float, format: str) -> str:
    shown = _number_format(format)
    return shown.text(value).strip() if shown else ""


def _string(values: Any, format: Any = "%9.0g") -> Any:
    if np.ndim(format) or not np.ndim(values) or not (shown := _number_format(str(format))):
        return np.frompyfunc(_format, 2, 1)(values, format)
    # The bits tell `.a` from `.b`, which as numbers are both NaN.
    distinct, codes = np.unique(np.ascontiguousarray(values).view(np.int64), return_inverse=True)
    return texts(list(map(str.strip, shown.texts(distinct.view(np.float64)).tolist())))[codes]


@lru_cache(maxsize=1 << 15)
def _midnight(format: str, day: float) -> str:
    return _format(day * DAY, format)


def _packed_string(kernels: Any, values: Any, format: Any = "%9.0g") -> Any:
    shown = _number_format(format) if isinstance(format, str) else None
    if not shown or missing.any_tagged(values):
        return None
    if _TO_THE_SECOND.fullmatch(format) and not (np.floor(values) < values).any():
        return kernels.written_moments(np.floor(values / 1000), partial(_midnight, format), ".")
    if isinstance(fixed := shown.number, Fixed) and fixed.decimals and not fixed.commas:
        return kernels.decimals(values, fixed.decimals)
    zeros = shown.width * format.strip().startswith("%0")
    if zeros:
        shown = None if (values < 0).any() else _number_format("%" + format.strip()[2:])
    fits = shown and (shown.is_plain(values) | np.isnan(values)).all()
    return kernels.digits(values, zeros, "0") if fits else None


def cut(length: int, start: float, count: float) -> slice:
    """The stretch that `substr` means: a negative start counts from the end."""
    if not 1 <= abs(start) < length + 1 or count < 1:
        return slice(0)
    first = int(start) - 1 if start > 0 else length + int(start)
    return slice(first, first + int(count) if count < length else None)


def _substr(text: str, start: float, count: float) -> str:
    if text.isascii():
        return text[cut(len(text), start, count)]
    raw = text.encode()
    return raw[cut(len(raw), start, count)].decode(errors="replace")


def packed_substr(
    kernels: Any, strings: Any, start: Any, count: Any, in_bytes: bool = False
) -> Any:
    if (lengths := (kernels.lengths if in_bytes else kernels.letter_counts)(strings)) is None:
        return None
    first = np.trunc(start) + np.where(start > 0, -1, lengths)
    is_empty = ~(np.abs(start) >= 1) | ~(first >= 0) | (count < 1)
    return (kernels.sliced_bytes if in_bytes else kernels.sliced)(
        strings, np.where(is_empty, lengths, first), np.fmax(np.fmin(count, 2**31), 0)
    )


def _times(count: float) -> int:
    return max(int(count), 0) if count < 2**31 else -1


def subinstr(text: str, old: str, new: str, count: float) -> str:
    return text.replace(old, new, _times(count)) if old else text


def subinword(text: str, old: str, new: str, count: float) -> str:
    if not old or count < 1:
        return text
    word = f"(?<![^ ]){re.escape(old)}(?![^ ])"
    return re.sub(word, lambda _: new, text, count=max(_times(count), 0))


def nth(items: list[str], place: float) -> str:
    """Counted from 1, or from the end if negative."""
    return "".join(items[cut(len(items), place, 1)])


def _words(text: str) -> list[str]:
    return [word for word in text.split(" ") if word]


def _abbrev(name: str, width: float) -> str:
    return abbreviated(name, int(width)) if width < len(name) else name


def _proper(text: str) -> str:
    return re.sub("[A-Za-z]+", lambda word: word[0].capitalize(), text)


def _matches(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]"))


def _first_not_in(text: str, allowed: str) -> int:
    known = set(allowed.encode())
    return next((i for i, byte in enumerate(text.encode(), 1) if byte not in known), 0)


def to_name(text: str, prefix: float = 1, allowed: str = "A-Za-z0-9_") -> str:
    name = re.sub(f"[^{allowed}]", "_", text)
    return ("_" * bool(prefix and name[:1].isdigit()) + name)[:32]


def _plural(count: float, word: str, other: str = "+s") -> str:
    if abs(count) == 1:
        return word
    if other.startswith("-"):
        return word.removesuffix(other[1:])
    return word + other[1:] if other.startswith("+") else other


def _soundex(text: str, *, census: bool = False) -> str:
    """In the census's version, H and W do not separate two letters of one sound."""
    letters = re.sub("[^A-Z]", "", text.upper())
    kept = letters[:1] + (re.sub("[HW]", "", letters[1:]) if census else letters[1:])
    codes = re.sub(r"(.)\1+", r"\1", "".join(_SOUNDS.get(letter, "0") for letter in kept))
    return letters and (letters[0] + codes[1:].replace("0", "")).ljust(4, "0")[:4]


def to_text(compute: Callable[..., str], takes: str = "s", packed: Any = None) -> Function:
    return per_value(compute, takes, TEXT, packed=packed)


def to_number(compute: Callable[..., float], takes: str = "s", packed: Any = None) -> Function:
    return per_value(compute, takes, NUMBER, packed=packed)


# These are known with and without `str` in front.
_TWO_NAMES: Functions = {
    "itrim": to_text(lambda s: re.sub("(?<=[^ ]) +(?=[^ ])", " ", s) if "  " in s else s),
    "lower": to_text(
        lambda s: s.encode().lower().decode(), packed=lambda k, s: k.cased(s, "lower")
    ),
    "ltrim": to_text(lambda s: s.lstrip(" "), packed=lambda k, s: k.trimmed(s, "l")),
    "match": to_number(_matches, "ss"),
    "proper": to_text(_proper, packed=lambda k, s: k.cased(s, "title")),
    "reverse": to_text(
        lambda s: s.encode()[::-1].decode(errors="replace"),
        packed=lambda k, s: k.reversed_letters(k.in_ascii(s)),
    ),
    "rtrim": to_text(lambda s: s.rstrip(" "), packed=lambda k, s: k.trimmed(s, "r")),
    "trim": to_text(lambda s: s.strip(" "), packed=lambda k, s: k.trimmed(s)),
    "upper": to_text(
        lambda s: s.encode().upper().decode(), packed=lambda k, s: k.cased(s, "upper")
    ),
}
_LENGTH = to_number(lambda s: len(s.encode()), packed=lambda k, s: k.lengths(s))
_POSITION = to_number(
    lambda s, part: s.encode().find(part.encode()) + 1 if s else 0,
    "ss",
    lambda k, *both: k.position(*both),
)
STRING = Function(_string, "ns?", TEXT, sees_tags=True, packed=_packed_string)

FUNCTIONS: Functions = {
    **_TWO_NAMES,
    **{f"str{name}": function for name, function in _TWO_NAMES.items()},
    "abbrev": to_text(_abbrev, "sn"),
    "char": to_text(lambda n: chr(int(n)) if 0 <= n < 256 else "", "n"),
    "index": _POSITION,
    "indexnot": to_number(_first_not_in, "ss"),
    "length": _LENGTH,
    "plural": to_text(_plural, "nss?"),
    "real": per_value(real, "s", NUMBER, sees_tags=True, packed=lambda k, s: k.numbers(s, real)),
    "soundex": to_text(_soundex),
    "soundex_nara": to_text(lambda s: _soundex(s, census=True)),
    "string": STRING,
    "strlen": _LENGTH,
    "strofreal": STRING,
    "strpos": _POSITION,
    "strrpos": to_number(
        lambda s, part: s.encode().rfind(part.encode()) + 1 if s else 0,
        "ss",
        lambda k, s, part: k.last_position(k.in_ascii(s), part),
    ),
    "strtoname": to_text(lambda s, p=1: to_name(s.encode().decode("latin-1"), p), "sn?"),
    "subinstr": to_text(subinstr, "sssn", lambda k, *given: k.replaced(*given)),
    "subinword": to_text(subinword, "sssn"),
    "substr": to_text(_substr, "snn", partial(packed_substr, in_bytes=True)),
    "word": to_text(lambda s, n: nth(_words(s), n), "sn", lambda k, *both: k.word(*both)),
    "wordcount": to_number(lambda s: len(_words(s)), packed=lambda k, s: k.word_counts(s)),
}
