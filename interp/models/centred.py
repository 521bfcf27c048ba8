"""A variance in the form that keeps its digits when a predictor lies far from zero."""

from typing import NamedTuple

import numpy as np

from interp.arrays import Floats
from interp.stats.algebra import square_root


class Centred(NamedTuple):
    """`inner` is the variance of the parameters that a fit worked in, as those of centred columns.
    `turn` makes the active coefficients of them.
    """

    turn: Floats
    inner: Floats

    @property
    def variance(self) -> Floats:
        return np.asarray(self.turn @ self.inner @ self.turn.T)

    @property
    def root(self) -> Floats:
        """R, whose R R' is the variance. x'Vx loses twice the digits that the squares of R'x do."""
        return np.asarray(self.turn @ square_root(self.inner))

    def scaled(self, factor: float | np.float64) -> "Centred":
        return Centred(self.turn, self.inner * factor)

    def turned(self, matrix: Floats) -> "Centred":
        """Of these combinations of the coefficients."""
        return Centred(matrix @ self.turn, self.inner)

    def beside(self, other: "Centred") -> "Centred":
        """Of these coefficients and then the other's, which are independent of them."""
        return Centred(*map(_block_diagonal, self, other))


def _block_diagonal(first: Floats, second: Floats) -> Floats:
    """scipy's takes longer to import than a small fit does to run."""
    found = np.pad(first, [(0, more) for more in second.shape])
    found[len(first) :, first.shape[1] :] = second
    return found
