"""Fits a model by maximum likelihood."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from interp.arrays import Array, Floats
from interp.models.centred import Centred
from interp.models.engine.constrained import Constrained, pinned
from interp.models.engine.drift import Drift
from interp.models.engine.likelihood import Likelihood
from interp.models.engine.many_cuts import likelihood_of
from interp.models.engine.optimize import Derivatives, Iterate, Optimum, Rule, maximize
from interp.models.engine.sandwich import Sandwich, score_products
from interp.models.model import Model
from interp.models.sample import Sample
from interp.stats.algebra import inverse, sandwiched


def among_zeros(size: int, places: Array, b: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Coefficients and their variance, put in these places."""
    whole_b, whole_variance = np.zeros(size), np.zeros((size, size))
    whole_b[places], whole_variance[np.ix_(places, places)] = b, variance
    return whole_b, whole_variance


@dataclass(frozen=True, eq=False)
class Estimates:
    """A fitted model. It keeps nothing that grows with the rows."""

    model: Model
    b: Floats
    variance: Floats
    n: float
    loglik: float
    log: tuple[Iterate, ...] = ()
    converged: bool = True
    # Of t and F statistics. None where the statistics are z and chi-squared.
    residual_df: float | None = None
    # The variance that the model implies, where `variance` is a sandwich.
    model_based: Floats | None = None
    # The two parts of a `Drift`. The step is near 0 unless some estimates run off to infinity.
    drift: Floats | None = None
    singular: bool = False
    # The linear constraints that the fit was under, as `fit` takes them.
    constraints: Floats | None = None
    centred: Centred | None = None
    # False if the fit saw that no row is completely determined.
    certain: bool = True

    @classmethod
    def of(
        cls, model: Model, b: Floats, centred: Centred, n: float, loglik: float = np.nan
    ) -> "Estimates":
        """From the active coefficients alone."""
        whole = among_zeros(len(model.active), model.active, b, centred.variance)
        return cls(model, *whole, n, loglik, centred=centred)

    def with_variance(self, centred: Centred) -> "Estimates":
        active = self.model.active
        variance = among_zeros(len(active), active, self.b[active], centred.variance)[1]
        return replace(self, variance=variance, centred=centred)

    def mapped(self, model: Model, b: Floats, slopes: Floats) -> "Estimates":
        """In other coefficients, whose derivatives by these are `slopes`."""
        assert self.centred is not None
        centred = self.centred.turned(slopes[np.ix_(model.active, self.model.active)])
        return replace(self, model=model, b=b, model_based=None).with_variance(centred)

    @cached_property
    def root(self) -> Floats:
        """R, whose R R' is the fit's variance of the active coefficients."""
        assert self.centred is not None
        return self.centred.root

    @property
    def errors(self) -> Floats:
        return np.asarray(np.sqrt(self.variance.diagonal()))

    @property
    def rank(self) -> int:
        lost = 0 if self.constraints is None else len(self.constraints)
        return int(self.model.active.sum()) - lost

    @property
    def fixed(self) -> list[int]:
        """The places of the coefficients that constraints fix."""
        return [] if self.constraints is None else list(pinned(self.constraints))


class Start(NamedTuple):
    """Starting values whose derivatives were found on the way to them."""

    b: Floats
    at: Derivatives


def null_start(model: Model, y: Array, weights: Floats | None) -> Floats:
    """Coefficients with every slope 0, and the constants that go with that."""
    b = np.zeros(len(model.active))
    constants = model.family.start(y, weights)
    for equation, place, value in zip(model.equations, model.slices, constants, strict=True):
        b[place][[not column.term for column in equation.design.columns]] = value
    return b


def fit(
    model: Model,
    sample: Sample,
    y: Array,
    rule: Rule,
    *,
    start: Floats | Start | None = None,
    sandwich: Sandwich | None = None,
    expected: bool = False,
    constraints: Floats | None = None,
) -> Estimates:
    """The sample must have no missing values, and the designs no collinear columns.

    `expected` takes the variance from the expected information. To step with it as well, give the
    model `family.expected()`.
    Each of the `constraints` is a row c with c[:-1] @ b + c[-1] = 0.
    """
    likelihood = likelihood_of(model, sample, y)
    start = null_start(model, y, sample.weights) if start is None else start
    b, at = start if isinstance(start, Start) else (start, None)
    theta = likelihood.internal(b)
    if constraints is None:
        optimum, basis = maximize(likelihood, theta, rule, at), None
    else:
        free = Constrained.of(likelihood, constraints)
        optimum, basis = maximize(free, free.nearest(theta), rule), free.basis
        theta = free.theta(optimum.theta)
        optimum = replace(optimum, theta=theta, at=likelihood.derivatives(theta))
    if expected:
        scoring = Likelihood(replace(model, family=model.family.expected()), sample, y)
        information = scoring.derivatives(optimum.theta).information
        optimum = replace(optimum, at=optimum.at._replace(information=information))
    estimates = estimates_at(optimum, likelihood, sandwich, basis)
    return estimates if constraints is None else _under(constraints, estimates)


def estimates_at(
    optimum: Optimum, likelihood: Likelihood, sandwich: Sandwich | None, basis: Floats | None = None
) -> Estimates:
    """`basis` spans the directions that constraints leave free."""

    def free(matrix: Floats) -> Floats:
        return matrix if basis is None else basis.T @ matrix @ basis

    def whole(matrix: Floats) -> Floats:
        return matrix if basis is None else basis @ matrix @ basis.T

    information = free(optimum.at.information)
    inner = bread = inverse(information)
    variance = model_based = likelihood.reported_variance(whole(bread))
    if sandwich:
        scores = likelihood.scores(optimum.theta)
        middle = sandwich.middle(scores, likelihood.sample, likelihood.blocks)
        variance = likelihood.reported_variance(whole(inner := sandwiched(bread, free(middle))))
    b, active = likelihood.reported(optimum.theta), likelihood.model.active
    turn = likelihood.transform if basis is None else likelihood.transform @ basis
    gradient = optimum.at.gradient if basis is None else basis.T @ optimum.at.gradient
    drift, errors = np.zeros(len(b)), np.sqrt(model_based.diagonal().clip(0))
    at = Derivatives(optimum.at.value, gradient, information)
    drift[active], singular = Drift.of(b[active], errors[active], at, bread, turn)
    return Estimates(
        likelihood.model,
        b,
        variance,
        likelihood.sample.n,
        optimum.at.value,
        optimum.log,
        optimum.converged,
        model_based=model_based if sandwich else None,
        drift=drift,
        singular=singular,
        centred=Centred(turn, inner),
        certain=optimum.at.certain,
    )


def _under(constraints: Floats, estimates: Estimates) -> Estimates:
    """With no rounding error left in the coefficients that the constraints fix."""
    b, variance = estimates.b.copy(), estimates.variance.copy()
    for place, value in pinned(constraints).items():
        b[place], variance[place], variance[:, place] = value + 0.0, 0, 0
    return replace(estimates, b=b, variance=variance, constraints=constraints)


def outer_product_variance(estimates: Estimates, sample: Sample, y: Array) -> Centred:
    """The inverse of the sum of the products of each row's scores."""
    likelihood = Likelihood(estimates.model, sample, y)
    theta = likelihood.internal(estimates.b)
    counted = replace(sample, kind="fweight")
    middle = score_products(likelihood.scores(theta), counted, likelihood.blocks, None)
    return Centred(likelihood.transform, inverse(middle))
