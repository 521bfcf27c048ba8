"""The variance of a model's coefficients, and that of their combinations."""

from dataclasses import dataclass

import numpy as np

from interp.arrays import Bools, Floats
from interp.models.centred import Centred
from interp.stats.algebra import cholesky

# The least share of its terms that leaves a variance four digits, and from a root five.
_ROUNDING, _ROOT_ROUNDING = 1e-12, 1e-22
# A root is used once other coefficients leave one less than this share of its variance.
_DEPENDENT = 1e-6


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
        if not centred or len(centred.turn) != active.sum():
            return cls(matrix)
        own = matrix[np.ix_(active, active)]
        if not own.any() or cholesky(own, _DEPENDENT)[1].all():
            return cls(matrix)
        root = np.zeros((len(matrix), len(centred.inner)))
        root[active] = centred.root
        root *= np.sqrt(own.trace() / np.square(root).sum())
        errors = np.sqrt(matrix.diagonal())
        is_same = (np.abs(root @ root.T - matrix) <= 1e-7 * np.outer(errors, errors)).all()
        return cls(matrix, root if is_same else None)

    def between(self, weights: Floats) -> Floats:
        """The covariances of combinations, with a row of weights for each. They are 0 for one
        that has only rounding left, which is then not tested.
        """
        if self.root is None:
            found = weights @ self.matrix @ weights.T
        else:
            parts = weights @ self.root
            found = parts @ parts.T
        lost = found.diagonal() < self._rounding(self._terms(weights))
        found[lost] = found[:, lost] = 0
        return np.asarray(found)

    def of_each(self, weights: Floats) -> Floats:
        """Of combinations whose weights are in the last axis."""
        if self.root is None:
            found = np.einsum("...j,...j->...", weights @ self.matrix, weights)
        else:
            found = np.square(weights @ self.root).sum(axis=-1)
        return self.unless_cancelled(found, self._terms(weights))

    def unless_cancelled(self, variances: Floats, terms: Floats) -> Floats:
        """Missing where little more than rounding is left, as with a predictor near 1e14.

        `terms` are the standard errors that there would be if nothing cancelled.
        """
        return np.where(variances < self._rounding(terms), np.nan, variances)

    def _rounding(self, terms: Floats) -> Floats:
        return (_ROUNDING if self.root is None else _ROOT_ROUNDING) * np.square(terms)

    def _terms(self, weights: Floats) -> Floats:
        return np.asarray(np.abs(weights) @ np.sqrt(self.matrix.diagonal()))
