"""A model's likelihood over a sample, summed block by block. No design matrix is built whole."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate

import numpy as np

from interp.arrays import Array, Floats
from interp.models.engine import products
from interp.models.engine.matrices import Layout, Matrix, Pieces, read_all
from interp.models.engine.optimize import Derivatives
from interp.models.engine.ordering import in_runs
from interp.models.engine.patterns import collapsed
from interp.models.engine.sandwich import RowScores
from interp.models.engine.stream import is_small
from interp.models.family import HasResiduals, RowDerivatives
from interp.models.model import Model
from interp.models.sample import Block, Sample

# A row whose outcome has a probability within this of 1 is completely determined.
CERTAIN = 2e-8


class Likelihood:
    """Its parameters, theta, belong to the active columns after centring. `y` has an entry, in
    its last axis, for each row of the sample.
    """

    def __init__(self, model: Model, sample: Sample, y: Array) -> None:
        self.model, self.sample, self.y = model, sample, y
        equations = model.equations
        ends = list(accumulate(len(equation.design.estimated) for equation in equations))
        self.places = list(map(slice, [0, *ends], ends))
        centred = {e.design: e.design.constant is not None or e.anchors for e in equations}
        layouts = {
            design: Layout(design, products.centres(design, sample) if wanted else None)
            for design, wanted in centred.items()
        }
        self.layouts = [layouts[equation.design] for equation in equations]
        self.transform = self._uncentring(ends[-1])
        # Uncentring adds slopes to constants only. These are their rows, and what they gain.
        gains = self.transform - np.eye(ends[-1])
        self._constants = np.flatnonzero(gains.any(axis=1))
        self._gains = gains[self._constants]

    @cached_property
    def blocks(self) -> list[Block]:
        # Equations that share their predictors have a curvature for each pair.
        shared = Counter(layout for layout in self.layouts if layout.size > 1)
        arrays = sum(layout.width + count**2 // 2 for layout, count in shared.items())
        return products.blocks_for(self.sample, arrays + len(self.layouts))

    @property
    def _summed(self) -> "Likelihood":
        # Were it to refer to itself, it would keep the data until Python next looked for cycles.
        return self._quicker or self

    @cached_property
    def _quicker(self) -> "Likelihood | None":
        """The same likelihood over the data's patterns if they are few, or else over its rows
        in a better order.
        """
        equations, sample = self.model.equations, self.sample
        designs = [equation.design for equation in equations]
        if not all(design.is_stored for design in designs):
            return None
        names = [name for design in designs for name in design.read]
        names += [equation.offset.name for equation in equations if equation.offset]
        patterns = collapsed(sample, names, self.y) or in_runs(sample, designs, names, self.y)
        if patterns is None:
            return None
        few = copy(self)
        few.sample, few.y = patterns
        vars(few).pop("blocks", None)
        return few

    def _uncentring(self, size: int) -> Floats:
        """The matrix that takes theta to the coefficients of the columns as they are."""
        transform = np.eye(size)
        equations = self.model.equations
        for number, equation in enumerate(equations):
            shift = self.layouts[number].shift
            for carrier in equation.anchors or (number,):
                constant = equations[carrier].design.constant
                if shift is not None and constant is not None:
                    row = transform[self.places[carrier].start + constant]
                    row[self.places[number]] += shift if equation.anchors else -shift
        return transform

    def reported(self, theta: Floats) -> Floats:
        b = np.zeros(len(self.model.active))
        b[self.model.active] = self.transform @ theta
        return b

    def internal(self, b: Floats) -> Floats:
        theta: Floats = b[self.model.active]
        theta[self._constants] -= self._gains @ theta
        return theta

    def reported_variance(self, variance: Floats) -> Floats:
        variance, active = variance.copy(), self.model.active
        variance[self._constants] += self._gains @ variance
        variance[:, self._constants] += variance @ self._gains.T
        whole = np.zeros((len(active), len(active)))
        whole[np.ix_(active, active)] = variance
        return whole

    def matrices(self, block: Block) -> list[Matrix]:
        """Each equation's centred columns. Equations with one design share one matrix."""
        return read_all(self.layouts, self.sample.data, block.rows)

    def predictors(self, theta: Floats, matrices: list[Matrix], block: Block | None) -> Floats:
        """With the offsets of the block, if one is given."""
        eta = np.empty((len(matrices), matrices[0].dense.shape[1]))
        for number, equation in enumerate(self.model.equations):
            matrices[number].times(theta[self.places[number]], eta[number])
            if equation.offset and block:
                eta[number] += equation.offset.values(self.sample.data, block.rows)
        return eta

    def observed(self, block: Block) -> tuple[Floats, Floats | None]:
        """The block's outcome and weights."""
        y = self.y[..., block.span].astype(np.float64, copy=False)
        return y, self.sample.weights_in(block)

    def derivatives(self, theta: Floats) -> Derivatives:
        return self._without_slopes(theta) or self._summed_derivatives(theta)

    def _summed_derivatives(self, theta: Floats) -> Derivatives:
        source = self._summed

        def of_block(block: Block) -> tuple[float, Floats, Pieces, bool]:
            matrices, weights = source.matrices(block), source.sample.weights_in(block)
            value, gradient, rows = source._sloping(theta, matrices, block)
            curvature = {pair: _times(each, weights) for pair, each in rows.curvature.items()}
            return value, gradient, Pieces.spending(matrices, curvature), _is_certain(rows.value)

        value, gradient, pieces, certain = products.summed(of_block, source.blocks)
        return Derivatives(value, gradient, pieces.assembled(self.layouts), bool(certain))

    def slope(self, theta: Floats) -> tuple[float, Floats]:
        """The value and the gradient, for a caller that asks often: few columns are kept."""
        source = self._summed

        def of_block(number: int) -> tuple[float, Floats]:
            block = source.blocks[number]
            matrices = source._held[number] if source._held else source.matrices(block)
            return source._sloping(theta, matrices, block)[:2]

        value, gradient = products.summed(of_block, range(len(source.blocks)))
        return value, gradient

    @cached_property
    def _held(self) -> list[list[Matrix]]:
        cells = self.sample.size * sum(layout.width for layout in set(self.layouts))
        return list(map(self.matrices, self.blocks)) if is_small(cells) else []

    def _sloping(
        self, theta: Floats, matrices: list[Matrix], block: Block
    ) -> tuple[float, Floats, RowDerivatives]:
        y, weights = self.observed(block)
        rows = self.model.family.derivatives(y, self.predictors(theta, matrices, block))
        scores = zip(matrices, rows.scores, strict=True)
        gradient = np.concatenate([x.sums(_times(score, weights)) for x, score in scores])
        return _total(rows.value, weights), gradient, rows

    def _without_slopes(self, theta: Floats) -> Derivatives | None:
        """Where all rows have one mean, a canonical link gives all one curvature. The information
        is then a multiple of sums that are known already.
        """
        equations, sample, layout = self.model.equations, self.sample, self.layouts[0]
        design, place = equations[0].design, equations[0].design.constant
        if place is None or any(e.offset or e.design is not design for e in equations):
            return None
        each = theta.reshape(len(equations), -1)
        if np.delete(each, place, axis=1).any() or self.y.ndim > 1:
            return None
        if not products.is_large(design, sample) or self._summed.sample.size < sample.size:
            return None
        outcomes = collapsed(sample, [], self.y)
        if not outcomes or sample.least_weight < 0:
            return None
        tally, y = outcomes
        rows = self.model.family.derivatives(y, np.repeat(each[:, [place]], len(y), axis=1))
        curvature = np.zeros((len(each), len(each)))
        for (i, j), values in rows.curvature.items():
            if not np.ptp(values) <= 1e-15 * abs(values[0]):
                return None
            curvature[i, j] = curvature[j, i] = values[0]
        means = y - rows.scores[0]
        if len(each) == 1 and np.ptp(means) <= 1e-15 * np.abs(y).max():
            shift = products.centres_with(design, sample, self.y)
            sums = products.cross_products(design, sample, shift, self.y)[:-1]
            gradient, sums = sums[:, -1] + (shift[-1] - means[0]) * sums[:, place], sums[:, :-1]
        else:
            gradient = self._summed._gradient(y, np.array(rows.scores))
            sums = products.cross_products(design, sample, layout.shift)
        return Derivatives(_total(rows.value, tally.weights), gradient, np.kron(curvature, sums))

    def _gradient(self, outcomes: Floats, scores: Floats) -> Floats:
        """Of equations with one design, given their scores for each of some whole numbers."""
        table = np.zeros((len(scores), int(np.ptp(outcomes)) + 1))
        table[:, (outcomes - outcomes[0]).astype(np.intp)] = scores

        def of_block(block: Block) -> tuple[Floats]:
            (x, *_), (y, weights) = self.matrices(block), self.observed(block)
            own = table.take((y - outcomes[0]).astype(np.intp), axis=1, mode="wrap")
            return (np.concatenate([x.sums(_times(score, weights)) for score in own]),)

        gradient: Floats = products.summed(of_block, self.blocks)[0]
        return gradient

    def along(self, theta: Floats, direction: Floats, steps: Sequence[float]) -> Floats:
        source = self._summed

        def of_block(block: Block) -> tuple[Floats]:
            matrices = source.matrices(block)
            y, weights = source.observed(block)
            eta = source.predictors(theta, matrices, block)
            slope = source.predictors(direction, matrices, None)
            values = (self.model.family.loglik(y, eta + step * slope) for step in steps)
            return (np.array([_total(value, weights) for value in values]),)

        values: Floats = products.summed(of_block, source.blocks)[0]
        return values

    def total(self, b: Floats, work: Callable[[Floats, Floats, Floats | None], Floats]) -> Floats:
        """What `work` makes of each block's outcome, linear predictors and weights, added up.

        A block may hold patterns in place of rows, so the result must be a weighted sum.
        """
        source, theta = self._summed, self.internal(b)

        def of_block(block: Block) -> tuple[Floats]:
            y, weights = source.observed(block)
            return (work(y, source.predictors(theta, source.matrices(block), block), weights),)

        total: Floats = products.summed(of_block, source.blocks)[0]
        return total

    def residual_sums(self, b: Floats, family: HasResiduals) -> Floats:
        """Pearson's statistic and the deviance."""

        def of_block(y: Floats, eta: Floats, weights: Floats | None) -> Floats:
            terms = np.square(family.pearson(y, eta)), family.deviance(y, eta)
            return np.array([_total(each, weights) for each in terms])

        return np.asarray(np.maximum(self.total(b, of_block), 0))

    def scores(self, theta: Floats) -> RowScores:
        def of_block(block: Block) -> tuple[list[Matrix], Sequence[Floats]]:
            matrices = self.matrices(block)
            eta = self.predictors(theta, matrices, block)
            return matrices, self.model.family.derivatives(self.observed(block)[0], eta).scores

        return RowScores(self.layouts, of_block)


def loglik_at(model: Model, sample: Sample, y: Array, b: Floats) -> float:
    """Slopes of 0 are left out, so that a null model needs only a tally of the outcome."""
    slopes = np.array([bool(c.term) for e in model.equations for c in e.design.columns], bool)
    likelihood = Likelihood(model.without(slopes & (b == 0)), sample, y)

    def of_block(y: Floats, eta: Floats, weights: Floats | None) -> Floats:
        return np.array(_total(model.family.loglik(y, eta), weights))

    return float(likelihood.total(b, of_block))


def _is_certain(logliks: Floats) -> bool:
    return bool(logliks.max(initial=-np.inf) > -CERTAIN)


def _times(values: Floats, weights: Floats | None) -> Floats:
    return values if weights is None else values * weights


def _total(values: Floats, weights: Floats | None) -> float:
    return float(_times(values, weights).sum())
