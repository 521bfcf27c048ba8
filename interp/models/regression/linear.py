"""Least squares, from the triangular factor of the centred columns and the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from interp import parallel
from interp.arrays import Array, Floats
from interp.models.design import Design
from interp.models.engine import products
from interp.models.engine.matrices import Layout, Matrix, Quadratic
from interp.models.engine.sandwich import RowScores, Sandwich
from interp.models.sample import Block, Sample
from interp.stats import compensated
from interp.stats.algebra import (
    back_substituted,
    independent,
    revealing,
    sandwiched,
    triangular_inverse,
)

# Cross-products lose twice the digits that QR does. Past this condition number, that would show.
_WELL_CONDITIONED = 1e4
# The same limit for a design with coded terms, whose QR would need their indicators: the share of
# its sum of squares that the earlier columns leave of each, unless it is collinear with them.
_WELL_APART = 1e-6
_CLOSE_FIT = 1e-2
_QR_CELLS = 1 << 18
# The growth of rounding errors past which b is refined, and the size up to which that is quick.
_LOSS, _REFINED_CELLS = 1e3, 50_000


def _triangle(matrix: Floats) -> Floats:
    if len(matrix) >= matrix.shape[1] and not (matrix[1:, :1].any() or np.tril(matrix, -1).any()):
        return matrix[: matrix.shape[1]]
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _from_products(design: Design, sample: Sample, shift: Floats, y: Array) -> Floats | None:
    """The triangular factor, if cross-products keep enough of its digits."""
    layout, sums = Layout(design, shift[:-1]), products.cross_products(design, sample, shift, y)
    lower, apart = revealing(sums)
    kept = np.flatnonzero(apart[:-1])
    scale, upper = np.sqrt(np.diag(sums)[kept]), lower.T[np.ix_(kept, kept)]
    if layout.coded:
        sound = (np.diag(upper) > np.sqrt(_WELL_APART) * scale).all()
    else:
        sound = len(kept) and np.linalg.cond(upper / scale) ** 2 < _WELL_CONDITIONED
    if not (sound and np.isfinite(sums).all()):
        return None
    if lower[-1, -1] ** 2 < _CLOSE_FIT * sums[-1, -1]:
        # The little that is left of the outcome has lost digits, so fit its residuals afresh.
        b = np.zeros(layout.size)
        b[kept] = back_substituted(upper, lower[-1, kept])

        def residuals(block: Block, x: Matrix) -> Floats:
            return np.asarray(y[block.span].astype(np.float64) - shift[-1] - x.times(b))

        lower = revealing(products.of_layout(layout, sample, residuals))[0]
        lower[-1] += b @ lower[:-1]
    return lower.T


@dataclass(frozen=True, eq=False)
class Solution:
    """For the columns that were asked for, in that order."""

    b: Floats
    # The inverse of X'WX: the variance of b is this times the residual variance.
    unscaled: Floats
    residual_ss: float
    # The same two for the centred columns, from which residuals and leverage keep their digits.
    centred_b: Floats
    centred_unscaled: Floats
    uncentring: Floats


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """One pass over the data, after which any subset of the active columns can be fitted.

    `factor` is R with R'R = Z'WZ. Z is the active columns, then y, less `shift`.
    """

    design: Design
    factor: Floats
    shift: Floats

    @classmethod
    def of(cls, design: Design, sample: Sample, y: Array) -> "LeastSquares":
        shift = products.centres_with(design, sample, y)

        def columns(block: Block) -> Floats:
            x = design.matrix(sample.data, block.rows, shift=shift)
            z = np.concatenate([x, [y[block.span].astype(np.float64) - shift[-1]]])
            return z if sample.weights is None else z * np.sqrt(sample.weights[block.span])

        if products.is_large(design, sample):
            quick = _from_products(design, sample, shift, y)
            if quick is not None:
                return cls(design, quick, shift)
        blocks = sample.blocks(max(_QR_CELLS // len(shift), 4 * len(shift)))
        factor: Floats = np.zeros((0, len(shift)))
        for part in parallel.each(lambda block: _triangle(columns(block).T), blocks):
            factor = _triangle(np.concatenate([factor, part])) if len(factor) else part
        return cls(design, np.pad(factor, ((0, len(shift) - len(factor)), (0, 0))), shift)

    def without(self, dropped: Sequence[int]) -> "LeastSquares":
        """With some of the active columns, but not the constant, omitted."""
        design = self.design.marked(np.flatnonzero(self.design.active)[list(dropped)], "omitted")
        factor = _triangle(np.delete(self.factor, dropped, axis=1))
        return LeastSquares(design, factor, np.delete(self.shift, dropped))

    def solve(self, chosen: Sequence[int] | None = None) -> Solution:
        """The fit on some of the active columns, which must not be collinear."""
        chosen = list(range(len(self.shift) - 1) if chosen is None else chosen)
        factor, shift, constant = self.factor, self.shift, self.design.constant
        if constant is not None and constant not in chosen:
            # Without the constant, centring would change the model.
            factor, shift = factor + np.outer(factor[:, constant], shift), np.zeros(len(shift))
        size = len(chosen)
        upper = _triangle(factor[:, [*chosen, -1]])
        b = back_substituted(upper[:size, :size], upper[:size, size])
        root = triangular_inverse(upper[:size, :size].T).T
        uncentring, level, plain = np.eye(size), np.zeros(size), root.copy()
        if constant in chosen:
            uncentring[chosen.index(constant)] -= shift[chosen]
            level[chosen.index(constant)] = shift[-1]
            plain[chosen.index(constant)] -= shift[chosen] @ root
        return Solution(
            uncentring @ b + level,
            plain @ plain.T,
            float(upper[size, size] ** 2),
            b,
            root @ root.T,
            uncentring,
        )

    def independent(self, order: Sequence[int]) -> list[int]:
        """Those of the active columns that do not depend on ones earlier in `order`."""
        columns = self.factor[:, list(order)]
        return [j for j, kept in zip(order, independent(columns.T @ columns), strict=True) if kept]

    def refined(self, chosen: Sequence[int], sample: Sample, y: Array) -> Solution:
        """`solve(chosen)`. Where near collinearity has cost b some digits, and the data are few,
        it is corrected with residuals in twice the precision.
        """
        solution, columns = self.solve(chosen), list(chosen)
        inflation = np.diag(solution.centred_unscaled) * (self.factor[:, columns] ** 2).sum(axis=0)
        # The constant loses digits too where it is the small difference of large terms.
        terms = np.abs(solution.uncentring) @ np.abs(solution.centred_b)
        loses = (inflation > _LOSS).any() or (terms > _LOSS * np.abs(solution.b)).any()
        if not loses or sample.size * len(columns) > _REFINED_CELLS:
            return solution
        shift = self.shift * (self.design.constant in chosen)
        matrix = self.design.matrix(sample.data, sample.rows)
        x = [compensated.total(matrix[j], -shift[j]) for j in columns]
        residuals = compensated.total(y.astype(np.float64), -shift[-1])
        for column, b in zip(x, solution.centred_b, strict=True):
            residuals = residuals.plus(column.times(-b))
        residuals = residuals.times(sample.each_weight)
        step = solution.centred_unscaled @ np.array([column.dot(residuals) for column in x])
        refined = solution.centred_b + step
        if (constant := self.design.constant) is not None and constant in chosen:
            place = columns.index(constant)
            weights = np.append(solution.uncentring[place], shift[-1])
            parts = compensated.Pair(np.append(solution.centred_b, 1), np.append(step, 0))
            refined[place] = parts.dot(compensated.Pair(weights, np.zeros(len(weights))))
        # Splitting a number near the largest double overflows.
        return replace(solution, b=refined) if np.isfinite(refined).all() else solution

    def robust_variance(
        self,
        chosen: Sequence[int],
        sample: Sample,
        y: Array,
        sandwich: Sandwich,
        leverage_power: float = 0,
    ) -> Floats:
        """Of the centred b of `solve(chosen)`, with the sandwich's own factor and none for the
        number of columns.

        Each residual is divided by (1 - leverage) ** `leverage_power`: 1/2 for HC2, 1 for HC3.
        """
        solution = self.solve(chosen)
        shift = self.shift * (self.design.constant in chosen)
        layout, b = Layout(self.design, shift[:-1]), np.zeros(len(shift) - 1)
        unscaled = np.zeros((len(b), len(b)))
        b[list(chosen)], unscaled[np.ix_(chosen, chosen)] = (
            solution.centred_b,
            solution.centred_unscaled,
        )
        reach = Quadratic(layout, unscaled, layout)

        def parts(block: Block) -> tuple[list[Matrix], list[Floats]]:
            matrix = layout.read(sample.data, block.rows)
            residuals = y[block.span].astype(np.float64) - shift[-1] - matrix.times(b)
            if leverage_power:
                leverage = reach(matrix, matrix)
                if sample.weights is not None and sample.kind != "fweight":
                    leverage *= sample.weights[block.span]
                # A row that is fitted exactly has no residual to inflate.
                residuals /= np.where(leverage < 1 - 1e-10, 1 - leverage, 1) ** leverage_power
            return [matrix], [residuals]

        blocks = products.blocks_for(sample, layout.width)
        middle = sandwich.middle(RowScores([layout], parts), sample, blocks)[np.ix_(chosen, chosen)]
        return sandwiched(solution.centred_unscaled, middle)

    def sums_of_squares(self) -> Floats:
        """Of each active column, then of y: about its mean if there is a constant, or else 0."""
        factor, constant = self.factor, self.design.constant
        if constant is not None:
            ones = factor[:, constant]
            factor = factor + np.outer(ones, -ones @ factor / (ones @ ones))
        return np.asarray((factor**2).sum(axis=0))
