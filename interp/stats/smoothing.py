"""Curves through data: kernel densities, lowess, local and global polynomials."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats, Ints, ratio
from interp.parallel import stretches
from interp.stats.algebra import COLLINEAR, inverse
from interp.stats.moments import Moments
from interp.stats.probability.distributions import normal_density
from interp.stats.quantiles import Ordered


class Kernel(NamedTuple):
    """`shape` takes distances, in bandwidths, of less than `reach`."""

    shape: Callable[[Floats], Floats]
    reach: float = 1


KERNELS = {
    "epanechnikov": Kernel(lambda z: 0.75 * (1 - z * z / 5) / math.sqrt(5), math.sqrt(5)),
    "epan2": Kernel(lambda z: 0.75 * (1 - z * z)),
    "biweight": Kernel(lambda z: 15 / 16 * (1 - z * z) ** 2),
    "cosine": Kernel(lambda z: 1 + np.cos(2 * np.pi * z), 0.5),
    "gaussian": Kernel(normal_density, 38),
    "parzen": Kernel(
        lambda z: np.where(z <= 0.5, 4 / 3 - 8 * z**2 + 8 * z**3, 8 * (1 - z) ** 3 / 3)
    ),
    "rectangle": Kernel(lambda z: np.full(len(z), 0.5)),
    "triangle": Kernel(lambda z: 1 - z),
}
# The coefficient of each power in (1 - z³)³.
_TRICUBE = {0: 1, 3: -3, 6: 3, 9: -1}


def silverman(values: Floats, weights: Floats | None = None) -> float:
    """The rule-of-thumb bandwidth of a density. Weights are frequencies."""
    moments = Moments(values, weights)
    lower, upper = Ordered.of(values, weights).averaged(np.array([0.25, 0.75]))
    spread = min(moments.sd, (upper - lower) / 1.349) or moments.sd
    return float(0.9 * spread / moments.n**0.2)


def _near(x: Floats, at: float, bandwidth: float, kernel: Kernel) -> tuple[slice, Floats]:
    """The sorted values that the kernel reaches from a point, and its height at each."""
    reach = bandwidth * kernel.reach
    rows = slice(np.searchsorted(x, at - reach, "right"), np.searchsorted(x, at + reach))
    return rows, kernel.shape(np.abs(x[rows] - at) / bandwidth)


def density(
    values: Floats, weights: Floats | None, at: Floats, bandwidth: float, kernel: Kernel
) -> Floats:
    x, counts = Ordered.of(values, weights).distinct
    points, places = np.unique(at, return_inverse=True)
    windows = (_near(x, point, bandwidth, kernel) for point in points.tolist())
    sums = np.array([counts[rows] @ heights for rows, heights in windows])[places]
    return np.where(np.isnan(at), np.nan, sums / (bandwidth * counts.sum()))


def _level(distances: Floats, y: Floats, weights: Floats, degree: int) -> tuple[float, bool]:
    """A weighted polynomial's value at distance 0, and whether the rows determine all its terms."""
    terms = [weights]
    for _ in range(2 * degree):
        terms.append(terms[-1] * distances)
    sums, orders = np.array([term.sum() for term in terms]), np.arange(degree + 1)
    unscaled = inverse(sums[orders[:, None] + orders], COLLINEAR)
    level = unscaled[0] @ np.array([term @ y for term in terms[: degree + 1]])
    return float(level), bool(np.diag(unscaled).all())


def lowess(x: Floats, y: Floats, share: float, degree: int = 1, tricube: bool = True) -> Floats:
    """Stata's, of data sorted by x. Each window is centred by rank, and so is shorter near the
    ends. There are no robustness steps.

    On either side of a row its weights are a polynomial in x. So running sums of powers give
    every window's sums, in time linear in the rows.
    """
    reach, rows = max(int((len(x) * share - 0.5) / 2), 0), np.arange(len(x))
    ends = np.array([np.maximum(rows - reach, 0), rows, np.minimum(rows + reach + 1, len(x))])
    widths = 1.0001 * np.maximum(x - x[ends[0]], x[ends[2] - 1] - x)
    terms = _TRICUBE if tricube else {0: 1}

    def smooth(near: slice) -> Floats:
        sums = _window_powers(x, y, near, ends[:, near], widths[near], max(terms) + 2 * degree)
        weighted = np.zeros((2 * degree + 1, 2, sums.shape[-1]))
        for power, coefficient in terms.items():
            own = sums[power : power + len(weighted)]
            weighted += coefficient * (own[:, :, 1] + (-1) ** power * own[:, :, 0])
        s, t = weighted[:, 0], weighted[:, 1]
        if not degree:
            return np.asarray(t[0] / s[0])
        spread = s[2] - s[1] * s[1] / s[0]
        slope = np.where(spread > 0, ratio(t[1] - s[1] * t[0] / s[0], spread), 0)
        return np.asarray((t[0] - slope * s[1]) / s[0])

    return np.concatenate([y[:0], *map(smooth, _neighbours(x, widths, reach + 1))])


