"""Averages of predictions and of their slopes, with gradients for the delta method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from interp.arrays import Bools, Floats, Ints
from interp.models.design import Covariate, Design, DesignColumn, Factor, Held, Part, build
from interp.models.engine import products
from interp.models.engine.patterns import collapsed
from interp.models.model import Model
from interp.models.postestimation.chances import Chances
from interp.models.postestimation.prediction import (
    Expanded,
    Expansion,
    Points,
    Response,
    blocks_of,
)
from interp.models.postestimation.variance import Variance
from interp.models.sample import Block, Sample
from interp.stats.algebra import inverse
from interp.syntax.errors import CommandError

_ESTIMABLE = 1e-5
# Two chances, and as many arrays again on the way to their derivatives.
_MOVED_BY_A_CUT = 4


class Slope(NamedTuple):
    """The derivative with respect to a covariate, or to its logarithm."""

    name: str
    log: bool = False


def parts_of(model: Model) -> dict[str, Part]:
    """The model's variables, in the order of their first use."""
    terms = (term for equation in model.equations for term in equation.design.terms)
    parts: dict[str, Part] = {}
    for part in (part for term in terms for part in term):
        parts.setdefault(part.name, part)
    return parts


def shares(factor: Factor, sample: Sample) -> Floats:
    """The weighted share of the rows at each level."""
    codes = factor.codes(sample.column(factor.name).keys())
    counts = np.bincount(codes, sample.weights, len(factor.levels) + 1)
    return np.asarray(counts[:-1] / sample.total)


def mean_of(part: Part, sample: Sample) -> float | Floats:
    if isinstance(part, Factor):
        return shares(part, sample)
    return float(np.average(sample.floats(part.name), weights=sample.weights))


def at_level(factor: Factor, place: int) -> Floats:
    return np.asarray(np.eye(1, len(factor.levels), place)[0])


def _is_aliased(column: DesignColumn) -> bool:
    """A cell of a factor that the sample could not tell from the others."""
    has_factor = any(isinstance(part, Factor) for part in column.term)
    return has_factor and column.status in ("empty", "omitted")


def _widened(design: Design) -> Design:
    return design.marked((j for j, c in enumerate(design.columns) if _is_aliased(c)), "active")


