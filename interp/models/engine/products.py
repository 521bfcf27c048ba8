"""Sums over the blocks of a sample: centres, cross-products, and which columns are collinear."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from interp import parallel
from interp.arrays import Array, Floats, frozen, is_frozen, ratio
from interp.models.design import Design, DesignColumn
from interp.models.engine.matrices import SLICE_ROWS, Layout, Matrix, Pieces
from interp.models.engine.ordering import in_runs
from interp.models.engine.patterns import collapsed
from interp.models.engine.stand_ins import stand_ins
from interp.models.sample import Block, Sample
from interp.stats.algebra import independent

# A block's matrix should fit the processor's cache. Yet each call of numpy must be long enough that
# threads seldom wait for Python's lock.
_BLOCK_CELLS, _MOST_ROWS = 1 << 19, 1 << 16
_LARGE_CELLS = 1 << 18
_FEWEST_ROWS = 1024
_CENTRE_ROWS = 4096
_KEPT_COLUMNS = 2000

# Gives a block's outcome, which may depend on its columns.
Outcome: TypeAlias = Callable[[Block, Matrix], Floats]


def blocks_for(sample: Sample, columns: int) -> list[Block]:
    rows = min(max(_BLOCK_CELLS // max(columns, 1), _FEWEST_ROWS), _MOST_ROWS)
    # With an odd number of slices, the columns do not all compete for the same lines of the cache.
    return sample.blocks((rows // SLICE_ROWS | 1) * SLICE_ROWS)


def summed(
    work: Callable[[parallel.Job], tuple[Any, ...]], blocks: Sequence[parallel.Job]
) -> list[Any]:
    """The totals of what each block gives, added in block order."""
    totals: list[Any] = []
    for result in parallel.each(work, blocks):
        totals = [a + b for a, b in zip(totals, result, strict=True)] if totals else list(result)
    return totals


def is_large(design: Design, sample: Sample) -> bool:
    """Whether the matrix is so large that speed matters."""
    return sample.size * len(design.estimated) > _LARGE_CELLS


_CENTRES: WeakKeyDictionary[Sample, tuple[tuple[DesignColumn, ...], Floats]] = WeakKeyDictionary()


def centres(design: Design, sample: Sample) -> Floats:
    """A value near the mean of each active column, and 0 for the constant.

    Subtracting it keeps the digits of a predictor near 1e14. It need not be the exact mean. In a
    large sample it is 0 where that is near enough, and for the terms that are kept as codes.
    """
    if sample in _CENTRES and _CENTRES[sample][0] == design.estimated:
        return _CENTRES[sample][1]
    rows = sample.spaced(_CENTRE_ROWS)
    if is_large(design, sample):
        layout, shift = Layout(design), np.zeros(len(design.estimated))
        dense = layout.read(sample.data, rows).dense
        means = dense.mean(axis=1)
        shift[layout.dense] = np.where(np.abs(means) < dense.std(axis=1), 0, means)
    else:
        shift = design.matrix(sample.data, rows).mean(axis=1)
    if design.constant is not None:
        shift[design.constant] = 0
    if design.read and design.is_stored:
        _CENTRES[sample] = design.estimated, frozen(shift)
    return shift


def centring(design: Design, sample: Sample) -> tuple[Floats, Floats]:
    """`centres`, which are 0 without a constant, and the matrix that takes the coefficients of the
    centred columns to the design's.
    """
    turn = np.eye(len(design.estimated))
    if design.constant is None:
        return np.zeros(len(turn)), turn
    shift = centres(design, sample)
    turn[design.constant] -= shift
    return shift, turn


def centres_with(design: Design, sample: Sample, y: Array) -> Floats:
    """`centres`, and then one for y. They are all 0 if no constant can make up for them."""
    if design.constant is None:
        return np.zeros(len(design.estimated) + 1)
    some = y[:: max(len(y) // _CENTRE_ROWS, 1)]
    return np.append(centres(design, sample), some.mean(dtype=np.float64))


@dataclass(frozen=True, eq=False)
class _Known:
    """Cross-products as `cross_products` found them."""

    places: dict[DesignColumn, int]
    shift: Floats
    # Only one that cannot change is kept.
    y: Array | None
    sums: Floats

    def part(self, design: Design, shift: Floats, y: Array | None) -> Floats | None:
        """Those that are asked for, if they are all here."""
        places = [self.places.get(column, -1) for column in design.estimated]
        places += [] if y is None else [len(self.sums) - 1]
        if -1 in places or (self.shift[places] != shift).any():
            return None
        if not (y is None or y is self.y or (self.y is not None and np.array_equal(y, self.y))):
            return None
        return self.sums[np.ix_(places, places)]


# A fit needs the same sums for collinearity, its start, its first step and its score tests. The
# latest are kept, unless they are fewer.
_LATEST: WeakKeyDictionary[Sample, _Known] = WeakKeyDictionary()


def cross_products(
    design: Design,
    sample: Sample,
    shift: Floats | None,
    y: Array | None = None,
    *,
    again: bool = False,
) -> Floats:
    """Of the active columns and then of any `y`, less `shift`. Weights count by their sizes.

    `again` says that more passes over these columns and `y` are to follow.
    """
    size = len(design.estimated)
    shift = np.zeros(size + (y is not None)) if shift is None else shift
    known = _LATEST.get(sample)
    if known and (part := known.part(design, shift, y)) is not None:
        return part
    rows, outcome = sample, y
    if sample.weights is not None and sample.least_weight < 0:
        rows = replace(sample, weights=np.abs(sample.weights))
    if design.is_stored and (few := collapsed(rows, design.read, y) or stand_ins(rows, design, y)):
        rows, outcome = few[0], None if y is None else few[1]
    elif again and y is not None:
        rows, outcome = in_runs(rows, [design], design.read, y) or (rows, y)

    def centred(block: Block, _: Matrix) -> Floats:
        assert outcome is not None
        return np.asarray(np.subtract(outcome[block.span], shift[-1], dtype=np.float64))

    sums = of_layout(Layout(design, shift[:size]), rows, None if y is None else centred)
    if design.is_stored and len(known.places if known else ()) <= size <= _KEPT_COLUMNS:
        places = {column: j for j, column in enumerate(design.estimated)}
        _LATEST[sample] = _Known(places, shift.copy(), y if is_frozen(y) else None, sums.copy())
    return sums


def of_layout(layout: Layout, sample: Sample, outcome: Outcome | None) -> Floats:
    """The cross-products of the columns and then of any outcome, in one pass."""
    single = Layout(Design.of([]))

    def of_block(block: Block) -> tuple[Pieces]:
        matrices, pairs = [layout.read(sample.data, block.rows)], [(0, 0)]
        if outcome:
            matrices.append(Matrix(single, outcome(block, matrices[0])[None]))
            pairs += [(0, 1), (1, 1)]
        return (Pieces.of(matrices, dict.fromkeys(pairs, sample.weights_in(block))),)

    # The blocks are those of a fit with one equation, which then knows their runs.
    pieces: Pieces = summed(of_block, blocks_for(sample, layout.width + 1))[0]
    return pieces.assembled([layout, single] if outcome else [layout])


def centred_products(design: Design, sample: Sample, y: Array | None = None) -> Floats:
    """Of the active columns, centred if there is a constant.

    Given the `y` of a fit that is to follow, the same pass finds the sums that the fit starts from.
    """
    if y is not None and y.ndim == 1 and is_large(design, sample):
        shift = centres_with(design, sample, y)
        return cross_products(design, sample, shift, y, again=True)[:-1, :-1]
    is_centred = design.constant is not None
    return cross_products(design, sample, centres(design, sample) if is_centred else None)


def means_and_variances(columns: Sequence[DesignColumn], sample: Sample) -> tuple[Floats, Floats]:
    """With frequency weights. After a fit to these columns this takes no pass."""
    design = Design((DesignColumn(), *columns))
    shift = centres(design, sample)
    sums = cross_products(design, sample, shift)
    rest = sums[0] / sample.total
    squares = np.maximum(np.diag(sums) - sums[0] * rest, 0)
    return (shift + rest)[1:], ratio(squares[1:], sample.total - 1)


def without_collinear(design: Design, sample: Sample, y: Array | None = None) -> Design:
    """With each column that depends on the constant and earlier columns marked as omitted."""
    products, first = centred_products(design, sample, y), design.constant
    order = np.array(sorted(range(len(products)), key=lambda j: j != first), int)
    dependent = order[~independent(products[np.ix_(order, order)])]
    return design.marked(np.flatnonzero(design.active)[dependent].tolist(), "omitted")
