"""Checks on a linear regression, each made by a further regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from interp.arrays import Floats, Rows
from interp.models.design import Design, DesignColumn, build
from interp.models.engine import products
from interp.models.regression.linear import LeastSquares
from interp.models.regression.panel import covariate, derived, with_outcome
from interp.models.sample import Sample
from interp.stats.algebra import cholesky, inverse
from interp.stats.moments import Moments
from interp.syntax.errors import CommandError

_MOST_PRODUCTS = 5000
# Earlier columns all but predict one if they leave less than this share of its sum of squares.
_PREDICTED = 1e-3


@dataclass(frozen=True)
class Auxiliary:
    """A regression with a constant, which `df` does not count. `total` is about the mean."""

    residual: float
    total: float
    df: int
    n: float

    @property
    def explained(self) -> float:
        return self.total - self.residual

    def f_against(self, residual: float, df: int) -> tuple[float, int, float]:
        """The F of its gain on a smaller regression, and that F's degrees of freedom."""
        gained, left = self.df - df, self.n - self.df - 1
        if gained < 1 or left < 1 or not self.residual:
            return np.nan, gained, left
        return (residual - self.residual) / gained / (self.residual / left), gained, left


def with_columns(sample: Sample, values: Sequence[Floats]) -> tuple[Sample, list[DesignColumn]]:
    """The sample with arrays added as nameless variables, and a design column for each."""
    start = len(sample.data.variables)
    names = [f"({start + number})" for number in range(len(values))]
    for name, column in zip(names, values, strict=True):
        sample = with_outcome(sample, name, column)
    return sample, list(map(covariate, names))


def auxiliary(y: Floats, columns: Sequence[DesignColumn], sample: Sample) -> Auxiliary:
    """Collinear columns are left out."""
    squares = LeastSquares.of(Design((DesignColumn(), *columns)), sample, y)
    kept = squares.independent(range(len(columns) + 1))
    total = float(Moments(y, sample.weights).squares)
    return Auxiliary(squares.solve(kept).residual_ss, total, len(kept) - 1, sample.n)


def slopes(design: Design) -> list[DesignColumn]:
    return [column for column in design.estimated if column.term]


def inflation_factors(design: Design, sample: Sample, *, centred: bool) -> Floats:
    """For each active column, the constant's meaning nothing if they are centred."""
    shift = products.centres(design, sample) if centred else None
    sums, constant = products.cross_products(design, sample, shift), design.constant
    squares = np.diag(sums)
    if centred and constant is not None:
        squares = squares - sums[constant] ** 2 / sums[constant, constant]
    return np.asarray(np.diag(inverse(sums)) * squares)


def reset(
    residuals: Floats, design: Design, sample: Sample, bases: Sequence[DesignColumn]
) -> tuple[float, int, float]:
    """Ramsey's F for the second to fourth powers of the bases, and its degrees of freedom."""
    whole = (build([base], sample.data, sample.rows, None, {}) for base in bases)
    scales = [(x.mean(), np.ptp(x) or 1) for x in whole]

    def power(j: int, rows: Rows) -> Floats:
        (base, order), x = divmod(j, 3), build([bases[j // 3]], sample.data, rows, None, {})[0]
        x = (x - scales[base][0]) / scales[base][1]
        return np.asarray(x * x * x**order)

    powers = derived(list(map(str, range(3 * len(bases)))), power)
    own = auxiliary(residuals, slopes(design), sample)
    return auxiliary(residuals, [*slopes(design), *powers], sample).f_against(own.residual, own.df)


def set_apart(columns: Sequence[DesignColumn], sample: Sample) -> list[DesignColumn]:
    """Columns that span the same space beside a constant, and whose products are not nearly
    collinear. They are centred, and one that earlier ones all but predict is what they leave of it.
    """
    design = Design((DesignColumn(), *columns))
    shift = products.centres(design, sample)
    sums = products.cross_products(design, sample, shift)
    lower, kept = cholesky(sums)
    weights, pivots = np.eye(len(sums)), lower.diagonal()
    for j in np.flatnonzero(kept & (pivots**2 < _PREDICTED * sums.diagonal())):
        weights[j, :j] = -inverse(sums[:j, :j]) @ sums[:j, j]

    def read(j: int, rows: Rows) -> Floats:
        used = np.flatnonzero(weights[j + 1])
        x = build([design.columns[k] for k in used], sample.data, rows, shift[used], {})
        return np.asarray(weights[j + 1, used] @ x if len(x) > 1 else x[0])

    return derived(list(map(str, range(len(columns)))), read)


def information_matrix_test(
    residuals: Floats, design: Design, sample: Sample
) -> list[tuple[float, int]]:
    """Cameron and Trivedi's parts, as (chi2, df): heteroskedasticity, which is White's test,
    skewness and kurtosis.
    """
    plain = slopes(design)
    if len(plain) ** 2 > 2 * _MOST_PRODUCTS:
        raise CommandError("too many predictors to regress on all their products", 103)
    linear = set_apart(plain, sample)
    pairs = combinations_with_replacement(linear, 2)
    quadratic = [DesignColumn(a.term + b.term, (0, 0)) for a, b in pairs]
    e = residuals / np.sqrt(np.average(residuals**2, weights=sample.weights))
    e2 = e * e
    parts = [(e2 - 1, linear + quadratic), ((e2 - 3) * e, linear), ((e2 - 6) * e2 + 3, [])]
    results = []
    for y, columns in parts:
        fitted = auxiliary(y, columns, sample)
        chi2 = sample.n * (1 - fitted.residual / Moments(y, sample.weights).add(y * y))
        results.append((float(chi2), max(fitted.df, 1)))
    return results
