"""The tables of tests and risks."""

from collections.abc import Iterator
from operator import attrgetter
from typing import TypeAlias

import numpy as np

from interp.lockstep import as_float, per_group
from interp.output.table import Cell, Column, Path, Table, Value
from interp.spss import style
from interp.spss.commands.describe import layouts
from interp.spss.commands.describe.crosstabs.layers import Layer, Layered
from interp.spss.commands.describe.exact_method import Method
from interp.spss.tables.estimates import figures
from interp.stats.counts import association, contingency, exact
from interp.stats.counts.contingency import Strata, whole
from interp.stats.inference import ChiSquare

Rows: TypeAlias = Iterator[tuple[Path, list[Value]]]

_TWO_SIDED = "Asymptotic Significance (2-sided)"
_ONLY_2X2 = "computed only for a 2x2 table"


def add_layer(table: Table, layer: Layer, rows: Rows) -> None:
    """A layer's statistics and its number of cases."""
    if layer.constant:
        table.add((*layer.labels, "Statistics"), [Cell(np.nan, notes=(layer.constant,))])
    else:
        for labels, cells in rows:
            table.add((*layer.labels, *labels), cells)
    table.add((*layer.labels, "N of Valid Cases"), [layouts.count(layer.full.n)])


def chi_square_tests(layered: Layered, asked: list[str], method: Method) -> Table:
    columns = [Column("Value", style.STATISTIC), Column("df", style.COUNT)]
    columns += [Column(_TWO_SIDED, style.SIG), *method.columns("(2-sided)")]
    columns += [*method.columns("(1-sided)")]
    if method.name == "MC":
        columns += [*Method().columns("(2-sided)"), *Method().columns("(1-sided)")]
    table = Table("Chi-Square Tests", [*columns, Column("Point Probability", style.STATISTIC)])
    table.stub = layered.stub

    def rows(layer: Layer) -> Rows:
        # Monte Carlo leaves a 2x2 table to the exact test.
        own = Method("EXACT") if method and layer.table.df == 1 else method
        gap: list[Value] = [None] * (6 * (own.name != method.name))
        if "CHISQ" in asked:
            yield from ((k, [*v[:3], *gap, *v[3:]]) for k, v in _independence(layer, own))
        if "MCNEMAR" in asked:
            gap = [None] * (6 * (method.name == "MC"))
            yield from ((k, [*v[:3], *gap, *v[3:]]) for k, v in _symmetry(layer, method))

    for layer in layered.layers:
        add_layer(table, layer, rows(layer))
    return layouts.without_blank_columns(table)


def _test(test: ChiSquare, *notes: str) -> list[Value]:
    return [Cell(test.statistic, notes=notes), test.df, test.p]


def _independence(layer: Layer, method: Method) -> Rows:
    table, is_2x2 = layer.table, layer.table.df == 1

    def exactly(statistic: exact.Statistic) -> list[Value]:
        if not method:
            return []
        cells = method.test(table, statistic)
        return [*cells, exact.fisher_2x2(table.counts).one_sided] if is_2x2 else cells

    note = per_group(layouts.small_cells, table.expected, 2)
    pearson = exactly(exact.squares(1 / table.expected))
    yield ("Pearson Chi-Square",), _test(table.pearson, note) + pearson
    if is_2x2:
        yield ("Continuity Correction",), _test(table.yates, _ONLY_2X2.capitalize())
    yield ("Likelihood Ratio",), _test(table.likelihood_ratio) + exactly(exact.likelihood_ratio())
    if is_2x2:
        fisher = per_group(exact.fisher_2x2, whole(table.counts), 2)
        p = [as_float(per_group(attrgetter(side), fisher)) for side in ("two_sided", "one_sided")]
        yield ("Fisher's Exact Test",), [None, None, None, *p]
    elif method:
        cells = [exact.fisher_statistic(table), None, None, *exactly(exact.probability())]
        yield ("Fisher-Freeman-Halton Exact Test",), cells
    if layer.is_numeric:
        yield ("Linear-by-Linear Association",), _trend(layer, method)


