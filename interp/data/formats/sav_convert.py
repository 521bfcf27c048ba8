"""Fits data that came from Stata or a spreadsheet to SPSS's rules for names, labels and dates."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.data.columns import NumberColumn
from interp.data.dataset import Dataset, Variable
from interp.data.formats.cells import listed
from interp.data.formats.dta_convert import SECONDS_TO_1960
from interp.data.strings import cut

MAX_NAME_BYTES = 64
LONGEST_STRING = 32_767
RESERVED = {"ALL", "AND", "BY", "EQ", "GE", "GT", "LE", "LT", "NE", "NOT", "OR", "TO", "WITH"}
_DAY = 86_400
_STATA_FORMAT = re.compile(r"%-?(?:0?(\d+)[.,](\d+)([efg])(c?)|(t[cCdwmq]|d))")
_NOTE = re.compile(r"note\d+")
DATES = {"d": "DATE11", "c": "DATETIME20", "w": "WKYR10", "m": "MOYR8", "q": "QYR8"}


def _in_name(character: str) -> bool:
    """Beyond ASCII, marks and punctuation count as letters."""
    if character.isascii():
        return character.isalnum() or character in "._$#@"
    return unicodedata.category(character)[0] in "LMNPS" and character != "¬"


def valid_names(wanted: Iterable[str]) -> list[str]:
    """Distinct names that SPSS allows, made as its import dialogs make them."""
    names: dict[str, str] = {}
    for place, text in enumerate(wanted, 1):
        stem = "".join(filter(_in_name, text)).rstrip(".") or f"V{place}"
        if stem[0].isdigit() or stem[0] in "._$#" or stem.upper() in RESERVED:
            stem = "@" + stem
        name, number = cut(stem, MAX_NAME_BYTES), 0
        while name.lower() in names:
            number += 1
            suffix = chr(ord("A") + number - 1) if number <= 26 else str(number)
            name = f"{cut(stem, MAX_NAME_BYTES - 1 - len(suffix))}_{suffix}"
        names[name.lower()] = name
    return list(names.values())


def as_spss(data: Dataset) -> tuple[Dataset, list[str]]:
    """The data as SPSS can hold them, and a remark on each thing that had to change."""
    renames = {a: b for a, b in zip(data.names, valid_names(data.names), strict=True) if a != b}
    remarks = [f"variable {old} is named {new} in SPSS" for old, new in renames.items()]
    data, trimmed = without_padding(data.renamed(renames))
    remarks += trimmed
    if tagged := [v.name for v in data if not v.is_text and v.numbers.has_tags]:
        remarks.append(f".a to .z in {listed(tagged)} are now system-missing")
    variables = {}
    for variable in data:
        if variable.is_text and not 0 < variable.width <= LONGEST_STRING:
            variable = _with_width(variable, remarks)
        elif not variable.is_text:
            variable = _with_spss_format(variable)
        labels = data.labels_of(variable).items()
        kept = {key: label for key, label in labels if isinstance(key, str) == variable.is_text}
        attributes = {name: text for name, text in variable.attributes.items() if name != "note0"}
        variable = variable.having(value_labels=kept, label_set="", attributes=attributes)
        variables[variable.name] = variable
    return replace(
        data,
        variables=variables,
        label_sets={},
        hidden={},
        attributes={
            name: text for name, text in data.attributes.items() if not _NOTE.fullmatch(name)
        },
        documents=data.documents or _notes(data.attributes),
    ), remarks


def without_padding(data: Dataset) -> tuple[Dataset, list[str]]:
    """SPSS cannot tell "a " from "a"."""
    padded = [v for v in data if v.is_text and any(t[-1:] == " " for t in v.strings.pool.strings)]
    if not padded:
        return data, []
    trimmed = (v.with_column(v.strings.mapped(lambda text: text.rstrip(" "))) for v in padded)
    remark = f"SPSS drops the blanks that end values of {listed([v.name for v in padded])}"
    return data.with_variables(*trimmed), [remark]


def _notes(attributes: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(t for name, t in attributes.items() if _NOTE.fullmatch(name) and name != "note0")


def _with_width(variable: Variable, remarks: list[str]) -> Variable:
    strings = variable.strings
    if strings.longest > LONGEST_STRING:
        remarks.append(f"values of {variable.name} are cut to {LONGEST_STRING:,} bytes")
        strings = strings.mapped(lambda text: cut(text, LONGEST_STRING))
    return variable.having(column=strings, width=max(strings.longest, 1))


def date_unit(format: str) -> str:
    """The letter of a Stata date format's unit, if SPSS has such dates."""
    found = _STATA_FORMAT.match(format)
    return found[5][-1].lower() if found and found[5] else ""


def _with_spss_format(variable: Variable) -> Variable:
    numbers = variable.numbers
    if variable.has_spss_format and not numbers.has_tags:
        return variable
    found = _STATA_FORMAT.match(variable.format)
    if unit := date_unit(variable.format):
        column = NumberColumn.of(seconds_in(numbers.floats(), unit) + SECONDS_TO_1960)
        return variable.having(column=column, format=DATES[unit])
    is_whole = numbers.stored.dtype.kind == "i"
    width, decimals = (int(found[1]), int(found[2])) if found else (8, 0)
    if not found or found[3] == "g":
        decimals = 0 if is_whole else 2
    kind = "E" if found and found[3] == "e" else "COMMA" if found and found[4] else "F"
    decimals = min(decimals, 16)
    format = f"{kind}{min(max(width, decimals + 2), 40)}.{decimals}"
    format = variable.format if variable.has_spss_format else format
    column = NumberColumn.of(numbers.floats(), numbers.storage) if numbers.has_tags else numbers
    return variable.having(column=column, format=format)


def seconds_in(values: Floats, unit: str) -> Floats:
    """From the start of 1960."""
    if unit in "cd":
        return values / 1000 if unit == "c" else values * _DAY
    known = np.abs(values) < 1e7
    counts = np.floor(np.where(known, values, 0)).astype(np.int64)
    months = {"m": counts, "q": 3 * counts, "w": 12 * (counts // 52)}[unit]
    days = (np.datetime64("1960-01") + months.astype("m8[M]")).astype("M8[D]") - np.datetime64(
        "1960-01-01"
    )
    return np.where(known, (days.astype(float) + 7 * (counts % 52) * (unit == "w")) * _DAY, np.nan)
