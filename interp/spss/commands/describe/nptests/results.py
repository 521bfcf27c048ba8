"""What each kind of test is asked, and the rows and tables that the tests share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from interp.arrays import Floats
from interp.data.dataset import Variable
from interp.output.table import Cell, Column, Table
from interp.spss import criteria, style
from interp.spss.args import Keywords
from interp.spss.commands.describe import layouts
from interp.spss.commands.describe.npar.related import EXACT_UP_TO
from interp.spss.commands.describe.npar.request import sig
from interp.spss.commands.describe.statistics import Valid
from interp.spss.signature import keywords_in
from interp.spss.tables.estimates import SIG, figures
from interp.stats.comparisons.two_samples import Shift
from interp.stats.counts.contingency import binomial_cdf
from interp.stats.inference import ChiSquare, Estimate
from interp.syntax.errors import UnsupportedError

ASYMPTOTIC = "Asymptotic Sig.(2-sided test)"
_MOST_COMPARED = 100
# The last is the p that decides.
Rows: TypeAlias = dict[str, Cell]


class Result(NamedTuple):
    null: str
    test: str
    subject: str
    n: float
    rows: Rows
    # Or the warning that they are left out.
    comparisons: Table | str | None = None


# A table of confidence limits stands alone, and a string is a warning.
Found: TypeAlias = Iterator[Result | Table | str]


@dataclass(frozen=True, eq=False)
class Question:
    """One subcommand. A grouping variable comes last."""

    given: Keywords
    valid: Valid
    variables: list[Variable]
    level: float

    @property
    def tests(self) -> list[str]:
        return [name for name in self.given if name not in ("TEST", "GROUP")]

    def options(self, test: str, *names: str) -> Keywords:
        known = {name: name for name in names}
        return Keywords(keywords_in(self.given.items(test), known, test))


def inner(options: Keywords, name: str, *names: str) -> Keywords:
    """The keywords in the parentheses of `NORMAL=CUSTOM(MEAN=0 SD=1)`."""
    return criteria.assignments(criteria.inside(options.items(name)), names)[1]


def z_rows(statistic: float, test: Estimate) -> Rows:
    sizes = {
        "Test Statistic": statistic,
        "Standard Error": test.se,
        "Standardized Test Statistic": test.t,
    }
    return {label: Cell(size) for label, size in sizes.items()} | {ASYMPTOTIC: sig(test.p)}


def chi_square_rows(test: ChiSquare) -> Rows:
    rows = {"Test Statistic": Cell(test.statistic), "Degree Of Freedom": layouts.count(test.df)}
    return rows | {ASYMPTOTIC: sig(test.p)}


def binomial_rows(successes: float, n: float, p: float = 0.5) -> Rows:
    """Corrected for continuity, and one-sided unless the proportion is a half."""
    test = Estimate(successes - n * p, np.sqrt(n * p * (1 - p))).corrected
    sides, rows = 1 + (p == 0.5), z_rows(successes, test)
    del rows[ASYMPTOTIC]
    rows[f"Asymptotic Sig.({sides}-sided test)"] = sig(test.p * sides / 2)
    if n <= EXACT_UP_TO:
        tail = min(binomial_cdf(successes, n, p), binomial_cdf(n - successes, n, 1 - p))
        rows[f"Exact Sig.({sides}-sided test)"] = sig(min(sides * tail, 1), "Exact significance.")
    return rows


def pairwise(
    options: Keywords,
    labels: Sequence[str],
    order: Floats,
    compare: Callable[[int, int], Mapping[str, float]],
) -> Table | str | None:
    """`compare` gives the figures for two samples, with the p last. The rows go by `order`."""
    way = options.word("COMPARE", ("PAIRWISE", "STEPWISE", "NONE"), "PAIRWISE")
    if way == "STEPWISE":
        raise UnsupportedError("COMPARE=STEPWISE", options.items("COMPARE")[0].span)
    if way == "NONE" or len(labels) <= 2:
        return None
    if len(labels) > _MOST_COMPARED:
        return f"Pairwise comparisons are not computed: there are over {_MOST_COMPARED} samples."
    adjusted = Column("Adj. Sig.", style.SIG, notes=("Adjusted by the Bonferroni correction.",))
    table = Table("Pairwise Comparisons", [], ["Sample 1-Sample 2"])
    pairs = list(combinations(np.argsort(order, kind="stable").tolist(), 2))
    for i, j in pairs:
        # The signs go by the samples' own order.
        found = compare(min(i, j), max(i, j))
        cells = list(found.values())
        table.columns = [*figures(*list(found)[:-1]), SIG, adjusted]
        table.add(f"{labels[i]}-{labels[j]}", [*cells, np.minimum(cells[-1] * len(pairs), 1)])
    return table


def z_cells(statistic: float, test: Estimate, sides: int = 2) -> dict[str, float]:
    sizes = {"Test Statistic": statistic, "Std. Error": test.se, "Std. Test Statistic": test.t}
    return sizes | {"Sig.": test.p * sides / 2}


def dunn(
    options: Keywords, labels: Sequence[str], means: Floats, shares: Floats
) -> Table | str | None:
    """The variance of a difference of means is the sum of two `shares`."""

    def compare(i: int, j: int) -> dict[str, float]:
        test = Estimate(means[i] - means[j], np.sqrt(shares[i] + shares[j]))
        return z_cells(test.value, test)

    return pairwise(options, labels, means, compare)


def interval(kind: str, parameter: str, level: float, cells: Sequence[float]) -> Table:
    limits = layouts.limits(f"{level:g}% Confidence Interval", bound="")
    columns = [Column("Parameter", align="left"), *figures("Estimate"), *limits]
    table = Table("Confidence Interval Summary", columns, ["Confidence Interval Type"])
    table.add(kind, [parameter, *cells])
    return table


def shift(kind: str, parameter: str, level: float, estimate: Shift) -> Table:
    return interval(f"{kind} Hodges-Lehman Median Difference", parameter, level, estimate)


def successes(options: Keywords, name: str, variable: Variable) -> list[float | str]:
    """The values of `SUCCESS=LIST(1 2)`. None are given with FIRST."""
    return [criteria.category(item, variable) for item in criteria.inside(options.items(name))]
