"""Predictions as functions of the linear predictors, and their derivatives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from interp import parallel
from interp.arrays import ALL, Floats, Rows
from interp.data.dataset import Dataset
from interp.models.design import Held
from interp.models.engine import products
from interp.models.engine.matrices import Layout, Matrix, Quadratic, read_all
from interp.models.model import Model
from interp.models.postestimation.variance import Variance
from interp.models.sample import Block, Sample

# Balances truncation against rounding in a second difference: both are near 1e-8.
_STEP = 2.0**-12
_MOST_BEND = 4 * _STEP
# Up to this many predictors, every pair's second derivative is found, and serves all slopes.
_FEW_PREDICTORS = 4


@dataclass(frozen=True, eq=False)
class Points:
    """Some rows of the data, with some of the model's variables held at chosen values."""

    model: Model
    data: Dataset
    rows: Rows
    held: Held
    # The model's, for these held values.
    layouts: Sequence[Layout]

    @parallel.cached_property
    def matrices(self) -> list[Matrix]:
        """Each equation's active columns."""
        return read_all(self.layouts, self.data, self.rows)

    def predictors(self, b: Floats) -> Floats:
        """Without the offsets."""
        parts = zip(self.model.equations, self.model.slices, self.matrices, strict=True)
        return np.array([x.times(b[place][e.design.active]) for e, place, x in parts])

    @parallel.cached_property
    def _offsets(self) -> dict[int, Floats]:
        numbered = enumerate(self.model.equations)
        return {i: e.offset.values(self.data, self.rows) for i, e in numbered if e.offset}

    def with_offsets(self, xb: Floats) -> Floats:
        eta = xb.copy() if self._offsets else xb
        for number, values in self._offsets.items():
            eta[number] += values
        return eta


# From the linear predictors without their offsets to a row for each quantity predicted.
Response: TypeAlias = Callable[[Floats, Points], Floats]


def of_predictors(function: Callable[[Floats], Floats], *, offsets: bool = True) -> Response:
    """The response that is a function of the linear predictors alone."""
    return lambda xb, points: np.atleast_2d(function(points.with_offsets(xb) if offsets else xb))


def blocks_of(layouts: Sequence[Layout], sample: Sample, moved: int = 0) -> list[Block]:
    """An equation moves so many quantities: by default, one for each equation."""
    arrays = sum(each.width for each in set(layouts)) + 2 * len(layouts) * (moved or len(layouts))
    return products.blocks_for(sample, arrays)


def each_row(model: Model, sample: Sample, work: Callable[[Points, Block], Floats]) -> Floats:
    """What `work` gives for each block, joined along the last axis."""
    layouts = model.layouts()
    blocks = blocks_of(layouts, sample) or [Block(slice(0, 0), slice(0, 0))]
    parts = parallel.each(
        lambda b: work(Points(model, sample.data, b.rows, {}, layouts), b), blocks
    )
    return np.concatenate(list(parts), axis=-1)


def predicted(model: Model, b: Floats, sample: Sample, response: Response) -> Floats:
    """A (quantities, rows) array."""
    return each_row(model, sample, lambda points, _: response(points.predictors(b), points))


def linear_predictors(model: Model, b: Floats, sample: Sample) -> Floats:
    """With the offsets: an (equations, rows) array."""
    return predicted(model, b, sample, lambda xb, points: points.with_offsets(xb))


def _delta_method(
    model: Model, variance: Variance, used: Sequence[int]
) -> Callable[[Points, Sequence[Floats] | Floats], Floats]:
    """Gives each row's variance of the `used` linear predictors, added up at some rates."""
    layouts = model.layouts()
    places = [np.arange(len(model.active))[own][model.active[own]] for own in model.slices]
    forms = {
        (i, j): Quadratic(layouts[i], variance.matrix[np.ix_(places[i], places[j])], layouts[j])
        for i, j in combinations_with_replacement(used, 2)
        if variance.root is None
    }
    errors = {i: np.sqrt(np.diag(variance.matrix))[places[i][layouts[i].dense]] for i in used}

    def variances(points: Points, rates: Sequence[Floats] | Floats) -> Floats:
        x = points.matrices
        if variance.root is None:
            parts = (
                rates[i] * rates[j] * (1 + (i != j)) * form(x[i], x[j])
                for (i, j), form in forms.items()
            )
        else:
            parts = (
                np.square(sum(rates[i] * x[i].times(column[places[i]]) for i in used))
                for column in variance.root.T
            )
        terms = (abs(rates[i]) * (errors[i] @ np.abs(x[i].dense)) for i in used)
        return variance.unless_cancelled(reduce(np.add, parts), reduce(np.add, terms))

    return variances


def predictor_variances(model: Model, variance: Variance, sample: Sample, signs: Floats) -> Floats:
    """In each row, the variance of the linear predictors added up with these signs."""
    variances = _delta_method(model, variance, np.flatnonzero(signs).tolist())
    return each_row(model, sample, lambda points, _: variances(points, signs))


