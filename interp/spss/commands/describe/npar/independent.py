"""Tests that compare groups of cases."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from interp import numbering
from interp.arrays import Floats
from interp.output.items import Item
from interp.output.table import Cell, Column, Table
from interp.spss import style
from interp.spss.categories import Categories
from interp.spss.commands.describe import layouts, lists
from interp.spss.commands.describe.npar.one_sample import difference_rows
from interp.spss.commands.describe.npar.request import (
    Figures,
    Request,
    chi_square_rows,
    ranks_table,
    sig,
    statistics,
)
from interp.spss.commands.describe.statistics import Described
from interp.stats.comparisons import normality, permutation, rank_tests, two_samples
from interp.stats.comparisons.rank_tests import RankSums
from interp.stats.counts import exact
from interp.stats.counts.contingency import Crosstab, tabulated
from interp.stats.counts.fillings import TooLargeError
from interp.stats.moments import Moments
from interp.stats.probability.distributions import normal_cdf
from interp.stats.quantiles import Ordered
from interp.stats.ranks import rank_scores
from interp.syntax.errors import CommandError

# In an exact Mann-Whitney test. With many values, a list of tables takes minutes to give up.
_FEW_VALUES, _MANY_VALUES = 5, 30
# Up to this many cases, the tests of medians and of runs are exact.
SMALL = 30


class _Grouped(NamedTuple):
    described: Described
    labels: list[str]


class _Comparison:
    """Yields the variables that can be tested, so that only one is held at a time. After that it
    has their sizes, and warnings of the others.
    """

    def __init__(self, request: Request, *, two: bool, rising: bool = True) -> None:
        self.request = request
        self.variables, self.by = request.grouped
        self.factor = lists.only(self.by, request.given)
        self.title = style.title_of(self.factor)
        self.warnings: list[Item] = []
        self._two, self._rising = two, rising
        self._tested: list[tuple[str, list[str], Floats]] = []

    def __iter__(self) -> Iterator[_Grouped]:
        for each in self._pairs() if self._two else self._ranges():
            title, sizes = each.described.title, each.described.moments.n
            if np.count_nonzero(sizes) >= 2:
                self._tested.append((title, each.labels, sizes))
                yield each
            else:
                text = f"{title} is not tested: fewer than two groups have cases."
                self.warnings.append(style.warnings(text))

    def _pairs(self) -> Iterator[_Grouped]:
        two = lists.TwoGroups.of(self.by, self.request.given)
        two = lists.TwoGroups(two.variable, sorted(two.values) if self._rising else two.values)
        for variable in self.variables:
            sample, groups = two.split(self.request.valid.sample(variable, self.factor))
            yield _Grouped(Described.of(variable, sample, groups), two.labels(sample))

    def _ranges(self) -> Iterator[_Grouped]:
        for variable in self.variables:
            sample = self.request.valid.sample(variable, self.factor)
            sample = lists.in_range(sample, self.factor, self.by.details.get(self.factor.name))
            categories = Categories(sample, self.factor)
            yield _Grouped(Described.of(variable, sample, categories.groups), categories.labels)

    def statistics(self, columns: list[Figures], title: str = "Test Statistics") -> Table:
        heads = [title for title, _, _ in self._tested]
        note = f"Grouping Variable: {self.title}"
        return statistics(list(zip(heads, columns, strict=True)), note, title=title)

    def frequencies(self) -> Table:
        counts = Table("Frequencies", [Column("N", style.COUNT)], ["", self.title])
        for title, labels, sizes in self._tested:
            for label, size in zip([*labels, "Total"], [*sizes, sizes.sum()], strict=True):
                counts.add((title, label), [size])
        return counts


def _ranked(described: Described, labels: list[str], table: Table) -> RankSums:
    """Adds a variable to the table of ranks."""
    ranked = RankSums(described.moments)
    for label, *cells in zip(labels, ranked.groups.n, ranked.means, ranked.sums, strict=True):
        table.add((described.title, label), cells[: len(table.columns)])
    table.add((described.title, "Total"), [ranked.n])
    return ranked


def by_value(described: Described) -> Crosstab:
    """Groups by distinct values."""
    moments = described.moments
    assert moments.codes is not None
    distinct, codes = numbering.distinct(moments.values)
    shape = (moments.count, len(distinct))
    return Crosstab(tabulated([moments.codes, codes], shape, moments.weights))


def mann_whitney(request: Request) -> list[Item]:
    comparison = _Comparison(request, two=True)
    ranks, columns = ranks_table(["", comparison.title]), []
    for described, labels in comparison:
        ranked = _ranked(described, labels, ranks)
        smaller, test = int(ranked.u[1] <= ranked.u[0]), ranked.rank_sum
        figures: Figures = {
            "Mann-Whitney U": ranked.u[smaller],
            "Wilcoxon W": ranked.sums[smaller],
            "Z": -abs(test.t) if test.se else 0.0,
            "Asymp. Sig. (2-tailed)": sig(test.p if test.se else 1),
        }
        if (p := ranked.small_sample_p) is not None:
            figures["Exact Sig. [2*(1-tailed Sig.)]"] = sig(p, "Not corrected for ties.")
        if request.method and test.se:
            figures |= request.exact_rows(_rank_sum_tails(request, described, ranked))
        columns.append(figures)
    return [*comparison.warnings, ranks, comparison.statistics(columns)]


def _rank_sum_tails(request: Request, described: Described, ranked: RankSums) -> exact.Tails | None:
    """With few ties it is far quicker to count subsets of the ranks than to list tables."""
    values = len(ranked.ranks.tie_sizes)
    if request.method.name == "EXACT" and values > _FEW_VALUES:
        with suppress(TooLargeError):
            return ranked.tails()
        if values > _MANY_VALUES:
            return None
    table = by_value(described)
    trend = exact.trend(table, np.arange(2.0), rank_scores(table.columns))
    return request.method.tails(table, trend, points=True)


def kruskal_wallis(request: Request) -> list[Item]:
    comparison = _Comparison(request, two=False)
    ranks, columns = ranks_table(["", comparison.title], sums=False), []
    for described, labels in comparison:
        each = _ranked(described, labels, ranks)
        data = each.groups.values, each.groups.weights, each.groups.codes
        rows = chi_square_rows(each.kruskal_wallis(), "Kruskal-Wallis H")
        columns.append(rows | request.permuted_rows(permutation.KruskalWallis.of, *data))
    return [*comparison.warnings, ranks, comparison.statistics(columns)]


def jonckheere(request: Request) -> list[Item]:
    comparison = _Comparison(request, two=False)
    columns = []
    for described, labels in comparison:
        ranked = RankSums(described.moments)
        count, test = ranked.jonckheere()
        figures: Figures = {
            f"Number of Levels in {comparison.title}": layouts.count(len(labels)),
            "N": layouts.count(ranked.n),
            "Observed J-T Statistic": count,
            "Mean J-T Statistic": count - test.value,
            "Std. Deviation of J-T Statistic": test.se,
            "Std. J-T Statistic": test.t,
            "Asymp. Sig. (2-tailed)": sig(test.p),
        }
        if request.method and described.moments.overall.range:
            table = by_value(described)
            figures |= request.exact_rows(
                request.method.tails(table, exact.concordance(table), points=True)
            )
        columns.append(figures)
    return [*comparison.warnings, comparison.statistics(columns, "Jonckheere-Terpstra Test")]


def about_median(moments: Moments, cut: float | None) -> tuple[float, Crosstab]:
    """The cut, by default the median of all, and the groups' cases above it and not."""
    cut = float(Ordered.of(moments.values, moments.weights).median) if cut is None else cut
    above = moments.add(moments.values > cut)
    return cut, Crosstab(np.array([above, moments.n - above]))