def _trend(layer: Layer, method: Method) -> list[Value]:
    table = layer.table
    test = association.linear_by_linear(table, *layer.scores)
    if not method:
        return _test(test)
    tails = method.tails(table, exact.trend(table, *layer.scores), points=True)
    z = np.copysign(np.sqrt(test.statistic), association.correlation(table, *layer.scores).value)
    cells = _test(test, f"The standardized statistic is {style.STATISTIC(z)}.")
    cells += method.cells(tails and tails.p) + method.cells(tails and tails.one_sided)
    return [*cells, tails.point] if tails and method.name == "EXACT" else cells


def _symmetry(layer: Layer, method: Method) -> Rows:
    square, diagonal = layer.table, layer.diagonal
    if diagonal is None or diagonal.sum() < max(diagonal.shape):
        note = "Computed only for a PxP table whose rows and columns have the same values."
        yield ("McNemar-Bowker Test",), [Cell(np.nan, notes=(note,))]
    elif square.df > 1:
        yield ("McNemar-Bowker Test",), _test(contingency.bowker(square.counts))
    else:
        fewer, more = sorted(whole(square.counts[[0, 1], [1, 0]]))
        p = Cell(contingency.sign_test(fewer, more), notes=("Binomial distribution used.",))
        tail, beyond = (contingency.binomial_cdf(k, fewer + more, 0.5) for k in (fewer, fewer - 1))
        extra: list[Value] = [tail, tail - beyond] if method else []
        yield ("McNemar Test",), [None, None, None, p, *extra]


def risk_estimate(layered: Layered) -> Table:
    limits = layouts.limits("95% Confidence Interval", bound="")
    table = Table("Risk Estimate", [Column("Value", style.STATISTIC), *limits], layered.stub)
    for layer in layered.layers:
        add_layer(table, layer, _risks(layer))
    return table


def _risks(layer: Layer) -> Rows:
    counts = layer.table.counts
    if layer.table.df > 1:
        yield ("Odds Ratio",), [Cell(np.nan, notes=(f"Risk estimates are {_ONLY_2X2}.",))]
        return
    first, second = (layer.rows.labels[place] for place in np.flatnonzero(layer.full.rows))
    label = f"Odds Ratio for {layer.rows.title} ({first} / {second})"
    yield (label,), list(contingency.log_odds_ratio(counts).exponentiated())
    for column, place in enumerate(np.flatnonzero(layer.full.columns)):
        label = f"For cohort {layer.columns.title} = {layer.columns.labels[place]}"
        yield (label,), list(contingency.log_risk_ratio(counts, column).exponentiated())


def mantel_haenszel(layered: Layered, null: float) -> list[Table]:
    """The strata are all the combinations of the control variables."""
    if layered.counts.shape[-2:] != (2, 2):
        return [style.warnings(f"The Mantel-Haenszel statistics are {_ONLY_2X2} in each layer.")]
    strata = Strata(layered.counts.reshape(-1, 2, 2))
    columns = [Column("Chi-Squared", style.STATISTIC), Column("df", style.COUNT)]
    columns.append(Column(_TWO_SIDED, style.SIG))
    homogeneity = Table("Tests of Homogeneity of the Odds Ratio", columns)
    for label, test in zip(("Breslow-Day", "Tarone's"), strata.homogeneity(), strict=True):
        homogeneity.add(label, _test(test))
    independence = Table("Tests of Conditional Independence", columns)
    independence.add("Cochran's", _test(strata.cochran))
    independence.add("Mantel-Haenszel", _test(strata.mantel_haenszel(continuity=True)))
    common = Table("Mantel-Haenszel Common Odds Ratio Estimate", figures(""))
    common.captions = [f"The test is of a common odds ratio of {style.STATISTIC(null)}."]
    estimate = strata.log_odds_ratio
    common.add("Estimate", [np.exp(estimate.value)])
    common.add("ln(Estimate)", [estimate.value])
    common.add("Standard Error of ln(Estimate)", [estimate.se])
    p = estimate._replace(value=estimate.value - np.log(null)).p
    common.add(_TWO_SIDED, [Cell(p, style.SIG)])
    scales = {"Common Odds Ratio": np.exp, "ln(Common Odds Ratio)": np.positive}
    for label, scale in scales.items():
        for bound, value in zip(("Lower Bound", "Upper Bound"), estimate.interval(), strict=True):
            common.add(("Asymptotic 95% Confidence Interval", label, bound), [scale(value)])
    return [homogeneity, independence, common]
