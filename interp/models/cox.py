"""Cox's partial likelihood, with Breslow's or Efron's treatment of ties."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from interp import parallel
from interp.arrays import Floats, Ints
from interp.data.groups import Groups
from interp.models.engine.matrices import weighted_products
from interp.models.engine.optimize import Derivatives
from interp.models.engine.stream import Stream, add_by_code, is_small, members_of, stretches_of
from interp.models.sample import Sample
from interp.stats.algebra import as_correlations, inverse
from interp.stats.survival import RiskSets

# Shares of the greatest total of risks. A smaller total is lost in the rounding of rows that have
# left it, or else its square may be out of range.
_FAINT, _FAINTEST = 1e-11, 1e-150


class _Stretch(NamedTuple):
    """Some risk sets in turn, with the rows whose last set is among them."""

    sets: slice
    rows: Ints
    x: Stream
    # For each set, the sum of the columns times the risks, and that over the rows that fail there.
    at_risk: Floats
    failing: Floats


@dataclass(frozen=True, eq=False)
class PartialLikelihood:
    """The columns `x` are centred."""

    x: Stream
    sets: RiskSets
    efron: bool = False

    @cached_property
    def _gone(self) -> Floats | float:
        """For each failure, the share of those tied with it that has left the risk set."""
        tied = Groups(self.sets.events, self.sets.count)
        return tied.places / tied.sizes[tied.codes] if self.efron else 0.0

    @cached_property
    def _counts(self) -> Floats:
        return self.sets.spells.weights[self.sets.spells.failed]

    def _totals(self, values: Floats) -> Floats:
        """Over the risk set of each failure."""
        sets = self.sets
        totals = sets.at_risk(values)[sets.events]
        return totals - self._gone * sets.failing(values)[sets.events] if self.efron else totals

    def _by_set(self, values: Floats) -> Floats:
        """The totals of the failures' values."""
        return np.bincount(self.sets.events, values, self.sets.count)

    def _exposure(self, values: Floats) -> Floats:
        """Each row's total of the failures' values, as far as it was at risk for them."""
        sets = self.sets
        exposure = sets.lived(self._by_set(values))
        if self.efron:
            exposure[sets.spells.failed] -= self._by_set(values * self._gone)[sets.events]
        return exposure

    def _predictors(self, b: Floats) -> Floats:
        """Less the mean in each stratum, which cancels. One running total serves all the strata,
        and high risks in one would swamp the next.
        """
        eta, strata = self.x.times(b), self.sets.strata
        if strata is not None:
            eta -= (np.bincount(strata, eta) / np.bincount(strata).clip(1)).take(strata)
        return eta

    def _at(self, b: Floats) -> tuple[float, Floats, Floats]:
        """The log likelihood, the rows' weighted risks, and their total for each failure."""
        spells, eta = self.sets.spells, self._predictors(b)
        observed, risks = eta[spells.failed], np.exp(eta, out=eta)
        risks *= spells.weights
        totals = self._totals(risks)
        value = float(self._counts @ (observed - np.log(totals)))
        return value if np.isfinite(value) else -np.inf, risks, totals

    def keeps_digits(self, b: Floats) -> bool:
        """False if the risk sets' totals differ too widely to be worked with."""
        totals = self._at(b)[2]
        return bool(totals.min() > totals.max() * (_FAINT if self.sets.low.any() else _FAINTEST))

    def hazard_steps(self, b: Floats) -> Floats:
        """Breslow's, for each risk set, where the columns are 0."""
        sets, (_, risks, totals) = self.sets, self._at(b)
        failed = sets.spells.failed
        levels = np.exp(-self.x.times(b)[failed]) * risks[failed]
        return self._by_set(levels / totals)

    @cached_property
    def _plan(self) -> list[tuple[slice, Ints, Ints]]:
        """Stretches of sets, from the last back, with the rows that join and that leave there."""
        sets, columns = self.sets, self.x.count
        ends = [
            (end * (sets.high > sets.low)).astype(np.int32) - 1 for end in (sets.high, sets.low)
        ]
        stretches = [slice(0, sets.count)]
        if not is_small(4 * sets.count * columns):
            sizes = sum(np.bincount(end + 1, minlength=sets.count + 1) for end in ends)
            stretches = stretches_of(np.asarray(sizes)[1:], 2 * columns)
        rows = (members_of(end, stretches) for end in ends)
        return list(zip(stretches, *rows, strict=True))[::-1]

    def _stretches(self, risks: Floats) -> Iterator[_Stretch]:
        sets = self.sets

        def sums(some: slice, x: Stream, rows: Ints, ends: Ints) -> Floats:
            codes = ends[rows]
            codes -= 1 + some.start
            return x.totals(codes, some.stop - some.start, risks[rows])

        def of_stretch(job: tuple[slice, Ints, Ints]) -> _Stretch:
            some, rows, left = job
            x = self.x.take(rows)
            changes = sums(some, x, rows, sets.high)
            if len(left):
                changes -= sums(some, self.x.take(left), left, sets.low)
            failing = changes[:, :0]
            if self.efron:
                failed = np.flatnonzero(sets.spells.failed[rows])
                failing = sums(some, x.take(failed), rows[failed], sets.high)
            return _Stretch(some, rows, x, _from_the_end(changes), failing)

        later = np.zeros((self.x.count, 1))
        for found in parallel.each(of_stretch, self._plan):
            np.add(found.at_risk, later, out=found.at_risk)
            later = found.at_risk[:, :1]
            yield found

    def _means(self, totals: Floats, values: Floats) -> Callable[[_Stretch], Floats]:
        """Gives for each set the sum, over its failures, of their values times the columns' means
        among those at risk.
        """
        whole = self._by_set(values / totals)
        if not self.efron:
            return lambda part: part.at_risk * whole[part.sets]
        gone = self._by_set(values * self._gone / totals)
        return lambda part: part.at_risk * whole[part.sets] - part.failing * gone[part.sets]

    def derivatives(self, theta: Floats) -> Derivatives:
        (value, risks, totals), spells = self._at(theta), self.sets.spells
        steps = self._counts / totals
        expected = risks * self._exposure(steps)

        gradient = self.x.sums(spells.weights * spells.failed - expected)
        information, means = self.x.products(expected), self._means(totals, steps)
        spared = self._means(totals, steps * self._gone) if self.efron else None
        for part in self._stretches(risks):
            information -= means(part) @ part.at_risk.T
            if spared:
                information += spared(part) @ part.failing.T
        return Derivatives(value, gradient, (information + information.T) / 2)

    def along(self, theta: Floats, direction: Floats, steps: Sequence[float]) -> Floats:
        return np.array([self._at(theta + step * direction)[0] for step in steps])

    def reported(self, theta: Floats) -> Floats:
        return theta

    def _schoenfeld(self, totals: Floats) -> Callable[[_Stretch], Stream]:
        """Gives the residuals of a stretch's rows, which are 0 unless they fail."""
        sets = self.sets
        means = self._means(totals, 1 / np.bincount(sets.events)[sets.events])

        def residuals(part: _Stretch) -> Stream:
            own, codes = means(part), sets.high[part.rows] - 1 - part.sets.start
            failed = sets.spells.failed[part.rows]
            return part.x.mapped(lambda x, rows: (x - own.take(codes[rows], 1)) * failed[rows])

        return residuals

    def _scores(self, b: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Blocks of rows with their scores, which are without their weights."""
        (_, risks, totals), sets = self._at(b), self.sets
        steps, residuals = self._counts / totals, self._schoenfeld(totals)
        exposure, means = self._exposure(steps), self._means(totals, steps)
        spared = self._means(totals, steps * self._gone) if self.efron else None

        def onward() -> Iterator[tuple[_Stretch, Floats]]:
            """With the totals of `means` from each set on, and from the one after the last."""
            later = np.zeros((len(b), 1))
            for part in self._stretches(risks):
                sums = _from_the_end(np.hstack([means(part), later]))
                later = sums[:, :1]
                yield part, sums

        firsts = np.flatnonzero(np.bincount(sets.low))
        at_entry = np.zeros((len(b), len(firsts)))
        for part, sums in onward():
            own = slice(*np.searchsorted(firsts, [part.sets.start, part.sets.stop]))
            at_entry[:, own] = sums[:, firsts[own] - part.sets.start]
        for part, sums in onward():
            lost, of_failures = spared(part) if spared else None, residuals(part)
            for span in part.x.spans:
                rows, x = part.rows[span], part.x.read(span)
                ends = sets.high[rows] - part.sets.start
                lived = at_entry.take(np.searchsorted(firsts, sets.low[rows]), 1) - sums.take(
                    ends, 1
                )
                if lost is not None:
                    lived -= lost.take(ends - 1, 1) * sets.spells.failed[rows]
                own_risks = risks[rows] / sets.spells.weights[rows]
                yield rows, (lived - x * exposure[rows]) * own_risks + of_failures.read(span)

    def score_products(self, b: Floats, sample: Sample, clusters: Groups | None) -> Floats:
        """The middle of the sandwich, without a small-sample factor."""
        weights, power = self.sets.spells.weights, 1 if sample.kind == "fweight" else 2
        if clusters is None or (clusters.unique and power == 2):
            parts = (weighted_products(x, weights[rows] ** power) for rows, x in self._scores(b))
            return np.asarray(sum(parts))
        totals = np.zeros((len(b), clusters.count))
        for rows, scores in self._scores(b):
            add_by_code(totals, clusters.codes[rows], scores * weights[rows])
        return np.asarray(totals @ totals.T)

    def proportionality(
        self, b: Floats, variance: Floats, times: Floats
    ) -> tuple[Floats, Floats, float]:
        """Grambsch and Therneau's tests of a trend in Schoenfeld's residuals over `times`:
        each column's correlation and chi-squared, and the chi-squared of them all.
        """
        (_, risks, totals), failed = self._at(b), self.sets.spells.failed
        residuals, times = (
            self._schoenfeld(totals),
            np.where(failed, times - times[failed].mean(), 0),
        )
        scaled = (
            residuals(part).turned(variance).beside(times[part.rows], failed[part.rows])
            for part in self._stretches(risks)
        )
        sums = np.asarray(sum(each.products() for each in scaled))
        trend, scale = sums[-2, :-2], sums[-1, -1] / sums[-2, -2]
        centred = (sums - np.outer(sums[-1], sums[-1]) / sums[-1, -1])[:-1, :-1]
        each = trend**2 / np.diag(variance) * scale
        return (
            as_correlations(centred)[-1, :-1],
            each,
            float(trend @ inverse(variance) @ trend * scale),
        )


def _from_the_end(values: Floats) -> Floats:
    """Running totals along each row, in place."""
    np.cumsum(values[:, ::-1], axis=1, out=values[:, ::-1])
    return values
