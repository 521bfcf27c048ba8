"""/RELATED."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp import deferred
from interp.arrays import ALL, Floats, ratio
from interp.deferred import Readable
from interp.models.sample import Sample
from interp.output.table import Cell, Table
from interp.spss import measure, style
from interp.spss.commands.describe.nptests import results as shared
from interp.spss.commands.describe.nptests.results import Found, Question, Result, Rows
from interp.stats.comparisons import rank_tests, two_samples
from interp.stats.comparisons.rank_tests import Friedman, SignedRanks
from interp.stats.inference import ChiSquare
from interp.stats.quantiles import Ordered

_OF_MANY = ("FRIEDMAN", "KENDALL", "COCHRAN")
_OF_TWO_VALUES = ("MCNEMAR", "COCHRAN")


@dataclass(frozen=True, eq=False)
class _Measures:
    question: Question
    sample: Sample

    @cached_property
    def columns(self) -> list[Readable]:
        return [self.sample.deferred(variable.name) for variable in self.question.variables]

    @property
    def pair(self) -> Floats:
        return deferred.stacked(self.columns, ALL)

    @property
    def titles(self) -> list[str]:
        return list(map(style.title_of, self.question.variables))

    @property
    def is_binary(self) -> bool:
        values: set[float] = set()
        for rows in deferred.blocks(self.columns):
            values.update(np.unique(deferred.stacked(self.columns, rows))[:3].tolist())
            if len(values) > 2:
                break
        return len(values) == 2

    @cached_property
    def signed(self) -> SignedRanks:
        return SignedRanks(np.diff(self.pair, axis=0)[0], self.sample.weights)

    @cached_property
    def ranked(self) -> Friedman:
        return Friedman.of(self.columns, self.sample.weights)

    def result(
        self, test: str, rows: Rows, pairs: Table | str | None = None, null: str = ""
    ) -> Result:
        subject = ", ".join(self.titles)
        null = null or f"The distributions of {subject} are the same."
        return Result(null, f"Related-Samples {test}", subject, self.sample.total, rows, pairs)

    @property
    def _no_difference(self) -> str:
        return f"The median of differences between {' and '.join(self.titles)} equals 0."

    def wilcoxon(self) -> Result:
        rows = shared.z_rows(self.signed.sums[1], self.signed.test)
        return self.result("Wilcoxon Signed Rank Test", rows, null=self._no_difference)

    def sign(self) -> Result:
        counts = self.signed.counts
        rows = shared.binomial_rows(counts[1], counts[:2].sum())
        return self.result("Sign Test", rows, null=self._no_difference)

    def mcnemar(self) -> Result:
        counts = self.signed.counts
        _, _, z, _, *exact = shared.binomial_rows(counts[1], counts[:2].sum()).items()
        rows = shared.chi_square_rows(ChiSquare(float(z[1].value or 0) ** 2, 1))
        return self.result("McNemar Change Test", rows | dict(exact))

    def marginal_homogeneity(self) -> Result:
        first, second = self.pair
        found = rank_tests.marginal_homogeneity(first, second, self.sample.each_weight)
        return self.result("Marginal Homogeneity Test", shared.z_rows(*found))

    def _by_ranks(self, keyword: str, test: str, rows: Rows) -> Result:
        size, options = len(self.columns), self.question.options(keyword, "COMPARE")
        shares = np.full(size, ratio(size * (size + 1) / 12, self.ranked.n))
        pairs = shared.dunn(options, self.titles, self.ranked.mean_ranks, shares)
        return self.result(test, rows | shared.chi_square_rows(self.ranked.test), pairs)

    def friedman(self) -> Result:
        return self._by_ranks("FRIEDMAN", "Friedman's Two-Way Analysis of Variance by Ranks", {})

    def kendall(self) -> Result:
        rows = {"Kendall's W": Cell(self.ranked.concordance)}
        return self._by_ranks("KENDALL", "Kendall's Coefficient of Concordance", rows)

    def cochran(self) -> Result:
        options, weights = (
            self.question.options("COCHRAN", "SUCCESS", "COMPARE"),
            self.sample.each_weight,
        )
        success = (
            shared.successes(options, "SUCCESS", self.question.variables[0])
            or self.columns[0][:1].astype(float).tolist()
        )
        hits, n = deferred.joined(lambda x: np.isin(x, success), self.columns), self.sample.total
        size, totals = len(hits), hits.sum(axis=0)
        share = weights @ (totals * (size - totals)) / (n * n * size * (size - 1))
        pairs = shared.dunn(
            options,
            self.titles,
            np.array([weights @ row for row in hits]) / n,
            np.full(size, share),
        )
        return self.result("Cochran's Q Test", shared.chi_square_rows(self.ranked.test), pairs)

    def hodges_lehmann(self) -> Table:
        level, signed = self.question.level, self.signed
        estimate = two_samples.shift_within(Ordered.of(signed.differences, signed.weights), level)
        parameter = f"Median of the difference between {' and '.join(self.titles)}."
        return shared.shift("Related-Samples", parameter, level, estimate)


TESTS: dict[str, Callable[[_Measures], Result | Table | str]] = {
    "WILCOXON": _Measures.wilcoxon,
    "SIGN": _Measures.sign,
    "MCNEMAR": _Measures.mcnemar,
    "MARGINAL_HOMOGENEITY": _Measures.marginal_homogeneity,
    "FRIEDMAN": _Measures.friedman,
    "KENDALL": _Measures.kendall,
    "COCHRAN": _Measures.cochran,
    "HODGES_LEHMANN": _Measures.hodges_lehmann,
}


def results(question: Question) -> Found:
    each, size = (
        _Measures(question, question.valid.sample(*question.variables)),
        len(question.variables),
    )
    is_binary = each.is_binary
    is_flag = is_binary and not any(map(measure.is_scale, question.variables))
    usual = (_OF_TWO_VALUES if is_flag else ("WILCOXON", "FRIEDMAN"))[size > 2]
    for test in question.tests or [usual]:
        if size < 2 or (size > 2 and test not in _OF_MANY):
            yield f"{test} cannot test {size} variables."
        elif not each.sample.size:
            yield f"{test} has no valid cases."
        elif test in _OF_TWO_VALUES and not is_binary:
            yield f"{test} needs variables with the same two values."
        else:
            yield TESTS[test](each)
