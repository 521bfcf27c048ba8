"""MEANS and SUMMARIZE."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product, repeat
from typing import TypeAlias

import numpy as np

from interp.arrays import Floats, ratio
from interp.data import missing
from interp.data.dataset import Variable
from interp.data.groups import Groups
from interp.lockstep import as_float, shared
from interp.models.sample import Sample
from interp.models.samples import Inner, apart_of, by_sample, crossing, known_moments
from interp.output.items import Item
from interp.output.table import Cell, Column, Path, Table, Value, cells_of, stacked
from interp.spss import style
from interp.spss.args import Args
from interp.spss.categories import Categories
from interp.spss.commands.describe import layouts, lists, statistics
from interp.spss.commands.describe.statistics import STATISTICS, Described
from interp.spss.context import SpssContext
from interp.spss.procedure import Cases, procedure
from interp.spss.tables import estimates
from interp.stats.comparisons.anova import OneWay
from interp.stats.moments import Figures
from interp.syntax.errors import CommandError

_EVERY = [name for name in STATISTICS if name != "MODE"]
_SHARED = f"""/TABLES=any /STATISTICS=(ANOVA LINEARITY ALL NONE)
    /CELLS=({" ".join(_EVERY)} SKEWNESS|SKEW KURTOSIS|KURT DEFAULT ALL NONE)"""
MOST_FACTORS = 10
# The code of each factor. The code after its last stands for the total.
Place: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class _Request:
    """One table: variables described within the cells of some factors."""

    cases: Cases
    sample: Sample
    variables: Sequence[Variable]
    by: Sequence[Variable]
    include: bool

    @cached_property
    def factors(self) -> list[Categories]:
        return [Categories(self.sample, variable) for variable in self.by]

    @cached_property
    def margins(self) -> list[tuple[Groups, list[Place]]]:
        """For each way to total over some of the factors: the groups, and their places."""
        found = []
        for kept in product((True, False), repeat=len(self.factors)):
            used = [f.groups for f, keep in zip(self.factors, kept, strict=True) if keep]
            groups = crossing(used) if used else self.sample.groups([])
            codes = np.empty((groups.count, len(kept)), int)
            for column, (factor, keep) in enumerate(zip(self.factors, kept, strict=True)):
                codes[:, column] = shared(factor.codes[groups.first], 1) if keep else len(factor)
            found.append((groups, list(map(tuple, codes.tolist()))))
        return found

    def labels(self, place: Place) -> Path:
        pairs = zip(self.factors, place, strict=True)
        return tuple(f.labels[code] if code < len(f) else "Total" for f, code in pairs)

    def described(self, variable: Variable, groups: Groups | None = None) -> Described:
        if not isinstance(groups, Inner) and (not groups or groups.count == 1):
            groups = apart_of(self.sample)
        values, weights = self._valid(variable), self.sample.weights
        return Described(variable, known_moments(values, weights, groups))

    def _valid(self, variable: Variable) -> Floats:
        """With NaN for what is missing. Strings stand in by their codes, to be counted."""
        variable, keys = self.sample.data[variable.name], self.sample.column(variable.name).keys()
        if variable.user_missing and not self.include:
            return np.asarray(missing.blanked(keys, variable.is_user_missing(self.sample.rows)))
        return keys

    def figures(self, variable: Variable, names: Sequence[str]) -> dict[Place, list[Cell]]:
        """For the places where the variable has cases."""
        found = {}
        for groups, places in self.margins:
            described = self.described(variable, groups)
            sizes = shared(by_sample(np.atleast_1d(described.moments.n), groups) > 0, 1)
            for place, size, row in zip(places, sizes, described.rows(names, groups), strict=True):
                if variable.is_text:
                    row = [
                        c if n in ("COUNT", "NPCT") else Cell(None)
                        for n, c in zip(names, row, strict=True)
                    ]
                if size:
                    found[place] = row
        return found

    def title(self, variable: Variable, factors: int | None = None) -> str:
        return " * ".join(map(style.title_of, [variable, *self.by[:factors]]))

    def included(self, variable: Variable) -> Figures:
        return as_float(self.described(variable).moments.n)


def _requests(args: Args, cases: Cases, sample: Sample) -> list[_Request]:
    """DEPENDENT counts the user-missing values of the factors as valid."""
    args.required("TABLES")
    rule = args.keywords("MISSING")
    include = args.includes_missing
    found = []
    for each in args.all("TABLES"):
        variables, *layers = lists.by_lists(args, each)
        if len(layers) > MOST_FACTORS:
            raise CommandError(f"a table has at most {MOST_FACTORS} layers", span=each.span)
        for by in product(*layers):
            kept = cases.listwise(by, include=include or "DEPENDENT" in rule).mask & sample.mask
            if "TABLE" in rule and args.command.name == "SUMMARIZE":
                kept &= cases.listwise(variables).mask
            narrowed = cases.sample.where(kept[cases.sample.rows])
            found.append(_Request(cases, narrowed, variables, by, include))
    return found


def _case_summary(requests: Sequence[_Request], total: float) -> Table:
    rows = [(each.title(v), each.included(v), total) for each in requests for v in each.variables]
    return layouts.case_summary(rows, ("Included", "Excluded"))


def _goes_together(args: Args) -> bool:
    """Without an analysis of variance, or a share of all the cases."""
    return "STATISTICS" not in args and not {"SPCT", "NPCT", "ALL"} & set(args.keywords("CELLS"))


@procedure(
    f"{_SHARED} /MISSING=(TABLE INCLUDE DEPENDENT)",
    default="TABLES",
    heading="Means",
    together=_goes_together,
)
def means(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Describe numeric variables within the groups of others."""
    requests = _requests(args, cases, cases.sample)
    for variable in (variable for each in requests for variable in each.variables):
        variable.floats(slice(0))
    names = statistics.asked(args, "CELLS", _EVERY, ("MEAN", "COUNT", "STDDEV"))
    ctx.emit(_case_summary(requests, cases.sample.total))
    for request in (each for each in requests if each.sample.size):
        ctx.emit(*[_report(request, names)] * bool(names), *_analysis(args, request))


