"""Time-series operators: L.x, F2.x, D.x, S12.x, L(1/2).(x y).

tsset keeps its settings in the data's characteristics, under Stata's names, so they are saved.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from interp.arrays import Bools, Floats, Ints
from interp.data.columns import Column, NumberColumn
from interp.data.dataset import Dataset, Variable
from interp.data.evaluate import Frame, evaluate
from interp.data.expression import (
    NUMBER,
    Apply,
    Constant,
    Function,
    Node,
    Position,
    Read,
    ReadAt,
    apply,
)
from interp.data.groups import Runs, sort_keys
from interp.data.storage import has_fractions
from interp.stata import operators, parser, varlists
from interp.stata.nodes import Bracketed, Operated, VarItem
from interp.syntax.errors import CommandError
from interp.syntax.source import Span

if TYPE_CHECKING:
    from interp.stata.context import StataContext

_OPERATOR = re.compile(r"([LFDS])(?:(\d+)|\(([^()]*)\))?\.?", re.IGNORECASE)
_OPERATORS = re.compile(f"(?:{_OPERATOR.pattern})+", re.IGNORECASE)
_MOST_DIFFERENCES = 8
_KEYS = ("_TStvar", "_TSpanel", "_TSdelta", "_TSitrvl", "iis", "tis")


@dataclass(frozen=True)
class Setting:
    """What tsset or xtset declared. A name is empty if none was given."""

    time: str = ""
    panel: str = ""
    delta: float = 1.0


def setting(data: Dataset) -> Setting:
    found = data.attributes
    try:
        delta = found.get("_TSdelta", "1")
        digits, _, power = delta.partition("X")
        step = float.fromhex(digits) * 2.0 ** int(power, 16) if power else float(delta)
    except (ValueError, OverflowError):
        step = 1.0
    panel = found.get("_TSpanel") or found.get("iis", "")
    return Setting(found.get("_TStvar", ""), panel, step if step > 0 else 1.0)


def declared(data: Dataset, new: Setting) -> Dataset:
    from interp.stata.style import display_format

    values = {"iis": new.panel}
    if new.time:
        delta = display_format("%21x").text(new.delta)
        values |= {"_TStvar": new.time, "_TSpanel": new.panel, "_TSdelta": delta, "_TSitrvl": "1"}
        values["tis"] = new.time
    kept = {key: value for key, value in data.attributes.items() if key not in _KEYS}
    return replace(data, attributes=kept | {k: v for k, v in values.items() if v}, changed=True)


def time_setting(data: Dataset, span: Span | None = None) -> Setting:
    """The setting, which must have a time variable."""
    found = setting(data)
    if not found.time:
        raise CommandError("time variable not set", 111, span, "use tsset or xtset first")
    for name in filter(None, (found.time, found.panel)):
        if name not in data:
            raise CommandError(f"variable {name} not found", 111, span, "use tsset or xtset again")
    return found


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows in order of panel and time. `periods` count steps of delta, and may be missing."""

    panels: Runs
    periods: Floats
    is_whole: bool

    @cached_property
    def _keys(self) -> tuple[Ints, Floats]:
        """The rows that have a time, and rising numbers for them that keep the panels apart."""
        rows = np.flatnonzero(~np.isnan(self.periods))
        return rows, self.panels.groups.codes[rows] + 1j * self.periods[rows]

    @cached_property
    def is_unbroken(self) -> bool:
        """Whether the rows are one series without gaps."""
        steady = (np.diff(self.periods) == 1).all() and not np.isnan(self.periods[:1]).any()
        return len(self.panels.bounds) == 2 and bool(steady)

    @cached_property
    def spells(self) -> Runs | None:
        """The stretches of a panel without a gap. None unless all periods are whole."""
        if not self.is_whole:
            return None
        starts = np.ones(len(self.periods), bool)
        np.not_equal(self.periods[1:], self.periods[:-1] + 1, out=starts[1:])
        starts[self.panels.bounds[:-1]] = True
        has_gaps = np.count_nonzero(starts) >= len(self.panels.bounds)
        return Runs.at(starts) if has_gaps else self.panels

    def read(self, variable: str, lag: int) -> ReadAt:
        """Where no gap can be jumped, that is a subscript within the spells."""
        if self.spells and (abs(lag) == 1 or self.spells is self.panels):
            position = apply(operators.BINARY["-"], [Position(), Constant(float(lag))])
            return ReadAt(variable, NUMBER, position, lag, within=self.spells)
        found = Function(lambda frame: self.lagged(lag, frame) + 1, "", framed=True)
        return ReadAt(variable, NUMBER, Apply(found, ()), absolute=True)

    def follows(self, mask: Bools) -> Bools:
        """Which of these rows come one period after the one before them."""
        rows = np.flatnonzero(mask)
        return np.append(False, self.lagged(1)[rows[1:]] == rows[:-1])

    def lagged(self, lag: int, frame: Frame | None = None) -> Ints:
        """For each row, the row that is `lag` periods earlier in its panel, or -1."""
        frame = frame or Frame(Dataset(rows=len(self.periods)))
        start, end = Frame(frame.data, frame.rows, self.panels).group_bounds()
        found, wanted = frame.row_numbers() - lag, self.periods[frame.rows] - lag
        moved = self.periods.take(found, mode="clip") != wanted
        lost = np.flatnonzero(moved | (found < start if lag > 0 else found >= end))
        found[lost] = -1
        # Only rows near a gap need a search.
        start, end, wanted = start.take(lost), end.take(lost), wanted.take(lost)
        inside = (wanted >= self.periods.take(start)) & ~(wanted > self.periods.take(end - 1))
        if inside.any():
            rows, keys = self._keys
            sought = self.panels.groups.codes.take(start[inside]) + 1j * wanted[inside]
            places = np.minimum(np.searchsorted(keys, sought), len(rows) - 1)
            found[lost[inside]] = np.where(keys[places] == sought, rows[places], -1)
        return found


