"""Keeps the meaning of the data when the dialect changes, and undoes that on the way back.

Stata has no user-missing values and SPSS has no `.a` to `.z`, so each reads the other's as plain
missing values. They count dates from different days, and only Stata tells `x` from `X`.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from interp.arrays import Array, Bools, Floats
from interp.data import missing
from interp.data.columns import Column, NumberColumn, TextColumn
from interp.data.dataset import SET_ASIDE, Dataset, Variable
from interp.data.formats.cells import listed
from interp.data.formats.dta_convert import CLOCKS, SECONDS_TO_1960
from interp.data.formats.sav_convert import (
    DATES,
    date_unit,
    seconds_in,
    valid_names,
    without_padding,
)


def for_stata(data: Dataset) -> tuple[Dataset, list[str]]:
    """The data as Stata's commands must see them, and what the user must be told."""
    widened = [wide for variable in data if (wide := variable.as_declared()) is not variable]
    data = replace(_with(data, widened), sorted_by=data.sorted_by) if widened else data
    ready = _hidden(_restored(data, _tags), _declared)
    dates = [_stata_date(variable) for variable in ready if _spss_date(variable.format)]
    remarks = [
        f"Stata's commands do not obey SPSS's {command} BY {name}."
        for command, name in (("WEIGHT", data.weight), ("FILTER", data.filter))
        if name
    ]
    if clocks := [v.name for v in dates if v.format != data[v.name].other_format]:
        remarks.append(f"the dates in {listed(clocks)} are %tc values in Stata; dofc() gives days.")
    return _with(ready, dates), remarks


def for_spss(data: Dataset) -> tuple[Dataset, list[str]]:
    """The data as SPSS's commands must see them, and what the user must be told."""
    # The codes that were set aside are in SPSS's units, so dates are converted first.
    dates = [_in_seconds(v) for v in data if not v.is_text and date_unit(v.format)]
    ready, remarks = without_padding(_hidden(_restored(_with(data, dates), _declared), _tags))
    if len(set(map(str.lower, data.names))) < len(data.names):
        new_names = dict(zip(data.names, valid_names(data.names), strict=True))
        ready = ready.renamed(new_names)
        remarks += [f"variable {a} is named {b} in SPSS" for a, b in new_names.items() if a != b]
    return replace(ready, changed=data.changed), remarks


def _with(data: Dataset, variables: list[Variable]) -> Dataset:
    return replace(data.with_variables(*variables), changed=data.changed) if variables else data


def _filled(variable: Variable, values: Array) -> Variable:
    if variable.is_text:
        return variable.with_column(TextColumn.of(values))
    return variable.with_column(NumberColumn.of(values, variable.numbers.storage))


def _declared(variable: Variable, column: Column) -> Bools | None:
    """Where a column holds the variable's user-missing values, if it can hold any."""
    return variable.user_missing.covers(column.values()) if variable.user_missing else None


def _tags(_: Variable, column: Column) -> Bools | None:
    """Where a column holds `.a` to `.z`, if it holds any."""
    if isinstance(column, TextColumn) or not column.has_tags:
        return None
    return np.asarray(column.is_missing() & (missing.tags(column.tagged()) > 0))


def _hidden(data: Dataset, codes: Callable[[Variable, Column], Bools | None]) -> Dataset:
    """The codes wait in hidden columns, which follow the rows."""
    aside, masked = dict(data.hidden), []
    for variable in data:
        covered = codes(variable, variable.column)
        if covered is not None and covered.any():
            aside[SET_ASIDE + variable.name] = variable.column
            blank = "" if variable.is_text else np.nan
            masked.append(_filled(variable, np.where(covered, blank, variable.column.values())))
    return replace(_with(data, masked), hidden=aside) if masked else data


def _restored(data: Dataset, codes: Callable[[Variable, Column], Bools | None]) -> Dataset:
    """Each code goes back where its value is still missing."""
    kept, restored = dict(data.hidden), []
    for variable in data:
        before = kept.get(SET_ASIDE + variable.name)
        if before is None or isinstance(before, TextColumn) != variable.is_text:
            continue
        if (covered := codes(variable, before)) is not None:
            del kept[SET_ASIDE + variable.name]
            back = covered & variable.column.is_missing()
            values = np.where(back, before.values(), variable.column.values())
            restored.append(_filled(variable, values))
    return replace(_with(data, restored), hidden=kept) if restored else data


def _spss_date(format: str) -> str:
    """The Stata format that shows what this one of SPSS's does, if that is a date."""
    return CLOCKS.get(re.sub(r"[\d.]+$", "", format.upper()), "")


def _keeping_tags(old: Variable, values: Floats) -> Column:
    return NumberColumn.of(np.where(old.column.is_missing(), old.numbers.tagged(), values))


def _in_seconds(variable: Variable) -> Variable:
    unit, values = date_unit(variable.format), variable.floats()
    column = _keeping_tags(variable, seconds_in(values, unit) + SECONDS_TO_1960)
    format = variable.other_format if _spss_date(variable.other_format) else DATES[unit]
    return replace(variable, column=column, format=format, other_format=variable.format)


def _stata_date(variable: Variable) -> Variable:
    """In the unit that it had in Stata, if that is exact. Otherwise as `import spss` reads it."""
    seconds = variable.floats() - SECONDS_TO_1960
    format, unit = variable.other_format, date_unit(variable.other_format)
    values = _counted(seconds, unit or "c")
    if unit != "c" and not (unit and np.array_equal(seconds_in(values, unit), seconds, True)):
        format, values = _spss_date(variable.format), _counted(seconds, "c")
    return replace(
        variable,
        column=_keeping_tags(variable, values),
        format=format,
        other_format=variable.format,
    )


def _counted(seconds: Floats, unit: str) -> Floats:
    """The milliseconds, days, weeks, months or quarters from the start of 1960."""
    if unit == "c":
        return np.round(seconds * 1000)
    days = seconds / 86_400
    if unit == "d":
        return days
    known = np.abs(days) < 1e7
    dates = np.datetime64("1960-01-01") + np.where(known, days, 0).astype(np.int64).astype("m8[D]")
    months = (dates.astype("M8[M]") - np.datetime64("1960-01")).astype(np.int64)
    weeks = months // 12 * 52 + (dates - dates.astype("M8[Y]")).astype(np.int64) // 7
    return np.where(known, {"m": months, "q": months // 3, "w": weeks}[unit], np.nan)
