"""Facts about SPSS's system files that reading and writing share."""

import re
import sys
from collections.abc import Mapping
from functools import cache

HEADER = "4s60s5id9s8s64s3x"
SYSMIS = -sys.float_info.max
BLANK_WORD = int.from_bytes(b" " * 8, "little")
# The ends of an open range of missing values.
HIGHEST, LOWEST = sys.float_info.max, -1.7976931348623155e308
# Compression: a code up to 251 is a number plus the bias. These follow.
END, RAW, BLANKS, NO_VALUE = 252, 253, 254, 255
BIAS = 100
# A longer string is stored as several variables.
SEGMENT = 255
MEASURES = ("", "nominal", "ordinal", "scale")
ALIGNMENTS = ("left", "right", "center")
ROLES = ("input", "target", "both", "none", "partition", "split")
ROLE = "$@Role"
FORMAT_CODES = {
    "A": 1, "AHEX": 2, "COMMA": 3, "DOLLAR": 4, "F": 5, "IB": 6, "PIBHEX": 7, "P": 8, "PIB": 9,
    "PK": 10, "RB": 11, "RBHEX": 12, "Z": 15, "N": 16, "E": 17, "DATE": 20, "TIME": 21,
    "DATETIME": 22, "ADATE": 23, "JDATE": 24, "DTIME": 25, "WKDAY": 26, "MONTH": 27,
    "MOYR": 28, "QYR": 29, "WKYR": 30, "PCT": 31, "DOT": 32, "CCA": 33, "CCB": 34, "CCC": 35,
    "CCD": 36, "CCE": 37, "EDATE": 38, "SDATE": 39, "MTIME": 40, "YMDHMS": 41,
}  # fmt: skip
# The subtypes of extension records.
INTEGERS, FLOATS, DISPLAY, LONG_NAMES, LONG_STRINGS = 3, 4, 11, 13, 14
FILE_ATTRIBUTES, VARIABLE_ATTRIBUTES, ENCODING, LONG_LABELS, LONG_MISSING = 17, 18, 20, 21, 22

_TYPES = {code: name for name, code in FORMAT_CODES.items()}
_FORMAT = re.compile(r"([A-Z]+)(\d+)(?:\.(\d+))?")
_ATTRIBUTE = re.compile(r"([^():/\n]+)\(((?:'.*'\n)*)\)")
_OF_VARIABLE = re.compile(rf"([^:/\n]+):((?:{_ATTRIBUTE.pattern})*)")
_ELEMENT = re.compile(r"([^\W\d_][\w.$#@]*|[@$][\w.$#@]+)(?:\[\d+\])?")


@cache
def format_name(code: int) -> str:
    kind, width, decimals = _TYPES.get(code >> 16 & 255), code >> 8 & 255, code & 255
    if not (kind and width):
        return "F8.2"
    return f"{kind}{width}" + f".{decimals}" * bool(decimals or kind == "F")


@cache
def format_code(name: str) -> int:
    found = _FORMAT.fullmatch(name.upper())
    if not found or found[1] not in FORMAT_CODES:
        return format_code("F8.2")
    return FORMAT_CODES[found[1]] << 16 | min(int(found[2]), 255) << 8 | min(int(found[3] or 0), 16)


def segments(width: int) -> list[int]:
    """The widths of the variables that store a string. Each but the last counts for 252."""
    if width <= SEGMENT:
        return [width]
    whole = (width - 1) // 252
    return [*[SEGMENT] * whole, width - 252 * whole]


def slots(width: int) -> int:
    """How many words of 8 bytes a variable takes. A number has the width 0."""
    return max(-(-width // 8), 1)


def read_attributes(text: str) -> dict[str, str]:
    """The elements of an array are named `name[1]`, `name[2]`, and so on."""
    found = {}
    for name, listed in _ATTRIBUTE.findall(text):
        values = [line[1:-1] for line in listed.split("\n")[:-1]]
        for number, value in enumerate(values, 1):
            found[f"{name}[{number}]" if len(values) > 1 else name] = value
    return found


def read_variable_attributes(text: str) -> dict[str, dict[str, str]]:
    return {found[1].lower(): read_attributes(found[2]) for found in _OF_VARIABLE.finditer(text)}


def attributes_text(attributes: Mapping[str, str]) -> str:
    arrays: dict[str, str] = {}
    for name, value in attributes.items():
        if found := _ELEMENT.fullmatch(name):
            line = "'" + value.replace("\n", " ") + "'\n"
            arrays[found[1]] = arrays.get(found[1], "") + line
    return "".join(f"{name}({lines})" for name, lines in arrays.items())
