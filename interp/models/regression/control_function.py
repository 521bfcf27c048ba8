"""Newey's (1987) minimum chi-squared estimator of an index model with endogenous predictors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats
from interp.models.centred import Centred
from interp.models.design import Design, DesignColumn
from interp.models.engine.existence import divergence
from interp.models.engine.optimize import StataRule
from interp.models.engine.products import centring, cross_products
from interp.models.family import Family
from interp.models.fit import Estimates, fit
from interp.models.model import Equation, Model
from interp.models.regression.influence import over_rows
from interp.models.regression.instrumental import TwoStage
from interp.models.regression.specification import with_columns
from interp.stats.algebra import inverse, wald


class MinimumDistance(NamedTuple):
    b: Floats
    variance: Centred
    # The Wald test that the first stages' residuals add nothing, and its degrees of freedom.
    exogeneity: tuple[float, int]
    converged: bool


def newey(family: Family, stages: TwoStage) -> MinimumDistance:
    """For an unweighted sample."""
    sample, x, z = stages.sample, stages.design.estimated, stages.instruments.estimated
    both, size = Design((*z, *x)), len(z)
    # The algebra is on centred columns, which keeps the digits of one that lies far from zero.
    (z_shift, z_turn), (x_shift, x_turn) = (centring(Design(each), sample) for each in (z, x))
    sums = cross_products(both, sample, shift := np.append(z_shift, x_shift))
    bread = inverse(sums[:size, :size])
    reduction = bread @ sums[:size, size:]
    leaving = np.hstack([-reduction.T, np.eye(len(x))])[stages.endogenous]
    residuals = over_rows(both, sample, leaving.dot) - (leaving @ shift)[:, None]
    sample, added = with_columns(sample, list(residuals))

    def fitted(columns: Sequence[DesignColumn]) -> Estimates:
        model = Model(family, (Equation("", Design((*columns, *added))),))
        return fit(model, sample, stages.outcome, StataRule(thorough=True))

    reduced, control = fitted(z), fitted(x)
    gap = (reduced.b[size:] - control.b[: len(x)][stages.endogenous]) @ residuals
    centre = 2 * np.eye(size) - z_turn
    root = centre @ reduced.root[:size]
    weight = inverse(root @ root.T + bread * (gap @ gap) / (len(gap) - size))
    variance = inverse(reduction.T @ weight @ reduction)
    test = wald(control.b[len(x) :], control.variance[len(x) :, len(x) :])
    b = x_turn @ (variance @ (reduction.T @ weight @ (centre @ reduced.b[:size])))
    exists = not divergence(reduced, sample, stages.outcome).runaway.any()
    converged = exists and reduced.converged and control.converged
    return MinimumDistance(b, Centred(x_turn, variance), test, converged)
