"""A few rows for each cell of some factors, with the cross-products of all the rows in the cell.

A factorial model has many terms, and each pair of them costs a pass over the rows. Where covariates
or the outcome keep rows from being collapsed, their means and covariances in each cell are all that
cross-products need. Pairs of rows on either side of the means have the same.
"""

from math import prod

import numpy as np

from interp.arrays import Array, Floats
from interp.data.columns import NumberColumn
from interp.data.groups import Groups
from interp.models.design import Design, Factor
from interp.models.engine.origins import covariate_names
from interp.models.engine.patterns import Patterns
from interp.models.sample import Sample

# With few rows or columns, or fewer terms than three crossed factors have, the rows are as quick.
_FEWEST_ROWS, _COLUMNS_PER_MEASURE, _FEWEST_TERMS = 1 << 13, 16, 7
# The covariates and the outcome are held whole.
_MOST_MEASURES = 6
# A stand-in is rounded at the size of its mean, which may be this many times the spread.
_FAR = 1e3


def stand_ins(sample: Sample, design: Design, y: Array | None) -> Patterns | None:
    """A sample and its `y` with the same cross-products. None if that would not be quicker."""
    if sample.size < _FEWEST_ROWS:
        return None
    terms = [term for term in design.terms if len(term) > len(covariate_names(term))]
    if len(terms) < _FEWEST_TERMS or any(covariate_names(term)[1:] for term in design.terms):
        return None
    factors = {p.name: len(p.levels) for term in terms for p in term if isinstance(p, Factor)}
    names = [name for name in design.read if name not in factors]
    size = len(names) + (y is not None)
    if not 0 < size <= min(len(design.estimated) // _COLUMNS_PER_MEASURE, _MOST_MEASURES):
        return None
    most_cells = sample.size // (8 * size)
    if prod(factors.values()) > most_cells:
        return None
    cells = sample.groups(factors)
    totals = cells.sums(sample.weights)
    if cells.count > most_cells or not totals.all():
        return None
    measures = [*map(sample.floats, names), *([] if y is None else [y.astype(np.float64)])]
    means, covariances = _moments(measures, cells, sample.weights, totals)
    spreads = np.sqrt(np.einsum("c,cjj->j", totals / totals.sum(), covariances))
    if not (np.isfinite(spreads).all() and (np.abs(means) <= _FAR * spreads).all()):
        return None
    steps = np.sqrt(size) * _roots(covariances)
    values = means[:, :, None] + np.concatenate([steps, -steps], axis=2)
    columns = values.transpose(1, 0, 2).reshape(size, -1)
    rows = sample.rows_at(cells.first.repeat(2 * size))
    data = sample.data.select(design.read).take(rows)
    own = (data[n].with_column(NumberColumn.of(c)) for n, c in zip(names, columns, strict=False))
    weights = np.repeat(totals / (2 * size), 2 * size)
    few = Sample(data.with_variables(*own), np.ones(data.rows, bool), weights, "fweight")
    return few, columns[-1]


def _moments(
    measures: list[Floats], cells: Groups, weights: Floats | None, totals: Floats
) -> tuple[Floats, Floats]:
    """The means and the covariances, with the cells in the first axis."""

    def mean(values: Floats) -> Floats:
        return cells.sums(values if weights is None else values * weights) / totals

    means = np.empty((cells.count, len(measures)))
    covariances = np.empty((*means.shape, len(measures)))
    for j, values in enumerate(measures):
        # Measured from a member, a cell of equal values keeps them exactly, and has no spread.
        member = values[cells.first]
        means[:, j] = member + mean(values - cells.spread(member))
        measures[j] = values - cells.spread(means[:, j])
        for k in range(j + 1):
            covariances[:, j, k] = covariances[:, k, j] = mean(measures[j] * measures[k])
    return means, covariances


def _roots(covariances: Floats) -> Floats:
    """For each matrix, an R whose R R' it is, however unlike the scales are."""
    spreads = np.sqrt(np.einsum("cjj->cj", covariances))[:, :, None]
    scales = np.where(spreads > 0, spreads, 1)
    roots, vectors = np.linalg.eigh(covariances / scales / scales.transpose(0, 2, 1))
    return np.asarray(spreads * vectors * np.sqrt(roots.clip(0))[:, None, :])
