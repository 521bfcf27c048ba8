"""The largest of several t statistics that share one estimate of variance.

A `Tail` gives the chance that the largest of the corresponding z statistics exceeds each value.
Both integrals are smooth and die away at each end, so the trapezoid rule is exact to rounding.
"""

from collections.abc import Callable
from functools import cache
from math import floor, log, log2, sqrt
from typing import Any, TypeAlias

import numpy as np

from interp.arrays import Floats
from interp.stats.probability.distributions import normal_cdf, normal_density, special

Tail: TypeAlias = Callable[[Floats], Floats]
# A tail at bounds whose logs are the multiples of a step: the nth stretch of so many of them.
_Lattice: TypeAlias = Callable[[bool, float, int], Floats]
_STRETCH, _MOST_STEPS = 16, 200


def all_pairs(means: int) -> Tail:
    """Of the differences between all pairs of means. The studentized range is √2 times as large."""
    step = 0.2
    z = np.arange(-8.4, 10, step)
    below, density = normal_cdf(z), normal_density(z)

    def tail(bound: Floats) -> Floats:
        within = below - normal_cdf(z - np.sqrt(2) * bound[:, None])
        return np.asarray(means * step * (below ** (means - 1) - within ** (means - 1)) @ density)

    return tail


def independent(count: int) -> Tail:
    """The maximum modulus."""
    return lambda bound: np.asarray(1 - (1 - 2 * normal_cdf(-bound)) ** count)


def against_control(sizes: Floats, control_size: float, *, two_sided: bool) -> Tail:
    """Dunnett's: of the differences between each of some groups and one control group."""
    shared = np.sqrt(sizes / (sizes + control_size))
    own = np.sqrt(1 - shared**2)
    step = max(own.min() / 5, 0.002)
    z = np.arange(-8.4, 8.4, step)

    def tail(bound: Floats) -> Floats:
        inside = np.ones((len(bound), len(z)))
        for common, rest in zip(shared, own, strict=True):
            below = normal_cdf((common * z - bound[:, None]) / rest) if two_sided else 0
            inside *= normal_cdf((common * z + bound[:, None]) / rest) - below
        return np.asarray(step * (1 - inside) @ normal_density(z))

    return tail


def _on_lattice(tail: Tail) -> _Lattice:
    """Integrals for other t and df meet the same points, so each stretch is worked out once."""

    @cache
    def stretch(is_negative: bool, step: float, number: int) -> Floats:
        bounds = np.exp(step * np.arange(number * _STRETCH, (number + 1) * _STRETCH))
        return tail(-bounds if is_negative else bounds)

    return stretch


def _p(lattice: _Lattice, t: float, df: float) -> float:
    if not (df > 0 and t == t):
        return np.nan
    # The log of the ratio of the estimated standard deviation to the true one has this spread.
    spread, middle = 1 / sqrt(2 * df), log(min(max(abs(t), 1e-100), 1e100))
    step = 2.0 ** floor(log2(min(spread / 2, 0.1)))
    ends = middle - 9 * spread - 30 / df, middle + min(9 * spread, 4)
    first, last = (floor(end / step / _STRETCH) for end in ends)
    tails = np.concatenate([lattice(t < 0, step, number) for number in range(first, last + 1)])
    logs = step * np.arange(first * _STRETCH, (last + 1) * _STRETCH) - middle
    density = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return min(max(float(tails @ density / density.sum()), 0.0), 1.0)


def _critical(lattice: _Lattice, alpha: float, df: float) -> float:
    """By the secant method on the log of p, from the value for a single test."""

    def excess(t: float) -> float:
        return float(np.log(max(_p(lattice, t, df), 1e-300) / alpha))

    t = float(special().stdtrit(df, 1 - alpha / 2))
    before, missed_before, low, high = t, np.nan, -np.inf, np.inf
    for _ in range(_MOST_STEPS):
        missed = excess(t)
        low, high = (t, high) if missed > 0 else (low, t)
        if not abs(missed) > 1e-11 or high - low < 1e-13 * abs(t):
            break
        step = -missed * (t - before) / ((missed - missed_before) or np.nan)
        # Among many means p stays near 1 for long, and a secant from there would leap too far.
        reach = (abs(t) + 1) / 2
        if not max(low, t - reach) < t + step < min(high, t + reach):
            step = min((high - t) / 2, reach) if missed > 0 else max((low - t) / 2, -reach)
        t, before, missed_before = t + step, t, missed
    return t


def _each(work: Callable[[_Lattice, float, float], float], tail: Tail, x: Any, df: Any) -> Any:
    pairs = np.stack(np.broadcast_arrays(x, df), axis=-1)
    distinct, places = np.unique(pairs.reshape(-1, 2), axis=0, return_inverse=True)
    lattice = _on_lattice(tail)
    found = np.array([work(lattice, *pair) for pair in distinct.tolist()])
    return found[places].reshape(pairs.shape[:-1])[()]


def p_value(tail: Tail, t: Any, df: Any) -> Any:
    return _each(_p, tail, t, df)


def critical_value(tail: Tail, alpha: Any, df: Any) -> Any:
    return _each(_critical, tail, alpha, df)


def probability(tail: Tail, scale: float, x: float, df: float, *, inverse: bool) -> float:
    """The distribution function of a statistic that is `scale` times a t, or its inverse."""
    if inverse:
        return scale * float(critical_value(tail, 1 - x, df))
    return 1 - float(p_value(tail, x / scale, df)) if x > 0 else 0
