"""The variance of a model's coefficients, and that of their combinations."""

from dataclasses import dataclass

import numpy as np

from interp.arrays import Bools, Floats
from interp.models.fit import Centred, root_of

# The least share of its terms that leaves a variance three digits, and from a root five.
_ROUNDING, _ROOT_ROUNDING = 1e-13, 1e-22
# A root is used once undoing a fit's centring has raised a variance so many times.
_INFLATED = 1e6


@dataclass(frozen=True, eq=False)
class Variance:
    """With a predictor far from zero, the terms of w'Vw all but cancel. The squares of w'R, where
    `root` R has R R' = V, lose only half as many digits.
    """

    matrix: Floats
    root: Floats | None = None

    @classmethod
    def of(cls, matrix: Floats, active: Bools, centred: Centred | None) -> "Variance":
        """With a root if it needs one, and if it is a multiple of what the fit found."""
        if not centred or len(centred[0]) != active.sum():
            return cls(matrix)
        own = matrix[np.ix_(active, active)]
        if not (own.diagonal() > _INFLATED * centred[1].diagonal()).any():
            return cls(matrix)
        root = np.zeros((len(matrix), len(own)))
        root[active] = root_of(centred)
        root *= np.sqrt(own.trace() / np.square(root).sum())
        errors = np.sqrt(matrix.diagonal())
        is_same = (np.abs(root @ root.T - matrix) <= 1e-7 * np.outer(errors, errors)).all()
        return cls(matrix, root if is_same else None)

    def between(self, weights: Floats) -> Floats:
        """The covariances of combinations, with a row of weights for each."""
        if self.root is None:
            return np.asarray(weights @ self.matrix @ weights.T)
        parts = weights @ self.root
        return np.asarray(parts @ parts.T)

    def of_each(self, weights: Floats) -> Floats:
        """Of combinations whose weights are in the last axis."""
        if self.root is None:
            found = np.einsum("...j,...j->...", weights @ self.matrix, weights)
        else:
            found = np.square(weights @ self.root).sum(axis=-1)
        return self.unless_cancelled(found, np.abs(weights) @ np.sqrt(self.matrix.diagonal()))

    def unless_cancelled(self, variances: Floats, terms: Floats) -> Floats:
        """Missing where little more than rounding is left, as with a predictor near 1e14.

        `terms` are the standard errors that there would be if nothing cancelled.
        """
        least = _ROUNDING if self.root is None else _ROOT_ROUNDING
        return np.where(variances < least * np.square(terms), np.nan, variances)
