"""Quantile regression, by linear programming."""

from typing import Any, NamedTuple

import numpy as np

from interp.arrays import Floats
from interp.data.groups import groups_of
from interp.models.engine.stream import Stream
from interp.stats.algebra import back_substituted, independent, inverse, triangular_inverse
from interp.stats.probability.distributions import critical, normal_density, normal_quantile
from interp.syntax.errors import CommandError

_FEW_ROWS, _BAND = 1500, 3
_ROWS_A_COLUMN, _MOST_STEPS = 100, 6
# The band may grow to this many times its first size.
_WIDEST = 5
# A residual below these shares of the outcomes' spread and size is 0.
_ON_PLANE, _ROUNDING = 1e-10, 1e-15
_SOLVER_ERROR = 1e-6
# The solver may fail if earlier columns leave less than this share of one, as of a year's square.
_WELL_APART = 1e-8
# So many times the usual size makes an outlier.
_FAR_OUT = 100


class Plane(NamedTuple):
    b: Floats
    # False if other coefficients may fit as well.
    unique: bool
    # For each row of the program: 1 if it is above the plane, 0 if below, and any share if on it.
    sides: Floats


def plane(x: Stream, y: Floats, share: float) -> Plane:
    """The columns must not be collinear."""
    if independent(x.products(), _WELL_APART).all():
        return _plane(x, y, share)
    basis, upper = x.orthonormal()
    found = _plane(basis, y, share)
    return found._replace(b=back_substituted(upper, found.b))


def _plane(x: Stream, y: Floats, share: float) -> Plane:
    """Among many rows, only those near a fit to some of them go into the program, as Portnoy and
    Koenker (1997) do. The answer is exact if the others stay on their sides of it.
    """
    totals, band = (1 - share) * x.sums(), int((_BAND * len(y)) ** (2 / 3) * x.count ** (1 / 3))
    size = min(band, _ROWS_A_COLUMN * x.count)
    if len(y) > max(_FEW_ROWS, 3 * size):
        some = np.random.default_rng(0).choice(len(y), size, replace=False)
        b = _plane(x.take(some), y[some], share).b
        b, residuals = _improved(x, y, share, b, band)
        found = _within_band(x, y, totals, residuals, size) or _pooled(x, y, totals, b)
    else:
        found = _solved(x.whole(), y, totals)
    if found is None:
        raise CommandError("convergence not achieved", 430)
    return found


