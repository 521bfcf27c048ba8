"""Linear mixed models: the likelihood of the variance parameters, with the slopes profiled out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np

from interp import parallel
from interp.arrays import Floats
from interp.data.groups import Groups
from interp.models.design import Design
from interp.models.engine.matrices import weighted_products
from interp.models.engine.optimize import Derivatives
from interp.models.engine.stream import Stream, add_by_code, block_rows
from interp.models.sample import Sample
from interp.stats.algebra import inverse

_STEP = 0.02
_SCORE_STEP = 1e-4
_NEARLY_ONE = 1 - 1e-15
# As a share of the residual variance.
_NO_VARIANCE = 1e-5


@dataclass(frozen=True, eq=False)
class Level:
    """Random coefficients for each group on the rows of `z`.

    Its parameters are the logarithms of their standard deviations, then if they are `correlated`
    the inverse hyperbolic tangents of their correlations, each given the coefficients before the
    pair. Unlike plain correlations those can take any values, which a singular maximum needs.
    """

    groups: Groups
    z: Floats
    correlated: bool = False

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.z)), 2)) if self.correlated else []

    @property
    def size(self) -> int:
        return len(self.z) + len(self.pairs)

    def root(self, theta: Floats) -> Floats:
        """The Cholesky factor of their covariance."""
        return np.asarray(np.exp(theta[: len(self.z), None]) * self._unit_root(theta))

    def _unit_root(self, theta: Floats) -> Floats:
        root = np.eye(len(self.z))
        for (i, j), value in zip(self.pairs, theta[len(self.z) :], strict=True):
            root[j, i], root[j, j] = root[j, j] * np.tanh(value), root[j, j] / np.cosh(value)
        return root

    def reported(self, theta: Floats) -> Floats:
        """With plain correlations. Those with the first coefficient are so already."""
        root, found = self._unit_root(theta), theta.copy()
        for place, (i, j) in enumerate(self.pairs, len(self.z)):
            found[place] = _stretched(root[i] @ root[j]) if i else theta[place]
        return found

    def internal(self, reported: Floats) -> Floats:
        """The opposite of `reported`."""
        theta = np.append(reported[: len(self.z)], np.zeros(len(self.pairs)))
        for place, (i, j) in enumerate(self.pairs, len(self.z)):
            root = self._unit_root(theta)
            partial = (np.tanh(reported[place]) - root[i, :i] @ root[j, :i]) / root[i, i]
            theta[place] = _stretched(partial / root[j, j]) if i else reported[place]
        return theta


def _stretched(correlation: float) -> float:
    return float(np.arctanh(np.clip(correlation, -_NEARLY_ONE, _NEARLY_ONE)))


class Solved(NamedTuple):
    loglik: float
    b: Floats
    variance: Floats


def _eliminated(sums: Floats, root: Floats) -> tuple[Floats, Floats]:
    """For groups whose effects have this root of their relative covariance: the upper Cholesky
    factor of their equations, and beside it the later columns solved by its transpose. With the
    log of each group's determinant.
    """
    size = len(root)
    rows = np.tensordot(root.T, sums, 1)
    rows[:, :size] = np.einsum("ijg,jk->ikg", rows[:, :size], root) + np.eye(size)[..., None]
    for j, row in enumerate(rows):
        row /= np.sqrt(row[j])
        rows[j + 1 :] -= row[j + 1 : size, None] * row
    return rows, 2 * np.log(np.einsum("iig->ig", rows[:, :size])).sum(axis=0)


class Profile:
    """Each level lies within the one before. The last parameter is the logarithm of the residual
    standard deviation.

    It keeps each group's sums of its `z` times its own and the higher levels' `z`, the columns and
    the outcome, as an (effects, columns, groups) array. Effects are solved out from the lowest up.
    """

    def __init__(
        self, design: Design, sample: Sample, y: Floats, levels: Sequence[Level], *, reml: bool
    ) -> None:
        x, self.turn = Stream.centred(design, sample)
        self.levels, self._reml, self._n, self._x, self._y = levels, reml, len(y), x, y
        # Least squares takes the bulk out of y first, which keeps the digits of the sums.
        self._start = x.regressed(y)[0][0]
        columns = x.beside(y - x.times(self._start))
        self._xx, self._sums = columns.products(), self._by_groups(columns)
        # For each level, its groups' groups at the higher ones, from the nearest.
        self._parents = [
            [above.groups.codes[level.groups.first] for above in levels[:depth][::-1]]
            for depth, level in enumerate(levels)
        ]

    def _by_groups(self, columns: Stream) -> list[Floats]:
        found = []
        for level in self.levels:
            columns, groups = Stream.over(level.z).beside(columns), level.groups
            found.append(np.empty((len(level.z), columns.count, groups.count)))
            for sums, z in zip(found[-1], level.z, strict=True):
                sums[:] = columns.totals(groups.codes, groups.count, z)
        return found

    def parts(self, theta: Floats) -> list[Floats]:
        """Each level's parameters, then the residual's."""
        return np.split(theta, list(accumulate(level.size for level in self.levels)))

    @property
    def null(self) -> Floats:
        """The maximum when no coefficient is random."""
        df = self._n - (len(self._xx) - 1) * self._reml
        parts = [np.full(len(v.z), -np.inf).tolist() + [0.0] * len(v.pairs) for v in self.levels]
        return np.append(np.concatenate(parts), np.log(self._xx[-1, -1] / df) / 2)

    def is_singular(self, theta: Floats) -> bool:
        """Whether some correlated effect has no variance beyond what the others predict."""
        return any(
            (level.root(part).diagonal() ** 2 * np.mean(level.z**2, axis=1)).min()
            < _NO_VARIANCE * np.exp(2 * theta[-1])
            for level, part in zip(self.levels, self.parts(theta), strict=False)
            if level.pairs
        )

    def start(self) -> Floats:
        spread = self.null[-1] - 0.5
        scales = [spread - np.log(np.mean(level.z**2, axis=1)) / 2 for level in self.levels]
        parts = [
            np.append(s, np.zeros(len(v.pairs))) for s, v in zip(scales, self.levels, strict=True)
        ]
        return np.append(np.concatenate(parts), spread)

    def _sweep(
        self, theta: Floats, sums: Sequence[Floats]
    ) -> Iterator[tuple[int, slice, Floats, Floats]]:
        """A level's depth, some of its groups, and what `_eliminated` makes of them."""
        sums, parts = [*(each.copy() for each in sums[:-1]), sums[-1]], self.parts(theta)
        for depth, level in reversed(list(enumerate(self.levels))):
            root, own = level.root(parts[depth]) / np.exp(theta[-1]), sums[depth]
            for some in parallel.stretches(level.groups.count, block_rows(own[..., 0].size)):
                rows, determinants = _eliminated(own[..., some], root)
                for above, parents in zip(sums[:depth][::-1], self._parents[depth], strict=True):
                    later = rows[:, -above.shape[1] :]
                    for j, totals in enumerate(above):
                        add_by_code(totals, parents[some], -(later * later[:, j, None]).sum(axis=0))
                yield depth, some, rows, determinants

    def solve(self, theta: Floats) -> Solved:
        """The coefficients are those of the centred columns, which `turn` undoes."""
        error, left, deviance = np.exp(2 * theta[-1]), self._xx.copy(), 0.0
        for _, _, rows, determinants in self._sweep(theta, self._sums):
            left -= sum(weighted_products(row[-len(left) :], None) for row in rows)
            deviance += determinants.sum()
        unscaled = inverse(left[:-1, :-1])
        b = unscaled @ left[:-1, -1]
        deviance += (left[-1, -1] - b @ left[:-1, -1]) / error
        deviance += (self._n - len(b) * self._reml) * np.log(2 * np.pi * error)
        deviance += np.linalg.slogdet(left[:-1, :-1])[1] if self._reml else 0
        return Solved(float(-deviance / 2), b + self._start, unscaled * error)

    def _predicted(self, theta: Floats, residuals: Floats) -> tuple[list[Floats], list[Floats]]:
        """For each level, its groups' effects and the logs of their determinants."""
        factors = self._by_groups(Stream.over(residuals))
        determinants = [np.empty(level.groups.count) for level in self.levels]
        for depth, some, rows, own in self._sweep(theta, factors):
            factors[depth][..., some], determinants[depth][some] = rows, own
        effects: list[Floats] = []
        for level, part, rows, parents in zip(
            self.levels, self.parts(theta), factors, self._parents, strict=False
        ):
            above = [u.take(codes, axis=1) for u, codes in zip(effects[::-1], parents, strict=True)]
            known = np.vstack([np.zeros((len(rows), rows.shape[2])), *above])
            for j in reversed(range(len(rows))):
                known[j] = (rows[j, -1] - (rows[j, :-1] * known).sum(axis=0)) / rows[j, j]
            effects.append(level.root(part) / np.exp(theta[-1]) @ known[: len(rows)])
        return effects, determinants

    def _residuals(self, theta: Floats) -> Floats:
        return self._y - self._x.times(self.solve(theta).b)

    def effects(self, theta: Floats) -> list[Floats]:
        """For each level, the best linear unbiased predictions of its coefficients in each row."""
        pairs = zip(self.levels, self._predicted(theta, self._residuals(theta))[0], strict=True)
        return [own.take(level.groups.codes, axis=1) for level, own in pairs]

    def pulls(self, theta: Floats, spread: Floats, clusters: Groups) -> Floats:
        """How far each cluster moves the coefficients and `theta`, whose variance is `spread`.

        No group may straddle clusters.
        """
        residuals = self._residuals(theta)

        def at(point: Floats) -> tuple[Floats, Floats]:
            """The residuals times their inverse variance, and each cluster's log likelihood."""
            weighted, deviance = residuals.copy(), 2 * point[-1] * clusters.sizes
            for level, *found in zip(self.levels, *self._predicted(point, residuals), strict=True):
                for effect, z in zip(found[0], level.z, strict=True):
                    weighted -= effect.take(level.groups.codes) * z
                deviance += np.bincount(clusters.codes[level.groups.first], found[1])
            weighted /= np.exp(2 * point[-1])
            return weighted, -(deviance + clusters.sums(residuals * weighted)) / 2

        moves = np.eye(len(theta)) * _SCORE_STEP
        spreads = [(at(theta + m)[1] - at(theta - m)[1]) / (2 * _SCORE_STEP) for m in moves]
        scores = self._x.totals(clusters.codes, clusters.count, at(theta)[0])
        return np.vstack([self.solve(theta).variance @ scores, spread @ spreads])

    def _loglik(self, theta: Floats) -> float:
        try:
            value = self.solve(theta).loglik
        except np.linalg.LinAlgError:
            return -np.inf
        return value if np.isfinite(value) else -np.inf

    def derivatives(self, theta: Floats) -> Derivatives:
        """By differences, extrapolated to a step of 0."""
        value = self._loglik(theta)
        wide, narrow = (_differences(self._loglik, theta, value, h) for h in (_STEP, _STEP / 2))
        gradient, hessian = ((4 * b - a) / 3 for a, b in zip(wide, narrow, strict=True))
        return Derivatives(value, gradient, -hessian)

    def along(self, theta: Floats, direction: Floats, steps: Sequence[float]) -> Floats:
        return np.array([self._loglik(theta + step * direction) for step in steps])

    def reported(self, theta: Floats) -> Floats:
        return self._by_level(Level.reported, theta)

    def internal(self, reported: Floats) -> Floats:
        return self._by_level(Level.internal, reported)

    def _by_level(self, change: Callable[[Level, Floats], Floats], theta: Floats) -> Floats:
        return np.concatenate([*map(change, self.levels, self.parts(theta)), theta[-1:]])


def _differences(
    function: Callable[[Floats], float], at: Floats, value: float, step: float
) -> tuple[Floats, Floats]:
    moves = np.eye(len(at)) * step
    up, down = (np.array([function(at + sign * move) for move in moves]) for sign in (1, -1))
    bends = np.diag(up + down - 2 * value)
    for i, j in combinations(range(len(at)), 2):
        both = function(at + moves[i] + moves[j]) + function(at - moves[i] - moves[j]) - 2 * value
        bends[i, j] = bends[j, i] = (both - bends[i, i] - bends[j, j]) / 2
    return (up - down) / (2 * step), bends / step**2
