"""A block of a design's columns, some dense and some as codes, and the sums taken over it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, product
from typing import NamedTuple, TypeAlias

import numpy as np

from interp import parallel
from interp.arrays import Array, Floats, Ints, Rows, aligned
from interp.data.dataset import Dataset
from interp.models.design import Design, Held, build, numbered, stored_columns
from interp.models.engine.coded import CodedTerm, Codes, coded_terms

# Two matrices, by their numbers, the lower first.
Pair: TypeAlias = tuple[int, int]

# On these processors OpenBLAS multiplies small matrices where they lie, up to twice as fast.
_SMALL_KERNELS = ("SkylakeX", "Cooperlake", "SapphireRapids")
SLICE_ROWS, _PANEL, _SMALL_COLUMNS = 256, 12, 96
# Elsewhere, so few columns are quicker one at a time, and so are those beyond a multiple of four.
_FEW_COLUMNS, _TILE = 5, 4


class _Known(NamedTuple):
    """What a layout keeps from one pass over some data to the next."""

    data: Dataset
    stored: list[Array | None]


class Layout:
    """Which of a design's active columns, less `shift`, are dense and which are coded."""

    def __init__(
        self, design: Design, shift: Floats | None = None, held: Held | None = None
    ) -> None:
        self.size, self.shift, self._held = len(design.estimated), shift, held or {}
        self.coded = [
            CodedTerm.of([design.estimated[j] for j in coded.places], coded.places, self._held)
            if any(part.name in self._held for part in coded.term)
            else coded
            for coded in coded_terms(design)
            if shift is None or not shift[coded.places].any()
        ]
        self.dense = np.delete(np.arange(self.size), [j for t in self.coded for j in t.places])
        self._columns = [design.estimated[j] for j in self.dense]
        # The constant's place among the dense columns.
        self.ones = next((j for j, column in enumerate(self._columns) if not column.term), None)
        self._shift = None if shift is None else shift[self.dense]
        self._known: _Known | None = None

    @property
    def width(self) -> int:
        """About how many arrays a block takes."""
        return len(self.dense) + 2 * len(self.coded)

    def read(self, data: Dataset, rows: Rows) -> "Matrix":
        rows = numbered(rows)
        if not (known := self._known) or known.data is not data:
            self._known = known = _Known(data, stored_columns(self._columns, data, self._held))
        dense = build(self._columns, data, rows, self._shift, self._held, known.stored)
        return Matrix(self, dense, [term.read(data, rows, dense.shape[1]) for term in self.coded])


@dataclass(frozen=True, eq=False)
class Matrix:
    """`dense` is a (columns, rows) array."""

    layout: Layout
    dense: Floats
    coded: Sequence[Codes] = ()

    def times(self, b: Floats, out: Floats | None = None) -> Floats:
        """The linear predictor of each row."""
        result: Floats = np.dot(b[self.layout.dense], self.dense, out)
        for codes in self.coded:
            result += codes.times(b)
        return result

    def sums(self, values: Floats) -> Floats:
        """Of each column, with a value for each row as its weight."""
        sums = np.empty(self.layout.size)
        sums[self.layout.dense] = np.dot(self.dense, values)
        for codes in self.coded:
            sums[codes.owner.places] = codes.owner.by_column(codes.tally(values))
        return sums

    def sums_of_each(self, matrix: Floats) -> Floats:
        """A row of `sums` for each row of values."""
        sums = np.empty((len(matrix), self.layout.size))
        sums[:, self.layout.dense] = np.dot(matrix, self.dense.T)
        for codes in self.coded:
            sums[:, codes.owner.places] = codes.owner.by_column(codes.tallies(matrix))
        return sums

    def totals(self, codes: Ints, count: int, values: Floats) -> Floats:
        """The `sums` for each of some other codes, as a (columns, codes) array."""
        totals = np.empty((self.layout.size, count))
        for place, column in zip(self.layout.dense, self.dense, strict=True):
            totals[place] = np.bincount(codes, column * values, count)
        for own in self.coded:
            totals[own.owner.places] = own.owner.by_column(own.crossed(codes, count, values), 0)
        return totals

    def take(self, rows: Rows) -> "Matrix":
        return Matrix(self.layout, self.dense[:, rows], [own.take(rows) for own in self.coded])

    def reach(self) -> Floats:
        """The greatest size of a value in each column."""
        reach = np.empty(self.layout.size)
        reach[self.layout.dense] = np.abs(self.dense).max(axis=1, initial=0)
        for codes in self.coded:
            term, largest = codes.owner, np.zeros(codes.owner.count)
            np.maximum.at(largest, codes.codes, np.abs(codes.scaled(np.ones(len(codes.codes)))))
            own = largest[:-1]
            reach[term.places] = own if term.coding is None else np.abs(term.coding.T * own).max(1)
        return reach

    def whole(self) -> Floats:
        """With the coded terms written out too."""
        if not self.coded:
            return self.dense
        whole = np.empty((self.layout.size, self.dense.shape[1]))
        whole[self.layout.dense] = self.dense
        for codes in self.coded:
            columns = codes.owner.by_column(np.eye(codes.owner.count), 0)
            whole[codes.owner.places] = codes.scaled(columns.take(codes.codes, axis=1))
        return whole


