"""The less usual comparisons of two samples: runs, spans, and the median difference."""

import math
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats
from interp.stats.counts.fillings import TooLargeError
from interp.stats.probability.distributions import critical, log_choose

_MOST_PAIRS = 30_000_000


def run_limits(counts: Floats) -> tuple[int, int]:
    """Wald and Wolfowitz's runs: the fewest and the most that the ties allow.

    `counts` has a row for each of two groups, and a column for each distinct value.
    """
    blocks = counts.T.astype(int).tolist()

    def extreme(sign: int) -> int:
        # The best count so far, times the sign, by the group of the last case.
        best: dict[int, int] = {-1: 0}
        for sizes in blocks:
            ways = [(g, g, 1) for g in (0, 1) if not sizes[1 - g]]
            if not ways:
                ways = [(g, 1 - g, 2 * min(sizes) if sign > 0 else 2) for g in (0, 1)]
                ways += [
                    (g, g, 2 * min(sizes[g] - 1, sizes[1 - g]) + 1) for g in (0, 1) if sizes[g] > 1
                ]
            before, best = best, {}
            for start, end, runs in ways:
                total = max(
                    so_far + sign * (runs - (last == start)) for last, so_far in before.items()
                )
                best[end] = max(best.get(end, total), total)
        return sign * max(best.values())

    return extreme(-1), extreme(1)


def runs_cdf(runs: int, first: int, second: int) -> float:
    """The exact chance of so many runs or fewer."""
    ways = sum(
        math.comb(first - 1, a - 1) * math.comb(second - 1, count - a - 1)
        for count in range(2, runs + 1)
        for a in (count // 2, (count + 1) // 2)
    )
    return ways / math.comb(first + second, first)


def moses(counts: Floats, trimmed: int) -> tuple[float, float]:
    """The span of the first group's ranks without some cases at each end, and its one-sided p."""
    (control, other), sizes = counts.sum(axis=1), counts.sum(axis=0)
    kept = control - 2 * trimmed
    if kept < 2:
        return np.nan, np.nan
    ranks = np.cumsum(sizes) - (sizes - 1) / 2
    low, high = ranks[np.cumsum(counts[0]).searchsorted([trimmed + 1, control - trimmed])]
    span = np.floor(high - low + 1.5)
    i = np.arange(min(span - kept, other) + 1)
    logs = log_choose(i + kept - 2, i) + log_choose(other + 2 * trimmed + 1 - i, other - i)
    return span, min(float(np.exp(logs - log_choose(control + other, control)).sum()), 1)


class Shift(NamedTuple):
    """Hodges and Lehmann's estimate, with limits from the normal approximation."""

    value: float
    lower: float
    upper: float


def expanded(values: Floats, weights: Floats | None) -> Floats:
    """Each value as often as its whole weight says."""
    if weights is not None and weights.sum() > _MOST_PAIRS:
        raise TooLargeError
    return values if weights is None else np.repeat(values, weights.astype(int))


def _shift(candidates: Floats, variance: float, level: float) -> Shift:
    candidates.sort()
    depth = math.floor(len(candidates) / 2 - critical(level) * math.sqrt(variance))
    lower, upper = candidates[[depth, -1 - depth]] if depth >= 0 else (np.nan, np.nan)
    return Shift(float(np.median(candidates)), lower, upper)


def shift_between(first: Floats, second: Floats, level: float) -> Shift:
    pairs = len(first) * len(second)
    if pairs > _MOST_PAIRS:
        raise TooLargeError
    variance = pairs * (len(first) + len(second) + 1) / 12
    return _shift(np.subtract.outer(first, second).ravel(), variance, level)


def shift_within(differences: Floats, level: float) -> Shift:
    n = len(differences)
    if n * n > _MOST_PAIRS:
        raise TooLargeError
    averages = np.add.outer(differences, differences)[np.triu_indices(n)] / 2
    return _shift(averages, n * (n + 1) * (2 * n + 1) / 24, level)
