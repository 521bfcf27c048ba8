"""The tables that GENLOG and LOGLINEAR share."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from interp.arrays import Floats
from interp.data.dataset import Variable
from interp.models.categorical.cell_fit import CellFit
from interp.output.numbers import Format
from interp.output.table import Column, Path, Table
from interp.spss import style
from interp.spss.commands.estimate.loglinear.model import CellModel
from interp.spss.tables.estimates import DF, SIG, figures, test_cells
from interp.stats.counts import loglinear


def goodness(title: str, fit: CellFit, format: Format) -> Table:
    table = Table(title, [Column("Value", format), DF, SIG])
    ratio = loglinear.deviance(fit.observed, fit.expected)
    table.add("Likelihood Ratio", test_cells(ratio, fit.df))
    pearson = loglinear.pearson(fit.observed, fit.expected)
    table.add("Pearson Chi-Square", test_cells(pearson, fit.df))
    return table


def cell_table(
    title: str,
    model: CellModel,
    fit: CellFit,
    counts: Sequence[Format],
    residuals: Mapping[Column, Floats],
) -> Table:
    """`counts` has the formats of the observed and the expected counts, if they are wanted."""
    columns: dict[Column, Floats] = {}
    totals = np.where(fit.totals > 0, fit.totals, np.inf)
    named = {"Observed": fit.observed, "Expected": fit.expected}
    for (head, values), format in zip(named.items(), counts, strict=False):
        columns[Column((head, "Count"), format)] = values
        columns[Column((head, "%"), style.PERCENT)] = 100 * values / totals
    columns |= residuals
    table = Table(title, list(columns), model.cells.stub)
    rows = np.column_stack(list(columns.values())).tolist()
    for labels, row in zip(model.cells.labels(), rows, strict=True):
        table.add(labels, row)
    return table


def dispersion(model: CellModel, fit: CellFit) -> Iterator[Table]:
    """Of a logit model."""
    if not model.roles.explanatory:
        return
    total, left = fit.dispersion()
    response = {variable.name for variable in model.roles.response}
    explained = sum(
        column.term != model.constant and not {part.name for part in column.term} <= response
        for column in fit.design.estimated
    )
    responses = np.prod(model.cells.shape[len(model.roles.explanatory) :])
    whole = (model.counts.sum() - 1) * (responses - 1)
    heads = "Entropy", "Concentration"
    table = Table("Analysis of Dispersion", [*figures(*heads), DF])
    table.add("Model", [*(total - left), explained])
    table.add("Residual", [*left, whole - explained])
    table.add("Total", [*total, whole])
    association = Table("Measure of Association", figures(""))
    for head, value in zip(heads, 1 - left / total, strict=True):
        association.add(head, [value])
    yield from (table, association)


def design_matrix(model: CellModel, fit: CellFit, labels: Sequence[Path]) -> Table:
    """Without the redundant parameters."""
    columns = [Column(cell, style.STATISTIC) for cell in model.cells.labels()]
    table = Table("Design Matrix", columns, ("Parameter",), [], [", ".join(model.cells.stub)])
    table.add("Cell Structure", model.weights.tolist())
    active = (label for label, on in zip(labels, fit.design.active, strict=True) if on)
    for label, row in zip(active, fit.x, strict=True):
        table.add(label, row.tolist())
    return table


def generalized_residuals(model: CellModel, fit: CellFit, variables: Sequence[Variable]) -> Table:
    heads = "Observed Value", "Expected Value", "Residual", "Standardized Residual"
    table = Table("Generalized Residuals", figures(*heads, "Adjusted Residual"))
    for variable in variables:
        observed, expected, *errors = fit.combined(model.cells.means(variable))
        gap = observed - expected
        table.add(variable.name, [observed, expected, gap, *(gap / error for error in errors)])
    return table
