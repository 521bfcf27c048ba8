"""Columns and tables that the likelihood-based procedures share."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from interp.arrays import Floats
from interp.output.items import Item
from interp.output.numbers import Format
from interp.output.table import Cell, Column, Path, Table, Value, as_path
from interp.spss import style
from interp.spss.design import REDUNDANT
from interp.stats.algebra import as_correlations
from interp.stats.inference import Estimate
from interp.stats.probability.distributions import chi2_tail

Numbers = TypeVar("Numbers", float, Floats)

DF = Column("df", style.COUNT)
SIG = Column("Sig.", style.SIG)
SEPARATIONS = {
    "complete": "There is a complete separation in the data. The maximum likelihood estimates do "
    "not exist.",
    "quasi": "There is possibly a quasi-complete separation in the data. Either the maximum "
    "likelihood estimates do not exist or some parameter estimates are infinite.",
    "unconverged": "The estimates did not converge: the maximum number of iterations was reached, "
    "or the log-likelihood cannot be further increased by step-halving.",
    "early": "The estimates did not converge: they met the convergence criterion short of the "
    "maximum, as very small estimates do. Rescale the variables, or use a smaller criterion.",
}
CONTINUES = (
    "The {} procedure continues despite the above warning(s). Subsequent results shown are based "
    "on the last iteration. Validity of the model fit is uncertain."
)
_MOST_NAMED = 20
ZERO = Cell(0, style.COUNT, (REDUNDANT,))


def redundancies(names: Sequence[str]) -> list[str]:
    """The warning about these parameters, if there are any."""
    listed = list(dict.fromkeys(names))
    shown = ", ".join(listed[:_MOST_NAMED]) + ", ..." * (len(listed) > _MOST_NAMED)
    return [
        "Due to redundancies, degrees of freedom have been reduced for one or more variables. "
        f"Left out: {shown}. The cause is an empty cell, a predictor that repeats others, or a "
        "covariate that lies very far from zero for its spread and should be centered."
    ] * bool(listed)


def figures(*heads: str | Path, under: Path = (), format: Format = style.STATISTIC) -> list[Column]:
    """Columns of one format, which is usually three decimals."""
    return [Column((*under, *as_path(head)), format) for head in heads]


def test_columns(statistic: str = "Chi-Square", under: Path = ()) -> list[Column]:
    return [
        Column((*under, statistic), style.STATISTIC),
        Column((*under, "df"), style.COUNT),
        Column((*under, "Sig."), style.SIG),
    ]


def f_columns(statistic: str = "F") -> list[Column]:
    return [*figures(statistic), Column("df1", style.COUNT), Column("df2", style.COUNT), SIG]


def test_cells(chi2: float, df: float) -> list[Value]:
    return [chi2, df, chi2_tail(chi2, df)]


def bounds(level: float, head: str = "Confidence Interval") -> list[Column]:
    return figures("Lower Bound", "Upper Bound", under=(f"{level:g}% {head}",))


def interval(b: Numbers, error: Numbers, level: float) -> list[Numbers]:
    return list(Estimate(b, error).interval(level))


def z_columns(level: float) -> list[Column]:
    return [*figures("Estimate", "Std. Error", "Z"), SIG, *bounds(level)]


def z_cells(b: float, error: float, level: float) -> list[Value]:
    found = Estimate(b, error)
    return [b, error, found.t, found.p, *found.interval(level)]


def wald_cells(b: float, error: float) -> list[Value]:
    """The Wald statistic, df and Sig."""
    return test_cells((b / error) ** 2 if error > 0 else np.nan, 1)


def matrix_table(
    title: str, labels: Sequence[Path], variance: Floats, *, correlations: bool
) -> Table:
    """A parameter without variance is redundant."""
    errors = np.sqrt(np.diag(variance))
    shown = as_correlations(variance) if correlations else variance
    table = Table(title, [Column(label, style.STATISTIC) for label in labels])
    for label, error, row in zip(labels, errors, shown, strict=True):
        table.add(label, row.tolist(), notes=() if error > 0 else (REDUNDANT,))
    return table


def warned(warnings: Sequence[str]) -> list[Item]:
    """The table of warnings that opens a procedure's output, if there are any."""
    return [style.warnings(*dict.fromkeys(warnings))] if warnings else []
