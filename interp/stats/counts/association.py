"""Measures of association in a two-way table that has no empty row or column.

A directional measure predicts the column from the row. Transpose the table for the other way.
"""

from typing import NamedTuple

import numpy as np

from interp.arrays import Floats, ratio
from interp.lockstep import as_float
from interp.stats.counts import agreement
from interp.stats.counts.contingency import Crosstab
from interp.stats.inference import ChiSquare
from interp.stats.moments import Figures
from interp.stats.probability.distributions import chi2_tail, two_sided


class Measure(NamedTuple):
    """`se` does not assume independence, and `t` does."""

    value: float
    se: float
    t: float
    p: float


class _Part(NamedTuple):
    """The top or the bottom of a measure, and its derivative by each count."""

    value: float
    slopes: Floats

    def mean_with(self, other: "_Part") -> "_Part":
        """`other` comes from the transposed table."""
        return _Part((self.value + other.value) / 2, (self.slopes + other.slopes.T) / 2)


def _spread(table: Crosstab, slopes: Floats) -> float:
    """The delta method's standard error under multinomial sampling."""
    centre = (table.counts * slopes).sum() / table.n
    return float(np.sqrt((table.counts * (slopes - centre) ** 2).sum()))


def _quotient(table: Crosstab, top: _Part, bottom: _Part) -> Measure:
    value = float(ratio(top.value, bottom.value))
    se = float(ratio(_spread(table, top.slopes - value * bottom.slopes), bottom.value))
    t = float(ratio(top.value, _spread(table, top.slopes)))
    return Measure(value, se, t, float(two_sided(t)))


def phi(table: Crosstab) -> float:
    """It has a sign in a 2x2 table."""
    size = float(np.sqrt(table.pearson.statistic / table.n))
    return -size if table.df == 1 and table.residuals[0, 0] < 0 else size


def cramers_v(table: Crosstab) -> float:
    """Never negative, as in SPSS. Stata gives it the sign of `phi` in a 2x2 table."""
    return float(np.sqrt(ratio(table.pearson.statistic, table.n * (min(table.counts.shape) - 1))))


def contingency_coefficient(table: Crosstab) -> float:
    return float(np.sqrt(table.pearson.statistic / (table.pearson.statistic + table.n)))


def _lambda_parts(table: Crosstab) -> tuple[_Part, _Part]:
    places = np.arange(table.counts.shape[1])[None, :]
    best_in_row = 1.0 * (places == table.counts.argmax(axis=1)[:, None])
    best = 1.0 * (places == table.columns.argmax())
    modal = float(table.columns.max())
    gain = _Part(float(table.counts.max(axis=1).sum()) - modal, best_in_row - best)
    return gain, _Part(table.n - modal, 1 - best)


def goodman_lambda(table: Crosstab, *, symmetric: bool = False) -> Measure:
    parts = _lambda_parts(table)
    if symmetric:
        return _quotient(table, *map(_Part.mean_with, parts, _lambda_parts(table.transposed)))
    return _quotient(table, *parts)


def goodman_tau(table: Crosstab) -> Measure:
    """It has no t, its standard error takes the row totals as fixed, and its p is approximate."""
    n, shares = table.n, table.counts / table.rows
    squares = float((table.columns**2).sum())
    bottom = n * n - squares
    value = (n * float((table.counts * shares).sum()) - squares) / bottom
    slopes = 2 * (n * shares - (1 - value) * table.columns) / bottom
    se = _spread(table, slopes - (shares * slopes).sum(axis=1, keepdims=True))
    statistic = (n - 1) * (table.counts.shape[1] - 1) * value
    return Measure(value, se, np.nan, float(chi2_tail(statistic, table.df)))


def _entropy(table: Crosstab) -> _Part:
    surprise = -np.log(table.columns / table.n)
    return _Part(float((table.columns * surprise).sum()), surprise)


def uncertainty(table: Crosstab, *, symmetric: bool = False) -> Measure:
    """Theil's coefficient. Its p is that of the likelihood ratio."""
    entropy = (
        _entropy(table).mean_with(_entropy(table.transposed)) if symmetric else _entropy(table)
    )
    shared = _Part(table.likelihood_ratio.statistic / 2, table.log_ratios)
    return _quotient(table, shared, entropy)._replace(p=table.likelihood_ratio.p)


