"""Linear constraints on the coefficients, met by maximizing over the directions left free."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interp.arrays import Floats, Ints
from interp.models.engine.likelihood import Likelihood
from interp.models.engine.optimize import Derivatives
from interp.stats.algebra import independent, inverse


@dataclass(frozen=True, eq=False)
class Subspace:
    """An objective in fewer parameters: the likelihood's are `origin + basis @ free`."""

    likelihood: Likelihood
    origin: Floats
    basis: Floats

    def theta(self, free: Floats) -> Floats:
        return np.asarray(self.origin + self.basis @ free)

    def derivatives(self, theta: Floats) -> Derivatives:
        at, basis = self.likelihood.derivatives(self.theta(theta)), self.basis
        return Derivatives(at.value, at.gradient @ basis, basis.T @ at.information @ basis)

    def along(self, theta: Floats, direction: Floats, steps: Sequence[float]) -> Floats:
        return self.likelihood.along(self.theta(theta), self.basis @ direction, steps)

    def reported(self, theta: Floats) -> Floats:
        return self.likelihood.reported(self.theta(theta))


@dataclass(frozen=True, eq=False)
class Constrained(Subspace):
    """Its parameters are those of the likelihood's that are `free`."""

    free: Ints

    @classmethod
    def of(cls, likelihood: Likelihood, constraints: Floats) -> "Constrained":
        """A constraint is a row c with c[:-1] @ b + c[-1] = 0. The rows must be independent."""
        rows = constraints[:, :-1][:, likelihood.model.active] @ likelihood.transform
        # Constants are given up first: they have no units, and centring has mixed slopes in.
        order = np.argsort(
            [bool(c.term) for e in likelihood.model.equations for c in e.design.estimated],
            kind="stable",
        )
        bound = order[independent(rows[:, order].T @ rows[:, order])]
        free = np.setdiff1d(order, bound)
        origin, basis = np.zeros(len(order)), np.eye(len(order))[:, free]
        origin[bound] = -np.linalg.solve(rows[:, bound], constraints[:, -1])
        basis[bound] = -np.linalg.solve(rows[:, bound], rows[:, free])
        return cls(likelihood, origin, basis, free)

    def nearest(self, theta: Floats) -> Floats:
        """The free parameters whose predictions are most like those of the likelihood's `theta`.

        To give up only the bound ones could move a prediction far enough to overflow.
        """
        own = theta[self.free]
        if np.allclose(gap := theta - self.theta(own), 0):
            return own
        weighted = self.basis.T @ self.likelihood.derivatives(theta).information
        moved = own + inverse(weighted @ self.basis) @ weighted @ gap
        return moved if np.isfinite(moved).all() else own


def pinned(constraints: Floats) -> dict[int, float]:
    """The coefficients that independent constraints leave no freedom, with their values."""
    solver = np.linalg.pinv(constraints[:, :-1])
    places = np.flatnonzero(np.einsum("ij,ji->i", solver, constraints[:, :-1]) > 1 - 1e-10)
    values = -solver[places] @ constraints[:, -1]
    return dict(zip(places.tolist(), np.round(values, 14).tolist(), strict=True))
