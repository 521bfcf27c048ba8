"""ONEWAY."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import Floats, ratio
from interp.output.items import Heading, Item
from interp.output.table import Cell, Column, Path, Table, Value, stacked
from interp.spss import criteria, side_files, style
from interp.spss.args import Args, Keywords
from interp.spss.categories import Categories
from interp.spss.commands.describe import charts, layouts, lists
from interp.spss.commands.describe.statistics import Described, Valid
from interp.spss.context import SpssContext
from interp.spss.procedure import Cases, procedure
from interp.spss.tables import posthoc
from interp.spss.tables.estimates import SIG, bounds, figures, warned
from interp.stats.comparisons import anova, effect_sizes
from interp.stats.inference import Estimate
from interp.syntax.errors import CommandError

_DEGREES = ("Linear", "Quadratic", "Cubic", "4th-order", "5th-order")
_STATISTICS = ("DESCRIPTIVES", "EFFECTS", "HOMOGENEITY", "WELCH", "BROWNFORSYTHE")


@dataclass(frozen=True, eq=False)
class _Analysis:
    """Of one dependent variable."""

    args: Args
    described: Described
    factor: Categories

    @cached_property
    def fit(self) -> anova.OneWay:
        return anova.OneWay(self.described.moments, whole_df=True)

    @property
    def level(self) -> float:
        return layouts.checked_level(100 * self.args.keywords("CRITERIA").number("CILEVEL", 0.95))

    def asks(self, name: str) -> bool:
        asked = self.args.keywords("STATISTICS")
        return name in asked or "ALL" in asked

    def units(self, extra: int, *values: float) -> list[Cell]:
        return layouts.cells(style.in_units(self.described.variable, extra), *values)

    @cached_property
    def compared(self) -> posthoc.Compared:
        factor, variable = self.factor, self.described.variable
        formats = style.in_units(variable, 2), style.in_units(variable, 3)
        return posthoc.Compared(
            self.fit.means, factor.title, factor.labels, self.described.title, *formats
        )


@procedure(
    f"""/VARIABLES=any /POLYNOMIAL=any /CONTRAST=any /POSTHOC=({posthoc.KEYWORDS} ALPHA
    {posthoc.LACKS})
    /STATISTICS=({" ".join(_STATISTICS)} ALL NONE) /PLOT=(MEANS NONE) /TEMPLATE=any
    /ES=(OVERALL CONTRAST NONE)
    /MISSING=(ANALYSIS LISTWISE EXCLUDE INCLUDE) /CRITERIA=(CILEVEL) /FORMAT=(LABELS NOLABELS)
    /RANGES=(LSD BONFERRONI|MODLSD TUKEY BTUKEY|TUKEYB SCHEFFE SNK DUNCAN)""",
    default="VARIABLES",
    heading="Oneway",
    skips=["MATRIX"],
)
def oneway(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Compare the means of several groups, with contrasts and post hoc tests."""
    side_files.not_computed("/POSTHOC=", args.keywords("POSTHOC"), [posthoc.LACKS], ctx)
    given = args.required("VARIABLES")
    dependents, by = lists.roles(args, given, ["BY"], "y BY group")
    factor = lists.only(by, given)
    valid = Valid.of(args, cases, dependents.variables)
    # Only the figures are kept, so that one variable is held at a time.
    tables, compared, plots, warnings = [], [], [], []
    for variable in dependents.variables:
        sample = lists.in_range(valid.sample(variable, factor), factor, by.details.get(factor.name))
        groups = Categories(sample, factor)
        analysis = _Analysis(args, Described.of(variable, sample, groups.groups), groups)
        if len(groups) < 2:
            warnings.append(f"There are fewer than two groups for {analysis.described.title}.")
            continue
        warnings += _warnings(analysis)
        tables.append([(analysis.described.title, make(analysis)) for make in _TABLES])
        compared += [analysis.compared] * (not analysis.compared.obstacle)
        if "MEANS" in args.keywords("PLOT"):
            plots.append(_means_plot(analysis))
    ctx.emit(*warned(warnings))
    for alike in zip(*tables, strict=True):
        ctx.emit(*_together(alike))
    ctx.emit(*_post_hoc(args, compared), *plots)


def _warnings(analysis: _Analysis) -> Iterator[str]:
    if analysis.args.all("POSTHOC", "RANGES") and analysis.compared.obstacle:
        yield analysis.compared.obstacle
    for number, coefficients in enumerate(_coefficients(analysis.args), 1):
        if len(coefficients) != len(analysis.factor):
            yield (
                f"Contrast {number} is not computed for {analysis.described.title}: it has"
                f" {len(coefficients)} coefficients for {len(analysis.factor)} groups."
            )