def _report(request: _Request, names: Sequence[str]) -> Table:
    stub = [factor.title for factor in request.factors]
    figures = [request.figures(variable, names) for variable in request.variables]
    if len(figures) == 1:
        table = Table("Report", statistics.columns(names), stub)
        table.subtitle = [style.title_of(request.variables[0])]
        for place, cells in sorted(figures[0].items()):
            table.add(request.labels(place), cells)
        return table
    table = Table("Report", [Column(style.title_of(v)) for v in request.variables], stub)
    for place in sorted(set().union(*figures)):
        _add_statistics(table, request.labels(place), names, [each.get(place) for each in figures])
    return table


def _add_statistics(
    table: Table, labels: Path, names: Sequence[str], columns: Sequence[list[Cell] | None]
) -> None:
    lead: list[Value] = [None] * (len(table.columns) - len(columns))
    for number, name in enumerate(names):
        cells = [column[number] if column else None for column in columns]
        table.add((*labels, STATISTICS[name].head), [*lead, *cells])


def _analysis(args: Args, request: _Request) -> list[Item]:
    """The analysis of variance over the first factor."""
    asked = args.keywords("STATISTICS")
    if "STATISTICS" not in args or "NONE" in asked or not request.by:
        return []
    heads = ["R", "R Squared", "Eta", "Eta Squared"]
    measures, tables = Table("Measures of Association", estimates.figures(*heads)), []
    for variable in (v for v in request.variables if not v.is_text):
        sample = request.cases.listwise([variable], include=request.include)
        sample = sample.where(request.sample.mask[sample.rows])
        factor = Categories(sample, request.by[0])
        if len(factor) < 2:
            continue
        fit = OneWay(Described.of(variable, sample, factor.groups).moments)
        parts: list[tuple[Path, float, float]] = []
        parts.append((("Between Groups", "(Combined)"), fit.between, fit.df_between))
        share, cells = ratio(fit.between, fit.total), [None, None]
        if {"LINEARITY", "ALL"} & set(asked) and not factor.variable.is_text and len(factor) > 2:
            root = fit.linear_root(factor.scores)
            parts.append((("Between Groups", "Linearity"), root**2, 1))
            rest = max(fit.between - root**2, 0), fit.df_between - 1
            parts.append((("Between Groups", "Deviation from Linearity"), *rest))
            cells = [ratio(root, np.sqrt(fit.total)), ratio(root**2, fit.total)]
        tables.append(layouts.anova_table("ANOVA Table", fit, parts))
        measures.add(request.title(variable, 1), [*cells, np.sqrt(share), share])
    if not tables:
        return [
            style.warnings("There is no analysis of variance: there are fewer than two groups.")
        ]
    labels = [row.labels for row in measures.rows]
    return [stacked(tables, ("",), labels), layouts.without_blank_columns(measures)]