def _within_band(
    x: Stream, y: Floats, totals: Floats, residuals: Floats, size: int
) -> Plane | None:
    """From the `size` rows nearest a fit, and more if need be. None if that takes too many."""
    unscaled, near = inverse(x.products()), np.zeros(len(y), bool)
    # Scaled by about the error of that fit in each row.
    errors = x.joined(lambda x: np.sqrt((unscaled @ x * x).sum(axis=0) + 1e-300))
    distance = np.abs(residuals) / errors
    most = min(_WIDEST * size, len(y) // 2)
    while size < most:
        near |= distance <= np.partition(distance, size)[size]
        if np.count_nonzero(near) > most:
            break
        above = x.sums(~near & (residuals > 0))
        found = _solved(x.take(np.flatnonzero(near)).whole(), y[near], totals - above)
        crossed = ~near & ((y - x.times(found.b)) * residuals < 0) if found else near
        if found and not crossed.any():
            return found
        near |= crossed
        size *= 1 if found and np.count_nonzero(crossed) * 100 < size else 2
    return None


def _pooled(x: Stream, y: Floats, totals: Floats, b: Floats) -> Plane | None:
    """Where many rows lie on the plane, as they do if the outcome has few values. Pools of rows
    stand in for them, and are split until none lies across it (Park and Klabjan, 2016).
    """
    residuals, unit = y - x.times(b), _unit(y - np.median(y))
    slight = _ON_PLANE * unit + _ROUNDING * _unit(y)
    # Pools start with residuals of like size. Fewer than the columns might give no solution.
    kinds = np.sign(residuals) * np.frexp(residuals / unit * 2**10)[1].clip(0, 12) // 2
    pools = groups_of([kinds, np.random.default_rng(0).integers(x.count, size=len(y))])
    # The means of large pools are much alike, so the program gets orthonormal columns.
    turn = triangular_inverse(x.triangle().T)
    while True:
        sizes = pools.sizes.astype(np.float64)
        means = turn @ x.totals(pools.codes, pools.count) / sizes
        step = _solved(means, pools.sums(residuals) / sizes, turn @ totals, sizes, unit)
        if step is None:
            return None
        b = b + step.b @ turn
        residuals, sides = y - x.times(b), step.sides.round(9)[pools.codes]
        lost = np.where(residuals > 0, 1 - sides, -sides) * residuals
        torn = np.bincount(pools.codes[lost > slight], minlength=pools.count) > 0
        finer = groups_of([pools.codes, torn[pools.codes] & (residuals > 0)])
        if finer.count == pools.count:
            break
        pools = finer
    found = step._replace(b=_polished(x, b, residuals, slight))
    return found if lost.max() <= slight + _SOLVER_ERROR * unit else None


def _polished(x: Stream, b: Floats, residuals: Floats, slight: float) -> Floats:
    """Without the rounding errors that would show in a slope of 0."""
    on_plane = np.abs(residuals) <= slight
    b = b + inverse(x.products(on_plane * 1.0), 1e-14) @ x.sums(on_plane * residuals)
    return np.where(np.abs(b) * np.sqrt(x.products().diagonal() / x.size) > slight / 100, b, 0)


def _improved(x: Stream, y: Floats, share: float, b: Floats, band: int) -> tuple[Floats, Floats]:
    """The coefficients and residuals after Newton's steps, as long as they help. The sum of
    deviations has no curvature of its own, so that is taken from the `band` rows that lie nearest.
    """
    residuals = y - x.times(b)
    least, band = deviations(residuals, share), min(band, int(len(y) * min(share, 1 - share)))
    for _ in range(_MOST_STEPS):
        width = np.partition(np.abs(residuals), band)[band]
        bend = x.take(np.flatnonzero(np.abs(residuals) <= width)).products()
        change = 2 * width * inverse(bend) @ x.sums(share - (residuals < 0))
        step = x.times(change)
        for length in 1, 1 / 2, 1 / 8:
            moved = residuals - length * step
            if (value := deviations(moved, share)) < least:
                break
        else:
            break
        b, residuals, least = b + length * change, moved, value
    return b, residuals


def _solved(
    x: Floats, y: Floats, totals: Floats, sizes: Floats | int = 1, unit: float = 0
) -> Plane | None:
    """From the dual problem, whose size grows with the rows only in its bounds. A row may be the
    mean of a pool with some size.
    """
    from scipy.optimize import linprog
    from scipy.sparse import csr_array

    scales, unit = np.abs(x).max(axis=1), unit or _unit(y)
    scales[scales == 0] = 1
    bounds: Any = np.column_stack(np.broadcast_arrays(0, sizes))
    # The solver's own conversion is slow on the columns of a large factor.
    a: Any = csr_array(x / scales[:, None])
    found = linprog(
        -y / unit, None, None, a, totals / scales, bounds, "highs-ipm", options={"presolve": False}
    )
    if found.x is None or not found.success:
        return None
    inside = np.count_nonzero((found.x > 1e-9) & (found.x < sizes * (1 - 1e-9)))
    return Plane(-found.eqlin.marginals * unit / scales, bool(inside >= len(x)), found.x / sizes)


def _unit(y: Floats) -> float:
    """The size of the outcomes. Beside an outlier's, the others would all count as 0."""
    sizes = np.abs(y[y != 0])
    return float(min(sizes.max(), _FAR_OUT * np.median(sizes))) if len(sizes) else 1.0


def deviations(residuals: Floats, share: float) -> float:
    return float(residuals @ (share - (residuals < 0)))


def sparsity(x: Stream, y: Floats, share: float, level: float) -> tuple[float, bool]:
    """The slope of the fitted quantile at the means, over Hall and Sheather's bandwidth, and
    whether it is unique.
    """
    z = normal_quantile(share)
    width = (critical(level) ** 2 * 1.5 * normal_density(z) ** 2 / (2 * z * z + 1) / len(y)) ** (
        1 / 3
    )
    if not width < share < 1 - width:
        raise CommandError("VCE computation failed: too few observations for this quantile", 498)
    low, high = (plane(x, y, share + side * width) for side in (-1, 1))
    rise = x.sums() / len(y) @ (high.b - low.b)
    # Where many outcomes tie at the quantile, rounding is all that tells the two planes apart.
    rise = rise if abs(rise) > 1e-12 * _unit(y) else 0
    return float(rise / (2 * width)), low.unique and high.unique
