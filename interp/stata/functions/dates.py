"""Date and time functions."""

import datetime
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from interp.data.expression import NUMBER, Function, Node, apply, numeric, per_value
from interp.stata import dates, style
from interp.stata.date_parsing import at_midnight, literal, parsed
from interp.stata.dates import DAY, EPOCH, civil, day_number
from interp.stata.functions import Functions
from interp.stata.functions.strings import real
from interp.stata.semantics import Binder
from interp.stata.timeseries import time_setting
from interp.stats import calendar
from interp.syntax.errors import CommandError
from interp.syntax.nodes import Call, Quoted

_MILLISECONDS = {"day": DAY, "hour": 3_600_000, "minute": 60_000, "second": 1000, "millisecond": 1}


def _mdy(month: Any, day: Any, year: Any) -> Any:
    return np.where(calendar.is_date(year, month, day), day_number(year, month, day), np.nan)


def _clock(unit: str, days: Any, hour: Any, minute: Any, second: Any) -> Any:
    leap = (unit == "C") & (hour == 23) & (minute == 59) & np.isin(days + 1, dates.LEAP_DAYS)
    known = (hour >= 0) & (hour < 24) & (minute >= 0) & (minute < 60)
    known &= (second >= 0) & (second < 60 + leap)
    seconds = (np.floor(hour) * 60 + np.floor(minute)) * 60 + second
    return np.where(known, dates.from_days(unit, np.floor(days)) + np.round(seconds * 1000), np.nan)


def _part_of_day(unit: str, part: str, clock: Any) -> Any:
    plain = dates.without_leaps(clock) if unit == "C" else clock
    plain = np.where(np.isnan(dates.to_days(unit, clock)), np.nan, plain)
    if part == "ss":
        return plain % 60_000 / 1000 + ((unit == "C") & dates.in_leap_second(clock))
    return plain % DAY // 3_600_000 if part == "hh" else plain % 3_600_000 // 60_000


def _weekday(days: Any) -> Any:
    return calendar.weekday(dates.valid(days) + EPOCH)


def _is_leap(year: Any) -> Any:
    return calendar.days_in_month(year, 2) - 28


def _anniversary(born: Any, months: Any, early: Any = False) -> Any:
    """So many months later. A day that the month lacks falls on the next first, or its last."""
    year, month, day = civil(born)
    length = calendar.days_in_month(year, month + months)
    return day_number(year, month + months, np.minimum(day, length + np.logical_not(early)))


def _elapsed(start: Any, end: Any, step: int, early: Any, *, fraction: bool) -> Any:
    """Periods of `step` months from one day to another. Negative if the end comes first."""
    first, last = np.minimum(start, end), np.maximum(start, end)
    a, b = civil(first), civil(last)
    count = ((b.year - a.year) * 12 + b.month - a.month) // step
    count = count - (_anniversary(first, count * step, early) > last)
    if fraction:
        before, after = (_anniversary(first, n * step, early) for n in (count, count + 1))
        count = count + (last - before) / (after - before)
    return np.where(end < start, -count, count) + 0.0


def _in_february(rule: Any) -> Any:
    """Whether a birthday on 29 February is kept on the 28th in other years."""
    return np.vectorize(lambda text: "feb" in text.lower(), otypes=[bool])(rule)


def _unit_of(name: str) -> str:
    name = name.lower()
    names = ("year", "month", "day", "hour", "minute", "second", "millisecond")
    if name == "ms":
        return "millisecond"
    return next(
        (full for full in names if name and full.startswith(name.removesuffix("s") or name)), ""
    )


def _in_units(typed: Any, compute: Callable[[str], Any]) -> Any:
    """`compute` takes a unit's full name. Each row may have a unit of its own."""
    if not np.ndim(typed):
        return compute(_unit_of(str(typed)))
    names, found = np.frompyfunc(_unit_of, 1, 1)(typed), np.full(len(typed), np.nan)
    for name in set(names):
        found = np.where(names == name, compute(name), found)
    return found


def _date_difference(start: Any, end: Any, unit: Any, rule: Any = "", *, fraction: bool) -> Any:
    def counted(name: str) -> Any:
        if name not in ("year", "month"):
            return dates.valid(end) - dates.valid(start) if name == "day" else np.nan * start
        step = 12 if name == "year" else 1
        return _elapsed(start, end, step, _in_february(rule), fraction=fraction)

    return _in_units(unit, counted)


