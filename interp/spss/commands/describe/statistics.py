"""The summary statistics that procedures offer by keyword, with their heads and formats."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from interp.arrays import ALL
from interp.data.dataset import Variable
from interp.data.groups import Groups
from interp.data.storage import gaps_in
from interp.lockstep import as_float, as_lists
from interp.models.sample import Sample
from interp.models.samples import apart_of, by_sample, moments_of
from interp.output.numbers import Format
from interp.output.table import Cell, Column, cells_of
from interp.spss import style
from interp.spss.args import Args
from interp.spss.context import SpssContext
from interp.spss.formats import DATES, TIMES, FieldFormat, format_of
from interp.spss.procedure import Cases, NoStatisticsError
from interp.stats.moments import Figures, Moments
from interp.stats.quantiles import Ordered

_DAYS = FieldFormat("DTIME", 13)


@dataclass(frozen=True, eq=False)
class Described:
    """The valid values of a variable, whole or in groups."""

    variable: Variable
    moments: Moments

    @classmethod
    def of(cls, variable: Variable, sample: Sample, groups: Groups | None = None) -> "Described":
        """The variable is valid in every row of the sample."""
        values = sample.floats(variable.name)
        return cls(variable, moments_of(values, sample.weights, groups or apart_of(sample)))

    @classmethod
    def where_valid(
        cls, sample: Sample, name: str, groups: Groups | None, *, include: bool
    ) -> "Described":
        variable = sample.data[name]
        numbers, rows = variable.numbers, sample.rows
        is_whole = numbers.stored.dtype.kind == "i"
        values = numbers.take(rows).stored if is_whole else numbers.floats(rows)
        valid = ~gaps_in(values) if numbers.has_missing else None
        if variable.user_missing and not include:
            plain = ~variable.user_missing.covers(values)
            valid = plain if valid is None else valid & plain
        return cls(variable, moments_of(values, sample.weights, groups, valid))

    @cached_property
    def ordered(self) -> Ordered:
        return Ordered.like(self.moments)

    @property
    def title(self) -> str:
        return style.title_of(self.variable)

    def cell(self, name: str) -> Cell:
        """Of a variable that is not in groups."""
        statistic = STATISTICS[name]
        return Cell(as_float(statistic.value(self)), statistic.format(self.variable))

    def cells(self, names: Iterable[str]) -> list[Cell]:
        return list(map(self.cell, names))

    def rows(self, names: Sequence[str], groups: Groups | None = None) -> list[list[Cell]]:
        """A row of statistics for each group. Those within many samples must be given."""

        def column(figures: Figures) -> list[Any]:
            return list(as_lists(by_sample(np.atleast_1d(figures), groups), 1))

        formats = [STATISTICS[name].format(self.variable) for name in names]
        columns = [column(STATISTICS[name].value(self)) for name in names]
        rows = zip(*columns, strict=True) if names else [()] * len(column(self.moments.n))
        return [cells_of(row, formats) for row in rows]


@dataclass(frozen=True)
class Statistic:
    head: str
    value: Callable[[Described], Figures]
    # A format, or how many decimals it has beyond its variable's.
    shown: Format | int = style.STATISTIC
    # Of dates it is a length of time, and no date.
    is_length: bool = False

    def format(self, variable: Variable) -> Format:
        if not isinstance(self.shown, int):
            return self.shown
        kind = format_of(variable).type
        if kind in DATES or kind in TIMES:
            return _DAYS if self.is_length and kind in DATES else style.print_format(variable)
        return style.in_units(variable, self.shown) if self.shown else style.print_format(variable)


def _mode(described: Described) -> float:
    return float(next(iter(described.ordered.modes), np.nan))


def _grouped_median(described: Described) -> Figures:
    ordered, moments = described.ordered, described.moments
    if moments.codes is None:
        return ordered.grouped(0.5)
    return np.array([ordered.group(code).grouped(0.5) for code in range(moments.count)])


def _end(described: Described, step: int) -> Figures:
    """The first value in file order if `step` is 1, and the last if it is -1."""
    moments = described.moments.part(ALL)
    if moments.codes is None:
        return next(iter(moments.values[::step]), np.nan)
    found = np.full(moments.count, np.nan)
    found[moments.codes[::-step]] = moments.values[::-step]
    return found


def _share(part: Figures, whole: float) -> Figures:
    return 100 * part / (whole or np.nan)


STATISTICS = {
    "COUNT": Statistic("N", lambda d: d.moments.n, style.COUNT),
    "MEAN": Statistic("Mean", lambda d: d.moments.mean, 2),
    "SEMEAN": Statistic("Std. Error of Mean", lambda d: d.moments.se, 3, is_length=True),
    "MEDIAN": Statistic("Median", lambda d: d.ordered.median, 2),
    "GMEDIAN": Statistic("Grouped Median", _grouped_median, 2),
    "MODE": Statistic("Mode", _mode, 0),
    "STDDEV": Statistic("Std. Deviation", lambda d: d.moments.sd, 3, is_length=True),
    "VARIANCE": Statistic("Variance", lambda d: d.moments.variance),
    "SKEWNESS": Statistic("Skewness", lambda d: d.moments.adjusted_skewness),
    "SESKEW": Statistic("Std. Error of Skewness", lambda d: d.moments.skewness_se),
    "KURTOSIS": Statistic("Kurtosis", lambda d: d.moments.adjusted_kurtosis),
    "SEKURT": Statistic("Std. Error of Kurtosis", lambda d: d.moments.kurtosis_se),
    "RANGE": Statistic("Range", lambda d: d.moments.range, 0, is_length=True),
    "MINIMUM": Statistic("Minimum", lambda d: d.moments.minimum, 0),
    "MAXIMUM": Statistic("Maximum", lambda d: d.moments.maximum, 0),
    "SUM": Statistic(
        "Sum", lambda d: np.where(d.moments.n > 0, d.moments.sum, np.nan), 0, is_length=True
    ),
    "FIRST": Statistic("First", lambda d: _end(d, 1), 0),
    "LAST": Statistic("Last", lambda d: _end(d, -1), 0),
    "HARMONIC": Statistic("Harmonic Mean", lambda d: d.moments.harmonic_mean, 2),
    "GEOMETRIC": Statistic("Geometric Mean", lambda d: d.moments.geometric_mean, 2),
    "SPCT": Statistic(
        "% of Total Sum", lambda d: _share(d.moments.sum, d.moments.overall.sum), style.PERCENT
    ),
    "NPCT": Statistic(
        "% of Total N", lambda d: _share(d.moments.n, d.moments.overall.n), style.PERCENT
    ),
}


def columns(names: Iterable[str]) -> list[Column]:
    return [Column(STATISTICS[name].head) for name in names]


def asked(args: Args, subcommand: str, every: Sequence[str], default: Sequence[str]) -> list[str]:
    """The keywords given, in order, with ALL and DEFAULT spelled out. None given is DEFAULT."""
    stands_for = {"ALL": every, "DEFAULT": default, "NONE": ()}
    given = args.keywords(subcommand) or ["DEFAULT"]
    return list(dict.fromkeys(name for word in given for name in stands_for.get(word, [word])))


@dataclass(frozen=True, eq=False)
class Valid:
    """Applies /MISSING. Under listwise deletion, `required` holds all the command's variables."""

    cases: Cases
    include: bool
    required: Sequence[Variable]

    @classmethod
    def of(cls, args: Args, cases: Cases, variables: Iterable[Variable]) -> "Valid":
        is_listwise = "LISTWISE" in args.keywords("MISSING")
        return cls(cases, args.includes_missing, list(variables) if is_listwise else [])

    def sample(self, *variables: Variable) -> Sample:
        needed = dict.fromkeys([*self.required, *variables])
        return self.cases.listwise(needed, include=self.include)


def numeric(variables: Sequence[Variable], ctx: SpssContext) -> list[Variable]:
    """Without repeats, and without strings, which get a warning."""
    strings = [f"{v.name} is a string, and is left out." for v in variables if v.is_text]
    if strings:
        ctx.emit(style.warnings(*strings))
    kept = list(dict.fromkeys(variable for variable in variables if not variable.is_text))
    if not kept:
        raise NoStatisticsError("No statistics are computed, because no variable is numeric.")
    return kept
