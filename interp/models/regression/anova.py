"""The general linear model: estimable functions, and sums of squares of types I to III.

The design has an indicator for every level and cell, so empty cells need no special care.
There may be several outcomes, and a sum of squares is then a matrix of cross-products.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from interp.arrays import Bools, Floats, Ints, ratio
from interp.models.design import Covariate, Design, DesignColumn, Factor, Term
from interp.models.engine.origins import covariate_names, far_origins, is_origin_free, moved
from interp.models.regression.linear import LeastSquares
from interp.models.sample import Sample
from interp.stats.algebra import COLLINEAR, independent, inverse
from interp.stats.inference import FTest

# Below this share of its terms' sizes, a sum is rounding error.
_NEGLIGIBLE = 1e-7


@dataclass(frozen=True, eq=False)
class Source:
    """A line of an analysis of variance. `products` has a row and a column for each outcome."""

    products: Floats
    df: float

    @classmethod
    def pooled(cls, *sources: "Source") -> "Source":
        return cls(np.sum([s.products for s in sources], axis=0), sum(s.df for s in sources))

    @property
    def ss(self) -> float:
        """Summed over the outcomes, if there are several."""
        return float(np.trace(self.products))

    @property
    def ms(self) -> float:
        return self.ss / self.df if self.df > 0 else np.nan

    def against(self, error: "Source") -> FTest:
        return FTest(float(ratio(self.ms, error.ms)), self.df, error.df)

    def on(self, combinations: Floats) -> "Source":
        """For new outcomes, each a row of weights on the old ones."""
        return Source(combinations @ self.products @ combinations.T, self.df)


def _factor_names(term: Term) -> set[str]:
    return {part.name for part in term if isinstance(part, Factor)}


def contains(outer: Term, inner: Term) -> bool:
    """Whether it has the same covariates and more factors. The constant is the empty term."""
    same_covariates = len(outer) > len(inner) and covariate_names(outer) == covariate_names(inner)
    return same_covariates and _factor_names(outer) > _factor_names(inner)


def _orthonormal(rows: Floats) -> Floats:
    """A basis of their span, as columns. Rounding must not let a large mean into a contrast."""
    return np.asarray(np.linalg.qr(rows.T)[0] * (np.abs(rows).sum(axis=0) > 0)[:, None])


def _normalized(matrix: Floats) -> Floats:
    """Its columns that are not zero, at a length of 1."""
    lengths = np.linalg.norm(matrix, axis=0)
    return np.asarray(matrix[:, lengths > 0] / lengths[lengths > 0])


def _spaces(matrix: Floats) -> tuple[Floats, Floats]:
    """Orthonormal bases of the span of its columns, and of what is orthogonal to them."""
    vectors, values, _ = np.linalg.svd(matrix)
    rank = int(np.count_nonzero(values > 1e-9))
    return vectors[:, :rank], vectors[:, rank:]


def _aliases(design: Design, columns: Floats, sums: Floats, kept: Bools, shift: Floats) -> Floats:
    """Each redundant column in terms of the kept ones. Whole coefficients are made exact.

    Columns with the same covariates are tried first. They nearly always suffice, and a covariate
    far from zero, such as a date, does not make them nearly collinear.
    """

    def regressed(on: Bools, wanted: Bools) -> Floats:
        unscaled, x = inverse(sums[np.ix_(on, on)]), columns[:, on]
        b = unscaled @ sums[np.ix_(on, wanted)]
        # A fit to the residuals wins back the digits that cross-products lose.
        return np.asarray(b + unscaled @ (x.T @ (columns[:, wanted] - x @ b)))

    full = np.zeros(sums.shape)
    covariates = [covariate_names(column.term) for column in design.columns]
    constant = np.array([not column.term for column in design.columns])
    for names in {covariates[j] for j in np.flatnonzero(~kept)}:
        alike = np.array([each == names for each in covariates])
        on, wanted = kept & (alike | constant), ~kept & alike
        full[np.ix_(on, wanted)] = regressed(on, wanted)
    waiting = ~kept & ((sums * full).sum(axis=0) < (1 - COLLINEAR) * np.diag(sums))
    if waiting.any():
        full[np.ix_(kept, waiting)] = regressed(kept, waiting)
    found = full[np.ix_(kept, ~kept)]
    lengths = np.sqrt(np.diag(sums))
    slack = _NEGLIGIBLE * lengths[~kept] / lengths[kept, None]
    found = np.where(np.abs(found - found.round()) <= slack, found.round(), found)
    if constant.any():
        level = found[0] + shift[~kept] - shift[kept] @ found
        slack = _NEGLIGIBLE * (np.abs(shift[~kept]) + np.abs(shift[kept]) @ np.abs(found))
        found[0] = np.where(np.abs(level - level.round()) <= slack, level.round(), level)
    return np.asarray(found)


def _design(terms: Sequence[Term], constant: bool) -> Design:
    return Design((*[DesignColumn()] * constant, *Design.of(terms, constant=False).columns))


def _apart(columns: Floats) -> Bools:
    """Like `independent`, but from the columns themselves, which keeps twice the digits."""
    basis, kept = np.zeros(columns.T.shape), np.zeros(columns.shape[1], bool)
    for j, column in enumerate(columns.T):
        rest = column - basis[:j] @ column @ basis[:j]
        rest -= basis[:j] @ rest @ basis[:j]
        if (length := np.linalg.norm(rest)) > 1e-13 * np.linalg.norm(column):
            basis[j], kept[j] = rest / length, True
    return kept


@dataclass(frozen=True, eq=False)
class LinearModel:
    """`design` has the constant first, and omits each column that depends on earlier ones.

    Columns, outcomes and hypotheses are held as coordinates on an orthonormal basis of the
    model's space, the first of which is the constant's.
    """

    design: Design
    # Of every column, and of the outcomes. Neither is centred.
    columns: Floats
    outcomes: Floats
    # Each redundant column as a combination of the active ones.
    aliases: Floats
    # For all the columns: B is `root @ outcomes`, and its variance a multiple of `root @ root.T`.
    root: Floats
    error: Source
    # The same fit on the same basis, with the covariates that lie far from zero centred.
    near: "LinearModel | None" = None
    # Of such a fit: where it measures those covariates from.
    origins: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def at_any_origin(
        cls, terms: Sequence[Term], sample: Sample, names: Sequence[str], constant: bool, n: float
    ) -> "LinearModel":
        """Like `of`, but no interaction is lost because its covariate lies far from zero."""
        origins, back = far_origins(_design(terms, constant), sample)
        near = cls.of(terms, moved(sample, origins), names, constant=constant, n=n)
        if back is None:
            return near
        kept = near.design.active
        # The original columns, in terms of the active ones that were fitted.
        original = back[kept] + near.aliases @ back[~kept]
        null = near._null_space
        if (np.abs(original @ null) > 1e-13 * (np.abs(original) @ np.abs(null))).any():
            # What is redundant depends on the origin, as when a covariate is constant in a cell.
            return cls.of(terms, sample, names, constant=constant, n=n)
        root = np.zeros(near.root.shape)
        root[kept] = np.linalg.inv(original[:, kept]) @ near.root[kept]
        columns = near.columns[:, kept] @ original
        return replace(near, columns=columns, root=root, near=replace(near, origins=origins))

    @classmethod
    def of(
        cls,
        terms: Sequence[Term],
        sample: Sample,
        names: Sequence[str],
        *,
        constant: bool = True,
        n: float | None = None,
    ) -> "LinearModel":
        """`names` are the outcomes. The factors of `terms` must have no coding.

        `n` is the number of observations, where it is not the sample's own.
        """
        design = _design(terms, constant)
        others = (DesignColumn((Covariate(name),), (0,)) for name in names[:-1])
        fit = LeastSquares.of(Design((*design.columns, *others)), sample, sample.stored(names[-1]))
        return cls.from_squares(design, fit, sample.n if n is None else n)

    @classmethod
    def from_squares(cls, design: Design, fit: LeastSquares, n: float) -> "LinearModel":
        """`fit` has the design's columns, and after them the outcomes."""
        size = len(design.columns)
        sums = fit.factor[:, :size].T @ fit.factor[:, :size]
        kept = independent(sums)
        aliases = _aliases(design, fit.factor[:, :size], sums, kept, fit.shift[:size])
        design, rank = design.marked(np.flatnonzero(~kept).tolist(), "omitted"), int(kept.sum())
        fit = fit.without(np.flatnonzero(~kept).tolist())
        upper, residual = fit.factor[:rank].copy(), fit.factor[rank:, rank:]
        upper[:1] += upper[:1, :1] * fit.shift
        # What rounding leaves of a perfect fit, or of a constant outcome, is no error term.
        noise = 1e-14 * np.linalg.norm(upper[:, rank:], axis=0)
        residual = residual * (np.linalg.norm(residual, axis=0) > noise)
        outcomes = upper[:, rank:] * (np.abs(upper[:, rank:]) > noise / 10)
        columns, root = np.empty((rank, len(kept))), np.zeros((len(kept), rank))
        columns[:, kept], columns[:, ~kept] = upper[:, :rank], upper[:, :rank] @ aliases
        root[kept] = np.linalg.inv(upper[:, :rank])
        error = Source(residual.T @ residual, n - rank)
        return cls(design, columns, outcomes, aliases, root, error)

    @property
    def has_constant(self) -> bool:
        return self.design.constant is not None

    @property
    def terms(self) -> tuple[Term, ...]:
        """With the empty term first, if there is a constant."""
        return ((),) * self.has_constant + self.design.terms

    @cached_property
    def b(self) -> Floats:
        """A row for each column, zero if it is redundant, and a column for each outcome."""
        return np.asarray(self.root @ self.outcomes)

    @cached_property
    def _null_space(self) -> Floats:
        """The combinations of the design's columns that vanish."""
        active = self.design.active
        null = np.empty((len(active), self.aliases.shape[1]))
        null[active], null[~active] = self.aliases, -np.eye(null.shape[1])
        return null

    def estimable(self, functions: Floats) -> Bools:
        """For each row of weights on the design's columns."""
        slack = _NEGLIGIBLE * (np.abs(functions) @ np.abs(self._null_space)) + 1e-12
        return np.asarray((np.abs(functions @ self._null_space) <= slack).all(axis=1))

    def basis(self, functions: Floats) -> Floats:
        """The hypothesis that some estimable functions are all zero."""
        rows = functions[independent(functions @ functions.T)]
        return _orthonormal(rows @ self.root)

    def source(self, basis: Floats) -> Source:
        projected = basis.T @ self.outcomes
        return Source(projected.T @ projected, basis.shape[1])

    @property
    def explained(self) -> Source:
        """All the terms but the constant."""
        return self.source(np.eye(len(self.outcomes))[:, int(self.has_constant) :])

    def sum_of_squares(self, term: Term, kind: int = 3) -> Source:
        """Type 1 is sequential, type 3 partial. Type 2 adjusts for all that do not contain it."""
        return self.source(self.hypothesis(term, kind))

    def hypothesis(self, term: Term, kind: int = 3) -> Floats:
        """An orthonormal basis of what the term's sum of squares measures."""
        if kind == 3:
            return _orthonormal(self._type_three(term) @ self.root)
        if kind == 1:
            before = list(self.terms[: self.terms.index(term)])
        else:
            before = [t for t in self.terms if t != term and not contains(t, term)]
        if self.near and all(is_origin_free(_design(t, False)) for t in (before, [*before, term])):
            return self.near.hypothesis(term, kind)
        adjusting = self._places(before)
        columns = self.columns[:, np.append(adjusting, self._places([term]))]
        if () in before:
            # Centred, so that a large mean does not make a column look like the constant.
            columns[0, 1:] = 0
        kept = _apart(columns) if self.near else independent(columns.T @ columns)
        return np.asarray(np.linalg.qr(columns[:, kept])[0][:, kept[: len(adjusting)].sum() :])

    def _places(self, terms: Sequence[Term]) -> Ints:
        return np.array([j for term in terms for j in self.design.places(term)], np.intp)

    def _type_three(self, term: Term) -> Floats:
        """The estimable functions of the term and of those that contain it, orthogonal to the
        functions of the latter alone. With no empty cells this is the test of sum-to-zero coding.
        """
        own, active = self._places([term]), self.design.active
        places = np.append(own, self._places([t for t in self.terms if contains(t, term)]))
        # An estimable function follows from its weights on the active columns.
        leading = places[active[places]]
        rows = np.zeros((len(leading), len(active)))
        rows[range(len(leading)), leading] = 1
        rows[:, ~active] = self._null_space[leading]
        is_outside = ~active
        is_outside[places] = False
        allowed = _spaces(_normalized(rows[:, is_outside]))[1].T
        inside = allowed @ rows[:, places]
        # Those wanted are the projections of the term's own columns on all that are allowed.
        reach = _spaces(allowed @ _normalized(rows[:, own]))[0]
        functions = np.zeros((reach.shape[1], len(active)))
        functions[:, places] = np.linalg.solve(inside @ inside.T, reach).T @ inside
        return functions

    def functions(self, term: Term, kind: int) -> Floats:
        """The term's hypothesis as rows of weights, each with a 1 on one of its own columns."""
        rows = self.hypothesis(term, kind).T @ self.columns
        rows[np.abs(rows) < 1e-10 * np.linalg.norm(self.columns, axis=0)] = 0
        own = rows[:, self._places([term])]
        return np.asarray(np.linalg.pinv(own[:, independent(own.T @ own)]) @ rows)

    def rows_at(self, shares: Mapping[str, Floats], size: int) -> Floats:
        """Design rows, from each covariate's value and the shares of each factor's levels."""
        rows = np.ones((len(self.design.columns), size))
        for row, column in zip(rows, self.design.columns, strict=True):
            for part, pick in zip(column.term, column.picks, strict=True):
                row *= shares[part.name][..., pick] - self.origins.get(part.name, 0)
        return rows.T

    def expectation(self, basis: Floats, random: Term) -> float:
        """The multiple of a random term's variance in the expected mean square of a hypothesis."""
        columns = self.columns[:, self._places([random])]
        share = float(np.square(basis.T @ columns).sum())
        return share / basis.shape[1] if share > 1e-14 * np.square(columns).sum() else 0.0
