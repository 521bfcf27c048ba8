"""Probability distributions, on arrays: `GAMMA.cdf(x, shape, scale)`.

Parameters outside a law's range give NaN. Each tail is computed for itself, so that a small
probability keeps its digits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from interp.stats.probability.distributions import log_choose
from interp.stats.probability.distributions import special as sp

Formula: TypeAlias = Callable[..., Any]
_LOG_ROOT_2PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Law:
    """The formulas take a value or a probability, then the parameters, which `allows` checks."""

    allows: Formula
    _log_density: Formula
    _cdf: Formula
    _tail: Formula | None = None
    _quantile: Formula | None = None
    _upper_quantile: Formula | None = None
    # The values that it can take run from here up.
    lowest: float = -np.inf
    discrete: bool = False

    def _checked(self, values: Any, x: Any, parameters: tuple[Any, ...]) -> Any:
        known = ~np.isnan(reduce(np.add, parameters, x))
        return np.where(known & self.allows(*parameters), values, np.nan)

    def _below(self, x: Any) -> Any:
        return np.maximum(np.floor(x) if self.discrete else x, self.lowest)

    def log_density(self, x: Any, *parameters: Any) -> Any:
        impossible = (x < self.lowest) | (self.discrete & (x != np.floor(x)))
        values = np.where(impossible, -np.inf, self._log_density(x, *parameters))
        return self._checked(values, x, parameters)

    def density(self, x: Any, *parameters: Any) -> Any:
        """Of a discrete law, the probability of `x`."""
        return np.exp(self.log_density(x, *parameters))

    def cdf(self, x: Any, *parameters: Any) -> Any:
        values = np.where(x < self.lowest, 0, self._cdf(self._below(x), *parameters))
        return self._checked(values, x, parameters)

    def tail(self, x: Any, *parameters: Any) -> Any:
        """The probability of a value above `x`."""
        if self._tail is None:
            return 1 - self.cdf(x, *parameters)
        values = np.where(x < self.lowest, 1, self._tail(self._below(x), *parameters))
        return self._checked(values, x, parameters)

    def quantile(self, p: Any, *parameters: Any) -> Any:
        if self._quantile is None:
            values = solve(lambda x: self.cdf(x, *parameters) - p, self.lowest)
        else:
            values = self._quantile(p, *parameters)
        return self._checked(np.where((p >= 0) & (p <= 1), values, np.nan), p, parameters)

    def upper_quantile(self, p: Any, *parameters: Any) -> Any:
        """The value that has probability `p` above it."""
        if self._upper_quantile is None:
            return self.quantile(1 - p, *parameters)
        values = self._upper_quantile(p, *parameters)
        return self._checked(np.where((p >= 0) & (p <= 1), values, np.nan), p, parameters)


def solve(rising: Formula, lowest: float = -np.inf) -> Any:
    """Where a rising function of each element crosses zero, by bisection on the scale of asinh."""
    low: Any = np.arcsinh(max(lowest, -1e15))
    high: Any = np.arcsinh(1e15)
    crosses = (rising(np.sinh(low)) <= 0) & ~(rising(np.sinh(high)) <= 0)
    for _ in range(64):
        middle = (low + high) / 2
        under = rising(np.sinh(middle)) < 0
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    return np.where(crosses, np.sinh(high), np.nan)


def _positive(*parameters: Any) -> Any:
    return reduce(np.logical_and, (np.greater(p, 0) for p in parameters), np.True_)


def _is_probability(p: Any) -> Any:
    return (p >= 0) & (p <= 1)


def _is_count(n: Any) -> Any:
    return (n >= 0) & (n % 1 == 0)


def _symmetric(log_density: Formula, cdf: Formula, quantile: Formula) -> Law:
    """A law with a centre and a scale, from its standard form."""
    return Law(
        lambda _, s: s > 0,
        lambda x, m, s: log_density((x - m) / s) - np.log(s),
        lambda x, m, s: cdf((x - m) / s),
        lambda x, m, s: cdf((m - x) / s),
        lambda p, m, s: m + s * quantile(p),
        lambda p, m, s: m - s * quantile(p),
    )


def _special_case(law: Law, parameters: Formula) -> Law:
    """`parameters` turns the new law's into those of the general one."""

    def through(formula: Formula) -> Formula:
        return lambda x, *own: formula(x, *parameters(*own))

    def allows(*own: Any) -> Any:
        return law.allows(*parameters(*own))

    formulas = (law.log_density, law.cdf, law.tail, law.quantile, law.upper_quantile)
    density, cdf, tail, quantile, upper = map(through, formulas)
    return Law(allows, density, cdf, tail, quantile, upper, law.lowest, law.discrete)


