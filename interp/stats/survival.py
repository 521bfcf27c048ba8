"""Survival times: risk sets, the Kaplan-Meier curve and the log-rank family of tests."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import ALL, Bools, Floats, Ints
from interp.numbering import distinct
from interp.parallel import stretches
from interp.stats.algebra import wald
from interp.stats.probability.distributions import critical

# Of times, in a search that may end early.
_STRETCH = 1 << 13


@dataclass(frozen=True, eq=False)
class Spells:
    """Each row is at risk in (entry, exit], and may fail at its exit."""

    entry: Floats
    exit: Floats
    failed: Bools
    weights: Floats

    def take(self, rows: Ints | Bools) -> "Spells":
        if rows.dtype == bool and rows.all():
            return self
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        parts = self.entry, self.exit, self.failed, self.weights
        return Spells(*(part.take(rows) for part in parts))

    @cached_property
    def timeline(self) -> tuple[Floats, Ints, Ints]:
        """The distinct times in order, and the places there of each row's entry and exit."""
        size = len(self.exit)
        if size and self.entry.min() == self.entry.max():
            times, places = distinct(np.append(self.entry[0], self.exit))
            return times, np.broadcast_to(places[0], size), places[1:]
        times, places = distinct(np.append(self.entry, self.exit))
        return times, places[:size], places[size:]

    @property
    def failures(self) -> float:
        return float(self.weights @ self.failed)

    @property
    def time_at_risk(self) -> float:
        return float(self.weights @ (self.exit - self.entry))


@dataclass(frozen=True, eq=False)
class RiskSets:
    """A set for each failure time in each stratum. Row i is in the sets `low[i]:high[i]`."""

    spells: Spells
    low: Ints
    high: Ints
    count: int
    # Each row's, if there are several.
    strata: Ints | None

    @classmethod
    def of(cls, spells: Spells, strata: Ints | None = None) -> "RiskSets":
        times, starts, ends = spells.timeline
        strata = strata if strata is not None and strata.any() else None
        if strata is not None:
            times, places = distinct(np.append(starts, ends) + np.tile(strata, 2) * len(times))
            starts, ends = places.reshape(2, -1)
        has_set = np.bincount(ends.compress(spells.failed), minlength=len(times)) > 0
        so_far = np.cumsum(has_set)
        return cls(spells, so_far.take(starts), so_far.take(ends), int(has_set.sum()), strata)

    @cached_property
    def events(self) -> Ints:
        """The set of each row that fails."""
        return np.asarray(self.high.compress(self.spells.failed) - 1)

    def at_risk(self, values: Floats) -> Floats:
        """Each set's total of the rows' values."""
        ends, starts = (np.bincount(e, values, self.count + 1) for e in (self.high, self.low))
        return np.cumsum((ends - starts)[:0:-1])[::-1]

    def failing(self, values: Floats) -> Floats:
        """The same over the rows that fail there."""
        return np.bincount(self.events, values.compress(self.spells.failed), self.count)

    def lived(self, values: Floats) -> Floats:
        """Each row's total of the values of the sets that it is in."""
        running = np.append(0, np.cumsum(values))
        return np.asarray(running[self.high] - running[self.low])


