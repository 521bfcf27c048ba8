"""Confidence limits of proportions, counts, variances and percentiles. A level is in per cent."""

from typing import NamedTuple, TypeAlias

import numpy as np

from interp.arrays import ratio
from interp.stats.counts.contingency import binomial_cdf
from interp.stats.probability.distributions import critical, log_choose, special
from interp.stats.quantiles import Ordered

Limits: TypeAlias = tuple[float, float]


def _tail(level: float) -> float:
    return (100 - level) / 200


def exact_proportion(k: float, n: float, level: float) -> Limits:
    """Clopper and Pearson's."""
    inverse, tail = special().betaincinv, _tail(level)
    lower = float(inverse(k, n - k + 1, tail)) if k else 0.0
    return lower, float(inverse(k + 1, n - k, 1 - tail)) if k < n else 1.0


def proportion(k: float, n: float, level: float, method: str) -> Limits:
    """By the method "exact", "jeffreys", "wald", "wilson" or "agresti". It may pass 0 or 1."""
    if method == "exact":
        return exact_proportion(k, n, level)
    if method == "jeffreys":
        lower, upper = special().betaincinv(k + 0.5, n - k + 0.5, [_tail(level), 1 - _tail(level)])
        return lower, upper
    z = critical(level)
    added = 0 if method == "wald" else z * z
    centre = (k + added / 2) / (n + added)
    reach = z * np.sqrt(centre * (1 - centre) / (n + added))
    if method == "wilson":
        reach = z * np.sqrt(k * (n - k) / n + added / 4) / (n + added)
        return (centre - reach if k else 0.0), (centre + reach if k < n else 1.0)
    return centre - reach, centre + reach


def likelihood_proportion(k: float, n: float, level: float) -> Limits:
    """The proportions that a likelihood-ratio test does not reject."""
    from scipy.optimize import brentq

    def gap(p: float) -> float:
        return float(_log_chance(k, n, k / n) - _log_chance(k, n, p) - critical(level) ** 2 / 2)

    lower = brentq(gap, 1e-300, k / n) if k else 0.0
    return lower, brentq(gap, k / n, 1 - 1e-16) if k < n else 1.0


def poisson_count(k: float, level: float) -> Limits:
    inverse, tail = special().gammaincinv, _tail(level)
    return float(inverse(k, tail)) if k else 0.0, float(inverse(k + 1, 1 - tail))


def normal_variance(variance: float, n: float, level: float) -> Limits:
    tails = [_tail(level), 1 - _tail(level)]
    lower, upper = (n - 1) * variance / special().chdtri(n - 1, tails)
    return lower, upper


def bonett_variance(variance: float, n: float, kurtosis: float, level: float) -> Limits:
    z = critical(level)
    factor = n / (n - z) if n > z else np.nan
    reach = z * factor * np.sqrt(ratio(kurtosis - ratio(n - 3, n), n - 1))
    return factor * variance * np.exp(-reach), factor * variance * np.exp(reach)


class PercentileLimits(NamedTuple):
    lower: float
    upper: float
    # Whether a limit would lie beyond the sample, and was held at its end.
    held: bool


def _binomial_position(n: int, p: float, tail: float) -> float:
    """Where the binomial distribution function, drawn in straight lines, reaches `tail`."""
    below, above = -1, n
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (middle, above) if binomial_cdf(middle, n, p) <= tail else (below, middle)
    low, high = binomial_cdf(below, n, p), binomial_cdf(above, n, p)
    return below + (tail - low) / (high - low)


def percentile(ordered: Ordered, p: float, level: float, *, conservative: bool) -> PercentileLimits:
    """Mood and Graybill's, between order statistics or, if `conservative`, at them."""
    n = int(ordered.n)
    depths = np.array([_binomial_position(n, share, _tail(level)) + 1 for share in (p, 1 - p)])
    low, high = np.floor(depths) if conservative else depths
    lower, upper = ordered.at(np.array([low, n + 1 - high]))
    return PercentileLimits(lower, upper, bool(depths.min() < 1))


class BinomialTest(NamedTuple):
    lower: float
    upper: float
    two_sided: float
    # The nearest count in the other tail that is no more likely than the one observed, if any.
    opposite: int | None


def binomial_chance(k: float, n: float, p: float) -> float:
    return float(np.exp(_log_chance(k, n, p)))


def _log_chance(k: float, n: float, p: float) -> float:
    f = special()
    return float(f.xlogy(k, p) + f.xlog1py(n - k, -p) + log_choose(n, k))


def binomial_test(k: int, n: int, p: float) -> BinomialTest:
    """Two-sided by adding up all the counts that are no more likely than the one observed."""
    lower, upper = binomial_cdf(k, n, p), binomial_cdf(n - k, n, 1 - p)
    if k == n * p:
        return BinomialTest(lower, upper, 1.0, None)
    is_low, bound = k < n * p, _log_chance(k, n, p) + 1e-7
    # Bisection between the mean and the far end, over which the chances fall.
    near, far = (int(np.ceil(n * p)) - 1, n + 1) if is_low else (int(n * p) + 1, -1)
    while abs(far - near) > 1:
        middle = (near + far) // 2
        near, far = (near, middle) if _log_chance(middle, n, p) <= bound else (middle, far)
    both = lower + binomial_cdf(n - far, n, 1 - p) if is_low else upper + binomial_cdf(far, n, p)
    return BinomialTest(lower, upper, min(both, 1.0), far if 0 <= far <= n else None)