def read_all(layouts: Sequence[Layout], data: Dataset, rows: Rows) -> list[Matrix]:
    """A layout that is listed twice is read once."""
    matrices = {layout: layout.read(data, rows) for layout in set(layouts)}
    return [matrices[layout] for layout in layouts]


def weighted_products(matrix: Floats, weights: Floats | None) -> Floats:
    """X W X', for a block's (columns, rows) matrix."""
    if _is_sliced(matrix, matrix):
        return _by_panels(matrix, weights)
    if weights is not None:
        is_narrow = len(matrix) < (2 * _TILE if _is_long(matrix) else 2)
        if is_narrow or weights.min(initial=0) < 0:
            return _symmetric(matrix * weights, matrix)
        matrix = matrix * np.sqrt(weights)
    return _symmetric(matrix, matrix)


def _symmetric(x: Floats, z: Floats) -> Floats:
    """X Z', where X is Z with its rows weighted."""
    if _is_sliced(x, z) or not _is_long(x) or len(x) > _SMALL_COLUMNS:
        return _products(x, z)
    tiled = len(x) // _TILE * _TILE if len(x) >= 2 * _TILE else 0
    result = np.empty((len(x), len(x)))
    result[:tiled, :tiled] = np.dot(x[:tiled], z[:tiled].T)
    for j in range(tiled, len(x)):
        result[j, : j + 1] = result[: j + 1, j] = np.dot(z[: j + 1], x[j])
    return result


def _scaled(matrix: Floats, weights: Floats | None) -> Floats:
    return matrix if weights is None else np.multiply(matrix, weights, out=aligned(*matrix.shape))


def _is_long(x: Floats) -> bool:
    return bool(x.shape[1] > 8 * SLICE_ROWS)


def _is_sliced(x: Floats, z: Floats) -> bool:
    small = min(len(x), len(z)) > 1 and max(len(x), len(z)) <= _SMALL_COLUMNS
    return small and _is_long(x) and parallel.blas_kernels() in _SMALL_KERNELS


def _is_thin(x: Floats, z: Floats) -> bool:
    return min(len(x), len(z)) > 1 and max(len(x), len(z)) <= _FEW_COLUMNS and _is_long(x)


def _by_panels(x: Floats, weights: Floats | None) -> Floats:
    """X W X', of which only the panels on and above the diagonal need multiplying."""
    result = np.empty((len(x), len(x)))
    for start in range(0, len(x), _PANEL):
        panel = slice(start, start + _PANEL)
        # numpy would hand a matrix times itself to a slower routine. A row more prevents that.
        z, stop = x[panel], panel.stop + (weights is None and not start)
        if weights is not None or len(x) <= _PANEL:
            z = np.multiply(z, 1.0 if weights is None else weights, out=aligned(*z.shape))
        result[:stop, panel] = part = _by_slices(x[:stop], z)
        result[panel, :stop] = part.T
    return result


def _products(x: Floats, z: Floats) -> Floats:
    """X Z', for two (columns, rows) matrices."""
    if _is_sliced(x, z) and min(len(x), len(z)) <= 2 * _PANEL:
        return _by_slices(x, z)
    if _is_thin(x, z):
        return np.array([np.dot(z, column) for column in x])
    return np.asarray(np.dot(x, z.T))


def _by_slices(x: Floats, z: Floats) -> Floats:
    end = x.shape[1] // SLICE_ROWS * SLICE_ROWS
    left, right = (m[:, :end].reshape(len(m), -1, SLICE_ROWS).swapaxes(0, 1) for m in (x, z))
    sums: Floats = (left @ right.mT).sum(axis=0)
    return sums if end == x.shape[1] else sums + x[:, end:] @ z[:, end:].T


class Quadratic:
    """x' V z in each row, for the columns x of one layout and z of another."""

    def __init__(self, first: Layout, middle: Floats, second: Layout) -> None:
        sides = [middle[first.dense], *(term.by_code(middle) for term in first.coded)]
        self._pieces = [
            [side[:, second.dense], *(term.by_code(side.T).T.copy() for term in second.coded)]
            for side in sides
        ]

    def __call__(self, x: Matrix, z: Matrix) -> Floats:
        (dense, *across), *others = self._pieces
        pulled = dense @ z.dense
        for piece, codes in zip(across, z.coded, strict=True):
            pulled += codes.scaled(piece.take(codes.codes, axis=1))
        result: Floats = np.einsum("ij,ij->j", x.dense, pulled)
        for (down, *cells), own in zip(others, x.coded, strict=True):
            part = np.einsum("ji,ij->j", down.take(own.codes, axis=0), z.dense)
            for piece, codes in zip(cells, z.coded, strict=True):
                part += codes.scaled(piece[own.codes, codes.codes])
            result += own.scaled(part)
        return result


