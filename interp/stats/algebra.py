"""Linear algebra on symmetric matrices, whatever the scales of their columns."""

from contextlib import suppress

import numpy as np

from interp.arrays import Bools, Floats, ratio

# A column is collinear if the earlier ones leave less than this share of its sum of squares.
# Rounding to a 4-byte float leaves about 1e-15, and x^5 beside x to x^4 about 1e-7.
COLLINEAR = 1e-11
# Sums of many products are off by up to this share of the lengths of their columns.
_ROUNDING = 1e-13
# If every column is left with this share of its sum of squares, that rounding decides nothing.
_CLEAR = 1e-5
# The columns that are worked on one by one, between products of whole matrices.
_PANEL = 64


def cholesky(products: Floats, tolerance: float = COLLINEAR) -> tuple[Floats, Bools]:
    """L with L L' = products, and which columns are not combinations of earlier ones.

    The others have a column of zeros in L.
    """
    size, least = len(products), tolerance * np.diag(products)
    with suppress(np.linalg.LinAlgError):
        lower = np.linalg.cholesky(products)
        if (np.diag(lower) ** 2 > least).all() and (least > 0).all():
            return lower, np.ones(size, bool)
    return _by_panels(products, least)


def _by_panels(rows: Floats, least: Floats) -> tuple[Floats, Bools]:
    """`rows` are cross-products. Below them may come each column's length, as a diagonal matrix.

    The elimination turns those into the lengths of all that it takes from a column. What is left
    of the column carries their rounding, and must be more than that.
    """
    size = len(least)
    lower, kept = np.zeros(rows.shape), np.zeros(size, bool)
    for start in range(0, size, _PANEL):
        stop = min(start + _PANEL, size)
        live = lower[: size + stop]
        panel = (
            rows[start : len(live), start:stop] - live[start:, :start] @ live[start:stop, :start].T
        )
        for j in range(start, stop):
            rest = panel[j - start :, j - start] - live[j:, start:j] @ live[j, start:j]
            if rest[0] > least[j] > 0 and (
                len(rows) == size or rest[0] > _ROUNDING * np.abs(rest[size - j :]).sum() ** 2
            ):
                kept[j] = True
                live[j:, j] = rest / np.sqrt(rest[0])
    return lower[:size], kept


def revealing(products: Floats, tolerance: float = COLLINEAR) -> tuple[Floats, Bools]:
    """As `cholesky`, with more care over which columns are kept."""
    (lower, kept), squares = cholesky(products, tolerance), np.diag(products)
    if (np.diag(lower) ** 2 > _CLEAR * squares)[kept].all():
        return lower, kept
    # The small difference of large columns, such as a year's indicator beside the year and its
    # square, may be left with nothing but their rounding.
    lengths = np.diag(np.sqrt(np.where(squares > 0, squares, 0)))
    return _by_panels(np.vstack([products, lengths]), tolerance * squares)


def independent(products: Floats, tolerance: float = COLLINEAR) -> Bools:
    """Which columns are not combinations of earlier ones, given their cross-products."""
    return revealing(products, tolerance)[1]


def back_substituted(upper: Floats, values: Floats) -> Floats:
    """x with U x = values, for an upper triangular U."""
    if len(upper) <= _PANEL:
        return np.asarray(np.linalg.solve(upper, values))
    half = len(upper) // 2
    last = back_substituted(upper[half:, half:], values[half:])
    first = back_substituted(upper[:half, :half], values[:half] - upper[:half, half:] @ last)
    return np.concatenate([first, last])


def triangular_inverse(lower: Floats) -> Floats:
    if len(lower) <= _PANEL:
        return np.asarray(np.linalg.inv(lower.T).T)
    half, result = len(lower) // 2, np.zeros(lower.shape)
    top = result[:half, :half] = triangular_inverse(lower[:half, :half])
    rest = result[half:, half:] = triangular_inverse(lower[half:, half:])
    result[half:, :half] = -rest @ (lower[half:, :half] @ top)
    return result


def solved(lower: Floats, values: Floats) -> Floats:
    """x with L L' x = values."""
    half = back_substituted(lower[::-1, ::-1].copy(), values[::-1])
    return back_substituted(lower.T, half[::-1])


def inverse(matrix: Floats, tolerance: float = 1e-14) -> Floats:
    """The inverse of a positive semidefinite matrix, with zeros for dependent rows and columns."""
    lower, kept = cholesky(matrix, tolerance)
    root = triangular_inverse(lower if kept.all() else lower[np.ix_(kept, kept)])
    if kept.all():
        return np.asarray(root.T @ root)
    result = np.zeros(matrix.shape)
    result[np.ix_(kept, kept)] = root.T @ root
    return result


def square_root(matrix: Floats) -> Floats:
    """L with L L' = a positive semidefinite matrix. It drops only what rounding has left."""
    return cholesky(matrix, 1e-15)[0]


def sandwiched(bread: Floats, middle: Floats) -> Floats:
    """B M B, for a positive semidefinite B.

    With nearly collinear columns the plain product loses twice the digits that this does, in the
    combinations that joint tests and margins need.
    """
    root = square_root(bread)
    return np.asarray(root @ (root.T @ middle @ root) @ root.T)


def as_correlations(products: Floats) -> Floats:
    """Covariances or cross-products scaled to a unit diagonal. NaN where the diagonal is 0."""
    lengths = np.sqrt(np.diag(products))
    found = np.array(ratio(products, np.outer(lengths, lengths)))
    # The square of a root may be off in its last digit.
    np.fill_diagonal(found, np.sign(found.diagonal()))
    return found


def wald(values: Floats, variance: Floats) -> tuple[float, int]:
    """The chi-squared statistic that the values are all zero, and its degrees of freedom."""
    if len(values) == 1 and variance[0, 0] > 0:
        return float(values[0] ** 2 / variance[0, 0]), 1
    lower, kept = revealing(variance)
    standardized = triangular_inverse(lower[np.ix_(kept, kept)]) @ values[kept]
    # A missing value is not hidden by being left out.
    return float(standardized @ standardized + 0 * values.sum()), int(kept.sum())


def echelon(rows: Floats) -> tuple[Floats, list[int]]:
    """The reduced row echelon form of independent rows, and its leading columns."""
    lengths = np.linalg.norm(rows, axis=0)
    rows = rows * (lengths > COLLINEAR * lengths.max(initial=0))
    leading = np.flatnonzero(independent(rows.T @ rows))[: len(rows)].tolist()
    return np.linalg.pinv(rows[:, leading]) @ rows, leading


def squared_distances(centres: Floats, points: Floats) -> Floats:
    """Each array has a row for each variable. The result has a row for each centre."""
    found = np.zeros((centres.shape[1], points.shape[1]))
    for own, values in zip(centres, points, strict=True):
        found += np.square(values - own[:, None])
    return found


def eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """The values in falling order, and the vectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def without_negative_roots(variance: Floats) -> Floats:
    """The nearest positive semidefinite matrix. Rows of zeros stay so."""
    roots, vectors = np.linalg.eigh(variance)
    if roots.min(initial=0) >= -1e-12 * roots.max(initial=0):
        return variance
    kept = np.diag(variance) != 0
    return np.asarray((vectors * roots.clip(0)) @ vectors.T * np.outer(kept, kept))