def median(request: Request) -> list[Item]:
    """A range that runs downward names just two groups."""
    details = next(iter(request.grouped[1].details.values()), None)
    low, high = lists.numbers_in(details, 2) if details else (0, 0)
    comparison = _Comparison(request, two=low > high)
    items, columns = [], []
    for described, labels in comparison:
        given = lists.numbers_in(request.parameter, 1)[0] if request.parameter else None
        cut, table = about_median(described.moments, given)
        heads = [Column((comparison.title, label), style.COUNT) for label in labels]
        counts = Table("Frequencies", heads)
        for label, row in zip(("> Median", "<= Median"), table.counts, strict=True):
            counts.add((described.title, label), row.tolist())
        items.append(counts)
        figures: Figures = {"N": layouts.count(table.n)}
        figures["Median"] = Cell(cut, style.in_units(described.variable, 2))
        figures |= _median_test(table)
        if request.method and table.rows.all() and "Exact Sig." not in figures:
            tails = request.method.tails(table, exact.squares(1 / table.expected), points=True)
            figures |= request.exact_rows(tails, sided=False)
        columns.append(figures)
    return [*comparison.warnings, *items, comparison.statistics(columns)]


def _median_test(table: Crosstab) -> Figures:
    if not table.rows.all():
        return {"Chi-Square": Cell(np.nan, notes=("All values lie on one side of the median.",))}
    if table.df == 1 and table.n <= SMALL:
        return {"Exact Sig.": sig(exact.fisher(table.counts))}
    figures = chi_square_rows(table.pearson, "Chi-Square", layouts.small_cells(table.expected))
    if table.df == 1:
        corrected = chi_square_rows(table.yates)
        figures |= {("Yates' Continuity Correction", str(k)): v for k, v in corrected.items()}
    return figures