@lru_cache(maxsize=1)
def _timeline(time: NumberColumn, panel: Column | None, delta: float) -> Timeline:
    panels = Runs.of([panel] if panel else [], len(time))
    within = np.ones(max(len(time) - 1, 0), bool)
    within[panels.bounds[1:-1] - 1] = False
    keys = sort_keys(time)
    order = sort_keys(panel, panels.bounds[:-1]) if panel else np.empty(0)
    if (order[1:] < order[:-1]).any() or (within & (keys[1:] < keys[:-1])).any():
        raise CommandError("not sorted", 5, hint="type tsset to put the rows back in time order")
    times = time.floats()
    if panel and panel.has_missing:
        times = np.where(panel.is_missing(), np.nan, times)
    if (within & (times[1:] == times[:-1])).any():
        raise CommandError(f"repeated time values {'within panel' if panel else 'in sample'}", 451)
    periods = times - np.fmin.reduce(times, initial=np.inf)
    is_whole = delta == 1 and not has_fractions(time.stored)
    return Timeline(panels, periods if is_whole else np.round(periods / delta, 6), is_whole)


def timeline(data: Dataset, span: Span | None = None) -> Timeline:
    found = time_setting(data, span)
    panel = data[found.panel].column if found.panel else None
    return _timeline(data[found.time].numbers, panel, found.delta)


@dataclass(frozen=True)
class Shift:
    """A product of operators. A lead is a negative lag."""

    lag: int = 0
    differences: int = 0
    seasons: tuple[int, ...] = ()

    def then(self, letter: str, count: int) -> "Shift":
        if letter == "S":
            return replace(self, seasons=self.seasons + (count,) * bool(count))
        if letter == "D":
            return replace(self, differences=self.differences + count)
        return replace(self, lag=self.lag + (count if letter == "L" else -count))

    def name(self, variable: str) -> str:
        """As Stata writes it: `L2D.x`, or plain `x` if the operators cancel."""
        parts = [("L" if self.lag > 0 else "F", abs(self.lag)), ("D", self.differences)]
        parts += [("S", season) for season in self.seasons]
        prefix = "".join(f"{letter}{n if n > 1 else ''}" for letter, n in parts if n)
        return f"{prefix}.{variable}" if prefix else variable

    def node(self, variable: str, data: Dataset, span: Span | None = None) -> Node:
        line = timeline(data, span)
        if data[variable].is_text:
            raise CommandError("type mismatch", 109, span, f"{variable} is a string variable")
        steps = [1] * min(self.differences, _MOST_DIFFERENCES + 1) + list(self.seasons)
        if len(steps) > _MOST_DIFFERENCES or self.differences < 0 or abs(self.lag) > 2**31:
            raise CommandError("invalid time-series operator", 198, span)
        return _differenced(line, variable, self.lag, steps)