def _clock_difference(start: Any, end: Any, unit: Any) -> Any:
    unit = np.where(unit == "m", "minute", unit)
    return _in_units(unit, lambda name: (end - start) / _MILLISECONDS.get(name, np.nan))


def _age(born: Any, day: Any, rule: Any = "", *, fraction: bool) -> Any:
    years = _elapsed(born, day, 12, _in_february(rule), fraction=fraction)
    return np.where(day < born, np.nan, years)


def _birthday(born: Any, year: Any, rule: Any = "") -> Any:
    return _anniversary(born, 12 * (year - civil(born).year), _in_february(rule))


def _nearest_birthday(born: Any, day: Any, rule: Any = "", *, side: int) -> Any:
    year = civil(day).year
    return _birthday(born, year + side * (side * (_birthday(born, year, rule) - day) <= 0), rule)


def _date_part(days: Any, unit: Any) -> Any:
    return _in_units(unit, lambda name: civil(days)._asdict().get(name, np.nan * days))


def _days_until(days: Any, weekday: Any, side: int) -> Any:
    return np.where((weekday >= 0) & (weekday <= 6), side * (weekday - _weekday(days)) % 7, np.nan)


def _weekday_in_month(month: Any, year: Any, weekday: Any, *, side: int) -> Any:
    edge = _mdy(month, 1 if side > 0 else calendar.days_in_month(year, month), year)
    return edge + side * _days_until(edge, weekday, side)


def _now() -> float:
    return (datetime.datetime.now() - datetime.datetime(1960, 1, 1)).total_seconds() // 1 * 1000


