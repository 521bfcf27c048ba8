"""The conditional logit: the likelihood of which rows of a group are cases, given how many are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interp import parallel
from interp.arrays import Array, Floats, Ints
from interp.data.groups import Groups
from interp.models.engine.likelihood import Likelihood
from interp.models.engine.optimize import Derivatives
from interp.models.engine.sandwich import RowScores
from interp.models.engine.stream import batches
from interp.models.families.binary import Logit
from interp.models.families.links import LOGIT
from interp.models.model import Model
from interp.models.sample import Sample


class ConditionalLogit(Logit):
    """Its `mean` is the probability of a case in a group whose own effect is 0."""


@dataclass(frozen=True, eq=False)
class _Draws:
    """Groups of one size, as independent draws that are then held to their number of cases.

    `p` is a (size, groups) array. `rest[t, j]` is the chance that the rows from t on bring j cases
    so far up to the group's number.
    """

    p: Floats
    rest: Floats
    loglik: Floats

    @classmethod
    def of(cls, eta: Floats, y: Array) -> "_Draws":
        size, count = eta.shape
        cases, groups = y.sum(axis=0, dtype=np.intp), np.arange(count)
        # Any constant added to a group cancels. One that makes its number of cases likely keeps
        # the chances from underflowing.
        ranked = -np.sort(-eta, axis=0)
        eta = eta - (ranked[cases - 1, groups] + ranked[cases, groups]) / 2
        for _ in range(8 * (size > 200)):
            eta += np.clip((cases - LOGIT.mean(eta).sum(0)) / (LOGIT.slope(eta).sum(0) + 1), -2, 2)
        p = LOGIT.mean(eta)
        rest = np.zeros((size + 1, cases.max() + 2, count))
        rest[size, cases, groups] = 1
        for t in reversed(range(size)):
            rest[t, :-1] = (1 - p[t]) * rest[t + 1, :-1] + p[t] * rest[t + 1, 1:]
        return cls(p, rest, Logit().loglik(y, eta[None]).sum(axis=0) - np.log(rest[0, 0]))

    def moments(self, x: Floats) -> tuple[Floats, Floats]:
        """Each row's chance of being a case, and the sum of x over the cases before it, times
        whether it is one, in expectation. `x` is a (columns, size, groups) array.
        """
        size, count = self.p.shape
        if len(x) > 2 * size:
            # It is linear in x, so the group's own rows can stand in for so many columns.
            chances, pairs = self.moments(np.eye(size)[..., None].repeat(count, axis=2))
            return chances, (x.transpose(2, 0, 1) @ pairs.transpose(2, 0, 1)).transpose(1, 2, 0)
        chances, earlier = np.empty(self.p.shape), np.empty(x.shape)
        reached = np.zeros(self.rest.shape[1:])[:-1]
        reached[0] = 1 / self.rest[0, 0]
        sums = np.zeros((len(x), *reached.shape))
        for t, p in enumerate(self.p):
            ahead = p * self.rest[t + 1, 1:]
            chances[t], earlier[:, t] = (reached * ahead).sum(axis=0), (sums * ahead).sum(axis=1)
            taken = p * (sums[:, :-1] + x[:, t, None] * reached[:-1])
            sums *= 1 - p
            sums[:, 1:] += taken
            reached[1:], reached[0] = (1 - p) * reached[1:] + p * reached[:-1], (1 - p) * reached[0]
        return chances, earlier


class ConditionalLikelihood(Likelihood):
    """Every group must have a case and a control, and one weight for all its rows."""

    def __init__(self, model: Model, sample: Sample, y: Array, groups: Groups) -> None:
        super().__init__(model, sample, y)
        self._rows = np.flatnonzero(sample.mask)
        self._residuals = np.empty(sample.size)
        self._batches = [rows.T.copy() for rows in batches(groups, len(self.transform))]

    def _columns(self, places: Ints) -> tuple[Floats, Floats | float, Floats]:
        """The columns less their group means, the offset, and each group's weight."""
        equation, rows, data = self.model.equations[0], self._rows[places.ravel()], self.sample.data
        x = equation.design.matrix(data, rows).reshape(-1, *places.shape)
        x -= x.mean(axis=1, keepdims=True)
        offset = equation.offset.values(data, rows).reshape(places.shape) if equation.offset else 0
        weights = self.sample.weights
        return x, offset, np.ones(places.shape[1]) if weights is None else weights[places[0]]

    def derivatives(self, theta: Floats) -> Derivatives:
        def of_batch(places: Ints) -> tuple[float, Floats, Floats]:
            x, offset, weights = self._columns(places)
            y = self.y[places]
            draws = _Draws.of(np.tensordot(theta, x, 1) + offset, y)
            chances, earlier = draws.moments(x)
            self._residuals[places] = y - chances
            flat, mean = (x * weights).reshape(len(x), y.size), (x * chances).sum(axis=1)
            half = flat @ (earlier + x * chances / 2).reshape(flat.shape).T
            information = half + half.T - (mean * weights) @ mean.T
            return float(draws.loglik @ weights), flat @ (y - chances).ravel(), information

        value, gradient, information = zip(*parallel.each(of_batch, self._batches), strict=True)
        return Derivatives(sum(value), np.sum(gradient, axis=0), np.sum(information, axis=0))

    def along(self, theta: Floats, direction: Floats, steps: Sequence[float]) -> Floats:
        def of_batch(places: Ints) -> list[float]:
            x, offset, weights = self._columns(places)
            etas = (np.tensordot(theta + step * direction, x, 1) + offset for step in steps)
            return [float(_Draws.of(eta, self.y[places]).loglik @ weights) for eta in etas]

        return np.asarray(np.sum(list(parallel.each(of_batch, self._batches)), axis=0))

    def scores(self, theta: Floats) -> RowScores:
        """At the last `derivatives`. Only their totals over whole groups mean anything."""
        return RowScores(self.layouts, lambda b: (self.matrices(b), [self._residuals[b.span]]))

    def reach(self) -> Floats:
        """How far each column strays from its group's mean."""
        spreads = [np.abs(self._columns(places)[0]).max(axis=(1, 2)) for places in self._batches]
        return np.asarray(np.max(spreads, axis=0))