def _differenced(line: Timeline, variable: str, lag: int, steps: list[int]) -> Node:
    if steps:
        pair = [_differenced(line, variable, lag + step, steps[1:]) for step in (0, steps[0])]
        return apply(operators.BINARY["-"], pair)
    return line.read(variable, lag) if lag else Read(variable, NUMBER)


def is_operator(text: str) -> bool:
    """Whether what stands before a dot is a time-series operator, and not `i`, `c` or `2`."""
    return bool(_OPERATORS.fullmatch(text))


def shifts(operator: str, start: Shift | None = None) -> list[Shift]:
    """`L(1/2)D` is two of them."""
    found = [start or Shift()]
    for letter, digits, numlist in _OPERATOR.findall(operator):
        counts = parser.numlist(Span.of(numlist)) if numlist else [int(digits[:12] or 1)]
        if any(count % 1 != 0 for count in counts) or len(found) * len(counts) > parser.MAX_NUMLIST:
            raise CommandError(f"{operator}: operator invalid", 198)
        found = [shift.then(letter.upper(), int(count)) for shift in found for count in counts]
    return found


def _terms(item: VarItem, ctx: "StataContext") -> list[tuple[str, Shift]]:
    if isinstance(item, Operated) and is_operator(item.operator):
        inner = _terms(item.operand, ctx)
        return [(name, shift) for name, start in inner for shift in shifts(item.operator, start)]
    if isinstance(item, Bracketed):
        return [term for inner in item.items for term in _terms(inner, ctx)]
    return [(name, Shift()) for name in varlists.expand([item], ctx)]


def names(items: Iterable[VarItem], ctx: "StataContext") -> list[str]:
    """The expanded names, such as `L.x L2.x y`."""
    found: list[str] = []
    for item in items:
        if isinstance(item, Operated | Bracketed):
            found += (shift.name(name) for name, shift in _terms(item, ctx))
        else:
            found += varlists.expand([item], ctx)
    return found


def with_columns(data: Dataset, wanted: Iterable[str]) -> Dataset:
    """The data with a variable for each name like `L2.x`. Other names are passed over."""
    found = {}
    for name in [name for name in wanted if "." in name]:
        operator, _, variable = name.rpartition(".")
        if name not in data and is_operator(operator):
            if variable not in data:
                raise CommandError(f"variable {variable} not found", 111)
            found[name] = variable, shifts(operator)[0]
    reach = min(max((abs(shift.lag) for _, shift in found.values()), default=0), data.rows)

    @cache
    def padded(variable: str) -> NumberColumn:
        column = data[variable].numbers
        blank = NumberColumn.blank(reach, column.storage).stored
        return NumberColumn(np.concatenate([blank, column.stored, blank]))

    def shifted(variable: str, shift: Shift) -> NumberColumn:
        node, start = shift.node(variable, data), reach - shift.lag
        is_plain = shift == Shift(shift.lag)
        if is_plain and abs(shift.lag) <= reach and timeline(data).is_unbroken:
            # All the lags and leads of a variable then share one copy of it.
            return padded(variable).take(slice(start, start + data.rows))
        storage = data[variable].numbers.storage if is_plain else "double"
        return NumberColumn.of(evaluate(node, Frame(data)), storage)

    added = [Variable(name, shifted(*of), format=data[of[0]].format) for name, of in found.items()]
    return replace(data.with_variables(*added), changed=data.changed) if added else data


def materialise(items: Iterable[VarItem], ctx: "StataContext") -> tuple[Dataset, list[str]]:
    """A varlist's names, and a copy of the data that has them all. `ctx.data` is left alone."""
    found = names(items, ctx)
    return with_columns(ctx.data, found), found