@procedure(
    f"""{_SHARED} /MISSING=(VARIABLE TABLE INCLUDE EXCLUDE DEPENDENT) /TITLE=any /FOOTNOTE=any
    /FORMAT=(NOLIST LIST VALIDLIST CASENUM NOCASENUM TOTAL NOTOTAL LIMIT MISSING)""",
    default="TABLES",
    heading="Summarize",
)
def summarize(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """List cases and describe variables within groups."""
    format = args.keywords("FORMAT")
    limit = format.number("LIMIT", np.inf)
    if limit < 1:
        raise CommandError("LIMIT is at least 1")
    sample = cases.sample.where(np.arange(cases.sample.size) < limit)
    requests = _requests(args, cases, sample)
    names = statistics.asked(args, "CELLS", _EVERY, ("COUNT",))
    notes = (f"Limited to first {limit:.0f} cases.",) * ("LIMIT" in format)
    summary = _case_summary(requests, sample.total)
    summary.notes = notes
    ctx.emit(summary)
    for request in (each for each in requests if each.sample.size):
        table = _case_summaries(args, request, names)
        table.notes = notes
        ctx.emit(table, *_analysis(args, request))


def _case_summaries(args: Args, request: _Request, names: Sequence[str]) -> Table:
    format = args.keywords("FORMAT")
    listing = format.last(("NOLIST", "LIST", "VALIDLIST"), "NOLIST")
    numbered = listing != "NOLIST" and "NOCASENUM" not in format
    columns = [Column("Case Number", style.COUNT)] * numbered
    columns += [
        Column(style.title_of(v), align="left" if v.is_text else "right") for v in request.variables
    ]
    table = Table(args.text("TITLE", "Case Summaries"), columns, [f.title for f in request.factors])
    table.id, table.captions = "Case Summaries", [args.text("FOOTNOTE")] * ("FOOTNOTE" in args)
    figures = [request.figures(variable, names) for variable in request.variables]
    groups, places = request.margins[0]
    parts = [] if listing == "NOLIST" else [each.tolist() for each in groups.members()]
    members = dict(zip(places, parts, strict=False))
    listed = _listed(request, only_valid=listing == "VALIDLIST") if members else []
    for place in sorted(set(members).union(*figures)):
        labels = request.labels(place)
        rows = [row for member in members.get(place, ()) if (row := listed[member])]
        numbers = [(*labels, str(number + 1)) for number in range(len(rows))]
        table.add_rows(numbers, rows if numbered else [row[1:] for row in rows])
        if place in places or "NOTOTAL" not in format:
            labels += ("Total",) * (place in members)
            _add_statistics(table, labels, names, [each.get(place) for each in figures])
    return table


def _listed(request: _Request, *, only_valid: bool) -> list[list[Value]]:
    """For each case, its number and its values. Empty for one that is not to be listed."""
    sample, cases = request.sample, request.cases

    def shown(variable: Variable) -> list[Value]:
        values, format = (
            sample.column(variable.name).values().tolist(),
            style.print_format(variable),
        )
        if not sample.data.labels_of(variable):
            return cells_of(values, repeat(format))
        return [sample.data.value_label(variable, x) or Cell(x, format) for x in values]

    columns = list(map(shown, request.variables))
    valid = np.any([cases.valid(v, include=request.include) for v in request.variables], axis=0)
    kept = valid[sample.mask[cases.sample.rows]] | (not only_valid)
    numbers = (np.flatnonzero(sample.mask) + cases.offset + 1).tolist()
    rows = zip(kept, numbers, *columns, strict=True)
    return [list(row) if keep else [] for keep, *row in rows]