def with_variances(
    model: Model, b: Floats, variance: Variance, sample: Sample, response: Response
) -> Floats:
    """A response of one quantity in each row, and under it its variance by the delta method."""
    variances = _delta_method(model, variance, range(len(model.equations)))

    def of_block(points: Points, _: Block) -> Floats:
        expansion = Expansion(response, points.predictors(b), points, log=False)
        rates = [rate[0] for rate in expansion.first]
        return np.array([expansion.value[0], variances(points, rates)])

    return each_row(model, sample, of_block)


def _size(values: Floats) -> float:
    """The sum of their sizes. It overwrites them."""
    return float(np.abs(values, out=values).sum())


class _Sides(NamedTuple):
    """A response after some steps of the linear predictors, and after their opposites."""

    steps: Mapping[int, float | Floats]
    # The change in the quantity that the derivative is taken by.
    length: float | Floats
    up: Floats
    down: Floats

    @property
    def slope(self) -> Floats:
        return np.asarray((self.up - self.down) / (2 * self.length))


class Expanded(Protocol):
    """A response's value, and its derivatives with respect to each linear predictor."""

    value: Floats
    first: list[Floats]
    # For each predictor, the quantities that it moves. Its derivatives are of those alone.
    spans: list[slice]

    def second(self, rates: Mapping[int, Floats]) -> list[Floats]:
        """How fast each of `first` changes, while some predictors change at these rates."""


class Expansion:
    """Any response is `Expanded` by central differences. With `log`, its logarithm is."""

    def __init__(self, response: Response, xb: Floats, points: Points, *, log: bool) -> None:
        self._response, self._xb, self._points, self._log = response, xb, points, log
        self._centre = response(xb, points)
        self._twice, self._noise = 2 * self._centre, 1e-14 * _size(self._centre.copy())
        self._sides = [self._probe(number) for number in range(len(xb))]
        self.spans = [ALL] * len(xb)
        self._second: dict[tuple[int, int], Floats] = {}
        first = [sides.slope for sides in self._sides]
        self.value: Floats = np.log(self._centre) if log else self._centre
        self.first: list[Floats] = [slope / self._centre for slope in first] if log else first

    def _moved(self, steps: Mapping[int, float | Floats], sign: int) -> Floats:
        xb = self._xb.copy()
        for number, step in steps.items():
            xb[number] += sign * step
        return self._response(xb, self._points)

    def _probe(self, number: int) -> _Sides:
        """A step that is small beside the response's bend, and the values either side."""
        if any(equation.anchors for equation in self._points.model.equations):
            # Only the distances to the cuts count. The same step for all keeps that exactly so.
            size = 1.0
        else:
            size = float(np.fmax.reduce(np.abs(self._xb[number]), initial=16.0)) / 16
        # A power of two keeps the differences of a linear response exact.
        step = _STEP * 2.0 ** np.floor(np.log2(min(size, 1e300)))
        for _ in range(12):
            up, down = self._moved({number: step}, 1), self._moved({number: step}, -1)
            bend, noise = _size(up + down - self._twice), self._noise
            if bend <= _MOST_BEND * _size(up - down) + noise or not np.isfinite(noise):
                break
            step /= 8
        return _Sides({number: step}, step, up, down)

    def _mixed(self, one: _Sides, other: _Sides) -> Floats:
        """The second derivative, by both."""
        bend = one.up + one.down - self._twice
        if one is not other:
            steps = {**other.steps, **{i: s + other.steps.get(i, 0) for i, s in one.steps.items()}}
            both = self._moved(steps, 1) + self._moved(steps, -1)
            bend = (both - other.up - other.down - bend) / 2
        bend = bend / (one.length * other.length)
        if self._log:
            bend = bend / self._centre - (one.slope / self._centre) * (other.slope / self._centre)
        return np.asarray(bend)

    def _pair(self, i: int, j: int) -> Floats:
        key = (min(i, j), max(i, j))
        if key not in self._second:
            self._second[key] = self._mixed(self._sides[i], self._sides[j])
        return self._second[key]

    def second(self, rates: Mapping[int, Floats]) -> list[Floats]:
        if len(rates) <= _FEW_PREDICTORS:
            return [
                np.asarray(sum(self._pair(i, j) * rate for j, rate in rates.items()))
                for i in range(len(self._sides))
            ]
        # They move together, and none further than its own step.
        haste = np.max([np.abs(rate) / self._sides[j].length for j, rate in rates.items()], axis=0)
        length = 1 / np.where(haste > 0, haste, 1)
        steps = {j: rate * length for j, rate in rates.items()}
        along = _Sides(steps, length, self._moved(steps, 1), self._moved(steps, -1))
        return [self._mixed(sides, along) * (haste > 0) for sides in self._sides]
