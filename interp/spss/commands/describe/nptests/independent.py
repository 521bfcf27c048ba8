"""/INDEPENDENT."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.output.table import Cell, Table
from interp.spss import criteria, parser
from interp.spss.categories import Categories
from interp.spss.commands.describe import layouts
from interp.spss.commands.describe.npar import independent as npar
from interp.spss.commands.describe.npar.request import sig
from interp.spss.commands.describe.nptests import results as shared
from interp.spss.commands.describe.nptests.results import ASYMPTOTIC, Found, Question, Result, Rows
from interp.spss.commands.describe.statistics import Described
from interp.stats.comparisons import normality, two_samples
from interp.stats.comparisons.rank_tests import RankSums
from interp.stats.counts import exact
from interp.stats.moments import Moments
from interp.stats.quantiles import Ordered

_OF_TWO = ("MANN_WHITNEY", "KOLMOGOROV_SMIRNOV", "WALD_WOLFOWITZ", "MOSES", "HODGES_LEHMANN")


@dataclass(frozen=True, eq=False)
class _Groups:
    question: Question
    described: Described
    factor: Categories

    @cached_property
    def ranked(self) -> RankSums:
        return RankSums(self.described.moments)

    def result(
        self, test: str, rows: Rows, pairs: Table | str | None = None, same: str = "distribution"
    ) -> Result:
        title, by = self.described.title, self.factor.title
        null = f"The {same} of {title} is the same across categories of {by}."
        name = f"Independent-Samples {test}"
        return Result(null, name, f"{title} across {by}", self.ranked.n, rows, pairs)

    def only(self, *codes: int) -> Moments:
        """Some of the groups, in this order."""
        moments, places = self.described.moments, np.full(len(self.factor), -1)
        places[list(codes)] = range(len(codes))
        new = places[self.factor.codes]
        weights = None if moments.weights is None else moments.weights[new >= 0]
        return Moments(moments.values[new >= 0], weights, new[new >= 0], len(codes))

    def mann_whitney(self) -> Result:
        ranked = self.ranked
        rows = {"Mann-Whitney U": Cell(ranked.u[1]), "Wilcoxon W": Cell(ranked.sums[1])}
        rows |= shared.z_rows(ranked.u[1], ranked.rank_sum._replace(value=-ranked.rank_sum.value))
        if (p := ranked.small_sample_p) is not None:
            rows["Exact Sig.(2-sided test)"] = sig(p, "Exact significance.")
        return self.result("Mann-Whitney U Test", rows)

    def kruskal_wallis(self) -> Result:
        ranked, options = self.ranked, self.question.options("KRUSKAL_WALLIS", "COMPARE")
        shares = ranked.variance / ranked.groups.n
        pairs = shared.dunn(options, self.factor.labels, ranked.means, shares)
        return self.result(
            "Kruskal-Wallis Test", shared.chi_square_rows(ranked.kruskal_wallis()), pairs
        )

    def median(self) -> Result:
        options = self.question.options("MEDIAN", "TESTVALUE", "COMPARE")
        given = next(map(parser.number, criteria.inside(options.items("TESTVALUE"))), None)

        def compare(i: int, j: int) -> dict[str, float]:
            test = npar.about_median(self.only(i, j), given)[1].pearson
            return {"Test Statistic": test.statistic, "Sig.": test.p}

        cut, table = npar.about_median(self.described.moments, given)
        rows = {"Median": Cell(cut), **shared.chi_square_rows(table.pearson)}
        if table.df == 1:
            rows["Yates's Continuity Correction"] = Cell(table.yates.statistic)
            rows["Yates's Asymptotic Sig.(2-sided test)"] = sig(table.yates.p)
        if table.df == 1 and table.n <= npar.SMALL:
            rows["Fisher Exact Sig.(2-sided test)"] = sig(exact.fisher(table.counts))
        medians = np.asarray(self.described.ordered.median)
        pairs = shared.pairwise(options, self.factor.labels, medians, compare)
        return self.result("Median Test", rows, pairs, "median")

    def jonckheere(self) -> Result:
        options = self.question.options("JONCKHEERE_TERPSTRA", "ORDER", "COMPARE")
        step = 1 if options.word("ORDER", ("ASCENDING", "DESCENDING"), "") != "DESCENDING" else -1

        def compare(*pair: int) -> dict[str, float]:
            return shared.z_cells(*RankSums(self.only(*pair[::step])).jonckheere(), sides=1)

        rows = shared.z_rows(*RankSums(self.only(*range(len(self.factor))[::step])).jonckheere())
        pairs = shared.pairwise(options, self.factor.labels, self.ranked.means, compare)
        return self.result("Jonckheere-Terpstra Test for Ordered Alternatives", rows, pairs)

    def kolmogorov_smirnov(self) -> Result:
        ordered = self.described.ordered
        found = normality.two_samples(ordered.group(1), ordered.group(0))
        rows = {"Most Extreme Absolute Difference": Cell(found.absolute)}
        rows |= {"Test Statistic": Cell(found.z), ASYMPTOTIC: sig(found.p)}
        return self.result("Kolmogorov-Smirnov Test", rows)

    def wald_wolfowitz(self) -> Result:
        counts = npar.by_value(self.described).counts
        rows: Rows = {}
        for name, runs in zip(("Minimum", "Maximum"), two_samples.run_limits(counts), strict=True):
            rows |= {f"{name} Possible: {k}": v for k, v in npar.runs_rows(runs, counts).items()}
        return self.result("Wald-Wolfowitz Runs Test", rows)

    def moses(self) -> Result:
        counts = npar.by_value(self.described).counts
        given = criteria.inside(
            self.question.options("MOSES", "TRIMOUTLIERS").items("TRIMOUTLIERS")
        )
        trimmed = npar.moses_trimmed(counts, next(map(parser.number, given), None))
        rows = {"Outliers Trimmed from each End": layouts.count(trimmed)}
        for name, ends in (("Observed", 0), ("Trimmed", trimmed)):
            span, p = two_samples.moses(counts, ends)
            rows[f"{name} Control Group: Test Statistic"] = Cell(span)
            rows[f"{name} Control Group: Exact Sig.(1-sided test)"] = sig(p)
        return self.result("Moses Test of Extreme Reaction", rows, same="range")

    def hodges_lehmann(self) -> Table:
        level, title = self.question.level, self.described.title
        parameter = (
            f"Difference between medians of {title} across categories of {self.factor.title}."
        )
        first, second = (Ordered.like(self.only(code)) for code in (0, 1))
        estimate = two_samples.shift_between(first, second, level)
        return shared.shift("Independent-Samples", parameter, level, estimate)


TESTS: dict[str, Callable[[_Groups], Result | Table | str]] = {
    "MANN_WHITNEY": _Groups.mann_whitney,
    "KRUSKAL_WALLIS": _Groups.kruskal_wallis,
    "MEDIAN": _Groups.median,
    "JONCKHEERE_TERPSTRA": _Groups.jonckheere,
    "KOLMOGOROV_SMIRNOV": _Groups.kolmogorov_smirnov,
    "WALD_WOLFOWITZ": _Groups.wald_wolfowitz,
    "MOSES": _Groups.moses,
    "HODGES_LEHMANN": _Groups.hodges_lehmann,
}


def results(question: Question) -> Found:
    *tested, factor = question.variables
    for variable in tested:
        sample = question.valid.sample(variable, factor)
        groups = Categories(sample, factor)
        each = _Groups(question, Described.of(variable, sample, groups.groups), groups)
        for test in question.tests or ["MANN_WHITNEY" if len(groups) == 2 else "KRUSKAL_WALLIS"]:
            if len(groups) < 2 or (test in _OF_TWO and len(groups) > 2):
                yield f"{test} cannot test {each.described.title}: it has {len(groups)} groups."
            else:
                yield TESTS[test](each)
