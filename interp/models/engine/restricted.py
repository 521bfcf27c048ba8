"""The maximum of a likelihood under linear restrictions on the coefficients."""

import numpy as np

from interp.arrays import Floats
from interp.models.engine.constrained import Subspace
from interp.models.engine.likelihood import Likelihood
from interp.models.engine.many_cuts import likelihood_of
from interp.models.engine.optimize import Rule, maximize
from interp.models.fit import Estimates, null_start
from interp.stats.algebra import inverse
from interp.syntax.errors import CommandError

# For each standard error. A fit that stops where the likelihood rises by more is at no maximum.
_LEVEL = 1e-2


def restricted(
    likelihood: Likelihood,
    free: Estimates,
    functions: Floats,
    values: Floats,
    rule: Rule,
    near: Floats | None = None,
) -> Floats | None:
    """The best coefficients for which `functions @ b` is `values`, given the unrestricted fit.

    The rows of `functions` must be independent. None if no maximum can be reached. `near` are the
    coefficients at other values, from which it may be easier to reach.
    """
    model = likelihood.model
    variance = free.variance if free.model_based is None else free.model_based
    pull = variance @ functions.T @ inverse(functions @ variance @ functions.T)
    guesses = [free.b, null_start(model, likelihood.y, likelihood.sample.weights)]
    nearby = [] if near is None else [near]
    guesses = [b - pull @ (functions @ b - values) for b in guesses + nearby] + nearby
    # A singular variance does not pull them all the way.
    straight = np.linalg.pinv(functions * model.active)
    guesses = [b - straight @ (functions @ b - values) for b in guesses]
    zeroed = np.asarray(functions.any(axis=0))
    if not values.any() and zeroed.sum() == len(functions) < model.active.sum():
        # Coefficients that are held at 0 need no columns.
        model, functions = model.without(zeroed), functions[:0]
        likelihood = likelihood_of(model, likelihood.sample, likelihood.y)
    starts = list(map(likelihood.internal, guesses))
    heights = np.array([likelihood.along(theta, theta, [0.0])[0] for theta in starts])
    if not np.isfinite(heights).any():
        return None
    # In units of standard errors, so that the scales of the predictors do not matter.
    errors = np.sqrt(np.diag(variance))[model.active]
    # A coefficient that has run off may have none left, and must still be free to move.
    errors[errors == 0] = 1
    rows = functions[:, model.active] @ likelihood.transform
    basis = errors[:, None] * np.linalg.qr((rows * errors).T, mode="complete")[0][:, len(rows) :]
    # A huge error magnifies rounding, by which a coefficient that runs off would move those held.
    basis -= np.linalg.pinv(rows) @ (rows @ basis)
    subspace = Subspace(likelihood, starts[int(np.nanargmax(heights))], basis)
    try:
        optimum = maximize(subspace, np.zeros(basis.shape[1]), rule)
    except CommandError:
        return None
    # A quasi-likelihood has the units of the outcome's square.
    unit = np.sqrt(max(abs(optimum.at.value) / likelihood.sample.n, 1))
    return optimum.log[-1].b if (np.abs(optimum.at.gradient) < _LEVEL * unit).all() else None