def _neighbours(x: Floats, widths: Floats, most: int) -> Iterator[slice]:
    """Stretches of rows so close, beside their windows' widths, that powers about one centre
    lose few digits.
    """
    waiting = stretches(len(x), most)[::-1]
    while waiting:
        near = waiting.pop()
        own, span = widths[near], x[near.stop - 1] - x[near.start]
        if span > own.min() / 2:
            cut = int(np.searchsorted(x[near], x[near.start] + span / 2, "right"))
        elif own.max() > 1e12 * own.min(initial=np.inf, where=own > 0):
            cut = len(own) // 2
        else:
            yield near
            continue
        cut = near.start + min(cut, len(own) - 1)
        waiting += [slice(cut, near.stop), slice(near.start, cut)]


def _window_powers(
    x: Floats, y: Floats, near: slice, ends: Ints, widths: Floats, highest: int
) -> Floats:
    """Sums of the powers of the distance from each row, in its window's widths: by power, then
    for 1 and for y, then for the left and the right side, then by row.
    """
    start, stop = int(ends[0, 0]), int(ends[2, -1])
    centre, scale = x[near.start] / 2 + x[near.stop - 1] / 2, widths.max() or 1
    distances, pivot = (x[start:stop] - centre) / scale, near.start - start
    terms = np.array([np.ones(stop - start), y[start:stop]])
    running, sums = np.zeros((2, stop - start + 1)), np.empty((highest + 1, 2, 2, len(widths)))
    for power in range(highest + 1):
        # Outwards, so that no far value is added and then taken away.
        np.cumsum(terms[:, pivot:], 1, out=running[:, pivot + 1 :])
        running[:, :pivot] = -np.cumsum(terms[:, :pivot][:, ::-1], 1)[:, ::-1]
        sums[power] = np.diff(running[:, ends - start], axis=1)
        terms *= distances
    # Pascal's triangle moves the origin from the centre to each row.
    for power in range(1, highest + 1):
        sums[power:] -= distances[pivot : pivot + len(widths)] * sums[power - 1 : -1]
    stretch = scale / np.where(widths > 0, widths, scale)
    return np.asarray(sums * stretch ** np.arange(highest + 1)[:, None, None, None])


def local_polynomial(
    x: Floats, y: Floats, weights: Floats, at: Floats, bandwidth: float, kernel: Kernel, degree: int
) -> Floats:
    """Missing where too few values are near."""
    order = np.argsort(x)
    x, y, weights, smooth = x[order], y[order], weights[order], []
    points, places = np.unique(at, return_inverse=True)
    for point in points.tolist():
        rows, heights = _near(x, point, bandwidth, kernel)
        found = _level((x[rows] - point) / bandwidth, y[rows], heights * weights[rows], degree)
        smooth.append(found[0] if found[1] else np.nan)
    return np.asarray(np.array(smooth)[places])


class Polynomial(NamedTuple):
    """A least-squares curve, in powers of x less `centre`, over `scale`."""

    b: Floats
    unscaled: Floats
    variance: float
    df: float
    centre: float
    scale: float

    @classmethod
    def fit(cls, x: Floats, y: Floats, weights: Floats | None, degree: int) -> "Polynomial":
        """Weights are frequencies. There must be a row."""
        weights = np.ones(len(x)) if weights is None else weights
        centre, scale = float(x.mean()), float(np.ptp(x)) or 1
        powers = np.vander((x - centre) / scale, degree + 1, increasing=True)
        unscaled = inverse((powers.T * weights) @ powers, COLLINEAR)
        b = unscaled @ (powers.T @ (weights * y))
        df = float(weights.sum() - np.count_nonzero(np.diag(unscaled)))
        variance = float(weights @ (y - powers @ b) ** 2 / df) if df > 0 else np.nan
        return cls(b, unscaled, variance, df, centre, scale)

    def _powers(self, at: Floats) -> Floats:
        return np.vander((at - self.centre) / self.scale, len(self.b), increasing=True)

    def values(self, at: Floats) -> Floats:
        return np.asarray(self._powers(at) @ self.b)

    def leverage(self, at: Floats) -> Floats:
        """The variance of the curve, as a multiple of the residuals' variance."""
        powers = self._powers(at)
        return np.asarray(((powers @ self.unscaled) * powers).sum(axis=1))


def plug_in_bandwidth(x: Floats, y: Floats, weights: Floats, kernel: Kernel, degree: int) -> float:
    """Fan and Gijbels' rule of thumb for a local polynomial, from a global one of 3 degrees more.

    An even degree takes the next odd one's. The outer 5% of x's range at each end has no say.
    """
    order = degree // 2 * 2 + 2
    pilot = Polynomial.fit(x, y, weights, order + 2)
    slopes = np.polynomial.Polynomial(pilot.b).deriv(order)((x - pilot.centre) / pilot.scale)
    inner = np.abs(x - (x.min() + x.max()) / 2) <= 0.45 * pilot.scale
    roughness = weights[inner] @ slopes[inner] ** 2
    # The equivalent kernel's moments, by the midpoint rule.
    step = min(kernel.reach, 8) / 2000
    z = (np.arange(-2000, 2000) + 0.5) * step
    powers, heights = np.vander(z, order, increasing=True), kernel.shape(np.abs(z))
    equivalent = powers @ np.linalg.inv((powers.T * heights) @ powers * step)[0] * heights
    square, moment = equivalent @ equivalent * step, equivalent @ z**order * step
    constant = math.factorial(order) ** 2 * square / (2 * order * moment**2)
    return float(
        pilot.scale * (constant * pilot.variance * 0.9 / roughness) ** (0.5 / (order + 0.5))
    )
