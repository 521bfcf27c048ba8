"""Least squares with errors that follow their own past, or that differ from panel to panel."""

from typing import NamedTuple

import numpy as np

from interp.arrays import Bools, Floats, Ints, Rows
from interp.models.engine.stream import Stream
from interp.stats.algebra import triangular_inverse


class Solved(NamedTuple):
    b: Floats
    # Its R R' is the inverse of the columns' cross-products.
    root: Floats


def least_squares(factor: Floats) -> Solved:
    """Of the last column on the others, which are not collinear, given their `triangle`."""
    root = triangular_inverse(factor[:-1, :-1].T).T
    return Solved(root @ factor[: len(root), -1], root)


def residuals_of(columns: Stream, b: Floats | None = None) -> Floats:
    """Of the last column on the others: by least squares, unless their coefficients are given."""
    return columns.times(np.append(-(least_squares(columns.triangle()).b if b is None else b), 1))


def lagged(columns: Stream, earlier: Ints) -> Stream:
    """In the rows that are `earlier` than each, and 0 where that is -1."""
    return columns.read_by(lambda rows: columns.read(earlier[rows]) * (earlier[rows] >= 0))


def quasi_differenced(columns: Stream, follows: Bools, rho: Floats | float) -> Stream:
    """Prais and Winsten's transformation. `follows` marks the rows one period after the last."""
    own = np.where(follows, 1, np.sqrt(np.maximum(1 - np.square(rho), 0)))
    last = np.where(follows, rho, 0)

    def read(rows: Rows) -> Floats:
        if isinstance(rows, slice) and rows.start:
            both = columns.read(slice(rows.start - 1, rows.stop))
            now, before = both[:, 1:], both[:, :-1]
        else:
            places = np.arange(rows.stop) if isinstance(rows, slice) else rows
            now, before = columns.read(rows), columns.read(places - 1)
        return np.asarray(now * own[rows] - before * last[rows])

    return columns.read_by(read).held()


def autocorrelations(residuals: Floats, follows: Bools, panels: Ints, kind: str) -> Floats:
    """For each panel: by regression on the lag ("regress") or on the lead ("freg"), as a
    correlation ("tscorr"), or from Durbin and Watson's statistic ("dw").
    """
    before = np.roll(residuals, 1)

    def total(values: Floats) -> Floats:
        return np.bincount(panels, values * follows).astype(np.float64)

    squares = np.bincount(panels, residuals**2)
    if kind == "dw":
        return np.asarray(1 - total((residuals - before) ** 2) / squares / 2)
    below = {"regress": total(before**2), "freg": total(residuals**2), "tscorr": squares}
    return np.asarray(total(residuals * before) / below[kind])