def _together(tables: Iterable[tuple[str, Table | None]]) -> list[Table]:
    """One table from that of each dependent variable."""
    made = [(title, table) for title, table in tables if table and table.rows]
    if len(made) == 1:
        title, table = made[0]
        table.subtitle = table.subtitle or [title]
        return [table]
    for _, table in made:
        table.subtitle = []
    return (
        [stacked([table for _, table in made], ("",), [(title,) for title, _ in made])]
        if made
        else []
    )


def _descriptives(each: _Analysis) -> Table | None:
    if not (each.asks("DESCRIPTIVES") or each.asks("EFFECTS")):
        return None
    columns = figures("N", "Mean", "Std. Deviation", "Std. Error")
    columns += bounds(each.level, "Confidence Interval for Mean")
    table = Table(
        "Descriptives", columns + figures("Minimum", "Maximum", "Between-Component Variance")
    )
    groups = each.described
    whole = Described(groups.variable, groups.moments.overall)
    for labels, described in ((each.factor.labels, groups), (["Total"], whole)):
        moments = described.moments
        limits = np.column_stack(
            Estimate(moments.mean, moments.se, moments.n - 1).interval(each.level)
        )
        rows = described.rows(("COUNT", "MEAN", "STDDEV", "SEMEAN", "MINIMUM", "MAXIMUM"))
        for label, row, pair in zip(labels, rows, limits, strict=True):
            table.add(label, [*row[:4], *each.units(2, *pair), *row[4:]])
    if each.asks("EFFECTS"):
        _add_models(table, each)
    return layouts.without_blank_columns(table)


def _add_models(table: Table, each: _Analysis) -> None:
    fit, mean = each.fit, each.described.moments.overall.mean
    component = fit.between_component
    spread = max(component, 0) * np.square(fit.groups.n / fit.n).sum()
    fixed = Estimate(mean, np.sqrt(fit.mse / fit.n), fit.df_within)
    random = Estimate(mean, np.sqrt(spread + fit.mse / fit.n), fit.df_between)
    cells: list[Value] = [None, None, *each.units(3, np.sqrt(fit.mse), fixed.se)]
    table.add(("Model", "Fixed Effects"), [*cells, *each.units(2, *fixed.interval(each.level))])
    cells = [
        None,
        None,
        None,
        *each.units(3, random.se),
        *each.units(2, *random.interval(each.level)),
    ]
    table.add(("Model", "Random Effects"), [*cells, None, None, *each.units(3, component)])


def _homogeneity(each: _Analysis) -> Table | None:
    if not each.asks("HOMOGENEITY"):
        return None
    tests = anova.levene_tests(each.described.moments, whole_df=True)
    return posthoc.levene_table("Tests of Homogeneity of Variances", [((), tests)])


def _anova(each: _Analysis) -> Table:
    fit = each.fit
    parts = list(_trends(each))
    combined = (("Between Groups", *["(Combined)"] * bool(parts)), fit.between, fit.df_between)
    return layouts.anova_table("ANOVA", fit, [combined, *parts])


def _trends(each: _Analysis) -> Iterator[tuple[Path, float, float]]:
    most = each.args.number("POLYNOMIAL", 0)
    if most not in range(len(_DEGREES) + 1):
        raise CommandError(f"POLYNOMIAL takes a degree from 1 to {len(_DEGREES)}")
    if not most:
        return
    fit, metric = each.fit, each.factor.scores
    unweighted, weighted = fit.trends(metric, min(int(most), fit.df_between))
    is_balanced, steps = not np.ptp(fit.groups.n), np.diff(metric)
    for degree in range(len(weighted)):
        path = ("Between Groups", f"{_DEGREES[degree]} Term")
        if not is_balanced and np.allclose(steps, steps[0]):
            yield (*path, "Unweighted"), unweighted[degree], 1
        yield (*path, "Contrast" if is_balanced else "Weighted"), weighted[degree], 1
        if df := fit.df_between - degree - 1:
            yield (*path, "Deviation"), max(fit.between - weighted[: degree + 1].sum(), 0), df


def _effect_sizes(each: _Analysis) -> Table | None:
    if "OVERALL" not in each.args.keywords("ES"):
        return None
    limits = layouts.limits(f"{each.level:g}% Confidence Interval", bound="")
    table = Table("ANOVA Effect Sizes", [*figures("Point Estimate"), *limits])
    test = each.fit.test
    eta = effect_sizes.explained_share(test, each.level)
    labels = (
        "Eta-squared",
        "Epsilon-squared",
        "Omega-squared Fixed-effect",
        "Omega-squared Random-effect",
    )
    for label, row in zip(
        labels, (eta, *effect_sizes.unbiased_shares(eta, *test[1:])), strict=True
    ):
        table.add(label, row.tolist())
    return table


