"""The independent blocks of a model with a patterned covariance, in batches of one size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from interp import parallel
from interp.arrays import ALL, Floats, Ints, Rows, starts_of
from interp.data.groups import Groups, factorize
from interp.models.engine.stream import Stream, batches
from interp.models.grouped.loadings import Effects
from interp.stats.algebra import COLLINEAR, square_root
from interp.syntax.errors import CommandError

_MOST_ENTRIES = 40_000_000
# With no more rows than this, kernels and inverses are kept from one pass to the next.
_FEW_ROWS = 50_000
# Fewer pairs of cases than this are not worth condensing.
_FEW_PAIRS = 100_000
# Given rows as (blocks, size), the kernel of each block: (blocks, size, size).
Kernel = Callable[[Ints], Floats]


class Batch(NamedTuple):
    # As (kernels, blocks, size, size), with only one block if they are all alike.
    kernels: Floats
    # As (blocks, size, columns).
    columns: Floats
    # How many blocks of cases it stands for.
    blocks: int


def independent_blocks(links: Sequence[Ints], size: int) -> Groups:
    """Of `size` rows. Those that share a code in any of `links` share a block."""
    groups = sorted(map(factorize, links), key=lambda each: each.count) or [
        factorize(np.arange(size))
    ]
    blocks = groups[0]
    for other in groups[1:]:
        partners = blocks.codes[other.first][other.codes]
        if (apart := np.flatnonzero(partners != blocks.codes)).size:
            from scipy.sparse import coo_array
            from scipy.sparse.csgraph import connected_components

            ends = blocks.codes[apart], partners[apart]
            graph = coo_array((np.ones(len(apart), bool), ends), (blocks.count,) * 2)
            blocks = factorize(connected_components(graph, directed=False)[1][blocks.codes])
    return blocks


def are_condensable(blocks: Groups, effects: Effects) -> bool:
    """Whether the blocks have many more cases than random effects."""
    pairs, few = np.square(blocks.sizes).sum(), np.bincount(blocks.codes[effects.cases])
    return bool(pairs > max(_FEW_PAIRS, 2 * np.square(few).sum()))


def _batched(blocks: Groups, kernels: int, columns: int, what: str) -> Sequence[Ints]:
    if (kernels + 2) * np.square(blocks.sizes).sum() > _MOST_ENTRIES:
        hint = f"the largest group of {what} that are not independent has {blocks.sizes.max():,}"
        raise CommandError("the mixed model is too large", 909, hint=hint)
    return batches(blocks, kernels * columns // 2)


class CaseBlocks:
    """Each case is a row of its block."""

    def __init__(self, columns: Stream, kernels: Sequence[Kernel], blocks: Groups) -> None:
        self._rows = _batched(blocks, len(kernels), columns.count, "cases")
        self._columns, self._kernels, self._kept = columns, kernels, dict[int, Floats]()
        self.count, self.is_small = len(self._rows), columns.size <= _FEW_ROWS

    def read(self, batch: int) -> Batch:
        rows, found = self._rows[batch], self._kept.get(batch)
        if found is None:
            found = np.array([kernel(rows) for kernel in self._kernels], float)
            if (found == found[:, :1]).all():
                found = found[:, :1].copy()
            if self.is_small or found.shape[1] * 16 <= len(rows):
                self._kept[batch] = found
        columns = np.ascontiguousarray(self._columns.read(rows.ravel()).T)
        return Batch(found, columns.reshape(*rows.shape, -1), len(rows))

    def at_cases(self, values: Sequence[Floats]) -> Floats:
        """From each batch's values of its rows."""
        found = np.empty(self._columns.size)
        for rows, own in zip(self._rows, values, strict=True):
            found[rows] = own
        return found


class CondensedBlocks:
    """For errors that are independent and alike, a rotation of each block's cases changes nothing.

    This one leaves the random effects in as few rows as there are effects. The other rows have
    the error alone, and a last batch stands for them with the root of their cross-products.
    `kernels` are between the effects, and the error's comes before them.
    """

    is_small = True

    def __init__(
        self, columns: Stream, kernels: Sequence[Kernel], blocks: Groups, effects: Effects
    ) -> None:
        own = Groups(blocks.codes[effects.cases], blocks.count)
        self._rows = _batched(own, len(kernels) + 1, columns.count, "random effects")
        self._effects, self.count = effects, len(self._rows) + 1
        parts, products = effects.parts, _products_within(own, effects)
        totals = sum(columns.totals(levels, own.rows, values) for levels, values in parts)

        def condensed(rows: Ints) -> tuple[Batch, Floats]:
            root, back = _roots(products(rows))
            turned = [root @ kernel(rows) @ root.mT for kernel in kernels]
            error = np.broadcast_to(np.eye(rows.shape[1]), root.shape)
            sums = np.transpose(totals)[rows]
            return Batch(np.array([error, *turned]), back.mT @ sums, len(rows)), back

        found = list(parallel.each(condensed, self._rows))
        self._batches, self._backs = [batch for batch, _ in found], [back for _, back in found]
        fits = self._on_effects([batch.columns for batch in self._batches])
        # To subtract the rows' cross-products would lose those of a column that the effects span.
        left = columns.mapped(lambda x, rows: x - self._in_rows(fits, rows))
        rest = square_root(left.products()).T[:, None]
        error = np.eye(len(kernels) + 1, 1)[..., None, None]
        self._batches.append(Batch(error, rest, columns.size - own.rows))

    def read(self, batch: int) -> Batch:
        return self._batches[batch]

    def at_cases(self, values: Sequence[Floats]) -> Floats:
        """From each batch's values of its rows, which the random effects must span."""
        return np.asarray(
            self._in_rows(self._on_effects([own[..., None] for own in values]), ALL)[0]
        )

    def _on_effects(self, columns: Sequence[Floats]) -> Floats:
        """The coefficients that give these columns of each batch, as (columns, effects)."""
        found = np.empty((len(self._effects.cases), columns[0].shape[2]))
        for rows, back, own in zip(self._rows, self._backs, columns, strict=False):
            found[rows] = back @ own
        return found.T.copy()

    def _in_rows(self, fits: Floats, rows: Rows) -> Floats:
        parts = self._effects.parts
        return np.asarray(sum(fits.take(levels[rows], 1) * own[rows] for levels, own in parts))


def _products_within(blocks: Groups, effects: Effects) -> Callable[[Ints], Floats]:
    """Gives the cross-products, over the cases, of the effects in some of their blocks."""
    places, starts = blocks.places, starts_of(np.square(blocks.sizes))
    lines = starts[blocks.codes] + places * blocks.sizes[blocks.codes]
    found = np.zeros(np.square(blocks.sizes).sum())
    for one in effects.parts:
        for other in effects.parts:
            np.add.at(found, lines[one.levels] + places[other.levels], one.values * other.values)
    return lambda rows: found[lines[rows][..., None] + places[rows][:, None]]


def _roots(products: Floats) -> tuple[Floats, Floats]:
    """For a stack of matrices, R with R'R = products, and its inverse. A direction in which the
    columns are collinear has zeros in both.
    """
    lengths = np.sqrt(np.einsum("bii->bi", products))
    lengths = np.where(lengths > 0, lengths, 1)[:, None]
    values, vectors = np.linalg.eigh(products / lengths / lengths.mT)
    sizes = np.sqrt(np.where(values > COLLINEAR, values, 0))[:, None]
    back = np.divide(vectors, sizes, out=np.zeros(vectors.shape), where=sizes > 0)
    return (vectors * sizes).mT * lengths, back / lengths.mT
