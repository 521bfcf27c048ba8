"""Columns that are read a block of rows, or a batch of whole groups, at a time.

This is how a model whose rows are not independent gets at its design. The others use `Layout`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from interp import deferred, parallel, radix
from interp.arrays import Array, Floats, Ints, Rows, frozen, starts_of
from interp.data.groups import Groups, factorize
from interp.models.design import Covariate, Design
from interp.models.engine import products
from interp.models.engine.matrices import Layout, Matrix, Pieces, weighted_products
from interp.models.engine.sandwich import Sandwich
from interp.models.sample import Sample
from interp.stats.algebra import triangular_inverse

Result = TypeVar("Result")

_BLOCK_CELLS, _FEWEST_ROWS = 1 << 18, 2048
# Columns with no more values than this are kept, and not read again for each pass.
_HELD_CELLS = 1 << 20
# Up to this many codes, a product with their indicators is quicker than a tally.
_FEW_CODES = 12


def block_rows(columns: int) -> int:
    return min(max(_BLOCK_CELLS // max(columns, 1), _FEWEST_ROWS), parallel.BLOCK_ROWS)


class Stream:
    """`read` gives the `count` columns in some of the `size` rows, as a (columns, rows) array
    that must not be changed. It takes a slice or row numbers. `hidden` more columns are read on
    the way to them.
    """

    def __init__(
        self, read: Callable[[Rows], Floats], count: int, size: int, hidden: int = 0
    ) -> None:
        self.read, self.count, self.size, self.hidden = read, count, size, hidden

    @classmethod
    def of(cls, design: Design, sample: Sample, shift: Floats | None = None) -> "Stream":
        """The active columns, less `shift`, in the sample's own rows."""

        def read(rows: Rows) -> Floats:
            return design.matrix(sample.data, sample.rows_at(rows), shift=shift)

        plain = cls(read, len(design.estimated), sample.size)
        if is_small(plain.count * plain.size) or not (layout := Layout(design, shift)).coded:
            return plain.held()
        return _Coded(plain, layout, lambda rows: layout.read(sample.data, sample.rows_at(rows)))

    @classmethod
    def named(cls, names: Iterable[str], sample: Sample, *, constant: bool = False) -> "Stream":
        """Of numeric variables, and then any constant."""
        return cls.of(Design.of([(Covariate(name),) for name in names], constant=constant), sample)

    @classmethod
    def centred(cls, design: Design, sample: Sample) -> tuple["Stream", Floats]:
        """If there is a constant. With the matrix that takes their coefficients to the design's."""
        shift, turn = products.centring(design, sample)
        return cls.of(design, sample, shift), turn

    @classmethod
    def over(cls, values: Array) -> "Stream":
        """Of one column, or a matrix, that is there already."""
        x = frozen(np.atleast_2d(values))

        def read(rows: Rows) -> Floats:
            return np.asarray(x[:, rows] if isinstance(rows, slice) else x.take(rows, 1), float)

        return cls(read, *x.shape)

    def whole(self) -> Floats:
        """Only for few rows, or for a method that cannot do with less."""
        return self.read(slice(0, self.size)) if not self.hidden else self.joined(np.asarray)

    def held(self) -> "Stream":
        return Stream.over(self.whole()) if is_small(self.count * self.size) else self

    def beside(self, *others: "Stream | Array") -> "Stream":
        parts = [self, *(o if isinstance(o, Stream) else Stream.over(o) for o in others)]

        def read(rows: Rows) -> Floats:
            return np.concatenate([part.read(rows) for part in parts])

        return Stream(read, sum(p.count for p in parts), self.size, max(p.hidden for p in parts))

    def read_by(self, read: Callable[[Rows], Floats]) -> "Stream":
        """As many columns and rows, made from these."""
        return Stream(read, self.count, self.size, self.hidden)

    def mapped(self, change: Callable[[Floats, Rows], Floats]) -> "Stream":
        """As many columns, made from these in the same rows."""
        return self.read_by(lambda rows: change(self.read(rows), rows))

    def turned(self, weights: Floats) -> "Stream":
        """A combination of the columns for each row of `weights`."""
        hidden = max(self.count + self.hidden - len(weights), 0)
        return Stream(lambda rows: weights @ self.read(rows), len(weights), self.size, hidden)

    def take(self, places: Ints) -> "Stream":
        return Stream(_among(places, self.read), self.count, len(places), self.hidden).held()

    @property
    def width(self) -> int:
        """About how many arrays a block takes while its columns are summed."""
        return self.count

    @property
    def spans(self) -> list[slice]:
        return parallel.stretches(self.size, block_rows(self.count + self.hidden)) or [slice(0, 0)]

    def each(self, work: Callable[[Floats, slice], Result]) -> Iterator[Result]:
        """What `work` makes of each block's columns and rows, in order."""
        return parallel.each(lambda span: work(self.read(span), span), self.spans)

    def total(self, work: Callable[[Floats, slice], Floats]) -> Floats:
        return np.asarray(sum(self.each(work)))

    def joined(self, work: Callable[[Floats], Floats]) -> Floats:
        """For work that gives each row a value."""
        return deferred.end_to_end(lambda span: work(self.read(span)), self.spans, self.size)

    def times(self, b: Floats) -> Floats:
        return self.joined(b.__matmul__)

    def sums(self, weights: Floats | None = None) -> Floats:
        return self.total(lambda x, span: x.sum(axis=1) if weights is None else x @ weights[span])

    def products(self, weights: Floats | None = None) -> Floats:
        return self.total(
            lambda x, span: weighted_products(x, None if weights is None else weights[span])
        )

    def totals(self, codes: Ints, count: int, weights: Floats | None = None) -> Floats:
        """The sums for each code, as a (columns, codes) array."""
        if count <= _FEW_CODES:

            def of_block(x: Floats, span: slice) -> Floats:
                own = 1.0 if weights is None else weights[span]
                return np.asarray(x @ np.where(codes[span] == np.arange(count)[:, None], own, 0).T)

            return self.total(of_block)
        found = np.zeros((self.count, count))
        for x, span in self.each(lambda x, s: (x if weights is None else x * weights[s], s)):
            add_by_code(found, codes[span], x)
        return found

    def middle(self, sandwich: Sandwich, sample: Sample) -> Floats:
        """For columns that are the scores of the sample's rows."""
        blocks = sample.blocks(block_rows(self.count))
        return sandwich.middle(lambda block: self.read(block.span), sample, blocks)

    def ranges(self) -> Floats:
        """From each column's least value to its greatest."""
        ends = list(self.each(lambda x, _: (x.min(axis=1), x.max(axis=1))))
        return np.asarray(np.ptp(ends, axis=(0, 1)))

    def triangle(self) -> Floats:
        return triangle(self.read, self.spans)

    def regressed(self, y: "Stream | Floats") -> tuple[Floats, Floats]:
        """By least squares on these columns, which may be collinear: a row of coefficients for each
        outcome, and the cross-products of the residuals.
        """
        columns, outcomes = np.split(self.beside(y).triangle(), [self.count], axis=1)
        # At one length, or a column in small units would count as collinear.
        lengths = np.linalg.norm(columns, axis=0)
        lengths[lengths == 0] = 1
        rounding = np.finfo(float).eps * self.size
        b = np.linalg.lstsq(columns / lengths, outcomes, rcond=rounding)[0] / lengths[:, None]
        left = outcomes - columns @ b
        return b.T, left.T @ left

    def orthonormal(self) -> tuple["Stream", Floats]:
        """Q and R, for columns that are not collinear."""
        upper = self.triangle()
        return self.turned(triangular_inverse(upper.T)).held(), upper


