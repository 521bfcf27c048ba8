"""Tail areas and quantiles. scipy.special is imported on first use, and scipy.stats never.

That import takes longer than a small fit, so its z and chi-squared tests use the standard library.
"""

import math
from typing import Any

import numpy as np

# Up to here the terms of the chi-squared tail keep twelve digits and do not take long.
_SHORT_SERIES = 1000
_erfc = np.vectorize(math.erfc, [float])


def special() -> Any:
    import scipy.special

    return scipy.special


def times_log(count: Any, ratio: Any) -> Any:
    """count * ln(ratio), for a ratio that is 0 where the count is. The product is then 0."""
    return count * np.log(ratio + (count == 0))


def log_choose(n: Any, k: Any) -> Any:
    """The logarithm of a binomial coefficient."""
    return np.where((k < 0) | (k > n), -np.inf, -np.log1p(n) - special().betaln(n - k + 1, k + 1))


def normal_cdf(z: Any) -> Any:
    return special().ndtr(z)


def normal_density(z: Any) -> Any:
    return np.exp(-0.5 * np.square(z)) / np.sqrt(2 * np.pi)


def normal_quantile(p: Any) -> Any:
    return special().ndtri(p)


def chi2_tail(statistic: Any, df: Any) -> Any:
    """Missing where there are no degrees of freedom."""
    if _is_single(statistic) and _is_single(df) and 0 < df <= _SHORT_SERIES and df % 1 == 0:
        return np.float64(_chi2_series(max(float(statistic), 0) / 2, int(df)))
    return np.where(np.greater(df, 0), special().chdtrc(df, np.maximum(statistic, 0)), np.nan)[()]


def _is_single(values: Any) -> bool:
    return isinstance(values, float | int) or np.ndim(values) == 0


def _chi2_series(half: float, df: int) -> float:
    """With whole degrees of freedom the tail is a finite sum (Abramowitz and Stegun, 26.4.4-5)."""
    if half in (0, math.inf):
        return float(half == 0)
    powers = [df / 2 - k for k in range(1, df // 2 + 1)]
    terms = (math.exp(a * math.log(half) - half - math.lgamma(a + 1)) for a in powers)
    return min(sum(terms) + df % 2 * math.erfc(math.sqrt(half)), 1)


def f_tail(statistic: Any, df1: Any, df2: Any) -> Any:
    return special().fdtrc(df1, df2, np.maximum(statistic, 0))


def two_sided(statistic: Any, df: Any = None) -> Any:
    """The p of a t, or of a z if there are no degrees of freedom."""
    if df is None:
        reach = np.abs(statistic) / math.sqrt(2)
        return np.float64(math.erfc(reach)) if _is_single(reach) else _erfc(reach)
    return 2 * special().stdtr(df, -np.abs(statistic))


def critical(level: float, df: Any = None) -> Any:
    """The multiple of a standard error in a confidence interval of `level` per cent."""
    from statistics import NormalDist

    p = 0.5 + level / 200
    if df is None and 0 < p < 1:
        return np.float64(NormalDist().inv_cdf(p))
    return normal_quantile(p) if df is None else special().stdtrit(df, p)


def sidak(p: Any, tests: Any) -> Any:
    """The chance of a p this small in some one of several independent tests."""
    with np.errstate(divide="ignore"):
        return -np.expm1(tests * np.log1p(-p))
