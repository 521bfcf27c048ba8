"""Two-stage least squares, and the tests of its instruments."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from interp.arrays import Array, Floats
from interp.models.centred import Centred
from interp.models.design import Design
from interp.models.engine import products
from interp.models.engine.matrices import Layout, Matrix
from interp.models.engine.sandwich import RowScores, Sandwich, score_products
from interp.models.regression.linear import LeastSquares
from interp.models.sample import Block, Sample
from interp.parallel import cached_property
from interp.stats.algebra import (
    cholesky,
    independent,
    inverse,
    sandwiched,
    triangular_inverse,
    wald,
)


@dataclass(frozen=True, eq=False)
class TwoStage:
    """`design` is the model's. `instruments` has its exogenous columns and the excluded ones.

    No column is held as its values. It is a row of weights on the instruments, the endogenous
    columns and the outcome, all centred if there is a constant, and a matrix is several such rows.
    """

    design: Design
    instruments: Design
    sample: Sample
    outcome: Array

    @cached_property
    def _squares(self) -> LeastSquares:
        columns = (*self.instruments.estimated, *compress(self.design.estimated, self.endogenous))
        return LeastSquares.of(Design(columns), self.sample, self.outcome)

    def _weights(self, design: Design) -> Floats:
        columns = self._squares.design.columns
        return np.eye(len(columns) + 1)[list(map(columns.index, design.estimated))]

    @cached_property
    def x(self) -> Floats:
        return self._weights(self.design)

    @cached_property
    def z(self) -> Floats:
        return self._weights(self.instruments)

    @cached_property
    def constant(self) -> Floats:
        """A matrix of that one column, or of none."""
        return self.x[[not column.term for column in self.design.estimated]]

    @cached_property
    def y(self) -> Floats:
        """Less its mean, if there is a constant."""
        return self.left(np.eye(self.x.shape[1])[-1], self.constant)

    @cached_property
    def endogenous(self) -> Array:
        """Marks among the model's active columns."""
        return np.array([c not in self.instruments.estimated for c in self.design.estimated])

    @cached_property
    def excluded(self) -> Array:
        """Marks among the active instruments."""
        return np.array([c not in self.design.estimated for c in self.instruments.estimated])

    def cross(self, first: Floats, second: Floats) -> Floats:
        factor = self._squares.factor
        return np.asarray(first @ factor.T @ (factor @ second.T))

    def fitted(self, values: Floats, on: Floats) -> Floats:
        """By least squares."""
        return np.asarray(self.cross(values, on) @ inverse(self.cross(on, on)) @ on)

    def left(self, values: Floats, on: Floats) -> Floats:
        """The residuals of least squares."""
        return values - self.fitted(values, on)

    @cached_property
    def projected(self) -> Floats:
        """The model's columns as the instruments predict them."""
        return np.where(self.endogenous[:, None], self.fitted(self.x, self.z), self.x)

    @property
    def _orthogonal(self) -> Floats:
        """The columns that the residuals are made orthogonal to."""
        return self.projected

    @property
    def _scored(self) -> Floats:
        """The columns that the residuals multiply in a robust variance."""
        return self._orthogonal

    @property
    def identified(self) -> bool:
        return bool(independent(self.cross(self.projected, self.projected)).all())

    @cached_property
    def _bread(self) -> Floats:
        return inverse(self.cross(self._orthogonal, self.x))

    @cached_property
    def _centred_b(self) -> Floats:
        return np.asarray(self._bread @ self.cross(self._orthogonal, self.y))

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray(self.y - self._centred_b @ self.x)

    def squares(self, values: Floats) -> np.float64:
        return np.float64(self.cross(values, values))

    def middle(self, columns: Floats, errors: Floats, sandwich: Sandwich) -> Floats:
        """Of the columns times the errors, without a small-sample factor. It takes one pass.

        Only the errors may have a weight on the outcome.
        """
        sample, shift = self.sample, self._squares.shift
        layout = Layout(self._squares.design, shift[:-1])

        def parts(block: Block) -> tuple[list[Matrix], list[Floats]]:
            x, y = layout.read(sample.data, block.rows), self.outcome[block.span].astype(np.float64)
            return [x], [x.times(errors[:-1]) + errors[-1] * (y - shift[-1])]

        blocks = products.blocks_for(sample, layout.width)
        sums = score_products(RowScores([layout], parts), sample, blocks, sandwich.clusters)
        return np.asarray(columns[:, :-1] @ sums @ columns[:, :-1].T)

    @property
    def _plain_variance(self) -> Floats:
        return self._bread * self.squares(self.residuals) / self.sample.total

    def estimates(self, sandwich: Sandwich | None) -> tuple[Floats, Centred]:
        """Of the active columns, with their large-sample variance."""
        variance, shift = self._plain_variance, self._squares.shift
        if sandwich:
            middle = self.middle(self._scored, self.residuals, sandwich)
            variance = sandwiched(self._bread, middle)
        uncentring, level = np.eye(len(variance)), np.zeros(len(variance))
        if (constant := self.design.constant) is not None:
            uncentring[constant] -= self.x @ shift
            level[constant] = shift[-1] - self.x[constant] @ self.y
        return uncentring @ self._centred_b + level, Centred(uncentring, variance)

    def added(
        self, y: Floats, base: Floats, more: Floats, sandwich: Sandwich | None
    ) -> tuple[float, float, float]:
        """The F, and its degrees of freedom, of adding columns to a regression."""
        y, more = self.left(y, base), self.left(more, base)
        bread, residuals = inverse(self.cross(more, more)), self.left(y, more)
        n, df = self.sample.n, self.sample.n - len(base) - len(more)
        variance = bread * self.squares(residuals) / df
        if sandwich:
            units = sandwich.units(self.sample)
            factor = units / np.float64(units - 1) * (n - 1) / df
            variance = sandwiched(bread, self.middle(more, residuals, sandwich)) * factor
            df = units - 1 if sandwich.clusters else df
        statistic, rank = wald(bread @ self.cross(more, y), variance)
        return statistic / len(more) if rank == len(more) else np.nan, len(more), df

    def score_test(self, columns: Floats, errors: Floats, sandwich: Sandwich) -> float:
        """The robust chi-squared that the columns times the errors have mean 0."""
        return wald(self.cross(columns, errors), self.middle(columns, errors, sandwich))[0]

    @cached_property
    def first_stage_residuals(self) -> Floats:
        return np.asarray((self.x - self.projected)[self.endogenous])

    def minimum_eigenvalue(self) -> float:
        """Cragg and Donald's statistic."""
        endogenous, residuals = self.x[self.endogenous], self.first_stage_residuals
        error = self.cross(residuals, residuals)
        partial = self.left(endogenous, self.z[~self.excluded])
        roots = np.linalg.eigvals(inverse(error) @ (self.cross(partial, partial) - error))
        return float(roots.real.min() * (self.sample.n - len(self.z)) / self.excluded.sum())


