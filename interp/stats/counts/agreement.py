"""Kappa: how far raters agree beyond chance. Standard errors are under no agreement."""

from typing import NamedTuple

import numpy as np

from interp.arrays import Floats, ratio
from interp.stats.algebra import wald
from interp.stats.inference import Estimate


class Agreement(NamedTuple):
    observed: float
    expected: float
    kappa: Estimate


def two_raters(counts: Floats, weights: Floats) -> Agreement:
    """Cohen's, from a table and the credit for each of its cells."""
    n = counts.sum()
    rows, columns = counts.sum(axis=1) / n, counts.sum(axis=0) / n
    observed, expected = (counts * weights).sum() / n, rows @ weights @ columns
    centred = weights - (weights @ columns)[:, None] - rows @ weights
    spread = np.sqrt(max(rows @ centred**2 @ columns - expected**2, 0) / n)
    kappa, se = ratio([observed - expected, spread], round(1 - expected, 14))
    return Agreement(observed, expected, Estimate(kappa, se))


def standard_error(counts: Floats, weights: Floats) -> float:
    """Of Cohen's kappa where it is not 0, after Fleiss, Cohen and Everitt."""
    shares, (_, expected, found) = counts / counts.sum(), two_raters(counts, weights)
    means = (weights @ shares.sum(axis=0))[:, None] + shares.sum(axis=1) @ weights
    slopes = weights - means * (1 - found.value)
    variance = (shares * slopes**2).sum() - (shares * slopes).sum() ** 2
    return float(ratio(np.sqrt(max(variance, 0) / counts.sum()), round(1 - expected, 14)))


def many_raters(votes: Floats, frequencies: Floats) -> tuple[Estimate, Estimate]:
    """Fleiss's, for each outcome and for all, from each subject's votes for each outcome.

    With more than two outcomes, standard errors need the same number of raters for each subject.
    """
    raters, n = votes.sum(axis=1), frequencies.sum()
    mean, harmonic = frequencies @ raters / n, n / (frequencies @ (1 / raters))
    p = frequencies @ votes / (n * mean)
    pq, split = p * (1 - p), frequencies @ (votes * (1 - votes / raters[:, None]))
    each = 1 - ratio(split, n * (mean - 1) * pq)
    spread = 2 * (harmonic - 1) + ratio((mean - harmonic) * (1 - 4 * pq), mean * pq)
    se = ratio(np.sqrt(spread), (mean - 1) * np.sqrt(n * harmonic))
    overall = ratio(np.nansum(pq * each), pq.sum()) if mean > 1 else np.nan
    if len(p) == 2:
        return Estimate(each, se), Estimate(overall, se[0])
    se = se * (np.nan if np.ptp(raters) else 1)
    scale = ratio(np.sqrt(pq.sum() ** 2 - pq @ (1 - 2 * p)), pq.sum())
    return Estimate(each, se), Estimate(overall, np.fmax.reduce(se) * scale)


def marginal_homogeneity(counts: Floats) -> tuple[float, int]:
    """Stuart and Maxwell's chi-squared for a square table, and its degrees of freedom."""
    both = counts + counts.T
    return wald((counts - counts.T).sum(axis=1), np.diag(both.sum(axis=1)) - both)


def intraclass(f: float, sizes: Floats) -> tuple[float, float, float]:
    """From a one-way analysis: the correlation, held at 0 or above, its standard error (Smith,
    1956), and the typical size of a group.
    """
    n, df, squares = sizes.sum(), len(sizes) - 1, sizes @ sizes
    size = (n - squares / n) / df
    rho = max((f - 1) / (f - 1 + size), 0)
    spread = (1 + rho * (size - 1)) ** 2 / (n - len(sizes))
    spread += (1 - rho) * (1 + rho * (2 * size - 1)) / df
    spread += rho**2 * (squares - 2 * (sizes**3).sum() / n + (squares / n) ** 2) / df**2
    return rho, np.sqrt(2 * spread) * (1 - rho) / size, size