# Parameters: centre, scale.
NORMAL = _symmetric(
    lambda z: -0.5 * z * z - _LOG_ROOT_2PI, lambda z: sp().ndtr(z), lambda p: sp().ndtri(p)
)
LOGISTIC = _symmetric(
    lambda z: -np.abs(z) - 2 * np.log1p(np.exp(-np.abs(z))),
    lambda z: 1 / (1 + np.exp(-z)),
    lambda p: np.log(p) - np.log1p(-p),
)
CAUCHY = _symmetric(
    lambda z: -np.log(np.pi * (1 + z * z)),
    lambda z: np.arctan2(1, -z) / np.pi,
    lambda p: np.where((p > 0) & (p < 1), np.tan(np.pi * (p - 0.5)), np.nan),
)
LAPLACE = _symmetric(
    lambda z: -np.abs(z) - np.log(2),
    lambda z: np.where(z < 0, np.exp(-np.abs(z)) / 2, 1 - np.exp(-np.abs(z)) / 2),
    lambda p: np.where(p < 0.5, np.log(2 * p), -np.log(2 - 2 * p)),
)
# Parameters: degrees of freedom.
T = Law(
    _positive,
    lambda x, n: -(n + 1) / 2 * np.log1p(x * x / n) - np.log(n) / 2 - sp().betaln(n / 2, 0.5),
    lambda x, n: sp().stdtr(n, x),
    lambda x, n: sp().stdtr(n, -x),
    lambda p, n: np.where((p > 0) & (p < 1), sp().stdtrit(n, p), np.nan),
    lambda p, n: np.where((p > 0) & (p < 1), -sp().stdtrit(n, p), np.nan),
)
# Parameters: shape, scale.
GAMMA = Law(
    _positive,
    lambda x, a, b: sp().xlogy(a - 1, x / b) - x / b - sp().gammaln(a) - np.log(b),
    lambda x, a, b: sp().gammainc(a, x / b),
    lambda x, a, b: sp().gammaincc(a, x / b),
    lambda p, a, b: b * sp().gammaincinv(a, p),
    lambda p, a, b: b * sp().gammainccinv(a, p),
    lowest=0,
)
WEIBULL = Law(
    _positive,
    lambda x, a, b: np.log(a / b) + sp().xlogy(a - 1, x / b) - (x / b) ** a,
    lambda x, a, b: -np.expm1(-((x / b) ** a)),
    lambda x, a, b: np.exp(-((x / b) ** a)),
    lambda p, a, b: b * (-np.log1p(-p)) ** (1 / a),
    lambda p, a, b: b * (-np.log(p)) ** (1 / a),
    lowest=0,
)
# Parameters: degrees of freedom.
CHI2 = _special_case(GAMMA, lambda df: (df / 2, 2.0))
# Parameters: scale, which is the mean.
EXPONENTIAL = _special_case(WEIBULL, lambda scale: (1.0, scale))
# Parameters: two shapes.
BETA = Law(
    _positive,
    lambda x, a, b: np.where(
        x > 1, -np.inf, sp().xlogy(a - 1, x) + sp().xlog1py(b - 1, -x) - sp().betaln(a, b)
    ),
    lambda x, a, b: sp().betainc(a, b, np.minimum(x, 1)),
    lambda x, a, b: sp().betaincc(a, b, np.minimum(x, 1)),
    lambda p, a, b: sp().betaincinv(a, b, p),
    lambda p, a, b: sp().betainccinv(a, b, p),
    lowest=0,
)
# Parameters: the degrees of freedom of the numerator and of the denominator.
F = Law(
    _positive,
    lambda x, m, n: (
        sp().xlogy(m / 2 - 1, x)
        + m / 2 * np.log(m / n)
        - (m + n) / 2 * np.log1p(m * x / n)
        - sp().betaln(m / 2, n / 2)
    ),
    lambda x, m, n: sp().fdtr(m, n, x),
    lambda x, m, n: sp().fdtrc(m, n, x),
    lambda p, m, n: n / m * sp().betaincinv(m / 2, n / 2, p) / sp().betainccinv(n / 2, m / 2, p),
    lambda p, m, n: n / m * sp().betainccinv(m / 2, n / 2, p) / sp().betaincinv(n / 2, m / 2, p),
    lowest=0,
)
# Parameters: mean, shape.
INVERSE_GAUSSIAN = Law(
    _positive,
    lambda x, m, a: np.where(
        x > 0, np.log(a / x**3) / 2 - _LOG_ROOT_2PI - a * (x - m) ** 2 / (2 * m * m * x), -np.inf
    ),
    lambda x, m, a: sp().ndtr(np.sqrt(a / x) * (x / m - 1)) + _gaussian_reflection(x, m, a),
    lambda x, m, a: sp().ndtr(np.sqrt(a / x) * (1 - x / m)) - _gaussian_reflection(x, m, a),
    lowest=0,
)


def _gaussian_reflection(x: Any, mean: Any, shape: Any) -> Any:
    return np.exp(2 * shape / mean + sp().log_ndtr(-np.sqrt(shape / x) * (x / mean + 1)))