@dataclass(frozen=True, eq=False)
class Curve:
    """Kaplan and Meier's, at each time when a row enters late or leaves."""

    times: Floats
    at_risk: Floats
    failed: Floats
    # Censored, less the late entries.
    lost: Floats

    @classmethod
    def of(cls, spells: Spells) -> "Curve":
        times, starts, ends = spells.timeline
        entered, left = (np.bincount(p, spells.weights, len(times)) for p in (starts, ends))
        failed = np.bincount(ends, spells.weights * spells.failed, len(times))
        at_risk = np.cumsum((left - entered)[::-1])[::-1]
        shown = (times > spells.entry.min(initial=0)) & ((failed > 0) | (left != entered))
        # Mostly only the first time is left out.
        rows = slice(int(not shown[:1].all()), None) if shown[1:].all() else shown
        return cls(times[rows], at_risk[rows], failed[rows], (left - failed - entered)[rows])

    @cached_property
    def _hazard(self) -> Floats:
        # The 1 spares a time without failures from a division by 0.
        return np.minimum(self.failed / np.maximum(self.at_risk, self.failed <= 0), 1)

    @cached_property
    def survivor(self) -> Floats:
        return np.cumprod(1 - self._hazard)

    @property
    def cumulative_hazard(self) -> Floats:
        """Nelson and Aalen's."""
        return np.cumsum(self._hazard)

    @cached_property
    def _steps(self) -> Floats:
        """The terms of Greenwood's variance of log S. Once no one is left there is none."""
        left = self.at_risk - self.failed
        steps = np.zeros(len(left))
        np.divide(self._hazard, left, out=steps, where=self.survivor > 0)
        return steps

    @cached_property
    def _spread(self) -> Floats:
        return np.asarray(np.sqrt(np.cumsum(self._steps)))

    @cached_property
    def errors(self) -> Floats:
        return np.asarray(self.survivor * self._spread)

    def mean(self) -> tuple[float, float]:
        """The restricted mean, with Kaplan and Meier's correction if the curve ends at 0."""
        (area, error), d = self.restricted_mean(), self.failed.sum()
        correction = d / (d - 1) if self.survivor[-1] <= 0 and d > 1 else 1
        return area, float(error * np.sqrt(correction)) if d else np.nan

    def quantile_error(self, share: float) -> float:
        """Collett's, from the slope between the failures that lie 5 points to each side."""
        times, survivor, falls = self.times, self.survivor, self.failed > 0
        before = falls & (survivor >= 1.05 - share - 1e-12)
        after = falls & (survivor <= 0.95 - share + 1e-12)
        if not (before.any() and after.any()):
            return np.nan
        last, first = -1 - before[::-1].argmax(), after.argmax()
        slope = (survivor[last] - survivor[first]) / (times[first] - times[last])
        at = times.searchsorted(self.quantile(share))
        return float(survivor[at] * self._spread[at] / slope) or np.nan

    def inference(self, level: float, rows: slice = ALL) -> tuple[Floats, Floats, Floats]:
        """Greenwood's standard error, and limits that are symmetric in log(-log S)."""
        lower, upper = np.exp(self._log_limits(level, rows))
        errors = self.survivor[rows] * self._spread[rows]
        return np.where(np.isnan(lower), np.nan, errors), lower, upper

    def _log_limits(self, level: float, rows: slice) -> tuple[Floats, Floats]:
        survivor = self.survivor[rows]
        logs = np.log(np.where((survivor > 0) & (survivor < 1), survivor, np.nan))
        factor = np.exp(-critical(level) * self._spread[rows] / logs)
        return logs * factor, logs / factor

    def quantile(self, share: float) -> float:
        """The first time by which this share has failed."""
        return self._first(self.survivor <= 1 - share + 1e-12)

    def _first(self, reached: Bools) -> float:
        return float(self.times[reached.argmax()]) if reached.any() else np.nan

    def quantile_inference(self, share: float, level: float) -> tuple[float, float, float]:
        """The standard error, and the times when the curve's limits reach the share."""
        bound, reached = np.log(1 - share + 1e-12), np.zeros((2, len(self.times)), bool)
        for rows in stretches(len(self.times), _STRETCH):
            reached[:, rows] = np.less_equal(self._log_limits(level, rows), bound)
            if reached[1, rows].any():
                break
        return self.quantile_error(share), self._first(reached[0]), self._first(reached[1])

    def restricted_mean(self) -> tuple[float, float]:
        """The area under the curve up to the last exit, and its standard error."""
        after = np.append(np.cumsum((self.survivor[:-1] * np.diff(self.times))[::-1])[::-1], 0)
        steps = np.where(after > 0, self._hazard / (self.at_risk - self.failed), 0)
        return float(self.times[0] + after[0]), float(np.sqrt(after**2 @ steps))


@dataclass(frozen=True, eq=False)
class RankTest:
    observed: Floats
    expected: Floats
    scores: Floats
    chi2: float
    df: int

    @classmethod
    def of(cls, sets: RiskSets, groups: Ints, count: int, power: float = 0) -> "RankTest":
        """Each time is weighted by a power of the number at risk: 0 for the log-rank test."""
        each, size, groups = sets.spells.weights, sets.count + 1, groups.astype(np.intp)
        moves = np.bincount(groups * size + sets.high, each, count * size)
        moves -= np.bincount(groups * size + sets.low, each, count * size)
        risk = np.cumsum(moves.reshape(count, size)[:, :0:-1], axis=1)[:, ::-1]
        failing = groups.compress(sets.spells.failed), each.compress(sets.spells.failed)
        n, d = risk.sum(axis=0), sets.failing(each)
        shares, weights = risk / n, n**power
        spread = weights**2 * d * (n - d) / np.where(n > 1, n - 1, np.inf)
        scores = np.bincount(failing[0], failing[1] * weights.take(sets.events), count)
        scores -= shares @ (d * weights)
        variance = np.diag(shares @ spread) - (shares * spread) @ shares.T
        observed = np.bincount(*failing, count)
        return cls(observed, shares @ d, scores, *wald(scores[1:], variance[1:, 1:]))
