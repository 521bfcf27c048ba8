"""The reliability of a sum of items, from their means and covariances."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats, Ints, ratio
from interp.stats.algebra import as_correlations, eigen, inverse
from interp.stats.inference import ChiSquare, FTest
from interp.stats.moments import Figures
from interp.stats.probability.distributions import special
from interp.stats.structure import factors


def directions(r: Floats) -> Floats:
    """The sign of each item's loading on the first principal factor, given their correlations."""
    loadings = eigen(r - np.diag(np.nan_to_num(ratio(1, np.diag(inverse(r))))))[1][:, 0]
    lean = loadings.sum() if abs(loadings.sum()) > 1e-9 else loadings[0]
    return np.where(loadings * lean < 0, -1.0, 1.0)


def alpha(count: int, item_variances: Figures, scale_variance: Figures) -> Figures:
    """Cronbach's, from the sum of the items' variances and the variance of their sum."""
    return ratio(count, count - 1) * (1 - ratio(item_variances, scale_variance))


def _above_rounding(variance: Figures, item_variances: float) -> Floats:
    """Items such as shares or ranks have a constant sum, whose variance is only rounding."""
    return np.where(variance <= 1e-13 * item_variances, 0, variance)


class Intraclass(NamedTuple):
    value: float
    lower: float
    upper: float
    test: FTest


