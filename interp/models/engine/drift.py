"""How far a fit's estimates would still move: next to nothing, unless they run off to infinity."""

import numpy as np

from interp.arrays import Bools, Floats
from interp.models.engine.optimize import Optimum

# A coefficient this small beside its standard error is next to 0, or else the likelihood is flat.
_FLAT = 1e-4


def drift_of(
    b: Floats, errors: Floats, gradient: Floats, information: Floats, bread: Floats, turn: Floats
) -> Floats:
    """Newton's next step. Far enough out that is lost in rounding, and the whole coefficient
    stands in. `turn` makes `b` of the parameters, whose `information` has the inverse `bread`.
    """
    is_loose = (np.abs(b) < _FLAT * errors) | _along_lost(information, bread, turn)
    return np.where(is_loose, b, turn @ (bread @ gradient))


def drift_at(optimum: Optimum, bread: Floats, turn: Floats) -> Floats:
    """For a fit without constraints, where only a flat likelihood leaves an error of 0."""
    b, errors = turn @ optimum.theta, np.sqrt((turn @ bread * turn).sum(axis=1).clip(0))
    drift = drift_of(b, errors, optimum.at.gradient, optimum.at.information, bread, turn)
    return np.where(errors == 0, b, drift)


def _along_lost(information: Floats, bread: Floats, turn: Floats) -> Bools:
    """Which coefficients change along the directions that the inverse dropped. Their standard
    errors leave those directions out, and so may look small.
    """
    lengths = np.sqrt(np.abs(information.diagonal()))
    lost = np.flatnonzero((bread.diagonal() == 0) & (information.diagonal() > 0))
    moves = -bread @ information[:, lost]
    moves[lost, np.arange(len(lost))] = 1
    # Only parts that cancel much of the lost parameter's own count.
    moves *= np.abs(moves) * lengths[:, None] > _FLAT * lengths[lost]
    return np.asarray((np.abs(turn @ moves) > _FLAT * (np.abs(turn) @ np.abs(moves))).any(axis=1))