@dataclass(frozen=True, eq=False)
class Averager:
    """Its results are arrays whose last axis holds a value and then its gradient with respect to
    `b`. So a linear combination of results is a result too.
    """

    fitted: Model
    b: Floats

    @cached_property
    def model(self) -> Model:
        """With the aliased cells active, so that a gradient shows whether it leans on them."""
        designs = {e.design: _widened(e.design) for e in self.fitted.equations}
        equations = (replace(e, design=designs[e.design]) for e in self.fitted.equations)
        return replace(self.fitted, equations=tuple(equations))

    @cached_property
    def _places(self) -> list[Ints]:
        """Where the active columns of each equation are in a result."""
        every = np.arange(1, len(self.b) + 1)
        return [every[place][self.model.active[place]] for place in self.model.slices]

    @cached_property
    def _ambiguous(self) -> dict[str, str]:
        """The variables that cannot be held or varied in one role alone, with their roles."""
        equations = self.fitted.equations
        parts = [part for e in equations for term in e.design.terms for part in term]
        factors = {part.name for part in parts if isinstance(part, Factor)}
        both = {part.name for part in parts if isinstance(part, Covariate)} & factors
        offsets = {e.offset.name: "offset and predictor" for e in equations if e.offset}
        return offsets | dict.fromkeys(both, "factor and continuous predictor")

    def average(
        self,
        response: Response,
        sample: Sample,
        held: Held,
        slopes: Sequence[Slope | None] = (None,),
        *,
        log: bool = False,
        by_row: bool = False,
    ) -> Floats:
        """A (slopes, quantities, 1 + coefficients) array. The slope None is the response itself.

        `by_row` says that the response reads the data, so that no one row can stand for all.
        """
        for name in (*held, *(slope.name for slope in slopes if slope)):
            if name in self._ambiguous:
                message = f"variable {name} may not be present in model as {self._ambiguous[name]}"
                raise CommandError(message, 198)
        layouts, equations = self.model.layouts(held), self.model.equations
        read = [name for name in parts_of(self.model) if name not in held]
        read += [equation.offset.name for equation in equations if equation.offset]
        if not (by_row or read):
            points = Points(self.model, sample.data, slice(0, 1), held, layouts)
            return self._sums(response, points, np.ones(1), slopes, log)
        if not by_row and (patterns := collapsed(sample, read)):
            sample = patterns[0]

        def of_block(block: Block) -> tuple[Floats]:
            points = Points(self.model, sample.data, block.rows, held, layouts)
            size = block.span.stop - block.span.start
            weights = np.ones(size) if sample.weights is None else sample.weights[block.span]
            return (self._sums(response, points, weights, slopes, log),)

        is_sparse = isinstance(response, Chances) and response.is_cumulative and not log
        blocks = blocks_of(layouts, sample, _MOVED_BY_A_CUT if is_sparse else len(layouts))
        total: Floats = products.summed(of_block, blocks)[0]
        return total / sample.total

    def _sums(
        self,
        response: Response,
        points: Points,
        weights: Floats,
        slopes: Sequence[Slope | None],
        log: bool,
    ) -> Floats:
        xb = points.predictors(self.b)
        if isinstance(response, Chances) and not log:
            sums = self._sums_of(response.expanded(xb, points), points, weights, slopes)
            return sums.take(response.places, axis=1)
        return self._sums_of(Expansion(response, xb, points, log=log), points, weights, slopes)

    def _sums_of(
        self, expansion: Expanded, points: Points, weights: Floats, slopes: Sequence[Slope | None]
    ) -> Floats:
        sums = np.zeros((len(slopes), len(expansion.value), len(self.b) + 1))
        for result, slope in zip(sums, slopes, strict=True):
            if slope is None:
                result[:, 0] = expansion.value @ weights
                through = expansion.first
            else:
                through = self._add_slope(result, slope, expansion, points, weights)
            for number, rate in enumerate(through):
                own = points.matrices[number].sums_of_each(rate * weights)
                result[expansion.spans[number], self._places[number]] += own
        return sums

    def _add_slope(
        self, result: Floats, slope: Slope, expansion: Expanded, points: Points, weights: Floats
    ) -> list[Floats]:
        """Adds the slope, and the gradient that comes from the coefficients of its own columns.
        Returns its derivatives with respect to the linear predictors.
        """
        rates: dict[int, Floats] = {}
        for number, equation in enumerate(self.model.equations):
            owners, columns = _differentiated(equation.design, slope)
            if columns:
                x = build(columns, points.data, points.rows, None, points.held)
                places = self._places[number][owners]
                rates[number] = self.b[places - 1] @ x
                own = (expansion.first[number] * weights) @ x.T
                moved = result[expansion.spans[number]]
                np.add.at(moved.T, places, own.T)
                moved[:, 0] += own @ self.b[places - 1]
        return expansion.second(rates) if rates else []

    def estimable(self, results: Floats, sample: Callable[[], Sample]) -> Bools:
        """Which results are the same however the aliased cells' coefficients are chosen.

        `sample` gives the one that the model was fitted to, which only such cells need.
        """
        sound = np.ones(results.shape[:-1], bool)
        pairs = zip(self.fitted.equations, self.model.equations, self._places, strict=True)
        for fitted, widened, places in pairs:
            aliased = ~fitted.design.active[widened.design.active]
            if aliased.any():
                # An ordinal model's cut points do the work of a constant.
                free = _free_directions(widened.design, aliased, sample(), bool(fitted.anchors))
                gradient = results[..., places]
                if fitted.anchors:
                    cuts = np.concatenate([self._places[i] for i in fitted.anchors])
                    level = -results[..., cuts].sum(axis=-1, keepdims=True)
                    gradient = np.concatenate([gradient, level], axis=-1)
                room = np.abs(gradient) @ np.abs(free) + 1e-4 * np.abs(gradient).max(-1)[..., None]
                sound &= (np.abs(gradient @ free) <= _ESTIMABLE * room).all(axis=-1)
        return sound


def _free_directions(design: Design, aliased: Bools, sample: Sample, add_constant: bool) -> Floats:
    """For each aliased column, the change of coefficients that leaves the sample's fit alone."""
    if add_constant:
        design, aliased = Design((*design.columns, DesignColumn())), np.append(aliased, False)
    sums = products.cross_products(design, sample, None)
    free = np.eye(len(sums))[:, aliased]
    free[~aliased] = -inverse(sums[np.ix_(~aliased, ~aliased)]) @ sums[np.ix_(~aliased, aliased)]
    return free


def _differentiated(design: Design, slope: Slope) -> tuple[list[int], list[DesignColumn]]:
    """By the product rule: each column with one use of the covariate taken out, and its owner."""
    owners, columns = [], []
    for j, column in enumerate(design.estimated):
        for i, part in enumerate(column.term):
            if part == Covariate(slope.name):
                term, picks = column.term, column.picks
                rest = DesignColumn(term[:i] + term[i + 1 :], picks[:i] + picks[i + 1 :])
                owners.append(j)
                columns.append(column if slope.log else rest)
    return owners, columns


def covariance(results: Floats, variance: Variance) -> Floats:
    """Of a list of results, by the delta method."""
    return variance.between(results[:, 1:])


def standard_errors(results: Floats, variance: Variance) -> Floats:
    return np.asarray(np.sqrt(variance.of_each(results[..., 1:])))
