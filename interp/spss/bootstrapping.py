"""Carries out BOOTSTRAP: the next procedure is run on resamples, and its tables are pooled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from interp.arrays import Floats
from interp.models.sample import Sample
from interp.output.items import Item
from interp.output.table import Cell, Column, Row, Table, Value, numbered
from interp.spss import parser, style
from interp.spss.args import Args
from interp.spss.context import SpssContext
from interp.spss.settings import Settings
from interp.spss.signature import spelled
from interp.stats import bootstrap
from interp.syntax.errors import CommandError

_PROCEDURES = """CORRELATIONS, COXREG, CROSSTABS, DESCRIPTIVES, EXAMINE, FREQUENCIES, GENLIN, GLM,
LOGISTIC REGRESSION, MEANS, MIXED, NOMREG, NONPAR CORR, ONEWAY, PARTIAL CORR, PLUM, REGRESSION,
T-TEST, UNIANOVA""".replace("\n", " ").split(", ")
_SEARCHES = ("STEPWISE", "FORWARD", "BACKWARD", "FSTEP", "BSTEP", "WSFACTOR")
# The tables whose estimates are tested too, and the column that holds them.
_TESTED = {
    "Coefficients": {"B"},
    "Contrast Tests": {"Value of Contrast"},
    "Estimates of Fixed Effects": {"Estimate"},
    "Independent Samples Test": {"Mean Difference"},
    "One-Sample Test": {"Mean Difference"},
    "Paired Samples Test": {"Mean"},
    "Pairwise Comparisons": {"Mean Difference (I-J)"},
    "Parameter Estimates": {"B", "Estimate"},
    "Variables in the Equation": {"B"},
}
_ERRORS = {"Std. Error", "S.E.", "SE", "Std. Error Difference", "Std. Error Mean"}
# In any other table, the heads of rows or columns that hold estimates.
_ESTIMATES = {
    *("Mean", "Median", "5% Trimmed Mean", "Std. Deviation", "Variance", "Interquartile Range"),
    *("Skewness", "Kurtosis", "Percentiles", "Percent", "Mean Difference (I-J)", "Value"),
    *("Correlation", "Pearson Correlation", "Correlation Coefficient"),
}
_NO_ESTIMATES = {"Std. Error", "N of Valid Cases", "Missing"}
_LEFT_ALONE = (
    *("Case Processing Summary", "Chi-Square Tests", "Goodness of Fit", "Residuals Statistics"),
    *("Multivariate Tests", "Extreme Values", "Continuous Variable Information"),
    "Categorical Variable Information",
)
# Beyond this many rows, the jackknife leaves out groups of them.
_MOST_LEFT_OUT = 2_000
_MOST_CASES = 10**9
Run: TypeAlias = Callable[[Sample], list[Item]]


@dataclass(frozen=True)
class Plan:
    """The BOOTSTRAP that waits for a procedure."""

    samples: int
    level: float
    accelerated: bool
    strata: tuple[str, ...]


def _number(row: Row, place: int) -> float:
    cell = row.cells[place] if place < len(row.cells) else None
    value = cell.value if isinstance(cell, Cell) else cell
    return np.nan if value is None or isinstance(value, str) else float(value)


def _tables(items: Sequence[Item]) -> dict[object, Table]:
    tables = [item for item in items if isinstance(item, Table)]
    return dict(zip(numbered((t.title, *t.subtitle) for t in tables), tables, strict=True))


class _Pooled:
    """The estimates of one table, with their standard errors, in each resample."""

    def __init__(self, table: Table) -> None:
        self.table, heads = table, [column.path for column in table.columns]
        self.tested = _TESTED.get(table.title)
        self.places = [
            (number, place)
            for number, row in enumerate(table.rows)
            for place, head in enumerate(heads)
            if self._is_estimate(row, head) and np.isfinite(_number(row, place))
        ]
        lasts = [head[-1] for head in heads]
        self._error = next((at for at, head in enumerate(lasts) if head in _ERRORS), None)
        self._t = lasts.index("t") if "t" in lasts else len(lasts)
        self.original = self.read(table)

    def _is_estimate(self, row: Row, head: tuple[str, ...]) -> bool:
        if self.tested:
            return head[-1] in self.tested
        named = {*row.labels, *head}
        is_diagonal = "Correlations" in self.table.title and head[-1] in row.labels[-2:]
        is_other = self.table.title in _LEFT_ALONE or is_diagonal or named & _NO_ESTIMATES
        return bool(named & _ESTIMATES) and not is_other

    def read(self, table: Table | None) -> Floats:
        """A resample that lacks a category codes its parameters otherwise, and does not count."""
        found = np.full((2, len(self.places)), np.nan)
        own = [row.labels for row in self.table.rows]
        if table is None or len(table.columns) != len(self.table.columns):
            return found
        rows = table.rows
        if not self.tested and len(set(own)) == len(own):
            # A group that is not drawn has no mean, but the other groups keep theirs.
            absent = [0, 0] * (table.columns[0].head == "Frequency")
            drawn = {row.labels: row for row in rows}
            rows = [drawn.get(labels, Row(labels, absent)) for labels in own]
        if [row.labels for row in rows] != own:
            return found
        for at, (number, place) in enumerate(self.places):
            row = rows[number]
            found[0, at] = _number(row, place)
            found[1, at] = (
                found[0, at] / _number(row, self._t)
                if self._error is None
                else _number(row, self._error)
            )
        return found

    def report(self, shown: Table, plan: Plan, drawn: Floats, jackknifed: Floats | None) -> Table:
        """`shown` is the table with its labels."""
        interval = "BCa " * plan.accelerated + f"{plan.level:g}% Confidence Interval"
        columns = [Column(head, style.SCALED) for head in ("Statistic", "Bias", "Std. Error")]
        columns += [Column("Sig. (2-tailed)", style.STATISTIC)] * bool(self.tested)
        columns += [Column((interval, end), style.SCALED) for end in ("Lower", "Upper")]
        table = Table(f"Bootstrap for {shown.title}", columns, subtitle=shown.subtitle)
        table.notes = (f"Unless otherwise noted, based on {plan.samples} bootstrap samples.",)
        for at, (number, place) in enumerate(self.places):
            (value, error), usable = self.original[:, at], np.isfinite(drawn[:, 0, at])
            values, errors = drawn[usable, :, at].T
            cells: list[Value] = [value]
            if len(values) > 1:
                cells += [values.mean() - value, values.std(ddof=1)]
                cells += [bootstrap.pivotal_p(value, error, values, errors)] * bool(self.tested)
                left = None if jackknifed is None else jackknifed[:, 0, at]
                left = None if left is None else left[np.isfinite(left)]
                cells += bootstrap.limits(value, values, plan.level, left).tolist()
            head = [] if self.tested else shown.columns[place].path
            labels = [*shown.rows[number].labels, *(h for h in head if h != "Statistic")]
            notes = (f"Based on {len(values)} samples.",) * (len(values) < plan.samples)
            table.add(labels, cells, notes=notes)
        return table


def _resamples(sample: Sample, plan: Plan, random: "np.random.Generator") -> Iterator[Floats]:
    """How often each row is drawn. A case weight counts as so many cases."""
    weights, strata = sample.each_weight, sample.groups(plan.strata).members()
    for _ in range(plan.samples):
        counts = np.zeros(sample.size)
        for rows in strata:
            total = weights[rows].sum()
            counts[rows] = random.multinomial(round(total), weights[rows] / total)
        yield counts


def _left_out(sample: Sample, random: "np.random.Generator") -> Iterator[Floats]:
    """How often each row is kept, as each share of the cases is left out in turn."""
    waiting = np.round(sample.each_weight).astype(np.int64)
    for shares in range(min(waiting.sum(), _MOST_LEFT_OUT), 0, -1):
        out = random.multivariate_hypergeometric(waiting, waiting.sum() // shares)
        waiting -= out
        yield sample.each_weight - out


def applies(args: Args, sample: Sample, ctx: SpssContext) -> bool:
    name, words = args.command.name, parser.shape(args.rest)
    keywords = (w.text for w in words if not sample.data.find(w.text))
    searches = any(spelled(keyword, _SEARCHES) for keyword in keywords)
    if sample.weights is not None and (sample.weights % 1).any():
        ctx.skip("cases with fractional weights are not bootstrapped.")
        return False
    if sample.total >= _MOST_CASES:
        ctx.skip(f"{_MOST_CASES:,} or more cases, by weight, are not bootstrapped.")
        return False
    if name in _PROCEDURES and not (searches and name != "NOMREG"):
        return True
    ctx.skip(f"this {name} is not bootstrapped.")
    return False


def pooled(plan: Plan, items: list[Item], sample: Sample, run: Run, ctx: SpssContext) -> list[Item]:
    """The procedure's output, with a table of bootstrap figures after each table of estimates."""
    # Rows are known by their heads. Labels may repeat, or read like the name of a statistic.
    bare = style.as_set(sample.data, Settings(tvars="NAMES", tnumbers="VALUES"))
    sample = replace(sample, data=bare)
    originals = _tables(_quietly(run, sample, ctx))
    shown = dict(zip(originals, _tables(items).values(), strict=True))
    pools = {key: pool for key, t in originals.items() if (pool := _Pooled(t)).places}
    random = ctx.draws()

    def replicated(draws: Iterator[Floats], count: int) -> dict[object, Floats]:
        found: dict[object, list[Floats]] = {key: [] for key in pools}
        with ctx.progress("bootstrap", count) as advance:
            for counts in draws:
                resample = replace(sample, weights=counts, kind="fweight").where(counts > 0)
                tables = _tables(_quietly(run, resample, ctx))
                for key, pool in pools.items():
                    found[key].append(pool.read(tables.get(key)))
                advance()
        return {key: np.array(each) for key, each in found.items()}

    if not pools or sample.total < 2:
        return items
    drawn = replicated(_resamples(sample, plan, random), plan.samples)
    groups = min(round(sample.total), _MOST_LEFT_OUT)
    left = replicated(_left_out(sample, random), groups) if plan.accelerated else {}
    after = {
        id(shown[key]): pool.report(shown[key], plan, drawn[key], left.get(key))
        for key, pool in pools.items()
    }
    return [each for item in items for each in (item, after.get(id(item))) if each]


def _quietly(run: Run, sample: Sample, ctx: SpssContext) -> list[Item]:
    sinks, ctx.workspace.sinks = ctx.workspace.sinks, []
    try:
        with ctx.scratch():
            ctx.data = sample.data
            return run(sample)
    except CommandError:
        return []
    finally:
        ctx.workspace.sinks = sinks