def _agreeing(counts: Floats) -> Floats:
    """For each cell, the count above it to the left and below it to the right."""

    def before(cells: Floats) -> Floats:
        return np.pad(cells.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))[:-1, :-1]

    return np.asarray(before(counts) + before(counts[::-1, ::-1])[::-1, ::-1])


def _pairs(table: Crosstab, sign: int) -> _Part:
    """Twice the number of concordant pairs, plus or minus twice that of discordant ones."""
    partners = _agreeing(table.counts) + sign * _agreeing(table.counts[::-1])[::-1]
    return _Part(float((table.counts * partners).sum()), 2 * partners)


def _untied(table: Crosstab) -> _Part:
    """Twice the number of pairs that lie in different rows."""
    return _Part(table.n**2 - float((table.rows**2).sum()), 2 * (table.n - table.rows))


def gamma(table: Crosstab) -> Measure:
    return _quotient(table, _pairs(table, -1), _pairs(table, 1))


def tau_b(table: Crosstab) -> Measure:
    rows, columns = _untied(table), _untied(table.transposed)
    mean = float(np.sqrt(rows.value * columns.value))
    slopes = mean / 2 * (ratio(rows.slopes, rows.value) + ratio(columns.slopes.T, columns.value))
    return _quotient(table, _pairs(table, -1), _Part(mean, slopes))


def tau_c(table: Crosstab) -> Measure:
    most = table.n**2 * (1 - 1 / min(table.counts.shape))
    return _quotient(table, _pairs(table, -1), _Part(most, np.zeros((1, 1))))


def somers_d(table: Crosstab, *, symmetric: bool = False) -> Measure:
    untied = _untied(table).mean_with(_untied(table.transposed)) if symmetric else _untied(table)
    return _quotient(table, _pairs(table, -1), untied)


def _standard(scores: Floats, totals: Floats) -> Floats:
    """Scores in the shape of their totals, with mean 0 and variance 1."""

    def mean(values: Floats) -> Figures:
        return (values * totals).sum(axis=(0, 1)) / totals.sum(axis=(0, 1))

    centred = scores.reshape(totals.shape) - mean(scores.reshape(totals.shape))
    return np.asarray(ratio(centred, np.sqrt(mean(centred**2))))


def _pearson(table: Crosstab, row_scores: Floats, column_scores: Floats) -> Figures:
    x, y = _standard(row_scores, table.rows), _standard(column_scores, table.columns)
    return as_float(np.clip((table.counts * x * y).sum(axis=(0, 1)) / table.n, -1, 1))


def correlation(table: Crosstab, row_scores: Floats, column_scores: Floats) -> Measure:
    """Pearson's r. With `ranks.rank_scores` it is Spearman's."""
    x, y = _standard(row_scores, table.rows), _standard(column_scores, table.columns)
    r = _pearson(table, row_scores, column_scores)
    se = _spread(table, x * y - r / 2 * (x * x + y * y)) / table.n
    t = float(r * np.sqrt(ratio(max(table.n - 2, 0), 1 - r * r)))
    return Measure(r, se, t, 0.0 if abs(r) == 1 else float(two_sided(t, table.n - 2)))


def linear_by_linear(table: Crosstab, row_scores: Floats, column_scores: Floats) -> ChiSquare:
    return ChiSquare((table.n - 1) * _pearson(table, row_scores, column_scores) ** 2, 1)


def eta(table: Crosstab, column_scores: Floats) -> float:
    sums = (table.counts * _standard(column_scores, table.columns)).sum(axis=1, keepdims=True)
    return float(np.sqrt((sums**2 / table.rows).sum() / table.n))


def kappa(table: Crosstab, diagonal: Floats) -> Measure:
    """Cohen's. `diagonal` is 1 in the cells that agree, and else 0."""
    found = agreement.two_raters(table.counts, diagonal).kappa
    se = agreement.standard_error(table.counts, diagonal)
    return Measure(float(found.value), se, float(found.t), float(found.p))