def _robust(each: _Analysis) -> Table:
    statistic = Column("Statistic", style.STATISTIC, notes=("Asymptotically F distributed.",))
    columns = [statistic, Column("df1", style.COUNT), *figures("df2"), SIG]
    table = Table("Robust Tests of Equality of Means", columns)
    if each.asks("WELCH"):
        table.add("Welch", [*each.fit.welch, each.fit.welch.p])
    if each.asks("BROWNFORSYTHE"):
        table.add("Brown-Forsythe", [*each.fit.brown_forsythe, each.fit.brown_forsythe.p])
    return table


def _coefficients(args: Args) -> list[Floats]:
    return [criteria.repeated_numbers(each.items) for each in args.all("CONTRAST")]


def _usable_contrasts(each: _Analysis) -> list[tuple[str, Floats]]:
    numbered = enumerate(_coefficients(each.args), 1)
    return [(str(number), row) for number, row in numbered if len(row) == len(each.factor)]


def _weights(each: _Analysis) -> Table | None:
    if "CONTRAST" not in each.args:
        return None
    columns = [Column((each.factor.title, label)) for label in each.factor.labels]
    table = Table("Contrast Coefficients", columns, ["Contrast"])
    for number, row in _usable_contrasts(each):
        table.add(number, row.tolist())
    return table


def _contrasts(each: _Analysis) -> Table:
    columns = [
        *figures("Value of Contrast", "Std. Error", "t", "df"),
        Column("Sig. (2-tailed)", style.SIG),
    ]
    columns += layouts.limits(f"{each.level:g}% Confidence Interval", bound="")
    table = Table("Contrast Tests", columns, ["", "Contrast"])
    for pooled, label in ((True, "Assumes"), (False, "Does not assume")):
        for number, row in _usable_contrasts(each):
            test = each.fit.contrast(row, pooled=pooled)
            cells: list[Value] = [*each.units(2, test.value), *each.units(3, test.se), test.t]
            cells += [layouts.count(test.df) if pooled else test.df, test.p]
            cells += each.units(2, *test.interval(each.level))
            notes = ("The sum of the contrast coefficients is not zero.",) * bool(
                abs(row.sum()) > 1e-9
            )
            table.add((f"{label} equal variances", number), cells, notes=notes)
    return table


def _contrast_sizes(each: _Analysis) -> Table | None:
    asked, fit = each.args.keywords("ES"), each.fit
    if "CONTRAST" not in asked:
        return None
    is_pooled = asked.word("CONTRAST", ("POOLED", "INVOLVED"), "POOLED") == "POOLED"
    limits = layouts.limits(f"{each.level:g}% Confidence Interval", bound="")
    columns = [*figures("Standardizer", "Point Estimate"), *limits]
    table = Table("Contrast Effect Sizes", columns, ["", "Contrast"])
    whose = "all the groups" if is_pooled else "the groups in the contrast"
    table.captions = [f"Cohen's d uses the pooled standard deviation of {whose}."]
    sizes = []
    for number, row in _usable_contrasts(each):
        dfs = (fit.groups.n - 1) * (is_pooled or row != 0)
        df = fit.df_within if is_pooled else dfs.sum()
        sd = np.sqrt(ratio(dfs @ np.nan_to_num(fit.groups.variance), df))
        n = ratio(1, (row**2 / fit.groups.n).sum())
        d = effect_sizes.standardized(row @ fit.groups.mean, sd, n, df, each.level)
        sizes.append((number, d, d.corrected(df)))
    for kind, label in enumerate(("Cohen's d", "Hedges' correction")):
        for number, *pair in sizes:
            table.add((label, number), [*each.units(3, pair[kind][0]), *pair[kind][1:]])
    return table


_TABLES: tuple[Callable[[_Analysis], Table | None], ...] = (
    *(_descriptives, _homogeneity, _anova, _effect_sizes, _robust),
    *(_weights, _contrasts, _contrast_sizes),
)


def _post_hoc(args: Args, compared: list[posthoc.Compared]) -> list[Item]:
    comparisons: list[Item] = []
    subsets: list[Item] = []
    for given in args.all("POSTHOC", "RANGES"):
        asked = Keywords(given.keywords)
        # The older form is /RANGES=SCHEFFE(.01).
        alpha = asked.number("ALPHA" if given.name == "POSTHOC" else next(iter(asked), ""), 0.05)
        if not 0 < alpha < 1:
            raise CommandError("ALPHA lies between 0 and 1", span=given.span)
        comparisons += _together(
            (each.dependent, posthoc.multiple_comparisons(each, asked, alpha)) for each in compared
        )
        tables = (posthoc.subsets(each, asked, alpha) for each in compared)
        subsets += [table for table in tables if table.rows]
    items = comparisons + [Heading("Homogeneous Subsets", 2)] * bool(subsets) + subsets
    return [Heading("Post Hoc Tests", 2), *items] if items else []


def _means_plot(each: _Analysis) -> Item:
    x, y = charts.category_axis(each.factor.title, each.factor.labels), each.described.moments.mean
    return charts.line("Means Plot", x, f"Mean of {each.described.title}", np.arange(len(y)), y)