# Parameters: lowest, highest.
UNIFORM = Law(
    lambda a, b: a < b,
    lambda x, a, b: np.where((x < a) | (x > b), -np.inf, -np.log(b - a)),
    lambda x, a, b: np.clip((x - a) / (b - a), 0, 1),
    _quantile=lambda p, a, b: a + p * (b - a),
)
# Parameters: the mean and the standard deviation of the logarithm.
LOGNORMAL = Law(
    lambda _, s: s > 0,
    lambda x, m, s: np.where(x > 0, NORMAL.log_density(np.log(x), m, s) - np.log(x), -np.inf),
    lambda x, m, s: NORMAL.cdf(np.log(x), m, s),
    lambda x, m, s: NORMAL.tail(np.log(x), m, s),
    lambda p, m, s: np.exp(NORMAL.quantile(p, m, s)),
    lowest=0,
)
# Parameters: lowest value, scale.
HALF_NORMAL = Law(
    lambda _, s: s > 0,
    lambda x, m, s: np.where(x < m, -np.inf, np.log(2) + NORMAL.log_density(x, m, s)),
    lambda x, m, s: sp().erf(np.maximum(x - m, 0) / s / np.sqrt(2)),
    _quantile=lambda p, m, s: m + s * np.sqrt(2) * sp().erfinv(p),
)
# Parameters: lowest value, shape.
PARETO = Law(
    _positive,
    lambda x, a, b: np.where(x < a, -np.inf, np.log(b / x) + b * np.log(a / x)),
    lambda x, a, b: 1 - (a / np.maximum(x, a)) ** b,
    _quantile=lambda p, a, b: a * (1 - p) ** (-1 / b),
)

# Parameters: trials, probability.
BINOMIAL = Law(
    lambda n, p: _is_count(n) & _is_probability(p),
    lambda k, n, p: np.where(
        k > n, -np.inf, log_choose(n, k) + sp().xlogy(k, p) + sp().xlog1py(n - k, -p)
    ),
    lambda k, n, p: np.where(k >= n, 1, sp().betaincc(k + 1, n - k, p)),
    lambda k, n, p: np.where(k >= n, 0, sp().betainc(k + 1, n - k, p)),
    lowest=0,
    discrete=True,
)
# Parameters: mean.
POISSON = Law(
    _positive,
    lambda k, m: sp().xlogy(k, m) - m - sp().gammaln(k + 1),
    lambda k, m: sp().pdtr(k, m),
    lambda k, m: sp().pdtrc(k, m),
    lowest=0,
    discrete=True,
)
# The failures before the nth success. Parameters: n, probability.
NEGATIVE_BINOMIAL = Law(
    lambda n, p: (n > 0) & (p > 0) & (p <= 1),
    lambda k, n, p: n * np.log(p) + sp().xlog1py(k, -p) - np.log(n + k) - sp().betaln(n, k + 1),
    lambda k, n, p: sp().betainc(n, k + 1, p),
    lambda k, n, p: sp().betaincc(n, k + 1, p),
    lowest=0,
    discrete=True,
)


def _log_hypergeometric(k: Any, total: Any, marked: Any, drawn: Any) -> Any:
    ways = log_choose(marked, k) + log_choose(total - marked, drawn - k)
    return ways - log_choose(total, drawn)


def _hypergeometric_sum(first: float, last: float, *parameters: float) -> float:
    total, marked, drawn = parameters
    if not 0 <= drawn <= total or not 0 <= marked <= total or first != first or last != last:
        return np.nan
    # Beyond this distance from the mean no term is a positive double.
    mean = drawn * marked / max(total, 1)
    reach = 40 * np.sqrt(mean) + 800
    first, last = max(first, np.floor(mean - reach), 0), min(last, mean + reach, marked, drawn)
    if last - first > 1e7:
        return np.nan
    terms = _log_hypergeometric(np.arange(first, last + 1), *parameters)
    return min(float(np.exp(terms).sum()), 1.0)


_summed = np.vectorize(_hypergeometric_sum, otypes=[float])
# Parameters: population, how many of it are marked, sample.
HYPERGEOMETRIC = Law(
    lambda total, marked, n: _is_count(total) & _is_count(marked) & _is_count(n),
    _log_hypergeometric,
    lambda k, *parameters: _summed(0, k, *parameters),
    lambda k, *parameters: _summed(k + 1, np.inf, *parameters),
    lowest=0,
    discrete=True,
)


def bivariate_normal_cdf(h: Any, k: Any, rho: Any) -> Any:
    """By Owen's T function. The variables are standard, with correlation `rho`."""
    h, k = np.where(h == 0, 1e-150, h), np.where(k == 0, 1e-150, k)
    root, first, second = np.sqrt(1 - rho * rho), sp().ndtr(h), sp().ndtr(k)
    owen = sp().owens_t(h, (k / h - rho) / root) + sp().owens_t(k, (h / k - rho) / root)
    inside = (first + second) / 2 - owen - ((h < 0) != (k < 0)) / 2
    limits = [np.minimum(first, second), first + second - 1]
    return np.maximum(np.select([rho == 1, rho == -1], limits, inside), 0)