class _Coded(Stream):
    """For sums, `matrix` gives the same columns with each factor of many levels as codes."""

    def __init__(self, plain: Stream, layout: Layout, matrix: Callable[[Rows], Matrix]) -> None:
        super().__init__(plain.read, plain.count, plain.size)
        self._layout, self._matrix = layout, matrix
        if is_small(self.width * self.size):
            self._matrix = matrix(slice(0, self.size)).take

    @property
    def width(self) -> int:
        return self._layout.width

    def take(self, places: Ints) -> Stream:
        plain = Stream(_among(places, self.read), self.count, len(places))
        return _Coded(plain, self._layout, _among(places, self._matrix))

    def _each_matrix(
        self, weights: Floats | None, work: Callable[[Matrix, Floats, slice], Result]
    ) -> Iterator[Result]:
        """What `work` makes of each block's columns, weights and rows."""

        def of_block(span: slice) -> Result:
            own = np.ones(span.stop - span.start) if weights is None else weights[span]
            return work(self._matrix(span), own, span)

        spans = parallel.stretches(self.size, block_rows(self.width))
        return parallel.each(of_block, spans or [slice(0, 0)])

    def times(self, b: Floats) -> Floats:
        return np.concatenate(list(self._each_matrix(None, lambda x, *_: x.times(b))))

    def sums(self, weights: Floats | None = None) -> Floats:
        return reduce(np.add, self._each_matrix(weights, lambda x, w, _: x.sums(w)))

    def products(self, weights: Floats | None = None) -> Floats:
        pieces = self._each_matrix(weights, lambda x, w, _: Pieces.of([x], {(0, 0): w}))
        return reduce(Pieces.__add__, pieces).assembled([self._layout])

    def totals(self, codes: Ints, count: int, weights: Floats | None = None) -> Floats:
        if count > block_rows(self.width):
            return super().totals(codes, count, weights)
        parts = self._each_matrix(weights, lambda x, w, span: x.totals(codes[span], count, w))
        return reduce(np.add, parts)


