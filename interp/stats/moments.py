"""Means, spreads and shapes, overall or for every group at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from interp import parallel
from interp.arrays import ALL, Array, Bools, Floats, Ints, ratio
from interp.parallel import cached_property
from interp.radix import BLOCK_ROWS, blocks

# One number, or an array with a number for each group.
Figures: TypeAlias = Any
Terms: TypeAlias = Callable[["Moments"], tuple[Any, Array]]
# Up to this many groups are totalled block by block, which is more accurate.
_FEW_GROUPS = 4096
_MOSTLY = 0.9
_add = np.add.reduce


def _zero_where(condition: Any, figures: Figures) -> Figures:
    if isinstance(condition, np.ndarray):
        return np.where(condition, 0.0, figures)
    return np.float64(0.0) if condition else figures


# Not frozen, since that would take as long as the arithmetic on a short variable.
@dataclass(eq=False)
class Moments:
    """Weights are frequencies: rescale analytic weights first. The values may be of any numeric
    type. They have no NaN, except in rows that `valid` leaves out.

    With `codes`, from 0 to `count - 1`, each figure is an array with a place for each group. A
    group may be empty. Figures are worked out when first read, and are NaN where undefined.
    """

    values: Array
    weights: Floats | None = None
    codes: Ints | None = None
    count: int = 0
    valid: Bools | None = None

    @classmethod
    def known(
        cls, values: Floats, weights: Floats | None, codes: Ints | None = None, count: int = 0
    ) -> "Moments":
        """Of the values that are not NaN."""
        valid = values == values
        return cls(values, weights, codes, count, None if valid.all() else valid)

    def part(self, rows: slice) -> "Moments":
        """Of a stretch of the rows, with only the valid ones in its arrays."""
        if rows is ALL and self.valid is None:
            return self
        kept = None if self.valid is None else self.valid[rows]
        # A mask is quicker only where it keeps long runs.
        if kept is not None and np.count_nonzero(kept) < _MOSTLY * len(kept):
            kept = np.flatnonzero(kept)

        def cut(whole: Any) -> Any:
            if whole is None or kept is None:
                return whole if whole is None else whole[rows]
            return whole[rows][kept] if kept.dtype == bool else whole[rows].take(kept, mode="wrap")

        return Moments(cut(self.values), cut(self.weights), cut(self.codes), self.count)

    @cached_property
    def _valid_part(self) -> "Moments":
        return self.part(ALL)

    def _short(self) -> "Moments | None":
        """The valid rows, if there are no groups and one block holds them all."""
        if self.codes is not None or len(self.values) > BLOCK_ROWS:
            return None
        return self if self.valid is None else self._valid_part

    def _weighed(self, terms: Terms) -> tuple[Any, Array]:
        first, second = terms(self)
        weights = self.weights
        return (first, second) if weights is None else (first * weights, second * weights)

    def _plain_totals(self, terms: Terms) -> tuple[Figures, Figures]:
        first, second = self._weighed(terms)
        is_number = isinstance(first, float)
        total = np.float64(first * len(second)) if is_number else _add(first, 0, np.float64)
        return total, _add(second, 0, np.float64)

    def _totals(self, terms: Terms) -> tuple[Figures, Figures]:
        """The weighted totals of two terms that some rows give. The first may be a number."""
        short = self._short()
        return self._totals_in_blocks(terms) if short is None else short._plain_totals(terms)

    def _totals_in_blocks(self, terms: Terms) -> tuple[Figures, Figures]:
        """Blocks stay in the processor's cache, and no wide copy of the values is made. The terms
        travel as one complex number, since numpy adds that to its group as quickly as a real one.
        """

        def of_block(rows: slice) -> tuple[Ints | None, Any]:
            part = self.part(rows)
            if part.codes is None or self.count == 1:
                return None, complex(*part._plain_totals(terms))
            pairs = np.empty(len(part.values), complex)
            pairs.real, pairs.imag = part._weighed(terms)
            if self.count > _FEW_GROUPS:
                return part.codes, pairs
            own = np.zeros(self.count, complex)
            np.add.at(own, part.codes, pairs)
            return None, own

        totals = np.zeros(() if self.codes is None else self.count, complex)
        spans = blocks(self.values)
        for codes, found in parallel.each(of_block, spans) if spans[1:] else [of_block(ALL)]:
            if codes is None:
                totals += found
            else:
                np.add.at(totals, codes, found)
        return totals.real.copy()[()], totals.imag.copy()[()]

    def add(self, terms: Floats) -> Figures:
        """The weighted total of one term for each row."""
        return self.of(terms).sum

    def of(self, values: Floats) -> "Moments":
        """The moments of other values for the same rows."""
        return Moments(values, self.weights, self.codes, self.count, self.valid)

    def weighed(self, weights: Floats | None) -> "Moments":
        """The same with other weights."""
        return replace(self, weights=weights)

    def at_rows(self, figures: Figures) -> Figures:
        """Each row's own group's figure."""
        return figures if self.codes is None else figures.take(self.codes, mode="wrap")

    @cached_property
    def overall(self) -> "Moments":
        """Of all the groups together."""
        return Moments(self.values, self.weights, valid=self.valid)

    @property
    def rows(self) -> Figures:
        return self._sums[0] if self.weights is None else self._unweighted.n

    @cached_property
    def _unweighted(self) -> "Moments":
        return self.weighed(None)

    @cached_property
    def _sums(self) -> Sequence[Figures]:
        return self._totals(lambda part: (1.0, part.values))

    @property
    def n(self) -> Figures:
        """The sum of the weights."""
        return self._sums[0]

    @property
    def sum(self) -> Figures:
        return self._sums[1]

    @cached_property
    def rough_mean(self) -> Figures:
        """From one pass. It may be off in its last digits, even if all values are equal."""
        n, total = self._sums
        return ratio(total, n)

    def _less(self, centre: Figures, rest: Figures = None) -> Floats:
        gaps: Floats = np.subtract(self.values, self._against_rows(centre), dtype=float)
        if rest is not None:
            gaps -= self._against_rows(rest)
        return gaps

    def _against_rows(self, figures: Figures) -> Figures:
        return figures if self.count == 1 else self.at_rows(figures)

    @cached_property
    def _about_rough_mean(self) -> tuple[Figures, Figures]:
        """What its rounding lost, and the sum of squares."""
        centre = self.rough_mean
        total, squares = self._totals(lambda part: (gaps := part._less(centre), gaps * gaps))
        return ratio(total, self.n), squares

    @cached_property
    def mean(self) -> Figures:
        # Narrow values leave a double room to add them up without rounding that matters.
        is_narrow = self.values.itemsize < 8 and self.weights is None
        return self.rough_mean if is_narrow else self.mean_less(0.0)

    def mean_less(self, origin: float) -> Figures:
        """The mean less a number near it, with the digits that the mean itself has no room for."""
        return (self.rough_mean - origin) + self._about_rough_mean[0]

    @cached_property
    def deviations(self) -> Floats:
        """Of each row from its group's mean."""
        found, centres = np.empty(len(self.values)), (self.rough_mean, self._about_rough_mean[0])
        every = replace(self, valid=None)
        parallel.run(
            lambda rows: np.copyto(found[rows], every.part(rows)._less(*centres)), blocks(found)
        )
        return found

    @cached_property
    def squares(self) -> Figures:
        """The sum of squared deviations. Rounding error alone counts as 0."""
        (lost, squares), n, least = self._about_rough_mean, self._sums[0], 1e-20 * self.rough_mean
        excess = _zero_where(n <= 0, n * lost * lost)
        return _zero_where(
            squares - excess <= 1e-9 * excess + n * (least * least), squares - excess
        )

    @cached_property
    def _higher_powers(self) -> Sequence[Figures]:
        centres = self.rough_mean, self._about_rough_mean[0]

        def powers(part: Moments) -> tuple[Floats, Floats]:
            gaps = part._less(*centres)
            squares = gaps * gaps
            return squares * gaps, squares * squares

        return self._totals(powers)

    @property
    def cubes(self) -> Figures:
        return self._higher_powers[0]

    @property
    def fourths(self) -> Figures:
        return self._higher_powers[1]

    @cached_property
    def variance(self) -> Figures:
        return ratio(self.squares, self.n - 1)

    @property
    def sd(self) -> Figures:
        return np.sqrt(self.variance)

    @property
    def se(self) -> Figures:
        """The standard error of the mean."""
        return np.sqrt(ratio(self.variance, self.n))

    @cached_property
    def minimum(self) -> Figures:
        return self._extreme(np.minimum, np.inf)

    @cached_property
    def maximum(self) -> Figures:
        return self._extreme(np.maximum, -np.inf)

    def _extreme(self, pick: np.ufunc, start: float) -> Figures:
        if (short := self._short()) is not None and len(values := short.values):
            # To find its place is quicker than to reduce.
            return np.float64(values.item(values.argmin() if start > 0 else values.argmax()))
        spans = blocks(self.values)
        if self.codes is None or self.count == 1:
            ends = [pick.reduce(p.values) for p in map(self.part, spans) if len(p.values)]
            end = reduce(pick, ends) if ends else start
            figure = np.float64(np.nan if end == start else end)
            return figure if self.codes is None else np.array([figure])
        found = np.full(self.count, start)
        for part in map(self.part, spans):
            assert part.codes is not None
            pick.at(found, part.codes, part.values.astype(np.float64, copy=False))
        found[found == start] = np.nan
        return found

    @property
    def range(self) -> Figures:
        return self.maximum - self.minimum

    @property
    def is_binary(self) -> Figures:
        """Whether all the values are 0 or 1."""
        return self.add((self.values != 0) & (self.values != 1)) == 0

    @property
    def skewness(self) -> Figures:
        """With divisor n, as Stata has it."""
        return ratio(self.cubes * np.sqrt(self.n), self.squares**1.5)

    @property
    def kurtosis(self) -> Figures:
        """With divisor n, and 3 for a normal distribution, as Stata has it."""
        return ratio(self.fourths * self.n, self.squares**2)

    @property
    def adjusted_skewness(self) -> Figures:
        """Fisher's G1, as SPSS has it."""
        n = self.n
        return self.skewness * ratio(np.sqrt(np.abs(n * (n - 1))), n - 2)

    @property
    def adjusted_kurtosis(self) -> Figures:
        """Fisher's G2, which is 0 for a normal distribution, as SPSS has it."""
        n = self.n
        return ratio(ratio((n - 1) * ((n + 1) * self.kurtosis - 3 * (n - 1)), n - 2), n - 3)

    @property
    def skewness_se(self) -> Figures:
        n = self.n
        return np.sqrt(ratio(6 * n * (n - 1) / ((n + 1) * (n + 3)), n - 2))

    @property
    def kurtosis_se(self) -> Figures:
        n = self.n
        return 2 * self.skewness_se * np.sqrt(ratio((n * n - 1) / (n + 5), n - 3))

    @property
    def geometric_mean(self) -> Figures:
        """Missing if a value is negative."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.exp(ratio(self.add(np.log(self.values)), self.n))

    @property
    def harmonic_mean(self) -> Figures:
        """Missing unless all values are positive."""
        return ratio(self.n, self.add(ratio(1.0, self.values)))
