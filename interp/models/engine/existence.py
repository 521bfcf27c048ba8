"""Finds estimates that do not exist: those that run off to infinity as the likelihood climbs."""

from dataclasses import dataclass

import numpy as np

from interp.arrays import Array, Bools, Floats
from interp.models.engine import products
from interp.models.engine.likelihood import CERTAIN, Likelihood
from interp.models.engine.stream import Stream
from interp.models.fit import Estimates
from interp.models.sample import Block, Sample

# At a true maximum Newton's next step moves no linear predictor by nearly this much. Under
# separation it moves some by about 1, however long the iterations go on.
_MOVING = 0.03


@dataclass(frozen=True, eq=False)
class Divergence:
    # A mark for each coefficient that has no finite estimate.
    runaway: Bools
    # The rows whose outcome the model takes for certain: those with y = 0, and the others.
    zeros: int
    others: int


def _is_still(likelihood: Likelihood, step: Floats) -> bool:
    """Whether the moves of all rows together are less than one row's would have to be."""
    sample = likelihood.sample
    least = _MOVING**2 * sample.least_weight
    for equation, layout, place in zip(
        likelihood.model.equations, likelihood.layouts, likelihood.places, strict=True
    ):
        sums = products.cross_products(equation.design, sample, layout.shift)
        if not step[place] @ sums @ step[place] < least:
            return False
    return True


def runs_off(drift: Floats, reach: Floats, move: float = np.inf) -> Bools:
    """For each coefficient, given how far its column strays. `move` is how far the whole drift
    takes the predictor, in which the moves of nearly collinear columns cancel.
    """
    return np.asarray((np.abs(drift) * reach > 0.01) & (move > _MOVING))


def runs_off_in(x: Stream, drift: Floats) -> Bools:
    """For the coefficients of these columns."""
    reach = x.ranges()
    move = np.ptp(x.times(drift)) if runs_off(drift, reach).any() else 0
    return runs_off(drift, reach, move)


def divergence(estimates: Estimates, sample: Sample, y: Array, unit: float = 1) -> Divergence:
    """It takes a pass over the data if the fit shows signs of trouble.

    `unit` is the spread of the error, if the predictors are in the outcome's own units.
    """
    model = estimates.model
    likelihood = Likelihood(model, sample, y)
    theta = likelihood.internal(estimates.b)
    drift = np.zeros(len(estimates.b)) if estimates.drift is None else estimates.drift / unit
    step = likelihood.internal(drift)

    def of_block(block: Block) -> tuple[Floats, Floats]:
        matrices = likelihood.matrices(block)
        observed = likelihood.observed(block)[0]
        eta = likelihood.predictors(theta, matrices, block)
        certain = np.flatnonzero(np.abs(model.family.loglik(observed, eta)) < CERTAIN)
        others = np.count_nonzero(np.atleast_2d(observed)[0, certain])
        moving = (np.abs(likelihood.predictors(step, matrices, None)) > _MOVING).any(axis=1)
        reach = np.zeros(len(theta))
        for number in np.flatnonzero(moving):
            reach[likelihood.places[number]] = matrices[number].reach()
        return np.array([len(certain) - others, others]), runs_off(drift[model.active], reach)

    counts, moved = np.zeros(2, int), False
    if estimates.certain or not _is_still(likelihood, step):
        counts, moved = products.summed(of_block, likelihood.blocks)
    # Far enough out the likelihood is flat to the last digit, and no variance is left.
    variance = estimates.variance if estimates.model_based is None else estimates.model_based
    runaway = model.active & (np.diag(variance) <= 0)
    runaway[model.active] |= moved
    runaway |= model.active & (counts.sum() == sample.size)
    runaway[estimates.fixed] = False
    return Divergence(runaway, *counts.tolist())