def kolmogorov_smirnov(request: Request) -> list[Item]:
    comparison = _Comparison(request, two=True)
    columns = []
    for described, _ in comparison:
        found = normality.two_samples(described.ordered.group(1), described.ordered.group(0))
        tested: Figures = {"Kolmogorov-Smirnov Z": found.z, "Asymp. Sig. (2-tailed)": sig(found.p)}
        columns.append(difference_rows(found) | tested)
    return [*comparison.warnings, comparison.frequencies(), comparison.statistics(columns)]


def runs_rows(runs: int, counts: Floats) -> dict[str, Cell]:
    """`counts` is two groups by distinct values."""
    first, second = map(int, counts.sum(axis=1))
    test = rank_tests.runs_test(runs, first, second)
    rows = {"Number of Runs": layouts.count(runs), "Z": Cell(test.t)}
    if first + second <= SMALL:
        return rows | {"Exact Sig. (1-tailed)": sig(two_samples.runs_cdf(runs, first, second))}
    return rows | {"Asymp. Sig. (1-tailed)": sig(float(normal_cdf(test.t)))}


def wald_wolfowitz(request: Request) -> list[Item]:
    comparison = _Comparison(request, two=True)
    columns = []
    for described, _ in comparison:
        counts = by_value(described).counts
        fewest, most = two_samples.run_limits(counts)
        kinds = {"Minimum Possible": fewest, "Maximum Possible": most}
        figures: Figures = {}
        for kind, runs in (
            kinds if counts.all(axis=0).any() else {"Exact Number of Runs": most}
        ).items():
            figures |= {(kind, label): cell for label, cell in runs_rows(runs, counts).items()}
        columns.append(figures)
    return [*comparison.warnings, comparison.frequencies(), comparison.statistics(columns)]


def moses_trimmed(counts: Floats, given: float | None) -> int:
    """By default a twentieth of the control group at each end, and at least one case."""
    if given is not None and not 0 <= given < np.inf:
        raise CommandError("the number of outliers cannot be negative")
    return max(int(counts[0].sum() / 20), 1) if given is None else int(given)


def moses(request: Request) -> list[Item]:
    """The control group is the one named first."""
    comparison = _Comparison(request, two=True, rising=False)
    given = lists.numbers_in(request.parameter, 1)[0] if request.parameter else None
    columns = []
    for described, _ in comparison:
        counts = by_value(described).counts
        trimmed, figures = moses_trimmed(counts, given), Figures()
        for kind, ends in (("Observed", 0), ("Trimmed", trimmed)):
            span, p = two_samples.moses(counts, ends)
            figures[f"{kind} Control Group Span", ""] = layouts.count(span)
            figures[f"{kind} Control Group Span", "Sig. (1-tailed)"] = sig(p)
        figures["Outliers Trimmed from each End"] = layouts.count(trimmed)
        columns.append(figures)
    return [*comparison.warnings, comparison.frequencies(), comparison.statistics(columns)]
