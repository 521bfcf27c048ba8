"""The less usual comparisons of two samples: runs, spans, and the median difference."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats, Ints
from interp.stats.probability.distributions import critical, log_choose
from interp.stats.quantiles import Ordered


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


@dataclass(frozen=True, eq=False)
class _Sums:
    """The sums of a value from each of two rising lists, counted without being listed."""

    first: Floats
    second: Floats
    # How often each value occurs, and for `second` the running total of that, from 0.
    times: Floats
    running: Floats
    # Whether the lists are one, and a pair counts in only one order.
    is_one: bool

    def _count(self, ends: Ints) -> float:
        """Of the sums in which each first value has a second from before its end."""
        total = self.times @ self.running[ends]
        if self.is_one:
            total = (total + self.times @ (ends > np.arange(len(ends)))) / 2
        return float(total)

    def at(self, place: float) -> float:
        """In rising order, from 0. Each bisection moves an end inwards, to a sum that occurs."""
        first, second = self.first, self.second
        low, high = first[0] + second[0], first[-1] + second[-1]
        while low < high:
            middle = min(low / 2 + high / 2, np.nextafter(high, low))
            ends = second.searchsorted(middle - first, "right")
            # Beside a huge value, the subtraction may round up to one more.
            ends -= (ends > 0) & (first + second[ends - 1] > middle)
            if self._count(ends) > place:
                high = (first + second[ends - 1])[ends > 0].max()
            else:
                above = (first + second.take(ends, mode="clip"))[ends < len(second)]
                low = max(above.min(), np.nextafter(middle, high))
        return float(low)

    def shift(self, variance: float, level: float) -> Shift:
        last = self._count(np.full(len(self.first), len(self.second))) - 1
        below = self.at(last // 2)
        median = below / 2 + self.at(last // 2 + 1) / 2 if last % 2 else below
        depth = math.floor((last + 1) / 2 - critical(level) * math.sqrt(variance))
        return Shift(median, *(self.at(p) if depth >= 0 else np.nan for p in (depth, last - depth)))


def shift_between(first: Ordered, second: Ordered, level: float) -> Shift:
    """The weights must be whole."""
    (x, x_times), (y, y_times) = first.distinct, second.distinct
    m, n = x_times.sum(), y_times.sum()
    sums = _Sums(x, -y[::-1], x_times, np.append(0, y_times[::-1].cumsum()), is_one=False)
    return sums.shift(m * n * (m + n + 1) / 12, level)


def shift_within(differences: Ordered, level: float) -> Shift:
    values, times = differences.distinct
    n, sums = times.sum(), _Sums(values / 2, values / 2, times, np.append(0, times.cumsum()), True)
    return sums.shift(n * (n + 1) * (2 * n + 1) / 24, level)