@dataclass(frozen=True, eq=False)
class Scale:
    n: float
    means: Floats
    covariance: Floats

    def __len__(self) -> int:
        return len(self.means)

    def part(self, items: Ints) -> "Scale":
        return Scale(self.n, self.means[items], self.covariance[np.ix_(items, items)])

    @property
    def variances(self) -> Floats:
        return np.diag(self.covariance)

    @property
    def variance(self) -> float:
        return float(_above_rounding(self.covariance.sum(), self.variances.sum()))

    @property
    def r(self) -> Floats:
        return as_correlations(self.covariance)

    @property
    def alpha(self) -> float:
        return float(alpha(len(self), self.variances.sum(), self.variance))

    @property
    def standardized_alpha(self) -> float:
        return float(alpha(len(self), len(self), _above_rounding(self.r.sum(), len(self))))

    @property
    def rest_variances(self) -> Floats:
        """Of the scale without each item."""
        rest = self.variance - 2 * self.covariance.sum(axis=0) + self.variances
        return _above_rounding(rest, self.variances.sum())

    @property
    def rest_correlations(self) -> Floats:
        """Of each item with the sum of the others."""
        shared = self.covariance.sum(axis=0) - self.variances
        return np.asarray(ratio(shared, np.sqrt(self.variances * self.rest_variances)))

    @property
    def rest_alphas(self) -> Floats:
        others = self.variances.sum() - self.variances
        return np.asarray(alpha(len(self) - 1, others, self.rest_variances))

    @property
    def squared_multiple(self) -> Floats:
        r = np.nan_to_num(self.r)
        return (
            factors.squared_multiple(r) if factors.is_positive_definite(r) else self.means * np.nan
        )

    @property
    def omega(self) -> float:
        """McDonald's, from Hancock and An's closed form of the loadings. It needs three items."""
        apart = self.covariance - np.diag(self.variances)
        if len(self) < 3 or (apart + np.eye(len(self)) <= 0).any():
            return np.nan
        sums = apart.sum(axis=0)
        loadings = np.sqrt((sums**2 - np.square(apart).sum(axis=0)) / (apart.sum() - 2 * sums))
        return float(loadings.sum() ** 2 / self.variance)

    @property
    def parallel(self) -> tuple[float, float, ChiSquare]:
        """The common variance and covariance of parallel items, and Box's test that they are."""
        k, variance = len(self), float(self.variances.mean())
        shared, df = (self.variance / k - variance) / (k - 1), k * (k + 1) / 2 - 2
        fitted = np.linalg.slogdet(shared + np.eye(k) * (variance - shared))[1]
        size = self.n - 1 - k * (k + 1) ** 2 * (2 * k - 3) / (12 * (k - 1) * df)
        return (
            variance,
            shared,
            ChiSquare(size * (fitted - np.linalg.slogdet(self.covariance)[1]), df),
        )

    @property
    def nonadditivity(self) -> float:
        """Tukey's sum of squares, with 1 df."""
        gaps = self.means - self.means.mean()
        product = gaps @ self.covariance.sum(axis=0)
        return float(ratio((self.n - 1) * product**2, self.variance * (gaps @ gaps)))

    def halves(self, first: int) -> tuple["Scale", "Scale"]:
        return self.part(np.arange(first)), self.part(np.arange(first, len(self)))

    def split_half(self, first: int) -> tuple[float, float, float, float]:
        """The halves' correlation, Spearman-Brown for equal and unequal lengths, and Guttman."""
        one, other = (half.variance for half in self.halves(first))
        shared = self.covariance[:first, first:].sum()
        r = float(ratio(shared, np.sqrt(one * other)))
        equal = float(ratio(2 * r, 1 + r))
        product = first * (len(self) - first) / len(self) ** 2
        unequal = ratio(2 * r, abs(r) + np.sqrt(r * r + 4 * product * (1 - r * r)))
        is_even = 2 * first == len(self)
        return r, equal, equal if is_even else unequal, float(ratio(4 * shared, self.variance))

    def guttman(self, first: int) -> list[float]:
        """His six lower bounds. The fourth is of the split after `first` items."""
        count, total = len(self), self.variance or np.nan
        squares = np.square(self.covariance - np.diag(self.variances)).sum(axis=0)
        lowest = 1 - self.variances.sum() / total
        return [
            lowest,
            lowest + np.sqrt(count / (count - 1) * squares.sum()) / total,
            self.alpha,
            self.split_half(first)[3],
            lowest + 2 * np.sqrt(squares.max()) / total,
            1 - self.variances @ (1 - self.squared_multiple) / total,
        ]

    @property
    def squares(self) -> tuple[Floats, Floats]:
        """The sums of squares and the df between people, between items, and of the residual."""
        count, df = len(self), self.n - 1
        people, items = df * self.variance / count, self.n * count * self.means.var()
        residual = max(df * self.variances.sum() - people, 0)
        return np.array([people, items, residual]), np.array([df, count - 1, df * (count - 1)])

    @property
    def hotelling(self) -> tuple[float, FTest]:
        """T², and its test that the items have one mean."""
        steps = np.diff(np.eye(len(self)), axis=0)
        gaps, spread, df = steps @ self.means, steps @ self.covariance @ steps.T, len(steps)
        is_regular = np.linalg.matrix_rank(spread) == df
        t2 = float(self.n * gaps @ np.linalg.solve(spread, gaps)) if is_regular else np.nan
        return t2, FTest(t2 * (self.n - df) / (df * (self.n - 1)), df, self.n - df)

    def intraclass(self, kind: str, items: int, level: float, null: float = 0) -> Intraclass:
        """McGraw and Wong's, for the mean of 1 item or of all. `kind` is "oneway", "consistency"
        or "absolute".
        """
        (sums, dfs), count, n = self.squares, len(self), self.n
        people, raters, error = sums / dfs
        error_df, ratings = dfs[2], count / items
        if kind == "oneway":
            error, error_df = sums[1:].sum() / dfs[1:].sum(), dfs[1:].sum()
        bias = (raters - error) / n if kind == "absolute" else 0

        def value(between: float, per: float) -> float:
            return float(ratio(between - error, between + (per - 1) * error + per * bias))

        def expected(rho: float, per: float) -> tuple[float, float]:
            """The mean square between people that this correlation implies, and its df."""
            odds = per * rho / (1 - rho) if rho < 1 else np.nan
            if kind != "absolute":
                return error * (1 + odds), error_df
            parts = np.array([odds / n * raters, (1 + odds * (n - 1) / n) * error])
            return parts.sum(), float(ratio(parts.sum() ** 2, (parts**2 / dfs[1:]).sum()))

        # SPSS takes the df of the limits from the coefficient at hand, with all the items.
        df, p = expected(value(people, ratings), count)[1], 0.5 + level / 200
        low, high = people / special().fdtri(n - 1, df, p), people * special().fdtri(df, n - 1, p)
        under_null, null_df = expected(null, ratings)
        test = FTest(float(ratio(people, under_null)), n - 1, null_df)
        return Intraclass(value(people, ratings), value(low, ratings), value(high, ratings), test)
