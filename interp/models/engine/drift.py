"""How far a fit's estimates would still move: next to nothing, unless they run off to infinity."""

from typing import NamedTuple

import numpy as np

from interp.arrays import Floats
from interp.models.engine.optimize import Derivatives, Optimum

# A coefficient this small beside its standard error is next to 0, or else the likelihood is flat.
_FLAT = 1e-5
# A smaller share of a combination is rounding.
_SLIGHT = 1e-4


class Drift(NamedTuple):
    """`step` is Newton's next. Far enough out that is lost in rounding, and the whole coefficient
    stands in. `singular` says that the information lacks some combination of coefficients.
    """

    step: Floats
    singular: bool

    @classmethod
    def of(cls, b: Floats, errors: Floats, at: Derivatives, bread: Floats, turn: Floats) -> "Drift":
        """`turn` makes `b` of the parameters, and `bread` is the inverse of their information."""
        moves = _lost_directions(at.information, bread)
        lost = (np.abs(turn @ moves) > _SLIGHT * (np.abs(turn) @ np.abs(moves))).any(axis=1)
        step = np.where(lost | (np.abs(b) < _FLAT * errors), b, turn @ (bread @ at.gradient))
        return cls(step, bool(np.count_nonzero(moves) > moves.shape[1]))


def drift_at(optimum: Optimum, bread: Floats, turn: Floats) -> Floats:
    """The step of a fit without constraints, where only a flat likelihood leaves an error of 0."""
    b, errors = turn @ optimum.theta, np.sqrt((turn @ bread * turn).sum(axis=1).clip(0))
    return np.where(errors == 0, b, Drift.of(b, errors, optimum.at, bread, turn).step)


def _lost_directions(information: Floats, bread: Floats) -> Floats:
    """Those that the inverse dropped, as columns. Standard errors leave them out, and so may look
    small.
    """
    lost = np.flatnonzero((bread.diagonal() == 0) & (information.diagonal() > 0))
    moves, lengths = bread @ -information[:, lost], np.sqrt(np.abs(information.diagonal()))
    moves[lost, np.arange(len(lost))] = 1
    return np.where(np.abs(moves) * lengths[:, None] > _SLIGHT * lengths[lost], moves, 0)
