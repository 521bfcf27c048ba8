"""The tables of measures of association."""

from collections.abc import Callable

import numpy as np

from interp.output.table import Cell, Column, Table, Value
from interp.spss import style
from interp.spss.commands.describe import layouts
from interp.spss.commands.describe.crosstabs.layers import Layer, Layered
from interp.spss.commands.describe.crosstabs.tests import Rows, add_layer
from interp.spss.commands.describe.exact_method import Method
from interp.stats.counts import association, exact
from interp.stats.counts.association import Measure
from interp.stats.ranks import rank_scores

DIRECTIONAL = {"LAMBDA", "UC", "D", "ETA"}
SYMMETRIC = {"PHI", "CC", "BTAU", "CTAU", "GAMMA", "CORR", "KAPPA"}
_NOMINAL, _ORDINAL = "Nominal by Nominal", "Ordinal by Ordinal"
_NOT_NUMERIC = Cell(np.nan, notes=("Available for numeric data only.",))


def _table(title: str, layered: Layered, method: Method) -> Table:
    columns = [
        Column("Value", style.STATISTIC),
        Column(
            "Asymptotic Standard Error",
            style.STATISTIC,
            notes=("Not assuming the null hypothesis.",),
        ),
        Column(
            "Approximate T",
            style.STATISTIC,
            notes=("Using the asymptotic standard error assuming the null hypothesis.",),
        ),
        Column("Approximate Significance", style.SIG),
    ]
    return Table(title, [*columns, *method.columns()], layered.stub)


def directional(layered: Layered, asked: list[str], method: Method) -> Table:
    table = _table("Directional Measures", layered, method)
    for layer in layered.layers:
        add_layer(table, layer, _directional(layer, asked, method))
        table.rows.pop()
    return layouts.without_blank_columns(table)


def _directional(layer: Layer, asked: list[str], method: Method) -> Rows:
    table = layer.table
    ways = [
        (f"{layer.rows.title} Dependent", table.transposed),
        (f"{layer.columns.title} Dependent", table),
    ]

    def three(level: str, name: str, measure: Callable[..., Measure], extra: list[Value]) -> Rows:
        yield (level, name, "Symmetric"), [*measure(table, symmetric=True), *extra]
        for label, way in ways:
            yield (level, name, label), [*measure(way), *extra]

    if "LAMBDA" in asked:
        yield from three(_NOMINAL, "Lambda", association.goodman_lambda, [])
        for label, way in ways:
            tau = association.goodman_tau(way)
            p = Cell(tau.p, notes=("Based on chi-square approximation",))
            extra = method.test(way, exact.squares(np.ones(way.counts.shape) / way.rows))
            yield (_NOMINAL, "Goodman and Kruskal tau", label), [tau.value, tau.se, None, p, *extra]
    if "UC" in asked:
        extra = method.test(table, exact.likelihood_ratio())
        yield from three(_NOMINAL, "Uncertainty Coefficient", association.uncertainty, extra)
    if "D" in asked:
        extra = method.test(table, exact.concordance(table))
        yield from three(_ORDINAL, "Somers' d", association.somers_d, extra)
    if "ETA" in asked:
        sides = (layer.rows, layer.columns)
        for (label, way), side, scores in zip(ways, sides, layer.scores, strict=True):
            eta = _NOT_NUMERIC if side.variable.is_text else association.eta(way, scores)
            yield ("Nominal by Interval", "Eta", label), [eta]


def symmetric(layered: Layered, asked: list[str], method: Method) -> Table:
    table = _table("Symmetric Measures", layered, method)
    for layer in layered.layers:
        add_layer(table, layer, _symmetric(layer, asked, method))
    return layouts.without_blank_columns(table)


def _symmetric(layer: Layer, asked: list[str], method: Method) -> Rows:
    table = layer.table
    nominal = [
        ("PHI", "Phi", association.phi),
        ("PHI", "Cramer's V", association.cramers_v),
        ("CC", "Contingency Coefficient", association.contingency_coefficient),
    ]
    if nominal := [each for each in nominal if each[0] in asked]:
        extra = method.test(table, exact.squares(1 / table.expected))
        for _, label, size in nominal:
            yield (_NOMINAL, label), [size(table), None, None, table.pearson.p, *extra]
    ordinal = [
        ("BTAU", "Kendall's tau-b", association.tau_b),
        ("CTAU", "Kendall's tau-c", association.tau_c),
        ("GAMMA", "Gamma", association.gamma),
    ]
    if ordinal := [each for each in ordinal if each[0] in asked]:
        extra = method.test(table, exact.concordance(table))
        for _, label, measure in ordinal:
            yield (_ORDINAL, label), [*measure(table), *extra]
    if "CORR" in asked:
        yield from _correlations(layer, method)
    if "KAPPA" in asked:
        yield ("Measure of Agreement", "Kappa"), _kappa(layer, method)


def _correlations(layer: Layer, method: Method) -> Rows:
    table = layer.table
    ranks = rank_scores(table.rows), rank_scores(table.columns)
    kinds = {(_ORDINAL, "Spearman Correlation"): ranks}
    kinds["Interval by Interval", "Pearson's R"] = layer.scores
    for labels, scores in kinds.items():
        if layer.is_numeric:
            extra = method.test(table, exact.trend(table, *scores))
            yield labels, [*association.correlation(table, *scores), *extra]
        else:
            yield labels, [_NOT_NUMERIC]


def _kappa(layer: Layer, method: Method) -> list[Value]:
    diagonal = layer.diagonal
    if diagonal is None:
        return [Cell(np.nan, notes=("Kappa needs two numeric variables or two strings.",))]
    extra = method.test(layer.table, exact.linear(layer.table, diagonal))
    return [*association.kappa(layer.table, diagonal), *extra]
