"""A generalized linear model with a normal intercept for each group, by adaptive quadrature."""

from dataclasses import dataclass

import numpy as np

from interp.arrays import Floats
from interp.data.groups import Groups
from interp.models.engine.matrices import weighted_products
from interp.models.family import Family
from interp.models.grouped.by_groups import ByGroups, Grouped

_ADAPTING_STEPS = 100
# Below this share of the variance of every group's own estimate, the intercepts' is next to none.
_SLIGHT = 1e-7


@dataclass(frozen=True, eq=False)
class _Quadrature:
    """For a batch of groups. `mean` and `spread`, which place their nodes, are changed in place."""

    family: Family
    y: Floats
    groups: Groups
    standard: Floats
    log_weights: Floats
    mean: Floats
    spread: Floats

    @property
    def nodes(self) -> Floats:
        return np.asarray(self.mean + self.standard[:, None] * self.spread)

    def posterior(self, xb: Floats, log_variance: float) -> tuple[float, Floats]:
        """The log likelihood, and the share of each node in each group's."""
        groups, nodes = self.groups, self.nodes
        rows = (self.family.loglik(self.y, (xb + u[groups.codes])[None]) for u in nodes)
        logs = np.array(list(map(groups.sums, rows))) + self.log_weights[:, None]
        logs += (
            np.log(self.spread)
            - (nodes**2 / np.exp(log_variance) + log_variance + np.log(2 * np.pi)) / 2
        )
        totals = np.logaddexp.reduce(logs)
        return float(totals.sum()), np.exp(logs - totals)

    def _centre(self, xb: Floats, log_variance: float) -> None:
        """On each group's mode: from far off, nodes would shrink before they got there."""
        groups, precision, mode = self.groups, np.exp(-log_variance), np.nan_to_num(self.mean)
        for step in range(_ADAPTING_STEPS):
            rows = self.family.derivatives(self.y, (xb + mode[groups.codes])[None])
            bend = groups.sums(rows.curvature[0, 0]) + precision
            move = (groups.sums(rows.scores[0]) - mode * precision) / bend
            # Shorter and shorter leashes keep Newton's steps from going round in circles.
            mode = mode + move.clip(-(0.95**step), 0.95**step)
            if not (np.abs(move) * np.sqrt(bend)).max() > 0.1:
                break
        self.mean[:], self.spread[:] = mode, 1 / np.sqrt(bend)

    def adapt(self, xb: Floats, log_variance: float) -> tuple[float, Floats]:
        """The `posterior`, once the nodes have settled."""
        self._centre(xb, log_variance)
        for _ in range(_ADAPTING_STEPS):
            (value, shares), nodes = self.posterior(xb, log_variance), self.nodes
            mean = (shares * nodes).sum(axis=0)
            # Nodes that are far too wide put all the weight on one, and must shrink by steps.
            spread = np.sqrt((shares * (nodes - mean) ** 2).sum(axis=0)).clip(self.spread / 4)
            moved = (np.abs(mean - self.mean) + np.abs(spread - self.spread)) / spread
            if not moved.max() > 1e-7:
                return value, shares
            self.mean[:], self.spread[:] = mean, spread
        return self.posterior(xb, log_variance)


class RandomIntercept(ByGroups):
    """The last parameter is the logarithm of the intercepts' variance. The nodes follow each
    group's posterior mean and spread, and stay put along a line.
    """

    def __init__(self, family: Family, rows: Grouped, points: int) -> None:
        super().__init__(rows)
        standard, weights = np.polynomial.hermite_e.hermegauss(points)
        self._family, self._rule = family, (standard, np.log(weights) + standard**2 / 2)
        self._mean, self._spread = np.zeros(rows.groups.count), np.ones(rows.groups.count)

    def _quadrature(self, rows: Grouped, some: slice) -> _Quadrature:
        places = self._mean[some], self._spread[some]
        return _Quadrature(self._family, rows.y, rows.groups, *self._rule, *places)

    def effects(self, theta: Floats) -> Floats:
        """Each group's posterior mean."""

        def of_batch(rows: Grouped, some: slice) -> Floats:
            quadrature = self._quadrature(rows, some)
            shares = quadrature.adapt(rows.predictor(theta[:-1]), theta[-1])[1]
            return np.asarray((shares * quadrature.nodes).sum(axis=0))

        return np.concatenate(list(self._each(of_batch)))

    def _values(self, rows: Grouped, some: slice, theta: Floats, ends: Floats) -> list[float]:
        quadrature = self._quadrature(rows, some)
        quadrature.adapt(rows.predictor(theta[:-1]), theta[-1])
        return [quadrature.posterior(rows.predictor(end[:-1]), end[-1])[0] for end in ends]

    def _scored(self, rows: Grouped, some: slice, theta: Floats) -> tuple[float, Floats, Floats]:
        quadrature, xb, groups = (
            self._quadrature(rows, some),
            rows.predictor(theta[:-1]),
            rows.groups,
        )
        (value, shares), variance = quadrature.adapt(xb, theta[-1]), np.exp(theta[-1])
        scores, information = np.zeros((len(theta), groups.count)), np.zeros((len(theta),) * 2)
        curvature = np.zeros(len(xb))
        for u, share in zip(quadrature.nodes, shares, strict=True):
            at = self._family.derivatives(rows.y, (xb + u[groups.codes])[None])
            size = u**2 / variance / 2
            own = np.vstack([rows.totals(at.scores[0]), size - 0.5])
            scores += own * share
            curvature += at.curvature[0, 0] * share[groups.codes]
            information -= weighted_products(own, share)
            information[-1, -1] += share @ size
        information[:-1, :-1] += rows.x.products(curvature)
        information += scores @ scores.T
        bends = groups.sums(curvature)
        if variance * np.maximum(bends, groups.sizes).max() < _SLIGHT:
            # Rounding swamps the sums above, but here the likelihood is linear in the variance.
            pulls = groups.sums(self._family.derivatives(rows.y, xb[None]).scores[0])
            scores[-1] = variance * (pulls**2 - bends) / 2
            information[-1] = information[:, -1] = 0
            information[-1, -1] = -scores[-1].sum()
        return value, scores, information


def averaged(family: Family, index: Floats, variance: Floats, points: int) -> Floats:
    """The family's mean over the distribution of the intercepts."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(points)
    means = [family.mean((index + node * np.sqrt(variance))[None])[0] for node in nodes]
    return np.asarray(np.average(means, axis=0, weights=weights))
