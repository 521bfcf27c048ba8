"""Liang and Zeger's generalized estimating equations, with moment estimates of the correlations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats, Ints, ratio
from interp.data.groups import Groups
from interp.models.engine.products import summed
from interp.models.engine.stream import Stream, batches
from interp.models.families import glm
from interp.models.families.binary import Binary
from interp.models.family import HasResiduals
from interp.models.generalized import Generalized
from interp.models.postestimation.prediction import Points, each_row
from interp.models.sample import Block
from interp.stats.algebra import eigen, inverse
from interp.syntax.errors import CommandError

_MOST_PAIRS = 40_000_000
_MOST_ITERATIONS, _SETTLED, _LOST = 200, 1e-10, 1e8


class Working(NamedTuple):
    """Each row's subject and its occasion, from 0."""

    # "independent", "exchangeable", "ar1" or "unstructured".
    kind: str
    subjects: Groups
    occasions: Ints
    # Whether the counts of pairs are lessened by the number of coefficients.
    adjusted: bool


class _Solution(NamedTuple):
    b: Floats
    scale: float
    # A matrix of occasions, or the one correlation of all pairs.
    correlations: Floats | float
    # The variance of b by the model at a scale of 1, and by the sandwich.
    modelled: Floats
    robust: Floats
    converged: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Gee(Generalized):
    """`fitted` is the fit that takes the rows as independent, from which this one starts."""

    working: Working

    @cached_property
    def _batches(self) -> Sequence[Ints]:
        subjects = self.working.subjects
        pairs = np.square(subjects.sizes).sum() + self.occasions**2
        if pairs > _MOST_PAIRS and self.working.kind != "exchangeable":
            raise CommandError("the subjects have too many measurements for a correlation", 909)
        return batches(subjects, int(self.model.active.sum()))

    @cached_property
    def occasions(self) -> int:
        return int(self.working.occasions.max()) + 1

    def _standardized(self, b: Floats) -> tuple[Floats, Floats]:
        """Pearson's residuals, and the slopes of the means in the same units."""
        family, roots = self.model.family, np.sqrt(self.scale_weights)
        assert isinstance(family, glm.Glm | Binary)

        def of_block(points: Points, block: Block) -> Floats:
            y, eta = self.y[..., block.span], points.with_offsets(points.predictors(b))
            information = family.expected().derivatives(y, eta).curvature[0, 0]
            slopes = np.sign(family.link.slope(eta[0])) * np.sqrt(information)
            assert isinstance(family, HasResiduals)
            return np.array([family.pearson(y, eta), slopes])

        residuals, slopes = each_row(self.model, self.sample, of_block) * roots
        return residuals, slopes

    def _alike(self, rows: Ints) -> Ints:
        """The occasions of a batch, or of its first subject if they are the same for all."""
        at = self.working.occasions[rows]
        return at[:1] if (at == at[0]).all() else at

    def _correlations(self, residuals: Floats, lost: int) -> Floats | float:
        size, kind, subjects = self.occasions, self.working.kind, self.working.subjects
        if kind == "independent":
            return 0.0
        squares = residuals @ residuals
        scale = squares / (len(residuals) - lost)
        if kind == "exchangeable":
            products = (np.square(subjects.sums(residuals)).sum() - squares) / 2
            count = subjects.sizes @ (subjects.sizes - 1) / 2
            return float(np.nan_to_num(ratio(products, (count - lost) * scale))) if count else 0.0
        every = self._batches
        sums, counts = np.zeros((2, size, size))
        for rows in every:
            at, own = self._alike(rows), residuals[rows]
            pairs = at[:, :, None], at[:, None]
            np.add.at(sums, pairs, own.T @ own if len(at) == 1 else own[:, :, None] * own[:, None])
            np.add.at(counts, pairs, len(rows) / len(at))
        lags = np.abs(np.arange(size) - np.arange(size)[:, None])
        if kind == "ar1":
            pooled = np.triu(lags == 1)
            sums, counts = sums[pooled].sum(), counts[pooled].sum()
        found = np.nan_to_num(ratio(sums, (counts - lost) * scale))
        return np.asarray(found**lags if kind == "ar1" else np.where(lags, found, 1))

    def _over(self, columns: Floats, correlations: Floats | float, rows: Ints) -> Floats:
        """A batch's columns times the inverse of each subject's correlations."""
        if isinstance(correlations, float):
            share = np.divide(correlations, 1 + (rows.shape[1] - 1) * correlations)
            return np.asarray((columns - share * columns.sum(2)[..., None]) / (1 - correlations))
        at = self._alike(rows)
        precisions = np.linalg.inv(correlations[at[:, :, None], at[:, None]])
        if len(at) == 1:
            return np.asarray(columns @ precisions[0])
        return np.asarray(columns.swapaxes(0, 1) @ precisions).swapaxes(0, 1)

    def _sums(self, x: Stream, b: Floats) -> tuple[Floats, Floats, float, Floats | float, Floats]:
        """The total score, the information, the sum of squares, the correlations, and the products
        of the subjects' scores.
        """
        (residuals, slopes), subjects = self._standardized(b), self.working.subjects
        correlations = self._correlations(residuals, x.count * self.working.adjusted)

        def of_batch(rows: Ints) -> tuple[Floats, Floats, Floats]:
            own = x.read(rows.ravel()).reshape(-1, *rows.shape) * slopes[rows]
            weighted = self._over(own, correlations, rows)
            scores = np.einsum("kbi,bi->kb", weighted, residuals[rows])
            information = weighted.reshape(x.count, -1) @ own.reshape(x.count, -1).T
            return scores.sum(axis=1), information, scores @ scores.T

        if self.working.kind == "independent":
            scores = x.totals(subjects.codes, subjects.count, slopes * residuals)
            score, information, middle = (
                scores.sum(axis=1),
                x.products(slopes**2),
                scores @ scores.T,
            )
        else:
            score, information, middle = summed(of_batch, self._batches)
        return score, information, float(residuals @ residuals), correlations, middle

    @cached_property
    def solution(self) -> _Solution:
        b, active = self.fitted[0].b.copy(), self.model.active
        # Orthonormal columns keep the digits of covariates that lie far from 0.
        x, upper = Stream.of(self.model.equations[0].design, self.sample).orthonormal()
        back, first = np.linalg.inv(upper), np.zeros(0)
        for _ in range(_MOST_ITERATIONS):
            score, information, squares, correlations, middle = self._sums(x, b)
            bread, scale = inverse(information), float(ratio(squares, x.size - x.count))
            step, first = bread @ score, first if first.size else bread.diagonal()
            b[active] += back @ step
            if settled := bool(step @ information @ step <= _SETTLED**2 * scale * x.size):
                break
        # Steps also seem to settle once the estimates have run so far that no information is left.
        settled &= bool(((bread.diagonal() > 0) & (bread.diagonal() < _LOST * first)).all())
        robust = back @ bread @ middle @ bread @ back.T
        return _Solution(b, scale, correlations, back @ bread @ back.T, robust, settled)

    @property
    def correlations(self) -> Floats:
        found = self.solution.correlations
        return np.where(np.eye(self.occasions), 1, found)

    @property
    def is_solved(self) -> bool:
        """Whether it converged, to correlations that are possible."""
        found = self.solution.correlations
        if isinstance(found, float):
            least = min(1 - found, 1 + (self.occasions - 1) * found)
        else:
            least = eigen(found)[0][-1]
        return self.solution.converged and least > 0

    @property
    def b(self) -> Floats:
        return self.solution.b

    @cached_property
    def scale(self) -> float:
        return self.solution.scale if isinstance(self.scaling, str) else self.scaling

    @cached_property
    def variance(self) -> Floats:
        found, active = np.zeros((len(self.b),) * 2), self.model.active
        own = self.solution.robust if self.robust else self.solution.modelled * self.scale
        found[np.ix_(active, active)] = own
        return found

    @cached_property
    def root(self) -> Floats:
        values, vectors = eigen(self.variance)
        return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))
