"""Data sets to and from pandas. Labels and formats travel in the frame's `attrs`."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from interp.data.columns import NumberColumn, TextColumn
from interp.data.dataset import UNLIMITED, Dataset, Variable
from interp.data.storage import RANGES
from interp.syntax.errors import CommandError

_LONGEST_FIXED_STRING = 2045
_STATA_EPOCH, _SPSS_EPOCH = np.datetime64("1960-01-01", "ms"), np.datetime64("1582-10-14", "ms")
_DAY = 86_400_000
# For the start of each date format: its origin, and its unit in milliseconds.
_CLOCKS = [
    (re.compile(r"%-?t?d"), _STATA_EPOCH, _DAY),
    (re.compile(r"%-?tc"), _STATA_EPOCH, 1),
    (re.compile(r"(?:[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)\d"), _SPSS_EPOCH, 1000),
]
# For each dialect: the format of dates, and of dates with times.
_DATE_FORMATS = {"stata": ("%td", "%tc"), "spss": ("DATE11", "DATETIME20")}


def _clock(format: str) -> tuple[Any, int] | None:
    return next(((start, unit) for pattern, start, unit in _CLOCKS if pattern.match(format)), None)


def from_frame(frame: pd.DataFrame, dates: str) -> Dataset:
    """`dates` is the dialect whose way of counting time the date columns get."""
    names = [str(name) for name in frame.columns]
    times = Counter(names)
    unusable = [n for n in names if not re.fullmatch(r"(?:[^\W\d]|@)[\w.$#@]*", n) or times[n] > 1]
    if unusable:
        raise CommandError(
            f"the column {unusable[0]!r} needs a distinct name of letters, digits and _"
        )
    # A new frame has no `attrs`, which pandas would copy whole for each column.
    columns = pd.DataFrame(frame).set_axis(names, axis=1)
    variables = [_variable(name, columns[name], frame.attrs, dates) for name in names]
    return Dataset({v.name: v for v in variables}, len(frame), label=frame.attrs.get("label", ""))


def _variable(name: str, series: "pd.Series[Any]", attrs: Any, dates: str) -> Variable:
    label, format = (attrs.get(key, {}).get(name, "") for key in ("variable_labels", "formats"))
    labels = dict(attrs.get("value_labels", {}).get(name, {}))
    if isinstance(series.dtype, pd.CategoricalDtype):
        categories = series.cat.categories
        if pd.api.types.is_numeric_dtype(categories):
            series = series.astype(float)
        else:
            # Categories that came from labelled codes get those codes back.
            code_of = {text: code for code, text in labels.items()}
            known = all(text in code_of or pd.api.types.is_number(text) for text in categories)
            codes = [code_of.get(c, c) if known else i + 1.0 for i, c in enumerate(categories)]
            labels = labels if known else dict(zip(codes, map(str, categories), strict=True))
            series = pd.Series(np.array([*codes, np.nan], float)[series.cat.codes])
    kind = pd.api.types.infer_dtype(series)
    if kind in ("datetime64", "datetime", "date"):
        moments = pd.to_datetime(series).dt.tz_localize(None).to_numpy("datetime64[ms]")
        timed = ((moments - _STATA_EPOCH) / np.timedelta64(1, "ms") % _DAY > 0).any()
        format = format if _clock(format) else _DATE_FORMATS[dates][bool(timed)]
        start, unit = _clock(format) or (_STATA_EPOCH, 1)
        column = NumberColumn.of((moments - start) / np.timedelta64(unit, "ms"))
    elif kind in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
        column = _numbers(name, series, kind)
    elif kind == "string":
        codes_of_rows, strings = pd.factorize(series)
        pool = [
            *strings.tolist(),
            *[""] * bool(codes_of_rows.min(initial=0) < 0 or not len(strings)),
        ]
        text = TextColumn.coded(codes_of_rows % len(pool), pool)
        width = max(text.longest, 1) if text.longest <= _LONGEST_FIXED_STRING else UNLIMITED
        return Variable(name, text, label, format, width, labels)
    else:
        raise CommandError(
            f"the column {name!r} holds {kind} values: make them numbers, text or dates"
        )
    return Variable(name, column, label, format, value_labels=labels)


def _numbers(name: str, series: "pd.Series[Any]", kind: str) -> NumberColumn:
    if series.dtype == np.float32:
        return NumberColumn.of(series.to_numpy(copy=True), "float")
    values = series.to_numpy(np.float64, na_value=np.nan, copy=True)
    if kind not in ("integer", "boolean"):
        return NumberColumn.of(values)
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    if max(-low, high) > 2**53:
        raise CommandError(
            f"the column {name!r} has integers too long for a double: make them text"
        )
    fitting = (s for s in ("byte", "int", "long") if RANGES[s][0] <= low and high <= RANGES[s][1])
    return NumberColumn.of(values, next(fitting, "double"))


def to_frame(data: Dataset, *, categoricals: bool) -> pd.DataFrame:
    frame = pd.DataFrame(
        {v.name: _values(data, v.as_declared(), categoricals) for v in data},
        pd.RangeIndex(data.rows),
    )
    frame.attrs = {
        "label": data.label,
        "variable_labels": {v.name: v.label for v in data if v.label},
        "value_labels": {v.name: dict(data.labels_of(v)) for v in data if data.labels_of(v)},
        "formats": {v.name: v.format for v in data if v.format},
    }
    return frame


def _values(data: Dataset, variable: Variable, categoricals: bool) -> Any:
    """Every kind of missing value, user-missing too, becomes pandas's."""
    if variable.is_text and not (variable.user_missing or data.labels_of(variable)):
        strings = variable.strings
        if len(strings.pool) < len(strings):
            return pd.Series(strings.pool.strings).array.take(strings.places)
    values = variable.column.values() if variable.is_text else variable.floats()
    if variable.user_missing:
        values = np.where(variable.is_user_missing(), np.nan, values)
    if clock := _clock(variable.format):
        return clock[0] + np.round(values * clock[1]).astype("timedelta64[ms]")
    labels = data.labels_of(variable)
    if categoricals and labels:
        codes, distinct = pd.factorize(values, sort=True)
        shown = pd.Index([labels.get(value, value) for value in distinct])
        if shown.is_unique:
            return pd.Categorical.from_codes(codes, shown)
    if variable.is_text or variable.user_missing:
        return values
    stored = variable.numbers.stored
    if stored.dtype.kind == "f":
        return values.astype(stored.dtype)
    # Narrow integers would overflow silently in the user's arithmetic.
    return values if variable.column.has_missing else stored.astype(np.int64)