@dataclass(frozen=True, eq=False)
class TwoStep(TwoStage):
    """Efficient GMM under heteroskedasticity, with weights from the two-stage residuals."""

    sandwich: Sandwich = field(default_factory=Sandwich)

    @property
    def _plain_variance(self) -> Floats:
        """The one that the weights imply."""
        return self._bread

    @cached_property
    def _weighted(self) -> Floats:
        """Combinations of the instruments whose moments the weights treat alike."""
        residuals = TwoStage(self.design, self.instruments, self.sample, self.outcome).residuals
        lower, kept = cholesky(self.middle(self.z, residuals, self.sandwich), 1e-14)
        return np.asarray(triangular_inverse(lower[np.ix_(kept, kept)]) @ self.z[kept])

    @cached_property
    def _orthogonal(self) -> Floats:
        return np.asarray(self.cross(self.x, self._weighted) @ self._weighted)

    @property
    def hansen(self) -> float:
        moments = self.cross(self._weighted, self.residuals)
        return float(moments @ moments)


@dataclass(frozen=True, eq=False)
class LimitedInformation(TwoStage):
    """Limited-information maximum likelihood."""

    @cached_property
    def kappa(self) -> float:
        outcomes = np.vstack([self.y, self.x[self.endogenous]])
        within, beyond = (self.left(outcomes, on) for on in (self.z[~self.excluded], self.z))
        ratio = inverse(self.cross(within, within)) @ self.cross(beyond, beyond)
        return float(1 / np.linalg.eigvals(ratio).real.max())

    @property
    def _scored(self) -> Floats:
        return self.projected

    @property
    def _orthogonal(self) -> Floats:
        return np.asarray(self.x - self.kappa * (self.x - self.projected))