def _of_day(compute: Callable[[Any], Any]) -> Function:
    """Many dates hold few days, and each of those is worked out once."""

    def by_day(days: Any) -> Any:
        first, last = np.floor([np.fmin.reduce(days, None), np.fmax.reduce(days, None)])
        if not (first >= dates.FIRST and last <= dates.LAST and last - first < days.size // 2):
            return compute(days)
        table = compute(np.append(np.arange(first, last + 1), np.nan))
        return table.take(np.fmin(np.floor(days) - first, len(table) - 1).astype(np.intp))

    return numeric(lambda days: by_day(days) if days.size > 1 else compute(days))


def _of_month(compute: Callable[[Any, Any], Any]) -> Function:
    return _of_day(lambda days: compute(*civil(days)[:2]))


def _parsing(unit: str) -> Function:
    def packed(kernels: Any, strings: Any, mask: Any, top_year: Any = math.nan) -> Any:
        if not (isinstance(mask, str) and mask.endswith(("hms", "hm"))) or np.ndim(top_year):
            return None
        read, day = (partial(f, unit, mask=mask, top_year=top_year) for f in (parsed, at_midnight))
        time = mask[mask.rindex("h") :]
        return kernels.read_moments(strings, read, day, 1000 * (unit != "d"), time)

    return per_value(partial(parsed, unit), "ssn?", NUMBER, packed=packed)


def _clock_functions(unit: str) -> Functions:
    mark = "C" * (unit == "C")

    def name(plain: str) -> str:
        return plain.replace("c", "C", 1) if mark else plain

    return {
        name("clock"): _parsing(unit),
        name("clockdiff"): numeric(lambda *v: np.trunc(_clock_difference(*v)), "nns"),
        name("clockdiff_frac"): numeric(_clock_difference, "nns"),
        name("cofd"): numeric(partial(dates.from_days, unit)),
        name("dofc"): numeric(partial(dates.to_days, unit)),
        f"{mark}dhms": numeric(partial(_clock, unit), "nnnn"),
        f"{mark}hms": numeric(partial(_clock, unit, np.float64(0)), "nnn"),
        f"{mark}mdyhms": numeric(lambda *v: _clock(unit, _mdy(*v[:3]), *v[3:]), "nnnnnn"),
        **{part + mark: numeric(partial(_part_of_day, unit, part)) for part in ("hh", "mm", "ss")},
    }


def _period_functions(unit: str, name: str) -> Functions:
    return {
        name: _of_day(partial(dates.period_of, unit)),
        f"{name}ly": per_value(partial(parsed, unit), "ssn?", NUMBER),
        f"y{unit}": numeric(partial(dates.of_period, unit), "nn"),
        f"dof{unit}": numeric(partial(dates.to_days, unit)),
        f"{unit}ofd": _of_day(partial(dates.from_days, unit)),
    }


def _span_functions(name: str) -> Functions:
    size = _MILLISECONDS[name]
    return {f"{name}s": numeric(lambda ms: ms / size), f"msof{name}s": numeric(lambda n: n * size)}


def _within(call: Call, binder: Binder) -> Node:
    """tin() and twithin(): whether the time variable lies between two dates. One may be blank."""
    time = binder.ctx.data[time_setting(binder.ctx.data, call.span).time]
    unit = style.date_unit(time.format)
    if len(call.arguments) != 2:
        raise CommandError("invalid syntax", 198, call.span)
    texts = [end.text if isinstance(end, Quoted) else end.span.text for end in call.arguments]
    ends = [literal(unit, text) if unit else real(text) for text in texts]
    if any(text and end != end for text, end in zip(texts, ends, strict=True)):
        raise CommandError(f"the dates do not suit the format of {time.name}", 198, call.span)
    beyond = np.greater if call.name == "tin" else np.greater_equal
    inside = Function(lambda t: ~(np.isnan(t) | beyond(ends[0], t) | beyond(t, ends[1])))
    return apply(inside, [binder.variable(time.name)])


_DATE = _parsing("d")

FUNCTIONS: Functions = {
    **_clock_functions("c"),
    **_clock_functions("C"),
    **_period_functions("w", "week"),
    **_period_functions("m", "month"),
    **_period_functions("q", "quarter"),
    **_period_functions("h", "halfyear"),
    **_span_functions("hour"),
    **_span_functions("minute"),
    **_span_functions("second"),
    "age": numeric(partial(_age, fraction=False), "nns?"),
    "age_frac": numeric(partial(_age, fraction=True), "nns?"),
    "birthday": numeric(_birthday, "nns?"),
    "Cofc": numeric(dates.with_leaps),
    "cofC": numeric(dates.without_leaps),
    "daily": _DATE,
    "date": _DATE,
    "datediff": numeric(partial(_date_difference, fraction=False), "nnss?"),
    "datediff_frac": numeric(partial(_date_difference, fraction=True), "nnss?"),
    "datepart": numeric(_date_part, "ns"),
    "day": _of_day(lambda days: civil(days).day),
    "daysinmonth": _of_month(calendar.days_in_month),
    "dayssincedow": numeric(partial(_days_until, side=-1), "nn"),
    "daysuntildow": numeric(partial(_days_until, side=1), "nn"),
    "dmy": numeric(lambda day, month, year: _mdy(month, day, year), "nnn"),
    "dofd": numeric(dates.valid),
    "dofy": numeric(partial(dates.to_days, "y")),
    "dow": _of_day(_weekday),
    "doy": _of_day(lambda days: calendar.day_of_year(dates.valid(days) + EPOCH)),
    "firstdayofmonth": _of_month(lambda year, month: day_number(year, month, 1)),
    "firstdowofmonth": numeric(partial(_weekday_in_month, side=1), "nnn"),
    "lastdowofmonth": numeric(partial(_weekday_in_month, side=-1), "nnn"),
    "isleapsecond": numeric(lambda clock: dates.in_leap_second(clock) + 0 * clock),
    "isleapyear": numeric(_is_leap),
    "lastdayofmonth": _of_month(lambda year, month: day_number(year, month + 1, 0)),
    "mdy": numeric(_mdy, "nnn"),
    "nextbirthday": numeric(partial(_nearest_birthday, side=1), "nns?"),
    "nextdow": numeric(lambda days, dow: days + 1 + _days_until(days + 1, dow, 1), "nn"),
    "now": Function(_now, ""),
    "previousbirthday": numeric(partial(_nearest_birthday, side=-1), "nns?"),
    "previousdow": numeric(lambda days, dow: days - 1 - _days_until(days - 1, dow, -1), "nn"),
    "tin": _within,
    "twithin": _within,
    "today": Function(lambda: _now() // DAY, ""),
    "year": _of_day(lambda days: civil(days).year),
    "yearly": per_value(partial(parsed, "y"), "ssn?", NUMBER),
    "yofd": _of_day(partial(dates.from_days, "y")),
}
