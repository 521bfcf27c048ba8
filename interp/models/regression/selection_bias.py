"""Heckman's two-step estimates of a linear model whose outcome is seen only in selected rows."""

from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.models.centred import Centred
from interp.models.design import Design
from interp.models.engine.products import centring, cross_products
from interp.models.families.selected import mills
from interp.models.fit import Estimates
from interp.models.postestimation.prediction import linear_predictors
from interp.models.regression.influence import over_rows
from interp.models.regression.panel import covariate, with_outcome
from interp.models.sample import Sample
from interp.stats.algebra import inverse, sandwiched


def two_step(
    design: Design, seen: Sample, y: Floats, probit: Estimates
) -> tuple[Floats, Centred, float, float]:
    """The coefficients of the columns and of Mills' ratio, their variance, rho and sigma.

    `seen` are the selected rows, whose weights count as frequencies. A rho past 1 is held at 1.
    """
    index = linear_predictors(probit.model, probit.b, seen)[0]
    ratio = mills(index)
    delta = ratio * (ratio + index)
    sample = with_outcome(seen, "(mills)", ratio)
    x, size = Design((*design.estimated, covariate("(mills)"))), len(design.estimated) + 1
    shift, turn = centring(x, sample)
    plain = cross_products(x, sample, np.append(shift, 0), y)
    bread = inverse(plain[:size, :size])
    b = turn @ bread @ plain[:size, size]
    residuals = y - over_rows(x, sample, b.dot)
    spread = np.average(residuals**2 + b[-1] ** 2 * delta, weights=seen.weights)
    sigma = max(np.sqrt(spread), abs(b[-1]))
    both = Design((*x.columns, *probit.model.equations[0].design.estimated))
    shifts = np.pad(shift, (0, len(both.columns) - size))
    by_delta = replace(sample, weights=delta * seen.each_weight)
    weighted = cross_products(both, by_delta, shifts)[:size]
    rho, shared = b[-1] / sigma, weighted[:, size:] @ probit.root
    middle = plain[:size, :size] + rho**2 * (shared @ shared.T - weighted[:, :size])
    return b, Centred(turn, sigma**2 * sandwiched(bread, middle)), rho, sigma