class Pieces(dict[tuple[int, int, int, int], Floats]):
    """The products X_i W X_j' of several matrices, in pieces that are cheap to add up.

    A key is i and j, then a part of each: 0 for the dense columns, and 1 on for the coded terms.
    """

    @classmethod
    def of(cls, matrices: Sequence[Matrix], weights: Mapping[Pair, Floats | None]) -> "Pieces":
        pieces = cls()
        alike: dict[tuple[Matrix, Matrix], list[Pair]] = {}
        for i, j in weights:
            alike.setdefault((matrices[i], matrices[j]), []).append((i, j))
        for (first, second), pairs in alike.items():
            own = [weights[pair] for pair in pairs]
            if first.coded or second.coded:
                for pair, w in zip(pairs, own, strict=True):
                    pieces._add_coded(pair, first, second, w)
            else:
                for pair, piece in zip(pairs, _dense_pieces(first, second, own), strict=True):
                    pieces[*pair, 0, 0] = piece
        return pieces

    @classmethod
    def spending(cls, matrices: Sequence[Matrix], weights: Mapping[Pair, Floats]) -> "Pieces":
        """The same for matrices that may be overwritten, which spares the cache a copy."""
        x = matrices[0]
        if len(matrices) > 1 or x.coded or len(x.dense) <= _PANEL or not weights[0, 0].min() >= 0:
            return cls.of(matrices, weights)
        np.multiply(x.dense, np.sqrt(weights[0, 0]), out=x.dense)
        return cls.of(matrices, {(0, 0): None})

    def _add_coded(self, pair: Pair, first: Matrix, second: Matrix, w: Floats | None) -> None:
        """A matrix's products with itself are symmetric, so it has only half its pieces."""
        x, z = first.dense, second.dense
        weighted = _scaled(x, w)
        multiplied = _symmetric if x is z else _products
        self[*pair, 0, 0] = weighted_products(x, None) if weighted is z else multiplied(weighted, z)
        for b, codes in enumerate(second.coded, 1):
            self[*pair, 0, b] = codes.tallies(weighted)
        for a, codes in enumerate(() if first is second else first.coded, 1):
            self[*pair, a, 0] = codes.tallies(_scaled(z, w)).T
        for (a, one), (b, other) in product(enumerate(first.coded, 1), enumerate(second.coded, 1)):
            if one is other and one.scale is None and first.layout.ones is not None:
                self[*pair, a, b] = self[*pair, 0, b][first.layout.ones]
            elif first is not second or a <= b:
                own = other.scaled(np.ones(len(other.codes)) if w is None else w)
                by = other.codes, other.owner.count
                self[*pair, a, b] = one.tally(own) if one is other else one.crossed(*by, own)

    def __add__(self, other: "Pieces") -> "Pieces":
        return Pieces({key: piece + other[key] for key, piece in self.items()})

    def assembled(self, layouts: Sequence[Layout]) -> Floats:
        """The symmetric matrix, with the columns of each layout in turn."""
        starts = [0, *accumulate(layout.size for layout in layouts)]
        whole = np.zeros((starts[-1], starts[-1]))
        for (i, j, a, b), piece in self.items():
            first, second = layouts[i], layouts[j]
            rows, columns = first.dense, second.dense
            piece = np.diag(piece) if piece.ndim == 1 else piece
            if a:
                rows, piece = first.coded[a - 1].places, first.coded[a - 1].by_column(piece, 0)
            if b:
                columns, piece = second.coded[b - 1].places, second.coded[b - 1].by_column(piece)
            part = whole[starts[i] : starts[i + 1], starts[j] : starts[j + 1]]
            part[rows[:, None], columns] = piece
            if first is second and a != b:
                part[columns[:, None], rows] = piece.T
        return np.where(np.tri(len(whole), dtype=bool), whole.T, whole)


def _dense_pieces(first: Matrix, second: Matrix, weights: list[Floats | None]) -> Sequence[Floats]:
    x, z = first.dense, second.dense
    if x is not z:
        if len(x) < len(z):
            return [piece.T for piece in _dense_pieces(second, first, weights)]
        return [_products(x, _scaled(z, w)) for w in weights]
    if len(weights) < max(len(x) // 3, 2) or not len(x):
        return [weighted_products(x, w) for w in weights]
    # With many weights it pays to multiply each pair of columns once, for all of them.
    stacked, pairs = aligned(len(weights), x.shape[1]), aligned(*x.shape)
    for row, own in zip(stacked, weights, strict=True):
        row[:] = 1.0 if own is None else own
    result = np.empty((len(weights), len(x), len(x)))
    for j, column in enumerate(x):
        part = _products(stacked, np.multiply(x[: j + 1], column, out=pairs[: j + 1]))
        result[:, j, : j + 1] = result[:, : j + 1, j] = part
    return list(result)
