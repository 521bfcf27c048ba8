"""Confidence limits from a profile likelihood."""

from collections.abc import Callable

import numpy as np

from interp.stats.probability.distributions import critical

# A limit this many times as far as Wald's counts as infinite.
_FURTHEST = 48
_MOST_FITS, _MOST_FAILURES = 80, 16


def profile_limits(
    ratio: Callable[[float], float], centre: float, error: float, level: float
) -> list[float]:
    """Where a likelihood-ratio statistic reaches its critical value on each side.

    The statistic is NaN where no fit is found. So is a limit that is infinite, or is not found.
    """
    if not 0 < error < np.inf:
        return [np.nan, np.nan]
    target = float(critical(level))

    def limit(step: float) -> float:
        return centre + step * _reaching(lambda at: np.sqrt(ratio(centre + step * at)), target)

    return [limit(-error), limit(error)]


def _reaching(rising: Callable[[float], float], target: float) -> float:
    """Where a function that starts at 0, and is mostly near the identity, reaches the target.

    Each value takes a fit. Secants need about three, and a bracket keeps them safe.
    """
    low, high, last, last_gap, at, failures = 0.0, np.inf, 0.0, -target, target, 0
    for number in range(_MOST_FITS):
        if low > _FURTHEST * target or failures > _MOST_FAILURES:
            break
        if np.isnan(gap := rising(at) - target):
            # A fit may yet be found there later, from one that is nearer.
            at, failures = (low + at) / 2 if low else at / 8, failures + 1
            continue
        low, high = (low, at) if gap > 0 else (at, high)
        guess = at - gap * (at - last) / (gap - last_gap) if gap != last_gap else np.nan
        # A secant is off by about the product of its two gaps.
        if abs(gap) < 1e-4 and abs(gap * last_gap) < 1e-8:
            return guess if low <= guess <= high else at
        if not (low < guess < min(high, 2 * at) and (number < 8 or number % 3)):
            guess = 2 * low if high == np.inf else np.sqrt(low * high) or high / 8
        last, last_gap, at = at, gap, guess
    return np.nan
