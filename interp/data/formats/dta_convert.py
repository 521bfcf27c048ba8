"""Fits data that came from SPSS to Stata's rules for names, labels, formats and missing values."""

import re
from collections.abc import Iterable

import numpy as np

from interp.data import missing
from interp.data.columns import NumberColumn, TextColumn
from interp.data.dataset import UNLIMITED, Dataset, ValueLabels, Variable
from interp.data.formats.cells import listed
from interp.data.formats.dta_layout import MAX_NAME, MAX_STRING_WIDTH, is_valid_name
from interp.data.storage import RANGES

# SPSS counts seconds from 14 October 1582, and Stata milliseconds from 1960.
SECONDS_TO_1960 = 11_903_760_000
CLOCKS = {
    "DATE": "%tcDD-Mon-CCYY",
    "ADATE": "%tcNN/DD/CCYY",
    "EDATE": "%tcDD.NN.CCYY",
    "SDATE": "%tcCCYY/NN/DD",
    "JDATE": "%tcCCYYJJJ",
    "MOYR": "%tcMon_CCYY",
    "QYR": "%tcq_!Q_CCYY",
    "WKYR": "%tcww_!W!K_CCYY",
    "DATETIME": "%tcDD-Mon-CCYY_HH:MM:SS",
    "YMDHMS": "%tcCCYY-NN-DD_HH:MM:SS",
}
_SPSS_FORMAT = re.compile(r"([A-Z]+)(\d*)(?:\.(\d+))?")


def valid_names(wanted: Iterable[str]) -> list[str]:
    """Distinct names that Stata allows. Those that it allows already stay as they are."""
    names = list(wanted)
    taken = set(filter(is_valid_name, names))
    for place, name in enumerate(names):
        if not is_valid_name(name):
            stem = "".join(c if f"_{c}".isidentifier() else "_" for c in name)[:MAX_NAME]
            stem = new = stem if is_valid_name(stem) else f"_{stem}"[:MAX_NAME]
            number = 0
            while new in taken:
                number += 1
                new = f"{stem[: MAX_NAME - len(str(number)) - 1]}_{number}"
            taken.add(new)
            names[place] = new
    return names


def as_stata(data: Dataset, *, keep_codes: bool = True) -> tuple[Dataset, list[str]]:
    """The data as Stata can hold them, and a remark on each thing that had to change.

    User-missing values become `.a`, `.b`, ... with their labels, or without `keep_codes` plain `.`.
    """
    renames = {a: b for a, b in zip(data.names, valid_names(data.names), strict=True) if a != b}
    remarks = [f"variable {old} is named {new} in Stata" for old, new in renames.items()]
    label_sets, variables = dict(data.label_sets), {}
    for variable in data.renamed(renames) if renames else data:
        if variable.user_missing:
            variable = _without_user_missing(variable, keep_codes)
        if variable.value_labels:
            labels = {} if variable.is_text else _whole_labels(variable.value_labels)
            if len(labels) < len(variable.value_labels):
                remarks.append(f"Stata labels only integers, so {variable.name} loses value labels")
            name = variable.name
            while label_sets.get(name, labels) != labels:
                name = f"labels{len(label_sets)}_{name}"[:MAX_NAME]
            label_sets |= {name: labels} if labels else {}
            variable = variable.having(value_labels={}, label_set=name if labels else "")
        if variable.width > MAX_STRING_WIDTH:
            variable = variable.having(width=UNLIMITED)
        variables[variable.name] = _with_stata_format(variable)
    if coded := [variable.name for variable in data if variable.user_missing]:
        remarks.append(f"user-missing values of {listed(coded)} are now missing")
    if data.weight:
        remarks.append(f"Stata does not keep the weighting by {data.weight}: name it in commands")
    attributes = dict(data.attributes)
    if data.documents and "note0" not in attributes:
        attributes |= {f"note{n}": line for n, line in enumerate(data.documents, 1)}
        attributes["note0"] = str(len(data.documents))
    in_order = not any(data[name].user_missing for name in data.sorted_by)
    converted = Dataset(
        variables,
        data.rows,
        data.label,
        label_sets,
        attributes,
        sorted_by=tuple(renames.get(name, name) for name in data.sorted_by if in_order),
        hidden=data.hidden,
        path=data.path,
        timestamp=data.timestamp,
        changed=data.changed,
    )
    return converted, remarks


def _whole_labels(labels: ValueLabels) -> ValueLabels:
    low, high = RANGES["long"]
    return {
        key: label
        for key, label in labels.items()
        if isinstance(key, str) or (low <= key <= high and key == int(key))
    }


def _without_user_missing(variable: Variable, keep_codes: bool) -> Variable:
    rule, column = variable.user_missing, variable.column
    assert rule
    if isinstance(column, TextColumn):
        levels = np.where(rule.covers(column.levels), "", column.levels)
        return variable.having(column=TextColumn.coded(column.codes, levels), user_missing=None)
    values, gaps = column.tagged().copy(), variable.is_user_missing()
    labels = dict(variable.value_labels)
    labelled = np.array([key for key in labels if not isinstance(key, str)], float)
    codes = np.union1d(values[gaps], labelled[rule.covers(labelled)])
    if keep_codes and len(codes) < len(missing.NAMES):
        values[gaps] = missing.BY_TAG[np.searchsorted(codes, values[gaps]) + 1]
        for code, name in zip(codes.tolist(), missing.NAMES[1:], strict=False):
            labels[name] = labels.pop(code, f"{code:.15g}")
    else:
        values[gaps] = np.nan
    column = NumberColumn.of(values, column.storage)
    return variable.having(column=column, value_labels=labels, user_missing=None)


def _with_stata_format(variable: Variable) -> Variable:
    if not variable.has_spss_format:
        return variable
    found = _SPSS_FORMAT.fullmatch(variable.format.upper())
    if variable.is_text or not found:
        return variable.having(format="")
    kind, width, decimals = found[1], int(found[2] or 8), int(found[3] or 0)
    if kind in CLOCKS or kind in ("TIME", "MTIME"):
        seconds = variable.numbers.tagged()
        clock = (seconds - SECONDS_TO_1960 * (kind in CLOCKS)) * 1000
        column = NumberColumn.of(np.where(np.isnan(seconds), seconds, clock))
        return variable.having(column=column, format=CLOCKS.get(kind, "%tcHH:MM:SS"))
    style = {"E": "e", "COMMA": "fc", "DOLLAR": "fc"}.get(kind, "f")
    return variable.having(format=f"%{max(width, decimals + 2)}.{decimals}{style}")