def _among(places: Ints, read: Callable[[Rows], Result]) -> Callable[[Rows], Result]:
    return lambda rows: read(places[rows].astype(np.intp))


def is_small(cells: int) -> bool:
    """Whether an array of this size may be kept."""
    return cells <= _HELD_CELLS


def add_by_code(totals: Floats, codes: Ints, x: Floats) -> None:
    for sums, column in zip(totals, x, strict=True):
        np.add.at(sums, codes, column)


def triangle(read: Callable[[Any], Floats], blocks: Iterable[Any]) -> Floats:
    """The square R of the QR factors of the columns that `read` gives for each block.

    Its few rows have the same cross-products as all of theirs, and can stand in for them.
    """
    parts = parallel.each(lambda block: np.linalg.qr(read(block).T, mode="r"), blocks)
    upper = np.asarray(next(parts))
    for part in parts:
        upper = np.asarray(np.linalg.qr(np.concatenate([upper, part]), mode="r"))
    return np.pad(upper, ((0, upper.shape[1] - len(upper)), (0, 0)))


def stretches_of(sizes: Ints, columns: int) -> list[slice]:
    """Of groups with these sizes: as many in turn as fill a block, or one that is larger."""
    rows = block_rows(columns)
    large, blocks = sizes > rows, starts_of(sizes) // rows
    cuts = np.flatnonzero((np.diff(blocks) > 0) | large[1:]) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(sizes)])]


def members_of(codes: Ints, stretches: Sequence[slice]) -> list[Ints]:
    """For each stretch of codes, the rows that have one of them. A code of -1 is in none."""
    numbers = np.arange(len(stretches) + 1, dtype=np.int32)
    numbers = numbers.repeat([*(some.stop - some.start for some in stretches), 1]).take(codes)
    sizes = np.bincount(numbers, minlength=len(stretches))[: len(stretches)]
    order = radix.order_of([numbers])[: sizes.sum()].astype(np.min_scalar_type(-len(codes)))
    return np.split(order, np.cumsum(sizes)[:-1])


def batches(groups: Groups, columns: int, *, pairs: bool = True) -> Sequence[Ints]:
    """The rows of groups of one size, as (groups, size) arrays that each fill about a block.

    With `pairs` there is room in that for a matrix of each group's pairs of rows.
    """
    found, starts = [], starts_of(groups.sizes)
    for alike in factorize(groups.sizes).members():
        size = int(groups.sizes[alike[0]])
        most = max(block_rows(columns + size * pairs) // size, 1)
        for some in parallel.stretches(len(alike), most):
            found.append(groups.order[starts[alike[some], None] + np.arange(size)])
    return found
