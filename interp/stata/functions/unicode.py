"""String functions that count characters, and know the letters of every alphabet."""

import re
import unicodedata
from itertools import accumulate
from typing import Any

from interp.stata.functions import Functions
from interp.stata.functions.strings import (
    cut,
    nth,
    packed_substr,
    subinstr,
    to_name,
    to_number,
    to_text,
)

_ESCAPE = re.compile(
    r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|x([0-9a-fA-F]{1,2})|([0-7]{1,3})|(.))"
)
_CONTROLS = dict(zip("abtnvfre", "\a\b\t\n\v\f\r\x1b", strict=True))
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))


def _columns(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _column_substring(text: str, start: float, columns: float) -> str:
    rest = text[cut(len(text), start, len(text))]
    return rest[: sum(not used > columns for used in accumulate(map(_columns, rest)))]


def _character(code: float) -> str:
    return chr(int(code)) if 0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else ""


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[5]:
            return _CONTROLS.get(found[5], found[5])
        return _character(int(found[found.lastindex or 0], 8 if found[4] else 16))

    return _ESCAPE.sub(character, text)


def _hexadecimal(text: str, start: float = 1) -> str:
    codes = map(ord, text[cut(len(text), start, 200)])
    return "".join(f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}" for code in codes)


def _words(text: str) -> list[str]:
    """By Unicode's word boundaries, where a punctuation mark is a word."""
    import regex

    return [word for word in regex.split(r"(?wV1)\b", text) if word.strip()]


def _title(text: str, _locale: str = "") -> str:
    return re.sub(r"\w+(?:['’]\w+)*", lambda word: word[0].capitalize(), text)


def _normalized(text: str, form: str) -> str:
    match form.upper():
        case "NFC" | "NFD" | "NFKC" | "NFKD" as known:
            return unicodedata.normalize(known, text)
        case "NFKCC":
            return unicodedata.normalize("NFKC", text).casefold()
    return ""


def _encoded(text: str, encoding: str, mode: float) -> str:
    """What the encoding lacks is marked (1), dropped (2), refused (3) or escaped (4)."""
    errors = {1: "replace", 2: "ignore", 4: "backslashreplace"}.get(
        int(mode) if mode == mode else 0, "strict"
    )
    try:
        return text.encode(encoding, errors).decode(encoding)
    except (LookupError, ValueError):
        return ""


def _position(text: str, part: str, start: float = 1) -> int:
    return text.find(part, int(min(start, len(text) + 1)) - 1) + 1 if start >= 1 else -1


def _packed_case(case: str) -> Any:
    return lambda kernels, strings, _locale="": kernels.cased(kernels.in_ascii(strings), case)


def _packed_position(kernels: Any, strings: Any, part: Any, *start: Any) -> Any:
    return None if start else kernels.letter_position(strings, part)


FUNCTIONS: Functions = {
    "tobytes": to_text(
        lambda s, hex=0: "".join(f"\\x{b:02x}" if hex else f"\\d{b:03}" for b in s.encode()[:200]),
        "sn?",
    ),
    "uchar": to_text(_character, "n"),
    "udstrlen": to_number(lambda s: sum(map(_columns, s))),
    "udsubstr": to_text(_column_substring, "snn"),
    "uisdigit": to_number(lambda s: s[:1].isdecimal()),
    "uisletter": to_number(lambda s: s[:1].isalpha()),
    "ustrfix": to_text(lambda s, new="\ufffd": s.replace("\ufffd", new), "ss?"),
    "ustrinvalidcnt": to_number(lambda s: s.count("\ufffd")),
    "ustrleft": to_text(
        lambda s, n: s[cut(len(s), 1, n)], "sn", lambda k, s, n: packed_substr(k, s, 1.0, n)
    ),
    "ustrlen": to_number(len, packed=lambda k, s: k.letter_counts(s)),
    "ustrlower": to_text(lambda s, _="": s.lower(), "ss?", _packed_case("lower")),
    "ustrltrim": to_text(str.lstrip, packed=lambda k, s: k.trimmed(s, "l", _SPACES)),
    "ustrnormalize": to_text(_normalized, "ss"),
    "ustrpos": to_number(_position, "ssn?", _packed_position),
    "ustrreverse": to_text(lambda s: s[::-1], packed=lambda k, s: k.reversed_letters(s)),
    "ustrright": to_text(lambda s, n: s[::-1][cut(len(s), 1, n)][::-1], "sn"),
    "ustrrpos": to_number(
        lambda s, part, n=0: s.rfind(part, 0, int(n) if 1 <= n < len(s) else None) + 1, "ssn?"
    ),
    "ustrrtrim": to_text(str.rstrip, packed=lambda k, s: k.trimmed(s, "r", _SPACES)),
    "ustrtitle": to_text(_title, "ss?"),
    "ustrto": to_text(_encoded, "ssn"),
    "ustrtohex": to_text(_hexadecimal, "sn?"),
    "ustrtoname": to_text(lambda s, prefix=1: to_name(s, prefix, r"\w"), "sn?"),
    "ustrtrim": to_text(str.strip, packed=lambda k, s: k.trimmed(s, "", _SPACES)),
    "ustrunescape": to_text(_unescaped),
    "ustrupper": to_text(lambda s, _="": s.upper(), "ss?", _packed_case("upper")),
    "ustrword": to_text(lambda s, n, _="": nth(_words(s), n), "sns?"),
    "ustrwordcount": to_number(lambda s, _="": len(_words(s)), "ss?"),
    "usubinstr": to_text(subinstr, "sssn", lambda k, *given: k.replaced(*given)),
    "usubstr": to_text(lambda s, start, n: s[cut(len(s), start, n)], "snn", packed_substr),
}
